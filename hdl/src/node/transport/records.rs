//! What the blocks of recovery hand one another.

use crate::prelude::*;

codes! {
    /// What the connector is asked to do about a peer.
    pub enum CallKind {
        /// Ask for a session, and for each path that is down.
        Open,
        /// Test this path, and take it for down meanwhile; the same, but go on using it.
        Doubt,
        Check,
        /// Have the target close this path.
        Fence,
        /// End the session, and ask for another.
        Renew,
        Reserved5,
        Reserved6,
        Reserved7,
    }
}

layout! {
    pub struct Call {
        kind: CallKind,
        node: Word<10>,
        plane: Word<2>,
    }

    /// A chunk that will not be answered.
    pub struct Loss {
        node: Word<10>,
        tag: Word<6>,
        round: Word<4>,
        chunk: Word<9>,
    }

    /// A notice, and the plane that it came by.
    pub struct Received {
        message: crate::wire::Short,
        plane: Word<2>,
    }
}
