//! Permutations that may be hard on a fabric of two tiers.

use super::backlog::Pair;
use crate::Scenario;
use crate::scenario::Draw;
use rand::seq::SliceRandom;

const RANDOM_PERMUTATIONS: usize = 4;

/// Each node is the source of one pair, and the destination of one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Permutation {
    pub name: String,
    pub pairs: Vec<Pair>,
}

impl Permutation {
    fn new(name: String, destinations: impl IntoIterator<Item = usize>) -> Self {
        Self { name, pairs: destinations.into_iter().enumerate().collect() }
    }

    /// From each node to the one whose id is `step` higher.
    pub fn shift(fabric: &Scenario, step: usize) -> Self {
        let destinations = (0..fabric.nodes).map(|node| (node + step) % fabric.nodes);
        Self::new(format!("shift by {step}"), destinations)
    }

    /// A pair's first spine is its source's port modulo the uplinks. This sends the sources that share one to the
    /// same leaf, from leaf `first` on, so that they meet on one cable from that spine. With `all_cross`, those that
    /// would stay within their leaf pass their destinations on.
    fn collision(fabric: &Scenario, first: usize, all_cross: bool) -> Self {
        let (nodes, each) = (fabric.nodes, fabric.leaf_nodes());
        let mut sources: Vec<_> = (0..nodes).collect();
        sources.sort_by_key(|source| source % each % fabric.config.uplinks);
        let mut destinations = vec![0; nodes];
        for (place, source) in sources.into_iter().enumerate() {
            destinations[source] = (place + first * each) % nodes;
        }
        let stays = |source: &usize| all_cross && !fabric.crosses(*source, destinations[*source]);
        let staying: Vec<_> = (0..nodes).filter(stays).collect();
        let mut passed: Vec<_> = staying.iter().map(|source| destinations[*source]).collect();
        passed.rotate_left(staying.len() / 2);
        staying.into_iter().zip(passed).for_each(|(source, to)| destinations[source] = to);
        let crossing = if all_cross { ", all crossing" } else { "" };
        Self::new(format!("collision from leaf {first}{crossing}"), destinations)
    }

    fn random(fabric: &Scenario, index: usize) -> Self {
        let mut destinations: Vec<_> = (0..fabric.nodes).collect();
        destinations.shuffle(&mut fabric.random(Draw::Permutations, index));
        Self::new(format!("random {index}"), destinations)
    }

    /// Shifts, collisions under the pairs' first choice of spine, and some that the fabric's seed draws. No two are alike.
    pub fn candidates(fabric: &Scenario) -> Vec<Self> {
        let each = fabric.leaf_nodes();
        let shifts = [1, each, each + 1, fabric.nodes / 2].map(|step| Self::shift(fabric, step));
        let collisions = [(0, false), (0, true), (1, true)]
            .map(|(first, all_cross)| Self::collision(fabric, first, all_cross));
        let random = (0..RANDOM_PERMUTATIONS).map(|index| Self::random(fabric, index));
        let mut candidates: Vec<Self> = vec![];
        for candidate in shifts.into_iter().chain(collisions).chain(random) {
            if candidates.iter().all(|other| other.pairs != candidate.pairs) {
                candidates.push(candidate);
            }
        }
        candidates
    }
}
