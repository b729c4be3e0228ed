//! Values with named fields or named codes that convert to and from plain bits.

use super::Word;
use rust_hdl::core::prelude::{Clock, TypeDescriptor};

/// A value as the bits that carry it. Only the low 128 bits of a wider layout take part.
pub trait Pack: Copy {
    /// The bits.
    fn pack(self) -> u128;
    /// The value that the low bits stand for.
    fn unpack(bits: u128) -> Self;
}

/// The fields of a layout from bit 0, or the values of a code from 0, with their documentation. The manual's
/// tables of the wire are made from these.
#[doc(hidden)]
pub trait Documented {
    const ENTRIES: &[Entry];
}

#[doc(hidden)]
pub struct Entry {
    pub name: &'static str,
    pub doc: &'static str,
    /// The type of a field.
    pub descriptor: Option<fn() -> TypeDescriptor>,
}

impl Pack for bool {
    fn pack(self) -> u128 {
        self.into()
    }
    fn unpack(bits: u128) -> Self {
        bits & 1 == 1
    }
}

impl Pack for usize {
    fn pack(self) -> u128 {
        self as u128
    }
    fn unpack(bits: u128) -> Self {
        bits as usize
    }
}

impl Pack for Clock {
    fn pack(self) -> u128 {
        self.clk.pack()
    }
    fn unpack(bits: u128) -> Self {
        bool::unpack(bits).into()
    }
}

impl<const N: usize> Pack for Word<N> {
    fn pack(self) -> u128 {
        self.get().into()
    }
    fn unpack(bits: u128) -> Self {
        Self::new(bits as u64)
    }
}

/// Declares `LogicStruct`s, first field at bit 0, that `.into()` turns to and from a [`Word`] of the
/// same width. `0.into()` clears one.
#[macro_export]
macro_rules! layout {
    ($($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[doc = $doc:literal])* $field:ident: $type:ty,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
        $vis struct $name {
            $($(#[doc = $doc])* pub $field: $type,)*
        }

        impl $crate::common::Documented for $name {
            const ENTRIES: &[$crate::common::Entry] = &[$($crate::common::Entry {
                name: stringify!($field),
                doc: concat!($($doc),*),
                descriptor: Some(<$type as Synth>::descriptor),
            }),*];
        }

        #[allow(unused_assignments)]
        impl Pack for $name {
            #[inline]
            fn pack(self) -> u128 {
                let (mut packed, mut at) = (0, 0);
                $(
                    packed |= self.$field.pack().checked_shl(at).unwrap_or(0);
                    at += <$type as Synth>::BITS as u32;
                )*
                packed
            }

            #[inline]
            fn unpack(mut packed: u128) -> Self {
                $(
                    let $field = Pack::unpack(packed);
                    packed = packed.checked_shr(<$type as Synth>::BITS as u32).unwrap_or(0);
                )*
                Self { $($field,)* }
            }
        }

        impl From<usize> for $name {
            fn from(value: usize) -> Self {
                Self::unpack(value.pack())
            }
        }

        $crate::word_conversions!($name);
    )*};
}

/// Declares `LogicState`s that travel as bits: each variant's code is its position. A code past the
/// last variant would mean one thing in Rust and another in Verilog, so their number is a power of two.
#[macro_export]
macro_rules! codes {
    ($($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[doc = $doc:literal])* $variant:ident,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, LogicState)]
        $vis enum $name {
            $($(#[doc = $doc])* $variant,)*
        }

        impl $crate::common::Documented for $name {
            const ENTRIES: &[$crate::common::Entry] = &[$($crate::common::Entry {
                name: stringify!($variant),
                doc: concat!($($doc),*),
                descriptor: None,
            }),*];
        }

        $crate::inventory::submit!($crate::common::Codes(<$name as Synth>::descriptor));

        impl Pack for $name {
            #[inline]
            fn pack(self) -> u128 {
                self as u128
            }

            #[inline]
            fn unpack(code: u128) -> Self {
                const ALL: &[$name] = &[$($name::$variant,)*];
                const { assert!(ALL.len().is_power_of_two(), "name every code") };
                ALL[code as usize % ALL.len()]
            }
        }

        $crate::word_conversions!($name);
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! word_conversions {
    ($name:ident) => {
        impl<const N: usize> From<Word<N>> for $name {
            fn from(word: Word<N>) -> Self {
                const { assert!(N == <$name as Synth>::BITS, "the widths differ") };
                Self::unpack(word.pack())
            }
        }

        impl<const N: usize> From<$name> for Word<N> {
            fn from(value: $name) -> Self {
                const { assert!(N == <$name as Synth>::BITS, "the widths differ") };
                Self::unpack(value.pack())
            }
        }
    };
}
