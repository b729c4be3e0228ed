//! The stream contract, checked on every stream inside a block.

use edm_hdl::prelude::*;
use std::collections::HashMap;

/// The streams whose offer may change or be taken back, by the ends of their paths. A lane's rules allow
/// that, and a credit may rise or be held back while it waits.
const REVOCABLE: [&str; 7] = [
    "arbiter.message",
    "transmitter.message",
    "lane_rx.credit",
    "credit_rx.credit",
    "eager0.credit",
    "arbiter.shorts3",
    "short_mux.inputs3",
];

/// One stream's signals in one cycle, and the reset of its block.
#[derive(Default)]
struct Offer {
    valid: Option<bool>,
    ready: Option<bool>,
    data: Option<VCDValue>,
}

/// Holds every bundle of `valid`, `ready` and `data` to the rule that the first and the last stand until
/// the second is high, or a block around the stream is reset.
#[derive(Default)]
pub struct StreamChecker {
    /// The data of the streams that were kept waiting at the last edge.
    waiting: HashMap<String, VCDValue>,
}

impl StreamChecker {
    /// Looks at `block` just before a rising edge. Gives a stream that has broken the rule.
    pub fn check(&mut self, block: &dyn Block) -> Result<(), String> {
        let mut sampler = Sampler::default();
        block.accept("top", &mut sampler);
        let before = std::mem::take(&mut self.waiting);
        for (path, offer) in sampler.offers {
            let Offer { valid: Some(valid), ready: Some(ready), data: Some(data) } = offer else {
                continue;
            };
            if REVOCABLE.iter().any(|end| path.ends_with(end)) {
                continue;
            }
            match before.get(&path) {
                Some(_) if !valid => return Err(format!("`valid` of {path} fell before `ready`")),
                Some(held) if *held != data => {
                    return Err(format!("`data` of {path} changed before `ready`"));
                }
                _ => {}
            }
            if valid && !ready && !sampler.resets.iter().any(|block| path.starts_with(block)) {
                self.waiting.insert(path, data);
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Sampler {
    path: Vec<String>,
    offers: HashMap<String, Offer>,
    /// The paths of the blocks that are being reset.
    resets: Vec<String>,
}

impl Probe for Sampler {
    fn visit_start_scope(&mut self, name: &str, _: &dyn Block) {
        self.path.push(name.replace('$', ""));
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        self.path.pop();
    }

    fn visit_start_namespace(&mut self, name: &str, block: &dyn Block) {
        self.visit_start_scope(name, block);
    }

    fn visit_end_namespace(&mut self, name: &str, block: &dyn Block) {
        self.visit_end_scope(name, block);
    }

    fn visit_atom(&mut self, name: &str, atom: &dyn Atom) {
        let is_high = || atom.vcd() == true.into();
        match name {
            "valid" => self.offer().valid = Some(is_high()),
            "ready" => self.offer().ready = Some(is_high()),
            "data" => self.offer().data = Some(atom.vcd()),
            "reset" | "rst" if is_high() => self.resets.push(self.path.join(".") + "."),
            _ => {}
        }
    }
}

impl Sampler {
    fn offer(&mut self) -> &mut Offer {
        self.offers.entry(self.path.join(".")).or_default()
    }
}
