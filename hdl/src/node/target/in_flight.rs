//! Which operations wait in one of a target's queues.

use super::records::Query;
use crate::common::Table;
use crate::node::records::Name;
use crate::prelude::*;

/// Keeps the name of each entry of a first-in, first-out queue, and searches them from the oldest.
///
/// Latency: 1 cycle from `enter` and `leave`, and a cycle for each entry that is searched.
#[derive(Default, LogicBlock, Settle)]
pub struct InFlight {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub enter: Signal<In, bool>,
    pub name: Signal<In, Name>,
    pub leave: Signal<In, bool>,
    pub query: Signal<In, Query>,
    pub is_searching: Signal<Out, bool>,
    pub is_found: Signal<Out, bool>,
    names: Table<Name>,
    has_entered: Reg<bool>,
    newest: Reg<Word<6>>,
    oldest: Reg<Word<6>>,
    pointer: Reg<Word<6>>,
    searching: Reg<bool>,
    /// The entry that was read in the cycle before, and whether it is one.
    entry: Reg<Name>,
    has_entry: Reg<bool>,
    found: Reg<bool>,
}

impl InFlight {
    /// For a queue of fewer than `depth` entries, up to 64.
    pub fn new(depth: usize) -> Self {
        let [newest, oldest, pointer] = [clog2(depth); 3].map(Reg::narrow);
        Self { names: Table::new(depth), newest, oldest, pointer, ..Self::default() }
    }
}

impl Logic for InFlight {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_entered, newest, oldest, pointer, searching, entry, has_entry);
        dff_setup!(self, clock, found);
        clock!(self, clock, names);
        // The free cell is written in every cycle but that after an entry, which keeps `enter` off the RAM.
        self.has_entered.d.next = self.enter.val();
        self.names.write.next = !self.has_entered.q.val();
        self.names.write_address.next = bits::<16>(self.newest.q.val());
        self.names.write_data.next = self.name.val();
        self.newest.d.next = self.newest.q.val() + self.has_entered.q.val();
        self.oldest.d.next = self.oldest.q.val() + self.leave.val();

        self.names.read_address.next = bits::<16>(self.pointer.q.val());
        self.entry.d.next = self.names.read_data.val();
        self.has_entry.d.next =
            self.searching.q.val() && self.pointer.q.val() != self.newest.q.val();
        self.searching.d.next =
            self.searching.q.val() && self.pointer.q.val() != self.newest.q.val();
        if self.searching.q.val() {
            self.pointer.d.next = self.pointer.q.val() + 1;
        }
        if self.has_entry.q.val()
            && self.entry.q.val().node == self.query.val().name.node
            && (self.query.val().any_tag || self.entry.q.val().tag == self.query.val().name.tag)
        {
            self.found.d.next = true;
        }
        if self.query.val().starts {
            self.pointer.d.next = self.oldest.q.val();
            self.searching.d.next = true;
            self.found.d.next = false;
        }
        self.is_searching.next = self.searching.q.val();
        self.is_found.next = self.found.q.val();
        if self.reset.val() {
            self.has_entered.d.next = false;
            self.newest.d.next = 0.into();
            self.oldest.d.next = 0.into();
            self.searching.d.next = false;
        }
    }
}
