//! The AXI4-Lite port of the registers.

use crate::axi::Response;
use crate::prelude::*;

bus! {
    /// AXI4-Lite, as a subordinate has it.
    pub struct LiteChannels / LiteSide {
        awvalid: In = bool,
        awready: Out = bool,
        awaddr: In = Word<16>,
        wvalid: In = bool,
        wready: Out = bool,
        wdata: In = Word<32>,
        wstrb: In = Word<4>,
        bvalid: Out = bool,
        bready: In = bool,
        bresp: Out = Response,
        arvalid: In = bool,
        arready: Out = bool,
        araddr: In = Word<16>,
        rvalid: Out = bool,
        rready: In = bool,
        rdata: Out = Word<32>,
        rresp: Out = Response,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Turn {
    Idle,
    Accept,
    Decode,
    Gather,
    Merge,
    Write,
    Answer,
}

/// Carries out one access at a time. A write reads its register first, for the bytes without strobes.
///
/// Latency: 4 cycles from the address's handshake to R, and 5 to B. Back-pressure: a write is taken
/// once both AW and W are there; reads and writes take turns, and none is taken in reset. An address
/// with no register gets DECERR, and a write to a register that is only read, or to part of a command,
/// gets SLVERR. A write with no strobes does nothing.
#[derive(Default, LogicBlock, Settle)]
pub struct Lite {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub s_axil: LiteChannels,
    /// In registers. The four inputs follow it by two cycles.
    pub address: Signal<Out, Word<14>>,
    pub value: Signal<In, Word<32>>,
    pub readable: Signal<In, bool>,
    pub writable: Signal<In, bool>,
    pub is_command: Signal<In, bool>,
    pub write: Signal<Out, bool>,
    pub data: Signal<Out, Word<32>>,
    turn: Reg<Turn>,
    writing: Reg<bool>,
    storing: Reg<bool>,
    index: Reg<Word<14>>,
    word: Reg<Word<32>>,
    strobes: Reg<Word<4>>,
    response: Reg<Response>,
    accepts: Signal<Local, bool>,
    fresh: Signal<Local, Word<32>>,
    offers_write: Signal<Local, bool>,
    is_partial: Signal<Local, bool>,
}

impl Logic for Lite {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, turn, writing, storing, index, word, strobes, response);
        self.accepts.next = self.turn.q.val() == Turn::Accept && !self.reset.val();
        self.s_axil.awready.next = self.accepts.val() && self.writing.q.val();
        self.s_axil.wready.next = self.accepts.val() && self.writing.q.val();
        self.s_axil.arready.next = self.accepts.val() && !self.writing.q.val();
        self.s_axil.bvalid.next = self.turn.q.val() == Turn::Answer && self.writing.q.val();
        self.s_axil.rvalid.next = self.turn.q.val() == Turn::Answer && !self.writing.q.val();
        self.s_axil.bresp.next = self.response.q.val();
        self.s_axil.rresp.next = self.response.q.val();
        self.s_axil.rdata.next = self.word.q.val();
        self.address.next = self.index.q.val();
        self.write.next = self.storing.q.val();
        self.data.next = self.word.q.val();

        self.offers_write.next = self.s_axil.awvalid.val() && self.s_axil.wvalid.val();
        self.fresh.next = 0.into();
        for bit in 0..32 {
            self.fresh.next =
                self.fresh.val().replace_bit(bit, self.strobes.q.val().get_bit(bit >> 3));
        }
        self.is_partial.next =
            self.is_command.val() && self.strobes.q.val().any() && !self.strobes.q.val().all();
        self.storing.d.next = self.turn.q.val() == Turn::Merge
            && self.strobes.q.val().any()
            && !self.is_partial.val();
        match self.turn.q.val() {
            Turn::Idle => {
                if self.offers_write.val() || self.s_axil.arvalid.val() {
                    self.writing.d.next = self.offers_write.val()
                        && !(self.s_axil.arvalid.val() && self.writing.q.val());
                    self.turn.d.next = Turn::Accept;
                }
            }
            Turn::Accept => {
                self.index.d.next = self.s_axil.araddr.val().get_bits::<14>(2);
                self.strobes.d.next = 0.into();
                if self.writing.q.val() {
                    self.index.d.next = self.s_axil.awaddr.val().get_bits::<14>(2);
                    self.word.d.next = self.s_axil.wdata.val();
                    self.strobes.d.next = self.s_axil.wstrb.val();
                }
                self.turn.d.next = Turn::Decode;
            }
            Turn::Decode => self.turn.d.next = Turn::Gather,
            Turn::Gather => self.turn.d.next = Turn::Merge,
            Turn::Merge => {
                self.word.d.next =
                    (self.word.q.val() & self.fresh.val()) | (self.value.val() & !self.fresh.val());
                self.response.d.next = Response::Okay;
                if !self.readable.val() {
                    self.response.d.next = Response::DecodeError;
                } else if self.is_partial.val() || (self.writing.q.val() && !self.writable.val()) {
                    self.response.d.next = Response::SubordinateError;
                }
                self.turn.d.next = Turn::Answer;
                if self.writing.q.val() {
                    self.turn.d.next = Turn::Write;
                }
            }
            Turn::Write => self.turn.d.next = Turn::Answer,
            Turn::Answer => {
                if (self.writing.q.val() && self.s_axil.bready.val())
                    || (!self.writing.q.val() && self.s_axil.rready.val())
                {
                    self.turn.d.next = Turn::Idle;
                }
            }
        }
        if self.reset.val() {
            self.turn.d.next = Turn::Idle;
            self.storing.d.next = false;
        }
    }
}
