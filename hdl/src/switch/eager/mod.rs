//! Writes that come with no grant. `docs/design/eager.md` describes them.

mod admission;
mod slots;
mod throttle;

pub use admission::{EAGER_PHASE, EagerAdmission, GRANTED_PHASE, PHASE_EXPONENT};
pub use slots::EagerSlots;
pub use throttle::{CALM_EXPONENT, CROWDED_CYCLES, EagerCredits, PROMPT_CYCLES};
