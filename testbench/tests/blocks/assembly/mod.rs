//! The node and the switch, each against a scripted far end that builds its blocks as `docs/reference/wire.md` says.

mod identity;
mod node;
mod pair;
mod peer;
mod posing;
mod posing_on_leaves;
mod switch;
