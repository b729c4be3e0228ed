//! From a command to its stripes.

use crate::Config;
use crate::node::initiator::{History, StripesSink};
use crate::prelude::*;
use crate::wire::Opcode;

constants! {
    /// A division by the number of planes is a product with 2 to this power over that.
    RECIPROCAL_EXPONENT = 9;
}

layout! {
    /// A stripe that waits for a plane.
    pub struct Piece {
        tag: Word<6>,
        first: Word<9>,
        last: Word<9>,
        is_moved: bool,
        history: History,
    }
}

/// Cuts a read or a write of several chunks into as many equal stripes as there are planes. Any other
/// command is one stripe.
///
/// Latency: none for a whole command, and else 2 cycles to the first stripe. Back-pressure: that of `pieces`.
#[derive(Default, LogicBlock, Settle)]
pub struct Splitter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub commands: StripesSink,
    pub pieces: Source<Piece>,
    /// With each piece: how many of its command's have gone before it.
    pub earlier: Signal<Out, Word<2>>,
    /// The chunks of a stripe, less one, and for how many cycles those have been worked out.
    size: Reg<Word<9>>,
    age: Reg<Word<2>>,
    first: Reg<Word<9>>,
    /// The last chunk of the stripe, if the command has so many.
    last: Reg<Word<10>>,
    count: Reg<Word<2>>,
    reciprocal: Param<Word<10>>,
    last_chunk: Signal<Local, Word<9>>,
    wide: Signal<Local, Word<18>>,
    product: Signal<Local, Word<18>>,
    is_split: Signal<Local, bool>,
    is_final: Signal<Local, bool>,
}

impl Splitter {
    pub fn new(config: &Config) -> Self {
        let reciprocal = (1_usize << RECIPROCAL_EXPONENT).div_ceil(config.planes);
        Self { reciprocal: Param::new(reciprocal), ..Self::default() }
    }
}

impl Logic for Splitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, size, age, first, last, count);
        self.last_chunk.next = self.commands.stripe.val().command.last.get_bits::<9>(0);
        self.is_split.next = self.last_chunk.val().any()
            && (self.commands.stripe.val().command.opcode == Opcode::Read
                || self.commands.stripe.val().command.opcode == Opcode::Write);
        self.wide.next = bits::<18>(self.last_chunk.val());
        self.product.next = 0.into();
        for i in 0..RECIPROCAL_EXPONENT {
            if self.reciprocal.val().get_bit(i) {
                self.product.next = self.product.val() + (self.wide.val() << i);
            }
        }
        self.size.d.next = self.product.val().get_bits::<9>(RECIPROCAL_EXPONENT);

        self.is_final.next =
            !self.is_split.val() || self.last.q.val() >= bits::<10>(self.last_chunk.val());
        self.pieces.valid.next =
            self.commands.valid.val() && (!self.is_split.val() || self.age.q.val().all());
        self.pieces.data.next = 0.into();
        self.pieces.data.next.tag = self.commands.stripe.val().tag;
        self.pieces.data.next.first = self.first.q.val();
        self.pieces.data.next.last = self.last.q.val().get_bits::<9>(0);
        if self.is_final.val() {
            self.pieces.data.next.last = self.last_chunk.val();
        }
        self.earlier.next = self.count.q.val();
        self.commands.ready.next =
            self.pieces.valid.val() && self.pieces.ready.val() && self.is_final.val();

        self.age.d.next = (self.age.q.val() << 1) | 1;
        if !self.age.q.val().all() {
            self.last.d.next = bits::<10>(self.size.q.val());
        } else if self.pieces.ready.val() {
            self.first.d.next = self.last.q.val().get_bits::<9>(0) + 1;
            self.last.d.next = self.last.q.val() + bits::<10>(self.size.q.val()) + 1;
            self.count.d.next = self.count.q.val() + 1;
        }
        if !self.commands.valid.val() || self.commands.ready.val() || self.reset.val() {
            self.age.d.next = 0.into();
            self.first.d.next = 0.into();
            self.count.d.next = 0.into();
        }
    }
}
