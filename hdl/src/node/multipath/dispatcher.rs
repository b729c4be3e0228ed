//! From a stripe to its plane.

use super::chooser::Chooser;
use super::splitter::Piece;
use crate::Config;
use crate::common::{Ram, Table, many};
use crate::node::initiator::{Command, Path, PathUpdate, RunSpan, Stripe, Stripes};
use crate::node::records::Name;
use crate::node::transport::{Call, CallKind};
use crate::prelude::*;
use crate::wire::Header;

constants! {
    /// A stripe waits for its plane's sender for 2 to this power cycles, and then lets the others go first.
    OFFER_EXPONENT = 6;
}

layout! {
    /// What is kept of a command until its last stripe has left.
    pub struct StripedCommand {
        command: Command,
        is_read: bool,
        is_short: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum DispatchStep {
    Take,
    Load,
    Choose,
    Offer,
    Call,
    Requeue,
    Abandon,
}

/// Gives each stripe to a plane whose path to its peer is up, and which has no other stripe of its command.
/// One that finds none goes to the back of the queue. If no plane has its peer, and no stripe of its command
/// has ever been announced, it is abandoned.
///
/// Latency: 3 cycles to a plane. Back-pressure: it takes a stripe in every fourth cycle at most.
#[derive(Default, LogicBlock, Settle)]
pub struct Dispatcher {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// A command is kept.
    pub write: Signal<In, bool>,
    pub command: Signal<In, Stripe>,
    pub header: Signal<In, Header>,
    pub pieces: Sink<Piece>,
    pub requeued: Source<Piece>,
    pub abandoned: Source<Word<6>>,
    pub calls: Source<Call>,
    /// Masks of tags: under way, with a stripe that has been announced and has come back, and abandoned.
    pub usable: Signal<In, Word<64>>,
    pub touched: Signal<In, Word<64>>,
    pub given_up: Signal<In, Word<64>>,
    /// The planes whose links are up, and those whose path to `node` is degraded, a cycle later.
    pub link_up: Signal<In, Word<4>>,
    pub node: Signal<Out, Word<10>>,
    pub degraded: Signal<In, Word<4>>,
    /// One of each for each plane. `returning` has the tags whose stripe it has reported.
    pub paths: Vec<Signal<In, PathUpdate>>,
    pub returning: Vec<Signal<In, Word<64>>>,
    pub planes: Vec<Stripes>,
    commands: Table<StripedCommand>,
    headers: Table<Header>,
    path_tables: Vec<Ram<Path>>,
    chooser: Chooser,
    run: RunSpan,
    assigned: Vec<Reg<Word<64>>>,
    step: Reg<DispatchStep>,
    piece: Reg<Piece>,
    kept: Reg<StripedCommand>,
    span: Reg<Word<14>>,
    /// The planes that have a stripe of its command. That is live; is untouched; has been abandoned.
    blocked: Reg<Word<4>>,
    is_live: Reg<bool>,
    is_untouched: Reg<bool>,
    is_given_up: Reg<bool>,
    choice: Reg<Word<4>>,
    waited: Reg<Word<7>>,
    update: Signal<Local, PathUpdate>,
    path: Signal<Local, Path>,
    stripe: Signal<Local, Stripe>,
    own_command: Signal<Local, Command>,
    name: Signal<Local, Name>,
    holding: Signal<Local, Word<4>>,
    up: Signal<Local, Word<4>>,
    is_absent: Signal<Local, bool>,
    is_calling: Signal<Local, bool>,
    is_taken: Signal<Local, bool>,
    visited: Signal<Local, Word<64>>,
}

impl Dispatcher {
    pub fn new(config: &Config) -> Self {
        let planes = config.planes;
        Self {
            paths: many(planes),
            returning: many(planes),
            planes: many(planes),
            commands: Table::new(config.tags),
            headers: Table::new(config.tags),
            path_tables: (0..planes).map(|_| Ram::new(config.peers)).collect(),
            chooser: Chooser::new(config),
            run: RunSpan::new(config),
            assigned: (0..planes).map(|_| Reg::narrow(config.tags)).collect(),
            ..Self::default()
        }
    }
}

impl Logic for Dispatcher {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, piece, kept, span, blocked, is_live, is_untouched);
        dff_setup!(self, clock, is_given_up, choice, waited);
        clock!(self, clock, commands, headers, chooser);
        self.commands.write.next = self.write.val();
        self.commands.write_address.next = bits::<16>(self.command.val().tag);
        self.commands.write_data.next.command = self.command.val().command;
        self.commands.write_data.next.is_read = self.command.val().is_read;
        self.commands.write_data.next.is_short = self.command.val().is_short;
        self.commands.read_address.next = bits::<16>(self.piece.q.val().tag);
        self.headers.write.next = self.write.val();
        self.headers.write_address.next = bits::<16>(self.command.val().tag);
        self.headers.write_data.next = self.header.val();
        self.headers.read_address.next = bits::<16>(self.piece.q.val().tag);
        self.node.next = self.commands.read_data.val().command.node;
        self.kept.d.next = self.commands.read_data.val();
        self.run.whole.next = self.kept.q.val().command.span;
        self.run.first.next = bits::<11>(self.piece.q.val().first);
        self.run.last.next = bits::<11>(self.piece.q.val().last);
        self.span.d.next = self.run.span.val();
        self.is_live.d.next = self.usable.val().get_bit(self.piece.q.val().tag);
        self.is_untouched.d.next = !self.touched.val().get_bit(self.piece.q.val().tag);
        self.is_given_up.d.next = self.given_up.val().get_bit(self.piece.q.val().tag);

        self.own_command.next = self.kept.q.val().command;
        self.own_command.next.last = bits::<11>(self.piece.q.val().last);
        self.stripe.next.tag = self.piece.q.val().tag;
        self.stripe.next.command = self.own_command.val();
        self.stripe.next.first = bits::<11>(self.piece.q.val().first);
        self.stripe.next.span = self.span.q.val();
        self.stripe.next.is_read = self.kept.q.val().is_read;
        self.stripe.next.is_short = self.kept.q.val().is_short;
        self.stripe.next.is_moved = self.piece.q.val().is_moved;
        self.stripe.next.history = self.piece.q.val().history;
        self.name.next.node = self.kept.q.val().command.node;
        self.name.next.tag = self.piece.q.val().tag;
        self.visited.next = bits::<64>(true) << self.piece.q.val().tag;

        self.holding.next = 0.into();
        self.up.next = 0.into();
        self.is_absent.next = true;
        self.is_calling.next = true;
        self.is_taken.next = false;
        for i in 0..self.planes.len() {
            dff_setup!(self, clock, assigned[i]);
            clock!(self, clock, path_tables[i]);
            self.update.next = self.paths[i].val();
            self.path_tables[i].write.next = self.update.val().valid;
            self.path_tables[i].write_address.next = bits::<16>(self.update.val().node);
            self.path_tables[i].write_data.next = self.update.val().path;
            self.path_tables[i].read.next = true;
            self.path_tables[i].read_address.next = bits::<16>(self.node.val());
            self.path.next = self.path_tables[i].read_data.val();
            if self.link_up.val().get_bit(i) {
                self.up.next = self.up.val().replace_bit(i, self.path.val().is_up);
                self.is_absent.next = self.is_absent.val() && self.path.val().is_absent;
                self.is_calling.next = self.is_calling.val() && self.path.val().is_calling;
            }
            self.holding.next = self
                .holding
                .val()
                .replace_bit(i, self.assigned[i].q.val().get_bit(self.piece.q.val().tag));
            self.chooser.assigned[i].next = self.assigned[i].q.val();

            self.planes[i].upcoming.next = self.name.val();
            self.planes[i].upcoming_is_read.next = self.kept.q.val().is_read;
            self.planes[i].valid.next = self.choice.q.val().get_bit(i);
            self.planes[i].stripe.next = self.stripe.val();
            self.planes[i].header.next = self.headers.read_data.val();
            self.assigned[i].d.next =
                self.assigned[i].q.val() & self.usable.val() & !self.returning[i].val();
            if self.choice.q.val().get_bit(i) && self.planes[i].ready.val() {
                self.assigned[i].d.next =
                    (self.assigned[i].q.val() | self.visited.val()) & !self.returning[i].val();
            }
            self.is_taken.next = self.is_taken.val()
                || (self.choice.q.val().get_bit(i) && self.planes[i].ready.val());
        }
        self.blocked.d.next = self.holding.val();
        self.chooser.paths.next = self.up.val();
        self.chooser.degraded.next = self.degraded.val();
        self.chooser.blocked.next = self.blocked.q.val();
        self.chooser.taken.next = self.step.q.val() == DispatchStep::Choose;

        self.pieces.ready.next = self.step.q.val() == DispatchStep::Take;
        self.requeued.valid.next = self.step.q.val() == DispatchStep::Requeue;
        self.requeued.data.next = self.piece.q.val();
        self.abandoned.valid.next = self.step.q.val() == DispatchStep::Abandon;
        self.abandoned.data.next = self.piece.q.val().tag;
        self.calls.valid.next = self.step.q.val() == DispatchStep::Call;
        self.calls.data.next.kind = CallKind::Open;
        self.calls.data.next.node = self.kept.q.val().command.node;
        self.calls.data.next.plane = 0.into();
        match self.step.q.val() {
            DispatchStep::Take => {
                self.piece.d.next = self.pieces.data.val();
                if self.pieces.valid.val() {
                    self.step.d.next = DispatchStep::Load;
                }
            }
            DispatchStep::Load => self.step.d.next = DispatchStep::Choose,
            DispatchStep::Choose => {
                self.waited.d.next = 0.into();
                if !self.is_live.q.val() {
                    self.step.d.next = DispatchStep::Take;
                } else if self.is_given_up.q.val()
                    || (self.is_absent.val()
                        && self.is_untouched.q.val()
                        && !self.blocked.q.val().any())
                {
                    self.step.d.next = DispatchStep::Abandon;
                } else if self.chooser.choice.val().any() {
                    self.choice.d.next = self.chooser.choice.val();
                    self.step.d.next = DispatchStep::Offer;
                } else if !self.up.val().any() && !self.is_calling.val() {
                    self.step.d.next = DispatchStep::Call;
                } else {
                    self.step.d.next = DispatchStep::Requeue;
                }
            }
            DispatchStep::Offer => {
                self.waited.d.next = self.waited.q.val() + 1;
                if self.is_taken.val() {
                    self.choice.d.next = 0.into();
                    self.step.d.next = DispatchStep::Take;
                } else if self.waited.q.val().get_bit(OFFER_EXPONENT) {
                    self.choice.d.next = 0.into();
                    self.step.d.next = DispatchStep::Requeue;
                }
            }
            DispatchStep::Call => {
                if self.calls.ready.val() {
                    self.step.d.next = DispatchStep::Requeue;
                }
            }
            DispatchStep::Requeue => {
                if self.requeued.ready.val() {
                    self.step.d.next = DispatchStep::Take;
                }
            }
            DispatchStep::Abandon => {
                if self.abandoned.ready.val() {
                    self.step.d.next = DispatchStep::Take;
                }
            }
        }
        if self.reset.val() {
            self.step.d.next = DispatchStep::Take;
            self.choice.d.next = 0.into();
        }
    }
}
