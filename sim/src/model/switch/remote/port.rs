//! What one port of a leaf has for the nodes of other leaves.

use super::admitter::Admitter;
use super::chooser::SpineChooser;
use super::forwarder::Forwarder;
use super::issuer::Issuer;
use super::relays::{Inbox, Relay, RelaySender};
use super::slots::Slots;
use crate::Scenario;
use crate::model::delay::Delay;
use crate::model::link::{Block, Chunk, Kind};
use crate::model::switch::egress::Egress;
use crate::model::switch::room::Room;
use crate::model::tiers::Uplink;
use crate::model::turns::Turns;
use edm_hdl::switch::inner::{CHUNK_CLASS, RELAY_CLASS};
use edm_hdl::timing::{SwitchTiming, TierTiming};

pub struct RemotePort {
    timing: TierTiming,
    number: usize,
    id: u16,
    leaf_nodes: usize,
    /// The uplink of its relays, on which each of its pairs starts.
    home: usize,
    /// What the node has sent but for its chunks, in order, and what joins that in this cycle.
    intake: Delay<Block>,
    taken: Option<Block>,
    inboxes: Turns,
    dispatches_from: u64,
    pub admitter: Admitter,
    pub slots: Slots,
    issuer: Issuer,
    pub chooser: SpineChooser,
    pub forwarder: Forwarder,
    sender: RelaySender,
}

impl RemotePort {
    pub fn new(scenario: &Scenario, switch: &SwitchTiming, id: usize, spines: usize) -> Self {
        let (timing, leaf_nodes) = (TierTiming::new(&scenario.config), scenario.leaf_nodes());
        let first_choice = id % leaf_nodes % scenario.config.uplinks;
        Self {
            timing,
            number: id % leaf_nodes,
            id: id as u16,
            leaf_nodes,
            home: if first_choice < spines { first_choice } else { 0 },
            intake: Delay::default(),
            taken: None,
            inboxes: Turns::default(),
            dispatches_from: 0,
            admitter: Admitter::new(&timing),
            slots: Slots::new(&scenario.config),
            issuer: Issuer::new(&timing, switch),
            chooser: SpineChooser::default(),
            forwarder: Forwarder::default(),
            sender: RelaySender::default(),
        }
    }

    /// Takes a block from the node. If it is for another leaf, `remote` is its message. An eager write becomes a notify.
    pub fn receive(&mut self, now: u64, arrival: Block, remote: Option<Chunk>, room: &mut Room) {
        self.issuer.is_preempted = !matches!(arrival, Block::Idle);
        let Some(chunk) = remote else { return };
        match (arrival, chunk.kind) {
            (Block::Notify(_) | Block::Ack(_), _) | (Block::Start(_), Kind::Request) => {
                self.taken = Some(arrival);
            }
            (Block::End, Kind::Eager) => {
                self.taken = Some(Block::Notify(Chunk { kind: Kind::Write, ..chunk }));
            }
            (Block::Start(_), Kind::Eager) => room.eager_left.raise(now + self.timing.eager_freed),
            (_, Kind::Request | Kind::Eager) => {}
            _ => {
                self.forwarder.receive(now, arrival.with_peer(self.id));
                self.issuer.is_preempted = false;
            }
        }
    }

    /// Takes a relay from the inbox whose turn it is.
    pub fn dispatch(
        &mut self,
        now: u64,
        inboxes: &mut [Inbox],
        uplinks: &mut [Uplink],
        egress: &mut Egress,
    ) {
        let is_ours =
            |at: &usize| inboxes[*at].head(now).is_some_and(|it| it.destination == self.id);
        if now < self.dispatches_from {
            return;
        }
        let Some(uplink) = self.inboxes.next((0..inboxes.len()).filter(is_ours)) else { return };
        let relay = inboxes[uplink].pop(now).expect("it has a head");
        (0..relay.blocks()).for_each(|_| uplinks[uplink].free(now, RELAY_CLASS));
        self.dispatches_from = now + relay.blocks().max(self.timing.dispatch_interval);
        match relay.message {
            Block::Notify(chunk) => self.admitter.notifies.push(now + self.timing.notify, chunk),
            Block::Ack(_) => egress.remote_replies.push(now + self.timing.reply, relay.message),
            _ => self.issuer.admissions.push(now + self.timing.item, relay),
        }
    }

    /// Runs a cycle of the node as a destination, whose room this leaf's own nodes may want too.
    pub fn admit(&mut self, now: u64, uplinks: &mut [Uplink], room: &mut Room, is_wanted: bool) {
        let Self { timing, number, id, home, intake, admitter, slots, sender, .. } = self;
        let is_read = matches!(intake.head(now), Some(Block::Start(_)));
        let request = || is_read.then(|| intake.pop(now)?.chunk()).flatten();
        let wants_room = admitter.step(now, timing, (*id, slots), request);
        admitter.reserve(now, room, [wants_room, is_wanted]);
        let relayed = || {
            let message = (!is_read).then(|| intake.pop(now))??;
            Some(Relay {
                destination: message.chunk()?.peer,
                slot: 0,
                message: message.with_peer(*id),
            })
        };
        let fits = || uplinks[*home].fits(RELAY_CLASS, *number);
        sender.step(now, timing, fits, || admitter.admission.pop(now).or_else(relayed));
        if let Some(block) = self.taken.take() {
            intake.push_through_ram(now, block);
        }
        if let Some(flit) = sender.flits.pop(now) {
            uplinks[*home].push(now, *number, flit);
        }
    }

    /// Sends the node a grant or a read request for another leaf, if it is time for one, and tells whether it was.
    pub fn issue(
        &mut self,
        now: u64,
        uplinks: &[Uplink],
        room: &mut Room,
        egress: &mut Egress,
        has_demand: bool,
    ) -> bool {
        let Some(admission) = self.issuer.step(now, &self.timing, room, has_demand) else {
            return false;
        };
        let chunk = admission.message.chunk().expect("an admission names its chunk");
        egress.grant(now + self.timing.issue, chunk);
        let destination = (chunk.peer, usize::from(chunk.peer) / self.leaf_nodes);
        let uplink = self.chooser.choose(uplinks, self.home, destination);
        self.forwarder.expect(now + self.timing.routing, admission, uplink);
        true
    }

    /// Passes a block of a chunk on to its uplink, and tells whether a chunk has left its buffer.
    pub fn forward(&mut self, now: u64, uplinks: &mut [Uplink]) -> bool {
        if let Some((uplink, flit)) = self.forwarder.flits.pop(now) {
            uplinks[uplink].push(now, self.number, flit);
        }
        self.forwarder
            .step(now, &self.timing, |uplink| uplinks[uplink].fits(CHUNK_CLASS, self.number))
    }
}
