//! Each stripe's retry timer.

use crate::Config;
use crate::common::Table;
use crate::node::timing::{PROBE_BEATS, QUIET_BEATS};
use crate::prelude::*;

layout! {
    struct Timer {
        /// Beats since its last sign of life.
        age: Word<5>,
        /// How often the wait before a probe has doubled.
        patience: Word<2>,
        /// Rounds since it last gained a chunk.
        tries: Word<4>,
        /// Its session has ended, so nothing of it may be sent again.
        barred: bool,
    }
}

/// Decides, for one tag at a time, whether to probe or to try again.
///
/// A stripe is tried again when its round is over, or when a probe has had no answer. Any sign of
/// life restarts its timer, and "still queued" is one, so waiting spends no try. One that has spent
/// its tries, or outlived its session, is left to time out; a late answer still completes it.
///
/// Latency: `probes` and `retries` answer in the cycle of `decide`, which is the one after `load`.
#[derive(Default, LogicBlock, Settle)]
pub struct Watch {
    pub clock: Signal<In, Clock>,
    pub beat: Signal<In, bool>,
    /// Masks of tags: under way, starting, showing life, gaining a chunk, and at the end of a round.
    pub usable: Signal<In, Word<64>>,
    pub entering: Signal<In, Word<64>>,
    pub stirred: Signal<In, Word<64>>,
    pub advanced: Signal<In, Word<64>>,
    pub over: Signal<In, Word<64>>,
    /// The tag whose new round begins, so that the end of its last no longer counts.
    pub renewed: Signal<In, Word<64>>,
    /// Every tag needs a decision, as a path has come or gone.
    pub alarm: Signal<In, bool>,
    /// Those that need a decision.
    pub pending: Signal<Out, Word<64>>,
    pub tag: Signal<In, Word<6>>,
    pub load: Signal<In, bool>,
    pub decide: Signal<In, bool>,
    /// With `decide`: its peer can be reached, under another epoch than its own, and its round was cut off.
    pub connected: Signal<In, bool>,
    pub outlived: Signal<In, bool>,
    pub was_cut: Signal<In, bool>,
    pub probes: Signal<Out, bool>,
    pub retries: Signal<Out, bool>,
    /// With `retries`: the timer ran out, and the rounds before this one that gained nothing.
    pub timed_out: Signal<Out, bool>,
    pub tries: Signal<Out, Word<4>>,
    timers: Table<Timer>,
    /// What has happened to each tag since its last `load`.
    fresh: Reg<Word<64>>,
    beaten: Reg<Word<64>>,
    stirs: Reg<Word<64>>,
    gains: Reg<Word<64>>,
    ended: Reg<Word<64>>,
    unseen: Reg<Word<64>>,
    timer: Reg<Timer>,
    was_beaten: Reg<bool>,
    was_over: Reg<bool>,
    most_tries: Param<Word<4>>,
    kept: Signal<Local, Word<64>>,
    stored: Signal<Local, Timer>,
    decided: Signal<Local, Timer>,
    age: Signal<Local, Word<5>>,
    limit: Signal<Local, Word<5>>,
    may_send: Signal<Local, bool>,
}

impl Watch {
    pub fn new(config: &Config) -> Self {
        let [fresh, beaten, stirs, gains, ended, unseen] = [config.tags; 6].map(Reg::narrow);
        let (timers, most_tries) = (Table::new(config.tags), Param::new(config.tries));
        Self { timers, fresh, beaten, stirs, gains, ended, unseen, most_tries, ..Self::default() }
    }
}

impl Logic for Watch {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, fresh, beaten, stirs, gains, ended, unseen, timer, was_beaten, was_over
        );
        clock!(self, clock, timers);
        self.kept.next = self.usable.val() & !(bits::<64>(self.load.val()) << self.tag.val());
        self.fresh.d.next = (self.fresh.q.val() & self.kept.val()) | self.entering.val();
        self.stirs.d.next = (self.stirs.q.val() & self.kept.val()) | self.stirred.val();
        self.gains.d.next = (self.gains.q.val() & self.kept.val()) | self.advanced.val();
        self.ended.d.next = ((self.ended.q.val() & self.kept.val())
            | (self.over.val() & self.usable.val()))
            & !self.renewed.val();
        self.unseen.d.next = self.unseen.q.val() & self.kept.val();
        if self.beat.val() || self.alarm.val() {
            self.unseen.d.next = self.usable.val();
        }
        self.beaten.d.next = self.beaten.q.val() & self.kept.val();
        if self.beat.val() {
            self.beaten.d.next = self.usable.val();
        }
        self.pending.next = self.unseen.q.val() | self.ended.q.val();

        self.timers.read_address.next = bits::<16>(self.tag.val());
        self.stored.next = self.timers.read_data.val();
        if self.fresh.q.val().get_bit(self.tag.val()) {
            self.stored.next = 0.into();
        }
        self.timer.d.next = self.stored.val();
        self.was_beaten.d.next = self.beaten.q.val().get_bit(self.tag.val());
        self.was_over.d.next = self.ended.q.val().get_bit(self.tag.val());
        if self.gains.q.val().get_bit(self.tag.val()) {
            self.timer.d.next.tries = 0.into();
        }
        if self.stirs.q.val().get_bit(self.tag.val()) {
            self.timer.d.next.age = 0.into();
            if self.stored.val().age >= (bits::<5>(QUIET_BEATS) << self.stored.val().patience) {
                self.timer.d.next.patience =
                    self.stored.val().patience + !self.stored.val().patience.all();
            }
        }

        self.decided.next = self.timer.q.val();
        self.decided.next.barred = self.timer.q.val().barred || self.outlived.val();
        self.may_send.next = self.connected.val()
            && !self.timer.q.val().barred
            && !self.outlived.val()
            && self.timer.q.val().tries != self.most_tries.val();
        // `may_send` comes late, so nothing is added to it.
        self.age.next = self.timer.q.val().age + self.was_beaten.q.val();
        if self.may_send.val() {
            self.decided.next.age = self.age.val();
        }
        self.limit.next = bits::<5>(QUIET_BEATS) << self.timer.q.val().patience;
        self.probes.next =
            self.may_send.val() && self.was_beaten.q.val() && self.age.val() == self.limit.val();
        self.timed_out.next = !self.was_over.q.val() && !self.was_cut.val();
        self.tries.next = self.timer.q.val().tries;
        self.retries.next = self.may_send.val()
            && (!self.timed_out.val() || self.age.val() == self.limit.val() + PROBE_BEATS);
        if self.retries.val() {
            self.decided.next.age = 0.into();
            self.decided.next.tries = self.timer.q.val().tries + 1;
            self.decided.next.patience = self.timer.q.val().patience
                + (self.timed_out.val() && !self.timer.q.val().patience.all());
        }
        self.timers.write.next = self.decide.val();
        self.timers.write_address.next = bits::<16>(self.tag.val());
        self.timers.write_data.next = self.decided.val();
    }
}
