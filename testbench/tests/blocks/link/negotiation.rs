//! The negotiation alone: two of them, each of which gets the other's blocks a cycle later.

use super::rig::config;
use edm_hdl::Settings;
use edm_hdl::link::Negotiation;
use edm_hdl::prelude::*;
use edm_hdl::wire::LaneDownReason::{self, *};
use edm_hdl::wire::{LinkRole, ShortBlock};
use edm_testbench::Bench;

type Change = fn(&mut Settings);

struct Pair {
    ends: [Bench<Negotiation>; 2],
    /// Blocks that have been sent, and the one among them that is lost.
    sent: usize,
    lost: Option<usize>,
}

impl Pair {
    fn new(ends: [(LinkRole, Change); 2]) -> Self {
        let ends = ends.map(|(role, change)| {
            Bench::new(Negotiation::new(&config(change), role), |it, level| it.clock.next = level)
        });
        let mut pair = Self { ends, sent: 0, lost: None };
        pair.restart();
        pair
    }

    fn restart(&mut self) {
        for (end, number) in self.ends.iter_mut().zip([3, 5]) {
            (end.reset.next, end.lock.next, end.port_number.next) = (true, true, Word::new(number));
            end.ticks(2);
            end.reset.next = false;
        }
        self.sent = 0;
    }

    fn run(&mut self, cycles: usize) -> [LaneDownReason; 2] {
        for _ in 0..cycles {
            let blocks = self.ends.each_mut().map(|end| {
                end.tx.sent.next = end.tx.due.val();
                self.sent += usize::from(end.tx.due.val());
                let arrives = end.tx.due.val() && self.lost != Some(self.sent);
                (arrives, end.tx.block.val(), end.tx.is_probe.val())
            });
            for (end, (arrives, payload, is_probe)) in self.ends.iter_mut().rev().zip(blocks) {
                end.tick();
                let block = ShortBlock::from(payload);
                (end.rx.payload.next, end.rx.is_probe.next) = (payload, arrives && is_probe);
                let is_greeting = arrives && !is_probe && block.block_type == 0x4B;
                (end.rx.is_any_greeting.next, end.rx.is_greeting.next) = (is_greeting, is_greeting);
                end.rx.probe.next = Pack::unpack(block.low.pack() | block.high.pack() << 24);
            }
        }
        self.ends.each_ref().map(|end| end.reason.val())
    }
}

const NODE: (LinkRole, Change) = (LinkRole::Node, |_| {});
const SWITCH: (LinkRole, Change) = (LinkRole::Switch, |_| {});

#[test]
fn the_loss_of_any_one_block_only_delays_the_lane_and_then_both_ends_fall_silent() {
    let mut pair = Pair::new([NODE, SWITCH]);
    assert_eq!(pair.run(30), [Up; 2]);
    for lost in 1..=pair.sent {
        pair.restart();
        pair.lost = Some(lost);
        assert_eq!(pair.run(60), [Up; 2], "without block {lost}");
        assert_eq!(pair.ends.each_ref().map(|end| end.peer_number.val().get()), [5, 3]);
        let sent = pair.sent;
        pair.run(40);
        assert_eq!(pair.sent, sent);
    }
}

#[test]
fn a_refusal_takes_both_ends_down_for_as_long_as_it_stands() {
    let mut pair = Pair::new([NODE, SWITCH]);
    for _ in 0..2 {
        pair.ends[0].refusal.next = Miscabled;
        assert_eq!(pair.run(300), [Miscabled, Refused]);
        pair.ends[0].refusal.next = Up;
        assert_eq!(pair.run(20), [Up; 2]);
    }
}

#[test]
fn a_switch_may_be_the_larger_and_a_phy_alone_suits_all_but_another_longest_frame() {
    let small: Change = |it| (it.recovery, it.tags, it.room, it.guards) = (false, 2, 2, 0);
    let plain: Change = |it| it.recovery = false;
    let bridged: Change = |it| it.bridge = true;
    let other_frame: Change = |it| (it.bridge, it.bridge_frame) = (true, 1523);
    for (ends, reason) in [
        ([(LinkRole::Node, small), (LinkRole::Switch, plain)], Up),
        ([(LinkRole::Node, plain), (LinkRole::Switch, small)], Tags),
        ([(LinkRole::DirectNode, plain), (LinkRole::DirectNode, small)], Up),
        ([(LinkRole::Phy, small), SWITCH], Up),
        ([(LinkRole::Phy, bridged), NODE], Up),
        ([(LinkRole::Phy, bridged), (LinkRole::Switch, other_frame)], BridgeFrame),
    ] {
        assert_eq!(Pair::new(ends).run(40), [reason; 2]);
    }
}
