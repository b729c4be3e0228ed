//! A switch with nodes on the same chip, and their self-test.

mod counters;
mod examiner;
mod frames;
mod lone_node;
mod pattern;
mod schedule;
mod script;
mod station;
mod user;

pub use frames::is_test_frame;

pub use counters::Counters;
pub use lone_node::LoneNode;
pub use schedule::Schedule;

use super::bridge::{ControlSink, View};
use super::judge::Lights;
use super::memory::WORD_ADDRESS_BITS;
use super::serdes::SerdesSide;
use super::stuck::Stuck;
use crate::BadInput;
use crate::protocol::Identity;
use edm_hdl::Config;
use edm_hdl::common::many;
use edm_hdl::prelude::*;
use edm_hdl::switch::Switch;
use edm_hdl::wire::{Coded, XgmiiWord};
use frames::{TEST_ALL_CONTROL, TEST_IDLE_WORD};
use station::Station;

constants! {
    /// Of each node.
    pub FABRIC_MEMORY_BYTES = 8 << WORD_ADDRESS_BITS;
}

layout! {
    /// The checks of a fabric's self-test, as [`Lights::faults`] shows them.
    pub struct FabricFaults {
        /// A wrong status or tag, or a read with too few or too many words.
        completion: bool,
        data: bool,
        frame: bool,
        /// The link fell, a CRC failed, or the switch dropped a message.
        link: bool,
    }
}

bus! {
    /// Bits to hold at `level`, for tests of the self-tests. A board ties them all low.
    pub struct Sabotage {
        /// On each cable to the switch, and on each cable back.
        up: In = Word<64>,
        down: In = Word<64>,
        /// At each memory's output.
        memory: In = Word<64>,
        /// Among the lone scheduler's grants: bit 8 × source + destination.
        grants: In = Word<64>,
        level: In = bool,
    }
}

/// Nodes on the first ports of a switch, or one node and then `cables`. Any other port is dark.
#[derive(Default, LogicBlock)]
pub struct Fabric {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub stuck: Sabotage,
    pub control: ControlSink,
    /// Of the node that `control` names, but `busy` if any is.
    pub view: Signal<Out, View>,
    /// A pass if every node's test has passed, and the faults of all.
    pub lights: Signal<Out, Lights>,
    pub cables: Vec<SerdesSide>,
    switch: Switch,
    stations: Vec<Station>,
    up: Vec<Stuck>,
    down: Vec<Stuck>,
    last_node: Param<Word<2>>,
    chosen: Signal<Local, View>,
    busy: Signal<Local, bool>,
    passed: Signal<Local, bool>,
    lit: Signal<Local, Word<8>>,
    // Of one node after another: a field's path can't mention a loop variable.
    outbound: Signal<Local, Coded>,
    inbound: Signal<Local, Coded>,
    far_word: Signal<Local, XgmiiWord>,
    each_view: Signal<Local, View>,
    each_lights: Signal<Local, Lights>,
}

/// Refuses a configuration that the self-test can't run on.
fn check(config: &Config, identity: &Identity) -> Result<(), BadInput> {
    let nodes = usize::from(identity.nodes);
    for (key, value, least) in [
        ("ports", config.ports, nodes + usize::from(identity.links)),
        ("tags", config.tags, 2),
        ("guards", config.guards, nodes),
        ("address_bits", config.address_bits, clog2(FABRIC_MEMORY_BYTES)),
        ("max_length", config.max_length, script::PAGE_BYTES),
    ] {
        if value < least {
            return Err(BadInput(format!("`{key}` is {value}, and the self-test needs {least}")));
        }
    }
    for (key, is_set, reason) in [
        ("gearbox", config.gearbox, "a board's cables carry plain blocks"),
        ("bit_reverse", config.bit_reverse, "a board's cables carry plain blocks"),
        ("crossing", config.crossing && identity.links > 0, "a link has a crossing of its own"),
        ("planes", config.planes > 1, "a board has one switch"),
        ("uplinks", config.uplinks > 0, "a board has one switch"),
        ("groups", config.groups > 0, "a board has no way to set their members"),
        ("bridge", config.bridge, "the self-test takes its frames from the switch's XGMII"),
    ] {
        if is_set {
            return Err(BadInput(format!("`{key}` is set, and {reason}")));
        }
    }
    Ok(())
}

impl Fabric {
    /// Refuses a configuration that the self-test can't run on.
    pub fn new(config: &Config, identity: &Identity) -> Result<Self, BadInput> {
        check(config, identity)?;
        let nodes = usize::from(identity.nodes);
        Ok(Self {
            cables: many(identity.links.into()),
            switch: Switch::new(config),
            stations: (0..nodes).map(|_| Station::new(config, identity)).collect(),
            up: (0..nodes).map(|_| Stuck::default()).collect(),
            down: (0..nodes).map(|_| Stuck::default()).collect(),
            last_node: Param::new(nodes - 1),
            ..Self::default()
        })
    }
}

impl Logic for Fabric {
    #[hdl_gen]
    fn update(&mut self) {
        self.switch.clk.next = self.clock.val();
        self.switch.rst.next = self.reset.val();
        self.switch.cfg_srpt.next = false;
        self.switch.cfg_ageing.next = 0.into();
        // A dark port sees a header that is never valid.
        for i in (self.stations.len() + self.cables.len())..self.switch.port.len() {
            self.switch.port[i].serdes_rx_data.next = 0.into();
            self.switch.port[i].serdes_rx_hdr.next = 0.into();
            self.switch.port[i].serdes_tx_ready.next = true;
            self.switch.port[i].serdes_rx_valid.next = true;
        }
        for i in 0..self.switch.port.len() {
            self.switch.port[i].xgmii_txd.next = TEST_IDLE_WORD.into();
            self.switch.port[i].xgmii_txc.next = TEST_ALL_CONTROL.into();
            self.switch.port[i].rx_clk.next = self.clock.val();
            self.switch.port[i].rx_rst.next = false;
            self.switch.port[i].cfg_frame_share.next = 0.into();
            self.switch.port[i].cfg_tx_prbs31.next = false;
            self.switch.port[i].cfg_rx_prbs31.next = false;
            self.switch.port[i].cfg_low_weight.next = 0.into();
            self.switch.port[i].cfg_high_weight.next = 0.into();
            self.switch.port[i].xgmii_rx_pause.next = 0.into();
            self.switch.port[i].queue_waiting.next = 0.into();
            self.switch.port[i].queue_take.next = false;
        }

        for i in 0..self.cables.len() {
            self.outbound.next.header = self.switch.port[i + 1].serdes_tx_hdr.val();
            self.outbound.next.payload = self.switch.port[i + 1].serdes_tx_data.val();
            self.cables[i].tx.next = self.outbound.val();
            self.switch.port[i + 1].serdes_tx_ready.next = self.cables[i].tx_ready.val();
            self.inbound.next = self.cables[i].rx.val();
            self.switch.port[i + 1].serdes_rx_hdr.next = self.inbound.val().header;
            self.switch.port[i + 1].serdes_rx_data.next = self.inbound.val().payload;
            self.switch.port[i + 1].serdes_rx_valid.next = self.cables[i].rx_valid.val();
            self.cables[i].rx_slip.next = self.switch.port[i + 1].serdes_rx_bitslip.val();
        }

        self.chosen.next = 0.into();
        self.busy.next = false;
        self.passed.next = true;
        self.lit.next = 0.into();
        for i in 0..self.stations.len() {
            clock!(self, clock, stations[i]);
            self.stations[i].reset.next = self.reset.val();
            self.stations[i].number.next = i.into();
            self.stations[i].stuck_memory.next = self.stuck.memory.val();
            self.stations[i].stuck_level.next = self.stuck.level.val();

            self.stations[i].cable.tx_ready.next = true;
            self.stations[i].cable.rx_valid.next = true;
            self.switch.port[i].serdes_tx_ready.next = true;
            self.switch.port[i].serdes_rx_valid.next = true;
            self.outbound.next = self.stations[i].cable.tx.val();
            self.up[i].stuck.next = self.stuck.up.val();
            self.up[i].level.next = self.stuck.level.val();
            self.up[i].sent.next = self.outbound.val().payload;
            self.switch.port[i].serdes_rx_data.next = self.up[i].received.val();
            self.switch.port[i].serdes_rx_hdr.next = self.outbound.val().header;
            self.down[i].stuck.next = self.stuck.down.val();
            self.down[i].level.next = self.stuck.level.val();
            self.down[i].sent.next = self.switch.port[i].serdes_tx_data.val();
            self.inbound.next.payload = self.down[i].received.val();
            self.inbound.next.header = self.switch.port[i].serdes_tx_hdr.val();
            self.stations[i].cable.rx.next = self.inbound.val();
            self.stations[i].far_link_up.next = self.switch.link_up.val().get_bit(i);
            self.stations[i].far_granted.next = self.switch.stat_grants.val().get_bit(i);
            self.stations[i].far_dropped.next = self.switch.stat_dropped.val().get_bit(i);
            self.stations[i].frame_valid.next = self.switch.port[i].xgmii_rx_valid.val();
            self.far_word.next.data = self.switch.port[i].xgmii_rxd.val();
            self.far_word.next.flags = self.switch.port[i].xgmii_rxc.val();
            self.stations[i].frame_word.next = self.far_word.val();

            ControlSink::link(&mut self.control, &mut self.stations[i].control);
            self.stations[i].chosen.next = (self.control.node.val() & self.last_node.val()) == i;
            self.each_view.next = self.stations[i].view.val();
            if (self.control.node.val() & self.last_node.val()) == i {
                self.chosen.next = self.each_view.val();
            }
            self.busy.next = self.busy.val() || self.each_view.val().busy;
            self.each_lights.next = self.stations[i].lights.val();
            self.passed.next = self.passed.val() && self.each_lights.val().pass;
            self.lit.next = self.lit.val() | bits::<8>(self.each_lights.val());
        }
        self.view.next = self.chosen.val();
        self.view.next.busy = self.busy.val();
        self.lights.next = self.lit.val().into();
        self.lights.next.pass = self.passed.val();
    }
}
