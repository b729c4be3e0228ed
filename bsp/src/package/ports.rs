//! A core's ports, as a table and as an instance to copy.

use crate::Core;
use edm_hdl::Config;
use edm_hdl::verilog::Port;

/// Each line is the start of a pin's name, and then its meaning. The longest that fits holds.
const MEANINGS: &str = include_str!("meanings.txt");

/// `port3_` and `rx_clk` of `port3_rx_clk`, and likewise for an uplink. Most names have no such prefix.
pub fn split(name: &str) -> (&str, &str) {
    let is_numbered = |digits: &str| digits.parse::<u8>().is_ok();
    let is_link = |word: &str| {
        word.strip_prefix("port").or(word.strip_prefix("uplink")).is_some_and(is_numbered)
    };
    match name.split_once('_') {
        Some((first, rest)) if is_link(first) => (&name[..=first.len()], rest),
        _ => ("", name),
    }
}

/// What an input is tied to while nothing uses it. Clocks, resets and serial pins have no such value.
pub fn rest(port: &Port) -> Option<String> {
    let value = match split(&port.name).1 {
        pin if matches!(pin.rsplit('_').next(), Some("clk" | "rst")) => return None,
        "gt_refclk" | "gt_rxp" | "gt_rxn" => return None,
        "serdes_tx_ready" | "serdes_rx_valid" => "1",
        "xgmii_txd" => "0707070707070707",
        "xgmii_txc" => "ff",
        _ => "0",
    };
    Some(format!("{}'h{value}", port.width))
}

/// `[63:0] `, or nothing for one bit.
pub fn range(port: &Port) -> String {
    if port.width > 1 { format!("[{}:0] ", port.width - 1) } else { String::new() }
}

fn clock(core: Core, port: &Port, ports: &[Port]) -> String {
    let (prefix, pin) = split(&port.name);
    let recovered = format!("{prefix}rx_clk");
    if core == Core::Pcs {
        let is_sending = pin.contains("tx") || pin == "stat_underruns";
        return if is_sending { "tx_clk".into() } else { recovered };
    }
    let is_early = pin.starts_with("serdes_rx_") || pin == "rx_clk" || pin == "rx_rst";
    if is_early && ports.iter().any(|port| port.name == recovered) {
        recovered
    } else {
        "clk".into()
    }
}

/// What the port of this name carries.
pub fn meaning(name: &str, config: &Config) -> &'static str {
    let pin = split(name).1;
    // All groups' pins mean the same.
    let grouped = pin
        .strip_prefix("group")
        .map(|rest| format!("group{}", rest.trim_start_matches(char::is_numeric)));
    let pin = grouped.as_deref().unwrap_or(pin);
    // What the transceiver's pins carry depends on the configuration.
    match (pin, config.gearbox, config.bit_reverse) {
        ("serdes_tx_data" | "serdes_rx_data", true, false) => "64 bits of the line; bit 0 is first",
        ("serdes_tx_data" | "serdes_rx_data", true, true) => "64 bits of the line; bit 63 is first",
        ("serdes_tx_hdr" | "serdes_rx_bitslip", true, _) => "Stays low: the core has the gearbox",
        ("serdes_rx_hdr", true, _) => "Ignored: the core has the gearbox",
        ("serdes_tx_ready", true, _) => "The transceiver takes the word in this cycle",
        ("serdes_rx_valid", true, _) => "`serdes_rx_data` holds a word",
        ("serdes_tx_data", false, true) => "The scrambled payload; bit 63 is sent first",
        ("serdes_tx_hdr", false, true) => "Its sync header: 10 control, 01 data",
        _ => {
            let meanings = MEANINGS.lines().filter_map(|line| line.split_once(' '));
            let fitting = meanings.filter(|(start, _)| pin.starts_with(start));
            fitting.max_by_key(|(start, _)| start.len()).unwrap_or_default().1
        }
    }
}

/// A page of Markdown with a row for each port.
pub fn table(core: Core, config: &Config, module: &str, ports: &[Port]) -> String {
    let row = |port: &Port| {
        let meaning = meaning(&port.name, config);
        let rest = rest(port).filter(|_| port.is_input).map(|value| format!("`{value}`"));
        format!(
            "| `{}` | {} | {} | `{}` | {} | {meaning} |\n",
            port.name,
            if port.is_input { "in" } else { "out" },
            port.width,
            clock(core, port, ports),
            rest.unwrap_or_default(),
        )
    };
    format!(
        "# The ports of {module}\n\n\
         EDM's {core} core. A value moves in each cycle in which a `valid` and its `ready` are both high,\n\
         and `valid` never waits for `ready`. A `stat_` output is high for one cycle for each event.\n\n\
         | Port | Direction | Bits | Clock | If unused | Meaning |\n|---|---|---|---|---|---|\n{}",
        ports.iter().map(row).collect::<String>()
    )
}

/// Verilog that declares a net for each port, and instantiates the core on them.
pub fn instance(module: &str, ports: &[Port]) -> String {
    let net = |port: &Port| {
        let note = match rest(port) {
            _ if !port.is_input => "out".into(),
            Some(value) => format!("in; {value} if unused"),
            None => "in".into(),
        };
        format!("{:<48} // {note}\n", format!("wire {:<7}{};", range(port), port.name))
    };
    format!(
        "// An instance of {module}, to copy into your module. {module}_ports.md describes the ports.\n\n\
         {}\n{}",
        ports.iter().map(net).collect::<String>(),
        connected(module, &format!("{module}_inst"), ports)
    )
}

/// An instance whose ports are on nets of their own names.
pub fn connected(module: &str, instance: &str, ports: &[Port]) -> String {
    connected_to(module, instance, ports, str::to_string)
}

/// An instance with each port on what `net` makes of its name.
pub fn connected_to(
    module: &str,
    instance: &str,
    ports: &[Port],
    net: impl Fn(&str) -> String,
) -> String {
    let pins: Vec<_> =
        ports.iter().map(|port| format!("    .{}({})", port.name, net(&port.name))).collect();
    format!("{module} {instance} (\n{}\n);\n", pins.join(",\n"))
}

/// Verilog, as it stands within a module.
pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}
