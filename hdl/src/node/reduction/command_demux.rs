//! Reductions on a node's user ports.

use super::engine::ReductionBusSide;
use crate::Config;
use crate::common::{Pulses, many};
use crate::node::ports::{CommandPort, CommandSide, Operation, ReadDataPort, ReadDataSide};
use crate::node::records::Completion;
use crate::prelude::*;
use crate::wire::{Element, Operator, Terms};

constants! {
    /// In a command's `node`, the plane stands above the group.
    PLANE_AT = 3;
    /// The bits of a `root` that name a narrow float.
    NARROW_BITS = 2;
}

/// Takes the reductions out of a node's commands and hands each to its group's member, and puts their
/// results among the *native* ones.
///
/// Latency: 1 cycle for a reduction's command, and none for anything else. Back-pressure: a reduction
/// waits for its tag and for the last of its group to complete, and so do the commands behind it. One that
/// this configuration can't carry, or that is malformed, stays native, and so completes `denied`. It is a
/// round of its group all the same.
#[derive(Default, LogicBlock, Settle)]
pub struct CommandDemux {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub cmd: CommandPort,
    pub native_cmd: CommandSide,
    /// Tags that the user may not reuse yet: the native ones, and all.
    pub native_owned: Signal<In, Word<64>>,
    pub owned: Signal<Out, Word<64>>,
    pub finish: Source<Completion>,
    pub done: Signal<In, bool>,
    pub done_tag: Signal<In, Word<6>>,
    pub native_repeats: Signal<In, bool>,
    pub repeats: Signal<Out, bool>,
    /// One of each for each plane.
    pub native_rdata: Vec<ReadDataSide>,
    pub rdata: Vec<ReadDataPort>,
    pub planes: Vec<ReductionBusSide>,
    plane_repeats: Pulses,
    all_repeats: Pulses,
    waiting: Reg<bool>,
    tag: Reg<Word<6>>,
    /// One-hot, with eight bits for each plane.
    group: Reg<Word<32>>,
    /// The same for one cycle, and also for a malformed command.
    counted: Reg<Word<32>>,
    terms: Reg<Terms>,
    tags: Param<Word<7>>,
    max_length: Param<Word<17>>,
    every_group: Param<Word<32>>,
    asked: Signal<Local, Terms>,
    asked_group: Signal<Local, Word<32>>,
    is_whole: Signal<Local, bool>,
    is_sized: Signal<Local, bool>,
    is_sound: Signal<Local, bool>,
    is_reduction: Signal<Local, bool>,
    free: Signal<Local, Word<32>>,
    taken: Signal<Local, Word<64>>,
    repeating: Signal<Local, Word<4>>,
    finishing: Signal<Local, bool>,
    starting: Signal<Local, Word<32>>,
}

impl CommandDemux {
    pub fn new(config: &Config) -> Self {
        let groups = (1 << config.groups) - 1;
        let every_group: usize = (0..config.planes).map(|at| groups << (at << PLANE_AT)).sum();
        Self {
            native_rdata: many(config.planes),
            rdata: many(config.planes),
            planes: many(config.planes),
            plane_repeats: Pulses::new(config.planes),
            all_repeats: Pulses::new(2),
            tag: Reg::narrow(config.tag_bits()),
            tags: Param::new(config.tags),
            max_length: Param::new(config.max_length),
            every_group: Param::new(every_group),
            ..Self::default()
        }
    }
}

impl Logic for CommandDemux {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, waiting, tag, group, counted, terms);
        clock!(self, clock, plane_repeats, all_repeats);
        self.asked.next = bits::<64>(self.cmd.address.val()).into();
        self.asked.next.key = self.cmd.key.val();
        self.asked_group.next = (bits::<32>(true) << self.cmd.node.val()) & self.every_group.val();
        match self.asked.val().element {
            Element::I32 => self.is_whole.next = !self.cmd.length.val().get_bits::<2>(0).any(),
            Element::I64 => self.is_whole.next = !self.cmd.length.val().get_bits::<3>(0).any(),
            Element::F32 => {
                self.is_whole.next = !self.cmd.length.val().get_bits::<2>(0).any()
                    && self.asked.val().operator == Operator::Sum;
            }
            _ => {
                // The formats of 8 bits follow those of 16.
                self.is_whole.next = self.asked.val().operator == Operator::Sum
                    && !(self.asked.val().root >> NARROW_BITS).any()
                    && (self.asked.val().root.get_bit(1) || !self.cmd.length.val().get_bit(0));
            }
        }
        self.is_sized.next =
            self.cmd.length.val().any() && self.cmd.length.val() <= self.max_length.val();
        match self.asked.val().operator {
            Operator::Sum => self.is_sound.next = self.is_sized.val() && self.is_whole.val(),
            Operator::Min => self.is_sound.next = self.is_sized.val() && self.is_whole.val(),
            Operator::Max => self.is_sound.next = self.is_sized.val() && self.is_whole.val(),
            Operator::Broadcast => self.is_sound.next = self.is_sized.val(),
            Operator::Barrier => self.is_sound.next = true,
            _ => self.is_sound.next = false,
        }
        self.is_reduction.next = self.cmd.op.val() == Operation::Reduce
            && self.is_sound.val()
            && !self.asked.val().reserved.any()
            && self.asked_group.val().any()
            && bits::<7>(self.cmd.tag.val()) < self.tags.val();

        self.free.next = 0.into();
        self.taken.next = self.native_owned.val();
        self.repeating.next = 0.into();
        self.finishing.next = false;
        self.finish.data.next = self.planes[0].finish.val();
        for i in 0..self.planes.len() {
            self.free.next =
                self.free.val() | (self.planes[i].free.val().get_bits::<32>(0) << (i << PLANE_AT));
            self.taken.next = self.taken.val() | self.planes[i].owned.val();
            self.repeating.next = self.repeating.val().replace_bit(i, self.planes[i].repeats.val());
            self.planes[i].finish_ready.next = self.finish.ready.val() && !self.finishing.val();
            if !self.finishing.val() {
                self.finish.data.next = self.planes[i].finish.val();
            }
            self.finishing.next = self.finishing.val() || self.planes[i].finish_valid.val();
        }
        self.owned.next = self.taken.val();
        self.finish.valid.next = self.finishing.val();
        self.plane_repeats.reset.next = self.reset.val();
        self.plane_repeats.events.next = self.repeating.val();
        self.all_repeats.reset.next = self.reset.val();
        self.all_repeats.events.next =
            (bits::<4>(self.plane_repeats.out.val()) << 1) | bits::<4>(self.native_repeats.val());
        self.repeats.next = self.all_repeats.out.val();

        // A command is taken only once the one before it has left, whichever way that went.
        self.starting.next = 0.into();
        if self.waiting.q.val() && !self.taken.val().get_bit(self.tag.q.val()) {
            self.starting.next = self.group.q.val() & self.free.val();
        }
        self.waiting.d.next = !self.starting.val().any();
        self.cmd.ready.next = !self.waiting.q.val() && self.native_cmd.ready.val();
        self.counted.d.next = 0.into();
        if self.cmd.valid.val() && self.cmd.ready.val() && self.cmd.op.val() == Operation::Reduce {
            self.counted.d.next = self.asked_group.val();
        }
        self.native_cmd.valid.next =
            self.cmd.valid.val() && !self.waiting.q.val() && !self.is_reduction.val();
        self.native_cmd.op.next = self.cmd.op.val();
        self.native_cmd.tag.next = self.cmd.tag.val();
        self.native_cmd.node.next = self.cmd.node.val();
        self.native_cmd.address.next = self.cmd.address.val();
        self.native_cmd.length.next = self.cmd.length.val();
        self.native_cmd.key.next = self.cmd.key.val();
        if !self.waiting.q.val() {
            self.waiting.d.next =
                self.cmd.valid.val() && self.native_cmd.ready.val() && self.is_reduction.val();
            self.tag.d.next = self.cmd.tag.val();
            self.group.d.next = self.asked_group.val();
            self.terms.d.next = self.asked.val();
            self.terms.d.next.reserved = 0.into();
            if self.asked.val().operator != Operator::Barrier {
                self.terms.d.next.extent = bits::<16>(self.cmd.length.val()) - 1;
            }
        }

        for i in 0..self.planes.len() {
            self.planes[i].starts.next = self.starting.val().get_bits::<8>(i << PLANE_AT);
            self.planes[i].counts.next = self.counted.q.val().get_bits::<8>(i << PLANE_AT);
            self.planes[i].tag.next = self.tag.q.val();
            self.planes[i].terms.next = self.terms.q.val();
            self.planes[i].done.next = self.done.val();
            self.planes[i].done_tag.next = self.done_tag.val();
            self.rdata[i].valid.next =
                self.native_rdata[i].valid.val() || self.planes[i].rdata_valid.val();
            if self.planes[i].rdata_valid.val() {
                self.rdata[i].tag.next = self.planes[i].rdata_tag.val();
                self.rdata[i].offset.next = self.planes[i].rdata_offset.val();
                self.rdata[i].strobe.next = self.planes[i].rdata_strobe.val();
                self.rdata[i].data.next = self.planes[i].rdata_data.val();
            } else {
                self.rdata[i].tag.next = self.native_rdata[i].tag.val();
                self.rdata[i].offset.next = self.native_rdata[i].offset.val();
                self.rdata[i].strobe.next = self.native_rdata[i].strobe.val();
                self.rdata[i].data.next = self.native_rdata[i].data.val();
            }
        }

        if self.reset.val() {
            self.waiting.d.next = false;
        }
    }
}
