//! One source's demands, from both of the ports that announce them.

use super::matrix::many;
use super::scheduler::SIZE_BOUNDS;
use crate::prelude::*;

/// Data flows from a source to a destination for the source's writes and for the destination's reads.
/// This shows the two to the scheduler as one demand, and decides which of them a grant serves: the
/// shorter under SRPT, and otherwise each in turn.
///
/// Latency: none. Masks have a bit for each destination.
#[derive(Default, LogicBlock, Settle)]
pub struct Pairs {
    pub clock: Signal<In, Clock>,
    pub srpt: Signal<In, bool>,
    /// The source may have another grant, and which destinations have room for a write.
    pub source_room: Signal<In, bool>,
    pub write_room: Signal<In, Word<32>>,
    /// Those that would have, but for the replies that have backed up.
    pub write_space: Signal<In, Word<32>>,
    pub writes: Signal<In, Word<32>>,
    pub reads: Signal<In, Word<32>>,
    pub writes_within: Vec<Signal<In, Word<32>>>,
    pub reads_within: Vec<Signal<In, Word<32>>>,
    pub waiting: Signal<Out, Word<32>>,
    pub over: Vec<Signal<Out, Word<32>>>,
    pub upcoming: Signal<In, Word<32>>,
    pub grant: Signal<In, Word<32>>,
    /// The destinations for which a grant in the next cycle would go to a write.
    pub writes_next: Signal<Out, Word<32>>,
    pub write_grant: Signal<Out, Word<32>>,
    /// The grant of the next cycle, if it goes to a read.
    pub upcoming_read: Signal<Out, Word<32>>,
    /// A read is picked as its pair is offered, so one that has come since then can't be served.
    earlier_reads: Reg<Word<32>>,
    write_next: Reg<Word<32>>,
    wrote_last: Reg<Word<32>>,
    writable: Signal<Local, Word<32>>,
    write_shorter: Signal<Local, Word<32>>,
    read_shorter: Signal<Local, Word<32>>,
}

impl Pairs {
    pub fn new(ports: usize) -> Self {
        Self {
            writes_within: many(SIZE_BOUNDS),
            reads_within: many(SIZE_BOUNDS),
            over: many(SIZE_BOUNDS),
            earlier_reads: Reg::narrow(ports),
            write_next: Reg::narrow(ports),
            wrote_last: Reg::narrow(ports),
            ..Self::default()
        }
    }
}

impl Logic for Pairs {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, earlier_reads, write_next, wrote_last);
        self.earlier_reads.d.next = self.reads.val();
        self.writable.next = self.writes.val() & self.write_room.val();
        self.waiting.next = 0.into();
        if self.source_room.val() {
            self.waiting.next = self.writable.val() | self.reads.val();
        }
        self.write_shorter.next = 0.into();
        self.read_shorter.next = 0.into();
        for bound in 0..SIZE_BOUNDS {
            self.over[bound].next = !((self.writes_within[bound].val() & self.write_room.val())
                | self.reads_within[bound].val());
            if self.srpt.val() {
                self.write_shorter.next = self.write_shorter.val()
                    | (self.writes_within[bound].val() & !self.reads_within[bound].val());
                self.read_shorter.next = self.read_shorter.val()
                    | (self.reads_within[bound].val() & !self.writes_within[bound].val());
            }
        }
        // With no read it is a write's, even if the replies have backed up since it was matched. But
        // the match may have been for a read that has gone, so the destination must have space.
        self.writes_next.next = (!self.earlier_reads.q.val() & self.write_space.val())
            | (self.writable.val()
                & (self.write_shorter.val()
                    | (!self.read_shorter.val() & !self.wrote_last.q.val())));
        self.write_next.d.next = self.writes_next.val();
        self.write_grant.next = self.grant.val() & self.write_next.q.val();
        self.upcoming_read.next = self.upcoming.val() & !self.writes_next.val();
        self.wrote_last.d.next =
            (self.wrote_last.q.val() & !self.grant.val()) | self.write_grant.val();
    }
}
