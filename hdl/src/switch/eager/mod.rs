//! Writes that come with no grant, and wait in the switch for their match. `docs/eager.md` describes them.

mod express;
mod moderator;
mod player;
mod stash;

use super::matrix::{Crossbar, Transpose, many};
use crate::Config;
use crate::prelude::*;
use crate::wire::{Beat, Short};
use express::Express;
pub use moderator::{CALM_CYCLES, CROWDED_CYCLES, PROMPT_CYCLES};
use player::{Player, Slots};
pub use stash::Matching;
use stash::Stash;

bus! {
    /// What one port receives.
    pub struct EagerInput {
        link_up: In = bool,
        beat_valid: In = bool,
        beat: In = Beat,
        short_valid: In = bool,
        short: In = Short,
        /// The beat is an eager write's; it starts one for a node that isn't there.
        is_eager: Out = bool,
        unreachable: Out = bool,
        /// It starts one, which takes the place of any demand of its tag.
        replaces: Out = bool,
        /// A notify or a read request comes; the tag of that, or of the beat. The tags that have a slot.
        is_announced: In = bool,
        tag: In = Word<6>,
        queued: Out = Word<64>,
        /// One came that was malformed, or had no credit.
        dropped: Out = bool,
    }
}

bus! {
    /// What one port's eager writes do to its link.
    pub struct EagerOutput {
        /// One starts to leave; one is leaving; one may start in this cycle.
        starts: Out = bool,
        is_open: Out = bool,
        is_near: Out = bool,
        /// A block of one left in the cycle before.
        passed: Out = bool,
    }
}

/// Every port's eager writes, and a crossbar of their own. They are matched like any other write, and
/// then join the read requests on their way to the destination's link, between two chunks.
///
/// Latency: /MS/ leaves in the cycle of its grant, 4 after it came at the earliest.
#[derive(Default, LogicBlock, Settle)]
pub struct Eager {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub tick: Signal<In, bool>,
    pub srpt: Signal<In, bool>,
    pub links_up: Signal<In, Word<32>>,
    pub inbound: Vec<EagerInput>,
    pub matching: Vec<Matching>,
    pub credits: Vec<Source<Short>>,
    pub requests: Vec<Sink<Beat>>,
    pub out: Vec<Source<Beat>>,
    pub outbound: Vec<EagerOutput>,
    stash: Vec<Stash>,
    player: Vec<Player>,
    express: Vec<Express>,
    blocks: Crossbar,
    wanted: Transpose,
    offers: Signal<Local, Word<32>>,
    lasts: Signal<Local, Word<32>>,
    taken: Signal<Local, Word<32>>,
}

impl Eager {
    pub fn new(config: &Config) -> Self {
        let ports = config.ports;
        Self {
            inbound: many(ports),
            matching: many(ports),
            credits: many(ports),
            requests: many(ports),
            out: many(ports),
            outbound: many(ports),
            stash: (0..ports).map(|_| Stash::new(config)).collect(),
            player: (0..ports).map(|_| Player::new(config)).collect(),
            express: (0..ports).map(|_| Express::new(ports)).collect(),
            blocks: Crossbar::new(ports),
            wanted: Transpose::new(ports),
            ..Self::default()
        }
    }
}

impl Logic for Eager {
    #[hdl_gen]
    fn update(&mut self) {
        self.offers.next = 0.into();
        self.lasts.next = 0.into();
        self.taken.next = 0.into();
        for p in 0..self.inbound.len() {
            self.offers.next = self.offers.val().replace_bit(p, self.player[p].valid.val());
            self.lasts.next = self.lasts.val().replace_bit(p, self.player[p].last.val());
            self.taken.next = self.taken.val() | self.express[p].taking.val();
        }
        for p in 0..self.inbound.len() {
            clock!(self, clock, stash[p], player[p], express[p]);
            self.stash[p].reset.next = self.reset.val();
            self.stash[p].tick.next = self.tick.val();
            self.stash[p].srpt.next = self.srpt.val();
            self.stash[p].links_up.next = self.links_up.val();
            EagerInput::link(&mut self.inbound[p], &mut self.stash[p].inbound);
            Matching::link(&mut self.matching[p], &mut self.stash[p].matching);
            Source::<Short>::link(&mut self.credits[p], &mut self.stash[p].credits);
            Slots::join(&mut self.stash[p].slots, &mut self.player[p].slots);

            self.player[p].reset.next = self.reset.val();
            self.player[p].beat.next = self.inbound[p].beat.val();
            self.player[p].taken.next = self.taken.val().get_bit(p);
            self.wanted.rows[p].next = self.player[p].request.val();
            self.blocks.inputs[p].next = self.player[p].data.val();
            self.blocks.routes[p].next = self.express[p].route.val();

            self.express[p].reset.next = self.reset.val();
            self.express[p].sources.next = self.wanted.columns[p].val();
            self.express[p].offers.next = self.offers.val();
            self.express[p].lasts.next = self.lasts.val();
            self.express[p].data.next = self.blocks.outputs[p].val();
            Sink::<Beat>::link(&mut self.requests[p], &mut self.express[p].requests);
            Source::<Beat>::link(&mut self.out[p], &mut self.express[p].out);
            EagerOutput::link(&mut self.outbound[p], &mut self.express[p].outbound);
        }
    }
}
