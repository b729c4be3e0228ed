use edm_hdl::link::{Advertiser, Allowance};
use edm_hdl::prelude::*;
use edm_hdl::wire::Short;
use edm_testbench::Proof;

/// A queue's units, the room that is advertised in it, and the credit that a sender waits for.
const SIZE: usize = 4;
const BASE: usize = 4;
const NEED: usize = 3;

/// Both halves of one lane, with the cable left to the harness.
#[derive(Default, LogicBlock)]
struct Lane {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub spend: Signal<In, Word<4>>,
    pub sender_open: Signal<Out, Word<16>>,
    pub sender_settled: Signal<In, bool>,
    pub report: Source<Short>,
    pub to_sender_valid: Signal<In, bool>,
    pub to_sender: Signal<In, Short>,
    pub received: Signal<In, Word<13>>,
    pub receiver_open: Signal<In, Word<16>>,
    pub room: Signal<In, Word<13>>,
    pub receiver_settled: Signal<In, bool>,
    pub credit: Source<Short>,
    pub to_receiver_valid: Signal<In, bool>,
    pub to_receiver: Signal<In, Short>,
    allowance: Allowance,
    advertiser: Advertiser,
}

impl Logic for Lane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, allowance, advertiser);
        self.allowance.reset.next = self.reset.val();
        self.allowance.link_up.next = self.link_up.val();
        self.allowance.short_valid.next = self.to_sender_valid.val();
        self.allowance.short.next = self.to_sender.val();
        self.allowance.spend.next = self.spend.val();
        self.allowance.settled.next = self.sender_settled.val();
        self.sender_open.next = self.allowance.open.val();
        Source::<Short>::link(&mut self.report, &mut self.allowance.report);
        self.advertiser.reset.next = self.reset.val();
        self.advertiser.link_up.next = self.link_up.val();
        self.advertiser.short_valid.next = self.to_receiver_valid.val();
        self.advertiser.short.next = self.to_receiver.val();
        self.advertiser.received.next = self.received.val();
        self.advertiser.settled.next = self.receiver_settled.val();
        self.advertiser.open.next = self.receiver_open.val();
        self.advertiser.room.next = self.room.val();
        Source::<Short>::link(&mut self.credit, &mut self.advertiser.credit);
    }
}

fn lane() -> Proof {
    let (allowance, advertiser) = (Allowance::new(1, NEED), Advertiser::new(1, BASE, 1));
    let mut proof =
        Proof::new("credits", &Lane { allowance, advertiser, ..Lane::default() }, "edm_lane");
    for (name, path) in [
        ("sent", "allowance.counter.spent"),
        ("last", "allowance.counter.limit"),
        ("heard", "allowance.counter.known"),
        ("queues", "allowance.queues"),
        ("count", "advertiser.counter.count"),
        ("reported", "advertiser.reported"),
        ("known", "advertiser.known"),
        ("adopting", "advertiser.adopting"),
    ] {
        proof = proof.connect(name, &format!("dut.{path}"));
    }
    proof.define("SIZE", SIZE).define("BASE", BASE).define("NEED", NEED).by_induction()
}

#[test]
fn a_sender_never_exceeds_its_receivers_room() {
    lane().holds();
}

#[test]
fn each_claim_about_the_credits_catches_a_planted_bug() {
    lane().catches_each(&[
        ("never_exceeds", "13'h3 /* need */", "13'h2"),
        ("counts_no_more_than_came", "13'h4 /* base */", "13'h5"),
        ("promises_only_room", "limit = count + room", "limit = count + room + 13'h1"),
        ("spends_only_promises", "spent <= spent + ", "spent <= spent - "),
    ]);
}
