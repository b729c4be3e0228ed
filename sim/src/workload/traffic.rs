//! Generated traffic at a chosen load.

use super::file::{LAST_CYCLE, MOST_ROWS};
use super::{Op, Row};
use crate::input::{bad, within};
use anyhow::Result;
use edm_hdl::Config;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use std::fmt;

/// Blocks beside each chunk's data, in the busier direction of a cable: a read's request, /MS/ and
/// /MT/; or a write's grant, /MS/, header, /MT/ and acknowledgement.
const CHUNK_OVERHEAD: u64 = 5;
const READ_REQUEST_BLOCKS: u64 = 3;
const GRANT_AND_ACK_BLOCKS: u64 = 2;
/// How many times as much the hot spot takes in as any other node.
const HOT_SPOT_WEIGHT: usize = 4;
/// The shape of the Pareto distribution of heavy-tailed sizes.
const TAIL_SHAPE: f64 = 1.1;
/// Messages fall within this many bytes from address 0.
const ADDRESS_SPAN: u64 = 1 << 16;
/// No other use of a scenario's seed draws from this stream.
const STREAM: u64 = u64::MAX;

/// The blocks that the wire format budgets for an aligned message: 13 for 64 B, 37 for 256 B.
pub fn blocks(length: usize, config: &Config) -> u64 {
    length.div_ceil(8) as u64 + CHUNK_OVERHEAD * length.div_ceil(config.chunk_bytes) as u64
}

/// What a message takes of the links that its data crosses.
#[derive(Clone, Copy)]
pub(crate) enum Budget {
    /// Its [`blocks`], as those links carry the control blocks of as much data going the other way.
    BothWays,
    /// Its data, with /MS/, /MT/ and a write's header.
    OneWay,
}

impl Budget {
    pub(crate) fn blocks(self, op: Op, length: usize, config: &Config) -> u64 {
        let elsewhere = match self {
            Self::BothWays => 0,
            Self::OneWay if op == Op::Read => READ_REQUEST_BLOCKS,
            Self::OneWay => GRANT_AND_ACK_BLOCKS,
        };
        blocks(length, config) - elsewhere * length.div_ceil(config.chunk_bytes) as u64
    }
}

/// Where data flows. A write is issued by the data's source, and a read by its destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Pattern {
    /// Between any two nodes
    #[default]
    Uniform,
    /// From all other nodes to node 0
    Incast,
    /// From each node to one other, which has no other source
    Permutation,
    /// Between any two, with four times as much to node 0 as to any other
    HotSpot,
    /// Between any two, in Pareto-distributed sizes from --size to the longest transfer
    HeavyTailed,
}

/// Which operations move the data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mix {
    #[default]
    Read,
    Write,
    /// Each with even chances
    Mixed,
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Mix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// Messages that fall due as a Poisson process.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Traffic {
    pub pattern: Pattern,
    pub ops: Mix,
    /// Bytes in a message; in the shortest, if they are heavy-tailed.
    pub size: usize,
    /// The share of the busiest link's cycles that the messages' [`blocks`] ask for. In an incast, it
    /// leaves out those that go the other way.
    pub load: f64,
    /// Messages fall due before this cycle.
    pub cycles: u64,
}

impl Default for Traffic {
    fn default() -> Self {
        Self { pattern: Pattern::Uniform, ops: Mix::Read, size: 64, load: 0.5, cycles: 2000 }
    }
}

impl Traffic {
    /// Messages of `size` bytes, at the default's load and for its cycles.
    pub fn new(pattern: Pattern, ops: Mix, size: usize) -> Self {
        Self { pattern, ops, size, ..Self::default() }
    }

    /// The same, at this load.
    pub fn with_load(self, load: f64) -> Self {
        Self { load, ..self }
    }

    /// The same, for this many cycles.
    pub fn with_cycles(self, cycles: u64) -> Self {
        Self { cycles, ..self }
    }

    pub(crate) fn budget(&self) -> Budget {
        if self.pattern == Pattern::Incast { Budget::OneWay } else { Budget::BothWays }
    }

    /// The load of all destinations' links together, if that of the busiest is 1.
    pub(crate) fn links(&self, nodes: usize) -> f64 {
        match self.pattern {
            Pattern::Incast => 1.0,
            Pattern::HotSpot => 1.0 + (nodes - 1) as f64 / HOT_SPOT_WEIGHT as f64,
            _ => nodes as f64,
        }
    }

    /// The messages that fall due in a cycle, on average. A value out of range is bad input.
    pub(crate) fn rate(&self, nodes: usize, config: &Config) -> Result<f64> {
        within("--size", self.size, 1..=self.longest(config))?;
        within("--load", self.load, 0.001..=4.0)?;
        within("--cycles", self.cycles, 1..=LAST_CYCLE)?;
        let rate = self.load * self.links(nodes) / self.mean_blocks(config);
        let expected = (rate * self.cycles as f64) as usize;
        if expected > MOST_ROWS {
            return Err(bad(format!(
                "this traffic has some {expected} messages, and the limit is {MOST_ROWS}; \
                 ask for fewer --cycles"
            )));
        }
        Ok(rate)
    }

    /// The messages among `nodes` nodes, two or more, in the order in which they fall due.
    pub fn rows(&self, nodes: usize, config: &Config, seed: u64) -> Result<Vec<Row>> {
        let rate = self.rate(nodes, config)?;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(STREAM);
        let mut ring: Vec<_> = (0..nodes).collect();
        ring.shuffle(&mut random);
        let (mut rows, mut time) = (vec![], 0.0);
        loop {
            time -= (1.0 - random.r#gen::<f64>()).ln() / rate;
            if time >= self.cycles as f64 {
                return Ok(rows);
            }
            rows.push(self.draw(&ring, config, &mut random).at(time as u64));
        }
    }

    fn draw(&self, ring: &[usize], config: &Config, random: &mut impl Rng) -> Row {
        let nodes = ring.len();
        let (pick, step) = (random.gen_range(0..nodes), random.gen_range(1..nodes));
        let towards = |destination| ((destination + step) % nodes, destination);
        let (source, destination) = match self.pattern {
            Pattern::Uniform | Pattern::HeavyTailed => towards(pick),
            Pattern::Incast => towards(0),
            Pattern::Permutation => (ring[pick], ring[(pick + 1) % nodes]),
            Pattern::HotSpot => {
                let extra = HOT_SPOT_WEIGHT - 1;
                towards(random.gen_range(0..nodes + extra).saturating_sub(extra))
            }
        };
        let length = self.length(random.r#gen(), config);
        let address = random.gen_range(0..=span(config) - length as u64) / 8 * 8;
        let is_read = random.r#gen();
        match (self.ops, is_read) {
            (Mix::Read, _) | (Mix::Mixed, true) => {
                Row::new(destination, Op::Read, source, address, length)
            }
            _ => Row::new(source, Op::Write, destination, address, length),
        }
    }

    fn longest(&self, config: &Config) -> usize {
        config.max_length.min(span(config) as usize)
    }

    /// The length that this share of all messages stays within.
    fn length(&self, share: f64, config: &Config) -> usize {
        if self.pattern != Pattern::HeavyTailed {
            return self.size;
        }
        let multiple = (1.0 - share).powf(-1.0 / TAIL_SHAPE) as usize;
        self.size.saturating_mul(multiple).min(self.longest(config))
    }

    fn mean_blocks(&self, config: &Config) -> f64 {
        const STEPS: u32 = 1 << 16;
        let shares = (0..STEPS).map(|step| (f64::from(step) + 0.5) / f64::from(STEPS));
        let ops = match self.ops {
            Mix::Read => [Op::Read; 2],
            Mix::Write => [Op::Write; 2],
            Mix::Mixed => [Op::Read, Op::Write],
        };
        let both =
            |share| ops.map(|op| self.budget().blocks(op, self.length(share, config), config));
        shares.flat_map(both).sum::<u64>() as f64 / f64::from(2 * STEPS)
    }
}

fn span(config: &Config) -> u64 {
    ADDRESS_SPAN.min(1 << config.address_bits)
}
