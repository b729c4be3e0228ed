//! Write data, on its way from the user.

use crate::Config;
use crate::common::Queue;
use crate::node::ports::FetchPort;
use crate::node::records::{Message, TagEvent};
use crate::prelude::*;
use crate::wire::Opcode;

constants! {
    /// Words that a deep pipeline fetches ahead of the sender.
    pub(crate) FETCH_AHEAD = 16;
}

/// Takes on one chunk at a time, granted or eager in turn, and fetches its words while the one before it is
/// still being sent. A chunk that is taken on is sent, unless its operation times out first.
///
/// Latency: 1 cycle to `write` and to the first fetch, and when deep 1 more for each word. Back-pressure: the
/// next chunk waits until this one has started and all its words have been asked for.
#[derive(Default, LogicBlock, Settle)]
pub struct Fetcher {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub usable: Signal<In, Word<64>>,
    pub granted: Sink<Message>,
    pub granted_is_repeat: Signal<In, bool>,
    pub eager: Sink<Message>,
    /// The sender is at the header or the data of a chunk.
    pub is_building: Signal<In, bool>,
    pub fetch: FetchPort,
    pub write: Source<Message>,
    pub words: Source<Word<64>>,
    /// That chunk is an eager write; it is of a round that is not its stripe's first.
    pub is_eager: Signal<Out, bool>,
    pub is_repeat: Signal<Out, bool>,
    /// It was taken on in the cycle before; it started then; it has yet to start or to be asked for.
    pub loaded: Signal<Out, TagEvent>,
    pub sent: Signal<Out, TagEvent>,
    pub busy: Signal<Out, TagEvent>,
    buffer: Queue<Word<64>>,
    message: Reg<Message>,
    is_pending: Reg<bool>,
    is_asking: Reg<bool>,
    is_granted: Reg<bool>,
    was_repeat: Reg<bool>,
    offset: Reg<Word<14>>,
    /// The words that are still to be asked for, and one for the header.
    left: Reg<Word<6>>,
    was_loaded: Reg<bool>,
    was_sent: Reg<bool>,
    eager_waited: Reg<bool>,
    exponent: Param<Word<3>>,
    /// Reductions take the fetch port between two chunks, so none is fetched ahead.
    shares_port: Param<bool>,
    is_free: Signal<Local, bool>,
    picks_granted: Signal<Local, bool>,
    loads: Signal<Local, bool>,
    chosen: Signal<Local, Message>,
}

impl Fetcher {
    pub fn new(config: &Config) -> Self {
        Self {
            buffer: Queue::new(config, config.if_deep(FETCH_AHEAD)),
            offset: Reg::narrow(config.span_bits()),
            left: Reg::narrow(clog2(config.chunk_words() + 2)),
            exponent: Param::new(config.chunk_exponent()),
            shares_port: Param::new(config.groups > 0),
            ..Self::default()
        }
    }
}

#[expect(clippy::nonminimal_bool, reason = "each term is one condition")]
impl Logic for Fetcher {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, message, is_pending, is_asking, is_granted, was_repeat, offset);
        dff_setup!(self, clock, left, was_loaded, was_sent, eager_waited);
        clock!(self, clock, buffer);
        self.buffer.reset.next = self.reset.val();
        self.buffer.incoming.valid.next = self.fetch.data_valid.val();
        self.buffer.incoming.data.next = self.fetch.data.val();
        self.fetch.data_ready.next = self.buffer.incoming.ready.val();
        Source::<Word<64>>::link(&mut self.words, &mut self.buffer.out);

        self.is_free.next = !self.is_pending.q.val()
            && !self.is_asking.q.val()
            && !(self.shares_port.val() && self.is_building.val());
        self.picks_granted.next =
            self.granted.valid.val() && !(self.eager_waited.q.val() && self.is_granted.q.val());
        self.eager_waited.d.next = self.eager.valid.val();
        self.granted.ready.next =
            self.is_free.val() && !(self.eager_waited.q.val() && self.is_granted.q.val());
        // The credits allow for one eager write 3 cycles after it is taken on.
        self.eager.ready.next =
            self.is_free.val() && !self.picks_granted.val() && !self.was_sent.q.val();
        self.loads.next = (self.is_free.val() && self.picks_granted.val())
            || (self.eager.ready.val() && self.eager.valid.val());
        self.chosen.next = self.eager.data.val();
        if self.picks_granted.val() {
            self.chosen.next = self.granted.data.val();
        }

        self.write.valid.next = self.is_pending.q.val();
        self.write.data.next = self.message.q.val();
        self.is_eager.next = !self.is_granted.q.val();
        self.is_repeat.next = self.was_repeat.q.val();
        self.fetch.valid.next = self.is_asking.q.val();
        self.fetch.tag.next = self.message.q.val().tag;
        self.fetch.offset.next = self.offset.q.val();
        if self.is_free.val() {
            self.message.d.next = self.chosen.val();
            self.left.d.next = self.chosen.val().blocks;
            self.offset.d.next = 0.into();
            self.was_repeat.d.next = self.picks_granted.val() && self.granted_is_repeat.val();
            if self.picks_granted.val() {
                self.offset.d.next =
                    bits::<14>(self.granted.data.val().chunk) << self.exponent.val();
            }
            self.is_pending.d.next = self.loads.val();
            self.is_asking.d.next = self.loads.val() && self.chosen.val().opcode != Opcode::Read;
        } else {
            self.message.d.next.is_void = self.message.q.val().is_void
                || !self.usable.val().get_bit(self.message.q.val().tag);
            if self.write.ready.val() {
                self.is_pending.d.next = false;
            }
            if self.is_asking.q.val() && self.fetch.ready.val() {
                self.offset.d.next = self.offset.q.val() + 1;
                self.left.d.next = self.left.q.val() - 1;
                self.is_asking.d.next = self.left.q.val() != 2;
            }
        }
        if self.loads.val() {
            self.is_granted.d.next = self.picks_granted.val();
        }

        self.was_loaded.d.next = self.loads.val();
        self.was_sent.d.next = self.is_pending.q.val()
            && self.write.ready.val()
            && !self.message.q.val().is_void
            && self.message.q.val().opcode != Opcode::Read;
        self.loaded.next.valid = self.was_loaded.q.val();
        self.loaded.next.tag = self.message.q.val().tag;
        self.sent.next.valid = self.was_sent.q.val();
        self.sent.next.tag = self.message.q.val().tag;
        self.busy.next.valid = self.is_pending.q.val() || self.is_asking.q.val();
        self.busy.next.tag = self.message.q.val().tag;
        if self.reset.val() {
            self.is_pending.d.next = false;
            self.is_asking.d.next = false;
            self.was_loaded.d.next = false;
        }
    }
}
