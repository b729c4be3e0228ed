//! The limit on each operation's time.

use crate::Config;
use crate::common::{Table, many};
use crate::node::records::{Completion, TagEvent};
use crate::prelude::*;
use crate::wire::Status;

layout! {
    /// Ticks since an operation's last progress, and since that or its last chunk.
    struct Ages {
        idle: Word<3>,
        quiet: Word<3>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Aging {
    Wait,
    Load,
    Count,
    Report,
}

/// Ages each operation at each tick. One that has seen seven without progress is `exhausted`, and is not
/// tried again. If it has sent no chunk in seven either, it is no longer `usable`, and completes `unknown`
/// at the next. By then every block that it sent has been acted on or discarded.
///
/// Latency: 3 cycles a tag from the tick. Back-pressure: a completion holds up the tags behind it.
#[derive(Default, LogicBlock, Settle)]
pub struct Timeouts {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub started: Signal<In, TagEvent>,
    pub retired: Signal<In, TagEvent>,
    /// From each plane: a chunk has been answered; one has left, and whether that is sent again.
    pub gained: Vec<Signal<In, TagEvent>>,
    pub sent: Vec<Signal<In, TagEvent>>,
    pub is_repeat: Vec<Signal<In, bool>>,
    pub usable: Signal<Out, Word<64>>,
    pub exhausted: Signal<Out, Word<64>>,
    pub expiry: Source<Completion>,
    pub timed_out: Signal<Out, bool>,
    ages: Table<Ages>,
    /// Masks of tags: usable, no longer usable and not yet completed, and exhausted.
    live: Reg<Word<64>>,
    overdue: Reg<Word<64>>,
    spent: Reg<Word<64>>,
    /// What each has done since the last tick.
    progressed: Reg<Word<64>>,
    repeated: Reg<Word<64>>,
    step: Reg<Aging>,
    tag: Reg<Word<6>>,
    loaded: Reg<Ages>,
    is_overdue: Reg<bool>,
    has_reported: Reg<bool>,
    last_tag: Param<Word<6>>,
    recovers: Param<bool>,
    starting: Signal<Local, Word<64>>,
    progressing: Signal<Local, Word<64>>,
    repeating: Signal<Local, Word<64>>,
    visited: Signal<Local, Word<64>>,
    kept: Signal<Local, Word<64>>,
    lapsing: Signal<Local, Word<64>>,
    aged: Signal<Local, Ages>,
    event: Signal<Local, TagEvent>,
}

impl Timeouts {
    pub fn new(config: &Config) -> Self {
        let [live, overdue, progressed] = [config.tags; 3].map(Reg::narrow);
        let [spent, repeated] = [if config.recovery { config.tags } else { 0 }; 2].map(Reg::narrow);
        Self {
            gained: many(config.planes),
            sent: many(config.planes),
            is_repeat: many(config.planes),
            ages: Table::new(config.tags),
            live,
            overdue,
            spent,
            progressed,
            repeated,
            tag: Reg::narrow(config.tag_bits()),
            last_tag: Param::new(config.tags - 1),
            recovers: Param::new(config.recovery),
            ..Self::default()
        }
    }
}

impl Logic for Timeouts {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, live, overdue, spent, progressed, repeated, step, tag, loaded);
        dff_setup!(self, clock, is_overdue, has_reported);
        clock!(self, clock, ages);
        self.usable.next = self.live.q.val();
        self.exhausted.next = self.spent.q.val();
        self.starting.next = bits::<64>(self.started.val().valid) << self.started.val().tag;
        self.progressing.next = self.starting.val();
        self.repeating.next = 0.into();
        for i in 0..self.gained.len() {
            self.event.next = self.gained[i].val();
            self.progressing.next = self.progressing.val()
                | (bits::<64>(self.event.val().valid) << self.event.val().tag);
            self.event.next = self.sent[i].val();
            if self.is_repeat[i].val() {
                self.repeating.next = self.repeating.val()
                    | (bits::<64>(self.event.val().valid) << self.event.val().tag);
            } else {
                self.progressing.next = self.progressing.val()
                    | (bits::<64>(self.event.val().valid) << self.event.val().tag);
            }
        }

        self.visited.next = bits::<64>(true) << self.tag.q.val();
        self.ages.read_address.next = bits::<16>(self.tag.q.val());
        self.loaded.d.next = self.ages.read_data.val();
        if self.progressed.q.val().get_bit(self.tag.q.val()) {
            self.loaded.d.next = 0.into();
        } else if self.repeated.q.val().get_bit(self.tag.q.val()) {
            self.loaded.d.next.quiet = 0.into();
        }
        // A chunk that was under way as its tag fell overdue still restarts the count.
        if self.step.q.val() == Aging::Count {
            self.is_overdue.d.next =
                self.overdue.q.val().get_bit(self.tag.q.val()) && self.loaded.q.val().quiet.all();
        }
        self.expiry.valid.next = self.step.q.val() == Aging::Report && self.is_overdue.q.val();
        self.expiry.data.next.tag = self.tag.q.val();
        self.expiry.data.next.status = Status::Unknown;
        self.aged.next.quiet = self.loaded.q.val().quiet + !self.loaded.q.val().quiet.all();
        self.aged.next.idle = 0.into();
        if self.recovers.val() {
            self.aged.next.idle = self.loaded.q.val().idle + !self.loaded.q.val().idle.all();
        }
        self.ages.write.next = self.step.q.val() == Aging::Count;
        self.ages.write_address.next = bits::<16>(self.tag.q.val());
        self.ages.write_data.next = self.aged.val();

        self.kept.next = !bits::<64>(false);
        self.lapsing.next = 0.into();
        self.spent.d.next = self.spent.q.val() & !self.progressed.q.val();
        match self.step.q.val() {
            Aging::Wait => {
                self.tag.d.next = 0.into();
                if self.tick.val() {
                    self.step.d.next = Aging::Load;
                }
            }
            Aging::Load => {
                self.kept.next = !self.visited.val();
                self.step.d.next = Aging::Count;
            }
            Aging::Count => {
                if self.aged.val().idle.all() {
                    self.spent.d.next =
                        (self.spent.q.val() | self.visited.val()) & !self.progressed.q.val();
                }
                if self.aged.val().quiet.all() {
                    self.lapsing.next =
                        self.visited.val() & self.live.q.val() & !self.progressed.q.val();
                }
                self.step.d.next = Aging::Report;
            }
            Aging::Report => {
                if !self.expiry.valid.val() || self.expiry.ready.val() {
                    self.tag.d.next = self.tag.q.val() + 1;
                    self.step.d.next = Aging::Load;
                    if self.tag.q.val() == self.last_tag.val() {
                        self.step.d.next = Aging::Wait;
                    }
                }
            }
        }
        self.progressed.d.next =
            (self.progressed.q.val() & self.kept.val()) | self.progressing.val();
        self.repeated.d.next = (self.repeated.q.val() & self.kept.val()) | self.repeating.val();
        self.live.d.next = (self.live.q.val()
            & !self.lapsing.val()
            & !(bits::<64>(self.retired.val().valid) << self.retired.val().tag))
            | self.starting.val();
        self.overdue.d.next = (self.overdue.q.val() | self.lapsing.val())
            & !(bits::<64>(self.retired.val().valid) << self.retired.val().tag);

        self.has_reported.d.next = self.expiry.valid.val() && self.expiry.ready.val();
        self.timed_out.next = self.has_reported.q.val();
        if self.reset.val() {
            self.live.d.next = 0.into();
            self.overdue.d.next = 0.into();
            self.step.d.next = Aging::Wait;
        }
    }
}
