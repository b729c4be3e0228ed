use edm_hdl::Config;
use edm_hdl::link::Phy;
use edm_testbench::Proof;

/// The signals that the harness reads, by block.
const INSIDE: [(&str, &[&str]); 7] = [
    ("encoder", &["error", "in_frame", "taken"]),
    ("encoder.order", &["framed", "started", "errored", "open_after", "open_before"]),
    ("shaper", &["idles"]),
    (
        "transmitter",
        &[
            "negotiation_block",
            "send_negotiation",
            "payload",
            "is_data",
            "open",
            "status_due",
            "in_gap",
        ],
    ),
    ("receiver", &["arriving", "payload", "checks_short", "checks_start", "open", "expected"]),
    ("decoder", &["decoded", "control", "step", "spoiled"]),
    ("decoder.order", &["error", "opens", "open_after", "framed", "started"]),
];

fn link() -> Proof {
    let mut proof = Proof::new("link", &Phy::new(&Config::default()), "edm_phy");
    for (block, signals) in INSIDE {
        for signal in signals {
            let wire = format!("{}_{signal}", block.replace('.', "_"));
            proof = proof.connect(&wire, &format!("dut.{block}.{signal}"));
        }
    }
    // The link is up, and has no fault.
    proof
        .connect("dut.negotiation.state.progress", "4'hF")
        .connect("dut.decoder.fault", "1'b0")
        .connect("dut.fault_inserter0.mute", "1'b0")
        .connect("dut.fault_inserter0.muted", "1'b0")
        .cut("dut.negotiation.sender.tx_due")
        .cut("dut.negotiation.sender.tx_wants_idle")
        .cut("dut.negotiation.lock")
        .cut("dut.negotiation.*_fault")
        .cut("dut.fault_inserter0.payload")
        .cut("dut.receiver.checks_s*t")
        .by_induction()
}

#[test]
fn preemption_loses_and_reorders_no_block() {
    link().holds();
}

#[test]
fn each_claim_about_the_link_catches_a_planted_bug() {
    let bugs = [
        // A pause of the transceiver ends a message.
        ("beats", "a_pause = !valid || (", "a_pause = ("),
        // A one-block message and a beat are taken together, and one is lost.
        ("one_at_a_time", "message_ready = !short_valid && (", "message_ready = ("),
        // A one-block message is taken while the link's status has the line.
        ("shorts", "short_ready = !up || !barred", "short_ready = !up || enable"),
        // An idle that cuts into a frame reaches the MAC.
        ("frames", "(greeted && order_open_before && classifier_is_idle)", "1'b0"),
    ];
    link().catches_each(&bugs);
}
