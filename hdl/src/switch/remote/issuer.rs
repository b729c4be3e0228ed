//! The chunks that other leaves have admitted from one node.

use super::claim::{Claim, ClaimDelays};
use crate::Config;
use crate::common::Fifo;
use crate::prelude::*;
use crate::switch::port::{RemoteGrantsSide, SourceRoom, SourceRoomSide};
use crate::switch::scheduler::WRITE_OVERHEAD;
use crate::switch::uplink::{CHUNK_CLASS, REQUEST_RELAY_BLOCKS, RelayWord, longest_message};
use crate::wire::{AdmissionArgument, Kind, Relay, Short, Start};

constants! {
    /// The queries that it holds. Any more are dropped, and are sent again.
    pub MOST_QUERIES = 16;
    /// It grants while the cable has one chunk still to carry, and so many blocks.
    pub GRANT_LEAD = 12;
}

codes! {
    /// What is to leave for an admission.
    pub enum Cargo {
        /// The chunk that the node sends under the ticket.
        Response,
        Write,
        /// An empty chunk.
        Void,
        Flush,
    }
}

layout! {
    /// An admission or a query that has had its turn.
    pub struct Issued {
        node: Word<10>,
        permit: Word<16>,
        cargo: Cargo,
        ticket: Word<4>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Issuing {
    Wait,
    /// A write's tag has been looked up.
    Judge,
    Issue,
    Header,
    Trailer,
}

/// Queues the admissions and the queries for its node, in room for all that the other leaves can make. It gives
/// each admission a ticket beside the scheduler's grants, at the pace of the node's cable. One whose write is no
/// longer wanted, or whose node is dark, is voided.
///
/// It is a stage between the port's grant table and the allocator, and its tickets name the destination
/// `ports`, which no node of this leaf has.
///
/// Latency: 2 cycles from a read's admission to `entry`, and 3 from a write's. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Issuer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    pub has_item: Signal<In, bool>,
    pub item: Signal<In, RelayWord>,
    pub allocator: SourceRoom,
    pub table: SourceRoomSide,
    pub next_ticket: Signal<In, Word<5>>,
    /// The source has a demand within this leaf; the scheduler sees one; its grant has been queued.
    pub has_demand: Signal<In, bool>,
    pub is_shown: Signal<In, bool>,
    pub booked: Signal<In, bool>,
    /// This cycle on the cable went to something other than a chunk for another leaf.
    pub is_preempted: Signal<In, bool>,
    /// A write's admission, and a cycle later whether that write is still wanted.
    pub admission: Signal<Out, Short>,
    pub is_current: Signal<In, bool>,
    pub entry: RemoteGrantsSide,
    pub has_space: Signal<In, bool>,
    pub issues: Signal<Out, bool>,
    pub issued: Signal<Out, Issued>,
    /// With `issues`: it takes a ticket.
    pub grants: Signal<Out, bool>,
    items: Fifo<Word<64>>,
    claim: Claim,
    step: Reg<Issuing>,
    /// The head gets a ticket; is taken now, or as soon as it is there; is a read's admission.
    is_granting: Reg<bool>,
    is_popping: Reg<bool>,
    is_ticketed: Reg<bool>,
    /// The scheduler has made a grant that is not yet queued.
    is_unbooked: Reg<bool>,
    /// Blocks that have been granted and not yet had their time on the cable; that allows another grant.
    backlog: Reg<Word<8>>,
    is_due: Reg<bool>,
    queries: Reg<Word<5>>,
    /// The queue has room for a relay; the one that is arriving is kept.
    has_room: Reg<bool>,
    is_keeping: Reg<bool>,
    limit: Param<Word<16>>,
    lead: Param<Word<8>>,
    destination: Param<Word<32>>,
    arriving: Signal<Local, Relay>,
    head: Signal<Local, Relay>,
    admitted: Signal<Local, AdmissionArgument>,
    start: Signal<Local, Start>,
    keeps: Signal<Local, bool>,
    is_read: Signal<Local, bool>,
    is_grantable: Signal<Local, bool>,
    takes: Signal<Local, bool>,
}

impl Issuer {
    pub fn new(config: &Config) -> Self {
        let nodes = config.peers.min(config.leaves() * config.ports);
        let admissions = (nodes - config.ports) * config.admissions;
        let most = admissions * (REQUEST_RELAY_BLOCKS - 1) + MOST_QUERIES;
        let depth = (most + 2 * REQUEST_RELAY_BLOCKS).next_power_of_two();
        Self {
            items: Fifo::new(depth),
            claim: Claim::new(ClaimDelays::OF_WINDOW),
            limit: Param::new(depth - 2 * REQUEST_RELAY_BLOCKS),
            lead: Param::new(longest_message(config, CHUNK_CLASS) + GRANT_LEAD),
            destination: Param::new(1_usize << config.ports),
            ..Self::default()
        }
    }
}

impl Logic for Issuer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, is_granting, is_popping, is_ticketed, is_unbooked, backlog);
        dff_setup!(self, clock, is_due, queries, has_room, is_keeping);
        clock!(self, clock, items, claim);
        // The queue can fill only if another leaf is reset, and admits anew.
        self.arriving.next = self.item.val().data.get_bits::<62>(0).into();
        self.keeps.next = self.is_keeping.q.val();
        if self.item.val().first {
            self.keeps.next = self.has_room.q.val()
                && (self.arriving.val().message.kind != Kind::End
                    || !self.queries.q.val().get_bit(4));
        }
        if self.has_item.val() {
            self.is_keeping.d.next = self.keeps.val();
        }
        self.has_room.d.next = self.items.level.val() <= self.limit.val();
        self.items.reset.next = self.reset.val();
        self.items.push.next = self.has_item.val() && self.keeps.val();
        self.items.push_data.next = self.item.val().data;
        self.items.out.ready.next = self.is_popping.q.val();
        self.head.next = self.items.out.data.val().get_bits::<62>(0).into();
        self.admitted.next = self.head.val().message.argument.into();
        self.admission.next = self.head.val().message;
        self.is_read.next = self.head.val().message.kind == Kind::Start;
        self.queries.d.next = self.queries.q.val()
            + (self.has_item.val()
                && self.item.val().first
                && self.keeps.val()
                && self.arriving.val().message.kind == Kind::End)
            - (self.step.q.val() == Issuing::Issue && self.head.val().message.kind == Kind::End);

        // The claim starts as an admission enters an empty queue, which saves a cycle.
        self.is_unbooked.d.next =
            self.allocator.grant.val().any() || (self.is_unbooked.q.val() && !self.booked.val());
        self.claim.reset.next = self.reset.val();
        self.claim.has_room.next = self.table.has_room.val();
        self.claim.wants.next = self.is_due.q.val()
            && self.has_space.val()
            && (self.items.out.valid.val() || self.has_item.val());
        self.claim.rival_wants.next = self.has_demand.val();
        self.claim.rival_takes.next = self.is_unbooked.q.val();
        self.claim.rival_is_active.next = self.is_shown.val() || self.is_unbooked.q.val();
        self.is_grantable.next = self.link_up.val()
            && (self.is_read.val()
                || (self.step.q.val() == Issuing::Judge
                    && self.head.val().message.kind == Kind::Grant
                    && self.is_current.val()));
        self.takes.next = !self.is_popping.q.val()
            && self.items.out.valid.val()
            && self.is_grantable.val()
            && self.claim.may_take.val();
        self.claim.takes.next = self.takes.val();

        self.table.grant.next = self.allocator.grant.val();
        if self.is_ticketed.q.val() {
            self.table.grant.next = self.allocator.grant.val() | self.destination.val();
        }
        self.table.is_write.next =
            self.allocator.is_write.val() || (self.is_ticketed.q.val() && !self.is_read.val());
        self.allocator.has_room.next = self.table.has_room.val()
            && !self.claim.holds.val()
            && !(self.is_popping.q.val() && self.is_granting.q.val());
        self.allocator.refund.next = self.table.refund.val();
        self.allocator.eager_waiting.next = self.table.eager_waiting.val();
        self.table.may_refund.next = self.allocator.may_refund.val();
        self.table.overdrawn.next = self.allocator.overdrawn.val();
        self.table.eager_open.next = self.allocator.eager_open.val();

        // A grant has its notify's generation in the place of a node.
        self.start.next = 0.into();
        self.start.next.node = self.head.val().message.node;
        if !self.is_read.val() {
            self.start.next.node = bits::<10>(self.admitted.val().generation);
        }
        self.start.next.tag = self.head.val().message.tag;
        self.start.next.chunk = bits::<11>(self.admitted.val().chunk);
        self.entry.valid.next = false;
        self.entry.is_grant.next = false;
        self.entry.data.next = 0.into();
        if self.is_ticketed.q.val() {
            self.entry.valid.next = true;
            self.entry.is_grant.next = !self.is_read.val();
            self.entry.data.next = self.start.val().into();
        } else if self.is_popping.q.val() && self.is_granting.q.val() {
            self.entry.valid.next = self.items.out.valid.val();
            self.entry.data.next = self.items.out.data.val();
        }

        self.issues.next = self.step.q.val() == Issuing::Issue;
        self.grants.next = self.is_ticketed.q.val();
        self.issued.next.node = self.head.val().message.node;
        self.issued.next.permit = self.head.val().permit;
        self.issued.next.ticket = self.next_ticket.val().get_bits::<4>(0);
        if self.head.val().message.kind == Kind::End {
            self.issued.next.cargo = Cargo::Flush;
        } else if !self.is_ticketed.q.val() {
            self.issued.next.cargo = Cargo::Void;
        } else if self.is_read.val() {
            self.issued.next.cargo = Cargo::Response;
        } else {
            self.issued.next.cargo = Cargo::Write;
        }

        if self.is_ticketed.q.val() {
            self.backlog.d.next = self.backlog.q.val()
                + bits::<8>(self.admitted.val().span)
                + (WRITE_OVERHEAD - 1)
                + !self.is_read.val();
        } else if self.backlog.q.val().any() && !self.is_preempted.val() {
            self.backlog.d.next = self.backlog.q.val() - 1;
        }
        self.is_due.d.next = self.backlog.q.val() <= self.lead.val();

        self.is_ticketed.d.next = self.takes.val();
        match self.step.q.val() {
            Issuing::Wait => {
                if self.items.out.valid.val() {
                    self.step.d.next = Issuing::Judge;
                }
            }
            Issuing::Judge => {
                if !self.is_grantable.val() && self.has_space.val() {
                    self.is_granting.d.next = false;
                    self.is_popping.d.next = true;
                    self.step.d.next = Issuing::Issue;
                }
            }
            Issuing::Issue => {
                self.step.d.next = Issuing::Header;
                if !self.is_read.val() {
                    self.is_popping.d.next = false;
                    self.step.d.next = Issuing::Wait;
                }
            }
            Issuing::Header => {
                if self.items.out.valid.val() {
                    self.step.d.next = Issuing::Trailer;
                }
            }
            Issuing::Trailer => {
                if self.items.out.valid.val() {
                    self.is_popping.d.next = false;
                    self.step.d.next = Issuing::Wait;
                }
            }
        }
        if self.takes.val() {
            self.is_granting.d.next = true;
            self.is_popping.d.next = true;
            self.step.d.next = Issuing::Issue;
        }
        if self.reset.val() {
            self.step.d.next = Issuing::Wait;
            self.is_popping.d.next = false;
            self.is_ticketed.d.next = false;
            self.is_unbooked.d.next = false;
            self.backlog.d.next = 0.into();
            self.queries.d.next = 0.into();
        }
    }
}
