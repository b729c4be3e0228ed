//! The flow control of one class of messages on one uplink.

use super::sender::SENDER_DEPTH;
use super::{CHUNK_CLASS, longest_message};
use crate::Config;
use crate::link::{CreditRx, CreditTx};
use crate::prelude::*;
use crate::wire::{Kind, Short, UplinkCredit};

constants! {
    /// The blocks that may have been sent since `has_credit` was worked out.
    pub UNCOUNTED_SENT = SENDER_DEPTH + 6;
    /// Those that may have been received, and not yet be counted as held.
    pub UNCOUNTED_HELD = 8;
}

/// Both halves of the [usual credits](crate::link::CreditTx), in blocks. An input has `uplink_queue` blocks for
/// all of its queues together, so none of them can overflow.
///
/// It reports its count at each `refresh`, and as the link comes up. It sends a credit for each report, and
/// when it has a quarter of the room to give back.
///
/// Latency: 4 cycles from a credit to `has_credit`.
#[derive(Default, LogicBlock, Settle)]
pub struct UplinkCredits {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub refresh: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    /// A block has been sent; a credit has come since the link came up; the longest message may start.
    pub sent: Signal<In, bool>,
    pub is_known: Signal<Out, bool>,
    pub has_credit: Signal<Out, bool>,
    /// A block has been received. So many are held.
    pub received: Signal<In, bool>,
    pub held: Signal<In, Word<16>>,
    pub out: Source<Short>,
    spending: CreditTx<11>,
    counting: CreditRx<11>,
    spare: Reg<Word<11>>,
    was_known: Reg<bool>,
    is_covered: Reg<bool>,
    room: Reg<Word<11>>,
    limit: Reg<Word<11>>,
    advertised: Reg<Word<11>>,
    owed: Reg<Word<11>>,
    /// A row of ones that grows once a report has come, until `limit` allows for that.
    reported: Reg<Word<2>>,
    was_asked: Reg<Word<2>>,
    was_up: Reg<bool>,
    report_due: Reg<bool>,
    credit_due: Reg<bool>,
    /// A credit left in one of the last cycles, so `owed` doesn't allow for it yet.
    has_given: Reg<Word<2>>,
    is_data: Param<bool>,
    needed: Param<Word<11>>,
    capacity: Param<Word<11>>,
    batch: Param<Word<11>>,
    heard: Signal<Local, UplinkCredit>,
    told: Signal<Local, UplinkCredit>,
    is_ours: Signal<Local, bool>,
}

impl UplinkCredits {
    pub fn new(config: &Config, class: usize) -> Self {
        Self::sized(class, longest_message(config, class), config.uplink_queue)
    }

    /// For messages of `longest` blocks at most, and a queue of `queue` blocks.
    pub fn sized(class: usize, longest: usize, queue: usize) -> Self {
        Self {
            is_data: Param::new(class == CHUNK_CLASS),
            needed: Param::new(longest + UNCOUNTED_SENT),
            capacity: Param::new(queue - UNCOUNTED_HELD),
            batch: Param::new(queue / 4),
            ..Self::default()
        }
    }
}

impl Logic for UplinkCredits {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, spare, was_known, is_covered, room, limit, advertised, owed);
        dff_setup!(self, clock, reported, was_asked, was_up, report_due, credit_due, has_given);
        clock!(self, clock, spending, counting);
        self.heard.next = bits::<36>(self.short.val()).into();
        self.is_ours.next = self.short_valid.val()
            && self.heard.val().kind == Kind::Credit
            && self.heard.val().is_data == self.is_data.val();

        self.spending.reset.next = self.reset.val();
        self.spending.link_up.next = self.link_up.val();
        self.spending.credit_valid.next = self.is_ours.val() && !self.heard.val().is_report;
        self.spending.credit.next = self.heard.val().count;
        self.spending.spend.next = bits::<11>(self.sent.val());
        self.spare.d.next = self.spending.spare.val();
        self.was_known.d.next = self.spending.is_known.val();
        self.is_covered.d.next = self.was_known.q.val()
            && !self.spare.q.val().get_bit(10)
            && self.spare.q.val() >= self.needed.val();
        self.is_known.next = self.was_known.q.val();
        self.has_credit.next = self.is_covered.q.val();

        // The room may be negative, which leaves the limit below the count.
        self.room.d.next = self.capacity.val() - self.held.val().get_bits::<11>(0);
        self.counting.received.next = bits::<11>(self.received.val());
        self.counting.report_valid.next = self.is_ours.val() && self.heard.val().is_report;
        self.counting.report.next = self.heard.val().count;
        self.counting.room.next = self.room.q.val();
        self.limit.d.next = self.counting.limit.val();
        self.owed.d.next = self.limit.q.val() - self.advertised.q.val();
        self.was_asked.d.next = (self.was_asked.q.val() << 1)
            | bits::<2>(self.is_ours.val() && self.heard.val().is_report);
        self.reported.d.next = (self.reported.q.val() << 1)
            | bits::<2>(self.reported.q.val().get_bit(0) || self.was_asked.q.val().get_bit(0));

        self.told.next = 0.into();
        self.told.next.kind = Kind::Credit;
        self.told.next.is_data = self.is_data.val();
        self.told.next.is_report = self.report_due.q.val();
        self.told.next.count = self.limit.q.val();
        if self.report_due.q.val() {
            self.told.next.count = self.spending.count.val();
        }
        self.out.valid.next = self.report_due.q.val() || self.credit_due.q.val();
        self.out.data.next = bits::<36>(self.told.val()).into();

        self.was_up.d.next = self.link_up.val();
        self.report_due.d.next = self.refresh.val()
            || !self.was_up.q.val()
            || (self.report_due.q.val() && !self.out.ready.val());
        self.has_given.d.next = self.has_given.q.val() << 1;
        if self.credit_due.q.val() && !self.report_due.q.val() && self.out.ready.val() {
            self.advertised.d.next = self.limit.q.val();
            self.has_given.d.next = 1.into();
            self.credit_due.d.next = self.was_asked.q.val().get_bit(1);
        } else if self.was_asked.q.val().get_bit(1)
            || (self.reported.q.val().all()
                && !self.has_given.q.val().any()
                && !self.owed.q.val().get_bit(10)
                && self.owed.q.val() >= self.batch.val())
        {
            self.credit_due.d.next = true;
        }
        if self.reset.val() || !self.link_up.val() {
            self.reported.d.next = 0.into();
            self.was_asked.d.next = 0.into();
            self.report_due.d.next = false;
            self.credit_due.d.next = false;
        }
    }
}
