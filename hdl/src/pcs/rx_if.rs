//! Everything between the transceiver and a descrambled block.

use super::ber_monitor::BerMonitor;
use super::block_lock::BlockLock;
use super::descrambler::Descrambler;
use super::freeze::Freeze;
use super::gearbox::Unpacker;
use super::mirror::Mirror;
use super::prbs::PrbsChecker;
use crate::Config;
use crate::common::optional;
use crate::prelude::*;
use crate::wire::Coded;

layout! {
    /// What a receiver makes of its signal.
    pub struct LineStatus {
        lock: bool,
        high_ber: bool,
        /// There is lock, the error ratio is low, and the signal isn't frozen.
        good: bool,
        /// One pulse for each error in the test pattern.
        prbs31_error: bool,
    }
}

/// Block lock, the error monitor and the descrambler and, as the configuration has them, the bit
/// order, the gearbox, the test for a frozen signal and the pattern's checker.
///
/// Latency: none to `arriving`, but the gearbox's. There is no lock while the pattern is checked.
#[derive(Default, LogicBlock, Settle)]
pub struct RxInterface {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub prbs31: Signal<In, bool>,
    pub serdes_data: Signal<In, Word<64>>,
    pub serdes_hdr: Signal<In, Word<2>>,
    pub serdes_valid: Signal<In, bool>,
    pub serdes_bitslip: Signal<Out, bool>,
    /// A block is coming in.
    pub valid: Signal<Out, bool>,
    pub header: Signal<Out, Word<2>>,
    pub arriving: Signal<Out, Word<64>>,
    /// The last block that came in.
    pub payload: Signal<Out, Word<64>>,
    pub status: Signal<Out, LineStatus>,
    mirror: Vec<Mirror>,
    unpacker: Vec<Unpacker>,
    block_lock: BlockLock,
    ber_monitor: BerMonitor,
    freeze: Vec<Freeze>,
    checker: Vec<PrbsChecker>,
    descrambler: Descrambler,
    /// What leaves each stage.
    received: Signal<Local, Coded>,
    ordered: Signal<Local, Coded>,
    block: Signal<Local, Coded>,
    present: Signal<Local, bool>,
    scrambled: Signal<Local, Word<64>>,
    frozen: Signal<Local, bool>,
    unlocks: Signal<Local, bool>,
}

impl RxInterface {
    pub fn new(config: &Config) -> Self {
        Self {
            mirror: optional(config.bit_reverse, Default::default),
            unpacker: optional(config.gearbox, Default::default),
            ber_monitor: BerMonitor::new(config),
            freeze: optional(config.link_faults, Default::default),
            checker: optional(config.prbs31, Default::default),
            ..Self::default()
        }
    }
}

impl Logic for RxInterface {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, block_lock, ber_monitor, descrambler);
        self.received.next.header = self.serdes_hdr.val();
        self.received.next.payload = self.serdes_data.val();
        self.ordered.next = self.received.val();
        for i in 0..self.mirror.len() {
            self.mirror[i].block.next = self.received.val();
            self.ordered.next = self.mirror[i].image.val();
        }
        self.block.next = self.ordered.val();
        self.present.next = self.serdes_valid.val();
        self.serdes_bitslip.next = self.block_lock.slip.val();
        for i in 0..self.unpacker.len() {
            clock!(self, clock, unpacker[i]);
            self.unpacker[i].word.next = self.ordered.val().payload;
            self.unpacker[i].enable.next = self.serdes_valid.val();
            self.unpacker[i].slip.next = self.block_lock.slip.val();
            self.block.next = self.unpacker[i].block.val();
            self.present.next = self.unpacker[i].valid.val();
            self.serdes_bitslip.next = false;
        }

        self.scrambled.next = self.block.val().payload;
        self.descrambler.enable.next = self.present.val();
        self.descrambler.data.next = self.scrambled.val();
        self.valid.next = self.present.val();
        self.header.next = self.block.val().header;
        self.arriving.next = self.descrambler.arriving.val();
        self.payload.next = self.descrambler.payload.val();

        self.unlocks.next = self.reset.val();
        self.block_lock.enable.next = self.present.val();
        self.block_lock.header.next = self.block.val().header;
        self.ber_monitor.lock.next = self.block_lock.lock.val();
        self.ber_monitor.enable.next = self.present.val();
        self.ber_monitor.header.next = self.block.val().header;
        self.frozen.next = false;
        for i in 0..self.freeze.len() {
            clock!(self, clock, freeze[i]);
            self.freeze[i].enable.next = self.present.val();
            self.freeze[i].sample.next = self.scrambled.val().get_bits::<8>(0);
            self.frozen.next = self.freeze[i].frozen.val();
        }
        self.status.next.lock = self.block_lock.lock.val();
        self.status.next.high_ber = self.ber_monitor.high_ber.val();
        self.status.next.good =
            self.block_lock.lock.val() && !self.ber_monitor.high_ber.val() && !self.frozen.val();
        self.status.next.prbs31_error = false;
        for i in 0..self.checker.len() {
            clock!(self, clock, checker[i]);
            self.checker[i].reset.next = self.reset.val() || !self.prbs31.val();
            self.checker[i].enable.next = self.present.val();
            self.checker[i].block.next = self.block.val();
            self.unlocks.next = self.reset.val() || self.prbs31.val();
            self.status.next.prbs31_error = self.checker[i].error.val();
        }
        self.block_lock.reset.next = self.unlocks.val();
    }
}
