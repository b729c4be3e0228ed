//! The rounds that one plane announces.

use crate::Config;
use crate::common::Table;
use crate::node::records::{Entry, EntrySink, Transfer, Upcoming};
use crate::node::transport::records::{Row, rows};
use crate::prelude::*;
use crate::wire::{Generation, Opcode};

/// Lets a repair go ahead of a new stripe, and gives each the next number of its tag on its path. Only
/// answers with that number count, and they show that all earlier copies have come or never will.
/// A copy of a read does no harm, so its repairs keep their stripe's number.
///
/// Latency: none. Back-pressure: no stripe may enter while a repair is announcing.
#[derive(Default, LogicBlock, Settle)]
pub struct Naming {
    pub clock: Signal<In, Clock>,
    pub stripe: EntrySink,
    /// With one plane each command is a stripe, and is looked up in the cycle before.
    pub upcoming: Signal<In, Upcoming>,
    pub stripe_announced: Signal<Out, bool>,
    pub repair: EntrySink,
    pub named: Entry,
    pub announced: Signal<In, bool>,
    stripe_row: Row,
    upcoming_row: Row,
    repair_row: Row,
    /// Two copies, so that neither lookup waits for the choice between them.
    for_stripe: Table<Word<4>>,
    for_repair: Table<Word<4>>,
    /// The stripe has its number, and waits for the wire.
    has_entered: Reg<bool>,
    of_stripe: Reg<Word<4>>,
    of_repair: Reg<Word<4>>,
    is_named: Reg<bool>,
    named_at: Reg<Word<16>>,
    round: Reg<Word<4>>,
    is_foreseen: Param<bool>,
    transfer: Signal<Local, Transfer>,
    generation: Signal<Local, Generation>,
    stripe_address: Signal<Local, Word<16>>,
    address: Signal<Local, Word<16>>,
    is_looked_up: Signal<Local, bool>,
    is_read: Signal<Local, bool>,
}

impl Naming {
    pub fn new(config: &Config) -> Self {
        let [stripe_row, upcoming_row, repair_row] = [config; 3].map(Row::new);
        let (for_stripe, for_repair) = (Table::new(2 * rows(config)), Table::new(rows(config)));
        let is_foreseen = Param::new(config.planes == 1);
        Self {
            stripe_row,
            upcoming_row,
            repair_row,
            for_stripe,
            for_repair,
            is_foreseen,
            ..Self::default()
        }
    }
}

impl Logic for Naming {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_entered, of_stripe, of_repair, is_named, named_at, round);
        clock!(self, clock, for_stripe, for_repair);
        self.named.valid.next = self.stripe.valid.val() || self.repair.valid.val();
        self.named.announcing.next = self.stripe.announcing.val() || self.repair.announcing.val();
        self.named.is_repair.next = self.repair.announcing.val();
        self.named.header.next = self.stripe.header.val();
        self.named.tag.next = self.stripe.tag.val();
        self.named.span.next = self.stripe.span.val();
        self.transfer.next = self.stripe.transfer.val();
        if self.repair.announcing.val() {
            self.named.tag.next = self.repair.tag.val();
            self.named.span.next = self.repair.span.val();
            self.transfer.next = self.repair.transfer.val();
        }
        self.stripe_announced.next = self.announced.val() && !self.repair.announcing.val();

        self.has_entered.d.next = self.stripe.announcing.val() && !self.stripe_announced.val();

        self.is_read.next = self.transfer.val().opcode == Opcode::Read;
        self.stripe_row.node.next = self.stripe.transfer.val().node;
        self.stripe_row.tag.next = self.stripe.tag.val();
        self.stripe_address.next = (self.stripe_row.address.val() << 1)
            | bits::<16>(self.stripe.transfer.val().opcode == Opcode::Read);
        self.upcoming_row.node.next = self.upcoming.val().node;
        self.upcoming_row.tag.next = self.upcoming.val().tag;
        self.for_stripe.read_address.next = self.stripe_address.val();
        self.is_looked_up.next = self.has_entered.q.val();
        if self.is_foreseen.val() {
            self.for_stripe.read_address.next =
                (self.upcoming_row.address.val() << 1) | bits::<16>(self.upcoming.val().is_read);
            self.is_looked_up.next = self.stripe.announcing.val();
        }
        self.repair_row.node.next = self.repair.transfer.val().node;
        self.repair_row.tag.next = self.repair.tag.val();
        self.for_repair.read_address.next = self.repair_row.address.val();
        if !self.is_looked_up.val() {
            self.of_stripe.d.next = self.for_stripe.read_data.val();
        }
        if !self.repair.announcing.val() {
            self.of_repair.d.next = self.for_repair.read_data.val();
        }
        self.generation.next = self.transfer.val().generation.into();
        self.address.next = self.stripe_address.val();
        if self.repair.announcing.val() {
            self.address.next = self.repair_row.address.val() << 1;
            if !self.is_read.val() {
                self.generation.next.round = self.of_repair.q.val();
            }
        } else if self.is_foreseen.val() || self.has_entered.q.val() {
            self.generation.next.round = self.of_stripe.q.val();
        } else {
            self.generation.next.round = self.for_stripe.read_data.val();
        }

        // The tables are written a cycle later, which is long before that tag is named again.
        self.is_named.d.next =
            self.stripe.valid.val() || (self.repair.valid.val() && !self.is_read.val());
        self.named_at.d.next = self.address.val();
        self.round.d.next = self.generation.val().round;
        self.for_stripe.write.next = self.is_named.q.val();
        self.for_stripe.write_address.next = self.named_at.q.val();
        self.for_stripe.write_data.next = self.round.q.val() + 1;
        self.for_repair.write.next = self.is_named.q.val() && !self.named_at.q.val().get_bit(0);
        self.for_repair.write_address.next = self.named_at.q.val() >> 1;
        self.for_repair.write_data.next = self.round.q.val() + 1;
        self.named.transfer.next = self.transfer.val();
        self.named.transfer.next.generation = self.generation.val().into();
    }
}
