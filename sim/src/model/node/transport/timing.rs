//! The numbers that time the model's transport.

use edm_hdl::Config;

/// Beats of silence before a probe, at first, and from a probe to the retry.
pub const QUIET_BEATS: usize = 2;
pub const PROBE_BEATS: usize = 2;
/// How often the wait before a probe can double.
pub const MOST_PATIENCE: usize = 3;
/// Beats after which a node of one plane stops waiting for its peers' welcomes.
pub const GREETING_BEATS: usize = 3;
/// Cycles from a hello until its target knows which chunks the old session let in.
pub const HANDSHAKE_CYCLES: usize = 3;
/// The serial numbers of what waits for a target's memory wrap at this.
pub const SERIALS: usize = 64;

/// The hellos, welcomes and probes that can wait on one plane.
pub fn inbox_depth(config: &Config) -> usize {
    (2 * config.peers).max(config.tags)
}
