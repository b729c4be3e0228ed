//! The registers of a leaf and a spine.

use crate::rig::{Device, OKAY, SLVERR};
use edm_hdl::Config;
use edm_hdl::assembly::Assembly;
use edm_hdl::registers::Map;
use edm_hdl::wire::LaneDownReason;

const LEAF: usize = 0;
const SPINE: usize = 1;
/// Cycles in which an uplink comes up, or is refused.
const SETTLING: usize = 260;

/// Leaf 1 and a spine. Each cable joins two uplinks, which are given by their switch and their number.
struct Pair {
    switches: [Device; 2],
    cables: Vec<[(usize, u64); 2]>,
    header: String,
}

impl Pair {
    fn new(cables: &[[(usize, u64); 2]]) -> Self {
        let text = "ports = 1\nuplinks = 2\npeers = 2\ntags = 2\nadmissions = 2\nregisters = true";
        let config = Config::from_toml(text).unwrap();
        let switches = [("cfg_leaf", 1), ("cfg_is_spine", 1)].map(|strap| {
            let mut switch = Device::new(Assembly::switch(&config));
            switch.set("", &[strap, ("rst", 1)]);
            switch.cycle();
            switch.set("", &[("rst", 0), ("s_axil_rready", 1), ("s_axil_bready", 1)]);
            switch
        });
        let header = Map::switch(&config).header("n");
        let mut pair = Self { switches, cables: cables.into(), header };
        (0..SETTLING).for_each(|_| pair.cycle());
        pair
    }

    fn cycle(&mut self) {
        for [(from, sender), (to, receiver)] in
            self.cables.iter().flat_map(|&[a, b]| [[a, b], [b, a]])
        {
            for part in ["data", "hdr"] {
                let value = self.switches[from].get(&format!("uplink{sender}_serdes_tx_{part}"));
                self.switches[to].set(&format!("uplink{receiver}_serdes_rx_"), &[(part, value)]);
            }
        }
        self.switches.iter_mut().for_each(Device::cycle);
    }

    /// The first hexadecimal number in the header's line for a name.
    fn defined(&self, name: &str) -> u64 {
        let line = self.header.split(&format!("#define N_{name} ")).nth(1).expect(name);
        u64::from_str_radix(line.split(['x', 'u']).nth(1).unwrap(), 16).unwrap()
    }

    /// Offers some channels until the first is taken, and waits for a transfer on `answer`.
    fn access(&mut self, switch: usize, channels: &[&str], answer: &str) {
        for (level, awaited) in [(1, channels[0]), (0, answer)] {
            channels.iter().for_each(|it| self.switches[switch].set(it, &[("valid", level)]));
            let has_moved = |_| {
                self.cycle();
                self.switches[switch].moved(awaited)
            };
            assert!((0..16).any(has_moved), "{awaited} stands still");
        }
    }

    fn read_at(&mut self, switch: usize, address: u64) -> u64 {
        self.switches[switch].set("s_axil_", &[("araddr", address)]);
        self.access(switch, &["s_axil_ar"], "s_axil_r");
        assert_eq!(self.switches[switch].get("s_axil_rresp"), OKAY);
        self.switches[switch].get("s_axil_rdata")
    }

    fn read(&mut self, switch: usize, name: &str) -> u64 {
        self.read_at(switch, self.defined(name))
    }

    /// Returns BRESP.
    fn write(&mut self, switch: usize, name: &str, value: u64) -> u64 {
        let pins = [("awaddr", self.defined(name)), ("wdata", value), ("wstrb", 0xF)];
        self.switches[switch].set("s_axil_", &pins);
        self.access(switch, &["s_axil_aw", "s_axil_w"], "s_axil_b");
        self.switches[switch].get("s_axil_bresp")
    }

    /// Why an uplink is down, whether its far end is a spine, and that end's number.
    fn uplink(&mut self, switch: usize, number: u64) -> [u64; 3] {
        [("STATUS", "LANE_DOWN_REASON"), ("PEER", "IS_SPINE"), ("PEER", "NUMBER")].map(
            |(name, field)| {
                let address = self.defined(&format!("UPLINK_{name}(n)")) + 0x100 * number;
                let mask = self.defined(&format!("UPLINK_{name}_{field}_MASK"));
                (self.read_at(switch, address) & mask) >> mask.trailing_zeros()
            },
        )
    }
}

#[test]
fn software_reads_a_switchs_place_and_its_paths_and_sets_its_threshold() {
    let mut pair = Pair::new(&[[(LEAF, 0), (SPINE, 1)]]);
    let names = ["TIER_PLACE", "TIER_UPLINKS_UP", "TIER_LEAVES_UP"];
    assert_eq!(names.map(|name| pair.read(LEAF, name)), [0x100, 0b01, 0b10]);
    assert_eq!(names.map(|name| pair.read(SPINE, name)), [1, 0b10, 0]);
    assert_eq!(pair.uplink(LEAF, 0), [LaneDownReason::Up as u64, 1, 1]);
    assert_eq!(pair.uplink(SPINE, 0)[0], LaneDownReason::NoLink as u64);
    assert_eq!(pair.write(LEAF, "TIER_PLACE", 1), SLVERR);
    assert_eq!(pair.write(LEAF, "TIER_THRESHOLD", 0xF123), OKAY);
    assert_eq!(pair.read(LEAF, "TIER_THRESHOLD"), 0x123);
}

#[test]
fn the_registers_of_a_refused_uplink_say_where_its_cable_leads() {
    let mut pair = Pair::new(&[[(LEAF, 1), (SPINE, 0)], [(LEAF, 0), (LEAF, 0)]]);
    let [miscabled, looped] =
        [LaneDownReason::Miscabled, LaneDownReason::Looped].map(|it| it as u64);
    assert_eq!(pair.uplink(LEAF, 1), [miscabled, 1, 0]);
    assert_eq!(pair.uplink(SPINE, 0), [miscabled, 0, 1]);
    assert_eq!(pair.uplink(LEAF, 0), [looped, 0, 1]);
    assert_eq!(pair.read(LEAF, "TIER_UPLINKS_UP"), 0);
}
