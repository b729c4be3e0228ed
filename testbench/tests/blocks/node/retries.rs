//! The retry engine, with one write of ten chunks under way.

use edm_hdl::Config;
use edm_hdl::node::inner::*;
use edm_hdl::prelude::*;
use edm_hdl::wire::{Generation, Opcode, Status};
use edm_testbench::Bench;

const TAG: usize = 3;
const NODE: usize = 5;
/// Long enough for a visit to every tag and a new round.
const PERIOD: usize = 80;

fn generation(round: usize) -> Word<7> {
    Generation { round: round.into(), epoch: 1.into() }.into()
}

fn open_path(epoch: usize) -> PathUpdate {
    let path = Path { is_open: true, is_up: true, epoch: epoch.into(), ..0.into() };
    PathUpdate { valid: true, node: NODE.into(), path }
}

/// Its first round has been sent, and answered as far as `progress` says.
fn engine(progress: Progress) -> Bench<RetryEngine> {
    let mut engine = reset_bench!(RetryEngine::new(&Config::default()));
    let (tag, last, span) = (TAG.into(), 9.into(), 319.into());
    let command = Command { opcode: Opcode::Write, node: NODE.into(), last, span, ..0.into() };
    let round = Round { last, span, generation: generation(0), ..0.into() };
    let writes = &mut engine.writes;
    (writes.command_valid.next, writes.command_tag.next, writes.command.next) =
        (true, tag, command);
    (writes.round_valid.next, writes.round_tag.next, writes.round.next) = (true, tag, round);
    (engine.paths.next, engine.link_up.next, engine.is_new.next) = (open_path(1), true, true);
    (engine.launched.next, engine.loaded.next) =
        (TagEvent { valid: true, tag }, TagEvent { valid: true, tag });
    engine.update.next = ProgressUpdate { valid: true, tag, progress };
    engine.hole_valid.next = true;
    engine.hole.next = Hole { tag, place: 0.into(), first: 2.into(), last: 4.into() };
    engine.tick();
    (engine.launched.next.valid, engine.paths.next.valid, engine.hole_valid.next) =
        (false, false, false);
    engine.held.next = (1 << TAG).into();
    engine
}

#[test]
fn a_silent_round_is_probed_twice_and_then_sent_again_from_the_chunk_that_is_due() {
    let mut engine = engine(Progress { due: 6.into(), ..0.into() });
    engine.probes.ready.next = true;
    let mut probes = 0;
    for cycle in 0..40 * PERIOD {
        engine.period.next = cycle % PERIOD == 0;
        engine.tick();
        probes += usize::from(engine.probes.valid.val());
        if engine.repairs.valid.val() {
            break;
        }
    }
    let round = engine.repairs.data.val().round;
    assert!(engine.repairs.valid.val() && round.was_sent && !round.is_parked);
    assert_eq!((probes, round.first.get(), round.last.get()), (2, 6, 9));
    assert_eq!(round.generation, generation(1));
}

#[test]
fn a_round_that_is_over_has_its_hole_filled_at_once() {
    let mut engine =
        engine(Progress { due: 10.into(), holes: 1.into(), is_over: true, ..0.into() });
    engine.ticks(PERIOD);
    let round = engine.repairs.data.val().round;
    assert!(engine.repairs.valid.val());
    assert_eq!([round.first.get(), round.last.get(), round.span.get()], [2, 4, 95]);
}

#[test]
fn a_write_whose_target_has_a_new_session_ends_unknown() {
    let mut engine = engine(Progress::default());
    engine.paths.next = open_path(2);
    engine.ticks(PERIOD);
    assert!(!engine.reports.valid.val(), "a refusal could still show that nothing was placed");
    for cycle in 0..4 * PERIOD {
        engine.period.next = cycle % PERIOD == 0;
        engine.tick();
    }
    assert!(engine.reports.valid.val() && !engine.repairs.valid.val());
    assert_eq!(engine.reports.data.val().status, Status::Unknown);
}
