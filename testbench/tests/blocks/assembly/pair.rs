//! Two nodes with one cable between them.

use edm_hdl::Config;
use edm_hdl::node::Node;
use edm_hdl::prelude::*;
use edm_testbench::Bench;

struct Pair([Bench<Node>; 2]);

impl Pair {
    fn new(chunk_bytes: [usize; 2]) -> Self {
        let mut pair = Self(chunk_bytes.map(|bytes| {
            let small = Config::preset("cu").unwrap();
            let config = small.with(|it| (it.direct, it.chunk_bytes) = (true, bytes)).unwrap();
            let mut node = Bench::new(Node::new(&config), |node, level| node.clk.next = level);
            let port = &mut node.port[0];
            (port.serdes_tx_ready.next, port.serdes_rx_valid.next) = (true, true);
            (port.xgmii_txd.next, port.xgmii_txc.next) =
                (Word::new(0x0707_0707_0707_0707), 0xFF.into());
            node.rst.next = true;
            node
        }));
        pair.run(2);
        pair.0.iter_mut().for_each(|node| node.rst.next = false);
        pair
    }

    fn run(&mut self, cycles: usize) {
        for _ in 0..cycles {
            let sent = self
                .0
                .each_ref()
                .map(|node| (node.port[0].serdes_tx_hdr.val(), node.port[0].serdes_tx_data.val()));
            for (node, block) in self.0.iter_mut().rev().zip(sent) {
                let port = &mut node.port[0];
                (port.serdes_rx_hdr.next, port.serdes_rx_data.next) = block;
                node.tick();
            }
        }
    }

    /// Each node's id, if its link is up.
    fn ids(&self) -> [Option<u64>; 2] {
        self.0.each_ref().map(|node| node.link_up.val().then(|| node.node_id.val().get()))
    }

    /// Whether node 0's write to `target` reaches node 1's memory.
    fn writes_to(&mut self, target: usize, tag: usize) -> bool {
        let command = &mut self.0[0].cmd;
        (command.valid.next, command.op.next) = (true, edm_hdl::node::Operation::Write);
        (command.node.next, command.tag.next) = (target.into(), tag.into());
        command.length.next = 8.into();
        (self.0[0].fetch.ready.next, self.0[0].fetch.data_valid.next) = (true, true);
        self.0[1].mem_write.ready.next = true;
        self.run(1);
        self.0[0].cmd.valid.next = false;
        let mut words = 0;
        for _ in 0..40 {
            let writes = self.0[1].mem_write.valid.val();
            self.run(1);
            self.0[1].mem_write.done.next = writes;
            words += usize::from(writes);
        }
        words == 1
    }
}

#[test]
fn two_nodes_find_each_other_and_greet_again_when_one_is_given_another_id() {
    let mut pair = Pair::new([64, 64]);
    pair.run(150);
    assert_eq!(pair.ids(), [Some(0), Some(0)]);
    assert!(pair.writes_to(0, 0), "with equal ids, each is the other's namesake");
    pair.0[1].cfg_node_id.next = 9.into();
    pair.run(200);
    assert_eq!(pair.ids(), [Some(0), Some(9)]);
    assert!(pair.writes_to(9, 1));
}

#[test]
fn two_nodes_with_different_chunks_stay_down() {
    let mut pair = Pair::new([64, 128]);
    pair.run(200);
    assert_eq!(pair.ids(), [None, None]);
}
