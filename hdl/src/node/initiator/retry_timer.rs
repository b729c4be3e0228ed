//! Each stripe's retry timer.

use crate::Config;
use crate::common::Table;
use crate::prelude::*;

constants! {
    /// Steps of silence before a stripe is probed, and before it is tried again.
    pub(crate) PROBE_AGE = 2;
    pub RETRY_AGE = 4;
    /// The rounds in a row that meet with silence before their path is doubted.
    pub(crate) SILENT_TRIES = 3;
    /// Congestion is forgotten every 2 to this power retry periods.
    CONGESTION_EXPONENT = 4;
}

layout! {
    struct Timer {
        /// Steps since its last sign of life.
        age: Word<3>,
        /// How often the steps before a probe have doubled.
        patience: Word<2>,
        /// Rounds since it last gained a chunk.
        tries: Word<4>,
    }

    /// What a stripe's timer calls for.
    pub struct Alarm {
        /// It has been silent for a whole step; is to be probed; is to be tried again; has been so too often.
        is_quiet: bool,
        probes: bool,
        retries: bool,
        is_silent: bool,
    }
}

/// Times the stripe that the retry engine is at. A step is as many retry periods as its path's round trip
/// takes. After two steps of silence the stripe is probed, after three again, and after four it is tried
/// again. Any sign of life restarts the count, and "still queued" is one, so waiting spends no try.
///
/// The first two steps double, up to three times, with each probe and each try. After `tries` rounds
/// that gain nothing, so do the others. Once a probe has proved needless, new stripes start with one doubling
/// for a while, so that probes don't add to congestion.
///
/// Latency: `alarm` follows 3 cycles after `scale`, which may come 2 after `load`.
#[derive(Default, LogicBlock, Settle)]
pub struct RetryTimer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub period: Signal<In, bool>,
    /// The engine starts again at its first tag. Time passes only then, so that every stripe sees it.
    pub sweeps: Signal<In, bool>,
    /// Masks of tags: with a new stripe, and showing life.
    pub starting: Signal<In, Word<64>>,
    pub active: Signal<In, Word<64>>,
    pub tag: Signal<In, Word<6>>,
    pub load: Signal<In, bool>,
    /// The time that has passed is to be counted.
    pub count: Signal<In, bool>,
    pub scale: Signal<In, Word<4>>,
    pub is_up: Signal<In, bool>,
    pub alarm: Signal<Out, Alarm>,
    /// The stripe has a new round; its last one gained a chunk.
    pub restart: Signal<In, bool>,
    pub has_gained: Signal<In, bool>,
    timers: Table<Timer>,
    is_new: Reg<Word<64>>,
    has_activity: Reg<Word<64>>,
    has_period: Reg<bool>,
    periods: Reg<Word<16>>,
    /// Bit N is set if this sweep ends a step of 2 to the power N periods.
    steps: Reg<Word<16>>,
    timing: Reg<Timer>,
    was_new: Reg<bool>,
    had_activity: Reg<bool>,
    /// The timer was loaded in the cycle before; it is still being worked out; it has changed.
    was_loaded: Reg<bool>,
    exponent: Reg<Word<4>>,
    has_stepped: Reg<bool>,
    ringing: Reg<Alarm>,
    has_changed: Reg<bool>,
    is_congested: Reg<bool>,
    most_tries: Param<Word<4>>,
    kept: Signal<Local, Word<64>>,
    age: Signal<Local, Word<3>>,
    patience: Signal<Local, Word<2>>,
}

impl RetryTimer {
    pub fn new(config: &Config) -> Self {
        let [is_new, has_activity] = [config.tags; 2].map(Reg::narrow);
        let (timers, most_tries) = (Table::new(config.tags), Param::new(config.tries));
        Self { timers, is_new, has_activity, most_tries, ..Self::default() }
    }
}

impl Logic for RetryTimer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_new, has_activity, has_period, periods, steps, timing, was_new);
        dff_setup!(self, clock, had_activity, was_loaded, exponent, has_stepped, ringing);
        dff_setup!(self, clock, has_changed, is_congested);
        clock!(self, clock, timers);
        self.has_period.d.next =
            self.period.val() || (self.has_period.q.val() && !self.sweeps.val());
        if self.sweeps.val() {
            self.steps.d.next = 0.into();
            if self.has_period.q.val() {
                self.periods.d.next = self.periods.q.val() + 1;
                self.steps.d.next = self.periods.q.val() ^ (self.periods.q.val() + 1);
            }
        }

        self.kept.next = !(bits::<64>(self.load.val()) << self.tag.val());
        self.is_new.d.next = (self.is_new.q.val() & self.kept.val()) | self.starting.val();
        self.has_activity.d.next =
            (self.has_activity.q.val() & self.kept.val()) | self.active.val();
        self.timers.read_address.next = bits::<16>(self.tag.val());
        self.was_loaded.d.next = self.load.val();
        if self.load.val() {
            self.timing.d.next = self.timers.read_data.val();
            self.was_new.d.next = self.is_new.q.val().get_bit(self.tag.val());
            self.had_activity.d.next = self.has_activity.q.val().get_bit(self.tag.val());
            self.ringing.d.next = 0.into();
        }
        self.age.next = self.timing.q.val().age;
        self.patience.next = self.timing.q.val().patience + !self.timing.q.val().patience.all();
        if self.steps.q.val().get_bit(CONGESTION_EXPONENT) || self.restart.val() {
            self.is_congested.d.next = false;
        }
        if self.was_loaded.q.val() && self.was_new.q.val() {
            self.timing.d.next = 0.into();
            self.timing.d.next.patience = bits::<2>(self.is_congested.q.val());
        } else if self.was_loaded.q.val() && self.had_activity.q.val() {
            self.timing.d.next.age = 0.into();
            if self.age.val() >= PROBE_AGE {
                self.timing.d.next.patience = self.patience.val();
                self.is_congested.d.next = true;
            }
        }

        self.exponent.d.next = self.scale.val();
        if self.is_up.val()
            && (self.age.val() < PROBE_AGE || self.timing.q.val().tries >= self.most_tries.val())
        {
            self.exponent.d.next = self.scale.val() + bits::<4>(self.timing.q.val().patience);
        }
        self.has_stepped.d.next = self.steps.q.val().get_bit(self.exponent.q.val());
        if self.count.val() {
            self.timing.d.next.age =
                self.age.val() + (self.has_stepped.q.val() && self.age.val() != RETRY_AGE);
            self.ringing.d.next.is_quiet = self.age.val() >= PROBE_AGE;
            self.ringing.d.next.probes = self.has_stepped.q.val()
                && (self.age.val() == PROBE_AGE - 1 || self.age.val() == PROBE_AGE);
            self.ringing.d.next.retries = self.age.val() == RETRY_AGE;
            self.ringing.d.next.is_silent =
                self.age.val() == RETRY_AGE && self.timing.q.val().tries >= SILENT_TRIES - 1;
        }
        self.alarm.next = self.ringing.q.val();
        if self.restart.val() {
            self.timing.d.next.age = 0.into();
            self.timing.d.next.tries = self.timing.q.val().tries + !self.timing.q.val().tries.all();
            if self.has_gained.val() {
                self.timing.d.next.tries = 0.into();
            }
            if self.ringing.q.val().retries {
                self.timing.d.next.patience = self.patience.val();
            }
        }
        self.has_changed.d.next = self.was_loaded.q.val() || self.count.val() || self.restart.val();
        self.timers.write.next = self.has_changed.q.val();
        self.timers.write_address.next = bits::<16>(self.tag.val());
        self.timers.write_data.next = self.timing.q.val();
        if self.reset.val() {
            self.has_period.d.next = false;
            self.is_congested.d.next = false;
        }
    }
}
