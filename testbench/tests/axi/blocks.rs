//! The window's check and the blocks of `link_reset`, each alone.

use crate::rig::config;
use edm_hdl::axi::WindowCheck;
use edm_hdl::axi::link_reset::{
    BurstTail, Outstanding, ReadDrain, RegionStore, ResetMerge, WriteDrain,
};
use edm_hdl::prelude::*;
use edm_hdl::wire::Status;
use edm_testbench::{Bench, seeded};
use rand::Rng;
use std::collections::VecDeque;

#[test]
fn a_window_is_good_if_its_size_is_a_power_of_two_that_divides_its_addresses() {
    let mut random = seeded(1);
    for counts_pages in [false, true] {
        let mut check =
            Bench::new(WindowCheck::new(counts_pages), |it, level| it.clock.next = level);
        for _ in 0..1000 {
            let size = 1u64 << random.gen_range(10..=40);
            let aligned = [0; 2].map(|_| random.gen_range(0..1 << 40) / size * size);
            let mask = if random.gen_bool(0.2) { (size - 1) & !0xFFF } else { size - 1 };
            let [base, remote, mask] = [aligned[0], aligned[1], mask]
                .map(|value| value ^ u64::from(random.gen_bool(0.2)) << random.gen_range(0..40));
            let enable = random.gen_bool(0.9);
            (check.window.base.next, check.window.remote.next) =
                (Word::new(base), Word::new(remote));
            (check.window.mask.next, check.window.enable.next) = (Word::new(mask), enable);
            check.tick();

            let size = mask + if counts_pages && mask % 4096 == 0 { 4096 } else { 1 };
            let is_range = size.is_power_of_two() && size >= 4096 && base % size == 0;
            assert_eq!(check.bad_range.val(), enable && !is_range, "{base:x} {mask:x}");
            assert!(!is_range || check.bad_remote.val() == (remote % size != 0), "{remote:x}");
        }
    }
}

#[test]
fn either_reset_resets_the_core() {
    let mut merge = Bench::unclocked(ResetMerge::default());
    for resets in [(false, false), (true, false), (false, true), (true, true)] {
        (merge.reset.next, merge.link_reset.next) = resets;
        merge.settle();
        assert_eq!(merge.either.val(), resets != (false, false));
    }
}

#[test]
fn a_command_that_link_reset_meets_ends_once_and_unknown_waits_for_the_timeout() {
    // The subordinate port has the tags 2 to 5.
    let config = config(|_| {});
    let mut port = Bench::new(
        Outstanding::new(&config, config.tags - config.axi_tags..config.tags),
        |it, level| it.clock.next = level,
    );
    let mut aborts = vec![];
    for cycle in 0..config.timeout + 200 {
        let command =
            [(0, 2), (1, 3), (2, 4), (11, 5), (50, 3)].iter().find(|(at, _)| *at == cycle);
        // Tag 0 is a native one, and tag 4 completes in the first cycle of the reset.
        let done = [(5, 3), (6, 0), (10, 4)].iter().find(|(at, _)| *at == cycle);
        // The second reset loses a command, and the third none.
        port.link_reset.next = [10..20, 100..101, 5000..5010].iter().any(|it| it.contains(&cycle));
        port.node_cmd.ready.next = !port.link_reset.next;
        (port.cmd.valid.next, port.done.valid.next) = (command.is_some(), done.is_some());
        port.cmd.tag.next = Word::new(command.map_or(0, |it| it.1));
        port.done.tag.next = Word::new(done.map_or(0, |it| it.1));
        port.settle();
        assert!(port.cmd.ready.val());
        assert_eq!(port.node_cmd.valid.val(), command.is_some() && cycle != 11);
        if port.abort.valid.val() {
            aborts.push((port.abort.tag.val().get(), port.abort.status.val(), cycle));
        }
        port.tick();
    }
    aborts.sort_by_key(|abort| abort.0);
    assert_eq!(aborts.pop(), Some((5, Status::Unreachable, 12)));
    assert_eq!(aborts.iter().map(|abort| abort.0).collect::<Vec<_>>(), [2, 3]);
    for (_, status, cycle) in aborts {
        assert!(status == Status::Unknown && (100..120).contains(&(cycle - config.timeout)));
    }
}

#[test]
fn a_burst_that_was_cut_goes_on_to_its_end_and_the_next_waits_for_its_answer() {
    let mut tail = Bench::new(BurstTail::default(), |it, level| it.clock.next = level);
    (tail.node.valid.next, tail.memory.ready.next, tail.link_reset.next) = (true, true, true);
    (tail.node.address.next, tail.node.following.next) = (Word::new(0xFF8), Word::new(2));
    tail.tick();
    (tail.link_reset.next, tail.node.address.next) = (false, Word::new(0x40));
    for (address, following) in [(0x1000, 1), (0x1008, 0)] {
        tail.is_answered.next = following == 0;
        tail.settle();
        assert!(tail.memory.valid.val() && !tail.node.ready.val());
        let shown = (tail.memory.address.val().get(), tail.memory.following.val().get());
        assert_eq!(shown, (address, following));
        tail.tick();
    }
    tail.ticks(5);
    assert!(tail.draining.val() && !tail.memory.valid.val() && !tail.node.ready.val());
    tail.answer.next = true;
    tail.tick();
    tail.answer.next = false;
    tail.tick();
    assert!(tail.node.ready.val() && tail.memory.address.val() == 0x40);
}

#[test]
fn a_drain_waits_for_all_the_words_that_the_manager_port_has_room_for() {
    let mut tail = Bench::new(BurstTail::default(), |it, level| it.clock.next = level);
    (tail.node.valid.next, tail.memory.ready.next, tail.is_answered.next) = (true, true, true);
    tail.ticks(256);
    (tail.node.valid.next, tail.link_reset.next) = (false, true);
    tail.tick();
    (tail.link_reset.next, tail.answer.next) = (false, true);
    for _ in 0..256 {
        tail.tick();
        assert!(tail.draining.val());
    }
    tail.answer.next = false;
    tail.tick();
    assert!(!tail.draining.val());
}

/// A node's bursts, as the next address and the words that follow it. A reset starts a new one.
struct Bursts(u64, u64);

impl Bursts {
    fn new(random: &mut impl Rng) -> Self {
        Self(8 * random.gen_range(0..1 << 30), random.gen_range(0..12))
    }

    fn following(&self) -> Option<Self> {
        self.1.checked_sub(1).map(|left| Self(self.0 + 8, left))
    }

    /// Checks that a memory which had `open` gets this word in turn.
    fn follow(self, open: &mut Option<Self>) {
        assert!(open.as_ref().is_none_or(|open| (open.0, open.1) == (self.0, self.1)));
        *open = self.following();
    }
}

#[test]
fn the_memory_sees_whole_writes_and_the_node_only_its_own_dones() {
    let mut random = seeded(1);
    let mut drain = Bench::new(WriteDrain::default(), |it, level| it.clock.next = level);
    let (mut word, mut open) = (Bursts::new(&mut random), None);
    // For each burst that awaits its `done`: whether the node still does.
    let mut unfinished = VecDeque::new();
    let (mut padded, mut placed) = (0, 0);
    for _ in 0..1500 {
        drain.link_reset.next = random.gen_bool(0.03);
        (drain.node.valid.next, drain.memory.ready.next) = (random.r#gen(), random.gen_bool(0.8));
        (drain.node.address.next, drain.node.following.next) =
            (Word::new(word.0), Word::new(word.1));
        (drain.node.last.next, drain.node.strobe.next) = (word.1 == 0, Word::new(0xFF));
        drain.memory.done.next = !unfinished.is_empty() && random.gen_bool(0.1);
        drain.settle();
        let is_awaited = drain.memory.done.next && unfinished.pop_front().unwrap();
        assert_eq!(drain.node.done.val(), is_awaited);
        placed += usize::from(is_awaited);
        let is_taken = drain.node.valid.next && drain.node.ready.val();
        if drain.memory.valid.val() && drain.memory.ready.next {
            let seen = Bursts(drain.memory.address.val().get(), drain.memory.following.val().get());
            assert_eq!(drain.memory.strobe.val(), if is_taken { 0xFF } else { 0 });
            assert_eq!(drain.memory.last.val(), seen.1 == 0);
            unfinished.extend((seen.1 == 0).then_some(is_taken));
            padded += usize::from(!is_taken);
            seen.follow(&mut open);
        }
        if drain.link_reset.next {
            unfinished.iter_mut().for_each(|is_awaited| *is_awaited = false);
            word = Bursts::new(&mut random);
        } else if is_taken {
            word = word.following().unwrap_or_else(|| Bursts::new(&mut random));
        }
        drain.tick();
    }
    assert!(padded > 20 && placed > 10, "{padded} padded, {placed} placed");
}

#[test]
fn the_memory_sees_whole_reads_and_the_node_only_its_own_words() {
    let mut random = seeded(1);
    let mut drain = Bench::new(ReadDrain::default(), |it, level| it.clock.next = level);
    let (mut word, mut open) = (Bursts::new(&mut random), None);
    // Each word holds its address.
    let (mut asked, mut awaited) = (VecDeque::new(), VecDeque::new());
    let (mut answered, mut delivered) = (0, 0);
    for _ in 0..1500 {
        drain.link_reset.next = random.gen_bool(0.03);
        (drain.node.valid.next, drain.memory.ready.next) = (random.r#gen(), random.gen_bool(0.8));
        (drain.node.address.next, drain.node.following.next) =
            (Word::new(word.0), Word::new(word.1));
        drain.node.data_ready.next = !awaited.is_empty() && random.gen_bool(0.8);
        drain.memory.data_valid.next = !asked.is_empty() && random.r#gen();
        drain.memory.data.next = Word::new(*asked.front().unwrap_or(&0));
        drain.settle();
        if drain.memory.data_valid.next && drain.memory.data_ready.val() {
            asked.pop_front();
            answered += 1;
        }
        if drain.node.data_valid.val() {
            assert_eq!(Some(&drain.node.data.val().get()), awaited.front());
            if drain.node.data_ready.next {
                awaited.pop_front();
                delivered += 1;
            }
        }
        if drain.memory.valid.val() && drain.memory.ready.next {
            let seen = Bursts(drain.memory.address.val().get(), drain.memory.following.val().get());
            asked.push_back(seen.0);
            seen.follow(&mut open);
        }
        if drain.link_reset.next {
            awaited.clear();
            word = Bursts::new(&mut random);
        } else if drain.node.valid.next && drain.node.ready.val() {
            awaited.push_back(word.0);
            word = word.following().unwrap_or_else(|| Bursts::new(&mut random));
        }
        drain.tick();
    }
    assert!(delivered > 100 && answered > delivered + 50, "{delivered} of {answered}");
}

#[test]
fn the_node_gets_back_the_regions_that_link_reset_closed_and_not_those_of_before_reset() {
    const SLOTS: usize = 3;
    let mut random = seeded(1);
    let config = config(|settings| settings.regions = SLOTS);
    let mut store = Bench::new(RegionStore::new(&config), |it, level| it.clock.next = level);
    let (mut wanted, mut held) = ([None; SLOTS], [None; SLOTS]);
    macro_rules! fields {
        ($side:expr) => {{
            let side = &$side;
            let bounds = (side.base.val(), side.length.val());
            let rights = [&side.read, &side.write, &side.atomic].map(|right| right.val());
            (side.valid.val() && side.slot.val().index() < SLOTS).then(|| {
                (side.slot.val().index(), (bounds, rights, side.key.val(), side.initiators.val()))
            })
        }};
    }
    for cycle in 0..1500 {
        let is_busy = cycle % 24 < 8;
        store.reset.next = is_busy && random.gen_bool(0.02);
        store.link_reset.next = is_busy && random.gen_bool(0.2);
        store.region.each_pin(&mut |pin| pin.exchange(&mut random.r#gen()));
        store.region.valid.next &= is_busy;
        store.region.slot.next = Word::new(random.gen_range(0..6));
        store.settle();
        for (slots, change) in
            [(&mut wanted, fields!(store.region)), (&mut held, fields!(store.node))]
        {
            if let Some((slot, region)) = change {
                slots[slot] = Some(region);
            }
        }
        if store.reset.next {
            wanted = [None; SLOTS];
        }
        if store.reset.next || store.link_reset.next {
            held = [None; SLOTS];
        }
        // The node never has a region that its user has replaced.
        assert!(held.iter().zip(wanted).all(|(held, wanted)| held.is_none() || *held == wanted));
        assert!(cycle % 24 < 23 || held == wanted, "in cycle {cycle}");
        store.tick();
    }
}
