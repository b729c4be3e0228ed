//! The name under which a target knows an operation, on whichever plane it comes.

use super::records::{Row, rows};
use crate::Config;
use crate::common::Table;
use crate::node::records::{Entry, EntrySink};
use crate::prelude::*;
use crate::wire::{Generation, Opcode, Status};

constants! {
    /// After so many operations that a target may have missed, one more would bring their count round.
    pub(crate) MOST_MISSES = 2;
}

layout! {
    struct Counted {
        count: Word<2>,
        /// Operations in a row that have timed out.
        misses: Word<2>,
    }

    struct Named {
        node: Word<10>,
        counted: Counted,
    }
}

/// Gives each command its session's epoch, and a count that differs from that of the last operation
/// that its target can remember under its tag. Reads leave nothing there, and are not counted.
///
/// Latency: none. A completion takes 2 cycles to count, for which `Commands` keeps its tag back.
#[derive(Default, LogicBlock, Settle)]
pub struct Counts {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub unnamed: EntrySink,
    pub epoch: Signal<In, Word<3>>,
    pub named: Entry,
    /// The user takes a completion, and its operation has timed out.
    pub done: Signal<In, bool>,
    pub is_timeout: Signal<In, bool>,
    pub done_tag: Signal<In, Word<6>>,
    pub done_status: Signal<In, Status>,
    /// One-hot: the session with this peer must end, so that it forgets its counts.
    pub overrun: Signal<Out, Word<32>>,
    by_row: Table<Counted>,
    by_tag: Table<Named>,
    starting: Row,
    ending: Row,
    /// The tags that are under way and counted.
    counted: Reg<Word<64>>,
    has_ended: Reg<bool>,
    was_missed: Reg<bool>,
    tag: Reg<Word<6>>,
    ended: Reg<Named>,
    exponent: Param<Word<3>>,
    generation: Signal<Local, Generation>,
    last: Signal<Local, Counted>,
}

impl Counts {
    pub fn new(config: &Config) -> Self {
        Self {
            by_row: Table::new(rows(config)),
            by_tag: Table::new(config.tags),
            starting: Row::new(config),
            ending: Row::new(config),
            counted: Reg::narrow(config.tags),
            tag: Reg::narrow(config.tag_bits()),
            exponent: Param::new(config.chunk_exponent()),
            ..Self::default()
        }
    }
}

impl Logic for Counts {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, counted, has_ended, was_missed, tag, ended);
        clock!(self, clock, by_row, by_tag);
        self.starting.node.next = self.unnamed.transfer.val().node;
        self.starting.tag.next = self.unnamed.tag.val();
        self.by_row.read_address.next = self.starting.address.val();
        self.by_tag.write.next = self.unnamed.valid.val();
        self.by_tag.write_address.next = bits::<16>(self.unnamed.tag.val());
        self.by_tag.write_data.next.node = self.unnamed.transfer.val().node;
        self.by_tag.write_data.next.counted = self.by_row.read_data.val();
        self.generation.next.round = 0.into();
        self.generation.next.epoch = self.epoch.val();
        self.named.valid.next = self.unnamed.valid.val();
        self.named.tag.next = self.unnamed.tag.val();
        self.named.header.next = self.unnamed.header.val();
        self.named.span.next = self.unnamed.span.val();
        self.named.is_repair.next = false;
        self.named.announcing.next = self.unnamed.announcing.val();
        self.named.transfer.next = self.unnamed.transfer.val();
        self.named.transfer.next.generation = self.generation.val().into();
        self.named.transfer.next.count = self.by_row.read_data.val().count;
        self.named.transfer.next.last = self.unnamed.span.val().get_bits::<9>(self.exponent.val());

        self.counted.d.next = (self.counted.q.val()
            & !(bits::<64>(self.done.val()) << self.done_tag.val()))
            | (bits::<64>(
                self.unnamed.valid.val() && self.unnamed.transfer.val().opcode != Opcode::Read,
            ) << self.unnamed.tag.val());
        self.by_tag.read_address.next = bits::<16>(self.done_tag.val());
        self.has_ended.d.next = self.done.val()
            && self.counted.q.val().get_bit(self.done_tag.val())
            && self.done_status.val() != Status::Unreachable;
        self.was_missed.d.next = self.is_timeout.val();
        self.tag.d.next = self.done_tag.val();
        self.ended.d.next = self.by_tag.read_data.val();

        self.last.next = self.ended.q.val().counted;
        self.ending.node.next = self.ended.q.val().node;
        self.ending.tag.next = self.tag.q.val();
        self.by_row.write.next = self.has_ended.q.val();
        self.by_row.write_address.next = self.ending.address.val();
        self.by_row.write_data.next.count = self.last.val().count + 1;
        self.by_row.write_data.next.misses = 0.into();
        self.overrun.next = 0.into();
        if self.was_missed.q.val() {
            if self.last.val().misses == MOST_MISSES {
                self.overrun.next = bits::<32>(self.has_ended.q.val()) << self.ended.q.val().node;
            } else {
                self.by_row.write_data.next.misses = self.last.val().misses + 1;
            }
        }
        if self.reset.val() {
            self.counted.d.next = 0.into();
        }
    }
}
