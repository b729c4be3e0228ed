//! The crossbar for chunks, and its arbiters.

use crate::switch::support::*;
use edm_hdl::Config;
use edm_hdl::switch::inner::*;

#[test]
fn sources_are_connected_in_turn_with_no_gap() {
    let mut arbiter = reset_bench!(OutputArbiter::new(&Config::default()));
    (arbiter.requests.next, arbiter.free.next) = (0b1011.into(), 0b1111.into());
    arbiter.ticks(2);
    for source in [0, 1, 3, 0] {
        for block in 0..6 {
            assert_eq!(arbiter.connected.val(), bit::<32>(source));
            arbiter.ending.next = if block == 5 { bit(source) } else { 0.into() };
            arbiter.tick();
        }
    }
}

#[test]
fn a_request_that_is_taken_back_is_not_connected() {
    let mut arbiter = reset_bench!(OutputArbiter::new(&Config::default()));
    arbiter.requests.next = bit(2);
    arbiter.ticks(3);
    (arbiter.requests.next, arbiter.free.next) = (0.into(), 0b1111.into());
    arbiter.ticks(3);
    assert_eq!(arbiter.connected.val(), 0);
}

#[test]
fn an_idle_destination_parks_on_one_expected_source_until_any_asks() {
    for (requests, connected) in [(0, 0b0010), (0b1000, 0)] {
        let mut arbiter = reset_bench!(OutputArbiter::new(&Config::default()));
        arbiter.expected.next = 0b0110.into();
        arbiter.tick();
        arbiter.requests.next = requests.into();
        arbiter.tick();
        arbiter.arriving.next = 0b0110.into();
        arbiter.tick();
        assert_eq!(arbiter.connected.val(), connected);
    }
}

#[test]
fn grants_get_places_in_order_and_a_late_one_is_skipped_after_the_patience() {
    let config = Config::default();
    let mut order = reset_bench!(GrantOrder::new(&config));
    for (place, source) in [3, 0, 1].into_iter().enumerate() {
        order.grants[source].next = bit(2);
        order.settle();
        assert_eq!(order.port[source].place.val(), place);
        order.tick();
        order.grants[source].next = 0.into();
        order.tick();
    }
    (order.port[1].head.next, order.port[3].advance.next) = (bit(2), bit(2));
    order.tick();
    (order.port[3].advance.next, order.port[1].waiting.next) = (0.into(), bit(2));
    order.ticks(order_patience(&config));
    assert!(order.port[1].serving.val() == 1 && order.late.val() == bit::<32>(2));
    order.ticks(3);
    assert_eq!(order.port[1].serving.val(), 2);
}

#[test]
fn a_chunk_crosses_as_it_is_read_and_a_stale_or_withdrawn_one_ends_in_a_wrong_crc() {
    let none = ChunkKind::default();
    for (kind, end) in [
        (none, 5),
        (ChunkKind { is_stale: true, ..none }, 5 | 1 << 28),
        (ChunkKind { is_withdrawn: true, is_stale: true, ..none }, 0),
    ] {
        let mut crossbar = reset_bench!(DataCrossbar::new(&Config::default()));
        (crossbar.inputs[1].request.next, crossbar.inputs[1].is_free.next) = (bit(3), true);
        crossbar.data[1].next = 5.into();
        crossbar.tick();
        assert!(crossbar.inputs[1].starts.val());
        crossbar.tick();
        (crossbar.inputs[1].request.next, crossbar.inputs[1].moves.next) = (0.into(), true);
        for (last, data) in [(false, 5), (true, end)] {
            crossbar.inputs[1].ends.next = last;
            crossbar.inputs[1].kind.next =
                ChunkKind { is_withdrawn: kind.is_withdrawn && last, ..kind };
            crossbar.tick();
            let flit = crossbar.outputs[3].flit.val();
            assert!(crossbar.outputs[3].valid.val() && !crossbar.outputs[1].valid.val());
            assert_eq!((flit.last, flit.data.get()), (last, data));
        }
        crossbar.tick();
        assert!(!crossbar.outputs[3].valid.val());
    }
}
