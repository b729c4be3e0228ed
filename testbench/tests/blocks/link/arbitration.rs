//! The receive classifier, the transmit arbiter and the credit counters.

use crate::switch::support::*;
use edm_hdl::link::{CreditRx, CreditTx, RxClass, RxClassifier, TxArbiter};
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

#[test]
fn a_sender_has_the_spare_credit_of_its_last_limit_across_a_wrap_and_none_after_the_link_falls() {
    let mut sender = reset_bench!(CreditTx::<5>::default());
    sender.link_up.next = true;
    // A credit, what is spent, and what is then spare. 31 is one less than none.
    for (credit, spend, spare) in
        [(Some(12), 0, 12), (None, 13, 31), (None, 31, 0), (Some(27), 15, 0), (Some(9), 2, 12)]
    {
        sender.credit_valid.next = credit.is_some();
        (sender.credit.next, sender.spend.next) = (credit.unwrap_or(0).into(), spend.into());
        sender.tick();
        assert_eq!((sender.is_known.val(), sender.spare.val().index()), (true, spare));
    }
    (sender.link_up.next, sender.spend.next) = (false, 0.into());
    sender.tick();
    assert_eq!((sender.is_known.val(), sender.count.val().index()), (false, 29));
}

#[test]
fn a_receivers_limit_is_its_count_plus_its_room_and_a_report_replaces_that_count() {
    let mut receiver = bench!(CreditRx::<5>::default());
    for (report, received, room, limit) in
        [(Some(28), 1, 3, 31), (None, 2, 3, 1), (None, 0, 7, 5), (Some(4), 0, 0, 4)]
    {
        receiver.report_valid.next = report.is_some();
        receiver.report.next = report.unwrap_or(0).into();
        (receiver.received.next, receiver.room.next) = (received.into(), room.into());
        receiver.tick();
        assert_eq!(receiver.limit.val().index(), limit);
    }
}
