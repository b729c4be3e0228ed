//! The demands for data from other leaves to one node.

use super::slots::{Admitted, Allocation};
use crate::Config;
use crate::common::{Fifo, Ram};
use crate::prelude::*;
use crate::wire::{
    AdmissionArgument, HELD_WRITE, Kind, Notice, NotifyArgument, Relay, Short, Topic,
};

layout! {
    /// What is left of a transfer.
    struct Transfer {
        /// It is in one of the lists.
        is_listed: bool,
        /// A read's target.
        target: Word<9>,
        /// Its words, less one, and its next chunk.
        span: Word<14>,
        chunk: Word<9>,
        generation: Word<3>,
    }

    struct Job {
        /// It comes from a list; is a probe. Otherwise it is an announcement.
        is_turn: bool,
        is_probe: bool,
        is_read: bool,
        /// Its `node` is the data's source.
        message: Short,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Admitting {
    Clear,
    Take,
    Load,
    /// A read from the list has only now shown its target, which the slots are asked about.
    Compare,
    Act,
}

/// Holds a demand for each tag of each peer that writes to this node, and for each of this node's reads, so it
/// can't overflow. Each kind has a list. The demand at the head has one chunk admitted and goes to the tail,
/// so all take turns, between the messages that come in. An admission takes a slot, and for a write a place in the node's room.
///
/// It answers a probe for a demand that it holds, or whose chunk has a slot, and passes any other on. It never
/// waits for an output, so the relays that come to it always drain.
///
/// Latency: 3 cycles for each job, or 4 for a read's turn. It takes a cycle a demand after reset.
#[derive(Default, LogicBlock, Settle)]
pub struct Admitter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub own_id: Signal<In, Word<10>>,
    pub link_up: Signal<In, bool>,
    pub is_ready: Signal<Out, bool>,
    /// This node's read requests and their probes; the notifies and probes of others.
    pub reads: Sink<Short>,
    pub writes: Sink<Short>,
    /// The tags whose read is still wanted.
    pub live_reads: Signal<In, Word<64>>,
    pub slots: Allocation,
    pub wants_room: Signal<Out, bool>,
    pub has_room: Signal<In, bool>,
    pub admissions: Source<Relay>,
    /// For one cycle: a probe or its answer, for another leaf or for this node.
    pub has_relay: Signal<Out, bool>,
    pub relay: Signal<Out, Relay>,
    pub has_reply: Signal<Out, bool>,
    pub reply: Signal<Out, Short>,
    transfers: Ram<Transfer>,
    read_list: Fifo<Word<6>>,
    write_list: Fifo<Word<15>>,
    step: Reg<Admitting>,
    job: Reg<Job>,
    /// The job's place in `transfers`: its initiator and its tag.
    key: Reg<Word<15>>,
    transfer: Reg<Transfer>,
    /// The demand stands; a chunk of it could be admitted, unless its source has its share of the slots.
    is_live: Reg<bool>,
    is_open: Reg<bool>,
    /// The next job is a turn, whatever has come in.
    owes_turn: Reg<bool>,
    /// The list that goes first, and those whose head is taken.
    favours_reads: Reg<bool>,
    pops_read: Reg<bool>,
    pops_write: Reg<bool>,
    /// The last job, which still stands, goes to the tail of this list.
    pushes_read: Reg<bool>,
    pushes_write: Reg<bool>,
    is_admitting: Reg<bool>,
    has_admitted: Reg<bool>,
    admission: Reg<Relay>,
    is_answering: Reg<bool>,
    /// The probe's demand is in a list; that or a chunk of it is waiting.
    is_held: Reg<bool>,
    is_waiting: Reg<bool>,
    is_cleared: Reg<bool>,
    tag_bits: Param<Word<3>>,
    tag_mask: Param<Word<6>>,
    exponent: Param<Word<3>>,
    chunk_words: Param<Word<14>>,
    last_key: Param<Word<15>>,
    could_admit: Signal<Local, bool>,
    has_read: Signal<Local, bool>,
    has_write: Signal<Local, bool>,
    /// `message` must not read `chosen`, which reads it: two such processes wake each other for ever in Icarus.
    is_reads_turn: Signal<Local, bool>,
    chosen: Signal<Local, Job>,
    initiator: Signal<Local, Word<10>>,
    /// The next job's; an admission; a probe's answer; a listed read's, with its target.
    message: Signal<Local, Short>,
    grant: Signal<Local, Short>,
    answer: Signal<Local, Short>,
    recalled: Signal<Local, Short>,
    granted: Signal<Local, AdmissionArgument>,
    announced: Signal<Local, NotifyArgument>,
    argument: Signal<Local, AdmissionArgument>,
    notice: Signal<Local, Notice>,
    record: Signal<Local, Admitted>,
    changed: Signal<Local, Transfer>,
    listens: Signal<Local, bool>,
    acts: Signal<Local, bool>,
    admits: Signal<Local, bool>,
    is_last: Signal<Local, bool>,
    is_relisted: Signal<Local, bool>,
}

impl Admitter {
    pub fn new(config: &Config) -> Self {
        let key_bits = config.peer_bits() + config.tag_bits();
        Self {
            transfers: Ram::new(1 << key_bits),
            read_list: Fifo::new(config.tags),
            write_list: Fifo::narrowed(1 << key_bits, |kept| *kept = Word::ones(key_bits)),
            key: Reg::narrow(key_bits),
            tag_bits: Param::new(config.tag_bits()),
            tag_mask: Param::new(Word::ones(config.tag_bits())),
            exponent: Param::new(config.chunk_exponent()),
            chunk_words: Param::new(config.chunk_words()),
            last_key: Param::new(Word::ones(key_bits)),
            ..Self::default()
        }
    }
}

impl Logic for Admitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, job, key, transfer, is_live, is_open, favours_reads);
        dff_setup!(self, clock, pops_read, pops_write, is_admitting, has_admitted, admission);
        dff_setup!(self, clock, is_answering, is_waiting, is_cleared, pushes_read, pushes_write);
        dff_setup!(self, clock, is_held, owes_turn);
        clock!(self, clock, transfers, read_list, write_list);
        self.is_ready.next = self.is_cleared.q.val();

        // The next job. With the link down, the lists are served only to be emptied.
        self.could_admit.next = self.slots.has_slot.val() && !self.is_admitting.q.val();
        self.has_read.next =
            self.read_list.out.valid.val() && (self.could_admit.val() || !self.link_up.val());
        self.has_write.next = self.write_list.out.valid.val()
            && ((self.could_admit.val() && self.has_room.val()) || !self.link_up.val());
        self.is_reads_turn.next =
            self.has_read.val() && (self.favours_reads.q.val() || !self.has_write.val());
        self.message.next = self.writes.data.val();
        self.chosen.next = 0.into();
        if !self.writes.valid.val() {
            self.message.next = self.reads.data.val();
            self.chosen.next.is_read = true;
        }
        self.chosen.next.is_probe = self.message.val().kind == Kind::Extended;
        if self.owes_turn.q.val() || (!self.writes.valid.val() && !self.reads.valid.val()) {
            self.chosen.next.is_turn = true;
            self.chosen.next.is_probe = false;
            self.chosen.next.is_read = self.is_reads_turn.val();
            self.message.next.node =
                self.write_list.out.data.val().get_bits::<10>(self.tag_bits.val());
            self.message.next.tag = self.write_list.out.data.val().get_bits::<6>(0);
            if self.is_reads_turn.val() {
                self.message.next.tag = self.read_list.out.data.val();
            }
        }
        self.message.next.tag = self.message.val().tag & self.tag_mask.val();
        self.chosen.next.message = self.message.val();
        self.initiator.next = self.message.val().node;
        if self.chosen.val().is_read {
            self.initiator.next = self.own_id.val();
        }
        self.listens.next = self.step.q.val() == Admitting::Take && !self.owes_turn.q.val();
        self.writes.ready.next = self.listens.val();
        self.reads.ready.next = self.listens.val() && !self.writes.valid.val();
        self.owes_turn.d.next = self.step.q.val() == Admitting::Act
            && !self.job.q.val().is_turn
            && (self.has_read.val() || self.has_write.val());
        self.transfers.read.next = true;
        self.transfers.read_address.next = (bits::<16>(self.initiator.val())
            << self.tag_bits.val())
            | bits::<16>(self.message.val().tag);

        // What becomes of it.
        self.acts.next = self.step.q.val() == Admitting::Act && !self.job.q.val().is_probe;
        self.admits.next = self.acts.val() && self.is_open.q.val() && !self.slots.has_share.val();
        self.is_last.next = !(self.transfer.q.val().span >> self.exponent.val()).any();
        self.changed.next = self.transfer.q.val();
        self.changed.next.is_listed =
            self.is_live.q.val() || (self.transfer.q.val().is_listed && !self.job.q.val().is_turn);
        if self.is_open.q.val() && !self.slots.has_share.val() {
            self.changed.next.is_listed = !self.is_last.val();
            self.changed.next.span = self.transfer.q.val().span - self.chunk_words.val();
            self.changed.next.chunk = self.transfer.q.val().chunk + 1;
        }
        self.transfers.write.next = self.acts.val() || self.step.q.val() == Admitting::Clear;
        self.transfers.write_address.next = bits::<16>(self.key.q.val());
        self.transfers.write_data.next = self.changed.val();
        self.is_relisted.next = self.acts.val()
            && self.changed.val().is_listed
            && (self.job.q.val().is_turn || !self.transfer.q.val().is_listed);
        self.pushes_read.d.next = self.is_relisted.val() && self.job.q.val().is_read;
        self.pushes_write.d.next = self.is_relisted.val() && !self.job.q.val().is_read;
        self.read_list.reset.next = self.reset.val();
        self.read_list.push.next = self.pushes_read.q.val();
        self.read_list.push_data.next = self.job.q.val().message.tag;
        self.read_list.out.ready.next = self.pops_read.q.val();
        self.write_list.reset.next = self.reset.val();
        self.write_list.push.next = self.pushes_write.q.val();
        self.write_list.push_data.next = self.key.q.val();
        self.write_list.out.ready.next = self.pops_write.q.val();
        self.wants_room.next = !self.write_list.empty.val()
            || self.pushes_write.q.val()
            || (self.step.q.val() != Admitting::Take
                && !self.job.q.val().is_read
                && !self.job.q.val().is_probe
                && self.is_cleared.q.val());

        // The admission.
        self.slots.source.next = self.job.q.val().message.node;
        self.slots.tag.next = self.job.q.val().message.tag;
        self.slots.is_write.next = !self.job.q.val().is_read;
        self.argument.next.chunk = self.transfer.q.val().chunk;
        self.argument.next.span = (self.chunk_words.val() - 1).get_bits::<5>(0);
        if self.is_last.val() {
            self.argument.next.span =
                (self.transfer.q.val().span & (self.chunk_words.val() - 1)).get_bits::<5>(0);
        }
        self.argument.next.generation = self.transfer.q.val().generation;
        self.grant.next.kind = Kind::Grant;
        if self.job.q.val().is_read {
            self.grant.next.kind = Kind::Start;
        }
        self.grant.next.node = self.own_id.val();
        self.grant.next.tag = self.job.q.val().message.tag;
        self.grant.next.argument = self.argument.val().into();
        if !self.is_admitting.q.val() {
            self.admission.d.next.message = self.grant.val();
            self.admission.d.next.permit = self.slots.permit.val().into();
            self.admission.d.next.node = self.job.q.val().message.node;
        }
        self.is_admitting.d.next =
            self.admits.val() || (self.is_admitting.q.val() && !self.admissions.ready.val());
        self.has_admitted.d.next = self.admits.val();
        self.admissions.valid.next = self.is_admitting.q.val();
        self.admissions.data.next = self.admission.q.val();
        self.granted.next = self.admission.q.val().message.argument.into();
        self.record.next.permit = self.admission.q.val().permit.into();
        self.record.next.source = self.admission.q.val().node;
        self.record.next.tag = self.admission.q.val().message.tag;
        self.record.next.span = self.granted.val().span;
        self.record.next.is_write = !self.job.q.val().is_read;
        self.slots.allocates.next = self.has_admitted.q.val();
        self.slots.admitted.next = self.record.val();

        // A probe is answered in the cycle after its job, which still stands then.
        self.is_answering.d.next = self.step.q.val() == Admitting::Act && self.job.q.val().is_probe;
        self.is_held.d.next = self.transfer.q.val().is_listed && self.is_live.q.val();
        self.is_waiting.d.next = (self.transfer.q.val().is_listed && self.is_live.q.val())
            || self.slots.has_operation.val();
        self.answer.next = self.job.q.val().message;
        self.notice.next = self.job.q.val().message.argument.into();
        if self.is_waiting.q.val() {
            self.notice.next.topic = Topic::Queued;
        }
        self.answer.next.argument = self.notice.val().into();
        self.has_reply.next =
            self.is_answering.q.val() && self.is_waiting.q.val() == self.job.q.val().is_read;
        self.reply.next = self.answer.val();
        self.answer.next.node = self.own_id.val();
        self.has_relay.next =
            self.is_answering.q.val() && self.is_waiting.q.val() != self.job.q.val().is_read;
        self.relay.next.message = self.answer.val();
        self.relay.next.permit = 0.into();
        if self.is_held.q.val() {
            self.relay.next.permit = HELD_WRITE.into();
        }
        self.relay.next.node = self.job.q.val().message.node;

        self.announced.next = self.job.q.val().message.argument.into();
        self.recalled.next = self.job.q.val().message;
        self.recalled.next.node = bits::<10>(self.transfers.read_data.val().target);
        self.pops_read.d.next = false;
        self.pops_write.d.next = false;
        match self.step.q.val() {
            Admitting::Clear => {
                self.key.d.next = self.key.q.val() + 1;
                if self.key.q.val() == self.last_key.val() {
                    self.is_cleared.d.next = true;
                    self.step.d.next = Admitting::Take;
                }
            }
            Admitting::Take => {
                self.job.d.next = self.chosen.val();
                self.key.d.next = (bits::<15>(self.initiator.val()) << self.tag_bits.val())
                    | bits::<15>(self.chosen.val().message.tag);
                if !self.chosen.val().is_turn || self.has_read.val() || self.has_write.val() {
                    self.step.d.next = Admitting::Load;
                    self.pops_read.d.next = self.chosen.val().is_turn && self.chosen.val().is_read;
                    self.pops_write.d.next =
                        self.chosen.val().is_turn && !self.chosen.val().is_read;
                }
            }
            Admitting::Load => {
                self.transfer.d.next = self.transfers.read_data.val();
                if !self.job.q.val().is_turn {
                    self.transfer.d.next.target = self.job.q.val().message.node.get_bits::<9>(0);
                    self.transfer.d.next.span = self.announced.val().span;
                    self.transfer.d.next.chunk = 0.into();
                    self.transfer.d.next.generation = self.announced.val().generation;
                }
                self.is_live.d.next = self.link_up.val()
                    && (!self.job.q.val().is_read
                        || self.live_reads.val().get_bit(self.job.q.val().message.tag));
                // An announcement is admitted at once only if nothing else waits, or it would pass that.
                self.is_open.d.next = self.link_up.val()
                    && self.could_admit.val()
                    && (self.job.q.val().is_read || self.has_room.val())
                    && (self.job.q.val().is_turn
                        || (self.read_list.empty.val() && self.write_list.empty.val()));
                self.step.d.next = Admitting::Act;
                if self.job.q.val().is_turn {
                    self.favours_reads.d.next = !self.job.q.val().is_read;
                }
                if self.pops_read.q.val() {
                    self.job.d.next.message = self.recalled.val();
                    self.step.d.next = Admitting::Compare;
                }
            }
            Admitting::Compare => {
                self.is_open.d.next = self.is_open.q.val() && self.is_live.q.val();
                self.step.d.next = Admitting::Act;
            }
            Admitting::Act => self.step.d.next = Admitting::Take,
        }
        if self.reset.val() {
            self.step.d.next = Admitting::Clear;
            self.key.d.next = 0.into();
            self.transfer.d.next.is_listed = false;
            self.is_live.d.next = false;
            self.is_open.d.next = false;
            self.is_admitting.d.next = false;
            self.is_cleared.d.next = false;
        }
    }
}
