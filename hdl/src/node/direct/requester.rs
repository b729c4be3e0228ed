//! Messages on their way to the far node, and read requests among them.

use super::rota::Rota;
use super::{Ends, Stray};
use crate::Config;
use crate::common::Table;
use crate::link::Allowance;
use crate::prelude::*;
use crate::wire::{Beat, Kind, Opcode, REQUEST_LANE, Short, Start};

/// The block of a held request that goes next, once its /MS/ has left.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Replay {
    Nothing,
    Header,
    End,
}

/// Holds each read request, and sends it once for each chunk, between two messages and for a credit.
/// Other messages pass with their source in the place of their destination. Towards a switch, all pass
/// as they are.
///
/// Latency: none for what passes, and 5 cycles from a request's /MT/ to its first /MS/.
/// Back-pressure: the link's. Messages also wait for a request, and while `stray` does.
#[derive(Default, LogicBlock, Settle)]
pub struct Requester {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub ends: Signal<In, Ends>,
    pub usable: Signal<In, Word<64>>,
    pub beats: Sink<Beat>,
    /// That is the /MS/ of a read request.
    pub opens_request: Signal<In, bool>,
    pub out: Source<Beat>,
    /// The tags whose requests it holds.
    pub waiting: Signal<Out, Word<64>>,
    /// A request for a node that isn't the far one.
    pub stray: Source<Stray>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    pub report: Source<Short>,
    /// The far node has given a credit for chunks of our size.
    pub is_agreed: Signal<Out, bool>,
    rota: Rota,
    allowance: Allowance,
    headers: Table<Word<64>>,
    trailers: Table<Word<64>>,
    /// The sender is in mid-message, and that is a request: for this, and of this span.
    is_open: Reg<bool>,
    storing: Reg<bool>,
    request: Reg<Stray>,
    span: Reg<Word<14>>,
    strayed: Reg<bool>,
    due: Reg<bool>,
    replay: Reg<Replay>,
    replayed: Reg<Word<6>>,
    spent: Reg<bool>,
    agreed: Reg<bool>,
    exponent: Param<Word<3>>,
    start: Signal<Local, Start>,
    leaving: Signal<Local, Start>,
    has_credit: Signal<Local, bool>,
    is_request: Signal<Local, bool>,
    starts: Signal<Local, bool>,
    moves: Signal<Local, bool>,
}

impl Requester {
    pub fn new(config: &Config) -> Self {
        Self {
            rota: Rota::new(config),
            allowance: Allowance::new(REQUEST_LANE, 1),
            headers: Table::new(config.tags),
            trailers: Table::new(config.tags),
            exponent: Param::new(config.chunk_exponent()),
            ..Self::default()
        }
    }
}

impl Logic for Requester {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_open, storing, request, span, strayed, due, replay, replayed);
        dff_setup!(self, clock, spent, agreed);
        clock!(self, clock, rota, allowance, headers, trailers);

        // What the sender offers.
        self.start.next = self.beats.data.val().data.into();
        self.is_request.next = self.ends.val().is_direct && self.opens_request.val();
        self.starts.next = self.due.q.val() && !self.is_open.q.val();
        self.beats.ready.next = self.out.ready.val()
            && !(self.starts.val() || self.strayed.q.val())
            && self.replay.q.val() == Replay::Nothing;
        self.moves.next = self.beats.valid.val() && self.beats.ready.val();
        if self.moves.val() {
            self.is_open.d.next = !self.beats.data.val().last;
            self.storing.d.next =
                self.is_request.val() || (self.storing.q.val() && !self.beats.data.val().last);
        }
        if !(self.storing.q.val() || self.strayed.q.val()) && self.is_request.val() {
            self.request.d.next.node = self.start.val().node;
            self.request.d.next.tag = self.start.val().tag;
            self.span.d.next = (bits::<14>(self.start.val().chunk) << 3)
                | bits::<14>(self.start.val().ticket.get_bits::<3>(0));
        }
        self.headers.write.next =
            self.storing.q.val() && self.beats.valid.val() && !self.beats.data.val().last;
        self.trailers.write.next =
            self.storing.q.val() && self.moves.val() && self.beats.data.val().last;
        self.headers.write_address.next = bits::<16>(self.request.q.val().tag);
        self.trailers.write_address.next = bits::<16>(self.request.q.val().tag);
        self.headers.write_data.next = self.beats.data.val().data;
        self.trailers.write_data.next = self.beats.data.val().data;
        self.rota.usable.next = self.usable.val();
        self.rota.announce.next =
            self.trailers.write.val() && self.request.q.val().node == self.ends.val().far;
        self.rota.tag.next = self.request.q.val().tag;
        self.rota.demand.next.span = self.span.q.val();
        self.rota.demand.next.generation = 0.into();
        self.waiting.next = self.rota.waiting.val();
        self.stray.valid.next = self.strayed.q.val();
        self.stray.data.next = self.request.q.val();
        self.strayed.d.next = (self.strayed.q.val() && !self.stray.ready.val())
            || (self.trailers.write.val() && !self.rota.announce.val());

        // What the link gets. No request is due while one is stored, which may replace it.
        self.has_credit.next = self.allowance.open.val().get_bit(self.exponent.val());
        self.rota.turn.ready.next = self.starts.val() && self.out.ready.val();
        self.due.d.next = self.rota.turn.valid.val()
            && self.has_credit.val()
            && !(self.storing.q.val() || self.rota.turn.ready.val());
        self.headers.read_address.next = bits::<16>(self.replayed.q.val());
        self.trailers.read_address.next = bits::<16>(self.replayed.q.val());
        self.leaving.next = self.start.val();
        if self.ends.val().is_direct && self.beats.data.val().first {
            self.leaving.next.node = self.ends.val().own;
        }
        self.out.valid.next = self.beats.valid.val()
            && !(self.is_request.val() || self.storing.q.val() || self.strayed.q.val());
        self.out.data.next = self.beats.data.val();
        if self.starts.val() {
            self.leaving.next = 0.into();
            self.leaving.next.kind = Kind::Start;
            self.leaving.next.opcode = Opcode::Read;
            self.leaving.next.node = self.ends.val().own;
            self.leaving.next.tag = self.rota.turn.data.val().tag;
            self.leaving.next.chunk = self.rota.turn.data.val().chunk;
            self.leaving.next.blocks = 1.into();
            self.replayed.d.next = self.rota.turn.data.val().tag;
        }
        self.out.data.next.data = self.leaving.val().into();
        if self.starts.val() || self.replay.q.val() != Replay::Nothing {
            self.out.valid.next = true;
            self.out.data.next.first = self.starts.val();
            self.out.data.next.last = self.replay.q.val() == Replay::End;
        }
        match self.replay.q.val() {
            Replay::Header => {
                self.out.data.next.data = self.headers.read_data.val();
                if self.out.ready.val() {
                    self.replay.d.next = Replay::End;
                }
            }
            Replay::End => {
                self.out.data.next.data = self.trailers.read_data.val();
                if self.out.ready.val() {
                    self.replay.d.next = Replay::Nothing;
                }
            }
            _ => {
                if self.rota.turn.ready.val() {
                    self.replay.d.next = Replay::Header;
                }
            }
        }
        if self.replay.q.val() != Replay::Nothing {
            self.due.d.next = false;
        }

        self.allowance.reset.next = self.reset.val();
        self.allowance.link_up.next = self.ends.val().is_up;
        self.allowance.short_valid.next = self.short_valid.val();
        self.allowance.short.next = self.short.val();
        self.spent.d.next = self.rota.turn.ready.val();
        self.allowance.spend.next = bits::<4>(self.spent.q.val());
        self.allowance.settled.next = !(self.due.q.val() || self.spent.q.val());
        Source::<Short>::link(&mut self.report, &mut self.allowance.report);
        self.agreed.d.next =
            self.ends.val().is_up && (self.agreed.q.val() || self.has_credit.val());
        self.is_agreed.next = self.agreed.q.val();

        if self.reset.val() {
            self.is_open.d.next = false;
            self.storing.d.next = false;
            self.strayed.d.next = false;
            self.due.d.next = false;
            self.replay.d.next = Replay::Nothing;
        }
    }
}
