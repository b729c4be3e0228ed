//! Ids, cables and routes.

use crate::switch::tiers::*;
use edm_testbench::Bench;

#[test]
fn each_id_below_peers_belongs_to_the_leaf_that_a_division_gives() {
    for (ports, peers) in [(1, 40), (3, 95), (7, 224), (13, 416), (16, 512)] {
        let sized = leaf().with(|it| (it.ports, it.peers) = (ports, peers)).unwrap();
        let mut decoder = Bench::unclocked(LeafDecoder::new(&sized));
        for node in 0..1024 {
            decoder.node.next = node.into();
            decoder.settle();
            let is_there = node < peers && node / ports < 32;
            assert_eq!(
                decoder.leaf.val(),
                if is_there { 1 << (node / ports) } else { 0 },
                "{node}"
            );
        }
    }
}

#[test]
fn a_leafs_ids_start_at_its_number_times_its_ports() {
    for ports in [1, 3, 4] {
        let mut ids = bench!(NodeIds::new(&leaf().with(|it| it.ports = ports).unwrap()));
        for number in [0, 5, 31] {
            ids.leaf.next = number.into();
            ids.ticks(2);
            let found: Vec<_> = ids.ids.iter().map(|id| id.val().index()).collect();
            assert_eq!(found, Vec::from_iter(number * ports..(number + 1) * ports));
        }
    }
}

#[test]
fn only_a_cable_between_a_leaf_and_its_own_uplink_of_a_spine_is_let_up() {
    use LaneDownReason::{Looped, Miscabled, Peers, Up};
    let mut check = bench!(CablingCheck::new(&leaf()));
    for (is_spine, number, far_number, verdict) in [
        (false, 2, 34, Up),
        (true, 2, 2, Up),
        (false, 2, 33, Miscabled),
        (true, 1, 2, Miscabled),
        (false, 2, 2, Looped),
        (true, 2, 35, Looped),
        (false, 4, 36, Peers),
        (true, 4, 4, Peers),
    ] {
        (check.is_spine.next, check.leaf.next) = (is_spine, number.into());
        check.far_number.next = far_number.into();
        check.tick();
        assert_eq!(check.refusal.val(), verdict);
        assert_eq!(check.own_number.val(), number + 32 * usize::from(is_spine));
    }
}

#[test]
fn a_first_path_is_taken_at_once_a_second_after_a_pause_and_a_lost_one_is_left_at_once() {
    let mut routes = reset_bench!(Routes::new(&leaf()));
    routes.reach[0].next = 0b0110.into();
    assert!(watch!(routes, 4, routes.is_paused.val().then_some(())).is_empty());
    assert_eq!([routes.adopted[0].val(), routes.leaves_up.val()], [0b0110; 2]);

    routes.reach[1].next = 0b0010.into();
    let pause = 1 << ADOPTION_EXPONENT;
    let is_waiting = |it: &Routes| it.is_paused.val() && it.adopted[1].val() == 0;
    assert!(watch!(routes, pause + 8, is_waiting(&routes).then_some(())).len() >= pause);
    assert!(routes.adopted[1].val() == 0b0010 && !routes.is_paused.val());

    routes.reach[0].next = 0.into();
    assert_eq!(watch!(routes, 4, routes.has_lost.val().then_some(())).len(), 1);
    assert_eq!([routes.adopted[0].val(), routes.leaves_up.val()], [0, 0b0010]);
}

#[test]
fn a_leaf_stays_reachable_if_its_old_path_is_lost_before_a_new_one_is_taken() {
    let mut routes = reset_bench!(Routes::new(&leaf()));
    for uplink in 0..2 {
        routes.reach[uplink].next = 0b10.into();
        routes.ticks(8);
    }
    assert!(routes.is_paused.val());
    routes.reach[0].next = 0.into();
    assert!(watch!(routes, 8, (routes.leaves_up.val() != 0b10).then_some(())).is_empty());
    assert!(routes.adopted[1].val() == 0b10 && !routes.is_paused.val());
}

fn advert(is_crowding: bool, leaves: usize) -> Short {
    Short::unpack(Advert { kind: Kind::Notify, is_crowding, leaves: leaves.into() }.pack())
}

/// The end of leaf 1's cable, whose lane is up.
fn adverts(is_spine: bool) -> Bench<Adverts> {
    let mut end = reset_bench!(Adverts::new(&leaf()));
    (end.is_spine.next, end.leaf.next) = (is_spine, 1.into());
    (end.link_up.next, end.is_ready.next, end.out.ready.next) = (true, true, true);
    end
}

/// What an end says once it has heard these.
fn hear(end: &mut Bench<Adverts>, adverts: &[Short]) -> Vec<Short> {
    feed!(
        end,
        adverts.iter().copied(),
        |it| (end.short_valid.next, end.short.next) = (it.is_some(), it.unwrap_or_default()),
        moved!(end.out)
    )
}

fn refresh(end: &mut Bench<Adverts>) -> Vec<Short> {
    feed!(end, [()], |it| end.refresh.next = it.is_some(), moved!(end.out))
}

#[test]
fn a_leafs_uplink_is_up_only_while_its_spine_keeps_saying_that_it_hears_the_leaf() {
    let mut end = adverts(false);
    assert_eq!(hear(&mut end, &[advert(false, 0b1100)]), [advert(false, 0b0010)]);
    assert!(!end.is_up.val() && end.reach.val() == 0);
    assert_eq!(hear(&mut end, &[advert(false, 0b1110), advert(true, 0b0100)]), []);
    assert!(end.is_up.val());
    assert_eq!([end.reach.val(), end.crowding.val()], [0b1110, 0b0100]);
    for _ in 1..1 << UNHEARD_EXPONENT {
        assert_eq!((refresh(&mut end), end.is_up.val()), (vec![advert(false, 0b0010)], true));
    }
    assert_eq!(refresh(&mut end).last(), Some(&advert(false, 0)));
    assert!(!end.is_up.val() && end.reach.val() == 0);
}

#[test]
fn a_spine_says_what_it_reaches_at_once_and_what_is_crowded_when_that_is_due() {
    let mut end = adverts(true);
    (end.own_reach.next, end.own_crowding.next) = (0b0011.into(), 0b0001.into());
    assert_eq!(hear(&mut end, &[advert(false, 0b0010)]), [advert(false, 0b0011)]);
    let told = feed!(end, [()], |it| end.often.next = it.is_some(), moved!(end.out));
    assert_eq!(told, [advert(true, 0b0001)]);
    assert_eq!(refresh(&mut end), [advert(false, 0b0011), advert(true, 0b0001)]);
    assert!(end.is_up.val());
    end.link_up.next = false;
    end.ticks(2);
    assert!(!end.is_up.val());
}
