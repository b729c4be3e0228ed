//! Loose cores, the cables between them, a MAC on each port and a memory on each node.

use edm_hdl::node::{Node, Operation};
use edm_hdl::pcs::Pcs;
use edm_hdl::prelude::{Pack, Word};
use edm_hdl::switch::Switch;
use edm_hdl::wire::{LaneDownReason, Status};
use edm_hdl::{Config, Settings};
use edm_sim::{Device, Engine};
use edm_testbench::clause49::{self, Block, IDLE, Lanes};
use edm_testbench::{Bench, have_tool, is_full};
use std::collections::{BTreeMap, VecDeque};

/// Cycles in which any link of these tests comes up, with its sessions, and any command completes.
const PATIENCE: usize = 3_000;

/// The default configuration, with a switch of two ports and some values changed.
pub fn config(change: impl FnOnce(&mut Settings)) -> Config {
    Config::default().with(|it| it.ports = 2).unwrap().with(change).unwrap()
}

/// A core's place in the lab, and one of its ports. A switch's uplinks are numbered after its other ports.
pub type Port = (usize, usize);

#[derive(Default)]
struct Mac {
    to_send: VecDeque<Lanes>,
    received: Vec<Lanes>,
}

/// The prefix of one plane's data ports, and the answers that their user owes.
#[derive(Default)]
struct DataPorts {
    names: [String; 4],
    fetched: VecDeque<u64>,
    read: VecDeque<u64>,
    has_written: bool,
}

pub struct Core {
    device: Device,
    macs: Vec<Mac>,
    /// The ports that aren't uplinks.
    ports: usize,
    /// A switch has none.
    planes: Vec<DataPorts>,
    /// Words, by address.
    pub memory: BTreeMap<u64, u64>,
    /// The one command in flight: its write data, its read data and its status.
    source: Vec<u64>,
    pub returned: BTreeMap<u64, u64>,
    pub status: Option<Status>,
}

impl Core {
    pub fn get(&self, pin: &str) -> u64 {
        self.device[self.device.pin(pin).unwrap()]
    }

    pub fn set(&mut self, pin: &str, value: u64) {
        let pin = self.device.pin(pin).unwrap();
        self.device[pin] = value;
    }

    fn pin(&self, port: usize, name: &str) -> String {
        match port.checked_sub(self.ports) {
            None => format!("port{port}_{name}"),
            Some(uplink) => format!("uplink{uplink}_{name}"),
        }
    }

    fn moves(&self, stream: &str) -> bool {
        self.get(&format!("{stream}valid")) & self.get(&format!("{stream}ready")) == 1
    }

    fn drive(&mut self) {
        for port in 0..self.macs.len() {
            let word = self.macs[port].to_send.front().copied().unwrap_or([IDLE; 8]);
            let (data, flags) = clause49::to_pins(word);
            self.set(&self.pin(port, "xgmii_txd"), data);
            self.set(&self.pin(port, "xgmii_txc"), flags.into());
        }
        let planes = std::mem::take(&mut self.planes);
        for DataPorts { names: [fetch, _, write, read], fetched, read: words, has_written } in
            &planes
        {
            for (port, answers) in [(fetch, fetched), (read, words)] {
                self.set(&format!("{port}ready"), 1);
                self.set(&format!("{port}data_valid"), (!answers.is_empty()).into());
                self.set(&format!("{port}data"), answers.front().copied().unwrap_or(0));
            }
            self.set(&format!("{write}ready"), 1);
            self.set(&format!("{write}done"), (*has_written).into());
        }
        self.planes = planes;
    }

    fn sample_macs(&mut self) {
        for port in 0..self.macs.len() {
            let [ready, valid, data, flags] = ["tx_ready", "rx_valid", "rxd", "rxc"]
                .map(|pin| self.get(&self.pin(port, &format!("xgmii_{pin}"))));
            let mac = &mut self.macs[port];
            mac.to_send.drain(..mac.to_send.len().min(ready as usize));
            mac.received.extend((valid == 1).then(|| clause49::from_pins(data, flags as u8)));
        }
    }

    fn sample_user(&mut self) {
        let merged = |old: u64, data: u64, strobe: u64| {
            let mask: u64 = (0..8).map(|lane| ((strobe >> lane & 1) * 0xFF) << (8 * lane)).sum();
            old & !mask | data & mask
        };
        let mut planes = std::mem::take(&mut self.planes);
        for DataPorts { names: [fetch, rdata, write, read], fetched, read: words, has_written } in
            &mut planes
        {
            let get = |port: &str, pin| self.get(&format!("{port}{pin}"));
            for (port, answers) in [(&*fetch, &mut *fetched), (&*read, &mut *words)] {
                answers.drain(..answers.len().min(get(port, "data_ready") as usize));
            }
            fetched.extend(self.moves(fetch).then(|| self.source[get(fetch, "offset") as usize]));
            let stored = self.memory.get(&get(read, "address")).copied().unwrap_or(0);
            words.extend(self.moves(read).then_some(stored));
            let [written, returned] = [(&*write, "address"), (&*rdata, "offset")]
                .map(|(port, place)| ["valid", place, "data", "strobe"].map(|pin| get(port, pin)));
            *has_written = written[0] & get(write, "last") == 1;
            for ([valid, place, data, strobe], store) in
                [(written, &mut self.memory), (returned, &mut self.returned)]
            {
                if valid == 1 {
                    let word = store.entry(place).or_default();
                    *word = merged(*word, data, strobe);
                }
            }
        }
        self.planes = planes;
        if self.moves("done_") {
            self.status = Some(Status::unpack(self.get("done_status").into()));
        }
    }
}

/// One direction of a cable.
struct Fibre {
    from: Port,
    to: Port,
    /// A plain PCS whose XGMII is looped, so that it decodes each block and encodes it again.
    reencoder: Option<Bench<Pcs>>,
    is_reencoded: bool,
}

#[derive(Default)]
pub struct Lab {
    pub cores: Vec<Core>,
    fibres: Vec<Fibre>,
}

impl Lab {
    /// The large cases run the exported Verilog.
    fn engine() -> Engine {
        if is_full() && have_tool("verilator") { Engine::Verilator } else { Engine::Rtl }
    }

    /// Adds a node that has just left reset, and whose memory is open to all.
    pub fn node(&mut self, config: &Config) -> usize {
        let device = Device::instances(Self::engine(), "node", 1, config, Node::new);
        let place = self.add(device.unwrap().remove(0), config.planes, 0, &[]);
        let node = &mut self.cores[place];
        for plane in 0..config.planes {
            let names =
                ["fetch", "rdata", "mem_write", "mem_read"].map(|port| match config.planes {
                    1 => format!("{port}_"),
                    _ => format!("plane_{port}{plane}_"),
                });
            node.planes.push(DataPorts { names, ..DataPorts::default() });
        }
        ["valid", "read", "write", "atomic"]
            .iter()
            .for_each(|it| node.set(&format!("region_{it}"), 1));
        node.set("region_length", 1 << 20);
        node.set("region_initiators", u32::MAX.into());
        node.device.settle().and_then(|()| node.device.tick()).unwrap();
        node.set("region_valid", 0);
        node.set("done_ready", 1);
        place
    }

    pub fn switch(&mut self, config: &Config) -> usize {
        self.strapped_switch(config, &[])
    }

    /// Adds a switch with these values on its pins from before its reset.
    pub fn strapped_switch(&mut self, config: &Config, straps: &[(&str, u64)]) -> usize {
        let device = Device::instances(Self::engine(), "switch", 1, config, Switch::new);
        self.add(device.unwrap().remove(0), config.ports, config.uplinks, straps)
    }

    fn add(
        &mut self,
        device: Device,
        ports: usize,
        uplinks: usize,
        straps: &[(&str, u64)],
    ) -> usize {
        let (planes, memory, source, returned, status) = Default::default();
        let macs = (0..ports + uplinks).map(|_| Mac::default()).collect();
        let mut core = Core { device, macs, ports, planes, memory, source, returned, status };
        straps.iter().for_each(|(pin, value)| core.set(pin, *value));
        for port in 0..ports + uplinks {
            core.set(&core.pin(port, "serdes_tx_ready"), 1);
            core.set(&core.pin(port, "serdes_rx_valid"), 1);
        }
        core.set("rst", 1);
        core.device.settle().and_then(|()| core.device.tick()).unwrap();
        core.set("rst", 0);
        self.cores.push(core);
        self.cores.len() - 1
    }

    /// Cables two ports, at once in the place of any cable that either had.
    pub fn plug(&mut self, a: Port, b: Port) {
        [a, b].into_iter().for_each(|port| self.unplug(port));
        let fibre = |(from, to)| Fibre { from, to, reencoder: None, is_reencoded: false };
        self.fibres.extend([(a, b), (b, a)].map(fibre));
    }

    pub fn unplug(&mut self, port: Port) {
        self.fibres.retain(|fibre| fibre.from != port && fibre.to != port);
    }

    /// Says whether what this port sends is decoded and encoded again. From the first call on, the device
    /// that does so follows the signal, so that it can be switched in with no loss of lock.
    pub fn reencode(&mut self, from: Port, is_reencoded: bool) {
        let fibre = self.fibres.iter_mut().find(|fibre| fibre.from == from).unwrap();
        fibre.is_reencoded = is_reencoded;
        fibre.reencoder.get_or_insert_with(|| {
            let mut pcs = Bench::new(Pcs::new(&Config::default()), |pcs, level| {
                (pcs.tx_clk.next, pcs.rx_clk.next) = (level, level);
            });
            (pcs.serdes_tx_ready.next, pcs.serdes_rx_valid.next) = (true, true);
            for level in [true, false] {
                (pcs.tx_rst.next, pcs.rx_rst.next) = (level, level);
                pcs.tick();
            }
            pcs
        });
    }

    fn step(&mut self) {
        let mut arriving = BTreeMap::new();
        for Fibre { from: (core, port), to, reencoder, is_reencoded } in &mut self.fibres {
            let core = &self.cores[*core];
            let [header, payload] =
                ["serdes_tx_hdr", "serdes_tx_data"].map(|pin| core.get(&core.pin(*port, pin)));
            arriving.insert(*to, Block { header: header as u8, payload });
            let Some(pcs) = reencoder else { continue };
            if *is_reencoded {
                let header = pcs.serdes_tx_hdr.val().get() as u8;
                arriving.insert(*to, Block { header, payload: pcs.serdes_tx_data.val().get() });
            }
            (pcs.serdes_rx_hdr.next, pcs.serdes_rx_data.next) =
                (Word::new(header), Word::new(payload));
            (pcs.xgmii_txd.next, pcs.xgmii_txc.next) = (pcs.xgmii_rxd.val(), pcs.xgmii_rxc.val());
            pcs.tick();
        }
        for (place, core) in self.cores.iter_mut().enumerate() {
            for port in 0..core.macs.len() {
                let block = arriving.get(&(place, port)).copied().unwrap_or_default();
                core.set(&core.pin(port, "serdes_rx_hdr"), block.header.into());
                core.set(&core.pin(port, "serdes_rx_data"), block.payload);
            }
            core.drive();
            core.device.settle().unwrap();
            core.sample_macs();
            let is_node = !core.planes.is_empty();
            let is_taken = is_node && core.moves("cmd_");
            if is_node {
                core.sample_user();
            }
            core.device.tick().unwrap();
            if is_taken {
                core.set("cmd_valid", 0);
            }
        }
    }

    pub fn run(&mut self, cycles: usize) {
        (0..cycles).for_each(|_| self.step());
    }

    /// Runs until `done`, which must take no more than `most` cycles.
    #[track_caller]
    pub fn within(&mut self, most: usize, done: impl Fn(&Self) -> bool) {
        for _ in 0..most {
            if done(self) {
                return;
            }
            self.step();
        }
        panic!("not within {most} cycles");
    }

    #[track_caller]
    pub fn await_up(&mut self, nodes: &[usize]) {
        self.within(PATIENCE, |lab| nodes.iter().all(|node| lab.is_up(*node)));
    }

    /// For a switch: any of its ports is.
    pub fn is_up(&self, core: usize) -> bool {
        self.cores[core].get("link_up") != 0
    }

    pub fn reason(&self, (core, port): Port) -> LaneDownReason {
        let core = &self.cores[core];
        LaneDownReason::unpack(core.get(&core.pin(port, "lane_down_reason")).into())
    }

    /// Gives a node a command for as many words at address 0 as `data` has.
    pub fn issue(&mut self, node: usize, op: Operation, target: u64, data: &[u64]) {
        let node = &mut self.cores[node];
        (node.source, node.returned, node.status) = (data.into(), BTreeMap::new(), None);
        node.set("cmd_valid", 1);
        node.set("cmd_op", op.pack() as u64);
        node.set("cmd_node", target);
        node.set("cmd_length", 8 * data.len() as u64);
    }

    /// The same, to its completion.
    #[track_caller]
    pub fn command(&mut self, node: usize, op: Operation, target: u64, data: &[u64]) -> Status {
        self.issue(node, op, target, data);
        self.within(PATIENCE, |lab| lab.cores[node].status.is_some());
        self.cores[node].status.unwrap()
    }

    /// Checks that short and long writes of `node`'s to the id `target` reach that core, and read back.
    #[track_caller]
    pub fn assert_reaches(&mut self, node: usize, (target, core): (u64, usize)) {
        for words in [1, 32] {
            let first = self.cores[core].memory.get(&0).map_or(1, |old| old + 100);
            let data: Vec<_> = (first..first + words).collect();
            assert_eq!(self.command(node, Operation::Write, target, &data), Status::Placed);
            assert!(self.cores[core].memory.values().take(data.len()).eq(&data));
            assert_eq!(self.command(node, Operation::Read, target, &data), Status::Ok);
            assert!(self.cores[node].returned.values().eq(&data));
        }
    }

    /// Checks that these frames, sent back to back from both ends of a cable at once, all arrive.
    #[track_caller]
    pub fn assert_frames_cross(&mut self, ends: [Port; 2], frames: &[Vec<u8>]) {
        for (core, port) in ends {
            let to_send = clause49::frame_words(frames, 0, 12).into();
            self.cores[core].macs[port] = Mac { to_send, received: vec![] };
        }
        let most = PATIENCE + frames.iter().map(|frame| frame.len() / 4).sum::<usize>();
        let is_sent =
            |lab: &Self, (core, port): Port| lab.cores[core].macs[port].to_send.is_empty();
        self.within(most, |lab| ends.iter().all(|end| is_sent(lab, *end)));
        // A port with lanes keeps a frame until it has ended.
        self.run(30 + frames.iter().map(|frame| frame.len() / 8).max().unwrap_or(0));
        for (core, port) in ends {
            let arrived = clause49::frames_in(&self.cores[core].macs[port].received);
            let good = arrived.iter().flatten();
            assert_eq!(good.clone().count(), frames.len(), "good frames at core {core}");
            assert!(
                good.eq(frames) && arrived.len() == frames.len(),
                "core {core} has other frames"
            );
        }
    }
}

/// Frames of every length modulo 8, among them some of the longest, each with its preamble.
pub fn frames(count: usize) -> Vec<Vec<u8>> {
    let length = |at: usize| if at % 7 == 6 { 1525 } else { 71 + 9 * at };
    (0..count).map(|at| (0..length(at)).map(|byte| (at + byte) as u8).collect()).collect()
}
