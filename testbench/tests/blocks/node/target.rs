//! The blocks that decide what a target does with a request or a chunk.

use edm_hdl::Config;
use edm_hdl::node::inner::*;
use edm_hdl::prelude::*;
use edm_hdl::wire::{Atomic, Header, Kind, Opcode, ReceiptArgument, Start, Status};
use edm_testbench::Bench;

#[test]
fn the_decoder_finds_a_requests_burst_and_denies_one_past_the_memory() {
    let mut decoder = reset_bench!(Decoder::new(&Config::default()));
    (decoder.allowed.next, decoder.reception.request_fits.next) = (true, true);
    decoder.arrival.start.next = Start { opcode: Opcode::Read, chunk: 1.into(), ..0.into() };
    // 300 B from 0x1003 touch 38 words, and end in lane 6.
    let header = Header { address: 0x1003.into(), extent: 299.into(), ..0.into() };
    for (memory_bytes, is_void) in [(0x112F, false), (0x112E, true)] {
        decoder.memory_bytes.next = memory_bytes.into();
        for block in 0..3 {
            let arrival = &mut decoder.arrival;
            (arrival.opened.next, arrival.word_valid.next) = (block == 0, block == 1);
            (arrival.ended.next, arrival.intact.next) = (block == 2, true);
            arrival.upcoming.next = if block == 0 { header.into() } else { 0.into() };
            decoder.settle();
            assert_eq!(decoder.reception.request_valid.val(), block == 2);
            let (word_address, following, last_lane) = (0x220.into(), 5.into(), 6.into());
            let expected = Burst { word_address, following, last_lane, is_void, ..0.into() };
            assert!(block < 2 || decoder.burst.val() == expected, "{:?}", decoder.burst.val());
            decoder.tick();
        }
    }
}

#[test]
fn a_regions_initiators_reach_512_and_bank_0_closes_it_to_the_others() {
    let config = Config::default().with(|it| it.peers = 512).unwrap();
    let mut regions = reset_bench!(Regions::new(&config));
    (regions.user.length.next, regions.user.read.next) = (0x100.into(), true);
    regions.access.next = Access { last: 0xFF.into(), read: true, ..0.into() };
    let mut allowed_after = |bank: usize, initiators: u64| {
        (regions.user.valid.next, regions.bank.next) = (true, bank.into());
        regions.user.initiators.next = Word::new(initiators);
        regions.tick();
        regions.user.valid.next = false;
        let allows = |node: &usize| {
            regions.access.next.node = (*node).into();
            regions.tick();
            regions.allowed.val()
        };
        [1, 31, 33, 63, 481, 511, 513].into_iter().filter(allows).collect::<Vec<_>>()
    };
    assert_eq!(allowed_after(0, 1 << 1), [1]);
    assert_eq!(allowed_after(15, 1 << 31), [1, 511]);
    assert_eq!(allowed_after(1, 1 << 1), [1, 33, 511]);
    assert_eq!(allowed_after(0, 1 << 31), [31]);
}

#[test]
fn a_chunk_is_written_only_if_it_is_sound_allowed_and_meets_no_guard() {
    let mut admission = reset_bench!(ChunkAdmission::new(&Config::default()));
    (admission.queuing.has_turn.next, admission.queuing.may_take.next) = (true, true);
    (admission.jobs.ready.next, admission.receipts.ready.next) = (true, true);
    let write = Placement { opcode: Opcode::Write, words: 1.into(), ..0.into() };
    for (placement, conflict, status) in [
        (write, false, Some(Status::Placed)),
        (write, true, Some(Status::Busy)),
        (Placement { is_denied: true, ..write }, false, Some(Status::Denied)),
        (Placement { is_damaged: true, ..write }, false, None),
    ] {
        (admission.placement_valid.next, admission.placement.next) = (true, placement);
        admission.conflict.next = conflict;
        let receipts = watch!(
            admission,
            6,
            admission.receipts.valid.val().then(|| admission.receipts.data.val()),
            admission.placement_valid.next = false
        );
        let [receipt] = receipts[..] else { panic!("{receipts:?}") };
        assert_eq!((!receipt.is_silent).then(|| Status::from(receipt.code)), status);
        assert_eq!(receipt.writes, status == Some(Status::Placed));
    }
}

#[test]
fn an_atomic_writes_what_follows_from_the_old_word() {
    let mut atomics = reset_bench!(Atomics::default());
    (atomics.memory.ready.next, atomics.reads.ready.next) = (true, true);
    atomics.reads.word.next.data = 40.into();
    for (atomic, operands, expected) in [
        (Atomic::FetchAdd, &[2][..], (42, 0xFF)),
        (Atomic::Swap, &[2], (2, 0xFF)),
        (Atomic::CompareSwap, &[40, 7], (7, 0xFF)),
        (Atomic::CompareSwap, &[41, 7], (7, 0)),
    ] {
        atomics.job.next = WriteJob { is_atomic: true, atomic, last_lane: 7.into(), ..0.into() };
        let (mut operands, mut written) = (operands.iter().peekable(), vec![]);
        for _ in 0..10 {
            (atomics.writes.valid.next, atomics.writes.strobe.next) =
                (operands.len() > 0, 0xFF.into());
            atomics.writes.data.next = Word::new(**operands.peek().unwrap_or(&&0));
            atomics.settle();
            let (memory, is_asking) = (&atomics.memory, atomics.reads.valid.val());
            written.extend(
                memory.valid.val().then(|| (memory.data.val().get(), memory.strobe.val().get())),
            );
            operands.next_if(|_| atomics.writes.ready.val());
            atomics.tick();
            atomics.reads.word_valid.next = is_asking;
        }
        assert_eq!((written, atomics.old_value.val().get()), (vec![expected], 40), "{atomic:?}");
    }
}

#[test]
fn chunks_are_acknowledged_in_order_each_after_its_own_done() {
    let mut open = reset_bench!(OpenWrites::new(&Config::default()));
    for (chunk, status) in [(0, Status::Placed), (1, Status::Busy), (2, Status::Placed)] {
        let (code, writes) = (bits::<4>(status), status == Status::Placed);
        open.receipts.data.next = Receipt { chunk: chunk.into(), code, writes, ..0.into() };
        (open.receipts.valid.next, open.drained_valid.next) = (true, true);
        open.tick();
    }
    (open.receipts.valid.next, open.drained_valid.next, open.answers.ready.next) =
        (false, false, true);
    let mut after = |done, error| {
        (open.done.next, open.error.next) = (done, error);
        let answers = watch!(
            open,
            8,
            open.answers.valid.val().then(|| open.answers.data.val().message),
            open.done.next = false
        );
        assert!(answers.iter().all(|message| message.kind == Kind::Ack));
        let arguments = answers.iter().map(|message| ReceiptArgument::from(message.argument));
        arguments.map(|argument| (argument.chunk.get(), argument.status)).collect::<Vec<_>>()
    };
    assert_eq!(after(false, false), []);
    assert_eq!(after(true, false), [(0, Status::Placed), (1, Status::Busy)]);
    assert_eq!(after(true, true), [(2, Status::Failed)]);
    assert!(open.is_empty.val());
}

#[test]
fn a_chunk_that_is_more_than_a_write_waits_until_the_other_planes_are_done() {
    let mut turns = reset_bench!(Turns::new(2));
    turns.link_up[0].next = 0b11.into();
    (turns.queuing[0].is_busy.next, turns.queuing[1].wants.next) = (true, true);
    turns.tick();
    let may_take = |turns: &mut Bench<Turns>, is_exclusive, is_busy| {
        (turns.queuing[1].is_exclusive.next, turns.queuing[0].is_busy.next) =
            (is_exclusive, is_busy);
        turns.settle();
        turns.queuing[1].has_turn.val() && turns.queuing[1].may_take.val()
    };
    let found =
        [(false, true), (true, true), (true, false)].map(|(a, b)| may_take(&mut turns, a, b));
    assert_eq!(found, [true, false, true]);
}

#[test]
fn a_plane_that_has_lost_its_link_has_every_turn_until_it_is_drained() {
    let order = |link_up: usize| {
        let mut turns = reset_bench!(Turns::new(2));
        turns.link_up[0].next = link_up.into();
        // Each plane has three atomics. It is busy for 6 cycles with one, and shows the next after 2.
        let (mut taken, mut since) = (vec![], [6; 2]);
        for _ in 0..100 {
            for plane in 0..2 {
                let has_more = taken.iter().filter(|it| **it == plane).count() < 3;
                let queuing = &mut turns.queuing[plane];
                (queuing.wants.next, queuing.is_exclusive.next) =
                    (has_more && since[plane] >= 2, true);
                (queuing.is_busy.next, queuing.takes.next) = (since[plane] < 6, false);
            }
            turns.settle();
            for plane in 0..2 {
                let queuing = &mut turns.queuing[plane];
                since[plane] += 1;
                if queuing.wants.val() && queuing.has_turn.val() && queuing.may_take.val() {
                    (queuing.takes.next, since[plane]) = (true, 0);
                    taken.push(plane);
                }
            }
            turns.tick();
        }
        taken
    };
    assert_eq!(order(0b11), [0, 1, 0, 1, 0, 1]);
    assert_eq!(order(0b01), [1, 1, 1, 0, 0, 0]);
}
