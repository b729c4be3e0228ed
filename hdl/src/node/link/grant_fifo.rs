//! The chunks that this node has tickets for.

use crate::Config;
use crate::common::{Fifo, Stage};
use crate::node::records::{ArrivalSink, Grant, Message};
use crate::prelude::*;
use crate::wire::{GrantArgument, Opcode, Outcome};

layout! {
    /// A grant, or a read request, which is the grant for its response.
    struct Entry {
        is_write: bool,
        is_denied: bool,
        node: Word<10>,
        tag: Word<6>,
        ticket: Word<5>,
        chunk: Word<11>,
        blocks: Word<6>,
        generation: Word<7>,
    }
}

/// Queues grants and read requests together, as the switch expects their tickets to be used in order.
///
/// Latency: 1 cycle, or 2 when deep. One entry may leave in every second cycle. Back-pressure: none; a grant
/// that has no room is dropped.
#[derive(Default, LogicBlock, Settle)]
pub struct GrantFifo {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub arrival: ArrivalSink,
    pub request_valid: Signal<In, bool>,
    pub request: Signal<In, Message>,
    pub fits: Signal<Out, bool>,
    pub dropped: Signal<Out, bool>,
    pub is_empty: Signal<Out, bool>,
    /// An earlier grant has left the queue, and its chunk has yet to start.
    pub is_behind: Signal<In, bool>,
    pub grant: Source<Grant>,
    pub response: Source<Message>,
    pushed: Stage<bool>,
    staged: Stage<Entry>,
    queue: Fifo<Entry>,
    /// The head was taken in the cycle before, and leaves the queue now.
    popped: Reg<bool>,
    was_dropped: Reg<bool>,
    chunk_mask: Param<Word<11>>,
    window: Param<Word<16>>,
    recovers: Param<bool>,
    argument: Signal<Local, GrantArgument>,
    entry: Signal<Local, Entry>,
    head: Signal<Local, Entry>,
    has_head: Signal<Local, bool>,
}

impl GrantFifo {
    pub fn new(config: &Config) -> Self {
        // Synthesis would build a queue of under four from registers, which costs more than a block RAM.
        let depth = (config.window + usize::from(config.is_deep())).max(4);
        Self {
            pushed: Stage::new(config.is_deep()),
            staged: Stage::new(config.is_deep()),
            queue: Fifo::narrowed(depth, |kept: &mut Entry| {
                kept.chunk = Word::ones(config.chunk_bits());
                kept.blocks = Word::ones(config.count_bits());
            }),
            chunk_mask: Param::new(Word::ones(config.chunk_bits())),
            window: Param::new(config.window),
            recovers: Param::new(config.recovery),
            ..Self::default()
        }
    }
}

impl Logic for GrantFifo {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, popped, was_dropped);
        clock!(self, clock, pushed, staged, queue);
        self.fits.next = self.queue.level.val() < self.window.val();
        self.is_empty.next = self.queue.empty.val();
        self.argument.next = self.arrival.short.val().argument.into();
        self.entry.next.is_write = self.arrival.class.val().grant;
        self.entry.next.is_denied = self.request.val().outcome.any();
        self.entry.next.node = self.request.val().node;
        self.entry.next.tag = self.arrival.tag.val();
        self.entry.next.ticket = self.request.val().ticket;
        self.entry.next.chunk = self.request.val().chunk;
        self.entry.next.blocks = self.request.val().blocks;
        self.entry.next.generation = self.request.val().generation;
        if self.arrival.class.val().grant {
            self.entry.next.ticket = self.argument.val().ticket;
            self.entry.next.chunk = self.argument.val().chunk & self.chunk_mask.val();
            self.entry.next.generation = (self.request.val().generation & !bits::<7>(7_usize))
                | bits::<7>(self.arrival.short.val().node.get_bits::<3>(0));
        }
        self.pushed.d.next = !self.reset.val()
            && (self.request_valid.val() || (self.arrival.class.val().grant && self.fits.val()));
        self.staged.d.next = self.entry.val();
        self.was_dropped.d.next = self.arrival.class.val().grant && !self.fits.val();
        self.dropped.next = self.was_dropped.q.val();
        self.queue.reset.next = self.reset.val();
        self.queue.push.next = self.pushed.q.val();
        self.queue.push_data.next = self.staged.q.val();
        self.queue.out.ready.next = self.popped.q.val();

        self.head.next = self.queue.out.data.val();
        self.has_head.next = self.queue.out.valid.val() && !self.popped.q.val();
        self.grant.valid.next = self.has_head.val() && self.head.val().is_write;
        self.grant.data.next.tag = self.head.val().tag;
        self.grant.data.next.ticket = self.head.val().ticket;
        self.grant.data.next.chunk = self.head.val().chunk;
        self.grant.data.next.round = self.head.val().generation.get_bits::<3>(0);
        self.response.valid.next =
            self.has_head.val() && !self.head.val().is_write && !self.is_behind.val();
        self.response.data.next = 0.into();
        self.response.data.next.opcode = Opcode::Response;
        self.response.data.next.node = self.head.val().node;
        self.response.data.next.tag = self.head.val().tag;
        self.response.data.next.ticket = self.head.val().ticket;
        self.response.data.next.chunk = self.head.val().chunk;
        self.response.data.next.generation = self.head.val().generation;
        if self.head.val().is_denied {
            self.response.data.next.outcome = bits::<2>(Outcome::Denied);
        } else {
            self.response.data.next.blocks = self.head.val().blocks;
            self.response.data.next.is_numbered = self.recovers.val();
        }
        self.popped.d.next = !self.reset.val()
            && ((self.grant.valid.val() && self.grant.ready.val())
                || (self.response.valid.val() && self.response.ready.val()));
    }
}
