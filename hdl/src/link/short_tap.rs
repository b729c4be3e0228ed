//! A client of one-block messages that stands outside its core.

use crate::prelude::*;
use crate::wire::Short;

bus! {
    /// A link's one-block messages, for a client that sends some of its own and watches all that arrive.
    pub struct ShortTap / ShortTapSide {
        /// The link is up, between a node and a switch.
        is_up: In = bool,
        rx_valid: In = bool,
        rx: In = Short,
        /// A stream.
        tx_valid: Out = bool,
        tx_ready: In = bool,
        tx: Out = Short,
    }
}
