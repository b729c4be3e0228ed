//! The PHY.

use super::adapter::{RxFrameFifo, TxFrameFifo};
use super::elastic::Elastic;
use super::fault_inserter::FaultInserter;
use super::faults::Faults;
use super::lanes::Endpoint;
use super::negotiation::{Admission, Negotiation, NegotiationTx};
use super::receiver::Receiver;
use super::shaper::Shaper;
use super::transmitter::Transmitter;
use super::{BridgePins, PhyLane, PortPins};
use crate::Config;
use crate::common::optional;
use crate::pcs::{Decoder, Encoder, LineStatus, RxInterface, TxInterface};
use crate::prelude::*;
use crate::wire::{LaneDownReason, LinkRole, SettingsProbe, Short, XgmiiWord};

/// Cycles from a memory block being taken on one lane to its being shown on the far one, with one
/// clock, no gearbox and no cable.
pub const LANE_LATENCY: usize = 3;

/// A 10GBASE-R PCS with a memory lane, whose blocks preempt the MAC's frames. Everything is on `clk`
/// but, with `crossing`, the `serdes_rx_` pins.
///
/// Latency: a beat or one-block message is on `serdes_tx_data` 2 cycles after it is taken, and on the
/// lane 1 cycle after it is on `serdes_rx_data`. A frame's word takes 2 cycles each way. The crossing,
/// the gearbox and the adapter add their own. [`super::Lane`] has the rules for back-pressure and errors.
///
/// Synthesis drops the encoder if the XGMII inputs are a constant idle, and the decoder if the XGMII
/// outputs and `stat_bad_blocks` are unused.
#[derive(Default, LogicBlock, Settle)]
pub struct Phy {
    pub clk: Signal<In, Clock>,
    pub rst: Signal<In, bool>,
    pub pins: PortPins,
    pub lane: PhyLane,
    /// A node has one, and so has each PHY of a switch with uplinks.
    pub(crate) admission: Vec<Admission>,
    /// A node and an uplink have one. The `last` beat on its lane is the /MT/ with which a switch withdraws a chunk.
    pub(crate) rx_withdrawn: Vec<Signal<Out, bool>>,
    /// A node has one. The payload of the block that its lane shows in the next cycle, if that shows any.
    pub(crate) rx_upcoming: Vec<Signal<Out, Word<64>>>,
    /// A switch with a bridge has one. The lane is up, and the far end keeps credits for frames.
    pub(crate) frame_credits: Vec<Signal<Out, bool>>,
    /// The bridge's side of the frames, which takes the place of the XGMII pins.
    pub(crate) bridge: Vec<BridgePins>,
    tx_fifo: Vec<TxFrameFifo>,
    endpoint: Vec<Endpoint>,
    encoder: Encoder,
    fault_inserter: Vec<FaultInserter>,
    shaper: Shaper,
    transmitter: Transmitter,
    tx_if: TxInterface,
    rx_if: RxInterface,
    elastic: Vec<Elastic>,
    receiver: Receiver,
    negotiation: Negotiation,
    faults: Vec<Faults>,
    decoder: Decoder,
    rx_fifo: Vec<RxFrameFifo>,
    crosses: Param<bool>,
    /// The word to send: the MAC's, behind the adapter, and behind the lanes. Whether the last two are taken.
    mac_word: Signal<Local, XgmiiWord>,
    fed: Signal<Local, XgmiiWord>,
    word: Signal<Local, XgmiiWord>,
    fed_ready: Signal<Local, bool>,
    word_ready: Signal<Local, bool>,
    overflow: Signal<Local, bool>,
    /// The one-block message to send, behind the lanes' credits.
    short_valid: Signal<Local, bool>,
    short: Signal<Local, Short>,
    /// The MAC's word as a block, behind the answer to a link fault.
    failing: Signal<Local, bool>,
    frame_payload: Signal<Local, Word<64>>,
    frame_is_data: Signal<Local, bool>,
    frame_flags: Signal<Local, Word<8>>,
    frame_error: Signal<Local, bool>,
    in_frame: Signal<Local, bool>,
    /// What keeps the lane down.
    local_fault: Signal<Local, bool>,
    remote_fault: Signal<Local, bool>,
    refusal: Signal<Local, LaneDownReason>,
    /// What is received, behind the crossing.
    valid: Signal<Local, bool>,
    header: Signal<Local, Word<2>>,
    arriving: Signal<Local, Word<64>>,
    payload: Signal<Local, Word<64>>,
    line: Signal<Local, LineStatus>,
    /// It is a greeting or a link probe.
    is_negotiation: Signal<Local, bool>,
    /// The received word, before and behind the lanes or the adapter.
    decoded: Signal<Local, XgmiiWord>,
    delivered: Signal<Local, XgmiiWord>,
}

pins!(Phy: clk, rst, pins, lane);

impl Phy {
    /// A PHY with the parts that `config` gives it.
    pub fn new(config: &Config) -> Self {
        Self::with_role(config, LinkRole::Phy)
    }

    /// The same as the port of a node or a switch, whose settings the far end must suit.
    pub(crate) fn with_role(config: &Config, role: LinkRole) -> Self {
        let (buffer, longest) = (config.frame_buffer, config.longest_frame());
        Self {
            tx_fifo: optional(longest.is_some(), || TxFrameFifo::new(buffer)),
            endpoint: optional(config.bridge, || Endpoint::new(config)),
            // The lanes replay whole frames themselves.
            rx_fifo: (longest.filter(|_| !config.bridge).into_iter())
                .map(|longest| RxFrameFifo::new(buffer, longest))
                .collect(),
            ..Self::without_mac(config, role)
        }
    }

    /// The same as an uplink, which is no port of a bridge.
    pub(crate) fn of_uplink(config: &Config) -> Self {
        let config = &config.of_uplink();
        Self {
            rx_withdrawn: optional(true, Signal::default),
            negotiation: Negotiation::with_settings(config, SettingsProbe::of_uplink(config)),
            ..Self::with_role(config, LinkRole::Switch)
        }
    }

    /// The same without the parts that serve a MAC, for a bridge that stands in its place.
    pub(crate) fn without_mac(config: &Config, role: LinkRole) -> Self {
        let is_node = matches!(role, LinkRole::Node | LinkRole::DirectNode);
        let is_tiered = role == LinkRole::Switch && config.uplinks > 0;
        Self {
            frame_credits: optional(config.bridge && role == LinkRole::Switch, Signal::default),
            bridge: optional(config.bridge && role == LinkRole::Switch, BridgePins::default),
            admission: optional(is_node || is_tiered, Admission::default),
            fault_inserter: optional(config.link_faults, FaultInserter::default),
            crosses: Param::new(config.crossing),
            rx_withdrawn: optional(is_node, Signal::default),
            rx_upcoming: optional(is_node, Signal::default),
            encoder: Encoder::new(),
            shaper: Shaper::new(config),
            transmitter: Transmitter::new(config),
            tx_if: TxInterface::new(config),
            rx_if: RxInterface::new(config),
            negotiation: Negotiation::new(config, role),
            elastic: optional(config.crossing, || Elastic::new(config)),
            faults: optional(config.link_faults, Faults::default),
            ..Self::default()
        }
    }
}

impl Logic for Phy {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clk, encoder, shaper, transmitter, tx_if, receiver, decoder);
        clock!(self, clk, negotiation);

        // From the MAC.
        self.mac_word.next.data = self.pins.xgmii_txd.val();
        self.mac_word.next.flags = self.pins.xgmii_txc.val();
        for i in 0..self.bridge.len() {
            self.mac_word.next.data = self.bridge[i].txd.val();
            self.mac_word.next.flags = self.bridge[i].txc.val();
        }
        self.fed.next = self.mac_word.val();
        self.word_ready.next = self.transmitter.frame_ready.val() || self.shaper.absorbed.val();
        self.fed_ready.next = self.word_ready.val();
        for i in 0..self.endpoint.len() {
            self.fed_ready.next = self.endpoint[i].mac_tx_ready.val();
        }
        self.overflow.next = false;
        self.pins.xgmii_tx_ready.next = self.fed_ready.val();
        self.pins.xgmii_tx_hold.next = false;
        self.pins.stat_underruns.next = self.encoder.underrun.val();
        for i in 0..self.tx_fifo.len() {
            clock!(self, clk, tx_fifo[i]);
            self.tx_fifo[i].reset.next = self.rst.val();
            self.tx_fifo[i].mac.next = self.mac_word.val();
            self.tx_fifo[i].link_ready.next = self.fed_ready.val();
            self.fed.next = self.tx_fifo[i].link.val();
            self.overflow.next = self.tx_fifo[i].dropped.val();
            self.pins.xgmii_tx_ready.next = true;
            self.pins.xgmii_tx_hold.next = self.tx_fifo[i].hold.val();
            self.pins.stat_underruns.next = self.tx_fifo[i].underrun.val();
        }
        self.word.next = self.fed.val();
        self.pins.queue_next.next = 0.into();
        for i in 0..self.endpoint.len() {
            clock!(self, clk, endpoint[i]);
            self.endpoint[i].reset.next = self.rst.val();
            self.endpoint[i].low_weight.next = self.pins.cfg_low_weight.val();
            self.endpoint[i].high_weight.next = self.pins.cfg_high_weight.val();
            self.endpoint[i].waiting.next = self.pins.queue_waiting.val();
            self.endpoint[i].take.next = self.pins.queue_take.val();
            self.pins.queue_next.next = self.endpoint[i].turn.val();
            self.endpoint[i].mac_tx.next = self.fed.val();
            self.endpoint[i].link_tx_ready.next = self.word_ready.val();
            self.word.next = self.endpoint[i].link_tx.val();
        }
        self.encoder.reset.next = self.rst.val();
        self.encoder.enable.next = self.tx_if.ready.val();
        self.encoder.take.next = self.transmitter.frame_ready.val();
        self.encoder.txd.next = self.word.val().data;
        self.encoder.txc.next = self.word.val().flags;
        self.shaper.reset.next = self.rst.val();
        self.shaper.enable.next = self.tx_if.ready.val();
        self.shaper.share.next = self.pins.cfg_frame_share.val();
        self.shaper.flags.next = self.word.val().flags;
        self.shaper.taken.next = self.transmitter.frame_ready.val();
        self.shaper.in_frame.next = self.encoder.in_frame.val();

        // The choice of each block.
        self.transmitter.reset.next = self.rst.val();
        self.transmitter.enable.next = self.tx_if.ready.val();
        self.transmitter.heard.next = self.negotiation.progress.val().heard;
        self.transmitter.up.next = self.negotiation.progress.val().up;
        self.transmitter.frames_first.next = self.shaper.frames_first.val();
        self.transmitter.tick.next = self.lane.tick.val();
        self.transmitter.message.valid.next = self.lane.tx_message_valid.val();
        self.transmitter.message.data.next = self.lane.tx_message.val();
        self.lane.tx_message_ready.next = self.transmitter.message.ready.val();
        self.short_valid.next = self.lane.tx_short_valid.val();
        self.short.next = self.lane.tx_short.val();
        self.lane.tx_short_ready.next = self.transmitter.short.ready.val();
        for i in 0..self.endpoint.len() {
            self.endpoint[i].shorts.link_up.next = self.negotiation.frame_credits.val();
            self.endpoint[i].shorts.user_valid.next = self.lane.tx_short_valid.val();
            self.endpoint[i].shorts.user.next = self.lane.tx_short.val();
            self.lane.tx_short_ready.next = self.endpoint[i].shorts.user_ready.val();
            self.endpoint[i].shorts.beat_valid.next = self.lane.tx_message_valid.val();
            self.short_valid.next = self.endpoint[i].shorts.tx_valid.val();
            self.short.next = self.endpoint[i].shorts.tx.val();
            self.endpoint[i].shorts.tx_ready.next = self.transmitter.short.ready.val();
            self.endpoint[i].shorts.rx_valid.next = self.receiver.short_valid.val();
            self.endpoint[i].shorts.rx.next = self.receiver.short.val();
        }
        self.transmitter.short.valid.next = self.short_valid.val();
        self.transmitter.short.data.next = self.short.val();
        NegotiationTx::join(&mut self.negotiation.tx, &mut self.transmitter.negotiation);
        self.failing.next = false;
        self.frame_payload.next = self.encoder.payload.val();
        self.frame_is_data.next = self.encoder.is_data.val();
        self.frame_flags.next = self.word.val().flags;
        self.in_frame.next = self.encoder.in_frame.val();
        self.frame_error.next = self.encoder.error.val();
        self.pins.stat_preemptions.next = self.transmitter.preemption.val();
        self.pins.stat_tx_drops.next = self.overflow.val();
        for i in 0..self.fault_inserter.len() {
            clock!(self, clk, fault_inserter[i]);
            self.fault_inserter[i].reset.next = self.rst.val();
            self.fault_inserter[i].enable.next = self.tx_if.ready.val();
            self.fault_inserter[i].local_fault.next = self.faults[i].local_fault.val();
            self.fault_inserter[i].remote_fault.next = self.faults[i].remote_fault.val();
            self.fault_inserter[i].heard.next = self.negotiation.progress.val().heard;
            self.fault_inserter[i].word.next = self.word.val();
            self.fault_inserter[i].in_frame.next = self.encoder.in_frame.val();
            if self.fault_inserter[i].mute.val() {
                self.frame_payload.next = self.fault_inserter[i].payload.val();
                self.frame_is_data.next = false;
                self.frame_flags.next = 0xFF.into();
                self.in_frame.next = false;
            }
            self.failing.next = self.fault_inserter[i].failing.val();
            self.frame_error.next = self.encoder.error.val() && !self.fault_inserter[i].muted.val();
            self.pins.stat_tx_drops.next =
                self.overflow.val() || self.fault_inserter[i].dropped.val();
        }
        self.transmitter.failing.next = self.failing.val();
        self.transmitter.frame_payload.next = self.frame_payload.val();
        self.transmitter.frame_is_data.next = self.frame_is_data.val();
        self.transmitter.frame_flags.next = self.frame_flags.val();
        self.transmitter.in_frame.next = self.in_frame.val();
        self.tx_if.error.next = self.frame_error.val();

        // To the transceiver. The scrambler runs on through a reset, so that the far end can read of it.
        self.tx_if.restart.next = false;
        self.tx_if.prbs31.next = self.pins.cfg_tx_prbs31.val();
        self.tx_if.payload.next = self.transmitter.payload.val();
        self.tx_if.is_data.next = self.transmitter.is_data.val();
        self.tx_if.serdes_ready.next = self.pins.serdes_tx_ready.val();
        self.pins.serdes_tx_data.next = self.tx_if.serdes_data.val();
        self.pins.serdes_tx_hdr.next = self.tx_if.serdes_hdr.val();

        // From the transceiver.
        if !self.crosses.val() {
            clock!(self, clk, rx_if);
            self.rx_if.reset.next = self.rst.val();
            self.rx_if.prbs31.next = self.pins.cfg_rx_prbs31.val();
        }
        self.rx_if.serdes_data.next = self.pins.serdes_rx_data.val();
        self.rx_if.serdes_hdr.next = self.pins.serdes_rx_hdr.val();
        self.rx_if.serdes_valid.next = self.pins.serdes_rx_valid.val();
        self.pins.serdes_rx_bitslip.next = self.rx_if.serdes_bitslip.val();
        self.valid.next = self.rx_if.valid.val();
        self.header.next = self.rx_if.header.val();
        self.arriving.next = self.rx_if.arriving.val();
        self.payload.next = self.rx_if.payload.val();
        self.line.next = self.rx_if.status.val();
        for i in 0..self.elastic.len() {
            clock!(self, clk, elastic[i]);
            self.rx_if.clock.next = self.pins.rx_clk.val();
            self.rx_if.reset.next = self.pins.rx_rst.val() || self.elastic[i].rx_reset.val();
            self.rx_if.prbs31.next = self.elastic[i].rx_prbs31.val();
            self.elastic[i].rx_clock.next = self.pins.rx_clk.val();
            self.elastic[i].rx_valid.next = self.rx_if.valid.val();
            self.elastic[i].rx_header.next = self.rx_if.header.val();
            self.elastic[i].rx_payload.next = self.rx_if.arriving.val();
            self.elastic[i].rx_status.next = self.rx_if.status.val();
            self.elastic[i].reset.next = self.rst.val();
            self.elastic[i].prbs31.next = self.pins.cfg_rx_prbs31.val();
            self.elastic[i].greeted.next = self.negotiation.progress.val().up;
            self.valid.next = self.elastic[i].valid.val();
            self.header.next = self.elastic[i].header.val();
            self.arriving.next = self.elastic[i].arriving.val();
            self.payload.next = self.elastic[i].payload.val();
            self.line.next = self.elastic[i].status.val();
        }
        self.pins.rx_block_lock.next = self.line.val().lock;
        self.pins.rx_high_ber.next = self.line.val().high_ber;
        self.pins.stat_prbs31_errors.next = self.line.val().prbs31_error;

        // To the memory lane.
        self.receiver.reset.next = self.rst.val();
        self.receiver.accepted.next = self.negotiation.progress.val().accepted;
        self.receiver.tick.next = self.lane.tick.val();
        self.receiver.valid.next = self.valid.val();
        self.receiver.header.next = self.header.val();
        self.receiver.arriving.next = self.arriving.val();
        self.receiver.payload.next = self.payload.val();
        self.lane.rx_message_valid.next = self.receiver.message_valid.val();
        self.lane.rx_message.next = self.receiver.message.val();
        self.lane.rx_broken.next = self.receiver.broken.val();
        for i in 0..self.rx_withdrawn.len() {
            self.rx_withdrawn[i].next = self.receiver.is_withdrawal.val();
        }
        for i in 0..self.rx_upcoming.len() {
            self.rx_upcoming[i].next = self.arriving.val();
        }
        self.lane.rx_short_valid.next = self.receiver.short_valid.val();
        self.lane.rx_short.next = self.receiver.short.val();

        // The state of the link.
        self.negotiation.reset.next = self.rst.val();
        self.negotiation.lock.next = self.line.val().good;
        self.local_fault.next = false;
        self.remote_fault.next = false;
        self.negotiation.port_number.next = self.lane.port_number.val();
        self.negotiation.rx.payload.next = self.payload.val();
        self.negotiation.rx.is_control.next = self.receiver.is_control.val();
        self.negotiation.rx.is_any_greeting.next = self.receiver.is_any_greeting.val();
        self.negotiation.rx.is_greeting.next = self.receiver.is_greeting.val();
        self.negotiation.rx.is_probe.next = self.receiver.is_probe.val();
        self.negotiation.rx.probe.next = self.receiver.short.val();
        self.negotiation.rx.is_traffic.next =
            self.receiver.is_memory.val() || self.receiver.in_message.val();
        self.refusal.next = LaneDownReason::Up;
        for i in 0..self.admission.len() {
            self.admission[i].has_peer.next = self.negotiation.progress.val().received;
            self.refusal.next = self.admission[i].refusal.val();
        }
        for i in 0..self.frame_credits.len() {
            self.frame_credits[i].next = self.negotiation.frame_credits.val();
        }
        self.pins.lane_down_reason.next = self.negotiation.reason.val();
        self.lane.up.next = self.negotiation.progress.val().up;
        self.lane.peer_number.next = self.negotiation.peer_number.val();
        self.pins.rx_local_fault.next = !self.line.val().good;
        self.pins.rx_remote_fault.next = false;
        self.pins.link_status.next = self.line.val().good;
        self.pins.stat_link_flaps.next = false;
        for i in 0..self.faults.len() {
            clock!(self, clk, faults[i]);
            self.faults[i].reset.next = self.rst.val();
            self.faults[i].signal.next = self.line.val().good;
            self.faults[i].payload.next = self.payload.val();
            self.faults[i].is_control.next = self.receiver.is_control.val();
            self.faults[i].is_greeting.next = self.receiver.is_greeting.val();
            self.faults[i].says_heard.next = self.negotiation.rx.says_heard.val();
            self.local_fault.next = self.faults[i].local_fault.val();
            self.remote_fault.next = self.faults[i].remote_fault.val();
            self.pins.rx_local_fault.next = self.faults[i].local_fault.val();
            self.pins.rx_remote_fault.next = self.faults[i].remote_fault.val();
            self.pins.link_status.next = self.faults[i].status.val();
            self.pins.stat_link_flaps.next = self.faults[i].flap.val();
        }
        self.negotiation.local_fault.next = self.local_fault.val();
        self.negotiation.remote_fault.next = self.remote_fault.val();
        self.negotiation.refusal.next = self.refusal.val();

        // To the MAC.
        self.decoder.fault.next = !self.line.val().good;
        self.decoder.enable.next = self.valid.val();
        self.decoder.header.next = self.header.val();
        self.decoder.arriving.next = self.arriving.val();
        self.decoder.payload.next = self.payload.val();
        self.is_negotiation.next = self.receiver.is_greeting.val() || self.receiver.is_probe.val();
        self.decoder.skip.next = self.receiver.message_valid.val()
            || self.receiver.short_valid.val()
            || self.is_negotiation.val();
        self.decoder.spoil.next = self.receiver.broken.val()
            && !self.is_negotiation.val()
            && !self.receiver.is_withdrawal.val();
        self.decoder.is_memory.next = self.receiver.is_memory.val();
        self.decoder.greeted.next = self.negotiation.progress.val().up;
        self.pins.stat_bad_blocks.next = self.decoder.bad_block.val();
        self.decoded.next.data = self.decoder.rxd.val();
        self.decoded.next.flags = self.decoder.rxc.val();
        self.delivered.next = self.decoded.val();
        self.pins.xgmii_rx_valid.next = self.decoder.valid.val();
        self.pins.stat_rx_drops.next = false;
        self.pins.stat_bad_frames.next = false;
        for i in 0..self.endpoint.len() {
            self.endpoint[i].link_rx.next = self.decoded.val();
            self.endpoint[i].link_rx_valid.next = self.decoder.valid.val();
            self.endpoint[i].pause.next = self.pins.xgmii_rx_pause.val();
            self.delivered.next = self.endpoint[i].mac_rx.val();
            self.pins.xgmii_rx_valid.next = true;
            self.pins.stat_rx_drops.next = self.endpoint[i].lost.val();
            self.pins.stat_bad_frames.next = self.endpoint[i].bad.val();
        }
        for i in 0..self.rx_fifo.len() {
            clock!(self, clk, rx_fifo[i]);
            self.rx_fifo[i].reset.next = self.rst.val();
            self.rx_fifo[i].link.next = self.decoded.val();
            self.rx_fifo[i].link_valid.next = self.decoder.valid.val();
            self.delivered.next = self.rx_fifo[i].mac.val();
            self.pins.xgmii_rx_valid.next = true;
            self.pins.stat_rx_drops.next = self.rx_fifo[i].dropped.val();
        }
        self.pins.xgmii_rxd.next = self.delivered.val().data;
        self.pins.xgmii_rxc.next = self.delivered.val().flags;
        for i in 0..self.bridge.len() {
            self.bridge[i].link_status.next = self.pins.link_status.val();
            self.bridge[i].low_weight.next = self.pins.cfg_low_weight.val();
            self.bridge[i].high_weight.next = self.pins.cfg_high_weight.val();
            self.bridge[i].rxd.next = self.delivered.val().data;
            self.bridge[i].rxc.next = self.delivered.val().flags;
            self.bridge[i].rx_valid.next = self.decoder.valid.val();
            self.bridge[i].tx_ready.next = self.word_ready.val();
            self.pins.stat_bad_frames.next = self.bridge[i].bad.val();
            self.pins.stat_rx_drops.next = self.bridge[i].lost.val();
            self.pins.stat_tx_drops.next =
                self.pins.stat_tx_drops.val() || self.bridge[i].expired.val();
        }
    }
}
