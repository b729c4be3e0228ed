//! The one description that every core is built from.

use crate::link::LaneSizes;
use crate::wire::{LANE_QUEUES, MOST_GROUPS};
use rust_hdl::core::prelude::clog2;
use serde::{Deserialize, Serialize};
use std::ops::{Deref, Range, RangeInclusive};

/// Bytes by which a frame must be shorter than the MAC adapter's buffer. They hold its preamble, and
/// the words that come before the MAC heeds a hold, or before a replay has begun.
const FRAME_SLACK: usize = 256;
/// In bytes: 256 beats of 8.
const LONGEST_AXI_BURST: usize = 2048;
/// In an aligned transfer with recovery, whose acknowledgements name a chunk in nine bits.
const MOST_CHUNKS: usize = 256;
/// The silences in a row that bring a path from no debt to the most.
const SILENT_TRIES: usize = 4;
/// The least `window` of a node that needs no switch.
const DIRECT_WINDOW: usize = 2;

/// The most leaves of a fabric, which a spine names in one block, and the most nodes on each.
pub const MOST_LEAVES: usize = 32;
pub const MOST_LEAF_PORTS: usize = 16;

/// Which of the optional pipeline registers a core has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pipeline {
    /// All of them, for the fastest clock.
    #[default]
    Deep,
    /// None, for the fewest cycles and flip-flops.
    Shallow,
}

/// A kind of float that a reducer can sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    F32,
    Bf16,
    F16,
    E4M3,
    E5M2,
}

impl Format {
    /// The narrow ones follow `F32` in the order of their codes.
    pub const ALL: [Self; 5] = [Self::F32, Self::Bf16, Self::F16, Self::E4M3, Self::E5M2];
}

/// The values of a configuration, unchecked. A TOML file has the same keys; `docs/reference/config.md` explains them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Ports of a switch or a scheduler.
    pub ports: usize,
    /// Commands that a node may have in flight, and demands that the switch stores for each port.
    pub tags: usize,
    /// The most data that one grant moves, in bytes. A whole fabric has one value.
    pub chunk_bytes: usize,
    /// Grants that a source may have outstanding, and chunks that its ingress buffer holds.
    pub window: usize,
    /// Write chunks that a node can hold while its memory is busy.
    pub room: usize,
    /// Ranges that a node can hold for its application at once. With 0 it has no reflect.
    pub guards: usize,
    /// Whether a node has fetch-add, swap and compare-swap.
    pub atomics: bool,
    /// Regions that a node's memory can be opened in. With 0 it has no protection.
    pub regions: usize,
    /// Bits in a byte address.
    pub address_bits: usize,
    /// The longest transfer, in bytes.
    pub max_length: usize,
    /// Cycles without progress after which an operation completes `unknown`.
    pub timeout: usize,
    /// Whether nodes send again what was lost. A whole fabric has one value.
    pub recovery: bool,
    /// With `recovery`, a node deals with the nodes below this number.
    pub peers: usize,
    /// How often an operation is tried again without gaining a chunk.
    pub tries: usize,
    /// The cycles in a beat, which the retry timers count.
    pub retry_cycles: usize,
    /// Ports of a node, each for a switch of its own. More than one needs `recovery`.
    pub planes: usize,
    /// A plane that has this many of a node's stripes gets no more while another has fewer.
    pub backlog: usize,
    /// Whether a short write leaves with no grant while the switch has a slot for it.
    pub eager: bool,
    /// The switch's slots for those, at each port.
    pub eager_slots: usize,
    /// Whether a node also works with its cable plugged into another node.
    pub direct: bool,
    /// Groups whose vectors a switch can combine. With 0 there are no reductions.
    pub groups: usize,
    /// Chunks that it holds for each member of each, in each direction.
    pub group_window: usize,
    /// The floats that it can sum. It always has the integers.
    pub formats: Vec<Format>,
    /// Ports of a switch, beside `ports`, for the cables between a leaf and its spines. With 0 it stands alone.
    pub uplinks: usize,
    /// Chunks from other leaves that may be on their way to each node of a leaf.
    pub admissions: usize,
    /// Blocks in each of an uplink's queues.
    pub uplink_queue: usize,
    /// Whether each receiver has its own clock, and a crossing into the core's.
    pub crossing: bool,
    /// Whether each port has a 66:64 gearbox, so that its transceiver carries plain 64-bit words.
    pub gearbox: bool,
    /// Whether the transceiver sends the highest bit of each word first.
    pub bit_reverse: bool,
    /// Whether each port can send and check the PRBS31 test pattern.
    pub prbs31: bool,
    /// Whether each port answers local and remote faults, and finds a frozen signal.
    pub link_faults: bool,
    /// The error ratio is high at `ber_limit` bad sync headers within `ber_window` cycles.
    pub ber_window: usize,
    pub ber_limit: usize,
    /// Bytes in each direction of the adapter for a MAC that can't pause. With 0 there is none.
    pub frame_buffer: usize,
    /// Whether the switch forwards frames, and each port keeps credits for them.
    pub bridge: bool,
    /// Bytes in each of its queues, and in the longest frame with its FCS.
    pub bridge_queue: usize,
    pub bridge_frame: usize,
    /// Addresses that it can learn.
    pub bridge_addresses: usize,
    /// Whether a node has an AXI4 port through which its user reaches remote memory.
    pub axi_subordinate: bool,
    /// Address windows of that port.
    pub axi_windows: usize,
    /// The highest tags, which that port takes from the native one: half for reads, half for writes.
    pub axi_tags: usize,
    /// Whether a node reaches its own memory over AXI4, in place of the native memory ports.
    pub axi_manager: bool,
    /// Whether a node and a switch have AXI4-Lite registers.
    pub registers: bool,
    /// Whether a node has a command queue, through which software reaches every operation.
    pub command_queue: bool,
    /// The tags that it takes: one for its short command, and the rest for its rings.
    pub queue_tags: usize,
    /// The bytes that it holds for each tag, in each direction.
    pub queue_slot: usize,
    /// Whether a node can read and write the registers of its switch, over its cable.
    pub management: bool,
    /// Whether a node and a switch have a second reset, which their AXI ports and settings outlast.
    pub link_reset: bool,
    /// Whether a core has its optional pipeline registers. Cores of both kinds work together.
    pub pipeline: Pipeline,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            ports: 4,
            tags: 16,
            chunk_bytes: 256,
            window: 8,
            room: 8,
            guards: 4,
            atomics: true,
            regions: 4,
            address_bits: 40,
            max_length: 65_536,
            timeout: 1 << 19,
            recovery: true,
            peers: 16,
            tries: 15,
            retry_cycles: 256,
            planes: 1,
            backlog: 4,
            eager: true,
            eager_slots: 4,
            direct: true,
            groups: 0,
            group_window: 8,
            formats: Format::ALL.into(),
            uplinks: 0,
            admissions: 16,
            uplink_queue: 512,
            crossing: false,
            gearbox: false,
            bit_reverse: false,
            prbs31: false,
            link_faults: true,
            // 125 µs at 156.25 MHz.
            ber_window: 19_531,
            ber_limit: 16,
            frame_buffer: 0,
            bridge: false,
            bridge_queue: 4096,
            bridge_frame: 1522,
            bridge_addresses: 512,
            axi_subordinate: false,
            axi_windows: 4,
            axi_tags: 8,
            axi_manager: false,
            registers: false,
            command_queue: false,
            queue_tags: 8,
            queue_slot: 1024,
            management: false,
            link_reset: false,
            pipeline: Pipeline::Deep,
        }
    }
}

/// Why a configuration was refused.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

/// Checked [`Settings`], which it dereferences to. Every core can be built from it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Config(Settings);

impl Config {
    /// The names that [`Config::preset`] knows.
    pub const PRESETS: &[&str] = &["default", "drop-in", "full", "cu", "soc"];

    /// Checks `settings`.
    pub fn new(settings: Settings) -> Result<Self, ConfigError> {
        if settings.uplinks == 0 {
            within("ports", settings.ports, 2..=32)?;
        }
        within("tags", settings.tags, 1..=64)?;
        power_of_two("chunk_bytes", settings.chunk_bytes, 64..=256)?;
        within("window", settings.window, 1..=15)?;
        within("room", settings.room, 1..=15)?;
        within("guards", settings.guards, 0..=8)?;
        within("regions", settings.regions, 0..=16)?;
        within("axi_windows", settings.axi_windows, 1..=16)?;
        power_of_two("axi_tags", settings.axi_tags, 2..=16)?;
        within("address_bits", settings.address_bits, 8..=40)?;
        power_of_two("max_length", settings.max_length, settings.chunk_bytes..=65_536)?;
        // A guard lasts an eighth of the timeout at least, and one range must be read back within that.
        power_of_two("timeout", settings.timeout, 2048..=1 << 30)?;
        if settings.timeout < 4 * settings.max_length {
            return Err(ConfigError(format!(
                "`timeout` is {}, and must be at least {}, which is 4 × `max_length`",
                settings.timeout,
                4 * settings.max_length
            )));
        }
        within("ber_window", settings.ber_window, 256..=1 << 24)?;
        within("ber_limit", settings.ber_limit, 1..=255)?;
        if settings.frame_buffer > 0 {
            power_of_two("frame_buffer", settings.frame_buffer, 2048..=65_536)?;
        }
        within("eager_slots", settings.eager_slots, 1..=8)?;
        if settings.direct && settings.window < DIRECT_WINDOW {
            return Err(ConfigError(format!(
                "`window` is {}, and with `direct` must be at least {DIRECT_WINDOW}: \
                 one for a node's own writes, and one for the other's reads",
                settings.window
            )));
        }
        within("groups", settings.groups, 0..=MOST_GROUPS)?;
        power_of_two("group_window", settings.group_window, 2..=16)?;
        if settings.groups > 0 && !settings.recovery {
            let cause = format!("`groups` is {}, which needs `recovery`", settings.groups);
            return Err(ConfigError(cause));
        }
        power_of_two("bridge_queue", settings.bridge_queue, 2048..=32_768)?;
        within("bridge_frame", settings.bridge_frame, 64..=9600)?;
        power_of_two("bridge_addresses", settings.bridge_addresses, 4..=4096)?;
        if settings.bridge {
            check_bridge(&settings)?;
        }
        within("peers", settings.peers, 2..=512)?;
        if settings.peers > 32 && settings.link_reset && settings.regions > 0 {
            return Err(ConfigError(format!(
                "`peers` is {}, and with `link_reset` and `regions` must be at most 32, \
                 the initiators that a region keeps through that reset",
                settings.peers
            )));
        }
        // An answer names its round in four bits.
        within("tries", settings.tries, 1..=15)?;
        within("planes", settings.planes, 1..=4)?;
        within("backlog", settings.backlog, 1..=64)?;
        if settings.planes > 1 && settings.tries < SILENT_TRIES {
            return Err(ConfigError(format!(
                "`tries` is {}, and with several `planes` must be at least {SILENT_TRIES}, \
                 after which a silent path is given up",
                settings.tries
            )));
        }
        if settings.planes > 1 && !settings.recovery {
            let cause = format!("`planes` is {}, which needs `recovery`", settings.planes);
            return Err(ConfigError(cause));
        }
        power_of_two("retry_cycles", settings.retry_cycles, 64..=1 << 20)?;
        if settings.recovery {
            let Settings { max_length, chunk_bytes, retry_cycles, .. } = settings;
            for (key, value, most, reason) in [
                ("max_length", max_length, MOST_CHUNKS * chunk_bytes, "256 chunks"),
                ("retry_cycles", retry_cycles, settings.timeout / 32, "`timeout` / 32"),
            ] {
                if value > most {
                    return Err(ConfigError(format!(
                        "`{key}` is {value}, and with `recovery` must be at most {most}, \
                         which is {reason}"
                    )));
                }
            }
        }
        if settings.axi_subordinate && settings.planes > 1 {
            return Err(ConfigError(format!(
                "`planes` is {}, and with `axi_subordinate` must be 1, as that port takes one word a cycle",
                settings.planes
            )));
        }
        if settings.axi_subordinate {
            for (key, value, least, reason) in [
                ("tags", settings.tags, settings.axi_tags, "`axi_tags`"),
                ("max_length", settings.max_length, LONGEST_AXI_BURST, "the longest burst"),
            ] {
                if value < least {
                    return Err(ConfigError(format!(
                        "`{key}` is {value}, and with `axi_subordinate` must be at least {least}, \
                         which is {reason}"
                    )));
                }
            }
        }
        within("queue_tags", settings.queue_tags, 2..=16)?;
        power_of_two("queue_slot", settings.queue_slot, settings.chunk_bytes..=4096)?;
        if settings.command_queue {
            check_queue(&settings)?;
        }
        if settings.management {
            check_software("management", &settings)?;
        }
        within("uplinks", settings.uplinks, 0..=MOST_LEAVES)?;
        power_of_two("admissions", settings.admissions, 2..=16)?;
        power_of_two("uplink_queue", settings.uplink_queue, 128..=512)?;
        if settings.uplinks > 0 {
            check_uplinks(&settings)?;
        }
        Ok(Self(settings))
    }

    /// A configuration by name: `default`, `drop-in` (for a port's own clocks and an unmodified
    /// MAC), `full` (every capability but the command queue and management), `soc` (what a processor needs for
    /// the C library) or `cu` (fits that board).
    pub fn preset(name: &str) -> Option<Self> {
        let default = Settings::default();
        let drop_in =
            Settings { crossing: true, prbs31: true, frame_buffer: 16_384, ..default.clone() };
        Some(Self(match name {
            "default" => default,
            "drop-in" => drop_in,
            "full" => Settings {
                tags: 64,
                window: 15,
                room: 15,
                guards: 8,
                regions: 8,
                timeout: 1 << 20,
                axi_subordinate: true,
                axi_windows: 8,
                axi_tags: 16,
                axi_manager: true,
                registers: true,
                bridge: true,
                groups: 2,
                ..drop_in
            },
            "soc" => Settings {
                peers: 32,
                groups: 1,
                axi_subordinate: true,
                axi_manager: true,
                registers: true,
                command_queue: true,
                management: true,
                ..default
            },
            "cu" => Settings {
                ports: 2,
                tags: 2,
                chunk_bytes: 64,
                window: 2,
                room: 2,
                guards: 1,
                atomics: false,
                regions: 0,
                address_bits: 11,
                max_length: 256,
                timeout: 1 << 14,
                recovery: false,
                eager: false,
                direct: false,
                link_faults: false,
                pipeline: Pipeline::Shallow,
                ..default
            },
            _ => return None,
        }))
    }

    /// Reads the text of a TOML file. A key that is left out keeps its default, but `peers`,
    /// `max_length` and `retry_cycles` then give way to what recovery needs, and `direct` to `window`.
    pub fn from_toml(text: &str) -> Result<Self, ConfigError> {
        let text = text.trim_start_matches('\u{feff}');
        let refusal = |error: toml::de::Error| ConfigError(error.to_string().trim_end().into());
        let mut settings: Settings = toml::from_str(text).map_err(refusal)?;
        let given: toml::Table = toml::from_str(text).map_err(refusal)?;
        let Settings { ports, peers, chunk_bytes, max_length, timeout, retry_cycles, .. } =
            settings;
        for (key, value, fitting) in [
            ("peers", &mut settings.peers, peers.max(ports)),
            (
                "max_length",
                &mut settings.max_length,
                max_length.min(chunk_bytes.saturating_mul(MOST_CHUNKS)),
            ),
            ("retry_cycles", &mut settings.retry_cycles, retry_cycles.min(timeout / 32)),
        ] {
            if settings.recovery && !given.contains_key(key) {
                *value = fitting;
            }
        }
        if !given.contains_key("direct") {
            settings.direct = settings.window >= DIRECT_WINDOW;
        }
        Self::new(settings)
    }

    /// This configuration with some values changed.
    pub fn with(&self, change: impl FnOnce(&mut Settings)) -> Result<Self, ConfigError> {
        let mut settings = self.0.clone();
        change(&mut settings);
        Self::new(settings)
    }

    /// The bytes, FCS included, of the longest frame that the MAC adapter holds, if there is one.
    pub fn longest_frame(&self) -> Option<usize> {
        self.frame_buffer.checked_sub(FRAME_SLACK + 1)
    }

    /// Cycles between the ticks that every timer of the fabric counts.
    #[doc(hidden)]
    pub fn tick(&self) -> usize {
        self.timeout / 8
    }

    /// Cycles between one contender's turn to grow overdue and the next one's. Two rounds of all tags
    /// or all ports fit in a tick, so that nothing times out for want of a turn.
    pub(crate) fn patience(&self) -> usize {
        (self.tick() / 2 / self.tags.max(self.ports).next_power_of_two()).min(256)
    }

    /// Cycles that a group waits for a member, unless it is set otherwise.
    #[doc(hidden)]
    pub fn group_patience(&self) -> usize {
        self.timeout / 2
    }

    /// Whether a reducer sums this format.
    pub fn sums(&self, format: Format) -> bool {
        self.formats.contains(&format)
    }

    /// The leaves that the ids below `peers` are on.
    #[doc(hidden)]
    pub fn leaves(&self) -> usize {
        self.peers.div_ceil(self.ports).min(MOST_LEAVES)
    }

    /// The slots for admitted chunks that any source may take. The rest are for those that have none.
    #[doc(hidden)]
    pub fn common_admissions(&self) -> usize {
        self.admissions - self.admissions / 4
    }

    /// What an uplink's PHY is built from.
    pub(crate) fn of_uplink(&self) -> Self {
        Self(Settings { bridge: false, ..self.0.clone() })
    }

    /// The ports whose ids depend on their switch's place: all, or with no uplinks none.
    pub(crate) fn leaf_ports(&self) -> usize {
        if self.uplinks > 0 { self.ports } else { 0 }
    }

    /// The members of a reducer's groups: a lone switch's or a leaf's ports, or a spine's uplinks.
    pub(crate) fn reducer_ports(&self) -> usize {
        self.ports.max(self.uplinks)
    }

    /// The groups that can have members on other leaves.
    pub(crate) fn spanning_groups(&self) -> usize {
        if self.uplinks > 0 { self.groups } else { 0 }
    }

    /// The destinations of a source's grants. To its port, the nodes of all other leaves are one more.
    pub(crate) fn destinations(&self) -> usize {
        self.ports + usize::from(self.uplinks > 0)
    }

    /// Tags that are left for the native initiator ports.
    pub(crate) fn native_tags(&self) -> usize {
        self.first_axi_tag() - if self.command_queue { self.queue_tags } else { 0 }
    }

    /// The command queue's tags come next, and the subordinate port's last.
    pub(crate) fn first_axi_tag(&self) -> usize {
        self.tags - if self.axi_subordinate { self.axi_tags } else { 0 }
    }

    /// The queue's tags but its last, which is the short command's.
    pub(crate) fn ring_tags(&self) -> Range<usize> {
        self.native_tags()..self.first_axi_tag() - 1
    }

    /// Bytes in each of the queue's buffers, where a tag's low bits name its slot.
    pub(crate) fn queue_buffer_bytes(&self) -> usize {
        self.queue_tags.next_power_of_two() * self.queue_slot
    }

    /// Whether a node's registers keep the first failure, which takes a port that has failures to report.
    pub(crate) fn reports_failures(&self) -> bool {
        self.axi_subordinate || self.command_queue
    }

    /// Bursts that the subordinate port has under way in each direction.
    pub(crate) fn axi_slots(&self) -> usize {
        self.axi_tags / 2
    }

    pub(crate) fn is_deep(&self) -> bool {
        self.pipeline == Pipeline::Deep
    }

    /// Bits in a block's offset within a chunk, which has its /MS/, a header and its /MT/ too.
    pub(crate) fn offset_bits(&self) -> usize {
        self.chunk_exponent() + 1
    }

    pub(crate) fn chunk_words(&self) -> usize {
        self.chunk_bytes / 8
    }

    pub(crate) fn chunk_exponent(&self) -> usize {
        clog2(self.chunk_words())
    }

    pub(crate) fn tag_bits(&self) -> usize {
        clog2(self.tags)
    }

    /// Bits in a peer's id, as the tables of recovery take it.
    pub(crate) fn peer_bits(&self) -> usize {
        if self.recovery { clog2(self.peers) } else { 0 }
    }

    /// Write chunks that a node can hold. One with no switch has a place more, for its own.
    pub(crate) fn chunk_places(&self) -> usize {
        self.room + usize::from(self.direct)
    }

    /// The masks of 32 nodes that a region's initiators have.
    pub(crate) fn initiator_banks(&self) -> usize {
        self.peers.div_ceil(32)
    }

    /// Write bursts that may await their memory's `done`.
    pub(crate) fn open_writes(&self) -> usize {
        (self.room - 1).next_power_of_two()
    }

    /// The depth of a queue that only a deep pipeline has.
    pub(crate) fn if_deep(&self, depth: usize) -> usize {
        if self.is_deep() { depth } else { 0 }
    }

    /// Bits in a length less one.
    pub(crate) fn extent_bits(&self) -> usize {
        clog2(self.max_length)
    }

    /// Bits in a word's offset: an unaligned transfer touches one word more than an aligned one.
    pub(crate) fn span_bits(&self) -> usize {
        self.extent_bits() - 2
    }

    /// Bits in a chunk's index. All ones is past the last chunk.
    pub(crate) fn chunk_bits(&self) -> usize {
        (self.span_bits() - self.chunk_exponent()).max(2)
    }

    /// Bits in the count of a chunk's words.
    pub(crate) fn count_bits(&self) -> usize {
        self.chunk_exponent() + 1
    }
}

impl Deref for Config {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.0
    }
}

/// What the capability `key` needs because software drives it.
fn check_software(key: &str, settings: &Settings) -> Result<(), ConfigError> {
    if !settings.registers {
        Err(ConfigError(format!("`{key}` needs `registers`")))
    } else if settings.planes > 1 {
        Err(ConfigError(format!("`planes` is {}, and with `{key}` must be 1", settings.planes)))
    } else {
        Ok(())
    }
}

fn check_queue(settings: &Settings) -> Result<(), ConfigError> {
    check_software("command_queue", settings)?;
    let Settings { tags, queue_tags, axi_tags, axi_subordinate, .. } = *settings;
    let (others, named) = if axi_subordinate { (axi_tags, "`axi_tags`") } else { (1, "1") };
    if tags < queue_tags + others {
        Err(ConfigError(format!(
            "`tags` is {tags}, and with `command_queue` must be at least {}, which is \
             `queue_tags` + {named}",
            queue_tags + others
        )))
    } else {
        Ok(())
    }
}

fn check_uplinks(settings: &Settings) -> Result<(), ConfigError> {
    let Settings { ports, peers, .. } = *settings;
    Err(ConfigError(if !(1..=MOST_LEAF_PORTS).contains(&ports) {
        format!("`ports` is {ports}, and with `uplinks` must be from 1 to {MOST_LEAF_PORTS}")
    } else if !settings.recovery {
        "`uplinks` needs `recovery`".into()
    } else if settings.pipeline != Pipeline::Deep {
        "`uplinks` needs a deep `pipeline`".into()
    } else if peers <= ports {
        format!(
            "`peers` is {peers}, and with `uplinks` must be more than `ports`, which is {ports}"
        )
    } else if settings.groups > 0 && settings.uplinks == MOST_LEAVES {
        format!("`uplinks` is {MOST_LEAVES}, and with `groups` must be less")
    } else {
        return Ok(());
    }))
}

fn check_bridge(settings: &Settings) -> Result<(), ConfigError> {
    let Settings { ports, bridge_queue, bridge_frame, .. } = *settings;
    let least = (8 * LaneSizes::of(settings).least_queue()).next_power_of_two();
    if ports > LANE_QUEUES {
        Err(ConfigError(format!(
            "`ports` is {ports}, and with `bridge` must be at most {LANE_QUEUES}"
        )))
    } else if bridge_queue < least {
        Err(ConfigError(format!(
            "`bridge_queue` is {bridge_queue}, and for a `bridge_frame` of {bridge_frame} must be \
             at least {least}"
        )))
    } else {
        Ok(())
    }
}

fn within(key: &str, value: usize, range: RangeInclusive<usize>) -> Result<(), ConfigError> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(ConfigError(format!("`{key}` is {value}, and must be from {least} to {most}")))
}

fn power_of_two(key: &str, value: usize, range: RangeInclusive<usize>) -> Result<(), ConfigError> {
    within(key, value, range)?;
    if value.is_power_of_two() {
        return Ok(());
    }
    Err(ConfigError(format!("`{key}` is {value}, and must be a power of two")))
}
