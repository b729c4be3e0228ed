//! The transfers that wait to send a chunk, or to ask for one.

use crate::Config;
use crate::common::{OneHotIndex, Table};
use crate::prelude::*;
use crate::wire::Chunking;

layout! {
    pub struct Demand {
        /// The words that the transfer touches, less one.
        span: Word<14>,
        /// For a write, the low bits of its generation.
        generation: Word<3>,
    }

    /// One chunk of one transfer.
    pub struct Turn {
        tag: Word<6>,
        chunk: Word<11>,
        generation: Word<3>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Pick,
    Look,
    Offer,
}

/// Holds a demand for each tag, and gives them a chunk each in turn, so that a short one never waits for
/// the whole of a long one. A demand ends with its last chunk, with its tag's next, or with `usable`.
///
/// Latency: 4 cycles from an announcement to its turn, and 3 from one turn to the next. Back-pressure: a turn waits for
/// `ready`, and may be withdrawn; its data then holds for a cycle more.
#[derive(Default, LogicBlock, Settle)]
pub struct Rota {
    pub clock: Signal<In, Clock>,
    pub usable: Signal<In, Word<64>>,
    pub announce: Signal<In, bool>,
    pub tag: Signal<In, Word<6>>,
    pub demand: Signal<In, Demand>,
    pub waiting: Signal<Out, Word<64>>,
    pub turn: Source<Turn>,
    demands: Table<Demand>,
    next_chunks: Table<Word<11>>,
    chunking: Chunking,
    index: OneHotIndex,
    stage: Reg<Stage>,
    /// Masks of tags: with a demand, past its first chunk, yet to go in this round, and at hand.
    pending: Reg<Word<64>>,
    started: Reg<Word<64>>,
    round: Reg<Word<64>>,
    picked: Reg<Word<64>>,
    /// The tag that was announced in the cycle before, if any was.
    announced: Reg<Word<64>>,
    is_changing: Reg<bool>,
    offer: Reg<Turn>,
    span: Reg<Word<14>>,
    candidates: Signal<Local, Word<64>>,
    others: Signal<Local, Word<64>>,
    taken: Signal<Local, Word<64>>,
}

impl Rota {
    pub fn new(config: &Config) -> Self {
        let [pending, started, round, picked, announced] = [config.tags; 5].map(Reg::narrow);
        Self {
            demands: Table::new(config.tags),
            next_chunks: Table::new(config.tags),
            chunking: Chunking::new(config),
            pending,
            started,
            round,
            picked,
            announced,
            ..Self::default()
        }
    }
}

impl Logic for Rota {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, pending, started, round, picked, offer, span);
        dff_setup!(self, clock, announced, is_changing);
        clock!(self, clock, demands, next_chunks);
        self.is_changing.d.next = self.announce.val();
        self.announced.d.next = bits::<64>(self.announce.val()) << self.tag.val();
        self.demands.write.next = self.announce.val();
        self.demands.write_address.next = bits::<16>(self.tag.val());
        self.demands.write_data.next = self.demand.val();
        self.demands.read_address.next = bits::<16>(self.offer.q.val().tag);
        self.next_chunks.read_address.next = bits::<16>(self.offer.q.val().tag);
        self.waiting.next = self.pending.q.val() | self.announced.q.val();

        self.candidates.next = self.pending.q.val();
        if (self.pending.q.val() & self.round.q.val()).any() {
            self.candidates.next = self.pending.q.val() & self.round.q.val();
        }
        self.others.next = self.candidates.val() & (self.candidates.val() - 1);
        self.index.mask.next = self.candidates.val() & !self.others.val();
        self.turn.valid.next = self.stage.q.val() == Stage::Offer && !self.is_changing.q.val();
        self.turn.data.next = self.offer.q.val();
        self.taken.next = 0.into();
        match self.stage.q.val() {
            Stage::Look => {
                self.offer.d.next.chunk = 0.into();
                if (self.started.q.val() & self.picked.q.val()).any() {
                    self.offer.d.next.chunk = self.next_chunks.read_data.val();
                }
                self.offer.d.next.generation = self.demands.read_data.val().generation;
                self.span.d.next = self.demands.read_data.val().span;
                self.stage.d.next = Stage::Offer;
            }
            Stage::Offer => {
                if self.turn.valid.val() && self.turn.ready.val() {
                    self.taken.next = self.picked.q.val();
                    self.stage.d.next = Stage::Pick;
                }
            }
            _ => {
                self.round.d.next = self.others.val();
                self.picked.d.next = self.index.mask.val();
                self.offer.d.next.tag = self.index.position.val();
                if self.pending.q.val().any() {
                    self.stage.d.next = Stage::Look;
                }
            }
        }
        if self.stage.q.val() != Stage::Pick
            && !(self.picked.q.val() & self.pending.q.val() & !self.announced.q.val()).any()
        {
            self.stage.d.next = Stage::Pick;
        }

        self.next_chunks.write.next = self.turn.valid.val() && self.turn.ready.val();
        self.next_chunks.write_address.next = bits::<16>(self.offer.q.val().tag);
        self.next_chunks.write_data.next = self.offer.q.val().chunk + 1;
        self.started.d.next = (self.started.q.val() | self.taken.val()) & !self.announced.q.val();
        self.chunking.span.next = self.span.q.val();
        self.chunking.chunk.next = self.offer.q.val().chunk;
        self.pending.d.next = (self.pending.q.val() | self.announced.q.val()) & self.usable.val();
        if self.chunking.is_last.val() {
            self.pending.d.next = ((self.pending.q.val() & !self.taken.val())
                | self.announced.q.val())
                & self.usable.val();
        }
    }
}
