//! How answers name their operations, and the notices of recovery. `docs/design/recovery.md` explains them.

use super::{Kind, Status};
use crate::prelude::*;

constants! {
    /// In a [`ReceiptArgument`]: it is a verdict, and answers no one chunk.
    pub WHOLE_OPERATION = 0x1FF;
    /// Its status codes beside those of [`Status`]: the chunk has no session, so it was refused; the
    /// read-back of a reflect met a memory error; the chunk is `placed`, and so is the one before it.
    pub NO_SESSION = 10;
    pub READ_BACK_FAILED = 11;
    pub PLACED_IN_TURN = 15;
}

codes! {
    /// What a one-block message of the extended kind says. In version 1 of the wire, each of the first eight
    /// held one byte of an old value or a digest that was told again.
    pub enum Topic {
        Byte0,
        Byte1,
        Byte2,
        Byte3,
        Byte4,
        Byte5,
        Byte6,
        Byte7,
        /// An initiator has heard nothing of an operation for some time.
        Probe,
        /// That operation is still queued.
        Queued,
        /// An initiator asks for a session, or whether its session holds on this path.
        Hello,
        /// It does.
        Welcome,
        /// The target has another session, or the switch no such node.
        Closed,
        /// `detail` chunks are missing on this path, from number `value`.
        Gap,
        /// Chunk `value` of this round went missing, or was turned away.
        Lost,
        /// An initiator asks its target to close some paths, or the target confirms that.
        Fence,
    }
}

layout! {
    /// The argument of a one-block message of the extended kind.
    pub struct Notice {
        /// What it says
        topic: Topic,
        /// The round, unless the topic says otherwise
        detail: Word<4>,
        /// What the topic calls for
        value: Word<9>,
    }

    /// The `value` of a probe, whose `epoch` is 0. The switch's answer to a hello has only `flag` set.
    pub struct SessionValue {
        epoch: Word<3>,
        /// The probe is for a read.
        flag: bool,
        /// That of the operation
        count: Word<2>,
        reserved: Word<3>,
    }

    /// A hello, or a target's answer to one, in the place of a whole [`super::Short`].
    pub struct Handshake {
        kind: Kind,
        /// As in /MS/
        node: Word<10>,
        /// The initiator's count of retry periods as the hello left
        time_low: Word<6>,
        /// Hello, welcome or closed
        topic: Topic,
        /// The rest of that count
        time_high: Word<4>,
        /// The session that is asked for, which is never 0. The switch's `closed` has 0 here, and 1 in `current`.
        epoch: Word<3>,
        /// The one that the target is thought to have, or in an answer did have. 0 is none.
        current: Word<3>,
        /// The path's phase
        phase: bool,
        /// The initiator's link has just come up.
        is_first: bool,
        reserved: bool,
    }

    /// A fence, or its confirmation, in the place of a whole [`super::Short`].
    pub struct Fence {
        kind: Kind,
        /// As in /MS/
        node: Word<10>,
        /// A bit for each plane whose path is to be closed
        planes: Word<4>,
        /// The target has closed them.
        is_answer: bool,
        reserved_low: bool,
        /// Fence
        topic: Topic,
        /// The phase of each
        phases: Word<4>,
        /// The session
        epoch: Word<3>,
        reserved_high: Word<6>,
    }

    /// The generation in /MT/. Without recovery both fields are one count of the tag's uses.
    pub struct Generation {
        /// Counts the announcements under this tag on this path. Reads count apart.
        round: Word<4>,
        /// The session
        epoch: Word<3>,
    }

    /// The `sequence` in a chunk's /MT/. A response has only the number.
    pub struct Numbering {
        /// Counts the chunks on this path. A response has only this field.
        number: Word<4>,
        /// An earlier copy of the chunk may have reached the target.
        is_repair: bool,
        /// Changes with each fence of the path
        phase: bool,
        /// Counts the operations, reads apart, under this tag towards this peer
        count: Word<2>,
    }

    /// The argument of an acknowledgement or a verdict. It names its chunk in full.
    pub struct ReceiptArgument {
        /// A status. 10 refuses a chunk that has no session, 11 says that a read-back met a memory error, and 15 is
        /// `placed` for the chunk before too.
        status: Status,
        /// The round that it answers
        round: Word<4>,
        /// The chunk's index, or 0x1FF in a verdict
        chunk: Word<9>,
    }
}
