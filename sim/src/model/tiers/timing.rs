use edm_hdl::Config;
use edm_hdl::switch::inner::*;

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
    /// From the arrival of a relay's message to the head of its inbox.
    pub inbox: u64,
    /// From a port's choice of an inbox to the issuer, to the admitter, to the way out to the node, and to its next choice.
    pub item: u64,
    pub notify: u64,
    pub reply: u64,
    pub dispatch_interval: u64,
    /// From a node's message to the head of the intake.
    pub intake: u64,
    /// The cycles of the admitter's job, which are one more for a read's turn; from its end until it may admit again.
    pub job: u64,
    pub readmission: u64,
    /// From a relay's being taken to its first block's entering a crosspoint.
    pub relay: u64,
    /// The claims on a source's window and on a target's room, and the time until the scheduler feels one.
    pub source_claim: ClaimDelays,
    pub target_claim: ClaimDelays,
    pub hiding: u64,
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
            chunk_words: config.chunk_bytes / 8,
            needed: longest.map(|blocks| (blocks + UNCOUNTED_SENT) as u64),
            fitting: longest.map(|blocks| config.uplink_queue - blocks - ENTERING_BLOCKS),
            capacity: (config.uplink_queue - UNCOUNTED_HELD) as u64,
            credit_batch: config.uplink_queue as u64 / 4,
            freed: k("freed", 4) as _,
            answer: k("answer", 3) as _,
            credit: k("credit", 4) as _,
            report: k("report", 2) as _,
            advert: k("advert", 8) as _,
            news: k("news", 2) as _,
            usual_threshold: (USUAL_THRESHOLD * longest[CHUNK_CLASS]) as u64,
            crowding: k("crowding", 4) as _,
            inbox: k("inbox", 2) as _,
            item: k("item", 3) as _,
            notify: k("notify", 4) as _,
            reply: k("reply", 5) as _,
            dispatch_interval: k("dispatch_interval", 3) as _,
            intake: k("intake", 1) as _,
            job: k("job", 3) as _,
            readmission: k("readmission", 2) as _,
            relay: k("relay", 2) as _,
            source_claim: ClaimDelays { least: 0, settle: 4, lag: 4 },
            target_claim: ClaimDelays { least: 4, settle: 5, lag: 4 },
            hiding: k("hiding", 2) as _,
            lead: (longest[CHUNK_CLASS] + GRANT_LEAD) as u64,
            issue: k("issue", 2) as _,
            routing: k("routing", 8) as _,
            stored: k("stored", 2) as _,
            next_start: k("next_start", 4) as _,
            forward: k("forward", 2) as _,
            ticket_done: k("ticket_done", 4) as _,
            ticket_interval: k("ticket_interval", 3) as _,
            ticket_freed: k("ticket_freed", 3) as _,
            pick: k("pick", 2) as _,
            readable: k("readable", 3) as _,
            delivery: k("delivery", 2) as _,
            follower: k("follower", 2) as _,
            vacancy: k("vacancy", 3) as _,
            delivery_depth: k("delivery_depth", 5) as _,
            sender_depth: k("sender_depth", 4) as _,
        }
    }
}

fn k(name: &str, value: u64) -> u64 {
    std::env::var(format!("K_{name}")).map_or(value, |it| it.parse().unwrap())
}
