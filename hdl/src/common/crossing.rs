//! The queue between two clocks of nearly the same rate.

use super::{Synchroniser, Table};
use crate::prelude::*;

constants! {
    CROSSING_DEPTH = 16;
    /// The writer sees a value leave 4 cycles after it entered, or 5 if the edges coincide.
    CROSSING_CROWDED = 6;
    /// It takes 2 more cycles to stop.
    CROSSING_FULL = 12;
    /// The bit of the writer's cycle count that shows its clock to be running.
    HEARTBEAT_BIT = 2;
    /// The reader gives that clock up after 2 to this power cycles without a beat.
    SILENCE_EXPONENT = 4;
}

layout! {
    /// What the writer tells the reader. Pointers are Gray codes.
    struct Written {
        pointer: Word<4>,
        offered: bool,
        heartbeat: bool,
    }

    /// What the reader tells the writer.
    struct Taken {
        pointer: Word<4>,
        /// Follows `offered`, which changes only while the two agree. An offer withdrawn sooner
        /// would leave its answer on the way, to be taken for the next offer's.
        accepted: bool,
        restart: bool,
    }
}

/// Carries a stream into another clock's domain, whose reader takes each value as soon as it can.
///
/// No pointer is ever reset, so neither side can disturb the other. Instead the crossing *closes*
/// when `source_good` falls, when it overflows, on `reset`, and when the writer's clock stops. What
/// it holds is then discarded, and it opens again once both sides have seen that it was closed.
///
/// Latency: a value is shown 1 to 2 cycles after the edge that writes it. Back-pressure: none; the
/// writer leaves values out while `crowded` is high. The clocks are within a factor of two.
#[derive(LogicBlock)]
pub struct Crossing<T: Synth> {
    pub source_clock: Signal<In, Clock>,
    pub source_good: Signal<In, bool>,
    pub push: Signal<In, bool>,
    pub push_data: Signal<In, T>,
    /// Two values or more are waiting, beyond those that are on their way.
    pub crowded: Signal<Out, bool>,
    /// The reader was reset, or has missed the writer's clock.
    pub source_reset: Signal<Out, bool>,
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub open: Signal<Out, bool>,
    /// The writer's clock is running.
    pub alive: Signal<Out, bool>,
    pub valid: Signal<Out, bool>,
    pub data: Signal<Out, T>,
    slots: Table<T>,
    into_clk: Synchroniser<Written>,
    into_rx_clk: Synchroniser<Taken>,
    writer: Writer,
    reader: Reader,
}

impl<T: Synth> Default for Crossing<T> {
    fn default() -> Self {
        let (source_clock, source_good, push, push_data, crowded, source_reset) =
            Default::default();
        let (clock, reset, open, alive, valid, data) = Default::default();
        let (into_clk, into_rx_clk, writer, reader) = Default::default();
        Self {
            source_clock,
            source_good,
            push,
            push_data,
            crowded,
            source_reset,
            clock,
            reset,
            open,
            alive,
            valid,
            data,
            slots: Table::new(CROSSING_DEPTH),
            into_clk,
            into_rx_clk,
            writer,
            reader,
        }
    }
}

impl<T: Synth> Logic for Crossing<T> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, source_clock, writer, slots, into_rx_clk);
        self.writer.good.next = self.source_good.val();
        self.writer.push.next = self.push.val();
        self.writer.taken.next = self.into_rx_clk.native.val();
        self.crowded.next = self.writer.crowded.val();
        self.source_reset.next = self.into_rx_clk.native.val().restart;
        self.into_clk.foreign.next = self.writer.written.val();
        // The cell at the write pointer is always free, which keeps `push` off the memory.
        self.slots.write.next = true;
        self.slots.write_address.next = bits::<16>(self.writer.written.val().pointer);
        self.slots.write_data.next = self.push_data.val();

        clock!(self, clock, reader, into_clk);
        self.reader.reset.next = self.reset.val();
        self.reader.written.next = self.into_clk.native.val();
        self.into_rx_clk.foreign.next = self.reader.taken.val();
        self.slots.read_address.next = bits::<16>(self.reader.taken.val().pointer);
        self.open.next = self.reader.open.val();
        self.alive.next = self.reader.alive.val();
        self.valid.next = self.reader.valid.val();
        self.data.next = self.slots.read_data.val();
    }
}

#[derive(Default, LogicBlock, Settle)]
struct Writer {
    pub clock: Signal<In, Clock>,
    pub good: Signal<In, bool>,
    pub push: Signal<In, bool>,
    pub taken: Signal<In, Taken>,
    pub written: Signal<Out, Written>,
    pub crowded: Signal<Out, bool>,
    told: Reg<Written>,
    count: Reg<Word<4>>,
    cycles: Reg<Word<3>>,
    is_crowded: Reg<bool>,
    full: Reg<bool>,
    gray: Signal<Local, Word<4>>,
    level: Signal<Local, Word<4>>,
    following: Signal<Local, Word<4>>,
}

impl Logic for Writer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, told, count, cycles, is_crowded, full);
        self.written.next = self.told.q.val();
        self.crowded.next = self.is_crowded.q.val();
        self.cycles.d.next = self.cycles.q.val() + 1;
        self.told.d.next.heartbeat = self.cycles.q.val().get_bit(HEARTBEAT_BIT);

        self.gray.next = self.taken.val().pointer;
        self.level.next = self.count.q.val()
            - (self.gray.val()
                ^ (self.gray.val() >> 1)
                ^ (self.gray.val() >> 2)
                ^ (self.gray.val() >> 3));
        self.is_crowded.d.next = self.level.val() >= CROSSING_CROWDED;
        self.full.d.next = self.level.val() >= CROSSING_FULL;

        if self.told.q.val().offered == self.taken.val().accepted {
            self.told.d.next.offered =
                self.good.val() && !self.full.q.val() && !self.taken.val().restart;
        }
        self.following.next = self.count.q.val() + 1;
        if self.push.val() && self.told.q.val().offered && self.taken.val().accepted {
            self.count.d.next = self.following.val();
            self.told.d.next.pointer = self.following.val() ^ (self.following.val() >> 1);
        }
    }
}

#[derive(Default, LogicBlock, Settle)]
struct Reader {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub written: Signal<In, Written>,
    pub taken: Signal<Out, Taken>,
    pub open: Signal<Out, bool>,
    pub alive: Signal<Out, bool>,
    pub valid: Signal<Out, bool>,
    told: Reg<Taken>,
    count: Reg<Word<4>>,
    heartbeat: Reg<bool>,
    silence: Reg<Word<5>>,
    waiting: Signal<Local, bool>,
    stopped: Signal<Local, bool>,
    following: Signal<Local, Word<4>>,
}

impl Logic for Reader {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, told, count, heartbeat, silence);
        self.taken.next = self.told.q.val();
        self.waiting.next = self.written.val().pointer != self.told.q.val().pointer;
        self.open.next = self.told.q.val().accepted && !self.told.q.val().restart;
        self.valid.next = self.waiting.val() && self.open.val() && self.written.val().offered;
        self.following.next = self.count.q.val() + 1;
        if self.waiting.val() {
            self.count.d.next = self.following.val();
            self.told.d.next.pointer = self.following.val() ^ (self.following.val() >> 1);
        }

        self.stopped.next = self.silence.q.val().get_bit(SILENCE_EXPONENT);
        self.alive.next = !self.stopped.val();
        self.heartbeat.d.next = self.written.val().heartbeat;
        if self.heartbeat.q.val() != self.written.val().heartbeat {
            self.silence.d.next = 0.into();
        } else if !self.stopped.val() {
            self.silence.d.next = self.silence.q.val() + 1;
        }

        self.told.d.next.restart = self.reset.val()
            || self.stopped.val()
            || (self.told.q.val().restart && self.written.val().offered);
        self.told.d.next.accepted =
            self.written.val().offered && (self.told.q.val().accepted || !self.waiting.val());
    }
}
