//! The rest of a burst that the node began on a memory port.

use crate::prelude::*;
use crate::wire::WORD_EXPONENT;

bus! {
    /// The words of bursts, as both memory ports ask for them.
    pub struct Requests / RequestsSide {
        valid: Out = bool,
        ready: In = bool,
        address: Out = Word<40>,
        following: Out = Word<6>,
    }
}

/// Passes the node's requests on, and counts those that await an answer. From the cycle after
/// `link_reset` it is `draining`: it makes the rest of an open burst's requests itself, and holds the
/// node's back until the last answer has come.
///
/// Latency: none. Back-pressure: the memory's.
#[derive(Default, LogicBlock, Settle)]
pub struct BurstTail {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_reset: Signal<In, bool>,
    pub node: RequestsSide,
    pub memory: Requests,
    /// This request, if it is taken, will get an answer; and an answer comes.
    pub is_answered: Signal<In, bool>,
    pub answer: Signal<In, bool>,
    pub draining: Signal<Out, bool>,
    drains: Reg<bool>,
    next_word: Reg<Word<37>>,
    left: Reg<Word<6>>,
    /// The manager port lets under 512 words or chunks await their answers.
    unanswered: Reg<Word<9>>,
    moves: Signal<Local, bool>,
}

impl Logic for BurstTail {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, drains, next_word, left, unanswered);
        self.draining.next = self.drains.q.val();
        self.node.ready.next = self.memory.ready.val() && !self.drains.q.val();
        self.memory.valid.next = self.node.valid.val();
        self.memory.address.next = self.node.address.val();
        self.memory.following.next = self.node.following.val();
        if self.drains.q.val() {
            self.memory.valid.next = self.left.q.val().any();
            self.memory.address.next = bits::<40>(self.next_word.q.val()) << WORD_EXPONENT;
            self.memory.following.next = self.left.q.val() - 1;
        }

        self.moves.next = self.memory.valid.val() && self.memory.ready.val();
        if self.moves.val() {
            self.next_word.d.next = self.memory.address.val().get_bits::<37>(WORD_EXPONENT) + 1;
            self.left.d.next = self.memory.following.val();
        }
        self.unanswered.d.next = self.unanswered.q.val()
            + (self.moves.val() && self.is_answered.val())
            - self.answer.val();
        self.drains.d.next = self.link_reset.val()
            || (self.drains.q.val() && (self.left.q.val().any() || self.unanswered.q.val().any()));

        if self.reset.val() {
            self.drains.d.next = false;
            self.left.d.next = 0.into();
            self.unanswered.d.next = 0.into();
        }
    }
}
