//! The stripes of a node with several planes.

use edm_hdl::Config;
use edm_hdl::node::inner::*;
use edm_hdl::wire::{Opcode, Status};
use edm_testbench::Bench;

fn planes(count: usize) -> Config {
    Config::default().with(|it| it.planes = count).unwrap()
}

#[test]
fn only_a_read_or_a_write_is_cut_into_a_stripe_for_each_plane() {
    let mut splitter = reset_bench!(Splitter::new(&planes(3)));
    splitter.pieces.ready.next = true;
    for (opcode, expected) in
        [(Opcode::Write, &[(0, 3), (4, 7), (8, 9)][..]), (Opcode::WriteReflect, &[(0, 9)])]
    {
        splitter.commands.valid.next = true;
        splitter.commands.stripe.next.command = Command { opcode, last: 9.into(), ..0.into() };
        let mut stripes = vec![];
        while splitter.commands.valid.next {
            splitter.settle();
            let (piece, is_last) = (splitter.pieces.data.val(), splitter.commands.ready.val());
            stripes
                .extend(splitter.pieces.valid.val().then(|| (piece.first.get(), piece.last.get())));
            assert!(stripes.len() <= expected.len());
            splitter.tick();
            splitter.commands.valid.next = !is_last;
        }
        assert_eq!(stripes, expected);
    }
}

#[test]
fn healthy_planes_take_turns_and_one_stripe_in_sixteen_tries_a_degraded_one() {
    let mut chooser = Bench::new(Chooser::new(&planes(4)), |it, level| it.clock.next = level);
    (chooser.paths.next, chooser.degraded.next, chooser.taken.next) =
        (0b0111.into(), 0b0100.into(), true);
    let choices = watch!(chooser, 32, [chooser.choice.val().get()]);
    let share = |plane: u64| choices.iter().filter(|choice| **choice == 1 << plane).count();
    assert_eq!([share(0) + share(1), share(2), share(3)], [30, 2, 0]);
    assert!(share(0).abs_diff(share(1)) <= 2);
}

#[test]
fn a_stripe_goes_to_a_plane_that_is_up_and_has_no_other_of_its_command() {
    let mut dispatcher = reset_bench!(Dispatcher::new(&planes(3)));
    let (tag, node) = (2.into(), 5.into());
    (dispatcher.link_up.next, dispatcher.usable.next) = (0b111.into(), 0b100.into());
    (dispatcher.write.next, dispatcher.requeued.ready.next) = (true, true);
    dispatcher.command.next = Stripe { tag, command: Command { node, ..0.into() }, ..0.into() };
    for plane in 0..3 {
        let path = Path { is_up: plane != 1, ..0.into() };
        dispatcher.paths[plane].next = PathUpdate { valid: true, node, path };
        dispatcher.planes[plane].ready.next = true;
    }
    dispatcher.tick();
    dispatcher.paths.iter_mut().for_each(|update| update.next.valid = false);
    let mut destinations = [0; 3].map(|_| {
        (dispatcher.pieces.valid.next, dispatcher.pieces.data.next) =
            (true, Piece { tag, ..0.into() });
        let offered = |it: &Dispatcher| it.planes.iter().position(|plane| plane.valid.val());
        watch!(
            dispatcher,
            8,
            offered(&dispatcher).map(Some).or(dispatcher.requeued.valid.val().then_some(None)),
            dispatcher.pieces.valid.next = false
        )
    });
    destinations[..2].sort();
    assert_eq!(destinations, [[Some(0)], [Some(2)], [None]]);
}

#[test]
fn a_command_completes_with_its_last_stripe_and_stripes_that_differ_fail_it() {
    use Status::*;
    let mut merger = reset_bench!(Merger::new(&planes(2)));
    let tag = 1.into();
    let cases =
        [([Placed, Placed], Placed), ([Placed, Denied], Failed), ([Unknown, Placed], Unknown)];
    for (statuses, merged) in cases {
        (merger.split.next, merger.earlier.next) = (TagEvent { valid: true, tag }, 1.into());
        merger.usable.next = 0.into();
        merger.tick();
        merger.usable.next = 0b10.into();
        let finishes = statuses.map(|status| {
            merger.reports.valid.next = true;
            merger.reports.data.next = Report { tag, has_status: true, status, ..0.into() };
            watch!(
                merger,
                3,
                merger.finish_valid.val().then(|| merger.finish.val().status),
                merger.reports.valid.next = false
            )
        });
        assert_eq!(finishes, [vec![], vec![merged]]);
    }
}
