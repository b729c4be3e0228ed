//! What a target remembers of an operation, and whether a job about it is answered.

use super::records::{Job, Role};
use crate::Config;
use crate::prelude::*;
use crate::wire::{Notice, ReceiptArgument, SessionValue, Short, Status};

codes! {
    pub enum Progress {
        /// Nothing is known.
        Blank,
        Placing,
        /// A reflect is with its guard.
        Guarded,
        /// A reflect has its verdict, or an atomic has been done.
        Decided,
    }
}

layout! {
    /// The last acknowledgement on one plane.
    pub struct Slot {
        chunk: Word<9>,
        round: Word<4>,
        is_placed: bool,
        is_in_turn: bool,
        reserved: bool,
    }

    /// What the last operation under one tag of one peer was told.
    pub struct Told {
        progress: Progress,
        count: Word<2>,
        /// By count: a chunk was let in and then never written, so that no repeat may be answered.
        spoiled: Word<4>,
        /// What all its chunks so far come to.
        status: Status,
        verdict: Status,
        /// Those of its latest chunk, which its verdict follows.
        round: Word<4>,
        plane: Word<2>,
        /// The parts of its old value or digest, the latest on top. Before that, a slot for each plane.
        value: Word<64>,
    }
}

layout! {
    pub struct Recalled {
        /// The row is about the job's own operation.
        is_same: bool,
        /// The job's chunk comes right behind one that was placed.
        is_in_turn: bool,
        /// The job starts with a message.
        speaks: bool,
    }
}

/// Judges a job by its row, a cycle before [`super::answers::Answers`] works on it, so that whether there is an
/// answer comes from a register. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Recall {
    pub job: Signal<In, Job>,
    pub row: Signal<In, Told>,
    pub recalled: Signal<Out, Recalled>,
    plane_mask: Param<Word<2>>,
    message: Signal<Local, Short>,
    given: Signal<Local, ReceiptArgument>,
    notice: Signal<Local, Notice>,
    probe: Signal<Local, SessionValue>,
    slot_place: Signal<Local, Word<6>>,
    slot: Signal<Local, Slot>,
    is_same: Signal<Local, bool>,
    knows: Signal<Local, bool>,
}

impl Recall {
    pub fn new(config: &Config) -> Self {
        Self { plane_mask: Param::new(config.planes.next_power_of_two() - 1), ..Self::default() }
    }
}

impl Logic for Recall {
    #[hdl_gen]
    fn update(&mut self) {
        self.message.next = self.job.val().message;
        self.given.next = self.message.val().argument.into();
        self.notice.next = self.message.val().argument.into();
        self.probe.next = self.notice.val().value.into();
        self.slot_place.next = bits::<6>(self.job.val().plane & self.plane_mask.val()) << 4;
        self.slot.next = self.row.val().value.get_bits::<16>(self.slot_place.val()).into();
        self.is_same.next = self.row.val().progress != Progress::Blank
            && self.row.val().count == self.job.val().count;
        self.recalled.next.is_same = self.is_same.val();
        self.recalled.next.is_in_turn = self.is_same.val()
            && self.row.val().progress == Progress::Placing
            && self.slot.val().is_placed
            && self.slot.val().round == self.given.val().round
            && self.slot.val().chunk == self.given.val().chunk - 1;

        match self.row.val().progress {
            Progress::Placing => self.knows.next = self.slot.val().is_placed,
            Progress::Guarded => self.knows.next = true,
            _ => {
                self.knows.next =
                    !((self.row.val().plane ^ self.job.val().plane) & self.plane_mask.val()).any();
            }
        }
        match self.job.val().role {
            Role::Half => self.recalled.next.speaks = self.row.val().progress == Progress::Guarded,
            Role::Verdict => {
                self.recalled.next.speaks = self.row.val().progress == Progress::Guarded;
            }
            // Nothing is kept of a read.
            Role::Probe => {
                self.recalled.next.speaks =
                    self.is_same.val() && self.knows.val() && !self.probe.val().flag;
            }
            Role::Forget => self.recalled.next.speaks = false,
            // A chunk that waited too long for the memory is `unknown`, and never answered.
            Role::Chunk => self.recalled.next.speaks = self.given.val().status != Status::Unknown,
            Role::Repeat => {
                self.recalled.next.speaks = self.given.val().status != Status::Unknown
                    && self.is_same.val()
                    && !self.row.val().spoiled.get_bit(self.job.val().count);
            }
            _ => self.recalled.next.speaks = true,
        }
    }
}
