//! The ring in which software leaves its descriptors.

use super::records::{DESCRIPTOR_EXPONENT, Fetched, Purpose, Transfer};
use crate::Config;
use crate::common::Queue;
use crate::prelude::*;

constants! {
    /// 2 to this power descriptors are read ahead, which hides a slow memory.
    PREFETCH_EXPONENT = 2;
    /// The words of a descriptor, as a power of two.
    WORDS_EXPONENT = DESCRIPTOR_EXPONENT - 3;
    DESCRIPTOR_EXTENT = (1 << DESCRIPTOR_EXPONENT) - 1;
}

/// Has each descriptor read that software has announced, and passes its words on. It reads none whose
/// completion would find its ring full.
///
/// Latency: 2 cycles from `produced` to `reads`, and one descriptor every 3. Back-pressure: none on `fetched`.
#[derive(Default, LogicBlock, Settle)]
pub struct DescriptorRing {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub enable: Signal<In, bool>,
    /// The count starts again from 0.
    pub restart: Signal<In, bool>,
    pub base: Signal<In, Word<40>>,
    /// The ring's places, less one.
    pub mask: Signal<In, Word<16>>,
    pub produced: Signal<In, Word<16>>,
    pub consumed: Signal<In, Word<16>>,
    /// The descriptors that have been begun.
    pub begun: Signal<Out, Word<16>>,
    pub reads: Source<Transfer>,
    pub fetched_valid: Signal<In, bool>,
    pub fetched: Signal<In, Fetched>,
    pub words: Source<Fetched>,
    buffer: Queue<Fetched>,
    count: Reg<Word<16>>,
    /// The count at which the completion ring would be full.
    limit: Reg<Word<16>>,
    /// The words that have been asked for, and not passed on.
    held: Reg<Word<5>>,
    was_taken: Reg<bool>,
    starts: Reg<bool>,
    is_asking: Reg<bool>,
    place: Reg<Word<16>>,
    address: Reg<Word<40>>,
    purpose: Signal<Local, Purpose>,
}

impl DescriptorRing {
    pub fn new(config: &Config) -> Self {
        let words = 1 << (PREFETCH_EXPONENT + WORDS_EXPONENT);
        Self { buffer: Queue::new(config, words), ..Self::default() }
    }
}

impl Logic for DescriptorRing {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, count, limit, held, was_taken, starts, is_asking, place, address);
        clock!(self, clock, buffer);
        self.begun.next = self.count.q.val();
        self.limit.d.next = self.consumed.val() - !self.mask.val();
        self.place.d.next = self.count.q.val() & self.mask.val();
        self.starts.d.next = self.enable.val()
            && !self.restart.val()
            && !self.starts.q.val()
            && !self.is_asking.q.val()
            && self.count.q.val() != self.produced.val()
            && self.count.q.val() != self.limit.q.val()
            && self.held.q.val() <= ((1 << PREFETCH_EXPONENT) - 1) << WORDS_EXPONENT;
        self.is_asking.d.next = self.is_asking.q.val() && !self.reads.ready.val();
        self.held.d.next = self.held.q.val() - self.was_taken.q.val();
        if self.starts.q.val() {
            self.is_asking.d.next = true;
            self.address.d.next =
                self.base.val() + (bits::<40>(self.place.q.val()) << DESCRIPTOR_EXPONENT);
            self.count.d.next = self.count.q.val() + 1;
            self.held.d.next = self.held.q.val() - self.was_taken.q.val() + (1 << WORDS_EXPONENT);
        }
        self.purpose.next = 0.into();
        self.purpose.next.is_ring = true;
        self.reads.valid.next = self.is_asking.q.val();
        self.reads.data.next.address = self.address.q.val();
        self.reads.data.next.extent = DESCRIPTOR_EXTENT.into();
        self.reads.data.next.position = 0.into();
        self.reads.data.next.purpose = self.purpose.val();

        self.buffer.reset.next = self.reset.val();
        self.buffer.incoming.valid.next = self.fetched_valid.val();
        self.buffer.incoming.data.next = self.fetched.val();
        Source::<Fetched>::link(&mut self.words, &mut self.buffer.out);
        self.was_taken.d.next = self.words.valid.val() && self.words.ready.val();

        if self.restart.val() {
            self.count.d.next = 0.into();
        }
        if self.reset.val() {
            self.count.d.next = 0.into();
            self.held.d.next = 0.into();
            self.was_taken.d.next = false;
            self.starts.d.next = false;
            self.is_asking.d.next = false;
        }
    }
}
