//! Where a frame goes.

use super::addresses::{LIFE_PERIODS, Stamp, Station, TableUpdate};
use crate::Config;
use crate::common::{Crc, Ram};
use crate::prelude::*;
use crate::wire::SHORT_POLYNOMIAL;

constants! {
    /// 01:80:C2:00:00:00, first byte lowest. It and the next 15 addresses never cross a bridge.
    LINK_LOCAL = 0x00C2_8001;
    LINK_LOCAL_MASK = 0xF0FF_FFFF_FFFF;
    /// The bit of an address that makes it a group's.
    GROUP_BIT = 0;
    /// Cycles from `addressed` until the destination's first cell is read, compared and judged. Its
    /// second cell follows a cycle later, and then the source's two.
    READ_STEP = 1;
    COMPARE_STEP = 3;
    JUDGE_STEP = 4;
    WAYS = 2;
}

/// One port's copy of the address table, in which an address has two cells to choose from.
///
/// A frame goes to the port on which its destination was last seen, and nowhere if that is the port
/// that it came from. If there is none, or that port is dark, it goes to all others. A good frame's
/// source is learned; if both its cells are in use, they give way in turn. A frame whose
/// source is a group address goes nowhere, and is `refused`.
///
/// Latency: 7 cycles from `addressed` to `ports`, and 8 until `is_good` may come.
#[derive(Default, LogicBlock, Settle)]
pub struct Lookup {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub links: Signal<In, Word<16>>,
    pub addressed: Signal<In, bool>,
    pub destination: Signal<In, Word<48>>,
    pub source: Signal<In, Word<48>>,
    pub ports: Signal<Out, Word<16>>,
    pub is_good: Signal<In, bool>,
    pub refused: Signal<Out, bool>,
    pub table_update: Signal<Out, TableUpdate>,
    pub table_update_valid: Signal<Out, bool>,
    pub table_update_taken: Signal<In, bool>,
    pub now: Signal<In, Word<8>>,
    pub write: Signal<In, bool>,
    pub written: Signal<In, TableUpdate>,
    stations: Ram<Station>,
    hash: Crc<16, 48>,
    /// Bit N is set N + 1 cycles after `addressed`.
    steps: Reg<Word<8>>,
    bucket: Reg<Word<11>>,
    key: Reg<Word<48>>,
    /// The cell that is being read is being written, and the same a cycle later.
    collides: Reg<bool>,
    just_written: Reg<Station>,
    station: Reg<Station>,
    /// Of the cell that was compared in the last cycle.
    is_live: Reg<bool>,
    matches: Reg<bool>,
    its_port: Reg<Word<4>>,
    /// Of the first cell of the two.
    first_is_live: Reg<bool>,
    first_hit: Reg<bool>,
    first_port: Reg<Word<4>>,
    found: Reg<Word<16>>,
    is_local: Reg<bool>,
    chosen: Reg<Word<16>>,
    way: Reg<bool>,
    victim: Reg<bool>,
    pending: Reg<TableUpdate>,
    has_table_update: Reg<bool>,
    port: Param<Word<4>>,
    others: Param<Word<16>>,
    cells: Param<Word<12>>,
    step: Signal<Local, Word<9>>,
    cell: Signal<Local, Word<12>>,
    age: Signal<Local, Word<8>>,
    hit: Signal<Local, bool>,
    stamp: Signal<Local, Stamp>,
    sender: Signal<Local, Station>,
}

impl Lookup {
    pub fn new(config: &Config, port: usize) -> Self {
        let [found, chosen] = [config.ports; 2].map(Reg::narrow);
        Self {
            stations: Ram::new(config.bridge_addresses),
            hash: Crc::new(SHORT_POLYNOMIAL),
            bucket: Reg::narrow(clog2(config.bridge_addresses / WAYS)),
            found,
            chosen,
            port: Param::new(port),
            others: Param::new(Word::ones(config.ports).replace_bit(port, false)),
            cells: Param::new(config.bridge_addresses - 1),
            ..Self::default()
        }
    }
}

impl Logic for Lookup {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, steps, bucket, key, collides, just_written, station);
        dff_setup!(self, clock, is_live, matches, its_port, first_is_live, first_hit, first_port);
        dff_setup!(self, clock, found, is_local, chosen, way, victim, pending, has_table_update);
        clock!(self, clock, stations);
        self.step.next = (bits::<9>(self.steps.q.val()) << 1) | bits::<9>(self.addressed.val());
        self.steps.d.next = self.step.val().get_bits::<8>(0);
        if self.addressed.val() {
            // A runt may have begun a search that is still under way.
            self.steps.d.next = 1.into();
        }

        self.hash.state.next = 0.into();
        self.hash.data.next = self.source.val();
        if self.addressed.val() {
            self.hash.data.next = self.destination.val();
        }
        if self.addressed.val() || self.step.val().get_bit(WAYS) {
            self.bucket.d.next = self.hash.result.val().get_bits::<11>(0);
        }
        self.cell.next = (bits::<12>(self.bucket.q.val()) << 1)
            | bits::<12>(
                self.step.val().get_bit(READ_STEP + 1)
                    || self.step.val().get_bit(READ_STEP + WAYS + 1),
            );
        self.stations.read.next = true;
        self.stations.read_address.next = bits::<16>(self.cell.val());
        self.stations.write.next = self.write.val();
        self.stations.write_address.next = bits::<16>(self.written.val().cell);
        self.stations.write_data.next = self.written.val().station;
        self.collides.d.next =
            self.write.val() && (self.written.val().cell & self.cells.val()) == self.cell.val();
        self.just_written.d.next = self.written.val().station;
        self.station.d.next = self.stations.read_data.val();
        if self.collides.q.val() {
            self.station.d.next = self.just_written.q.val();
        }

        if self.step.val().get_bit(COMPARE_STEP - 1) {
            self.key.d.next = self.destination.val();
        } else if self.step.val().get_bit(COMPARE_STEP + WAYS - 1) {
            self.key.d.next = self.source.val();
            self.is_local.d.next = (self.key.q.val() & LINK_LOCAL_MASK) == LINK_LOCAL;
        }
        self.age.next = self.now.val() - self.station.q.val().stamp.period;
        self.is_live.d.next = self.station.q.val().stamp.is_used && self.age.val() < LIFE_PERIODS;
        self.matches.d.next = self.station.q.val().address == self.key.q.val();
        self.its_port.d.next = self.station.q.val().port;
        self.hit.next = self.is_live.q.val() && self.matches.q.val();
        self.first_is_live.d.next = self.is_live.q.val();
        self.first_hit.d.next = self.hit.val();
        self.first_port.d.next = self.its_port.q.val();

        if self.step.val().get_bit(JUDGE_STEP + 1) {
            self.found.d.next = bits::<16>(self.hit.val()) << self.its_port.q.val();
            if self.first_hit.q.val() {
                self.found.d.next = bits::<16>(true) << self.first_port.q.val();
            }
        }
        if self.step.val().get_bit(JUDGE_STEP + WAYS) {
            self.chosen.d.next = self.links.val() & self.others.val();
            if self.is_local.q.val() || self.key.q.val().get_bit(GROUP_BIT) {
                self.chosen.d.next = 0.into();
            } else if (self.found.q.val() & self.links.val()).any() {
                self.chosen.d.next = self.found.q.val() & self.others.val();
            }
        }
        self.ports.next = self.chosen.q.val();

        if self.step.val().get_bit(JUDGE_STEP + WAYS + 1) {
            if self.first_hit.q.val() || self.hit.val() {
                self.way.d.next = !self.first_hit.q.val();
            } else if self.first_is_live.q.val() && self.is_live.q.val() {
                self.way.d.next = self.victim.q.val();
                self.victim.d.next = !self.victim.q.val();
            } else {
                self.way.d.next = self.first_is_live.q.val();
            }
        }
        self.stamp.next.period = self.now.val();
        self.stamp.next.is_used = true;
        self.sender.next.address = self.key.q.val();
        self.sender.next.port = self.port.val();
        self.sender.next.stamp = self.stamp.val();
        self.table_update.next = self.pending.q.val();
        self.table_update_valid.next = self.has_table_update.q.val();
        self.refused.next = self.is_good.val() && self.key.q.val().get_bit(GROUP_BIT);
        if self.is_good.val() && !self.key.q.val().get_bit(GROUP_BIT) {
            self.has_table_update.d.next = true;
            self.pending.d.next.station = self.sender.val();
            self.pending.d.next.cell =
                (bits::<12>(self.bucket.q.val()) << 1) | bits::<12>(self.way.q.val());
        } else if self.table_update_taken.val() {
            self.has_table_update.d.next = false;
        }
        if self.reset.val() {
            self.has_table_update.d.next = false;
        }
    }
}
