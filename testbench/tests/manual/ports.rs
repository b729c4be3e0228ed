//! The tables of ports. `<!--node:cmd_,done_-->` has the node's ports whose names start so.

use crate::assert_tables_current;
use clap::ValueEnum;
use edm_bsp::Core;
use edm_hdl::Config;
use edm_hdl::verilog::{Port, ports};

/// The ports that the manual lists. Those of a node's or a switch's PHYs are listed once, as the PHY's,
/// and the scheduler shares with the switch all but those of its ports.
fn listed(core: Core, config: &Config) -> Vec<Port> {
    let mut listed = ports(&*core.block(config));
    if core == Core::Scheduler {
        let shared = ports(&*Core::Switch.block(config));
        listed.retain(|port| shared.iter().all(|other| other.name != port.name));
        listed.iter_mut().for_each(|port| port.name = port.name.replace("port0_", ""));
    }
    let is_a_phys = |name: &str| name.starts_with("port") || name.starts_with("uplink0_");
    listed.retain(|port| !is_a_phys(&port.name) || port.name == "uplink0_peer_number");
    listed
}

fn with_range(Port { name, width, .. }: &Port) -> String {
    if *width > 1 { format!("`{name}[{}:0]`", width - 1) } else { format!("`{name}`") }
}

fn assert_every_port_is_described(page: &str, config: &Config, cores: &[Core]) {
    let mut left: Vec<_> = cores.iter().map(|core| (*core, listed(*core, config))).collect();
    assert_tables_current(page, |name| {
        let (core, starts) = name.split_once(':').expect(name);
        let core = Core::from_str(core, false).unwrap();
        let (_, ports) = left.iter_mut().find(|(other, _)| *other == core).expect(name);
        let is_named = |port: &mut Port| starts.split(',').any(|it| port.name.starts_with(it));
        let named: Vec<_> = ports.extract_if(.., is_named).collect();
        let describe = |Port { name, is_input, .. }: &Port| {
            let meaning = edm_bsp::meaning(name, config);
            assert!(!meaning.is_empty(), "`{name}` has no meaning");
            format!("{} | {meaning}", if *is_input { "in" } else { "out" })
        };
        let rows = named.chunk_by(|a, b| describe(a) == describe(b)).map(|alike| {
            let names: Vec<_> = alike.iter().map(with_range).collect();
            format!("| {} | {} |\n", names.join(", "), describe(&alike[0]))
        });
        format!("| Port | Direction | Meaning |\n|---|---|---|\n{}", rows.collect::<String>())
    });
    let missing: Vec<_> = left.iter().flat_map(|(_, ports)| ports).map(|it| &it.name).collect();
    assert!(missing.is_empty(), "{page} has no table for {missing:?}");
}

#[test]
fn the_tables_of_ports_are_current_and_leave_none_out() {
    let [usual, drop_in] = ["default", "drop-in"].map(|name| Config::preset(name).unwrap());
    let leaf = usual.with(|settings| settings.uplinks = 1).unwrap();
    assert_every_port_is_described("node.md", &usual, &[Core::Node]);
    assert_every_port_is_described("switch.md", &leaf, &[Core::Switch, Core::Scheduler]);
    assert_every_port_is_described("phy.md", &drop_in, &[Core::Phy]);
}
