//! The order in which chunks cross the crossbar.

use super::scheduler::Pair;
use crate::model::switch::constants::SKIP_EXPONENT;
use edm_hdl::Config;
use edm_hdl::timing::{PLACE_BITS, order_patience};
use std::collections::VecDeque;
use std::mem::take;

const PLACES: usize = 1 << PLACE_BITS;

/// One port, as a source and as a destination.
#[derive(Clone, Default)]
struct Port {
    /// The places of its chunks that have not begun to cross.
    places: VecDeque<usize>,
    /// By how many places the first of them had been overtaken in the cycle before, if it was here.
    overtaken: Option<usize>,
    issued: usize,
    serving: usize,
    alone: bool,
    unowned: bool,
    waited: usize,
    /// In this cycle: it is wanted, and a chunk begins to cross in its own turn.
    wanted: bool,
    served: bool,
}

pub struct Lineup {
    patience: usize,
    ports: Vec<Port>,
}

impl Lineup {
    pub fn new(config: &Config, nodes: usize) -> Self {
        Self { patience: order_patience(config), ports: vec![Port::default(); nodes] }
    }

    pub fn grant(&mut self, Pair { source, destination }: Pair) {
        let place = self.ports[destination].issued;
        self.ports[source].places.push_back(place);
        self.ports[destination].issued = (place + 1) % PLACES;
    }

    /// Notes a source's request, and tells whether it may be answered.
    pub fn request(&mut self, Pair { source, destination }: Pair) -> bool {
        self.ports[destination].wanted = true;
        self.ports[destination].alone
            || self.ports[source].overtaken.is_some_and(|by| by < PLACES / 2)
    }

    /// Compares the place of a source's next chunk with its destination's turn, for the next cycle.
    /// `starts` says that this chunk begins to cross now.
    pub fn compare(&mut self, source: usize, next_destination: Option<usize>, starts: bool) {
        let was_punctual = self.ports[source].overtaken.take() == Some(0);
        let Some(destination) = next_destination else { return };
        self.ports[destination].served |= starts && was_punctual;
        let serving = self.ports[destination].serving;
        let port = &mut self.ports[source];
        port.overtaken = Some((PLACES + serving - port.places[0]) % PLACES);
        if starts {
            port.places.pop_front();
        }
    }

    pub fn is_late(&self, destination: usize) -> bool {
        self.ports[destination].waited >> SKIP_EXPONENT != 0
    }

    /// Ends a cycle for the destinations, before its grants. `was_owned` tells which had a source in it.
    pub fn tick(&mut self, was_owned: impl Iterator<Item = bool>) {
        for (port, was_owned) in self.ports.iter_mut().zip(was_owned) {
            port.alone = port.issued == (port.serving + 1) % PLACES;
            let is_due = port.waited >= self.patience && port.waited % (1 << SKIP_EXPONENT) == 0;
            if take(&mut port.served) || (port.unowned && is_due) {
                port.serving = (port.serving + 1) % PLACES;
            }
            port.waited = if port.unowned { port.waited + 1 } else { 0 };
            port.unowned = take(&mut port.wanted) && !was_owned;
        }
    }
}
