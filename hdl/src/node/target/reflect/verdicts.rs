//! A reflect's verdict, on its way home.

use super::guards::{Decision, GuardViewSink, Guarded};
use crate::Config;
use crate::common::{OneHotIndex, RoundRobin, Table};
use crate::node::target::records::{Answer, Role};
use crate::prelude::*;
use crate::wire::{DigestArgument, Kind, ReceiptArgument, Short, Status, WHOLE_OPERATION};

/// Sends each guard's verdict, and behind it the two halves of the digest that was read back, if one was.
/// An expired guard keeps its range until its read-back is over.
///
/// Latency: 1 cycle from a guard's state, and 2 from each message to the next. Back-pressure: that of `out`.
#[derive(Default, LogicBlock, Settle)]
pub struct Verdicts {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub view: GuardViewSink,
    /// One-hot: the guard that is being read back; that whose verdict is being sent. That one's number.
    pub reading: Signal<In, Word<8>>,
    pub reporting: Signal<Out, Word<8>>,
    pub index: Signal<Out, Word<6>>,
    pub decision: Signal<In, Decision>,
    /// The digest that it expects, and the last that was read back.
    pub expected: Signal<In, Word<32>>,
    pub actual: Signal<In, Word<32>>,
    pub reported: Signal<Out, bool>,
    pub out: Source<Answer>,
    /// `out` will have a verdict in the next cycle, if it has none now.
    pub is_upcoming: Signal<Out, bool>,
    ranges: Table<Guarded>,
    arbiter: RoundRobin,
    chosen_index: OneHotIndex,
    chosen: Reg<Word<8>>,
    number: Reg<Word<6>>,
    is_sending: Reg<bool>,
    has_reported: Reg<bool>,
    /// The verdict has left; so has the low half; either did in the cycle before. The digests differ.
    in_parts: Reg<bool>,
    at_high: Reg<bool>,
    has_moved: Reg<bool>,
    differs: Reg<bool>,
    shown_half: Reg<Word<16>>,
    argument: Signal<Local, ReceiptArgument>,
    half: Signal<Local, DigestArgument>,
    digest: Signal<Local, Word<32>>,
    message: Signal<Local, Short>,
    waiting: Signal<Local, Word<8>>,
    is_idle: Signal<Local, bool>,
    continues: Signal<Local, bool>,
}

impl Verdicts {
    pub fn new(config: &Config) -> Self {
        let count = config.guards;
        let (ranges, arbiter) = (Table::new(count), RoundRobin::new(count));
        Self {
            ranges,
            arbiter,
            chosen: Reg::narrow(count),
            number: Reg::narrow(clog2(count)),
            ..Self::default()
        }
    }
}

impl Logic for Verdicts {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, chosen, number, is_sending, has_reported, in_parts, at_high);
        dff_setup!(self, clock, has_moved, differs, shown_half);
        clock!(self, clock, ranges, arbiter);
        self.ranges.write.next = self.view.write.val();
        self.ranges.write_address.next = self.view.index.val();
        self.ranges.write_data.next = self.view.guarded.val();
        self.index.next = self.number.q.val();
        self.ranges.read_address.next = bits::<16>(self.number.q.val());
        self.reporting.next = self.chosen.q.val();
        self.reported.next = self.has_reported.q.val();

        self.argument.next.status = self.decision.val().code.into();
        self.argument.next.round = self.ranges.read_data.val().round;
        self.argument.next.chunk = WHOLE_OPERATION.into();
        self.differs.d.next = self.argument.val().status == Status::Mismatch;
        self.digest.next = self.expected.val();
        if self.differs.q.val() {
            self.digest.next = self.actual.val();
        }
        self.half.next.high = self.at_high.q.val();
        self.half.next.half = self.shown_half.q.val();
        self.shown_half.d.next = self.digest.val().get_bits::<16>(0);
        if self.at_high.q.val() {
            self.shown_half.d.next = self.digest.val().get_bits::<16>(16);
        }
        self.message.next.node = self.ranges.read_data.val().name.node;
        self.message.next.tag = self.ranges.read_data.val().name.tag;
        self.out.data.next = 0.into();
        if self.in_parts.q.val() {
            self.message.next.kind = Kind::Digest;
            self.message.next.argument = self.half.val().into();
            self.out.data.next.role = Role::Part;
            self.continues.next = !self.at_high.q.val();
        } else {
            self.message.next.kind = Kind::Ack;
            self.message.next.argument = self.argument.val().into();
            self.out.data.next.role = Role::Verdict;
            self.continues.next = self.argument.val().status == Status::Committed
                || self.argument.val().status == Status::Rejected
                || self.argument.val().status == Status::Mismatch;
        }
        self.out.data.next.message = self.message.val();
        self.out.data.next.continues = self.continues.val();
        self.out.valid.next = self.is_sending.q.val() && !self.has_moved.q.val();
        self.has_moved.d.next = self.out.valid.val() && self.out.ready.val();

        self.waiting.next = self.view.decided.val() & !self.reading.val();
        self.is_idle.next = !self.is_sending.q.val() && !self.has_reported.q.val();
        self.is_upcoming.next = self.waiting.val().any();
        self.arbiter.requests.next = bits::<32>(self.waiting.val());
        self.arbiter.advance.next = self.is_idle.val();
        self.chosen_index.mask.next = bits::<64>(self.arbiter.winner.val());
        self.has_reported.d.next = false;
        if self.is_idle.val() {
            self.number.d.next = self.chosen_index.position.val();
            self.chosen.d.next = self.arbiter.winner.val().get_bits::<8>(0);
            self.is_sending.d.next = self.waiting.val().any();
            self.in_parts.d.next = false;
            self.at_high.d.next = false;
        } else if self.out.valid.val() && self.out.ready.val() {
            self.in_parts.d.next = true;
            self.at_high.d.next = self.in_parts.q.val();
            self.is_sending.d.next = self.continues.val();
            self.has_reported.d.next = !self.continues.val();
        }
        if self.reset.val() {
            self.is_sending.d.next = false;
            self.has_reported.d.next = false;
        }
    }
}
