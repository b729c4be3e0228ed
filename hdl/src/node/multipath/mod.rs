//! Several planes. `docs/guide/planes.md` describes how a node uses them.

mod chooser;
mod dispatcher;
mod health;
mod merger;
mod splitter;

pub use chooser::Chooser;
pub use dispatcher::Dispatcher;
pub use merger::Merger;
pub use splitter::{Piece, Splitter};

use super::initiator::{PathUpdate, Report, Stripes, StripesSink};
use super::records::Completion;
use super::transport::Call;
use crate::Config;
use crate::common::{Fifo, Gather, Merge, Pulses, many};
use crate::prelude::*;
use health::PathHealth;

bus! {
    /// What a plane tells the striper, from the striper's side.
    pub struct PlaneNews {
        paths: In = PathUpdate,
        /// A stripe has been finished by an answer; a chunk has been answered; some have been lost.
        finish_valid: In = bool,
        finish: In = Completion,
        gained: In = bool,
        gained_node: In = Word<10>,
        lost: In = bool,
        lost_node: In = Word<10>,
    }
}

constants! {
    /// What joins the queue of stripes, most urgent first.
    RETURNED_PIECES = 0;
    REQUEUED_PIECES = 1;
    NEW_PIECES = 2;
}

/// The multipath capability, as a stage between the commands and the planes. It holds only wiring.
///
/// Latency: 3 cycles for a command of one stripe that finds none waiting, and 3 for its completion.
#[derive(Default, LogicBlock, Settle)]
pub struct Striper {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub commands: StripesSink,
    pub usable: Signal<In, Word<64>>,
    pub link_up: Signal<In, Word<4>>,
    /// One of each for each plane.
    pub stripes: Vec<Stripes>,
    pub news: Vec<PlaneNews>,
    pub reports: Vec<Sink<Report>>,
    pub calls: Source<Call>,
    pub finish_valid: Signal<Out, bool>,
    pub finish: Signal<Out, Completion>,
    pub path_left: Signal<Out, bool>,
    pub path_returned: Signal<Out, bool>,
    pub stripe_moved: Signal<Out, bool>,
    splitter: Splitter,
    joining: Merge<Piece>,
    queue: Fifo<Piece>,
    dispatcher: Dispatcher,
    health: Vec<PathHealth>,
    gather: Gather<Report>,
    merger: Merger,
    leaves: Pulses,
    returns: Pulses,
    report: Signal<Local, Report>,
    completion: Signal<Local, Completion>,
    degraded: Signal<Local, Word<4>>,
    left: Signal<Local, Word<4>>,
    returned: Signal<Local, Word<4>>,
    /// A new stripe goes straight to the dispatcher.
    bypasses: Signal<Local, bool>,
}

impl Striper {
    pub fn new(config: &Config) -> Self {
        let planes = config.planes;
        Self {
            stripes: many(planes),
            news: many(planes),
            reports: many(planes),
            splitter: Splitter::new(config),
            joining: Merge::new(NEW_PIECES + 1),
            queue: Fifo::new(config.tags * planes),
            dispatcher: Dispatcher::new(config),
            health: (0..planes).map(|_| PathHealth::new(config)).collect(),
            gather: Gather::new(planes, config.tags),
            merger: Merger::new(config),
            leaves: Pulses::new(planes),
            returns: Pulses::new(planes),
            ..Self::default()
        }
    }
}

impl Logic for Striper {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, splitter, joining, queue, dispatcher, gather, merger, leaves, returns);
        self.splitter.reset.next = self.reset.val();
        StripesSink::link(&mut self.commands, &mut self.splitter.commands);
        self.bypasses.next = self.dispatcher.pieces.ready.val() && !self.queue.out.valid.val();
        self.joining.reset.next = self.reset.val();
        Source::<Piece>::join(&mut self.merger.returned, &mut self.joining.inputs[RETURNED_PIECES]);
        Source::<Piece>::join(
            &mut self.dispatcher.requeued,
            &mut self.joining.inputs[REQUEUED_PIECES],
        );
        self.joining.inputs[NEW_PIECES].valid.next =
            self.splitter.pieces.valid.val() && !self.bypasses.val();
        self.joining.inputs[NEW_PIECES].data.next = self.splitter.pieces.data.val();
        self.splitter.pieces.ready.next =
            self.bypasses.val() || self.joining.inputs[NEW_PIECES].ready.val();
        self.joining.out.ready.next = true;
        self.queue.reset.next = self.reset.val();
        self.queue.push.next = self.joining.out.valid.val();
        self.queue.push_data.next = self.joining.out.data.val();
        self.queue.out.ready.next = self.dispatcher.pieces.ready.val();

        self.dispatcher.reset.next = self.reset.val();
        self.dispatcher.write.next = self.commands.valid.val();
        self.dispatcher.command.next = self.commands.stripe.val();
        self.dispatcher.header.next = self.commands.header.val();
        self.dispatcher.pieces.valid.next =
            self.queue.out.valid.val() || self.splitter.pieces.valid.val();
        if self.queue.out.valid.val() {
            self.dispatcher.pieces.data.next = self.queue.out.data.val();
        } else {
            self.dispatcher.pieces.data.next = self.splitter.pieces.data.val();
        }
        Source::<Call>::link(&mut self.calls, &mut self.dispatcher.calls);
        self.dispatcher.usable.next = self.usable.val();
        self.dispatcher.touched.next = self.merger.touched.val();
        self.dispatcher.given_up.next = self.merger.given_up.val();
        self.dispatcher.link_up.next = self.link_up.val();

        self.degraded.next = 0.into();
        self.left.next = 0.into();
        self.returned.next = 0.into();
        for i in 0..self.health.len() {
            clock!(self, clock, health[i]);
            self.dispatcher.paths[i].next = self.news[i].paths.val();
            self.dispatcher.returning[i].next = self.merger.returning[i].val();
            Stripes::link(&mut self.stripes[i], &mut self.dispatcher.planes[i]);
            self.health[i].gained.next = self.news[i].gained.val();
            self.health[i].gained_node.next = self.news[i].gained_node.val();
            self.health[i].lost.next = self.news[i].lost.val();
            self.health[i].lost_node.next = self.news[i].lost_node.val();
            self.health[i].node.next = self.dispatcher.node.val();
            self.degraded.next =
                self.degraded.val().replace_bit(i, self.health[i].is_degraded.val());
            self.left.next = self.left.val().replace_bit(i, self.health[i].left.val());
            self.returned.next = self.returned.val().replace_bit(i, self.health[i].returned.val());

            self.completion.next = self.news[i].finish.val();
            self.report.next = self.reports[i].data.val();
            if self.news[i].finish_valid.val() {
                self.report.next.tag = self.completion.val().tag;
                self.report.next.has_status = true;
                self.report.next.status = self.completion.val().status;
                self.report.next.is_returned = false;
            }
            self.reports[i].ready.next = !self.news[i].finish_valid.val();
            self.gather.push[i].next =
                self.news[i].finish_valid.val() || self.reports[i].valid.val();
            self.gather.push_data[i].next = self.report.val();
        }
        self.dispatcher.degraded.next = self.degraded.val();
        self.leaves.reset.next = self.reset.val();
        self.leaves.events.next = self.left.val();
        self.path_left.next = self.leaves.out.val();
        self.returns.reset.next = self.reset.val();
        self.returns.events.next = self.returned.val();
        self.path_returned.next = self.returns.out.val();

        self.gather.reset.next = self.reset.val();
        self.merger.reset.next = self.reset.val();
        self.merger.split.next.valid = self.splitter.pieces.valid.val();
        self.merger.split.next.tag = self.commands.stripe.val().tag;
        self.merger.earlier.next = self.splitter.earlier.val();
        self.merger.usable.next = self.usable.val();
        Source::<Report>::join(&mut self.gather.out, &mut self.merger.reports);
        self.merger.origin.next = self.gather.origin.val();
        Source::<Word<6>>::join(&mut self.dispatcher.abandoned, &mut self.merger.abandoned);
        self.stripe_moved.next = self.merger.has_moved.val();
        self.finish_valid.next = self.merger.finish_valid.val();
        self.finish.next = self.merger.finish.val();
    }
}
