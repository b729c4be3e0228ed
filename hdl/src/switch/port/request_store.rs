//! The bodies of one node's read requests.

use super::parser::Parsed;
use crate::Config;
use crate::common::Ram;
use crate::prelude::*;
use crate::wire::Beat;

/// Holds the header and the /MT/ of each tag's read request, and plays them behind each of its grants.
///
/// Latency: the header comes 1 cycle after `granted`, and the /MT/ 2. A void grant has no body.
#[derive(Default, LogicBlock, Settle)]
pub struct RequestStore {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub parsed: Signal<In, Parsed>,
    pub beat: Signal<In, Beat>,
    pub tag: Signal<In, Word<6>>,
    /// The request of this tag is still arriving.
    pub incomplete: Signal<Out, bool>,
    pub incomplete_tag: Signal<Out, Word<6>>,
    /// One-hot: the target of a grant. Its tag, which `next_tag` had in the cycle before.
    pub granted: Signal<In, Word<32>>,
    pub is_void: Signal<In, bool>,
    pub granted_tag: Signal<In, Word<6>>,
    pub next_tag: Signal<In, Word<6>>,
    /// One-hot: the target that `body` is for.
    pub target: Signal<Out, Word<32>>,
    pub body: Signal<Out, Word<64>>,
    bodies: Ram<Word<64>>,
    storing: Reg<bool>,
    stored_tag: Reg<Word<6>>,
    /// One-hot: the target of a header; of a header or an /MT/.
    header_for: Reg<Word<32>>,
    body_for: Reg<Word<32>>,
    /// The output register takes a cycle, so the RAM is then read a cycle sooner.
    reads_ahead: Param<bool>,
    starting: Signal<Local, Word<32>>,
}

impl RequestStore {
    pub fn new(config: &Config) -> Self {
        let [header_for, body_for] = [config.ports; 2].map(Reg::narrow);
        Self {
            bodies: Ram::new(2 * config.tags).with_output_register(config.is_deep()),
            stored_tag: Reg::narrow(config.tag_bits()),
            header_for,
            body_for,
            reads_ahead: Param::new(config.is_deep()),
            ..Self::default()
        }
    }
}

impl Logic for RequestStore {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, storing, stored_tag, header_for, body_for);
        clock!(self, clock, bodies);
        if !self.storing.q.val() {
            self.storing.d.next = self.parsed.val().read;
            self.stored_tag.d.next = self.tag.val();
        } else if self.parsed.val().class.request && self.beat.val().last {
            self.storing.d.next = false;
        }
        if self.reset.val() {
            self.storing.d.next = false;
        }
        self.incomplete.next = self.storing.q.val();
        self.incomplete_tag.next = self.stored_tag.q.val();
        self.bodies.write.next = self.storing.q.val() && self.parsed.val().class.request;
        self.bodies.write_address.next =
            (bits::<16>(self.stored_tag.q.val()) << 1) | bits::<16>(self.beat.val().last);
        self.bodies.write_data.next = self.beat.val().data;

        self.starting.next = self.granted.val();
        if self.is_void.val() {
            self.starting.next = 0.into();
        }
        self.header_for.d.next = self.starting.val();
        self.body_for.d.next = self.starting.val() | self.header_for.q.val();
        self.bodies.read.next = true;
        if !self.reads_ahead.val() {
            self.bodies.read_address.next = (bits::<16>(self.granted_tag.val()) << 1)
                | bits::<16>(self.header_for.q.val().any());
        } else if self.granted.val().any() {
            self.bodies.read_address.next = (bits::<16>(self.granted_tag.val()) << 1) | 1;
        } else {
            self.bodies.read_address.next = bits::<16>(self.next_tag.val()) << 1;
        }
        self.body.next = self.bodies.read_data.val();
        self.target.next = self.body_for.q.val();
    }
}
