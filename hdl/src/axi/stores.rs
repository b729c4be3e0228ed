//! The write channels of the subordinate port.

use super::burst::{Completions, FailuresSide, Verdict, Window};
use super::decoder::Decoder;
use super::runs::Runs;
use super::slots::Slots;
use super::write_buffer::WriteBuffer;
use super::{BurstKind, Response};
use crate::Config;
use crate::common::{OneHotIndex, Table};
use crate::node::{CommandSide, FetchSide};
use crate::prelude::*;
use crate::wire::Status;

bus! {
    /// AW, W and B, as a subordinate has them. `buser` is the burst's status.
    pub struct StoreChannels {
        awvalid: In = bool,
        awready: Out = bool,
        awid: In = Word<8>,
        awaddr: In = Word<40>,
        awlen: In = Word<8>,
        awsize: In = Word<3>,
        awburst: In = BurstKind,
        awcache: In = Word<4>,
        wvalid: In = bool,
        wready: Out = bool,
        wdata: In = Word<64>,
        wstrb: In = Word<8>,
        /// Not used: `awlen` counts the beats.
        wlast: In = bool,
        bvalid: Out = bool,
        bready: In = bool,
        bid: Out = Word<8>,
        bresp: Out = Response,
        buser: Out = Status,
    }
}

/// Collects each write burst, writes it, and answers once it is placed or, in a reflecting window,
/// committed.
///
/// Latency: 6 cycles from the last beat to the command, or with gaps in the strobes 8 and one a word; 3
/// at most from the completion to B. Back-pressure: AW waits for a slot. The node is never held up.
#[derive(Default, LogicBlock, Settle)]
pub struct Stores {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// The node is reset, and forgets its fetches.
    pub link_reset: Signal<In, bool>,
    pub cfg_window: Vec<Window>,
    pub s_axi: StoreChannels,
    /// A burst was answered with an error.
    pub stat_axi_write_errors: Signal<Out, bool>,
    /// A write found its range `busy`, and is sent again.
    pub stat_axi_retries: Signal<Out, bool>,
    pub cmd: CommandSide,
    pub fetch: FetchSide,
    pub done: Completions,
    /// Commands that the node will never complete.
    pub abort: Completions,
    pub failure: FailuresSide,
    decoder: Decoder,
    slots: Slots,
    buffer: WriteBuffer,
    runs: Runs,
    verdict: Verdict,
    origins: Table<Word<40>>,
    newest: OneHotIndex,
    answering: OneHotIndex,
    /// A burst left its slot in the cycle before, and which.
    has_left: Reg<bool>,
    left_index: Reg<Word<3>>,
    answer_valid: Reg<bool>,
    answer_id: Reg<Word<8>>,
    answer_status: Reg<Status>,
    has_retried: Reg<bool>,
}

pins!(Stores: clock, reset, link_reset, cfg_window, s_axi, stat_axi_write_errors, stat_axi_retries,
    cmd, fetch, done, abort, failure);

impl Stores {
    pub fn new(config: &Config) -> Self {
        let count = config.axi_slots();
        let first_tag = config.first_axi_tag() + count;
        Self {
            cfg_window: (0..config.axi_windows).map(|_| Window::default()).collect(),
            decoder: Decoder::new(config),
            slots: Slots::new(count, first_tag),
            buffer: WriteBuffer::new(count, first_tag),
            runs: Runs::new(config, count, first_tag),
            origins: Table::new(count),
            left_index: Reg::narrow(clog2(count)),
            ..Self::default()
        }
    }
}

impl Logic for Stores {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, answer_valid, answer_id, answer_status, has_retried);
        dff_setup!(self, clock, has_left, left_index);
        clock!(self, clock, decoder, slots, buffer, runs, origins);
        self.decoder.reset.next = self.reset.val();
        for w in 0..self.cfg_window.len() {
            Window::link(&mut self.cfg_window[w], &mut self.decoder.window[w]);
        }
        self.decoder.axvalid.next = self.s_axi.awvalid.val();
        self.s_axi.awready.next = self.decoder.axready.val();
        self.decoder.axid.next = self.s_axi.awid.val();
        self.decoder.axaddr.next = self.s_axi.awaddr.val();
        self.decoder.axlen.next = self.s_axi.awlen.val();
        self.decoder.axsize.next = self.s_axi.awsize.val();
        self.decoder.axburst.next = self.s_axi.awburst.val();
        self.decoder.axcache.next = self.s_axi.awcache.val();
        self.decoder.vacancy.next = self.slots.vacancy.val();
        self.decoder.ready.next = self.buffer.ready.val();
        self.slots.reset.next = self.reset.val();
        self.slots.enter.next = self.decoder.enter.val();
        self.slots.id.next = self.decoder.id.val();
        self.slots.strict.next = !self.decoder.modifiable.val() || self.decoder.route.val().reflect;
        self.slots.extent.next = self.decoder.extent.val();
        self.slots.page.next = self.decoder.route.val().page.get_bits::<2>(0);
        self.slots.first_status.next = self.decoder.status.val();
        self.slots.finish.next = self.runs.finish.val();
        Completions::link(&mut self.done, &mut self.slots.done);
        self.slots.done.status.next = self.runs.outcome.val();
        self.slots.abort.valid.next = self.abort.valid.val();
        self.slots.abort.tag.next = self.abort.tag.val();
        self.slots.abort.status.next = self.abort.status.val();
        if self.abort.status.val() == Status::Unreachable
            && (self.slots.aborting.val() & self.runs.changed.val()).any()
        {
            self.slots.abort.status.next = Status::Failed;
        }

        self.buffer.reset.next = self.reset.val();
        self.buffer.link_reset.next = self.link_reset.val();
        self.buffer.valid.next = self.decoder.valid.val();
        self.buffer.slot.next = self.slots.newest.val();
        self.buffer.walk.next = self.decoder.walk.val();
        self.buffer.wvalid.next = self.s_axi.wvalid.val();
        self.s_axi.wready.next = self.buffer.wready.val();
        self.buffer.wdata.next = self.s_axi.wdata.val();
        self.buffer.wstrb.next = self.s_axi.wstrb.val();
        self.buffer.look.next = self.runs.look.val();
        self.buffer.aim.next = self.runs.aim.val();
        self.buffer.origin.next = self.runs.origin.val();
        FetchSide::link(&mut self.fetch, &mut self.buffer.fetch);

        self.runs.reset.next = self.reset.val();
        self.runs.describe.next = self.decoder.valid.val();
        self.runs.newest.next = self.slots.newest.val();
        self.runs.allowed.next = self.decoder.status.val() == Status::Ok;
        self.runs.route.next = self.decoder.route.val();
        self.runs.extent.next = self.decoder.extent.val();
        self.runs.filled.next = self.buffer.filled.val();
        self.runs.gapless.next = self.buffer.gapless.val();
        self.runs.may_start.next = self.slots.may_start.val();
        self.runs.completing.next = self.slots.completing.val();
        self.runs.status.next = self.done.status.val();
        self.runs.strobes.next = self.buffer.strobes.val();
        self.has_retried.d.next = self.runs.retried.val() && !self.reset.val();
        self.stat_axi_retries.next = self.has_retried.q.val();
        CommandSide::link(&mut self.cmd, &mut self.runs.cmd);

        self.slots.answering.next = self.slots.upcoming.val() & self.slots.finished.val();
        self.slots.leave.next = !self.answer_valid.q.val() && self.slots.answering.val().any();
        if !self.answer_valid.q.val() {
            self.answer_valid.d.next = self.slots.leave.val();
            self.answer_id.d.next = self.slots.answer_id.val();
            self.answer_status.d.next = self.slots.answer_status.val();
        } else if self.s_axi.bready.val() {
            self.answer_valid.d.next = false;
        }
        self.verdict.status.next = self.answer_status.q.val();
        self.s_axi.bvalid.next = self.answer_valid.q.val();
        self.s_axi.bid.next = self.answer_id.q.val();
        self.s_axi.bresp.next = self.verdict.response.val();
        self.s_axi.buser.next = self.answer_status.q.val();
        self.stat_axi_write_errors.next = self.answer_valid.q.val()
            && self.s_axi.bready.val()
            && self.verdict.response.val() != Response::Okay;

        self.newest.mask.next = bits::<64>(self.slots.newest.val());
        self.origins.write.next = self.decoder.valid.val();
        self.origins.write_address.next = bits::<16>(self.newest.position.val());
        self.origins.write_data.next = self.decoder.origin.val();
        self.answering.mask.next = bits::<64>(self.slots.upcoming.val());
        self.has_left.d.next = self.slots.leave.val();
        self.left_index.d.next = bits::<3>(self.answering.position.val());
        self.origins.read_address.next = bits::<16>(self.left_index.q.val());
        self.failure.valid.next =
            self.has_left.q.val() && self.verdict.response.val() != Response::Okay;
        self.failure.status.next = self.answer_status.q.val();
        self.failure.address.next = self.origins.read_data.val();

        if self.reset.val() {
            self.has_left.d.next = false;
            self.answer_valid.d.next = false;
        }
    }
}
