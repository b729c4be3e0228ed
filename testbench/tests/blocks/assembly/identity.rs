//! The block that keeps a node's id, alone.

use edm_hdl::Config;
use edm_hdl::node::Identity;
use edm_hdl::prelude::*;
use edm_hdl::wire::LaneDownReason::{self, *};
use edm_testbench::Bench;

fn bench(link_reset: bool) -> Bench<Identity> {
    let config = Config::default().with(|it| (it.planes, it.link_reset) = (2, link_reset));
    Bench::new(Identity::new(&config.unwrap()), |it, level| it.clock.next = level)
}

/// Offers these ids on two planes, whose lanes come up unless they are refused. Gives the refusals, and
/// how often the node was renumbered.
fn offer(identity: &mut Bench<Identity>, ids: [u64; 2]) -> ([LaneDownReason; 2], usize) {
    let mut renumberings = 0;
    for cycle in 0..8 {
        for (offer, id) in identity.offers.iter_mut().zip(ids) {
            (offer.valid.next, offer.id.next) = (true, Word::new(id));
            offer.lane_up.next = cycle > 0 && offer.refusal.val() == Up;
        }
        identity.tick();
        renumberings += usize::from(identity.renumbered.val());
    }
    ([0, 1].map(|plane| identity.offers[plane].refusal.val()), renumberings)
}

#[test]
fn a_node_keeps_its_first_id_until_its_user_asks_for_another_and_nothing_is_in_flight() {
    let mut identity = bench(false);
    assert_eq!(offer(&mut identity, [16, 16]), ([Peers; 2], 0));
    assert_eq!(offer(&mut identity, [3, 3]), ([Up; 2], 0));
    assert!(identity.node_id.val() == 3 && !identity.miscabled.val());
    assert_eq!(offer(&mut identity, [3, 4]), ([Up, Miscabled], 0));
    assert!(identity.node_id.val() == 3 && identity.miscabled.val());

    (identity.is_given.next, identity.given.next, identity.is_busy.next) = (true, 4.into(), true);
    assert_eq!(offer(&mut identity, [3, 4]), ([Miscabled, Draining], 0));
    identity.is_busy.next = false;
    assert_eq!(offer(&mut identity, [4, 4]), ([Up; 2], 1));
    identity.is_given.next = false;
    assert_eq!(offer(&mut identity, [3, 4]), ([Miscabled, Up], 0));
}

#[test]
fn a_reset_frees_a_node_to_take_any_id_unless_it_may_be_that_of_the_links_alone() {
    for (link_reset, refusal, id) in [(false, Up, 5), (true, Miscabled, 3)] {
        let mut identity = bench(link_reset);
        offer(&mut identity, [3, 3]);
        identity.reset.next = true;
        identity.tick();
        identity.reset.next = false;
        assert_eq!(offer(&mut identity, [5, 5]), ([refusal; 2], 0));
        assert_eq!(identity.node_id.val().get(), id);
    }
}
