//! All guards, and their dealings with the application.

use super::guard::{Guard, GuardState};
use crate::Config;
use crate::common::{OneHotIndex, RoundRobin, Table};
use crate::node::ports::ApplicationPort;
use crate::node::records::Name;
use crate::node::target::records::{GuardingSink, Query};
use crate::prelude::*;
use crate::wire::WORD_EXPONENT;

layout! {
    /// The id of an offer.
    pub struct OfferId {
        guard: Word<3>,
        serial: Word<5>,
    }

    /// What is kept of the chunk that opened a guard.
    pub struct Guarded {
        name: Name,
        round: Word<4>,
        address: Word<40>,
        length: Word<17>,
        span: Word<14>,
        last_lane: Word<3>,
    }

    /// A guard's verdict.
    pub struct Decision {
        code: Word<4>,
        serial: Word<5>,
        is_abandoned: bool,
    }
}

bus! {
    /// The guards, as the read-back and the verdicts see them. Masks have a bit for each.
    pub struct GuardView / GuardViewSink {
        /// The writes to a table of what each one guards, of which each reader has a copy.
        write: Out = bool,
        index: Out = Word<16>,
        guarded: Out = Guarded,
        /// Those that wait to be read back, and to have their verdict sent.
        placed: Out = Word<8>,
        decided: Out = Word<8>,
    }
}

/// Answers the planes for all guards, and offers checked ranges to the application.
///
/// Latency: 1 cycle from `checked` to the offer. Back-pressure: an offer waits its turn, and holds up
/// no other traffic.
#[derive(Default, LogicBlock, Settle)]
pub struct Guards {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub planes: GuardingSink,
    pub view: GuardView,
    /// One-hot: the guard whose read-back is over, and how that went.
    pub checked: Signal<In, Word<8>>,
    pub is_equal: Signal<In, bool>,
    pub has_failed: Signal<In, bool>,
    /// One-hot: the guard whose verdict is being sent, and that verdict. It has been sent.
    pub reporting: Signal<In, Word<8>>,
    pub decision: Signal<Out, Decision>,
    pub reported: Signal<In, bool>,
    pub query: Signal<In, Query>,
    pub is_owed: Signal<Out, bool>,
    pub app: ApplicationPort,
    guard: Vec<Guard>,
    offers: RoundRobin,
    ranges: Table<Guarded>,
    vacant_index: OneHotIndex,
    offer_index: OneHotIndex,
    report_index: OneHotIndex,
    /// One-hot: the guard that a new reflect would open; that which is offered, and its number.
    next_vacant: Reg<Word<8>>,
    offering: Reg<Word<8>>,
    offered_index: Reg<Word<3>>,
    refused: Reg<bool>,
    length_mask: Param<Word<17>>,
    span_mask: Param<Word<14>>,
    overlapping: Signal<Local, Word<8>>,
    owning: Signal<Local, Word<8>>,
    expecting: Signal<Local, Word<8>>,
    empty: Signal<Local, Word<8>>,
    offered: Signal<Local, Word<8>>,
    answering: Signal<Local, Word<8>>,
    lowest_empty: Signal<Local, Word<8>>,
    answer: Signal<Local, OfferId>,
    answer_guard: Signal<Local, Word<3>>,
    answer_serial: Signal<Local, Word<5>>,
    offer_id: Signal<Local, OfferId>,
    report_id: Signal<Local, OfferId>,
    name: Signal<Local, Name>,
    chooses: Signal<Local, bool>,
}

impl Guards {
    pub fn new(config: &Config) -> Self {
        let count = config.guards;
        let [next_vacant, offering] = [count; 2].map(Reg::narrow);
        Self {
            guard: (0..count).map(|_| Guard::new(config)).collect(),
            offers: RoundRobin::new(count),
            ranges: Table::new(count),
            next_vacant,
            offering,
            offered_index: Reg::narrow(clog2(count)),
            length_mask: Param::new(Word::ones(config.extent_bits() + 1)),
            span_mask: Param::new(Word::ones(config.span_bits())),
            ..Self::default()
        }
    }
}

impl Logic for Guards {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, next_vacant, offering, offered_index, refused);
        clock!(self, clock, offers, ranges);
        self.answer.next = self.app.answer_id.val().into();
        self.answer_guard.next = self.answer.val().guard;
        self.answer_serial.next = self.answer.val().serial;

        self.overlapping.next = 0.into();
        self.owning.next = 0.into();
        self.expecting.next = 0.into();
        self.empty.next = 0.into();
        self.lowest_empty.next = 0.into();
        self.view.placed.next = 0.into();
        self.view.decided.next = 0.into();
        self.offered.next = 0.into();
        self.answering.next = 0.into();
        self.is_owed.next = false;
        self.offer_id.next.guard = self.offered_index.q.val();
        for i in 0..self.guard.len() {
            self.overlapping.next =
                self.overlapping.val().replace_bit(i, self.guard[i].overlaps.val());
            self.owning.next = self.owning.val().replace_bit(i, self.guard[i].owns.val());
            self.expecting.next = self.expecting.val().replace_bit(i, self.guard[i].expects.val());
            self.empty.next = self.empty.val().replace_bit(i, self.guard[i].is_vacant.val());
            if self.guard[i].is_vacant.val() {
                self.lowest_empty.next = bits::<8>(true) << i;
            }
            self.view.placed.next = self
                .view
                .placed
                .val()
                .replace_bit(i, self.guard[i].state.val() == GuardState::Placed);
            self.view.decided.next = self
                .view
                .decided
                .val()
                .replace_bit(i, self.guard[i].state.val() == GuardState::Decided);
            self.offered.next = self.offered.val().replace_bit(
                i,
                self.guard[i].state.val() == GuardState::Offered && self.guard[i].alive.val(),
            );
            self.answering.next = self.answering.val().replace_bit(
                i,
                self.app.answer_valid.val()
                    && self.answer_guard.val() == i
                    && self.answer_serial.val() == self.guard[i].serial.val()
                    && self.guard[i].state.val() == GuardState::Asked
                    && self.guard[i].alive.val(),
            );
            self.is_owed.next = self.is_owed.val() || self.guard[i].is_owed.val();
            if i == 0 || self.offering.q.val().get_bit(i) {
                self.offer_id.next.serial = self.guard[i].serial.val();
            }
            if i == 0 || self.reporting.val().get_bit(i) {
                self.decision.next.code = self.guard[i].verdict.val();
                self.decision.next.serial = self.guard[i].serial.val();
                self.decision.next.is_abandoned = self.guard[i].abandoned.val();
            }
        }

        // A later chunk names its range again, and a guard of its own is no pass into another's.
        self.planes.conflict.next = self.overlapping.val().any();
        self.planes.own.next = self.owning.val();
        self.planes.in_order.next = (self.owning.val() & self.expecting.val()).any()
            && !(self.overlapping.val() & !self.owning.val()).any();
        self.next_vacant.d.next = self.lowest_empty.val();
        self.planes.vacant.next = self.next_vacant.q.val() & self.empty.val();
        self.vacant_index.mask.next = bits::<64>(self.next_vacant.q.val());
        self.name.next.node = self.planes.claim.val().node;
        self.name.next.tag = self.planes.claim.val().tag;
        self.view.write.next = self.planes.vacant.val().any();
        self.view.index.next = bits::<16>(self.vacant_index.position.val());
        self.view.guarded.next.name = self.name.val();
        self.view.guarded.next.round = self.planes.claim.val().generation.get_bits::<4>(0);
        self.view.guarded.next.address = self.planes.claim.val().first;
        self.view.guarded.next.length = (self.planes.claim.val().last.get_bits::<17>(0)
            - self.planes.claim.val().first.get_bits::<17>(0)
            + 1)
            & self.length_mask.val();
        self.view.guarded.next.span = (self.planes.claim.val().last.get_bits::<14>(WORD_EXPONENT)
            - self.planes.claim.val().first.get_bits::<14>(WORD_EXPONENT))
            & self.span_mask.val();
        self.view.guarded.next.last_lane = self.planes.claim.val().last.get_bits::<3>(0);
        self.ranges.write.next = self.view.write.val();
        self.ranges.write_address.next = self.view.index.val();
        self.ranges.write_data.next = self.view.guarded.val();

        self.ranges.read_address.next = bits::<16>(self.offered_index.q.val());
        self.app.valid.next = (self.offering.q.val() & self.offered.val()).any();
        self.app.id.next = self.offer_id.val().into();
        self.app.node.next = self.ranges.read_data.val().name.node;
        self.app.tag.next = self.ranges.read_data.val().name.tag;
        self.app.address.next = self.ranges.read_data.val().address;
        self.app.length.next = self.ranges.read_data.val().length;
        self.chooses.next = !self.app.valid.val();
        self.offers.requests.next = bits::<32>(self.offered.val() | self.checked.val());
        self.offers.advance.next = self.chooses.val();
        self.offer_index.mask.next = bits::<64>(self.offers.winner.val());
        if self.chooses.val() {
            self.offering.d.next = self.offers.winner.val().get_bits::<8>(0);
            self.offered_index.d.next = self.offer_index.position.val().get_bits::<3>(0);
        }
        self.refused.d.next = self.app.answer_valid.val() && !self.answering.val().any();
        self.app.answer_refused.next = self.refused.q.val();
        self.report_index.mask.next = bits::<64>(self.reporting.val());
        self.report_id.next.guard = self.report_index.position.val().get_bits::<3>(0);
        self.report_id.next.serial = self.decision.val().serial;
        self.app.expired_valid.next = self.reported.val() && self.decision.val().is_abandoned;
        self.app.expired_id.next = self.report_id.val().into();

        for i in 0..self.guard.len() {
            clock!(self, clock, guard[i]);
            self.guard[i].reset.next = self.reset.val();
            self.guard[i].tick.next = self.tick.val();
            self.guard[i].claim.next = self.planes.claim.val();
            self.guard[i].next_chunk.next = self.planes.claim.val().chunk + 1;
            self.guard[i].is_next.next = self.planes.vacant.val().get_bit(i);
            self.guard[i].admit.next = self.planes.admit.val().get_bit(i);
            self.guard[i].settle.next = self.planes.settle.val().get_bit(i);
            self.guard[i].settled_well.next = self.planes.settled_well.val();
            self.guard[i].settled_last.next = self.planes.settled_last.val();
            self.guard[i].checked.next = self.checked.val().get_bit(i);
            self.guard[i].is_equal.next = self.is_equal.val();
            self.guard[i].has_failed.next = self.has_failed.val();
            self.guard[i].taken.next = self.app.ready.val() && self.offering.q.val().get_bit(i);
            self.guard[i].answered.next = self.answering.val().get_bit(i);
            self.guard[i].commit.next = self.app.answer_commit.val();
            self.guard[i].reported.next = self.reported.val() && self.reporting.val().get_bit(i);
            self.guard[i].query.next = self.query.val();
        }
    }
}
