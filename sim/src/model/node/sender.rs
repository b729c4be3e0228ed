//! A node's messages, on their way out.

use crate::model::fifo::Fifo;
use crate::model::link::{Block, Extent, Label};
use edm_hdl::wire::Opcode;
use std::collections::VecDeque;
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
        self.current.is_some_and(|(message, part)| {
            message.label.opcode == Opcode::Write && matches!(part, Part::Start | Part::Header)
        })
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
        let Some((message, part)) = self.current else { return leaving };
        if self.answers.len() < ANSWERS
            && let Some(offset) = self.to_ask.next()
        {
            self.answers.push_back(ask(message, offset));
        }
        if self.beat.is_none() {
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
                _ if self.answers.is_empty() => Some(Part::End),
                _ => Some(Part::Data),
            };
            self.sealed = (next.is_none() && !self.is_eager).then_some(message.label);
            self.current = next.map(|part| (message, part));
        }
        leaving
    }

    /// Takes on the next message once [`Sender::build`] has ended the last, and tells whether that is
    /// `request`, which may be an eager write. Requests and orders take turns.
    pub fn choose(&mut self, now: u64, request: Option<Message>, chunk_words: usize) -> bool {
        let order = self.orders.head(now);
        let looked = std::mem::replace(&mut self.looked, order.is_some());
        if self.current.is_some() {
            return false;
        }
        if let Some(request) = request.filter(|_| !(self.after_request && order.is_some())) {
            (self.current, self.after_request) = (Some((request, Part::Start)), true);
            self.is_eager = request.label.opcode == Opcode::Write;
            if self.is_eager {
                self.to_ask = request.label.words(chunk_words);
            }
            return true;
        }
        if let Some(order) = order.filter(|order| looked || order.label.opcode != Opcode::Write) {
            self.orders.pop();
            self.current = Some((order, Part::Start));
            self.to_ask = order.label.words(chunk_words);
            (self.looked, self.after_request, self.is_eager) = (false, false, false);
        }
        false
    }
}
