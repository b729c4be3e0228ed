//! Every port's demands, and what the scheduler sees of them for each pair.

use super::matrix::{Matrix, ones};
use super::priority::{Priority, turn};
use super::scheduler::Pair;
use crate::model::link::{Extent, Label};
use crate::model::switch::constants::{LARGEST_CLASS, size_class};
use edm_hdl::Config;
use edm_hdl::timing::patience;
use edm_hdl::wire::Opcode;
use std::mem::take;

const WRITES: usize = 0;
const READS: usize = 1;

#[derive(Clone, Copy)]
struct Slot {
    /// Its next chunk.
    label: Label,
    extent: Extent,
    occupied: bool,
    size_class: u8,
}

/// One direction of one pair: a mask of slots, and the registers that sum them up.
#[derive(Clone, Copy)]
struct Queue {
    tags: u64,
    waiting: bool,
    size_class: u8,
}

#[derive(Clone, Copy)]
struct Queues {
    ways: [Queue; 2],
    wrote_last: bool,
}

/// Slots are numbered by port, then by tag.
pub struct Demands {
    ports: usize,
    tags: usize,
    chunk_words: usize,
    patience: usize,
    srpt: bool,
    slots: Vec<Slot>,
    order: Priority,
    queues: Vec<Queues>,
    /// For each source, the destinations that it waits for; for each destination, its writers.
    wanted: Matrix,
    writers: Matrix,
    /// Slots whose registers are new in this cycle; that are served in it; that were in the last.
    changed: Vec<usize>,
    served: Vec<usize>,
    shrinking: Vec<usize>,
    arriving: Vec<(usize, Label)>,
    /// Slots that an eager write replaces in this cycle, and that it did in the last.
    replaced: [Vec<usize>; 2],
    /// For each pair: an eager write waits; its last write was an eager one.
    eager: Vec<bool>,
    eager_went_last: Vec<bool>,
    /// For each source: its queues of writes of the smallest class, and all that wait.
    backlogs: Vec<[usize; 2]>,
}

impl Demands {
    pub fn new(config: &Config, ports: usize, srpt: bool) -> Self {
        let label = Label { opcode: Opcode::Read, peer: 0, tag: 0, chunk: 0, span: 0 };
        let slot = Slot { label, extent: Extent::default(), occupied: false, size_class: 0 };
        let queue = Queue { tags: 0, waiting: false, size_class: LARGEST_CLASS };
        Self {
            ports,
            tags: config.tags,
            chunk_words: config.chunk_bytes / 8,
            patience: patience(config, ports),
            srpt,
            slots: vec![slot; ports * config.tags],
            order: Priority::new(ports * config.tags, srpt, 0),
            queues: vec![Queues { ways: [queue; 2], wrote_last: false }; ports * ports],
            wanted: Matrix::new(ports, ports),
            writers: Matrix::new(ports, ports),
            changed: vec![],
            served: vec![],
            shrinking: vec![],
            arriving: vec![],
            replaced: Default::default(),
            eager: vec![false; ports * ports],
            backlogs: vec![[0; 2]; ports],
            eager_went_last: vec![false; ports * ports],
        }
    }

    pub fn announce(&mut self, port: usize, label: Label) {
        self.arriving.push((port * self.tags + usize::from(label.tag), label));
    }

    /// An eager write fills the slot of its tag for a cycle, for no peer and as the longest transfer.
    /// The slot's next demand has that rank in its first cycle.
    pub fn replace(&mut self, port: usize, tag: u8) {
        self.replaced[0].push(port * self.tags + usize::from(tag));
    }

    pub fn has(&self, port: usize, tag: u8) -> bool {
        self.slots[port * self.tags + usize::from(tag)].occupied
    }

    /// Keeps the header of a read request.
    pub fn store(&mut self, port: usize, tag: u8, extent: Extent) {
        self.slots[port * self.tags + usize::from(tag)].extent = extent;
    }

    /// The pairs that a source's room matters to.
    pub fn pairs_from(&self, source: usize) -> impl Iterator<Item = Pair> {
        self.wanted.ports(source).map(move |destination| Pair { source, destination })
    }

    /// The pairs that a destination's room matters to.
    pub fn writers_to(&self, destination: usize) -> impl Iterator<Item = Pair> {
        self.writers.ports(destination).map(move |source| Pair { source, destination })
    }

    /// A pair's writes, with its eager ones, and its reads.
    fn ways(&self, pair: Pair) -> [Queue; 2] {
        let [writes, reads] = self.queues[pair.index(self.ports)].ways;
        let with_eager = Queue { waiting: true, size_class: 0, ..writes };
        [if self.eager[pair.index(self.ports)] { with_eager } else { writes }, reads]
    }

    /// Whether a source has a notified write that is short or overdue, and any demand at all.
    pub fn backlog(&self, source: usize) -> [bool; 2] {
        self.backlogs[source].map(|count| count > 0)
    }

    pub fn show_eager(&mut self, pair: Pair, waiting: bool, pairs: &mut Vec<Pair>) {
        self.eager[pair.index(self.ports)] = waiting;
        self.note(pair, pairs);
    }

    /// Gives a write's grant of the next cycle to an eager one, if it is their turn and `claim` finds one.
    pub fn try_eager<T>(&mut self, pair: Pair, claim: impl FnOnce() -> Option<T>) -> Option<T> {
        let index = pair.index(self.ports);
        let notified = self.queues[index].ways[WRITES];
        let yields = self.eager_went_last[index]
            && notified.waiting
            && (!self.srpt || notified.size_class == 0);
        let claimed = if yields { None } else { claim() };
        self.eager_went_last[index] = claimed.is_some();
        claimed
    }

    pub fn grant(&mut self, pair: Pair, is_write: bool) {
        self.queues[pair.index(self.ports)].wrote_last = is_write;
    }

    /// Whether a pair has something that its destination has room for, and its size class.
    pub fn demand(&self, pair: Pair, write_room: bool) -> (bool, u8) {
        let [writes, reads] = self.ways(pair);
        if write_room {
            (writes.waiting || reads.waiting, writes.size_class.min(reads.size_class))
        } else {
            (reads.waiting, reads.size_class)
        }
    }

    /// Whether a grant in the next cycle would go to the pair's writes, though a read has been picked.
    pub fn prefers_write(&self, pair: Pair, write_room: bool) -> bool {
        let [writes, reads] = self.ways(pair);
        let wrote_last = self.queues[pair.index(self.ports)].wrote_last;
        let is_sized = self.srpt && writes.size_class != reads.size_class;
        let has_turn = if is_sized { writes.size_class < reads.size_class } else { !wrote_last };
        writes.waiting && write_room && has_turn
    }

    /// The tag of the pair's best write, or read.
    pub fn pick(&self, pair: Pair, is_write: bool) -> Option<u8> {
        let (way, port) = if is_write { (WRITES, pair.source) } else { (READS, pair.destination) };
        let tags = ones(self.queues[pair.index(self.ports)].ways[way].tags);
        tags.min_by_key(|tag| self.order.key(port * self.tags + tag)).map(|tag| tag as u8)
    }

    /// The next chunk of a slot.
    pub fn serve(&mut self, port: usize, tag: u8) -> (Label, Extent) {
        let index = port * self.tags + usize::from(tag);
        self.served.push(index);
        (self.slots[index].label, self.slots[index].extent)
    }

    /// Ends a cycle, and adds the pairs that look different in the next to `pairs`.
    pub fn tick(&mut self, now: u64, pairs: &mut Vec<Pair>) {
        let mut changed = take(&mut self.changed);
        for &index in changed.iter().chain(&self.served) {
            let Slot { occupied, size_class, .. } = self.slots[index];
            self.order.show(index, !occupied || self.served.contains(&index), size_class);
        }
        for index in changed.drain(..) {
            let (pair, way) = self.queue_of(index);
            let (first, tags) = (index - index % self.tags, self.queue(pair, way).tags);
            let class_of = |tag: usize| match self.order.is_overdue(first + tag) {
                true => 0,
                false => self.slots[first + tag].size_class,
            };
            let size_class = ones(tags).map(class_of).min().unwrap_or(LARGEST_CLASS);
            self.sum_up(pair, way, (tags != 0, size_class), pairs);
        }
        let slots = (0..self.ports).map(|port| port * self.tags);
        match turn(now, self.tags, self.patience) {
            Some(tag) => self.order.tick(slots.map(|first| first + tag), &mut changed),
            None => self.order.tick(std::iter::empty(), &mut changed),
        }

        for index in self.shrinking.drain(..) {
            let slot = &mut self.slots[index];
            let done = slot.label.words(self.chunk_words).start;
            slot.size_class = size_class(usize::from(slot.label.span) - done);
            changed.push(index);
        }
        while let Some(index) = self.served.pop() {
            if self.slots[index].label.is_last(self.chunk_words) {
                let (pair, way) = self.queue_of(index);
                self.queue(pair, way).tags &= !(1 << (index % self.tags));
                self.slots[index].occupied = false;
            } else {
                self.slots[index].label.chunk += 1;
                self.shrinking.push(index);
            }
            changed.push(index);
        }
        for (slots, occupied) in self.replaced.iter().zip([true, false]) {
            for &index in slots {
                let slot = &mut self.slots[index];
                (slot.occupied, slot.size_class) = (occupied, LARGEST_CLASS);
                changed.push(index);
            }
        }
        self.replaced.swap(0, 1);
        self.replaced[0].clear();
        // A new demand shows at once, and its size a cycle later.
        while let Some((index, label)) = self.arriving.pop() {
            let slot = &mut self.slots[index];
            (slot.label, slot.occupied) = (label, true);
            slot.size_class = size_class(label.span.into());
            let (pair, way) = self.queue_of(index);
            let queue = self.queue(pair, way);
            queue.tags |= 1 << label.tag;
            let shown = (true, queue.size_class);
            self.sum_up(pair, way, shown, pairs);
            changed.push(index);
        }
        self.changed = changed;
    }

    fn sum_up(&mut self, pair: Pair, way: usize, shown: (bool, u8), pairs: &mut Vec<Pair>) {
        let queue = self.queue(pair, way);
        if (queue.waiting, queue.size_class) != shown {
            let counts = |(waiting, class)| [way == WRITES && class == 0, waiting].map(usize::from);
            let (before, after) = (counts((queue.waiting, queue.size_class)), counts(shown));
            (queue.waiting, queue.size_class) = shown;
            let totals = &mut self.backlogs[pair.source];
            *totals = [0, 1].map(|at| totals[at] + after[at] - before[at]);
            self.note(pair, pairs);
        }
    }

    fn note(&mut self, pair: Pair, pairs: &mut Vec<Pair>) {
        let [writes, reads] = self.ways(pair);
        self.wanted.set(pair.source, pair.destination, writes.waiting || reads.waiting);
        self.writers.set(pair.destination, pair.source, writes.waiting);
        pairs.push(pair);
    }

    fn queue_of(&self, index: usize) -> (Pair, usize) {
        let (port, label) = (index / self.tags, self.slots[index].label);
        match label.opcode {
            Opcode::Read => (Pair { source: label.peer.into(), destination: port }, READS),
            _ => (Pair { source: port, destination: label.peer.into() }, WRITES),
        }
    }

    fn queue(&mut self, pair: Pair, way: usize) -> &mut Queue {
        &mut self.queues[pair.index(self.ports)].ways[way]
    }
}
