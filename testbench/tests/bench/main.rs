//! Traces, generated traffic, the ideal switch and the measures.

mod ideal;
mod load;
mod third_policy;
mod tiers;
mod traces;
mod traffic;
