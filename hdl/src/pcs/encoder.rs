//! The 64b/66b encoder.

use super::order::Order;
use crate::common::SparseRom;
use crate::prelude::*;
use crate::wire::*;

/// Turns an XGMII word into a block, and runs the transmit state machine.
///
/// Latency: `payload` and `is_data` follow at once, for the parent to register beside whatever else
/// it sends. `error` comes a cycle later, and says that the registered block must be replaced.
///
/// Judging a word takes longer than coding it. So the coding looks only at the few bits that tell
/// legal words apart, and gives nonsense for the others.
#[derive(Default, LogicBlock, Settle)]
pub struct Encoder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    /// While this is low, nothing changes.
    pub enable: Signal<In, bool>,
    /// The word is taken in this cycle.
    pub take: Signal<In, bool>,
    pub txd: Signal<In, Word<64>>,
    pub txc: Signal<In, Word<8>>,
    pub payload: Signal<Out, Word<64>>,
    pub is_data: Signal<Out, bool>,
    pub error: Signal<Out, bool>,
    /// One pulse for each frame that is cut short by anything but a terminate.
    pub underrun: Signal<Out, bool>,
    /// The words taken before this cycle leave a frame open, if they are what they claim to be.
    pub in_frame: Signal<Out, bool>,
    order: Order,
    /// The control code of each lane's character.
    codes: Vec<SparseRom<8, 7>>,
    taken: Reg<bool>,
    /// The class that those few bits claim.
    claimed: Reg<BlockClass>,
    /// The claim is false: in the control codes of either half; in a terminate; in anything else.
    bad_codes: Reg<Word<2>>,
    bad_end: Reg<bool>,
    bad_rest: Reg<bool>,
    cut_short: Reg<bool>,
    open: Reg<bool>,
    character: Signal<Local, Word<8>>,
    /// The control character that a few of its bits point to.
    meant: Signal<Local, Word<8>>,
    ends_at_once: Signal<Local, bool>,
    only_codes: Signal<Local, bool>,
    /// A bit a lane: a legal word has a character with a control code there; a terminate.
    coded: Signal<Local, Word<8>>,
    ends: Signal<Local, Word<8>>,
    /// A bit a lane: this word lacks the character that `coded` asks for; the one that `ends` asks for.
    uncoded: Signal<Local, Word<8>>,
    unended: Signal<Local, Word<8>>,
    /// A bit a half: a legal word has a start or an ordered set there; a start.
    heads: Signal<Local, Word<2>>,
    starts: Signal<Local, Word<2>>,
    /// A bit a half: this word lacks what `heads` asks for.
    bad_heads: Signal<Local, Word<2>>,
    /// The control codes and O codes, in their places.
    fields: Signal<Local, Word<64>>,
    data: Signal<Local, Word<64>>,
    format: Signal<Local, BlockFormat>,
    nibble: Signal<Local, Word<4>>,
    is_chosen: Signal<Local, bool>,
    candidate: Signal<Local, Word<8>>,
    block_type: Signal<Local, Word<8>>,
}

constants! {
    /// The one bit that tells a start from an ordered set, and a sequence from a signal.
    START_BIT = 0;
    SEQUENCE_BIT = 7;
    /// Of the characters that can fill a word's first lanes, only a terminate has these low two bits.
    TERMINATE_BITS = XGMII_TERMINATE & 3;
    FIRST_TERMINATE = BlockFormat::Terminate0 as usize;
    UNENDED = 8;
    /// The control flags of the legal words that have a start or an ordered set.
    HEAD_DATA_FLAGS = 0x01;
    HEAD_HEAD_FLAGS = 0x11;
    HEAD_CODES_FLAGS = 0xF1;
    CODES_HEAD_FLAGS = 0x1F;
}

const CONTROL_CODES: [(usize, usize); 9] = [
    (XGMII_IDLE, CODE_IDLE),
    (XGMII_LOW_POWER, CODE_LOW_POWER),
    (XGMII_ERROR, CODE_ERROR),
    (XGMII_RESERVED_0, CODE_RESERVED_0),
    (XGMII_RESERVED_1, CODE_RESERVED_1),
    (XGMII_RESERVED_2, CODE_RESERVED_2),
    (XGMII_RESERVED_3, CODE_RESERVED_3),
    (XGMII_RESERVED_4, CODE_RESERVED_4),
    (XGMII_RESERVED_5, CODE_RESERVED_5),
];

impl Encoder {
    pub fn new() -> Self {
        Self { codes: (0..8).map(|_| SparseRom::new(&CONTROL_CODES)).collect(), ..Self::default() }
    }
}

impl Logic for Encoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, taken, claimed, bad_codes, bad_end, bad_rest, cut_short, open);
        clock!(self, clock, order);

        // What each lane holds, if the word is legal.
        self.ends_at_once.next =
            self.txc.val().get_bit(7) && self.txd.val().get_bits::<2>(0) == TERMINATE_BITS;
        self.coded.next = (self.txc.val() & (self.txc.val() << 1))
            .replace_bit(0, self.txc.val().get_bits::<2>(0).all() && !self.ends_at_once.val())
            .replace_bit(
                4,
                self.txc.val().get_bits::<2>(4).all()
                    && (self.txc.val().get_bit(0) || self.txc.val().get_bit(3)),
            );
        self.heads.next = bits::<2>(self.txc.val().get_bits::<2>(0) == 1)
            | (bits::<2>(self.txc.val().get_bits::<2>(4) == 1) << 1);
        self.starts.next = self.heads.val()
            & (bits::<2>(!self.txc.val().get_bit(4))
                | (bits::<2>(self.txd.val().get_bit(32 + START_BIT)) << 1));
        self.ends.next = self.txc.val()
            & !self.coded.val()
            & !(bits::<8>(self.heads.val().get_bit(0))
                | (bits::<8>(self.heads.val().get_bit(1)) << 4));
        self.only_codes.next = self.coded.val().get_bit(0) && self.txc.val().get_bit(7);

        self.uncoded.next = 0.into();
        self.unended.next = 0.into();
        self.fields.next = 0.into();
        self.data.next = 0.into();
        for lane in 0..8 {
            self.character.next = self.txd.val().get_bits::<8>(8 * lane);
            self.codes[lane].key.next = self.character.val();
            self.unended.next = self.unended.val().replace_bit(
                lane,
                self.ends.val().get_bit(lane) && self.character.val() != XGMII_TERMINATE,
            );
            match self.character.val().get_bits::<3>(5).index() {
                0 => {
                    if self.character.val().get_bit(0) {
                        self.meant.next = XGMII_IDLE.into();
                    } else if self.character.val().get_bit(1) {
                        self.meant.next = XGMII_LOW_POWER.into();
                    } else {
                        self.meant.next = XGMII_RESERVED_0.into();
                    }
                }
                1 => self.meant.next = XGMII_RESERVED_1.into(),
                3 => self.meant.next = XGMII_RESERVED_2.into(),
                5 => self.meant.next = XGMII_RESERVED_3.into(),
                6 => self.meant.next = XGMII_RESERVED_4.into(),
                _ => {
                    if self.character.val().get_bit(0) {
                        self.meant.next = XGMII_RESERVED_5.into();
                    } else {
                        self.meant.next = XGMII_ERROR.into();
                    }
                }
            }
            if self.coded.val().get_bit(lane) {
                self.uncoded.next = self.uncoded.val().replace_bit(
                    lane,
                    self.character.val() != self.meant.val()
                        || (self.only_codes.val() && self.meant.val() == XGMII_ERROR),
                );
                self.fields.next = self.fields.val()
                    | (self.codes[lane].value.val().get_bits::<64>(0) << (8 + 7 * lane));
            }
            if !self.txc.val().get_bit(lane) {
                self.data.next =
                    self.data.val() | (self.character.val().get_bits::<64>(0) << (8 * lane));
            }
        }

        self.bad_heads.next = 0.into();
        for half in 0..2 {
            self.character.next = self.txd.val().get_bits::<8>(32 * half);
            if self.starts.val().get_bit(half) {
                self.bad_heads.next =
                    self.bad_heads.val().replace_bit(half, self.character.val() != XGMII_START);
            } else if self.heads.val().get_bit(half) {
                self.bad_heads.next = self.bad_heads.val().replace_bit(
                    half,
                    self.character.val() != XGMII_SEQUENCE && self.character.val() != XGMII_SIGNAL,
                );
            }
            if self.heads.val().get_bit(half) && !self.character.val().get_bit(SEQUENCE_BIT) {
                self.fields.next =
                    self.fields.val() | (bits::<64>(SIGNAL_O_CODE) << (LOW_O_CODE_AT + 4 * half));
            }
        }

        if self.txc.val().get_bit(1) {
            if !self.txc.val().get_bit(7) {
                if self.txd.val().get_bit(32 + START_BIT) {
                    self.format.next = BlockFormat::CodesStart;
                } else {
                    self.format.next = BlockFormat::CodesSet;
                }
            } else {
                self.format.next = BlockFormat::CodesCodes;
            }
        } else if self.txc.val().get_bit(7) {
            self.format.next = BlockFormat::SetCodes;
        } else if !self.txc.val().get_bit(4) {
            self.format.next = BlockFormat::StartData;
        } else if self.txd.val().get_bit(32 + START_BIT) {
            self.format.next = BlockFormat::SetStart;
        } else {
            self.format.next = BlockFormat::SetSet;
        }
        // There is one candidate for each lane's terminate, and one for a word that has none.
        self.block_type.next = 0.into();
        for lane in 0..(UNENDED + 1) {
            self.nibble.next = self.format.val().into();
            self.is_chosen.next = self.txc.val().get_bit(0) && !self.ends.val().get_bit(0);
            if lane < UNENDED {
                self.nibble.next = (FIRST_TERMINATE + (lane & 7)).into();
                self.is_chosen.next = self.ends.val().get_bit(lane & 7);
            }
            self.candidate.next =
                (bits::<8>(self.nibble.val()) << 4) | bits::<8>(self.nibble.val());
            if self.nibble.val().xor() {
                self.candidate.next = self.candidate.val() ^ 0x0F;
            }
            if self.is_chosen.val() {
                self.block_type.next = self.block_type.val() | self.candidate.val();
            }
        }

        self.is_data.next = !self.txc.val().get_bit(0) && !self.txc.val().get_bit(7);
        if self.txc.val().get_bit(0) {
            self.payload.next =
                self.data.val() | self.fields.val() | bits::<64>(self.block_type.val());
        } else if self.txc.val().get_bit(7) {
            self.payload.next =
                (self.data.val() << 8) | self.fields.val() | bits::<64>(self.block_type.val());
        } else {
            self.payload.next = self.data.val();
        }

        if self.enable.val() {
            self.taken.d.next = self.take.val();
            if self.is_data.val() {
                self.claimed.d.next = BlockClass::Data;
            } else if !self.txc.val().get_bit(0) || self.ends.val().get_bit(0) {
                self.claimed.d.next = BlockClass::Terminate;
            } else if self.starts.val().any() {
                self.claimed.d.next = BlockClass::Start;
            } else {
                self.claimed.d.next = BlockClass::Control;
            }
            self.bad_codes.d.next = bits::<2>(self.uncoded.val().get_bits::<4>(0).any())
                | (bits::<2>(self.uncoded.val().get_bits::<4>(4).any()) << 1);
            self.bad_end.d.next = self.unended.val().any();
            self.bad_rest.d.next = self.bad_heads.val().any()
                || (((self.txc.val() << 1) & !self.txc.val()).any()
                    && self.txc.val() != HEAD_DATA_FLAGS
                    && self.txc.val() != HEAD_HEAD_FLAGS
                    && self.txc.val() != HEAD_CODES_FLAGS
                    && self.txc.val() != CODES_HEAD_FLAGS);
        }
        if self.enable.val() && self.take.val() && !self.is_data.val() {
            self.open.d.next = self.txc.val().get_bit(0) && self.starts.val().any();
        }
        if self.reset.val() {
            self.taken.d.next = false;
            self.open.d.next = false;
        }

        self.order.reset.next = self.reset.val();
        self.order.step.next = self.enable.val() && self.taken.q.val();
        self.order.class.next = self.claimed.q.val();
        if self.bad_codes.q.val().any() || self.bad_end.q.val() || self.bad_rest.q.val() {
            self.order.class.next = BlockClass::Error;
        }
        self.order.revoke.next = false;
        self.order.restart.next = false;
        self.error.next = self.taken.q.val() && self.order.error.val();
        self.underrun.next = self.cut_short.q.val();
        self.cut_short.d.next = self.enable.val()
            && self.taken.q.val()
            && self.order.error.val()
            && self.order.open_before.val();
        self.in_frame.next = self.open.q.val();
    }
}
