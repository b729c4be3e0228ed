//! Idle deletion.

use crate::prelude::*;
use crate::wire::*;

constants! {
    /// The type of a terminate has this bit; from lane 4 on, this one too.
    TERMINATE_BIT = 7;
    HIGH_TERMINATE_BIT = 6;
    /// XORed into the type of a terminate or of a start, this moves it by four lanes, either way.
    FOUR_LANES = 0x4B;
    /// A far end that has sent no idle block in 2 to this power is not one of ours.
    LAPSE_EXPONENT = 12;
}

/// Leaves idles out of the received blocks, on their way into the clock crossing.
///
/// It deletes every idle block, and the crossing's far side puts one in wherever it has nothing else.
/// So the crossing holds as little as it can. Only an idle that keeps a gap between frames at five
/// characters stays, and one that shows a stock peer's frame to be broken.
///
/// A stock peer at full rate may never send an idle block that can go. When the crossing is `crowded`,
/// four idles go instead, and the frame behind them is moved by half a block, up to its terminate. A
/// run of ordered sets is thinned too. A peer that sends memory blocks may preempt its frames, so those are
/// never moved; it sends an idle block in every 2,048, and then that goes whatever the gap.
///
/// Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct IdleDeleter {
    pub clock: Signal<In, Clock>,
    pub signal: Signal<In, bool>,
    pub valid: Signal<In, bool>,
    pub header: Signal<In, Word<2>>,
    pub payload: Signal<In, Word<64>>,
    /// The block is eight idles.
    pub idle: Signal<In, bool>,
    pub crowded: Signal<In, bool>,
    pub push: Signal<Out, bool>,
    pub block: Signal<Out, Coded>,
    /// The far end has sent a memory block, and the blocks since that or its last idle.
    preempts: Reg<bool>,
    silence: Reg<Word<LAPSE_EXPONENT>>,
    was_memory: Reg<bool>,
    was_idle: Reg<bool>,
    /// The gap since the last terminate has four characters or fewer.
    tight: Reg<bool>,
    /// The last block was: data or a start; idles or ordered sets; one that took four idles from a
    /// tight gap, so that a start in lane 0 has to give them back.
    was_open: Reg<bool>,
    was_filler: Reg<bool>,
    was_needed: Reg<bool>,
    /// `half` is the first half of the next block; which is a start; or it is a whole terminate.
    moving: Reg<bool>,
    starting: Reg<bool>,
    ending: Reg<bool>,
    half: Reg<Word<32>>,
    block_type: Signal<Local, Word<8>>,
    control: Signal<Local, bool>,
    filler: Signal<Local, bool>,
    terminate: Signal<Local, bool>,
    start: Signal<Local, bool>,
    late_start: Signal<Local, bool>,
    /// This start moves from lane 4 into lane 0 of the next block.
    postpone: Signal<Local, bool>,
    deleted: Signal<Local, bool>,
    moved_type: Signal<Local, Word<8>>,
    three_bytes: Signal<Local, Word<64>>,
}

impl Logic for IdleDeleter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, preempts, silence, tight, was_open, was_filler, was_needed);
        dff_setup!(self, clock, moving, starting, ending, half, was_memory, was_idle);
        self.block_type.next = self.payload.val().get_bits::<8>(0);
        self.control.next = self.header.val() == SYNC_CONTROL;
        self.filler.next = self.control.val()
            && (self.block_type.val() == IDLE_BLOCK_TYPE
                || self.block_type.val() == TWO_SETS_BLOCK_TYPE
                || (self.block_type.val() == SET_BLOCK_TYPE && !self.preempts.q.val()));
        self.terminate.next = self.control.val() && self.block_type.val().get_bit(TERMINATE_BIT);
        self.start.next = self.control.val() && self.block_type.val() == START_BLOCK_TYPE;
        self.late_start.next = self.control.val() && self.block_type.val() == LATE_START_BLOCK_TYPE;
        self.postpone.next = self.late_start.val()
            && (self.ending.q.val()
                || (self.crowded.val()
                    && !self.preempts.q.val()
                    && !self.tight.q.val()
                    && !self.was_open.q.val()));
        if self.tight.q.val() {
            self.deleted.next = self.idle.val() && self.crowded.val();
        } else {
            self.deleted.next = (self.idle.val()
                && (self.preempts.q.val() || !self.was_open.q.val()))
                || (self.filler.val() && self.was_filler.q.val() && self.crowded.val());
        }
        self.push.next = self.valid.val()
            && (self.ending.q.val() || !(self.deleted.val() || self.postpone.val()));

        self.moved_type.next = self.block_type.val() ^ FOUR_LANES;
        self.three_bytes.next = bits::<64>(self.payload.val().get_bits::<24>(8)) << 40;
        self.block.next.header = self.header.val();
        self.block.next.payload = self.payload.val();
        self.silence.d.next = self.silence.q.val() + self.valid.val();
        if self.silence.q.val().all() {
            self.preempts.d.next = false;
        }
        if self.was_memory.q.val() || self.was_idle.q.val() {
            self.silence.d.next = 0.into();
        }
        self.was_idle.d.next = self.valid.val() && self.idle.val();
        if self.was_memory.q.val() {
            self.preempts.d.next = true;
        }
        self.was_memory.d.next = self.valid.val()
            && self.control.val()
            && self.block_type.val() == SET_BLOCK_TYPE
            && self.payload.val().get_bits::<4>(LOW_O_CODE_AT) == MEMORY_O_CODE;
        if self.valid.val() {
            self.was_open.d.next =
                self.header.val() == SYNC_DATA || self.start.val() || self.late_start.val();
            self.was_filler.d.next = self.filler.val();
            self.was_needed.d.next =
                self.tight.q.val() && self.deleted.val() && !self.preempts.q.val();
            if self.terminate.val() {
                self.tight.d.next =
                    self.block_type.val().get_bit(HIGH_TERMINATE_BIT) != self.moving.q.val();
            } else if self.start.val()
                || self.late_start.val()
                || (self.filler.val() && !self.deleted.val())
            {
                self.tight.d.next = false;
            }
            self.half.d.next = self.payload.val().get_bits::<32>(32);
            self.moving.d.next = self.postpone.val();
            self.starting.d.next = self.postpone.val();
            self.ending.d.next = false;
            if self.control.val() && !self.start.val() {
                self.half.d.next =
                    self.payload.val().get_bits::<32>(40) << 8 | bits::<32>(self.moved_type.val());
            }

            if self.ending.q.val() {
                // It takes the place of the idle block or the half-idle start that follows in any gap.
                self.block.next.header = SYNC_CONTROL.into();
                self.block.next.payload = bits::<64>(self.half.q.val());
            } else if self.moving.q.val() && self.header.val() == SYNC_DATA {
                self.block.next.payload =
                    bits::<64>(self.half.q.val()) | (self.payload.val() << 32);
                if self.starting.q.val() {
                    self.block.next.header = SYNC_CONTROL.into();
                }
                self.moving.d.next = true;
            } else if self.moving.q.val() && !self.starting.q.val() && self.terminate.val() {
                if self.block_type.val().get_bit(HIGH_TERMINATE_BIT) {
                    self.block.next.header = SYNC_DATA.into();
                    self.block.next.payload =
                        bits::<64>(self.half.q.val()) | ((self.payload.val() >> 8) << 32);
                    self.ending.d.next = true;
                } else {
                    self.block.next.payload = bits::<64>(self.moved_type.val())
                        | (bits::<64>(self.half.q.val()) << 8)
                        | self.three_bytes.val();
                    self.was_needed.d.next = !self.preempts.q.val();
                }
            } else if self.was_needed.q.val() && self.start.val() {
                self.block.next.payload = self.three_bytes.val() | LATE_START_BLOCK_TYPE;
                self.moving.d.next = true;
            }
        }
        if !self.signal.val() {
            self.preempts.d.next = false;
            self.moving.d.next = false;
            self.ending.d.next = false;
        }
    }
}
