//! Virtual output queues: the transfers that one node has announced, in one direction.

mod aging;
mod generator;
mod lists;
mod selector;
mod size_class;
mod tags;

pub use aging::ListAging;
pub use generator::GrantGenerator;
pub use lists::LinkedLists;
pub use selector::ListSelector;
pub use tags::TagTable;

use super::scheduler::SIZE_BOUNDS;
use crate::Config;
use crate::common::many;
use crate::prelude::*;

constants! {
    /// The size classes. Each has a list for each peer.
    pub SIZE_CLASSES = SIZE_BOUNDS + 1;
    /// Bits in a size class.
    CLASS_BITS = 3;
    /// The smallest size bound, in words, as a power of two. Each next one is four times as large.
    pub FIRST_BOUND = 3;
    /// A chunk that no transfer has. A node skips a grant for it.
    NO_CHUNK = 0x7FF;
}

layout! {
    /// A transfer that waits to be granted.
    pub struct Demand {
        tag: Word<6>,
        /// One-hot: the other node.
        peer: Word<32>,
        /// The words that it touches, less one.
        span: Word<14>,
        generation: Word<3>,
    }

    /// One chunk of a transfer, as it is granted.
    pub struct ChunkGrant {
        tag: Word<6>,
        chunk: Word<11>,
        generation: Word<3>,
        /// The demand went after it was matched, so `chunk` is one that no transfer has.
        is_void: bool,
        /// What the chunk takes on a cable, and whether its transfer has more than 64 B.
        blocks: Word<6>,
        long: bool,
    }

    /// One of the lists.
    pub struct ListId {
        class: Word<3>,
        peer: Word<5>,
    }

    /// A tag in its list.
    pub struct ListEntry {
        list: ListId,
        tag: Word<6>,
        /// It has 64 B left at most.
        is_short: bool,
    }
}

bus! {
    /// Between the queues of one direction and the allocator. Masks have a bit for each peer.
    pub struct VoqPort / VoqPortSide {
        /// The peers that a match could serve, and all that have a demand.
        waiting: Out = Word<32>,
        pending: Out = Word<32>,
        /// One-hot: a peer that may be matched, and a cycle later that peer, if it is.
        select: In = Word<32>,
        matched: In = Word<32>,
    }
}

/// Holds one demand for each tag, so that it can't overflow, in a list for each peer and size class. A
/// match serves the head of that peer's shortest list, which then goes to the tail of its new class.
/// Under FCFS all are of one class. A demand replaces any other of its tag, and goes when either link does.
///
/// Latency: none from a demand to `waiting`, and 2 cycles from `select` to `granted`, or 3 when deep.
/// Back-pressure: none. `granted` comes later while that tag is `incomplete`.
#[derive(Default, LogicBlock, Settle)]
pub struct Voq {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub srpt: Signal<In, bool>,
    /// A slow pulse, at which the next tag has its turn to grow overdue.
    pub turn: Signal<In, bool>,
    pub links_up: Signal<In, Word<32>>,
    /// The tag of `demand` is used again; that use is a demand of this direction.
    pub supersede: Signal<In, bool>,
    pub announce: Signal<In, bool>,
    pub demand: Signal<In, Demand>,
    /// The tag of `demand` has one here.
    pub is_queued: Signal<Out, bool>,
    /// A read request of this tag is still arriving.
    pub incomplete: Signal<In, bool>,
    pub incomplete_tag: Signal<In, Word<6>>,
    pub allocator: VoqPort,
    /// For each size bound, the peers whose next demand is within it.
    pub within: Vec<Signal<Out, Word<32>>>,
    /// One-hot, for one cycle: the peer that `grant` is for.
    pub granted: Signal<Out, Word<32>>,
    pub grant: Signal<Out, ChunkGrant>,
    /// The tag of the next cycle's grant, if there is one.
    pub next_tag: Signal<Out, Word<6>>,
    tags: TagTable,
    lists: LinkedLists,
    aging: ListAging,
    selector: ListSelector,
    generator: GrantGenerator,
}

impl Voq {
    /// The queues for reads, or else for writes.
    pub fn new(config: &Config, reads: bool) -> Self {
        Self {
            within: many(SIZE_BOUNDS),
            tags: TagTable::new(config),
            lists: LinkedLists::new(config),
            aging: ListAging::new(config),
            selector: ListSelector::new(config),
            generator: GrantGenerator::new(config, reads),
            ..Self::default()
        }
    }
}

impl Logic for Voq {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, tags, lists, aging, selector, generator);
        self.tags.reset.next = self.reset.val() || !self.link_up.val();
        self.tags.srpt.next = self.srpt.val();
        self.tags.turn.next = self.turn.val();
        self.tags.links_up.next = self.links_up.val();
        self.tags.pending.next = self.selector.pending.val();
        self.tags.supersede.next = self.supersede.val();
        self.tags.announce.next = self.announce.val();
        self.tags.demand.next = self.demand.val();
        self.is_queued.next = self.tags.is_queued.val();

        self.lists.clear.next = self.tags.clear.val();
        self.lists.push.next = self.tags.push.val();
        self.lists.entry.next = self.tags.entry.val();
        self.lists.list.next = self.selector.list.val();

        self.aging.clear.next = self.tags.clear.val();
        self.aging.turn.next = self.tags.turn_ends.val();
        self.aging.is_watching.next = self.tags.is_watching.val();
        self.aging.watched.next = self.tags.watched.val();
        self.aging.is_serving.next = self.generator.lists.pop.val();
        self.aging.served.next = self.generator.lists.served.val().list;

        self.selector.suspended.next = self.tags.retire.suspended.val();
        self.selector.links_up.next = self.links_up.val();
        self.selector.announce.next = self.announce.val();
        self.selector.announced.next = self.demand.val().peer;
        self.selector.short_heads.next = self.lists.short_heads.val();
        self.selector.overdue.next = self.aging.overdue.val();
        self.selector.overdue_class.next = self.aging.class.val();
        self.selector.in_service.next = self.generator.in_service.val();
        self.selector.select.next = self.allocator.select.val();
        for class in 0..SIZE_CLASSES {
            self.selector.occupied[class].next = self.lists.occupied[class].val();
        }
        for bound in 0..SIZE_BOUNDS {
            self.within[bound].next = self.selector.within[bound].val();
        }
        self.allocator.waiting.next = self.selector.waiting.val();
        self.allocator.pending.next = self.selector.pending.val();

        self.generator.reset.next = self.reset.val();
        self.generator.announce.next = self.announce.val();
        self.generator.demand.next = self.demand.val();
        self.generator.incomplete.next = self.incomplete.val();
        self.generator.incomplete_tag.next = self.incomplete_tag.val();
        self.generator.found.next = self.selector.found.val();
        self.generator.list.next = self.selector.list.val();
        self.generator.head.next = self.lists.head.val();
        self.generator.matched.next = self.allocator.matched.val();
        self.granted.next = self.generator.granted.val();
        self.grant.next = self.generator.grant.val();
        self.next_tag.next = self.generator.next_tag.val();
        Pop::join(&mut self.generator.lists, &mut self.lists.pop);
        Retire::join(&mut self.generator.tags, &mut self.tags.retire);
    }
}

bus! {
    /// Takes the head off a list, from the generator's side.
    pub struct Pop / PopSide {
        /// `served` is the head of its list, and stands still while `pop` waits for `popped`.
        pop: Out = bool,
        served: Out = ListEntry,
        popped: In = bool,
    }
}

bus! {
    /// Gives a tag back once it has had a chunk, from the generator's side.
    pub struct Retire / RetireSide {
        /// A tag is in service.
        busy: Out = bool,
        /// It is off its list, and waits for `retired`. It is done, or else goes back as `entry`.
        retire: Out = bool,
        is_done: Out = bool,
        entry: Out = ListEntry,
        retired: In = bool,
        /// A queued tag was used again in the cycle before; the lists are wrong, and must not be served.
        collision: In = bool,
        suspended: In = bool,
    }
}
