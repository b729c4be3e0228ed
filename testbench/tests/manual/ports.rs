//! The tables of ports. `<!--node:cmd_,done_-->` has the node's ports whose names start so.

use crate::assert_tables_current;
use clap::ValueEnum;
use edm_bsp::Core;
use edm_hdl::Config;
use edm_hdl::verilog::{Port, ports};

/// The ports that the manual lists. Those of a node's or a switch's PHYs are listed once, as the PHY's.
fn listed(core: Core, config: &Config) -> Vec<Port> {
    let mut listed = ports(&*core.block(config));
    for port in listed.iter_mut().filter(|_| core == Core::Scheduler) {
        port.name = port.name.trim_start_matches("port0_").into();
    }
    listed.retain(|port| !port.name.starts_with("port"));
    listed
}

fn assert_every_port_is_described(page: &str, preset: &str, cores: &[Core]) {
    let config = Config::preset(preset).unwrap();
    let mut left: Vec<_> = cores.iter().map(|core| (*core, listed(*core, &config))).collect();
    assert_tables_current(page, |name| {
        let (core, starts) = name.split_once(':').expect(name);
        let core = Core::from_str(core, false).unwrap();
        let (_, ports) = left.iter_mut().find(|(other, _)| *other == core).expect(name);
        let is_named = |port: &mut Port| starts.split(',').any(|it| port.name.starts_with(it));
        let rows = ports.extract_if(.., is_named).map(|Port { name, width, is_input, .. }| {
            let meaning = edm_bsp::meaning(&name, &config);
            assert!(!meaning.is_empty(), "`{name}` has no meaning");
            let range = if width > 1 { format!("[{}:0]", width - 1) } else { String::new() };
            format!("| `{name}{range}` | {} | {meaning} |\n", if is_input { "in" } else { "out" })
        });
        format!("| Port | Direction | Meaning |\n|---|---|---|\n{}", rows.collect::<String>())
    });
    let missing: Vec<_> = left.iter().flat_map(|(_, ports)| ports).map(|it| &it.name).collect();
    assert!(missing.is_empty(), "{page} has no table for {missing:?}");
}

#[test]
fn the_tables_of_ports_are_current_and_leave_none_out() {
    assert_every_port_is_described("node.md", "default", &[Core::Node]);
    assert_every_port_is_described("switch.md", "default", &[Core::Switch, Core::Scheduler]);
    assert_every_port_is_described("phy.md", "drop-in", &[Core::Phy]);
}
