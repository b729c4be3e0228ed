//! The timers that send probes.

use super::timing::{MOST_PATIENCE, PROBE_BEATS, QUIET_BEATS};
use edm_hdl::Config;

#[derive(Clone, Copy, Default)]
struct Timer {
    age: usize,
    patience: usize,
}

#[derive(Clone, Copy, Default)]
enum Chore {
    #[default]
    Scan,
    Load,
    /// With the timer as it was loaded, and whether a beat has passed since its last visit.
    Decide(Timer, bool),
    Probe,
}

/// What happens to the tags in one cycle, as masks.
#[derive(Clone, Copy, Default)]
pub struct News {
    pub entering: u64,
    pub stirred: u64,
    pub leaving: u64,
}

/// `Watch`, and the part of `Repairs` that visits each tag.
#[derive(Default)]
pub struct Watch {
    timers: Vec<Timer>,
    pub held: u64,
    fresh: u64,
    beaten: u64,
    stirs: u64,
    chore: Chore,
    scan: usize,
    /// The hardware would have announced something again.
    pub has_retried: bool,
}

impl Watch {
    pub fn new(config: &Config) -> Self {
        Self { timers: vec![Timer::default(); config.tags.next_power_of_two()], ..Self::default() }
    }

    pub fn is_idle(&self) -> bool {
        self.beaten == 0 && matches!(self.chore, Chore::Scan)
    }

    /// The tag that is to be probed.
    pub fn probe(&self) -> Option<usize> {
        matches!(self.chore, Chore::Probe).then_some(self.scan)
    }

    pub fn step(&mut self, news: News, is_beat: bool, is_sent: bool) {
        let (tag, mut kept) = (self.scan, self.held);
        let has = |mask: u64| mask >> tag & 1 == 1;
        let limit = |timer: Timer| QUIET_BEATS << timer.patience;
        self.chore = match self.chore {
            Chore::Scan if has(self.beaten) => Chore::Load,
            Chore::Scan => {
                self.scan = (tag + usize::from(self.beaten != 0)) % self.timers.len();
                Chore::Scan
            }
            Chore::Load => {
                kept &= !(1 << tag);
                let mut timer = if has(self.fresh) { Timer::default() } else { self.timers[tag] };
                if has(self.stirs) {
                    let patience = timer.patience + usize::from(timer.age >= limit(timer));
                    timer = Timer { age: 0, patience: patience.min(MOST_PATIENCE) };
                }
                Chore::Decide(timer, has(self.beaten))
            }
            Chore::Decide(mut timer, is_beaten) => {
                timer.age += usize::from(is_beaten);
                self.timers[tag] = timer;
                self.has_retried |= has(self.held) && timer.age == limit(timer) + PROBE_BEATS;
                if is_beaten && timer.age == limit(timer) { Chore::Probe } else { Chore::Scan }
            }
            Chore::Probe if is_sent => Chore::Scan,
            Chore::Probe => Chore::Probe,
        };
        if !has(self.held) {
            self.chore = Chore::Scan;
        }
        self.fresh = self.fresh & kept | news.entering;
        self.stirs = self.stirs & kept | news.stirred;
        self.beaten = if is_beat { self.held } else { self.beaten & kept };
        self.held = self.held & !news.leaving | news.entering;
    }
}
