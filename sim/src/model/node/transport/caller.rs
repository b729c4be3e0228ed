//! The hellos that open a node's sessions.

use super::timing::GREETING_BEATS;
use crate::model::link::Notice;
use edm_hdl::wire::Topic;

/// `Caller` and `Sessions`. Masks have a bit for each peer.
#[derive(Default)]
pub struct Caller {
    peers: usize,
    open: u64,
    /// Sent a hello for a session; sent another, and waiting for a path's welcome.
    asked: u64,
    unproven: u64,
    /// `ripe` of the cycle before, and the welcome that left the inbox in it.
    was_ripe: u64,
    welcome: Option<Notice>,
    away: u64,
    to_greet: u64,
    scan: usize,
    beats: usize,
    pub is_greeted: bool,
    was_holding: bool,
}

impl Caller {
    /// With no peers, every session is taken to be open.
    pub fn new(peers: usize) -> Self {
        Self { peers, to_greet: (1 << peers) - 1, ..Self::default() }
    }

    /// The peers with a session that may be used.
    fn ripe(&self) -> u64 {
        self.open & !self.unproven
    }

    pub fn is_idle(&self) -> bool {
        self.is_greeted
            && self.to_greet & !self.ripe() | self.asked & self.open == 0
            && self.welcome.is_none()
            && self.was_ripe == self.ripe()
    }

    /// Whether a command for this peer must wait.
    pub fn holds(&self, peer: u16) -> bool {
        usize::from(peer) < self.peers && self.was_ripe >> peer & 1 == 0
    }

    pub fn hello(&self) -> Option<Notice> {
        let is_for_path = self.open >> self.scan & 1 == 1;
        ((self.to_greet & !self.ripe()) >> self.scan & 1 == 1)
            .then(|| Notice { is_for_path, ..Notice::new(Topic::Hello, self.scan as u16) })
    }

    /// Ends a cycle with the link up, in which a notice may have `arrived` or been `read` from the inbox,
    /// and a command been `held` for a peer.
    pub fn step(
        &mut self,
        is_beat: bool,
        is_sent: bool,
        [arrived, read]: [Option<Notice>; 2],
        held: Option<u16>,
    ) {
        let from = |notice: Option<Notice>, topics: &[Topic]| {
            notice.filter(|it| topics.contains(&it.topic)).map_or(0, |it| 1 << it.peer)
        };
        let summoned =
            held.filter(|_| !self.was_holding).map_or(0, |peer| 1 << peer) & !self.ripe();
        self.was_holding = held.is_some();
        let returned = from(arrived, &[Topic::Hello, Topic::Welcome]) & self.away;
        let appeared = summoned | returned | self.asked & self.open;
        let unsent = self.to_greet & !self.ripe();
        let called = u64::from(is_sent) << self.scan;
        let moves_on = unsent != 0 && (is_sent || self.hello().is_none());
        let wanted = ((1 << self.peers) - 1) & !self.ripe() & !self.away;
        self.is_greeted |= wanted == 0 || self.beats == GREETING_BEATS;
        self.to_greet =
            appeared | if is_beat { wanted } else { unsent & !(u64::from(moves_on) << self.scan) };
        self.scan = (self.scan + usize::from(moves_on)) % self.peers.next_power_of_two();
        self.beats += usize::from(is_beat);
        self.away = (self.away | from(arrived, &[Topic::Closed])) & !appeared;
        self.was_ripe = self.ripe();
        self.unproven |= self.asked & called;
        self.asked = (self.asked | called) & !self.open;
        match std::mem::replace(&mut self.welcome, read.filter(|it| it.topic == Topic::Welcome)) {
            Some(Notice { peer, is_for_path: true, .. }) => self.unproven &= !(1 << peer),
            Some(Notice { peer, .. }) => self.open |= 1 << peer,
            None => {}
        }
    }
}
