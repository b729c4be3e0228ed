//! What a leaf's port has for other leaves, each block alone. The port is that of node 3, on leaf 1.

mod admitting;
mod delivering;
mod issuing;
mod relaying;
mod room;

use crate::switch::tiers::*;

const OWN_ID: usize = 3;

fn admission(chunk: usize, span: usize, generation: usize) -> usize {
    let (chunk, span, generation) = (chunk.into(), span.into(), generation.into());
    AdmissionArgument { chunk, span, generation }.pack() as usize
}

fn notify(node: usize, tag: usize, span: usize, generation: usize) -> Short {
    let argument = NotifyArgument { span: span.into(), generation: generation.into() };
    short(Kind::Notify, node, tag, argument.pack() as usize)
}

fn permit(slot: usize, serial: usize) -> Permit {
    Permit { slot: slot.into(), serial: serial.into(), ..0.into() }
}

fn admitted(slot: usize, serial: usize, source: usize, is_write: bool) -> Admitted {
    Admitted { permit: permit(slot, serial), source: source.into(), is_write, ..0.into() }
}

/// What the parser makes of a tag and a length for a node of another leaf.
fn remote_demand(tag: usize, span: usize) -> Demand {
    Demand { peer: 0.into(), ..demand(tag, 0, span) }
}
