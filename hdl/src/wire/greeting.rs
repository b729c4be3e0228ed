//! The block with which two ends of a cable find that both know memory blocks.

use crate::prelude::*;

constants! {
    /// Fills the low half of lane 3, where the standard's fault sequences have 1, 2 or 3.
    pub GREETING_MARK = 0xC;
    /// The version of the wire format. A greeting with another is not answered.
    pub GREETING_VERSION = 2;
    /// A node that needs no switch greets with this, plus its id.
    pub NODE_NUMBERS = 0x3E0;
    /// The initial state of the CRC-16 of a one-block message, and of the CRC-8 of /MS/.
    pub SHORT_SEED = 0xFFFF;
    pub START_SEED = 0xFF;
}

layout! {
    /// The payload of a greeting: a sequence ordered set with a reserved value, then four idles.
    pub struct Greeting {
        block_type: Word<8>,
        /// A switch's port number. A node sends 0, or with `direct` 0x3E0 plus its id.
        number: Word<10>,
        /// The sender has received a greeting since its last local fault.
        heard: bool,
        /// 0
        settled: bool,
        /// The XOR of the three groups of four bits before it
        check: Word<4>,
        /// 0xC
        mark: Word<4>,
        /// 2. A greeting with another version is not answered.
        version: Word<4>,
        o_code: Word<4>,
        idles: Word<28>,
    }
}

const _: () = assert!(Greeting::BITS == 64);
