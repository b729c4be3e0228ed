use crate::configs;
use edm_hdl::Config;
use edm_hdl::switch::Switch;
use edm_hdl::wire::EAGER_BLOCKS;
use edm_testbench::{Proof, is_full};

/// /MS/, a write's header and /MT/.
const CHUNK_OVERHEAD: usize = 3;

/// The blocks whose outputs may take any value.
const UNRELATED: [&str; 16] = [
    "scheduler",
    "demands",
    "egress",
    "credits",
    "replies",
    "gaps",
    "grant_order*",
    "expiry",
    "turns",
    "blocks",
    "*coder",
    "transmitter",
    "*x_if",
    "negotiation",
    "checks",
    "fault_inserter*",
];

/// The signals of an ingress that both harnesses read.
const WATCHED: [&str; 12] = [
    "buffer.pushes",
    "buffer.open",
    "buffer.written",
    "reader.busy",
    "reader.reading",
    "reader.ends",
    "reader.withdrawing",
    "reader.crossbar_starts",
    "reader.is_requesting",
    "reader.slot",
    "reader.following",
    "grants.accepted",
];

/// A harness around one port's ingress, which reads `signals` of it and lets `loose` ones take any value.
fn watching(
    harness: &str,
    config: &Config,
    port: usize,
    signals: &[&str],
    loose: &[&str],
) -> Proof {
    let ingress = format!("dut.ports{port}.ingress");
    let mut proof = Proof::new(harness, &Switch::new(config), "edm_switch");
    proof = UNRELATED.into_iter().fold(proof, Proof::omit);
    for other in (0..config.ports).filter(|other| *other != port) {
        proof = proof.omit(&format!("ports{other}"));
    }
    for name in WATCHED.iter().chain(signals) {
        proof = proof.connect(&name.replace('.', "_"), &format!("{ingress}.{name}"));
    }
    let eager = [
        "eager0.next_slot",
        "eager0.offer_ready",
        "eager0.offer_index",
        "eager0.offer_destination",
    ];
    for name in eager.iter().chain(loose) {
        proof = proof.cut(&format!("{ingress}.{name}"));
    }
    proof
        .define("WINDOW", config.window)
        .connect("reset", &format!("{ingress}.reset"))
        .cut("dut.cfg_srpt")
        .cut(&format!("dut.ports{port}.phy.receiver.tick"))
        .cut(&format!("{ingress}.links_up"))
}

fn room(config: &Config, port: usize) -> Proof {
    let loose = [
        "reader.buffer_latest",
        "reader.offset",
        "reader.next_offset",
        "room_may_refund",
        "grants.named",
    ];
    let signals = [
        "grants.issued",
        "grants.oldest",
        "grants.awaited",
        "grants.in_use",
        "grants.window",
        "grants.left",
        "grants.named",
        "grants.to_match_read_address",
        "tracker.started",
        "tracker.withdrawn",
        "reader.available",
        "reader.at_last",
    ];
    watching("room", config, port, &signals, &loose)
        .by_induction()
        .cut(&format!("dut.ports{port}.phy.receiver.remaining"))
        .connect("waiting", &format!("dut.allocator.scheduler_port{port}_waiting"))
        .connect("grant", &format!("dut.allocator.scheduler_port{port}_grant"))
}

fn buffer(config: &Config, port: usize) -> Proof {
    let signals =
        ["buffer.reader_push_last", "buffer.offset", "reader.offset", "reader.crossbar_moves"];
    let loose = ["grants.awaited", "grants.named", "grants.horizon", "grants.fits"];
    watching("buffer", config, port, &signals, &loose)
        .define("LONGEST", config.chunk_bytes / 8 + CHUNK_OVERHEAD)
        .define("LONGEST_EAGER", EAGER_BLOCKS)
}

#[test]
fn an_ingress_takes_only_the_chunks_that_it_has_room_for() {
    for config in configs() {
        let first = if is_full() { 0 } else { config.ports - 1 };
        (first..config.ports).for_each(|port| room(&config, port).holds());
    }
}

#[test]
fn those_chunks_never_overflow_its_buffer() {
    // The proof's time grows quickly with the window.
    let window = if is_full() { Config::default().window } else { 2 };
    for config in configs() {
        let config = config.with(|settings| settings.window = window).unwrap();
        buffer(&config, config.ports - 1).holds();
    }
}

#[test]
fn each_claim_about_the_ingress_catches_a_planted_bug() {
    // So small that an overflow is soon reached. Its window leaves a slot spare.
    let small = configs()[0].with(|settings| {
        (settings.ports, settings.window, settings.chunk_bytes) = (3, 3, 64);
        settings.max_length = 16_384;
    });
    let small = small.unwrap();
    room(&small, 1).catches_each(&[
        ("chunks_fit", "fits <= in_use < window", "fits <= in_use <= window"),
        ("no_overwrite", "accepted = starts && ", "accepted = starts || "),
        ("reads_a_chunk", "is_due && is_present", "is_due"),
    ]);
    buffer(&small, 1).catches_each(&[
        ("chunk_ends", "6'h9 /* most_blocks */", "6'ha"),
        ("blocks_keep_their_order", "offset <= offset + ", "offset <= offset - "),
        ("ends_keep_their_place", "caught_up && pushed_last", "pushed_last"),
    ]);
}
