//! When a destination takes an eager write.

use crate::prelude::*;

constants! {
    /// A phase lasts 2 to this power cycles, in which whatever was decided before it shows in the room.
    pub PHASE_EXPONENT = 3;
    /// The phases. In the two between these, neither kind of write may take the last of the room.
    pub EAGER_PHASE = 0;
    pub GRANTED_PHASE = 2;
}

/// Shares a target's room between eager writes and the scheduler. Each learns of the other's writes some
/// cycles late. So both may take room while it is plentiful, and they take turns at the last of it.
///
/// While a grant is wanted, an eager write can't follow another with no gap. The scheduler's count of the
/// destination's time pauses for eager writes, and an unbroken stream of them would stop it.
///
/// Latency: 1 cycle. `open` falls at each start, until the room allows for that write.
#[derive(Default, LogicBlock, Settle)]
pub struct EagerAdmission {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The target has room for a write, and for three. The switch has room for its replies.
    pub has_room: Signal<In, bool>,
    pub has_plenty: Signal<In, bool>,
    pub replies_fit: Signal<In, bool>,
    /// Some source has an eager write for it; a notified write; a demand that could be matched.
    pub eager_wanted: Signal<In, bool>,
    pub write_wanted: Signal<In, bool>,
    pub grant_wanted: Signal<In, bool>,
    /// An eager write has started to cross to it; one is crossing; anything is.
    pub started: Signal<In, bool>,
    pub is_eager: Signal<In, bool>,
    pub is_active: Signal<In, bool>,
    pub open: Signal<Out, bool>,
    /// The scheduler may take the last of the room.
    pub grants_last: Signal<Out, bool>,
    /// The phase, and the cycles spent in it.
    timer: Reg<Word<5>>,
    just_started: Reg<Word<2>>,
    is_open: Reg<bool>,
    phase: Signal<Local, Word<2>>,
    is_held: Signal<Local, bool>,
    is_claimed: Signal<Local, bool>,
}

impl Logic for EagerAdmission {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, timer, just_started, is_open);
        self.phase.next = self.timer.q.val().get_bits::<2>(PHASE_EXPONENT);
        self.grants_last.next = self.phase.val() == GRANTED_PHASE;
        self.is_held.next = self.eager_wanted.val();
        self.is_claimed.next = self.write_wanted.val();
        if self.grants_last.val() {
            self.is_held.next = self.write_wanted.val();
            self.is_claimed.next = self.eager_wanted.val();
        }
        // A turn runs only while its owner could use it.
        if self.phase.val().get_bit(0)
            || (self.is_claimed.val()
                && (!self.is_held.val() || (self.has_room.val() && !self.is_active.val())))
        {
            self.timer.d.next = self.timer.q.val() + 1;
        }

        self.just_started.d.next = (self.just_started.q.val() << 1) | bits::<2>(self.started.val());
        self.open.next = self.is_open.q.val();
        self.is_open.d.next = self.replies_fit.val()
            && (self.has_plenty.val() || (self.has_room.val() && self.phase.val() == EAGER_PHASE))
            && !self.started.val()
            && !self.just_started.q.val().any()
            && !(self.grant_wanted.val() && self.is_eager.val());
        if self.reset.val() {
            self.timer.d.next = 0.into();
        }
    }
}
