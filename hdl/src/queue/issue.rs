//! The queue's commands, on their way to the node.

use super::records::{Ending, MOST_OPEN, Request, Segment};
use crate::Config;
use crate::common::{Merge, Queue, RegSlice};
use crate::node::{CommandSide, Operation};
use crate::prelude::*;
use crate::wire::Status;

constants! {
    /// In a reduction's address, an operator that every node denies.
    NO_OPERATOR = 7;
}

layout! {
    struct Waiting {
        request: Request,
        refusal: Status,
        takes_round: bool,
        has_source: bool,
    }
}

/// Gives the node each segment's command once its source is in the buffer. They keep their order, since that
/// numbers a group's rounds. The short command goes ahead of them.
///
/// A reduction that took no round would be combined with the others' earlier one from then on. So one that can't
/// run still goes to the node, which counts and denies it, and none is offered while the node is in reset.
///
/// Latency: 3 cycles from a segment, or 2 from `gathered`, and 1 for the short command. Back-pressure: the
/// node's. Any other segment with a refusal, or whose source couldn't be read, ends on `refusals`.
#[derive(Default, LogicBlock, Settle)]
pub struct Issue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub node_reset: Signal<In, bool>,
    pub segment_valid: Signal<In, bool>,
    pub segment: Signal<In, Segment>,
    /// The oldest source that was missing has come; some of it couldn't be read.
    pub gathered: Signal<In, bool>,
    pub failed: Signal<In, bool>,
    pub short: Sink<Request>,
    pub cmd: CommandSide,
    pub refusals: Source<Ending>,
    segments: Queue<Waiting>,
    oldest: RegSlice<Waiting>,
    /// For each source that has come, whether it failed.
    sources: Queue<bool>,
    commands: Merge<Request>,
    is_ready: Signal<Local, bool>,
    is_refused: Signal<Local, bool>,
    ends_here: Signal<Local, bool>,
    request: Signal<Local, Request>,
    is_taken: Signal<Local, bool>,
    may_leave: Signal<Local, bool>,
}

impl Issue {
    pub fn new(config: &Config) -> Self {
        Self {
            segments: Queue::new(config, MOST_OPEN),
            sources: Queue::new(config, MOST_OPEN),
            commands: Merge::new(2).spaced(),
            ..Self::default()
        }
    }
}

impl Logic for Issue {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, segments, oldest, sources, commands);
        self.segments.reset.next = self.reset.val();
        self.segments.incoming.valid.next = self.segment_valid.val();
        self.segments.incoming.data.next.request = self.segment.val().request;
        self.segments.incoming.data.next.refusal = self.segment.val().refusal;
        self.segments.incoming.data.next.takes_round = self.segment.val().takes_round;
        self.segments.incoming.data.next.has_source = self.segment.val().has_source;
        self.oldest.reset.next = self.reset.val();
        Source::<Waiting>::join(&mut self.segments.out, &mut self.oldest.incoming);
        self.sources.reset.next = self.reset.val();
        self.sources.incoming.valid.next = self.gathered.val();
        self.sources.incoming.data.next = self.failed.val();

        self.is_ready.next = self.oldest.out.valid.val()
            && (self.sources.out.valid.val() || !self.oldest.out.data.val().has_source);
        self.refusals.data.next.tag = self.oldest.out.data.val().request.tag;
        self.refusals.data.next.status = self.oldest.out.data.val().refusal;
        self.is_refused.next = self.oldest.out.data.val().refusal != Status::Ok;
        if self.oldest.out.data.val().has_source {
            self.refusals.data.next.status = Status::Failed;
            self.is_refused.next = self.sources.out.data.val();
        }
        self.ends_here.next = self.is_refused.val() && !self.oldest.out.data.val().takes_round;
        self.refusals.valid.next = self.is_ready.val() && self.ends_here.val();
        self.request.next = self.oldest.out.data.val().request;
        if self.is_refused.val() {
            self.request.next.address = self.request.val().address | NO_OPERATOR;
        }
        self.commands.reset.next = self.reset.val();
        Sink::<Request>::link(&mut self.short, &mut self.commands.inputs[0]);
        self.commands.inputs[1].valid.next = self.is_ready.val() && !self.ends_here.val();
        self.commands.inputs[1].data.next = self.request.val();
        self.is_taken.next = (self.refusals.valid.val() && self.refusals.ready.val())
            || (self.commands.inputs[1].valid.val() && self.commands.inputs[1].ready.val());
        self.oldest.out.ready.next = self.is_taken.val();
        self.sources.out.ready.next = self.is_taken.val() && self.oldest.out.data.val().has_source;

        self.may_leave.next =
            !self.node_reset.val() || self.commands.out.data.val().op != Operation::Reduce;
        self.cmd.valid.next = self.commands.out.valid.val() && self.may_leave.val();
        self.commands.out.ready.next = self.cmd.ready.val() && self.may_leave.val();
        self.cmd.op.next = self.commands.out.data.val().op;
        self.cmd.tag.next = self.commands.out.data.val().tag;
        self.cmd.node.next = self.commands.out.data.val().node;
        self.cmd.key.next = self.commands.out.data.val().key;
        self.cmd.address.next = self.commands.out.data.val().address;
        self.cmd.length.next = self.commands.out.data.val().length;
    }
}
