//! What the blocks of an initiator hand one another.

use crate::Config;
use crate::node::records::Name;
use crate::prelude::*;
use crate::wire::{Atomic, Header, Opcode, Status};

layout! {
    /// What a plane keeps of a command. It doesn't change until the completion.
    pub struct Command {
        opcode: Opcode,
        atomic: Atomic,
        node: Word<10>,
        /// The words that cross the wire, less one, and the lanes of the first and the last byte.
        span: Word<14>,
        first_lane: Word<3>,
        last_lane: Word<3>,
        /// The last chunk of this plane's stripe.
        last: Word<11>,
        /// Tells this operation from the tag's others at that peer.
        count: Word<2>,
    }

    /// What has become of a stripe's earlier rounds.
    pub struct History {
        /// It has been announced; a chunk of it may have reached the target, in this session.
        was_announced: bool,
        was_sent: bool,
        epoch: Word<3>,
    }

    /// The chunks of a command that one plane is to send: all of them, if there is one plane.
    pub struct Stripe {
        tag: Word<6>,
        command: Command,
        first: Word<11>,
        /// The words from `first` to the end of the stripe, less one.
        span: Word<14>,
        /// It is a read; it may be an eager write; it comes from another plane.
        is_read: bool,
        is_short: bool,
        is_moved: bool,
        history: History,
    }

    /// One announcement of a run of a stripe's chunks.
    pub struct Round {
        first: Word<11>,
        last: Word<11>,
        span: Word<14>,
        generation: Word<7>,
        phase: bool,
        was_announced: bool,
        was_sent: bool,
        /// It waits for its path, and is not announced.
        is_parked: bool,
        /// What its [`Progress`] starts with.
        holes: Word<6>,
        has_status: bool,
        status: Status,
        /// A [`Progress`] with another stamp is that of an earlier round.
        stamp: bool,
    }

    /// How far a round has come.
    pub struct Progress {
        /// The first chunk that is neither answered nor in a hole.
        due: Word<11>,
        /// The runs of chunks that later answers have shown to be missing.
        holes: Word<6>,
        has_status: bool,
        status: Status,
        /// The status is final, and so many parts of its old value or digest have followed it.
        awaits_parts: bool,
        parts: Word<2>,
        /// The stripe has finished; the round has gained a chunk; it will gain no more.
        is_closed: bool,
        has_gained: bool,
        is_over: bool,
        /// The switch has no link to the peer; the peer has refused a chunk; it has refused the first.
        is_bounced: bool,
        is_refused: bool,
        is_void: bool,
        stamp: bool,
    }

    /// A new round for a stripe that a plane already has.
    pub struct Repair {
        tag: Word<6>,
        node: Word<10>,
        is_read: bool,
        round: Round,
    }

    /// A run of chunks that is missing, and its place in its stripe's stack of those.
    pub struct Hole {
        tag: Word<6>,
        place: Word<6>,
        first: Word<9>,
        last: Word<9>,
    }

    /// The initiator's way to one peer through one plane.
    pub struct Path {
        /// There is a session with that peer; the target has confirmed it through this plane.
        is_open: bool,
        is_up: bool,
        epoch: Word<3>,
        phase: bool,
        /// In this retry period a hello has left; the switch has said that there is no such node.
        is_calling: bool,
        is_absent: bool,
        /// The target is being asked to refuse the chunks of this phase.
        is_fencing: bool,
        /// Ticks for which a chunk of the other phase may still live; it is of this phase too.
        quarantine: Word<3>,
        is_blocked: bool,
        /// A round trip takes less than 2 to this power retry periods.
        scale: Word<4>,
    }

    /// A change to a plane's table of paths. Each block that reads that has a copy.
    pub struct PathUpdate {
        valid: bool,
        node: Word<10>,
        path: Path,
    }
}

bus! {
    /// Stripes for a plane. It is a stream whose offer may be taken back.
    pub struct Stripes / StripesSink {
        /// Those of the stripe that may be offered in the next cycle, so that its peer is looked up in time.
        upcoming: Out = Name,
        upcoming_is_read: Out = bool,
        valid: Out = bool,
        ready: In = bool,
        stripe: Out = Stripe,
        header: Out = Header,
    }
}

bus! {
    /// The writes to a plane's tables by tag. Each block that reads them has a copy.
    pub struct ContextWrites / ContextWritesSink {
        command_valid: Out = bool,
        command_tag: Out = Word<6>,
        command: Out = Command,
        round_valid: Out = bool,
        round_tag: Out = Word<6>,
        round: Out = Round,
    }
}

/// The row of a peer's tag in a table that has one for each. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct RowIndex {
    pub name: Signal<In, Name>,
    pub row: Signal<Out, Word<16>>,
    tag_bits: Param<Word<3>>,
    tag_mask: Param<Word<6>>,
    row_mask: Param<Word<16>>,
}

impl RowIndex {
    pub fn new(config: &Config) -> Self {
        Self {
            tag_bits: Param::new(config.tag_bits()),
            tag_mask: Param::new(Word::ones(config.tag_bits())),
            row_mask: Param::new(Self::rows(config) - 1),
            ..Self::default()
        }
    }

    /// The rows of such a table. Without recovery all peers share theirs.
    pub fn rows(config: &Config) -> usize {
        1 << (config.peer_bits() + config.tag_bits())
    }
}

impl Logic for RowIndex {
    #[hdl_gen]
    fn update(&mut self) {
        self.row.next = ((bits::<16>(self.name.val().node) << self.tag_bits.val())
            | bits::<16>(self.name.val().tag & self.tag_mask.val()))
            & self.row_mask.val();
    }
}

/// The span that announces a run of a transfer's chunks. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct RunSpan {
    /// That of the whole transfer.
    pub whole: Signal<In, Word<14>>,
    pub first: Signal<In, Word<11>>,
    pub last: Signal<In, Word<11>>,
    pub span: Signal<Out, Word<14>>,
    exponent: Param<Word<3>>,
    rest: Signal<Local, Word<14>>,
}

impl RunSpan {
    pub fn new(config: &Config) -> Self {
        Self { exponent: Param::new(config.chunk_exponent()), ..Self::default() }
    }
}

impl Logic for RunSpan {
    #[hdl_gen]
    fn update(&mut self) {
        self.rest.next = !(!bits::<14>(false) << self.exponent.val());
        if self.last.val() == self.whole.val().get_bits::<11>(self.exponent.val()) {
            self.rest.next = self.rest.val() & self.whole.val();
        }
        self.span.next = self.rest.val()
            | (bits::<14>(self.last.val() - self.first.val()) << self.exponent.val());
    }
}
