//! What leaves the switch at one port.

use super::matrix::RoundRobin;
use crate::model::fifo::Fifo;
use crate::model::link::{Block, Transmitter};
use crate::model::switch::constants::OUTBOX_EXPONENT;
use edm_hdl::timing::{CREDIT_PERIOD, GREETING_PERIOD};
use std::collections::VecDeque;

/// What the egress is shown in a cycle: by the owner, the replier and the eager owner, and its own port's
/// credit for eager writes.
pub struct Offers {
    pub chunk: Option<Block>,
    pub reply: Option<Block>,
    pub eager: Option<Block>,
    pub credit: Option<Block>,
}

/// Which of those it takes. For the chunk, that is whether it would take one.
pub struct Takes {
    pub chunk: bool,
    pub eager: bool,
    pub credit: bool,
}

/// All that leaves for one node: its orders, credits and replies, and the chunks of every source.
pub struct Egress {
    pub orders: Fifo<Block>,
    /// The rest of a read request, which joins the orders a block a cycle.
    pub playback: [Option<Block>; 2],
    in_request: bool,
    credit_due: bool,
    pub chunk_arbiter: RoundRobin,
    pub owner: Option<usize>,
    outbox: Option<VecDeque<Block>>,
    in_chunk: bool,
    /// With two ports: a chunk's start left in the cycle before.
    opened: bool,
    pub eager_arbiter: RoundRobin,
    pub eager_owner: Option<usize>,
    in_eager: bool,
    pub reply_arbiter: RoundRobin,
    /// The port whose reply goes next, and the one whose reply went in the cycle before.
    pub replier: Option<usize>,
    pub replied: Option<usize>,
    link: Transmitter,
    pub stalled: bool,
}

impl Egress {
    pub fn new(link: Transmitter, has_outbox: bool) -> Self {
        Self {
            orders: Fifo::default(),
            playback: [None; 2],
            in_request: false,
            credit_due: true,
            chunk_arbiter: RoundRobin::default(),
            owner: None,
            outbox: has_outbox.then(VecDeque::new),
            in_chunk: false,
            eager_arbiter: RoundRobin::default(),
            eager_owner: None,
            opened: false,
            in_eager: false,
            reply_arbiter: RoundRobin::default(),
            replier: None,
            replied: None,
            link,
            stalled: false,
        }
    }

    /// Runs a cycle if there is nothing to do in it, and tells whether it did.
    pub fn rest(&mut self, now: u64) -> bool {
        let rests = self.owner.is_none()
            && !(self.stalled || self.credit_due || self.in_chunk || self.in_request)
            && !now.is_multiple_of(GREETING_PERIOD as u64)
            && self.replier.or(self.replied).is_none()
            && !(self.chunk_arbiter.is_asked() || self.reply_arbiter.is_asked())
            && !(self.eager_owner.is_some() || self.eager_arbiter.is_asked())
            && self.orders.is_empty()
            && self.outbox.as_ref().is_none_or(VecDeque::is_empty)
            && !self.link.holds_short();
        if rests {
            self.link.send(now, None, None);
        }
        rests
    }

    /// Runs a cycle, and returns the block that is sent.
    pub fn step(
        &mut self,
        now: u64,
        Offers { chunk: offer, reply, eager, credit }: Offers,
        is_known: bool,
        is_late: bool,
    ) -> (Block, Takes) {
        let order = self.orders.head(now);
        let grant = order.filter(|order| matches!(order, Block::Grant(_)));
        let request = order.filter(|_| grant.is_none());
        let short = self.choose_short(now, grant, reply.or(credit), is_known);
        let is_eager =
            self.in_eager || (self.eager_owner.is_some() && !self.in_request && request.is_none());
        let request = if is_eager { eager } else { request };

        let is_ready = self.link.takes_beat(now);
        let passes_request =
            self.in_request || self.in_eager || (request.is_some() && !self.in_chunk);
        let may_send = is_ready && !passes_request;
        let (piece, may_take) = match &mut self.outbox {
            Some(held) if !(held.is_empty() && may_send) => {
                let fits = held.len() < 1 << OUTBOX_EXPONENT;
                if let Some(block) = offer.filter(|_| fits) {
                    held.push_back(block);
                }
                (if may_send { held.pop_front() } else { held.front().copied() }, fits)
            }
            _ => (offer, may_send),
        };
        let is_starved = (self.in_chunk || is_late) && piece.is_none() && !self.opened;
        self.stalled = self.link.holds_short() || passes_request || is_starved;
        let beat = if passes_request { request } else { piece }.filter(|_| is_ready);
        let continues = !matches!(beat, Some(Block::End));
        self.opened = self.outbox.is_none() && beat.is_some() && !(passes_request || self.in_chunk);
        let takes_eager = beat.is_some() && passes_request && is_eager;
        let is_unowned = self.eager_owner.is_none();
        self.eager_owner = self.eager_arbiter.decide(is_unowned).or(self.eager_owner);
        if takes_eager {
            (self.in_eager, self.stalled) = (continues, false);
            self.eager_owner = self.eager_owner.filter(|_| continues);
        } else if beat.is_some() && passes_request {
            self.orders.pop();
            self.in_request = continues;
        } else if beat.is_some() {
            self.in_chunk = continues;
        }
        let is_vacant = self.owner.is_none() || (may_take && matches!(offer, Some(Block::End)));
        self.owner = self.chunk_arbiter.decide(is_vacant).or(self.owner.filter(|_| !is_vacant));

        if let [Some(block), next] = self.playback {
            self.orders.push(now, block);
            self.playback = [next, None];
        }
        let credit = matches!(short, Some(Block::Allowed(_)));
        (self.link.send(now, short, beat), Takes { chunk: may_take, eager: takes_eager, credit })
    }

    /// The one-block message that the link takes in this cycle.
    fn choose_short(
        &mut self,
        now: u64,
        grant: Option<Block>,
        reply: Option<Block>,
        is_known: bool,
    ) -> Option<Block> {
        let is_clear =
            || self.owner.is_none() && self.outbox.as_ref().is_none_or(VecDeque::is_empty);
        let is_settled =
            || self.in_eager || (self.eager_owner.is_none() && (self.in_chunk || is_clear()));
        let credit = (self.credit_due && is_settled()).then_some(Block::Credit(0));
        let short = grant.or(credit).or(reply).filter(|_| self.link.takes_short(now));
        let is_choosing = self.replier.is_none() && self.replied.is_none();
        self.replied = None;
        match short {
            Some(Block::Grant(_)) => self.orders.pop(),
            Some(Block::Credit(_)) => self.credit_due = false,
            Some(Block::Ack(_) | Block::Notice(_)) => self.replied = self.replier.take(),
            _ => {}
        }
        self.replier = self.reply_arbiter.decide(is_choosing).or(self.replier);
        let period = if is_known { CREDIT_PERIOD } else { GREETING_PERIOD };
        self.credit_due |= now & (period as u64 - 1) == 0;
        short
    }
}
