//! Reductions in the switch. `docs/guide/reductions.md` describes them.

mod buffer;
mod desk;
mod float;
mod group;
mod group_round;
mod integer;
mod launcher;
mod operand;
mod port_round;
mod seat;
mod stage;

pub use float::FloatAdder;
pub use group::GroupPins;
pub use group_round::GroupRound;
pub use port_round::PortRound;

use crate::Config;
use crate::common::many;
use crate::link::reduction::Tap;
use crate::prelude::*;
use desk::Desk;
use group::Group;
use launcher::{Batch, Launcher};
use seat::Seating;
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
    desk: Vec<Desk>,
    chair: Vec<Group>,
    launcher: Launcher,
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
            desk: (0..config.ports).map(|_| Desk::new(config)).collect(),
            chair: (0..config.groups).map(|_| Group::new(config)).collect(),
            launcher: Launcher::new(config),
            stage: (1..config.ports).map(|_| Stage::new()).collect(),
            ..Self::default()
        }
    }
}

impl Logic for Reducer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clk, launcher);
        self.launcher.reset.next = self.rst.val();
        self.pins.stat_crc_errors.next = 0.into();
        self.pins.stat_retransmissions.next = 0.into();
        for p in 0..self.desk.len() {
            clock!(self, clk, desk[p]);
            self.desk[p].reset.next = self.rst.val();
            Tap::link(&mut self.tap[p], &mut self.desk[p].tap);
            self.pins.stat_crc_errors.next =
                self.pins.stat_crc_errors.val().replace_bit(p, self.desk[p].tap.crc_error.val());
            self.pins.stat_retransmissions.next =
                self.pins.stat_retransmissions.val().replace_bit(p, self.desk[p].tap.repeats.val());
        }
        for g in 0..self.chair.len() {
            clock!(self, clk, chair[g]);
            self.chair[g].reset.next = self.rst.val();
            self.chair[g].number.next = g.into();
            GroupPins::link(&mut self.group[g], &mut self.chair[g].pins);
            Source::<Batch>::join(&mut self.chair[g].batch, &mut self.launcher.batches[g]);
            for p in 0..self.desk.len() {
                Seating::join(&mut self.desk[p].seats[g], &mut self.chair[g].seats[p]);
            }
        }

        // The chain.
        self.desk[0].step.next = self.launcher.step.val();
        self.desk[1].step.next = self.launcher.step.val();
        self.stage[0].step.next = self.launcher.step.val();
        self.stage[0].partial.next = self.desk[0].operand.val();
        for s in 1..self.stage.len() {
            self.desk[s + 1].step.next = self.stage[s - 1].next_step.val();
            self.stage[s].step.next = self.stage[s - 1].next_step.val();
            self.stage[s].partial.next = self.stage[s - 1].result.val();
        }
        for s in 0..self.stage.len() {
            clock!(self, clk, stage[s]);
            self.stage[s].reset.next = self.rst.val();
            self.stage[s].operand.next = self.desk[s + 1].operand.val();
        }
        for last in (self.stage.len() - 1)..self.stage.len() {
            for p in 0..self.desk.len() {
                self.desk[p].result_step.next = self.stage[last].result_step.val();
                self.desk[p].result.next = self.stage[last].result.val();
            }
            for g in 0..self.chair.len() {
                self.chair[g].landing.next = self.stage[last].next_step.val();
                self.chair[g].leaving.next = self.stage[last].result_step.val();
            }
        }
    }
}
