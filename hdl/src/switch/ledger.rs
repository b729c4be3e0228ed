//! The grants that one source has outstanding.

use crate::Config;
use crate::common::{OneHotIndex, Table};
use crate::prelude::*;
use crate::wire::{CreditArgument, Opcode, Start};

layout! {
    struct Granted {
        destination: Word<6>,
        is_write: bool,
        /// The bits of the ticket above those that address the table.
        lap: Word<5>,
    }
}

/// Numbers a source's grants with tickets, checks each chunk against its grant, and takes back the
/// room of grants that will never be used. A node uses its grants in order, so a chunk shows that all
/// earlier ones are lost; a credit that says `drained` shows it for the last of them.
///
/// Latency: none to `accepted`; `room` allows for a grant after 3 cycles.
#[derive(Default, LogicBlock, Settle)]
pub struct Ledger {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    /// One-hot destinations: of any grant, and of a write's.
    pub grant: Signal<In, Word<32>>,
    pub write_grant: Signal<In, Word<32>>,
    /// The ticket that a grant gets.
    pub next_ticket: Signal<Out, Word<5>>,
    pub start_valid: Signal<In, bool>,
    pub start: Signal<In, Start>,
    pub accepted: Signal<Out, bool>,
    /// An accepted chunk has left the buffer.
    pub left: Signal<In, bool>,
    pub credit_valid: Signal<In, bool>,
    pub credit: Signal<In, CreditArgument>,
    pub room: Signal<Out, bool>,
    /// Sources hand room back one at a time, and this one may in this cycle.
    pub may_refund: Signal<In, bool>,
    /// One-hot: a write chunk will not come to this destination.
    pub refund: Signal<Out, Word<32>>,
    to_match: Table<Granted>,
    to_sweep: Table<Granted>,
    destination: OneHotIndex,
    /// Tickets: the next to issue, the first not yet accounted for, and the first that may still come.
    issued: Reg<Word<5>>,
    swept: Reg<Word<5>>,
    horizon: Reg<Word<5>>,
    /// By the low bits of a ticket: its chunk has not come.
    awaited: Reg<Word<16>>,
    buffered: Reg<Word<4>>,
    /// How many grants the node can queue; 0 until it has said.
    window: Reg<Word<4>>,
    in_use: Reg<Word<5>>,
    has_room: Reg<bool>,
    refunded: Reg<Word<32>>,
    just_accepted: Reg<bool>,
    ticket: Reg<Word<5>>,
    most_window: Param<Word<4>>,
    most_blocks: Param<Word<6>>,
    slot_mask: Param<Word<5>>,
    port_mask: Param<Word<6>>,
    entry: Signal<Local, Granted>,
    /// The grant that `start` names. Synthesis doesn't see which of its bits are always zero.
    named: Signal<Local, Granted>,
    behind: Signal<Local, Word<5>>,
    is_awaited: Signal<Local, bool>,
    is_lost: Signal<Local, bool>,
}

impl Ledger {
    pub fn new(config: &Config) -> Self {
        let slots = config.window.next_power_of_two();
        let [buffered, window] = [clog2(config.window + 1); 2].map(Reg::narrow);
        Self {
            to_match: Table::new(slots),
            to_sweep: Table::new(slots),
            awaited: Reg::narrow(slots),
            buffered,
            window,
            in_use: Reg::narrow(clog2(2 * config.window + 1)),
            refunded: Reg::narrow(config.ports),
            most_window: Param::new(config.window),
            most_blocks: Param::new(config.chunk_words() + 1),
            slot_mask: Param::new(slots - 1),
            port_mask: Param::new(config.ports.next_power_of_two() - 1),
            ..Self::default()
        }
    }
}

impl Logic for Ledger {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, issued, swept, horizon, awaited, buffered, window, in_use, has_room
        );
        dff_setup!(self, clock, refunded, just_accepted, ticket);
        clock!(self, clock, to_match, to_sweep);
        self.destination.mask.next = bits::<64>(self.grant.val());
        self.entry.next.destination = self.destination.position.val();
        self.entry.next.is_write = self.write_grant.val().any();
        self.entry.next.lap = self.issued.q.val() & !self.slot_mask.val();
        self.to_match.write.next = self.grant.val().any();
        self.to_match.write_address.next = bits::<16>(self.issued.q.val());
        self.to_match.write_data.next = self.entry.val();
        self.to_sweep.write.next = self.grant.val().any();
        self.to_sweep.write_address.next = bits::<16>(self.issued.q.val());
        self.to_sweep.write_data.next = self.entry.val();
        self.next_ticket.next = self.issued.q.val();
        self.issued.d.next = self.issued.q.val() + self.grant.val().any();

        // A chunk has two blocks or more, so its grant is struck off before the next one starts.
        self.to_match.read_address.next = bits::<16>(self.start.val().ticket);
        self.named.next = self.to_match.read_data.val();
        self.named.next.destination = self.named.val().destination & self.port_mask.val();
        self.named.next.lap = self.named.val().lap & !self.slot_mask.val();
        self.accepted.next = self.start_valid.val()
            && self.awaited.q.val().get_bit(self.start.val().ticket & self.slot_mask.val())
            && (self.start.val().ticket & !self.slot_mask.val()) == self.named.val().lap
            && self.start.val().node == bits::<10>(self.named.val().destination)
            && (self.start.val().opcode != Opcode::Response) == self.named.val().is_write
            && self.start.val().blocks <= self.most_blocks.val();
        self.just_accepted.d.next = self.accepted.val();
        self.ticket.d.next = self.start.val().ticket;
        if self.just_accepted.q.val() {
            self.horizon.d.next = self.ticket.q.val();
        } else if self.credit_valid.val() && self.credit.val().drained {
            self.horizon.d.next = self.credit.val().ticket;
        }
        if self.credit_valid.val() {
            self.window.d.next = self.most_window.val();
            if self.credit.val().window < self.most_window.val() {
                self.window.d.next = self.credit.val().window;
            }
        }
        if !self.link_up.val() {
            self.horizon.d.next = self.issued.q.val();
            self.window.d.next = 0.into();
        }

        // At most 15 tickets are out, so a difference with its top bit set is negative.
        self.to_sweep.read_address.next = bits::<16>(self.swept.q.val());
        self.behind.next = self.swept.q.val() - self.horizon.q.val();
        self.is_awaited.next =
            self.awaited.q.val().get_bit(self.swept.q.val() & self.slot_mask.val());
        self.is_lost.next = self.is_awaited.val()
            && self.behind.val().get_bit(4)
            && self.may_refund.val()
            && !self.start_valid.val()
            && !self.just_accepted.q.val();
        self.swept.d.next = self.swept.q.val()
            + (!self.is_awaited.val() && self.swept.q.val() != self.issued.q.val());
        self.refunded.d.next =
            bits::<32>(self.is_lost.val() && self.to_sweep.read_data.val().is_write)
                << (self.to_sweep.read_data.val().destination & self.port_mask.val());
        self.refund.next = self.refunded.q.val();
        self.awaited.d.next = (self.awaited.q.val()
            | (bits::<16>(self.grant.val().any()) << (self.issued.q.val() & self.slot_mask.val())))
            & !(bits::<16>(self.just_accepted.q.val())
                << (self.ticket.q.val() & self.slot_mask.val()))
            & !(bits::<16>(self.is_lost.val()) << (self.swept.q.val() & self.slot_mask.val()));

        // A chunk counts twice from its arrival until it is swept, which errs on the safe side.
        self.buffered.d.next = self.buffered.q.val() + self.just_accepted.q.val() - self.left.val();
        self.in_use.d.next =
            self.issued.q.val() - self.swept.q.val() + bits::<5>(self.buffered.q.val());
        self.has_room.d.next = self.in_use.q.val() < bits::<5>(self.window.q.val());
        self.room.next = self.has_room.q.val();

        if self.reset.val() {
            self.issued.d.next = 0.into();
            self.swept.d.next = 0.into();
            self.horizon.d.next = 0.into();
            self.awaited.d.next = 0.into();
            self.buffered.d.next = 0.into();
            self.window.d.next = 0.into();
            self.just_accepted.d.next = false;
            self.refunded.d.next = 0.into();
        }
    }
}
