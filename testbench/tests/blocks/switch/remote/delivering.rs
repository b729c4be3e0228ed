//! Admitted chunks, from an uplink to the node's cable.

use super::*;
use edm_testbench::Bench;

/// The index of each chunk.
const INDEX: usize = 300;

fn chunk(permit: Permit, blocks: usize) -> Vec<Beat> {
    let start = envelope(Opcode::Response, OWN_ID, permit.pack() as usize, blocks - 2);
    marked(Envelope { chunk: INDEX.into(), ..start }, 50, blocks)
}

fn empty(permit: Permit, ticket: usize) -> Vec<Beat> {
    let start = envelope(Opcode::Response, OWN_ID, permit.pack() as usize, 0);
    marked(Envelope { is_empty: true, ticket: ticket.into(), ..start }, 0, 2)
}

/// The masks of each cycle with an event: started, ended, withdrawn and voided.
fn store(it: &mut Bench<ChunkStore>, beats: Vec<Beat>, withdraws: bool) -> Vec<[u64; 4]> {
    let drive = |it: &mut ChunkStore, beat: Option<Beat>| {
        (it.beat_valid.next, it.beat.next) = (beat.is_some(), beat.unwrap_or_default());
        it.is_withdrawal.next = withdraws && it.beat.next.last;
    };
    let masks = |SlotEvents { started, ended, withdrawn, voided }| {
        [started, ended, withdrawn, voided].map(Word::get)
    };
    feed!(
        it,
        beats,
        |beat| drive(it, beat),
        Some(masks(it.events.val())).filter(|it| *it != [0; 4])
    )
}

#[test]
fn a_store_keeps_only_a_chunk_whose_permit_is_awaited_and_tells_voids_and_flushes_apart() {
    let mut it = reset_bench!(ChunkStore::new(&leaf()));
    let given = |slot| Permit { losses: 13.into(), ..permit(slot, 0xB0 + slot) };
    feed!(
        it,
        (0..4).map(|slot| Admitted { permit: given(slot), ..0.into() }),
        |one| (it.allocates.next, it.admitted.next) = (one.is_some(), one.unwrap_or_default()),
        None::<()>
    );
    (it.occupied.next, it.awaited.next) = (0b1111.into(), 0b1110.into());
    let kept = chunk(given(2), LONGEST_CHUNK);
    assert_eq!(store(&mut it, kept.clone(), false), [[0b100, 0, 0, 0], [0, 0b100, 0, 0]]);
    let (late, other) =
        (Permit { losses: 5.into(), ..given(2) }, Permit { serial: 0x31.into(), ..given(1) });
    let strays = [chunk(late, 3), chunk(given(0), 3), empty(other, 0), empty(other, FLUSH_TICKET)];
    assert!(store(&mut it, strays.concat(), false).is_empty());
    assert_eq!([it.reader.held.val(), it.flushed.val()], [0b100, 0]);
    assert_eq!(store(&mut it, chunk(given(3), 4), true), [[0b1000, 0, 0, 0], [0, 0, 0b1000, 0]]);
    assert_eq!(store(&mut it, empty(given(1), 0), false), [[0, 0, 0, 0b10]]);
    assert!(store(&mut it, empty(given(3), FLUSH_TICKET), false).is_empty());
    assert_eq!(it.flushed.val(), 0b1000);

    (it.reader.read.next, it.reader.slot.next) = (true, 2.into());
    for (offset, beat) in kept.into_iter().enumerate() {
        it.reader.offset.next = offset.into();
        it.tick();
        assert_eq!(it.reader.beat.val(), beat);
    }
    it.occupied.next = 0.into();
    it.ticks(2);
    assert_eq!([it.reader.held.val(), it.flushed.val()], [0, 0]);
}

#[test]
fn what_comes_for_a_slots_last_admission_never_counts_for_its_next_whenever_that_is_made() {
    let [old, new] = [permit(1, 7), Permit { losses: 1.into(), ..permit(1, 8) }];
    for stray in [empty(old, FLUSH_TICKET), empty(old, 0), chunk(old, 3)] {
        for arrival in 1..6 {
            let mut it = reset_bench!(ChunkStore::new(&leaf()));
            for cycle in 0..12_usize {
                it.allocates.next = cycle % 4 == 0 && cycle < 8;
                it.admitted.next.permit = if cycle < 4 { old } else { new };
                it.occupied.next = if cycle > 4 { 0b10 } else { 0 }.into();
                it.awaited.next = it.occupied.next;
                let beat = cycle.checked_sub(arrival).and_then(|at| stray.get(at)).copied();
                (it.beat_valid.next, it.beat.next) = (beat.is_some(), beat.unwrap_or_default());
                it.settle();
                let SlotEvents { started, voided, .. } = it.events.val();
                assert_eq!([started, voided, it.flushed.val()], [0; 3], "arrival {arrival}");
                it.tick();
            }
        }
    }
}

/// A delivery, with the stores that it reads. Slot N has a chunk of node 4 + N, in store N.
struct Rig {
    delivery: Bench<Delivery>,
    chunks: [Vec<Beat>; 2],
    freed: u64,
}

impl Rig {
    /// Slot 0 has a write of 3 words and slot 1 a response of 8.
    fn new() -> Self {
        let mut it = reset_bench!(Delivery::new(&leaf()));
        let given = [(0, 2, true), (1, 7, false)].map(|(slot, span, is_write)| {
            it.stores[slot].held.next = bit(slot);
            Admitted {
                tag: (2 + slot).into(),
                span: span.into(),
                ..admitted(slot, 0, 4 + slot, is_write)
            }
        });
        feed!(
            it,
            given,
            |given| (it.allocates.next, it.admitted.next) =
                (given.is_some(), given.unwrap_or_default()),
            None::<()>
        );
        Self { delivery: it, chunks: [6, 10].map(|blocks| chunk(0xFFFF.into(), blocks)), freed: 0 }
    }

    /// A slot's chunk as the node is to get it.
    fn delivered(&self, slot: usize) -> Vec<Beat> {
        let mut beats = self.chunks[slot].clone();
        let (node, tag, chunk) = ((4 + slot).into(), (2 + slot).into(), INDEX.into());
        beats[0].data = Start { node, tag, chunk, ..beats[0].data.into() }.into();
        beats
    }

    /// What leaves, on a link that takes two blocks in three cycles.
    fn run(&mut self, change: impl FnOnce(&mut SlotStates)) -> Vec<Beat> {
        let (it, mut found) = (&mut self.delivery, vec![]);
        change(&mut it.states.next);
        for cycle in 0..2 * SETTLING {
            it.out.ready.next = cycle % 3 != 0;
            it.settle();
            found.extend(moved!(it.out));
            let freed = it.freed.val();
            let reads: Vec<_> = it
                .stores
                .iter()
                .map(|it| (it.read.val(), it.slot.val(), it.offset.val()))
                .collect();
            it.tick();
            for (store, (_, slot, offset)) in
                reads.into_iter().enumerate().filter(|(_, read)| read.0)
            {
                let stored = self.chunks[store].get(offset.index()).filter(|_| slot == store);
                it.stores[store].beat.next = stored.copied().unwrap_or(word(0xBAD, false));
            }
            self.freed |= freed.get();
            let (taken, states) = (it.taken.val(), &mut it.states.next);
            (states.ready, states.revoked) = (states.ready & !freed, states.revoked & taken);
        }
        found
    }
}

#[test]
fn each_chunk_leaves_whole_under_its_admissions_source_and_a_stale_one_with_a_wrong_crc() {
    let mut rig = Rig::new();
    rig.delivery.stale.next = bit(1);
    let found = rig.run(|it| (it.ready, it.whole) = (0b11.into(), 0b11.into()));
    let mut expected = [rig.delivered(0), rig.delivered(1)].concat();
    let end = End::from(expected[15].data);
    expected[15].data = End { crc_low: end.crc_low ^ bit::<4>(0), ..end }.into();
    assert_eq!((found, rig.freed), (expected, 0b11));
}

#[test]
fn a_chunk_leaves_as_it_arrives_and_one_that_is_withdrawn_keeps_its_slot_and_leaves_again() {
    let mut rig = Rig::new();
    rig.delivery.stores[1].filled.next = 4.into();
    assert_eq!(rig.run(|it| it.ready = bit(1)), rig.delivered(1)[..4]);
    assert_eq!(rig.run(|it| (it.ready, it.revoked) = (0.into(), bit(1))), [word(0, true)]);
    assert_eq!(rig.freed, 0);
    assert_eq!(rig.run(|it| (it.ready, it.whole) = (bit(1), bit(1))), rig.delivered(1));
    assert_eq!(rig.freed, 0b10);
}

#[test]
fn a_chunk_ends_with_its_own_last_block_or_its_admissions_whichever_is_first() {
    for blocks in [3, 9] {
        let mut rig = Rig::new();
        rig.chunks[0] = chunk(permit(0, 0), blocks);
        let mut expected = rig.delivered(0);
        expected.truncate(6);
        expected.last_mut().unwrap().last = true;
        let found = rig.run(|it| (it.ready, it.whole) = (0b11.into(), 0b11.into()));
        assert_eq!((found, rig.freed), ([expected, rig.delivered(1)].concat(), 0b11));
    }
}
