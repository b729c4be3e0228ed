//! The grants that one source has outstanding.

use crate::Config;
use crate::common::{OneHotIndex, Stage, Table};
use crate::prelude::*;
use crate::wire::{CreditArgument, Opcode, Start};

layout! {
    /// What a grant is for.
    pub struct Granted {
        destination: Word<5>,
        is_write: bool,
        /// The bits of its ticket above those that number its slot.
        lap: Word<5>,
    }

    struct Verdict {
        matches: bool,
        is_head: bool,
    }
}

bus! {
    /// The *head* is the oldest grant whose chunk has not begun to cross. From the table's side.
    pub struct GrantHead / GrantHeadSide {
        /// Its ticket, and within the cycle what it is for.
        ticket: Out = Word<5>,
        grant: Out = Granted,
        /// There is one; its chunk has not come; a later chunk, or the node's credit, says that it won't.
        exists: Out = bool,
        is_awaited: Out = bool,
        is_overtaken: Out = bool,
        /// Its chunk is the latest to have come; that chunk starts now.
        is_latest: Out = bool,
        arrives: Out = bool,
        /// Its chunk is no longer accepted; it is given up.
        condemned: In = bool,
        discard: In = bool,
        /// It has begun to cross; the one before it is the head again.
        advance: In = bool,
        rewind: In = bool,
    }
}

/// Numbers a source's grants with tickets, and checks each chunk against its grant. The low bits of a
/// ticket name the chunk's slot in the ingress buffer. A node uses its grants in order, so a chunk
/// shows that all earlier ones are lost; a credit that says `drained` shows it for the last of them.
///
/// Latency: none from `start` to `accepted`, or 1 cycle when deep, as in the parser. `has_room` allows
/// for a grant after 2 cycles.
#[derive(Default, LogicBlock, Settle)]
pub struct GrantTable {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    /// One-hot: the destination of a grant. Whether it is a write's, and the ticket that it gets.
    pub grant: Signal<In, Word<32>>,
    pub is_write: Signal<In, bool>,
    pub next_ticket: Signal<Out, Word<5>>,
    /// The block that the parser is given, as /MS/.
    pub start: Signal<In, Start>,
    /// The parser has found that it starts a chunk, with this ticket.
    pub starts: Signal<In, bool>,
    pub ticket: Signal<In, Word<5>>,
    pub accepted: Signal<Out, bool>,
    pub dropped: Signal<Out, bool>,
    pub credit_valid: Signal<In, bool>,
    pub credit: Signal<In, CreditArgument>,
    pub head: GrantHead,
    /// An accepted chunk has left the buffer.
    pub left: Signal<In, bool>,
    pub has_room: Signal<Out, bool>,
    /// The grants, as an arriving chunk and as the head read them.
    to_match: Table<Granted>,
    to_serve: Table<Granted>,
    destination: OneHotIndex,
    verdict: Stage<Verdict>,
    /// Tickets: the next to issue, the head's, the latest accepted, and the first that may still come.
    issued: Reg<Word<5>>,
    oldest: Reg<Word<5>>,
    latest: Reg<Word<5>>,
    horizon: Reg<Word<5>>,
    /// By slot: its chunk has not come.
    awaited: Reg<Word<16>>,
    /// Slots that are taken, and how many grants the node can queue, which is 0 until it has said.
    in_use: Reg<Word<4>>,
    window: Reg<Word<4>>,
    fits: Reg<bool>,
    most_window: Param<Word<4>>,
    most_blocks: Param<Word<6>>,
    slot_mask: Param<Word<5>>,
    port_mask: Param<Word<5>>,
    entry: Signal<Local, Granted>,
    named: Signal<Local, Granted>,
    judged: Signal<Local, Verdict>,
    behind: Signal<Local, Word<5>>,
    is_granted: Signal<Local, bool>,
    is_freed: Signal<Local, bool>,
}

impl GrantTable {
    pub fn new(config: &Config) -> Self {
        let slots = config.window.next_power_of_two();
        let [in_use, window] = [clog2(config.window + 1); 2].map(Reg::narrow);
        Self {
            to_match: Table::new(slots),
            to_serve: Table::new(slots),
            verdict: Stage::new(config.is_deep()),
            awaited: Reg::narrow(slots),
            in_use,
            window,
            most_window: Param::new(config.window),
            most_blocks: Param::new(config.chunk_words() + 1),
            slot_mask: Param::new(slots - 1),
            port_mask: Param::new(config.destinations().next_power_of_two() - 1),
            ..Self::default()
        }
    }
}

impl Logic for GrantTable {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, issued, oldest, latest, horizon, awaited, in_use, window, fits);
        clock!(self, clock, to_match, to_serve, verdict);
        self.is_granted.next = self.grant.val().any();
        self.destination.mask.next = bits::<64>(self.grant.val());
        self.entry.next.destination = bits::<5>(self.destination.position.val());
        self.entry.next.is_write = self.is_write.val();
        self.entry.next.lap = self.issued.q.val() & !self.slot_mask.val();
        self.to_match.write.next = self.is_granted.val();
        self.to_match.write_address.next = bits::<16>(self.issued.q.val());
        self.to_match.write_data.next = self.entry.val();
        self.to_serve.write.next = self.is_granted.val();
        self.to_serve.write_address.next = bits::<16>(self.issued.q.val());
        self.to_serve.write_data.next = self.entry.val();
        self.next_ticket.next = self.issued.q.val();
        if self.is_granted.val() {
            self.issued.d.next = self.issued.q.val() + 1;
        }

        // A chunk has two blocks or more, so its grant is struck off before the next one is judged.
        self.to_match.read_address.next = bits::<16>(self.start.val().ticket);
        self.named.next = self.to_match.read_data.val();
        self.judged.next.is_head = self.start.val().ticket == self.oldest.q.val();
        self.judged.next.matches =
            self.awaited.q.val().get_bit(self.start.val().ticket & self.slot_mask.val())
                && !((self.start.val().ticket ^ self.named.val().lap) & !self.slot_mask.val())
                    .any()
                && self.start.val().node
                    == bits::<10>(self.named.val().destination & self.port_mask.val())
                && (self.start.val().opcode != Opcode::Response) == self.named.val().is_write
                && self.start.val().blocks <= self.most_blocks.val()
                && !(self.judged.val().is_head && self.head.condemned.val());
        self.verdict.d.next = self.judged.val();
        self.accepted.next = self.starts.val() && self.verdict.q.val().matches;
        self.dropped.next = self.starts.val() && !self.verdict.q.val().matches;
        self.head.arrives.next = self.accepted.val() && self.verdict.q.val().is_head;
        self.awaited.d.next = (self.awaited.q.val()
            | (bits::<16>(self.is_granted.val()) << (self.issued.q.val() & self.slot_mask.val())))
            & !(bits::<16>(self.accepted.val()) << (self.ticket.val() & self.slot_mask.val()))
            & !(bits::<16>(self.head.discard.val())
                << (self.oldest.q.val() & self.slot_mask.val()));
        if self.accepted.val() {
            self.latest.d.next = self.ticket.val();
            self.horizon.d.next = self.ticket.val();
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
        self.to_serve.read_address.next = bits::<16>(self.oldest.q.val());
        self.behind.next = self.oldest.q.val() - self.horizon.q.val();
        self.head.ticket.next = self.oldest.q.val();
        self.head.grant.next = self.to_serve.read_data.val();
        self.head.grant.next.destination =
            self.to_serve.read_data.val().destination & self.port_mask.val();
        self.head.exists.next = self.oldest.q.val() != self.issued.q.val();
        self.head.is_awaited.next =
            self.awaited.q.val().get_bit(self.oldest.q.val() & self.slot_mask.val());
        self.head.is_overtaken.next = self.behind.val().get_bit(4);
        self.head.is_latest.next = self.oldest.q.val() == self.latest.q.val();
        if self.head.rewind.val() {
            self.oldest.d.next = self.oldest.q.val() - 1;
        } else if self.head.advance.val() || self.head.discard.val() {
            self.oldest.d.next = self.oldest.q.val() + 1;
        }

        self.is_freed.next = self.left.val() || self.head.discard.val();
        if self.is_granted.val() && !self.is_freed.val() {
            self.in_use.d.next = self.in_use.q.val() + 1;
        } else if self.is_freed.val() && !self.is_granted.val() {
            self.in_use.d.next = self.in_use.q.val() - 1;
        }
        self.fits.d.next = self.in_use.q.val() < self.window.q.val();
        self.has_room.next = self.fits.q.val();

        if self.reset.val() {
            self.issued.d.next = 0.into();
            self.oldest.d.next = 0.into();
            self.horizon.d.next = 0.into();
            self.awaited.d.next = 0.into();
            self.in_use.d.next = 0.into();
            self.window.d.next = 0.into();
        }
    }
}
