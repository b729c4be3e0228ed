//! The first stage behind the PHY.

use super::loopback::{LOOPBACK_BIT, Looped};
use crate::Config;
use crate::common::Stage;
use crate::link::{RxClass, RxClassifier};
use crate::node::records::Arrival;
use crate::prelude::*;
use crate::wire::{Beat, Kind, MessageCrc, Short, Start};

/// Registers each block that the lane delivers with its class, and checks each message's CRC. Blocks of
/// a reduction are not shown, and those that the far node has sent to itself go to `looped`.
///
/// Latency: 1 cycle. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Receiver {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub node_id: Signal<In, Word<10>>,
    pub is_direct: Signal<In, bool>,
    pub beat_valid: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    /// The data of the next cycle's beat or one-block message.
    pub next_block: Signal<In, Word<64>>,
    pub broken: Signal<In, bool>,
    /// The switch takes its message back, which is no damage.
    pub withdrawn: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    pub arrival: Arrival,
    pub looped_valid: Signal<Out, bool>,
    pub looped: Signal<Out, Looped>,
    /// A message was damaged.
    pub crc_error: Signal<Out, bool>,
    classifier: RxClassifier,
    crc: MessageCrc,
    /// The tag of the lane's block. A deep pipeline finds it a cycle ahead, as tables are looked up by it.
    lane_tag: Stage<Word<6>>,
    opened: Reg<bool>,
    word_valid: Reg<bool>,
    ended: Reg<bool>,
    is_whole: Reg<bool>,
    was_withdrawn: Reg<bool>,
    has_short: Reg<bool>,
    class: Reg<RxClass>,
    start: Reg<Start>,
    is_eager: Reg<bool>,
    block: Reg<Looped>,
    last_short: Reg<Short>,
    tag: Reg<Word<6>>,
    /// The open message is the far node's own; the last block was.
    in_loop: Reg<bool>,
    was_looped: Reg<bool>,
    damaged: Reg<bool>,
    is_deep: Param<bool>,
    incoming: Signal<Local, Start>,
    tagged: Signal<Local, Start>,
    open_tag: Signal<Local, Word<6>>,
    is_marked: Signal<Local, bool>,
    is_looped: Signal<Local, bool>,
    is_looped_short: Signal<Local, bool>,
    is_shown: Signal<Local, bool>,
}

impl Receiver {
    pub fn new(config: &Config) -> Self {
        Self {
            classifier: RxClassifier::new(config),
            crc: MessageCrc::new(),
            lane_tag: Stage::new(config.is_deep()),
            is_deep: Param::new(config.is_deep()),
            ..Self::default()
        }
    }
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, opened, word_valid, ended, is_whole, was_withdrawn, has_short);
        dff_setup!(self, clock, class, start, is_eager, block, last_short, tag);
        dff_setup!(self, clock, in_loop, was_looped, damaged);
        clock!(self, clock, classifier, crc, lane_tag);
        self.incoming.next = self.beat.val().data.into();
        self.crc.beat.next = self.beat.val();
        self.crc.advance.next = self.beat_valid.val();
        self.crc.source.next = self.incoming.val().node;
        self.crc.destination.next = self.node_id.val();

        // /MS/ and a one-block message have their node and tag in the same bits.
        self.is_marked.next =
            self.is_direct.val() && self.incoming.val().node.get_bit(LOOPBACK_BIT);
        self.is_looped_short.next = self.is_marked.val() && self.short.val().kind != Kind::Credit;
        self.is_looped.next = self.in_loop.q.val();
        if self.beat.val().first {
            self.is_looped.next = self.is_marked.val();
        }
        self.in_loop.d.next = self.is_looped.val();
        self.was_looped.d.next = (self.beat_valid.val() && self.is_looped.val())
            || (self.short_valid.val() && self.is_looped_short.val());

        self.classifier.beat_valid.next = self.beat_valid.val();
        self.classifier.beat.next = self.beat.val();
        self.classifier.short_valid.next = self.short_valid.val() && !self.is_looped_short.val();
        self.classifier.short.next = self.short.val();
        self.class.d.next = self.classifier.class.val();
        self.has_short.d.next = self.short_valid.val() && !self.is_looped_short.val();
        self.is_shown.next = self.beat_valid.val()
            && !self.is_looped.val()
            && !self.classifier.class.val().reduction;
        self.opened.d.next = self.is_shown.val() && self.beat.val().first;
        self.word_valid.d.next =
            self.is_shown.val() && !self.beat.val().first && !self.beat.val().last;
        self.ended.d.next = self.is_shown.val() && self.beat.val().last;
        self.is_whole.d.next = !self.broken.val();
        self.was_withdrawn.d.next = self.withdrawn.val();
        self.block.d.next.beat = self.beat.val();
        self.block.d.next.is_short = self.short_valid.val();
        self.last_short.d.next = self.short.val();

        // An /MT/ has the tag of its /MS/. A block that ends a message as broken may have any.
        self.tagged.next = self.incoming.val();
        self.open_tag.next = self.start.q.val().tag;
        if self.is_deep.val() {
            self.tagged.next = self.next_block.val().into();
            if self.beat.val().first {
                self.open_tag.next = self.incoming.val().tag;
            }
        }
        self.lane_tag.d.next = self.tagged.val().tag;
        if self.tagged.val().kind == Kind::End {
            self.lane_tag.d.next = self.open_tag.val();
        }
        self.arrival.upcoming.next = self.beat.val().data;
        self.arrival.upcoming_tag.next = self.lane_tag.q.val();
        self.tag.d.next = self.arrival.upcoming_tag.val();
        if self.beat.val().first {
            self.start.d.next = self.incoming.val();
            self.is_eager.d.next = self.incoming.val().chunk.all();
            // An eager write is its transfer's only chunk.
            if self.incoming.val().chunk.all() {
                self.start.d.next.chunk = 0.into();
            }
        }

        self.arrival.opened.next = self.opened.q.val();
        self.arrival.start.next = self.start.q.val();
        self.arrival.is_eager.next = self.is_eager.q.val();
        self.arrival.word_valid.next = self.word_valid.q.val();
        self.arrival.data.next = self.block.q.val().beat.data;
        self.arrival.ended.next = self.ended.q.val();
        self.arrival.intact.next = self.is_whole.q.val() && self.crc.is_intact.val();
        self.arrival.withdrawn.next = self.was_withdrawn.q.val();
        self.arrival.short_valid.next = self.has_short.q.val();
        self.arrival.short.next = self.last_short.q.val();
        self.arrival.class.next = self.class.q.val();
        self.arrival.tag.next = self.tag.q.val();
        self.looped_valid.next = self.was_looped.q.val();
        self.looped.next = self.block.q.val();
        self.damaged.d.next =
            self.ended.q.val() && !self.arrival.intact.val() && !self.was_withdrawn.q.val();
        self.crc_error.next = self.damaged.q.val();

        if self.reset.val() {
            self.opened.d.next = false;
            self.word_valid.d.next = false;
            self.ended.d.next = false;
            self.has_short.d.next = false;
            self.class.d.next = 0.into();
            self.was_looped.d.next = false;
        }
    }
}
