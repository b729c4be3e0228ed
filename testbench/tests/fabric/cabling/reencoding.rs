//! A device in the cable that decodes each block and encodes it again, as a copper module does.

use super::lab::*;
use edm_hdl::node::Operation::Write;
use edm_hdl::wire::LaneDownReason::{Blocked, NoGreeting};
use edm_hdl::wire::Status::Unreachable;

const NODE: Port = (0, 0);
const SWITCH: Port = (1, 0);
const ENDS: [Port; 2] = [NODE, SWITCH];
/// `docs/design/link.md` gives this many cycles to notice a change that breaks no signal.
const NOTICE: usize = 8_192 + 64;

fn node_and_switch() -> Lab {
    let (mut lab, config) = (Lab::default(), config(|_| {}));
    let ends = [lab.node(&config), lab.switch(&config)];
    lab.plug((ends[0], 0), (ends[1], 0));
    lab
}

#[track_caller]
fn assert_plain_ethernet(lab: &mut Lab) {
    lab.assert_frames_cross(ENDS, &frames(42));
    assert_eq!(ENDS.map(|end| lab.reason(end)), [Blocked; 2]);
    assert!(!lab.is_up(NODE.0) && !lab.is_up(SWITCH.0));
    assert_eq!(lab.command(NODE.0, Write, 0, &[1]), Unreachable);
}

#[test]
fn every_frame_arrives_commands_are_unreachable_and_the_status_says_why() {
    for senders in [&ENDS[..], &[NODE], &[SWITCH]] {
        let mut lab = node_and_switch();
        senders.iter().for_each(|sender| lab.reencode(*sender, true));
        let has_link = |lab: &Lab, (core, _): Port| lab.cores[core].get("port0_link_status") == 1;
        lab.within(400, |lab| ENDS.iter().all(|end| has_link(lab, *end)));
        lab.run(4);
        assert_plain_ethernet(&mut lab);
    }
}

#[test]
fn a_link_falls_back_and_returns_when_such_a_device_comes_and_goes_with_no_loss_of_lock() {
    let mut lab = node_and_switch();
    let reencode = |lab: &mut Lab, is_so| ENDS.into_iter().for_each(|end| lab.reencode(end, is_so));
    let within = |lab: &mut Lab, done: &dyn Fn(&Lab) -> bool| {
        lab.within(NOTICE, |lab| {
            assert!(lab.cores.iter().all(|core| core.get("port0_link_status") == 1));
            done(lab)
        });
    };
    reencode(&mut lab, false);
    lab.await_up(&[NODE.0]);
    lab.assert_reaches(NODE.0, (0, NODE.0));

    reencode(&mut lab, true);
    within(&mut lab, &|lab| {
        ENDS.iter().all(|end| [Blocked, NoGreeting].contains(&lab.reason(*end)))
    });
    lab.run(20);
    assert_plain_ethernet(&mut lab);

    reencode(&mut lab, false);
    within(&mut lab, &|lab| lab.is_up(NODE.0));
    lab.assert_reaches(NODE.0, (0, NODE.0));
}
