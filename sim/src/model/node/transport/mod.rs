//! What recovery does while nothing is lost: sessions, probes, and the way of each answer.

mod answers;
mod caller;
mod timing;
mod watch;

use crate::model::link::{Block, Label, Notice};
use answers::Answers;
use caller::Caller;
use edm_hdl::Config;
use edm_hdl::wire::{Opcode, Topic};
use std::mem::take;
use watch::{News, Watch};

/// What the node's other blocks do in one cycle.
#[derive(Clone, Copy)]
pub struct Cycle {
    pub now: u64,
    pub link_up: bool,
    pub arrival: Block,
    /// The one-block message that the link takes, if it is the transport's.
    pub is_sent: bool,
    /// The command that waits to be announced, and whether that happens.
    pub command: Option<Label>,
    pub is_announced: bool,
    pub ack: Option<Block>,
    pub placement: Option<Label>,
    pub order: Option<Label>,
    /// The message whose /MT/ is built, and whether the sender began the cycle with nothing to do.
    pub sealed: Option<Label>,
    pub is_drained: bool,
}

pub struct Transport {
    beat: u64,
    caller: Caller,
    answers: Answers,
    watch: Watch,
    /// By tag, the probe of its operation; by peer and tag, the writes that have begun.
    probes: Vec<Notice>,
    writes: Vec<u16>,
    entered: bool,
    /// What the tracker found in the cycle before, and the tags with a grant that is not yet used.
    found: News,
    unsent: u64,
}

impl Transport {
    /// Among more nodes than `peers` there is no RTL to follow, and no hellos are sent.
    pub fn new(config: &Config, nodes: usize) -> Self {
        Self {
            beat: config.retry_cycles as u64,
            caller: Caller::new(if nodes <= config.peers { config.peers } else { 0 }),
            answers: Answers::new(config, nodes),
            watch: Watch::new(config),
            probes: vec![Notice::new(Topic::Probe, 0); config.tags],
            writes: vec![0; nodes * config.tags],
            entered: false,
            found: News::default(),
            unsent: 0,
        }
    }

    pub fn is_up(&self) -> bool {
        self.caller.is_greeted
    }

    pub fn has_retried(&self) -> bool {
        self.watch.has_retried
    }

    pub fn is_beat(&self, now: u64) -> bool {
        now & (self.beat - 1) == 0
    }

    pub fn is_idle(&self) -> bool {
        self.caller.is_idle()
            && self.answers.is_idle()
            && self.watch.is_idle()
            && self.found.stirred | self.found.leaving | self.unsent == 0
    }

    /// Whether a command must wait for its session.
    pub fn holds(&self, command: Label) -> bool {
        self.caller.holds(command.peer)
    }

    pub fn short(&self, link_up: bool) -> Option<Block> {
        let hello = self.caller.hello().filter(|_| link_up).map(Block::Notice);
        let probe = || self.watch.probe().map(|tag| Block::Notice(self.probes[tag]));
        hello.or_else(|| self.answers.answer()).or_else(probe)
    }

    /// Ends a cycle, and tells whether the placer's acknowledgement is taken.
    pub fn step(&mut self, cycle: Cycle) -> bool {
        let Cycle { now, link_up, arrival, command, .. } = cycle;
        let sends_hello = cycle.is_sent && link_up && self.caller.hello().is_some();
        let sends_answer = cycle.is_sent && !sends_hello && self.answers.answer().is_some();
        let sends_probe = cycle.is_sent && !sends_hello && !sends_answer;
        let arrived = if let Block::Notice(notice) = arrival { Some(notice) } else { None };
        let is_response = |label: &Label| label.opcode == Opcode::Response;
        let traffic = answers::Traffic {
            arrived,
            chunk_queued: cycle.placement,
            order_queued: cycle.order.map(|label| (label, is_response(&label))),
            order_done: cycle.sealed.is_some_and(|label| label.opcode != Opcode::Read),
            ack: cycle.ack,
        };
        let (takes_ack, read) = self.answers.step(now, sends_answer, traffic);

        let held = command.filter(|label| self.holds(*label));
        let mut news = take(&mut self.found);
        news.stirred |= self.unsent;
        if let Some(label) = command.filter(|_| held.is_none()) {
            news.stirred |= 1 << label.tag;
            if !std::mem::replace(&mut self.entered, !cycle.is_announced) {
                news.entering = 1 << label.tag;
                self.enter(label);
            }
        }
        if let Some(Notice { topic: Topic::Queued, peer, tag, .. }) = arrived {
            let is_live = (self.watch.held & !news.leaving) >> tag & 1 == 1;
            self.found.stirred =
                u64::from(is_live && self.probes[usize::from(tag)].peer == peer) << tag;
        }
        self.watch.step(news, self.is_beat(now), sends_probe);
        if link_up {
            let held = held.map(|label| label.peer);
            self.caller.step(self.is_beat(now), sends_hello, [arrived, read], held);
        }

        let write = |label: Option<Label>| {
            label.filter(|label| label.opcode == Opcode::Write).map_or(0, |label| 1 << label.tag)
        };
        let kept = if cycle.is_drained { 0 } else { self.unsent & !write(cycle.sealed) };
        self.unsent = kept | write(cycle.order);
        takes_ack
    }

    /// An acknowledgement has come for this tag, or a response has started.
    pub fn stir(&mut self, tag: u8) {
        self.found.stirred |= 1 << tag;
    }

    pub fn finish(&mut self, tag: u8) {
        self.found.leaving |= 1 << tag;
    }

    fn enter(&mut self, Label { opcode, peer, tag, .. }: Label) {
        let is_read = opcode == Opcode::Read;
        let writes = &mut self.writes[usize::from(peer) * self.probes.len() + usize::from(tag)];
        *writes = writes.wrapping_add((!is_read).into());
        self.probes[usize::from(tag)] =
            Notice { tag, is_read, writes: *writes, ..Notice::new(Topic::Probe, peer) };
    }
}
