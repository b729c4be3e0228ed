//! From a command's stripes to its completion.

use super::splitter::Piece;
use crate::Config;
use crate::common::{Table, many};
use crate::node::initiator::Report;
use crate::node::records::{Completion, TagEvent};
use crate::prelude::*;
use crate::wire::Status;

layout! {
    struct Merged {
        finished: Word<2>,
        has_status: bool,
        status: Status,
    }
}

/// Counts each command's stripes as they finish, and merges their statuses: `unknown` if any is, and else
/// `failed` if they differ. A stripe that a plane hands back is queued again.
///
/// Latency: 1 cycle. Back-pressure: on reports, for a cycle after each that is handed back.
#[derive(Default, LogicBlock, Settle)]
pub struct Merger {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// A command has another stripe, behind so many.
    pub split: Signal<In, TagEvent>,
    pub earlier: Signal<In, Word<2>>,
    pub usable: Signal<In, Word<64>>,
    pub reports: Sink<Report>,
    pub origin: Signal<In, Word<2>>,
    pub abandoned: Sink<Word<6>>,
    /// As the [dispatcher](super::dispatcher::Dispatcher) has them.
    pub returning: Vec<Signal<Out, Word<64>>>,
    pub touched: Signal<Out, Word<64>>,
    pub given_up: Signal<Out, Word<64>>,
    pub returned: Source<Piece>,
    pub has_moved: Signal<Out, bool>,
    pub finish_valid: Signal<Out, bool>,
    pub finish: Signal<Out, Completion>,
    /// Each command's stripes, less one.
    stripes: Table<Word<2>>,
    merged: Table<Merged>,
    /// Masks of tags: with an entry in `merged`, touched, and given up.
    begun: Reg<Word<64>>,
    announced: Reg<Word<64>>,
    lost: Reg<Word<64>>,
    is_returning: Reg<bool>,
    piece: Reg<Piece>,
    was_moved: Reg<bool>,
    is_finished: Reg<bool>,
    completion: Reg<Completion>,
    report: Signal<Local, Report>,
    old: Signal<Local, Merged>,
    changed: Signal<Local, Merged>,
    takes_report: Signal<Local, bool>,
    is_live: Signal<Local, bool>,
    visited: Signal<Local, Word<64>>,
}

impl Merger {
    pub fn new(config: &Config) -> Self {
        let [begun, announced, lost] = [config.tags; 3].map(Reg::narrow);
        let (stripes, merged) = (Table::new(config.tags), Table::new(config.tags));
        let returning = many(config.planes);
        Self { returning, stripes, merged, begun, announced, lost, ..Self::default() }
    }
}

impl Logic for Merger {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            begun,
            announced,
            lost,
            is_returning,
            piece,
            was_moved,
            is_finished
        );
        dff_setup!(self, clock, completion);
        clock!(self, clock, stripes, merged);
        self.stripes.write.next = self.split.val().valid;
        self.stripes.write_address.next = bits::<16>(self.split.val().tag);
        self.stripes.write_data.next = self.earlier.val();

        self.reports.ready.next = !self.is_returning.q.val() && !self.abandoned.valid.val();
        self.abandoned.ready.next = true;
        self.takes_report.next = self.reports.valid.val() && self.reports.ready.val();
        self.report.next = self.reports.data.val();
        if self.abandoned.valid.val() {
            self.report.next = 0.into();
            self.report.next.tag = self.abandoned.data.val();
            self.report.next.has_status = true;
            self.report.next.status = Status::Unreachable;
        }
        self.is_live.next = (self.takes_report.val() || self.abandoned.valid.val())
            && self.usable.val().get_bit(self.report.val().tag);
        self.visited.next = bits::<64>(self.is_live.val()) << self.report.val().tag;
        for i in 0..self.returning.len() {
            self.returning[i].next = 0.into();
            if self.takes_report.val() && self.origin.val() == i {
                self.returning[i].next = self.visited.val();
            }
        }

        self.stripes.read_address.next = bits::<16>(self.report.val().tag);
        self.merged.read_address.next = bits::<16>(self.report.val().tag);
        self.old.next = 0.into();
        if self.begun.q.val().get_bit(self.report.val().tag) {
            self.old.next = self.merged.read_data.val();
        }
        self.changed.next = self.old.val();
        self.changed.next.finished = self.old.val().finished + !self.report.val().is_returned;
        if self.report.val().has_status {
            self.changed.next.has_status = true;
            self.changed.next.status = self.report.val().status;
            // A verdict follows the `placed` of a reflect that has moved.
            if self.old.val().has_status && self.old.val().status == Status::Unknown {
                self.changed.next.status = Status::Unknown;
            } else if self.old.val().has_status
                && self.old.val().status != self.report.val().status
                && self.report.val().status != Status::Unknown
                && self.report.val().status != Status::Committed
                && self.report.val().status != Status::Rejected
                && self.report.val().status != Status::Mismatch
            {
                self.changed.next.status = Status::Failed;
            }
        }
        self.merged.write.next = self.is_live.val();
        self.merged.write_address.next = bits::<16>(self.report.val().tag);
        self.merged.write_data.next = self.changed.val();
        self.begun.d.next = (self.begun.q.val() & self.usable.val()) | self.visited.val();
        self.announced.d.next = self.announced.q.val() & self.usable.val();
        self.lost.d.next = self.lost.q.val() & self.usable.val();
        if self.abandoned.valid.val() {
            self.lost.d.next = (self.lost.q.val() & self.usable.val()) | self.visited.val();
        } else if !self.report.val().is_returned || self.report.val().history.was_announced {
            self.announced.d.next =
                (self.announced.q.val() & self.usable.val()) | self.visited.val();
        }
        self.touched.next = self.announced.q.val();
        self.given_up.next = self.lost.q.val();

        self.is_finished.d.next = self.is_live.val()
            && !self.report.val().is_returned
            && self.old.val().finished == self.stripes.read_data.val();
        self.completion.d.next.tag = self.report.val().tag;
        self.completion.d.next.status = self.changed.val().status;
        self.finish_valid.next = self.is_finished.q.val();
        self.finish.next = self.completion.q.val();

        self.returned.valid.next = self.is_returning.q.val();
        self.returned.data.next = self.piece.q.val();
        self.was_moved.d.next = self.is_live.val()
            && self.report.val().is_returned
            && self.report.val().history.was_announced;
        self.has_moved.next = self.was_moved.q.val();
        if !self.is_returning.q.val() {
            self.is_returning.d.next = self.is_live.val() && self.report.val().is_returned;
            self.piece.d.next.tag = self.report.val().tag;
            self.piece.d.next.first = self.report.val().first;
            self.piece.d.next.last = self.report.val().last;
            self.piece.d.next.is_moved = true;
            self.piece.d.next.history = self.report.val().history;
        } else if self.returned.ready.val() {
            self.is_returning.d.next = false;
        }
        if self.reset.val() {
            self.is_returning.d.next = false;
            self.is_finished.d.next = false;
        }
    }
}
