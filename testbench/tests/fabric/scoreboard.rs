//! The scoreboard catches faults that are planted between a working fabric and it.

use crate::support::*;
use anyhow::Result;
use edm_sim::Event::{self, *};
use edm_sim::{
    Cabled, Command, End, Fabric, Failure, Frames, Op, Row, Scenario, Simulation, Status, Taps,
};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// A fabric that plays a recorded run back, so that each fault costs no simulation.
struct Playback(std::vec::IntoIter<Vec<Event>>);

impl Fabric for Playback {
    fn offer(&mut self, _: usize, _: Command) {}

    fn step(&mut self, events: &mut Vec<Event>) -> Result<()> {
        events.extend(self.0.next().unwrap_or_default());
        Ok(())
    }

    fn wind_down(&mut self) {}

    fn has_frames_to_send(&self) -> bool {
        false
    }

    fn counters(&self) -> BTreeMap<String, u64> {
        BTreeMap::new()
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Rows 1, 3 and so on to 11, under tags 0 to 5, and two frames.
fn scenario() -> Scenario {
    let rows = [
        remote(Op::Write, 0x102, 0).with_data(&[0x11; 20]),
        remote(Op::Read, 0x102, 20),
        remote(Op::Reflect, 0x102, 0).with_data(&[0x11; 20]),
        remote(Op::Reflect, 0x102, 0).with_data(&[0x22; 20]),
        Row::atomic(0, Op::FetchAdd, 1, 0x100, &[1]),
        Row::atomic(0, Op::CompareSwap, 1, 0x100, &[0, 1]),
    ];
    let mut scenario = Scenario::new(2, in_turn(rows));
    let frames = vec![vec![1; 100], vec![2; 100]];
    scenario.frames.insert(End::Node(0), Frames::Listed { from: 0, frames });
    scenario
}

fn record(scenario: &Scenario) -> Vec<Vec<Event>> {
    let mut run = Simulation::new(scenario, Cabled::new(scenario, Taps::default()).unwrap());
    std::iter::from_fn(|| run.step().unwrap().then(|| run.events().to_vec())).collect()
}

static RECORDING: LazyLock<Vec<Vec<Event>>> = LazyLock::new(|| record(&scenario()));

/// Plays the run back with each event replaced by what `change` makes of it.
fn play(scenario: &Scenario, change: impl FnMut(Event) -> Vec<Event>) -> Result<()> {
    replay(scenario, &RECORDING, change)
}

fn replay(
    scenario: &Scenario,
    recording: &[Vec<Event>],
    mut change: impl FnMut(Event) -> Vec<Event>,
) -> Result<()> {
    let cycles =
        recording.iter().map(|events| events.iter().cloned().flat_map(&mut change).collect());
    let cycles: Vec<_> = cycles.collect();
    Simulation::new(scenario, Playback(cycles.into_iter())).run()
}

#[track_caller]
fn assert_caught(words: &[&str], change: impl FnMut(Event) -> Vec<Event>) {
    assert_caught_in(&scenario(), words, change);
}

#[track_caller]
fn assert_caught_in(scenario: &Scenario, words: &[&str], change: impl FnMut(Event) -> Vec<Event>) {
    let error = play(scenario, change).expect_err("the fault went unnoticed");
    let text = error.downcast::<Failure>().unwrap().to_string();
    assert!(words.iter().all(|word| text.contains(word)), "{words:?} are not all in:\n{text}");
}

fn edit(change: impl Fn(&mut Event)) -> impl FnMut(Event) -> Vec<Event> {
    move |mut event| {
        change(&mut event);
        vec![event]
    }
}

/// Makes each event that `matches` happen so many times.
fn times(count: usize, matches: fn(&Event) -> bool) -> impl FnMut(Event) -> Vec<Event> {
    move |event| vec![event.clone(); if matches(&event) { count } else { 1 }]
}

#[test]
fn the_untouched_run_passes() {
    play(&scenario(), |event| vec![event]).unwrap();
}

#[test]
fn wrong_missing_and_stray_read_data_is_caught() {
    assert_caught(
        &["row 3, node 0's read of 20 B", "expected: 11 at 0x108", "actual:   10"],
        edit(|event| {
            if let Returned { tag: 1, offset: 1, data, .. } = event {
                *data ^= 1
            }
        }),
    );
    // What the memory held before the read was issued is stale.
    assert_caught(
        &["expected: 11 at 0x102", "actual:   00"],
        edit(|event| {
            if let Returned { tag: 1, data, .. } = event {
                *data = 0
            }
        }),
    );
    assert_caught(&["gap at 0x110"], times(0, |e| matches!(e, Returned { tag: 1, offset: 2, .. })));
    assert_caught(
        &["strobes within 11111100"],
        edit(|event| {
            if let Returned { tag: 1, strobe, .. } = event {
                *strobe = 0xFF
            }
        }),
    );
}

#[test]
fn wrong_missing_repeated_and_stray_writes_are_caught() {
    assert_caught(
        &["row 1", "expected: 11 at 0x107", "91 was written"],
        edit(|event| {
            if let Written { data, .. } = event {
                *data ^= 1 << 63
            }
        }),
    );
    assert_caught(
        &["writes within its range", "0x100"],
        edit(|event| {
            if let Written { strobe, .. } = event {
                *strobe = 0xFF
            }
        }),
    );
    assert_caught(
        &["node 0's tag 9", "no operation is in flight"],
        edit(|event| {
            if let Written { tag, .. } = event {
                *tag = 9
            }
        }),
    );
    assert_caught(
        &["no write in node 0"],
        edit(|event| {
            if let Written { node, .. } = event {
                *node = 0
            }
        }),
    );
    assert_caught(&["before `placed`"], times(0, |e| matches!(e, Written { address: 0x108, .. })));
    assert_caught(&["written once"], times(2, |e| matches!(e, Written { .. })));
}

#[test]
fn a_status_without_its_cause_is_caught() {
    use Status::*;
    let all =
        [Ok, Placed, Committed, Rejected, Mismatch, Busy, Denied, Failed, Unreachable, Unknown];
    for (row_tag, right) in [Placed, Ok, Committed, Mismatch].into_iter().enumerate() {
        for wrong in all.into_iter().chain([Reserved10]).filter(|status| *status != right) {
            let change = edit(|event| match event {
                Completed { tag, status, .. } if *tag == row_tag => *status = wrong,
                _ => {}
            });
            assert_caught(&[&format!("(tag {row_tag})"), "without its cause"], change);
        }
    }
}

#[test]
fn success_despite_a_memory_error_is_caught() {
    assert_caught(&["expected: `failed`"], |event| match event {
        Read { node, address } => vec![event, MemoryError { node, address }],
        _ => vec![event],
    });
}

#[test]
fn a_second_completion_is_caught() {
    assert_caught(&["a completion with `placed`"], times(2, |e| matches!(e, Completed { .. })));
}

#[test]
fn a_wrong_digest_and_a_verdict_without_an_answer_are_caught() {
    for wrong in [2, 3] {
        let change = edit(|event| match event {
            Returned { tag, data, .. } if *tag == wrong => *data ^= 0x1_0001,
            _ => {}
        });
        assert_caught(&[&format!("(tag {wrong})"), "expected: the digest"], change);
    }
    assert_caught(&["`committed`, without"], times(0, |e| matches!(e, Answered { .. })));
    assert_caught(
        &["an offer of its own range"],
        edit(|event| {
            if let Offered { length, .. } = event {
                *length += 1
            }
        }),
    );
}

#[test]
fn wrong_bad_repeated_and_missing_frames_are_caught() {
    assert_caught(
        &["frame 0 from node0 to switch0", "differs from byte 70"],
        edit(|event| {
            if let FrameArrived { frame: Ok(frame), .. } = event {
                frame[70] = 9
            }
        }),
    );
    assert_caught(
        &["frame 0", "a wrong FCS"],
        edit(|event| {
            if let FrameArrived { frame, .. } = event {
                *frame = Err("a wrong FCS")
            }
        }),
    );
    assert_caught(&["frame 1", "differs"], times(2, |e| matches!(e, FrameArrived { .. })));
    assert_caught(
        &["frame 0"],
        times(0, |e| matches!(e, FrameArrived { frame: Ok(f), .. } if f[0] == 1)),
    );
    assert_caught(&["frame 0", "stuck"], times(0, |e| matches!(e, FrameArrived { .. })));
}

#[test]
fn a_frame_that_finds_no_room_is_caught_unless_the_run_has_faults() {
    let drop_beside = |event| match event {
        FrameArrived { at, .. } => vec![event, FrameDropped { at }],
        _ => vec![event],
    };
    assert_caught(&["the frames to switch0", "`rx_drops`"], drop_beside);
    let mut faulty = scenario();
    faulty.faults.push(edm_sim::Fault::Drop { from: End::Node(0), cycle: 0 });
    play(&faulty, drop_beside).unwrap();
}

#[test]
fn the_watchdog_names_what_is_stuck() {
    let mut is_dead = false;
    assert_caught(
        &["row 7, node 0's reflect", "stuck", "not offered to the application"],
        |event| {
            is_dead |= matches!(event, Completed { tag: 3, .. });
            if is_dead { vec![] } else { vec![event] }
        },
    );
    assert_caught(
        &["row 1", "its command is not taken"],
        times(0, |e| !matches!(e, FrameStarted { .. } | FrameArrived { .. })),
    );
}

#[test]
fn an_atomic_that_is_divided_doubled_or_misreported_is_caught() {
    let is_sum = |event: &Event| matches!(event, Written { tag: 4, .. });
    assert_caught(
        &["row 9", "0x1111111111110001, as the memory holds 0x1111111111110000"],
        edit(|event| {
            if let Written { tag: 4, data, .. } = event {
                *data = 1
            }
        }),
    );
    assert_caught(&["one write"], times(2, is_sum));
    assert_caught(&["a write before `ok`"], times(0, is_sum));
    assert_caught(&["gap at 0x104"], times(0, |e| matches!(e, Returned { strobe: 0x30, .. })));
    for (atomic, words) in [(4, "the word that it replaced"), (5, "a word that the memory held")] {
        assert_caught(
            &[words],
            edit(|event| match event {
                Returned { tag, data, .. } if *tag == atomic => *data ^= 1 << 40,
                _ => {}
            }),
        );
    }
}

#[test]
fn what_no_region_allows_is_caught() {
    let under = |regions: &[&str]| {
        let mut scenario = scenario();
        scenario.regions = regions.iter().map(|text| text.parse().unwrap()).collect();
        scenario
    };
    for (region, words) in [
        ("node=1,base=0x103", ["row 1,", "no write, as no region allows it"]),
        ("node=1,rights=wa", ["row 3,", "no data, as no region allows it"]),
        ("node=1,rights=rw", ["row 9,", "no region allows it"]),
    ] {
        assert_caught_in(&under(&[region]), &words, |event| vec![event]);
    }
    // A write may outlast its rights only until the change has settled.
    let revoked = under(&["node=1", "node=1,slot=0,cycle=1,rights=none"]);
    for (is_settled, row) in [(true, "row 1,"), (false, "row 3,")] {
        assert_caught_in(&revoked, &[row, "no region allows it"], |event| {
            let mut events = vec![event];
            if let Fetched { tag: 0, offset: 0, .. } = events[0] {
                events.push(RegionSet { node: 1, index: 1 });
                events.extend(is_settled.then_some(RegionsSettled { node: 1 }));
            }
            events
        });
    }
}

#[test]
fn a_wrong_early_or_needlessly_failed_reduction_is_caught() {
    let part = |node| Row::reduction(node, Op::SumI32, 0, 12).with_data(&[1; 12]);
    // Node 0's next command has other terms, and must not excuse a `mismatch`.
    let next = Row::reduction(0, Op::Barrier, 0, 0);
    let rows = vec![part(0), part(1), next, Row::fence(1), Row::reduction(1, Op::Barrier, 0, 0)];
    let scenario = crate::reduce::reducing(2, rows);
    let cycles = record(&scenario);
    let assert_caught = |words: &str, change: &dyn Fn(Event) -> Option<Event>| {
        let error = replay(&scenario, &cycles, |event| Vec::from_iter(change(event)))
            .expect_err("it went unnoticed");
        assert!(error.to_string().contains(words), "{words} is not in:\n{error}");
    };
    for victim in 0..2 {
        assert_caught("0x2020202 in element 2", &|mut event| {
            if let Returned { node, offset: 1, data, .. } = &mut event {
                *data ^= u64::from(*node == victim);
            }
            Some(event)
        });
    }
    assert_caught("a gap in word 1", &|event| {
        (!matches!(event, Returned { offset: 1, .. })).then_some(event)
    });
    assert_caught("until node 1 has come", &|event| match event {
        Taken { node: 1 } | Fetched { node: 1, .. } | Returned { node: 1, .. } => None,
        _ => Some(event),
    });
    use Status::{Denied, Failed, Mismatch, Placed, Unknown, Unreachable};
    for wrong in [Denied, Failed, Mismatch, Placed, Unknown, Unreachable] {
        assert_caught("without its cause", &|event| match event {
            Completed { node, tag, .. } => Some(Completed { node, tag, status: wrong }),
            _ => Some(event),
        });
    }
}

#[test]
fn an_ok_that_pairs_different_rounds_is_caught() {
    let assert_caught = |words: &str, scenario: &Scenario, victim: usize| {
        let mut run = Simulation::new(scenario, Cabled::new(scenario, Taps::default()).unwrap());
        let change = |event: &Event| match *event {
            Completed { node, tag, .. } if node == victim => {
                Completed { node, tag, status: Status::Ok }
            }
            _ => event.clone(),
        };
        let changed = || run.step().unwrap().then(|| run.events().iter().map(change).collect());
        let playback = Playback(std::iter::from_fn(changed).collect::<Vec<_>>().into_iter());
        let error = Simulation::new(scenario, playback).run().expect_err("it went unnoticed");
        assert!(error.to_string().contains(words), "{words} is not in:\n{error}");
    };
    let part = |node, op, cycle| Row::reduction(node, op, 0, 4).at(cycle);
    let rows = [(0, 0), (0, 0), (1, 150)].map(|(node, cycle)| part(node, Op::Barrier, cycle));
    let mut late = crate::reduce::reducing(2, rows.into());
    late.patience = 100;
    assert_caught("its round 1 has failed", &late, 1);

    let rows = [(0, 0), (0, 900), (1, 900)].map(|(node, cycle)| part(node, Op::SumI32, cycle));
    let mut reset = crate::reduce::reducing(2, rows.into());
    let fault = |node| edm_sim::Fault::Reset {
        core: edm_sim::Core::Node(node),
        cycle: 50,
        loses_power: false,
    };
    reset.faults = vec![fault(0), fault(1)];
    assert_caught("until a barrier", &reset, 1);
}

#[test]
fn over_a_tree_a_failure_needs_trouble_in_the_right_leaf() {
    use Status::{Denied, Failed, Unknown, Unreachable};
    let mut scenario = crate::reduce::tree_of(2);
    scenario.rows = (0..4).map(|node| Row::reduction(node, Op::SumF16, 0, 8)).collect();
    let recording = record(&scenario);
    // Node 0 ends with `status`, just after `trouble`, and maybe with none of its vector fetched.
    let passes = |status, trouble: &Event, is_fetched: bool| {
        let change = |event| match event {
            Fetched { node: 0, .. } if !is_fetched => vec![],
            Completed { node: 0, tag, .. } => {
                vec![trouble.clone(), Completed { node: 0, tag, status }]
            }
            _ => vec![event],
        };
        let error = replay(&scenario, &recording, change).err().map(|error| error.to_string());
        assert!(
            error.as_ref().is_none_or(|error| error.contains("without its cause")),
            "{error:?}"
        );
        error.is_none()
    };
    for (trouble, is_fetched, expected) in [
        (Damaged { node: 0 }, true, &[][..]),
        (UplinkLost { node: 0 }, true, &[Failed, Unknown]),
        (UplinkLost { node: 0 }, false, &[Failed]),
        (UplinkLost { node: 2 }, true, &[Failed]),
    ] {
        let mut statuses = vec![Denied, Failed, Unknown, Unreachable];
        statuses.retain(|status| passes(*status, &trouble, is_fetched));
        assert_eq!(statuses, expected, "after {trouble:?}");
    }
    assert!(passes(Unknown, &LinkDown { node: 1 }, true));
    assert!(!passes(Unknown, &LinkDown { node: 2 }, true));
}

#[test]
fn a_format_that_the_reducer_lacks_is_neither_summed_nor_denied_before_all_have_come() {
    let rows = [0, 1].map(|node| Row::reduction(node, Op::SumF32, 0, 8).at(100 * node as u64));
    let scenario = crate::reduce::reducing(2, rows.into());
    let recording = record(&scenario);
    let lacking = with(scenario, |settings| settings.formats.clear());
    let error = replay(&lacking, &recording, |event| vec![event]).unwrap_err();
    assert!(error.to_string().contains("expected: `denied`"), "{error}");
    let at_once = |event| match event {
        Taken { node } => vec![event, Completed { node, tag: 0, status: Status::Denied }],
        _ => vec![event],
    };
    let error = replay(&lacking, &recording, at_once).unwrap_err();
    assert!(error.to_string().contains("`denied`, without its cause"), "{error}");
}
