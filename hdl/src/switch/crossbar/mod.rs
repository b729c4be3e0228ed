//! The crossbar for chunks, and what decides whose chunk crosses.

mod grant_order;
mod output_arbiter;

pub use grant_order::{GrantOrder, PLACE_BITS, order_patience};
pub use output_arbiter::OutputArbiter;

use super::scheduler::is_contended;
use crate::Config;
use crate::common::{Crossbar, Transpose, many, optional};
use crate::prelude::*;
use crate::wire::End;

/// Whether a link has a queue before it. Without one, its `ready` runs back through the crossbar.
pub fn has_egress_queue(config: &Config) -> bool {
    config.is_deep() || is_contended(config.ports)
}

layout! {
    /// What is crossing.
    pub struct ChunkKind {
        is_write: bool,
        is_eager: bool,
        /// Its CRC is to be spoiled; its next block is to be an /MT/ of zeros.
        is_stale: bool,
        is_withdrawn: bool,
    }

    /// A block of a chunk.
    pub struct Flit {
        data: Word<64>,
        last: bool,
        is_write: bool,
        is_eager: bool,
    }
}

bus! {
    /// A source of the crossbar, from its side. Masks have a bit for each destination.
    pub struct CrossbarInput / CrossbarInputSide {
        /// One-hot: it has a chunk for this destination.
        request: Out = Word<32>,
        /// One-hot: it is idle, and its next chunk is this destination's next. That chunk starts to arrive.
        expected: Out = Word<32>,
        arrives: Out = bool,
        /// It can be connected for the next cycle, and is.
        is_free: Out = bool,
        starts: In = bool,
        /// While it is connected: its destination can take a block; it reads one; that is the last.
        has_space: In = bool,
        moves: Out = bool,
        ends: Out = bool,
        kind: Out = ChunkKind,
        /// Something else waits for its destination; it has just withdrawn its chunk.
        is_contended: In = bool,
        withdrew: Out = bool,
        /// The block that it has read must stay on its data.
        holds: In = bool,
    }
}

bus! {
    /// A destination of the crossbar, from its side.
    pub struct CrossbarOutput / CrossbarOutputSide {
        valid: In = bool,
        flit: In = Flit,
        /// The `valid` of the next cycle.
        upcoming: In = bool,
        /// It can take only the blocks that are on their way; it can't take this one.
        is_full: Out = bool,
        holds: Out = bool,
        /// Chunks wait for one that was granted before them.
        is_late: In = bool,
    }
}

bus! {
    /// What a destination's accounts of room learn from the crossbar, from their side.
    pub struct CrossbarStatus / CrossbarStatusSide {
        /// An eager write has started; a granted one has been withdrawn.
        eager_started: In = bool,
        write_withdrawn: In = bool,
        /// An eager write is crossing; anything is.
        is_eager: In = bool,
        is_active: In = bool,
        /// Something other than a chunk waits for this destination.
        is_wanted: Out = bool,
    }
}

bus! {
    /// A source's part in the order of grants, from its side. Masks have a bit for each destination.
    pub struct OrderPort / OrderPortSide {
        /// The place of the grant that it gets in this cycle.
        place: In = Word<6>,
        /// One-hot: the destination of its oldest grant. A cycle later, the place whose turn it is there.
        head: Out = Word<32>,
        serving: In = Word<6>,
        /// One-hot: it has used its turn there; its chunk is here before its turn.
        advance: Out = Word<32>,
        waiting: Out = Word<32>,
    }
}

/// Connects each destination to one source for a whole chunk, with no gap between two chunks.
///
/// Latency: a source's data is on its destination's `flit` in the cycle after `moves`.
#[derive(Default, LogicBlock, Settle)]
pub struct DataCrossbar {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// For each source, one-hot: the destination that it is granted.
    pub grants: Vec<Signal<In, Word<32>>>,
    pub order: Vec<OrderPortSide>,
    pub inputs: Vec<CrossbarInputSide>,
    pub data: Vec<Signal<In, Word<64>>>,
    pub outputs: Vec<CrossbarOutputSide>,
    pub status: Vec<CrossbarStatusSide>,
    grant_order: Vec<GrantOrder>,
    arbiter: Vec<OutputArbiter>,
    requests: Transpose,
    expected: Transpose,
    blocks: Crossbar<64>,
    kinds: Crossbar<4>,
    /// Masks of sources: those whose destination is full, and is contended.
    stopped: Reg<Word<32>>,
    contended: Reg<Word<32>>,
    /// Masks of sources, one for each of their flags.
    arriving: Signal<Local, Word<32>>,
    free: Signal<Local, Word<32>>,
    moving: Signal<Local, Word<32>>,
    ending: Signal<Local, Word<32>>,
    withdrawing: Signal<Local, Word<32>>,
    withdrew: Signal<Local, Word<32>>,
    starting: Signal<Local, Word<32>>,
    held: Signal<Local, Word<32>>,
    stopping: Signal<Local, Word<32>>,
    contending: Signal<Local, Word<32>>,
    kept_waiting: Signal<Local, Word<32>>,
    late: Signal<Local, Word<32>>,
    serving_granted: Signal<Local, Word<32>>,
    kind: Signal<Local, ChunkKind>,
    trailer: Signal<Local, End>,
    flit: Signal<Local, Flit>,
}

impl DataCrossbar {
    pub fn new(config: &Config) -> Self {
        let ports = config.ports;
        let [stopped, contended] = [ports; 2].map(Reg::narrow);
        Self {
            grants: many(ports),
            order: many(ports),
            inputs: many(ports),
            data: many(ports),
            outputs: many(ports),
            status: many(ports),
            grant_order: optional(is_contended(ports), || GrantOrder::new(config)),
            arbiter: (0..ports).map(|_| OutputArbiter::new(config)).collect(),
            requests: Transpose::new(ports),
            expected: Transpose::new(ports),
            blocks: Crossbar::new(ports),
            kinds: Crossbar::new(ports),
            stopped,
            contended,
            ..Self::default()
        }
    }
}

impl Logic for DataCrossbar {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stopped, contended);
        self.arriving.next = 0.into();
        self.free.next = 0.into();
        self.moving.next = 0.into();
        self.ending.next = 0.into();
        self.withdrawing.next = 0.into();
        self.withdrew.next = 0.into();
        self.kept_waiting.next = 0.into();
        for s in 0..self.inputs.len() {
            self.requests.rows[s].next = self.inputs[s].request.val();
            self.expected.rows[s].next = self.inputs[s].expected.val();
            self.blocks.inputs[s].next = self.data[s].val();
            self.kinds.inputs[s].next = self.inputs[s].kind.val().into();
            self.kind.next = self.inputs[s].kind.val();
            self.arriving.next = self.arriving.val().replace_bit(s, self.inputs[s].arrives.val());
            self.free.next = self.free.val().replace_bit(s, self.inputs[s].is_free.val());
            self.moving.next = self.moving.val().replace_bit(s, self.inputs[s].moves.val());
            self.ending.next = self.ending.val().replace_bit(s, self.inputs[s].ends.val());
            self.withdrawing.next =
                self.withdrawing.val().replace_bit(s, self.kind.val().is_withdrawn);
            self.withdrew.next = self.withdrew.val().replace_bit(s, self.inputs[s].withdrew.val());
            self.kept_waiting.next = self.kept_waiting.val() | self.order[s].waiting.val();
        }

        self.late.next = 0.into();
        self.serving_granted.next = 0.into();
        for p in 0..self.inputs.len() {
            self.order[p].place.next = 0.into();
            self.order[p].serving.next = 0.into();
            self.serving_granted.next = self.serving_granted.val().replace_bit(
                p,
                self.arbiter[p].status.is_active.val() && !self.arbiter[p].status.is_eager.val(),
            );
        }
        for i in 0..self.grant_order.len() {
            clock!(self, clock, grant_order[i]);
            self.grant_order[i].reset.next = self.reset.val();
            self.grant_order[i].crossing.next = self.serving_granted.val();
            self.late.next = self.grant_order[i].late.val();
            for s in 0..self.inputs.len() {
                self.grant_order[i].grants[s].next = self.grants[s].val();
                OrderPortSide::link(&mut self.order[s], &mut self.grant_order[i].port[s]);
            }
        }

        self.starting.next = 0.into();
        self.held.next = 0.into();
        self.stopping.next = 0.into();
        self.contending.next = 0.into();
        for d in 0..self.outputs.len() {
            clock!(self, clock, arbiter[d]);
            self.arbiter[d].reset.next = self.reset.val();
            self.arbiter[d].requests.next = self.requests.columns[d].val();
            self.arbiter[d].expected.next = self.expected.columns[d].val();
            self.arbiter[d].arriving.next = self.arriving.val();
            self.arbiter[d].free.next = self.free.val();
            self.arbiter[d].moving.next = self.moving.val();
            self.arbiter[d].ending.next = self.ending.val();
            self.arbiter[d].withdrawing.next = self.withdrawing.val();
            self.arbiter[d].withdrew.next = self.withdrew.val();
            self.arbiter[d].kind.next = self.kinds.outputs[d].val().into();
            self.arbiter[d].holds.next = self.outputs[d].holds.val();
            CrossbarStatusSide::link(&mut self.status[d], &mut self.arbiter[d].status);
            self.kinds.routes[d].next = self.arbiter[d].connected.val();
            self.blocks.routes[d].next = self.arbiter[d].route.val();

            self.starting.next = self.starting.val() | self.arbiter[d].starting.val();
            if self.outputs[d].holds.val() {
                self.held.next =
                    self.held.val() | self.arbiter[d].connected.val() | self.arbiter[d].route.val();
            }
            if self.outputs[d].is_full.val() {
                self.stopping.next = self.stopping.val() | self.arbiter[d].connected.val();
            }
            if self.requests.columns[d].val().any()
                || self.kept_waiting.val().get_bit(d)
                || self.status[d].is_wanted.val()
            {
                self.contending.next = self.contending.val() | self.arbiter[d].connected.val();
            }

            self.kind.next = self.arbiter[d].routed_kind.val();
            self.trailer.next = self.blocks.outputs[d].val().into();
            self.trailer.next.crc_low =
                self.trailer.val().crc_low ^ bits::<4>(self.kind.val().is_stale);
            self.flit.next.data = self.trailer.val().into();
            self.flit.next.last = self.arbiter[d].last.val();
            self.flit.next.is_write = self.kind.val().is_write;
            self.flit.next.is_eager = self.kind.val().is_eager;
            self.outputs[d].flit.next = self.flit.val();
            self.outputs[d].valid.next = self.arbiter[d].valid.val();
            self.outputs[d].upcoming.next = self.arbiter[d].upcoming.val();
            self.outputs[d].is_late.next = self.late.val().get_bit(d);
        }
        self.stopped.d.next = self.stopping.val();
        self.contended.d.next = self.contending.val();
        for s in 0..self.inputs.len() {
            self.inputs[s].starts.next = self.starting.val().get_bit(s);
            self.inputs[s].holds.next = self.held.val().get_bit(s);
            self.inputs[s].has_space.next =
                !self.stopped.q.val().get_bit(s) && !self.held.val().get_bit(s);
            self.inputs[s].is_contended.next = self.contended.q.val().get_bit(s);
        }
    }
}
