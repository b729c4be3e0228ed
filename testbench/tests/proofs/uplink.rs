use edm_hdl::Config;
use edm_hdl::common::many;
use edm_hdl::prelude::*;
use edm_hdl::switch::inner::*;
use edm_hdl::wire::{Kind, Short};
use edm_testbench::{Proof, is_full};

/// The blocks that may be on their way to the link as a message is chosen. `has_credit` is 3 cycles behind `sent`.
const WAITING: usize = UNCOUNTED_SENT - 3;
/// A queue so small that a search soon fills it.
const SMALL_QUEUE: usize = 32;

/// One class's credits at the sender and at the receiver, with the cable left to the harness. Masks have a bit for each.
#[derive(Default, LogicBlock)]
struct Ends {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Word<2>>,
    pub link_up: Signal<In, Word<2>>,
    pub refresh: Signal<In, Word<2>>,
    pub sent: Signal<In, Word<2>>,
    pub received: Signal<In, Word<2>>,
    pub short_valid: Signal<In, Word<2>>,
    pub short: Vec<Signal<In, Short>>,
    pub out: Vec<Source<Short>>,
    pub has_credit: Signal<Out, bool>,
    pub other_held: Signal<In, Word<16>>,
    pub entering: Signal<In, Word<32>>,
    pub leaving: Signal<In, Word<32>>,
    ends: Vec<UplinkCredits>,
    occupancy: Occupancy,
}

impl Logic for Ends {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.ends.len() {
            clock!(self, clock, ends[i]);
            self.ends[i].reset.next = self.reset.val().get_bit(i);
            self.ends[i].link_up.next = self.link_up.val().get_bit(i);
            self.ends[i].refresh.next = self.refresh.val().get_bit(i);
            self.ends[i].sent.next = self.sent.val().get_bit(i);
            self.ends[i].received.next = self.received.val().get_bit(i);
            self.ends[i].short_valid.next = self.short_valid.val().get_bit(i);
            self.ends[i].short.next = self.short[i].val();
            Source::<Short>::link(&mut self.out[i], &mut self.ends[i].out);
        }
        self.has_credit.next = self.ends[0].has_credit.val();
        self.ends[0].held.next = self.other_held.val();
        clock!(self, clock, occupancy);
        self.occupancy.reset.next = self.reset.val().get_bit(1);
        self.occupancy.entering.next = self.entering.val();
        self.occupancy.leaving.next = self.leaving.val();
        self.ends[1].held.next = self.occupancy.blocks.val();
    }
}

/// A run must be found in which the queues hold `full` blocks.
fn uplink(class: usize, queue: usize, full: usize) -> Proof {
    let longest = longest_message(&Config::default(), class);
    let ends = (0..2).map(|_| UplinkCredits::sized(class, longest, queue)).collect();
    let (short, out, occupancy) = (many(2), many(2), Occupancy::new(2, queue));
    let ends = Ends { short, out, ends, occupancy, ..Ends::default() };
    let mut proof = Proof::new("uplink", &ends, "edm_uplink");
    for (name, path) in [
        ("spent", "ends0.spending.spent"),
        ("limit", "ends0.spending.limit"),
        ("known", "ends0.spending.known"),
        ("spare", "ends0.spare"),
        ("was_known", "ends0.was_known"),
        ("room", "ends1.room"),
        ("offer", "ends1.limit"),
        ("count", "ends1.counting.count"),
        ("reported", "ends1.reported"),
        ("was_asked", "ends1.was_asked"),
        ("credit_due", "ends1.credit_due"),
        ("change", "occupancy.change"),
        ("total", "occupancy.blocks"),
    ] {
        proof = proof.connect(name, &format!("dut.{path}"));
    }
    (proof.define("SIZE", queue).define("FULL", full).define("BURST", longest + WAITING))
        .define("CLASS", class)
        .define("CREDIT", Kind::Credit as usize)
        .by_one_step()
}

fn small() -> Proof {
    uplink(RELAY_CLASS, SMALL_QUEUE, SMALL_QUEUE / 2)
}

#[test]
fn an_uplinks_queues_never_overflow() {
    small().holds();
    if is_full() {
        for queue in [128, 256, 512] {
            uplink(CHUNK_CLASS, queue, 1).holds();
            println!("a queue of {queue} blocks holds");
        }
    }
}

#[test]
fn each_claim_about_an_uplink_catches_a_planted_bug() {
    small().catches_each(&[
        ("never_overflows", "11'h18 /* capacity */", "11'h40"),
        ("knows_what_it_holds", "sums0 = 7'h1;", "sums0 = 7'h0;"),
        ("counts_no_more_than_came", "spent <= spent + spend", "spent <= spent - spend"),
        ("waits_for_a_report", "(&reported) && ", ""),
        ("knows_its_room", "11'h18 /* capacity */", "11'h28"),
        ("offers_only_room", "limit = count + room", "limit = count + room + 11'h10"),
        ("first_credit_is_room", "told[13:3] = limit;", "told[13:3] = limit + 11'h10;"),
        ("second_credit_is_room", "told[13:3] = limit;", "told[13:3] = limit + 11'h10;"),
        ("promises_only_room", "limit <= credit;", "limit <= credit + 11'h10;"),
        ("spares_only_room", "spare = limit - spent", "spare = limit + 11'h10 - spent"),
        ("waits_for_credit", "is_covered <= was_known && ", "is_covered <= "),
        ("spends_only_promises", "is_covered <= ", "is_covered <= 1'b1 || "),
    ]);
}
