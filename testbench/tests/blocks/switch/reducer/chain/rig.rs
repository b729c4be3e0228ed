//! What stands round a chain: a sequencer's steps, and the ports' memories.

use edm_hdl::prelude::*;
use edm_hdl::switch::inner::{Arithmetic, Chain, NARROWING_CYCLES, Step};
use edm_hdl::wire::{Element, Narrow, Operator};
use edm_hdl::{Config, Format};
use edm_sim::Op::{self, *};
use edm_testbench::{Bench, seeded};
use rand::Rng;
use std::ops::DerefMut;

/// The steps that `read_offset` tells apart.
const OFFSETS: usize = 512;

/// Where a chain stands, which decides the forms that it takes and gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Alone,
    Leaf,
    Spine,
}

/// A reduction, and the vector of each port that is a source.
pub struct Batch {
    pub op: Op,
    pub role: Role,
    pub vectors: Vec<Option<Vec<u8>>>,
}

impl Batch {
    pub fn new(op: Op, role: Role, vectors: &[Vec<u8>]) -> Self {
        Self { op, role, vectors: vectors.iter().cloned().map(Some).collect() }
    }

    /// Its steps, each with the index of the word that it reads.
    fn steps(&self) -> impl Iterator<Item = (Step, usize)> {
        let (arithmetic, pieces) = (arithmetic(self.op, self.role), pieces(self.op));
        let repeats = if arithmetic.widens { pieces } else { 1 };
        let words = self.vectors.iter().flatten().next().expect("a source").len() / 8;
        (0..words * repeats).map(move |index| {
            let (piece, is_last_piece) = ((index % pieces).into(), (index + 1) % pieces == 0);
            let step = Step { valid: true, arithmetic, piece, is_last_piece, ..Step::default() };
            (step, index / repeats)
        })
    }

    fn word(&self, port: usize, index: usize) -> Option<u64> {
        Some(u64::from_le_bytes(self.vectors.get(port)?.as_ref()?.as_chunks().0[index]))
    }
}

/// The wide words of each word.
pub fn pieces(op: Op) -> usize {
    match op {
        SumBf16 => 2,
        SumF16 | SumE4M3 => 4,
        SumE5M2 => 8,
        _ => 1,
    }
}

pub fn arithmetic(op: Op, role: Role) -> Arithmetic {
    let operator = match op {
        MinI32 | MinI64 => Operator::Min,
        MaxI32 | MaxI64 => Operator::Max,
        Broadcast => Operator::Broadcast,
        Barrier => Operator::Barrier,
        _ => Operator::Sum,
    };
    let (element, format) = match op {
        SumF32 => (Element::F32, Narrow::Bf16),
        SumI64 | MinI64 | MaxI64 => (Element::I64, Narrow::E4M3),
        SumBf16 => (Element::Narrow, Narrow::Bf16),
        SumF16 => (Element::Narrow, Narrow::F16),
        SumE4M3 => (Element::Narrow, Narrow::E4M3),
        SumE5M2 => (Element::Narrow, Narrow::E5M2),
        _ => (Element::I32, Narrow::F16),
    };
    let is_narrow = element == Element::Narrow;
    let (widens, narrows) = (is_narrow && role != Role::Spine, is_narrow && role != Role::Leaf);
    Arithmetic { operator, element, format, widens, narrows }
}

/// A chain in a simulator.
pub trait Rig: DerefMut<Target = Chain> {
    fn clock(&mut self, level: bool);

    fn tick(&mut self) {
        self.clock(false);
        self.clock(true);
    }
}

impl Rig for Box<Chain> {
    fn clock(&mut self, level: bool) {
        self.clock.next = level.into();
        self.settle();
    }
}

impl Rig for Bench<Chain> {
    fn clock(&mut self, level: bool) {
        self.clock.next = level.into();
        self.settle();
    }
}

fn chain(formats: &[Format], ports: usize) -> Chain {
    let config = Config::default().with(|settings| settings.formats = formats.to_vec());
    Chain::new(&config.unwrap(), ports)
}

pub fn quick(formats: &[Format], ports: usize) -> impl Rig + use<> {
    Box::new(chain(formats, ports))
}

/// Its Verilog must do the same.
pub fn replayed(formats: &[Format], ports: usize) -> impl Rig + use<> {
    Bench::unclocked(chain(formats, ports))
}

/// Gives each batch's result, and the cycles that a step takes if it does not narrow. The batches follow one another as
/// closely as they may. Idle steps, and the words of ports that are no source, are noise.
pub fn run(rig: &mut impl Rig, batches: &[Batch]) -> (Vec<Vec<u8>>, usize) {
    let mut random = seeded(3);
    let mut schedule = vec![];
    for (index, batch) in batches.iter().enumerate() {
        let narrows = |batch: &Batch| arithmetic(batch.op, batch.role).narrows;
        if index > 0 && narrows(&batches[index - 1]) && !narrows(batch) {
            schedule.extend([None; NARROWING_CYCLES]);
        }
        schedule.extend(batch.steps().map(|(step, word)| Some((step, index, word))));
    }
    schedule.extend(vec![None; 5 * rig.words.len() + 5 + NARROWING_CYCLES + 2]);
    for (cycle, (step, ..)) in
        schedule.iter_mut().enumerate().filter_map(|(cycle, it)| Some((cycle, it.as_mut()?)))
    {
        step.place = random.r#gen::<usize>().into();
        step.place.read_offset = cycle.into();
    }

    let mut results = vec![vec![]; batches.len()];
    let (mut landings, mut latency) = (vec![], None);
    let mut due = schedule.iter().enumerate().filter_map(|(cycle, it)| {
        it.filter(|(step, ..)| step.is_last_piece || !step.arithmetic.narrows).map(|it| (cycle, it))
    });
    for (cycle, given) in schedule.iter().enumerate() {
        let idle = Step { valid: false, ..random.r#gen::<usize>().into() };
        rig.step.next = given.map_or(idle, |(step, ..)| step);
        rig.clock(false);
        let reads: Vec<Step> = rig.reads.iter().map(|read| read.val()).collect();
        landings.push(rig.landing.val());
        let leaving = rig.result_step.val();
        assert!(cycle < 2 || landings[cycle - 2] == leaving, "`landing` is off in cycle {cycle}");
        if leaving.valid {
            let (start, (step, batch, _)) = due.next().expect("no step leaves that never came");
            assert_eq!(leaving, step);
            let cycles = cycle - start - NARROWING_CYCLES * usize::from(step.arithmetic.narrows);
            assert_eq!(*latency.get_or_insert(cycles), cycles, "the latency of {step:?}");
            results[batch].extend(rig.result.val().get().to_le_bytes());
        }
        rig.clock(true);
        for (port, read) in reads.into_iter().enumerate() {
            let age = (cycle + OFFSETS - read.place.read_offset.index()) % OFFSETS;
            let word = read.valid.then(|| schedule[cycle - age].expect("it reads for a step"));
            let word = word.and_then(|(_, batch, word)| batches[batch].word(port, word));
            rig.is_source[port].next = word.is_some() || (!read.valid && random.r#gen());
            rig.words[port].next = Word::new(word.unwrap_or_else(|| random.r#gen()));
        }
    }
    assert!(due.next().is_none(), "every step leaves");
    (results, latency.expect("there is a step"))
}
