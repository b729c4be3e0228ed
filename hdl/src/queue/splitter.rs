//! From descriptors to commands.

use super::records::{
    Control, Extent, Fetched, LONGEST_EXPONENT, Purpose, Request, Segment, Transfer,
};
use crate::Config;
use crate::node::Operation;
use crate::prelude::*;
use crate::wire::{ATOMIC_BYTES, Operator, Status, WORD_EXPONENT};

constants! {
    ADDRESS_BITS = 40;
    OPERATION_BITS = 3;
    NODE_BITS = 10;
    /// The longest range that a reflect can name, and its digest, in bytes less one.
    REFLECT_EXTENT = 0xFFFF;
    DIGEST_EXTENT = 3;
    ATOMIC_EXTENT = ATOMIC_BYTES - 1;
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Splitting {
    /// Each of these takes that word of a descriptor.
    Control,
    Remote,
    Source,
    Destination,
    Check,
    /// It waits here for a tag.
    Size,
    Offer,
}

/// Checks each descriptor, and gives it a record. It cuts a read or a write into segments of one chunk, and
/// gives each a tag, and with that a slot in both buffers. Any other operation is one segment.
///
/// A descriptor that is malformed or can't be read becomes one segment with a refusal. So does the rest of one
/// that has failed.
///
/// Latency: 6 cycles from a descriptor's first word, and 3 for each further segment. Back-pressure: it waits
/// for a record and for each tag. `segment` can't be held up.
#[derive(Default, LogicBlock, Settle)]
pub struct Splitter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The descriptors' numbers start again from 0.
    pub restart: Signal<In, bool>,
    pub words: Sink<Fetched>,
    pub records: Sink<Word<6>>,
    pub tags: Sink<Word<6>>,
    /// A segment of this record's descriptor has failed.
    pub has_failed: Signal<In, bool>,
    pub failed_record: Signal<In, Word<4>>,
    pub segment_valid: Signal<Out, bool>,
    pub segment: Signal<Out, Segment>,
    state: Reg<Splitting>,
    is_offering: Reg<bool>,
    number: Reg<Word<16>>,
    record: Reg<Word<4>>,
    segments: Reg<Word<5>>,
    op: Reg<Operation>,
    key: Reg<Word<8>>,
    node: Reg<Word<10>>,
    /// What is left: its addresses, its bytes less one, and its first byte's lane in a command's data.
    remote: Reg<Word<40>>,
    source: Reg<Word<40>>,
    destination: Reg<Word<40>>,
    extent: Reg<Word<25>>,
    lane: Reg<Word<3>>,
    /// What the operation calls for. `reach` is the last byte that a segment may have, counted from its first word.
    splits: Reg<bool>,
    compares: Reg<bool>,
    is_barrier: Reg<bool>,
    has_source: Reg<bool>,
    has_destination: Reg<bool>,
    reach: Reg<Word<16>>,
    /// What is wrong with it, if it matters to this operation.
    is_unread: Reg<bool>,
    is_malformed: Reg<bool>,
    has_lost_segment: Reg<bool>,
    bad_length: Reg<bool>,
    wide_remote: Reg<bool>,
    wide_source: Reg<bool>,
    wide_destination: Reg<bool>,
    remote_wraps: Reg<bool>,
    source_wraps: Reg<bool>,
    destination_wraps: Reg<bool>,
    /// The segment.
    fits: Reg<bool>,
    tag: Reg<Word<6>>,
    length: Reg<Word<17>>,
    piece: Reg<Word<12>>,
    source_piece: Reg<Word<12>>,
    refusal: Reg<Status>,
    is_last: Reg<bool>,
    chunk_extent: Param<Word<16>>,
    slot_extent: Param<Word<16>>,
    slot_exponent: Param<Word<4>>,
    control: Signal<Local, Control>,
    is_wide: Signal<Local, bool>,
    room: Signal<Local, Word<16>>,
    taken: Signal<Local, Word<16>>,
    is_denied: Signal<Local, bool>,
    request: Signal<Local, Request>,
    purpose: Signal<Local, Purpose>,
    transfer: Signal<Local, Transfer>,
    so_far: Signal<Local, Extent>,
}

impl Splitter {
    pub fn new(config: &Config) -> Self {
        Self {
            chunk_extent: Param::new(config.chunk_bytes - 1),
            slot_extent: Param::new(config.queue_slot - 1),
            slot_exponent: Param::new(clog2(config.queue_slot)),
            ..Self::default()
        }
    }
}

impl Logic for Splitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, is_offering, number, record, segments, op, key, node);
        dff_setup!(self, clock, remote, source, destination, extent, lane, splits, is_barrier);
        dff_setup!(self, clock, has_source, has_destination, reach, is_unread, is_malformed);
        dff_setup!(self, clock, bad_length, wide_source, wide_destination, remote_wraps);
        dff_setup!(self, clock, source_wraps, destination_wraps, fits, tag, length, piece);
        dff_setup!(self, clock, source_piece, refusal, is_last, wide_remote, compares);
        dff_setup!(self, clock, has_lost_segment);

        // These follow the descriptor's first two words, and stand by the time of its check.
        self.splits.d.next =
            self.op.q.val() == Operation::Read || self.op.q.val() == Operation::Write;
        self.compares.d.next = self.op.q.val() == Operation::CompareSwap;
        self.is_barrier.d.next = self.op.q.val() == Operation::Reduce
            && self.remote.q.val().get_bits::<3>(0) == bits::<3>(Operator::Barrier);
        self.has_source.d.next = self.op.q.val() != Operation::Read && !self.is_barrier.q.val();
        self.has_destination.d.next = !self.is_barrier.q.val();
        self.reach.d.next = ATOMIC_EXTENT.into();
        match self.op.q.val() {
            Operation::Read => self.reach.d.next = self.chunk_extent.val(),
            Operation::Write => {
                self.reach.d.next = self.chunk_extent.val();
                self.has_destination.d.next = false;
            }
            Operation::WriteReflect => {
                self.reach.d.next = self.slot_extent.val();
                self.has_destination.d.next = false;
            }
            Operation::Reflect => {
                self.reach.d.next = REFLECT_EXTENT.into();
                self.has_destination.d.next = false;
            }
            Operation::Reduce => self.reach.d.next = self.slot_extent.val(),
            _ => {}
        }

        // And these stand a cycle after that check.
        self.room.next = self.reach.q.val() ^ bits::<16>(self.lane.q.val());
        self.fits.d.next = !(self.extent.q.val() >> 16).any()
            && bits::<16>(self.extent.q.val()) <= self.room.val();
        self.remote_wraps.d.next = (bits::<41>(self.remote.q.val())
            + bits::<41>(self.extent.q.val()))
        .get_bit(ADDRESS_BITS);
        self.source_wraps.d.next = (bits::<41>(self.source.q.val())
            + (bits::<41>(self.extent.q.val())
                | (bits::<41>(self.compares.q.val()) << WORD_EXPONENT)))
            .get_bit(ADDRESS_BITS);
        self.destination_wraps.d.next = (bits::<41>(self.destination.q.val())
            + bits::<41>(self.extent.q.val()))
        .get_bit(ADDRESS_BITS);
        self.is_denied.next = self.is_malformed.q.val()
            || self.has_lost_segment.q.val()
            || self.wide_remote.q.val()
            || (self.has_source.q.val() && (self.wide_source.q.val() || self.source_wraps.q.val()))
            || (self.has_destination.q.val()
                && (self.wide_destination.q.val() || self.destination_wraps.q.val()))
            || (!self.is_barrier.q.val()
                && (self.bad_length.q.val()
                    || self.extent.q.val().get_bit(LONGEST_EXPONENT)
                    || self.remote_wraps.q.val()
                    || !(self.fits.q.val() || self.splits.q.val())));
        self.taken.next = self.room.val();
        if self.fits.q.val() {
            self.taken.next = bits::<16>(self.extent.q.val());
        }
        if self.has_failed.val() && self.failed_record.val() == self.record.q.val() {
            self.has_lost_segment.d.next = true;
        }

        self.control.next = self.words.data.val().data.into();
        self.is_wide.next = (self.words.data.val().data >> ADDRESS_BITS).any();
        self.words.ready.next = false;
        self.records.ready.next = false;
        self.tags.ready.next = false;
        self.is_offering.d.next = false;
        match self.state.q.val() {
            Splitting::Control => {
                self.words.ready.next = self.records.valid.val();
                self.records.ready.next = self.words.valid.val();
                self.record.d.next = bits::<4>(self.records.data.val());
                self.op.d.next = bits::<4>(self.control.val().op).into();
                self.key.d.next = self.control.val().key;
                self.node.d.next = bits::<10>(self.control.val().node);
                self.extent.d.next = bits::<25>(self.control.val().length);
                self.bad_length.d.next =
                    (self.control.val().length >> (LONGEST_EXPONENT + 1)).any();
                self.is_malformed.d.next = (self.control.val().op >> OPERATION_BITS).any()
                    || (self.control.val().node >> NODE_BITS).any();
                self.is_unread.d.next = self.words.data.val().error;
                self.has_lost_segment.d.next = false;
                self.length.d.next = 1.into();
                self.segments.d.next = 1.into();
                if self.words.valid.val() && self.records.valid.val() {
                    self.state.d.next = Splitting::Remote;
                }
            }
            Splitting::Remote => {
                self.words.ready.next = true;
                self.remote.d.next = bits::<40>(self.words.data.val().data);
                self.wide_remote.d.next = self.is_wide.val();
                self.lane.d.next = bits::<3>(self.words.data.val().data);
                if self.op.q.val() == Operation::Reflect || self.op.q.val() == Operation::Reduce {
                    self.lane.d.next = 0.into();
                }
                if self.words.valid.val() {
                    self.extent.d.next = self.extent.q.val() - bits::<25>(self.length.q.val());
                    self.state.d.next = Splitting::Source;
                }
            }
            Splitting::Source => {
                self.words.ready.next = true;
                self.source.d.next = bits::<40>(self.words.data.val().data);
                self.wide_source.d.next = self.is_wide.val();
                if self.words.valid.val() {
                    self.state.d.next = Splitting::Destination;
                }
            }
            Splitting::Destination => {
                self.words.ready.next = true;
                self.destination.d.next = bits::<40>(self.words.data.val().data);
                self.wide_destination.d.next = self.is_wide.val();
                if self.words.valid.val() {
                    self.state.d.next = Splitting::Check;
                }
            }
            Splitting::Check => self.state.d.next = Splitting::Size,
            Splitting::Size => {
                self.tags.ready.next = true;
                self.tag.d.next = self.tags.data.val();
                self.length.d.next = bits::<17>(self.taken.val()) + 1;
                self.piece.d.next = bits::<12>(self.taken.val());
                self.source_piece.d.next = bits::<12>(self.taken.val());
                if self.op.q.val() == Operation::Reflect {
                    self.source_piece.d.next = DIGEST_EXTENT.into();
                } else if self.compares.q.val() {
                    self.source_piece.d.next = bits::<12>(self.taken.val()) | ATOMIC_BYTES;
                }
                self.refusal.d.next = Status::Ok;
                if self.is_unread.q.val() {
                    self.refusal.d.next = Status::Failed;
                } else if self.is_denied.val() {
                    self.refusal.d.next = Status::Denied;
                }
                self.is_last.d.next = self.fits.q.val()
                    || !self.splits.q.val()
                    || self.is_unread.q.val()
                    || self.is_denied.val();
                if self.tags.valid.val() {
                    self.is_offering.d.next = true;
                    self.state.d.next = Splitting::Offer;
                }
            }
            Splitting::Offer => {
                self.remote.d.next = self.remote.q.val() + bits::<40>(self.length.q.val());
                self.source.d.next = self.source.q.val() + bits::<40>(self.length.q.val());
                self.destination.d.next =
                    self.destination.q.val() + bits::<40>(self.length.q.val());
                self.extent.d.next = self.extent.q.val() - bits::<25>(self.length.q.val());
                self.lane.d.next = 0.into();
                self.segments.d.next = self.segments.q.val() + 1;
                self.state.d.next = Splitting::Check;
                if self.is_last.q.val() {
                    self.number.d.next = self.number.q.val() + 1;
                    self.state.d.next = Splitting::Control;
                }
            }
        }
        if self.state.q.val() != Splitting::Control
            && self.words.ready.val()
            && self.words.valid.val()
            && self.words.data.val().error
        {
            self.is_unread.d.next = true;
        }

        self.request.next.op = self.op.q.val();
        self.request.next.tag = self.tag.q.val();
        self.request.next.node = self.node.q.val();
        self.request.next.key = self.key.q.val();
        self.request.next.address = self.remote.q.val();
        self.request.next.length = self.length.q.val();
        self.so_far.next.number = self.number.q.val();
        self.so_far.next.segments = self.segments.q.val();
        self.so_far.next.is_whole = self.is_last.q.val();
        self.purpose.next = 0.into();
        self.purpose.next.name = self.tag.q.val();
        self.transfer.next.purpose = self.purpose.val();
        self.transfer.next.position = (bits::<16>(self.tag.q.val()) << self.slot_exponent.val())
            | bits::<16>(self.lane.q.val());
        self.transfer.next.address = self.source.q.val();
        self.transfer.next.extent = self.source_piece.q.val();
        self.segment.next.source = self.transfer.val();
        self.transfer.next.address = self.destination.q.val();
        self.transfer.next.extent = self.piece.q.val();
        self.segment.next.destination = self.transfer.val();
        self.segment.next.request = self.request.val();
        self.segment.next.refusal = self.refusal.q.val();
        self.segment.next.takes_round = self.op.q.val() == Operation::Reduce
            && !self.is_malformed.q.val()
            && !self.is_unread.q.val();
        self.segment.next.has_source =
            self.has_source.q.val() && self.refusal.q.val() == Status::Ok;
        self.segment.next.has_destination = self.has_destination.q.val();
        self.segment.next.record = self.record.q.val();
        self.segment.next.extent = self.so_far.val();
        self.segment_valid.next = self.is_offering.q.val();

        if self.restart.val() || self.reset.val() {
            self.number.d.next = 0.into();
        }
        if self.reset.val() {
            self.state.d.next = Splitting::Control;
            self.is_offering.d.next = false;
        }
    }
}
