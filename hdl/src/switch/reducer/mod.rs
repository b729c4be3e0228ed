//! Reductions in the switch. `docs/guide/reductions.md` describes them.

mod buffer;
mod float;
mod group;
mod group_round;
mod integer;
mod member_context;
mod operand;
mod port;
mod port_round;
mod sequencer;
mod stage;

pub use float::FloatAdder;
pub use group::GroupPins;
pub use group_round::GroupRound;
pub use port_round::PortRound;

use crate::Config;
use crate::common::many;
use crate::link::reduction::Tap;
use crate::prelude::*;
use group::Group;
use member_context::Membership;
use port::ReducerPort;
use sequencer::{Batch, Sequencer};
use stage::Stage;

bus! {
    /// The reducer's events, with a bit for each port.
    pub struct ReducerPins {
        /// A contribution came damaged; a chunk of a result is being sent again.
        stat_crc_errors: Out = Word<32>,
        stat_retransmissions: Out = Word<32>,
    }
}

/// Combines the vectors of each group's members, and sends each of them the result. All groups share
/// one chain, which passes the ports in rising order, so the order of arrival changes no bit.
///
/// Latency: the /MS/ of a result leaves 4 cycles for each port, and 4 more, after the /MT/ of the last
/// contribution has come. One word of every member a cycle. Back-pressure: by grants, in both directions.
#[derive(Default, LogicBlock, Settle)]
pub struct Reducer {
    pub clk: Signal<In, Clock>,
    pub rst: Signal<In, bool>,
    pub group: Vec<GroupPins>,
    pub pins: ReducerPins,
    pub tap: Vec<Tap>,
    port: Vec<ReducerPort>,
    control: Vec<Group>,
    sequencer: Sequencer,
    /// One for each port but the first.
    stage: Vec<Stage>,
}

impl Reducer {
    /// A reducer for the `ports` and the `groups` of `config`.
    ///
    /// # Panics
    /// If that has no groups.
    pub fn new(config: &Config) -> Self {
        assert!(config.groups > 0, "a reducer needs `groups`");
        Self {
            group: many(config.groups),
            tap: many(config.ports),
            port: (0..config.ports).map(|_| ReducerPort::new(config)).collect(),
            control: (0..config.groups).map(|_| Group::new(config)).collect(),
            sequencer: Sequencer::new(config),
            stage: (1..config.ports).map(|_| Stage::new()).collect(),
            ..Self::default()
        }
    }
}

impl Logic for Reducer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clk, sequencer);
        self.sequencer.reset.next = self.rst.val();
        self.pins.stat_crc_errors.next = 0.into();
        self.pins.stat_retransmissions.next = 0.into();
        for p in 0..self.port.len() {
            clock!(self, clk, port[p]);
            self.port[p].reset.next = self.rst.val();
            Tap::link(&mut self.tap[p], &mut self.port[p].tap);
            self.pins.stat_crc_errors.next =
                self.pins.stat_crc_errors.val().replace_bit(p, self.port[p].tap.crc_error.val());
            self.pins.stat_retransmissions.next =
                self.pins.stat_retransmissions.val().replace_bit(p, self.port[p].tap.repeats.val());
        }
        for g in 0..self.control.len() {
            clock!(self, clk, control[g]);
            self.control[g].reset.next = self.rst.val();
            self.control[g].number.next = g.into();
            GroupPins::link(&mut self.group[g], &mut self.control[g].pins);
            Source::<Batch>::join(&mut self.control[g].batch, &mut self.sequencer.batches[g]);
            for p in 0..self.port.len() {
                Membership::join(&mut self.port[p].contexts[g], &mut self.control[g].contexts[p]);
            }
        }

        // The chain.
        self.port[0].step.next = self.sequencer.step.val();
        self.port[1].step.next = self.sequencer.step.val();
        self.stage[0].step.next = self.sequencer.step.val();
        self.stage[0].partial.next = self.port[0].operand.val();
        for s in 1..self.stage.len() {
            self.port[s + 1].step.next = self.stage[s - 1].next_step.val();
            self.stage[s].step.next = self.stage[s - 1].next_step.val();
            self.stage[s].partial.next = self.stage[s - 1].result.val();
        }
        for s in 0..self.stage.len() {
            clock!(self, clk, stage[s]);
            self.stage[s].reset.next = self.rst.val();
            self.stage[s].operand.next = self.port[s + 1].operand.val();
        }
        for last in (self.stage.len() - 1)..self.stage.len() {
            for p in 0..self.port.len() {
                self.port[p].result_step.next = self.stage[last].result_step.val();
                self.port[p].result.next = self.stage[last].result.val();
            }
            for g in 0..self.control.len() {
                self.control[g].landing.next = self.stage[last].next_step.val();
                self.control[g].leaving.next = self.stage[last].result_step.val();
            }
        }
    }
}
