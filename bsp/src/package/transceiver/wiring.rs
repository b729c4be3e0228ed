//! The wrapper's Verilog, and its bench's.

use super::{QUAD, Variant};
use crate::Core;
use crate::package::ports::{self, connected_to, indented, range, rest, split};
use edm_hdl::verilog::Port;

/// How the wrapper joins a core's ports.
pub struct Wiring<'a> {
    pub core: Core,
    pub ports: &'a [Port],
    /// Of each link's pins.
    pub prefixes: &'a [&'a str],
}

impl Wiring<'_> {
    fn clock(&self) -> &'static str {
        if self.core == Core::Pcs { "tx_clk" } else { "clk" }
    }

    /// The ports that the wrapper has too, each with whether it is an input there.
    fn passed(&self) -> impl Iterator<Item = (&Port, bool)> {
        self.ports.iter().filter_map(|port| match split(&port.name).1 {
            // The PCS gives what it receives on the recovered clock.
            "rx_clk" | "rx_rst" => (self.core == Core::Pcs).then_some((port, false)),
            "clk" | "tx_clk" | "tx_rst" => None,
            pin => (!pin.starts_with("serdes_")).then_some((port, port.is_input)),
        })
    }

    /// The core's name for a pin of one of the supervisor's channels, if it has that pin. The channels count
    /// through the ports and then the uplinks.
    fn of_core(&self, channel: &str, pin: &str) -> Option<String> {
        let number: usize = channel.strip_prefix("port")?.strip_suffix('_')?.parse().ok()?;
        let name = format!("{}{pin}", self.prefixes[number]);
        self.ports.iter().any(|port| port.name == name).then_some(name)
    }

    pub fn wrapper(&self, supervisor: &[Port]) -> String {
        let declare = |(port, is_input): (&Port, bool)| {
            format!(
                "    {} wire {}{}",
                if is_input { "input " } else { "output" },
                range(port),
                port.name
            )
        };
        let is_passed = |port: &Port| self.passed().any(|it| it.0.name == port.name);
        let inner = self.ports.iter().filter(|port| !is_passed(port));
        let inner = inner.filter(|port| !["clk", "tx_clk", "tx_rst"].contains(&&*port.name));
        let own = supervisor
            .iter()
            .filter(|port| ["tx_done", "rx_done", "rx_restart"].contains(&split(&port.name).1));
        let net = |port: &Port| match rest(port) {
            Some(value) if port.name.ends_with("_ready") || port.name.ends_with("_valid") => {
                format!("    wire {} = {value};\n", port.name)
            }
            _ => format!("    wire {}{};\n", range(port), port.name),
        };

        let has_link_reset = self.ports.iter().any(|port| port.name == "link_rst");
        let core = connected_to("@MODULE@", "core", self.ports, |name| match name {
            "rst" if has_link_reset => "rst || is_starting".into(),
            "rst" | "link_rst" => format!("{name} || tx_rst"),
            _ => name.into(),
        });
        let supervisor = connected_to("@MODULE@_gt_supervisor", "supervisor", supervisor, |name| {
            match split(name) {
                ("", "clk") => self.clock().into(),
                ("", "exponent") => "WATCHDOG_EXPONENT".into(),
                (channel, pin) => self.of_core(channel, pin).unwrap_or(name.into()),
            }
        });
        let channel = |(port, prefix): (usize, &&str)| {
            (Variant::of(port).fill(include_str!("channel.v")))
                .replace("@N@", &port.to_string())
                .replace("@QUAD@", &(port / QUAD).to_string())
                .replace("@PORT@", prefix)
        };
        include_str!("wrapper.v")
            .replace("@PORTS@", &self.passed().map(declare).collect::<Vec<_>>().join(",\n"))
            .replace("@NETS@", &inner.chain(own).map(net).collect::<String>())
            .replace("@INSTANCES@", &(indented(&core) + "\n" + &indented(&supervisor)))
            .replace(
                "@CHANNELS@",
                &self.prefixes.iter().enumerate().map(channel).collect::<String>(),
            )
            .replace("@CLOCK@", self.clock())
    }

    /// An instance to copy.
    pub fn template(&self) -> String {
        let (links, quads) = (self.prefixes.len(), self.prefixes.len().div_ceil(QUAD));
        let inputs = [
            ("free_clk", 1),
            ("gt_rst", 1),
            ("gt_refclk", quads),
            ("gt_rxp", links),
            ("gt_rxn", links),
        ];
        let outputs = [("gt_txp", links), ("gt_txn", links), (self.clock(), 1), ("tx_rst", 1)];
        let own = inputs.map(|(name, width)| Port::new(name, width, true)).into_iter();
        let own = own.chain(outputs.map(|(name, width)| Port::new(name, width, false)));
        let passed =
            self.passed().map(|(port, is_input)| Port::new(&port.name, port.width, is_input));
        ports::instance("@MODULE@_gt", &own.chain(passed).collect::<Vec<_>>())
            .replace("_gt_ports.md describes", "_gt.v and @MODULE@_ports.md describe")
    }

    /// Every input is at rest.
    pub fn bench(&self) -> String {
        let inputs = self.passed().filter(|it| it.1).map(|(port, _)| {
            format!("        .{}({})", port.name, rest(port).unwrap_or("1'b0".into()))
        });
        let locks = self.prefixes.iter().enumerate();
        let locks =
            locks.map(|(port, prefix)| format!("        .{prefix}rx_block_lock(locked[{port}])"));
        include_str!("bench.v")
            .replace("@PINS@", &locks.chain(inputs).collect::<Vec<_>>().join(",\n"))
            .replace("@PORT@", self.prefixes[0])
    }
}
