//! A link, as the reducer sees it.

use super::buffer::Stored;
use super::chunk_sender::{ChunkJob, ChunkSender, ResultRead};
use crate::Config;
use crate::common::many;
use crate::link::reduction::{CreditPort, Heard, Incoming, Unpacker};
use crate::prelude::*;
use crate::wire::{Beat, Branch, GroupCredit, Short, Terms};

layout! {
    /// All that a link delivers in one cycle.
    pub struct Received {
        link_up: bool,
        beat_valid: bool,
        beat: Beat,
        broken: bool,
        short_valid: bool,
        short: Short,
    }
}

/// Gathers a lane's outputs. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Reception {
    pub link_up: Signal<In, bool>,
    pub beat_valid: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    pub broken: Signal<In, bool>,
    pub short_valid: Signal<In, bool>,
    pub short: Signal<In, Short>,
    pub received: Signal<Out, Received>,
}

impl Logic for Reception {
    #[hdl_gen]
    fn update(&mut self) {
        self.received.next.link_up = self.link_up.val();
        self.received.next.beat_valid = self.beat_valid.val();
        self.received.next.beat = self.beat.val();
        self.received.next.broken = self.broken.val();
        self.received.next.short_valid = self.short_valid.val();
        self.received.next.short = self.short.val();
    }
}

bus! {
    /// Between the reducer and a port or an uplink, of which it is one client.
    pub struct ReducerLink / ReducerLinkSide {
        /// The node on this link, or the number of an uplink's leaf.
        member: In = Word<10>,
        received: In = Received,
        /// Two streams.
        tx_valid: Out = bool,
        tx_ready: In = bool,
        tx: Out = Beat,
        tx_short_valid: Out = bool,
        tx_short_ready: In = bool,
        tx_short: Out = Short,
    }
}

/// Sends and receives the chunks and credits of all groups on one link.
///
/// Latency: 2 cycles from the link to `incoming`, and a cycle less to the headers. Back-pressure: the link's.
#[derive(Default, LogicBlock, Settle)]
pub struct LinkEnd {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub link: ReducerLink,
    pub is_spine: Signal<In, bool>,
    pub incoming: Signal<Out, Incoming>,
    /// Its word, whether that is wanted or not.
    pub word: Signal<Out, Stored>,
    pub terms: Signal<Out, Terms>,
    pub branch: Signal<Out, Branch>,
    pub heard: Signal<Out, Heard>,
    /// One of each for each group. Only a leaf's end has headers to send.
    pub credits: Vec<Sink<GroupCredit>>,
    pub jobs: Vec<Sink<ChunkJob>>,
    pub headers: Vec<Signal<In, Terms>>,
    pub branches: Vec<Signal<In, Branch>>,
    pub read: ResultRead,
    pub is_sending: Signal<Out, bool>,
    /// A chunk came damaged; one is being sent again.
    pub crc_error: Signal<Out, bool>,
    pub repeats: Signal<Out, bool>,
    unpacker: Unpacker,
    sender: ChunkSender,
    credit_port: CreditPort,
    /// These keep the CRC's comparison from all that depends on it.
    checked: Reg<Incoming>,
    data: Reg<Word<64>>,
}

impl LinkEnd {
    /// The end at which a leaf is a member of its spine's groups, or else the end that faces a member.
    pub fn new(config: &Config, is_member: bool) -> Self {
        let headers = if is_member { config.groups } else { 0 };
        Self {
            credits: many(config.groups),
            jobs: many(config.groups),
            headers: many(headers),
            branches: many(headers),
            unpacker: Unpacker::new(config, is_member),
            sender: ChunkSender::new(config, is_member),
            credit_port: CreditPort::new(config, is_member),
            ..Self::default()
        }
    }
}

impl Logic for LinkEnd {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, checked, data);
        clock!(self, clock, unpacker, sender, credit_port);
        self.unpacker.reset.next = self.reset.val() || !self.link.received.val().link_up;
        self.unpacker.member.next = self.link.member.val();
        self.unpacker.has_branch.next = self.is_spine.val();
        self.unpacker.beat_valid.next = self.link.received.val().beat_valid;
        self.unpacker.beat.next = self.link.received.val().beat;
        self.unpacker.broken.next = self.link.received.val().broken;
        self.checked.d.next = self.unpacker.incoming.val();
        self.data.d.next = self.unpacker.data.val();
        self.incoming.next = self.checked.q.val();
        self.word.next.valid = self.checked.q.val().word_valid;
        self.word.next.group = self.checked.q.val().group.get_bits::<3>(0);
        self.word.next.offset = self.checked.q.val().offset.get_bits::<9>(0);
        self.word.next.data = self.data.q.val();
        self.terms.next = self.unpacker.terms.val();
        self.branch.next = self.unpacker.branch.val();
        self.crc_error.next = self.checked.q.val().ended && !self.checked.q.val().intact;

        for g in 0..self.jobs.len() {
            Sink::<ChunkJob>::link(&mut self.jobs[g], &mut self.sender.jobs[g]);
            Sink::<GroupCredit>::link(&mut self.credits[g], &mut self.credit_port.credits[g]);
        }
        for g in 0..self.headers.len() {
            self.sender.headers[g].next = self.headers[g].val();
            self.sender.branches[g].next = self.branches[g].val();
        }
        self.sender.reset.next = self.reset.val();
        self.sender.member.next = self.link.member.val();
        ResultRead::link(&mut self.read, &mut self.sender.read);
        self.is_sending.next = self.sender.is_sending.val();
        self.repeats.next = self.sender.repeats.val();
        self.link.tx_valid.next = self.sender.out.valid.val();
        self.link.tx.next = self.sender.out.data.val();
        self.sender.out.ready.next = self.link.tx_ready.val();

        self.credit_port.reset.next = self.reset.val();
        self.credit_port.short_valid.next = self.link.received.val().short_valid;
        self.credit_port.short.next = self.link.received.val().short;
        self.heard.next = self.credit_port.heard.val();
        self.link.tx_short_valid.next = self.credit_port.out.valid.val();
        self.link.tx_short.next = self.credit_port.out.data.val();
        self.credit_port.out.ready.next = self.link.tx_short_ready.val();
    }
}
