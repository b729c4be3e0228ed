//! The scheduler alone.

use edm_hdl::Config;
use edm_hdl::switch::Scheduler;
use edm_testbench::{Bench, seeded};
use rand::Rng;

/// A scheduler whose user books each grant in the cycle in which it comes.
struct Rig {
    scheduler: Bench<Scheduler>,
    blocks: usize,
    cycle: usize,
}

impl Rig {
    fn new(ports: usize, srpt: bool, blocks: usize) -> Self {
        let config = Config::default().with(|settings| settings.ports = ports).unwrap();
        let mut scheduler =
            Bench::new(Scheduler::new(&config), |core, level| core.clk.next = level);
        scheduler.cfg_srpt.next = srpt;
        scheduler.rst.next = true;
        scheduler.tick();
        scheduler.rst.next = false;
        scheduler.ticks(2);
        Self { scheduler, blocks, cycle: 0 }
    }

    /// Sets the bytes that `source` has left for `destination`; 0 withdraws the demand.
    fn demand(&mut self, source: usize, destination: usize, bytes: usize) {
        let port = &mut self.scheduler.port[source];
        let masks = [
            (&mut port.waiting, 0),
            (&mut port.over_64, 64),
            (&mut port.over_256, 256),
            (&mut port.over_1k, 1024),
            (&mut port.over_4k, 4096),
            (&mut port.over_16k, 16_384),
        ];
        for (mask, bound) in masks {
            mask.next = mask.next.replace_bit(destination, bytes > bound);
        }
    }

    /// The pairs that are granted in the next cycle.
    fn step(&mut self) -> Vec<(usize, usize)> {
        self.scheduler.tick();
        self.cycle += 1;
        let (ports, blocks, mut pairs) = (self.scheduler.port.len(), self.blocks, vec![]);
        for (source, port) in self.scheduler.port.iter_mut().enumerate() {
            let grant = port.grant.val();
            pairs.extend((0..ports).filter(|to| grant.get_bit(*to)).map(|to| (source, to)));
            port.booked.next = grant.any();
            port.blocks.next = blocks.into();
            port.long.next = (grant & port.over_64.next).any();
        }
        pairs
    }

    /// Runs until there is a grant.
    fn next(&mut self) -> (usize, usize) {
        (0..5000).find_map(|_| self.step().pop()).expect("a grant")
    }

    /// The order in which single-chunk demands are served once a first chunk frees their common port.
    fn order(&mut self, demands: &[(usize, usize, usize)]) -> Vec<(usize, usize)> {
        self.demand(0, 0, 64);
        self.next();
        self.demand(0, 0, 0);
        for &(source, destination, bytes) in demands {
            self.demand(source, destination, bytes);
            assert_eq!(self.step(), []);
        }
        let mut serve = |_| {
            let (source, destination) = self.next();
            self.step();
            self.demand(source, destination, 0);
            (source, destination)
        };
        demands.iter().map(&mut serve).collect()
    }
}

#[test]
fn a_grant_leaves_three_cycles_after_its_demand() {
    for ports in [2, 4, 7] {
        let mut rig = Rig::new(ports, false, 10);
        rig.demand(ports - 1, 0, 64);
        assert_eq!([rig.step(), rig.step(), rig.step()], [vec![], vec![], vec![(ports - 1, 0)]]);
    }
}

#[test]
fn an_iteration_starts_in_every_cycle() {
    let mut rig = Rig::new(4, false, 10);
    let mut granted = vec![];
    for cycle in 0..6 {
        if cycle < 4 {
            rig.demand(cycle, 3 - cycle, 64);
        }
        granted.push(rig.step());
    }
    assert_eq!(granted, [vec![], vec![], vec![(0, 3)], vec![(1, 2)], vec![(2, 1)], vec![(3, 0)]]);
}

#[test]
fn fcfs_serves_the_oldest_and_srpt_the_shortest() {
    let into_0 = [(2, 0, 20_000), (3, 0, 300), (1, 0, 5000)];
    assert_eq!(Rig::new(4, false, 20).order(&into_0), [(2, 0), (3, 0), (1, 0)]);
    assert_eq!(Rig::new(4, true, 20).order(&into_0), [(3, 0), (1, 0), (2, 0)]);
    let out_of_0 = [(0, 3, 2000), (0, 1, 65_536), (0, 2, 100)];
    assert_eq!(Rig::new(4, false, 20).order(&out_of_0), [(0, 3), (0, 1), (0, 2)]);
    assert_eq!(Rig::new(4, true, 20).order(&out_of_0), [(0, 2), (0, 3), (0, 1)]);
}

#[test]
fn fcfs_counts_from_the_last_chunk() {
    let mut rig = Rig::new(4, false, 35);
    for source in [3, 1, 2] {
        rig.demand(source, 0, 65_536);
        rig.step();
    }
    assert_eq!([(); 6].map(|_| rig.next().0), [1, 2, 3, 1, 2, 3]);
}

#[test]
fn a_port_is_released_so_that_chunks_follow_with_no_gap() {
    for blocks in [10, 11, 35] {
        let mut rig = Rig::new(4, false, blocks);
        rig.demand(1, 2, 65_536);
        let times = [(); 8].map(|_| {
            rig.next();
            rig.cycle
        });
        assert!(times.windows(2).all(|pair| pair[1] - pair[0] == blocks), "{times:?}");
    }
}

#[test]
fn stalled_cycles_put_the_next_grant_off_but_for_seven_that_idle_cycles_make_up() {
    // The cycles from each grant to the next, with so many stalls between them.
    let gaps = |ports, stalls: &[usize], rest: usize| {
        let mut rig = Rig::new(ports, false, 35);
        rig.demand(0, 1, 65_536);
        rig.next();
        let mut gap = |stalls: &usize| {
            let first = rig.cycle;
            for cycle in 0..20 {
                rig.scheduler.port[1].destination_stalled.next = (5..5 + stalls).contains(&cycle);
                assert_eq!(rig.step(), []);
            }
            rig.demand(0, 1, 0);
            (0..rest).for_each(|_| assert_eq!(rig.step(), []));
            rig.demand(0, 1, 65_536);
            rig.next();
            rig.cycle - first
        };
        stalls.iter().map(&mut gap).collect::<Vec<_>>()
    };
    assert_eq!(gaps(2, &[0, 7], 0), [35, 42]);
    assert_eq!(gaps(3, &[5, 5, 5], 0), [35, 38, 40]);
    assert_eq!(gaps(3, &[7, 14], 19), [42, 42]);
}

#[test]
fn a_chunk_that_queues_behind_another_holds_its_other_port_until_it_is_through() {
    let mut rig = Rig::new(4, false, 35);
    rig.demand(0, 1, 65_536);
    rig.next();
    let first = rig.cycle;
    rig.step();
    rig.demand(0, 1, 0);
    rig.demand(0, 2, 64);
    rig.blocks = 10;
    assert_eq!(rig.next(), (0, 2));
    assert!(rig.cycle < first + 10, "it is granted at once");
    rig.demand(0, 2, 0);
    rig.demand(3, 2, 64);
    assert_eq!(rig.next(), (3, 2));
    assert!((first + 35..=first + 45).contains(&rig.cycle), "{}", rig.cycle - first);
}

#[test]
fn a_pair_whose_ports_are_both_free_goes_before_an_older_one_that_would_queue() {
    let mut rig = Rig::new(4, false, 35);
    rig.demand(0, 1, 65_536);
    rig.next();
    rig.blocks = 10;
    rig.demand(2, 2, 64);
    rig.next();
    rig.step();
    rig.demand(2, 2, 0);
    for source in [0, 3] {
        rig.demand(source, 2, 64);
        rig.step();
    }
    assert_eq!(rig.next(), (3, 2));
}

#[test]
fn age_ends_starvation_under_srpt() {
    let mut rig = Rig::new(2, true, 10);
    rig.demand(0, 0, 64);
    rig.demand(1, 0, 65_536);
    let long_grants = (0..2400).filter(|_| rig.step().contains(&(1, 0))).count();
    assert!((2..=5).contains(&long_grants), "{long_grants}");
}

#[test]
fn a_pair_between_two_busy_flows_is_served() {
    for (bytes, most_cycles) in [(64, 12), (4096, 2 * 4 * 128 + 40)] {
        let mut rig = Rig::new(4, false, 35);
        rig.demand(0, 1, 65_536);
        (0..17).for_each(|_| drop(rig.step()));
        rig.demand(2, 3, 65_536);
        (0..60).for_each(|_| drop(rig.step()));
        rig.demand(0, 3, bytes);
        assert!((0..most_cycles).any(|_| rig.step().contains(&(0, 3))), "{bytes} B starved");
    }
}

#[test]
fn grants_form_a_matching_of_pairs_that_asked() {
    let mut random = seeded(3);
    for (ports, srpt) in [(3, false), (8, true)] {
        let mut rig = Rig::new(ports, srpt, 12);
        let mut asked = vec![vec![false; ports]; ports];
        let (mut sent, mut received, mut grants) = (vec![None; ports], vec![None; ports], 0);
        for cycle in 0..1500 {
            if cycle < 600 {
                let (source, destination) =
                    (random.gen_range(0..ports), random.gen_range(0..ports));
                asked[source][destination] = true;
                rig.demand(source, destination, 1 << random.gen_range(3..17));
            }
            for (source, destination) in rig.step() {
                assert!(std::mem::take(&mut asked[source][destination]), "a grant without demand");
                for last in [sent[source].replace(cycle), received[destination].replace(cycle)] {
                    assert!(last.is_none_or(|last| cycle - last >= 4), "a port is matched twice");
                }
                rig.demand(source, destination, 0);
                grants += 1;
            }
        }
        assert!(!asked.concat().contains(&true), "a demand was never served");
        assert!(grants > 30 * ports, "{grants}");
    }
}
