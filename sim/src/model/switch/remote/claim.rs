//! Room that the scheduler hands out too.

use edm_hdl::switch::inner::ClaimDelays;

/// Cycles for which a rival sees room, after which it has had its turn.
const RIVALS_TURN: u64 = 8;

/// What the scheduler and the crossbar do with the same room in a cycle.
#[derive(Clone, Copy)]
pub struct Rival {
    pub wants: bool,
    pub takes: bool,
    /// It may be taking some.
    pub is_active: bool,
}

/// Hides the room from its rival, and waits until that has settled. If both want room, they take turns.
pub struct Claim {
    delays: ClaimDelays,
    since: Option<u64>,
    quiet_from: u64,
    holds_until: u64,
    has_turn: bool,
    offered: u64,
    /// It hides the room, from the cycle after its step.
    pub holds: bool,
}

impl Claim {
    pub fn new(delays: ClaimDelays) -> Self {
        Self {
            delays,
            since: None,
            quiet_from: 0,
            holds_until: 0,
            has_turn: true,
            offered: 0,
            holds: false,
        }
    }

    /// Runs a cycle, and tells whether it takes room, which it does only if it `is_ready` to use that.
    pub fn step(
        &mut self,
        now: u64,
        [wants, is_ready]: [bool; 2],
        has_room: bool,
        rival: Rival,
    ) -> bool {
        let ClaimDelays { least, settle, lag } = self.delays;
        if rival.is_active {
            self.quiet_from = self.quiet_from.max(now + 1 + settle as u64);
        }
        let has_waited = self.since.is_some_and(|since| now > since + least as u64);
        let takes = is_ready && has_room && has_waited && now >= self.quiet_from;
        if takes {
            (self.quiet_from, self.holds_until) = (now + 1 + lag as u64, now + lag as u64);
        }
        let claims = wants && !takes && (self.since.is_some() || self.has_turn || !rival.wants);
        self.since = claims.then(|| self.since.unwrap_or(now));
        self.has_turn = !takes && (self.has_turn || rival.takes || self.offered >= RIVALS_TURN);
        self.offered = if has_room && !self.holds { self.offered + 1 } else { 0 };
        self.holds = claims || now < self.holds_until;
        takes
    }
}
