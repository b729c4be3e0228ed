//! What nodes with `recovery` add to the wire. `docs/design/recovery.md` explains it.

use super::Status;
use crate::prelude::*;

constants! {
    /// In a [`ReceiptArgument`]: it is a verdict, and answers no one chunk.
    pub WHOLE_OPERATION = 0x1FF;
    /// Its status code for `placed`, when the chunk before it in its round was placed too.
    pub PLACED_IN_TURN = 15;
    /// The `detail` of a hello and of its welcome: it is about a session, about the path that it
    /// takes, or about barring the path on the plane that is added to this.
    pub ABOUT_SESSION = 0;
    pub ABOUT_PATH = 1;
    pub ABOUT_FENCE = 4;
    /// The bits of a [`Generation`] that all rounds of an operation share.
    pub(crate) EPOCH_MASK = 0x70;
}

codes! {
    /// What a one-block message of the extended kind says.
    pub enum Topic {
        /// One byte of an old value or a digest that is told again.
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
        /// It waits: in the switch, for the target's memory, or for its application.
        Queued,
        /// An initiator asks for a session, a path or a fence.
        Hello,
        /// A target gives it that.
        Welcome,
        /// The target has no such session, or the switch no such node.
        Closed,
        /// The negative acknowledgement: `detail` chunks are missing on this path, from number `value`.
        Gap,
        /// Chunk `value` of this round went missing, or was turned away.
        Lost,
        Reserved,
    }
}

layout! {
    /// The argument of a one-block message of the extended kind.
    pub struct Notice {
        topic: Topic,
        /// The round, unless the topic says otherwise.
        detail: Word<4>,
        value: Word<9>,
    }

    /// The `value` of a probe, a hello, a welcome and their refusal.
    pub struct SessionValue {
        epoch: Word<3>,
        /// In a probe: it is for a read. In a hello: its sender knows the receiver as an initiator, so
        /// it has not been reset since. In a refusal: it comes from the switch.
        flag: bool,
        /// In a probe: as in [`Numbering`].
        count: Word<2>,
        reserved: Word<3>,
    }

    /// The generation in /MT/.
    pub struct Generation {
        /// Counts the announcements under this tag on this path. Reads count apart.
        round: Word<4>,
        epoch: Word<3>,
    }

    /// The `sequence` in a chunk's /MT/.
    pub struct Numbering {
        /// Counts the chunks on this path.
        number: Word<6>,
        /// Counts the operations, reads apart, under this tag towards this peer on any plane.
        count: Word<2>,
    }

    /// The argument of an acknowledgement or a verdict. It names its chunk in full.
    pub struct ReceiptArgument {
        status: Status,
        round: Word<4>,
        chunk: Word<9>,
    }
}
