//! The small blocks of a port.

use crate::switch::support::*;
use edm_hdl::Config;
use edm_hdl::prelude::*;
use edm_hdl::switch::inner::*;
use edm_hdl::wire::{CreditArgument, Kind, Opcode, Short, ShortBlock, Start};
use edm_testbench::Bench;

#[test]
fn the_parser_checks_each_announcement_and_takes_a_cycle_when_deep() {
    let tagged = |tag: usize, start| Start { tag: tag.into(), ..start };
    let read = Start { chunk: 4.into(), ..start(Opcode::Read, 2, 7, 1) };
    let eager = |blocks| Start { chunk: Word::ones(11), ..start(Opcode::Write, 2, 0, blocks) };
    for (config, stage) in pipelines() {
        let mut parser = bench!(Parser::new(&config));
        parser.links_up.next = 0b0111.into();
        let mut parse = |start: Start| {
            (parser.rx_beat_valid.next, parser.rx_beat.next) = (true, first(start));
            parser.settle();
            parser.ticks(stage);
            let Parsed { read, eager, unreachable, malformed, supersede, .. } = parser.parsed.val();
            assert_eq!(supersede, read || eager || unreachable);
            ([read, eager, unreachable, malformed].iter().position(|it| *it), parser.demand.val())
        };
        let (verdict, asked) = parse(tagged(15, read));
        assert_eq!(
            (verdict, asked.tag.get(), asked.peer.get(), asked.span.get()),
            (Some(0), 15, 4, 39)
        );
        assert_eq!(parse(eager(10)).0, Some(1));
        for node in [3, 4, 514] {
            assert_eq!(parse(Start { node: node.into(), ..read }).0, Some(2));
        }
        for malformed in [tagged(16, read), Start { blocks: 2.into(), ..read }, eager(11)] {
            assert_eq!(parse(malformed).0, Some(3));
        }
        assert_eq!(parse(start(Opcode::Write, 2, 0, 2)).0, None);

        // A one-block message comes from the same register as a beat.
        let notify =
            Short { kind: Kind::Notify, node: 1.into(), tag: 3.into(), argument: 9.into() };
        let block = ShortBlock { low: Word::new(notify.pack() as u64), ..0.into() };
        (parser.rx_beat_valid.next, parser.rx_short_valid.next) = (false, true);
        (parser.rx_beat.next, parser.rx_short.next) = (word(block.pack() as usize, false), notify);
        parser.tick();
        assert!(parser.parsed.val().write && parser.demand.val() == demand(3, 1, 9));
    }
}

#[test]
fn gaps_in_a_chunk_are_lost_cycles_until_they_add_up_to_a_stall() {
    let mut monitor = reset_bench!(GapMonitor::default());
    let mut cycle = |beat: Option<_>| {
        monitor.parsed.next = parsed(|it| it.class.chunk = beat.is_some());
        monitor.beat.next = beat.unwrap_or_default();
        monitor.tick();
        (monitor.lost_cycle.val(), monitor.is_stalled.val())
    };
    assert_eq!(cycle(None), (false, false));
    assert_eq!(cycle(Some(first(0.into()))), (false, false));
    assert_eq!(cycle(None), (false, false), "a gap behind /MS/ delays nothing");
    for gap in 2..=64 {
        assert_eq!(cycle(None), (true, gap == 64));
        assert_eq!(cycle(Some(word(0, false))), (false, gap == 64));
    }
    assert_eq!(cycle(None), (false, true));
    assert_eq!(cycle(Some(word(0, true))), (false, false));
}

#[test]
fn the_egress_holds_all_that_is_on_its_way_when_it_says_that_it_is_full() {
    let mut egress = reset_bench!(Egress::new(&Config::default()));
    // The crossbar stops 3 cycles after `is_full`, if a new chunk starts just then.
    let (mut pushed, mut since_full) = (0, 0);
    egress.crossbar.upcoming.next = true;
    egress.tick();
    while since_full < 3 {
        since_full += usize::from(egress.crossbar.is_full.val());
        egress.crossbar.upcoming.next = since_full < 3;
        egress.crossbar.valid.next = true;
        egress.crossbar.flit.next = Flit {
            data: pushed.into(),
            last: pushed % 4 == 3,
            is_write: pushed < 8,
            is_eager: false,
        };
        egress.settle();
        assert!(egress.out.valid.val() && egress.out.data.val().data == 0);
        egress.tick();
        pushed += 1;
    }
    assert_eq!(pushed, 16);
    (egress.crossbar.valid.next, egress.out.ready.next) = (false, true);
    let mut writes = 0;
    for at in 0..pushed {
        let beat = egress.out.data.val();
        assert!(egress.out.valid.val() && beat.data == at);
        assert_eq!((beat.first, beat.last), (at % 4 == 0, at % 4 == 3));
        egress.tick();
        writes += usize::from(egress.write_sent.val());
        assert!(!egress.lost_cycle.val());
    }
    assert!(writes == 2 && !egress.out.valid.val());
    egress.crossbar.is_late.next = true;
    egress.tick();
    assert!(egress.lost_cycle.val());
}

fn credits_with_limit(limit: usize) -> Bench<TargetCredits> {
    let mut credits = reset_bench!(TargetCredits::new(&config(|it| it.eager = false)));
    (credits.link_up.next, credits.replies_fit.next, credits.out.ready.next) = (true, true, true);
    credits.ticks(4);
    assert!(!credits.room.has_room.val());
    let argument = CreditArgument { chunks: limit.into(), ..0.into() }.into();
    credits.short.next = Short { kind: Kind::Credit, node: 0.into(), tag: 5.into(), argument };
    credits.short_valid.next = true;
    credits.tick();
    credits.short_valid.next = false;
    credits
}

#[test]
fn a_target_is_promised_only_the_room_that_it_has_and_a_withdrawn_write_overdraws_it() {
    let mut credits = credits_with_limit(2);
    for (promise, refund, withdrawn, has_room, overdrawn) in [
        (true, false, false, true, false),
        (true, false, false, false, false),
        (false, false, true, false, true),
        (true, true, false, false, true),
        (false, true, false, false, false),
        (false, true, false, true, false),
    ] {
        (credits.room.promise.next, credits.room.refund.next) = (promise, refund);
        credits.write_withdrawn.next = withdrawn;
        credits.tick();
        (credits.room.promise.next, credits.room.refund.next) = (false, false);
        credits.write_withdrawn.next = false;
        credits.ticks(2);
        assert_eq!(
            (credits.room.has_room.val(), credits.room.overdrawn.val()),
            (has_room, overdrawn)
        );
    }
}

#[test]
fn a_credit_counts_the_write_that_starts_just_as_it_falls_due() {
    let mut credits = credits_with_limit(2);
    (credits.seldom.next, credits.next_ticket.next) = (true, 9.into());
    credits.tick();
    (credits.seldom.next, credits.write_sent.next) = (false, true);
    assert!(credits.pause.val() && !credits.out.valid.val());
    credits.tick();
    credits.write_sent.next = false;
    let CreditArgument { ticket, chunks, .. } = credits.out.data.val().argument.into();
    assert!(credits.pause.val() && credits.out.valid.val() && ticket == 9 && chunks == 1);
    credits.tick();
    assert!(!credits.pause.val());
}
