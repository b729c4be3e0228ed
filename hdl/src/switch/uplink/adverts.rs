//! What the two ends of an uplink tell each other of the fabric.

use crate::Config;
use crate::prelude::*;
use crate::wire::{Advert, Kind, Short};

constants! {
    /// An end that has heard no advert for 2 to this power of their periods takes the uplink for dead.
    pub UNHEARD_EXPONENT = 2;
}

/// A spine tells its leaves which leaves it reaches, and whose queues are crowded. A leaf says that it hears
/// its spine. Each sends what has changed, and repeats it at each `refresh`. So the uplink is up only while
/// both directions carry memory blocks, whatever the link says.
///
/// Latency: 2 cycles. A change in the crowding waits for `often`.
#[derive(Default, LogicBlock, Settle)]
pub struct Adverts {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub often: Signal<In, bool>,
    pub refresh: Signal<In, bool>,
    pub is_spine: Signal<In, bool>,
    /// The leaf that this cable serves. The lane is up, and the switch could carry traffic on it.
    pub leaf: Signal<In, Word<5>>,
    pub link_up: Signal<In, bool>,
    pub is_ready: Signal<In, bool>,
    /// A spine's own uplinks: those that are up, and are crowded.
    pub own_reach: Signal<In, Word<32>>,
    pub own_crowding: Signal<In, Word<32>>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    pub out: Source<Short>,
    pub is_up: Signal<Out, bool>,
    /// For a leaf, what its spine has said. It reaches none while the uplink is down.
    pub reach: Signal<Out, Word<32>>,
    pub crowding: Signal<Out, Word<32>>,
    silence: Reg<Word<3>>,
    own_bit: Reg<Word<32>>,
    far_reach: Reg<Word<32>>,
    far_crowding: Reg<Word<32>>,
    up: Reg<bool>,
    usable: Reg<Word<32>>,
    /// What this end has to say, and whether that is still to be sent.
    told_reach: Reg<Word<32>>,
    told_crowding: Reg<Word<32>>,
    reach_due: Reg<bool>,
    crowding_due: Reg<bool>,
    heard: Signal<Local, Advert>,
    told: Signal<Local, Advert>,
    hears: Signal<Local, bool>,
    reached: Signal<Local, Word<32>>,
}

impl Adverts {
    pub fn new(config: &Config) -> Self {
        let [own_bit, far_reach, far_crowding, usable] = [config.leaves(); 4].map(Reg::narrow);
        let [told_reach, told_crowding] = [config.leaves(); 2].map(Reg::narrow);
        let narrowed = Self { own_bit, far_reach, far_crowding, usable, ..Self::default() };
        Self { told_reach, told_crowding, ..narrowed }
    }
}

impl Logic for Adverts {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, silence, own_bit, far_reach, far_crowding, up, usable);
        dff_setup!(self, clock, told_reach, told_crowding, reach_due, crowding_due);
        self.own_bit.d.next = bits::<32>(true) << self.leaf.val();
        self.hears.next = !self.silence.q.val().get_bit(UNHEARD_EXPONENT);
        self.silence.d.next = self.silence.q.val() + (self.refresh.val() && self.hears.val());
        self.heard.next = bits::<36>(self.short.val()).into();
        if self.short_valid.val() && self.heard.val().kind == Kind::Notify {
            if self.heard.val().is_crowding {
                self.far_crowding.d.next = self.heard.val().leaves;
            } else {
                self.far_reach.d.next = self.heard.val().leaves;
                self.silence.d.next = 0.into();
            }
        }
        self.up.d.next = self.hears.val()
            && self.is_ready.val()
            && (self.far_reach.q.val() & self.own_bit.q.val()).any();
        self.usable.d.next = 0.into();
        if self.up.q.val() {
            self.usable.d.next = self.far_reach.q.val();
        }
        self.is_up.next = self.up.q.val();
        self.reach.next = self.usable.q.val();
        self.crowding.next = self.far_crowding.q.val();

        self.told.next.kind = Kind::Notify;
        self.told.next.is_crowding = !self.reach_due.q.val();
        self.told.next.leaves = self.told_crowding.q.val();
        if self.reach_due.q.val() {
            self.told.next.leaves = self.told_reach.q.val();
        }
        self.out.valid.next = self.reach_due.q.val() || self.crowding_due.q.val();
        self.out.data.next = bits::<36>(self.told.val()).into();

        self.reached.next = 0.into();
        if self.is_spine.val() {
            self.reached.next = self.own_reach.val();
        } else if self.hears.val() && self.is_ready.val() {
            self.reached.next = self.own_bit.q.val();
        }
        self.told_reach.d.next = self.reached.val();
        if self.often.val() {
            self.told_crowding.d.next = self.own_crowding.val();
        }
        self.reach_due.d.next = self.refresh.val()
            || self.reached.val() != self.told_reach.q.val()
            || (self.often.val() && !self.up.q.val())
            || (self.reach_due.q.val() && !self.out.ready.val());
        self.crowding_due.d.next = self.is_spine.val()
            && (self.refresh.val()
                || (self.often.val() && self.own_crowding.val() != self.told_crowding.q.val())
                || (self.crowding_due.q.val()
                    && (self.reach_due.q.val() || !self.out.ready.val())));
        if self.reset.val() || !self.link_up.val() {
            self.silence.d.next = bits::<3>(true) << UNHEARD_EXPONENT;
            self.up.d.next = false;
        }
    }
}
