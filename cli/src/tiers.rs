//! The arguments that `edm sim`, `edm bench` and `edm run` share for a fabric of two tiers.

use clap::Args;
use edm_sim::Tiers;

#[derive(Args)]
pub struct TierArgs {
    /// Fill this many leaves, 2 to 32, with the nodes in order of id; only the last may have fewer
    #[arg(long, value_name = "L", requires = "spines", help_heading = "Tiers")]
    leaves: Option<usize>,
    /// Each leaf has one cable to each of this many spines, 1 to 32
    #[arg(long, value_name = "S", requires = "leaves", help_heading = "Tiers")]
    spines: Option<usize>,
    /// Blocks above which an uplink is crowded, so that pairs move off it; 4095 is fixed routing [default: 4 chunks]
    #[arg(long, value_name = "BLOCKS", requires = "leaves", help_heading = "Tiers")]
    threshold: Option<u64>,
}

impl TierArgs {
    pub fn tiers(&self) -> Option<Tiers> {
        let mut tiers = Tiers::new(self.leaves?, self.spines?);
        tiers.threshold = self.threshold.unwrap_or(0);
        Some(tiers)
    }
}
