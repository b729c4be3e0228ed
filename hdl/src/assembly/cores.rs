//! What a configuration puts around the native PHY, node and switch.

use super::Assembly;
use super::plan::Plan;
use crate::Config;
use crate::axi::link_reset::{Outstanding, ReadDrain, RegionStore, ResetMerge, WriteDrain};
use crate::axi::{Arbiter, Loads, MemoryReads, MemoryWrites, Sharing, Stores};
use crate::link::Phy;
use crate::management::{Agent, LiteMux, Requester};
use crate::node::Node;
use crate::queue::CommandQueue;
use crate::registers::{
    Access, FAILURE_SOURCES, FirstFailure, Interrupts, LinkWatch, Mailbox, Map, Origin,
    RegisterFile, causes,
};
use crate::switch::Switch;
use std::ops::Range;

impl Assembly {
    /// The `phy` core, with the ports that `config` gives it.
    pub fn phy(config: &Config) -> Self {
        let mut plan = Plan::default();
        plan.add("native", Phy::new(config));
        trim_port(&mut plan, config, "");
        plan.finish()
    }

    /// The `node` core, with the ports that `config` gives it.
    pub fn node(config: &Config) -> Self {
        let mut plan = Plan::default();
        plan.add("native", Node::new(config));
        add_link_reset(&mut plan, config);
        (0..config.planes).for_each(|port| trim_port(&mut plan, config, &format!("port{port}_")));
        let one_plane = ["fetch_", "rdata_", "mem_write_", "mem_read_"];
        let several = ["plane_up", "stat_path_", "stat_stripe_"];
        for pins in if config.planes > 1 { &one_plane[..] } else { &several } {
            plan.hide(&format!("native.{pins}"));
        }
        if config.guards == 0 {
            plan.hide("native.app_");
        }
        if !config.recovery {
            plan.hide("native.stat_retransmissions");
        }
        if config.initiator_banks() > 1 {
            plan.rename("native.region_bank0", "region_bank");
        }
        if config.regions == 0 {
            plan.hide("native.region_");
        } else if config.link_reset {
            plan.add("region_store", RegionStore::new(config));
            plan.join("region_store.node_", "native.region_");
        }
        if config.axi_subordinate {
            add_subordinate(&mut plan, config);
        }
        if config.command_queue {
            add_queue(&mut plan, config);
        }
        if config.axi_manager {
            (0..config.planes).for_each(|plane| add_manager(&mut plan, config, plane));
        }
        if config.registers {
            add_node_registers(&mut plan, config);
        } else if config.axi_subordinate {
            plan.hide("loads.failure_");
            plan.hide("stores.failure_");
        }
        plan.finish()
    }

    /// The `switch` core, with the ports that `config` gives it.
    pub fn switch(config: &Config) -> Self {
        let mut plan = Plan::default();
        plan.add("native", Switch::new(config));
        add_link_reset(&mut plan, config);
        (0..config.ports).for_each(|port| trim_port(&mut plan, config, &format!("port{port}_")));
        if config.uplinks > 0 {
            name_uplinks(&mut plan, config);
        }
        if config.bridge {
            for port in 0..config.ports {
                for pins in ["xgmii_", "queue_"] {
                    plan.hide(&format!("native.port{port}_{pins}"));
                }
            }
        } else {
            plan.hide("native.cfg_ageing");
        }
        if config.registers {
            add_registers(&mut plan, &Map::switch(config));
        }
        if config.management {
            add_agent(&mut plan, config);
        }
        plan.finish()
    }
}

/// Hides the pins of one PHY that do nothing in this configuration.
fn trim_port(plan: &mut Plan, config: &Config, port: &str) {
    for (is_present, pins) in [
        (config.crossing, &["rx_clk", "rx_rst"][..]),
        (config.prbs31, &["cfg_tx_prbs31", "cfg_rx_prbs31", "stat_prbs31_errors"]),
        (config.frame_buffer > 0, &["xgmii_tx_hold"]),
        (config.frame_buffer > 0 || config.bridge, &["stat_rx_drops"]),
        (
            config.bridge,
            &["xgmii_rx_pause", "cfg_low_weight", "cfg_high_weight", "stat_bad_frames"],
        ),
        // The adapter would come between a turn and its frame.
        (config.bridge && config.frame_buffer == 0, &["queue_"]),
    ] {
        if !is_present {
            pins.iter().for_each(|pin| plan.hide(&format!("native.{port}{pin}")));
        }
    }
}

/// Names the pins of a leaf or a spine as the switch's own, and puts all of an uplink's behind its number.
fn name_uplinks(plan: &mut Plan, config: &Config) {
    plan.rename("native.tier0_", "");
    if config.groups > 0 {
        plan.rename("native.tree0_", "tree_");
    }
    for group in 0..config.groups {
        plan.rename(
            &format!("native.cfg_group_leaves{group}"),
            &format!("group{group}_cfg_leaves"),
        );
    }
    // In rising order, since the name of uplink 1's pin starts that of uplink 10's.
    for uplink in 0..config.uplinks {
        trim_port(plan, &config.of_uplink(), &format!("uplink{uplink}_"));
        plan.rename(&format!("native.uplink_peer{uplink}"), &format!("uplink{uplink}_peer_number"));
    }
}

/// Gives the native core its second reset, if the configuration has one.
fn add_link_reset(plan: &mut Plan, config: &Config) {
    if config.link_reset {
        plan.add("resets", ResetMerge::default());
        plan.wire(("resets.either", 0), ("native.rst", 0), 1);
        plan.hide("resets.either");
    }
}

fn add_manager(plan: &mut Plan, config: &Config, plane: usize) {
    let (prefix, number) =
        if config.planes > 1 { ("plane_", plane.to_string()) } else { ("", String::new()) };
    let [writes, reads] = ["writes", "reads"].map(|kind| format!("memory_{kind}{number}"));
    plan.add(&writes, MemoryWrites::new(config));
    plan.add(&reads, MemoryReads::new());
    if config.link_reset {
        plan.add(&format!("write_drain{number}"), WriteDrain::default());
        plan.add(&format!("read_drain{number}"), ReadDrain::default());
    }
    for (adapter, kind) in [(writes, "write"), (reads, "read")] {
        let mut source = format!("native.{prefix}mem_{kind}{number}_");
        if config.link_reset {
            plan.join(&format!("{kind}_drain{number}.node_"), &source);
            source = format!("{kind}_drain{number}.memory_");
        }
        plan.join(&format!("{adapter}.mem_{kind}_"), &source);
        plan.rename(&format!("{adapter}.m_axi_"), &format!("m{number}_axi_"));
    }
}

/// A user of the highest tags of some initiator ports. Its fields name its pins.
struct Client<'a> {
    /// That of the parts that are added for it.
    prefix: &'a str,
    tags: Range<usize>,
    commands: &'a str,
    fetches: &'a str,
    aborts: &'a [&'a str],
    /// It may have a command in the next cycle.
    warning: Option<&'a str>,
}

/// Puts a client on the initiator ports under `node`. If it leaves any tags, `sharing` has ports for those.
fn add_client(plan: &mut Plan, config: &Config, client: &Client, node: &str) {
    let [outstanding, sharing] =
        ["outstanding", "sharing"].map(|part| format!("{}{part}", client.prefix));
    let mut commands = client.commands.to_string();
    if config.link_reset {
        plan.add(&outstanding, Outstanding::new(config, client.tags.clone()));
        plan.join(&format!("{outstanding}.cmd_"), &commands);
        plan.join(&format!("{outstanding}.done_"), &format!("{node}done_"));
        client.aborts.iter().for_each(|pins| plan.join(pins, &format!("{outstanding}.abort_")));
        commands = format!("{outstanding}.node_cmd_");
    } else {
        client.aborts.iter().for_each(|pins| plan.hide(pins));
    }
    if client.tags.start == 0 {
        plan.join(&commands, &format!("{node}cmd_"));
        plan.join(client.fetches, &format!("{node}fetch_"));
        plan.tie(1, (&format!("{node}done_ready"), 0), 1);
        return;
    }
    plan.add(&sharing, Sharing::new(client.tags.start));
    plan.join(&format!("{sharing}.client_cmd_"), &commands);
    plan.join(&format!("{sharing}.client_fetch_"), client.fetches);
    plan.join(&format!("{sharing}.node_"), node);
    let expects = format!("{sharing}.expects_client");
    match client.warning {
        Some(pin) => plan.wire((pin, 0), (&expects, 0), 1),
        None => plan.hide(&expects),
    }
    if config.link_reset {
        plan.wire(("resets.either", 0), (&format!("{sharing}.reset"), 0), 1);
    }
}

fn add_subordinate(plan: &mut Plan, config: &Config) {
    plan.add("stores", Stores::new(config));
    plan.add("loads", Loads::new(config));
    plan.add("arbiter", Arbiter::default());
    plan.join("arbiter.first_", "loads.cmd_");
    plan.join("arbiter.second_", "stores.cmd_");
    plan.hide("arbiter.expects_second");
    plan.join("stores.done_", "native.done_");
    plan.join("loads.done_", "native.done_");
    plan.join("loads.rdata_", "native.rdata_");
    let client = Client {
        prefix: "",
        tags: config.first_axi_tag()..config.tags,
        commands: "arbiter.out_",
        fetches: "stores.fetch_",
        aborts: &["stores.abort_", "loads.abort_"],
        warning: Some("loads.is_upcoming"),
    };
    add_client(plan, config, &client, "native.");
    plan.hide("loads.is_upcoming");
    if !config.link_reset {
        plan.hide("stores.link_reset");
    }
}

/// Puts the command queue on the initiator ports that the subordinate port leaves.
fn add_queue(plan: &mut Plan, config: &Config) {
    let node = if config.axi_subordinate { "sharing." } else { "native." };
    plan.add("queue", CommandQueue::new(config));
    plan.join("queue.rdata_", &format!("{node}rdata_"));
    plan.join("queue.done_", &format!("{node}done_"));
    let client = Client {
        prefix: "queue_",
        tags: config.native_tags()..config.first_axi_tag(),
        commands: "queue.cmd_",
        fetches: "queue.fetch_",
        aborts: &["queue.abort_"],
        warning: None,
    };
    add_client(plan, config, &client, node);
    if config.link_reset {
        plan.wire(("resets.either", 0), ("queue.node_reset", 0), 1);
    } else {
        plan.rename("queue.node_reset", "reset");
    }
    plan.add("dma_writes", MemoryWrites::new(config));
    plan.add("dma_reads", MemoryReads::new());
    for kind in ["write", "read"] {
        plan.join(&format!("dma_{kind}s.mem_{kind}_"), &format!("queue.dma_{kind}_"));
        plan.rename(&format!("dma_{kind}s.m_axi_"), "dma_axi_");
    }
}

fn add_node_registers(plan: &mut Plan, config: &Config) {
    let has_reflect = config.guards > 0;
    if has_reflect {
        plan.add("mailbox", Mailbox::default());
        plan.join("mailbox.node_app_", "native.app_");
    }
    plan.add("link_watch", LinkWatch::default());
    plan.wire(("native.plane_up", 0), ("link_watch.links", 0), config.planes);
    if config.reports_failures() {
        add_first_failure(plan, config);
    }
    if config.management {
        plan.add("requester", Requester::new(config));
        plan.join("requester.link_", "native.management0_");
    }
    plan.add("interrupts", Interrupts::default());
    for cause in causes(config) {
        plan.wire((cause.pin, 0), ("interrupt_causes", cause.bit), 1);
    }
    add_registers(plan, &Map::node(config));
    let has_store = config.link_reset && config.regions > 0;
    plan.hide(if has_store { "region_store.region_" } else { "native.region_" });
    plan.hide("interrupts.interrupt_");
    if has_reflect {
        plan.hide("mailbox.consumer_");
    }
    if config.command_queue {
        plan.hide("queue.ring_");
        plan.hide("queue.short_");
    }
    if config.reports_failures() {
        plan.hide("first_failure.first_");
    }
    if config.management {
        plan.hide("requester.switch_");
    }
    plan.hide("link_watch.link_changed");
}

fn add_first_failure(plan: &mut Plan, config: &Config) {
    plan.add("first_failure", FirstFailure::new());
    for (code, theirs) in FAILURE_SOURCES.into_iter().enumerate() {
        let ours = format!("first_failure.source{code}_");
        let is_present =
            if theirs.starts_with("queue") { config.command_queue } else { config.axi_subordinate };
        if is_present {
            plan.join(&ours, theirs);
        } else {
            plan.hide(&ours);
        }
    }
}

/// Lets the nodes share the switch's registers with `s_axil_`.
fn add_agent(plan: &mut Plan, config: &Config) {
    plan.add("agent", Agent::new(config));
    plan.add("lite_mux", LiteMux::default());
    plan.join("agent.link", "native.management");
    plan.join("agent.m_axil_", "lite_mux.cable_");
    plan.join("lite_mux.m_axil_", "registers.s_axil_");
}

fn add_registers(plan: &mut Plan, map: &Map) {
    let banks = [Access::ReadWrite, Access::ReadOnly, Access::Counter].map(|kind| map.bank(kind));
    plan.add("registers", RegisterFile::new(&banks));
    for (bank, pins) in banks.iter().zip(["setting", "status", "event"]) {
        for (at, cell) in bank.iter().enumerate() {
            let ours = format!("registers.bank_{pins}{at}");
            if let Some(pin) = cell.register.strobe {
                plan.wire((&format!("registers.bank_written{at}"), 0), (pin, 0), 1);
            }
            for field in &cell.register.fields {
                let (pin, low) = match field.origin {
                    Origin::Pin(name, low) => {
                        (name.replace('@', cell.group).replace('#', &cell.index.to_string()), low)
                    }
                    Origin::Strap(name) => {
                        plan.copy(name, (&ours, field.low), field.width);
                        continue;
                    }
                    Origin::BitOf(name) => (name.into(), cell.index),
                    Origin::Constant(value) => {
                        plan.tie(value.into(), (&ours, field.low), field.width);
                        continue;
                    }
                };
                match cell.register.access {
                    Access::ReadWrite => plan.wire((&ours, field.low), (&pin, low), field.width),
                    Access::ReadOnly => plan.wire((&pin, low), (&ours, field.low), field.width),
                    Access::Counter => plan.wire((&pin, low), (&ours, 0), 1),
                }
            }
        }
    }
    plan.hide("registers.bank_");
}
