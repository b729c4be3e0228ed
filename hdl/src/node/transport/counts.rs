//! What tells one operation from the next at its target.

use super::records::{Call, CallKind};
use crate::Config;
use crate::common::{Queue, Ram, Table};
use crate::node::initiator::{Retirement, RowIndex};
use crate::node::records::{Name, TagEvent};
use crate::prelude::*;
use crate::wire::Status;

layout! {
    struct Counted {
        count: Word<2>,
        /// The last operation timed out, so the target may not know its count.
        has_missed: bool,
    }

    struct Started {
        node: Word<10>,
        is_read: bool,
        counted: Counted,
    }
}

/// Counts the operations, reads apart, under each tag at each peer. A target takes a chunk with a count other
/// than its last for a new operation's. Two bits are enough, as no copy of an operation outlives its completion.
///
/// After three operations in a row that never reached the target, the count would come round to the one
/// that it remembers. So the second timeout in a row ends the session.
///
/// Latency: 1 cycle from `upcoming`, and 1 from `retired`.
#[derive(Default, LogicBlock, Settle)]
pub struct Counts {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub upcoming: Signal<In, Name>,
    pub count: Signal<Out, Word<2>>,
    /// The command that was upcoming has started, and these are its node and whether it is a read.
    pub started: Signal<In, TagEvent>,
    pub node: Signal<In, Word<10>>,
    pub is_read: Signal<In, bool>,
    pub retired: Signal<In, Retirement>,
    pub calls: Source<Call>,
    counts: Ram<Counted>,
    operations: Table<Started>,
    upcoming_row: RowIndex,
    retired_row: RowIndex,
    renewals: Queue<Word<10>>,
    operation: Signal<Local, Started>,
    completion: Signal<Local, crate::node::records::Completion>,
    advances: Signal<Local, bool>,
}

impl Counts {
    pub fn new(config: &Config) -> Self {
        Self {
            counts: Ram::new(RowIndex::rows(config)).in_block(),
            operations: Table::new(config.tags),
            upcoming_row: RowIndex::new(config),
            retired_row: RowIndex::new(config),
            renewals: Queue::new(config, config.tags),
            ..Self::default()
        }
    }
}

impl Logic for Counts {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, counts, operations, renewals);
        self.upcoming_row.name.next = self.upcoming.val();
        self.counts.read.next = true;
        self.counts.read_address.next = self.upcoming_row.row.val();
        self.count.next = self.counts.read_data.val().count;
        self.operations.write.next = self.started.val().valid;
        self.operations.write_address.next = bits::<16>(self.started.val().tag);
        self.operations.write_data.next.node = self.node.val();
        self.operations.write_data.next.is_read = self.is_read.val();
        self.operations.write_data.next.counted = self.counts.read_data.val();

        self.completion.next = self.retired.val().completion;
        self.operations.read_address.next = bits::<16>(self.completion.val().tag);
        self.operation.next = self.operations.read_data.val();
        self.retired_row.name.next.node = self.operation.val().node;
        self.retired_row.name.next.tag = self.completion.val().tag;
        self.advances.next = self.retired.val().valid
            && !self.retired.val().is_reduction
            && !self.operation.val().is_read
            && self.completion.val().status != Status::Unreachable;
        self.counts.write.next = self.advances.val();
        self.counts.write_address.next = self.retired_row.row.val();
        self.counts.write_data.next.count = self.operation.val().counted.count + 1;
        self.counts.write_data.next.has_missed = self.retired.val().is_timeout;

        self.renewals.reset.next = self.reset.val();
        self.renewals.incoming.valid.next = self.advances.val()
            && self.retired.val().is_timeout
            && self.operation.val().counted.has_missed;
        self.renewals.incoming.data.next = self.operation.val().node;
        self.calls.valid.next = self.renewals.out.valid.val();
        self.calls.data.next.kind = CallKind::Renew;
        self.calls.data.next.node = self.renewals.out.data.val();
        self.calls.data.next.plane = 0.into();
        self.renewals.out.ready.next = self.calls.ready.val();
    }
}
