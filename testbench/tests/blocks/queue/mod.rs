//! The blocks of the command queue, each alone. `axi/queue.rs` runs them together, on a node.

mod data;
mod descriptors;

use crate::switch::support::config;
use edm_hdl::Config;
use edm_hdl::queue::{Purpose, Transfer};

/// The ring has tags 8 to 14, and the short command 15.
fn queued() -> Config {
    config(|settings| (settings.registers, settings.command_queue) = (true, true))
}

/// A transfer of the segment with this tag, which its slot holds from `lane` on.
fn transfer(tag: usize, lane: usize, address: usize, length: usize) -> Transfer {
    Transfer {
        address: address.into(),
        extent: (length - 1).into(),
        position: (1024 * tag + lane).into(),
        purpose: Purpose { name: tag.into(), ..Purpose::default() },
    }
}
