//! The chunks that other leaves have admitted from one node, until they are granted.

use super::claim::{Claim, Rival};
use super::relays::Relay;
use crate::model::delay::Delay;
use crate::model::link::Block;
use crate::model::switch::room::Room;
use edm_hdl::timing::{SwitchTiming, TierTiming, WRITE_OVERHEAD};

/// Gives each admission a place in the source's window, beside the scheduler, at the pace of the node's cable.
pub struct Issuer {
    pub admissions: Delay<Relay>,
    claim: Claim,
    /// Blocks that have been granted and have not had their time on the cable.
    backlog: u64,
    is_due: bool,
    /// The cable lost this cycle to something other than a chunk for another leaf.
    pub is_preempted: bool,
    /// The window's count of grants as it last saw that, and the cycle until which the scheduler's last is unbooked.
    granted: u64,
    unbooked_until: u64,
    booking: u64,
}

impl Issuer {
    pub fn new(timing: &TierTiming, switch: &SwitchTiming) -> Self {
        Self {
            admissions: Delay::default(),
            claim: Claim::new(timing.source_claim),
            backlog: 0,
            is_due: true,
            is_preempted: false,
            granted: 0,
            unbooked_until: 0,
            booking: switch.write_booking,
        }
    }

    /// Runs a cycle in which the source may have a demand within its leaf, and returns the admission that it grants.
    pub fn step(
        &mut self,
        now: u64,
        timing: &TierTiming,
        room: &mut Room,
        has_demand: bool,
    ) -> Option<Relay> {
        if room.granted != self.granted {
            self.unbooked_until = now + 1 + self.booking;
        }
        let (takes, is_shown) = (now < self.unbooked_until, has_demand && room.may_be_granted());
        let rival = Rival { wants: has_demand, takes, is_active: takes || is_shown };
        let wants = self.is_due && self.admissions.head(now + 1).is_some();
        // A write's tag is looked up first.
        let is_read =
            matches!(self.admissions.head(now), Some(Relay { message: Block::Start(_), .. }));
        let is_ready = is_read || self.admissions.head(now.saturating_sub(1)).is_some();
        let takes = self.claim.step(now, [wants, is_ready], room.has_window(), rival);
        let admission = takes.then(|| self.admissions.pop(now)).flatten();
        self.is_due = self.backlog <= timing.lead;
        if let Some(Relay { message: Block::Start(chunk) | Block::Grant(chunk), .. }) = admission {
            let blocks =
                chunk.words(timing.chunk_words).len() + WRITE_OVERHEAD - 1 - usize::from(is_read);
            self.backlog += blocks as u64;
            room.granted += 1;
        } else if !self.is_preempted {
            self.backlog = self.backlog.saturating_sub(1);
        }
        (self.granted, room.is_window_claimed) = (room.granted, self.claim.holds);
        admission
    }
}
