//! Checking the frames that arrive.

use super::LaneSizes;
use super::frame_tracker::FrameTracker;
use crate::Config;
use crate::common::Crc;
use crate::prelude::*;
use crate::wire::{MESSAGE_POLYNOMIAL, XGMII_TERMINATE, XgmiiWord};

constants! {
    /// The bytes of the shortest frame, its FCS included, and of a preamble.
    SHORTEST_FRAME = 64;
    PREAMBLE_BYTES = 8;
    /// The word by which a frame has shown both its addresses.
    ADDRESSED_WORD = 3;
    /// The start frame delimiter, and the end of the preamble, which a frame that starts late has in its
    /// second word.
    DELIMITER = 0xD5;
    pub(super) PREAMBLE_END = DELIMITER << 24 | 0x55_5555;
}

/// The CRC's state behind a good FCS.
const RESIDUE: u32 = 0xDEBB_20E3;

layout! {
    /// What stands in a queue in place of a frame's start word.
    pub struct Summary {
        /// The words that follow, and the lane of the terminate in the last of them.
        words: Word<11>,
        end: Word<3>,
        late: bool,
    }

    /// One port's frames, as every queue that they may go to sees them.
    pub struct FrameWrites {
        /// With `write`, the next word of the frame. With `close`, its [`Summary`].
        data: Word<64>,
        write: bool,
        close: bool,
        /// With `close`: the frame is good and is meant for this queue's port; its lane.
        keep: bool,
        is_high: bool,
    }
}

/// Passes each frame's words on to the queues, and then says whether to keep them. A frame is bad if
/// it has an error, no start frame delimiter, a wrong FCS, fewer than 64 bytes or more than
/// `bridge_frame`. The rest of the preamble is ignored, and is made anew when the frame leaves.
///
/// Latency: 3 cycles, and 4 from the terminate to `close`. Back-pressure: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Parser {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub valid: Signal<In, bool>,
    pub word: Signal<In, XgmiiWord>,
    pub frame_writes: Signal<Out, FrameWrites>,
    pub bad: Signal<Out, bool>,
    /// The addresses are new, first byte lowest. In a good frame they hold for 6 more cycles, and it
    /// closes 8 cycles later at the earliest.
    pub addressed: Signal<Out, bool>,
    pub destination: Signal<Out, Word<48>>,
    pub source: Signal<Out, Word<48>>,
    /// The words that the open frame has been charged, on the lane that `frame_writes` names.
    pub charged: Signal<Out, Word<13>>,
    /// No frame has ended without being closed yet.
    pub settled: Signal<Out, bool>,
    frame_tracker: FrameTracker,
    crc: Crc<32, 64>,
    /// The first stage: the word with zeros from its terminate on.
    cleared: Reg<Word<64>>,
    has_cleared: Reg<bool>,
    ending: Reg<bool>,
    summary: Reg<Summary>,
    terminated: Reg<bool>,
    delimited: Reg<bool>,
    /// The second: what goes to the queues, and the CRC up to there.
    data: Reg<Word<64>>,
    writing: Reg<bool>,
    ended: Reg<bool>,
    state: Reg<Word<32>>,
    expected: Reg<Word<32>>,
    well_formed: Reg<bool>,
    /// The third: the verdict.
    closing: Reg<bool>,
    good: Reg<bool>,
    high: Reg<bool>,
    charges: Reg<Word<13>>,
    has_addresses: Reg<bool>,
    to: Reg<Word<48>>,
    from: Reg<Word<48>>,
    /// By the lane of the terminate: the state that a good frame and the zeros behind it leave.
    residues: Vec<Param<Word<32>>>,
    late_seed: Param<Word<32>>,
    longest: Param<Word<14>>,
    bytes: Signal<Local, Word<64>>,
    flags: Signal<Local, Word<8>>,
    kept: Signal<Local, Word<64>>,
    past_end: Signal<Local, bool>,
    found: Signal<Local, Summary>,
    is_terminate: Signal<Local, bool>,
    length: Signal<Local, Word<14>>,
}

impl Parser {
    pub fn new(config: &Config) -> Self {
        let polynomial = MESSAGE_POLYNOMIAL as u32;
        let forth = |state: u32, _| (state >> 1) ^ ((state & 1) * polynomial);
        let back = |state: u32, _| (state ^ ((state >> 31) * polynomial)) << 1 | state >> 31;
        let residue = |end: usize| Param::new((0..64 - 8 * end).fold(RESIDUE, forth) as usize);
        let sizes = LaneSizes::of(config);
        Self {
            frame_tracker: FrameTracker::new(sizes),
            crc: Crc::new(MESSAGE_POLYNOMIAL),
            charges: Reg::narrow(clog2(sizes.frame + 1)),
            residues: (0..8).map(residue).collect(),
            // The state that the end of the preamble turns into all ones.
            late_seed: Param::new(((0..32).fold(u32::MAX, back) ^ PREAMBLE_END as u32) as usize),
            longest: Param::new(config.bridge_frame + PREAMBLE_BYTES),
            ..Self::default()
        }
    }
}

impl Logic for Parser {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, cleared, has_cleared, ending, summary, terminated, delimited);
        dff_setup!(self, clock, data, writing, ended, state, expected, well_formed);
        dff_setup!(self, clock, closing, good, high, charges, has_addresses, to, from);
        clock!(self, clock, frame_tracker);
        self.frame_tracker.reset.next = self.reset.val();
        self.frame_tracker.valid.next = self.valid.val();
        self.frame_tracker.word.next = self.word.val();
        self.bytes.next = self.frame_tracker.held.val().data;
        self.flags.next = self.frame_tracker.held.val().flags;

        self.kept.next = 0.into();
        self.past_end.next = false;
        self.is_terminate.next = false;
        self.found.next.words = self.frame_tracker.position.val();
        self.found.next.end = 0.into();
        self.found.next.late = self.frame_tracker.late.val();
        for lane in 0..8 {
            if !self.flags.val().get_bit(lane) {
                self.kept.next = self.kept.val()
                    | (self.bytes.val().get_bits::<8>(8 * lane).get_bits::<64>(0) << (8 * lane));
            } else if !self.past_end.val() {
                self.found.next.end = lane.into();
                self.is_terminate.next =
                    self.bytes.val().get_bits::<8>(8 * lane) == XGMII_TERMINATE;
            }
            self.past_end.next = self.past_end.val() || self.flags.val().get_bit(lane);
        }
        self.cleared.d.next = self.kept.val();
        if self.frame_tracker.between.val() {
            self.delimited.d.next = self.bytes.val().get_bits::<8>(56) == DELIMITER;
        }
        if self.frame_tracker.within.val()
            && self.frame_tracker.position.val() == 1
            && self.frame_tracker.late.val()
        {
            self.delimited.d.next = self.bytes.val().get_bits::<8>(24) == DELIMITER;
            self.cleared.d.next =
                (bits::<64>(self.kept.val().get_bits::<32>(32)) << 32) | PREAMBLE_END;
        }
        self.has_cleared.d.next = self.frame_tracker.within.val();
        self.ending.d.next = self.frame_tracker.ends.val();
        self.terminated.d.next = self.is_terminate.val();
        if self.frame_tracker.within.val() {
            self.summary.d.next = self.found.val();
        }

        self.crc.state.next = self.state.q.val();
        self.crc.data.next = self.cleared.q.val();
        if self.has_cleared.q.val() {
            self.state.d.next = self.crc.result.val();
        }
        if self.frame_tracker.within.val() && self.frame_tracker.position.val() == 1 {
            self.state.d.next = !bits::<32>(false);
            if self.frame_tracker.late.val() {
                self.state.d.next = self.late_seed.val();
            }
        }
        for end in 0..8 {
            if self.summary.q.val().end == end {
                self.expected.d.next = self.residues[end].val();
            }
        }
        self.length.next = ((bits::<14>(self.summary.q.val().words) << 3)
            | bits::<14>(self.summary.q.val().end))
            - (bits::<14>(self.summary.q.val().late) << 2);
        self.well_formed.d.next = self.terminated.q.val()
            && self.delimited.q.val()
            && self.length.val() >= SHORTEST_FRAME + PREAMBLE_BYTES
            && self.length.val() <= self.longest.val();
        self.data.d.next = self.cleared.q.val();
        self.writing.d.next = self.has_cleared.q.val();
        self.ended.d.next = self.ending.q.val();

        // The next frame's start has no word, so the summary takes its cycle.
        self.closing.d.next = self.ended.q.val();
        self.good.d.next = self.ended.q.val()
            && self.well_formed.q.val()
            && self.state.q.val() == self.expected.q.val();
        if self.ended.q.val() {
            self.data.d.next = bits::<64>(self.summary.q.val());
        }
        self.frame_writes.next.data = self.data.q.val();
        self.frame_writes.next.write = self.writing.q.val();
        self.frame_writes.next.close = self.closing.q.val();
        self.frame_writes.next.keep = self.good.q.val();
        self.frame_writes.next.is_high = self.high.q.val();
        self.bad.next = self.closing.q.val() && !self.good.q.val();
        self.settled.next = !(self.frame_tracker.ends.val()
            || self.ending.q.val()
            || self.ended.q.val()
            || self.closing.q.val());

        self.charged.next = self.charges.q.val();
        self.charges.d.next = self.charges.q.val() + bits::<13>(self.frame_tracker.charge.val());
        if self.frame_tracker.charge.val().any() {
            self.high.d.next = self.frame_tracker.is_high.val();
        }
        if self.closing.q.val() || self.reset.val() {
            self.charges.d.next = 0.into();
        }

        self.addressed.next = self.has_addresses.q.val();
        self.destination.next = self.to.q.val();
        self.source.next = self.from.q.val();
        self.has_addresses.d.next =
            self.frame_tracker.within.val() && self.frame_tracker.position.val() == ADDRESSED_WORD;
        if self.frame_tracker.within.val() && self.frame_tracker.position.val() == 1 {
            self.to.d.next = self.bytes.val().get_bits::<48>(0);
            self.from.d.next = self.bytes.val().get_bits::<48>(48);
            if self.frame_tracker.late.val() {
                self.to.d.next = self.bytes.val().get_bits::<48>(32);
            }
        } else if self.frame_tracker.within.val() && self.frame_tracker.position.val() == 2 {
            if self.frame_tracker.late.val() {
                self.to.d.next = bits::<48>(self.to.q.val().get_bits::<32>(0))
                    | (self.bytes.val().get_bits::<48>(0) << 32);
                self.from.d.next = self.bytes.val().get_bits::<48>(16);
            } else {
                self.from.d.next = bits::<48>(self.from.q.val().get_bits::<16>(0))
                    | (self.bytes.val().get_bits::<48>(0) << 16);
            }
        }

        if self.reset.val() {
            self.has_cleared.d.next = false;
            self.ending.d.next = false;
            self.writing.d.next = false;
            self.ended.d.next = false;
            self.closing.d.next = false;
            self.good.d.next = false;
        }
    }
}
