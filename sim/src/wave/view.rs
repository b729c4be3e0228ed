//! What happens at each node and on its cable, in words. Every engine gives the same.

use super::monitor::Monitor;
use super::{Moment, Trace, Writer};
use crate::report::status_name;
use crate::{Command, Event};
use std::io;
use vcd::VarType;

/// A text signal of each node.
pub struct Signal {
    pub name: &'static str,
    /// Whether a text stays until the next, so that it can be read though its event takes one cycle.
    stays: bool,
    text: fn(&Moment, usize, &Cable) -> Option<String>,
}

/// In the order in which an operation passes them.
pub const SIGNALS: [Signal; 9] = [
    Signal { name: "last_command", stays: true, text: |moment, node, _| command(moment, node) },
    Signal {
        name: "tx_block",
        stays: false,
        text: |_, _, cable| Some(cable.tx.seen.kind().into()),
    },
    Signal { name: "tx_message", stays: false, text: |_, _, cable| cable.tx.message() },
    Signal {
        name: "rx_block",
        stays: false,
        text: |_, _, cable| Some(cable.rx.seen.kind().into()),
    },
    Signal { name: "rx_message", stays: false, text: |_, _, cable| cable.rx.message() },
    Signal { name: "last_grant", stays: true, text: |_, _, cable| cable.rx.grant() },
    Signal { name: "memory", stays: false, text: |moment, node, _| first(moment, node, memory) },
    Signal { name: "last_offer", stays: true, text: |moment, node, _| first(moment, node, offer) },
    Signal {
        name: "last_done",
        stays: true,
        text: |moment, node, _| first(moment, node, completion),
    },
];

/// The two directions, as the node sees them.
#[derive(Default)]
struct Cable {
    tx: Monitor,
    rx: Monitor,
}

struct NodeView {
    cable: Cable,
    texts: [Option<String>; SIGNALS.len()],
    traces: Vec<Trace<String>>,
}

pub struct View(Vec<NodeView>);

impl View {
    pub fn declare(writer: &mut Writer, nodes: usize) -> io::Result<Self> {
        let node = |node| {
            writer.add_module(&format!("node{node}"))?;
            let variable = |signal: &Signal| writer.add_var(VarType::String, 1, signal.name, None);
            let ids = SIGNALS.iter().map(variable).collect::<io::Result<Vec<_>>>()?;
            writer.upscope()?;
            let traces = ids.into_iter().map(Trace::new).collect();
            Ok(NodeView { cable: Cable::default(), texts: Default::default(), traces })
        };
        (0..nodes).map(node).collect::<io::Result<_>>().map(Self)
    }

    /// Takes in a cycle. It must see every one, in the window or not.
    pub fn follow(&mut self, moment: &Moment) {
        for (node, (view, sent)) in self.0.iter_mut().zip(moment.sent.chunks(2)).enumerate() {
            sent[0].into_iter().for_each(|block| view.cable.tx.follow(block));
            sent[1].into_iter().for_each(|block| view.cable.rx.follow(block));
            for (signal, text) in SIGNALS.iter().zip(&mut view.texts) {
                let earlier = text.take().filter(|_| signal.stays);
                *text = (signal.text)(moment, node, &view.cable).or(earlier);
            }
        }
    }

    pub fn write(&mut self, writer: &mut Writer) -> io::Result<()> {
        for view in &mut self.0 {
            for (trace, text) in view.traces.iter_mut().zip(&view.texts) {
                let text = text.clone().unwrap_or_else(|| "-".into());
                trace.update(text, |id, text| writer.change_string(id, text))?;
            }
        }
        Ok(())
    }
}

fn command(moment: &Moment, node: usize) -> Option<String> {
    let Command { op, target, tag, length, .. } = moment.offered[node].as_ref()?;
    let whom = if op.is_reduction() { "group" } else { "node" };
    Some(format!("{op},{whom}{target},tag{tag},{length}B"))
}

fn first(
    moment: &Moment,
    node: usize,
    text: fn(&Event, usize) -> Option<String>,
) -> Option<String> {
    moment.events.iter().find_map(|event| text(event, node))
}

fn memory(event: &Event, at: usize) -> Option<String> {
    match *event {
        Event::Written { node, .. } if node == at => Some("write".into()),
        Event::Read { node, .. } if node == at => Some("read".into()),
        _ => None,
    }
}

fn offer(event: &Event, at: usize) -> Option<String> {
    let (node, what, id) = match *event {
        Event::Offered { node, id, .. } => (node, "offered", id),
        Event::Answered { node, id, refused: true, .. } => (node, "refused", id),
        Event::Answered { node, id, commit: true, .. } => (node, "committed", id),
        Event::Answered { node, id, .. } => (node, "rejected", id),
        Event::Expired { node, id } => (node, "expired", id),
        _ => return None,
    };
    (node == at).then(|| format!("{what},id{id}"))
}

fn completion(event: &Event, at: usize) -> Option<String> {
    match *event {
        Event::Completed { node, tag, status } if node == at => {
            Some(format!("{},tag{tag}", status_name(status)))
        }
        _ => None,
    }
}
