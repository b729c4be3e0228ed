//! The virtual output queues, and their parts.

use crate::switch::support::*;
use edm_hdl::Config;
use edm_hdl::prelude::*;
use edm_hdl::switch::inner::*;
use edm_testbench::{Bench, is_full, seeded};
use rand::Rng;
use std::collections::{BTreeMap, VecDeque};

const CHUNK_WORDS: usize = 32;

/// One port's queues of writes, and an allocator that a test works.
struct Rig {
    voq: Bench<Voq>,
}

impl Rig {
    fn new(config: &Config, srpt: bool) -> Self {
        let mut voq = reset_bench!(Voq::new(config, false));
        (voq.link_up.next, voq.links_up.next, voq.srpt.next) = (true, Word::ones(4), srpt);
        voq.ticks(2 * config.tags + 4);
        Self { voq }
    }

    /// Uses a tag for a write, or else for something that these queues don't hold.
    fn announce(&mut self, demand: Demand, is_write: bool) {
        let voq = &mut self.voq;
        (voq.supersede.next, voq.announce.next, voq.demand.next) = (true, is_write, demand);
        voq.tick();
        (voq.supersede.next, voq.announce.next) = (false, false);
    }

    fn writes(&mut self, demands: &[(usize, usize, usize)]) {
        demands.iter().for_each(|it| self.announce(demand(it.0, it.1, it.2), true));
        self.voq.ticks(3);
    }

    /// Matches `peer`, and gives its grant and the cycles that this took.
    fn grant(&mut self, peer: usize) -> (ChunkGrant, usize) {
        let mut cycles = 0;
        while self.voq.granted.val() == 0 {
            self.voq.allocator.select.next = if cycles == 0 { bit(peer) } else { 0.into() };
            self.voq.allocator.matched.next = if cycles == 1 { bit(peer) } else { 0.into() };
            self.voq.tick();
            cycles += 1;
            assert!(cycles < 100, "no grant");
        }
        assert_eq!(self.voq.granted.val(), bit::<32>(peer));
        self.voq.allocator.matched.next = 0.into();
        let grant = self.voq.grant.val();
        self.voq.ticks(5);
        (grant, cycles)
    }

    /// The tag and the chunk of each grant, until `peer` has no demand.
    fn drain(&mut self, peer: usize) -> Vec<(usize, usize)> {
        let mut grants = vec![];
        while self.voq.allocator.waiting.val().get_bit(peer) {
            let (grant, _) = self.grant(peer);
            assert!(!grant.is_void);
            grants.push((grant.tag.index(), grant.chunk.index()));
        }
        grants
    }
}

#[test]
fn a_grant_names_its_chunk_and_its_cost_2_cycles_after_the_selection_or_3_when_deep() {
    for (config, stage) in pipelines() {
        let mut rig = Rig::new(&config, false);
        rig.announce(Demand { generation: 5.into(), ..demand(9, 2, CHUNK_WORDS + 3) }, true);
        rig.voq.tick();
        let expected = |chunk: usize, blocks: usize| ChunkGrant {
            tag: 9.into(),
            chunk: chunk.into(),
            generation: 5.into(),
            is_void: false,
            blocks: blocks.into(),
            long: true,
        };
        assert_eq!(rig.grant(2), (expected(0, 35), 2 + stage));
        assert_eq!(rig.grant(2), (expected(1, 7), 2 + stage));
        assert_eq!(rig.voq.allocator.waiting.val(), 0);
        let (void, _) = rig.grant(2);
        assert!(void.is_void && void.chunk == 0x7FF);
    }
}

#[test]
fn fcfs_serves_the_oldest_since_its_last_chunk_and_srpt_the_shortest() {
    for (srpt, order) in [
        (false, [(7, 0), (3, 0), (5, 0), (7, 1), (3, 1), (7, 2)]),
        (true, [(5, 0), (7, 0), (3, 0), (3, 1), (7, 1), (7, 2)]),
    ] {
        let mut rig = Rig::new(&Config::default(), srpt);
        rig.writes(&[
            (7, 1, 3 * CHUNK_WORDS - 1),
            (3, 1, 2 * CHUNK_WORDS - 1),
            (5, 1, 0),
            (4, 0, 0),
        ]);
        assert_eq!(rig.voq.within[0].val().get_bit(1), srpt, "the next one is short");
        assert_eq!(rig.drain(1), order);
        assert_eq!(rig.drain(0), [(4, 0)]);
    }
}

#[test]
fn a_tag_that_is_announced_again_keeps_its_place_and_starts_anew() {
    let mut rig = Rig::new(&Config::default(), false);
    rig.writes(&[(6, 1, CHUNK_WORDS), (2, 1, 0)]);
    assert_eq!(rig.grant(1).0.tag, 6);
    rig.writes(&[(4, 1, 0), (6, 1, 0)]);
    assert_eq!(rig.drain(1), [(2, 0), (6, 0), (4, 0)]);
}

#[test]
fn a_demand_goes_with_its_tags_next_use_and_with_either_link() {
    let mut rig = Rig::new(&Config::default(), false);
    rig.writes(&[(1, 0, 0), (2, 0, 0), (3, 0, 0), (4, 3, 0), (5, 2, 0)]);
    rig.announce(demand(2, 0, 0), false);
    rig.writes(&[(3, 1, 0)]);
    rig.voq.links_up.next = 0b0111.into();
    rig.voq.ticks(60);
    rig.voq.links_up.next = 0b1111.into();
    rig.voq.ticks(2);
    assert_eq!([0, 1, 3].map(|peer| rig.drain(peer)), [vec![(1, 0)], vec![(3, 0)], vec![]]);

    rig.voq.demand.next = demand(5, 2, 0);
    for is_up in [true, false, true] {
        rig.voq.link_up.next = is_up;
        rig.voq.ticks(40);
    }
    assert!(rig.voq.allocator.pending.val() == 0 && !rig.voq.is_queued.val());
}

#[test]
fn a_match_waits_for_a_request_that_is_still_arriving() {
    let mut rig = Rig::new(&Config::default(), false);
    rig.writes(&[(1, 0, 0)]);
    (rig.voq.incomplete.next, rig.voq.incomplete_tag.next) = (true, 1.into());
    for cycle in 0..20 {
        rig.voq.allocator.select.next = usize::from(cycle == 0).into();
        rig.voq.allocator.matched.next = usize::from(cycle == 1).into();
        rig.voq.tick();
        assert_eq!(rig.voq.granted.val(), 0);
    }
    rig.voq.incomplete.next = false;
    rig.voq.tick();
    assert!(rig.voq.granted.val() == 1 && rig.voq.grant.val().tag == 1);
}

#[test]
fn under_srpt_a_long_transfer_gets_a_chunk_in_each_round_of_turns() {
    let config = config(|it| it.tags = 4);
    let mut rig = Rig::new(&config, true);
    rig.writes(&[(2, 1, 8000)]);
    let mut long_chunks = 0;
    for _ in 0..3 * config.tags {
        rig.voq.turn.next = true;
        rig.voq.tick();
        rig.voq.turn.next = false;
        rig.voq.ticks(4);
        for _ in 0..2 {
            rig.writes(&[(0, 1, 0)]);
            long_chunks += usize::from(rig.grant(1).0.tag == 2);
        }
    }
    assert_eq!(long_chunks, 3);
}

/// Announcements come in any cycle, as matches are being served. Each tag's latest use must get each of
/// its chunks once and in order, from its own peer's match.
#[test]
fn under_any_announcements_each_chunk_of_each_live_demand_is_granted_once() {
    let cases = pipelines().into_iter().flat_map(|it| [(it.clone(), false), (it, true)]);
    for (seed, ((config, _), srpt)) in (110..).zip(cases) {
        let (mut random, mut voq) = (seeded(seed), Rig::new(&config, srpt).voq);
        // For each tag: its peer, its next chunk and how many it has.
        let mut live = BTreeMap::<usize, (usize, usize, usize)>::new();
        let (mut shown, mut selected) = (VecDeque::from([0; 2]), 0);
        let (mut free_from, mut grants, mut just_used) = (0, 0, None);
        let cycles = if is_full() { 200_000 } else { 6000 };
        for cycle in 0..cycles + 3000 {
            if voq.granted.val().any() {
                free_from = cycle + 4;
                let ChunkGrant { tag, chunk, is_void, .. } = voq.grant.val();
                // An announcement of the cycle before came too late for this grant.
                if !is_void && just_used != Some(tag.index()) {
                    let (peer, next, count) = live.get_mut(&tag.index()).expect("a live tag");
                    assert_eq!((voq.granted.val(), chunk.index()), (bit(*peer), *next));
                    *next += 1;
                    if next == count {
                        live.remove(&tag.index());
                    }
                    grants += 1;
                }
            }

            let rate = [0.03, 0.1, 0.6][cycle / 200 % 3];
            let tag = random.gen_range(0..config.tags);
            let old = live.get(&tag).copied();
            let announces =
                cycle < cycles && random.gen_bool(if old.is_some() { rate / 30.0 } else { rate });
            let peer =
                old.filter(|_| random.gen_bool(0.7)).map_or(random.gen_range(0..4), |it| it.0);
            let span = [0, 7, 31, 32, 140][random.gen_range(0..5)];
            voq.supersede.next = announces;
            voq.announce.next = announces && random.gen_bool(0.9);
            voq.demand.next = demand(tag, peer, span);
            just_used = announces.then_some(tag);
            if voq.announce.next {
                live.insert(tag, (peer, 0, span / CHUNK_WORDS + 1));
            } else if announces {
                live.remove(&tag);
            }
            voq.turn.next = cycle % 16 == 0;

            voq.allocator.matched.next = selected.into();
            selected = shown.pop_front().unwrap() & 1 << random.gen_range(0..4);
            if cycle < free_from {
                selected = 0;
            } else if selected != 0 {
                free_from = usize::MAX;
            }
            voq.allocator.select.next = selected.into();
            voq.settle();
            shown.push_back(voq.allocator.waiting.val().index());
            voq.tick();
        }
        assert!(live.is_empty() && grants > cycles / 40, "{live:?} is left, after {grants} grants");
    }
}

fn list(class: usize, peer: usize) -> ListId {
    ListId { class: class.into(), peer: peer.into() }
}

#[test]
fn the_lists_are_first_in_first_out_whenever_pushes_meet_pops() {
    for (config, _) in pipelines() {
        let (mut random, mut lists) = (seeded(120), bench!(LinkedLists::new(&config)));
        let ids = [list(0, 1), list(5, 1), list(0, 3)];
        let (mut model, mut free) = ([0; 3].map(|_| VecDeque::new()), Vec::from_iter(0..8));
        let (mut popping, mut pops) = (None, 0);
        for cycle in 0..1500_usize {
            let at = random.gen_range(0..3);
            if popping.is_none() && model[at].front().is_some_and(|(_, since)| since + 3 < cycle) {
                lists.list.next = ids[at];
                lists.settle();
                assert_eq!(lists.head.val(), model[at][0].0);
                lists.pop.served.next =
                    ListEntry { list: ids[at], tag: lists.head.val(), ..0.into() };
                popping = Some(at);
            }
            lists.pop.pop.next = popping.is_some();
            let (to, tag) = (random.gen_range(0..3), free.pop_if(|_| random.gen_bool(0.35)));
            lists.push.next = tag.is_some();
            lists.entry.next =
                ListEntry { list: ids[to], tag: tag.unwrap_or(0).into(), ..0.into() };
            model[to].extend(tag.map(|tag| (tag, cycle)));
            lists.settle();
            for (id, tags) in ids.iter().zip(&model) {
                assert_eq!(
                    lists.occupied[id.class.index()].val().get_bit(id.peer),
                    !tags.is_empty()
                );
            }
            if lists.pop.popped.val() {
                free.insert(0, model[popping.take().unwrap()].pop_front().unwrap().0);
                pops += 1;
            }
            lists.tick();
        }
        assert!(pops > 200);
    }
}

#[test]
fn the_selector_picks_the_shortest_list_unless_another_is_overdue() {
    let mut selector = bench!(ListSelector::new(&Config::default()));
    (selector.links_up.next, selector.select.next) = (Word::ones(4), bit(2));
    for shortest in (0..SIZE_CLASSES).rev() {
        selector.occupied[shortest].next = bit(2);
        selector.short_heads.next = bit(2);
        selector.ticks(2);
        assert!(selector.found.val() && selector.list.val() == list(shortest, 2));
        let within = selector.within.iter().filter(|peers| peers.val().any()).count();
        assert_eq!(within, SIZE_BOUNDS - shortest);
    }
    (selector.overdue.next, selector.overdue_class.next) = (bit(2), 4.into());
    selector.in_service.next = bit(2);
    selector.ticks(2);
    assert!(selector.list.val() == list(4, 2) && selector.waiting.val() == 0);
}

#[test]
fn a_watched_list_is_overdue_unless_it_is_served_and_until_it_is() {
    let mut aging = bench!(ListAging::new(&Config::default()));
    (aging.is_watching.next, aging.watched.next, aging.served.next) =
        (true, list(3, 1), list(3, 1));
    for (turn, is_serving, overdue) in
        [(false, true, 0), (true, false, 0), (true, false, 2), (false, false, 2), (false, true, 0)]
    {
        (aging.turn.next, aging.is_serving.next) = (turn, is_serving);
        aging.tick();
        assert_eq!(aging.overdue.val(), overdue);
    }
}

#[test]
fn the_tag_table_pushes_a_new_tag_once_and_all_live_ones_again_when_one_moves() {
    let mut table = reset_bench!(TagTable::new(&Config::default()));
    (table.links_up.next, table.srpt.next) = (Word::ones(4), true);
    table.ticks(40);
    let mut pushes = |announced: Demand| {
        (table.supersede.next, table.announce.next, table.demand.next) = (true, true, announced);
        let mut pushed = vec![];
        for _ in 0..40 {
            table.tick();
            (table.supersede.next, table.announce.next) = (false, false);
            let entry = table.entry.val();
            pushed.extend(table.push.val().then_some((entry.tag.index(), entry.list)));
        }
        pushed
    };
    assert_eq!(pushes(demand(9, 1, 40)), [(9, list(2, 1))]);
    assert_eq!(pushes(demand(4, 0, 0)), [(4, list(0, 0))]);
    assert_eq!(pushes(demand(9, 1, 50)), []);
    assert_eq!(pushes(demand(9, 3, 8)), [(4, list(0, 0)), (9, list(1, 3))]);
}

#[test]
fn the_generator_pops_its_tag_and_gives_it_back_for_the_class_of_what_is_left() {
    let mut generator = reset_bench!(GrantGenerator::new(&Config::default(), true));
    (generator.announce.next, generator.demand.next) = (true, demand(3, 1, CHUNK_WORDS + 7));
    generator.tick();
    (generator.announce.next, generator.found.next) = (false, true);
    (generator.list.next, generator.head.next) = (list(2, 1), 3.into());
    for (blocks, is_done) in [(34, false), (10, true)] {
        generator.matched.next = bit(1);
        generator.tick();
        generator.matched.next = 0.into();
        generator.tick();
        assert!(generator.lists.pop.val() && generator.grant.val().blocks == blocks);
        generator.tick();
        generator.lists.popped.next = true;
        generator.tick();
        (generator.lists.popped.next, generator.tags.retired.next) = (false, true);
        assert!(generator.tags.retire.val() && generator.tags.is_done.val() == is_done);
        assert!(is_done || generator.tags.entry.val().list == list(0, 1));
        generator.tick();
        generator.tags.retired.next = false;
        assert!(!generator.tags.busy.val());
    }
}
