//! A lane that can't be up, or is no longer: what the frames pay, and what the status says.

use super::greeting::assert_works;
use super::rig::*;
use edm_hdl::Config;
use edm_hdl::wire::LaneDownReason::{self, *};
use edm_testbench::clause49::*;
use edm_testbench::seeded;

/// `docs/design/link.md` gives this many cycles to notice a change that breaks no signal.
const NOTICE: usize = 8_192;

fn reason(end: &End) -> LaneDownReason {
    end.phy.pins.lane_down_reason.val()
}

/// Frames that leave no idle word between them, and last so many cycles.
fn tight_frames(cycles: usize) -> Vec<Vec<u8>> {
    let mut random = seeded(1);
    (0..cycles / 11).map(|_| random_frame(&mut random, 75)).collect()
}

#[test]
fn a_stock_peer_that_takes_the_place_of_ours_with_no_loss_of_lock_gets_plain_ethernet() {
    let mut link = Link::up_with(&Config::preset("drop-in").unwrap(), 0);
    let (end, mut stock) = (&mut link.a, Scrambler::default());
    end.play(&mut stock, &[Block::IDLE; NOTICE - 1024 - 200]);
    assert_eq!(reason(end), Up);
    end.play(&mut stock, &[Block::IDLE; 1024 + 200]);
    assert_eq!((reason(end), end.seen.flaps), (NoGreeting, 0));

    end.seen = Record::default();
    let load = end.load(&mut seeded(2), 10, 10);
    end.play(&mut stock, &transmit(&frame_words(&load.frames, 0, 12)));
    end.play(&mut stock, &[Block::IDLE; 600]);
    let at_stock = receive(&end.seen.wire[1..]);
    assert!(end.is_drained() && !at_stock.as_flattened().contains(&ERROR));
    assert_eq!((frames_in(&at_stock), end.seen.frames()), (good(&load.frames), good(&load.frames)));
}

#[test]
fn a_peer_of_the_first_version_is_named_and_is_sent_no_memory_block() {
    let (mut end, mut peer) = End::facing_stock(&Config::default());
    assert_eq!(reason(&end), NoGreeting);
    end.play(&mut peer, &[Block::control(greeting(3, false).payload ^ 0x3 << 28)]);
    end.play(&mut peer, &[Block::IDLE; 100]);
    assert!(reason(&end) == Version && end.has_link() && !end.seen.wire.iter().any(is_memory));
    (0..40).for_each(|_| end.step(Block::default()));
    assert_eq!(reason(&end), NoLink);
}

#[test]
fn a_lane_stays_up_under_frames_that_leave_no_room_for_a_keepalive() {
    // The far end is asked for one only by an end that sends memory traffic, at every fourth tick.
    for (shorts, asked) in [(0, 0..=0), (20, 2..=3)] {
        let (mut link, frames) = (Link::up(0), tight_frames(NOTICE + 2_000));
        link.a.words.extend(frame_words(&frames, 4, 12));
        let short = Some(random_short(&mut seeded(3)));
        link.b.shorts.extend((0..500 * shorts).map(|cycle| short.filter(|_| cycle % 500 == 0)));
        link.drain();
        let last = link.a.seen.wire.iter().rposition(|block| block.header == DATA_HEADER).unwrap();
        let answers = link.a.seen.wire[..last].iter().filter(|block| is_memory(block)).count();
        assert!(asked.contains(&answers), "{answers} answers");
        assert!(link.a.seen.stalls <= answers + link.a.seen.wire.len() / 2048);
        assert_eq!((link.b.seen.cycles_down, link.b.seen.errors()), (0, vec![]));
        assert!(link.b.seen.frames() == good(&frames) && link.b.seen.shorts.is_empty());
        assert_works(&mut link);
    }
}

#[test]
fn probes_that_are_destroyed_harm_no_frame_and_become_rare() {
    let (mut link, frames) = (Link::new(0), tight_frames(NOTICE + 1_000));
    let mut scramblers: [Scrambler; 4] = Default::default();
    let mut run = |link: &mut Link, cycles| {
        for _ in 0..cycles {
            link.step_with(|to_a, to_b| {
                for (block, pair) in [to_a, to_b].into_iter().zip(scramblers.chunks_mut(2)) {
                    let plain = pair[0].descramble(*block);
                    *block = pair[1].scramble(encode(decode(plain).unwrap_or([ERROR; 8])).unwrap());
                }
            });
        }
    };
    run(&mut link, 400);
    link.forget();
    link.a.words.extend(frame_words(&frames, 4, 12));
    run(&mut link, NOTICE + 1_100);
    assert_eq!([reason(&link.a), reason(&link.b)], [Blocked; 2]);
    assert!(link.b.seen.frames() == good(&frames));
    assert_eq!(link.b.seen.errors(), [("bad_blocks", 2)]);
    assert!(link.a.seen.stalls <= 28, "the MAC was held for {} cycles", link.a.seen.stalls);
}
