//! The credits of reductions, at one end of a link.

use crate::Config;
use crate::common::{Merge, many};
use crate::prelude::*;
use crate::wire::{GroupCredit, Kind, REDUCTION_LANE, ROUND_HIGH_AT, RoundCredit, Short, Standing};

layout! {
    /// The credit that came in the cycle before. Masks are one-hot, and name its group.
    pub struct Heard {
        counts_for: Word<8>,
        credit: GroupCredit,
        /// It has a round in place of its counts and remark.
        round_for: Word<8>,
        round: Word<20>,
    }
}

/// Picks the credits of all groups out of a link's one-block messages, and merges those that they send.
///
/// Latency: 1 cycle either way. Back-pressure: the link's, and one leaves in every second cycle at most. It ignores
/// a credit that is going the wrong way.
#[derive(Default, LogicBlock, Settle)]
pub struct CreditPort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    pub heard: Signal<Out, Heard>,
    /// One for each group. A credit needs only its group, serial, counts, remark and standing.
    pub credits: Vec<Sink<GroupCredit>>,
    pub out: Source<Short>,
    merge: Merge<GroupCredit>,
    addressed: Reg<Word<8>>,
    round_addressed: Reg<Word<8>>,
    credit: Reg<GroupCredit>,
    is_member: Param<bool>,
    arriving: Signal<Local, GroupCredit>,
    addressee: Signal<Local, Word<8>>,
    numbered: Signal<Local, RoundCredit>,
    leaving: Signal<Local, GroupCredit>,
}

impl CreditPort {
    /// For a member's end, or else the reducer's.
    pub fn new(config: &Config, is_member: bool) -> Self {
        Self {
            credits: many(config.groups),
            merge: Merge::new(config.groups).spaced(),
            addressed: Reg::narrow(config.groups),
            round_addressed: Reg::narrow(config.groups),
            is_member: Param::new(is_member),
            ..Self::default()
        }
    }
}

impl Logic for CreditPort {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, addressed, round_addressed, credit);
        clock!(self, clock, merge);
        self.arriving.next = bits::<36>(self.short.val()).into();
        self.credit.d.next = self.arriving.val();
        self.addressee.next = bits::<8>(
            self.short_valid.val()
                && self.arriving.val().kind == Kind::Credit
                && self.arriving.val().is_lane
                && self.arriving.val().lane == REDUCTION_LANE
                && self.arriving.val().is_members != self.is_member.val(),
        ) << self.arriving.val().group;
        self.addressed.d.next = self.addressee.val();
        self.round_addressed.d.next = 0.into();
        if self.arriving.val().standing == Standing::Resume
            || self.arriving.val().standing == Standing::Renumber
        {
            self.addressed.d.next = 0.into();
            self.round_addressed.d.next = self.addressee.val();
        }
        self.numbered.next = bits::<36>(self.credit.q.val()).into();
        self.heard.next.counts_for = self.addressed.q.val();
        self.heard.next.credit = self.credit.q.val();
        self.heard.next.round_for = self.round_addressed.q.val();
        self.heard.next.round = (bits::<20>(self.numbered.val().round_high) << ROUND_HIGH_AT)
            | bits::<20>(self.numbered.val().round_low);

        for g in 0..self.credits.len() {
            Sink::<GroupCredit>::link(&mut self.credits[g], &mut self.merge.inputs[g]);
        }
        self.merge.reset.next = self.reset.val();
        self.leaving.next = self.merge.out.data.val();
        self.leaving.next.kind = Kind::Credit;
        self.leaving.next.is_lane = true;
        self.leaving.next.is_members = self.is_member.val();
        self.leaving.next.lane = REDUCTION_LANE.into();
        self.out.valid.next = self.merge.out.valid.val();
        self.out.data.next = bits::<36>(self.leaving.val()).into();
        self.merge.out.ready.next = self.out.ready.val();
    }
}
