//! Learning and ageing.

use crate::Config;
use crate::common::Ram;
use crate::common::many;
use crate::prelude::*;

constants! {
    /// The exponent of the ageing period that 0 stands for, 220 s at 10G; the least, and the most.
    DEFAULT_AGEING = 35;
    LEAST_AGEING = 8;
    MOST_AGEING = 47;
    /// An address is forgotten when this many periods have begun since it was seen.
    pub(super) LIFE_PERIODS = 2;
    /// The turns of the sweep, which come after the ports': it reads, judges and writes.
    SWEEP_TURNS = 3;
}

layout! {
    /// The period in which an address was last seen.
    pub struct Stamp {
        period: Word<8>,
        is_used: bool,
    }

    /// Where an address was last seen.
    pub struct Station {
        address: Word<48>,
        port: Word<4>,
        stamp: Stamp,
    }

    /// What is to be written to a cell of the table.
    pub struct TableUpdate {
        station: Station,
        cell: Word<12>,
    }
}

/// Writes every port's copy of the address table: each port's update in its turn, and then one step of
/// a sweep that clears forgotten addresses before their stamps come round again.
///
/// A reset moves the time on instead of clearing the table, so the bridge learns from its first frame.
///
/// Latency: a port's turn comes every `ports` + 3 cycles, and its update is written a cycle later.
#[derive(Default, LogicBlock, Settle)]
pub struct Addresses {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub ageing: Signal<In, Word<6>>,
    /// An update is taken in its port's `turn`.
    pub table_updates_valid: Vec<Signal<In, bool>>,
    pub table_updates: Vec<Signal<In, TableUpdate>>,
    pub turn: Signal<Out, Word<19>>,
    pub now: Signal<Out, Word<8>>,
    pub write: Signal<Out, bool>,
    pub written: Signal<Out, TableUpdate>,
    stamps: Ram<Stamp>,
    turns: Reg<Word<19>>,
    cycles: Reg<Word<48>>,
    exponent: Reg<Word<6>>,
    /// The bit of `cycles` that `exponent` names, and the same a cycle earlier.
    phases: Reg<Word<2>>,
    period: Reg<Word<8>>,
    was_reset: Reg<bool>,
    sweep: Reg<Word<12>>,
    swept: Reg<Stamp>,
    overtaken: Reg<Word<2>>,
    writing: Reg<bool>,
    table_update: Reg<TableUpdate>,
    ports: Param<Word<5>>,
    chosen: Signal<Local, TableUpdate>,
    sweeping: Signal<Local, Word<3>>,
    age: Signal<Local, Word<8>>,
}

impl Addresses {
    pub fn new(config: &Config) -> Self {
        Self {
            table_updates_valid: many(config.ports),
            table_updates: many(config.ports),
            stamps: Ram::new(config.bridge_addresses),
            turns: Reg::narrow(config.ports + SWEEP_TURNS),
            sweep: Reg::narrow(clog2(config.bridge_addresses)),
            ports: Param::new(config.ports),
            ..Self::default()
        }
    }
}

impl Logic for Addresses {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, turns, cycles, exponent, phases, period, was_reset);
        dff_setup!(self, clock, sweep, swept, overtaken, writing, table_update);
        clock!(self, clock, stamps);
        self.exponent.d.next = self.ageing.val();
        if !self.ageing.val().any() {
            self.exponent.d.next = DEFAULT_AGEING.into();
        } else if self.ageing.val() < LEAST_AGEING {
            self.exponent.d.next = LEAST_AGEING.into();
        } else if self.ageing.val() > MOST_AGEING {
            self.exponent.d.next = MOST_AGEING.into();
        }
        self.cycles.d.next = self.cycles.q.val() + 1;
        self.phases.d.next = (self.phases.q.val() << 1)
            | bits::<2>(self.cycles.q.val().get_bit(self.exponent.q.val()));
        self.period.d.next = self.period.q.val() + self.phases.q.val().xor();
        self.now.next = self.period.q.val();

        self.turn.next = self.turns.q.val();
        self.sweeping.next = self.turns.q.val().get_bits::<3>(self.ports.val());
        self.turns.d.next =
            (self.turns.q.val() << 1) | bits::<19>(self.sweeping.val().get_bit(SWEEP_TURNS - 1));
        self.chosen.next = 0.into();
        self.chosen.next.cell = self.sweep.q.val();
        self.writing.d.next = false;
        for port in 0..self.table_updates.len() {
            if self.turns.q.val().get_bit(port) {
                self.chosen.next = self.table_updates[port].val();
                self.writing.d.next = self.table_updates_valid[port].val();
            }
        }
        self.table_update.d.next = self.chosen.val();
        self.write.next = self.writing.q.val();
        self.written.next = self.table_update.q.val();
        self.stamps.write.next = self.writing.q.val();
        self.stamps.write_address.next = bits::<16>(self.table_update.q.val().cell);
        self.stamps.write_data.next = self.table_update.q.val().station.stamp;

        // The last port's update is written as the sweep reads. If it is for that cell, the cell is skipped.
        self.stamps.read.next = true;
        self.stamps.read_address.next = bits::<16>(self.sweep.q.val());
        self.swept.d.next = self.stamps.read_data.val();
        self.age.next = self.period.q.val() - self.swept.q.val().period;
        if self.sweeping.val().get_bit(SWEEP_TURNS - 1) {
            self.writing.d.next = !self.overtaken.q.val().get_bit(1)
                && self.swept.q.val().is_used
                && self.age.val() >= LIFE_PERIODS;
            self.sweep.d.next = self.sweep.q.val() + 1;
        }
        self.overtaken.d.next = (self.overtaken.q.val() << 1)
            | bits::<2>(
                self.writing.q.val() && self.table_update.q.val().cell == self.sweep.q.val(),
            );

        self.was_reset.d.next = self.reset.val();
        if self.reset.val() {
            self.writing.d.next = false;
            self.turns.d.next = 1.into();
            self.cycles.d.next = 0.into();
            self.phases.d.next = 0.into();
            self.period.d.next = self.period.q.val();
            if !self.was_reset.q.val() {
                self.period.d.next = self.period.q.val() + LIFE_PERIODS;
            }
        }
    }
}
