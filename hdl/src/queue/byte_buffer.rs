//! The memory that aligns the queue's data.

use super::records::BufferWrite;
use crate::common::Ram;
use crate::prelude::*;
use crate::wire::WORD_EXPONENT;

/// A memory that writes and reads eight bytes from any byte on. Each lane is a RAM with an address of its own.
/// A port whose positions are all multiples of 8 costs no logic.
///
/// Latency: a write can be read 2 cycles later, and `read_data` follows `read_position` by 2.
#[derive(Default, LogicBlock, Settle)]
pub struct ByteBuffer {
    pub clock: Signal<In, Clock>,
    pub write: Signal<In, BufferWrite>,
    pub read_position: Signal<In, Word<16>>,
    pub read_data: Signal<Out, Word<64>>,
    lanes: Vec<Ram<Word<8>>>,
    /// The write of the cycle before, in the RAMs' lanes.
    turned: Reg<BufferWrite>,
    /// The first lane of the reads of the last two cycles.
    asked_lane: Reg<Word<3>>,
    read_lane: Reg<Word<3>>,
    data: Signal<Local, Word<64>>,
    strobe: Signal<Local, Word<8>>,
    write_row: Signal<Local, Word<16>>,
    read_row: Signal<Local, Word<16>>,
    gathered: Signal<Local, Word<64>>,
}

impl ByteBuffer {
    /// A buffer of `bytes`, a power of two. Positions wrap.
    pub fn new(bytes: usize) -> Self {
        let lane = |_| Ram::new(bytes >> WORD_EXPONENT).with_output_register(true);
        Self { lanes: (0..8).map(lane).collect(), ..Self::default() }
    }
}

impl Logic for ByteBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, turned, asked_lane, read_lane);
        self.data.next = self.write.val().data;
        self.strobe.next = self.write.val().strobe;
        for step in 0..3 {
            if self.write.val().position.get_bit(step) {
                self.data.next = (self.data.val() << (8_usize << step))
                    | (self.data.val() >> (64_usize - (8_usize << step)));
                self.strobe.next = (self.strobe.val() << (1_usize << step))
                    | (self.strobe.val() >> (8_usize - (1_usize << step)));
            }
        }
        self.turned.d.next.data = self.data.val();
        self.turned.d.next.strobe = self.strobe.val();
        self.turned.d.next.position = self.write.val().position;

        // The lanes below the first have their bytes in the next row.
        self.write_row.next = self.turned.q.val().position >> WORD_EXPONENT;
        self.read_row.next = self.read_position.val() >> WORD_EXPONENT;
        self.gathered.next = 0.into();
        for lane in 0..8 {
            clock!(self, clock, lanes[lane]);
            self.lanes[lane].write.next = self.turned.q.val().strobe.get_bit(lane);
            self.lanes[lane].write_data.next = self.turned.q.val().data.get_bits::<8>(8 * lane);
            self.lanes[lane].write_address.next = self.write_row.val();
            if self.turned.q.val().position.get_bits::<3>(0) > lane {
                self.lanes[lane].write_address.next = self.write_row.val() + 1;
            }
            self.lanes[lane].read.next = true;
            self.lanes[lane].read_address.next = self.read_row.val();
            if self.read_position.val().get_bits::<3>(0) > lane {
                self.lanes[lane].read_address.next = self.read_row.val() + 1;
            }
            self.gathered.next = self.gathered.val()
                | (self.lanes[lane].read_data.val().get_bits::<64>(0) << (8 * lane));
        }

        self.asked_lane.d.next = self.read_position.val().get_bits::<3>(0);
        self.read_lane.d.next = self.asked_lane.q.val();
        for step in 0..3 {
            if self.read_lane.q.val().get_bit(step) {
                self.gathered.next = (self.gathered.val() >> (8_usize << step))
                    | (self.gathered.val() << (64_usize - (8_usize << step)));
            }
        }
        self.read_data.next = self.gathered.val();
    }
}
