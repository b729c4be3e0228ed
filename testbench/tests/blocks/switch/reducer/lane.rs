//! One direction of a link with no PHY, and the native messages that share it.

use edm_hdl::link::{LANE_LATENCY, Tap};
use edm_hdl::prelude::Pack;
use edm_hdl::switch::inner::{Received, ReducerLink};
use edm_hdl::wire::{Beat, GroupCredit, Opcode, Remark, Short, Standing, Start, Welcome};
use std::collections::VecDeque;

/// The beats of a native message.
const NATIVE_BEATS: usize = 4;

#[derive(Clone, Copy)]
enum Block {
    Idle,
    Beat(Beat),
    Short(Short),
}

pub struct Lane {
    pub is_up: bool,
    /// It damages every chunk.
    pub loses_chunks: bool,
    /// Its welcomes lack `knows_narrow`.
    pub hides_narrow: bool,
    blocks: VecDeque<Block>,
    is_native_open: bool,
    is_chunk_open: bool,
    /// The message that is arriving is a native one.
    receives_native: bool,
    native_sent: usize,
    native_received: usize,
}

fn native_beat(number: usize) -> Beat {
    let (first, last) =
        (number.is_multiple_of(NATIVE_BEATS), (number + 1).is_multiple_of(NATIVE_BEATS));
    let start = Start { opcode: Opcode::Write, chunk: number.into(), ..Start::default() };
    Beat { data: start.into(), first, last }
}

impl Lane {
    pub fn new() -> Self {
        Self {
            is_up: true,
            loses_chunks: false,
            hides_narrow: false,
            blocks: [Block::Idle; LANE_LATENCY].into(),
            is_native_open: false,
            is_chunk_open: false,
            receives_native: false,
            native_sent: 0,
            native_received: 0,
        }
    }

    pub fn native_messages(&self) -> usize {
        self.native_received / NATIVE_BEATS
    }

    pub fn received(&self) -> Received {
        let idle = Received { link_up: self.is_up, ..Received::default() };
        match self.blocks[0] {
            Block::Beat(beat) if self.is_up => Received { beat_valid: true, beat, ..idle },
            Block::Short(short) if self.is_up => Received { short_valid: true, short, ..idle },
            _ => idle,
        }
    }

    pub fn deliver_to_node(&self, tap: &mut Tap) {
        let Received { link_up, beat_valid, beat, short_valid, short, .. } = self.received();
        (tap.link_up.next, tap.rx_valid.next, tap.rx.next) = (link_up, beat_valid, beat);
        (tap.rx_short_valid.next, tap.rx_short.next) = (short_valid, short);
    }

    pub fn drive_node(&mut self, tap: &mut Tap, is_native_due: bool) {
        tap.native_valid.next = self.is_native_open || is_native_due;
        tap.native.next = native_beat(self.native_sent);
        tap.tx_short_ready.next = true;
        tap.tx_ready.next = !tap.tx_short_valid.val();
    }

    /// The switch's arbiter gives the lane to whole messages.
    pub fn drive_reducer(&mut self, link: &mut ReducerLink, is_native_due: bool) {
        self.is_native_open |= is_native_due && !self.is_chunk_open;
        link.tx_short_ready.next = true;
        link.tx_ready.next = !link.tx_short_valid.val() && !self.is_native_open;
    }

    pub fn sample_node(&mut self, tap: &Tap, is_damaged: bool) {
        let is_native = tap.native_valid.val() && tap.native_ready.val();
        self.is_native_open = tap.native_valid.val() && !(is_native && tap.native.val().last);
        let short = tap.tx_short_valid.val().then_some(tap.tx_short.val());
        self.advance(short, tap.tx_valid.val().then_some(tap.tx.val()), is_native, is_damaged);
    }

    pub fn sample_reducer(&mut self, link: &ReducerLink, is_damaged: bool) {
        let mut credit = GroupCredit::unpack(link.tx_short.val().pack());
        if self.hides_narrow
            && credit.remark == Remark::Hello
            && credit.standing == Standing::Broken
        {
            credit.limit = Welcome { knows_narrow: false, ..credit.limit.into() }.into();
        }
        let short = link.tx_short_valid.val().then_some(Short::unpack(credit.pack()));
        let is_native = self.is_native_open && short.is_none();
        let mut beat = (link.tx_valid.val() && link.tx_ready.val()).then_some(link.tx.val());
        self.is_chunk_open = beat.map_or(self.is_chunk_open, |beat| !beat.last);
        if is_native {
            beat = Some(native_beat(self.native_sent));
            self.is_native_open = !native_beat(self.native_sent).last;
        }
        self.advance(short, beat, is_native, is_damaged);
    }

    /// Damage loses a one-block message, and flips a bit of a chunk's data.
    fn advance(
        &mut self,
        short: Option<Short>,
        beat: Option<Beat>,
        is_native: bool,
        is_damaged: bool,
    ) {
        if let Some(Block::Beat(beat)) = self.blocks.pop_front() {
            if beat.first {
                self.receives_native = Start::from(beat.data).opcode != Opcode::Reduce;
            }
            if self.receives_native {
                assert_eq!(beat, native_beat(self.native_received), "a native beat is out of turn");
                self.native_received += 1;
            }
        }
        self.native_sent += usize::from(is_native);
        self.blocks.push_back(match (short, beat) {
            (Some(short), _) if !is_damaged => Block::Short(short),
            (None, Some(beat))
                if (is_damaged || self.loses_chunks) && !is_native && !beat.first && !beat.last =>
            {
                Block::Beat(Beat { data: beat.data ^ 1, ..beat })
            }
            (None, Some(beat)) => Block::Beat(beat),
            _ => Block::Idle,
        });
    }
}
