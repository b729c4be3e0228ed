//! What the tests of the blocks of two tiers share.

pub use super::support::*;
pub use edm_hdl::prelude::*;
pub use edm_hdl::switch::inner::*;
pub use edm_hdl::wire::*;

use edm_hdl::Config;

/// Cycles after its last input in which a block has given all that follows from that.
pub const SETTLING: usize = 24;
/// The entries at the head of a queue, which its level leaves out.
pub const PREFETCHED: usize = 2;
/// The blocks of the longest chunk of [`leaf`].
pub const LONGEST_CHUNK: usize = 11;

/// Has `$drive` give a bench one of `$inputs` in each cycle, and then `None` until it has settled. Collects the values
/// that `$seen` finds meanwhile.
macro_rules! feed {
    ($bench:ident, $inputs:expr, |$input:ident| $drive:expr, $seen:expr) => {{
        let rest = std::iter::repeat_n(None, crate::switch::tiers::SETTLING);
        let mut found = vec![];
        for $input in $inputs.into_iter().map(Some).chain(rest) {
            $drive;
            $bench.settle();
            found.extend($seen);
            $bench.tick();
        }
        found
    }};
}
pub(crate) use feed;

/// The value that a stream moves in this cycle, if it moves one.
macro_rules! moved {
    ($stream:expr) => {
        ($stream.valid.val() && $stream.ready.val()).then(|| $stream.data.val())
    };
}
pub(crate) use moved;

/// One of four leaves with two nodes each, under two spines.
pub fn leaf() -> Config {
    config(|it| {
        (it.ports, it.uplinks, it.peers, it.tags) = (2, 2, 8, 4);
        (it.admissions, it.uplink_queue) = (4, 128);
        (it.chunk_bytes, it.max_length) = (64, 4096);
    })
}

pub fn short(kind: Kind, node: usize, tag: usize, argument: usize) -> Short {
    Short { kind, node: node.into(), tag: tag.into(), argument: argument.into() }
}

pub fn relay(message: Short, permit: usize, node: usize) -> Relay {
    Relay { message, permit: permit.into(), node: node.into() }
}

/// The argument of a notice, whose `flag` says that a probe is for a read, or that a closed session has no node.
pub fn notice(topic: Topic, flag: bool) -> usize {
    let value = SessionValue { flag, ..0.into() }.into();
    Notice { topic, value, ..0.into() }.pack() as usize
}

/// It has the permit's serial where a chunk would have its index.
pub fn envelope(opcode: Opcode, node: usize, permit: usize, blocks: usize) -> Envelope {
    let (permit_low, permit_high) = ((permit % 64).into(), (permit / 64 % 4).into());
    let (node, chunk, blocks) = (node.into(), (permit / 256).into(), blocks.into());
    Envelope { opcode, node, permit_low, permit_high, chunk, blocks, ..0.into() }
}

/// The beats of a message of these blocks.
pub fn message(blocks: impl IntoIterator<Item = u64>) -> Vec<Beat> {
    let beat = |data| Beat { data: Word::new(data), first: false, last: false };
    let mut beats: Vec<_> = blocks.into_iter().map(beat).collect();
    (beats[0].first, beats.last_mut().unwrap().last) = (true, true);
    beats
}

/// A message of `count` blocks, of which all but the first count up from `mark`.
pub fn marked(start: impl Pack, mark: u64, count: usize) -> Vec<Beat> {
    message([start.pack() as u64].into_iter().chain(mark..).take(count))
}

/// A relay on the wire, with `request` behind it. Its check is worked out a bit at a time.
pub fn relayed(relay: Relay, request: &[u64]) -> Vec<Beat> {
    let step = |state: usize, bit| {
        let is_odd = (state ^ (relay.pack() >> bit) as usize) & 1 == 1;
        state >> 1 ^ if is_odd { SHORT_POLYNOMIAL } else { 0 }
    };
    let (check, fields) = ((0..62).fold(0, step).into(), relay.message.pack() as usize);
    let (low, high) = ((fields >> 3 & 0x1F_FFFF).into(), (fields >> 24).into());
    let start = envelope(Opcode::Read, relay.node.index(), relay.permit.index(), request.len());
    let start = Envelope { ticket: (fields & 7).into(), ..start };
    let own = [start.pack() as u64, Note { low, high, check, ..0.into() }.pack() as u64];
    message(own.iter().chain(request).copied())
}

/// The same as an inbox gives it to a port.
pub fn relay_words(relay: Relay, request: &[u64], port: usize) -> Vec<RelayWord> {
    let beats = message([relay.pack() as u64].iter().chain(request).copied());
    let word = |Beat { data, first, last }| RelayWord {
        data,
        first,
        last,
        port: (usize::from(first) << port).into(),
    };
    beats.into_iter().map(word).collect()
}
