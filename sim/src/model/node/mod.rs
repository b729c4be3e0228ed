//! A node, with its user and its memory.

mod initiator;
mod sender;
mod target;

use super::delay::Delay;
use super::link::{Block, Chunk, Kind, Transmitter};
use crate::{Command, Event, Scenario};
use edm_hdl::timing::NodeTiming;
use initiator::Initiator;
use sender::Sender;
use target::Target;

/// The chunks that a node has tickets for, which it sends in order.
#[derive(Default)]
struct GrantFifo {
    /// A write that has been granted, or a response whose first word has come.
    queue: Delay<Chunk>,
    free_at: u64,
}

impl GrantFifo {
    fn head(&self, now: u64, kind: Kind) -> Option<Chunk> {
        self.queue.head(now).filter(|chunk| chunk.kind == kind && now >= self.free_at).copied()
    }

    fn pop(&mut self, now: u64, timing: &NodeTiming) {
        self.queue.pop_spaced(now, timing.grant_interval, &mut self.free_at);
    }
}

pub struct Node {
    timing: NodeTiming,
    initiator: Initiator,
    target: Target,
    grant_fifo: GrantFifo,
    sender: Sender,
    transmitter: Transmitter,
    /// The message that is arriving.
    open: Option<Chunk>,
}

impl Node {
    pub fn new(scenario: &Scenario, number: usize) -> Self {
        Self {
            timing: NodeTiming::new(&scenario.config),
            initiator: Initiator::new(&scenario.config, number),
            target: Target::new(scenario, number),
            grant_fifo: GrantFifo::default(),
            sender: Sender::default(),
            transmitter: Transmitter::default(),
            open: None,
        }
    }

    pub fn offer(&mut self, command: Command) {
        self.initiator.offer(command);
    }

    /// The cycle in which the operation that has waited longest last gained anything.
    pub fn stuck_since(&self) -> Option<u64> {
        self.initiator.stuck_since()
    }

    /// Runs one cycle with the block that arrives in it, and returns the one that leaves.
    pub fn step(&mut self, now: u64, arrival: Block, events: &mut Vec<Event>) -> Block {
        self.receive(now, arrival);
        let Self { timing, initiator, target, grant_fifo, sender, transmitter, .. } = self;
        target.step(now, events);
        initiator.step(now, grant_fifo, events);
        let beat = transmitter.takes_beat(now).then(|| sender.send(initiator, target)).flatten();
        sender.choose(now, timing, initiator, grant_fifo);
        let short = transmitter.takes_short().then(|| {
            let of_target = target.credit(now).or_else(|| target.ack(now));
            of_target.or_else(|| initiator.report(now)).or_else(|| initiator.notify(now))
        });
        transmitter.send(now, short.flatten(), beat).unwrap_or(Block::Idle)
    }

    fn receive(&mut self, now: u64, arrival: Block) {
        let Self { timing, initiator, target, grant_fifo, open, .. } = self;
        if let Block::Start(chunk) = arrival {
            *open = Some(chunk);
        }
        match (arrival, *open) {
            (Block::Grant(chunk), _) => grant_fifo.queue.push(now + timing.grant_fifo, chunk),
            (Block::Ack(chunk), _) => initiator.answered(now, chunk),
            (Block::EagerRoom(limit), _) => initiator.credit(now, limit),
            (Block::Poll, _) => target.poll(now),
            (Block::Idle | Block::Header, _) => {}
            (_, Some(chunk)) if chunk.kind == Kind::Response => {
                initiator.receive(now, chunk, arrival);
            }
            (Block::End, Some(chunk)) if chunk.kind == Kind::Request => {
                let due = target.read(now, chunk).max(now + timing.grant_fifo);
                grant_fifo.queue.push(due, Chunk { kind: Kind::Response, ..chunk });
            }
            (_, Some(chunk)) if chunk.kind != Kind::Request => target.receive(now, chunk, arrival),
            _ => {}
        }
    }
}
