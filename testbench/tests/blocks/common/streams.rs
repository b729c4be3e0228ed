//! The parts that streams are made of, and the check of the stream contract.

use crate::switch::support::*;
use edm_hdl::common::{
    Crossbar, LowestSet, LutFifo, RegSlice, Replica, SkidBuffer, Stage, Transpose,
};
use edm_hdl::prelude::*;
use edm_testbench::{Bench, seeded};
use rand::Rng;
use std::collections::VecDeque;

#[test]
fn a_stage_takes_a_cycle_only_if_it_is_built() {
    for is_built in [false, true] {
        let mut stage = bench!(Stage::<Word<8>>::new(is_built));
        stage.d.next = 7.into();
        stage.settle();
        assert_eq!(stage.q.val() == 7, !is_built);
        stage.tick();
        assert_eq!(stage.q.val(), 7);
    }
}

#[test]
fn a_replica_that_is_built_takes_a_cycle_and_stores_only_its_width() {
    for (is_built, width, before, after) in
        [(false, 5, 0xA7, 0xA7), (true, 5, 0, 0x07), (true, 8, 0, 0xA7)]
    {
        let mut replica = bench!(Replica::<Word<8>>::new(is_built, width));
        replica.d.next = 0xA7.into();
        replica.settle();
        assert_eq!(replica.q.val(), before);
        replica.tick();
        assert_eq!(replica.q.val(), after);
    }
}

#[test]
fn a_lut_fifo_keeps_order_holds_its_whole_depth_and_gives_its_level_a_cycle_late() {
    let (mut random, mut held, mut fullest) = (seeded(101), VecDeque::new(), 0);
    let mut fifo = reset_bench!(LutFifo::<Word<20>>::new(8));
    for cycle in 0..600 {
        let push = held.len() < 8 && random.gen_bool([0.2, 0.5, 0.9][cycle / 200]);
        let (value, level) = (Word::new(random.r#gen()), held.len());
        (fifo.push.next, fifo.push_data.next) = (push, value);
        fifo.out.ready.next = random.gen_bool(0.5);
        fifo.settle();
        held.extend(push.then_some(value));
        assert_eq!(fifo.out.valid.val().then(|| fifo.out.data.val()), held.front().copied());
        held.drain(..usize::from(fifo.out.valid.val() && fifo.out.ready.next));
        assert_eq!(fifo.will_hold.val(), !held.is_empty());
        fullest = fullest.max(held.len());
        fifo.tick();
        assert_eq!(fifo.level.val(), level);
    }
    assert_eq!(fullest, 8);
}

#[test]
fn a_register_slice_passes_every_value_once_and_shows_ready_only_while_it_is_empty() {
    let (mut random, mut sent, mut received) = (seeded(102), 0, vec![]);
    let mut slice = reset_bench!(RegSlice::<Word<8>>::default());
    while received.len() < 50 {
        (slice.incoming.valid.next, slice.incoming.data.next) = (true, sent.into());
        slice.out.ready.next = random.gen_bool(0.6);
        slice.settle();
        assert_eq!(slice.incoming.ready.val(), !slice.out.valid.val());
        sent += usize::from(slice.incoming.ready.val());
        let moves = slice.out.valid.val() && slice.out.ready.next;
        received.extend(moves.then(|| slice.out.data.val().index()));
        slice.tick();
    }
    assert_eq!(received, (0..50).collect::<Vec<_>>());
}

/// Offers a full slice a value, and then does `change` to that offer.
fn break_the_contract(change: fn(&mut RegSlice<Word<8>>)) {
    let mut slice = reset_bench!(RegSlice::<Word<8>>::default());
    slice.incoming.valid.next = true;
    slice.ticks(2);
    change(&mut slice);
    slice.tick();
}

#[test]
#[should_panic(expected = "`valid` of top.incoming fell before `ready`")]
fn the_checker_catches_an_offer_that_is_taken_back() {
    break_the_contract(|slice| slice.incoming.valid.next = false);
}

#[test]
#[should_panic(expected = "`data` of top.incoming changed before `ready`")]
fn the_checker_catches_an_offer_that_changes() {
    break_the_contract(|slice| slice.incoming.data.next = 1.into());
}

#[test]
fn a_crossbar_gives_each_output_the_input_of_its_route_or_zero() {
    let mut crossbar = Bench::unclocked(Crossbar::<8>::new(3));
    for (port, route) in [0b100, 0, 0b001].into_iter().enumerate() {
        crossbar.inputs[port].next = (10 + port).into();
        crossbar.routes[port].next = route.into();
    }
    crossbar.settle();
    assert_eq!([0, 1, 2].map(|port| crossbar.outputs[port].val().get()), [12, 0, 10]);
}

#[test]
fn a_transpose_swaps_rows_and_columns() {
    let mut transpose = Bench::unclocked(Transpose::new(3));
    (transpose.rows[0].next, transpose.rows[2].next) = (0b110.into(), 0b011.into());
    transpose.settle();
    assert_eq!([0, 1, 2].map(|at| transpose.columns[at].val().get()), [0b100, 0b101, 0b001]);
}

#[test]
fn the_lowest_set_bit_is_found_at_every_position() {
    let mut find = Bench::unclocked(LowestSet::default());
    for position in 0..32 {
        find.mask.next = (1 << position | 0xA000_0000 >> position << position).into();
        find.settle();
        assert_eq!(find.lowest.val(), bit::<32>(position));
        assert_eq!(find.above.val(), !Word::<32>::ones(position + 1));
    }
}

#[test]
fn a_skid_buffer_passes_a_value_at_once_and_holds_one_that_is_not_taken() {
    let (mut random, mut sent, mut received) = (seeded(103), 0, vec![]);
    let mut buffer = reset_bench!(SkidBuffer::<Word<8>>::default());
    for _ in 0..200 {
        (buffer.incoming.valid.next, buffer.incoming.data.next) = (true, sent.into());
        buffer.out.ready.next = random.r#gen();
        buffer.settle();
        assert!(buffer.out.valid.val());
        assert_eq!(buffer.incoming.ready.val(), received.len() == sent);
        received.extend(buffer.out.ready.next.then(|| buffer.out.data.val().index()));
        sent += usize::from(buffer.incoming.ready.val());
        buffer.tick();
    }
    assert!(received.len() > 50 && received.iter().copied().eq(0..received.len()));
}
