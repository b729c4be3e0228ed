//! A node as the destination of other leaves' chunks: their admission, and their loss.

use super::*;
use edm_testbench::Bench;

/// An admitter whose slots and room are always there, until a test says otherwise.
fn admitter() -> Bench<Admitter> {
    let mut it = reset_bench!(Admitter::new(&leaf()));
    (it.own_id.next, it.link_up.next, it.live_reads.next) = (OWN_ID.into(), true, 0b1111.into());
    (it.slots.has_slot.next, it.has_room.next, it.admissions.ready.next) = (true, true, true);
    assert!(!it.is_ready.val());
    it.ticks(leaf().peers * leaf().tags + 2);
    assert!(it.is_ready.val());
    it
}

#[derive(Debug, PartialEq)]
enum Said {
    Admission(Relay),
    Relay(Relay),
    Reply(Short),
}

/// Gives it these reads and writes. Each permit is the count of the slots that have been taken.
fn admit(it: &mut Bench<Admitter>, reads: &[Short], writes: &[Short]) -> Vec<Said> {
    let (mut said, mut offers) = (vec![], [reads, writes]);
    for _ in 0..3 * SETTLING {
        let Admitter { reads, writes, .. } = &mut **it;
        for (stream, offer) in [reads, writes].into_iter().zip(offers) {
            (stream.valid.next, stream.data.next) =
                (!offer.is_empty(), offer.first().copied().unwrap_or_default());
        }
        it.settle();
        for (offer, taken) in offers.iter_mut().zip([moved!(it.reads), moved!(it.writes)]) {
            *offer = &offer[taken.is_some().into()..];
        }
        said.extend(moved!(it.admissions).map(Said::Admission));
        said.extend(it.has_relay.val().then(|| Said::Relay(it.relay.val())));
        said.extend(it.has_reply.val().then(|| Said::Reply(it.reply.val())));
        let (allocates, permit) = (it.slots.allocates.val(), it.slots.permit.next);
        assert!(!allocates || it.slots.admitted.val().permit == permit);
        it.tick();
        it.slots.permit.next = (permit.pack() as usize + usize::from(allocates)).into();
    }
    said
}

fn granted(kind: Kind, (source, tag): (usize, usize), argument: usize, permit: usize) -> Said {
    Said::Admission(relay(short(kind, OWN_ID, tag, argument), permit, source))
}

#[test]
fn each_demand_has_one_chunk_admitted_in_turn_and_a_write_waits_for_room() {
    let mut it = admitter();
    it.slots.has_slot.next = false;
    let (read, writes) = (short(Kind::Start, 7, 2, 9), [notify(4, 1, 17, 5), notify(6, 1, 8, 2)]);
    assert_eq!(admit(&mut it, &[read], &writes), []);
    (it.slots.has_slot.next, it.has_room.next) = (true, false);
    let expected = [
        granted(Kind::Start, (7, 2), admission(0, 7, 0), 0),
        granted(Kind::Start, (7, 2), admission(1, 1, 0), 1),
    ];
    assert_eq!(admit(&mut it, &[], &[]), expected);
    assert!(it.wants_room.val());
    it.has_room.next = true;
    let chunks = [(4, 0, 7, 5), (6, 0, 7, 2), (4, 1, 7, 5), (6, 1, 0, 2), (4, 2, 1, 5)];
    let grant = |((source, chunk, span, generation), permit)| {
        granted(Kind::Grant, (source, 1), admission(chunk, span, generation), permit)
    };
    assert_eq!(admit(&mut it, &[], &[]), Vec::from_iter(chunks.into_iter().zip(2..).map(grant)));
    assert!(!it.wants_room.val());
}

#[test]
fn a_demand_gives_way_to_its_tags_next_one_and_goes_with_its_read_or_its_link() {
    let mut it = admitter();
    it.slots.has_share.next = true;
    assert_eq!(admit(&mut it, &[], &[notify(4, 1, 99, 1), notify(4, 1, 2, 2)]), []);
    assert_eq!(admit(&mut it, &[short(Kind::Start, 7, 2, 0)], &[]), []);
    it.live_reads.next = 0.into();
    admit(&mut it, &[], &[]);
    it.slots.has_share.next = false;
    assert_eq!(admit(&mut it, &[], &[]), [granted(Kind::Grant, (4, 1), admission(0, 2, 2), 0)]);

    for (is_up, writes) in [(true, &[notify(4, 1, 0, 3)][..]), (false, &[])] {
        (it.link_up.next, it.has_room.next) = (is_up, false);
        assert_eq!(admit(&mut it, &[], writes), []);
    }
    (it.link_up.next, it.has_room.next) = (true, true);
    assert_eq!(admit(&mut it, &[], &[]), []);
}

#[test]
fn a_probe_is_answered_for_what_waits_or_has_a_slot_and_is_otherwise_passed_on() {
    let mut it = admitter();
    it.slots.has_slot.next = false;
    admit(&mut it, &[short(Kind::Start, 7, 2, 0)], &[notify(4, 1, 0, 0)]);
    let about =
        |topic, is_read, node, tag| short(Kind::Extended, node, tag, notice(topic, is_read));
    let write_is_queued =
        |tag, permit| Said::Relay(relay(about(Topic::Queued, false, OWN_ID, tag), permit, 4));
    let writes = [1, 0].map(|tag| about(Topic::Probe, false, 4, tag));
    assert_eq!(
        admit(&mut it, &[], &writes),
        [write_is_queued(1, HELD_WRITE), Said::Reply(writes[1])]
    );
    let passed = Said::Relay(relay(about(Topic::Probe, true, OWN_ID, 3), 0, 7));
    let reads = [2, 3].map(|tag| about(Topic::Probe, true, 7, tag));
    assert_eq!(
        admit(&mut it, &reads, &[]),
        [Said::Reply(about(Topic::Queued, true, 7, 2)), passed]
    );
    it.slots.has_operation.next = true;
    assert_eq!(admit(&mut it, &[], &writes[1..]), [write_is_queued(0, 0)]);
}

/// Asks for a slot for a source, and takes it if it may.
fn allocate(slots: &mut Bench<Slots>, source: usize) -> Option<Permit> {
    slots.allocation.source.next = source.into();
    slots.ticks(4);
    if !slots.allocation.has_slot.val() || slots.allocation.has_share.val() {
        return None;
    }
    let permit = slots.allocation.permit.val();
    slots.allocation.admitted.next = Admitted { permit, source: source.into(), ..0.into() };
    feed!(slots, [()], |it| slots.allocation.allocates.next = it.is_some(), None::<()>);
    Some(permit)
}

/// The states once these have been there for a cycle.
fn befall(
    slots: &mut Bench<Slots>,
    freed: usize,
    change: impl FnOnce(&mut SlotEvents),
) -> SlotStates {
    let mut events = SlotEvents::default();
    change(&mut events);
    let inputs = [(events, freed.into())];
    feed!(
        slots,
        inputs,
        |it| (slots.events.next, slots.freed.next) = it.unwrap_or_default(),
        None::<()>
    );
    slots.states.val()
}

#[test]
fn the_last_quarter_of_the_slots_is_for_sources_that_have_none_and_a_loss_changes_a_slots_permit() {
    let mut slots = reset_bench!(Slots::new(&leaf()));
    let given = [4, 4, 4, 4, 6, 7].map(|source| allocate(&mut slots, source));
    let nth = |count| Some(permit(count, count));
    assert_eq!(given, [nth(0), nth(1), nth(2), None, nth(3), None]);
    slots.given_up.next = permit(1, 1);
    feed!(slots, [()], |it| slots.gives_up.next = it.is_some(), None::<()>);
    befall(&mut slots, 0b0010, |_| {});
    assert_eq!(allocate(&mut slots, 4), Some(Permit { losses: 1.into(), ..permit(1, 4) }));
    for (tag, has_operation) in [(0, true), (1, false)] {
        slots.allocation.tag.next = tag.into();
        slots.ticks(4);
        assert_eq!(slots.allocation.has_operation.val(), has_operation);
    }
}

#[test]
fn a_chunk_is_ready_only_behind_its_sources_earlier_ones_unless_those_are_lost() {
    let mut slots = reset_bench!(Slots::new(&leaf()));
    assert!([4, 4, 4, 6].iter().all(|source| allocate(&mut slots, *source).is_some()));
    let states = befall(&mut slots, 0, |it| it.started = 0b1100.into());
    assert_eq!([states.awaited, states.ready], [0b0011, 0b1000]);
    let states =
        befall(&mut slots, 0, |it| (it.started, it.voided) = (0b0001.into(), 0b0110.into()));
    assert_eq!([states.lost, states.ready], [0b0010, 0b1001]);
    let states = befall(&mut slots, 0, |it| it.withdrawn = 0b0001.into());
    assert_eq!([states.awaited, states.ready], [0b0001, 0b1000]);
    befall(&mut slots, 0, |it| it.started = 0b0001.into());
    assert_eq!(befall(&mut slots, 0, |it| it.ended = 0b0001.into()).ready, 0b1001);
    assert_eq!(befall(&mut slots, 0b0001, |_| {}).ready, 0b1100);
}

/// A sweeper whose slot 1 awaits a write from node 4, and slot 2 a read from node 6.
fn sweeper() -> Bench<Sweeper> {
    let mut it = reset_bench!(Sweeper::new(&leaf()));
    (it.own_id.next, it.link_up.next, it.queries.ready.next) = (OWN_ID.into(), true, true);
    (it.reach[0].next, it.reach[1].next) = (0b1111.into(), 0b0111.into());
    feed!(
        it,
        [admitted(1, 7, 4, true), admitted(2, 8, 6, false)],
        |given| (it.allocates.next, it.admitted.next) =
            (given.is_some(), given.unwrap_or_default()),
        None::<()>
    );
    let both = 0b0110.into();
    it.states.next = SlotStates { occupied: both, awaited: both, first: both, ..0.into() };
    it
}

/// Gives `event` one cycle, and keeps the slots' states. Returns the queries, and each slot that is freed with
/// whether its room is given back.
fn sweep(it: &mut Bench<Sweeper>, event: fn(&mut Sweeper, bool)) -> (Vec<Relay>, Vec<(u64, bool)>) {
    let (mut queries, mut losses) = (vec![], vec![]);
    for cycle in 0..4 * SETTLING {
        event(it, cycle == 0);
        it.settle();
        let (voided, freed) = (it.voided.val(), it.freed.val());
        assert_eq!(voided, usize::from(it.gives_up.val()) << it.given_up.val().slot.index());
        queries.extend(moved!(it.queries));
        losses.extend(it.has_lost.val().then(|| (freed.get(), it.gives_back.val())));
        it.tick();
        let states = &mut it.states.next;
        (states.awaited, states.occupied) = (states.awaited & !voided, states.occupied & !freed);
        states.lost = (states.lost | voided) & !freed;
    }
    queries.sort_by_key(|query| query.node.get());
    losses.sort_unstable();
    (queries, losses)
}

fn query(slot: usize, serial: usize, source: usize) -> Relay {
    relay(short(Kind::End, OWN_ID, 0, 0), permit(slot, serial).pack() as usize, source)
}

#[test]
fn a_late_chunk_is_queried_and_is_lost_only_once_every_spine_to_its_leaf_has_brought_the_flush() {
    let (mut it, both) = (sweeper(), [query(1, 7, 4), query(2, 8, 6)]);
    let mut periods = [(); 3].map(|()| sweep(&mut it, |it, now| it.period.next = now).0);
    periods.sort_by_key(|queries| queries.first().map(|query| query.node.get()));
    assert_eq!(periods, [&[], &both[..1], &both[1..]]);
    it.flushed[0].next = bit(1);
    assert_eq!(sweep(&mut it, |_, _| {}), (vec![], vec![]));
    it.flushed[1].next = bit(1);
    assert_eq!(sweep(&mut it, |_, _| {}), (vec![both[1]], vec![(0b0010, true)]));
    it.flushed[0].next = bit(2);
    assert_eq!(sweep(&mut it, |_, _| {}), (vec![], vec![(0b0100, false)]));
}

#[test]
fn a_lost_path_has_every_chunk_queried_and_two_ticks_have_them_given_up() {
    let mut it = sweeper();
    let queried = sweep(&mut it, |it, now| it.has_lost_path.next = now);
    assert_eq!(queried, (vec![query(1, 7, 4), query(2, 8, 6)], vec![]));
    assert_eq!(sweep(&mut it, |it, now| it.tick.next = now), (vec![], vec![]));
    assert_eq!(sweep(&mut it, |it, now| it.tick.next = now).1, [(0b0010, true), (0b0100, false)]);
}
