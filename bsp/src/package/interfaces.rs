//! The attributes from which Vivado learns a core's clocks, resets and buses.
//!
//! AMD describes them in UG1118, and lists them in UG994 under "List of Supported X_ Attributes".
//! Other tools ignore them.

use edm_hdl::verilog::Port;

/// `s_axi` and `awvalid` of `s_axi_awvalid`, if that is a pin of an AXI port.
fn axi_signal(name: &str) -> Option<(&str, &str)> {
    let (bus, signal) = name.rsplit_once('_')?;
    let (side, protocol) = bus.split_once('_')?;
    let side = side.trim_end_matches(|plane: char| plane.is_ascii_digit());
    matches!((side, protocol), ("s" | "m" | "dma", "axi" | "axil")).then_some((bus, signal))
}

/// The attributes of the port `name`, which is one of `ports`.
pub fn attributes(name: &str, ports: &[Port]) -> Option<String> {
    let (interface, parameters) = match (axi_signal(name), name.rsplit('_').next()?) {
        (Some((bus, signal)), _) => {
            let protocol = if bus.ends_with("axil") { "AXI4LITE" } else { "AXI4" };
            // What holds for a whole bus may stand at any one of its pins.
            let parameters = (signal == "awvalid").then(|| format!("PROTOCOL {protocol}"));
            (format!("interface:aximm:1.0 {bus} {}", signal.to_uppercase()), parameters)
        }
        (_, "clk") => (format!("signal:clock:1.0 {name} CLK"), Some(clock_domain(name, ports))),
        (_, "rst") => (format!("signal:reset:1.0 {name} RST"), Some("POLARITY ACTIVE_HIGH".into())),
        (_, "irq") => (
            format!("signal:interrupt:1.0 {name} INTERRUPT"),
            Some("SENSITIVITY LEVEL_HIGH".into()),
        ),
        _ => return None,
    };
    let parameters = parameters.map(|list| format!(", X_INTERFACE_PARAMETER = \"{list}\""));
    Some(format!("X_INTERFACE_INFO = \"xilinx.com:{interface}\"{}", parameters.unwrap_or_default()))
}

/// The resets and the buses that are on `clock`.
fn clock_domain(clock: &str, ports: &[Port]) -> String {
    let mut domain = format!("ASSOCIATED_RESET {}", clock.replace("clk", "rst"));
    if clock == "clk" {
        if ports.iter().any(|port| port.name == "link_rst") {
            domain += ":link_rst";
        }
        let signals = ports.iter().filter_map(|port| axi_signal(&port.name));
        let buses: Vec<_> =
            signals.filter(|(_, signal)| *signal == "awvalid").map(|(bus, _)| bus).collect();
        if !buses.is_empty() {
            domain += &format!(", ASSOCIATED_BUSIF {}", buses.join(":"));
        }
    }
    domain
}
