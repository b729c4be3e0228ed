use super::peer::{Message, Peer, READ, RESPONSE, WRITE, field, header, short};
use edm_hdl::Config;
use edm_hdl::node::{Node, Operation};
use edm_hdl::prelude::*;
use edm_hdl::wire::{Handshake, Kind, Short, Status, Topic};
use edm_testbench::Bench;

/// The node's id: with recovery, and without, where it may have any of ten bits.
const US: u64 = 3;
const HIGH_US: u64 = 515;
/// The generation of a first round in the first session.
const FIRST_SESSION: u64 = 1 << 4;
const THEM: u64 = 7;
const WRITE_REFLECT: u64 = 3;
const ATOMIC: u64 = 5;

/// A node whose far end plays the switch. Its memory reads as each word's address.
struct Rig {
    node: Bench<Node>,
    switch: Peer,
    us: u64,
    recovers: bool,
    written: Vec<(u64, u64, u64)>,
    read: Vec<(u64, u64, u64)>,
    done: Vec<(u64, Status)>,
    crc_errors: usize,
    dropped: usize,
}

/// Runs a test on a node with recovery, and on one without.
fn on_both(config: &Config, test: impl Fn(Rig)) {
    for recovery in [true, false] {
        println!("recovery = {recovery}");
        test(Rig::new(&config.with(|it| it.recovery = recovery).unwrap()));
    }
}

impl Rig {
    /// A node whose memory is all open to `THEM`.
    fn new(config: &Config) -> Self {
        let mut rig = Self::closed(config);
        rig.set_region(0, 0, 1 << 40);
        rig
    }

    fn set_region(&mut self, slot: usize, base: usize, length: usize) {
        let region = &mut self.node.region;
        (region.valid.next, region.slot.next) = (true, slot.into());
        (region.base.next, region.length.next) = (base.into(), length.into());
        (region.read.next, region.write.next, region.atomic.next) = (true, true, true);
        region.initiators.next = Word::new(1 << THEM);
        self.run(1);
        self.node.region.valid.next = false;
    }

    /// A node as it comes out of reset.
    fn closed(config: &Config) -> Self {
        // These tests play the far end message by message, and keep no lanes.
        let config = config.with(|it| it.eager = false).unwrap();
        let (us, recovers) = (if config.recovery { US } else { HIGH_US }, config.recovery);
        let mut node = Bench::new(Node::new(&config), |node, level| node.clk.next = level);
        (node.done.ready.next, node.mem_write.ready.next) = (true, true);
        let (written, read, done) = Default::default();
        let switch = Peer::new(us as usize);
        let mut rig =
            Self { node, switch, us, recovers, written, read, done, crc_errors: 0, dropped: 0 };
        rig.reset();
        assert_eq!(rig.node.node_id.val().get(), us);
        rig
    }

    fn reset(&mut self) {
        self.node.rst.next = true;
        self.node.tick();
        self.node.rst.next = false;
        self.bring_up();
    }

    fn bring_up(&mut self) {
        self.run(120);
        assert!(!self.node.link_up.val(), "no switch has spoken yet");
        self.switch.send_short(short(Kind::Credit, 0, 5, 0));
        self.run(if self.recovers { 400 } else { 15 });
        assert!(self.node.link_up.val());
        if self.recovers {
            let (kind, node, topic) = (Kind::Extended, Word::new(THEM), Topic::Hello);
            let hello = Handshake { kind, node, topic, epoch: 1.into(), ..Handshake::default() };
            self.switch.send_short(Short::unpack(hello.pack()));
            self.run(40);
        }
    }

    /// `THEM` welcomes each hello, and the switch has no other node.
    fn answer_hellos(&mut self) {
        for notice in self.switch.take(Kind::Extended) {
            let hello = Handshake::unpack(notice.pack());
            let answer = match hello.node.get() {
                _ if hello.topic != Topic::Hello => continue,
                THEM => Handshake { topic: Topic::Welcome, ..hello },
                _ => Handshake { topic: Topic::Closed, epoch: 0.into(), ..hello },
            };
            self.switch.send_short(Short::unpack(answer.pack()));
        }
    }

    fn send(&mut self, message: &Message) {
        self.switch.send(&message.clone().sealed(THEM, self.us));
    }

    /// That of the node's own first operation under a tag.
    fn generation(&self) -> u64 {
        if self.recovers { FIRST_SESSION } else { 0 }
    }

    fn run(&mut self, cycles: usize) {
        for _ in 0..cycles {
            self.answer_hellos();
            let node = &mut *self.node;
            self.switch.tick(&mut node.port[0]);
            self.node.settle();
            let node = &mut *self.node;
            node.mem_read.ready.next =
                !node.mem_read.data_valid.next || node.mem_read.data_ready.val();
            let asked = node.mem_read.valid.val().then(|| node.mem_read.address.val().get());
            let (write, rdata) = (&node.mem_write, &node.rdata);
            let writes = write.valid.val() && write.ready.next;
            let finished = writes && write.last.val();
            self.written.extend(writes.then(|| {
                (write.address.val().get(), write.data.val().get(), write.strobe.val().get())
            }));
            self.read.extend(rdata.valid.val().then(|| {
                (rdata.offset.val().get(), rdata.data.val().get(), rdata.strobe.val().get())
            }));
            self.done.extend(
                node.done.valid.val().then(|| (node.done.tag.val().get(), node.done.status.val())),
            );
            self.crc_errors += usize::from(node.stat_crc_errors.val());
            self.dropped += usize::from(node.stat_dropped.val());
            let commanded = node.cmd.ready.val();
            self.node.tick();
            let node = &mut *self.node;
            node.cmd.valid.next &= !commanded;
            node.mem_write.done.next = finished;
            if node.mem_read.ready.next {
                node.mem_read.data_valid.next = asked.is_some();
                node.mem_read.data.next = Word::new(asked.unwrap_or_default());
            }
        }
    }

    fn command(&mut self, op: Operation, tag: usize, address: usize, length: usize) {
        let cmd = &mut self.node.cmd;
        (cmd.valid.next, cmd.op.next, cmd.tag.next) = (true, op, tag.into());
        (cmd.node.next, cmd.address.next, cmd.length.next) =
            (Word::new(THEM), address.into(), length.into());
        self.run(15);
    }

    /// The status of each acknowledgement since the last call.
    fn acks(&mut self) -> Vec<Status> {
        self.run(80);
        self.switch.take(Kind::Ack).iter().map(|ack| ack.argument.get_bits::<4>(0).into()).collect()
    }
}

fn write(address: u64, length: u64, data: &[u64]) -> Message {
    let words = [&[header(address, length)], data].concat();
    let generation = FIRST_SESSION | 9;
    Message { node: THEM, tag: 3, opcode: WRITE, words, generation, ..Message::default() }
}

#[test]
fn a_write_is_placed_under_its_strobes_and_a_read_is_answered_chunk_by_chunk() {
    on_both(&Config::default(), |mut rig| {
        rig.send(&write(0xAB_0000_0106, 5, &[11, 22]));
        rig.run(40);
        assert_eq!(rig.written, [(0xAB_0000_0100, 11, 0xC0), (0xAB_0000_0108, 22, 0x07)]);
        assert_eq!(rig.switch.take(Kind::Ack), [short(Kind::Ack, THEM, 3, 1 | 9 << 4)]);

        let request = Message { opcode: READ, ticket: 17, chunk: 1, ..write(0x1004, 264, &[]) };
        rig.send(&request);
        rig.run(30);
        let response = Message { opcode: RESPONSE, words: vec![0x1100, 0x1108], ..request };
        assert_eq!(rig.switch.messages, [response.sealed(rig.us, THEM)]);
    });
}

#[test]
fn a_forged_misrouted_or_misshapen_write_changes_nothing() {
    on_both(&Config::default(), |mut rig| {
        let good = write(0x100, 8, &[1]);
        rig.switch.send(&good.clone().sealed(THEM + 1, rig.us));
        rig.switch.send(&good.clone().sealed(THEM, rig.us ^ 512));
        rig.send(&write(0x100, 8, &[1, 2]));
        rig.send(&write(0x100, 16, &[1]));
        rig.send(&Message { words: vec![], ..good.clone() });
        assert_eq!((rig.acks(), rig.crc_errors), (vec![], 2));
        rig.send(&Message { chunk: 1, ..good.clone() });
        rig.send(&write((1 << 40) - 4, 8, &[1, 2]));
        assert_eq!((rig.acks(), rig.written.len()), (vec![Status::Denied; 2], 0));
        rig.send(&good);
        assert_eq!((rig.acks(), rig.written.len()), (vec![Status::Placed], 1));
    });
}

#[test]
fn a_chunk_past_the_advertised_room_is_dropped_and_the_room_comes_back() {
    on_both(&Config::default().with(|it| (it.room, it.direct) = (2, false)).unwrap(), |mut rig| {
        let limit = |rig: &mut Rig| {
            field(rig.switch.take(Kind::Credit).last().unwrap().argument.get(), 5, 5)
        };
        assert_eq!(limit(&mut rig), 2);
        rig.node.mem_write.ready.next = false;
        (0..3).for_each(|word| rig.send(&write(8 * word, 8, &[word])));
        assert_eq!((rig.acks(), rig.dropped), (vec![], 1));
        rig.node.mem_write.ready.next = true;
        assert_eq!(rig.acks(), [Status::Placed; 2]);
        assert_eq!((limit(&mut rig), rig.written.len()), (3 + 2, 2));
        // The switch says that it has sent two more, which never came.
        rig.switch.send_short(short(Kind::Credit, 0, 5, 5 << 5));
        rig.run(20);
        assert_eq!(limit(&mut rig), 5 + 2);
    });
}

#[test]
fn only_the_awaited_response_completes_a_read() {
    on_both(&Config::default(), |mut rig| {
        rig.command(Operation::Read, 5, 0x21, 10);
        let request = Message {
            node: THEM,
            tag: 5,
            ticket: 1,
            generation: rig.generation(),
            words: vec![header(0x21, 10)],
            ..Message::default()
        };
        assert_eq!(rig.switch.messages, [request.clone().sealed(rig.us, THEM)]);
        let good = Message { opcode: RESPONSE, words: vec![1, 2], ..request };
        rig.switch.send(&Message { node: 8, ..good.clone() }.sealed(8, rig.us));
        rig.send(&Message { tag: 4, ..good.clone() });
        rig.send(&Message { chunk: 1, ..good.clone() });
        rig.run(30);
        assert_eq!(rig.read, []);
        rig.send(&Message { generation: good.generation + 1, ..good.clone() });
        rig.send(&Message { words: vec![1], ..good.clone() });
        rig.switch.send_short(short(Kind::Ack, THEM, 5, 1));
        rig.run(80);
        assert_eq!(rig.done, []);
        rig.read.clear();
        // With recovery, the response that was too short has drawn a new round.
        assert_eq!(rig.switch.messages.len(), 1 + usize::from(rig.recovers));
        let good = Message { generation: good.generation + u64::from(rig.recovers), ..good };
        (0..2).for_each(|_| rig.send(&good));
        rig.run(30);
        assert_eq!((rig.read, rig.done), (vec![(0, 1, 0xFE), (1, 2, 0x07)], vec![(5, Status::Ok)]));
    });
}

#[test]
fn a_verdict_counts_only_in_its_own_round_and_with_both_halves_behind_it() {
    on_both(&Config::default(), |mut rig| {
        rig.command(Operation::WriteReflect, 0, 0, 8);
        assert_eq!(rig.switch.take(Kind::Notify), [short(Kind::Notify, THEM, 0, 0)]);
        let ack =
            |status: Status, round: u64| short(Kind::Ack, THEM, 0, status as u64 | round << 4);
        let [low, high] = [0x1234, 1 << 16 | 0x5678].map(|half| short(Kind::Digest, THEM, 0, half));
        let (stale, verdict) = (ack(Status::Committed, 1), ack(Status::Committed, 0));
        for message in [low, high, ack(Status::Placed, 0), stale, low, high, verdict, high, low] {
            rig.switch.send_short(message);
        }
        rig.run(25);
        assert_eq!(rig.done, []);
        rig.switch.send_short(high);
        rig.run(20);
        assert_eq!(rig.done, [(0, Status::Committed)]);
        let halves: Vec<_> =
            rig.read.iter().map(|(_, data, strobe)| (*data as u32, *strobe)).collect();
        assert_eq!(halves, [(0x1234_1234, 0x03), (0x5678_5678, 0x0C)]);
    });
}

#[test]
fn a_command_outside_the_configuration_is_denied_and_never_leaves() {
    on_both(&Config::default().with(|settings| settings.address_bits = 20).unwrap(), |mut rig| {
        rig.command(Operation::Read, 16, 0, 8);
        rig.command(Operation::Write, 1, 0, 0);
        rig.command(Operation::Read, 2, 0, 65_537);
        rig.command(Operation::Reduce, 3, 0, 8);
        rig.command(Operation::Write, 4, 1 << 20, 8);
        rig.command(Operation::Swap, 5, 4, 8);
        rig.command(Operation::FetchAdd, 6, 0, 2);
        assert_eq!(rig.done, [16, 1, 2, 3, 4, 5, 6].map(|tag| (tag, Status::Denied)));
        assert_eq!((rig.switch.take(Kind::Notify), &rig.switch.messages), (vec![], &vec![]));
    });
}

#[test]
fn out_of_reset_nothing_is_allowed() {
    let mut rig = Rig::closed(&Config::default());
    let try_all = |rig: &mut Rig| {
        for opcode in [WRITE, ATOMIC, READ] {
            let data: &[u64] = if opcode == READ { &[] } else { &[1] };
            rig.send(&Message { opcode, ..write(0, 8, data) });
        }
        (rig.acks(), rig.switch.messages.pop().unwrap().words, rig.written.split_off(0).len())
    };
    let closed = (vec![Status::Denied; 2], vec![], 0);
    assert_eq!(try_all(&mut rig), closed);
    rig.set_region(4, 0, 8);
    assert_eq!(try_all(&mut rig), closed, "there is no such slot");
    rig.set_region(3, 0, 8);
    assert_eq!(try_all(&mut rig), (vec![Status::Placed, Status::Ok], vec![0], 2));
    // Only the low five bits of this id are those of an initiator that is allowed. It has no session either.
    let stranger = |opcode, data| Message { node: THEM + 32, opcode, ..write(0, 8, data) };
    rig.switch.send(&stranger(WRITE, &[1]).sealed(THEM + 32, US));
    rig.switch.send(&stranger(READ, &[]).sealed(THEM + 32, US));
    assert_eq!((rig.acks(), rig.written.len()), (vec![Status::Reserved10], 0));
    assert!(rig.switch.messages.pop().unwrap().words.is_empty());
    rig.reset();
    assert_eq!(try_all(&mut rig), closed);
}

#[test]
fn an_atomic_sends_the_old_word_in_quarters_and_a_misshapen_one_changes_nothing() {
    on_both(&Config::default(), |mut rig| {
        let at = 0xAB_1234_5678;
        let atomic = |kind, length, operands: &[u64]| Message {
            opcode: ATOMIC,
            outcome: kind,
            ..write(at, length, operands)
        };
        rig.send(&atomic(0, 8, &[0x10]));
        rig.send(&atomic(2, 8, &[at, 5]));
        rig.send(&atomic(2, 8, &[4, 5]));
        rig.run(60);
        assert_eq!(rig.acks(), [Status::Ok; 3]);
        assert_eq!(rig.written.split_off(0), [(at, at + 0x10, 0xFF), (at, 5, 0xFF), (at, 5, 0)]);
        let quarters =
            [0x5678, 1 << 16 | 0x1234, 0xAB, 1 << 16].map(|q| short(Kind::Digest, THEM, 3, q));
        assert_eq!(rig.switch.take(Kind::Digest), quarters.repeat(3));

        let unaligned = Message { opcode: ATOMIC, ..write(at + 1, 7, &[1]) };
        let reserved = Message { opcode: 6, ..atomic(0, 8, &[1]) };
        let denied =
            [atomic(3, 8, &[1]), atomic(0, 2, &[1]), atomic(0, 16, &[1]), unaligned, reserved];
        for message in denied.into_iter().chain([atomic(2, 8, &[at]), atomic(0, 8, &[1, 2])]) {
            rig.send(&message);
        }
        rig.run(20);
        assert_eq!(rig.acks(), [Status::Denied; 5]);
        assert_eq!((rig.switch.take(Kind::Digest), rig.written), (vec![], vec![]));
    });
}

#[test]
fn an_atomic_is_ok_only_with_every_quarter_and_its_own_generation() {
    on_both(&Config::default(), |mut rig| {
        rig.command(Operation::CompareSwap, 2, 0x40, 8);
        assert_eq!(rig.switch.take(Kind::Notify), [short(Kind::Notify, THEM, 2, 1)]);
        let quarter = |n: u64| short(Kind::Digest, THEM, 2, (n % 2) << 16 | 0xA0 | n);
        let ok = |generation: u64| short(Kind::Ack, THEM, 2, generation << 4);
        for message in
            [quarter(0), ok(1), quarter(0), ok(0), quarter(1), quarter(0), quarter(1), quarter(2)]
        {
            rig.switch.send_short(message);
        }
        rig.run(25);
        assert_eq!(rig.done, []);
        [quarter(3), quarter(4), ok(0)]
            .into_iter()
            .for_each(|message| rig.switch.send_short(message));
        rig.run(20);
        assert_eq!(rig.done, [(2, Status::Ok)]);
        let beat = |n: u64| (0, (0xA0 | n) * 0x0001_0001_0001_0001, 3 << (2 * n));
        assert_eq!(rig.read, [0, 1, 2, 3].map(beat));
    });
}

#[test]
fn a_later_chunk_cant_use_its_guard_to_write_into_another() {
    on_both(&Config::default(), |mut rig| {
        let reflect = |tag, address, chunk, data: &[u64]| Message {
            opcode: WRITE_REFLECT,
            tag,
            chunk,
            ..write(address, 264, data)
        };
        rig.send(&reflect(0, 0x1000, 0, &[0; 32]));
        rig.send(&reflect(1, 0x2000, 0, &[0; 32]));
        rig.send(&reflect(1, 0x1000, 1, &[9]));
        rig.run(90);
        assert_eq!(rig.acks(), [Status::Placed, Status::Placed, Status::Busy]);
        assert_eq!(rig.written.len(), 64);
    });
}

#[test]
fn a_cable_that_leads_to_another_port_stays_down_until_the_user_expects_that_port() {
    let mut rig = Rig::new(&Config::default().with(|it| it.recovery = false).unwrap());
    let plug = |rig: &mut Rig, port: u64| {
        rig.switch = Peer::new(port as usize);
        rig.run(140);
        rig.switch.send_short(short(Kind::Credit, 0, 5, 0));
        rig.run(15);
        assert_eq!(rig.node.node_id.val().get(), port);
        assert_ne!(rig.node.link_up.val(), rig.node.miscabled.val());
        rig.node.miscabled.val()
    };
    assert!(!rig.node.miscabled.val());
    assert!(plug(&mut rig, HIGH_US - 512), "it was on another port at first");
    (rig.node.cfg_check_id.next, rig.node.cfg_node_id.next) = (true, Word::new(HIGH_US - 512));
    rig.run(1);
    assert!(!rig.node.miscabled.val());
    rig.bring_up();
    assert!(plug(&mut rig, HIGH_US), "the user expects another port");
    rig.node.cfg_check_id.next = false;
    assert!(!plug(&mut rig, HIGH_US - 512), "that is where it last was");
}
