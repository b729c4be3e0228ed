//! The settings of a switch's groups.

use crate::device::{Device, pin_set};
use crate::{Core, Scenario};
use anyhow::Result;
use edm_hdl::wire::MOST_GROUPS;

pin_set!(struct Pins { cfg_members, cfg_patience });

/// Gives a switch of one plane its groups, for the whole run. A spine needs no settings.
pub fn form(scenario: &Scenario, (core, plane): (Core, usize), switch: &mut Device) -> Result<()> {
    let leaf = match core {
        Core::Spine(_) => return Ok(()),
        Core::Leaf(leaf) => leaf,
        _ => 0,
    };
    let mut members = scenario.members();
    for group in 0..scenario.config.groups {
        let pins = Pins::find(switch, &format!("group{group}_"))?;
        let (mut ports, mut leaves) = (0, 0);
        for node in members.remove(&(MOST_GROUPS * plane + group)).unwrap_or_default() {
            let its_leaf = scenario.leaf_of(node);
            ports |= u64::from(its_leaf == leaf) << (node - its_leaf * scenario.leaf_nodes());
            leaves |= 1 << its_leaf;
        }
        switch[pins.cfg_members] = ports;
        switch[pins.cfg_patience] = scenario.patience.into();
        if scenario.tiers.is_some() {
            let pin = switch.pin(&format!("cfg_group_leaves{group}"))?;
            switch[pin] = leaves;
        }
    }
    Ok(())
}
