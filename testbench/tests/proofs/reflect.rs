//! `committed` is never reported unless the application committed that request. One half shows it for
//! the verdicts that a target sends, and the other for what an initiator makes of those that it gets.

use edm_hdl::Config;
use edm_hdl::node::Node;
use edm_testbench::{Proof, is_full};

/// A small node, and in a full run the default one too, both without recovery.
fn configs() -> Vec<Config> {
    let plain = Config::default().with(|it| it.recovery = false).unwrap();
    let small = plain.with(|it| (it.tags, it.guards, it.address_bits) = (2, 2, 8));
    [small.unwrap()].into_iter().chain(is_full().then_some(plain)).collect()
}

/// The whole node but for the `omitted` blocks, whose outputs may be anything, as may the `free` inputs.
fn node(harness: &str, config: &Config, omitted: &[&str], free: &[&str]) -> Proof {
    let proof = Proof::new(harness, &Node::new(config), "edm_node");
    let always = ["phy", "ticker", "crc", "intake", "regions0", "identity", "acquaintance0"];
    let proof = always.iter().chain(omitted).copied().fold(proof, Proof::omit);
    free.iter().fold(proof, |proof, input| proof.cut(&format!("dut.{input}")))
}

fn target(config: &Config) -> Proof {
    let omitted = [
        "tags",
        "replies0",
        "orders",
        "transfers",
        "headers",
        "placements",
        "words",
        "expiry",
        "digester",
    ];
    let free = [
        "cmd_valid",
        "cmd_op",
        "cmd_tag",
        "cmd_node",
        "cmd_address",
        "cmd_length",
        "cmd_key",
        "fetch_ready",
        "fetch_data_valid",
        "fetch_data",
        "mem_write_ready",
        "mem_write_done",
        "mem_write_error",
        "mem_read_ready",
        "mem_read_data_valid",
        "mem_read_data",
        "mem_read_error",
    ];
    let proof = node("verdict", config, &omitted, &free).define("GUARDS", config.guards);
    let registers = [
        ("states", "state", 3),
        ("verdicts", "status", 4),
        ("serials", "uses", 5),
        ("ranges", "range", 63),
    ];
    let taps = (0..config.guards).flat_map(|guard| registers.map(|register| (guard, register)));
    let proof = taps.fold(proof, |proof, (guard, (all, own, bits))| {
        let to = format!("{all}[{}:{}]", (guard + 1) * bits - 1, guard * bits);
        proof.connect(&to, &format!("dut.reflector0.guards.guard{guard}.{own}[{}:0]", bits - 1))
    });
    proof
        .by_induction()
        .connect("offering", "dut.reflector0.guards.offering")
        .connect("current_status", "dut.plane0.placer.current[32:29]")
        .connect("previous_status", "dut.plane0.placer.previous[32:29]")
        .connect("claim", "dut.plane0.placer.guards_claim")
        .connect("admit", "dut.plane0.placer.guards_admit")
        .connect("vacant", "dut.plane0.placer.guards_vacant")
        .connect("short_valid", "dut.plane0.shorts_out_valid")
        .connect("short_ready", "dut.plane0.shorts_out_ready")
        .connect("short", "dut.plane0.shorts_out_data")
        .connect("hint_valid", "dut.reflector0.verdicts_valid")
        .connect("hint_ready", "dut.reflector0.verdicts_ready")
        .connect("hint", "dut.reflector0.guards.reporting")
}

fn initiator(config: &Config, tag: usize, keeps_queue: bool) -> Proof {
    let omitted =
        ["sender", "placer", "reflector0", "atomics0", "credits", "shorts", "generations"];
    let proof = node("completion", config, &omitted, &["cmd_address", "cmd_length", "cmd_key"]);
    (if keeps_queue { proof } else { proof.omit("queue") })
        .define("KEEPS_QUEUE", keeps_queue.into())
        .connect("push", "dut.tags.queue_push")
        .connect("pushed", "dut.tags.queue_push_data[9:0]")
        .connect("from_queue", "dut.tags.queue_out_valid")
        .define("TAG", tag)
        .connect("begins", "dut.commands.entry_valid")
        .connect("new_generation", "dut.commands.entry_transfer[19:13]")
        .connect("tick", "dut.ticker_tick")
        .connect("beat_valid", "dut.plane0.phy_lane_rx_message_valid")
        .connect("short_valid", "dut.plane0.phy_lane_rx_short_valid")
        .connect("short", "dut.plane0.phy_lane_rx_short")
}

#[test]
fn a_target_says_committed_only_of_a_request_that_its_application_committed() {
    configs().iter().for_each(|config| target(config).holds());
}

#[test]
fn an_initiator_says_committed_only_on_its_targets_verdict() {
    for config in configs() {
        initiator(&config, config.tags - 1, false).holds();
    }
    if is_full() {
        (0..2).for_each(|tag| initiator(&configs()[0], tag, true).holds());
    }
}

#[test]
fn the_proofs_of_committed_catch_planted_bugs() {
    let (target, initiator) = (target(&configs()[0]), initiator(&configs()[0], 1, false));
    // The answer to an earlier offer commits a later one.
    target.catches("committed_needs_a_commit", "(answer_serial == guard1_serial)", "1'b1");
    // The verdict on an earlier use of the tag completes a later one.
    initiator.catches("committed_needs_a_verdict", "(ack[10:4] == transfer[19:13])", "1'b1");
    if is_full() {
        target.catches("committed_needs_a_commit", "if (commit)", "if (1'b1)");
        target.catches("offers_name_their_request", "offer = guard1_claim", "offer = guard0_claim");
        // Two verdicts in a row complete one command twice.
        initiator.catches("one_completion_at_a_time", "!(finished && ", "!(1'b0 && ");
    }
}
