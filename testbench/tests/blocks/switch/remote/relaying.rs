//! Relays, from a node to the uplinks and from those to a node.

use super::*;
use edm_testbench::Bench;

fn unreachable(node: usize, tag: usize) -> Short {
    short(Kind::Ack, node, tag, Status::Unreachable as usize)
}

#[test]
fn an_announcement_is_refused_as_unreachable_and_a_hello_as_closed_and_nothing_else_is() {
    let mut refusal = Bench::unclocked(Refusal::default());
    let extended = |topic, flag| short(Kind::Extended, 6, 2, notice(topic, flag));
    for (message, answer) in [
        (notify(6, 2, 99, 1), Some(unreachable(6, 2))),
        (short(Kind::Start, 6, 2, 99), Some(unreachable(6, 2))),
        (extended(Topic::Hello, false), Some(extended(Topic::Closed, true))),
        (extended(Topic::Probe, false), None),
        (short(Kind::Ack, 6, 2, 0), None),
    ] {
        refusal.message.next = message;
        refusal.settle();
        assert_eq!(refusal.is_answered.val().then(|| refusal.answer.val()), answer);
    }
}

/// One block from a node, as its port's parser shows it.
#[derive(Clone, Copy, Default)]
struct Heard {
    parsed: Parsed,
    beat: Beat,
    short: Short,
    demand: Demand,
}

/// A one-block message for another leaf.
fn told(message: Short) -> Heard {
    let parsed = parsed(|it| match message.kind {
        Kind::Notify => (it.class.notify, it.supersede) = (true, true),
        Kind::Extended => it.class.notice = true,
        _ => it.class.reply = true,
    });
    let beat = Beat { data: (message.pack() as usize * 256).into(), ..0.into() };
    Heard { parsed, beat, short: message, demand: remote_demand(message.tag.index(), 0) }
}

/// A read request or an eager write for another leaf, of `span` words and one more.
fn announced(start: Start, span: usize, rest: &[u64]) -> Vec<Heard> {
    let hear = |beat: Beat| {
        let is_read = start.opcode == Opcode::Read;
        let parsed = parsed(|it| {
            (it.class.request, it.class.eager, it.supersede) = (is_read, !is_read, beat.first)
        });
        let short = Short::unpack(beat.data.pack() >> 8);
        Heard { parsed, beat, short, demand: remote_demand(start.tag.index(), span) }
    };
    message([start.pack() as u64].iter().chain(rest).copied()).into_iter().map(hear).collect()
}

fn request(node: usize, tag: usize, span: usize, rest: [u64; 2]) -> Vec<Heard> {
    announced(Start { tag: tag.into(), ..start(Opcode::Read, node, 0, 1) }, span, &rest)
}

#[derive(Debug, PartialEq)]
enum Taken {
    Read(Short),
    Relayed(Relay),
    Answered(Short),
    Dropped,
}

/// An intake whose leaf has no path to leaf 0.
fn intake() -> Bench<Intake> {
    let mut intake = reset_bench!(Intake::new(&leaf()));
    (intake.own_id.next, intake.leaves_up.next) = (OWN_ID.into(), 0b1110.into());
    (intake.reads.ready.next, intake.answers.ready.next) = (true, true);
    intake
}

fn take(intake: &mut Bench<Intake>, blocks: Vec<Heard>) -> Vec<Taken> {
    // The parser is a cycle behind the link.
    let mut before = Heard::default();
    let mut drive = |it: &mut Intake, upcoming: Heard| {
        let Heard { parsed, beat, short, demand } = std::mem::replace(&mut before, upcoming);
        (it.parsed.next, it.beat.next, it.short.next, it.demand.next) =
            (parsed, beat, short, demand);
        it.upcoming.next = upcoming.beat;
    };
    let look = |it: &Intake| {
        let outputs = [
            moved!(it.reads).map(Taken::Read),
            moved!(it.relays).map(Taken::Relayed),
            moved!(it.answers).map(Taken::Answered),
            it.dropped.val().then_some(Taken::Dropped),
        ];
        outputs.into_iter().flatten()
    };
    feed!(intake, blocks, |it| drive(intake, it.unwrap_or_default()), look(intake))
}

#[test]
fn a_nodes_reads_stay_at_its_leaf_the_rest_is_relayed_in_its_own_name_and_no_path_is_refused() {
    let mut intake = intake();
    intake.relays.ready.next = true;
    let probe = |node, is_read| short(Kind::Extended, node, 1, notice(Topic::Probe, is_read));
    let generation = Generation { round: 5.into(), epoch: 2.into() }.into();
    let end = End { generation, ..0.into() }.pack() as u64;
    let eager = Start { tag: 3.into(), ..start(Opcode::Write, 7, 0, 3) };
    let local = Heard { demand: demand(0, 0, 0), ..told(notify(2, 0, 0, 0)) };
    let blocks = [
        vec![told(notify(6, 2, 99, 1)), local, told(short(Kind::Ack, 4, 1, 77))],
        request(5, 1, 300, [0, 0]),
        announced(eager, 0, &[0, 0, 0, end]),
        [probe(5, true), probe(5, false), short(Kind::Ack, 0, 1, 77), notify(1, 2, 0, 0)]
            .map(told)
            .into(),
    ];
    let relayed = |message, node| Taken::Relayed(relay(message, 0, node));
    let expected = [
        relayed(notify(OWN_ID, 2, 99, 1), 6),
        relayed(short(Kind::Ack, OWN_ID, 1, 77), 4),
        Taken::Read(short(Kind::Start, 5, 1, 300)),
        relayed(notify(OWN_ID, 3, 1, 5), 7),
        Taken::Read(probe(5, true)),
        relayed(probe(OWN_ID, false), 5),
        Taken::Answered(unreachable(1, 2)),
    ];
    assert_eq!(take(&mut intake, blocks.concat()), expected);
}

#[test]
fn only_the_probe_for_a_held_write_is_answered_at_its_own_leaf() {
    let mut intake = intake();
    (intake.relays.ready.next, intake.is_held.next) = (true, true);
    let about = |topic, is_read| short(Kind::Extended, 5, 1, notice(topic, is_read));
    let blocks = [about(Topic::Probe, false), about(Topic::Probe, true), notify(5, 1, 0, 0)];
    let expected = [
        Taken::Answered(about(Topic::Queued, false)),
        Taken::Read(blocks[1]),
        Taken::Relayed(relay(notify(OWN_ID, 1, 0, 0), 0, 5)),
    ];
    assert_eq!(take(&mut intake, blocks.map(told).into()), expected);
}

#[test]
fn a_write_is_held_from_its_destinations_word_until_it_is_admitted_announced_anew_or_may_be_lost() {
    let mut it = bench!(HeldWrites::new(&leaf()));
    let queued =
        |tag, permit| for_port(short(Kind::Extended, 6, tag, notice(Topic::Queued, false)), permit);
    // The tags that are held after these words.
    let held = |it: &mut Bench<HeldWrites>, words: Vec<RelayWord>| {
        feed!(
            it,
            words,
            |word| (it.has_word.next, it.word.next) = (word.is_some(), word.unwrap_or_default()),
            None::<()>
        );
        let is_held = |tag: &usize| {
            it.upcoming.next = told(notify(6, *tag, 0, 0)).beat;
            it.tick();
            it.is_held.val()
        };
        Vec::from_iter((0..4).filter(is_held))
    };
    let three = [queued(0, HELD_WRITE), queued(1, 0), queued(2, HELD_WRITE), queued(3, HELD_WRITE)]
        .concat();
    assert_eq!(held(&mut it, three.clone()), [0, 2, 3]);
    assert_eq!(held(&mut it, for_port(short(Kind::Grant, 6, 2, 0), HELD_WRITE)), [0, 3]);
    // Two periods with no admission, or the new write's first probe would be answered here.
    feed!(it, [(); 2], |now| it.period.next = now.is_some(), None::<()>);
    it.demand.next = remote_demand(0, 0);
    feed!(it, [()], |now| it.parsed.next = parsed(|it| it.supersede = now.is_some()), None::<()>);
    assert_eq!(held(&mut it, vec![]), [3]);
    assert!(held(&mut it, for_port(short(Kind::End, 6, 0, 0), 0)).is_empty());
    held(&mut it, three);
    feed!(it, [()], |now| it.forgets.next = now.is_some(), None::<()>);
    assert!(held(&mut it, vec![]).is_empty());
}

#[test]
fn a_writes_first_probe_is_answered_here_only_while_others_are_being_admitted() {
    let mut it = bench!(HeldWrites::new(&leaf()));
    it.demand.next = remote_demand(1, 0);
    it.upcoming.next = told(notify(6, 1, 0, 0)).beat;
    let announce = |it: &mut Bench<HeldWrites>| {
        feed!(
            it,
            [()],
            |now| it.parsed.next = parsed(|it| it.supersede = now.is_some()),
            None::<()>
        );
        it.is_held.val()
    };
    assert!(!announce(&mut it));
    feed!(
        it,
        for_port(short(Kind::Grant, 6, 0, 0), 0),
        |word| (it.has_word.next, it.word.next) = (word.is_some(), word.unwrap_or_default()),
        None::<()>
    );
    assert!(it.is_held.val());
    feed!(
        it,
        [()],
        |now| it.parsed.next = parsed(|it| it.class.notice = now.is_some()),
        None::<()>
    );
    assert!(!it.is_held.val() && announce(&mut it));
    for is_busy in [true, false] {
        feed!(it, [()], |now| it.period.next = now.is_some(), None::<()>);
        assert_eq!(it.is_held.val(), is_busy);
    }
}

#[test]
fn an_intake_that_fills_stops_writes_to_its_node_and_then_drops_notices_before_replies() {
    let (mut intake, depth) = (intake(), 2 * reply_depth(&leaf()));
    let [reply, hello] =
        [short(Kind::Ack, 4, 1, 0), short(Kind::Extended, 4, 0, notice(Topic::Hello, false))]
            .map(told);
    for (replies, fits, dropped) in
        [(depth / 4 + PREFETCHED - 2, true, 0), (0, false, 0), (depth / 4, false, 1)]
    {
        assert_eq!(take(&mut intake, vec![reply; replies]), []);
        assert_eq!(take(&mut intake, vec![hello]).len(), dropped);
        assert_eq!(intake.fits.val(), fits);
    }
    assert_eq!(take(&mut intake, vec![reply]), []);
}

/// Port 1's sender, which both uplinks have room for.
fn sender(adopted: [usize; 2]) -> Bench<RelaySender> {
    let mut sender = reset_bench!(RelaySender::new(&leaf(), 1, 2));
    sender.fits.next = 0b11.into();
    adopt(&mut sender, adopted);
    sender
}

fn adopt(sender: &mut Bench<RelaySender>, adopted: [usize; 2]) {
    sender.adopted.iter_mut().zip(adopted).for_each(|(pin, leaves)| pin.next = leaves.into());
    sender.ticks(4);
}

/// Offers a relay on each of the first streams. Gives the blocks that are queued, each with its uplinks.
fn send(mut sender: &mut Bench<RelaySender>, relays: &[Relay]) -> Vec<(usize, Beat)> {
    for (stream, relay) in sender.relays.iter_mut().zip(relays) {
        (stream.valid.next, stream.data.next) = (true, *relay);
    }
    let mut taken: Vec<_>;
    watch!(
        sender,
        SETTLING,
        {
            taken = sender.relays.iter().map(|it| it.ready.val()).collect();
            sender.push.val().any().then(|| (sender.push.val().index(), sender.out.val()))
        },
        sender.relays.iter_mut().zip(&taken).for_each(|(it, is_taken)| it.valid.next &= !is_taken)
    )
}

fn by(uplink: usize, beats: Vec<Beat>) -> Vec<(usize, Beat)> {
    beats.into_iter().map(|beat| (1 << uplink, beat)).collect()
}

#[test]
fn a_relay_takes_the_first_uplink_to_its_leaf_and_a_reads_admission_takes_its_request_along() {
    let mut sender = sender([0b1101, 0b0101]);
    let drive = |it: &mut RelaySender, Heard { parsed, beat, demand, .. }| {
        (it.parsed.next, it.beat.next, it.demand.next) = (parsed, beat, demand);
    };
    let requests = [request(4, 2, 0, [21, 22]), request(6, 1, 0, [11, 12])].concat();
    feed!(sender, requests, |it| drive(&mut sender, it.unwrap_or_default()), None::<()>);
    let read = relay(short(Kind::Start, OWN_ID, 2, admission(1, 7, 0)), 0xABCD, 4);
    let ack = relay(short(Kind::Ack, OWN_ID, 1, 0x1_FFFF), 0, 7);
    let expected = [by(1, relayed(read, &[21, 22])), by(0, relayed(ack, &[]))];
    assert_eq!(send(&mut sender, &[read, ack]), expected.concat());
    assert_eq!([0, 1].map(|uplink| sender.home[uplink].val()), [0b1000, 0b0101]);

    // The rest of a value follows its acknowledgement, wherever the leaf's other relays go by then.
    adopt(&mut sender, [0b1101, 0b1101]);
    let part = relay(short(Kind::Digest, OWN_ID, 1, 5), 0, 7);
    assert_eq!(
        send(&mut sender, &[part, ack]),
        [by(0, relayed(part, &[])), by(1, relayed(ack, &[]))].concat()
    );
}

#[test]
fn relays_wait_out_a_pause_and_a_full_crosspoint() {
    let ack = relay(short(Kind::Ack, OWN_ID, 1, 0), 0, 7);
    for (is_paused, fits) in [(true, 0b11), (false, 0b01)] {
        let mut sender = sender([0b1111; 2]);
        (sender.is_paused.next, sender.fits.next) = (is_paused, fits.into());
        sender.ticks(4);
        assert_eq!(send(&mut sender, &[ack]), []);
        (sender.is_paused.next, sender.fits.next) = (false, 0b11.into());
        assert_eq!(send(&mut sender, &[]), by(1, relayed(ack, &[])));
    }
}

#[derive(Debug, Default, PartialEq)]
struct Dispatched {
    items: Vec<u64>,
    writes: Vec<Short>,
    replies: Vec<Short>,
    refusals: Vec<Relay>,
    /// The words that each inbox still has.
    left: [usize; 2],
}

/// What port 1 makes of two inboxes. Its node reads under tag 2, and takes nothing at first.
fn dispatch(link_up: bool, mut inboxes: [Vec<RelayWord>; 2]) -> Dispatched {
    let mut it = reset_bench!(RelayDispatcher::new(&leaf(), 1));
    (it.link_up.next, it.live_reads.next, it.refusals.ready.next) = (link_up, bit(2), true);
    let mut found = Dispatched::default();
    for cycle in 0..6 * SETTLING {
        (it.writes.ready.next, it.replies.ready.next) =
            (cycle > 2 * SETTLING, cycle > 3 * SETTLING);
        for (head, words) in it.inboxes.iter_mut().zip(&inboxes) {
            (head.valid.next, head.word.next) =
                (!words.is_empty(), words.first().copied().unwrap_or_default());
        }
        it.settle();
        found.items.extend(it.has_item.val().then(|| it.item.val().data.get()));
        found.writes.extend(moved!(it.writes));
        found.replies.extend(moved!(it.replies));
        found.refusals.extend(moved!(it.refusals));
        for (uplink, words) in inboxes.iter_mut().enumerate() {
            words.drain(..words.len().min(it.takes.val().get_bit(uplink).into()));
        }
        it.tick();
    }
    Dispatched { left: inboxes.map(|words| words.len()), ..found }
}

fn for_port(message: Short, permit: usize) -> Vec<RelayWord> {
    let request: &[u64] = if message.kind == Kind::Start { &[11, 12] } else { &[] };
    relay_words(relay(message, permit, OWN_ID), request, 1)
}

#[test]
fn each_relay_for_a_port_goes_to_its_issuer_its_admitter_or_its_node_in_order() {
    let [read, grant, query] =
        [Kind::Start, Kind::Grant, Kind::End].map(|kind| short(kind, 6, 1, 0));
    let [for_write, for_read] =
        [false, true].map(|it| short(Kind::Extended, 6, 1, notice(Topic::Probe, it)));
    let items = [read, grant, query].map(|it| for_port(it, 9)).concat();
    let mut replies: Vec<_> = (0..8).map(|count| short(Kind::Ack, 4, 0, count)).collect();
    replies.push(for_read);
    let writes = vec![notify(6, 0, 9, 1), for_write];
    let first = writes.clone().into_iter().flat_map(|it| for_port(it, 0)).chain(items.clone());
    let others = relay_words(relay(grant, 0, 2), &[], 0);
    // Only the tag that still reads is told that its read was refused.
    let refused = [1, 2].map(|tag| for_port(unreachable(4, tag), REFUSED_READ)).concat();
    let second = replies.iter().flat_map(|it| for_port(*it, 0)).chain(refused).collect();
    replies.push(unreachable(4, 2));
    let items = items.iter().map(|word| word.data.get()).collect();
    let expected = Dispatched { items, writes, replies, refusals: vec![], left: [1, 0] };
    assert_eq!(dispatch(true, [first.chain(others).collect(), second]), expected);
}

#[test]
fn a_dark_nodes_port_refuses_each_write_and_each_read_once() {
    let [first, second] = [0, 1].map(|chunk| short(Kind::Start, 6, 1, admission(chunk, 7, 0)));
    let words =
        [notify(4, 2, 0, 0), first, second, short(Kind::Ack, 4, 0, 0)].map(|it| for_port(it, 0));
    let Dispatched { writes, replies, refusals, left, .. } =
        dispatch(false, [words.concat(), vec![]]);
    assert_eq!((writes, replies, left), (vec![], vec![], [0, 0]));
    assert_eq!(
        refusals,
        [relay(unreachable(OWN_ID, 2), 0, 4), relay(unreachable(OWN_ID, 1), REFUSED_READ, 6)]
    );
}
