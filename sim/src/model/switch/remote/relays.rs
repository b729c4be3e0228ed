//! The one-block messages and read requests that go from one leaf to another.

use crate::model::delay::Delay;
use crate::model::link::Block;
use crate::model::tiers::Flit;
use edm_hdl::switch::inner::{RELAY_CLASS, REQUEST_RELAY_BLOCKS};
use edm_hdl::timing::TierTiming;

#[derive(Clone, Copy)]
pub struct Relay {
    pub destination: u16,
    /// That of an admission.
    pub slot: u8,
    /// A notify or an acknowledgement; a grant, which admits a write's chunk; or a request, which admits a read's.
    pub message: Block,
}

impl Relay {
    /// The relay that ends with this block.
    pub fn ending_with(Flit { destination, slot, block, is_last, .. }: Flit) -> Option<Self> {
        is_last.then_some(Self { destination, slot, message: block })
    }

    pub fn blocks(self) -> u64 {
        if let Block::Start(_) = self.message { REQUEST_RELAY_BLOCKS as u64 } else { 2 }
    }
}

/// The relays that leave one port. It holds one while the last is sent.
#[derive(Default)]
pub struct RelaySender {
    held: Option<Relay>,
    free_at: u64,
    pub flits: Delay<Flit>,
}

impl RelaySender {
    /// Runs a cycle in which `fits` may tell of room for a relay, and `next` may give one.
    pub fn step(
        &mut self,
        now: u64,
        timing: &TierTiming,
        fits: impl FnOnce() -> bool,
        next: impl FnOnce() -> Option<Relay>,
    ) {
        if self.held.is_none() {
            self.held = next();
        } else if let Some(relay) = self.held.take_if(|_| now >= self.free_at && fits()) {
            let Relay { destination, slot, message } = relay;
            for index in 0..relay.blocks() {
                let is_last = index + 1 == relay.blocks();
                let flit = Flit { class: RELAY_CLASS, destination, slot, block: message, is_last };
                self.flits.push(now + timing.relay + index, flit);
            }
            self.free_at = now + relay.blocks();
        }
    }
}

/// The relays that have come by one uplink. Each leaves a word a cycle, and has one word less than blocks.
#[derive(Default)]
pub struct Inbox {
    pub relays: Delay<Relay>,
    free_at: u64,
}

impl Inbox {
    pub fn head(&self, now: u64) -> Option<&Relay> {
        self.relays.head(now).filter(|_| now >= self.free_at)
    }

    pub fn pop(&mut self, now: u64) -> Option<Relay> {
        self.relays.pop(now).inspect(|relay| self.free_at = now + relay.blocks())
    }
}
