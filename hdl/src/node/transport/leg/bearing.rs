//! Where an answer's chunk lies in its round.

use super::tracker::hole_bits;
use crate::Config;
use crate::prelude::*;

layout! {
    pub struct Place {
        /// The chunk is the one that is due, or a later one; it leaves a hole behind it.
        is_ahead: bool,
        skips: bool,
        /// The stripe has room for one more hole; all of its holes have been announced.
        has_room: bool,
        is_last_round: bool,
        /// No chunk of the round is due any more.
        is_through: bool,
    }
}

/// Compares a chunk with how far its stripe has come. The tracker has one for each place in which that
/// may be kept, as choosing first and comparing then is too long a path. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Bearing {
    pub chunk: Signal<In, Word<11>>,
    /// The answer is also for the chunk before it, which is this.
    pub is_in_turn: Signal<In, bool>,
    pub previous: Signal<In, Word<9>>,
    pub due: Signal<In, Word<9>>,
    pub last: Signal<In, Word<9>>,
    /// The counts of the holes that have been found, and announced.
    pub tail: Signal<In, Word<7>>,
    pub head: Signal<In, Word<7>>,
    pub place: Signal<Out, Place>,
    most_holes: Param<Word<7>>,
    count_mask: Param<Word<7>>,
}

impl Bearing {
    pub fn new(config: &Config) -> Self {
        let bits = hole_bits(config);
        let (most_holes, count_mask) =
            (Param::new(1_usize << bits), Param::new(Word::ones(bits + 1)));
        Self { most_holes, count_mask, ..Self::default() }
    }
}

impl Logic for Bearing {
    #[hdl_gen]
    fn update(&mut self) {
        self.place.next.is_ahead = self.chunk.val() >= bits::<11>(self.due.val());
        self.place.next.skips = self.chunk.val().get_bits::<9>(0) != self.due.val()
            && !(self.is_in_turn.val() && self.previous.val() == self.due.val());
        self.place.next.has_room =
            ((self.tail.val() ^ self.head.val()) & self.count_mask.val()) != self.most_holes.val();
        self.place.next.is_last_round = self.tail.val() == self.head.val();
        self.place.next.is_through = self.due.val() > self.last.val();
    }
}
