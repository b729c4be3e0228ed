//! Named values in HDL: [`Param`] for what a configuration sets, `constants!` for what never changes.

use rust_hdl::core::prelude::*;

/// rust-hdl's `Constant` with a default, so that a block can be built with `..Self::default()`.
#[derive(Clone, Debug)]
pub struct Param<T: Synth>(Constant<T>);

impl<T: Synth> Param<T> {
    /// A parameter of this value.
    pub fn new(value: impl Into<T>) -> Self {
        Self(Constant::new(value.into()))
    }

    /// The value.
    pub fn val(&self) -> T {
        self.0.val()
    }
}

impl<T: Synth> Default for Param<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Synth> Logic for Param<T> {
    fn update(&mut self) {}
}

impl<T: Synth> Block for Param<T> {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {}

    fn has_changed(&self) -> bool {
        false
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        self.0.accept(name, probe);
    }
}

/// A constant that the Verilog export can look up by name.
#[doc(hidden)]
pub struct Named(pub &'static str, pub usize);

inventory::collect!(Named);

/// The shape of a set of `codes!`, whose variants the export can look up by name.
#[doc(hidden)]
pub struct Codes(pub fn() -> TypeDescriptor);

inventory::collect!(Codes);

/// Declares `usize` constants that HDL may use by their bare names, as values, offsets or match arms.
///
/// `#[hdl_gen]` records only the name of a Rust constant, so the export finds the value here. A name
/// must have one value in the whole program.
#[macro_export]
macro_rules! constants {
    ($($(#[$meta:meta])* $vis:vis $name:ident = $value:expr;)*) => {$(
        $(#[$meta])*
        $vis const $name: usize = $value;
        $crate::inventory::submit!($crate::common::Named(stringify!($name), $name));
    )*};
}
