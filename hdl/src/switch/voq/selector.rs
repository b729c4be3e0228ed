//! What the lists show to the scheduler, and which of them a match serves.

use super::{CLASS_BITS, ListId, SIZE_CLASSES};
use crate::Config;
use crate::common::{OneHotIndex, Stage, many};
use crate::prelude::*;
use crate::switch::scheduler::SIZE_BOUNDS;

layout! {
    struct Selection {
        found: bool,
        list: ListId,
    }
}

/// Keeps the best class of each peer: its overdue one, and else its shortest. Masks have a bit for each peer.
///
/// Latency: none from `announce` to `waiting`; 1 cycle from `occupied` to the other masks; none from
/// `select` to `list`, or 1 cycle when deep.
#[derive(Default, LogicBlock, Settle)]
pub struct ListSelector {
    pub clock: Signal<In, Clock>,
    /// No list may be served.
    pub suspended: Signal<In, bool>,
    pub links_up: Signal<In, Word<32>>,
    pub announce: Signal<In, bool>,
    pub announced: Signal<In, Word<32>>,
    pub occupied: Vec<Signal<In, Word<32>>>,
    pub short_heads: Signal<In, Word<32>>,
    pub overdue: Signal<In, Word<32>>,
    pub overdue_class: Signal<In, Word<3>>,
    /// The peer whose lists will be changing in the next cycle.
    pub in_service: Signal<In, Word<32>>,
    pub waiting: Signal<Out, Word<32>>,
    pub pending: Signal<Out, Word<32>>,
    pub within: Vec<Signal<Out, Word<32>>>,
    pub select: Signal<In, Word<32>>,
    pub found: Signal<Out, bool>,
    pub list: Signal<Out, ListId>,
    peer_index: OneHotIndex,
    selected: Stage<Selection>,
    listed: Reg<Word<32>>,
    /// Those peers, and one whose demand is on its way to a list.
    wanted: Reg<Word<32>>,
    /// The peers that a match may serve. It powers up low, so synthesis can prune one that is never up.
    servable: Reg<Word<32>>,
    short_enough: Vec<Reg<Word<32>>>,
    /// Each bit of the best class.
    best: Vec<Reg<Word<32>>>,
    /// For each class, the peers with a list of that class or a shorter one.
    up_to: Vec<Signal<Local, Word<32>>>,
    shortest: Vec<Signal<Local, Word<32>>>,
    arriving: Signal<Local, Word<32>>,
    selection: Signal<Local, Selection>,
    best_list: Signal<Local, ListId>,
    class: Signal<Local, Word<3>>,
}

impl ListSelector {
    pub fn new(config: &Config) -> Self {
        let masks = |count| (0..count).map(|_| Reg::narrow(config.ports)).collect();
        let [listed, wanted, servable] = [config.ports; 3].map(Reg::narrow);
        Self {
            occupied: many(SIZE_CLASSES),
            within: many(SIZE_BOUNDS),
            selected: Stage::new(config.is_deep()),
            listed,
            wanted,
            servable,
            short_enough: masks(SIZE_BOUNDS),
            best: masks(CLASS_BITS),
            up_to: many(SIZE_CLASSES),
            shortest: many(CLASS_BITS),
            ..Self::default()
        }
    }
}

impl Logic for ListSelector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, listed, wanted, servable);
        clock!(self, clock, selected);
        self.up_to[0].next = self.occupied[0].val();
        for class in 1..SIZE_CLASSES {
            self.up_to[class].next = self.up_to[class - 1].val() | self.occupied[class].val();
        }
        self.arriving.next = 0.into();
        if self.announce.val() {
            self.arriving.next = self.announced.val();
        }
        self.listed.d.next = self.up_to[SIZE_BOUNDS].val();
        self.wanted.d.next = self.up_to[SIZE_BOUNDS].val() | self.arriving.val();
        self.servable.d.next = self.links_up.val() & !self.in_service.val();
        if self.suspended.val() {
            self.listed.d.next = 0.into();
            self.wanted.d.next = 0.into();
            self.servable.d.next = 0.into();
        }
        self.waiting.next = (self.wanted.q.val() | self.arriving.val()) & self.servable.q.val();
        self.pending.next = self.listed.q.val();

        // An overdue list counts as the shortest. Under FCFS, class 0 has long transfers too.
        for bound in 0..SIZE_BOUNDS {
            dff_setup!(self, clock, short_enough[bound]);
            self.short_enough[bound].d.next = self.up_to[bound].val() | self.overdue.val();
            self.within[bound].next = self.short_enough[bound].q.val();
        }
        self.short_enough[0].d.next =
            (self.up_to[0].val() & self.short_heads.val()) | self.overdue.val();

        self.shortest[0].next = (self.up_to[1].val() & !self.up_to[0].val())
            | (self.up_to[3].val() & !self.up_to[2].val())
            | (self.up_to[5].val() & !self.up_to[4].val());
        self.shortest[1].next = self.up_to[3].val() & !self.up_to[1].val();
        self.shortest[2].next = self.up_to[5].val() & !self.up_to[3].val();
        self.class.next = 0.into();
        for bit in 0..CLASS_BITS {
            dff_setup!(self, clock, best[bit]);
            self.best[bit].d.next = self.shortest[bit].val() & !self.overdue.val();
            if self.overdue_class.val().get_bit(bit) {
                self.best[bit].d.next = self.shortest[bit].val() | self.overdue.val();
            }
            self.class.next = self
                .class
                .val()
                .replace_bit(bit, (self.best[bit].q.val() & self.select.val()).any());
        }

        self.peer_index.mask.next = bits::<64>(self.select.val());
        self.selection.next.found =
            (self.listed.q.val() & self.select.val()).any() && !self.suspended.val();
        self.best_list.next.class = self.class.val();
        self.best_list.next.peer = bits::<5>(self.peer_index.position.val());
        self.selection.next.list = self.best_list.val();
        self.selected.d.next = self.selection.val();
        self.found.next = self.selected.q.val().found;
        self.list.next = self.selected.q.val().list;
    }
}
