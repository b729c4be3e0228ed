//! The start of each round.

use super::context::ProgressUpdate;
use super::local_grant::Run;
use super::records::{
    ContextWrites, Path, PathUpdate, Repair, Round, RowIndex, Stripe, StripesSink,
};
use crate::Config;
use crate::common::{Ram, Stage, Table, optional};
use crate::node::records::{Message, Name, TagEvent};
use crate::prelude::*;
use crate::wire::{
    EAGER_REFLECT, Generation, Header, Kind, NotifyArgument, Numbering, Opcode, Short,
};

layout! {
    /// A round has been announced, or parked.
    pub struct Launch {
        valid: bool,
        /// It is its stripe's first on this plane.
        is_new: bool,
        is_read: bool,
        name: Name,
        generation: Word<7>,
    }
}

/// Writes each new stripe and each repair into the tables, and announces it: a read by its request, a short
/// write by itself while there is a credit, and the rest by /N/. With no switch, the local grants take it
/// instead. A round whose path is down is parked, so that it holds up no other.
///
/// Latency: none. Back-pressure: that of the announcement. A repair goes first.
#[derive(Default, LogicBlock, Settle)]
pub struct Issue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub stripes: StripesSink,
    pub repairs: Sink<Repair>,
    pub paths: Signal<In, PathUpdate>,
    pub update: Signal<In, ProgressUpdate>,
    pub is_direct: Signal<In, bool>,
    pub far_id: Signal<In, Word<5>>,
    pub may_be_eager: Signal<In, bool>,
    pub writes: ContextWrites,
    pub header_tag: Signal<In, Word<6>>,
    pub header: Signal<Out, Word<64>>,
    pub notify: Source<Short>,
    pub request: Source<Message>,
    pub eager: Source<Message>,
    pub local: Source<Run>,
    /// A cycle late when deep.
    pub launched: Signal<Out, Launch>,
    /// The tags that this plane has a stripe of. One leaves when it finishes, is given up or times out.
    pub usable: Signal<In, Word<64>>,
    pub finished: Signal<In, TagEvent>,
    pub released: Signal<In, TagEvent>,
    pub held: Signal<Out, Word<64>>,
    headers: Table<Header>,
    stamps: Table<bool>,
    /// The next generation of each tag: with recovery, at each peer and for reads apart.
    generations: Ram<Word<7>>,
    upcoming_row: RowIndex,
    launched_row: RowIndex,
    path_table: Vec<Ram<Path>>,
    launch: Stage<Launch>,
    holding: Reg<Word<64>>,
    recovers: Param<bool>,
    stripe: Signal<Local, Stripe>,
    path: Signal<Local, Path>,
    generation: Signal<Local, Generation>,
    fresh: Signal<Local, Round>,
    chosen: Signal<Local, Repair>,
    is_valid: Signal<Local, bool>,
    is_announced: Signal<Local, bool>,
    is_read: Signal<Local, bool>,
    is_eager: Signal<Local, bool>,
    is_taken: Signal<Local, bool>,
    argument: Signal<Local, NotifyArgument>,
    numbering: Signal<Local, Numbering>,
    name: Signal<Local, Name>,
}

impl Issue {
    pub fn new(config: &Config) -> Self {
        Self {
            headers: Table::new(config.tags),
            stamps: Table::new(config.tags),
            generations: Ram::new(RowIndex::rows(config) << usize::from(config.recovery)),
            upcoming_row: RowIndex::new(config),
            launched_row: RowIndex::new(config),
            path_table: optional(config.recovery, || Ram::new(config.peers)),
            launch: Stage::new(config.is_deep()),
            holding: Reg::narrow(config.tags),
            recovers: Param::new(config.recovery),
            ..Self::default()
        }
    }
}

impl Logic for Issue {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, holding);
        clock!(self, clock, headers, stamps, generations, launch);
        self.stripe.next = self.stripes.stripe.val();
        self.path.next = 0.into();
        self.path.next.is_up = true;
        for i in 0..self.path_table.len() {
            clock!(self, clock, path_table[i]);
            self.path_table[i].write.next = self.paths.val().valid;
            self.path_table[i].write_address.next = bits::<16>(self.paths.val().node);
            self.path_table[i].write_data.next = self.paths.val().path;
            self.path_table[i].read.next = true;
            self.path_table[i].read_address.next = bits::<16>(self.stripes.upcoming.val().node);
            self.path.next = self.path_table[i].read_data.val();
        }

        // A stripe's first round.
        self.generation.next = self.generations.read_data.val().into();
        if self.stripe.val().is_moved {
            self.generation.next.epoch = self.stripe.val().history.epoch;
        } else if self.recovers.val() {
            self.generation.next.epoch = self.path.val().epoch;
        }
        self.fresh.next = 0.into();
        self.fresh.next.first = self.stripe.val().first;
        self.fresh.next.last = self.stripe.val().command.last;
        self.fresh.next.span = self.stripe.val().span;
        self.fresh.next.generation = self.generation.val().into();
        self.fresh.next.phase = self.path.val().phase;
        self.fresh.next.was_announced = self.stripe.val().history.was_announced;
        self.fresh.next.was_sent = self.stripe.val().history.was_sent;
        self.fresh.next.is_parked = self.stripe.val().is_moved || !self.path.val().is_up;
        self.chosen.next.tag = self.stripe.val().tag;
        self.chosen.next.node = self.stripe.val().command.node;
        self.chosen.next.is_read = self.stripe.val().is_read;
        self.chosen.next.round = self.fresh.val();
        if self.repairs.valid.val() {
            self.chosen.next = self.repairs.data.val();
        }
        self.is_valid.next = self.repairs.valid.val() || self.stripes.valid.val();

        // The tables are written for as long as a round waits, which keeps the wire's handshake off them.
        self.stamps.write.next = self.update.val().valid;
        self.stamps.write_address.next = bits::<16>(self.update.val().tag);
        self.stamps.write_data.next = self.update.val().progress.stamp;
        self.stamps.read_address.next = bits::<16>(self.chosen.val().tag);
        self.writes.command_valid.next = self.stripes.valid.val();
        self.writes.command_tag.next = self.stripe.val().tag;
        self.writes.command.next = self.stripe.val().command;
        self.writes.round_valid.next = self.is_valid.val();
        self.writes.round_tag.next = self.chosen.val().tag;
        self.writes.round.next = self.chosen.val().round;
        self.writes.round.next.stamp = !self.stamps.read_data.val();
        self.headers.write.next = self.stripes.valid.val();
        self.headers.write_address.next = bits::<16>(self.stripe.val().tag);
        self.headers.write_data.next = self.stripes.header.val();
        self.headers.read_address.next = bits::<16>(self.header_tag.val());
        self.header.next = self.headers.read_data.val().into();

        // The announcement.
        self.is_announced.next = self.is_valid.val() && !self.chosen.val().round.is_parked;
        self.is_read.next = self.chosen.val().is_read;
        self.is_eager.next = !self.repairs.valid.val()
            && self.stripe.val().is_short
            && self.may_be_eager.val()
            && (!self.is_direct.val()
                || self.stripe.val().command.node.get_bits::<5>(0) == self.far_id.val());
        self.argument.next.span = self.chosen.val().round.span;
        self.argument.next.generation = self.chosen.val().round.generation.get_bits::<3>(0);
        self.notify.valid.next = self.is_announced.val()
            && !self.is_direct.val()
            && !self.is_read.val()
            && !self.is_eager.val();
        self.notify.data.next.kind = Kind::Notify;
        self.notify.data.next.node = self.chosen.val().node;
        self.notify.data.next.tag = self.chosen.val().tag;
        self.notify.data.next.argument = self.argument.val().into();

        self.request.valid.next =
            self.is_announced.val() && !self.is_direct.val() && self.is_read.val();
        self.request.data.next = 0.into();
        self.request.data.next.node = self.chosen.val().node;
        self.request.data.next.tag = self.chosen.val().tag;
        self.request.data.next.ticket = bits::<5>(self.chosen.val().round.span.get_bits::<3>(0));
        self.request.data.next.chunk = self.chosen.val().round.span.get_bits::<11>(3);
        self.request.data.next.blocks = 1.into();
        self.request.data.next.outcome = self.chosen.val().round.first.get_bits::<2>(8);
        self.request.data.next.generation = self.chosen.val().round.generation;
        self.request.data.next.sequence = self.chosen.val().round.first.get_bits::<8>(0);

        self.numbering.next = 0.into();
        self.numbering.next.phase = self.path.val().phase;
        self.numbering.next.count = self.stripe.val().command.count;
        self.eager.valid.next = self.is_announced.val() && self.is_eager.val();
        self.eager.data.next = 0.into();
        self.eager.data.next.opcode = Opcode::Write;
        self.eager.data.next.node = self.stripe.val().command.node;
        self.eager.data.next.tag = self.stripe.val().tag;
        self.eager.data.next.chunk = !bits::<11>(false);
        self.eager.data.next.blocks = bits::<6>(self.stripe.val().span.get_bits::<4>(0)) + 2;
        self.eager.data.next.generation = self.generation.val().into();
        self.eager.data.next.sequence = self.numbering.val().into();
        if self.stripe.val().command.opcode == Opcode::WriteReflect {
            self.eager.data.next.outcome = EAGER_REFLECT.into();
        }

        self.local.valid.next =
            self.is_announced.val() && self.is_direct.val() && !self.is_eager.val();
        self.local.data.next.tag = self.chosen.val().tag;
        self.local.data.next.round = self.chosen.val().round.generation.get_bits::<3>(0);
        self.local.data.next.chunk = 0.into();
        self.local.data.next.is_read = self.is_read.val();
        self.local.data.next.is_own = self.chosen.val().node.get_bits::<5>(0) != self.far_id.val();

        if self.chosen.val().round.is_parked {
            self.is_taken.next = true;
        } else if self.is_eager.val() {
            self.is_taken.next = self.eager.ready.val();
        } else if self.is_direct.val() {
            self.is_taken.next = self.local.ready.val();
        } else if self.is_read.val() {
            self.is_taken.next = self.request.ready.val();
        } else {
            self.is_taken.next = self.notify.ready.val();
        }
        self.repairs.ready.next = self.is_taken.val();
        self.stripes.ready.next = self.is_taken.val() && !self.repairs.valid.val();
        self.name.next.node = self.chosen.val().node;
        self.name.next.tag = self.chosen.val().tag;
        self.launch.d.next.valid = self.is_valid.val() && self.is_taken.val() && !self.reset.val();
        self.launch.d.next.is_new = !self.repairs.valid.val();
        self.launch.d.next.is_read = self.is_read.val();
        self.launch.d.next.name = self.name.val();
        self.launch.d.next.generation = self.chosen.val().round.generation;
        self.launched.next = self.launch.q.val();

        self.upcoming_row.name.next = self.stripes.upcoming.val();
        self.launched_row.name.next = self.launch.q.val().name;
        self.generations.read.next = true;
        self.generations.write.next = self.launch.q.val().valid;
        if self.recovers.val() {
            self.generations.read_address.next = (self.upcoming_row.row.val() << 1)
                | bits::<16>(self.stripes.upcoming_is_read.val());
            self.generations.write_address.next =
                (self.launched_row.row.val() << 1) | bits::<16>(self.launch.q.val().is_read);
            self.generations.write_data.next =
                bits::<7>(self.launch.q.val().generation.get_bits::<4>(0) + 1);
        } else {
            self.generations.read_address.next = self.upcoming_row.row.val();
            self.generations.write_address.next = self.launched_row.row.val();
            self.generations.write_data.next = self.launch.q.val().generation + 1;
        }

        self.held.next = self.holding.q.val();
        self.holding.d.next = (self.holding.q.val()
            & self.usable.val()
            & !(bits::<64>(self.finished.val().valid) << self.finished.val().tag)
            & !(bits::<64>(self.released.val().valid) << self.released.val().tag))
            | (bits::<64>(self.launch.q.val().valid && self.launch.q.val().is_new)
                << self.launch.q.val().name.tag);
        if self.reset.val() {
            self.holding.d.next = 0.into();
        }
    }
}
