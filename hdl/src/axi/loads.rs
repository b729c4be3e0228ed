//! The read channels of the subordinate port.

use super::burst::{
    Completions, FailuresSide, PAGE_EXPONENT, SLOT_EXPONENT, Step, Verdict, Walk, Window,
};
use super::decoder::Decoder;
use super::slots::Slots;
use super::{BurstKind, Response};
use crate::Config;
use crate::common::{OneHotIndex, Ram, Stage, Table};
use crate::node::{CommandSide, Operation, ReadDataSide};
use crate::prelude::*;
use crate::wire::{Status, WORD_EXPONENT};

bus! {
    /// AR and R, as a subordinate has them. `ruser` is the status of the completion.
    pub struct LoadChannels {
        arvalid: In = bool,
        arready: Out = bool,
        arid: In = Word<8>,
        araddr: In = Word<40>,
        arlen: In = Word<8>,
        arsize: In = Word<3>,
        arburst: In = BurstKind,
        arcache: In = Word<4>,
        rvalid: Out = bool,
        rready: In = bool,
        rid: Out = Word<8>,
        rdata: Out = Word<64>,
        rresp: Out = Response,
        ruser: Out = Status,
        rlast: Out = bool,
    }
}

layout! {
    /// A word on its way into the buffer.
    struct BufferWrite {
        valid: bool,
        address: Word<16>,
        data: Word<64>,
    }
}

/// Turns each read burst into one read command, and keeps its data until the completion says that
/// every chunk's CRC held. A burst that fails has all its beats, with zeros and an error.
///
/// Latency: 2 cycles from AR to the command; for a lone burst, 1 from the completion to R.
/// Back-pressure: AR waits for a slot and for AXI's order. The node is never held up.
#[derive(Default, LogicBlock, Settle)]
pub struct Loads {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub cfg_window: Vec<Window>,
    pub s_axi: LoadChannels,
    /// A burst was answered with an error.
    pub stat_axi_read_errors: Signal<Out, bool>,
    pub cmd: CommandSide,
    /// `cmd` may have a new command in the next cycle.
    pub is_upcoming: Signal<Out, bool>,
    pub rdata: ReadDataSide,
    pub done: Completions,
    /// Commands that the node will never complete.
    pub abort: Completions,
    pub failure: FailuresSide,
    decoder: Decoder,
    slots: Slots,
    newest: OneHotIndex,
    upcoming: OneHotIndex,
    walks: Table<Walk>,
    origins: Table<Word<40>>,
    buffer: Ram<Word<64>>,
    /// A deep node's completion is 2 cycles behind its last word, so this stage costs no time.
    stored: Stage<BufferWrite>,
    step: Step,
    verdict: Verdict,
    /// The slot whose beats are read from the buffer, or will be as soon as it finishes.
    chosen: Reg<Word<8>>,
    chosen_index: Reg<Word<3>>,
    walk: Reg<Walk>,
    beat_valid: Reg<bool>,
    beat_id: Reg<Word<8>>,
    beat_status: Reg<Status>,
    beat_good: Reg<bool>,
    beat_last: Reg<bool>,
    /// A burst left its slot in the cycle before, and which.
    has_left: Reg<bool>,
    left_index: Reg<Word<3>>,
    first_tag: Param<Word<6>>,
    count: Param<Word<6>>,
    is_refused: Signal<Local, bool>,
    relative: Signal<Local, Walk>,
    arriving: Signal<Local, Word<6>>,
    outcome: Signal<Local, Status>,
    has_finished: Signal<Local, bool>,
    flows: Signal<Local, bool>,
    steps: Signal<Local, bool>,
}

pins!(Loads: clock, reset, cfg_window, s_axi, stat_axi_read_errors, cmd, is_upcoming, rdata, done,
    abort, failure);

impl Loads {
    pub fn new(config: &Config) -> Self {
        let (count, first_tag) = (config.axi_slots(), config.first_axi_tag());
        Self {
            cfg_window: (0..config.axi_windows).map(|_| Window::default()).collect(),
            decoder: Decoder::new(config),
            slots: Slots::new(count, first_tag),
            walks: Table::new(count),
            origins: Table::new(count),
            left_index: Reg::narrow(clog2(count)),
            buffer: Ram::new(count << SLOT_EXPONENT),
            stored: Stage::new(config.is_deep()),
            chosen: Reg::narrow(count),
            chosen_index: Reg::narrow(clog2(count)),
            first_tag: Param::new(first_tag),
            count: Param::new(count),
            ..Self::default()
        }
    }
}

impl Logic for Loads {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, chosen, chosen_index, walk, has_left, left_index);
        dff_setup!(self, clock, beat_valid, beat_id, beat_status, beat_good, beat_last);
        clock!(self, clock, decoder, slots, walks, origins, buffer, stored);
        self.decoder.reset.next = self.reset.val();
        for w in 0..self.cfg_window.len() {
            Window::link(&mut self.cfg_window[w], &mut self.decoder.window[w]);
        }
        self.decoder.axvalid.next = self.s_axi.arvalid.val();
        self.s_axi.arready.next = self.decoder.axready.val();
        self.decoder.axid.next = self.s_axi.arid.val();
        self.decoder.axaddr.next = self.s_axi.araddr.val();
        self.decoder.axlen.next = self.s_axi.arlen.val();
        self.decoder.axsize.next = self.s_axi.arsize.val();
        self.decoder.axburst.next = self.s_axi.arburst.val();
        self.decoder.axcache.next = self.s_axi.arcache.val();
        self.decoder.vacancy.next = self.slots.vacancy.val();
        self.slots.reset.next = self.reset.val();
        self.slots.enter.next = self.decoder.enter.val();
        self.slots.id.next = self.decoder.id.val();
        self.slots.strict.next = !self.decoder.modifiable.val();
        self.slots.extent.next = self.decoder.extent.val();
        self.slots.page.next = self.decoder.route.val().page.get_bits::<2>(0);
        self.slots.first_status.next = self.decoder.status.val();
        Completions::link(&mut self.done, &mut self.slots.done);
        Completions::link(&mut self.abort, &mut self.slots.abort);

        // The command. The node counts words from the first of the range, and so does the walk.
        self.is_refused.next = self.decoder.status.val() != Status::Ok;
        self.newest.mask.next = bits::<64>(self.slots.newest.val());
        self.cmd.valid.next =
            self.decoder.valid.val() && !self.is_refused.val() && self.slots.newest_may_start.val();
        self.is_upcoming.next = self.decoder.enter.val();
        self.cmd.op.next = Operation::Read;
        self.cmd.tag.next = self.first_tag.val() + self.newest.position.val();
        self.cmd.node.next = self.decoder.route.val().node;
        self.cmd.key.next = self.decoder.route.val().key;
        self.cmd.address.next = (bits::<40>(self.decoder.route.val().page) << PAGE_EXPONENT)
            | bits::<40>(self.decoder.extent.val().first);
        self.cmd.length.next = bits::<17>(self.decoder.length.val());
        self.decoder.ready.next =
            self.is_refused.val() || (self.slots.newest_may_start.val() && self.cmd.ready.val());
        self.slots.finish.next = self.slots.completing.val();
        if self.decoder.valid.val() && self.is_refused.val() {
            self.slots.finish.next = self.slots.completing.val() | self.slots.newest.val();
        }
        self.relative.next = self.decoder.walk.val();
        self.relative.next.position = self.decoder.walk.val().position
            ^ (self.decoder.extent.val().first.get_bits::<11>(WORD_EXPONENT) << WORD_EXPONENT);
        self.walks.write.next = self.decoder.valid.val();
        self.walks.write_address.next = bits::<16>(self.newest.position.val());
        self.walks.write_data.next = self.relative.val();

        self.arriving.next = self.rdata.tag.val() - self.first_tag.val();
        self.stored.d.next.valid = self.rdata.valid.val() && self.arriving.val() < self.count.val();
        self.stored.d.next.address = (bits::<16>(self.arriving.val()) << SLOT_EXPONENT)
            | bits::<16>(self.rdata.offset.val().get_bits::<8>(0));
        self.stored.d.next.data = self.rdata.data.val();
        self.buffer.write.next = self.stored.q.val().valid;
        self.buffer.write_address.next = self.stored.q.val().address;
        self.buffer.write_data.next = self.stored.q.val().data;

        // The beats.
        self.has_finished.next = (self.chosen.q.val() & self.slots.finished.val()).any();
        self.flows.next =
            self.has_finished.val() || (self.chosen.q.val() & self.slots.completing.val()).any();
        self.steps.next = self.flows.val() && (!self.beat_valid.q.val() || self.s_axi.rready.val());
        self.slots.answering.next = self.chosen.q.val();
        self.slots.leave.next = self.steps.val() && !self.walk.q.val().left.any();
        self.outcome.next = self.done.status.val();
        if self.has_finished.val() {
            self.outcome.next = self.slots.answer_status.val();
        }
        self.buffer.read.next = !self.beat_valid.q.val() || self.s_axi.rready.val();
        self.buffer.read_address.next = (bits::<16>(self.chosen_index.q.val()) << SLOT_EXPONENT)
            | bits::<16>(self.walk.q.val().position >> WORD_EXPONENT);
        if self.buffer.read.val() {
            self.beat_valid.d.next = self.flows.val();
            self.beat_id.d.next = self.slots.answer_id.val();
            self.beat_status.d.next = self.outcome.val();
            self.beat_good.d.next = self.flows.val() && self.outcome.val() == Status::Ok;
            self.beat_last.d.next = !self.walk.q.val().left.any();
        }
        self.step.from.next = self.walk.q.val();
        self.upcoming.mask.next = bits::<64>(self.slots.upcoming.val());
        self.walks.read_address.next = bits::<16>(self.upcoming.position.val());
        if !self.flows.val() || self.slots.leave.val() {
            self.chosen.d.next = self.slots.upcoming.val();
            self.chosen_index.d.next = self.upcoming.position.val().get_bits::<3>(0);
            self.walk.d.next = self.walks.read_data.val();
        } else if self.steps.val() {
            self.walk.d.next = self.step.to.val();
        }

        self.verdict.status.next = self.beat_status.q.val();
        self.s_axi.rvalid.next = self.beat_valid.q.val();
        self.s_axi.rid.next = self.beat_id.q.val();
        self.s_axi.rresp.next = self.verdict.response.val();
        self.s_axi.ruser.next = self.beat_status.q.val();
        self.s_axi.rlast.next = self.beat_last.q.val();
        self.s_axi.rdata.next = 0.into();
        if self.beat_good.q.val() {
            self.s_axi.rdata.next = self.buffer.read_data.val();
        }
        self.stat_axi_read_errors.next = self.beat_valid.q.val()
            && self.s_axi.rready.val()
            && self.beat_last.q.val()
            && !self.beat_good.q.val();

        self.origins.write.next = self.decoder.valid.val();
        self.origins.write_address.next = bits::<16>(self.newest.position.val());
        self.origins.write_data.next = self.decoder.origin.val();
        self.has_left.d.next = self.slots.leave.val();
        self.left_index.d.next = self.chosen_index.q.val();
        self.origins.read_address.next = bits::<16>(self.left_index.q.val());
        self.failure.valid.next = self.has_left.q.val() && !self.beat_good.q.val();
        self.failure.status.next = self.beat_status.q.val();
        self.failure.address.next = self.origins.read_data.val();

        if self.reset.val() {
            self.has_left.d.next = false;
            self.chosen.d.next = 0.into();
            self.beat_valid.d.next = false;
        }
    }
}
