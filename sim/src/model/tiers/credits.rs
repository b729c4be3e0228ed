//! The flow control of one class of messages, at one end of an uplink.

use crate::model::delay::{Delay, Lagged};
use edm_hdl::timing::TierTiming;

/// A one-block message between the two ends.
#[derive(Clone, Copy)]
pub enum Notice {
    Report,
    /// The count of blocks that the receiver of this may reach.
    Credit(u64),
}

pub struct Credits {
    pub sent: u64,
    limit: Lagged,
    /// The blocks that have come and left their buffer, and how many of those the far end knows of.
    pub freed: Lagged,
    advertised: u64,
    pub is_report_due: bool,
    reports: Delay<()>,
}

impl Credits {
    pub fn new(timing: &TierTiming) -> Self {
        Self {
            sent: 0,
            limit: Lagged::new(timing.capacity),
            freed: Lagged::new(0),
            advertised: 0,
            is_report_due: false,
            reports: Delay::default(),
        }
    }

    pub fn covers(&mut self, now: u64, blocks: u64) -> bool {
        self.limit.advance(now);
        self.sent + blocks <= self.limit.get()
    }

    pub fn receive(&mut self, now: u64, timing: &TierTiming, notice: Notice) {
        match notice {
            Notice::Report => self.reports.push(now + timing.answer, ()),
            Notice::Credit(limit) => self.limit.set(now + timing.credit, limit),
        }
    }

    /// Its own report, or a credit for the far end's report or for a batch of blocks.
    pub fn notice(&mut self, now: u64, timing: &TierTiming) -> Option<Notice> {
        if std::mem::take(&mut self.is_report_due) {
            return Some(Notice::Report);
        }
        self.freed.advance(now);
        let has_batch = self.freed.get() >= self.advertised + timing.credit_batch;
        (self.reports.pop(now).is_some() || has_batch).then(|| {
            self.advertised = self.freed.get();
            Notice::Credit(self.advertised + timing.capacity)
        })
    }
}
