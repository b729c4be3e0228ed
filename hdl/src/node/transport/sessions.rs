//! An initiator's sessions with its targets.

use super::records::Register;
use crate::Config;
use crate::common::Table;
use crate::prelude::*;
use crate::wire::{ABOUT_SESSION, Notice, SessionValue, Short, Topic};

/// Keeps the epoch of each session, and ends one whose target shows that it has been reset.
///
/// A hello that comes after its session has been used ends that session, and a chunk can overtake a
/// hello. So a session that was asked for more than once is used only when its path has been welcomed:
/// notices keep their order, so that comes after every repeat.
///
/// With several planes every session waits for that, after which its target never gives that epoch out
/// again. It is first left alone for one to two beats, until the hellos on the slower planes have arrived.
///
/// Latency: 3 cycles from a notice to `hold` and `reachable`. Back-pressure: a command is held until its
/// session may be used, every switch says that there is no such node, or four ticks have passed.
#[derive(Default, LogicBlock, Settle)]
pub struct Sessions {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub beat: Signal<In, bool>,
    /// Some plane's link is up, and the peers that none of those planes has.
    pub link_up: Signal<In, bool>,
    pub absent: Signal<In, Word<32>>,
    /// With one plane, one-hot: the peer whose hello leaves.
    pub called: Signal<In, Word<32>>,
    pub notice_valid: Signal<In, bool>,
    pub notice: Signal<In, Short>,
    pub notice_plane: Signal<In, Word<2>>,
    pub overrun: Signal<In, Word<32>>,
    /// A command for `node` waits to start.
    pub waiting: Signal<In, bool>,
    /// The next command takes its place.
    pub replaced: Signal<In, bool>,
    pub node: Signal<In, Word<10>>,
    /// What `node` will be in the next cycle.
    pub upcoming_node: Signal<In, Word<10>>,
    pub hold: Signal<Out, bool>,
    pub reachable: Signal<Out, bool>,
    pub epoch: Signal<Out, Word<3>>,
    pub register: Register,
    /// One-hot: the notice of the cycle before is this peer's welcome of a path or a fence, under the epoch of our session with it.
    pub welcomed: Signal<Out, Word<32>>,
    pub welcome: Signal<Out, Short>,
    pub welcome_plane: Signal<Out, Word<2>>,
    of_command: Table<Word<3>>,
    of_notice: Table<Word<3>>,
    /// Masks of peers: with a session, one that has seen no beat, and one that has seen no two.
    open: Reg<Word<32>>,
    newborn: Reg<Word<32>>,
    young: Reg<Word<32>>,
    /// Sent a hello for a session, if there is one plane; and waiting for a path's welcome. Hellos
    /// outlast a reset, and so do these.
    asked: Reg<Word<32>>,
    unproven: Reg<Word<32>>,
    /// With a session that has just ended.
    closed: Reg<Word<32>>,
    /// Ticks for which the command has been held, as a row of ones.
    ticks: Reg<Word<4>>,
    was_holding: Reg<bool>,
    bounced: Reg<bool>,
    was_up: Reg<bool>,
    /// The command's peer had a session that may be used, a cycle ago; it is a peer, and had none.
    is_ripe: Reg<bool>,
    is_unripe: Reg<bool>,
    has_message: Reg<bool>,
    message: Reg<Short>,
    plane: Reg<Word<2>>,
    every_peer: Param<Word<32>>,
    peers: Param<Word<10>>,
    has_planes: Param<bool>,
    said: Signal<Local, Notice>,
    heard: Signal<Local, SessionValue>,
    source: Signal<Local, Word<32>>,
    target: Signal<Local, Word<32>>,
    opening: Signal<Local, Word<32>>,
    closing: Signal<Local, Word<32>>,
    doubting: Signal<Local, Word<32>>,
    changed: Signal<Local, Word<32>>,
    is_current: Signal<Local, bool>,
    is_peer: Signal<Local, bool>,
    will_be_ripe: Signal<Local, bool>,
}

impl Sessions {
    pub fn new(config: &Config) -> Self {
        let has_planes = config.planes > 1;
        let [open, unproven, closed] = [config.peers; 3].map(Reg::narrow);
        let [newborn, young] = [if has_planes { config.peers } else { 0 }; 2].map(Reg::narrow);
        Self {
            of_command: Table::new(config.peers),
            of_notice: Table::new(config.peers),
            open,
            newborn,
            young,
            asked: Reg::narrow(if has_planes { 0 } else { config.peers }),
            unproven,
            closed,
            peers: Param::new(config.peers),
            has_planes: Param::new(has_planes),
            every_peer: Param::new(Word::ones(config.peers)),
            ..Self::default()
        }
    }
}

impl Logic for Sessions {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, open, newborn, young, asked, closed, ticks, was_holding, bounced);
        dff_setup!(self, clock, unproven, is_ripe, is_unripe, has_message, message, plane, was_up);
        clock!(self, clock, of_command, of_notice);
        self.register.open.next = self.open.q.val();
        self.register.aged.next = self.open.q.val() & !self.young.q.val();
        self.register.ripe.next = self.open.q.val() & !self.unproven.q.val();

        // The waiting command.
        self.of_command.read_address.next = bits::<16>(self.node.val());
        self.epoch.next = self.of_command.read_data.val();
        self.target.next = (bits::<32>(true) << self.node.val()) & self.every_peer.val();
        self.is_peer.next = self.upcoming_node.val() < self.peers.val();
        self.will_be_ripe.next = !self.overrun.val().any()
            && self.register.ripe.val().get_bit(self.upcoming_node.val().get_bits::<5>(0));
        self.is_ripe.d.next = self.is_peer.val() && self.will_be_ripe.val();
        self.is_unripe.d.next = self.is_peer.val() && !self.will_be_ripe.val();
        self.was_up.d.next = self.link_up.val();
        self.reachable.next = self.was_up.q.val() && self.is_ripe.q.val();
        self.hold.next = self.waiting.val()
            && self.was_up.q.val()
            && self.is_unripe.q.val()
            && !self.bounced.q.val()
            && !self.ticks.q.val().all();
        self.was_holding.d.next = self.hold.val();
        self.changed.next = self.closed.q.val() | (self.asked.q.val() & self.open.q.val());
        self.register.summoned.next = self.changed.val();
        if self.hold.val() {
            if !self.was_holding.q.val() {
                self.register.summoned.next =
                    self.changed.val() | (self.target.val() & !self.register.ripe.val());
            } else if (self.absent.val() & self.target.val()).any() {
                self.bounced.d.next = true;
            }
            if self.tick.val() {
                self.ticks.d.next = (self.ticks.q.val() << 1) | 1;
            }
        }

        // What peers say.
        self.has_message.d.next = self.notice_valid.val() && !self.reset.val();
        self.message.d.next = self.notice.val();
        self.plane.d.next = self.notice_plane.val();
        self.welcome.next = self.message.q.val();
        self.welcome_plane.next = self.plane.q.val();
        self.said.next = self.message.q.val().argument.into();
        self.heard.next = self.said.val().value.into();
        self.of_notice.read_address.next = bits::<16>(self.message.q.val().node);
        self.is_current.next = self.heard.val().epoch == self.of_notice.read_data.val();
        self.source.next =
            bits::<32>(self.has_message.q.val()) << self.message.q.val().node.get_bits::<5>(0);
        self.opening.next = 0.into();
        self.closing.next = self.overrun.val();
        self.welcomed.next = 0.into();
        if self.said.val().topic == Topic::Welcome {
            if self.said.val().detail == ABOUT_SESSION {
                self.opening.next = self.source.val() & !self.open.q.val();
            } else if self.is_current.val() {
                self.welcomed.next = self.source.val() & self.open.q.val();
            }
        } else if (self.said.val().topic == Topic::Closed && self.is_current.val())
            || (self.said.val().topic == Topic::Hello
                && self.said.val().detail == ABOUT_SESSION
                && !self.heard.val().flag)
        {
            self.closing.next = self.overrun.val() | self.source.val();
        }
        self.register.opens.next = self.opening.val().any();
        self.register.node.next = self.message.q.val().node;
        self.register.epoch.next = self.heard.val().epoch;
        self.of_command.write.next = self.register.opens.val();
        self.of_command.write_address.next = bits::<16>(self.message.q.val().node);
        self.of_command.write_data.next = self.heard.val().epoch;
        self.of_notice.write.next = self.register.opens.val();
        self.of_notice.write_address.next = bits::<16>(self.message.q.val().node);
        self.of_notice.write_data.next = self.heard.val().epoch;
        self.open.d.next = (self.open.q.val() & !self.closing.val()) | self.opening.val();
        self.closed.d.next = self.open.q.val() & self.closing.val();
        self.asked.d.next = (self.asked.q.val() | self.called.val()) & !self.open.q.val();
        self.doubting.next = self.asked.q.val() & self.called.val();
        if self.has_planes.val() {
            self.doubting.next = self.opening.val();
        }
        self.unproven.d.next = (self.unproven.q.val() & !self.welcomed.val()) | self.doubting.val();
        self.newborn.d.next = self.newborn.q.val() | self.opening.val();
        self.young.d.next = self.young.q.val() | self.opening.val();
        if self.beat.val() {
            self.newborn.d.next = self.opening.val();
            self.young.d.next = self.newborn.q.val() | self.opening.val();
        }

        if self.reset.val() || self.replaced.val() {
            self.bounced.d.next = false;
            self.ticks.d.next = 0.into();
        }
        if self.reset.val() {
            self.open.d.next = 0.into();
        }
    }
}
