//! What the board around each switch of the reference system sets.

use crate::cabled::XGMII_IDLE;
use crate::device::{Device, pin_set};
use crate::{Core, Scenario};
use anyhow::{Context, Result, ensure};
use edm_hdl::Config;
use edm_hdl::registers::Map;

/// The first node of a leaf, or of a lone switch, alone may set that up.
const MANAGERS: u64 = 1;
/// Cycles within which a register has answered a write.
const WRITE_CYCLES: usize = 32;

pin_set!(struct Straps { cfg_is_spine, cfg_leaf });
pin_set!(struct WritePins { awvalid, awaddr, wvalid, wready, wdata, wstrb, bvalid, bready });

/// Has every port of a device take each block from its transceiver, and send idles if it has pins for a MAC.
pub fn enable_ports(device: &mut Device) {
    let value = |name: &str| match name.split_once('_')?.1 {
        "serdes_tx_ready" | "serdes_rx_valid" => Some(1),
        "xgmii_txd" => Some(XGMII_IDLE[0]),
        "xgmii_txc" => Some(XGMII_IDLE[1]),
        _ => None,
    };
    let inputs = device.ports().filter(|(_, port)| port.is_input);
    let tied: Vec<_> = inputs.filter_map(|(pin, port)| Some((pin, value(&port.name)?))).collect();
    tied.into_iter().for_each(|(pin, value)| device[pin] = value);
}

/// Ties the pins that give a switch its place in the fabric.
pub fn strap(switch: &mut Device, core: Core) -> Result<()> {
    if matches!(core, Core::Switch | Core::Leaf(_)) {
        let managers = switch.pin("managers")?;
        switch[managers] = MANAGERS;
    }
    match (core, Straps::find(switch, "")) {
        (Core::Leaf(leaf), straps) => switch[straps?.cfg_leaf] = leaf as u64,
        (Core::Spine(_), straps) => switch.set(straps?.cfg_is_spine, true),
        _ => {}
    }
    Ok(())
}

/// Writes the tiers' threshold to the register of a switch that has left its reset.
pub fn set_threshold(switch: &mut Device, fabric: &Scenario) -> Result<()> {
    let Some(tiers) = fabric.tiers else { return Ok(()) };
    let pins = WritePins::find(switch, "s_axil_")?;
    switch[pins.awaddr] = threshold_address(&fabric.config).context("no `tier.threshold`")?;
    (switch[pins.wdata], switch[pins.wstrb]) = (tiers.threshold, 0xF);
    switch.set(pins.bready, true);
    let (mut is_taken, mut is_answered) = (false, false);
    for _ in 0..WRITE_CYCLES {
        [pins.awvalid, pins.wvalid].into_iter().for_each(|pin| switch.set(pin, !is_taken));
        switch.settle()?;
        is_taken |= switch.is_high(pins.wready);
        is_answered |= switch.is_high(pins.bvalid);
        switch.tick()?;
    }
    ensure!(is_answered, "a switch didn't take its threshold");
    Ok(())
}

fn threshold_address(config: &Config) -> Option<u64> {
    let header = Map::switch(config).header("switch");
    let (_, rest) = header.split_once("#define SWITCH_TIER_THRESHOLD 0x")?;
    u64::from_str_radix(rest.split_once('u')?.0, 16).ok()
}
