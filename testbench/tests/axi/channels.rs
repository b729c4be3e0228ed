//! The arbiter of commands and the two halves of the manager port, each alone.

use edm_hdl::Config;
use edm_hdl::axi::{Arbiter, MemoryReads, MemoryWrites};
use edm_hdl::prelude::*;
use edm_testbench::{Bench, seeded};
use rand::Rng;
use std::collections::VecDeque;

#[test]
fn two_sources_of_commands_take_turns_and_the_first_or_an_expected_one_doesnt_wait() {
    let mut arbiter = Bench::new(Arbiter::default(), |it, level| it.clock.next = level);
    (arbiter.first.tag.next, arbiter.second.tag.next) = (1.into(), 2.into());
    arbiter.out.ready.next = true;
    let mut cycle = |first, second, expects_second| {
        (arbiter.first.valid.next, arbiter.second.valid.next) = (first, second);
        arbiter.expects_second.next = expects_second;
        arbiter.settle();
        let tag = arbiter.out.valid.val().then(|| arbiter.out.tag.val().get());
        arbiter.tick();
        tag
    };
    assert_eq!([0; 4].map(|_| cycle(true, true, false)), [1, 2, 1, 2].map(Some));
    assert_eq!([0; 2].map(|_| cycle(false, true, false)), [None, Some(2)]);
    assert_eq!([cycle(false, false, true), cycle(false, true, false)], [None, Some(2)]);
}

/// The words of three bursts of the node, as address and following words. One crosses 256 bytes.
fn words() -> VecDeque<(u64, u64)> {
    let burst =
        |(first, count): (u64, u64)| (0..count).map(move |at| (first + 8 * at, count - 1 - at));
    [(0x1F0, 5), (0x800, 1), (0x900, 32)].into_iter().flat_map(burst).collect()
}

/// Those as AXI bursts: AxADDR and AxLEN.
const BURSTS: [(u64, u64); 4] = [(0x1F0, 1), (0x200, 2), (0x800, 0), (0x900, 31)];

#[test]
fn reads_become_bursts_that_are_all_asked_for_before_the_node_takes_a_word() {
    let (mut random, mut asking, mut bursts) = (seeded(131), words(), vec![]);
    let mut port = Bench::new(MemoryReads::new(), |it, level| it.clock.next = level);
    let (mut owed, mut received) = (VecDeque::new(), vec![]);
    for cycle in 0..200 {
        let (address, following) = asking.front().copied().unwrap_or_default();
        (port.mem_read.valid.next, port.mem_read.data_ready.next) =
            (!asking.is_empty(), cycle >= 100);
        (port.mem_read.address.next, port.mem_read.following.next) =
            (Word::new(address), Word::new(following));
        (port.m_axi.arready.next, port.m_axi.rvalid.next) = (random.r#gen(), !owed.is_empty());
        port.m_axi.rdata.next = Word::new(owed.pop_front().unwrap_or(0));
        port.settle();
        if port.m_axi.arvalid.val() && port.m_axi.arready.next {
            let (first, last) = (port.m_axi.araddr.val().get(), port.m_axi.arlen.val().get());
            owed.extend((0..=last).map(|beat| first + 8 * beat));
            bursts.push((first, last));
        }
        asking.drain(..usize::from(port.mem_read.valid.next && port.mem_read.ready.val()));
        let is_given = port.mem_read.data_valid.val() && port.mem_read.data_ready.next;
        received.extend(is_given.then(|| port.mem_read.data.val().get()));
        assert!(cycle < 100 || bursts == BURSTS);
        port.tick();
    }
    assert!(received.into_iter().eq(words().into_iter().map(|(address, _)| address)));
}

#[test]
fn a_beat_that_nobody_asked_for_is_not_taken_for_the_next_reads() {
    let mut port = Bench::new(MemoryReads::new(), |it, level| it.clock.next = level);
    (port.m_axi.arready.next, port.mem_read.data_ready.next) = (true, true);
    let mut received = vec![];
    for cycle in 0..20 {
        port.mem_read.valid.next = [2, 12].contains(&cycle);
        (port.m_axi.rvalid.next, port.m_axi.rdata.next) =
            ([3, 4, 13].contains(&cycle), cycle.into());
        port.tick();
        received.extend(port.mem_read.data_valid.val().then(|| port.mem_read.data.val()));
    }
    assert_eq!(received, [3, 13]);
}

#[test]
fn writes_become_bursts_and_a_chunk_is_done_with_the_response_to_its_last() {
    let (mut random, mut offered, mut bursts, mut beats) = (seeded(132), words(), vec![], vec![]);
    let mut port =
        Bench::new(MemoryWrites::new(&Config::default()), |it, level| it.clock.next = level);
    for _ in 0..150 {
        let ((address, following), write) =
            (offered.front().copied().unwrap_or_default(), &mut port.mem_write);
        (write.valid.next, write.last.next) = (!offered.is_empty(), following == 0);
        (write.address.next, write.data.next) = (Word::new(address), Word::new(address));
        write.following.next = Word::new(following);
        (port.m_axi.awready.next, port.m_axi.wready.next) = (random.r#gen(), random.r#gen());
        port.settle();
        let axi = &port.m_axi;
        let burst = (axi.awaddr.val().get(), axi.awlen.val().get());
        bursts.extend((axi.awvalid.val() && axi.awready.next).then_some(burst));
        beats.extend(
            (axi.wvalid.val() && axi.wready.next).then(|| (axi.wdata.val().get(), axi.wlast.val())),
        );
        offered.drain(..usize::from(port.mem_write.valid.next && port.mem_write.ready.val()));
        port.tick();
    }
    assert_eq!(bursts, BURSTS);
    let burst =
        |(first, last): (u64, u64)| (0..=last).map(move |beat| (first + 8 * beat, beat == last));
    assert!(beats.into_iter().eq(BURSTS.into_iter().flat_map(burst)));
    port.m_axi.bvalid.next = true;
    let mut respond = || {
        port.tick();
        port.mem_write.done.val()
    };
    assert_eq!([0; 5].map(|_| respond()), [false, true, true, true, false]);
}
