//! Writes that come with no grant. `docs/design/eager.md` describes them.

mod admission;
mod slots;
mod throttle;

pub use admission::EagerAdmission;
pub use slots::EagerSlots;
pub use throttle::{CROWDED_CYCLES, EagerCredits};
