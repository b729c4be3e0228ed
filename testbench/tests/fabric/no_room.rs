//! A memory that stalls through an outage keeps what it was sent before. What is sent again must wait for room,
//! and the scoreboard fails a run in which a node drops it.

use crate::support::*;
use edm_sim::{Core, Fault, Op, Row, Scenario, Status, UserPort};

const OPERATIONS: [(Op, UserPort, Status); 2] = [
    (Op::Write, UserPort::MemoryWrite, Status::Placed),
    (Op::Read, UserPort::MemoryRead, Status::Ok),
];

/// Node 1 fills the room of node 0, whose memory stands still.
fn filled(op: Op, port: UserPort) -> Scenario {
    let mut scenario = quick(vec![Row::new(1, op, 0, 0x1000, 4096)]);
    scenario.faults.push(Fault::Stall { node: 0, port, cycles: 0..3000 });
    scenario
}

fn statuses(scenario: &Scenario) -> Vec<Status> {
    run(scenario).operations.iter().filter_map(|record| record.status).collect()
}

#[test]
fn a_switch_that_has_forgotten_its_grants_waits_for_room() {
    for (op, port, status) in OPERATIONS {
        let mut scenario = filled(op, port);
        scenario.faults.push(Fault::Reset { core: Core::Switch, cycle: 1000, loses_power: false });
        assert_eq!(statuses(&scenario), [status]);

        let mut scenario = filled(op, port);
        scenario.cut_cable((0, 0), 1000..2000);
        assert_eq!(statuses(&scenario), [status]);
    }
}

#[test]
fn with_no_switch_a_repeat_to_the_node_itself_waits_for_its_one_place() {
    for (op, port, status) in OPERATIONS {
        let mut scenario = filled(op, port);
        scenario.rows.push(Row::new(0, op, 0, 0, 64).at(400));
        scenario.direct = true;
        scenario.cut_cable((0, 0), 1000..1100);
        assert_eq!(statuses(&scenario), [status; 2]);
    }
}
