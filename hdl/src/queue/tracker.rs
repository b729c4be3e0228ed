//! The descriptors that are under way.

use super::records::{Ending, Extent, MOST_OPEN, Outcome, Segment};
use crate::Config;
use crate::common::Table;
use crate::prelude::*;
use crate::wire::Status;

layout! {
    /// What has become of a descriptor's segments. All zeros is none so far.
    struct Progress {
        ended: Word<5>,
        has_succeeded: bool,
        /// `ok` while none has failed.
        failure: Status,
    }
}

/// Counts each descriptor's segments as they end, in any order, and gives its outcome after the last.
///
/// One whose segments all succeed has their status. Otherwise it is `unknown` if any segment is, and else
/// `failed` if any succeeded or is, as some bytes may then have changed. Else it has the first one's.
///
/// Latency: 3 cycles, and one ending every 3. It takes 16 cycles after reset. Its outputs can't be held up.
#[derive(Default, LogicBlock, Settle)]
pub struct Tracker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub segment_valid: Signal<In, bool>,
    pub segment: Signal<In, Segment>,
    pub endings: Sink<Ending>,
    /// This tag is free again.
    pub frees: Signal<Out, bool>,
    pub freed: Signal<Out, Word<6>>,
    /// A segment of the record in `outcome` has failed; that descriptor has ended.
    pub has_failed: Signal<Out, bool>,
    pub outcome_valid: Signal<Out, bool>,
    pub outcome: Signal<Out, Outcome>,
    records: Table<Word<4>>,
    extents: Table<Extent>,
    progresses: Table<Progress>,
    /// The records that have been cleared since reset. The top bit stays set.
    cleared: Reg<Word<5>>,
    /// A bit for each cycle since an ending was taken.
    stage: Reg<Word<3>>,
    ending: Reg<Ending>,
    record: Reg<Word<4>>,
    extent: Reg<Extent>,
    progress: Reg<Progress>,
    /// The record with that ending in it, which is the last.
    updated: Reg<Progress>,
    is_last: Reg<bool>,
    updated_record: Reg<Word<4>>,
    number: Reg<Word<16>>,
    latest: Reg<Status>,
    is_clear: Signal<Local, bool>,
    succeeds: Signal<Local, bool>,
}

impl Tracker {
    pub fn new(config: &Config) -> Self {
        Self {
            records: Table::new(config.queue_tags),
            extents: Table::new(MOST_OPEN),
            progresses: Table::new(MOST_OPEN),
            ..Self::default()
        }
    }
}

impl Logic for Tracker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, cleared, stage, ending, record, extent, progress, updated, is_last);
        dff_setup!(self, clock, updated_record, number, latest);
        clock!(self, clock, records, extents, progresses);
        self.records.write.next = self.segment_valid.val();
        self.records.write_address.next = bits::<16>(self.segment.val().request.tag);
        self.records.write_data.next = self.segment.val().record;
        self.extents.write.next = self.segment_valid.val();
        self.extents.write_address.next = bits::<16>(self.segment.val().record);
        self.extents.write_data.next = self.segment.val().extent;

        self.is_clear.next = (self.cleared.q.val() & MOST_OPEN).any();
        self.endings.ready.next = self.is_clear.val() && !self.stage.q.val().get_bits::<2>(0).any();
        self.stage.d.next = (self.stage.q.val() << 1)
            | bits::<3>(self.endings.valid.val() && self.endings.ready.val());
        self.records.read_address.next = bits::<16>(self.endings.data.val().tag);
        if self.endings.ready.val() {
            self.ending.d.next = self.endings.data.val();
            self.record.d.next = self.records.read_data.val();
        }
        self.frees.next = self.stage.q.val().get_bit(0);
        self.freed.next = self.ending.q.val().tag;

        self.extents.read_address.next = bits::<16>(self.record.q.val());
        self.progresses.read_address.next = bits::<16>(self.record.q.val());
        self.extent.d.next = self.extents.read_data.val();
        self.progress.d.next = self.progresses.read_data.val();

        self.succeeds.next = self.ending.q.val().status == Status::Ok
            || self.ending.q.val().status == Status::Placed
            || self.ending.q.val().status == Status::Committed;
        self.updated.d.next.ended = self.progress.q.val().ended + 1;
        self.updated.d.next.has_succeeded =
            self.progress.q.val().has_succeeded || self.succeeds.val();
        self.updated.d.next.failure = self.progress.q.val().failure;
        if (!self.succeeds.val() && self.progress.q.val().failure == Status::Ok)
            || self.ending.q.val().status == Status::Unknown
            || (self.ending.q.val().status == Status::Failed
                && self.progress.q.val().failure != Status::Unknown)
        {
            self.updated.d.next.failure = self.ending.q.val().status;
        }
        self.is_last.d.next = self.extent.q.val().is_whole
            && self.progress.q.val().ended + 1 == self.extent.q.val().segments;
        self.updated_record.d.next = self.record.q.val();
        self.number.d.next = self.extent.q.val().number;
        self.latest.d.next = self.ending.q.val().status;

        self.progresses.write.next = self.stage.q.val().get_bit(2) || !self.is_clear.val();
        self.progresses.write_address.next = bits::<16>(self.updated_record.q.val());
        self.progresses.write_data.next = self.updated.q.val();
        if self.is_last.q.val() || !self.is_clear.val() {
            self.progresses.write_data.next = 0.into();
        }
        if !self.is_clear.val() {
            self.progresses.write_address.next = bits::<16>(self.cleared.q.val());
            self.cleared.d.next = self.cleared.q.val() + 1;
        }

        self.has_failed.next =
            self.stage.q.val().get_bit(2) && self.updated.q.val().failure != Status::Ok;
        self.outcome_valid.next = self.stage.q.val().get_bit(2) && self.is_last.q.val();
        self.outcome.next.record = self.updated_record.q.val();
        self.outcome.next.number = self.number.q.val();
        self.outcome.next.status = self.updated.q.val().failure;
        if self.updated.q.val().failure == Status::Ok {
            self.outcome.next.status = self.latest.q.val();
        } else if self.updated.q.val().has_succeeded
            && self.updated.q.val().failure != Status::Unknown
        {
            self.outcome.next.status = Status::Failed;
        }

        if self.reset.val() {
            self.cleared.d.next = 0.into();
            self.stage.d.next = 0.into();
        }
    }
}
