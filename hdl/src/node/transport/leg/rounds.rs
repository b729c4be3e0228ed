//! What is heard of a round, besides its answers.

use crate::Config;
use crate::common::Table;
use crate::node::records::{ArrivalSink, EntrySink, Order, Sending};
use crate::prelude::*;
use crate::wire::{Kind, Notice, Opcode, Topic};

layout! {
    /// A chunk that will not be answered.
    pub struct Loss {
        node: Word<10>,
        tag: Word<6>,
        round: Word<4>,
        chunk: Word<9>,
    }
}

/// Ends a round whose last chunk is lost. Any other loss shows as a hole, when a later chunk is answered.
/// Tells which rounds wait for this node's own sender.
///
/// Latency: 2 cycles. Back-pressure: `lost` waits for a cycle in which no notice of a loss arrives.
#[derive(Default, LogicBlock, Settle)]
pub struct Rounds {
    pub clock: Signal<In, Clock>,
    pub entry: EntrySink,
    pub arrival: ArrivalSink,
    pub lost: Sink<Loss>,
    pub order_valid: Signal<In, bool>,
    pub order: Signal<In, Order>,
    pub sending: Signal<In, Sending>,
    pub drained: Signal<In, bool>,
    /// Masks of tags: granted a chunk that has not left, and at the end of their round.
    pub granted: Signal<Out, Word<64>>,
    pub over: Signal<Out, Word<64>>,
    lasts: Table<Loss>,
    unsent: Reg<Word<64>>,
    has_loss: Reg<bool>,
    loss: Reg<Loss>,
    over_tag: Reg<Word<6>>,
    is_over: Reg<bool>,
    notice: Signal<Local, Notice>,
    is_told: Signal<Local, bool>,
    kept: Signal<Local, Word<64>>,
}

impl Rounds {
    pub fn new(config: &Config) -> Self {
        let (unsent, over_tag) = (Reg::narrow(config.tags), Reg::narrow(config.tag_bits()));
        Self { lasts: Table::new(config.tags), unsent, over_tag, ..Self::default() }
    }
}

impl Logic for Rounds {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, unsent, has_loss, loss, over_tag, is_over);
        clock!(self, clock, lasts);
        self.lasts.write.next = self.entry.valid.val();
        self.lasts.write_address.next = bits::<16>(self.entry.tag.val());
        self.lasts.write_data.next.node = self.entry.transfer.val().node;
        self.lasts.write_data.next.tag = 0.into();
        self.lasts.write_data.next.round = self.entry.transfer.val().generation.get_bits::<4>(0);
        self.lasts.write_data.next.chunk = self.entry.transfer.val().last;

        self.notice.next = self.arrival.short.val().argument.into();
        self.is_told.next = self.arrival.short_valid.val()
            && self.arrival.short.val().kind == Kind::Extended
            && self.notice.val().topic == Topic::Lost;
        self.lost.ready.next = !self.is_told.val();
        self.has_loss.d.next = self.is_told.val() || self.lost.valid.val();
        self.loss.d.next = self.lost.data.val();
        if self.is_told.val() {
            self.loss.d.next.node = self.arrival.short.val().node;
            self.loss.d.next.tag = self.arrival.tag.val();
            self.loss.d.next.round = self.notice.val().detail;
            self.loss.d.next.chunk = self.notice.val().value;
        }
        self.lasts.read_address.next = bits::<16>(self.loss.q.val().tag);
        self.is_over.d.next = self.has_loss.q.val()
            && self.loss.q.val().node == self.lasts.read_data.val().node
            && self.loss.q.val().round == self.lasts.read_data.val().round
            && self.loss.q.val().chunk == self.lasts.read_data.val().chunk;
        self.over_tag.d.next = self.loss.q.val().tag;
        self.over.next = bits::<64>(self.is_over.q.val()) << self.over_tag.q.val();

        self.kept.next = self.unsent.q.val()
            & !(bits::<64>(
                self.sending.val().sealing
                    && self.sending.val().opcode != Opcode::Read
                    && self.sending.val().opcode != Opcode::Response,
            ) << self.sending.val().tag);
        if self.drained.val() {
            self.kept.next = 0.into();
        }
        self.unsent.d.next = self.kept.val()
            | (bits::<64>(self.order_valid.val() && self.order.val().is_write)
                << self.order.val().tag);
        self.granted.next = self.unsent.q.val();
    }
}
