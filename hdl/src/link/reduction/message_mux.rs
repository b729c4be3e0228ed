//! Where the chunks of reductions join a link's other messages.

use crate::prelude::*;
use crate::wire::Beat;

/// Gives the link to whole messages: the packer's and the *native* ones, in turn while both have some.
///
/// Latency: none for a native beat. The link rests for up to 2 cycles where the packer follows a native
/// message. Back-pressure: the link's, and the other side's message.
#[derive(Default, LogicBlock, Settle)]
pub struct MessageMux {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub native: Sink<Beat>,
    /// The next native message has begun to fetch its data, so it must go first.
    pub is_committed: Signal<In, bool>,
    /// It must not begin to.
    pub bars: Signal<Out, bool>,
    /// The packer has a job waiting, may take it, and is at work on one.
    pub wants: Signal<In, bool>,
    pub may_start: Signal<Out, bool>,
    pub is_building: Signal<In, bool>,
    pub packed: Sink<Beat>,
    pub out: Source<Beat>,
    /// A native beat waits for the packer.
    pub delays: Signal<Out, bool>,
    /// A native message is open; one waited to start in the cycle before; the packer went last.
    open: Reg<bool>,
    waited: Reg<bool>,
    favoured: Reg<bool>,
    yields: Signal<Local, bool>,
    holds: Signal<Local, bool>,
    passes: Signal<Local, bool>,
}

impl Logic for MessageMux {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, open, waited, favoured);
        self.yields.next =
            self.is_committed.val() || (self.favoured.q.val() && self.waited.q.val());
        self.may_start.next = !self.open.q.val() && !self.yields.val();
        self.holds.next = self.is_building.val() || (self.wants.val() && !self.yields.val());
        self.passes.next = self.open.q.val() || !(self.holds.val() || self.packed.valid.val());
        // What is fetched while an /MT/ is shown belongs to the next message.
        self.bars.next = self.holds.val()
            && (!self.open.q.val() || (self.native.valid.val() && self.native.data.val().last));
        self.delays.next = self.native.valid.val() && !self.passes.val();

        self.out.valid.next =
            self.packed.valid.val() || (self.native.valid.val() && self.passes.val());
        self.out.data.next = self.native.data.val();
        if self.packed.valid.val() {
            self.out.data.next = self.packed.data.val();
        }
        self.native.ready.next = self.out.ready.val() && self.passes.val();
        self.packed.ready.next = self.out.ready.val();

        self.waited.d.next = self.native.valid.val();
        if self.native.valid.val() && self.native.ready.val() {
            self.open.d.next = !self.native.data.val().last;
            self.favoured.d.next = false;
        }
        if self.is_building.val() {
            self.favoured.d.next = true;
        }
        if self.reset.val() {
            self.open.d.next = false;
            self.favoured.d.next = false;
        }
    }
}
