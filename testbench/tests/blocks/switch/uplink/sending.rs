//! The way out by an uplink.

use crate::switch::tiers::*;
use edm_testbench::Bench;

fn numbered(mark: usize, blocks: usize) -> Vec<Beat> {
    marked(mark, mark as u64 + 1, blocks)
}

#[test]
fn the_crosspoints_give_whole_messages_in_turn_and_stop_an_input_before_its_queue_is_full() {
    let (depth, margin) = (16, 6);
    let mut crosspoints = reset_bench!(Crosspoints::new(2, depth, margin));
    let [a, b, c, d] = [(10, 4), (20, 6 + PREFETCHED), (30, 2), (40, 3)]
        .map(|(mark, blocks)| numbered(mark, blocks));
    for (input, beats, fits) in [(0, &a, 0b11), (1, &c, 0b11), (0, &b, 0b10), (1, &d, 0b10)] {
        let drive = |it: &mut Crosspoints, beat: Option<Beat>| {
            it.inputs.push.next = (usize::from(beat.is_some()) << input).into();
            it.beats[input].next = beat.unwrap_or_default();
        };
        feed!(crosspoints, beats.clone(), |it| drive(&mut crosspoints, it), None::<()>);
        assert_eq!(crosspoints.inputs.fits.val(), fits);
    }
    // As the sender does, on a link that takes two blocks in three cycles.
    let (mut found, mut popped, mut is_busy) = (vec![], 0, false);
    for cycle in 0..2 * SETTLING {
        crosspoints.out.ready.next = cycle % 3 != 0;
        crosspoints.settle();
        let beat = moved!(crosspoints.out);
        let (is_free, is_waiting) =
            (!is_busy || beat.is_some_and(|it| it.last), crosspoints.is_waiting.val());
        (crosspoints.is_free.next, crosspoints.is_chosen.next) = (is_free, is_waiting);
        is_busy = !is_free || is_waiting;
        found.extend(beat.map(|it| (it.data, it.last)));
        popped += crosspoints.inputs.popped.val().get().count_ones() as usize;
        crosspoints.tick();
    }
    assert_eq!(found, Vec::from_iter([a, c, b, d].concat().iter().map(|it| (it.data, it.last))));
    assert_eq!((popped, crosspoints.inputs.fits.val().get()), (found.len(), 0b11));
}

/// A sender whose uplink is up, and has no credit.
fn sender() -> Bench<UplinkSender> {
    let mut sender = reset_bench!(UplinkSender::new(&leaf()));
    (sender.is_up.next, sender.out.ready.next) = (true, true);
    sender
}

/// What leaves while these beats enter by one input.
fn push(sender: &mut Bench<UplinkSender>, class: usize, input: usize, beats: &[Beat]) -> Vec<Beat> {
    let drive = |it: &mut UplinkSender, beat: Option<Beat>| {
        it.inputs[class].push.next = (usize::from(beat.is_some()) << input).into();
        let beats = if class == RELAY_CLASS { &mut it.relays } else { &mut it.chunks };
        beats[input].next = beat.unwrap_or_default();
    };
    feed!(sender, beats.iter().copied(), |it| drive(sender, it), moved!(sender.out))
}

#[test]
fn relays_go_before_chunks_and_each_class_waits_for_its_own_credit() {
    let (chunk, first, second) = (numbered(10, 5), numbered(20, 2), numbered(30, 4));
    let mut sender = sender();
    assert_eq!(push(&mut sender, CHUNK_CLASS, 0, &chunk), []);
    assert_eq!(push(&mut sender, RELAY_CLASS, 1, &first), []);
    sender.has_credit.next = 0b11.into();
    assert_eq!(push(&mut sender, RELAY_CLASS, 0, &[]), [first, chunk.clone()].concat());
    sender.has_credit.next = bit(CHUNK_CLASS);
    assert_eq!(push(&mut sender, RELAY_CLASS, 0, &second), []);
    assert_eq!(push(&mut sender, CHUNK_CLASS, 1, &chunk), chunk);
    sender.has_credit.next = bit(RELAY_CLASS);
    let counts = |it: &UplinkSender| [it.sent.val().index(), it.started.val().index()];
    let counted = watch!(sender, SETTLING, Some(counts(&sender)).filter(|it| *it != [0, 0]));
    assert_eq!(counted, [[1, 1], [1, 0], [1, 0], [1, 0]]);
}

/// The proof of the credits assumes this.
#[test]
fn after_its_last_cycle_with_credit_a_sender_shows_one_message_and_what_waited_before_the_link() {
    for (credited, stalled) in
        (1..=2 * LONGEST_CHUNK).flat_map(|it| [(it, 0), (it, it / 2)]).step_by(3)
    {
        let mut sender = sender();
        for input in [0, 1, 0, 1] {
            push(&mut sender, CHUNK_CLASS, input, &numbered(10, LONGEST_CHUNK));
        }
        for cycle in 0..credited {
            (sender.has_credit.next, sender.out.ready.next) = (0b11.into(), cycle >= stalled);
            sender.tick();
        }
        (sender.has_credit.next, sender.out.ready.next) = (0.into(), true);
        let shown = watch!(sender, SETTLING, sender.sent.val().any().then_some(())).len();
        assert!(
            (1..=LONGEST_CHUNK + UNCOUNTED_SENT - 3).contains(&shown),
            "{shown} after {credited}"
        );
    }
}

#[test]
fn an_uplink_that_is_down_throws_its_messages_away() {
    let mut sender = sender();
    push(&mut sender, CHUNK_CLASS, 0, &numbered(10, 5));
    sender.is_up.next = false;
    assert_eq!(push(&mut sender, RELAY_CLASS, 1, &numbered(20, 2)), []);
    (sender.is_up.next, sender.has_credit.next) = (true, 0b11.into());
    assert_eq!(push(&mut sender, CHUNK_CLASS, 0, &numbered(30, 3)), numbered(30, 3));
}

#[test]
fn an_uplink_is_crowded_from_above_its_threshold_until_half_of_that() {
    let mut sender = sender();
    for blocks in [LONGEST_CHUNK; USUAL_THRESHOLD] {
        push(&mut sender, CHUNK_CLASS, 0, &numbered(10, blocks));
    }
    push(&mut sender, RELAY_CLASS, 0, &numbered(10, 4));
    assert!(!sender.is_crowded.val());
    push(&mut sender, CHUNK_CLASS, 1, &numbered(10, 2));
    let held = USUAL_THRESHOLD * LONGEST_CHUNK + 2;
    for (threshold, is_crowded) in [
        (0, true),
        (2 * held - 1, true),
        (2 * held, false),
        (held, false),
        (held - 1, true),
        (4095, false),
    ] {
        sender.threshold.next = threshold.into();
        sender.ticks(SETTLING);
        assert_eq!(sender.is_crowded.val(), is_crowded, "{threshold}");
    }
}
