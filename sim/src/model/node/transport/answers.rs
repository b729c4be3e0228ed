//! A target's answers: acknowledgements, welcomes, and what it says to a probe.

use super::timing::{HANDSHAKE_CYCLES, SERIALS, inbox_depth};
use crate::model::fifo::Fifo;
use crate::model::link::{Block, Label, Notice};
use edm_hdl::Config;
use edm_hdl::wire::Topic;

/// What has been through a queue, as `Vigil` counts it.
#[derive(Clone, Copy, Default)]
struct Serials {
    entered: usize,
    left: usize,
}

/// What a target knows of one tag of one peer.
#[derive(Clone, Copy, Default)]
struct Row {
    serial: u8,
    /// Writes of which it has acknowledged a chunk.
    writes: u16,
}

#[derive(Clone, Copy)]
enum Handshake {
    Idle,
    /// Cycles until the chunks to wait for are marked, and then how many must have been answered.
    Closing(usize),
    Draining(usize),
    Welcome,
}

#[derive(Clone, Copy)]
enum Job {
    Pass(Block),
    Probe(Notice),
    /// A welcome, and the rows that are still to be forgotten before it.
    Forget(Block, usize),
}

/// What passes the node's own blocks in one cycle.
#[derive(Clone, Copy)]
pub struct Traffic {
    pub arrived: Option<Notice>,
    pub chunk_queued: Option<Label>,
    /// A grant or a request is queued, and which.
    pub order_queued: Option<(Label, bool)>,
    pub order_done: bool,
    pub ack: Option<Block>,
}

/// `Vigil`, `Admissions` and `Answers`.
pub struct Answers {
    tags: usize,
    depth: usize,
    rows: Vec<Row>,
    chunks: Serials,
    orders: Serials,
    /// `chunks.left` of the cycle before.
    chunks_gone: usize,
    /// The notice of the cycle before, and its operation's serial number.
    arrived: Option<(Notice, u8)>,
    /// Each notice, and whether its operation waits for the memory.
    inbox: Fifo<(Notice, bool)>,
    open: u64,
    handshake: Handshake,
    partner: u16,
    renews: bool,
    /// The next job, and whether its row has been read.
    job: Option<Job>,
    loaded: bool,
    /// The job at hand, and the row that is kept.
    current: Option<Job>,
    kept: Option<usize>,
}

impl Answers {
    pub fn new(config: &Config, nodes: usize) -> Self {
        let tags = config.tags.next_power_of_two();
        Self {
            tags,
            depth: inbox_depth(config).next_power_of_two(),
            rows: vec![Row::default(); nodes * tags],
            chunks: Serials::default(),
            orders: Serials::default(),
            chunks_gone: 0,
            arrived: None,
            inbox: Fifo::default(),
            open: 0,
            handshake: Handshake::Idle,
            partner: 0,
            renews: false,
            job: None,
            loaded: false,
            current: None,
            kept: None,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.job.or(self.current).is_none()
            && self.arrived.is_none()
            && self.inbox.is_empty()
            && matches!(self.handshake, Handshake::Idle)
    }

    fn row(&self, peer: u16, tag: u8) -> usize {
        usize::from(peer) * self.tags + usize::from(tag)
    }

    pub fn answer(&self) -> Option<Block> {
        match self.current? {
            Job::Pass(block) | Job::Forget(block, 0) => Some(block),
            Job::Forget(..) => None,
            // Its last acknowledgement again, which its initiator has had by then.
            Job::Probe(probe) => (!probe.is_read
                && self.rows[self.row(probe.peer, probe.tag)].writes == probe.writes)
                .then_some(Block::Notice(Notice { topic: Topic::Fence, ..probe })),
        }
    }

    /// Ends a cycle. Returns whether the acknowledgement is taken, and the notice that leaves the inbox.
    pub fn step(&mut self, now: u64, is_sent: bool, traffic: Traffic) -> (bool, Option<Notice>) {
        let (was_busy, was_kept) = (self.current.is_some(), self.kept.is_some());
        let (is_vacant, was_full) = (self.job.is_none(), self.inbox.level() >= self.depth);
        let finishes = match &mut self.current {
            Some(Job::Forget(_, rows @ 1..)) => {
                *rows -= usize::from(traffic.chunk_queued.is_none());
                false
            }
            _ => is_sent || self.answer().is_none(),
        };
        if let Some(Job::Pass(Block::Ack(label))) = self.current.take_if(|_| finishes) {
            let row = self.row(label.peer, label.tag);
            self.rows[row].writes = self.rows[row].writes.wrapping_add((label.chunk == 0).into());
        }
        let row = self.job.map(|job| match job {
            Job::Pass(
                Block::Ack(Label { peer, tag, .. }) | Block::Notice(Notice { peer, tag, .. }),
            )
            | Job::Probe(Notice { peer, tag, .. })
            | Job::Forget(Block::Notice(Notice { peer, tag, .. }), _) => self.row(peer, tag),
            _ => unreachable!("a job is an acknowledgement or a notice"),
        });
        if row.is_some() && !was_busy && (self.loaded || row == self.kept) {
            self.current = self.job.take();
            self.kept = row.filter(|_| !matches!(self.current, Some(Job::Forget(..))));
        }
        self.loaded = self.job.is_some() && (was_kept || !was_busy);
        let read = self.admit(now, is_vacant);
        let takes_ack = is_vacant && self.job.is_none() && traffic.ack.is_some();
        if takes_ack {
            self.job = traffic.ack.map(Job::Pass);
        }
        self.keep_vigil(now, traffic, takes_ack, was_full);
        (takes_ack, read)
    }

    fn admit(&mut self, now: u64, is_vacant: bool) -> Option<Notice> {
        let (head, was) = (self.inbox.head(now), self.handshake);
        let has_room = is_vacant && !matches!(was, Handshake::Welcome);
        self.handshake = match was {
            Handshake::Closing(1) => Handshake::Draining(self.chunks.entered),
            Handshake::Closing(cycles) => Handshake::Closing(cycles - 1),
            Handshake::Draining(chunks) if self.chunks_gone >= chunks => Handshake::Welcome,
            Handshake::Welcome if is_vacant => {
                let welcome = Block::Notice(Notice::new(Topic::Welcome, self.partner));
                self.job = Some(if self.renews {
                    Job::Forget(welcome, self.tags)
                } else {
                    Job::Pass(welcome)
                });
                self.open |= 1 << self.partner;
                Handshake::Idle
            }
            other => other,
        };
        let (notice, is_waiting) = head?;
        match notice.topic {
            Topic::Hello if notice.is_for_path => {
                let welcome = Block::Notice(Notice { topic: Topic::Welcome, ..notice });
                self.job = Some(has_room.then_some(Job::Pass(welcome))?);
            }
            Topic::Hello if matches!(was, Handshake::Idle) => {
                (self.partner, self.renews) = (notice.peer, self.open >> notice.peer & 1 == 0);
                self.handshake = if self.renews {
                    Handshake::Closing(HANDSHAKE_CYCLES)
                } else {
                    Handshake::Welcome
                };
            }
            Topic::Hello => return None,
            Topic::Probe => {
                let queued = Job::Pass(Block::Notice(Notice { topic: Topic::Queued, ..notice }));
                self.job = Some(has_room.then_some(if is_waiting {
                    queued
                } else {
                    Job::Probe(notice)
                })?);
            }
            _ => {}
        }
        self.inbox.pop();
        Some(notice)
    }

    fn keep_vigil(&mut self, now: u64, traffic: Traffic, takes_ack: bool, was_full: bool) {
        let is_question =
            |it: &Notice| matches!(it.topic, Topic::Hello | Topic::Welcome | Topic::Probe);
        let arrived = traffic.arrived.filter(is_question);
        let arrived = arrived.map(|it| (it, self.rows[self.row(it.peer, it.tag)].serial));
        if let Some((notice, serial)) = std::mem::replace(&mut self.arrived, arrived)
            && !was_full
        {
            let Serials { entered, left } = if notice.is_read { self.orders } else { self.chunks };
            let place = usize::from(serial).wrapping_sub(left) % SERIALS;
            self.inbox.push(now, (notice, place < entered - left));
        }
        let request = traffic.order_queued.filter(|(_, is_request)| *is_request);
        let joined = (traffic.chunk_queued.map(|label| (label, self.chunks)))
            .or(request.map(|(label, _)| (label, self.orders)));
        if let Some((label, queue)) = joined {
            let row = self.row(label.peer, label.tag);
            self.rows[row].serial = queue.entered as u8;
        }
        self.chunks_gone = self.chunks.left;
        self.chunks.entered += usize::from(traffic.chunk_queued.is_some());
        self.chunks.left += usize::from(takes_ack);
        self.orders.entered += usize::from(traffic.order_queued.is_some());
        self.orders.left += usize::from(traffic.order_done);
    }
}
