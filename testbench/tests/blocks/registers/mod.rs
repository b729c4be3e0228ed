//! The blocks that tell software of failures and of the link. `axi/registers.rs` has the registers themselves.

use crate::switch::support::{bench, reset_bench};
use edm_hdl::prelude::*;
use edm_hdl::registers::{FirstFailure, LinkWatch};
use edm_hdl::wire::Status;

#[test]
fn the_first_failure_is_kept_until_it_is_cleared_and_later_ones_are_noted() {
    let mut failures = reset_bench!(FirstFailure::new());
    let mut after = |sources: &[usize], clears: bool| {
        for (index, source) in failures.source.iter_mut().enumerate() {
            source.valid.next = sources.contains(&index);
            (source.status.next, source.address.next) =
                (Status::unpack(6 + index as u128), (0x100 << index).into());
        }
        failures.first.clear.next = clears;
        failures.tick();
        let first = &failures.first;
        let kept = (first.source.val().get(), first.status.val(), first.address.val().get());
        (first.is_held.val().then_some(kept), first.has_more.val())
    };
    assert_eq!(after(&[], false), (None, false));
    assert_eq!(after(&[1], false), (Some((1, Status::Failed, 0x200)), false));
    assert_eq!(after(&[3], false), (Some((1, Status::Failed, 0x200)), true));
    assert_eq!(after(&[], true), (None, false));
    assert_eq!(after(&[0, 2], false), (Some((2, Status::Unreachable, 0x400)), true));
    assert_eq!(after(&[1], true), (None, true));
    assert_eq!(after(&[0], true), (Some((0, Status::Denied, 0x100)), false));
}

#[test]
fn each_change_of_any_link_is_one_pulse() {
    let mut watch = bench!(LinkWatch::default());
    let pulses = [0, 1, 1, 3, 2, 2, 0, 0].map(|links: usize| {
        watch.links.next = links.into();
        watch.tick();
        watch.link_changed.val()
    });
    assert_eq!(pulses, [false, true, false, true, true, false, true, false]);
}
