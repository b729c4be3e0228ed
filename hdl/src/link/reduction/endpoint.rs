//! A node's end of its link, as reductions see it.

use super::credit_port::{CreditPort, Heard};
use super::message_mux::MessageMux;
use super::packer::{Job, Packer, Supply};
use super::unpacker::{Incoming, Unpacker};
use crate::Config;
use crate::common::many;
use crate::prelude::*;
use crate::wire::{Beat, GroupCredit, Short};

bus! {
    /// Where reductions stand between a [`Lane`](crate::link::Lane) and its other, *native* user.
    pub struct Tap / TapSide {
        link_up: In = bool,
        /// The node on this link.
        member: In = Word<10>,
        rx_valid: In = bool,
        rx: In = Beat,
        rx_broken: In = bool,
        rx_short_valid: In = bool,
        rx_short: In = Short,
        /// Streams: the native user's beats, all beats, and one-block messages to add to its own.
        native_valid: In = bool,
        native_ready: Out = bool,
        native: In = Beat,
        tx_valid: Out = bool,
        tx_ready: In = bool,
        tx: Out = Beat,
        tx_short_valid: Out = bool,
        tx_short_ready: In = bool,
        tx_short: Out = Short,
        /// A native beat waits for a reduction's chunk.
        delays: Out = bool,
        /// A chunk came damaged; one is being sent again.
        crc_error: Out = bool,
        repeats: Out = bool,
    }
}

/// Sends and receives the chunks and credits of all groups on one link.
///
/// It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct ReductionEndpoint {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tap: Tap,
    pub incoming: Signal<Out, Incoming>,
    pub data: Signal<Out, Word<64>>,
    pub heard: Signal<Out, Heard>,
    /// One of each for each group.
    pub credits: Vec<Sink<GroupCredit>>,
    pub jobs: Vec<Sink<Job>>,
    pub sending: Signal<Out, Word<8>>,
    pub supply: Supply,
    /// For a native user that shares the supply; [`MessageMux`] explains them.
    pub is_building: Signal<Out, bool>,
    pub is_committed: Signal<In, bool>,
    pub bars: Signal<Out, bool>,
    unpacker: Unpacker,
    packer: Packer,
    message_mux: MessageMux,
    credit_port: CreditPort,
}

impl ReductionEndpoint {
    pub fn new(config: &Config) -> Self {
        Self {
            credits: many(config.groups),
            jobs: many(config.groups),
            unpacker: Unpacker::new(config, true),
            packer: Packer::new(config),
            credit_port: CreditPort::new(config, true),
            ..Self::default()
        }
    }
}

impl Logic for ReductionEndpoint {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, unpacker, packer, message_mux, credit_port);
        self.unpacker.reset.next = self.reset.val();
        self.unpacker.member.next = self.tap.member.val();
        self.unpacker.beat_valid.next = self.tap.rx_valid.val();
        self.unpacker.beat.next = self.tap.rx.val();
        self.unpacker.broken.next = self.tap.rx_broken.val();
        self.tap.crc_error.next = self.unpacker.crc_error.val();
        self.incoming.next = self.unpacker.incoming.val();
        self.data.next = self.unpacker.data.val();
        self.unpacker.has_branch.next = false;

        for g in 0..self.jobs.len() {
            Sink::<Job>::link(&mut self.jobs[g], &mut self.packer.jobs[g]);
            Sink::<GroupCredit>::link(&mut self.credits[g], &mut self.credit_port.credits[g]);
        }
        self.credit_port.reset.next = self.reset.val();
        self.credit_port.short_valid.next = self.tap.rx_short_valid.val();
        self.credit_port.short.next = self.tap.rx_short.val();
        self.heard.next = self.credit_port.heard.val();
        self.tap.tx_short_valid.next = self.credit_port.out.valid.val();
        self.tap.tx_short.next = self.credit_port.out.data.val();
        self.credit_port.out.ready.next = self.tap.tx_short_ready.val();

        self.packer.reset.next = self.reset.val();
        self.packer.member.next = self.tap.member.val();
        self.packer.may_start.next = self.message_mux.may_start.val();
        self.sending.next = self.packer.sending.val();
        self.is_building.next = self.packer.is_building.val();
        self.tap.repeats.next = self.packer.repeats.val();
        Supply::link(&mut self.supply, &mut self.packer.supply);
        Source::<Beat>::join(&mut self.packer.out, &mut self.message_mux.packed);

        self.message_mux.reset.next = self.reset.val();
        self.message_mux.wants.next = self.packer.wants.val();
        self.message_mux.is_building.next = self.packer.is_building.val();
        self.message_mux.is_committed.next = self.is_committed.val();
        self.bars.next = self.message_mux.bars.val();
        self.message_mux.native.valid.next = self.tap.native_valid.val();
        self.message_mux.native.data.next = self.tap.native.val();
        self.tap.native_ready.next = self.message_mux.native.ready.val();
        self.tap.tx_valid.next = self.message_mux.out.valid.val();
        self.tap.tx.next = self.message_mux.out.data.val();
        self.message_mux.out.ready.next = self.tap.tx_ready.val();
        self.tap.delays.next = self.message_mux.delays.val();
    }
}
