//! The settings of a switch's groups.

use crate::Scenario;
use crate::device::{Device, pin_set};
use anyhow::Result;
use edm_hdl::wire::MOST_GROUPS;

pin_set!(struct Pins { cfg_members, cfg_patience });

/// Gives the switch of one plane its groups, for the whole run.
pub fn form(scenario: &Scenario, plane: usize, switch: &mut Device) -> Result<()> {
    let members = scenario.members();
    for group in 0..scenario.config.groups {
        let pins = Pins::find(switch, &format!("group{group}_"))?;
        let members = members.get(&(MOST_GROUPS * plane + group));
        switch[pins.cfg_members] = members.copied().unwrap_or(0).into();
        switch[pins.cfg_patience] = scenario.patience.into();
    }
    Ok(())
}
