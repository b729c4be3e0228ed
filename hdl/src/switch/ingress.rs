//! One source's chunks, on their way to the crossbar.

use super::timing::is_contended;
use crate::Config;
use crate::common::{Expiry, Fifo};
use crate::prelude::*;
use crate::wire::{Beat, End, Opcode, Start};

layout! {
    struct Stored {
        data: Word<64>,
        last: bool,
    }

    struct Route {
        /// One-hot.
        destination: Word<32>,
        is_write: bool,
        ticket: Word<5>,
    }
}

/// Buffers the chunks that the ledger accepts, and asks each one's egress for its turn. It asks for
/// the next chunk as this one's /MT/ comes up, so that they leave with no gap.
///
/// Latency: 1 cycle while the egress is free. Back-pressure: none towards the wire, as each chunk was
/// granted its room. A chunk that has waited for two ticks leaves with its CRC spoiled.
#[derive(Default, LogicBlock, Settle)]
pub struct Ingress {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub beat_valid: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    pub short_valid: Signal<In, bool>,
    /// A chunk starts, and whether it has a grant.
    pub start_valid: Signal<Out, bool>,
    pub start: Signal<Out, Start>,
    pub accepted: Signal<In, bool>,
    pub dropped: Signal<Out, bool>,
    /// One-hot egresses: the one that is wanted next, and the one that `data` is for.
    pub request: Signal<Out, Word<32>>,
    pub offer: Signal<Out, Word<32>>,
    pub data: Signal<Out, Word<64>>,
    pub last: Signal<Out, bool>,
    pub is_write: Signal<Out, bool>,
    /// The first chunk that has not begun to cross: its egress, if it is here, and its ticket.
    pub next_destination: Signal<Out, Word<32>>,
    pub next_ticket: Signal<Out, Word<5>>,
    /// The egresses that would take a block from this source.
    pub takers: Signal<In, Word<32>>,
    pub left: Signal<Out, bool>,
    pub stalled: Signal<Out, bool>,
    blocks: Fifo<Stored>,
    routes: Fifo<Route>,
    expiry: Expiry,
    receiving: Reg<bool>,
    entered: Reg<bool>,
    started: Reg<bool>,
    destination: Reg<Word<32>>,
    routed: Reg<bool>,
    writing: Reg<bool>,
    ticket: Reg<Word<5>>,
    /// No block of the routed chunk has been taken.
    untouched: Reg<bool>,
    lost_cycle: Reg<bool>,
    /// A route was taken, or a chunk left, in the cycle before. The next can't for two cycles.
    just_routed: Reg<bool>,
    just_left: Reg<bool>,
    leaves: Signal<Local, bool>,
    every_port: Param<Word<32>>,
    trailer: Signal<Local, End>,
    at_last: Signal<Local, bool>,
    is_taken: Signal<Local, bool>,
}

impl Ingress {
    pub fn new(config: &Config) -> Self {
        Self {
            blocks: Fifo::new(config.window * (config.chunk_words() + 3)),
            routes: Fifo::narrowed(config.window, |kept: &mut Route| {
                kept.destination = Word::ones(config.ports);
                kept.ticket =
                    Word::ones(if is_contended(config.ports) { clog2(config.window) } else { 0 });
            }),
            expiry: Expiry::new(config.window),
            destination: Reg::narrow(config.ports),
            every_port: Param::new(Word::ones(config.ports)),
            ..Self::default()
        }
    }
}

impl Logic for Ingress {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            receiving,
            entered,
            started,
            destination,
            routed,
            writing,
            lost_cycle
        );
        dff_setup!(self, clock, just_routed, just_left, ticket, untouched);
        clock!(self, clock, blocks, routes, expiry);
        self.start.next = self.beat.val().data.into();
        self.start_valid.next = self.beat_valid.val()
            && self.beat.val().first
            && self.start.val().opcode != Opcode::Read;
        self.started.d.next = self.start_valid.val();
        self.entered.d.next = self.accepted.val();
        self.dropped.next = self.started.q.val() && !self.entered.q.val();
        self.receiving.d.next = self.accepted.val()
            || (self.receiving.q.val() && !(self.beat_valid.val() && self.beat.val().last));
        self.blocks.reset.next = self.reset.val();
        self.blocks.push.next =
            self.accepted.val() || (self.receiving.q.val() && self.beat_valid.val());
        self.blocks.push_data.next.data = self.beat.val().data;
        self.blocks.push_data.next.last = self.beat.val().last;
        self.routes.reset.next = self.reset.val();
        self.routes.push.next = self.accepted.val();
        self.routes.push_data.next.destination =
            (bits::<32>(true) << self.start.val().node.get_bits::<5>(0)) & self.every_port.val();
        self.routes.push_data.next.is_write = self.start.val().opcode != Opcode::Response;
        self.routes.push_data.next.ticket = self.start.val().ticket;

        self.at_last.next = self.blocks.out.valid.val() && self.blocks.out.data.val().last;
        self.request.next = 0.into();
        if self.routed.q.val() && !self.at_last.val() {
            self.request.next = self.destination.q.val();
        } else if self.routes.out.valid.val() {
            self.request.next = self.routes.out.data.val().destination;
        }
        self.next_destination.next = 0.into();
        self.next_ticket.next = self.routes.out.data.val().ticket;
        if self.untouched.q.val() {
            self.next_destination.next = self.destination.q.val();
            self.next_ticket.next = self.ticket.q.val();
        } else if self.routes.out.valid.val() {
            self.next_destination.next = self.routes.out.data.val().destination;
        }
        self.offer.next = 0.into();
        if self.blocks.out.valid.val() {
            self.offer.next = self.destination.q.val();
        }
        self.trailer.next = self.blocks.out.data.val().data.into();
        if self.blocks.out.data.val().last && self.expiry.stale.val() {
            self.trailer.next.crc_low = self.trailer.val().crc_low ^ 1;
        }
        self.data.next = self.trailer.val().into();
        self.last.next = self.blocks.out.data.val().last;
        self.is_write.next = self.writing.q.val();

        self.is_taken.next = (self.takers.val() & self.destination.q.val()).any();
        self.blocks.out.ready.next = self.is_taken.val();
        self.leaves.next = self.at_last.val() && self.is_taken.val();
        self.just_left.d.next = self.leaves.val();
        self.left.next = self.just_left.q.val();
        self.routes.out.ready.next = self.just_routed.q.val();
        self.just_routed.d.next = false;
        if self.blocks.out.valid.val() && self.is_taken.val() {
            self.untouched.d.next = false;
        }
        if !self.routed.q.val() || self.leaves.val() {
            self.untouched.d.next = self.routes.out.valid.val();
            self.ticket.d.next = self.routes.out.data.val().ticket;
            self.just_routed.d.next = self.routes.out.valid.val();
            self.routed.d.next = self.routes.out.valid.val();
            self.writing.d.next = self.routes.out.data.val().is_write;
            self.destination.d.next = 0.into();
            if self.routes.out.valid.val() {
                self.destination.d.next = self.routes.out.data.val().destination;
            }
        }
        self.expiry.reset.next = self.reset.val();
        self.expiry.tick.next = self.tick.val();
        self.expiry.enter.next = self.entered.q.val();
        self.expiry.leave.next = self.left.val();

        // The wire carried something else, or a gap in a chunk. One behind /MS/ delays nothing.
        self.lost_cycle.d.next = self.short_valid.val()
            || (self.beat_valid.val() != self.receiving.q.val()
                && !self.start_valid.val()
                && !self.entered.q.val());
        self.stalled.next = self.lost_cycle.q.val();

        if self.reset.val() {
            self.receiving.d.next = false;
            self.entered.d.next = false;
            self.routed.d.next = false;
            self.untouched.d.next = false;
            self.just_routed.d.next = false;
            self.just_left.d.next = false;
            self.destination.d.next = 0.into();
        }
    }
}
