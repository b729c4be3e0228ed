//! The way of the data, between memory, the buffers and the node.

use super::{queued, transfer};
use crate::switch::support::{bench, reset_bench};
use edm_hdl::node::Operation;
use edm_hdl::prelude::*;
use edm_hdl::queue::*;
use edm_hdl::wire::Status;
use edm_testbench::seeded;
use rand::Rng;

fn buffer_write(position: usize, strobe: usize, data: u64) -> BufferWrite {
    BufferWrite { strobe: strobe.into(), position: position.into(), data: Word::new(data) }
}

#[test]
fn a_byte_buffer_writes_and_reads_eight_bytes_from_any_byte_on() {
    let (mut random, mut buffer, mut bytes) = (seeded(211), bench!(ByteBuffer::new(64)), [0; 64]);
    for _ in 0..200 {
        let (at, from) = (random.gen_range(0..64), random.gen_range(0..64));
        let (strobe, data) = (random.gen_range(0..256), random.r#gen::<u64>());
        for lane in (0..8).filter(|lane| strobe >> lane & 1 == 1) {
            bytes[(at + lane) % 64] = data.to_le_bytes()[lane];
        }
        buffer.write.next = buffer_write(at, strobe, data);
        buffer.ticks(2);
        buffer.read_position.next = from.into();
        buffer.ticks(2);
        let expected = std::array::from_fn(|lane| bytes[(from + lane) % 64]);
        assert_eq!(buffer.read_data.val().get(), u64::from_le_bytes(expected));
    }
}

#[test]
fn a_walker_gives_each_word_that_a_transfer_touches_with_its_strobes() {
    let mut walker = reset_bench!(Walker::default());
    walker.words.ready.next = true;
    let mut walk = |address, length| {
        (walker.transfers.valid.next, walker.transfers.data.next) =
            (true, transfer(1, 2, address, length));
        let seen = watch!(
            walker,
            80,
            walker.words.valid.val().then(|| walker.words.data.val()),
            walker.transfers.valid.next = false
        );
        let last = seen.iter().position(|it| it.is_last);
        assert_eq!(last, Some(seen.len() - 1));
        let fields = |it: &Access| {
            (it.word_address.get(), it.strobe.get(), it.position.get(), it.following.get())
        };
        seen.iter().map(fields).collect::<Vec<_>>()
    };
    assert_eq!(walk(0x15, 2), [(2, 0x60, 1021, 0)]);
    assert_eq!(walk(0x15, 12), [(2, 0xE0, 1021, 2), (3, 0xFF, 1029, 1), (4, 0x01, 1037, 0)]);
    let long = walk(0, 8 * 70);
    assert_eq!([long[0].3, long[6].3, long[38].3], [37, 63, 31]);
}

#[test]
fn a_reader_sends_each_word_to_its_asker_and_fails_a_source_for_any_of_its_words() {
    let mut reader = reset_bench!(DmaReader::new(&queued()));
    reader.memory.ready.next = true;
    let purpose = Purpose { is_ring: true, ..Purpose::default() };
    (reader.source_valid.next, reader.source.next) = (true, transfer(8, 0, 0x107, 2));
    reader.descriptors.valid.next = true;
    reader.descriptors.data.next = Transfer { purpose, ..transfer(0, 0, 0x40, 16) };
    let asked = watch!(
        reader,
        12,
        reader.memory.valid.val().then(|| reader.memory.address.val().get()),
        (reader.source_valid.next, reader.descriptors.valid.next) = (false, false)
    );
    assert_eq!(asked, [0x40, 0x48, 0x100, 0x108]);
    reader.memory.data_valid.next = true;
    let answers = [false, false, true, false].map(|error| {
        reader.memory.error.next = error;
        assert!(reader.memory.data_ready.val());
        reader.tick();
        let outcome = reader.gathered.val().then(|| reader.failed.val());
        (reader.fetched_valid.val(), reader.write.val().strobe.get(), outcome)
    });
    assert_eq!(
        answers,
        [(true, 0, None), (true, 0, None), (false, 0x80, None), (false, 1, Some(true))]
    );
}

#[test]
fn a_writer_copies_a_slot_to_its_destination_and_reports_each_transfer_once_it_is_done() {
    let mut writer = reset_bench!(DmaWriter::new(&queued()));
    writer.returned.next = buffer_write(1024 * 9, 0xFF, 0x8877_6655_4433_2211);
    writer.ticks(2);
    (writer.destinations.valid.next, writer.destinations.data.next) =
        (true, transfer(9, 1, 0x26, 3));
    let purpose = Purpose { is_ring: true, name: 4.into(), entry: 0x1234.into() };
    (writer.entries.valid.next, writer.memory.ready.next) = (true, true);
    writer.entries.data.next = Transfer { purpose, ..transfer(0, 0, 0x80, 8) };
    let written = watch!(
        writer,
        12,
        writer.memory.valid.val().then(|| {
            let (port, strobe) = (&writer.memory, writer.memory.strobe.val());
            let lanes = (0..8).filter(|lane: &usize| strobe.get_bit(*lane));
            let mask: u64 = lanes.map(|lane| 0xFF << (8 * lane)).sum();
            (port.address.val().get(), port.data.val().get() & mask, port.last.val())
        }),
        (writer.destinations.valid.next, writer.entries.valid.next) = (false, false)
    );
    assert_eq!(written, [(0x80, 0x1234, true), (0x20, 0x3322 << 48, false), (0x28, 0x44, true)]);
    assert!(!writer.written_valid.val());
    writer.memory.done.next = true;
    for (is_ring, name, error) in [(true, 4, false), (false, 9, true)] {
        writer.memory.error.next = error;
        writer.tick();
        let expected = Written { is_ring, name: name.into(), error };
        assert_eq!((writer.written_valid.val(), writer.written.val()), (true, expected));
    }
}

#[test]
fn a_fetch_gets_its_slots_bytes_and_none_that_the_slot_held_before() {
    let mut buffer = reset_bench!(SendBuffer::new(&queued()));
    for word in 0..2 {
        buffer.write.next = buffer_write(1024 * 8 + 8 * word, 0xFF, u64::MAX);
        buffer.ticks(2);
    }
    (buffer.source_valid.next, buffer.source.next) = (true, transfer(8, 6, 0, 3));
    (buffer.first_operand.next, buffer.second_operand.next) = (5.into(), 6.into());
    buffer.tick();
    buffer.fetch.data_ready.next = true;
    let answers = [(8, 0), (8, 1), (15, 0), (15, 1)].map(|(tag, offset): (usize, usize)| {
        (buffer.fetch.tag.next, buffer.fetch.offset.next) = (tag.into(), offset.into());
        buffer.fetch.valid.next = true;
        buffer.tick();
        buffer.fetch.valid.next = false;
        buffer.ticks(2);
        buffer.fetch.data_valid.val().then(|| buffer.fetch.data.val().get())
    });
    assert_eq!(answers, [0xFFFF << 48, 0xFF, 5, 6].map(Some));
}

#[test]
fn a_slot_is_copied_only_after_its_command_has_completed_ok() {
    let mut results = reset_bench!(Results::new(&queued()));
    for tag in [8, 9] {
        let request = Request { tag: tag.into(), ..Request::default() };
        let destination = transfer(tag, 0, 0x100 * tag, 8);
        results.segment.next =
            Segment { request, destination, has_destination: true, ..Segment::default() };
        results.segment_valid.next = true;
        results.tick();
    }
    (results.segment_valid.next, results.rdata.valid.next) = (false, true);
    (results.rdata.offset.next, results.rdata.strobe.next) = (129.into(), 3.into());
    for (tag, strobe) in [(7, 0), (15, 0), (9, 3)] {
        results.rdata.tag.next = tag.into();
        results.tick();
        assert_eq!(results.returned.val().strobe, strobe);
    }
    assert_eq!(results.returned.val().position, 1024 * 9 + 8);

    (results.destinations.ready.next, results.endings.ready.next) = (true, true);
    let mut complete = |tag: usize, status| {
        (results.done.valid.next, results.done.tag.next) = (true, tag.into());
        results.done.status.next = status;
        let copies =
            |it: &Results| it.destinations.valid.val().then(|| Ok(it.destinations.data.val()));
        let ends = |it: &Results| it.endings.valid.val().then(|| Err(it.endings.data.val().status));
        watch!(results, 8, copies(&results).or(ends(&results)), results.done.valid.next = false)
    };
    assert_eq!(complete(7, Status::Ok), []);
    assert_eq!(complete(8, Status::Unknown), [Err(Status::Unknown)]);
    assert_eq!(complete(9, Status::Ok), [Ok(transfer(9, 0, 0x900, 8))]);
}

#[test]
fn a_short_command_keeps_its_result_and_ignores_a_start_while_it_is_busy() {
    let mut short = reset_bench!(ShortCommand::new(&queued()));
    (short.registers.op.next, short.registers.length.next) = (Operation::Swap, 4.into());
    (short.registers.start.next, short.request.ready.next) = (true, true);
    let requests =
        watch!(short, 5, short.request.valid.val().then(|| short.request.data.val().tag));
    assert!(requests == [15] && short.registers.has_overrun.val());
    (short.registers.start.next, short.rdata.valid.next) = (false, true);
    for (tag, strobe, data) in [(15, 3, 0xAAAA_1122), (15, 12, 0x3344_AAAA), (14, 15, 0)] {
        (short.rdata.tag.next, short.rdata.strobe.next) = (tag.into(), strobe.into());
        short.rdata.data.next = data.into();
        short.tick();
    }
    assert!(short.registers.is_busy.val());
    (short.done.valid.next, short.done.tag.next) = (true, 15.into());
    short.tick();
    assert!(short.has_ended.val() && !short.registers.is_busy.val());
    assert_eq!(short.registers.result.val(), 0x3344_1122);
}
