use edm_hdl::link::{LaneCreditRx, LaneCreditTx};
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
    lane_tx: LaneCreditTx,
    lane_rx: LaneCreditRx,
}

impl Logic for Lane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, lane_tx, lane_rx);
        self.lane_tx.reset.next = self.reset.val();
        self.lane_tx.link_up.next = self.link_up.val();
        self.lane_tx.short_valid.next = self.to_sender_valid.val();
        self.lane_tx.short.next = self.to_sender.val();
        self.lane_tx.spend.next = self.spend.val();
        self.lane_tx.settled.next = self.sender_settled.val();
        self.sender_open.next = self.lane_tx.open.val();
        Source::<Short>::link(&mut self.report, &mut self.lane_tx.report);
        self.lane_rx.reset.next = self.reset.val();
        self.lane_rx.link_up.next = self.link_up.val();
        self.lane_rx.short_valid.next = self.to_receiver_valid.val();
        self.lane_rx.short.next = self.to_receiver.val();
        self.lane_rx.received.next = self.received.val();
        self.lane_rx.settled.next = self.receiver_settled.val();
        self.lane_rx.open.next = self.receiver_open.val();
        self.lane_rx.room.next = self.room.val();
        Source::<Short>::link(&mut self.credit, &mut self.lane_rx.credit);
    }
}

fn lane() -> Proof {
    let (lane_tx, lane_rx) = (LaneCreditTx::new(1, NEED), LaneCreditRx::new(1, BASE, 1));
    let mut proof =
        Proof::new("credits", &Lane { lane_tx, lane_rx, ..Lane::default() }, "edm_lane");
    for (name, path) in [
        ("sent", "lane_tx.counter.spent"),
        ("last", "lane_tx.counter.limit"),
        ("heard", "lane_tx.counter.known"),
        ("queues", "lane_tx.queues"),
        ("count", "lane_rx.counter.count"),
        ("reported", "lane_rx.reported"),
        ("known", "lane_rx.known"),
        ("adopting", "lane_rx.adopting"),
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
