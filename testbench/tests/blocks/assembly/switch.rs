use super::peer::{Message, Peer, READ, RESPONSE, WRITE, field, header, short};
use edm_hdl::Config;
use edm_hdl::switch::Switch;
use edm_hdl::wire::{Kind, Status};
use edm_testbench::Bench;

/// A switch with a scripted node on two of its three ports.
struct Rig {
    switch: Bench<Switch>,
    nodes: [Peer; 2],
    dropped: usize,
}

impl Rig {
    /// Each node advertises room for so many write chunks, and for three grants.
    fn new(room: u64) -> Self {
        let config =
            Config::default().with(|settings| (settings.ports, settings.tags) = (3, 4)).unwrap();
        let mut switch = Bench::new(Switch::new(&config), |switch, level| switch.clk.next = level)
            .checking_streams();
        switch.rst.next = true;
        switch.tick();
        switch.rst.next = false;
        let mut rig = Self { switch, nodes: [Peer::new(0), Peer::new(0)], dropped: 0 };
        rig.run(120);
        assert_eq!(rig.switch.link_up.val(), 0b011);
        (0..2).for_each(|node| rig.credit(node, room, None));
        rig
    }

    fn run(&mut self, cycles: usize) {
        for _ in 0..cycles {
            self.nodes
                .iter_mut()
                .zip(&mut self.switch.port)
                .for_each(|(node, port)| node.tick(port));
            self.switch.tick();
            self.dropped += usize::from(self.switch.stat_dropped.val().any());
        }
    }

    fn credit(&mut self, node: usize, limit: u64, drained_to: Option<u64>) {
        let drained = drained_to.map_or(0, |ticket| ticket | 1 << 14);
        self.nodes[node].send_short(short(Kind::Credit, 0, 5, limit << 5 | 3 << 10 | drained));
        self.run(10);
    }

    /// The tag, ticket and chunk of each grant that node 0 gets within a while.
    fn grants(&mut self) -> Vec<(u64, u64, u64)> {
        self.run(140);
        let fields = |tag: u64, argument| (tag, field(argument, 0, 5), field(argument, 5, 11));
        self.nodes[0]
            .take(Kind::Grant)
            .iter()
            .map(|grant| fields(grant.tag.get(), grant.argument.get()))
            .collect()
    }
}

fn chunk(ticket: u64) -> Message {
    Message {
        node: 1,
        ticket,
        opcode: WRITE,
        words: vec![header(0, 8), ticket],
        crc: 0xC0FFEE,
        ..Message::default()
    }
}

#[test]
fn a_read_request_is_passed_on_once_for_each_chunk_and_its_responses_come_back() {
    let mut rig = Rig::new(0);
    let span = 39;
    let words = vec![header(0x40, 320)];
    let request = Message {
        node: 1,
        tag: 2,
        opcode: READ,
        words,
        generation: 5,
        crc: 77,
        ..Message::default()
    };
    rig.nodes[0].send(&Message { ticket: span % 8, chunk: span / 8, ..request.clone() });
    rig.run(100);
    let passed =
        [0, 1].map(|index| Message { node: 0, ticket: index, chunk: index, ..request.clone() });
    assert_eq!(rig.nodes[1].messages, passed);
    let response = Message { opcode: RESPONSE, words: (0..32).collect(), ..passed[0].clone() };
    rig.nodes[1].send(&response);
    rig.run(50);
    assert_eq!(rig.nodes[0].messages, [Message { node: 1, ..response }]);
}

#[test]
fn only_a_chunk_that_matches_its_grant_is_forwarded() {
    let mut rig = Rig::new(8);
    rig.nodes[0].send(&chunk(0));
    rig.run(10);
    rig.nodes[0].send_short(short(Kind::Notify, 1, 0, 0));
    assert_eq!(rig.grants(), [(0, 0, 0)]);
    let strays = [
        chunk(1),
        chunk(8),
        Message { node: 0, ..chunk(0) },
        Message { opcode: RESPONSE, ..chunk(0) },
        Message { words: vec![0; 34], ..chunk(0) },
    ];
    strays.iter().chain([&chunk(0), &chunk(0)]).for_each(|message| rig.nodes[0].send(message));
    rig.run(90);
    assert_eq!(rig.nodes[1].messages, [Message { node: 0, ..chunk(0) }]);
    assert_eq!((rig.dropped, rig.nodes[0].messages.len()), (7, 0));
}

#[test]
fn a_grant_needs_room_twice_and_a_lost_one_gives_both_back() {
    let mut rig = Rig::new(2);
    rig.nodes[0].send_short(short(Kind::Notify, 1, 3, 8191));
    assert_eq!(rig.grants(), [(3, 0, 0), (3, 1, 1)], "the target has room for two");
    rig.credit(1, 4, None);
    assert_eq!(rig.grants(), [(3, 2, 2)], "the source has room for three");
    rig.nodes[0].send(&chunk(1));
    assert_eq!(rig.grants(), [(3, 3, 3), (3, 4, 4)], "ticket 1 leaves, and shows that 0 is lost");
    assert_eq!(rig.grants(), [], "the source has room for three");
    rig.credit(0, 2, Some(5));
    assert_eq!(
        rig.grants(),
        [(3, 5, 5), (3, 6, 6), (3, 7, 7)],
        "the source has no use for the rest"
    );
    assert_eq!(rig.dropped, 0);
}

#[test]
fn a_node_that_announces_too_much_loses_the_excess_and_is_still_served() {
    let mut rig = Rig::new(0);
    for tag in (0..64).chain([1; 20]) {
        rig.nodes[0].send_short(short(Kind::Notify, 1, tag, 0));
    }
    assert_eq!((rig.grants(), rig.dropped), (vec![], 60));
    rig.credit(1, 8, None);
    assert_eq!(rig.grants(), [(0, 0, 0), (1, 1, 0), (2, 2, 0)]);
}

#[test]
fn a_dark_or_absent_port_is_unreachable_and_a_reply_names_its_source() {
    let mut rig = Rig::new(8);
    rig.nodes[0].send_short(short(Kind::Notify, 2, 1, 0));
    rig.nodes[0].send(&Message {
        node: 513,
        tag: 2,
        opcode: READ,
        words: vec![0],
        ..Message::default()
    });
    assert_eq!(rig.grants(), []);
    rig.nodes[1].send_short(short(Kind::Ack, 0, 3, 0x1_2341));
    rig.run(20);
    let refused = Status::Unreachable as u64;
    let acks = [
        short(Kind::Ack, 2, 1, refused),
        short(Kind::Ack, 513, 2, refused),
        short(Kind::Ack, 1, 3, 0x1_2341),
    ];
    assert_eq!((rig.nodes[0].take(Kind::Ack), rig.nodes[1].messages.len()), (acks.to_vec(), 0));
}
