//! From the recovered clock to the core's.

use super::idle_deleter::IdleDeleter;
use crate::Config;
use crate::common::{Crossing, Stage, Synchroniser};
use crate::pcs::LineStatus;
use crate::prelude::*;
use crate::wire::*;

layout! {
    /// A block on its way into the crossing, or out of it.
    struct Passing {
        block: Coded,
        valid: bool,
        /// On the way in, it is eight idles.
        is_idle: bool,
        /// The signal is good.
        good: bool,
    }
}

/// Takes what an `RxInterface` gives on `rx_clock`, and gives the same on `clock`, with idles deleted and
/// inserted to make up the difference in rate.
///
/// When it has no block, it gives an idle. In the midst of a stock peer's frame that would be an
/// error, so there it lowers `valid` instead. The signal is good only while the crossing is open.
///
/// Latency: 2 to 3 cycles, by the phase of the clocks, and 2 more when deep.
#[derive(Default, LogicBlock, Settle)]
pub struct Elastic {
    pub rx_clock: Signal<In, Clock>,
    pub rx_valid: Signal<In, bool>,
    pub rx_header: Signal<In, Word<2>>,
    pub rx_payload: Signal<In, Word<64>>,
    pub rx_status: Signal<In, LineStatus>,
    /// `reset` and `prbs31`, on `rx_clock`.
    pub rx_reset: Signal<Out, bool>,
    pub rx_prbs31: Signal<Out, bool>,
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub prbs31: Signal<In, bool>,
    /// The far end preempts frames, so an idle may stand anywhere.
    pub greeted: Signal<In, bool>,
    pub valid: Signal<Out, bool>,
    pub header: Signal<Out, Word<2>>,
    pub arriving: Signal<Out, Word<64>>,
    pub payload: Signal<Out, Word<64>>,
    pub status: Signal<Out, LineStatus>,
    entry_stage: Stage<Passing>,
    idle_deleter: IdleDeleter,
    crossing: Crossing<Coded>,
    exit_stage: Stage<Passing>,
    into_clk: Synchroniser<Word<3>>,
    into_rx_clk: Synchroniser<bool>,
    /// Lock, high error ratio, and a level that changes with each error in the test pattern.
    levels: Reg<Word<3>>,
    last_level: Reg<bool>,
    testing: Reg<bool>,
    held: Reg<Word<64>>,
    held_data: Reg<bool>,
    received: Signal<Local, Coded>,
    entering: Signal<Local, Passing>,
    crossed: Signal<Local, Coded>,
    leaving: Signal<Local, Passing>,
    block: Signal<Local, Coded>,
    format: Signal<Local, BlockFormat>,
    present: Signal<Local, bool>,
}

impl Elastic {
    pub fn new(config: &Config) -> Self {
        let [entry_stage, exit_stage] = [config.is_deep(); 2].map(Stage::new);
        Self { entry_stage, exit_stage, ..Self::default() }
    }
}

impl Logic for Elastic {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, rx_clock, levels);
        clock!(self, rx_clock, entry_stage, idle_deleter, into_rx_clk);
        self.received.next.header = self.rx_header.val();
        self.received.next.payload = self.rx_payload.val();
        self.entering.next.block = self.received.val();
        self.entering.next.valid = self.rx_valid.val();
        self.entering.next.is_idle =
            self.rx_header.val() == SYNC_CONTROL && self.rx_payload.val() == IDLE_BLOCK_TYPE;
        self.entering.next.good = self.rx_status.val().good;
        self.entry_stage.d.next = self.entering.val();
        self.idle_deleter.signal.next = self.entry_stage.q.val().good;
        self.idle_deleter.valid.next = self.entry_stage.q.val().valid;
        self.idle_deleter.header.next = self.entry_stage.q.val().block.header;
        self.idle_deleter.payload.next = self.entry_stage.q.val().block.payload;
        self.idle_deleter.idle.next = self.entry_stage.q.val().is_idle;
        self.idle_deleter.crowded.next = self.crossing.crowded.val();
        self.crossing.source_clock.next = self.rx_clock.val();
        self.crossing.source_good.next = self.entry_stage.q.val().good;
        self.crossing.push.next = self.idle_deleter.push.val();
        self.crossing.push_data.next = self.idle_deleter.block.val();
        self.rx_reset.next = self.crossing.source_reset.val();
        self.rx_prbs31.next = self.into_rx_clk.native.val();
        self.levels.d.next = bits::<3>(self.rx_status.val().lock)
            | (bits::<3>(self.rx_status.val().high_ber) << 1)
            | (bits::<3>(self.levels.q.val().get_bit(2) != self.rx_status.val().prbs31_error) << 2);
        self.into_clk.foreign.next = self.levels.q.val();

        dff_setup!(self, clock, last_level, testing, held, held_data);
        clock!(self, clock, crossing, exit_stage, into_clk);
        self.crossing.reset.next = self.reset.val();
        self.testing.d.next = self.prbs31.val();
        self.into_rx_clk.foreign.next = self.testing.q.val();
        self.last_level.d.next = self.into_clk.native.val().get_bit(2);
        self.status.next.lock = self.into_clk.native.val().get_bit(0) && self.crossing.alive.val();
        self.status.next.high_ber = self.into_clk.native.val().get_bit(1);
        self.status.next.good = self.exit_stage.q.val().good;
        self.status.next.prbs31_error =
            self.into_clk.native.val().get_bit(2) != self.last_level.q.val();

        self.crossed.next.header = SYNC_CONTROL.into();
        self.crossed.next.payload = IDLE_BLOCK_TYPE.into();
        if self.crossing.valid.val() {
            self.crossed.next = self.crossing.data.val();
        }
        self.leaving.next.block = self.crossed.val();
        self.leaving.next.valid = self.crossing.valid.val();
        self.leaving.next.is_idle = false;
        self.leaving.next.good = self.crossing.open.val();
        self.exit_stage.d.next = self.leaving.val();
        self.block.next = self.exit_stage.q.val().block;
        self.format.next = self.held.q.val().get_bits::<4>(4).into();
        self.present.next = self.exit_stage.q.val().valid
            || self.greeted.val()
            || !self.exit_stage.q.val().good
            || !(self.held_data.q.val()
                || self.format.val() == BlockFormat::StartData
                || self.format.val() == BlockFormat::CodesStart
                || self.format.val() == BlockFormat::SetStart);
        if self.present.val() {
            self.held.d.next = self.block.val().payload;
            self.held_data.d.next = self.block.val().header == SYNC_DATA;
        }
        self.valid.next = self.present.val();
        self.header.next = self.block.val().header;
        self.arriving.next = self.block.val().payload;
        self.payload.next = self.held.q.val();
    }
}
