//! What a node asks of its port.

use crate::Config;
use crate::common::{Stage, many};
use crate::link::{RxClass, RxClassifier};
use crate::prelude::*;
use crate::switch::voq::Demand;
use crate::wire::{Beat, EAGER_BLOCKS, NotifyArgument, Short, Start};

constants! {
    /// A read request's /MS/ carries the low bits of its span in `ticket`, and the rest in `chunk`.
    SPAN_SPLIT = 3;
    /// The /MD/ blocks of the longest eager write.
    EAGER_DATA_BLOCKS = EAGER_BLOCKS - 2;
}

layout! {
    /// What the received block asks for.
    pub struct Parsed {
        class: RxClass,
        /// It is a notify, or starts a read request or an eager write, and is well formed; or it is not.
        supersede: bool,
        malformed: bool,
        /// It is well formed, and its peer is absent or dark; or is there, and it is of one of these kinds.
        unreachable: bool,
        write: bool,
        read: bool,
        eager: bool,
    }
}

/// Classifies each received block, and checks the announcements among them. One is malformed if its tag is
/// past the configured number, or its length is wrong.
///
/// Latency: none, or 1 cycle when deep. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Parser {
    pub clock: Signal<In, Clock>,
    pub links_up: Signal<In, Word<32>>,
    /// In a leaf, the id of each port's node. Any other id is absent here.
    pub ids: Vec<Signal<In, Word<10>>>,
    pub rx_beat_valid: Signal<In, bool>,
    pub rx_beat: Signal<In, Beat>,
    pub rx_short_valid: Signal<In, bool>,
    pub rx_short: Signal<In, Short>,
    pub parsed: Signal<Out, Parsed>,
    pub beat: Signal<Out, Beat>,
    pub short: Signal<Out, Short>,
    /// Its `tag` and `peer` are those of any /MS/ or one-block message. An absent peer has no bit.
    pub demand: Signal<Out, Demand>,
    classifier: RxClassifier,
    parsed_stage: Stage<Parsed>,
    beat_stage: Stage<Beat>,
    short_stage: Stage<Short>,
    demand_stage: Stage<Demand>,
    tags: Param<Word<7>>,
    tag_mask: Param<Word<6>>,
    span_mask: Param<Word<14>>,
    every_port: Param<Word<32>>,
    start: Signal<Local, Start>,
    notify: Signal<Local, NotifyArgument>,
    asked: Signal<Local, Demand>,
    result: Signal<Local, Parsed>,
    is_request: Signal<Local, bool>,
    is_eager: Signal<Local, bool>,
    has_tag: Signal<Local, bool>,
    is_reachable: Signal<Local, bool>,
    good_write: Signal<Local, bool>,
    good_read: Signal<Local, bool>,
    good_eager: Signal<Local, bool>,
}

impl Parser {
    pub fn new(config: &Config) -> Self {
        let is_deep = config.is_deep();
        Self {
            ids: many(config.leaf_ports()),
            classifier: RxClassifier::new(config),
            parsed_stage: Stage::new(is_deep),
            beat_stage: Stage::new(is_deep),
            short_stage: Stage::new(is_deep),
            demand_stage: Stage::new(is_deep),
            tags: Param::new(config.tags),
            tag_mask: Param::new(Word::ones(config.tag_bits())),
            span_mask: Param::new(Word::ones(config.span_bits())),
            every_port: Param::new(Word::ones(config.ports)),
            ..Self::default()
        }
    }
}

impl Logic for Parser {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, classifier, parsed_stage, beat_stage, short_stage, demand_stage);
        self.classifier.beat_valid.next = self.rx_beat_valid.val();
        self.classifier.beat.next = self.rx_beat.val();
        self.classifier.short_valid.next = self.rx_short_valid.val();
        self.classifier.short.next = self.rx_short.val();

        // /MS/ and a one-block message have their node and tag in the same bits.
        self.start.next = self.rx_beat.val().data.into();
        self.notify.next = self.rx_short.val().argument.into();
        self.asked.next.tag = self.start.val().tag & self.tag_mask.val();
        self.asked.next.peer = (bits::<32>(true) << self.start.val().node) & self.every_port.val();
        for p in 0..self.ids.len() {
            self.asked.next.peer =
                self.asked.val().peer.replace_bit(p, self.start.val().node == self.ids[p].val());
        }
        self.asked.next.generation = self.notify.val().generation;
        self.asked.next.span = self.notify.val().span & self.span_mask.val();
        if self.rx_beat.val().first {
            self.asked.next.span = ((bits::<14>(self.start.val().chunk) << SPAN_SPLIT)
                | bits::<14>(self.start.val().ticket.get_bits::<SPAN_SPLIT>(0)))
                & self.span_mask.val();
        }

        self.is_request.next = self.classifier.class.val().request && self.rx_beat.val().first;
        self.is_eager.next = self.classifier.class.val().eager && self.rx_beat.val().first;
        self.has_tag.next = bits::<7>(self.start.val().tag) < self.tags.val();
        self.is_reachable.next = (self.asked.val().peer & self.links_up.val()).any();
        self.good_write.next = self.classifier.class.val().notify && self.has_tag.val();
        self.good_read.next =
            self.is_request.val() && self.has_tag.val() && self.start.val().blocks == 1;
        self.good_eager.next = self.is_eager.val()
            && self.has_tag.val()
            && self.start.val().blocks <= EAGER_DATA_BLOCKS;
        self.result.next.class = self.classifier.class.val();
        self.result.next.supersede =
            self.good_write.val() || self.good_read.val() || self.good_eager.val();
        self.result.next.malformed =
            (self.classifier.class.val().notify || self.is_request.val() || self.is_eager.val())
                && !self.result.val().supersede;
        self.result.next.unreachable = self.result.val().supersede && !self.is_reachable.val();
        self.result.next.write = self.good_write.val() && self.is_reachable.val();
        self.result.next.read = self.good_read.val() && self.is_reachable.val();
        self.result.next.eager = self.good_eager.val() && self.is_reachable.val();

        self.parsed_stage.d.next = self.result.val();
        self.beat_stage.d.next = self.rx_beat.val();
        self.short_stage.d.next = self.rx_short.val();
        self.demand_stage.d.next = self.asked.val();
        self.parsed.next = self.parsed_stage.q.val();
        self.beat.next = self.beat_stage.q.val();
        self.short.next = self.short_stage.q.val();
        self.demand.next = self.demand_stage.q.val();
    }
}
