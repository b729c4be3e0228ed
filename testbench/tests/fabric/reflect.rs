//! What reflect costs, and ranges that are pending side by side.

use crate::support::*;
use edm_sim::Status::*;
use edm_sim::{Cabled, Command, Event, Fabric, Fault, Op, Row, Scenario, Taps, UserPort, Verdict};

#[test]
fn a_64_byte_write_reflect_completes_at_most_24_cycles_after_a_write() {
    let [plain, reflected] = [Op::Write, Op::WriteReflect]
        .map(|op| run(&Scenario::new(2, vec![remote(op, 0x100, 64)])).operations.remove(0));
    assert_eq!((plain.status, reflected.status), (Some(Placed), Some(Committed)));
    let [plain, reflected] = [plain, reflected].map(|record| record.latency().unwrap());
    println!("{plain} and {reflected} cycles");
    assert!(reflected <= plain + 24, "{plain} and {reflected} cycles");
}

#[test]
fn a_consumer_that_takes_10_000_cycles_slows_no_read_of_its_node() {
    // Some read the guarded range itself, and some come in a burst.
    let read = |n: u64| Row::new(n as usize % 2, Op::Read, 1, 32 * (n % 16), 8 << (n % 6));
    let reads: Vec<_> = (0..40).map(|n| read(n).at(200 + n / 4 * 1000)).collect();
    let [alone, beside] = [Op::Write, Op::WriteReflect].map(|op| {
        let mut scenario = quick([vec![remote(op, 0x100, 64)], reads.clone()].concat());
        scenario.consume_delay = 10_000;
        run(&scenario).operations
    });
    assert_eq!(beside[0].status, Some(Committed));
    assert!(beside[0].latency() > Some(10_000) && beside[0].completed > beside[40].completed);
    assert_eq!(alone[1..], beside[1..]);
}

#[test]
fn pending_ranges_are_answered_in_any_order_and_each_writer_hears_its_own_verdict() {
    let mut scenario = impatient(2, vec![]);
    scenario.verdict = Verdict::Silent;
    let mut fabric = Cabled::new(&scenario, Taps::default()).unwrap();
    let (mut events, mut sent, mut ids) = (vec![], 0, vec![]);
    let (mut refusals, mut expired, mut completed) = (vec![], vec![], vec![]);
    for cycle in 0..TIMEOUT / 4 + 200 {
        if sent < 4 && cycle % 10 == 0 {
            let row = Row::new(sent % 2, Op::WriteReflect, 1, 16 * sent as u64, 16);
            fabric.offer(row.node, Command::new(sent, &row));
            sent += 1;
        }
        // The second answer to the first range, and the late one to the third, must count for nothing.
        let script =
            [(150, 3, true), (160, 0, false), (170, 0, true), (180, 1, true), (650, 2, true)];
        for (_, tag, commit) in script.into_iter().filter(|(at, ..)| *at == cycle) {
            let (_, id) = ids.iter().find(|(offered, _)| *offered == tag).expect("it was offered");
            fabric.answer(1, *id, commit);
        }
        fabric.step(&mut events).unwrap();
        for event in events.drain(..) {
            match event {
                Event::Offered { tag, id, .. } => ids.push((tag, id)),
                Event::Answered { refused, .. } => refusals.push(refused),
                Event::Expired { id, .. } => expired.push((2, id)),
                Event::Completed { node, tag, status } => completed.push((node, tag, status)),
                _ => {}
            }
        }
    }
    assert_eq!(
        completed,
        [(1, 3, Committed), (0, 0, Rejected), (1, 1, Committed), (0, 2, Unknown)]
    );
    assert_eq!(refusals, [false, false, true, false, true]);
    assert!(expired.len() == 1 && ids.contains(&expired[0]), "{expired:?}");
    let counted =
        ["commits", "rejects", "expiries", "timeouts"].map(|name| fabric.counters()[name]);
    assert_eq!(counted, [2, 1, 1, 0]);
}

#[test]
fn a_guard_that_a_stalled_read_back_kept_fails_the_write_that_it_leaves_in_the_middle_of() {
    let later = TIMEOUT + 300;
    let rows = [remote(Op::WriteReflect, 0, 8), remote(Op::Write, 0, 512).at(later)];
    let mut scenario = impatient(2, in_turn(rows));
    let cycles = 0..later + 80;
    scenario.faults.push(Fault::Stall { node: 1, port: UserPort::MemoryRead, cycles });
    let report = run(&scenario);
    assert_eq!(statuses(&report), [Unknown, Failed]);
    assert_eq!(report.counters["busy"], 1);
}
