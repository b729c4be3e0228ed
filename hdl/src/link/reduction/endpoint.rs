//! One end of a link, as reductions see it.

use super::message_mux::MessageMux;
use super::packer::{Job, Packer, Supply};
use super::unpacker::{Incoming, Unpacker};
use crate::Config;
use crate::common::{Merge, many};
use crate::prelude::*;
use crate::wire::{
    Beat, GroupCredit, Kind, REDUCTION_LANE, ROUND_HIGH_AT, RoundCredit, Short, Standing, Terms,
};

bus! {
    /// Where reductions stand between a [`Lane`](crate::link::Lane) and its other, *native* user.
    pub struct Tap / TapSide {
        link_up: In = bool,
        /// The node on this link.
        member: In = Word<10>,
        rx_valid: In = bool,
        rx: In = Beat,
        rx_broken: In = bool,
        rx_short_valid: In = bool,
        rx_short: In = Short,
        /// Streams: the native user's beats, all beats, and one-block messages to add to its own.
        native_valid: In = bool,
        native_ready: Out = bool,
        native: In = Beat,
        tx_valid: Out = bool,
        tx_ready: In = bool,
        tx: Out = Beat,
        tx_short_valid: Out = bool,
        tx_short_ready: In = bool,
        tx_short: Out = Short,
        /// A native beat waits for a reduction's chunk.
        delays: Out = bool,
        /// A chunk came damaged; one is being sent again.
        crc_error: Out = bool,
        repeats: Out = bool,
    }
}

/// Sends and receives the chunks and credits of all groups on one link.
///
/// Latency: 1 cycle for a credit either way; its parts give the rest. Back-pressure: the link's. It
/// ignores a credit that is going the wrong way.
#[derive(Default, LogicBlock, Settle)]
pub struct ReductionEndpoint {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tap: Tap,
    pub incoming: Signal<Out, Incoming>,
    pub data: Signal<Out, Word<64>>,
    pub terms: Signal<Out, Terms>,
    /// The group that `heard` is for, one-hot.
    pub hearers: Signal<Out, Word<8>>,
    pub heard: Signal<Out, GroupCredit>,
    /// The same for a credit that has a round in place of its counts and remark.
    pub round_hearers: Signal<Out, Word<8>>,
    pub heard_round: Signal<Out, Word<20>>,
    /// One of each for each group. A credit needs only its group, serial, counts, remark and standing.
    pub credits: Vec<Sink<GroupCredit>>,
    pub jobs: Vec<Sink<Job>>,
    pub sending: Signal<Out, Word<8>>,
    pub supply: Supply,
    /// For a native user that shares the supply; [`MessageMux`] explains them.
    pub is_building: Signal<Out, bool>,
    pub is_committed: Signal<In, bool>,
    pub bars: Signal<Out, bool>,
    unpacker: Unpacker,
    packer: Packer,
    message_mux: MessageMux,
    merge: Merge<GroupCredit>,
    addressed: Reg<Word<8>>,
    round_addressed: Reg<Word<8>>,
    credit: Reg<GroupCredit>,
    is_switch: Param<bool>,
    arriving: Signal<Local, GroupCredit>,
    addressee: Signal<Local, Word<8>>,
    numbered: Signal<Local, RoundCredit>,
    leaving: Signal<Local, GroupCredit>,
}

impl ReductionEndpoint {
    pub fn new(config: &Config, is_switch: bool) -> Self {
        Self {
            credits: many(config.groups),
            jobs: many(config.groups),
            unpacker: Unpacker::new(config, !is_switch),
            packer: Packer::new(config, is_switch),
            merge: Merge::new(config.groups),
            addressed: Reg::narrow(config.groups),
            round_addressed: Reg::narrow(config.groups),
            is_switch: Param::new(is_switch),
            ..Self::default()
        }
    }
}

impl Logic for ReductionEndpoint {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, addressed, round_addressed, credit);
        clock!(self, clock, unpacker, packer, message_mux, merge);
        self.unpacker.reset.next = self.reset.val();
        self.unpacker.member.next = self.tap.member.val();
        self.unpacker.beat_valid.next = self.tap.rx_valid.val();
        self.unpacker.beat.next = self.tap.rx.val();
        self.unpacker.broken.next = self.tap.rx_broken.val();
        self.tap.crc_error.next = self.unpacker.crc_error.val();
        self.incoming.next = self.unpacker.incoming.val();
        self.data.next = self.unpacker.data.val();
        self.terms.next = self.unpacker.terms.val();

        self.arriving.next = bits::<36>(self.tap.rx_short.val()).into();
        self.credit.d.next = self.arriving.val();
        self.addressee.next = bits::<8>(
            self.tap.rx_short_valid.val()
                && self.arriving.val().kind == Kind::Credit
                && self.arriving.val().is_lane
                && self.arriving.val().lane == REDUCTION_LANE
                && self.arriving.val().is_members == self.is_switch.val(),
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
        self.round_hearers.next = self.round_addressed.q.val();
        self.heard_round.next = (bits::<20>(self.numbered.val().round_high) << ROUND_HIGH_AT)
            | bits::<20>(self.numbered.val().round_low);
        self.hearers.next = self.addressed.q.val();
        self.heard.next = self.credit.q.val();

        for g in 0..self.jobs.len() {
            Sink::<Job>::link(&mut self.jobs[g], &mut self.packer.jobs[g]);
            Sink::<GroupCredit>::link(&mut self.credits[g], &mut self.merge.inputs[g]);
        }
        self.merge.reset.next = self.reset.val();
        self.leaving.next = self.merge.out.data.val();
        self.leaving.next.kind = Kind::Credit;
        self.leaving.next.is_lane = true;
        self.leaving.next.is_members = !self.is_switch.val();
        self.leaving.next.lane = REDUCTION_LANE.into();
        self.tap.tx_short_valid.next = self.merge.out.valid.val();
        self.tap.tx_short.next = bits::<36>(self.leaving.val()).into();
        self.merge.out.ready.next = self.tap.tx_short_ready.val();

        self.packer.reset.next = self.reset.val();
        self.packer.member.next = self.tap.member.val();
        self.packer.may_start.next = self.message_mux.may_start.val();
        self.sending.next = self.packer.sending.val();
        self.is_building.next = self.packer.is_building.val();
        self.tap.repeats.next = self.packer.repeats.val();
        Supply::link(&mut self.supply, &mut self.packer.supply);
        Source::<Beat>::join(&mut self.packer.out, &mut self.message_mux.packed);

        self.message_mux.reset.next = self.reset.val();
        self.message_mux.wants.next = self.packer.wants.val();
        self.message_mux.is_building.next = self.packer.is_building.val();
        self.message_mux.is_committed.next = self.is_committed.val();
        self.bars.next = self.message_mux.bars.val();
        self.message_mux.native.valid.next = self.tap.native_valid.val();
        self.message_mux.native.data.next = self.tap.native.val();
        self.tap.native_ready.next = self.message_mux.native.ready.val();
        self.tap.tx_valid.next = self.message_mux.out.valid.val();
        self.tap.tx.next = self.message_mux.out.data.val();
        self.message_mux.out.ready.next = self.tap.tx_ready.val();
        self.tap.delays.next = self.message_mux.delays.val();
    }
}
