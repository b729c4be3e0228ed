//! Room that the scheduler hands out too.

use crate::prelude::*;

/// How many cycles the parts of a claim take. Each is 8 at most.
#[derive(Clone, Copy)]
pub struct ClaimDelays {
    /// From the start of a hold until the rival shows whatever it began before that.
    pub least: usize,
    /// From the rival's last sign of activity until `has_room` allows for that.
    pub settle: usize,
    /// From a take until `has_room` allows for it.
    pub lag: usize,
}

impl ClaimDelays {
    /// Those of a claim on a source's window, and on a target's room.
    pub const OF_WINDOW: Self = Self { least: 0, settle: 4, lag: 4 };
    pub const OF_ROOM: Self = Self { least: 4, settle: 5, lag: 4 };
}

/// Takes room from an account that a rival draws on through a pipeline. It hides the room from the rival,
/// and waits until that pipeline is empty. While both want room that is scarce they take turns: after
/// each take, the rival sees the next room for 8 cycles first.
///
/// Latency: 1 cycle and `least`, unless the rival is active.
#[derive(Default, LogicBlock, Settle)]
pub struct Claim {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub has_room: Signal<In, bool>,
    pub wants: Signal<In, bool>,
    pub may_take: Signal<Out, bool>,
    pub takes: Signal<In, bool>,
    /// The rival has a use for room; may be taking some; has taken some.
    pub rival_wants: Signal<In, bool>,
    pub rival_is_active: Signal<In, bool>,
    pub rival_takes: Signal<In, bool>,
    /// The rival must see no room.
    pub holds: Signal<Out, bool>,
    /// A row of ones that grows during a claim.
    claiming: Reg<Word<9>>,
    /// A bit for each of the last cycles: the rival was active; this side took; the rival saw room.
    activity: Reg<Word<8>>,
    taken: Reg<Word<8>>,
    offered: Reg<Word<8>>,
    is_holding: Reg<bool>,
    is_contested: Reg<bool>,
    has_turn: Reg<bool>,
    is_quiet: Reg<bool>,
    least: Param<Word<4>>,
    settle: Param<Word<8>>,
    lag: Param<Word<8>>,
    claims: Signal<Local, bool>,
    recent: Signal<Local, Word<8>>,
    active: Signal<Local, Word<8>>,
}

impl Claim {
    pub fn new(delays: ClaimDelays) -> Self {
        Self {
            least: Param::new(delays.least),
            settle: Param::new(Word::ones(delays.settle)),
            lag: Param::new(Word::ones(delays.lag)),
            ..Self::default()
        }
    }
}

impl Logic for Claim {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, claiming, activity, taken, offered, is_holding, is_contested);
        dff_setup!(self, clock, has_turn, is_quiet);
        self.holds.next = self.is_holding.q.val();
        self.may_take.next = self.claiming.q.val().get_bit(self.least.val())
            && self.is_quiet.q.val()
            && !self.rival_is_active.val()
            && self.has_room.val();

        self.recent.next =
            ((self.taken.q.val() << 1) | bits::<8>(self.takes.val())) & self.lag.val();
        self.active.next = ((self.activity.q.val() << 1) | bits::<8>(self.rival_is_active.val()))
            & self.settle.val();
        self.taken.d.next = self.recent.val();
        self.activity.d.next = self.active.val();
        self.is_quiet.d.next = !self.recent.val().any() && !self.active.val().any();

        self.is_contested.d.next = self.rival_wants.val();
        self.offered.d.next = 0.into();
        if self.has_room.val() && !self.is_holding.q.val() {
            self.offered.d.next = (self.offered.q.val() << 1) | 1;
        }
        self.has_turn.d.next = !self.takes.val()
            && (self.has_turn.q.val() || self.rival_takes.val() || self.offered.q.val().get_bit(7));
        self.claims.next = self.wants.val()
            && !self.takes.val()
            && (self.claiming.q.val().get_bit(0)
                || self.has_turn.q.val()
                || !self.is_contested.q.val());
        self.claiming.d.next = 0.into();
        if self.claims.val() && !self.reset.val() {
            self.claiming.d.next = (self.claiming.q.val() << 1) | 1;
        }
        self.is_holding.d.next = self.claims.val() || self.recent.val().any();
    }
}
