//! Singly linked lists of tags.

use super::{ListEntry, ListId, PopSide, SIZE_CLASSES};
use crate::Config;
use crate::common::{Stage, Table, many};
use crate::prelude::*;

layout! {
    /// What leads to a tag.
    struct Link {
        tag: Word<6>,
        is_short: bool,
    }

    /// A push, once its list's state is known.
    struct Append {
        valid: bool,
        entry: ListEntry,
        was_empty: bool,
        old_tail: Word<6>,
    }
}

/// First-in, first-out lists, of which a tag is in one at most. Only a bit for each list is a register.
///
/// Latency: none from `push` to `occupied`, and 1 cycle to `head`, or 2 when deep. A pop takes 2 cycles.
/// Back-pressure: none on `push`. A pop waits for a cycle that pushes leave it.
#[derive(Default, LogicBlock, Settle)]
pub struct LinkedLists {
    pub clock: Signal<In, Clock>,
    /// Empties every list.
    pub clear: Signal<In, bool>,
    pub push: Signal<In, bool>,
    pub entry: Signal<In, ListEntry>,
    pub pop: PopSide,
    /// For each class, the peers whose list has a tag. The peers whose head in class 0 is short.
    pub occupied: Vec<Signal<Out, Word<32>>>,
    pub short_heads: Signal<Out, Word<32>>,
    /// The first tag of `list`, within the cycle.
    pub list: Signal<In, ListId>,
    pub head: Signal<Out, Word<6>>,
    heads: Table<Word<6>>,
    /// The tails, as a push and as a pop read them.
    push_tails: Table<Word<6>>,
    pop_tails: Table<Word<6>>,
    links: Table<Link>,
    append: Stage<Append>,
    nonempty: Vec<Reg<Word<32>>>,
    is_short: Reg<Word<32>>,
    /// For the pop: its tag is the last of its list; what follows it; a push has come to that list since.
    has_read: Reg<bool>,
    is_last: Reg<bool>,
    successor: Reg<Link>,
    is_stale: Reg<bool>,
    pushed_peer: Signal<Local, Word<32>>,
    pushed_class: Signal<Local, Word<3>>,
    popped_peer: Signal<Local, Word<32>>,
    popped_class: Signal<Local, Word<3>>,
    was_occupied: Signal<Local, bool>,
    pushing: Signal<Local, Append>,
    appended: Signal<Local, Link>,
    starts_list: Signal<Local, bool>,
    empties: Signal<Local, bool>,
    advances: Signal<Local, bool>,
    new_head: Signal<Local, Link>,
    headed: Signal<Local, ListId>,
}

impl LinkedLists {
    pub fn new(config: &Config) -> Self {
        let lists = SIZE_CLASSES.next_power_of_two() * config.ports;
        let tag = Word::ones(config.tag_bits());
        let [heads, push_tails, pop_tails] = [lists; 3].map(|depth| Table::keeping(depth, tag));
        Self {
            occupied: many(SIZE_CLASSES),
            heads,
            push_tails,
            pop_tails,
            links: Table::keeping(config.tags, Link { tag, is_short: true }),
            append: Stage::new(config.is_deep()),
            nonempty: (0..SIZE_CLASSES).map(|_| Reg::narrow(config.ports)).collect(),
            is_short: Reg::narrow(config.ports),
            ..Self::default()
        }
    }
}

impl Logic for LinkedLists {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_short, has_read, is_last, successor, is_stale);
        clock!(self, clock, heads, push_tails, pop_tails, links, append);
        self.heads.read_address.next = bits::<16>(self.list.val());
        self.head.next = self.heads.read_data.val();
        self.short_heads.next = self.is_short.q.val();

        // A push looks at its list, and then appends to it.
        self.pushed_peer.next = bits::<32>(true) << self.entry.val().list.peer;
        self.pushed_class.next = self.entry.val().list.class;
        self.was_occupied.next = false;
        for class in 0..SIZE_CLASSES {
            if self.pushed_class.val() == class
                && (self.nonempty[class].q.val() & self.pushed_peer.val()).any()
            {
                self.was_occupied.next = true;
            }
        }
        self.push_tails.read_address.next = bits::<16>(self.entry.val().list);
        self.push_tails.write.next = self.push.val();
        self.push_tails.write_address.next = bits::<16>(self.entry.val().list);
        self.push_tails.write_data.next = self.entry.val().tag;
        self.pushing.next.valid = self.push.val();
        self.pushing.next.entry = self.entry.val();
        self.pushing.next.was_empty = !self.was_occupied.val();
        self.pushing.next.old_tail = self.push_tails.read_data.val();
        self.append.d.next = self.pushing.val();

        self.appended.next.tag = self.append.q.val().entry.tag;
        self.appended.next.is_short = self.append.q.val().entry.is_short;
        self.starts_list.next = self.append.q.val().valid && self.append.q.val().was_empty;
        self.links.write.next = self.append.q.val().valid && !self.append.q.val().was_empty;
        self.links.write_address.next = bits::<16>(self.append.q.val().old_tail);
        self.links.write_data.next = self.appended.val();
        self.pop_tails.write.next = self.append.q.val().valid;
        self.pop_tails.write_address.next = bits::<16>(self.append.q.val().entry.list);
        self.pop_tails.write_data.next = self.append.q.val().entry.tag;

        // A pop reads in every cycle, and acts on the last reading if no push is in its way.
        self.pop_tails.read_address.next = bits::<16>(self.pop.served.val().list);
        self.links.read_address.next = bits::<16>(self.pop.served.val().tag);
        self.is_last.d.next = self.pop_tails.read_data.val() == self.pop.served.val().tag;
        self.successor.d.next = self.links.read_data.val();
        self.is_stale.d.next = (self.push.val()
            && self.entry.val().list == self.pop.served.val().list)
            || (self.append.q.val().valid
                && self.append.q.val().entry.list == self.pop.served.val().list);
        self.empties.next = self.has_read.q.val()
            && self.is_last.q.val()
            && !self.is_stale.q.val()
            && !self.push.val();
        self.advances.next =
            self.has_read.q.val() && !self.is_last.q.val() && !self.starts_list.val();
        self.pop.popped.next = self.empties.val() || self.advances.val();
        self.has_read.d.next = self.pop.pop.val() && !self.pop.popped.val();

        self.new_head.next = self.successor.q.val();
        self.headed.next = self.pop.served.val().list;
        if self.starts_list.val() {
            self.new_head.next = self.appended.val();
            self.headed.next = self.append.q.val().entry.list;
        }
        self.heads.write.next = self.starts_list.val() || self.advances.val();
        self.heads.write_address.next = bits::<16>(self.headed.val());
        self.heads.write_data.next = self.new_head.val().tag;
        if (self.starts_list.val() || self.advances.val()) && !self.headed.val().class.any() {
            self.is_short.d.next = self
                .is_short
                .q
                .val()
                .replace_bit(self.headed.val().peer, self.new_head.val().is_short);
        }

        self.popped_peer.next = bits::<32>(true) << self.pop.served.val().list.peer;
        self.popped_class.next = self.pop.served.val().list.class;
        for class in 0..SIZE_CLASSES {
            dff_setup!(self, clock, nonempty[class]);
            self.occupied[class].next = self.nonempty[class].q.val();
            if self.push.val() && self.pushed_class.val() == class {
                self.occupied[class].next = self.nonempty[class].q.val() | self.pushed_peer.val();
            }
            self.nonempty[class].d.next = self.occupied[class].val();
            if self.empties.val() && self.popped_class.val() == class {
                self.nonempty[class].d.next =
                    self.nonempty[class].q.val() & !self.popped_peer.val();
            }
            if self.clear.val() {
                self.nonempty[class].d.next = 0.into();
            }
        }
    }
}
