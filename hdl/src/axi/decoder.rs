//! An address channel of the subordinate port.

use super::BurstKind;
use super::burst::{Extent, PAGE_EXPONENT, Route, Walk, Window};
use super::window_check::WindowCheck;
use crate::Config;
use crate::prelude::*;
use crate::wire::{Status, WORD_EXPONENT};

constants! {
    /// The bit of AxCACHE that marks memory, as opposed to a device.
    pub(crate) MODIFIABLE_BIT = 1;
}

/// Takes one burst at a time, finds its window and its bytes, and gets it a slot.
///
/// Latency: 2 cycles, and a burst every 3. Back-pressure: a burst waits for a slot, and then for
/// `ready`; none is taken in reset. One that is in no window, or in a misaligned one, is `unreachable`.
/// One that AXI forbids is `denied`, and so is a device's FIXED burst, whose beats would be merged.
#[derive(Default, LogicBlock, Settle)]
pub struct Decoder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub window: Vec<Window>,
    pub axvalid: Signal<In, bool>,
    pub axready: Signal<Out, bool>,
    pub axid: Signal<In, Word<8>>,
    pub axaddr: Signal<In, Word<40>>,
    pub axlen: Signal<In, Word<8>>,
    pub axsize: Signal<In, Word<3>>,
    pub axburst: Signal<In, BurstKind>,
    pub axcache: Signal<In, Word<4>>,
    /// The burst with this `id` takes the vacant slot. The outputs below follow in the next cycle.
    pub vacancy: Signal<In, bool>,
    pub enter: Signal<Out, bool>,
    pub id: Signal<Out, Word<8>>,
    pub valid: Signal<Out, bool>,
    pub ready: Signal<In, bool>,
    /// `ok`, or why the burst goes nowhere.
    pub status: Signal<Out, Status>,
    /// Its AxADDR.
    pub origin: Signal<Out, Word<40>>,
    pub modifiable: Signal<Out, bool>,
    pub route: Signal<Out, Route>,
    pub extent: Signal<Out, Extent>,
    pub length: Signal<Out, Word<12>>,
    pub walk: Signal<Out, Walk>,
    checks: Vec<WindowCheck>,
    /// The burst came in the last cycle. Its window may change while it waits for a slot.
    arrived: Reg<bool>,
    decoding: Reg<bool>,
    offering: Reg<bool>,
    // As it came.
    name: Reg<Word<8>>,
    address: Reg<Word<40>>,
    beats: Reg<Word<8>>,
    kind: Reg<BurstKind>,
    is_memory: Reg<bool>,
    too_wide: Reg<bool>,
    /// The bytes in a beat, and in all beats, less one.
    lanes: Reg<Word<3>>,
    spread: Reg<Word<11>>,
    hits: Reg<Word<16>>,
    // Decoded.
    found: Reg<Status>,
    place: Reg<Route>,
    bytes: Reg<Extent>,
    count: Reg<Word<12>>,
    moving: Reg<Word<11>>,
    is_idle: Signal<Local, bool>,
    beat_mask: Signal<Local, Word<3>>,
    matching: Signal<Local, Word<16>>,
    remote: Signal<Local, Word<40>>,
    is_mapped: Signal<Local, bool>,
    offset: Signal<Local, Word<12>>,
    skipped: Signal<Local, Word<12>>,
    reach: Signal<Local, Word<13>>,
    forbidden: Signal<Local, bool>,
}

impl Decoder {
    pub fn new(config: &Config) -> Self {
        Self {
            window: (0..config.axi_windows).map(|_| Window::default()).collect(),
            checks: (0..config.axi_windows).map(|_| WindowCheck::new(config.registers)).collect(),
            hits: Reg::narrow(config.axi_windows),
            ..Self::default()
        }
    }
}

impl Logic for Decoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, arrived, decoding, offering, name, address, beats, kind, is_memory);
        dff_setup!(self, clock, too_wide, lanes, spread, hits, found, place, bytes, count, moving);
        self.is_idle.next = !self.decoding.q.val() && !self.offering.q.val();
        self.axready.next = self.is_idle.val() && !self.reset.val();
        self.enter.next = self.decoding.q.val() && self.vacancy.val();
        self.id.next = self.name.q.val();
        self.valid.next = self.offering.q.val();
        self.status.next = self.found.q.val();
        self.origin.next = self.address.q.val();
        self.modifiable.next = self.is_memory.q.val();
        self.route.next = self.place.q.val();
        self.extent.next = self.bytes.q.val();
        self.length.next = self.count.q.val();
        self.walk.next.position = self.address.q.val().get_bits::<11>(0);
        self.walk.next.moving = self.moving.q.val();
        self.walk.next.lanes = self.lanes.q.val();
        self.walk.next.left = self.beats.q.val();

        self.beat_mask.next = !(!bits::<3>(false) << self.axsize.val().get_bits::<2>(0));
        self.matching.next = 0.into();
        for w in 0..self.window.len() {
            clock!(self, clock, checks[w]);
            Window::link(&mut self.window[w], &mut self.checks[w].window);
            self.matching.next = self.matching.val().replace_bit(
                w,
                self.window[w].enable.val()
                    && !((self.axaddr.val() ^ self.window[w].base.val())
                        & !self.window[w].mask.val())
                    .get_bits::<28>(PAGE_EXPONENT)
                    .any(),
            );
        }
        self.arrived.d.next = self.is_idle.val() && self.axvalid.val();
        if self.is_idle.val() && self.axvalid.val() {
            self.decoding.d.next = true;
            self.name.d.next = self.axid.val();
            self.address.d.next = self.axaddr.val();
            self.beats.d.next = self.axlen.val();
            self.kind.d.next = self.axburst.val();
            self.is_memory.d.next = self.axcache.val().get_bit(MODIFIABLE_BIT);
            self.too_wide.d.next = self.axsize.val() > WORD_EXPONENT;
            self.lanes.d.next = self.beat_mask.val();
            self.spread.d.next = (bits::<11>(self.axlen.val())
                << self.axsize.val().get_bits::<2>(0))
                | bits::<11>(self.beat_mask.val());
            self.hits.d.next = self.matching.val();
        }

        self.offset.next = self.address.q.val().get_bits::<12>(0);
        self.skipped.next = self.offset.val() & bits::<12>(self.lanes.q.val());
        self.reach.next =
            bits::<13>(self.offset.val() ^ self.skipped.val()) + bits::<13>(self.spread.q.val());
        match self.kind.q.val() {
            BurstKind::Fixed => {
                self.forbidden.next = self.beats.q.val().any() && !self.is_memory.q.val()
            }
            BurstKind::Incrementing => {
                self.forbidden.next = self.reach.val().get_bit(PAGE_EXPONENT)
            }
            BurstKind::Wrapping => {
                self.forbidden.next = self.skipped.val().any()
                    || (self.beats.q.val() != 1
                        && self.beats.q.val() != 3
                        && self.beats.q.val() != 7
                        && self.beats.q.val() != 15)
            }
            BurstKind::Reserved => self.forbidden.next = true,
        }
        self.remote.next = 0.into();
        self.is_mapped.next = false;
        for w in 0..self.window.len() {
            if self.hits.q.val().get_bit(w) {
                self.remote.next = (self.address.q.val() & self.window[w].mask.val())
                    | (self.window[w].remote.val() & !self.window[w].mask.val());
                self.is_mapped.next = !self.checks[w].bad_remote.val();
            }
            // Any address may have been meant for this window, so none falls to a lower one.
            if self.checks[w].bad_range.val() {
                self.is_mapped.next = false;
            }
        }
        if self.arrived.q.val() {
            self.place.d.next.page = self.remote.val().get_bits::<28>(PAGE_EXPONENT);
            for w in 0..self.window.len() {
                if self.hits.q.val().get_bit(w) {
                    self.place.d.next.node = self.window[w].node.val();
                    self.place.d.next.key = self.window[w].key.val();
                    self.place.d.next.reflect = self.window[w].reflect.val();
                }
            }
            self.found.d.next = Status::Ok;
            if !self.is_mapped.val() {
                self.found.d.next = Status::Unreachable;
            } else if self.forbidden.val() || self.too_wide.q.val() {
                self.found.d.next = Status::Denied;
            }
            self.bytes.d.next.first = self.offset.val();
            self.bytes.d.next.last = self.reach.val().get_bits::<12>(0);
            self.count.d.next = (bits::<12>(self.spread.q.val()) ^ self.skipped.val()) + 1;
            self.moving.d.next = !bits::<11>(false);
            if self.kind.q.val() == BurstKind::Fixed {
                self.bytes.d.next.last = self.offset.val() | bits::<12>(self.lanes.q.val());
                self.count.d.next = (bits::<12>(self.lanes.q.val()) ^ self.skipped.val()) + 1;
                self.moving.d.next = 0.into();
            } else if self.kind.q.val() == BurstKind::Wrapping {
                self.bytes.d.next.first = self.offset.val() & !bits::<12>(self.spread.q.val());
                self.bytes.d.next.last = self.offset.val() | bits::<12>(self.spread.q.val());
                self.moving.d.next = self.spread.q.val();
            }
        }

        if self.enter.val() {
            self.decoding.d.next = false;
            self.offering.d.next = true;
        } else if self.ready.val() {
            self.offering.d.next = false;
        }
        if self.reset.val() {
            self.decoding.d.next = false;
            self.offering.d.next = false;
        }
    }
}
