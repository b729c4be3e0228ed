//! The way in from an uplink.

use crate::switch::tiers::*;

#[test]
fn each_block_goes_to_its_leafs_uplink_or_its_nodes_port_unless_its_message_is_too_long() {
    // For each message, its ways in a spine and in leaf 1: the uplinks or the ports of relays and of chunks.
    let messages = [
        (Opcode::Read, 3, 4, [0b10, 0], [0b10, 0]),
        (Opcode::Write, 2, LONGEST_CHUNK, [0, 0b10], [0, 0b01]),
        (Opcode::Response, 1, 3, [0, 0b01], [0, 0]),
        (Opcode::Response, 8, 3, [0, 0], [0, 0]),
        (Opcode::Read, 3, 5, [0, 0], [0, 0]),
        (Opcode::Write, 2, LONGEST_CHUNK + 1, [0, 0], [0, 0]),
    ];
    for is_spine in [true, false] {
        let mut receiver = reset_bench!(UplinkReceiver::new(&leaf()));
        receiver.is_spine.next = is_spine;
        (receiver.ids[0].next, receiver.ids[1].next) = (2.into(), 3.into());
        let mut expected = vec![];
        for (opcode, node, blocks, uplinks, ports) in messages {
            let class = if opcode == Opcode::Read { RELAY_CLASS } else { CHUNK_CLASS };
            let ways = if is_spine { [uplinks, [0, 0]] } else { [[0, 0], ports] };
            let beats = marked(envelope(opcode, node, 0, blocks - 2), 7, blocks);
            expected.extend(beats.into_iter().map(|beat| (beat, 1 << class, ways)));
        }
        let look = |it: &UplinkReceiver| {
            let Incoming { beat, relay_port, chunk_port, .. } = it.incoming.val();
            let uplinks = [it.relay_uplink.val(), it.chunk_uplink.val()].map(Word::index);
            let found = (
                beat,
                it.received.val().index(),
                [uplinks, [relay_port, chunk_port].map(Word::index)],
            );
            (found.1 != 0 || found.2 != [[0; 2]; 2]).then_some(found)
        };
        let found = feed!(
            receiver,
            expected.iter().map(|it| it.0),
            |it| (receiver.rx_beat_valid.next, receiver.rx_beat.next) =
                (it.is_some(), it.unwrap_or_default()),
            look(&receiver)
        );
        assert_eq!(found, expected);
    }
}

/// What an inbox has for port 1 after these beats.
fn queued(beats: Vec<Beat>) -> Vec<RelayWord> {
    let mut inbox = reset_bench!(Inbox::new(&leaf()));
    let incoming = |beat| Incoming { beat, relay_port: bit(1), ..0.into() };
    feed!(
        inbox,
        beats,
        |it| inbox.incoming.next = it.map(incoming).unwrap_or_default(),
        None::<()>
    );
    let level = inbox.level.val().index();
    inbox.out.ready.next = true;
    let words = watch!(inbox, SETTLING, moved!(inbox.out));
    assert_eq!(words.len(), level + PREFETCHED);
    words
}

#[test]
fn the_inbox_keeps_each_relay_whose_check_holds_and_whose_source_is_a_peer() {
    let ack = relay(short(Kind::Ack, 7, 3, 0x1_2345), 0xBEEF, 3);
    let admission = relay(short(Kind::Start, 5, 1, 0x0_4321), 0x1234, 3);
    let mut beats = [relayed(ack, &[]), relayed(admission, &[11, 12])].concat();
    // A bit of the permit, and one of the message.
    for (block, position) in [(0, 21), (1, 20)] {
        let mut damaged = relayed(admission, &[13, 14]);
        damaged[block].data = damaged[block].data ^ bit::<64>(position);
        beats.extend(damaged);
    }
    beats
        .extend([relayed(relay(short(Kind::Ack, 8, 0, 0), 0, 3), &[]), relayed(ack, &[])].concat());
    let kept =
        [relay_words(ack, &[], 1), relay_words(admission, &[11, 12], 1), relay_words(ack, &[], 1)];
    assert_eq!(queued(beats), kept.concat());
}

#[test]
fn a_request_that_is_cut_short_still_has_both_its_blocks_in_the_inbox() {
    let admission = relay(short(Kind::Start, 5, 1, 0), 9, 3);
    let ack = relay(short(Kind::Ack, 7, 3, 1), 0, 3);
    let mut beats = relayed(admission, &[11, 12]);
    beats.pop();
    beats[2].last = true;
    let words = queued([beats, relayed(ack, &[])].concat());
    assert_eq!(words[..2], relay_words(admission, &[11, 12], 1)[..2]);
    assert!(words[2].last && !words[2].first);
    assert_eq!(words[3..], relay_words(ack, &[], 1));
}
