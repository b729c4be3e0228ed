//! The target's side of reflect: guard a range, read it back, ask the application, send the verdict.

mod digester;
mod guard;
mod guards;
mod read_back;
mod verdicts;

pub use digester::Digester;
pub use guard::Guard;

use super::records::{Answer, GuardingSink, Query, Reads};
use crate::Config;
use crate::node::ports::ApplicationPort;
use crate::prelude::*;
use guards::{GuardView, Guards};
use read_back::ReadBack;
use verdicts::Verdicts;

/// The reflect capability, for all planes. It is a client of the first one's read engine, and holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct Reflector {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub planes: GuardingSink,
    pub reads: Reads,
    pub app: ApplicationPort,
    pub answers: Source<Answer>,
    pub has_upcoming: Signal<Out, bool>,
    /// Whether a verdict is still to go to the operation, or the node, of the query of the cycle before.
    pub query: Signal<In, Query>,
    pub is_owed: Signal<Out, bool>,
    guards: Guards,
    read_back: ReadBack,
    digester: Digester,
    verdicts: Verdicts,
}

impl Reflector {
    pub fn new(config: &Config) -> Self {
        Self {
            guards: Guards::new(config),
            read_back: ReadBack::new(config),
            digester: Digester::new(config),
            verdicts: Verdicts::new(config),
            ..Self::default()
        }
    }
}

impl Logic for Reflector {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, guards, read_back, digester, verdicts);
        self.guards.reset.next = self.reset.val();
        self.guards.tick.next = self.tick.val();
        GuardingSink::link(&mut self.planes, &mut self.guards.planes);
        ApplicationPort::link(&mut self.app, &mut self.guards.app);
        self.guards.checked.next = self.read_back.checked.val();
        self.guards.is_equal.next = self.digester.equal.val();
        self.guards.has_failed.next = self.read_back.has_failed.val();
        self.guards.reporting.next = self.verdicts.reporting.val();
        self.guards.reported.next = self.verdicts.reported.val();
        self.guards.query.next = self.query.val();
        self.is_owed.next = self.guards.is_owed.val();

        self.read_back.reset.next = self.reset.val();
        GuardView::join(&mut self.guards.view, &mut self.read_back.view);
        Reads::link(&mut self.reads, &mut self.read_back.reads);
        self.read_back.placing.next = self.planes.digesting.val();
        self.read_back.compared.next = self.digester.compared.val();

        self.digester.placing.next = self.planes.digesting.val();
        self.digester.placed_valid.next = self.planes.word_valid.val();
        self.digester.placed.next = self.planes.word.val();
        self.digester.read_valid.next = self.read_back.word_valid.val();
        self.digester.read.next = self.read_back.word.val();
        self.digester.compare.next = self.read_back.compare.val();
        self.digester.asked.next = self.verdicts.index.val();

        self.verdicts.reset.next = self.reset.val();
        GuardView::join(&mut self.guards.view, &mut self.verdicts.view);
        self.verdicts.reading.next = self.read_back.reading.val();
        self.verdicts.decision.next = self.guards.decision.val();
        self.verdicts.expected.next = self.digester.expectation.val();
        self.verdicts.actual.next = self.digester.actual.val();
        self.has_upcoming.next = self.verdicts.is_upcoming.val();
        Source::<Answer>::link(&mut self.answers, &mut self.verdicts.out);
    }
}
