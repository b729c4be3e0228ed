//! A clock for each device.

use crate::Scenario;
use crate::scenario::Draw;
use rand::Rng;

/// The period of the fastest clock, in the units that time is kept in.
const PERIOD: u64 = 1 << 40;

/// Says which devices have an edge in each cycle of the fastest clock, and in which order.
///
/// The rates are spread evenly from node 0 to the last switch, so those two differ most. An even seed makes
/// node 0 the fastest, and an odd one the switch. The phases are drawn from the seed.
pub struct Clocks {
    periods: Vec<u64>,
    /// The time of each next edge, from the start of the next cycle.
    edges: Vec<u64>,
}

impl Clocks {
    /// For the nodes, and then the switches.
    pub fn new(scenario: &Scenario) -> Self {
        let last = scenario.nodes + scenario.switches().len() - 1;
        let period = |device: usize| {
            let place = if scenario.seed.is_multiple_of(2) { device } else { last - device };
            let ppm = scenario.ppm * (1.0 - 2.0 * place as f64 / last as f64);
            (PERIOD as f64 * (1e6 + scenario.ppm) / (1e6 + ppm)).round() as u64
        };
        let mut random = scenario.random(Draw::Phases, 0);
        Self {
            periods: (0..=last).map(period).collect(),
            edges: (0..=last).map(|_| random.gen_range(0..PERIOD)).collect(),
        }
    }

    /// The devices that have an edge in the next cycle, the earliest first.
    pub fn next_cycle(&mut self) -> Vec<usize> {
        let mut due: Vec<_> = (0..self.edges.len()).filter(|at| self.edges[*at] < PERIOD).collect();
        due.sort_by_key(|device| self.edges[*device]);
        due.iter().for_each(|device| self.edges[*device] += self.periods[*device]);
        self.edges.iter_mut().for_each(|edge| *edge -= PERIOD);
        due
    }
}
