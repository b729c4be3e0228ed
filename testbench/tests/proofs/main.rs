//! Formal proofs on the exported Verilog. `docs/evidence/proofs.md` says what each shows and assumes.

mod credits;
mod ingress;
mod link;
mod reflect;
mod scheduler;
mod uplink;

use edm_hdl::Config;

/// The default configuration at 4 ports, and in a full run at 8 too.
fn configs() -> Vec<Config> {
    let sizes: &[usize] = if edm_testbench::is_full() { &[4, 8] } else { &[4] };
    let config =
        |ports: &usize| Config::default().with(|settings| settings.ports = *ports).unwrap();
    sizes.iter().map(config).collect()
}
