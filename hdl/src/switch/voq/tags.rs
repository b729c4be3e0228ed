//! Which tags have a demand, and in which list.

use super::size_class::SizeClass;
use super::{CLASS_BITS, Demand, ListEntry, ListId, RetireSide};
use crate::Config;
use crate::common::{OneHotIndex, Table};
use crate::prelude::*;

layout! {
    /// Where a tag belongs.
    struct Home {
        list: ListId,
        is_short: bool,
    }
}

/// Puts each new demand, and each that has had a chunk, at the tail of its list. One that is announced
/// again for the same list keeps its place.
///
/// A tag can't be taken from the middle of a list. So when a queued tag is used for something else, or
/// its peer goes dark, all lists are cleared, and a scan of the tags builds them again. That takes 2
/// cycles a tag, and leaves the lists in the order of their tags.
///
/// Latency: 1 cycle from `announce` to `push`. Back-pressure: none; all else waits for an announcement.
#[derive(Default, LogicBlock, Settle)]
pub struct TagTable {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub srpt: Signal<In, bool>,
    pub links_up: Signal<In, Word<32>>,
    /// The peers that have a list.
    pub pending: Signal<In, Word<32>>,
    pub supersede: Signal<In, bool>,
    pub announce: Signal<In, bool>,
    pub demand: Signal<In, Demand>,
    pub is_queued: Signal<Out, bool>,
    pub retire: RetireSide,
    pub clear: Signal<Out, bool>,
    pub push: Signal<Out, bool>,
    pub entry: Signal<Out, ListEntry>,
    /// Between scans, the scan's pointer gives each tag a turn. A pulse on `turn` soon ends that.
    pub turn: Signal<In, bool>,
    pub turn_ends: Signal<Out, bool>,
    pub is_watching: Signal<Out, bool>,
    pub watched: Signal<Out, ListId>,
    /// Each tag's home, as an announcement and as the scan read it.
    homes: Table<ListId>,
    scanned_homes: Table<Home>,
    size: SizeClass,
    peer_index: OneHotIndex,
    live: Reg<Word<64>>,
    /// The second stage: `staged` is written to `homes`; is pushed; its tag was live; and was announced.
    records: Reg<bool>,
    pushes: Reg<bool>,
    collided: Reg<bool>,
    announced: Reg<bool>,
    staged: Reg<ListEntry>,
    /// The lists may be served. It powers up low, so synthesis can prune a port that is never up.
    trusted: Reg<bool>,
    /// They are being built again.
    scanning: Reg<bool>,
    pointer: Reg<Word<6>>,
    turn_due: Reg<bool>,
    /// What the pointer's tag has, and whether that is current.
    is_read: Reg<bool>,
    found: Reg<Home>,
    found_live: Reg<bool>,
    found_dark: Reg<bool>,
    last_tag: Param<Word<6>>,
    tag_mask: Param<Word<6>>,
    retires: Signal<Local, bool>,
    steps: Signal<Local, bool>,
    /// The announced tag is one that the scan has yet to come to.
    is_unscanned: Signal<Local, bool>,
    changed_tag: Signal<Local, Word<6>>,
    changes: Signal<Local, bool>,
    chosen: Signal<Local, ListEntry>,
    list: Signal<Local, ListId>,
    home: Signal<Local, Home>,
}

impl TagTable {
    pub fn new(config: &Config) -> Self {
        let list = ListId { class: Word::ones(CLASS_BITS), peer: Word::ones(clog2(config.ports)) };
        Self {
            homes: Table::keeping(config.tags, list),
            scanned_homes: Table::keeping(config.tags, Home { list, is_short: true }),
            live: Reg::narrow(config.tags),
            pointer: Reg::narrow(config.tag_bits()),
            last_tag: Param::new(config.tags - 1),
            tag_mask: Param::new(Word::ones(config.tag_bits())),
            ..Self::default()
        }
    }
}

impl Logic for TagTable {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, live, records, pushes, collided, announced, staged, trusted, scanning
        );
        dff_setup!(self, clock, pointer, turn_due, is_read, found, found_live, found_dark);
        clock!(self, clock, homes, scanned_homes);
        self.is_queued.next = self.live.q.val().get_bit(self.demand.val().tag);
        self.retires.next =
            self.retire.retire.val() && !self.supersede.val() && !self.collided.q.val();
        self.steps.next = self.is_read.q.val() && !self.supersede.val() && !self.retire.busy.val();
        self.retire.retired.next = self.retires.val();
        self.retire.collision.next = self.collided.q.val();
        self.retire.suspended.next = !self.trusted.q.val();

        // The first stage takes an announcement, a tag that has had a chunk, or one from the scan.
        self.size.span.next = self.demand.val().span;
        self.peer_index.mask.next = bits::<64>(self.demand.val().peer);
        self.is_unscanned.next =
            self.scanning.q.val() && self.demand.val().tag >= self.pointer.q.val();
        self.chosen.next = 0.into();
        if self.supersede.val() {
            self.list.next.class = self.size.class.val();
            self.list.next.peer = bits::<5>(self.peer_index.position.val());
            self.chosen.next.tag = self.demand.val().tag;
            self.chosen.next.is_short = !self.size.class.val().any();
            self.changes.next = true;
            self.records.d.next = self.announce.val();
            self.pushes.d.next =
                self.announce.val() && !self.is_queued.val() && !self.is_unscanned.val();
        } else if self.retire.busy.val() {
            self.chosen.next = self.retire.entry.val();
            self.list.next = self.retire.entry.val().list;
            self.changes.next = self.retires.val() && self.retire.is_done.val();
            self.records.d.next =
                self.retires.val() && !self.retire.is_done.val() && self.trusted.q.val();
            self.pushes.d.next = self.retires.val() && !self.retire.is_done.val();
        } else {
            self.list.next = self.found.q.val().list;
            self.chosen.next.tag = self.pointer.q.val();
            self.chosen.next.is_short = self.found.q.val().is_short;
            self.changes.next =
                self.steps.val() && self.scanning.q.val() && self.found_dark.q.val();
            self.records.d.next = false;
            self.pushes.d.next = self.steps.val()
                && self.scanning.q.val()
                && self.found_live.q.val()
                && !self.found_dark.q.val();
        }
        if !self.srpt.val() {
            self.list.next.class = 0.into();
        }
        self.chosen.next.list = self.list.val();
        self.staged.d.next = self.chosen.val();
        self.collided.d.next = self.supersede.val() && self.is_queued.val();
        self.announced.d.next = self.announce.val();
        self.changed_tag.next = self.chosen.val().tag & self.tag_mask.val();
        if self.changes.val() {
            self.live.d.next =
                self.live.q.val().replace_bit(self.changed_tag.val(), self.announce.val());
        }

        // The second.
        self.push.next = self.pushes.q.val();
        self.entry.next = self.staged.q.val();
        self.home.next.list = self.staged.q.val().list;
        self.home.next.is_short = self.staged.q.val().is_short;
        self.homes.write.next = self.records.q.val() || self.pushes.q.val();
        self.homes.write_address.next = bits::<16>(self.staged.q.val().tag);
        self.homes.write_data.next = self.staged.q.val().list;
        self.homes.read_address.next = bits::<16>(self.staged.q.val().tag);
        self.scanned_homes.write.next = self.records.q.val() || self.pushes.q.val();
        self.scanned_homes.write_address.next = bits::<16>(self.staged.q.val().tag);
        self.scanned_homes.write_data.next = self.home.val();

        // The scan, and the turns.
        self.scanned_homes.read_address.next = bits::<16>(self.pointer.q.val());
        self.found.d.next = self.scanned_homes.read_data.val();
        self.found_live.d.next = self.live.q.val().get_bit(self.pointer.q.val());
        self.found_dark.d.next =
            !self.links_up.val().get_bit(self.scanned_homes.read_data.val().list.peer);
        self.is_read.d.next = (self.scanning.q.val() || self.turn_due.q.val())
            && !self.is_read.q.val()
            && !self.supersede.val()
            && !self.retire.busy.val()
            && !self.records.q.val();
        self.turn_due.d.next = self.turn.val() || (self.turn_due.q.val() && !self.steps.val());
        self.turn_ends.next = self.steps.val();
        self.is_watching.next = self.found_live.q.val() && !self.scanning.q.val();
        self.watched.next = self.found.q.val().list;
        if self.steps.val() {
            self.pointer.d.next = self.pointer.q.val() + 1;
            if self.pointer.q.val() == self.last_tag.val() {
                self.pointer.d.next = 0.into();
                self.scanning.d.next = false;
            }
        }

        self.clear.next = !self.trusted.q.val() && !self.retire.busy.val();
        self.trusted.d.next = !self.reset.val()
            && (self.trusted.q.val() || !self.retire.busy.val())
            && !(self.pending.val() & !self.links_up.val()).any()
            && (!self.collided.q.val()
                || (self.announced.q.val()
                    && self.homes.read_data.val() == self.staged.q.val().list));
        if !self.trusted.q.val() {
            self.scanning.d.next = true;
            self.pointer.d.next = 0.into();
            self.is_read.d.next = false;
            self.pushes.d.next = false;
        }
        if self.reset.val() {
            self.live.d.next = 0.into();
        }
    }
}
