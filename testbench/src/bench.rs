//! A block in rust-hdl's simulator, whose every step is later replayed on its Verilog.

use crate::replay::Recording;
use crate::streams::StreamChecker;
use edm_hdl::prelude::*;
use std::ops::{Deref, DerefMut};

/// Passes of the simulator after which a block that still changes has a loop.
const MOST_PASSES: usize = 200;

/// Drives a block, which it dereferences to: set inputs, [`Bench::settle`], read outputs,
/// [`Bench::tick`]. When it is dropped, the block's Verilog must give the same outputs in Icarus.
pub struct Bench<B: Block> {
    block: B,
    set_clocks: fn(&mut B, Clock),
    recording: Recording,
    streams: Option<StreamChecker>,
}

impl<B: Block> Bench<B> {
    /// A bench whose [`Bench::tick`] sets the clocks through `set_clocks`.
    pub fn new(mut block: B, set_clocks: fn(&mut B, Clock)) -> Self {
        assert!(simulate(&mut block, MOST_PASSES), "the logic doesn't settle");
        let recording = Recording::new(&block);
        Self { block, set_clocks, recording, streams: None }
    }

    /// A bench for a block with no clock, or one whose clocks the test drives as inputs. A clock must
    /// not change in the same step as the inputs that it samples.
    pub fn unclocked(block: B) -> Self {
        Self::new(block, |_, _| {})
    }

    /// The same bench, which at each edge holds every stream in the block to the contract of [`Source`].
    pub fn checking_streams(mut self) -> Self {
        self.streams = Some(StreamChecker::default());
        self
    }

    /// Lets changed inputs take effect.
    pub fn settle(&mut self) {
        assert!(simulate(&mut self.block, MOST_PASSES), "the logic doesn't settle");
        self.recording.sample(&self.block);
    }

    /// One rising edge, after the inputs have settled.
    pub fn tick(&mut self) {
        for level in [false, true] {
            (self.set_clocks)(&mut self.block, level.into());
            self.settle();
            if let Some(streams) = self.streams.as_mut().filter(|_| !level) {
                streams.check(&self.block).unwrap_or_else(|breach| panic!("{breach}"));
            }
        }
    }

    /// Several rising edges.
    pub fn ticks(&mut self, count: usize) {
        (0..count).for_each(|_| self.tick());
    }
}

impl<B: Block> Deref for Bench<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.block
    }
}

impl<B: Block> DerefMut for Bench<B> {
    fn deref_mut(&mut self) -> &mut B {
        &mut self.block
    }
}

impl<B: Block> Drop for Bench<B> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.recording.replay(&self.block);
        }
    }
}
