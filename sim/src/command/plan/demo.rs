//! The workload that runs when none is given.

use crate::{End, Frames, Op, Row};
use edm_hdl::Config;
use std::collections::BTreeMap;

/// The cycle by which the lone operations have completed, on short cables.
const BUSY_FROM: u64 = 110;

/// A lone write and a lone read on idle links; then longer, unaligned and reflected transfers from
/// every node, which cut into frames in both directions of the first and the last cable.
pub fn demo(nodes: usize, config: &Config) -> (Vec<Row>, BTreeMap<End, Frames>) {
    let last = nodes - 1;
    let long = config.max_length.min(600).min(1 << (config.address_bits - 1));
    let mut rows = vec![
        Row::new(0, Op::Write, last, 0x08, 8).with_data(b"EDM demo"),
        Row::fence(0),
        Row::new(0, Op::Read, last, 0x08, 8),
        Row::fence(0),
        Row::new(0, Op::Write, last, 0x73, long).at(BUSY_FROM + 10),
    ];
    if config.guards > 0 {
        rows.push(
            Row::new(0, Op::Reflect, last, 0x08, 8).with_data(b"EDM demo").at(BUSY_FROM + 10),
        );
        rows.push(Row::new(last, Op::WriteReflect, 0, 0x10, 64).at(BUSY_FROM + 10));
    }
    rows.extend((1..nodes).map(|node| Row::new(node, Op::Read, last, 0x05, 13).at(BUSY_FROM + 20)));
    rows.extend([Row::fence(0), Row::new(0, Op::Read, last, 0x73, long)]);

    let frames = |end: End| {
        let frame = |length: usize| {
            let header = [[0xFF; 6], [0x02, 0, 0, 0, 0, end.cable() as u8]].concat();
            let rest = [0x88, 0xB5].into_iter().chain((0..=u8::MAX).cycle());
            header.into_iter().chain(rest).take(length).collect()
        };
        (end, Frames::Listed { from: BUSY_FROM, frames: [1514, 60, 333].map(frame).into() })
    };
    let ends = [End::Node(0), End::Switch(0), End::Node(last), End::Switch(last)];
    (rows, ends.map(frames).into())
}
