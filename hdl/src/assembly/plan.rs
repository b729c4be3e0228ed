//! Wiring by name. A mistake here is one of ours, whatever the configuration, so it panics.

use super::wire::Wire;
use super::{Assembly, Core, Driver, End, Link, Part};
use crate::verilog::{self, Port};
use std::collections::{BTreeMap, BTreeSet};

/// An [`Assembly`] in the making. A pin is `part.pin`, or a bare name for all that are still open.
#[derive(Default)]
pub(super) struct Plan {
    parts: Vec<Part>,
    links: Vec<Link>,
    /// Pins that will be no port.
    closed: BTreeSet<End>,
    /// Pins whose port has another name.
    renamed: BTreeMap<End, String>,
}

impl Plan {
    pub fn add(&mut self, name: &str, block: impl Core + 'static) {
        let pins = verilog::ports(&block);
        let (name, values) = (name.into(), vec![0; pins.len()]);
        self.parts.push(Part { name, block: Box::new(block), values, pins });
    }

    fn pins(&self) -> impl Iterator<Item = (End, &str, &Port)> {
        self.parts.iter().enumerate().flat_map(|(part, Part { name, pins, .. })| {
            pins.iter()
                .enumerate()
                .map(move |(pin, port)| (End::Pin(part, pin), name.as_str(), port))
        })
    }

    /// The pins whose `part.pin` starts with `prefix`, each with the rest of that name.
    fn under(&self, prefix: &str) -> Vec<(End, String, Port)> {
        let rest = |part, port: &Port| {
            format!("{part}.{}", port.name).strip_prefix(prefix).map(String::from)
        };
        let found: Vec<_> = (self.pins())
            .filter_map(|(end, part, port)| Some((end, rest(part, port)?, port.clone())))
            .collect();
        assert!(!found.is_empty(), "no pin starts with `{prefix}`");
        found
    }

    /// The inputs or the outputs of this name that have `bits` bits or more.
    fn named(&self, name: &str, is_input: bool, bits: usize) -> Vec<End> {
        let is_meant = |(end, part, port): &(End, &str, &Port)| match name.split_once('.') {
            Some(path) => path == (part, &port.name),
            None => port.name == name && !self.closed.contains(end),
        };
        let fits =
            |(.., port): &(End, &str, &Port)| port.is_input == is_input && port.width >= bits;
        let found: Vec<_> = self.pins().filter(is_meant).filter(fits).map(|pin| pin.0).collect();
        assert!(!found.is_empty(), "there is no such pin as `{name}`, with {bits} bits");
        found
    }

    /// Connects each pin under the prefix `ours` with its twin under `theirs`, and closes both.
    pub fn join(&mut self, ours: &str, theirs: &str) {
        for (end, rest, Port { width, is_input, .. }) in self.under(ours) {
            let twin = self.named(&format!("{theirs}{rest}"), !is_input, width)[0];
            let (to, from) = if is_input { (end, twin) } else { (twin, end) };
            self.links.push(Link { to, low: 0, width, from: Driver::Bits(from, 0) });
            self.closed.extend([end, twin]);
        }
    }

    /// Closes the pins under `prefix`. An input that nothing drives is zero.
    pub fn hide(&mut self, prefix: &str) {
        self.closed.extend(self.under(prefix).iter().map(|pin| pin.0));
    }

    /// Gives the ports of the pins under `prefix` another prefix.
    pub fn rename(&mut self, prefix: &str, outside: &str) {
        let pins = self.under(prefix).into_iter();
        self.renamed.extend(pins.map(|(end, rest, _)| (end, format!("{outside}{rest}"))));
    }

    /// Drives `width` bits of an input from an output, which stays open. Each comes with its lowest bit.
    pub fn wire(&mut self, (from, low): (&str, usize), to: (&str, usize), width: usize) {
        self.drive(Driver::Bits(self.named(from, false, low + width)[0], low), to, width);
    }

    /// The same from the lowest bits of another input, which stays open.
    pub fn copy(&mut self, from: &str, to: (&str, usize), width: usize) {
        self.drive(Driver::Bits(self.named(from, true, width)[0], 0), to, width);
    }

    pub fn tie(&mut self, value: u64, to: (&str, usize), width: usize) {
        self.drive(Driver::Constant(value), to, width);
    }

    fn drive(&mut self, from: Driver, (to, low): (&str, usize), width: usize) {
        for to in self.named(to, true, low + width) {
            self.links.push(Link { to, low, width, from });
        }
    }

    /// Makes a port of each open output, and of each open input that nothing drives. Inputs of one
    /// name share a port, and `clock`, `reset` and `link_reset` are `clk`, `rst` and `link_rst`.
    pub fn finish(mut self) -> Assembly {
        let driven: BTreeSet<_> = self.links.iter().map(|link| link.to).collect();
        let (mut ports, mut links) = (Vec::<Port>::new(), vec![]);
        for (end, _, pin) in self.pins().filter(|pin| !driven.contains(&pin.0)) {
            let link = |to, from| Link { to, low: 0, width: pin.width, from };
            if self.closed.contains(&end) {
                links.extend(pin.is_input.then(|| link(end, Driver::Constant(0))));
                continue;
            }
            let name = match self.renamed.get(&end).unwrap_or(&pin.name).as_str() {
                "clock" => "clk",
                "reset" => "rst",
                "link_reset" => "link_rst",
                name => name,
            };
            let port = Port { name: name.into(), ..pin.clone() };
            let known = ports.iter().position(|other| other.name == name);
            assert!(known.is_none_or(|at| pin.is_input && ports[at] == port), "`{name}` is twice");
            let outside = End::Port(known.unwrap_or(ports.len()));
            ports.extend(known.is_none().then_some(port));
            let (to, from) = if pin.is_input { (end, outside) } else { (outside, end) };
            links.push(link(to, Driver::Bits(from, 0)));
        }
        links.append(&mut self.links);
        links.sort_by_key(|link| (link.to, link.low));
        let is_apart = |a: &Link, b: &Link| a.to != b.to || a.low + a.width <= b.low;
        assert!(links.is_sorted_by(is_apart), "a pin has two drivers");
        Assembly { ports: ports.into_iter().map(Wire::new).collect(), parts: self.parts, links }
    }
}
