//! The ingress, and its parts.

use crate::switch::support::*;
use edm_hdl::prelude::*;
use edm_hdl::switch::inner::*;
use edm_hdl::wire::{Beat, CreditArgument, Opcode, Start};
use edm_hdl::{Config, Pipeline};
use edm_testbench::Bench;

/// Without the parser's register, so that a block and its verdict come in one cycle.
fn shallow() -> Config {
    config(|it| it.pipeline = Pipeline::Shallow)
}

fn window(grants: usize) -> CreditArgument {
    CreditArgument { window: grants.into(), ..0.into() }
}

#[test]
fn a_chunk_is_accepted_once_and_only_as_it_was_granted() {
    let mut table = reset_bench!(GrantTable::new(&shallow()));
    (table.link_up.next, table.credit_valid.next, table.credit.next) = (true, true, window(2));
    (table.grant.next, table.is_write.next) = (bit(2), true);
    table.ticks(2);
    table.grant.next = 0.into();
    table.tick();
    assert!(!table.has_room.val());
    let good = start(Opcode::Write, 2, 1, 33);
    for (chunk, is_accepted) in [
        (Start { ticket: 2.into(), ..good }, false),
        (Start { ticket: 9.into(), ..good }, false),
        (Start { node: 6.into(), ..good }, false),
        (Start { opcode: Opcode::Response, ..good }, false),
        (Start { blocks: 34.into(), ..good }, false),
        (good, true),
        (good, false),
    ] {
        (table.starts.next, table.start.next, table.ticket.next) = (true, chunk, chunk.ticket);
        table.settle();
        assert_eq!((table.accepted.val(), table.dropped.val()), (is_accepted, !is_accepted));
        table.tick();
    }
    assert!(table.head.is_awaited.val() && table.head.is_overtaken.val());
    table.head.discard.next = true;
    table.tick();
    table.head.discard.next = false;
    table.tick();
    assert!(table.has_room.val() && table.head.is_latest.val() && !table.head.is_awaited.val());
}

/// A tracker whose head is a write for port 2, with the place 3.
fn tracker() -> Bench<HeadTracker> {
    let mut tracker = reset_bench!(HeadTracker::new(&Config::default()));
    (tracker.is_granted.next, tracker.order.place.next) = (true, 3.into());
    tracker.head.grant.next = Granted { destination: 2.into(), is_write: true, ..0.into() };
    (tracker.head.exists.next, tracker.head.is_awaited.next) = (true, true);
    (tracker.is_idle.next, tracker.may_refund.next) = (true, true);
    tracker.ticks(5);
    tracker
}

#[test]
fn a_head_is_expected_in_its_turn_and_offered_from_then_once_its_chunk_has_come() {
    for (serving, has_come, outputs) in [
        (2, false, [0, 0, 0]),
        (2, true, [0, 0, 4]),
        (3, false, [4, 0, 0]),
        (3, true, [4, 4, 0]),
        (9, true, [0, 4, 0]),
    ] {
        let mut tracker = tracker();
        (tracker.order.serving.next, tracker.head.is_awaited.next) = (serving.into(), !has_come);
        tracker.ticks(3);
        let seen =
            [tracker.expected.val(), tracker.offer.val().destination, tracker.order.waiting.val()];
        assert_eq!(seen.map(Word::get), outputs);
    }
}

#[test]
fn a_lost_head_is_discarded_in_its_turn_and_its_room_refunded() {
    let mut tracker = tracker();
    tracker.head.is_overtaken.next = true;
    tracker.ticks(8);
    assert!(tracker.head.condemned.val() && !tracker.head.discard.val());
    tracker.order.serving.next = 3.into();
    tracker.ticks(2);
    assert!(tracker.head.discard.val());
    tracker.tick();
    assert!(tracker.refund.val() == 4 && tracker.order.advance.val() == 4);
}

#[test]
fn a_withdrawn_write_waits_while_its_target_is_overdrawn() {
    let mut tracker = tracker();
    (tracker.order.serving.next, tracker.head.is_awaited.next) = (4.into(), false);
    (tracker.withdrawn.next, tracker.overdrawn.next) = (true, bit(2));
    tracker.tick();
    tracker.withdrawn.next = false;
    for (overdrawn, offered) in [(4, 0), (0, 4)] {
        tracker.overdrawn.next = overdrawn.into();
        tracker.ticks(5);
        assert_eq!(tracker.offer.val().destination, offered);
    }
}

#[test]
fn the_longest_chunk_and_the_longest_eager_write_share_no_cell() {
    for (chunk_bytes, window, eager_slots) in [(256, 8, 4), (64, 1, 3), (128, 3, 1)] {
        let config = config(|it| {
            (it.chunk_bytes, it.window, it.eager_slots) = (chunk_bytes, window, eager_slots);
            (it.max_length, it.direct) = (1024, false);
        });
        let mut buffer = reset_bench!(IngressBuffer::new(&config));
        let slot = |is_eager, index: usize| Slot { is_eager, index: index.into() };
        let granted = (0..window).map(|index| (slot(false, index), chunk_bytes / 8 + 3));
        let slots: Vec<_> =
            granted.chain((0..eager_slots).map(|index| (slot(true, index), 12))).collect();
        let cell = |slot: Slot, offset: usize| (slot.pack() as usize) << 32 | offset;
        (buffer.beat_valid.next, buffer.port_number.next) = (true, 3.into());
        for &(slot, blocks) in &slots {
            for offset in 0..blocks {
                (buffer.starts.next, buffer.slot.next) = (offset == 0, slot);
                buffer.beat.next = word(cell(slot, offset), offset + 1 == blocks);
                buffer.tick();
            }
        }
        (buffer.beat_valid.next, buffer.reader.read.next) = (false, true);
        for (slot, blocks) in slots {
            for offset in 0..blocks {
                (buffer.reader.slot.next, buffer.reader.offset.next) = (slot, offset.into());
                buffer.tick();
                let source = if offset == 0 { 3 << 11 } else { 0 };
                assert_eq!(buffer.data.val(), cell(slot, offset) | source);
                assert_eq!(buffer.reader.latest.val(), blocks - 1);
            }
        }
    }
}

#[test]
fn an_eager_write_asks_first_but_displaces_no_request_that_stands() {
    let mut arbiter = reset_bench!(InputArbiter::new(&Config::default()));
    arbiter.granted.next = Offer { destination: bit(1), is_write: false };
    arbiter.tick();
    let eager = &mut arbiter.eager[0];
    (eager.ready.next, eager.index.next, eager.destination.next) = (0b100.into(), 2.into(), bit(3));
    let mut requests = vec![];
    for cycle in 0..7 {
        arbiter.started.next = cycle == 1;
        if cycle == 5 {
            arbiter.eager[0].ready.next = 0.into();
        }
        arbiter.tick();
        requests.push(arbiter.request.val().get());
    }
    assert_eq!(requests, [2, 0, 0, 8, 8, 0, 2]);
}

#[test]
fn the_reader_follows_a_chunk_as_it_arrives_and_withdraws_it_only_if_others_wait() {
    let mut reader = reset_bench!(IngressReader::new(&Config::default()));
    (reader.crossbar.has_space.next, reader.crossbar.starts.next) = (true, true);
    reader.tick();
    (reader.crossbar.starts.next, reader.is_stalled.next) = (false, true);
    assert!(reader.started.val() && reader.crossbar.moves.val());
    reader.ticks(5);
    assert!(!reader.crossbar.moves.val() && !reader.crossbar.is_free.val());
    reader.crossbar.is_contended.next = true;
    reader.tick();
    assert!(reader.withdrawn.val() && reader.crossbar.ends.val());
    assert!(reader.crossbar.kind.val().is_withdrawn);
    reader.tick();
    assert!(reader.is_idle.val() && !reader.left.val());
}

/// An ingress, and a crossbar that connects it whenever it asks.
struct Rig {
    ingress: Bench<Ingress>,
    is_connected: bool,
    /// What has crossed. A withdrawn chunk ends in a zero.
    crossed: Vec<u64>,
}

impl Rig {
    fn cycle(&mut self, beat: Option<Beat>) {
        let ingress = &mut self.ingress;
        ingress.parsed.next = parsed(|it| it.class.chunk = beat.is_some());
        (ingress.rx_beat.next, ingress.beat.next) =
            (beat.unwrap_or_default(), beat.unwrap_or_default());
        ingress.crossbar.starts.next = !self.is_connected && ingress.crossbar.request.val().any();
        ingress.settle();
        let crossbar = &ingress.crossbar;
        let (moves, is_zero) =
            (self.is_connected && crossbar.moves.val(), crossbar.kind.val().is_withdrawn);
        self.is_connected = crossbar.starts.next || (self.is_connected && !crossbar.ends.val());
        ingress.tick();
        self.crossed
            .extend(moves.then(|| if is_zero { 0 } else { ingress.data.val().get() & 0xFF }));
    }

    fn send(&mut self, beats: &[Beat]) -> Vec<u64> {
        beats.iter().for_each(|beat| self.cycle(Some(*beat)));
        (0..20).for_each(|_| self.cycle(None));
        std::mem::take(&mut self.crossed)
    }
}

#[test]
fn a_chunk_that_stalls_is_withdrawn_and_crosses_again_when_it_is_whole() {
    let mut ingress = reset_bench!(Ingress::new(&shallow()));
    (ingress.link_up.next, ingress.credit_valid.next, ingress.credit.next) =
        (true, true, window(1));
    (ingress.crossbar.has_space.next, ingress.crossbar.is_contended.next) = (true, true);
    (ingress.room.grant.next, ingress.room.is_write.next) = (bit(2), true);
    ingress.tick();
    ingress.room.grant.next = 0.into();
    let mut rig = Rig { ingress, is_connected: false, crossed: vec![] };
    let opening = first(Start { block_type: 1.into(), ..start(Opcode::Write, 2, 0, 2) });
    assert_eq!(rig.send(&[opening, word(2, false)]), [1, 2]);
    rig.ingress.is_stalled.next = true;
    assert_eq!(rig.send(&[]), [0]);
    assert!(rig.send(&[word(3, false)]).is_empty());
    assert_eq!(rig.send(&[word(4, true)]), [1, 2, 3, 4]);
    rig.ingress.is_stalled.next = false;
    rig.ingress.tick();
    assert!(rig.ingress.room.has_room.val());
}
