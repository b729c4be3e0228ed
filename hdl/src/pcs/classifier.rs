//! The standard's R_TYPE function.

use super::format::Format;
use crate::prelude::*;
use crate::wire::*;

/// Checks the header, the type and every code of a received block. Latency: 1 cycle.
#[derive(Default, LogicBlock, Settle)]
pub struct Classifier {
    pub clock: Signal<In, Clock>,
    /// While this is low, nothing changes.
    pub enable: Signal<In, bool>,
    pub header: Signal<In, Word<2>>,
    pub payload: Signal<In, Word<64>>,
    pub class: Signal<Out, BlockClass>,
    /// The header is that of a data block.
    pub is_data: Signal<Out, bool>,
    /// The class is control or start, so the block may follow a terminate.
    pub between_frames: Signal<Out, bool>,
    /// The class is control, and there is no ordered set.
    pub is_idle: Signal<Out, bool>,
    format: Format,
    /// The class that the header and the high half of the type claim.
    claimed: Reg<BlockClass>,
    claims_idle: Reg<bool>,
    claims_between: Reg<bool>,
    data_header: Reg<bool>,
    /// The claim is false: in the control codes of either half; in the type or an O code.
    bad_codes: Reg<Word<2>>,
    bad_rest: Reg<bool>,
    code: Signal<Local, Word<7>>,
    /// The legal code that has the same high bits.
    meant: Signal<Local, Word<7>>,
    o_code: Signal<Local, Word<4>>,
    only_codes: Signal<Local, bool>,
    bad_lanes: Signal<Local, Word<8>>,
    bad_sets: Signal<Local, Word<2>>,
    /// The low half of the type, as its high half predicts it.
    echo: Signal<Local, Word<4>>,
    legal: Signal<Local, bool>,
}

impl Logic for Classifier {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, claimed, claims_idle, claims_between, data_header);
        dff_setup!(self, clock, bad_codes, bad_rest);
        self.format.payload.next = self.payload.val();
        self.only_codes.next = self.format.coded.val().all();

        self.bad_lanes.next = 0.into();
        for lane in 0..8 {
            self.code.next = self.payload.val().get_bits::<7>(8 + 7 * lane);
            match self.code.val().get_bits::<3>(4).index() {
                0 => {
                    if self.code.val().get_bit(1) {
                        self.meant.next = CODE_LOW_POWER.into();
                    } else {
                        self.meant.next = CODE_IDLE.into();
                    }
                }
                1 => self.meant.next = CODE_ERROR.into(),
                2 => self.meant.next = CODE_RESERVED_0.into(),
                3 => self.meant.next = CODE_RESERVED_1.into(),
                4 => self.meant.next = CODE_RESERVED_2.into(),
                5 => self.meant.next = CODE_RESERVED_3.into(),
                6 => self.meant.next = CODE_RESERVED_4.into(),
                _ => self.meant.next = CODE_RESERVED_5.into(),
            }
            self.bad_lanes.next = self.bad_lanes.val().replace_bit(
                lane,
                self.format.coded.val().get_bit(lane)
                    && (self.code.val().get_bits::<4>(0) != self.meant.val().get_bits::<4>(0)
                        || (self.only_codes.val() && self.meant.val() == CODE_ERROR)),
            );
        }
        self.bad_sets.next = 0.into();
        for half in 0..2 {
            self.o_code.next = self.payload.val().get_bits::<4>(LOW_O_CODE_AT + 4 * half);
            self.bad_sets.next = self.bad_sets.val().replace_bit(
                half,
                self.format.sets.val().get_bit(half)
                    && self.o_code.val() != SEQUENCE_O_CODE
                    && self.o_code.val() != SIGNAL_O_CODE,
            );
        }
        self.echo.next = self.payload.val().get_bits::<4>(4);
        if self.payload.val().get_bits::<4>(4).xor() {
            self.echo.next = !self.payload.val().get_bits::<4>(4);
        }

        if self.enable.val() {
            self.data_header.d.next = self.header.val() == SYNC_DATA;
            self.claimed.d.next = self.format.class.val();
            self.claims_idle.d.next = self.only_codes.val();
            self.claims_between.d.next = self.format.class.val() == BlockClass::Control
                || self.format.class.val() == BlockClass::Start;
            self.bad_codes.d.next = bits::<2>(self.bad_lanes.val().get_bits::<4>(0).any())
                | (bits::<2>(self.bad_lanes.val().get_bits::<4>(4).any()) << 1);
            self.bad_rest.d.next = self.header.val() != SYNC_CONTROL
                || self.bad_sets.val().any()
                || self.echo.val() != self.payload.val().get_bits::<4>(0);
        }

        self.legal.next = !self.bad_codes.q.val().any() && !self.bad_rest.q.val();
        self.is_data.next = self.data_header.q.val();
        self.between_frames.next = self.legal.val() && self.claims_between.q.val();
        self.is_idle.next = self.legal.val() && self.claims_idle.q.val();
        if self.data_header.q.val() {
            self.class.next = BlockClass::Data;
        } else if self.legal.val() {
            self.class.next = self.claimed.q.val();
        } else {
            self.class.next = BlockClass::Error;
        }
    }
}
