//! The sending side of one vector.

use crate::prelude::*;
use crate::wire::CHUNK_SIGN_AT;

/// Names the next chunk of a vector that has been granted, and goes back when it is told to.
///
/// Latency: 1 cycle from `limit` to `wants`, which pauses for a cycle after each chunk. Back-pressure: a
/// chunk waits to be `taken`.
#[derive(Default, LogicBlock, Settle)]
pub struct VectorTx {
    pub clock: Signal<In, Clock>,
    /// Start a new vector.
    pub restart: Signal<In, bool>,
    /// The first chunk that is not granted, and whether the vector has no such chunk as `chunk`.
    pub limit: Signal<In, Word<9>>,
    pub is_beyond: Signal<In, bool>,
    pub rewind: Signal<In, bool>,
    pub rewind_to: Signal<In, Word<9>>,
    pub wants: Signal<Out, bool>,
    pub chunk: Signal<Out, Word<9>>,
    /// That chunk has been sent before.
    pub is_repeat: Signal<Out, bool>,
    pub taken: Signal<In, bool>,
    wanting: Reg<bool>,
    position: Reg<Word<9>>,
    /// The first chunk that has never been sent.
    frontier: Reg<Word<9>>,
    is_first_granted: Param<bool>,
}

impl VectorTx {
    /// With `is_first_granted`, it wants chunk 0 at once.
    pub fn new(is_first_granted: bool) -> Self {
        Self { is_first_granted: Param::new(is_first_granted), ..Self::default() }
    }
}

impl Logic for VectorTx {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, wanting, position, frontier);
        self.wants.next = self.wanting.q.val();
        self.chunk.next = self.position.q.val();
        self.is_repeat.next = (self.position.q.val() - self.frontier.q.val()).get_bit(CHUNK_SIGN_AT);
        self.wanting.d.next = (self.position.q.val() - self.limit.val()).get_bit(CHUNK_SIGN_AT)
            && !self.is_beyond.val()
            && !self.taken.val()
            && !self.rewind.val();
        if self.taken.val() {
            self.position.d.next = self.position.q.val() + 1;
            if !self.is_repeat.val() {
                self.frontier.d.next = self.position.q.val() + 1;
            }
        }
        if self.rewind.val() {
            self.position.d.next = self.rewind_to.val();
        }
        if self.restart.val() {
            self.wanting.d.next = self.is_first_granted.val();
            self.position.d.next = 0.into();
            self.frontier.d.next = 0.into();
        }
    }
}
