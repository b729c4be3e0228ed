//! What reductions add to the wire. `docs/guide/reductions.md` explains it.

use super::Kind;
use crate::prelude::*;

constants! {
    /// The lane of credits on which a member and the reducer talk. A cable with no switch has another use for it.
    pub REDUCTION_LANE = 3;
    /// The groups that one switch can have.
    pub MOST_GROUPS = 8;
    /// The `ticket` in the /MS/ of a result. A contribution has 0.
    pub RESULT_TICKET = 1;
    /// The bit of a round at which a [`RoundCredit`] divides it.
    pub ROUND_HIGH_AT = 9;
    /// The bit of a difference of two counts of chunks that makes it negative. Counts wrap.
    pub CHUNK_SIGN_AT = 8;
    /// The `count` of a `Broken` credit, if others may have the result.
    pub CUT_OFF = 0x1FF;
    /// The one NaN that a sum gives.
    pub QUIET_NAN = 0x7FC0_0000;
}

codes! {
    /// What a reduction makes of its members' vectors.
    pub enum Operator {
        Sum,
        Min,
        Max,
        /// The root's bytes, of any length.
        Broadcast,
        /// Nothing.
        Barrier,
        Reserved5,
        Reserved6,
        Reserved7,
    }

    /// What a vector is made of. Integers are signed, and wrap.
    pub enum Element {
        I32,
        I64,
        F32,
        /// A float of 16 or 8 bits. The terms' `root` says which.
        Narrow,
    }

    /// Which narrow float a vector is made of.
    pub enum Narrow {
        Bf16,
        F16,
        E4M3,
        E5M2,
    }

    /// What a [`GroupCredit`] says, beside its counts.
    pub enum Remark {
        /// A member has been powered up. From the reducer it answers a member's `resume`, with a welcome for a
        /// `limit`.
        Hello,
        /// Nothing more.
        Count,
        /// The chunks from `count` on are to be sent again.
        Again,
        /// The same, from a member that has waited. The reducer answers with `again`.
        Probe,
    }

    /// How a member's latest reduction stands in the switch.
    pub enum Standing {
        /// The group was changed, a member left or stalled, or there has been none. With all ones for a `count`,
        /// others may have the result.
        Broken,
        /// It waits for other members, or is being combined.
        Busy,
        /// The whole result is there.
        Served,
        /// The members' terms differ, or their counts can't be compared.
        Mismatch,
        /// A member never came, or has left this round behind. From a leaf, it asks its spine for a `renumber`
        /// unless the reduction has begun.
        Absent,
        /// This node, or a broadcast's root, is not in the group, or the reducer lacks the format.
        Stranger,
        /// From the reducer, the last round that this port brought. From a member, its count at its last reset.
        Resume,
        /// The member is to bring the reduction of this serial again as this round, with its next serial, and count
        /// on from there. A probe has it repeated.
        Renumber,
    }

    /// What a member has had to do with its group since it was powered up.
    pub enum Past {
        /// There is no stamp.
        Unstated,
        /// Nothing that was combined.
        New,
        /// It has its count from the reducer, or may have been in a round that was combined.
        Counted,
        /// It has had a result.
        Met,
    }
}

layout! {
    /// The header of a contribution, on which all members must agree. Its low 40 bits are the
    /// command's address.
    pub struct Terms {
        /// The operation
        operator: Operator,
        /// The type
        element: Element,
        /// The node whose bytes a broadcast spreads. In a sum of narrow floats, 0 is BF16, 1 FP16, 2 E4M3 and 3 E5M2.
        root: Word<10>,
        /// 0 in a command. On the wire, the member's stamp.
        reserved: Word<25>,
        /// The length in bytes, less one
        extent: Word<16>,
        /// The command's key
        key: Word<8>,
    }

    /// The round that a contribution belongs to, and what that number is worth.
    pub struct Stamp {
        reserved: bool,
        /// The member's count of its commands in this group, from 1
        round: Word<20>,
        /// What it has had to do with the group since power-up
        past: Past,
        /// It has been reset since its last result.
        was_reset: bool,
        /// The reducer has given it a number, and has ended none of its reductions since.
        is_renumbered: bool,
    }

    /// The second header of a leaf's contribution to its spine.
    pub struct Branch {
        /// A bit for each leaf of the group
        leaves: Word<32>,
        /// It brings data.
        gives: bool,
        /// Its members' terms differ.
        disagrees: bool,
        /// It lacks their format.
        lacks_format: bool,
        reserved: Word<29>,
    }

    /// The `serial` of the `resume` with which a leaf greets its spine.
    pub struct LeafGreeting {
        /// It has not used this spine since their link came up, or has used another since.
        is_fresh: bool,
        /// The count of one of its members is trusted.
        is_trusted: bool,
        /// Its members were reset at different counts.
        differs: bool,
    }

    /// The `limit` of the reducer's `hello`.
    pub struct Welcome {
        /// Its `group_window`
        window: Word<5>,
        reserved: Word<2>,
        /// The count of one of the group's members is trusted.
        is_trusted: bool,
        /// It knows the element 3, so it sums a narrow float or refuses it.
        knows_narrow: bool,
    }

    /// A one-block message between a member and the reducer. Its counts are of chunks, from the start
    /// of one reduction, so each repairs a lost one.
    pub struct GroupCredit {
        kind: Kind,
        /// The group
        group: Word<3>,
        /// The reduction's serial
        serial: Word<3>,
        /// The other end may send the chunks below this.
        limit: Word<9>,
        /// Always 1
        is_lane: bool,
        /// The chunks that have come from the other end
        count: Word<9>,
        /// What else it says
        remark: Remark,
        /// From the reducer, how the reduction stands
        standing: Standing,
        /// It comes from a member.
        is_members: bool,
        /// Always 3
        lane: Word<2>,
    }

    /// A [`GroupCredit`] whose standing is `Resume` or `Renumber`. It has a round in place of its counts.
    pub struct RoundCredit {
        kind: Kind,
        group: Word<3>,
        /// In the reducer's `Resume`: 1 if the group has been at work with this port as a member.
        serial: Word<3>,
        round_low: Word<9>,
        is_lane: bool,
        round_high: Word<11>,
        standing: Standing,
        is_members: bool,
        lane: Word<2>,
    }
}

const _: () = assert!(Terms::BITS == 64 && GroupCredit::BITS == super::Short::BITS);
const _: () = assert!(Branch::BITS == 64 && Welcome::BITS == CHUNK_SIGN_AT + 1);
const _: () = assert!(Stamp::BITS == 25 && RoundCredit::BITS == GroupCredit::BITS);
