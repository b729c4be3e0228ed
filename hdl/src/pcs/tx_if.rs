//! Everything between a coded block and the transceiver.

use super::gearbox::Packer;
use super::mirror::Mirror;
use super::prbs::PrbsGenerator;
use super::scrambler::Scrambler;
use crate::Config;
use crate::common::optional;
use crate::prelude::*;
use crate::wire::Coded;

/// The scrambler and, as the configuration has them, the test pattern, the gearbox and the bit order.
///
/// Latency: 1 cycle, and the gearbox's. Back-pressure: the pauses of that gearbox or the transceiver's.
#[derive(Default, LogicBlock, Settle)]
pub struct TxInterface {
    pub clock: Signal<In, Clock>,
    /// Makes the scrambler's state all ones.
    pub restart: Signal<In, bool>,
    pub prbs31: Signal<In, bool>,
    pub payload: Signal<In, Word<64>>,
    pub is_data: Signal<In, bool>,
    /// Sends the error block instead.
    pub error: Signal<In, bool>,
    /// The block is taken in this cycle.
    pub ready: Signal<Out, bool>,
    pub serdes_data: Signal<Out, Word<64>>,
    pub serdes_hdr: Signal<Out, Word<2>>,
    pub serdes_ready: Signal<In, bool>,
    scrambler: Scrambler,
    generator: Vec<PrbsGenerator>,
    testing: Vec<Reg<bool>>,
    packer: Vec<Packer>,
    mirror: Vec<Mirror>,
    advance: Signal<Local, bool>,
    /// What leaves each stage.
    chosen: Signal<Local, Coded>,
    geared: Signal<Local, Coded>,
    ordered: Signal<Local, Coded>,
}

impl TxInterface {
    pub fn new(config: &Config) -> Self {
        Self {
            generator: optional(config.prbs31, Default::default),
            testing: optional(config.prbs31, Default::default),
            packer: optional(config.gearbox, Default::default),
            mirror: optional(config.bit_reverse, Default::default),
            ..Self::default()
        }
    }
}

impl Logic for TxInterface {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, scrambler);
        self.advance.next = self.serdes_ready.val();
        for i in 0..self.packer.len() {
            self.advance.next = self.packer[i].ready.val();
        }
        self.ready.next = self.advance.val();
        self.scrambler.reset.next = self.restart.val();
        self.scrambler.enable.next = self.advance.val();
        self.scrambler.payload.next = self.payload.val();
        self.scrambler.is_data.next = self.is_data.val();
        self.scrambler.error.next = self.error.val();

        self.chosen.next.header = self.scrambler.header.val();
        self.chosen.next.payload = self.scrambler.data.val();
        for i in 0..self.generator.len() {
            dff_setup!(self, clock, testing[i]);
            clock!(self, clock, generator[i]);
            self.testing[i].d.next = self.prbs31.val();
            self.generator[i].reset.next = !self.testing[i].q.val();
            self.generator[i].enable.next = self.advance.val();
            if self.testing[i].q.val() {
                self.chosen.next = self.generator[i].block.val();
            }
        }
        self.geared.next = self.chosen.val();
        for i in 0..self.packer.len() {
            clock!(self, clock, packer[i]);
            self.packer[i].block.next = self.chosen.val();
            self.packer[i].enable.next = self.serdes_ready.val();
            self.geared.next.header = 0.into();
            self.geared.next.payload = self.packer[i].word.val();
        }
        self.ordered.next = self.geared.val();
        for i in 0..self.mirror.len() {
            self.mirror[i].block.next = self.geared.val();
            self.ordered.next = self.mirror[i].image.val();
        }
        self.serdes_hdr.next = self.ordered.val().header;
        self.serdes_data.next = self.ordered.val().payload;
    }
}
