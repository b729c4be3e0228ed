//! What is shared with the scheduler: room, and the time of a cable.

use super::*;
use edm_testbench::Bench;

const DELAYS: ClaimDelays = ClaimDelays { least: 2, settle: 3, lag: 4 };

/// Takes whatever it may for so many cycles. Gives the cycles of the takes, and those in which the rival saw room.
fn claim(claim: &mut Bench<Claim>, cycles: usize) -> [Vec<usize>; 2] {
    let mut found: [Vec<usize>; 2] = Default::default();
    for cycle in 0..cycles {
        claim.settle();
        claim.takes.next = claim.may_take.val();
        assert!(claim.holds.val() || !claim.may_take.val());
        found[0].extend(claim.may_take.val().then_some(cycle));
        found[1].extend((!claim.holds.val()).then_some(cycle));
        claim.tick();
    }
    found
}

#[test]
fn a_claim_hides_the_room_and_waits_until_the_rival_and_its_own_last_take_have_settled() {
    let mut it = reset_bench!(Claim::new(DELAYS));
    (it.wants.next, it.has_room.next) = (true, true);
    let [takes, shown] = claim(&mut it, 20);
    assert_eq!((takes[0], shown), (1 + DELAYS.least, vec![0]));
    assert!(takes.len() > 2 && takes.is_sorted_by(|a, b| b - a > DELAYS.lag), "{takes:?}");
    for (has_room, is_active) in [(false, false), (true, true)] {
        (it.has_room.next, it.rival_is_active.next) = (has_room, is_active);
        assert!(claim(&mut it, 20)[0].is_empty());
    }
    it.rival_is_active.next = false;
    assert_eq!(claim(&mut it, 20)[0][0], DELAYS.settle);
}

#[test]
fn a_rival_that_wants_room_too_sees_it_between_any_two_takes() {
    let mut it = reset_bench!(Claim::new(DELAYS));
    (it.wants.next, it.has_room.next, it.rival_wants.next) = (true, true, true);
    let [takes, shown] = claim(&mut it, 80);
    assert!(takes.len() > 3);
    for pair in takes.windows(2) {
        assert!(shown.iter().filter(|cycle| (pair[0]..pair[1]).contains(cycle)).count() >= 8);
    }
}

/// The places that are promised and given back while `event` is given one cycle.
fn account(reserve: &mut Bench<RoomReserve>, event: fn(&mut RoomReserve, bool)) -> [usize; 2] {
    let look = |it: &RoomReserve| [it.credits.promise.val(), it.credits.refund.val()];
    let cycles = feed!(reserve, [()], |it| event(reserve, it.is_some()), Some(look(reserve)));
    [0, 1].map(|at| cycles.iter().filter(|it| it[at]).count())
}

#[test]
fn one_place_is_kept_promised_for_a_waiting_write_and_each_unused_one_is_given_back() {
    let mut reserve = reset_bench!(RoomReserve::new());
    reserve.wants.next = true;
    assert_eq!((account(&mut reserve, |_, _| {}), reserve.has_place.val()), ([0, 0], false));
    reserve.credits.has_room.next = true;
    assert_eq!((account(&mut reserve, |_, _| {}), reserve.has_place.val()), ([1, 0], true));
    assert!(reserve.allocator.has_room.val());
    assert_eq!(account(&mut reserve, |it, now| it.uses.next = now), [1, 0]);
    assert_eq!(account(&mut reserve, |it, now| it.allocator.promise.next = now), [1, 0]);
    assert_eq!(account(&mut reserve, |it, now| it.gives_back.next = now), [0, 1]);
    // No refund is lost beside the allocator's own, in whichever cycle those come.
    for later in 0..4 {
        let drive = |it: &mut RoomReserve, cycle| {
            (it.gives_back.next, it.allocator.refund.next) =
                (cycle == Some(0), cycle == Some(later));
        };
        let refunds = feed!(
            reserve,
            0..4,
            |it| drive(&mut reserve, it),
            reserve.credits.refund.val().then_some(())
        );
        assert_eq!(refunds.len(), 2);
    }
    reserve.wants.next = false;
    assert_eq!((account(&mut reserve, |_, _| {}), reserve.has_place.val()), ([0, 1], false));
}

#[test]
fn only_the_blocks_of_a_chunk_for_another_leaf_count_as_that() {
    let mut cable = bench!(CableUse::default());
    let (chunk, reply) = (parsed(|it| it.class.chunk = true), parsed(|it| it.class.reply = true));
    let (start, rest) = (first(Start::default()), word(0, false));
    let (local, remote) = (demand(0, 1, 0), remote_demand(0, 0));
    for (parsed, beat, demand, used) in [
        (chunk, start, remote, (true, false)),
        (reply, rest, local, (false, true)),
        (Parsed::default(), rest, local, (false, false)),
        (chunk, rest, local, (true, false)),
        (chunk, start, local, (false, true)),
        (chunk, rest, remote, (false, true)),
    ] {
        (cable.parsed.next, cable.beat.next, cable.demand.next) = (parsed, beat, demand);
        cable.tick();
        assert_eq!((cable.is_remote.val(), cable.is_other.val()), used);
    }
}
