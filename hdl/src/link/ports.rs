//! The ports of a PHY.

use crate::prelude::*;
use crate::wire::{Beat, LaneDownReason, Short};

bus! {
    /// The side of a PHY that faces the transceiver and the MAC. A node or switch shows one for each
    /// port. Each `stat_` output is high for one cycle for each event. `docs/reference/phy.md` has the rules.
    pub struct PortPins {
        /// With `crossing`, the clock and reset of the `serdes_rx_` pins. Without, they are ignored.
        rx_clk: In = Clock,
        rx_rst: In = bool,
        serdes_tx_data: Out = Word<64>,
        serdes_tx_hdr: Out = Word<2>,
        /// The transceiver takes `serdes_tx_data` in this cycle.
        serdes_tx_ready: In = bool,
        serdes_rx_data: In = Word<64>,
        serdes_rx_hdr: In = Word<2>,
        serdes_rx_valid: In = bool,
        serdes_rx_bitslip: Out = bool,
        xgmii_txd: In = Word<64>,
        xgmii_txc: In = Word<8>,
        /// The word on `xgmii_txd` is taken in this cycle. Otherwise the MAC holds it.
        xgmii_tx_ready: Out = bool,
        /// With a `frame_buffer`, the MAC must not start another frame.
        xgmii_tx_hold: Out = bool,
        xgmii_rxd: Out = Word<64>,
        xgmii_rxc: Out = Word<8>,
        /// `xgmii_rxd` holds a word. Otherwise the MAC ignores it.
        xgmii_rx_valid: Out = bool,
        /// With `bridge`, a bit for each lane: the MAC is to be given no more of its frames.
        xgmii_rx_pause: In = Word<2>,
        /// With `bridge`, 17 bits for each lane: the MAC's queues that have a frame, and the one whose
        /// turn it is. `queue_take` uses that turn.
        queue_waiting: In = Word<34>,
        queue_next: Out = Word<34>,
        queue_take: In = bool,
        /// With `bridge`, the shares of the two lanes of frames.
        cfg_low_weight: In = Word<4>,
        cfg_high_weight: In = Word<4>,
        /// Sixteenths of the line that waiting frames are sure of. With 0, memory always goes first.
        cfg_frame_share: In = Word<4>,
        cfg_tx_prbs31: In = bool,
        cfg_rx_prbs31: In = bool,
        rx_block_lock: Out = bool,
        rx_high_ber: Out = bool,
        rx_local_fault: Out = bool,
        rx_remote_fault: Out = bool,
        /// Frames can pass both ways.
        link_status: Out = bool,
        /// Why memory traffic can't, or `Up`.
        lane_down_reason: Out = LaneDownReason,
        /// Memory blocks cut into a frame.
        stat_preemptions: Out = bool,
        stat_bad_blocks: Out = bool,
        stat_underruns: Out = bool,
        stat_tx_drops: Out = bool,
        stat_rx_drops: Out = bool,
        stat_bad_frames: Out = bool,
        stat_link_flaps: Out = bool,
        stat_prbs31_errors: Out = bool,
    }
}

bus! {
    /// The memory lane of a PHY, from its user's side.
    ///
    /// **Sending.** `tx_message` and `tx_short` are streams, as [`Source`] describes, except that
    /// `valid` may fall again. A message is a `first` beat, as many data beats as that states, and a
    /// `last` beat, with any gaps. A one-block message goes ahead of a beat, so `tx_message_ready` is
    /// low while `tx_short_valid` is high. Both are taken and discarded while `up` is low, and so is
    /// the rest of a message that began then, or that is still open at its second `tick`.
    ///
    /// **Receiving** can't be held up. A `first` beat and a one-block message have passed their
    /// checks. Every `first` beat is followed by exactly one `last` beat before the next. If a bad
    /// block, a wrong count, a lost link or a second `tick` ended the message, that beat may come
    /// early, has `rx_broken` high, and has no meaningful data.
    pub struct Lane / PhyLane {
        /// Memory blocks cross the cable both ways, and the two ends agree.
        up: In = bool,
        /// The number that this end greets with: a switch's port number.
        port_number: Out = Word<10>,
        /// The number that the far end greeted with: a node's id.
        peer_number: In = Word<10>,
        /// The slow pulse that ends a message which has stalled.
        tick: Out = bool,
        tx_message_valid: Out = bool,
        tx_message_ready: In = bool,
        tx_message: Out = Beat,
        tx_short_valid: Out = bool,
        tx_short_ready: In = bool,
        tx_short: Out = Short,
        rx_message_valid: In = bool,
        rx_message: In = Beat,
        rx_broken: In = bool,
        rx_short_valid: In = bool,
        rx_short: In = Short,
    }
}

bus! {
    /// One port of the bridge, which stands where its PHY's MAC would.
    #[doc(hidden)]
    pub struct BridgePort / BridgePins {
        /// Frames can pass both ways.
        link_status: In = bool,
        low_weight: In = Word<4>,
        high_weight: In = Word<4>,
        rxd: In = Word<64>,
        rxc: In = Word<8>,
        rx_valid: In = bool,
        txd: Out = Word<64>,
        txc: Out = Word<8>,
        tx_ready: In = bool,
        /// One pulse for each frame that comes in bad or from a group address; that comes in and finds a
        /// queue full; that is thrown away because this port doesn't drain.
        bad: Out = bool,
        lost: Out = bool,
        expired: Out = bool,
    }
}
