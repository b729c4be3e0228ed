//! Adaptive routing.

use crate::model::tiers::Uplink;
use crate::model::turns::Turns;
use std::collections::HashMap;

/// A pair keeps to one uplink until that is crowded, in the leaf or in the spine, and then takes the next that is not.
#[derive(Default)]
pub struct SpineChooser {
    /// For each destination whose pair has moved, its uplink.
    moved: HashMap<u16, usize>,
    turns: Turns,
    pub moves: u64,
}

impl SpineChooser {
    /// The uplink for a chunk to a node on this leaf, from a port whose pairs start on uplink `home`.
    pub fn choose(&mut self, uplinks: &[Uplink], home: usize, (node, leaf): (u16, usize)) -> usize {
        let is_calm =
            |at: &usize| !uplinks[*at].is_crowded() && uplinks[*at].crowding >> leaf & 1 == 0;
        let kept = self.moved.get(&node).copied().unwrap_or(home);
        let next = (!is_calm(&kept)).then(|| self.turns.next((0..uplinks.len()).filter(is_calm)));
        let Some(Some(next)) = next else { return kept };
        self.moved.insert(node, next);
        self.moves += 1;
        next
    }
}
