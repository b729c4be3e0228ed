//! The sending half of the link.

use super::block_register::{BEAT_BLOCK, BlockRegister, CONTROL_BLOCK, Choice, FRAME_BLOCK};
use super::checks::LOW_FREE_BITS;
use super::negotiation::NegotiationTxSide;
use crate::Config;
use crate::prelude::*;
use crate::wire::*;

constants! {
    /// One block in 2 to this power is idle.
    REST_EXPONENT = 11;
    /// Cycles from choosing an idle block to restarting the count.
    REST_LAG = 2;
}

/// At least one block in this many is idle, under any load.
pub const REST_PERIOD: usize = 1 << REST_EXPONENT;

/// Chooses one block a cycle. From first to last: the idle that is due every 2,048 blocks, a
/// block of the negotiation, a one-block message, a beat, the MAC's word. A gap in an open message is idle. With
/// `frames_first`, the MAC's word goes ahead of all memory blocks once no message is open.
///
/// The first block on a link that has come up is the negotiation's status, so the far end is up before
/// any message reaches it. That block also ends a message that has stalled, and spares the frame around
/// it. As a keepalive it takes the place of the second of two idles.
///
/// While the link is down, frames are never interrupted, and a greeting takes the place of an idle
/// word. Once the far end has greeted, the MAC is held between two frames for the negotiation's blocks,
/// and for the idle that is due. A stock peer never costs the MAC a cycle.
///
/// Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct Transmitter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The block on `payload` leaves in this cycle. Otherwise no other is chosen.
    pub enable: Signal<In, bool>,
    pub heard: Signal<In, bool>,
    pub up: Signal<In, bool>,
    pub frames_first: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub message: Sink<Beat>,
    pub short: Sink<Short>,
    pub negotiation: NegotiationTxSide,
    /// Local faults are being sent, which a greeting would end.
    pub failing: Signal<In, bool>,
    /// The MAC's word, encoded.
    pub frame_payload: Signal<In, Word<64>>,
    pub frame_is_data: Signal<In, bool>,
    /// Its control flags. Between frames, a word with all or none of them carries nothing.
    pub frame_flags: Signal<In, Word<8>>,
    pub frame_ready: Signal<Out, bool>,
    pub in_frame: Signal<In, bool>,
    pub payload: Signal<Out, Word<64>>,
    pub is_data: Signal<Out, bool>,
    pub preemption: Signal<Out, bool>,
    block: BlockRegister,
    /// The last block stood between two frames, and the MAC has begun none since.
    in_gap: Reg<bool>,
    open: Reg<bool>,
    /// The open message has seen a tick.
    aged: Reg<bool>,
    /// If the link is up, its status goes next. That waits for an open message, which it would end.
    status_due: Reg<bool>,
    /// It is the MAC's turn, and no message is open.
    deferring: Reg<bool>,
    since_idle: Reg<Word<12>>,
    /// Memory blocks have been sent since the MAC's last word; that began in the last cycle, in a frame.
    cut: Reg<bool>,
    preempted: Reg<bool>,
    rest_due: Signal<Local, bool>,
    /// This cycle belongs to the gearbox, an idle or the status; to one of those or the MAC.
    reserved: Signal<Local, bool>,
    barred: Signal<Local, bool>,
    /// The MAC's word carries nothing, if no frame is open.
    is_filler: Signal<Local, bool>,
    /// The negotiation has a block that is due; it may hold the MAC for that.
    is_owed: Signal<Local, bool>,
    holds_mac: Signal<Local, bool>,
    stays_in_gap: Signal<Local, bool>,
    send_status: Signal<Local, bool>,
    send_negotiation: Signal<Local, bool>,
    send_short: Signal<Local, bool>,
    send_beat: Signal<Local, bool>,
    take_word: Signal<Local, bool>,
    expired: Signal<Local, bool>,
    stays_open: Signal<Local, bool>,
    short_bits: Signal<Local, Word<36>>,
    short_block: Signal<Local, ShortBlock>,
    beat_block: Signal<Local, Start>,
    choice: Signal<Local, Choice>,
}

impl Transmitter {
    pub fn new(config: &Config) -> Self {
        Self { block: BlockRegister::new(config), ..Self::default() }
    }
}

impl Logic for Transmitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_gap);
        clock!(self, clock, block);
        dff_setup!(self, clock, open, aged, status_due, deferring, since_idle, cut, preempted);

        self.rest_due.next = self.since_idle.q.val().get_bit(REST_EXPONENT);
        self.reserved.next = self.rest_due.val() || self.status_due.q.val() || !self.enable.val();
        self.barred.next = self.reserved.val() || self.deferring.q.val();
        self.short.ready.next = !self.up.val() || !self.barred.val();
        self.message.ready.next = !self.short.valid.val() && (!self.up.val() || !self.barred.val());
        self.send_short.next = self.up.val() && !self.barred.val() && self.short.valid.val();
        self.send_beat.next = self.up.val()
            && !self.barred.val()
            && !self.short.valid.val()
            && self.message.valid.val()
            && (self.message.data.val().first || self.open.q.val());
        self.is_filler.next = self.frame_flags.val().all() || !self.frame_flags.val().any();
        self.is_owed.next = self.negotiation.due.val() && !self.failing.val();
        self.holds_mac.next = self.is_owed.val() && self.negotiation.may_hold.val();
        if self.up.val() {
            self.take_word.next = !self.reserved.val()
                && (self.deferring.q.val()
                    || !(self.open.q.val()
                        || self.short.valid.val()
                        || (self.message.valid.val() && self.message.data.val().first)));
            self.send_status.next =
                self.enable.val() && self.status_due.q.val() && !self.rest_due.val();
            self.negotiation.sent.next = self.send_status.val();
            self.negotiation.took_idle.next = self.take_word.val()
                && self.negotiation.wants_idle.val()
                && self.in_gap.q.val()
                && self.is_filler.val();
            self.stays_in_gap.next = self.take_word.val() && self.is_filler.val();
        } else {
            self.take_word.next = self.enable.val()
                && (self.in_frame.val() || !(self.rest_due.val() || self.holds_mac.val()));
            self.send_status.next = false;
            self.negotiation.took_idle.next = false;
            self.negotiation.sent.next = self.enable.val()
                && ((self.holds_mac.val() && self.in_gap.q.val())
                    || (self.is_owed.val()
                        && !self.negotiation.may_hold.val()
                        && self.is_filler.val()
                        && !self.in_frame.val()));
            self.stays_in_gap.next = self.is_filler.val() || self.holds_mac.val();
        }
        self.send_negotiation.next =
            self.negotiation.sent.val() || self.negotiation.took_idle.val();
        self.negotiation.memory_sent.next = self.cut.q.val();
        self.frame_ready.next = self.take_word.val();

        self.short_bits.next = self.short.data.val().into();
        self.short_block.next = 0.into();
        self.short_block.next.block_type = SET_BLOCK_TYPE.into();
        self.short_block.next.low = self.short_bits.val().get_bits::<24>(0);
        self.short_block.next.o_code = MEMORY_O_CODE.into();
        self.short_block.next.high = self.short_bits.val().get_bits::<12>(LOW_FREE_BITS);
        // /MS/ and /MT/ have these three fields in the same places.
        self.beat_block.next = self.message.data.val().data.into();
        if self.message.data.val().first || self.message.data.val().last {
            self.beat_block.next.block_type = SET_BLOCK_TYPE.into();
            self.beat_block.next.o_code = MEMORY_O_CODE.into();
            self.beat_block.next.kind = Kind::Start;
        }
        if self.message.data.val().last {
            self.beat_block.next.kind = Kind::End;
        }

        if self.message.data.val().first {
            self.beat_block.next.check = 0.into();
        }

        self.choice.next.candidate =
            (bits::<3>(self.take_word.val() && !self.send_negotiation.val()) << FRAME_BLOCK)
                | (bits::<3>(self.send_beat.val()) << BEAT_BLOCK)
                | (bits::<3>(self.send_short.val() || self.send_negotiation.val())
                    << CONTROL_BLOCK);
        self.choice.next.is_data =
            (self.take_word.val() && !self.send_negotiation.val() && self.frame_is_data.val())
                || (self.send_beat.val()
                    && !self.message.data.val().first
                    && !self.message.data.val().last);
        self.choice.next.is_start = self.send_beat.val() && self.message.data.val().first;
        self.choice.next.is_short = self.send_short.val()
            || (self.send_negotiation.val() && self.negotiation.is_probe.val());
        self.block.enable.next = self.enable.val();
        self.block.choice.next = self.choice.val();
        self.block.candidates[FRAME_BLOCK].next = self.frame_payload.val();
        self.block.candidates[BEAT_BLOCK].next = self.beat_block.val().into();
        if self.up.val()
            && self.short.valid.val()
            && !self.status_due.q.val()
            && !self.deferring.q.val()
        {
            self.block.candidates[CONTROL_BLOCK].next = self.short_block.val().into();
        } else {
            self.block.candidates[CONTROL_BLOCK].next = self.negotiation.block.val();
        }
        self.payload.next = self.block.payload.val();
        self.is_data.next = self.block.is_data.val();
        if self.enable.val() {
            self.in_gap.d.next = self.stays_in_gap.val() && !self.in_frame.val();
        }

        self.expired.next = self.open.q.val() && self.aged.q.val() && self.tick.val();
        self.aged.d.next = self.open.q.val() && (self.aged.q.val() || self.tick.val());
        self.stays_open.next = self.open.q.val();
        if self.send_beat.val() {
            self.stays_open.next = !self.message.data.val().last;
        }
        self.open.d.next = self.stays_open.val() && self.up.val() && !self.expired.val();
        self.status_due.d.next = !self.up.val()
            || self.expired.val()
            || (!self.send_status.val()
                && (self.status_due.q.val() || (self.is_owed.val() && !self.stays_open.val())));
        self.deferring.d.next = self.frames_first.val() && !self.stays_open.val();

        if self.enable.val() {
            self.since_idle.d.next = self.since_idle.q.val() + 1;
            if (self.rest_due.val() && (self.up.val() || !self.in_frame.val()))
                || self.block.is_idle.val()
            {
                self.since_idle.d.next = REST_LAG.into();
            }
        }

        self.preemption.next = self.preempted.q.val();
        self.cut.d.next = self.send_short.val()
            || self.send_beat.val()
            || (self.cut.q.val() && !self.take_word.val());
        self.preempted.d.next = (self.send_short.val() || self.send_beat.val())
            && self.in_frame.val()
            && !self.cut.q.val();

        if self.reset.val() {
            self.open.d.next = false;
        }
        if self.reset.val() || !self.heard.val() {
            self.since_idle.d.next = REST_LAG.into();
        }
    }
}
