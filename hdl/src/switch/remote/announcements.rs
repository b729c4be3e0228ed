//! What each of a node's tags was last announced for.

use crate::Config;
use crate::common::Table;
use crate::prelude::*;
use crate::switch::port::Parsed;
use crate::switch::voq::Demand;
use crate::wire::{AdmissionArgument, NotifyArgument, Short};

layout! {
    struct Notified {
        node: Word<10>,
        generation: Word<3>,
    }
}

/// A demand may wait at another leaf, or in a list, long after its tag has been used again. This tells whether
/// it is still that tag's latest.
///
/// Latency: 1 cycle to `reads`, and from `admission` to `is_current`.
#[derive(Default, LogicBlock, Settle)]
pub struct Announcements {
    pub clock: Signal<In, Clock>,
    pub link_up: Signal<In, bool>,
    pub parsed: Signal<In, Parsed>,
    pub demand: Signal<In, Demand>,
    pub has_notified: Signal<In, bool>,
    pub notify: Signal<In, Short>,
    /// The tags of reads from other leaves.
    pub reads: Signal<Out, Word<64>>,
    /// The admission of a write's chunk.
    pub admission: Signal<In, Short>,
    pub is_current: Signal<Out, bool>,
    table: Table<Notified>,
    reading: Reg<Word<64>>,
    writing: Reg<Word<64>>,
    matches: Reg<bool>,
    announced: Signal<Local, NotifyArgument>,
    admitted: Signal<Local, AdmissionArgument>,
    is_remote: Signal<Local, bool>,
}

impl Announcements {
    pub fn new(config: &Config) -> Self {
        let [reading, writing] = [config.tags; 2].map(Reg::narrow);
        Self { table: Table::new(config.tags), reading, writing, ..Self::default() }
    }
}

impl Logic for Announcements {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reading, writing, matches);
        clock!(self, clock, table);
        self.is_remote.next = !self.demand.val().peer.any();
        if self.parsed.val().supersede {
            self.reading.d.next = self.reading.q.val().replace_bit(
                self.demand.val().tag,
                self.is_remote.val() && self.parsed.val().class.request,
            );
            self.writing.d.next = self.writing.q.val().replace_bit(
                self.demand.val().tag,
                self.is_remote.val() && !self.parsed.val().class.request,
            );
        }
        if !self.link_up.val() {
            self.reading.d.next = 0.into();
            self.writing.d.next = 0.into();
        }
        self.reads.next = self.reading.q.val();

        self.announced.next = self.notify.val().argument.into();
        self.table.write.next = self.has_notified.val();
        self.table.write_address.next = bits::<16>(self.notify.val().tag);
        self.table.write_data.next.node = self.notify.val().node;
        self.table.write_data.next.generation = self.announced.val().generation;
        self.table.read_address.next = bits::<16>(self.admission.val().tag);
        self.admitted.next = self.admission.val().argument.into();
        self.matches.d.next = self.writing.q.val().get_bit(self.admission.val().tag)
            && self.table.read_data.val().node == self.admission.val().node
            && self.table.read_data.val().generation == self.admitted.val().generation;
        self.is_current.next = self.matches.q.val();
    }
}
