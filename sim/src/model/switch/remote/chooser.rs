//! Adaptive routing.

use crate::model::tiers::Uplink;
use crate::model::turns::Turns;
use edm_hdl::switch::inner::SPREAD_CHUNKS;
use std::collections::HashMap;

/// A pair keeps to one uplink until that is crowded, in the leaf or in the spine. The port's next chunks then take
/// those that are not, in turn.
#[derive(Default)]
pub struct SpineChooser {
    /// For each destination whose pair has moved, its uplink.
    moved: HashMap<u16, usize>,
    turns: Turns,
    /// The chunks that are still to be spread.
    spreading: usize,
    pub moves: u64,
}

impl SpineChooser {
    /// The uplink for a chunk to a node on a leaf, from a port whose pairs start on uplink `home`.
    pub fn choose(&mut self, uplinks: &[Uplink], home: usize, (node, leaf): (u16, usize)) -> usize {
        let is_calm =
            |at: &usize| !uplinks[*at].is_crowded() && uplinks[*at].crowding >> leaf & 1 == 0;
        let kept = self.moved.get(&node).copied().unwrap_or(home);
        if !is_calm(&kept) {
            self.spreading = SPREAD_CHUNKS;
        } else if self.spreading == 0 {
            return kept;
        }
        self.spreading -= 1;
        let chosen = self.turns.next((0..uplinks.len()).filter(is_calm)).unwrap_or(kept);
        if chosen != kept {
            self.moved.insert(node, chosen);
            self.moves += 1;
        }
        chosen
    }
}
