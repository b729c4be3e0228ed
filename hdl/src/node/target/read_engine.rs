//! All reads of this node's memory.

use super::records::{Burst, ReadsSide};
use crate::Config;
use crate::common::{Queue, many};
use crate::node::ports::MemoryReadPort;
use crate::node::records::ReadWord;
use crate::prelude::*;
use crate::wire::{Strobe, WORD_EXPONENT};

constants! {
    /// The clients. An atomic goes first, and the other two take turns.
    pub RESPONSE_READS = 0;
    pub READ_BACK_READS = 1;
    pub ATOMIC_READS = 2;
    pub READ_CLIENTS = 3;
    LANE_MASK = 0xFF;
}

layout! {
    /// A burst that the memory has yet to answer in full.
    struct OpenBurst {
        /// One-hot.
        client: Word<3>,
        following: Word<6>,
        first_lane: Word<3>,
        last_lane: Word<3>,
    }
}

/// Asks the memory for one burst after another, without waiting for its answers, and gives each word to
/// the client that asked for it. So a memory's latency is hidden for as many bursts as the clients have.
///
/// Latency: 1 cycle from a response's burst to its first request, 2 from another's, and none from an answer.
/// Back-pressure: the memory's on the bursts, and each client's on all answers.
#[derive(Default, LogicBlock, Settle)]
pub struct ReadEngine {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub clients: Vec<ReadsSide>,
    pub memory: MemoryReadPort,
    /// The last word of a response came in the cycle before.
    pub has_responded: Signal<Out, bool>,
    open: Queue<OpenBurst>,
    strobe: Strobe,
    /// One-hot: the client whose burst is next.
    turn: Reg<Word<3>>,
    after_read_back: Reg<bool>,
    is_asking: Reg<bool>,
    word_address: Reg<Word<37>>,
    to_ask: Reg<Word<6>>,
    /// No request of this burst follows the one that is shown, if one is.
    has_more: Reg<bool>,
    /// The burst that is being answered, whose `following` counts down. It has no client if there is none.
    answered: Reg<OpenBurst>,
    responded: Reg<bool>,
    at_first: Reg<bool>,
    at_last: Reg<bool>,
    /// Some client would otherwise see bytes outside its range.
    masks: Param<bool>,
    count_mask: Param<Word<6>>,
    burst: Signal<Local, Burst>,
    opened: Signal<Local, OpenBurst>,
    word: Signal<Local, ReadWord>,
    masked: Signal<Local, Word<64>>,
    offers: Signal<Local, Word<3>>,
    takers: Signal<Local, Word<3>>,
    is_offered: Signal<Local, bool>,
    moves: Signal<Local, bool>,
    may_load: Signal<Local, bool>,
    is_awaited: Signal<Local, bool>,
    gets: Signal<Local, bool>,
    client: Signal<Local, Word<3>>,
}

impl ReadEngine {
    pub fn new(config: &Config) -> Self {
        let count_bits = config.span_bits().min(6);
        Self {
            clients: many(READ_CLIENTS),
            open: Queue::new(config, (config.window - 1).next_power_of_two()),
            word_address: Reg::narrow(config.address_bits - WORD_EXPONENT),
            to_ask: Reg::narrow(count_bits),
            masks: Param::new(config.regions > 0 || config.atomics),
            count_mask: Param::new(Word::ones(count_bits)),
            ..Self::default()
        }
    }
}

impl Logic for ReadEngine {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, turn, after_read_back, is_asking, word_address, to_ask, has_more);
        dff_setup!(self, clock, answered, responded, at_first, at_last);
        clock!(self, clock, open);
        self.offers.next = 0.into();
        self.takers.next = 0.into();
        self.burst.next = self.clients[RESPONSE_READS].burst.val();
        for i in 0..READ_CLIENTS {
            self.offers.next = self.offers.val().replace_bit(i, self.clients[i].valid.val());
            self.takers.next = self.takers.val().replace_bit(i, self.clients[i].word_ready.val());
            if i != RESPONSE_READS && self.turn.q.val().get_bit(i) {
                self.burst.next = self.clients[i].burst.val();
            }
        }
        self.turn.d.next = bits::<3>(true) << RESPONSE_READS;
        if self.offers.val().get_bit(ATOMIC_READS) {
            self.turn.d.next = bits::<3>(true) << ATOMIC_READS;
        } else if self.offers.val().get_bit(READ_BACK_READS)
            && !(self.after_read_back.q.val() && self.offers.val().get_bit(RESPONSE_READS))
        {
            self.turn.d.next = bits::<3>(true) << READ_BACK_READS;
        }

        // Requests.
        self.memory.valid.next = self.is_asking.q.val();
        self.memory.address.next = bits::<40>(self.word_address.q.val()) << WORD_EXPONENT;
        self.memory.following.next = self.to_ask.q.val();
        self.is_offered.next =
            (self.offers.val() & self.turn.q.val()).any() && !self.burst.val().is_void;
        self.moves.next = !self.is_asking.q.val() || self.memory.ready.val();
        self.may_load.next =
            self.moves.val() && !self.has_more.q.val() && self.open.incoming.ready.val();
        for i in 0..READ_CLIENTS {
            self.clients[i].ready.next = self.may_load.val() && self.turn.q.val().get_bit(i);
        }
        if self.clients[RESPONSE_READS].burst.val().is_void {
            self.clients[RESPONSE_READS].ready.next = true;
        }
        self.opened.next.client = self.turn.q.val();
        self.opened.next.following = self.burst.val().following & self.count_mask.val();
        self.opened.next.first_lane = self.burst.val().first_lane;
        self.opened.next.last_lane = self.burst.val().last_lane;
        self.open.reset.next = self.reset.val();
        self.open.incoming.valid.next = self.may_load.val() && self.is_offered.val();
        self.open.incoming.data.next = self.opened.val();
        if self.moves.val() && self.has_more.q.val() {
            self.word_address.d.next = self.word_address.q.val() + 1;
            self.to_ask.d.next = self.to_ask.q.val() - 1;
            self.has_more.d.next = self.to_ask.q.val() != 1;
        } else if self.moves.val() {
            self.word_address.d.next = self.burst.val().word_address;
            self.to_ask.d.next = self.burst.val().following;
            self.is_asking.d.next = self.open.incoming.ready.val() && self.is_offered.val();
            self.has_more.d.next = self.open.incoming.ready.val()
                && self.is_offered.val()
                && self.burst.val().following.any();
        }
        if self.open.incoming.valid.val() {
            self.after_read_back.d.next = self.turn.q.val().get_bit(READ_BACK_READS);
        }

        // Answers.
        self.client.next = self.answered.q.val().client;
        // A word that nothing awaits was asked for before a reset, and is dropped.
        self.is_awaited.next = (self.client.val() & self.takers.val()).any();
        self.memory.data_ready.next =
            self.is_awaited.val() || (!self.client.val().any() && self.open.is_empty.val());
        self.gets.next = self.memory.data_valid.val() && self.is_awaited.val();
        self.responded.d.next =
            self.gets.val() && self.at_last.q.val() && self.client.val().get_bit(RESPONSE_READS);
        self.has_responded.next = self.responded.q.val();
        self.open.out.ready.next =
            !self.client.val().any() || (self.gets.val() && self.at_last.q.val());
        if !self.client.val().any() || self.gets.val() {
            self.at_first.d.next = self.at_last.q.val() || !self.client.val().any();
            if self.at_last.q.val() || !self.client.val().any() {
                self.answered.d.next = self.open.out.data.val();
                self.at_last.d.next = !self.open.out.data.val().following.any();
                if !self.open.out.valid.val() {
                    self.answered.d.next.client = 0.into();
                }
            } else {
                self.answered.d.next.following =
                    (self.answered.q.val().following - 1) & self.count_mask.val();
                self.at_last.d.next = self.answered.q.val().following == 1;
            }
        }
        self.strobe.is_first.next = self.at_first.q.val();
        self.strobe.first_lane.next = self.answered.q.val().first_lane;
        self.strobe.is_last.next = self.at_last.q.val();
        self.strobe.last_lane.next = self.answered.q.val().last_lane;
        self.masked.next = self.memory.data.val();
        for lane in 0..8 {
            if self.masks.val() && !self.strobe.lanes.val().get_bit(lane) {
                self.masked.next = self.masked.val() & !(bits::<64>(LANE_MASK) << (8 * lane));
            }
        }
        self.word.next.data = self.masked.val();
        self.word.next.error = self.memory.error.val();
        for i in 0..READ_CLIENTS {
            self.clients[i].word_valid.next =
                self.memory.data_valid.val() && self.client.val().get_bit(i);
            self.clients[i].word.next = self.word.val();
            self.clients[i].strobe.next = self.strobe.lanes.val();
            self.clients[i].is_last.next = self.at_last.q.val();
        }

        if self.reset.val() {
            self.responded.d.next = false;
            self.is_asking.d.next = false;
            self.has_more.d.next = false;
            self.answered.d.next.client = 0.into();
        }
    }
}
