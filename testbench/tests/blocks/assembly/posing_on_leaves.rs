//! A scripted node on one leaf claims to be its neighbour, towards a scripted node on another.

use super::peer::{Message, Peer, WRITE, field, header, short};
use super::posing::receive;
use edm_hdl::Config;
use edm_hdl::switch::Switch;
use edm_hdl::wire::Kind;
use edm_testbench::Bench;

const TARGET: u64 = 0;
const TRUSTED: u64 = 2;
const POSER: u64 = 3;

struct Rig {
    leaves: [Bench<Switch>; 2],
    spine: Bench<Switch>,
    target: Peer,
    poser: Peer,
}

impl Rig {
    fn new() -> Self {
        let config = Config::default()
            .with(|it| (it.ports, it.uplinks, it.peers, it.tags) = (2, 2, 4, 2))
            .unwrap();
        let switch = |is_spine, leaf: usize| {
            let mut switch = Bench::new(Switch::new(&config), |it, level| it.clk.next = level);
            (switch.tier[0].cfg_is_spine.next, switch.tier[0].cfg_leaf.next) =
                (is_spine, leaf.into());
            switch.rst.next = true;
            switch.tick();
            switch.rst.next = false;
            switch
        };
        let (leaves, spine) = ([0, 1].map(|leaf| switch(false, leaf)), switch(true, 0));
        let [target, poser] = [TARGET, TRUSTED].map(|id| Peer::new(id as usize));
        let mut rig = Self { leaves, spine, target, poser };
        rig.run(300);
        assert!(rig.leaves.iter().all(|leaf| leaf.tier[0].leaves_up.val() == 3));
        // Each can queue three grants, and has room for two chunks.
        for peer in [&mut rig.target, &mut rig.poser] {
            peer.send_short(short(Kind::Credit, 0, 5, 3 << 10 | 2 << 5));
        }
        rig.run(40);
        rig
    }

    fn run(&mut self, cycles: usize) {
        for _ in 0..cycles {
            self.target.tick(&mut self.leaves[0].port[0]);
            self.poser.tick(&mut self.leaves[1].port[1]);
            for (leaf, far) in self.leaves.iter_mut().zip(&mut self.spine.uplink) {
                receive(&mut leaf.uplink[0], far);
                receive(far, &leaf.uplink[0]);
                leaf.tick();
            }
            self.spine.tick();
        }
    }
}

#[test]
fn what_comes_from_another_leaf_names_its_true_source_and_only_a_leaf_admits() {
    let mut rig = Rig::new();
    rig.poser.send_short(short(Kind::Notify, TARGET, 1, 0));
    rig.run(80);
    let ticket = field(rig.poser.take(Kind::Grant)[0].argument.get(), 0, 5);
    let words = vec![header(0, 8), 0xBAD];
    let write =
        Message { node: TARGET, tag: 1, ticket, opcode: WRITE, words, ..Message::default() };
    rig.poser.send(&write.sealed(TRUSTED, TARGET));
    // A leaf would take the last three for admissions and a query, if they were relayed.
    for kind in [Kind::Ack, Kind::Start, Kind::Grant, Kind::End] {
        rig.poser.send_short(short(kind, TARGET, 0, 0));
    }
    rig.run(80);

    let [arrived] = &rig.target.messages[..] else { panic!("{:?}", rig.target.messages) };
    assert_eq!(arrived.node, POSER);
    let [honest, forged] =
        [POSER, TRUSTED].map(|source| arrived.clone().sealed(source, TARGET).crc);
    assert!(arrived.crc == forged && forged != honest);
    let sources: Vec<_> = rig.target.take(Kind::Ack).iter().map(|ack| ack.node.get()).collect();
    assert_eq!(sources, [POSER]);
    assert!(rig.target.take(Kind::Grant).is_empty());
}
