//! What the node returns for the ring's commands.

use super::dma_writer::Written;
use super::records::{BufferWrite, Ending, MOST_OPEN, Segment, Transfer};
use crate::Config;
use crate::axi::Completions;
use crate::common::{Merge, Queue, RegSlice, Table, optional};
use crate::node::ReadDataSide;
use crate::prelude::*;
use crate::wire::{Status, WORD_EXPONENT};

/// Sends read data to its tag's slot, and has the slot copied to memory only once the command has completed
/// `ok`, which says that every CRC held. A segment ends when that copy is done, or else with its completion.
///
/// Latency: 1 cycle for read data, and 3 from a completion. Back-pressure: none on the node.
#[derive(Default, LogicBlock, Settle)]
pub struct Results {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub segment_valid: Signal<In, bool>,
    pub segment: Signal<In, Segment>,
    pub rdata: ReadDataSide,
    pub done: Completions,
    /// Commands that the node will never complete.
    pub abort: Completions,
    pub refusals: Sink<Ending>,
    pub returned: Signal<Out, BufferWrite>,
    pub destinations: Source<Transfer>,
    pub written_valid: Signal<In, bool>,
    pub written: Signal<In, Written>,
    pub endings: Source<Ending>,
    transfers: Table<Transfer>,
    has_destination: Table<bool>,
    /// The completions that have data to copy, and those that don't.
    to_copy: Queue<Word<6>>,
    finished: Queue<Ending>,
    destination: RegSlice<Transfer>,
    copied: Queue<Ending>,
    aborted: Vec<Queue<Ending>>,
    merge: Merge<Ending>,
    word: Reg<BufferWrite>,
    has_completion: Reg<bool>,
    completion: Reg<Ending>,
    /// A bit for each of the ring's tags.
    ours: Param<Word<64>>,
    slot_exponent: Param<Word<4>>,
    slot_extent: Param<Word<16>>,
    copies: Signal<Local, bool>,
    abandoned: Signal<Local, Ending>,
}

impl Results {
    pub fn new(config: &Config) -> Self {
        let tags = config.ring_tags();
        Self {
            transfers: Table::new(config.queue_tags),
            has_destination: Table::new(config.queue_tags),
            to_copy: Queue::new(config, MOST_OPEN),
            finished: Queue::new(config, MOST_OPEN),
            copied: Queue::new(config, MOST_OPEN),
            aborted: optional(config.link_reset, || Queue::new(config, MOST_OPEN)),
            merge: Merge::new(3 + usize::from(config.link_reset)).spaced(),
            ours: Param::new(Word::ones(tags.len()) << tags.start),
            slot_exponent: Param::new(clog2(config.queue_slot)),
            slot_extent: Param::new(config.queue_slot - 1),
            ..Self::default()
        }
    }
}

impl Logic for Results {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, word, has_completion, completion);
        clock!(self, clock, transfers, has_destination, to_copy, finished, destination, copied);
        clock!(self, clock, merge);
        self.word.d.next.strobe = 0.into();
        if self.rdata.valid.val() && self.ours.val().get_bit(self.rdata.tag.val()) {
            self.word.d.next.strobe = self.rdata.strobe.val();
        }
        self.word.d.next.position = (bits::<16>(self.rdata.tag.val()) << self.slot_exponent.val())
            | ((bits::<16>(self.rdata.offset.val()) << WORD_EXPONENT) & self.slot_extent.val());
        self.word.d.next.data = self.rdata.data.val();
        self.returned.next = self.word.q.val();

        self.transfers.write.next = self.segment_valid.val();
        self.transfers.write_address.next = bits::<16>(self.segment.val().request.tag);
        self.transfers.write_data.next = self.segment.val().destination;
        self.has_destination.write.next = self.segment_valid.val();
        self.has_destination.write_address.next = bits::<16>(self.segment.val().request.tag);
        self.has_destination.write_data.next = self.segment.val().has_destination;

        self.has_completion.d.next = self.done.valid.val()
            && self.ours.val().get_bit(self.done.tag.val())
            && !self.reset.val();
        self.completion.d.next.tag = self.done.tag.val();
        self.completion.d.next.status = self.done.status.val();
        self.has_destination.read_address.next = bits::<16>(self.completion.q.val().tag);
        self.copies.next =
            self.has_destination.read_data.val() && self.completion.q.val().status == Status::Ok;
        self.to_copy.reset.next = self.reset.val();
        self.to_copy.incoming.valid.next = self.has_completion.q.val() && self.copies.val();
        self.to_copy.incoming.data.next = self.completion.q.val().tag;
        self.finished.reset.next = self.reset.val();
        self.finished.incoming.valid.next = self.has_completion.q.val() && !self.copies.val();
        self.finished.incoming.data.next = self.completion.q.val();

        self.transfers.read_address.next = bits::<16>(self.to_copy.out.data.val());
        self.destination.reset.next = self.reset.val();
        self.destination.incoming.valid.next = self.to_copy.out.valid.val();
        self.destination.incoming.data.next = self.transfers.read_data.val();
        self.to_copy.out.ready.next = self.destination.incoming.ready.val();
        Source::<Transfer>::link(&mut self.destinations, &mut self.destination.out);
        self.copied.reset.next = self.reset.val();
        self.copied.incoming.valid.next = self.written_valid.val() && !self.written.val().is_ring;
        self.copied.incoming.data.next.tag = self.written.val().name;
        self.copied.incoming.data.next.status = Status::Ok;
        if self.written.val().error {
            self.copied.incoming.data.next.status = Status::Failed;
        }

        self.merge.reset.next = self.reset.val();
        Sink::<Ending>::link(&mut self.refusals, &mut self.merge.inputs[0]);
        Source::<Ending>::join(&mut self.copied.out, &mut self.merge.inputs[1]);
        Source::<Ending>::join(&mut self.finished.out, &mut self.merge.inputs[2]);
        self.abandoned.next.tag = self.abort.tag.val();
        self.abandoned.next.status = self.abort.status.val();
        for i in 0..self.aborted.len() {
            clock!(self, clock, aborted[i]);
            self.aborted[i].reset.next = self.reset.val();
            self.aborted[i].incoming.valid.next =
                self.abort.valid.val() && self.ours.val().get_bit(self.abort.tag.val());
            self.aborted[i].incoming.data.next = self.abandoned.val();
            Source::<Ending>::join(&mut self.aborted[i].out, &mut self.merge.inputs[3 + i]);
        }
        Source::<Ending>::link(&mut self.endings, &mut self.merge.out);
    }
}
