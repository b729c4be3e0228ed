//! The registers themselves. Add new ones at the end of a group, so that no address changes.

use super::map::Access::{ReadOnly, ReadWrite};
use super::map::{Field, Group, Map, Origin, VALUE, field};
use super::queue::{rings, short};
use super::software::{failure, switch};
use super::tiers;
use crate::axi::PAGE_EXPONENT;
use crate::{Config, Format};

impl Map {
    /// The registers of a node.
    pub fn node(config: &Config) -> Self {
        let groups = [
            Some(identity(b"EDMN", config)),
            Some(node(config)),
            Some(node_counters(config)),
            (config.planes > 1).then(planes),
            config.axi_subordinate.then(axi_counters),
            config.reports_failures().then(failure),
            (config.guards > 0).then(consumer),
            (config.regions > 0).then(|| region(config)),
            config.command_queue.then(|| rings(config)),
            config.command_queue.then(short),
            config.management.then(switch),
            config.axi_subordinate.then(|| window().times(config.axi_windows, 0x20)),
            Some(port(config).times(config.planes, PORT_STRIDE)),
        ];
        Self { core: "node", groups: groups.into_iter().flatten().collect() }
    }

    /// The registers of a switch.
    pub fn switch(config: &Config) -> Self {
        let [port, lane] =
            [port(config), lane(config)].map(|group| group.times(config.ports, PORT_STRIDE));
        let groups = [
            Some(with_formats(identity(b"EDMS", config), config)),
            Some(scheduler()),
            config.bridge.then(bridge),
            (config.groups > 0).then(|| group(config).times(config.groups, 0x20)),
            Some(port),
            Some(lane),
        ];
        let groups = groups.into_iter().flatten().chain(tiers::groups(config));
        Self { core: "switch", groups: groups.collect() }
    }
}

pub(super) const PORTS: usize = 0x2000;
pub(super) const PORT_STRIDE: usize = 0x100;

fn identity(id: &[u8; 4], config: &Config) -> Group {
    let number = |text: &str| Origin::Constant(text.parse().expect("cargo gives a number"));
    let has = |name, bit, value: bool| {
        field(name, bit, 1, Origin::Constant(value.into()), "That setting")
    };
    let sizes = [
        ("ports", config.ports),
        ("tags", config.tags),
        ("chunk_bytes", config.chunk_bytes),
        ("window", config.window),
        ("room", config.room),
        ("guards", config.guards),
        ("regions", config.regions),
        ("address_bits", config.address_bits),
        ("max_length", config.max_length),
        ("timeout", config.timeout),
        ("axi_windows", config.axi_windows),
        ("axi_tags", config.axi_tags),
        ("frame_buffer", config.frame_buffer),
        ("ber_window", config.ber_window),
        ("ber_limit", config.ber_limit),
        ("groups", config.groups),
        ("group_window", config.group_window),
    ];
    let group = Group::new("core", 0x000, "What the core is, and the configuration that built it.")
        .constant("id", u32::from_be_bytes(*id) as usize, "`EDMN` in a node, `EDMS` in a switch")
        .add(
            ReadOnly,
            "version",
            [
                field("patch", 0, 8, number(env!("CARGO_PKG_VERSION_PATCH")), "Of `edm`"),
                field("minor", 8, 8, number(env!("CARGO_PKG_VERSION_MINOR")), "Of `edm`"),
                field("major", 16, 8, number(env!("CARGO_PKG_VERSION_MAJOR")), "Of `edm`"),
            ],
        )
        .add(
            ReadOnly,
            "capabilities",
            [
                has("atomics", 0, config.atomics),
                has("axi_subordinate", 1, config.axi_subordinate),
                has("axi_manager", 2, config.axi_manager),
                has("crossing", 3, config.crossing),
                has("gearbox", 4, config.gearbox),
                has("bit_reverse", 5, config.bit_reverse),
                has("prbs31", 6, config.prbs31),
                has("link_faults", 7, config.link_faults),
                has("bridge", 8, config.bridge),
                has("eager", 9, config.eager),
                has("direct", 10, config.direct),
                has("command_queue", 11, config.command_queue),
                has("management", 12, config.management),
            ],
        );
    (sizes.into_iter())
        .fold(group, |group, (key, value)| group.constant(key, value, "That setting"))
}

fn with_formats(group: Group, config: &Config) -> Group {
    if config.groups == 0 {
        return group;
    }
    let meaning = "In a switch with `groups`: its reducer sums that float";
    let names = ["f32", "bf16", "f16", "e4m3", "e5m2"].into_iter().zip(Format::ALL).enumerate();
    let has = |(bit, (name, format))| {
        field(name, bit, 1, Origin::Constant(config.sums(format).into()), meaning)
    };
    group.add(ReadOnly, "formats", names.map(has).collect::<Vec<_>>())
}

/// A reason for a node's interrupt.
pub(crate) struct Cause {
    pub bit: usize,
    name: &'static str,
    pub pin: &'static str,
    meaning: &'static str,
}

pub(crate) fn causes(config: &Config) -> Vec<Cause> {
    let (reflects, queues) = (config.guards > 0, config.command_queue);
    let all = [
        (true, "miscabled", "miscabled", "The cable leads to the wrong switch port"),
        (true, "timeout", "stat_timeouts", "An operation completed `unknown` for want of a reply"),
        (reflects, "offer", "consumer_waiting", "An offer waits for software"),
        (reflects, "expiry", "consumer_expired", "An offer that was taken has expired"),
        (
            queues,
            "completion",
            "ring_has_unread",
            "The queue's completion ring has an unread entry",
        ),
        (queues, "short", "short_ended", "Its short command has ended"),
        (queues, "ring_error", "ring_failed", "A ring couldn't be read or written"),
        (config.reports_failures(), "failure", "first_is_held", "The `failure` registers hold one"),
        (true, "link", "link_changed", "A link has come up or gone down"),
    ];
    let present = all.into_iter().enumerate().filter(|(_, (is_present, ..))| *is_present);
    present.map(|(bit, (_, name, pin, meaning))| Cause { bit, name, pin, meaning }).collect()
}

fn node(config: &Config) -> Group {
    let each_cause = |pin, meaning: Option<&str>| -> Vec<Field> {
        let bit = |Cause { bit, name, meaning: own, .. }| {
            field(name, bit, 1, Origin::Pin(pin, bit), meaning.unwrap_or(own))
        };
        causes(config).into_iter().map(bit).collect()
    };
    let about = "The link, the memory and the interrupt. `irq` is high while a bit is both pending and \
                 enabled. A bit stays pending until it is cleared after its cause has gone.";
    let size = "The size of this node's memory; 0 opens every address";
    Group::new("node", 0x100, about)
        .add(
            ReadOnly,
            "status",
            [
                field("link_up", 0, 1, "link_up", "Commands can leave"),
                field("miscabled", 1, 1, "miscabled", "The cable leads to the wrong switch port"),
                field(
                    "id",
                    16,
                    10,
                    "node_id",
                    "Our port on the switch, while the link is up or `miscabled`",
                ),
            ],
        )
        .add(
            ReadWrite,
            "expected",
            [
                field(
                    "check",
                    0,
                    1,
                    "cfg_check_id",
                    "The right port is `id`, and else the one where the node last was",
                ),
                field(
                    "id",
                    16,
                    10,
                    "cfg_node_id",
                    "The switch port on which this node belongs; with no switch, its id",
                ),
            ],
        )
        .wide(ReadWrite, "memory_bytes", "cfg_memory_bytes", 0..40, size)
        .add(ReadOnly, "interrupt_pending", each_cause("interrupt_pending", None))
        .add(
            ReadWrite,
            "interrupt_enable",
            each_cause("interrupt_enable", Some("Let it raise `irq`")),
        )
        .command(
            "interrupt_clear",
            "interrupt_clear",
            each_cause("interrupt_cleared", Some("Write 1 to clear it")),
        )
}

fn node_counters(config: &Config) -> Group {
    Group::new("count", 0x200, "The node's events. From `denied` on, they count it as a target.")
        .counter("crc_errors", "stat_crc_errors", "Messages that arrived damaged")
        .counter("timeouts", "stat_timeouts", "Operations that ran out of time")
        .counter("dropped", "stat_dropped", "Grants and chunks that came with no room advertised")
        .counter("denied", "stat_denied", "Chunks and read requests that were denied")
        .counter("busy", "stat_busy", "Chunks that were answered `busy`")
        .counter("atomics", "stat_atomics", "Atomics that were carried out")
        .counter("commits", "stat_commits", "Reflects that ended `committed`")
        .counter("rejects", "stat_rejects", "Reflects that ended `rejected`")
        .counter("mismatches", "stat_mismatches", "Reflects that ended `mismatch`")
        .counter("expiries", "stat_expiries", "Guards that expired")
        .counter(
            "retransmissions",
            "stat_retransmissions",
            "Chunks and announcements that were sent again",
        )
        .only_if(config.recovery)
}

fn planes() -> Group {
    Group::new("planes", 0x280, "How the planes fare. A node of one plane has none of these.")
        .add(ReadOnly, "status", [field("up", 0, 4, "plane_up", "The planes whose link is up")])
        .counter("path_leaves", "stat_path_leaves", "Paths that were left for their losses")
        .counter("path_returns", "stat_path_returns", "Paths that were taken back")
        .counter("stripe_moves", "stat_stripe_moves", "Stripes that were moved to another plane")
}

fn axi_counters() -> Group {
    Group::new("axi", 0x300, "The events of the subordinate port. Needs `axi_subordinate`.")
        .counter("read_errors", "stat_axi_read_errors", "Read bursts that ended in an error")
        .counter("write_errors", "stat_axi_write_errors", "Write bursts that ended in an error")
        .counter("retries", "stat_axi_retries", "Writes that were sent again after `busy`")
}

fn consumer() -> Group {
    let about = "Software as the consumer of reflects. Needs `guards`.";
    let software = "Offers go to these registers, instead of the `app_` port";
    let take = "Write 1 to take the waiting offer, if there is one, into the `offer` registers";
    Group::new("consumer", 0x400, about)
        .add(ReadWrite, "control", [field("software", 0, 1, "consumer_software", software)])
        .add(
            ReadOnly,
            "status",
            [
                field("waiting", 0, 1, "consumer_waiting", "An offer waits"),
                field(
                    "answering",
                    1,
                    1,
                    "consumer_answering",
                    "The last answer is still on its way",
                ),
                field(
                    "refused",
                    2,
                    1,
                    "consumer_refused",
                    "It came too late, or named no open offer",
                ),
                field(
                    "expired_id",
                    8,
                    8,
                    "consumer_expired_id",
                    "The last taken offer that expired",
                ),
            ],
        )
        .command("take", "consumer_take", [field("next", 0, 1, "consumer_upcoming", take)])
        .add(
            ReadOnly,
            "offer",
            [
                field("id", 0, 8, "consumer_id", "What to answer with"),
                field("tag", 8, 6, "consumer_tag", "The initiator's tag"),
                field("node", 16, 10, "consumer_node", "The initiator"),
                field("valid", 31, 1, "consumer_valid", "The last `take` got an offer"),
            ],
        )
        .wide(ReadOnly, "offer_address", "consumer_address", 0..40, "The range's first byte")
        .add(ReadOnly, "offer_length", [field(VALUE, 0, 17, "consumer_length", "Its bytes")])
        .command(
            "answer",
            "consumer_answer",
            [
                field("id", 0, 8, "consumer_answer_id", "A write answers this offer"),
                field("commit", 8, 1, "consumer_commit", "Commit, and else reject"),
            ],
        )
}

fn region(config: &Config) -> Group {
    let about = "One region, which a write to `apply` copies into a slot. The slots can't be read \
                 back, and reset closes them all. Needs `regions`.";
    let settling = "Chunks that the old rights let in are still on their way to memory";
    let slot = field("slot", 0, 4, "region_slot", "A write replaces this slot");
    let bank = "With over 32 `peers`: any bank but 0 only adds `initiators`, from 32 times this";
    let bank = (config.initiator_banks() > 1).then(|| field("bank", 4, 4, "region_bank0", bank));
    Group::new("region", 0x500, about)
        .wide(ReadWrite, "base", "region_base", 0..40, "The first byte")
        .wide(ReadWrite, "length", "region_length", 0..41, "The number of bytes")
        .add(
            ReadWrite,
            "initiators",
            [field(VALUE, 0, 32, "region_initiators", "A bit for each node that has the rights")],
        )
        .add(
            ReadWrite,
            "rights",
            [
                field("read", 0, 1, "region_read", "They may read"),
                field("write", 1, 1, "region_write", "They may write"),
                field("atomic", 2, 1, "region_atomic", "They may use atomics"),
                field("key", 8, 8, "region_key", "The key that they must give"),
            ],
        )
        .command("apply", "region_valid", Vec::from_iter([slot].into_iter().chain(bank)))
        .add(ReadOnly, "status", [field("settling", 0, 1, "region_settling", settling)])
}

fn window() -> Group {
    let about = "The windows of the subordinate port, `axi_windows` of them. Disable one while you \
                 change it. A misaligned one answers DECERR. Needs `axi_subordinate`.";
    let pages = || PAGE_EXPONENT..40;
    Group::new("window", 0x800, about)
        .add(
            ReadWrite,
            "control",
            [
                field("enable", 0, 1, "cfg_window#_enable", "The window is open"),
                field(
                    "reflect",
                    1,
                    1,
                    "cfg_window#_reflect",
                    "Writes are answered once they are committed",
                ),
                field("key", 8, 8, "cfg_window#_key", "The key of the target's region"),
                field("node", 16, 10, "cfg_window#_node", "The target"),
            ],
        )
        .wide(
            ReadWrite,
            "base",
            "cfg_window#_base",
            pages(),
            "Its first AXI address, a multiple of its size",
        )
        .with_low_bits("offset", "Must be 0")
        .wide(ReadWrite, "mask", "cfg_window#_mask", pages(), "Its size, a power of two, less one")
        .with_low_bits("offset", "Must be 0xfff, or 0, which means the same")
        .wide(
            ReadWrite,
            "remote",
            "cfg_window#_remote",
            pages(),
            "Its first address at the target, a multiple of its size",
        )
        .with_low_bits("offset", "Must be 0")
}

fn scheduler() -> Group {
    let srpt = "Shortest remaining first, and else oldest first";
    Group::new("scheduler", 0x100, "The policy, which may change at any time.").add(
        ReadWrite,
        "policy",
        [field("srpt", 0, 1, "cfg_srpt", srpt)],
    )
}

fn bridge() -> Group {
    let ageing =
        "Addresses last 1 to 2 periods of 2 to this power cycles, from 8 to 47. 0 means 35.";
    Group::new("bridge", 0x200, "The learning of addresses. Needs `bridge`.").add(
        ReadWrite,
        "ageing",
        [field(VALUE, 0, 6, "cfg_ageing", ageing)],
    )
}

fn group(config: &Config) -> Group {
    let members = "A bit for each port. A change ends the reduction that is being combined.";
    let patience = "Cycles that it waits for a member, or for a chunk. 0 means half of `timeout`.";
    let waiting = "The members that have come, while they wait for the others";
    let leaves = "A bit for each leaf that has members, the same in all of those. A change ends the \
                  reduction that is being combined. Needs `uplinks`.";
    let group = Group::new("group", 0x400, "The groups of reductions, `groups` of them.")
        .add(ReadWrite, "members", [field(VALUE, 0, 32, "group#_cfg_members", members)])
        .add(ReadWrite, "patience", [field(VALUE, 0, 32, "group#_cfg_patience", patience)])
        .add(ReadOnly, "waiting", [field(VALUE, 0, 32, "group#_waiting", waiting)])
        .add(ReadOnly, "status", [field("running", 0, 1, "group#_running", "All have come")])
        .counter("reductions", "group#_stat_reductions", "Reductions that were combined")
        .counter("failures", "group#_stat_failed_reductions", "Reductions that were given up");
    if config.uplinks == 0 {
        return group;
    }
    group.add(ReadWrite, "leaves", [field(VALUE, 0, 32, "cfg_group_leaves#", leaves)])
}

fn port(config: &Config) -> Group {
    phy(config, "port", PORTS, "The PHY of each port. A node has one.")
}

/// The registers of the PHYs whose pins start with `name`.
pub(super) fn phy(config: &Config, name: &'static str, base: usize, about: &'static str) -> Group {
    let share = "Sixteenths of the line that waiting frames are sure of";
    let reason = "Why memory traffic can't pass, or 0";
    Group::new(name, base, about)
        .add(
            ReadOnly,
            "status",
            [
                field("link", 0, 1, "@#_link_status", "Frames can pass both ways"),
                field(
                    "block_lock",
                    1,
                    1,
                    "@#_rx_block_lock",
                    "The receiver has found the blocks",
                ),
                field("high_ber", 2, 1, "@#_rx_high_ber", "The bit error ratio is high"),
                field(
                    "local_fault",
                    3,
                    1,
                    "@#_rx_local_fault",
                    "The receiver has a local fault",
                ),
                field("remote_fault", 4, 1, "@#_rx_remote_fault", "The far end reports a fault"),
                field("lane_down_reason", 8, 5, "@#_lane_down_reason", reason),
            ],
        )
        .add(ReadWrite, "frame_share", [field(VALUE, 0, 4, "@#_cfg_frame_share", share)])
        .add(
            ReadWrite,
            "prbs31",
            [
                field(
                    "send",
                    0,
                    1,
                    "@#_cfg_tx_prbs31",
                    "Send the test pattern. Needs `prbs31`.",
                ),
                field("check", 1, 1, "@#_cfg_rx_prbs31", "Count the errors in it"),
            ],
        )
        .only_if(config.prbs31)
        .add(
            ReadWrite,
            "weights",
            [
                field(
                    "low",
                    0,
                    4,
                    "@#_cfg_low_weight",
                    "The low lane's; 0 means 1. Needs `bridge`.",
                ),
                field("high", 4, 4, "@#_cfg_high_weight", "The high lane's; 0 means 15"),
            ],
        )
        .only_if(config.bridge)
        .at(base + 0x20)
        .counter(
            "preemptions",
            "@#_stat_preemptions",
            "Times that memory blocks cut into a frame",
        )
        .counter("bad_blocks", "@#_stat_bad_blocks", "Blocks that arrived damaged")
        .counter("link_flaps", "@#_stat_link_flaps", "Times that the link went down")
        .counter("underruns", "@#_stat_underruns", "Frames in which the MAC ran dry")
        .counter("tx_drops", "@#_stat_tx_drops", "Frames from the MAC that were dropped")
        .counter(
            "rx_drops",
            "@#_stat_rx_drops",
            "Received frames that found no room. Needs `frame_buffer` or `bridge`.",
        )
        .only_if(config.frame_buffer > 0 || config.bridge)
        .counter(
            "prbs31_errors",
            "@#_stat_prbs31_errors",
            "Three for each wrong bit of the test pattern. Needs `prbs31`.",
        )
        .only_if(config.prbs31)
        .counter(
            "bad_frames",
            "@#_stat_bad_frames",
            "Received frames with an error, a wrong FCS or length, or at a bridge a group source. Needs `bridge`.",
        )
        .only_if(config.bridge)
}

fn lane(config: &Config) -> Group {
    let up = "Memory traffic can pass";
    Group::new("lane", PORTS + 0x80, "The memory traffic of each port.")
        .add(ReadOnly, "status", [field("link_up", 0, 1, Origin::BitOf("link_up"), up)])
        .counter("grants", Origin::BitOf("stat_grants"), "Chunks granted to this source")
        .counter("dropped", Origin::BitOf("stat_dropped"), "What it sent with no grant and no room")
        .counter(
            "crc_errors",
            Origin::BitOf("reducer0_stat_crc_errors"),
            "Its contributions' chunks that came damaged. Needs `groups`.",
        )
        .only_if(config.groups > 0)
        .counter(
            "retransmissions",
            Origin::BitOf("reducer0_stat_retransmissions"),
            "Chunks of results that it was sent again. Needs `groups`.",
        )
        .only_if(config.groups > 0)
}
