//! A pipelined memory on the command queue's AXI port.

use crate::rig::{Device, OKAY, SLVERR};
use std::collections::VecDeque;

pub const DMA_BYTES: usize = 0x8000;

/// Takes a word a cycle each way, and answers after `latency` cycles more than one. Past its end it answers with errors.
pub struct DmaMemory {
    pub bytes: Vec<u8>,
    pub latency: usize,
    /// Each word that is to be given: its cycle, its address, and whether it ends its burst.
    reads: VecDeque<(usize, usize, bool)>,
    addresses: VecDeque<usize>,
    /// Each beat's data and strobes, and whether it ends its burst.
    beats: VecDeque<(u64, u64, bool)>,
    responses: VecDeque<(usize, u64)>,
}

impl Default for DmaMemory {
    fn default() -> Self {
        let bytes = (0..DMA_BYTES).map(|at| (at * 37 + at / 256) as u8).collect();
        let (reads, addresses, beats, responses) = Default::default();
        Self { bytes, latency: 0, reads, addresses, beats, responses }
    }
}

impl DmaMemory {
    pub fn serve(&mut self, node: &mut Device, now: usize) {
        let get = |pin| node.get(&format!("dma_axi_{pin}"));
        if node.moved("dma_axi_r") {
            self.reads.pop_front();
        }
        if node.moved("dma_axi_b") {
            self.responses.pop_front();
        }
        if node.moved("dma_axi_ar") {
            let (first, last) = (get("araddr") as usize, get("arlen") as usize);
            let word = |beat| (now + self.latency, first + 8 * beat, beat == last);
            self.reads.extend((0..=last).map(word));
        }
        if node.moved("dma_axi_aw") {
            self.addresses.push_back(get("awaddr") as usize);
        }
        if node.moved("dma_axi_w") {
            self.beats.push_back((get("wdata"), get("wstrb"), get("wlast") == 1));
        }
        while let Some(at) = self.addresses.front_mut()
            && let Some((data, strobes, is_last)) = self.beats.pop_front()
        {
            let is_inside = *at < DMA_BYTES;
            for lane in (0..8).filter(|lane| is_inside && strobes >> lane & 1 == 1) {
                self.bytes[*at + lane] = data.to_le_bytes()[lane];
            }
            *at += 8;
            if is_last {
                self.addresses.pop_front();
                let response = if is_inside { OKAY } else { SLVERR };
                self.responses.push_back((now + self.latency, response));
            }
        }

        let read = self.reads.front().filter(|(due, ..)| *due <= now);
        let word = read.and_then(|(_, at, _)| self.bytes.get(*at..*at + 8));
        let response = self.responses.front().filter(|(due, _)| *due <= now);
        let pins = [
            ("arready", 1),
            ("awready", 1),
            ("wready", 1),
            ("rvalid", read.is_some().into()),
            ("rdata", word.map_or(0, |word| u64::from_le_bytes(word.try_into().unwrap()))),
            ("rresp", if word.is_some() { OKAY } else { SLVERR }),
            ("rlast", read.is_some_and(|(.., is_last)| *is_last).into()),
            ("bvalid", response.is_some().into()),
            ("bresp", response.map_or(OKAY, |(_, code)| *code)),
        ];
        node.set("dma_axi_", &pins);
    }
}
