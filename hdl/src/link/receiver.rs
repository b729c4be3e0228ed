//! The receiving half of the link.

use super::checks::{Checks, LOW_FREE_BITS};
use crate::prelude::*;
use crate::wire::*;

/// Whether the registered block gives the user a beat. The checks arrive too late to decide that
/// before the register, so two of the answers depend on them.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Verdict {
    Nothing,
    Beat,
    /// /MS/, if its check holds.
    FirstIfGood,
    /// A one-block message inside a message, which it breaks unless its check holds.
    BreakIfBad,
}

/// Picks the memory blocks out of the received stream, and keeps each message whole or ends it.
///
/// Inside a message only its data, its /MT/, one-block messages and idles may come. Anything else
/// ends it as broken. What is left of it then falls among the frame's blocks, behind an error.
///
/// Latency: 1 cycle from `arriving`; each output is a register or two LUTs behind. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Receiver {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// This end has accepted the far one. Until it has, no block but a link probe is a memory block.
    pub accepted: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    /// A block is coming in.
    pub valid: Signal<In, bool>,
    /// A block as it comes in, and the one before it, which the outputs describe.
    pub header: Signal<In, Word<2>>,
    pub arriving: Signal<In, Word<64>>,
    pub payload: Signal<In, Word<64>>,
    pub message_valid: Signal<Out, bool>,
    pub message: Signal<Out, Beat>,
    pub broken: Signal<Out, bool>,
    pub short_valid: Signal<Out, bool>,
    pub short: Signal<Out, Short>,
    /// It is a link probe, whose fields are on `short`. In a message it counts as a damaged block.
    pub is_probe: Signal<Out, bool>,
    /// It is an /MT/ of zeros, with which a sender takes its message back. No block has been lost.
    pub is_withdrawal: Signal<Out, bool>,
    /// A message was open before it.
    pub in_message: Signal<Out, bool>,
    /// It is a control block; it also has the ordered set's type and the memory O code.
    pub is_control: Signal<Out, bool>,
    pub is_memory: Signal<Out, bool>,
    /// It is a greeting whose check holds; one of this version.
    pub is_any_greeting: Signal<Out, bool>,
    pub is_greeting: Signal<Out, bool>,
    checks: Checks,
    control: Reg<bool>,
    /// It has a greeting's marks; its check; this version.
    greeting_marked: Reg<bool>,
    greeting_good: Reg<bool>,
    greeting_current: Reg<bool>,
    memory: Reg<bool>,
    withdrawal: Reg<bool>,
    verdict: Reg<Verdict>,
    short_claimed: Reg<bool>,
    /// A bit for each group of four bits in a check: they hold.
    start_good: Reg<Word<2>>,
    short_good: Reg<Word<4>>,
    probe_claimed: Reg<bool>,
    probe_good: Reg<Word<4>>,
    last: Reg<bool>,
    cut_short: Reg<bool>,
    /// A message was open before the registered block, and only a failed check could close it.
    continues: Reg<bool>,
    /// The open message has seen a tick.
    aged: Reg<bool>,
    remaining: Reg<Word<6>>,
    held: Signal<Local, Start>,
    held_short: Signal<Local, ShortBlock>,
    next_start: Signal<Local, Start>,
    next_short: Signal<Local, ShortBlock>,
    greeting: Signal<Local, Greeting>,
    /// By how much the arriving block's check is wrong, as /MS/, as a one-block message and as a probe.
    start_error: Signal<Local, Word<8>>,
    short_error: Signal<Local, Word<16>>,
    probe_error: Signal<Local, Word<16>>,
    short_holds: Signal<Local, Word<4>>,
    probe_holds: Signal<Local, Word<4>>,
    starts: Signal<Local, bool>,
    fails: Signal<Local, bool>,
    /// A message is open as the next block arrives, with `expected` data blocks to come.
    open: Signal<Local, bool>,
    expected: Signal<Local, Word<6>>,
    /// What the arriving block is.
    a_data: Signal<Local, bool>,
    a_control: Signal<Local, bool>,
    a_set: Signal<Local, bool>,
    a_memory: Signal<Local, bool>,
    a_short: Signal<Local, bool>,
    a_pause: Signal<Local, bool>,
    /// The open message is given up; the arriving block is its next data; its /MT/.
    lost: Signal<Local, bool>,
    proceeds: Signal<Local, bool>,
    completes: Signal<Local, bool>,
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, memory, verdict, short_claimed, start_good, short_good);
        dff_setup!(self, clock, control, last, cut_short, continues, aged, remaining);
        dff_setup!(self, clock, probe_claimed, probe_good);
        dff_setup!(self, clock, greeting_marked, greeting_good, greeting_current, withdrawal);

        self.held.next = self.payload.val().into();
        self.held_short.next = self.payload.val().into();
        self.starts.next =
            self.verdict.q.val() == Verdict::FirstIfGood && self.start_good.q.val().all();
        self.fails.next =
            self.verdict.q.val() == Verdict::BreakIfBad && !self.short_good.q.val().all();
        self.message_valid.next =
            self.verdict.q.val() == Verdict::Beat || self.starts.val() || self.fails.val();
        self.message.next.data = self.payload.val();
        self.message.next.first = self.verdict.q.val() == Verdict::FirstIfGood;
        self.message.next.last = self.last.q.val();
        self.broken.next = self.cut_short.q.val() || self.fails.val();
        self.short_valid.next = self.short_claimed.q.val() && self.short_good.q.val().all();
        self.short.next = (bits::<36>(self.held_short.val().low)
            | (bits::<36>(self.held_short.val().high) << LOW_FREE_BITS))
            .into();
        self.is_probe.next = self.probe_claimed.q.val() && self.probe_good.q.val().all();
        self.is_withdrawal.next = self.withdrawal.q.val();
        self.in_message.next = self.continues.q.val();
        self.is_control.next = self.control.q.val();
        self.is_any_greeting.next = self.greeting_marked.q.val() && self.greeting_good.q.val();
        self.is_greeting.next = self.is_any_greeting.val() && self.greeting_current.q.val();
        self.is_memory.next = self.memory.q.val();

        self.next_start.next = self.arriving.val().into();
        self.next_short.next = self.arriving.val().into();
        self.checks.payload.next = self.arriving.val();
        self.start_error.next = self.checks.start.val() ^ self.next_start.val().check;
        self.short_error.next = self.checks.short.val() ^ self.next_short.val().check;
        self.probe_error.next = self.short_error.val() ^ PROBE_CHECK_MASK;
        self.start_good.d.next = bits::<2>(!self.start_error.val().get_bits::<4>(0).any())
            | (bits::<2>(!self.start_error.val().get_bits::<4>(4).any()) << 1);
        self.short_holds.next = 0.into();
        self.probe_holds.next = 0.into();
        for group in 0..4 {
            self.short_holds.next = self
                .short_holds
                .val()
                .replace_bit(group, !self.short_error.val().get_bits::<4>(4 * group).any());
            self.probe_holds.next = self
                .probe_holds
                .val()
                .replace_bit(group, !self.probe_error.val().get_bits::<4>(4 * group).any());
        }
        self.short_good.d.next = self.short_holds.val();
        self.probe_good.d.next = self.probe_holds.val();
        self.a_data.next = self.valid.val() && self.header.val() == SYNC_DATA;
        self.a_control.next = self.valid.val() && self.header.val() == SYNC_CONTROL;
        self.a_set.next =
            self.a_control.val() && self.next_start.val().block_type == SET_BLOCK_TYPE;
        self.a_memory.next = self.a_set.val()
            && self.next_start.val().o_code == MEMORY_O_CODE
            && self.accepted.val();
        self.a_short.next = self.a_memory.val()
            && self.next_start.val().kind != Kind::Start
            && self.next_start.val().kind != Kind::End;
        self.a_pause.next = !self.valid.val()
            || (self.a_control.val() && self.next_start.val().block_type == IDLE_BLOCK_TYPE);
        self.control.d.next = self.a_control.val();
        self.greeting.next = self.arriving.val().into();
        self.greeting_marked.d.next = self.a_set.val()
            && self.greeting.val().o_code == SEQUENCE_O_CODE
            && self.greeting.val().mark == GREETING_MARK;
        self.greeting_good.d.next = self.greeting.val().check
            == (self.arriving.val().get_bits::<4>(8)
                ^ self.arriving.val().get_bits::<4>(12)
                ^ self.arriving.val().get_bits::<4>(16));
        self.greeting_current.d.next = self.greeting.val().version == GREETING_VERSION;
        self.memory.d.next = self.a_memory.val();
        self.withdrawal.d.next = self.a_control.val() && self.arriving.val() == WITHDRAWAL_PAYLOAD;
        self.short_claimed.d.next = self.a_short.val();
        self.probe_claimed.d.next = self.a_set.val()
            && self.next_start.val().o_code == MEMORY_O_CODE
            && self.next_start.val().kind == Kind::Extended;

        self.open.next = self.starts.val() || (self.continues.q.val() && !self.fails.val());
        self.expected.next = self.remaining.q.val();
        if !self.continues.q.val() {
            self.expected.next = self.held.val().blocks;
        }
        self.remaining.d.next = self.expected.val() - self.a_data.val();
        self.aged.d.next = self.open.val() && (self.aged.q.val() || self.tick.val());
        self.lost.next = !self.accepted.val() || (self.aged.q.val() && self.tick.val());
        self.proceeds.next = !self.lost.val() && self.a_data.val() && self.expected.val().any();
        self.completes.next = !self.lost.val()
            && self.a_memory.val()
            && self.next_start.val().kind == Kind::End
            && !self.expected.val().any();

        self.verdict.d.next = Verdict::Nothing;
        self.last.d.next = self.open.val() && !self.proceeds.val();
        self.cut_short.d.next = false;
        self.continues.d.next = false;
        if !self.open.val() {
            if self.a_memory.val() && self.next_start.val().kind == Kind::Start {
                self.verdict.d.next = Verdict::FirstIfGood;
            }
        } else if !self.lost.val() && (self.a_short.val() || self.a_pause.val()) {
            self.continues.d.next = true;
            if self.a_short.val() {
                self.verdict.d.next = Verdict::BreakIfBad;
            }
        } else {
            self.verdict.d.next = Verdict::Beat;
            self.continues.d.next = self.proceeds.val();
            self.cut_short.d.next = !self.proceeds.val() && !self.completes.val();
        }

        if self.reset.val() {
            self.verdict.d.next = Verdict::Nothing;
            self.short_claimed.d.next = false;
            self.cut_short.d.next = false;
            self.continues.d.next = false;
        }
    }
}
