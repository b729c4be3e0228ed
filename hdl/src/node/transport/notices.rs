//! One plane's notices of recovery.

use super::records::Loss;
use super::sequence::{GapDetector, SendLog};
use crate::Config;
use crate::common::Merge;
use crate::node::records::{ArrivalSink, Message};
use crate::prelude::*;
use crate::wire::{Notice, Short, Topic};

/// Numbers the chunks, finds those that are missing, and sends what that and the retry engine have to say.
/// It holds only wiring.
#[derive(Default, LogicBlock, Settle)]
pub struct Notices {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub arrival: ArrivalSink,
    /// `arrival.short` is for the sessions' queue; one comes back from that, as it is about a loss.
    pub has_received: Signal<Out, bool>,
    pub returned: Sink<Short>,
    /// As the [log](SendLog) has them.
    pub current: Signal<In, Message>,
    pub number: Signal<Out, Word<4>>,
    pub is_numbering: Signal<In, bool>,
    pub numbered: Signal<In, bool>,
    pub losses: Source<Loss>,
    pub probes: Sink<Short>,
    pub out: Source<Short>,
    gaps: GapDetector,
    log: SendLog,
    mux: Merge<Short>,
    notice: Signal<Local, Notice>,
}

impl Notices {
    pub fn new(config: &Config) -> Self {
        let (gaps, log) = (GapDetector::new(config), SendLog::new(config));
        Self { gaps, log, mux: Merge::new(3), ..Self::default() }
    }
}

impl Logic for Notices {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, gaps, log, mux);
        self.notice.next = self.arrival.short.val().argument.into();
        self.has_received.next =
            self.arrival.class.val().notice && self.notice.val().topic != Topic::Queued;
        self.gaps.reset.next = self.reset.val();
        ArrivalSink::link(&mut self.arrival, &mut self.gaps.arrival);
        self.log.reset.next = self.reset.val();
        self.log.current.next = self.current.val();
        self.number.next = self.log.number.val();
        self.log.is_numbering.next = self.is_numbering.val();
        self.log.numbered.next = self.numbered.val();
        Sink::<Short>::link(&mut self.returned, &mut self.log.notices);
        Source::<Loss>::link(&mut self.losses, &mut self.log.losses);
        self.mux.reset.next = self.reset.val();
        Source::<Short>::join(&mut self.gaps.gaps, &mut self.mux.inputs[0]);
        Source::<Short>::join(&mut self.log.lost_responses, &mut self.mux.inputs[1]);
        Sink::<Short>::link(&mut self.probes, &mut self.mux.inputs[2]);
        Source::<Short>::link(&mut self.out, &mut self.mux.out);
    }
}
