//! The model engine, and what it shows of the scheduler at rack scale.

mod cover;
mod load;
mod twin;
mod twin_tiers;
