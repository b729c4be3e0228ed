//! The library's parts.

mod streams;

use edm_hdl::common::{
    Crc, Expiry, Fifo, LessThan, Merge, OneHotIndex, Ram, RoundRobin, SparseRom, Table, Ticker,
};
use edm_hdl::prelude::*;
use edm_hdl::wire::MESSAGE_POLYNOMIAL;
use edm_testbench::{Bench, seeded};
use rand::Rng;
use std::collections::VecDeque;

fn bench(fifo: Fifo<Word<40>>) -> Bench<Fifo<Word<40>>> {
    Bench::new(fifo, |fifo, level| fifo.clock.next = level)
}

#[test]
fn a_fifo_keeps_order_and_holds_its_whole_depth() {
    let mut random = seeded(1);
    let plain = [1, 2, 4, 16].map(|depth| (depth, Fifo::new(depth)));
    let credited = [1, 2, 3].map(|depth| (depth, Fifo::credited(depth)));
    for (depth, fifo) in plain.into_iter().chain(credited) {
        let (mut fifo, mut held, mut fullest) = (bench(fifo), VecDeque::new(), 0);
        for cycle in 0..600 {
            let pressure = [0.2, 0.5, 0.9][cycle / 200];
            let (push, value) = (held.len() < depth && random.gen_bool(pressure), random.r#gen());
            fifo.push.next = push;
            fifo.push_data.next = Word::new(value);
            fifo.out.ready.next = random.gen_bool(0.5);
            assert_eq!(fifo.empty.val(), held.is_empty());
            if fifo.out.valid.val() && fifo.out.ready.next {
                assert_eq!(Some(fifo.out.data.val()), held.pop_front());
            }
            held.extend(push.then_some(Word::new(value)));
            fullest = fullest.max(held.len());
            fifo.tick();
        }
        assert_eq!(fullest, depth);
    }
}

#[test]
fn an_empty_fifo_takes_one_cycle_and_a_full_one_drains_without_gaps() {
    let mut fifo = bench(Fifo::new(8));
    fifo.push.next = true;
    for value in 1..=8 {
        fifo.push_data.next = value.into();
        fifo.tick();
        assert!(fifo.out.valid.val());
    }
    fifo.push.next = false;
    fifo.out.ready.next = true;
    for value in 1..=8 {
        assert_eq!((fifo.out.valid.val(), fifo.out.data.val().index()), (true, value));
        fifo.tick();
    }
    assert!(fifo.empty.val());
}

#[test]
fn less_than_agrees_with_rust_at_the_ends_of_its_range_and_between_neighbours() {
    let mut compare = Bench::unclocked(LessThan::default());
    let values = [0, 1, 2, (1 << 40) - 1, 1 << 40, (1 << 41) - 2, (1 << 41) - 1];
    for (left, right) in values.into_iter().flat_map(|left| values.map(|right| (left, right))) {
        (compare.left.next, compare.right.next) = (Word::new(left), Word::new(right));
        compare.settle();
        assert_eq!(compare.holds.val(), left < right, "{left:#x} and {right:#x}");
    }
}

#[test]
fn a_sparse_rom_gives_each_value_and_reads_only_the_bits_that_decide_it() {
    let mut random = seeded(2);
    let entries: Vec<_> = (0..12).map(|i| (i * 21, random.gen_range(0..128))).collect();
    let cases =
        [(entries.clone(), entries), (vec![(0x01, 9), (0x10, 3)], vec![(0xFF, 9), (0xFE, 3)])];
    for (entries, expected) in cases {
        let mut rom = Bench::unclocked(SparseRom::<8, 7>::new(&entries));
        for (key, value) in expected {
            rom.key.next = key.into();
            rom.settle();
            assert_eq!(rom.value.val().index(), value);
        }
    }
}

#[test]
fn a_table_shows_a_write_in_the_next_cycle_and_wraps_its_address() {
    let mut table = Bench::new(Table::<Word<9>>::new(4), |table, level| table.clock.next = level);
    table.write.next = true;
    table.write_address.next = 6.into();
    table.write_data.next = 0x155.into();
    table.read_address.next = 2.into();
    table.settle();
    assert_eq!(table.read_data.val(), 0);
    table.tick();
    assert_eq!(table.read_data.val(), 0x155);
}

#[test]
fn a_ticker_pulses_once_a_period() {
    let mut ticker = Bench::new(Ticker::new(8), |ticker, level| ticker.clock.next = level);
    let mut pulse = |_: &usize| {
        ticker.tick();
        ticker.tick.val()
    };
    assert_eq!((1..=30).filter(&mut pulse).collect::<Vec<_>>(), [8, 16, 24]);
}

#[test]
fn the_crc_network_gives_ethernets_crc() {
    let mut crc = Bench::unclocked(Crc::<32, 64>::new(MESSAGE_POLYNOMIAL));
    crc.state.next = Word::ones(32);
    crc.data.next = Word::new(u64::from_le_bytes(*b"12345678"));
    crc.settle();
    assert_eq!(!crc.result.val(), 0x9AE0_DAAF);
}

#[test]
fn a_round_robin_serves_every_requester_in_turn() {
    let mut arbiter = Bench::new(RoundRobin::new(20), |arbiter, level| arbiter.clock.next = level);
    arbiter.requests.next = (1 << 2 | 1 << 7 | 1 << 19).into();
    let mut turn = |advance| {
        arbiter.advance.next = advance;
        arbiter.settle();
        let winner = arbiter.winner.val();
        arbiter.tick();
        winner.get().ilog2() + 100 * (winner.get().count_ones() - 1)
    };
    assert_eq!([true, false, true, true, true].map(&mut turn), [2, 7, 7, 19, 2]);
}

#[test]
fn a_one_hot_mask_gives_its_position() {
    let mut index = Bench::unclocked(OneHotIndex::default());
    for position in 0..64 {
        index.mask.next = (1 << position).into();
        index.settle();
        assert_eq!(index.position.val(), position);
    }
}

#[test]
fn a_merge_takes_its_first_input_first_and_holds_it_until_taken() {
    let mut merge = Bench::new(Merge::<Word<8>>::new(3), |merge, level| merge.clock.next = level);
    for input in [1, 2] {
        merge.inputs[input].valid.next = true;
        merge.inputs[input].data.next = input.into();
    }
    merge.settle();
    assert_eq!([1, 2].map(|input| merge.inputs[input].ready.val()), [true, false]);
    merge.tick();
    merge.inputs[1].valid.next = false;
    merge.ticks(2);
    assert_eq!((merge.out.data.val().get(), merge.inputs[2].ready.val()), (1, false));
    merge.out.ready.next = true;
    merge.tick();
    assert_eq!((merge.out.valid.val(), merge.out.data.val().get()), (true, 2));
}

#[test]
fn an_entry_is_stale_from_its_second_tick() {
    let mut random = seeded(2);
    let mut expiry = Bench::new(Expiry::new(5), |expiry, level| expiry.clock.next = level);
    let (mut ages, mut stale_cycles) = (VecDeque::new(), 0);
    for _ in 0..1000 {
        expiry.tick.next = random.gen_bool(0.15);
        expiry.enter.next = ages.len() < 5 && random.gen_bool(0.3);
        expiry.leave.next = !ages.is_empty() && random.gen_bool(0.3);
        ages.iter_mut().for_each(|age| *age += usize::from(expiry.tick.next));
        ages.drain(..usize::from(expiry.leave.next));
        ages.extend(expiry.enter.next.then_some(0));
        expiry.tick();
        assert_eq!(expiry.stale.val(), ages.front().is_some_and(|age| *age >= 2));
        stale_cycles += usize::from(expiry.stale.val());
    }
    assert!(stale_cycles > 50);
}

#[test]
fn a_ram_stores_only_the_bits_that_it_keeps() {
    let ram = Ram::keeping(4, Word::<12>::new(0x9F2));
    let mut ram = Bench::new(ram, |ram, level| ram.clock.next = level);
    for value in [0xFFF, 0x8A6] {
        (ram.write.next, ram.read.next, ram.write_data.next) = (true, false, value.into());
        ram.tick();
        (ram.write.next, ram.read.next) = (false, true);
        ram.tick();
        assert_eq!(ram.read_data.val(), value & 0x9F2);
    }
}

#[test]
fn a_table_stores_only_the_bits_that_it_keeps() {
    let table = Table::keeping(4, Word::<12>::new(0x9F2));
    let mut table = Bench::new(table, |table, level| table.clock.next = level);
    for value in [0xFFF, 0x8A6] {
        (table.write.next, table.write_data.next) = (true, value.into());
        table.tick();
        assert_eq!(table.read_data.val(), value & 0x9F2);
    }
}

#[test]
fn a_ram_with_an_output_register_answers_in_two_cycles_and_then_holds() {
    let ram = Ram::<Word<12>>::new(4).with_output_register(true);
    let mut ram = Bench::new(ram, |ram, level| ram.clock.next = level);
    (ram.write.next, ram.write_address.next, ram.write_data.next) = (true, 1.into(), 0xABC.into());
    ram.tick();
    (ram.write.next, ram.read.next, ram.read_address.next) = (false, true, 1.into());
    for expected in [0, 0xABC, 0xABC, 0xABC] {
        ram.tick();
        assert_eq!(ram.read_data.val(), expected);
        (ram.read.next, ram.read_address.next) = (false, 0.into());
    }
}
