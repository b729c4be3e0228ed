//! The known limit of flow control: a memory that stalls through an outage can leave its node with no room
//! for what is sent again. `docs/design/credits.md` describes it.

use crate::support::*;
use edm_sim::{
    Cabled, Command, Core, Event, Fabric, Fault, Op, Row, Scenario, Status, Taps, UserPort,
};

fn stalled(port: UserPort, rows: Vec<Row>) -> Scenario {
    let mut scenario = quick(rows);
    scenario.faults.push(Fault::Stall { node: 0, port, cycles: 0..3000 });
    scenario
}

/// The far node fills node 0's room, and node 0's write to itself takes the one place that is kept for that.
fn repeated_write_to_itself() -> Scenario {
    let rows =
        vec![Row::new(1, Op::Write, 0, 0x1000, 4096), Row::new(0, Op::Write, 0, 0, 64).at(400)];
    let mut scenario = stalled(UserPort::MemoryWrite, rows);
    scenario.direct = true;
    scenario.cut_cable((0, 0), 1000..1100);
    scenario
}

/// Node 0's window is full of requests that the switch then forgets.
fn repeated_read() -> Scenario {
    let mut scenario = stalled(UserPort::MemoryRead, vec![Row::new(1, Op::Read, 0, 0, 4096)]);
    scenario.faults.push(Fault::Reset { core: Core::Switch, cycle: 1000, loses_power: false });
    scenario
}

/// The events of a run without the scoreboard, and its statuses.
fn unchecked(scenario: &Scenario) -> (Vec<Event>, Vec<Status>) {
    let (mut fabric, mut events) = (Cabled::new(scenario, Taps::default()).unwrap(), vec![]);
    for cycle in 0..12_000 {
        for row in scenario.rows.iter().filter(|row| row.cycle == cycle) {
            fabric.offer(row.node, Command::new(0, row));
        }
        fabric.step(&mut events).unwrap();
    }
    let status = |event: &Event| match event {
        Event::Completed { status, .. } => Some(*status),
        _ => None,
    };
    let statuses = events.iter().filter_map(status).collect();
    (events, statuses)
}

#[test]
#[ignore = "the node drops what is sent again; see Limits in docs/design/credits.md"]
fn what_is_sent_again_waits_for_room() {
    run(&repeated_write_to_itself());
    run(&repeated_read());
}

#[test]
fn a_write_that_finds_no_room_still_lands_once() {
    let (events, statuses) = unchecked(&repeated_write_to_itself());
    let address = |event| match event {
        Event::Written { address, strobe: 0xFF, .. } => Some(address),
        _ => None,
    };
    let mut written: Vec<_> = events.into_iter().filter_map(address).collect();
    written.sort_unstable();
    assert_eq!(written, (0..64).chain(0x1000..0x2000).step_by(8).collect::<Vec<_>>());
    assert_eq!(statuses, [Status::Placed; 2]);
}

#[test]
fn a_read_that_finds_no_room_still_returns_every_word() {
    let (events, statuses) = unchecked(&repeated_read());
    for word in 0..512 {
        assert!(
            events.iter().any(|it| matches!(it, Event::Returned { offset, .. } if *offset == word))
        );
    }
    assert_eq!(statuses, [Status::Ok]);
}
