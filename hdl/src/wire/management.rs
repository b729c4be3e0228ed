//! How a node reads and writes the registers of its switch. `docs/guide/management.md` explains it.

use super::Kind;
use crate::prelude::*;

constants! {
    /// The bit of an extended message's argument that is `is_notice`.
    pub(crate) NOTICE_BIT = 3;
}

layout! {
    /// One of the two blocks of a request or of its answer, in the place of a whole [`super::Short`].
    pub struct ManagementBlock {
        kind: Kind,
        /// 16 bits of the register's value
        half: Word<16>,
        /// It is the second block, which has the upper bits.
        is_high: bool,
        /// It comes from the switch.
        is_answer: bool,
        /// In a request, the value is to be written.
        is_write: bool,
        /// Always 0. A notice has 1 here.
        is_notice: bool,
        /// In a request, 7 bits of the register's address in words. In an answer, its status.
        part: Word<7>,
        /// Counts the node's requests
        serial: Word<6>,
    }
}
