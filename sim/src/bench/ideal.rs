//! The limit that any scheduler is measured against: an ideal output-queued switch, or two tiers of them.

use crate::workload::Budget;
use crate::{Op, Row, Scenario};
use edm_hdl::Config;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// A chunk in a link's queue. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Chunk {
    length: usize,
    message: usize,
    offset: usize,
    blocks: u64,
    /// The cycle in which its first block is at the link.
    ready: u64,
}

/// For each read or write, the cycles that it takes beyond those that it would take alone.
///
/// The ideal switch needs no grants and has no limit on tags or buffers. A message queues at its
/// source's cable and at its destination's, and nowhere else, and cuts through from one to the other.
/// It takes its budgeted blocks of each. Both serve whole chunks: the shortest message's first,
/// and among equals the earliest row's.
pub fn ideal_waits(messages: &[Row], config: &Config) -> Vec<u64> {
    ideal_waits_in(messages, &Scenario { config: config.clone(), ..Scenario::new(2, vec![]) })
}

/// The same in an ideal fabric of this one's shape. Between leaves a chunk also queues for the first free
/// uplink of its source's leaf, and then for the first free cable from any spine to its destination's.
pub fn ideal_waits_in(messages: &[Row], fabric: &Scenario) -> Vec<u64> {
    waits(messages, fabric, Budget::BothWays)
}

pub fn waits(messages: &[Row], fabric: &Scenario, budget: Budget) -> Vec<u64> {
    let config = &fabric.config;
    let path = |row: &Row| match row.op {
        Op::Read => (row.target, row.node),
        _ => (row.node, row.target),
    };
    let mut chunks = vec![];
    for (message, row) in messages.iter().enumerate() {
        chunks.extend((0..row.length).step_by(config.chunk_bytes).map(|offset| {
            let blocks = budget.blocks(row.op, config.chunk_bytes.min(row.length - offset), config);
            Chunk { length: row.length, message, offset, blocks, ready: row.cycle }
        }));
    }
    let source = |chunk: &Chunk| path(&messages[chunk.message]).0;
    let destination = |chunk: &Chunk| path(&messages[chunk.message]).1;
    let crosses = |chunk: &Chunk| fabric.crosses(source(chunk), destination(chunk));
    let (spines, each) = (fabric.tiers.map_or(0, |tiers| tiers.spines), fabric.leaf_nodes());
    let (rising, mut chunks): (_, Vec<_>) = hop(chunks, 1, source).into_iter().partition(crosses);
    let falling = hop(rising, spines, |chunk| source(chunk) / each);
    chunks.extend(hop(falling, spines, |chunk| destination(chunk) / each));
    let mut ends = vec![0; messages.len()];
    for chunk in hop(chunks, 1, destination) {
        ends[chunk.message] = chunk.ready + chunk.blocks;
    }
    let wait = |(row, end): (&Row, u64)| {
        end.saturating_sub(row.cycle + budget.blocks(row.op, row.length, config))
    };
    messages.iter().zip(ends).map(wait).collect()
}

/// Sends each chunk through the queue that `queue` names, each of which feeds so many links.
fn hop(chunks: Vec<Chunk>, links: usize, queue: impl Fn(&Chunk) -> usize) -> Vec<Chunk> {
    let mut queues: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for chunk in chunks {
        queues.entry(queue(&chunk)).or_default().push(chunk);
    }
    queues.into_values().flat_map(|chunks| send(chunks, links)).collect()
}

/// One queue's chunks in the order in which they leave, each ready for the next link.
fn send(mut chunks: Vec<Chunk>, links: usize) -> Vec<Chunk> {
    let mut free_at = BinaryHeap::from(vec![Reverse(0); links]);
    chunks.sort_unstable_by_key(|chunk| Reverse(chunk.ready));
    let (mut queue, mut sent, mut now) = (BinaryHeap::new(), vec![], 0);
    loop {
        while let Some(chunk) = chunks.pop_if(|chunk| chunk.ready <= now) {
            queue.push(Reverse(chunk));
        }
        if let Some(Reverse(chunk)) = queue.pop() {
            sent.push(Chunk { ready: now, ..chunk });
            free_at.pop();
            free_at.push(Reverse(now + chunk.blocks));
            now = free_at.peek().map_or(now, |first| now.max(first.0));
        } else if let Some(next) = chunks.last() {
            now = next.ready;
        } else {
            return sent;
        }
    }
}
