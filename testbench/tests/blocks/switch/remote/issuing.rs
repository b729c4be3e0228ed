//! A node as the source of chunks for other leaves.

use super::*;
use edm_testbench::Bench;

#[test]
fn a_read_or_a_write_is_current_until_its_tag_is_announced_again_or_the_link_falls() {
    let mut it = bench!(Announcements::new(&leaf()));
    it.link_up.next = true;
    let announce = |it: &mut Bench<Announcements>, demand: Demand, write: Option<Short>| {
        it.parsed.next = parsed(|it| (it.supersede, it.class.request) = (true, write.is_none()));
        it.demand.next = demand;
        it.tick();
        (it.parsed.next, it.has_notified.next) = (Parsed::default(), write.is_some());
        it.notify.next = write.unwrap_or_default();
        it.tick();
        it.has_notified.next = false;
    };
    let is_current = |it: &mut Bench<Announcements>, node, tag, generation| {
        it.admission.next = short(Kind::Grant, node, tag, admission(9, 7, generation));
        it.ticks(4);
        it.is_current.val()
    };
    announce(&mut it, remote_demand(1, 0), Some(notify(6, 1, 0, 5)));
    announce(&mut it, remote_demand(2, 0), None);
    announce(&mut it, remote_demand(3, 0), None);
    assert_eq!(it.reads.val(), 0b1100);
    assert_eq!(
        [(6, 5), (7, 5), (6, 4)].map(|(node, round)| is_current(&mut it, node, 1, round)),
        [true, false, false]
    );
    announce(&mut it, demand(1, 0, 0), None);
    announce(&mut it, remote_demand(2, 0), Some(notify(4, 2, 0, 0)));
    assert!(
        !is_current(&mut it, 6, 1, 5) && is_current(&mut it, 4, 2, 0) && it.reads.val() == 0b1000
    );
    it.link_up.next = false;
    assert!(!is_current(&mut it, 4, 2, 0) && it.reads.val() == 0);
}

fn issued(node: usize, permit: usize, cargo: Cargo, ticket: usize) -> Issued {
    Issued { node: node.into(), permit: permit.into(), cargo, ticket: ticket.into() }
}

fn issuer() -> Bench<Issuer> {
    let mut it = reset_bench!(Issuer::new(&leaf()));
    (it.link_up.next, it.is_current.next, it.has_space.next, it.table.has_room.next) =
        (true, true, true, true);
    it
}

/// The words of an admission of 8 words from node 6, under tag 1, or of a query.
fn item(kind: Kind, permit: usize) -> Vec<RelayWord> {
    let request: &[u64] = if kind == Kind::Start { &[11, 12] } else { &[] };
    relay_words(relay(short(kind, 6, 1, admission(9, 7, 5)), permit, OWN_ID), request, 1)
}

/// What is issued for these items, and what is queued for the node. Tickets count the grants.
fn issue(it: &mut Bench<Issuer>, items: &[RelayWord]) -> (Vec<Issued>, Vec<(bool, u64)>) {
    let (mut found, mut entries) = (vec![], vec![]);
    for cycle in 0..items.len() + 4 * SETTLING {
        (it.has_item.next, it.item.next) =
            (cycle < items.len(), items.get(cycle).copied().unwrap_or_default());
        it.settle();
        let grants = it.grants.val();
        assert_eq!(it.table.grant.val(), usize::from(grants) << leaf().ports);
        let ticket = if grants { it.issued.val().ticket } else { 0.into() };
        found.extend(it.issues.val().then(|| Issued { ticket, ..it.issued.val() }));
        entries.extend(
            it.entry.valid.val().then(|| (it.entry.is_grant.val(), it.entry.data.val().get())),
        );
        it.tick();
        it.next_ticket.next = it.next_ticket.next + grants;
    }
    (found, entries)
}

#[test]
fn each_admission_gets_a_ticket_and_each_query_a_flush_in_their_order() {
    let mut it = issuer();
    it.table.has_room.next = false;
    let items = [item(Kind::Grant, 21), item(Kind::End, 22), item(Kind::Start, 23)];
    assert_eq!(issue(&mut it, &items.concat()), (vec![], vec![]));
    it.table.has_room.next = true;
    let (found, entries) = issue(&mut it, &[]);
    assert_eq!(
        found,
        [
            issued(6, 21, Cargo::Write, 0),
            issued(6, 22, Cargo::Flush, 0),
            issued(6, 23, Cargo::Response, 1)
        ]
    );
    // A grant has its notify's generation in the place of a node.
    let start = |node: usize| {
        Start { node: node.into(), tag: 1.into(), chunk: 9.into(), ..0.into() }.pack() as u64
    };
    assert_eq!(entries, [(true, start(5)), (false, start(6)), (false, 11), (false, 12)]);
}

#[test]
fn an_admission_that_is_no_longer_wanted_or_finds_its_node_dark_is_voided() {
    for (link_up, kind) in [(true, Kind::Grant), (false, Kind::Start)] {
        let mut it = issuer();
        (it.link_up.next, it.is_current.next) = (link_up, false);
        let voids = [21, 22].map(|permit| issued(6, permit, Cargo::Void, 0));
        assert_eq!(
            issue(&mut it, &[item(kind, 21), item(kind, 22)].concat()),
            (voids.into(), vec![])
        );
    }
}

#[test]
fn grants_keep_to_the_pace_of_the_nodes_cable_and_only_so_many_queries_are_held() {
    let mut it = issuer();
    it.is_preempted.next = true;
    let items: Vec<_> = (0..6).flat_map(|permit| item(Kind::Grant, permit)).collect();
    let ahead = issue(&mut it, &items).0.len();
    assert_eq!(ahead, 2 + GRANT_LEAD / LONGEST_CHUNK);
    it.is_preempted.next = false;
    assert_eq!(issue(&mut it, &[]).0.len(), 6 - ahead);

    it.has_space.next = false;
    assert_eq!(issue(&mut it, &item(Kind::End, 0).repeat(MOST_QUERIES + 3)).0, []);
    it.has_space.next = true;
    assert_eq!(issue(&mut it, &[]).0.len(), MOST_QUERIES);
}

/// The uplinks that an admission takes, if these reach leaf 3 and these are crowded, and whether its pair has moved.
fn route(
    mut chooser: &mut Bench<SpineChooser>,
    node: usize,
    cargo: Cargo,
    [reach, crowding]: [usize; 2],
) -> (usize, bool) {
    for (uplink, way) in chooser.ways.iter_mut().enumerate() {
        let leaves = |mask: usize| ((mask >> uplink & 1) << 3 | 0b0101).into();
        (way.reach.next, way.crowding.next) = (leaves(reach), leaves(crowding));
    }
    (chooser.issues.next, chooser.issued.next) = (true, issued(node, 77, cargo, 3));
    let look =
        |it: &SpineChooser| it.is_routed.val().then(|| (it.routed.val(), it.has_moved.val()));
    let found = watch!(chooser, 8, look(chooser), chooser.issues.next = false);
    let [(routed, has_moved)] = found[..] else { panic!("{found:?}") };
    assert_eq!(routed.issued, chooser.issued.next);
    (routed.uplinks.index(), has_moved)
}

#[test]
fn a_pair_keeps_its_spine_but_for_a_spell_after_crowding_and_a_flush_takes_every_one() {
    let mut chooser = reset_bench!(SpineChooser::new(&leaf()));
    chooser.ways[1].home.next = 0b1111.into();
    let (it, calm) = (&mut chooser, [0b11, 0b00]);
    assert_eq!([(); 2].map(|()| route(it, 6, Cargo::Write, calm)), [(0b10, false); 2]);
    assert_eq!(route(it, 6, Cargo::Flush, [0b11, 0b10]), (0b11, false));
    assert_eq!(route(it, 6, Cargo::Write, [0b11, 0b11]), (0b10, false));
    assert_eq!(route(it, 6, Cargo::Response, [0b11, 0b10]), (0b01, true));
    for count in 1..SPREAD_CHUNKS {
        assert_eq!(route(it, 6, Cargo::Write, calm), (1 << (count % 2), true), "{count}");
    }
    assert_eq!([(); 2].map(|()| route(it, 6, Cargo::Write, calm)), [(0b10, false); 2]);
    // A pair whose spine is lost takes the one of its relays.
    (it.ways[0].home.next, it.ways[1].home.next) = (0b1111.into(), 0.into());
    assert_eq!(route(it, 7, Cargo::Write, calm), (0b01, false));
    assert_eq!(route(it, 6, Cargo::Void, [0b01, 0b00]), (0b01, false));
}

/// A forwarder that has these admissions for node 6, by uplink 1. Each has its number for a ticket and 0x840 more
/// for a permit.
fn forwarder(cargoes: &[Cargo]) -> Bench<Forwarder> {
    let mut it = reset_bench!(Forwarder::new(&leaf()));
    for (ticket, cargo) in cargoes.iter().enumerate() {
        it.routed.next =
            Routed { issued: issued(6, 0x840 + ticket, *cargo, ticket), uplinks: 0b10.into() };
        (it.tickets.next_ticket.next, it.grants.next, it.is_routed.next) =
            (ticket.into(), true, true);
        it.tick();
    }
    (it.grants.next, it.is_routed.next, it.fits.next) = (false, false, 0b11.into());
    it
}

/// What is queued at the uplink while these beats come from the node.
fn forward(mut it: &mut Bench<Forwarder>, beats: &[Beat]) -> Vec<Beat> {
    let drive = |it: &mut Forwarder, beat: Option<Beat>| {
        (it.beat_valid.next, it.beat.next) = (beat.is_some(), beat.unwrap_or_default());
        it.tickets.accepted.next = it.beat.next.first;
    };
    let look = |it: &Forwarder| it.push.val().any().then(|| (it.push.val(), it.out.val()));
    let mut found = feed!(it, beats.iter().copied(), |beat| drive(it, beat), look(it));
    found.extend(watch!(it, SETTLING, look(it)));
    assert!(found.iter().all(|(uplinks, _)| *uplinks == 0b10));
    found.into_iter().map(|(_, beat)| beat).collect()
}

/// A chunk of six blocks as the node sends it, and as it is to leave.
fn chunk(opcode: Opcode, ticket: usize) -> [Vec<Beat>; 2] {
    let sent = Start { tag: 1.into(), chunk: 0x1F5.into(), ..start(opcode, 5, ticket, 4) };
    let leaving = Envelope {
        ticket: ticket.into(),
        chunk: 0x1F5.into(),
        ..envelope(opcode, 6, 0x840 + ticket, 4)
    };
    [marked(sent, 50, 6), marked(leaving, 50, 6)]
}

fn empty(admission: usize, ticket: usize) -> Vec<Beat> {
    let start = envelope(Opcode::Response, 6, 0x840 + admission, 0);
    marked(Envelope { is_empty: true, ticket: ticket.into(), ..start }, 0, 2)
}

#[test]
fn a_write_leaves_once_it_is_whole_and_a_response_as_it_arrives_until_it_stalls() {
    let mut it = forwarder(&[Cargo::Write, Cargo::Response]);
    let [sent, leaving] = chunk(Opcode::Write, 0);
    assert_eq!(forward(&mut it, &sent[..5]), []);
    assert!(it.awaits_write.val());
    assert_eq!(forward(&mut it, &sent[5..]), leaving);

    let [sent, leaving] = chunk(Opcode::Response, 1);
    assert_eq!(forward(&mut it, &sent[..3]), leaving[..3]);
    it.is_stalled.next = true;
    assert_eq!(forward(&mut it, &[]), [word(0, true)]);
    assert_eq!(it.tickets.done.val(), 0b01);
    assert_eq!(forward(&mut it, &sent[3..]), leaving);
    assert!(it.tickets.done.val() == 0b11 && !it.is_waiting.val());
}

#[test]
fn a_lost_chunk_leaves_as_a_void_and_a_flush_behind_all_that_was_admitted_before_it() {
    let mut it = forwarder(&[Cargo::Response, Cargo::Write, Cargo::Flush, Cargo::Void]);
    let [sent, leaving] = chunk(Opcode::Write, 1);
    assert_eq!(forward(&mut it, &sent), []);
    it.fits.next = 0b01.into();
    it.ticks(4);
    it.tickets.lost.next = bit(0);
    assert_eq!(forward(&mut it, &[]), []);
    it.fits.next = 0b10.into();
    assert_eq!(
        forward(&mut it, &[]),
        [empty(0, 0), leaving, empty(2, FLUSH_TICKET), empty(3, 0)].concat()
    );
    assert_eq!(it.tickets.done.val(), 0b11);
}

#[test]
fn a_ticket_for_another_leaf_is_hidden_from_the_tracker_and_given_up_once_its_chunk_has_left() {
    let mut heads = bench!(RemoteHeads::new(&leaf()));
    (heads.ids[0].next, heads.ids[1].next) = (2.into(), 3.into());
    for (node, destination) in [(2, 0), (3, 1), (1, 2), (6, 2)] {
        heads.start.next = start(Opcode::Write, node, 9, 4);
        heads.ticks(2);
        assert_eq!(heads.numbered.val(), start(Opcode::Write, destination, 9, 4));
    }
    (heads.table.ticket.next, heads.table.is_awaited.next) = (9.into(), true);
    // The slots that are done, and whether the head is overtaken and no chunk crosses. What then becomes of it.
    for (destination, (done, is_overtaken, is_idle), expected) in [
        (1, (0b10, true, true), (true, 0, 0)),
        (2, (0b01, false, true), (false, 0, 0)),
        (2, (0b01, true, true), (false, 0b10, 0)),
        (2, (0b10, false, false), (false, 0, 0)),
        (2, (0b10, false, true), (false, 0, 1)),
    ] {
        heads.table.grant.next = Granted { destination: destination.into(), ..0.into() };
        (heads.done.next, heads.table.is_overtaken.next) = (done.into(), is_overtaken);
        (heads.table.exists.next, heads.is_idle.next) = (true, is_idle);
        let mut discards;
        let all = watch!(
            heads,
            8,
            {
                discards = heads.table.discard.val();
                discards.then_some(())
            },
            heads.table.exists.next &= !discards
        );
        assert_eq!((heads.tracker.exists.val(), heads.lost.val().get(), all.len()), expected);
        heads.table.exists.next = false;
        heads.ticks(3);
    }
}
