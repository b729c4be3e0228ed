use crate::configs;
use edm_hdl::Config;
use edm_hdl::switch::Scheduler;
use edm_testbench::Proof;

/// The instances of `Priority`.
fn orders(config: &Config) -> impl Iterator<Item = String> {
    let ports = config.ports;
    ["picker", "accepter"]
        .into_iter()
        .flat_map(move |it| (0..ports).map(move |p| format!("{it}{p}")))
}

fn order(config: &Config, instance: &str) -> Proof {
    let proof = Proof::new("order", &Scheduler::new(config), "edm_scheduler");
    let inputs = ["waiting", "served", "over*", "candidates"].into_iter();
    let proof = inputs.fold(proof, |proof, input| proof.cut(&format!("dut.{instance}.{input}")));
    proof
        .define("PORTS", config.ports)
        .connect("candidates", &format!("dut.{instance}.candidates"))
        .connect("winners", &format!("dut.{instance}.winner"))
}

fn scheduler(config: &Config) -> Proof {
    let proof = Proof::new("scheduler", &Scheduler::new(config), "edm_scheduler");
    let mut proof = proof.define("PORTS", config.ports);
    for input in ["over_*", "blocks", "long", "*_stalled"] {
        proof = proof.cut(&format!("dut.port*_{input}"));
    }
    // The claims hold whenever ports fall free and pairs grow overdue, so no counter is in the way.
    proof = proof.omit("aging*");
    for count in ["backlog", "was_long"] {
        proof =
            proof.cut(&format!("dut.source*.{count}")).cut(&format!("dut.destination*.{count}"));
    }
    for (index, instance) in orders(config).enumerate() {
        proof = proof.omit(&instance);
        for (sets, signal) in [("candidates", "candidates"), ("winners", "winner")] {
            let slice = format!("{sets}[{}:{}]", 32 * index + 31, 32 * index);
            proof = proof.connect(&slice, &format!("dut.{instance}_{signal}"));
        }
    }
    for p in 0..config.ports {
        let bits = |width| format!("[{}:{}]", (p + 1) * width - 1, p * width);
        proof = proof
            .connect(&format!("dut.port{p}_waiting"), &format!("waiting{}", bits(32)))
            .connect(&format!("dut.port{p}_booked"), &format!("booked[{p}]"))
            .connect(&format!("grant{}", bits(32)), &format!("dut.port{p}_grant"))
            .connect(&format!("accepts{}", bits(config.ports)), &format!("dut.accept{p}"))
            .connect(&format!("partners{}", bits(config.ports)), &format!("dut.partner{p}"))
            .connect(&format!("source_holds[{p}]"), &format!("dut.source{p}.holding"))
            .connect(&format!("destination_holds[{p}]"), &format!("dut.destination{p}.holding"));
    }
    proof.connect("is_booking", "dut.booked").connect("is_deferred", "dut.deferred").by_induction()
}

#[test]
fn each_order_of_precedence_picks_one_of_its_candidates() {
    for config in configs() {
        orders(&config).for_each(|instance| order(&config, &instance).holds());
    }
}

#[test]
fn grants_form_a_matching_answer_a_demand_and_come_whenever_a_pair_is_eligible() {
    configs().iter().for_each(|config| scheduler(config).holds());
}

#[test]
fn each_claim_about_the_scheduler_catches_a_planted_bug() {
    scheduler(&configs()[0]).catches_each(&[
        ("matching", "offers_columns1 & ~held", "offers_columns1"),
        ("matches_keep_their_ports", "offers_columns1 & ~held", "offers_columns1"),
        ("demand", "waiting_columns2 & eligible2", "eligible2"),
        ("progress", "offers_columns2 & ~held", "offers_columns2 & held"),
    ]);
    // The order gets a cycle, so that three contenders can all be beaten.
    let cycle = ("one_winner", "ahead2 <= row2[1:0]", "ahead2 <= row2[1:0] ^ 2'h1");
    order(&configs()[0], "picker0").catches_each(&[cycle]);
}
