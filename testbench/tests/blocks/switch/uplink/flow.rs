//! An uplink's credits.

use crate::switch::tiers::*;
use edm_testbench::Bench;

/// Of [`leaf`]'s 128 blocks.
const ROOM: usize = 128 - UNCOUNTED_HELD;

fn credit(is_data: bool, is_report: bool, count: usize) -> Short {
    let credit = UplinkCredit { kind: Kind::Credit, is_data, is_report, ..0.into() };
    Short::unpack(UplinkCredit { count: (count % 2048).into(), ..credit }.pack())
}

/// The chunks' credits, on a link that has just come up.
fn credits() -> Bench<UplinkCredits> {
    let mut end = reset_bench!(UplinkCredits::new(&leaf(), CHUNK_CLASS));
    (end.link_up.next, end.out.ready.next) = (true, true);
    assert_eq!(hear(&mut end, []), [credit(true, true, 0)]);
    end
}

fn hear<const N: usize>(end: &mut Bench<UplinkCredits>, shorts: [Short; N]) -> Vec<Short> {
    feed!(
        end,
        shorts,
        |it| (end.short_valid.next, end.short.next) = (it.is_some(), it.unwrap_or_default()),
        moved!(end.out)
    )
}

#[test]
fn a_sender_has_credit_while_its_longest_message_fits_and_forgets_it_with_the_link() {
    let mut end = credits();
    let needed = LONGEST_CHUNK + UNCOUNTED_SENT;
    hear(&mut end, [credit(false, false, 100)]);
    assert!(!end.is_known.val() && !end.has_credit.val(), "that was for relays");
    hear(&mut end, [credit(true, false, needed + 5)]);
    for (blocks, has_credit) in [(5, true), (1, false)] {
        feed!(end, 0..blocks, |it| end.sent.next = it.is_some(), None::<()>);
        assert_eq!(end.has_credit.val(), has_credit);
    }
    let reports = feed!(end, [()], |it| end.refresh.next = it.is_some(), moved!(end.out));
    assert_eq!(reports, [credit(true, true, 6)]);
    for (limit, has_credit) in [(5, false), (100, true)] {
        hear(&mut end, [credit(true, false, limit)]);
        assert_eq!(end.has_credit.val(), has_credit);
    }
    feed!(end, [()], |it| end.link_up.next = it.is_none(), None::<()>);
    assert!(!end.is_known.val() && !end.has_credit.val());
}

#[test]
fn a_receiver_answers_each_report_and_gives_room_back_a_quarter_at_a_time() {
    let mut end = credits();
    let receive = |end: &mut Bench<UplinkCredits>, blocks: usize| {
        feed!(end, 0..blocks, |it| end.received.next = it.is_some(), moved!(end.out))
    };
    assert_eq!(receive(&mut end, 40), [], "no report has come");
    end.held.next = 50.into();
    assert_eq!(hear(&mut end, [credit(true, true, 2000)]), [credit(true, false, 2000 + ROOM - 50)]);
    assert_eq!(receive(&mut end, 20), []);
    end.held.next = 39.into();
    assert_eq!(hear(&mut end, []), []);
    end.held.next = 38.into();
    assert_eq!(hear(&mut end, []), [credit(true, false, 2020 + ROOM - 38)]);
    // Five blocks were lost.
    assert_eq!(hear(&mut end, [credit(true, true, 2025)]), [credit(true, false, 2025 + ROOM - 38)]);
}

#[test]
fn the_occupancy_follows_every_queue_two_cycles_later() {
    let mut occupancy = reset_bench!(Occupancy::new(3, 64));
    let (mut held, mut before) = (0, 0);
    // Every pair of masks, in an order that never takes out more than came in.
    for (entering, leaving) in
        (0..8_usize).rev().flat_map(|it| (0..8_usize).map(move |out| (it, out)))
    {
        (occupancy.entering.next, occupancy.leaving.next) = (entering.into(), leaving.into());
        occupancy.tick();
        assert_eq!(occupancy.blocks.val(), before);
        held = held + entering.count_ones() - leaving.count_ones();
        before = held as usize;
    }
}
