//! The stripes of a node with several planes.

use edm_hdl::Config;
use edm_hdl::node::inner::*;
use edm_hdl::wire::Opcode;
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
