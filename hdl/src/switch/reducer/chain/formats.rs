//! Which float a step sums.

use super::super::step::Step;
use crate::prelude::*;
use crate::wire::{Element, Narrow, Operator};
use crate::{Config, Format};

layout! {
    /// A bit for each kind of float.
    pub struct Formats {
        is_f32: bool,
        is_bf16: bool,
        is_f16: bool,
        is_e4m3: bool,
        is_e5m2: bool,
    }
}

/// Whether any narrow float is built.
pub fn sums_narrow(config: &Config) -> bool {
    config.formats.iter().any(|format| *format != Format::F32)
}

/// Sets the bit of the float that a step sums, if any. That of a format which is not built is constant, so
/// whatever depends on it costs nothing.
///
/// Latency: none.
#[derive(Default, LogicBlock, Settle)]
pub struct FormatDecoder {
    pub step: Signal<In, Step>,
    pub format: Signal<Out, Formats>,
    built: Param<Word<5>>,
    named: Signal<Local, Formats>,
}

impl FormatDecoder {
    pub fn new(config: &Config) -> Self {
        let [is_f32, is_bf16, is_f16, is_e4m3, is_e5m2] = Format::ALL.map(|it| config.sums(it));
        let built = Formats { is_f32, is_bf16, is_f16, is_e4m3, is_e5m2 };
        Self { built: Param::new(built), ..Self::default() }
    }
}

impl Logic for FormatDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        self.named.next = 0.into();
        self.named.next.is_f32 = self.step.val().arithmetic.operator == Operator::Sum
            && self.step.val().arithmetic.element == Element::F32;
        if self.step.val().arithmetic.element == Element::Narrow {
            self.named.next.is_bf16 = self.step.val().arithmetic.format == Narrow::Bf16;
            self.named.next.is_f16 = self.step.val().arithmetic.format == Narrow::F16;
            self.named.next.is_e4m3 = self.step.val().arithmetic.format == Narrow::E4M3;
            self.named.next.is_e5m2 = self.step.val().arithmetic.format == Narrow::E5M2;
        }
        self.format.next = (bits::<5>(self.named.val()) & self.built.val()).into();
    }
}
