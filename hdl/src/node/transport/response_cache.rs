//! What a target has done for each tag of each peer, and how it answered.

use crate::Config;
use crate::common::{Ram, WideRam};
use crate::node::initiator::RowIndex;
use crate::node::target::{Answer, LookupResult, Role};
use crate::prelude::*;
use crate::wire::{
    DigestArgument, Kind, Notice, PLACED_IN_TURN, ReceiptArgument, Short, Status, Topic,
    WHOLE_OPERATION,
};

constants! {
    /// A word of the set of chunks has 2 to this power of them.
    SET_EXPONENT = 4;
}

layout! {
    /// The last operation, reads apart, under one tag of one peer.
    struct Row {
        count: Word<2>,
        /// The words of its set of chunks that have been written.
        words: Word<17>,
        /// What its chunks came to: `placed`, `ok` or `failed`.
        status: Status,
        /// Its last chunk to be answered, how, and whether that is the operation's last.
        plane: Word<2>,
        round: Word<4>,
        chunk: Word<9>,
        has_ack: bool,
        code: Word<4>,
        at_last: bool,
        has_verdict: bool,
        verdict: Word<4>,
        /// A chunk of it was interrupted after so many words.
        partial_chunk: Word<9>,
        partial_words: Word<5>,
    }

    /// What a row says of the answer at hand.
    struct Findings {
        /// It is that answer's operation; has had its chunk; has had a part of it; or of another.
        is_same: bool,
        is_marked: bool,
        /// The word of the set that holds that chunk has been written.
        has_word: bool,
        is_partial: bool,
        has_other_partial: bool,
        /// The chunk before it was the last to be answered, and was placed; the rounds are the same.
        in_turn: bool,
        is_current: bool,
        /// The chunk has changed the memory, or may have.
        has_effect: bool,
    }

    /// One-hot: the roles that decide what is stored.
    struct Roles {
        chunk: bool,
        interrupted: bool,
        lookup: bool,
        probe: bool,
        verdict: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Caching {
    Take,
    Fetch,
    Judge,
    Act,
    Store,
    Send,
    Recall,
    Recite,
}

/// The duplicate filter and the cache of answers, as a stage on their way out. It notes each chunk that has
/// had an effect, so that a copy is answered as the first was and changes nothing. It tells a probe the last
/// acknowledgement again, and sends a verdict to the round and the plane that its operation has reached.
///
/// An old value or a digest is sent once for each round at most, so that its parts can't be mixed up. A probe
/// for one is told that it is lost.
///
/// Latency: 5 cycles, and 1 for a part; it takes the next a cycle later. Back-pressure: that of `out`.
#[derive(Default, LogicBlock, Settle)]
pub struct ResponseCache {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub answers: Sink<Answer>,
    pub found: Signal<Out, LookupResult>,
    pub out: Source<Short>,
    pub plane: Signal<Out, Word<2>>,
    /// For each peer, the tags whose rows are of its present session.
    valid: Ram<Word<64>>,
    rows: Ram<Row>,
    sets: WideRam<Word<16>, 20>,
    values: WideRam<Word<16>, 17>,
    incoming_row: RowIndex,
    step: Reg<Caching>,
    is_taking: Reg<bool>,
    is_sending: Reg<bool>,
    job: Reg<Answer>,
    /// The job's, from its second cycle on.
    role: Reg<Roles>,
    index: Reg<Word<16>>,
    word_index: Reg<Word<5>>,
    tags: Reg<Word<64>>,
    row: Reg<Row>,
    set: Reg<Word<16>>,
    findings: Reg<Findings>,
    /// The row is to be stored; nothing of this answer is sent.
    stores: Reg<bool>,
    is_muted: Reg<bool>,
    /// The part of a value that comes next, and how many are still to be told from the cache.
    part: Reg<Word<2>>,
    part_plane: Reg<Word<2>>,
    to_recite: Reg<Word<3>>,
    result: Reg<LookupResult>,
    word_bits: Param<Word<3>>,
    set_address: Signal<Local, Word<20>>,
    incoming: Signal<Local, ReceiptArgument>,
    argument: Signal<Local, ReceiptArgument>,
    half: Signal<Local, DigestArgument>,
    recited: Signal<Local, DigestArgument>,
    stored: Signal<Local, Row>,
    found_here: Signal<Local, Findings>,
    is_known: Signal<Local, bool>,
    chunk: Signal<Local, Word<9>>,
    code: Signal<Local, Word<4>>,
    /// What is sent in its place.
    reply: Signal<Local, ReceiptArgument>,
    lost: Signal<Local, Notice>,
    message: Signal<Local, Short>,
    is_chunk: Signal<Local, bool>,
    is_copy: Signal<Local, bool>,
}

impl ResponseCache {
    pub fn new(config: &Config) -> Self {
        let (rows, word_bits) =
            (RowIndex::rows(config), config.chunk_bits().saturating_sub(SET_EXPONENT));
        Self {
            valid: Ram::keeping(config.peers, Word::ones(config.tags)),
            rows: Ram::new(rows),
            sets: WideRam::new(rows << word_bits),
            values: WideRam::new(4 * rows),
            incoming_row: RowIndex::new(config),
            index: Reg::narrow(clog2(rows)),
            word_index: Reg::narrow(word_bits),
            tags: Reg::narrow(config.tags),
            word_bits: Param::new(word_bits),
            ..Self::default()
        }
    }
}

impl Logic for ResponseCache {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, step, is_taking, is_sending, job, index, word_index, tags, row, set
        );
        dff_setup!(self, clock, findings, stores, is_muted, part, part_plane, to_recite, result);
        dff_setup!(self, clock, role);
        clock!(self, clock, valid, rows, sets, values);
        self.answers.ready.next = self.is_taking.q.val();
        self.out.valid.next = self.is_sending.q.val();
        self.out.data.next = self.job.q.val().message;
        self.plane.next = self.job.q.val().plane;
        self.found.next = self.result.q.val();

        // A notice of a loss and an acknowledgement have their round and chunk in the same bits.
        self.incoming.next = self.answers.data.val().message.argument.into();
        self.argument.next = self.job.q.val().message.argument.into();
        self.half.next = self.job.q.val().message.argument.into();
        self.chunk.next = self.argument.val().chunk;
        self.incoming_row.name.next.node = self.answers.data.val().message.node;
        self.incoming_row.name.next.tag = self.answers.data.val().message.tag;
        self.valid.read.next = true;
        self.valid.read_address.next = bits::<16>(self.answers.data.val().message.node);
        self.rows.read.next = true;
        self.rows.read_address.next = self.incoming_row.row.val();
        self.sets.read.next = true;
        self.set_address.next = (bits::<20>(self.index.q.val()) << self.word_bits.val())
            | bits::<20>(self.word_index.q.val());
        self.sets.read_address.next = self.set_address.val();
        self.values.read.next = true;
        self.values.read_address.next =
            (bits::<17>(self.index.q.val()) << 2) | bits::<17>(self.part.q.val());

        self.valid.write.next = self.stores.q.val();
        self.valid.write_address.next = bits::<16>(self.job.q.val().message.node);
        self.valid.write_data.next =
            self.tags.q.val() | (bits::<64>(true) << self.job.q.val().message.tag);
        if self.job.q.val().role == Role::Forget {
            self.valid.write.next = self.is_sending.q.val();
            self.valid.write_data.next = 0.into();
        }
        self.rows.write.next = self.stores.q.val();
        self.rows.write_address.next = self.index.q.val();
        self.rows.write_data.next = self.row.q.val();
        self.sets.write.next = self.stores.q.val() && self.job.q.val().role != Role::Verdict;
        self.sets.write_address.next = self.set_address.val();
        self.sets.write_data.next = self.set.q.val();
        self.values.write.next = self.job.q.val().role == Role::Part && !self.is_taking.q.val();
        self.values.write_address.next =
            (bits::<17>(self.index.q.val()) << 2) | bits::<17>(self.part.q.val());
        self.values.write_data.next = self.half.val().half;

        self.role.d.next.chunk = self.job.q.val().role == Role::Chunk;
        self.role.d.next.interrupted = self.job.q.val().role == Role::Interrupted;
        self.role.d.next.lookup = self.job.q.val().role == Role::Lookup;
        self.role.d.next.probe = self.job.q.val().role == Role::Probe;
        self.role.d.next.verdict = self.job.q.val().role == Role::Verdict;
        self.stored.next = self.row.q.val();
        self.found_here.next = self.findings.q.val();
        self.is_known.next = self.tags.q.val().get_bit(self.job.q.val().message.tag)
            && self.stored.val().count == self.job.q.val().count;
        self.is_copy.next = self.found_here.val().is_same && self.found_here.val().is_marked;
        // A second interruption can't be remembered, so that chunk fails.
        self.is_chunk.next = self.role.q.val().chunk
            || (self.role.q.val().lookup && self.is_copy.val())
            || (self.role.q.val().interrupted
                && self.found_here.val().is_same
                && self.found_here.val().has_other_partial);
        self.code.next = bits::<4>(self.argument.val().status);
        if self.role.q.val().lookup {
            self.code.next = bits::<4>(self.stored.val().status);
        } else if self.role.q.val().interrupted
            || (self.found_here.val().is_same
                && self.found_here.val().is_partial
                && !self.found_here.val().has_effect)
        {
            self.code.next = bits::<4>(Status::Failed);
        }

        self.reply.next = self.argument.val();
        self.lost.next.topic = Topic::Lost;
        self.lost.next.detail = self.stored.val().round;
        self.lost.next.value = self.stored.val().chunk;
        self.recited.next.half = self.values.read_data.val();
        self.recited.next.high = self.part.q.val().get_bit(0);
        self.message.next = self.job.q.val().message;
        if self.step.q.val() == Caching::Recite {
            self.message.next.kind = Kind::Digest;
            self.message.next.argument = self.recited.val().into();
        } else if self.role.q.val().probe
            && (self.stored.val().has_verdict || self.stored.val().status == Status::Ok)
        {
            self.message.next.argument = self.lost.val().into();
        } else if self.stored.val().has_ack {
            self.reply.next.status = self.stored.val().code.into();
            self.reply.next.round = self.stored.val().round;
            self.reply.next.chunk = self.stored.val().chunk;
            if self.stored.val().has_verdict && self.stored.val().at_last {
                self.reply.next.status = self.stored.val().verdict.into();
                self.reply.next.chunk = WHOLE_OPERATION.into();
            }
            self.message.next.kind = Kind::Ack;
            self.message.next.argument = self.reply.val().into();
        }

        self.stores.d.next = false;
        self.result.d.next.valid = false;
        match self.step.q.val() {
            Caching::Take => {
                self.job.d.next = self.answers.data.val();
                self.index.d.next = self.incoming_row.row.val();
                self.word_index.d.next = self.incoming.val().chunk.get_bits::<5>(SET_EXPONENT);
                self.is_taking.d.next = !(self.is_taking.q.val() && self.answers.valid.val());
                if self.is_taking.q.val() && self.answers.valid.val() {
                    self.step.d.next = Caching::Fetch;
                    if self.answers.data.val().role == Role::Part {
                        self.job.d.next.plane = self.part_plane.q.val();
                        self.is_sending.d.next = !self.is_muted.q.val();
                        self.step.d.next = Caching::Send;
                    }
                }
            }
            Caching::Fetch => {
                self.tags.d.next = self.valid.read_data.val();
                self.row.d.next = self.rows.read_data.val();
                self.part.d.next = 0.into();
                self.to_recite.d.next = 0.into();
                self.step.d.next = Caching::Judge;
                if self.job.q.val().role == Role::Verdict {
                    self.step.d.next = Caching::Act;
                }
                if self.job.q.val().role == Role::Pass || self.job.q.val().role == Role::Forget {
                    self.is_sending.d.next = true;
                    self.step.d.next = Caching::Send;
                }
            }
            Caching::Judge => {
                self.set.d.next = self.sets.read_data.val();
                self.findings.d.next.is_same = self.is_known.val();
                self.findings.d.next.is_marked =
                    self.stored.val().words.get_bit(self.word_index.q.val())
                        && self
                            .sets
                            .read_data
                            .val()
                            .get_bit(self.chunk.val().get_bits::<SET_EXPONENT>(0));
                self.findings.d.next.has_word =
                    self.stored.val().words.get_bit(self.word_index.q.val());
                self.findings.d.next.is_partial = self.stored.val().partial_words.any()
                    && self.stored.val().partial_chunk == self.chunk.val();
                self.findings.d.next.has_other_partial = self.stored.val().partial_words.any()
                    && self.stored.val().partial_chunk != self.chunk.val()
                    && self.job.q.val().placed.any();
                self.findings.d.next.in_turn = self.stored.val().has_ack
                    && self.stored.val().chunk + 1 == self.chunk.val()
                    && (self.stored.val().code == bits::<4>(Status::Placed)
                        || self.stored.val().code == PLACED_IN_TURN);
                self.findings.d.next.is_current = self.stored.val().has_ack
                    && self.stored.val().round == self.argument.val().round
                    && self.stored.val().plane == self.job.q.val().plane;
                self.findings.d.next.has_effect = !self.role.q.val().chunk
                    || self.argument.val().status == Status::Ok
                    || self.argument.val().status == Status::Placed
                    || self.argument.val().status == Status::Failed;
                self.step.d.next = Caching::Act;
            }
            Caching::Act => {
                self.result.d.next.valid = self.role.q.val().lookup;
                self.result.d.next.plane = self.job.q.val().plane;
                self.result.d.next.is_duplicate = self.is_copy.val();
                self.result.d.next.placed = 0.into();
                if self.found_here.val().is_same && self.found_here.val().is_partial {
                    self.result.d.next.placed = self.stored.val().partial_words;
                }
                self.is_muted.d.next = false;
                self.stores.d.next =
                    !self.role.q.val().probe && (!self.role.q.val().lookup || self.is_copy.val());
                if self.role.q.val().verdict {
                    self.row.d.next.has_verdict = true;
                    self.row.d.next.verdict = bits::<4>(self.argument.val().status);
                    self.job.d.next.plane = self.stored.val().plane;
                    self.is_muted.d.next = !self.stored.val().at_last;
                } else if self.role.q.val().probe {
                    self.is_muted.d.next =
                        !self.found_here.val().is_same || !self.found_here.val().is_current;
                } else {
                    self.is_muted.d.next = self.role.q.val().lookup && !self.is_copy.val();
                    self.row.d.next.count = self.job.q.val().count;
                    self.row.d.next.words = bits::<17>(true) << self.word_index.q.val();
                    if self.found_here.val().is_same {
                        self.row.d.next.words =
                            self.stored.val().words | (bits::<17>(true) << self.word_index.q.val());
                    } else {
                        self.row.d.next.status = Status::Placed;
                        self.row.d.next.has_verdict = false;
                        self.row.d.next.partial_words = 0.into();
                    }
                    self.row.d.next.plane = self.job.q.val().plane;
                    self.row.d.next.round = self.argument.val().round;
                    self.row.d.next.chunk = self.chunk.val();
                    self.row.d.next.has_ack = self.is_chunk.val();
                    self.row.d.next.at_last = self.job.q.val().is_last;
                    self.row.d.next.code = self.code.val();
                    if self.found_here.val().is_same
                        && self.found_here.val().in_turn
                        && self.code.val() == bits::<4>(Status::Placed)
                    {
                        self.row.d.next.code = PLACED_IN_TURN.into();
                    }
                    self.set.d.next =
                        bits::<16>(self.is_chunk.val() && self.found_here.val().has_effect)
                            << self.chunk.val().get_bits::<SET_EXPONENT>(0);
                    if self.found_here.val().is_same && self.found_here.val().has_word {
                        self.set.d.next = self.set.q.val()
                            | (bits::<16>(self.is_chunk.val() && self.found_here.val().has_effect)
                                << self.chunk.val().get_bits::<SET_EXPONENT>(0));
                    }
                    if !self.is_chunk.val() {
                        if self.job.q.val().placed.any() {
                            self.row.d.next.partial_chunk = self.chunk.val();
                            self.row.d.next.partial_words = self.job.q.val().placed;
                        }
                    } else if self.found_here.val().has_effect {
                        if self.code.val() != bits::<4>(Status::Placed) {
                            self.row.d.next.status = self.code.val().into();
                        }
                        if self.found_here.val().is_partial {
                            self.row.d.next.partial_words = 0.into();
                        }
                    }
                }
                self.step.d.next = Caching::Store;
            }
            Caching::Store => {
                self.job.d.next.message = self.message.val();
                self.part_plane.d.next = self.job.q.val().plane;
                if self.role.q.val().lookup && !self.is_muted.q.val() {
                    if self.stored.val().status == Status::Ok {
                        self.to_recite.d.next = 4.into();
                    } else if self.stored.val().has_verdict
                        && self.stored.val().at_last
                        && self.stored.val().verdict <= bits::<4>(Status::Mismatch)
                    {
                        self.to_recite.d.next = 2.into();
                    }
                }
                self.is_sending.d.next = !self.is_muted.q.val();
                self.step.d.next = Caching::Send;
            }
            Caching::Send => {
                if self.out.ready.val() || !self.is_sending.q.val() {
                    self.is_sending.d.next = false;
                    if self.job.q.val().message.kind == Kind::Digest {
                        self.part.d.next = self.part.q.val() + 1;
                    }
                    self.is_taking.d.next = !self.to_recite.q.val().any();
                    self.step.d.next = Caching::Take;
                    if self.to_recite.q.val().any() {
                        self.step.d.next = Caching::Recall;
                    }
                }
            }
            Caching::Recall => self.step.d.next = Caching::Recite,
            Caching::Recite => {
                self.job.d.next.message = self.message.val();
                self.to_recite.d.next = self.to_recite.q.val() - 1;
                self.is_sending.d.next = true;
                self.step.d.next = Caching::Send;
            }
        }
        if self.reset.val() {
            self.step.d.next = Caching::Take;
            self.is_taking.d.next = false;
            self.is_sending.d.next = false;
            self.result.d.next.valid = false;
        }
    }
}
