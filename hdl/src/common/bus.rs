//! Bundles of ports.

use super::{Pack, Pin, Pins};
use rust_hdl::core::prelude::*;

/// The direction that a port has at the other end of its bus.
#[doc(hidden)]
pub trait Flip {
    type Other;
}

impl Flip for In {
    type Other = Out;
}

impl Flip for Out {
    type Other = In;
}

/// Declares a `LogicInterface` from one line a port. With `struct A / B`, `B` is the other end, and
/// `A::join(&mut a, &mut b)` connects the two.
#[macro_export]
macro_rules! bus {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$port_meta:meta])* $port:ident: $direction:ty = $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Default, LogicInterface)]
        $vis struct $name {
            $($(#[$port_meta])* pub $port: Signal<$direction, $type>,)*
        }

        $crate::pins!($name: $($port),*);
    };
    ($(#[$meta:meta])* $vis:vis struct $name:ident / $other:ident {
        $($(#[$port_meta:meta])* $port:ident: $direction:ty = $type:ty,)*
    }) => {
        $crate::bus! {
            $(#[$meta])*
            $vis struct $name { $($(#[$port_meta])* $port: $direction = $type,)* }
        }
        $crate::bus! {
            /// The other end of the bus that is declared with it.
            $vis struct $other { $($port: <$direction as $crate::common::Flip>::Other = $type,)* }
        }

        impl $name {
            /// Connects the two ends.
            #[allow(dead_code)]
            pub fn join(&mut self, other: &mut $other) {
                $(self.$port.join(&mut other.$port);)*
            }
        }
    };
}

/// The sending end of a stream.
///
/// A value moves in each cycle in which `valid` and `ready` are both high. `valid` never waits for
/// `ready`, and it and `data` stand until then, unless a port's own description says otherwise. `data`
/// means nothing without `valid`. `ready` may depend on `valid`.
#[derive(Default, LogicInterface)]
#[join = "Sink"]
pub struct Source<T: Synth> {
    pub valid: Signal<Out, bool>,
    pub ready: Signal<In, bool>,
    pub data: Signal<Out, T>,
}

/// The receiving end of a stream; [`Source`] has the contract.
#[derive(Default, LogicInterface)]
pub struct Sink<T: Synth> {
    pub valid: Signal<In, bool>,
    pub ready: Signal<Out, bool>,
    pub data: Signal<In, T>,
}

macro_rules! stream_pins {
    ($($end:ident),*) => {$(
        impl<T: Synth + Pack> Pins for $end<T> {
            fn each_pin(&mut self, visit: &mut dyn FnMut(&mut dyn Pin)) {
                self.valid.each_pin(visit);
                self.ready.each_pin(visit);
                self.data.each_pin(visit);
            }
        }
    )*};
}

stream_pins!(Source, Sink);
