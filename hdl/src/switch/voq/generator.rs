//! From a match to one chunk of one transfer.

use super::size_class::SizeClass;
use super::{ChunkGrant, Demand, FIRST_BOUND, ListEntry, ListId, NO_CHUNK, Pop, Retire};
use crate::Config;
use crate::common::{Stage, Table};
use crate::prelude::*;
use crate::switch::scheduler::WRITE_OVERHEAD;

layout! {
    struct Transfer {
        span: Word<14>,
        generation: Word<3>,
    }

    /// The head of the selected list.
    struct Candidate {
        found: bool,
        list: ListId,
        tag: Word<6>,
    }
}

/// Keeps each tag's size and progress. For a match it grants the next chunk of the selected list's head,
/// pops that tag, and gives it back as done or for the list of its new size. If the demand has gone since
/// it was matched the grant is void, so that the node and its port still count alike.
///
/// Latency: 1 cycle from `matched` to `granted`, or 2 when deep, and 3 more until it is idle.
/// Back-pressure: a match waits until the last one is retired, and until its read request is whole.
#[derive(Default, LogicBlock, Settle)]
pub struct GrantGenerator {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub announce: Signal<In, bool>,
    pub demand: Signal<In, Demand>,
    pub incomplete: Signal<In, bool>,
    pub incomplete_tag: Signal<In, Word<6>>,
    /// The selected list and its head. They come a cycle before `matched`, or with it when deep.
    pub found: Signal<In, bool>,
    pub list: Signal<In, ListId>,
    pub head: Signal<In, Word<6>>,
    pub matched: Signal<In, Word<32>>,
    pub next_tag: Signal<Out, Word<6>>,
    pub granted: Signal<Out, Word<32>>,
    pub grant: Signal<Out, ChunkGrant>,
    pub in_service: Signal<Out, Word<32>>,
    pub lists: Pop,
    pub tags: Retire,
    transfers: Table<Transfer>,
    progress: Table<Word<11>>,
    size: SizeClass,
    match_stage: Stage<Word<32>>,
    candidate: Reg<Candidate>,
    /// One-hot: the peer of a match that waits; of the grant; of the tag in service.
    held: Reg<Word<32>>,
    grantee: Reg<Word<32>>,
    serving: Reg<Word<32>>,
    /// The tag in service, and its transfer.
    served: Reg<Candidate>,
    chunk: Reg<Word<11>>,
    span: Reg<Word<14>>,
    generation: Reg<Word<3>>,
    is_last: Reg<bool>,
    last_blocks: Reg<Word<6>>,
    next_chunk: Reg<Word<11>>,
    span_left: Reg<Word<14>>,
    class_left: Reg<Word<3>>,
    /// That tag has been announced again, so it starts anew.
    replaced: Reg<bool>,
    popping: Reg<bool>,
    retiring: Reg<bool>,
    busy: Reg<bool>,
    /// A chunk's blocks beside its data: a response has no header.
    overhead: Param<Word<6>>,
    chunk_words: Param<Word<6>>,
    exponent: Param<Word<3>>,
    transfer: Signal<Local, Transfer>,
    peer: Signal<Local, Word<32>>,
    waits: Signal<Local, bool>,
    is_real: Signal<Local, bool>,
    starts: Signal<Local, bool>,
    new_list: Signal<Local, ListId>,
    entry: Signal<Local, ListEntry>,
}

impl GrantGenerator {
    /// The generator for reads, or else for writes.
    pub fn new(config: &Config, reads: bool) -> Self {
        let [held, grantee, serving] = [config.ports; 3].map(Reg::narrow);
        let [span, span_left] = [config.span_bits(); 2].map(Reg::narrow);
        Self {
            transfers: Table::new(config.tags),
            progress: Table::new(config.tags),
            match_stage: Stage::new(config.is_deep()),
            held,
            grantee,
            serving,
            next_chunk: Reg::narrow(config.chunk_bits()),
            span,
            span_left,
            overhead: Param::new(WRITE_OVERHEAD - usize::from(reads)),
            chunk_words: Param::new(config.chunk_words()),
            exponent: Param::new(config.chunk_exponent()),
            ..Self::default()
        }
    }
}

impl Logic for GrantGenerator {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, candidate, held, grantee, serving, served, chunk, span, generation);
        dff_setup!(self, clock, is_last, last_blocks, next_chunk, span_left, class_left, replaced);
        dff_setup!(self, clock, popping, retiring, busy);
        clock!(self, clock, transfers, progress, match_stage);
        self.transfer.next.span = self.demand.val().span;
        self.transfer.next.generation = self.demand.val().generation;
        self.transfers.write.next = self.announce.val();
        self.transfers.write_address.next = bits::<16>(self.demand.val().tag);
        self.transfers.write_data.next = self.transfer.val();
        self.progress.write.next =
            self.announce.val() || (self.retiring.q.val() && !self.replaced.q.val());
        if self.announce.val() {
            self.progress.write_address.next = bits::<16>(self.demand.val().tag);
            self.progress.write_data.next = 0.into();
        } else {
            self.progress.write_address.next = bits::<16>(self.served.q.val().tag);
            self.progress.write_data.next = self.next_chunk.q.val();
        }

        // The candidate follows the selection until it is matched.
        self.match_stage.d.next = self.matched.val();
        self.peer.next = self.match_stage.q.val() | self.held.q.val();
        if !self.peer.val().any() {
            self.candidate.d.next.found = self.found.val();
            self.candidate.d.next.list = self.list.val();
            self.candidate.d.next.tag = self.head.val();
        }
        if self.tags.suspended.val() {
            self.candidate.d.next.found = false;
        }
        self.next_tag.next = self.candidate.q.val().tag;
        self.waits.next = self.busy.q.val()
            || self.tags.collision.val()
            || (self.incomplete.val() && self.incomplete_tag.val() == self.candidate.q.val().tag);
        self.is_real.next = self.candidate.q.val().found && !self.tags.suspended.val();
        self.starts.next = self.peer.val().any() && !self.waits.val() && self.is_real.val();
        self.held.d.next = 0.into();
        self.grantee.d.next = self.peer.val();
        if self.waits.val() {
            self.held.d.next = self.peer.val();
            self.grantee.d.next = 0.into();
        }

        // So does its transfer.
        self.transfers.read_address.next = bits::<16>(self.candidate.q.val().tag);
        self.progress.read_address.next = bits::<16>(self.candidate.q.val().tag);
        if !self.busy.q.val() {
            self.served.d.next = self.candidate.q.val();
            self.served.d.next.found = self.is_real.val();
            self.serving.d.next = self.peer.val();
            self.chunk.d.next = NO_CHUNK.into();
            if self.is_real.val() {
                self.chunk.d.next = self.progress.read_data.val();
            }
            self.span.d.next = self.transfers.read_data.val().span;
            self.generation.d.next = self.transfers.read_data.val().generation;
            self.is_last.d.next = self.progress.read_data.val()
                == self.transfers.read_data.val().span.get_bits::<11>(self.exponent.val());
            self.last_blocks.d.next = (bits::<6>(self.transfers.read_data.val().span)
                & (self.chunk_words.val() - 1))
                + (self.overhead.val() + 1);
            self.replaced.d.next =
                self.announce.val() && self.demand.val().tag == self.candidate.q.val().tag;
        } else if self.announce.val() && self.demand.val().tag == self.served.q.val().tag {
            self.replaced.d.next = true;
        }

        self.granted.next = self.grantee.q.val();
        self.grant.next.tag = self.served.q.val().tag;
        self.grant.next.chunk = self.chunk.q.val();
        self.grant.next.generation = self.generation.q.val();
        self.grant.next.is_void = !self.served.q.val().found;
        self.grant.next.long = (self.span.q.val() >> FIRST_BOUND).any();
        self.grant.next.blocks = self.chunk_words.val() + self.overhead.val();
        if self.is_last.q.val() {
            self.grant.next.blocks = self.last_blocks.q.val();
        }

        // While its tag is popped, what is left of the transfer is worked out.
        self.next_chunk.d.next = self.chunk.q.val() + 1;
        self.span_left.d.next =
            self.span.q.val() + (bits::<14>(!self.chunk.q.val()) << self.exponent.val());
        self.size.span.next = self.span_left.q.val();
        self.class_left.d.next = self.size.class.val();
        self.entry.next.list = self.served.q.val().list;
        self.entry.next.tag = self.served.q.val().tag;
        self.entry.next.is_short = !self.class_left.q.val().any();
        self.lists.pop.next = self.popping.q.val();
        self.lists.served.next = self.entry.val();
        self.new_list.next = self.served.q.val().list;
        if !self.replaced.q.val() {
            self.new_list.next.class = self.class_left.q.val();
        }
        self.tags.entry.next = self.entry.val();
        self.tags.entry.next.list = self.new_list.val();
        self.tags.busy.next = self.busy.q.val();
        self.tags.retire.next = self.retiring.q.val();
        self.tags.is_done.next = self.is_last.q.val() && !self.replaced.q.val();
        self.popping.d.next =
            self.starts.val() || (self.popping.q.val() && !self.lists.popped.val());
        self.retiring.d.next =
            self.lists.popped.val() || (self.retiring.q.val() && !self.tags.retired.val());
        self.busy.d.next = self.starts.val() || (self.busy.q.val() && !self.tags.retired.val());
        self.in_service.next = self.peer.val();
        if self.busy.q.val() && !self.tags.retired.val() {
            self.in_service.next = self.peer.val() | self.serving.q.val();
        }

        if self.reset.val() {
            self.held.d.next = 0.into();
            self.grantee.d.next = 0.into();
            self.popping.d.next = false;
            self.retiring.d.next = false;
            self.busy.d.next = false;
        }
    }
}
