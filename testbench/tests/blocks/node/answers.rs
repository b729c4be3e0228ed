//! The way out for a target's answers.

use edm_hdl::Config;
use edm_hdl::node::inner::*;
use edm_hdl::wire::{Kind, ReceiptArgument, Short, Status};
use edm_testbench::Bench;

fn ack(role: Role, status: Status, round: usize, count: usize) -> Answer {
    let argument = ReceiptArgument { status, round: round.into(), chunk: 0.into() }.into();
    let message = Short { kind: Kind::Ack, node: 3.into(), tag: 2.into(), argument };
    Answer { message, role, count: count.into(), is_last: true, ..0.into() }
}

#[test]
fn a_verdict_does_not_pass_an_acknowledgement_that_was_waiting() {
    let mut mux = reset_bench!(AnswerMux::new(4));
    // A hello has the turn, so the verdict's input would be the next.
    for (input, role) in [(1, Role::Pass), (3, Role::Chunk), (2, Role::Verdict)] {
        mux.inputs[input].valid.next = true;
        mux.inputs[input].data.next = ack(role, Status::Placed, 0, 0);
        mux.ticks(3);
    }
    mux.out.ready.next = true;
    let mut roles = vec![];
    for _ in 0..12 {
        mux.settle();
        roles.extend(mux.out.valid.val().then(|| mux.out.data.val().role));
        let taken: Vec<_> = mux.inputs.iter().map(|input| input.ready.val()).collect();
        mux.tick();
        mux.inputs
            .iter_mut()
            .zip(taken)
            .for_each(|(input, is_taken)| input.valid.next &= !is_taken);
    }
    assert_eq!(roles, [Role::Pass, Role::Chunk, Role::Verdict]);
}

/// The status and the round of each acknowledgement that the cache sends for this answer.
fn pass(cache: &mut Bench<ResponseCache>, answer: Answer) -> Vec<(Status, u64)> {
    (cache.answers.valid.next, cache.answers.data.next, cache.out.ready.next) =
        (true, answer, true);
    let mut sent = vec![];
    for _ in 0..16 {
        cache.settle();
        let (is_taken, out) = (cache.answers.ready.val(), cache.out.data.val());
        if cache.out.valid.val() && out.kind == Kind::Ack {
            let argument = ReceiptArgument::from(out.argument);
            sent.push((argument.status, argument.round.get()));
        }
        cache.tick();
        cache.answers.valid.next &= !is_taken;
    }
    sent
}

#[test]
fn the_cache_answers_a_copy_as_it_did_the_first_and_forgets_with_the_session() {
    let mut cache = reset_bench!(ResponseCache::new(&Config::default()));
    let repair = |count| ack(Role::Lookup, Status::Placed, 1, count);
    assert_eq!(pass(&mut cache, repair(0)), []);
    assert_eq!(pass(&mut cache, ack(Role::Chunk, Status::Failed, 0, 0)), [(Status::Failed, 0)]);
    assert_eq!(pass(&mut cache, repair(0)), [(Status::Failed, 1)]);
    assert_eq!(pass(&mut cache, repair(1)), [], "that is the next operation");
    pass(&mut cache, ack(Role::Forget, Status::Ok, 0, 0));
    assert_eq!(pass(&mut cache, repair(0)), []);
}
