//! A node's messages, on their way out.

use crate::model::fifo::Fifo;
use crate::model::link::{Block, Extent, Label};
use edm_hdl::wire::Opcode;
use std::collections::VecDeque;
use std::mem::{replace, take};
use std::ops::Range;

/// Words that a memory or a user holds for a node before it takes no more requests.
const ANSWERS: usize = 2;

/// A read request, a write chunk or a response.
#[derive(Clone, Copy)]
pub struct Message {
    pub label: Label,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Start,
    Header,
    Data,
    End,
}

#[derive(Default)]
pub struct Sender {
    pub orders: Fifo<Message>,
    /// The message that is being built, and its next block.
    current: Option<(Message, Part)>,
    to_ask: Range<usize>,
    answers: VecDeque<u64>,
    looked: bool,
    /// The first order was taken in the cycle before, and leaves the queue in this one.
    popped: bool,
    /// It began this cycle with nothing to build, so a new message's start can be shown in the next.
    is_prompt: bool,
    /// The writes that it has taken on, as they age.
    writes: u8,
    after_request: bool,
    is_eager: bool,
    beat: Option<Block>,
    /// The message whose /MT/ was built in this cycle, unless it is an eager write.
    pub sealed: Option<Label>,
}

impl Sender {
    pub fn is_idle(&self) -> bool {
        self.current.is_none() && self.beat.is_none() && self.orders.is_empty()
    }

    /// Whether it has taken a write on, and has yet to send its start.
    pub fn withholds(&self) -> bool {
        let is_early = |(message, part): (Message, Part)| {
            message.label.opcode == Opcode::Write && matches!(part, Part::Start | Part::Header)
        };
        self.writes >> 1 & 1 == 1 || self.current.is_some_and(is_early)
    }

    /// Asks for the current message's next word, if there is room for the answer, and hands the link
    /// a block if it takes one.
    pub fn build(
        &mut self,
        link_ready: bool,
        ask: impl FnOnce(Message, usize) -> u64,
    ) -> Option<Block> {
        let leaving = self.beat.take_if(|_| link_ready);
        self.sealed = None;
        self.is_prompt = self.current.is_none() && self.beat.is_none();
        let Some((message, part)) = self.current else { return leaving };
        let is_starved = part == Part::Data && self.answers.is_empty();
        if self.answers.len() < ANSWERS
            && let Some(offset) = self.to_ask.next()
        {
            self.answers.push_back(ask(message, offset));
        }
        if self.beat.is_none() && !is_starved {
            self.build_part(message, part);
        }
        leaving
    }

    fn build_part(&mut self, message: Message, part: Part) {
        self.beat = Some(match part {
            Part::Start if self.is_eager => Block::Eager(message.label),
            Part::Start => Block::Start(message.label),
            Part::Header => Block::Header(message.extent),
            Part::Data => Block::Data(self.answers.pop_front().expect("it was asked for")),
            Part::End => Block::End,
        });
        let next = match part {
            Part::End => None,
            Part::Start if message.label.opcode != Opcode::Response => Some(Part::Header),
            _ if self.answers.is_empty() && self.to_ask.is_empty() => Some(Part::End),
            _ => Some(Part::Data),
        };
        self.sealed = (next.is_none() && !self.is_eager).then_some(message.label);
        self.current = next.map(|part| (message, part));
    }

    /// Takes on the next message once [`Sender::build`] has ended the last, and tells whether that is
    /// `request`, which may be an eager write. Requests and orders take turns. An order that is
    /// `arriving` is seen if the queue is empty.
    pub fn choose(
        &mut self,
        now: u64,
        [request, arriving]: [Option<Message>; 2],
        chunk_words: usize,
    ) -> bool {
        let queued = self.orders.head(now).filter(|_| !self.popped);
        let order = queued.or(arriving.filter(|_| self.orders.is_empty()));
        if take(&mut self.popped) {
            self.orders.pop();
        }
        let looked = replace(&mut self.looked, order.is_some());
        self.writes <<= 1;
        let request = request.filter(|_| !(self.after_request && queued.is_some()));
        let order = order.filter(|order| looked || order.label.opcode != Opcode::Write);
        let Some(message) = request.or(order).filter(|_| self.current.is_none()) else {
            return false;
        };
        let (is_request, opcode) = (request.is_some(), message.label.opcode);
        (self.after_request, self.popped) = (is_request, !is_request);
        self.looked &= is_request;
        self.is_eager = is_request && opcode == Opcode::Write;
        self.writes |= u8::from(opcode == Opcode::Write);
        if opcode != Opcode::Read {
            self.to_ask = message.label.words(chunk_words);
        }
        self.current = Some((message, Part::Start));
        if self.is_prompt {
            self.build_part(message, Part::Start);
        }
        is_request
    }
}
