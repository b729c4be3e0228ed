//! The receive classifier and the transmit arbiter.

use crate::support::*;
use edm_hdl::link::{RxClass, RxClassifier, TxArbiter};
use edm_hdl::prelude::*;
use edm_hdl::wire::{Kind, Opcode, Short, Start};
use edm_testbench::Bench;

#[test]
fn a_message_goes_to_the_client_of_its_start_whatever_cuts_into_it() {
    let none = RxClass::default();
    let (chunk, eager) = (RxClass { chunk: true, ..none }, RxClass { eager: true, ..none });
    let unscheduled = Start { chunk: Word::ones(11), ..start(Opcode::Write, 1, 0, 1) };
    for (has_all, opening, class) in [
        (true, start(Opcode::Read, 1, 0, 1), RxClass { request: true, ..none }),
        (true, start(Opcode::Write, 1, 0, 1), chunk),
        (true, start(Opcode::Response, 1, 0, 1), chunk),
        (true, start(Opcode::Reduce, 1, 0, 1), RxClass { reduction: true, ..none }),
        (true, unscheduled, eager),
        (false, start(Opcode::Reduce, 1, 0, 1), chunk),
        (false, unscheduled, chunk),
    ] {
        let config = config(|it| (it.eager, it.groups) = (has_all, has_all.into()));
        let mut classifier = bench!(RxClassifier::new(&config));
        let mut classify = |beat: Option<_>, kind: Option<_>| {
            classifier.beat_valid.next = beat.is_some();
            classifier.beat.next = beat.unwrap_or_default();
            classifier.short_valid.next = kind.is_some();
            classifier.short.next = Short { kind: kind.unwrap_or(Kind::Ack), ..Short::default() };
            classifier.settle();
            let class = classifier.class.val();
            classifier.tick();
            class
        };
        assert_eq!(classify(Some(first(opening)), None), class);
        assert_eq!(classify(None, None), none);
        for (kind, class) in [
            (Kind::Notify, RxClass { notify: true, ..none }),
            (Kind::Grant, RxClass { grant: true, ..none }),
            (Kind::Ack, RxClass { reply: true, ..none }),
            (Kind::Digest, RxClass { reply: true, ..none }),
            (Kind::Credit, RxClass { credit: true, ..none }),
            (Kind::Extended, RxClass { notice: true, ..none }),
        ] {
            assert_eq!(classify(None, Some(kind)), class);
        }
        assert_eq!(classify(Some(word(0, true)), None), class);
    }
}

/// Lets each client offer so many messages of two beats, and gives the client of each beat that leaves.
fn beats(arbiter: &mut Bench<TxArbiter>, mut left: [usize; 3], cycles: usize) -> Vec<u64> {
    left = left.map(|messages| 2 * messages);
    let mut sent = vec![];
    arbiter.message.ready.next = true;
    for _ in 0..cycles {
        for (client, left) in left.iter().enumerate() {
            arbiter.messages[client].valid.next = *left > 0;
            arbiter.messages[client].data.next = word(client, left % 2 == 1);
        }
        arbiter.settle();
        if arbiter.message.valid.val() {
            assert_eq!(arbiter.message.data.val().first, sent.len() % 2 == 0);
            sent.push(arbiter.message.data.val().data.get());
        }
        for (client, left) in left.iter_mut().enumerate() {
            *left -= usize::from(*left > 0 && arbiter.messages[client].ready.val());
        }
        arbiter.tick();
    }
    sent
}

#[test]
fn messages_leave_whole_with_no_gap_the_first_clients_first_and_the_others_in_turn() {
    let mut arbiter = reset_bench!(TxArbiter::new(2, 3));
    assert_eq!(beats(&mut arbiter, [2, 2, 2], 12), [0, 0, 0, 0, 1, 1, 2, 2, 1, 1, 2, 2]);
}

#[test]
fn a_paused_client_starts_no_message() {
    let mut arbiter = reset_bench!(TxArbiter::new(2, 3));
    arbiter.paused.next = 0b010.into();
    assert_eq!(beats(&mut arbiter, [0, 1, 1], 6), [2, 2]);
}

#[test]
fn the_first_clients_one_block_message_goes_first() {
    let mut arbiter = reset_bench!(TxArbiter::new(2, 2));
    for client in 0..2 {
        arbiter.shorts[client].valid.next = true;
        arbiter.shorts[client].data.next = Short { tag: client.into(), ..Short::default() };
    }
    arbiter.short.ready.next = true;
    for client in 0..2 {
        arbiter.tick();
        assert!(arbiter.short.valid.val() && arbiter.short.data.val().tag == client);
        arbiter.shorts[client].valid.next = false;
        arbiter.tick();
    }
    assert!(!arbiter.short.valid.val());
}
