//! One source's demands, from both of the ports that announce them.

use crate::common::many;
use crate::prelude::*;
use crate::switch::scheduler::SIZE_BOUNDS;

/// Data flows from a source to a destination for the source's writes and for the destination's reads.
/// This shows the two to the scheduler as one demand, and decides which of them a match serves: the
/// shorter under SRPT, and otherwise each in turn.
///
/// Masks have a bit for each destination. Latency: 1 cycle to `waiting` and `over`, and none from the
/// scheduler's `upcoming` to `upcoming_read`.
#[derive(Default, LogicBlock, Settle)]
pub struct Pairs {
    pub clock: Signal<In, Clock>,
    pub srpt: Signal<In, bool>,
    /// The source may have another grant, and which destinations have room for a write.
    pub source_room: Signal<In, bool>,
    pub write_room: Signal<In, Word<32>>,
    pub writes: Signal<In, Word<32>>,
    pub reads: Signal<In, Word<32>>,
    pub writes_within: Vec<Signal<In, Word<32>>>,
    pub reads_within: Vec<Signal<In, Word<32>>>,
    pub waiting: Signal<Out, Word<32>>,
    pub over: Vec<Signal<Out, Word<32>>>,
    /// The grant of the next cycle; that grant if it goes to a read; this cycle's if it goes to a write.
    pub upcoming: Signal<In, Word<32>>,
    pub upcoming_read: Signal<Out, Word<32>>,
    pub write_grant: Signal<Out, Word<32>>,
    shown: Reg<Word<32>>,
    too_long: Vec<Reg<Word<32>>>,
    /// What `shown` is made of, and which of the two is shorter.
    writable: Reg<Word<32>>,
    readable: Reg<Word<32>>,
    write_shorter: Reg<Word<32>>,
    read_shorter: Reg<Word<32>>,
    /// The pairs that would go to a write, as their match is offered and as it is accepted.
    offered_write: Reg<Word<32>>,
    accepted_write: Reg<Word<32>>,
    granted_write: Reg<Word<32>>,
    wrote_last: Reg<Word<32>>,
    writes_win: Signal<Local, Word<32>>,
    reads_win: Signal<Local, Word<32>>,
}

impl Pairs {
    pub fn new(ports: usize) -> Self {
        let [shown, writable, readable, write_shorter, read_shorter] = [ports; 5].map(Reg::narrow);
        let [offered_write, accepted_write, granted_write, wrote_last] =
            [ports; 4].map(Reg::narrow);
        Self {
            writes_within: many(SIZE_BOUNDS),
            reads_within: many(SIZE_BOUNDS),
            over: many(SIZE_BOUNDS),
            shown,
            too_long: (0..SIZE_BOUNDS).map(|_| Reg::narrow(ports)).collect(),
            writable,
            readable,
            write_shorter,
            read_shorter,
            offered_write,
            accepted_write,
            granted_write,
            wrote_last,
            ..Self::default()
        }
    }
}

impl Logic for Pairs {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, shown, writable, readable, write_shorter, read_shorter);
        dff_setup!(self, clock, offered_write, accepted_write, granted_write, wrote_last);
        self.writable.d.next = self.writes.val() & self.write_room.val();
        self.readable.d.next = self.reads.val();
        self.shown.d.next = 0.into();
        if self.source_room.val() {
            self.shown.d.next = (self.writes.val() & self.write_room.val()) | self.reads.val();
        }
        self.waiting.next = self.shown.q.val();

        self.writes_win.next = 0.into();
        self.reads_win.next = 0.into();
        for bound in 0..SIZE_BOUNDS {
            dff_setup!(self, clock, too_long[bound]);
            self.too_long[bound].d.next = !((self.writes_within[bound].val()
                & self.writable.q.val())
                | self.reads_within[bound].val());
            self.over[bound].next = self.too_long[bound].q.val();
            if self.srpt.val() {
                self.writes_win.next = self.writes_win.val()
                    | (self.writes_within[bound].val() & !self.reads_within[bound].val());
                self.reads_win.next = self.reads_win.val()
                    | (self.reads_within[bound].val() & !self.writes_within[bound].val());
            }
        }
        self.write_shorter.d.next = self.writes_win.val();
        self.read_shorter.d.next = self.reads_win.val();

        self.offered_write.d.next = self.writable.q.val()
            & (!self.readable.q.val()
                | self.write_shorter.q.val()
                | (!self.read_shorter.q.val() & !self.wrote_last.q.val()));
        self.accepted_write.d.next = self.offered_write.q.val();
        self.granted_write.d.next = self.upcoming.val() & self.accepted_write.q.val();
        self.upcoming_read.next = self.upcoming.val() & !self.accepted_write.q.val();
        self.write_grant.next = self.granted_write.q.val();
        self.wrote_last.d.next = (self.wrote_last.q.val() & !self.upcoming.val())
            | (self.upcoming.val() & self.accepted_write.q.val());
    }
}
