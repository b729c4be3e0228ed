//! The commands that a node in reset will never complete.

use crate::Config;
use crate::axi::burst::{Completions, CompletionsSide};
use crate::common::Ticker;
use crate::node::{CommandPort, CommandSide};
use crate::prelude::*;
use crate::wire::Status;
use std::ops::Range;

/// Passes commands to the node, and ends on `abort` each one that `link_reset` costs its completion.
///
/// A command that comes during that reset is `unreachable`. One that the node had taken is `unknown`,
/// which promises that it won't happen later, so it waits for `timeout` as the node would have.
///
/// Latency: none for commands, and 1 cycle to `unreachable`. Back-pressure: the node's, but none
/// during `link_reset`. `abort` can't be held up.
#[derive(Default, LogicBlock, Settle)]
pub struct Outstanding {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_reset: Signal<In, bool>,
    pub cmd: CommandPort,
    pub node_cmd: CommandSide,
    pub done: Completions,
    pub abort: CompletionsSide,
    timer: Ticker,
    /// Masks of the client's tags: with the node, forgotten by it, and forgotten a timeout ago.
    open: Reg<Word<16>>,
    lost: Reg<Word<16>>,
    expired: Reg<Word<16>>,
    scan: Reg<Word<4>>,
    ending: Reg<bool>,
    ending_tag: Reg<Word<6>>,
    ending_status: Reg<Status>,
    first_tag: Param<Word<6>>,
    issued: Signal<Local, Word<16>>,
    completed: Signal<Local, Word<16>>,
    restarts: Signal<Local, bool>,
}

pins!(Outstanding: clock, reset, link_reset, cmd, node_cmd, done, abort);

impl Outstanding {
    /// For a client that has these `tags`.
    pub fn new(config: &Config, tags: Range<usize>) -> Self {
        let [open, lost, expired] = [tags.len(); 3].map(Reg::narrow);
        Self {
            timer: Ticker::new(config.timeout),
            open,
            lost,
            expired,
            first_tag: Param::new(tags.start),
            ..Self::default()
        }
    }
}

impl Logic for Outstanding {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, open, lost, expired, scan, ending, ending_tag, ending_status);
        clock!(self, clock, timer);
        self.node_cmd.valid.next = self.cmd.valid.val() && !self.link_reset.val();
        self.cmd.ready.next = self.node_cmd.ready.val() || self.link_reset.val();
        self.node_cmd.op.next = self.cmd.op.val();
        self.node_cmd.tag.next = self.cmd.tag.val();
        self.node_cmd.node.next = self.cmd.node.val();
        self.node_cmd.key.next = self.cmd.key.val();
        self.node_cmd.address.next = self.cmd.address.val();
        self.node_cmd.length.next = self.cmd.length.val();

        self.issued.next = 0.into();
        self.completed.next = 0.into();
        for t in 0..16 {
            self.issued.next = self.issued.val().replace_bit(
                t,
                self.node_cmd.valid.val()
                    && self.node_cmd.ready.val()
                    && self.cmd.tag.val() == self.first_tag.val() + t,
            );
            self.completed.next = self.completed.val().replace_bit(
                t,
                self.done.valid.val() && self.done.tag.val() == self.first_tag.val() + t,
            );
        }
        self.open.d.next = (self.open.q.val() & !self.completed.val()) | self.issued.val();

        // All lost commands share the timer, which counts from the last reset that added one.
        self.restarts.next = self.link_reset.val() && self.open.q.val().any();
        self.timer.reset.next = self.restarts.val() || !self.lost.q.val().any();
        if self.link_reset.val() {
            self.open.d.next = 0.into();
        }
        if self.restarts.val() {
            self.lost.d.next = self.lost.q.val() | (self.open.q.val() & !self.completed.val());
        }

        self.ending.d.next = true;
        self.ending_tag.d.next = self.cmd.tag.val();
        self.ending_status.d.next = Status::Unreachable;
        if !(self.link_reset.val() && self.cmd.valid.val()) {
            self.ending.d.next = self.expired.q.val().get_bit(self.scan.q.val());
            self.ending_tag.d.next = self.first_tag.val() + bits::<6>(self.scan.q.val());
            self.ending_status.d.next = Status::Unknown;
            self.expired.d.next = self.expired.q.val().replace_bit(self.scan.q.val(), false);
            self.scan.d.next = self.scan.q.val() + 1;
        }
        if self.timer.tick.val() && !self.restarts.val() {
            self.expired.d.next = self.lost.q.val();
            self.lost.d.next = 0.into();
        }
        self.abort.valid.next = self.ending.q.val();
        self.abort.tag.next = self.ending_tag.q.val();
        self.abort.status.next = self.ending_status.q.val();

        if self.reset.val() {
            self.open.d.next = 0.into();
            self.lost.d.next = 0.into();
            self.expired.d.next = 0.into();
            self.ending.d.next = false;
        }
    }
}
