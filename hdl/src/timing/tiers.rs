//! The timing of leaves and spines.

use crate::Config;
use crate::switch::inner::{
    CHUNK_CLASS, CLASSES, ClaimDelays, ENTERING_BLOCKS, GRANT_LEAD, RELAY_CLASS, SENDER_DEPTH,
    UNCOUNTED_HELD, UNCOUNTED_SENT, USUAL_THRESHOLD, longest_message,
};

/// The latencies and sizes of a leaf's and a spine's uplinks, and of what a leaf's port has for other leaves.
/// An *arrival* is a block behind a port's parser, or behind an uplink's receiver.
#[derive(Clone, Copy)]
pub struct TierTiming {
    pub chunk_words: usize,
    /// For each class, the credit that a message needs, and the blocks that a crosspoint holds while it takes one.
    pub needed: [u64; CLASSES],
    pub fitting: [usize; CLASSES],
    /// The blocks that the far end gives credit for, and those that it gives back at once.
    pub capacity: u64,
    pub credit_batch: u64,
    /// To a credit: from a block's leaving its buffer, and from a report's arrival. From its own arrival to its use.
    pub freed: u64,
    pub answer: u64,
    pub credit: u64,
    /// From the end of their periods to an uplink's reports, to its adverts, and to its news of crowding.
    pub report: u64,
    pub advert: u64,
    pub news: u64,
    /// The blocks above which an uplink is crowded, unless a pin says otherwise, and the time until that is known.
    pub usual_threshold: u64,
    pub crowding: u64,
    /// From the cycle before a relay starts to arrive to the head of its inbox.
    pub inbox: u64,
    /// From a port's choice of an inbox to the issuer, to the admitter, to the way out to the node, and to its next choice.
    pub item: u64,
    pub notify: u64,
    pub reply: u64,
    pub dispatch_interval: u64,
    /// From the arrival of an eager write, which becomes a notify, to the credit for its slot.
    pub eager_freed: u64,
    /// The cycles of the admitter's job, which are one more for a read's turn; from its end until it may admit again.
    pub job: u64,
    pub readmission: u64,
    /// From a relay's start to its first block's entering a crosspoint.
    pub relay: u64,
    /// The claims on a source's window and on a target's room.
    pub source_claim: ClaimDelays,
    pub target_claim: ClaimDelays,
    /// The issuer grants while a cable has so many blocks to carry, or fewer.
    pub lead: u64,
    /// From an admission's ticket to its way out, and to the forwarder.
    pub issue: u64,
    pub routing: u64,
    /// To a chunk's start from the forwarder: from its arrival, if it can't pass straight through; from the last one's start or end.
    pub stored: u64,
    pub next_start: u64,
    /// From a block's being read there to the crosspoint; from a chunk's last one until its ticket may be given up.
    pub forward: u64,
    pub ticket_done: u64,
    /// From a ticket's being given up to the next one's, and until the window allows for that.
    pub ticket_interval: u64,
    pub ticket_freed: u64,
    /// In a slot: from a chunk's arrival to its pick; from a block's to its being read, and from that to its way out.
    pub pick: u64,
    pub readable: u64,
    pub delivery: u64,
    /// From a chunk's being whole and picked to the pick of its source's next; from its last read to its slot's use.
    pub follower: u64,
    pub vacancy: u64,
    /// The blocks that wait before a node's link, and before an uplink.
    pub delivery_depth: usize,
    pub sender_depth: usize,
}

impl TierTiming {
    pub fn new(config: &Config) -> Self {
        let longest = [RELAY_CLASS, CHUNK_CLASS].map(|class| longest_message(config, class));
        Self {
            chunk_words: config.chunk_words(),
            needed: longest.map(|blocks| (blocks + UNCOUNTED_SENT) as u64),
            fitting: longest.map(|blocks| config.uplink_queue - blocks - ENTERING_BLOCKS),
            capacity: (config.uplink_queue - UNCOUNTED_HELD) as u64,
            credit_batch: config.uplink_queue as u64 / 4,
            freed: 4,
            answer: 3,
            credit: 4,
            report: 2,
            advert: 7,
            news: 2,
            usual_threshold: (USUAL_THRESHOLD * longest[CHUNK_CLASS]) as u64,
            crowding: 4,
            inbox: 4,
            item: 3,
            notify: 4,
            reply: 5,
            dispatch_interval: 3,
            eager_freed: 1,
            job: 3,
            readmission: 2,
            relay: 1,
            source_claim: ClaimDelays::OF_WINDOW,
            target_claim: ClaimDelays::OF_ROOM,
            lead: (longest[CHUNK_CLASS] + GRANT_LEAD) as u64,
            issue: 2,
            routing: 8,
            stored: 2,
            next_start: 4,
            forward: 2,
            ticket_done: 4,
            ticket_interval: 3,
            ticket_freed: 3,
            pick: 2,
            readable: 3,
            delivery: 2,
            follower: 2,
            vacancy: 3,
            delivery_depth: 5,
            sender_depth: SENDER_DEPTH,
        }
    }
}
