//! A fabric's devices, and the cables between their ports. The nodes come first, and then each plane's switches:
//! its lone one, or its leaves and then its spines.

use super::{Core, Fault, Scenario, Uplink};
use crate::End;

/// One PHY of one device.
#[derive(Clone)]
pub struct Port {
    pub device: usize,
    /// Among the device's ports, or among its uplinks.
    pub number: usize,
    /// What the names of its pins start with.
    pub prefix: String,
}

impl Port {
    fn new(device: usize, kind: &str, number: usize) -> Self {
        Self { device, number, prefix: format!("{kind}{number}_") }
    }
}

/// One direction of one cable.
#[derive(Clone)]
pub struct Direction {
    pub sender: Port,
    pub receiver: Port,
    /// The sender, as a fault names it.
    pub from: End,
    pub plane: usize,
    pub uplink: Option<Uplink>,
}

impl Direction {
    /// Tells its random draws from those of any other.
    pub fn stream(&self) -> usize {
        let own = (self.plane << 8)
            | (2 * self.from.cable())
            | usize::from(self.from != End::Node(self.from.cable()));
        self.uplink.map_or(own, |Uplink { leaf, spine }| own | (1 + (leaf << 5 | spine)) << 20)
    }
}

impl Scenario {
    /// The switches of one plane, in their order.
    pub(crate) fn switch_cores(&self) -> Vec<Core> {
        match self.tiers {
            _ if self.direct => vec![],
            None => vec![Core::Switch],
            Some(tiers) => (0..tiers.leaves)
                .map(Core::Leaf)
                .chain((0..tiers.spines).map(Core::Spine))
                .collect(),
        }
    }

    /// Each switch of each plane, in their order.
    pub(crate) fn switches(&self) -> Vec<(Core, usize)> {
        let of_plane = |plane| self.switch_cores().into_iter().map(move |core| (core, plane));
        (0..self.config.planes).flat_map(of_plane).collect()
    }

    /// A core's place among the devices, if the fabric has it.
    pub(crate) fn device(&self, core: Core, plane: usize) -> Option<usize> {
        match core {
            Core::Node(node) => (node < self.nodes).then_some(node),
            _ => Some(self.nodes + self.switches().iter().position(|it| *it == (core, plane))?),
        }
    }

    pub(crate) fn port(&self, end: End, plane: usize) -> Port {
        let each = if self.tiers.is_some() { self.leaf_nodes() } else { usize::MAX };
        match end {
            End::Node(node) => Port::new(node, "port", plane),
            End::Switch(cable) => {
                let device = self.nodes + plane * self.switch_cores().len() + cable / each;
                Port::new(device, "port", cable % each)
            }
        }
    }

    /// Those of the nodes' cables, plane by plane in the order of [`Scenario::ends`].
    pub(crate) fn node_directions(&self) -> impl Iterator<Item = Direction> {
        (0..self.config.planes).flat_map(move |plane| {
            self.ends().map(move |from| {
                let (sender, receiver) = (self.port(from, plane), self.port(self.far(from), plane));
                Direction { sender, receiver, from, plane, uplink: None }
            })
        })
    }

    pub(crate) fn uplink_directions(&self) -> Vec<Direction> {
        let mut directions = vec![];
        for (plane, uplink) in
            (0..self.config.planes).flat_map(|at| self.uplinks().map(move |it| (at, it)))
        {
            let port = |core, number| {
                Port::new(self.device(core, plane).expect("its uplink is there"), "uplink", number)
            };
            let lower = (Uplink::LEAF, port(Core::Leaf(uplink.leaf), uplink.spine));
            let upper = (Uplink::SPINE, port(Core::Spine(uplink.spine), uplink.leaf));
            for ((from, sender), (_, receiver)) in [(lower.clone(), upper.clone()), (upper, lower)]
            {
                directions.push(Direction { sender, receiver, from, plane, uplink: Some(uplink) });
            }
        }
        directions
    }

    /// The faults that may concern a direction: those of its uplink, or else of its plane.
    pub(crate) fn faults_of(&self, direction: &Direction) -> impl Iterator<Item = &Fault> {
        let wanted = direction.uplink;
        self.faults_on(direction.plane).filter_map(move |fault| match fault {
            Fault::OnUplink { uplink, fault } => (wanted == Some(*uplink)).then_some(&**fault),
            _ => wanted.is_none().then_some(fault),
        })
    }
}
