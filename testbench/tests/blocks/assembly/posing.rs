//! A scripted node on port 1 claims to be node 2, the only one that the real node on port 0 lets in.

use super::peer::{Message, Peer, WRITE, field, header, short};
use edm_hdl::Config;
use edm_hdl::link::PortPins;
use edm_hdl::node::Node;
use edm_hdl::prelude::*;
use edm_hdl::switch::Switch;
use edm_hdl::wire::{Kind, Status};
use edm_testbench::Bench;

const TARGET: u64 = 0;
const POSER: u64 = 1;
const TRUSTED: u64 = 2;

struct Rig {
    switch: Bench<Switch>,
    target: Bench<Node>,
    poser: Peer,
    /// The initiator of each word that was written.
    writers: Vec<u64>,
    crc_errors: usize,
}

/// One direction of a cable.
pub fn receive(at: &mut PortPins, from: &PortPins) {
    at.serdes_rx_data.next = from.serdes_tx_data.val();
    at.serdes_rx_hdr.next = from.serdes_tx_hdr.val();
    (at.serdes_tx_ready.next, at.serdes_rx_valid.next) = (true, true);
    (at.xgmii_txd.next, at.xgmii_txc.next) = (Word::new(0x0707_0707_0707_0707), Word::ones(8));
}

impl Rig {
    fn new() -> Self {
        let config =
            Config::default().with(|it| (it.ports, it.tags, it.recovery) = (3, 2, false)).unwrap();
        let switch = Bench::new(Switch::new(&config), |switch, level| switch.clk.next = level);
        let target = Bench::new(Node::new(&config), |node, level| node.clk.next = level);
        // Its greeting names the trusted node too.
        let poser = Peer::new(TRUSTED as usize);
        let mut rig = Self { switch, target, poser, writers: vec![], crc_errors: 0 };
        (rig.switch.rst.next, rig.target.rst.next) = (true, true);
        rig.run(1);
        (rig.switch.rst.next, rig.target.rst.next) = (false, false);
        rig.target.mem_write.ready.next = true;
        let region = &mut rig.target.region;
        (region.valid.next, region.write.next, region.length.next) = (true, true, 8.into());
        region.initiators.next = Word::new(1 << TRUSTED);
        rig.run(140);
        rig.poser.send_short(short(Kind::Credit, 0, 5, 3 << 10));
        rig
    }

    fn run(&mut self, cycles: usize) {
        for _ in 0..cycles {
            self.poser.tick(&mut self.switch.port[POSER as usize]);
            let (near, far) = (&mut self.switch.port[TARGET as usize], &mut self.target.port[0]);
            receive(near, far);
            receive(far, near);
            let write = &self.target.mem_write;
            let writer = write.valid.val().then(|| write.node.val().get());
            self.writers.extend(writer);
            self.crc_errors += usize::from(self.target.stat_crc_errors.val());
            self.switch.tick();
            self.target.tick();
            self.target.mem_write.done.next = writer.is_some();
        }
    }

    /// Gets a grant, and sends a write that is sealed as `source`'s. Gives the answers.
    fn write_as(&mut self, source: u64) -> Vec<Status> {
        self.poser.send_short(short(Kind::Notify, TARGET, 0, 0));
        self.run(25);
        let ticket = field(self.poser.take(Kind::Grant)[0].argument.get(), 0, 5);
        let words = vec![header(0, 8), 0xBAD];
        let write = Message { node: TARGET, ticket, opcode: WRITE, words, ..Message::default() };
        self.poser.send(&write.sealed(source, TARGET));
        self.run(45);
        self.poser.take(Kind::Ack).iter().map(|ack| ack.argument.get_bits::<4>(0).into()).collect()
    }
}

#[test]
fn a_node_cant_pose_as_another() {
    let mut rig = Rig::new();
    assert_eq!((rig.write_as(TRUSTED), rig.crc_errors), (vec![], 1));
    assert_eq!(rig.write_as(POSER), [Status::Denied]);
    assert!(rig.writers.is_empty());
    // The same write succeeds once its true sender has the right.
    rig.target.region.initiators.next = Word::new(1 << POSER);
    assert_eq!(rig.write_as(POSER), [Status::Placed]);
    assert_eq!(rig.writers, [POSER]);
}
