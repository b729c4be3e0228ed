//! A short read among long transfers, under SRPT.

use crate::support::*;
use edm_sim::{Op, Row, Scenario, Status};

/// The blocks of a full write chunk.
const CHUNK: u64 = 35;
/// Requests, grants, acknowledgements and credits go first too, on any hop. They take far less than the
/// second chunk that this test looks for.
const OTHER_BLOCKS: u64 = 12;
const LONG: usize = 65_536;

/// Node 0 reads 64 B from node 1 again and again, while so many 64 KiB transfers fill each of its four
/// hops that `hops` has a bit for. Returns the cycles that the slowest read took while no transfer could be
/// overdue, and the same for the whole run.
fn slowest_reads(link_delay: u64, op: Op, hops: u32, transfers: u64) -> [u64; 2] {
    // The request goes up from node 0 and down to node 1, and the response comes back.
    let flows = [(0, 2), (2, 1), (1, 3), (3, 0)].into_iter().enumerate();
    let flows = flows.filter(|(hop, _)| hops >> hop & 1 == 1);
    let long = flows.flat_map(|(_, (from, to))| {
        let (node, target) = if op == Op::Read { (to, from) } else { (from, to) };
        (0..transfers).map(move |index| Row::new(node, op, target, index * LONG as u64, LONG))
    });
    let probes = (1..32 * transfers).map(|index| remote(Op::Read, 0, 64).at(271 * index));
    let mut scenario = Scenario::new(4, long.chain(probes).collect());
    scenario.engine = quickest();
    (scenario.link_delay, scenario.srpt) = (link_delay, true);

    let records = run(&scenario).operations;
    let (long, probes): (Vec<_>, Vec<_>) = records.iter().partition(|record| record.length == LONG);
    for transfer in long {
        assert!(matches!(transfer.status, Some(Status::Ok | Status::Placed)));
        assert!(transfer.completed < Some(transfers * 256 * 45), "{:?}", transfer.completed);
    }
    // Transfers of one flow take turns until their last 16 KiB. Then they finish one by one, and the rest age.
    let aging_from = if transfers > 1 { transfers * 192 * (CHUNK - 1) } else { u64::MAX };
    [aging_from, u64::MAX].map(|end| {
        let before = probes.iter().filter(|probe| probe.cycle < end);
        before.map(|probe| probe.completed.unwrap() - probe.cycle).max().unwrap()
    })
}

fn assert_a_chunk_a_hop(link_delay: u64, op: Op, busy: &[u32], transfers: u64) {
    let [alone, _] = slowest_reads(link_delay, op, 0, 1);
    let wait = |hops: &u32| slowest_reads(link_delay, op, *hops, transfers).map(|it| it - alone);
    let waits: Vec<_> = busy.iter().map(wait).collect();
    println!("behind {op}s, with {link_delay} cycles a cable, by busy hops: {waits:?}");
    for (hops, [wait, with_aging]) in busy.iter().zip(waits) {
        let most = (u64::from(hops.count_ones()) * CHUNK + OTHER_BLOCKS).min(4 * CHUNK);
        assert!(wait <= most, "hops {hops:04b}: {wait}");
        assert!(
            with_aging <= most + CHUNK,
            "hops {hops:04b}, behind an overdue chunk: {with_aging}"
        );
    }
}

#[test]
fn a_64_byte_read_behind_64_kib_transfers_waits_at_most_one_chunk_at_each_hop() {
    let every_choice: Vec<_> = (1..16).collect();
    for (link_delay, op) in [(0, Op::Read), (0, Op::Write), (16, Op::Read), (16, Op::Write)] {
        assert_a_chunk_a_hop(link_delay, op, &every_choice, 1);
    }
}

/// A cable that never idles never works off a queue, so any error in pacing adds up.
#[test]
fn the_wait_does_not_grow_with_time() {
    for op in [Op::Read, Op::Write] {
        assert_a_chunk_a_hop(0, op, &[0b1001, 0b1101, 0b1111], if is_full() { 12 } else { 6 });
    }
}
