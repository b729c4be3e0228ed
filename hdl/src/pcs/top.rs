//! The plain PCS.

use super::{Decoder, Encoder, RxInterface, TxInterface};
use crate::Config;
use crate::prelude::*;
use crate::wire::LOCAL_FAULT_PAYLOAD;

/// A 10GBASE-R PCS, between a 64-bit XGMII and a transceiver.
///
/// Latency: 2 cycles each way. The two directions share nothing, and each has its own clock.
/// Back-pressure: only the gearbox's pauses, which hold a whole direction. Bad input: a word or block
/// that is illegal or out of place becomes eight errors; without lock the MAC gets local faults.
#[derive(Default, LogicBlock, Settle)]
pub struct Pcs {
    pub tx_clk: Signal<In, Clock>,
    /// While this is high, local faults are sent. The first word after it is scrambled from all ones.
    pub tx_rst: Signal<In, bool>,
    pub rx_clk: Signal<In, Clock>,
    pub rx_rst: Signal<In, bool>,
    pub xgmii_txd: Signal<In, Word<64>>,
    pub xgmii_txc: Signal<In, Word<8>>,
    /// The word on `xgmii_txd` is taken in this cycle. It follows `serdes_tx_ready` with no delay.
    pub xgmii_tx_ready: Signal<Out, bool>,
    pub xgmii_rxd: Signal<Out, Word<64>>,
    pub xgmii_rxc: Signal<Out, Word<8>>,
    /// `xgmii_rxd` holds a word. It is low for one cycle after each pause of a good signal.
    pub xgmii_rx_valid: Signal<Out, bool>,
    pub serdes_tx_data: Signal<Out, Word<64>>,
    pub serdes_tx_hdr: Signal<Out, Word<2>>,
    /// The gearbox takes the block on `serdes_tx_data` in this cycle.
    pub serdes_tx_ready: Signal<In, bool>,
    pub serdes_rx_data: Signal<In, Word<64>>,
    pub serdes_rx_hdr: Signal<In, Word<2>>,
    /// `serdes_rx_data` holds a block.
    pub serdes_rx_valid: Signal<In, bool>,
    pub serdes_rx_bitslip: Signal<Out, bool>,
    pub rx_block_lock: Signal<Out, bool>,
    pub rx_high_ber: Signal<Out, bool>,
    /// There is lock, the error ratio is low, and the signal isn't frozen.
    pub rx_status: Signal<Out, bool>,
    pub cfg_tx_prbs31: Signal<In, bool>,
    pub cfg_rx_prbs31: Signal<In, bool>,
    /// A pulse for each event: the first on `tx_clk`, the others on `rx_clk`.
    pub stat_underruns: Signal<Out, bool>,
    pub stat_bad_blocks: Signal<Out, bool>,
    pub stat_prbs31_errors: Signal<Out, bool>,
    encoder: Encoder,
    payload: Reg<Word<64>>,
    is_data: Reg<bool>,
    /// No word has been taken since reset.
    empty: Reg<bool>,
    tx_if: TxInterface,
    rx_if: RxInterface,
    decoder: Decoder,
}

pins!(Pcs: tx_clk, tx_rst, rx_clk, rx_rst, xgmii_txd, xgmii_txc, xgmii_tx_ready, xgmii_rxd,
    xgmii_rxc, xgmii_rx_valid, serdes_tx_data, serdes_tx_hdr, serdes_tx_ready, serdes_rx_data,
    serdes_rx_hdr, serdes_rx_valid, serdes_rx_bitslip, rx_block_lock, rx_high_ber, rx_status,
    cfg_tx_prbs31, cfg_rx_prbs31, stat_underruns, stat_bad_blocks, stat_prbs31_errors);

impl Pcs {
    /// A PCS with the gearbox, bit order, test pattern and error monitor that `config` gives it.
    pub fn new(config: &Config) -> Self {
        Self {
            encoder: Encoder::new(),
            tx_if: TxInterface::new(config),
            rx_if: RxInterface::new(config),
            ..Self::default()
        }
    }
}

impl Logic for Pcs {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, tx_clk, payload, is_data, empty);
        clock!(self, tx_clk, encoder, tx_if);
        self.xgmii_tx_ready.next = self.tx_if.ready.val();
        self.encoder.reset.next = self.tx_rst.val();
        self.encoder.enable.next = self.tx_if.ready.val();
        self.encoder.take.next = true;
        self.encoder.txd.next = self.xgmii_txd.val();
        self.encoder.txc.next = self.xgmii_txc.val();
        self.stat_underruns.next = self.encoder.underrun.val();
        self.empty.d.next = self.tx_rst.val() || (self.empty.q.val() && !self.tx_if.ready.val());
        if self.tx_rst.val() {
            self.payload.d.next = LOCAL_FAULT_PAYLOAD.into();
            self.is_data.d.next = false;
        } else if self.tx_if.ready.val() {
            self.payload.d.next = self.encoder.payload.val();
            self.is_data.d.next = self.encoder.is_data.val();
        }
        self.tx_if.restart.next = self.empty.q.val() && !self.tx_rst.val();
        self.tx_if.prbs31.next = self.cfg_tx_prbs31.val();
        self.tx_if.payload.next = self.payload.q.val();
        self.tx_if.is_data.next = self.is_data.q.val();
        self.tx_if.error.next = self.encoder.error.val();
        self.tx_if.serdes_ready.next = self.serdes_tx_ready.val();
        self.serdes_tx_data.next = self.tx_if.serdes_data.val();
        self.serdes_tx_hdr.next = self.tx_if.serdes_hdr.val();

        clock!(self, rx_clk, rx_if, decoder);
        self.rx_if.reset.next = self.rx_rst.val();
        self.rx_if.prbs31.next = self.cfg_rx_prbs31.val();
        self.rx_if.serdes_data.next = self.serdes_rx_data.val();
        self.rx_if.serdes_hdr.next = self.serdes_rx_hdr.val();
        self.rx_if.serdes_valid.next = self.serdes_rx_valid.val();
        self.serdes_rx_bitslip.next = self.rx_if.serdes_bitslip.val();
        self.rx_block_lock.next = self.rx_if.status.val().lock;
        self.rx_high_ber.next = self.rx_if.status.val().high_ber;
        self.rx_status.next = self.rx_if.status.val().good;
        self.stat_prbs31_errors.next = self.rx_if.status.val().prbs31_error;
        self.decoder.fault.next = !self.rx_if.status.val().good;
        self.decoder.enable.next = self.rx_if.valid.val();
        self.decoder.header.next = self.rx_if.header.val();
        self.decoder.arriving.next = self.rx_if.arriving.val();
        self.decoder.payload.next = self.rx_if.payload.val();
        self.stat_bad_blocks.next = self.decoder.bad_block.val();
        self.decoder.skip.next = false;
        self.decoder.spoil.next = false;
        self.decoder.is_memory.next = false;
        self.decoder.greeted.next = false;
        self.xgmii_rxd.next = self.decoder.rxd.val();
        self.xgmii_rxc.next = self.decoder.rxc.val();
        self.xgmii_rx_valid.next = self.decoder.valid.val();
    }
}
