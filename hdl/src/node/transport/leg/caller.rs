//! An initiator's hellos on one plane.

use crate::Config;
use crate::common::Table;
use crate::node::records::ArrivalSink;
use crate::node::timing::GREETING_BEATS;
use crate::node::transport::records::RegisterSink;
use crate::prelude::*;
use crate::wire::{ABOUT_PATH, Kind, Notice, SessionValue, Short, Topic};

/// Asks each peer for a session when the link comes up, and whenever one has ended. Where there is a
/// session and the path is out or unproven, it asks whether the path works. It asks again at each beat,
/// but asks a peer that the switch doesn't have for a session only once that speaks, or a command needs it.
///
/// Latency: a cycle for each peer that is passed over. Back-pressure: the link's.
#[derive(Default, LogicBlock, Settle)]
pub struct Caller {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub beat: Signal<In, bool>,
    pub link_up: Signal<In, bool>,
    /// Every peer has answered since the link came up, or has had its time.
    pub greeted: Signal<Out, bool>,
    pub arrival: ArrivalSink,
    pub register: RegisterSink,
    /// Masks of peers: known here as initiators, with a path on this plane, refused by the switch in
    /// this cycle, and not to be reached on this plane.
    pub known: Signal<In, Word<32>>,
    pub lit: Signal<In, Word<32>>,
    pub vanished: Signal<Out, Word<32>>,
    pub absent: Signal<Out, Word<32>>,
    pub out: Source<Short>,
    /// One-hot: the peer whose hello leaves.
    pub called: Signal<Out, Word<32>>,
    epochs: Table<Word<3>>,
    away: Reg<Word<32>>,
    to_greet: Reg<Word<32>>,
    scan: Reg<Word<5>>,
    /// Beats since the link came up.
    beats: Reg<Word<3>>,
    is_greeted: Reg<bool>,
    every_peer: Param<Word<32>>,
    most_beats: Param<Word<3>>,
    notice: Signal<Local, Notice>,
    heard: Signal<Local, SessionValue>,
    hello: Signal<Local, Notice>,
    offer: Signal<Local, SessionValue>,
    source: Signal<Local, Word<32>>,
    appeared: Signal<Local, Word<32>>,
    usable: Signal<Local, Word<32>>,
    settled: Signal<Local, Word<32>>,
    unsent: Signal<Local, Word<32>>,
    moves_on: Signal<Local, bool>,
}

impl Caller {
    pub fn new(config: &Config) -> Self {
        let [away, to_greet] = [config.peers; 2].map(Reg::narrow);
        Self {
            epochs: Table::new(config.peers),
            away,
            to_greet,
            scan: Reg::narrow(clog2(config.peers)),
            every_peer: Param::new(Word::ones(config.peers)),
            // With several planes a session waits two beats, and may be made twice.
            most_beats: Param::new(if config.planes > 1 { 7 } else { GREETING_BEATS }),
            ..Self::default()
        }
    }
}

impl Logic for Caller {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, away, to_greet, scan, beats, is_greeted);
        clock!(self, clock, epochs);
        self.epochs.write.next = self.register.opens.val();
        self.epochs.write_address.next = bits::<16>(self.register.node.val());
        self.epochs.write_data.next = self.register.epoch.val();
        self.epochs.read_address.next = bits::<16>(self.scan.q.val());

        self.notice.next = self.arrival.short.val().argument.into();
        self.heard.next = self.notice.val().value.into();
        self.source.next = (bits::<32>(
            self.arrival.short_valid.val() && self.arrival.short.val().kind == Kind::Extended,
        ) << self.arrival.short.val().node)
            & self.every_peer.val();
        self.vanished.next = 0.into();
        self.appeared.next = self.register.summoned.val();
        if self.notice.val().topic == Topic::Hello || self.notice.val().topic == Topic::Welcome {
            self.appeared.next = self.appeared.val() | (self.source.val() & self.away.q.val());
        } else if self.notice.val().topic == Topic::Closed && self.heard.val().flag {
            self.vanished.next = self.source.val();
        }
        self.away.d.next = (self.away.q.val() | self.vanished.val()) & !self.appeared.val();
        self.absent.next = self.away.q.val();
        if !self.link_up.val() {
            self.absent.next = self.every_peer.val();
        }

        // A hello for a session offers the epoch after the last, for a target that has forgotten that.
        self.offer.next = 0.into();
        self.offer.next.epoch = self.epochs.read_data.val() + 1;
        self.offer.next.flag = self.known.val().get_bit(self.scan.q.val());
        self.hello.next = 0.into();
        self.hello.next.topic = Topic::Hello;
        if self.register.open.val().get_bit(self.scan.q.val()) {
            self.offer.next.epoch = self.epochs.read_data.val();
            self.hello.next.detail = ABOUT_PATH.into();
        }
        self.hello.next.value = self.offer.val().into();
        self.usable.next = self.register.ripe.val() & self.lit.val();
        self.settled.next =
            self.usable.val() | (self.register.open.val() & !self.register.aged.val());
        self.unsent.next = self.to_greet.q.val() & !self.settled.val();
        self.out.valid.next = self.link_up.val() && self.unsent.val().get_bit(self.scan.q.val());
        self.out.data.next.kind = Kind::Extended;
        self.out.data.next.node = bits::<10>(self.scan.q.val());
        self.out.data.next.tag = 0.into();
        self.out.data.next.argument = self.hello.val().into();
        self.called.next =
            bits::<32>(self.out.valid.val() && self.out.ready.val()) << self.scan.q.val();
        self.moves_on.next =
            self.unsent.val().any() && (self.out.ready.val() || !self.out.valid.val());
        self.scan.d.next = self.scan.q.val() + self.moves_on.val();
        self.to_greet.d.next = self.appeared.val()
            | (self.unsent.val() & !(bits::<32>(self.moves_on.val()) << self.scan.q.val()));
        if self.beat.val() {
            self.to_greet.d.next =
                self.appeared.val() | self.register.open.val() | !self.away.q.val();
            self.beats.d.next = self.beats.q.val() + 1;
        }
        if self.beats.q.val() == self.most_beats.val()
            || !(self.every_peer.val() & !self.away.q.val() & !self.usable.val()).any()
        {
            self.is_greeted.d.next = true;
        }
        self.greeted.next = self.is_greeted.q.val() && self.link_up.val();

        if self.reset.val() || !self.link_up.val() {
            self.away.d.next = 0.into();
            self.to_greet.d.next = self.every_peer.val();
            self.scan.d.next = 0.into();
            self.beats.d.next = 0.into();
            self.is_greeted.d.next = false;
        }
    }
}
