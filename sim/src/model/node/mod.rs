//! A node, with a user and a memory that never stall.

mod placer;
mod sender;
mod transport;

use super::credit::Allowance;
use super::link::{Block, Extent, Label, Transmitter};
use crate::sparse::{Sparse, mask, word_of};
use crate::{Command, Event, Op, Status};
use edm_hdl::Config;
use edm_hdl::timing::COMPLETION_LATENCY;
use edm_hdl::wire::{EAGER_BYTES, Opcode};
use placer::{Credits, Placer};
use sender::{Message, Sender};
use std::collections::VecDeque;
use transport::{Cycle, Transport};

/// A command that has been taken, and the last cycle in which it moved on.
struct Flight {
    command: Command,
    message: Message,
    moved: u64,
}

pub struct Node {
    number: usize,
    chunk_words: usize,
    /// Nothing moves until a command or a block comes.
    is_idle: bool,
    /// Targets with regions clear the lanes outside a read's range.
    crops: bool,
    memory: Sparse,
    offered: Option<Command>,
    /// The command that waits to be announced.
    waiting: Option<Message>,
    flights: Vec<Option<Flight>>,
    /// The message that is arriving, and the offset of its next word.
    arriving: Option<(Message, usize)>,
    /// An order or a placement that arrived in the cycle before.
    order: Option<Message>,
    placement: Option<Message>,
    /// What the user has yet to see: a word of read data, and completions with their cycles.
    returned: Option<(usize, usize, u8, u64)>,
    completions: VecDeque<(u64, usize, Status)>,
    sender: Sender,
    placer: Placer,
    credits: Credits,
    transport: Option<Transport>,
    allowance: Option<Allowance>,
    link: Transmitter,
}

impl Node {
    pub fn new(config: &Config, (number, nodes): (usize, usize), link: Transmitter) -> Self {
        Self {
            number,
            chunk_words: config.chunk_bytes / 8,
            is_idle: false,
            crops: config.regions > 0,
            memory: Sparse::default(),
            offered: None,
            waiting: None,
            flights: (0..config.tags).map(|_| None).collect(),
            arriving: None,
            order: None,
            placement: None,
            returned: None,
            completions: VecDeque::new(),
            sender: Sender::default(),
            placer: Placer::default(),
            credits: Credits::new(config),
            transport: config.recovery.then(|| Transport::new(config, nodes)),
            allowance: config.eager.then(|| Allowance::new(link.up())),
            link,
        }
    }

    fn is_linked(&self, now: u64) -> bool {
        self.credits.answered && self.allowance.as_ref().is_none_or(|it| it.is_known(now))
    }

    pub fn is_up(&self, now: u64) -> bool {
        self.is_linked(now) && self.transport.as_ref().is_none_or(Transport::is_up)
    }

    /// Whether the hardware would have taken a wait for a loss.
    pub fn has_retried(&self) -> bool {
        self.transport.as_ref().is_some_and(Transport::has_retried)
    }

    pub fn offer(&mut self, command: Command) {
        (self.offered, self.is_idle) = (Some(command), false);
    }

    /// The last cycle in which the operation that has waited longest moved on.
    pub fn stuck_since(&self) -> Option<u64> {
        self.flights.iter().flatten().map(|flight| flight.moved).min()
    }

    /// Runs a cycle in which `arrival` leaves the receiver, and returns the block that is sent.
    pub fn step(&mut self, now: u64, arrival: Block, events: &mut Vec<Event>) -> Block {
        let is_silent = matches!(arrival, Block::Idle);
        let is_timed = self.transport.as_ref().is_some_and(|it| it.is_beat(now))
            || self.allowance.as_ref().is_some_and(Allowance::reports);
        if self.is_idle && is_silent && !is_timed {
            self.allowance.iter_mut().for_each(|it| it.step(now, arrival, false, false));
            return self.link.send(now, None, None);
        }
        let block = self.work(now, arrival, events);
        // With no arrival, what the last one left behind has moved on.
        self.is_idle = is_silent
            && self.sender.is_idle()
            && self.placer.is_idle()
            && self.credits.is_idle()
            && self.transport.as_ref().is_none_or(Transport::is_idle)
            && self.waiting.is_none()
            && self.offered.is_none()
            && self.completions.is_empty();
        block
    }

    fn work(&mut self, now: u64, arrival: Block, events: &mut Vec<Event>) -> Block {
        let node = self.number;
        let (link_up, is_drained, ack) =
            (self.is_linked(now), self.sender.is_idle(), self.placer.ack(now));
        let is_held =
            |it: &Message| self.transport.as_ref().is_some_and(|ours| ours.holds(it.label));
        let command = self.waiting.filter(|message| !is_held(message));
        let has_credit = self.allowance.as_ref().is_some_and(|it| it.is_open);
        let request = command.filter(|Message { label, extent }| {
            let is_short = extent.length() <= EAGER_BYTES && label.is_last(self.chunk_words);
            label.opcode == Opcode::Read || (has_credit && is_short)
        });
        let notify = command.filter(|_| request.is_none());
        let reports =
            self.allowance.as_ref().is_some_and(Allowance::reports) && !self.sender.withholds();
        let answer = self.transport.as_ref().map_or(ack, |transport| transport.short(link_up));
        let short = (self.credits.credit().or(answer))
            .or(notify.map(|message| Block::Notify(message.label)))
            .or(reports.then_some(Block::Report))
            .filter(|_| self.link.takes_short(now));

        let mut fetched = None;
        let beat = self.sender.build(self.link.takes_beat(now), |message, offset| {
            if message.label.opcode == Opcode::Response {
                let address = message.extent.word_address(offset);
                events.push(Event::Read { node, address });
                return self.memory.word(address);
            }
            let tag = usize::from(message.label.tag);
            fetched = Some((tag, offset));
            let flight = self.flights[tag].as_mut().expect("a grant is for a live command");
            flight.moved = now;
            word_of(flight.command.address, &flight.command.data, offset)
        });
        let requested = self.sender.choose(now, [request, self.order], self.chunk_words);
        if let Some(allowance) = &mut self.allowance {
            let spent = requested && request.is_some_and(|it| it.label.opcode == Opcode::Write);
            allowance.step(now, arrival, matches!(short, Some(Block::Report)), spent);
        }

        let is_announced = requested || matches!(short, Some(Block::Notify(_)));
        let is_sent = matches!(short, Some(Block::Ack(_) | Block::Notice(_)));
        let acknowledged = self.transport.as_mut().map_or(is_sent, |transport| {
            let [command, placement, order] =
                [self.waiting, self.placement, self.order].map(|it| it.map(|it| it.label));
            let sealed = self.sender.sealed;
            transport.step(Cycle {
                now,
                link_up,
                arrival,
                is_sent,
                command,
                is_announced,
                ack,
                placement,
                order,
                sealed,
                is_drained,
            })
        });
        let write = |Message { label, extent }, offset, data| {
            let (initiator, tag) = (label.peer.into(), label.tag.into());
            let (address, strobe) = (extent.word_address(offset), extent.strobe(offset));
            self.memory.write(address, data, strobe);
            events.push(Event::Written { node, initiator, tag, address, strobe, data });
        };
        let freed = self.placer.step(now, acknowledged, self.chunk_words, write);
        self.credits.step(
            matches!(short, Some(Block::Credit(_))),
            matches!(arrival, Block::Credit(_)),
            matches!(arrival, Block::Start(Label { opcode: Opcode::Write, .. })),
            freed,
        );

        if is_announced {
            self.waiting = None;
        } else if let Some(command) = self.offered.take_if(|_| self.waiting.is_none()) {
            self.take(now, command);
            events.push(Event::Taken { node });
        }
        if let Some((tag, offset)) = fetched {
            events.push(Event::Fetched { node, tag, offset });
        }
        if let Some((tag, offset, strobe, data)) = self.returned.take() {
            events.push(Event::Returned { node, tag, offset, strobe, data });
        }
        if let Some(&(_, tag, status)) = self.completions.front().filter(|(due, ..)| *due == now) {
            self.completions.pop_front();
            events.push(Event::Completed { node, tag, status });
        }
        self.receive(now, arrival);
        self.link.send(now, short, beat)
    }

    fn take(&mut self, now: u64, command: Command) {
        let extent = Extent::new(command.address, command.length);
        let opcode = if command.op == Op::Read { Opcode::Read } else { Opcode::Write };
        let (peer, tag) = (command.target as u16, command.tag as u8);
        let label = Label { opcode, peer, tag, chunk: 0, span: extent.span() };
        let message = Message { label, extent };
        self.waiting = Some(message);
        self.flights[usize::from(tag)] = Some(Flight { command, message, moved: now });
    }

    fn receive(&mut self, now: u64, arrival: Block) {
        if let Some(order) = self.order.take() {
            self.sender.orders.push(now, order);
        }
        if let Some(placement) = self.placement.take() {
            self.placer.placements.push(now, placement);
        }
        if let Block::Ack(label) | Block::Start(label @ Label { opcode: Opcode::Response, .. }) =
            arrival
        {
            self.transport.iter_mut().for_each(|transport| transport.stir(label.tag));
        }
        match (arrival, &mut self.arriving) {
            (Block::Grant(label), _) => {
                let Message { label: own, extent } = self.flight(label).message;
                self.order = Some(Message { label: Label { chunk: label.chunk, ..own }, extent });
            }
            (Block::Ack(label), _) => self.settle(now, label, Status::Placed),
            (Block::Start(label), _) => {
                let is_response = label.opcode == Opcode::Response;
                let extent = is_response.then(|| self.flight(label).message.extent);
                let message = Message { label, extent: extent.unwrap_or_default() };
                self.arriving = Some((message, label.words(self.chunk_words).start));
            }
            (Block::Header(extent), Some((message, _))) => message.extent = extent,
            (Block::Data(data), Some((Message { label, extent }, next))) => {
                let offset = std::mem::replace(next, *next + 1);
                if label.opcode == Opcode::Response {
                    let strobe = extent.strobe(offset);
                    let data = if self.crops { data & mask(strobe) } else { data };
                    self.returned = Some((label.tag.into(), offset, strobe, data));
                } else {
                    self.placer.words.push_back(data);
                }
            }
            (Block::End, &mut Some((mut message, _))) => match message.label.opcode {
                Opcode::Response => self.settle(now, message.label, Status::Ok),
                Opcode::Read => {
                    message.label.opcode = Opcode::Response;
                    self.order = Some(message);
                }
                _ => self.placement = Some(message),
            },
            _ => {}
        }
    }

    /// One of our own chunks is done.
    fn settle(&mut self, now: u64, label: Label, status: Status) {
        self.flight(label).moved = now;
        if label.is_last(self.chunk_words) {
            self.flights[usize::from(label.tag)] = None;
            self.transport.iter_mut().for_each(|transport| transport.finish(label.tag));
            self.completions.push_back((now + COMPLETION_LATENCY as u64, label.tag.into(), status));
        }
    }

    fn flight(&mut self, label: Label) -> &mut Flight {
        self.flights[usize::from(label.tag)].as_mut().expect("a reply is for a live command")
    }
}
