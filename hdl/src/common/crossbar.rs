//! Wiring between all ports and all ports.

use super::many;
use crate::prelude::*;

/// Turns a mask of destinations for each source into a mask of sources for each destination, or back.
/// It is only wires.
#[derive(Default, LogicBlock, Settle)]
pub struct Transpose {
    pub rows: Vec<Signal<In, Word<32>>>,
    pub columns: Vec<Signal<Out, Word<32>>>,
}

impl Transpose {
    pub fn new(ports: usize) -> Self {
        Self { rows: many(ports), columns: many(ports) }
    }
}

// Written by hand because the masks are sparse: the simulator need visit only the bits that are set.
impl Logic for Transpose {
    fn update(&mut self) {
        self.columns.iter_mut().for_each(|column| column.next = 0.into());
        for (index, row) in self.rows.iter().enumerate() {
            let mut rest = (row.val() & Word::ones(self.rows.len())).get();
            while rest != 0 {
                let column = &mut self.columns[rest.trailing_zeros() as usize];
                column.next = column.next.replace_bit(index, true);
                rest &= rest - 1;
            }
        }
    }

    fn hdl(&self) -> Verilog {
        let ports = self.rows.len();
        let padding = if ports < 32 { format!("{}'d0, ", 32 - ports) } else { String::new() };
        let column = |c| {
            let bits: Vec<_> = (0..ports).rev().map(|r| format!("rows{r}[{c}]")).collect();
            format!("assign columns{c} = {{{padding}{}}};\n", bits.join(", "))
        };
        Verilog::Wrapper(Wrapper { code: (0..ports).map(column).collect(), cores: String::new() })
    }
}

/// Gives each output the input that its one-hot route names, or zero. Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct Crossbar<const N: usize> {
    pub inputs: Vec<Signal<In, Word<N>>>,
    pub routes: Vec<Signal<In, Word<32>>>,
    pub outputs: Vec<Signal<Out, Word<N>>>,
}

impl<const N: usize> Crossbar<N> {
    pub fn new(ports: usize) -> Self {
        Self { inputs: many(ports), routes: many(ports), outputs: many(ports) }
    }
}

impl<const N: usize> Logic for Crossbar<N> {
    #[hdl_gen]
    fn update(&mut self) {
        for to in 0..self.outputs.len() {
            self.outputs[to].next = 0.into();
            for from in 0..self.inputs.len() {
                if self.routes[to].val().get_bit(from) {
                    self.outputs[to].next = self.outputs[to].val() | self.inputs[from].val();
                }
            }
        }
    }
}
