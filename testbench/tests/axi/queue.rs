//! The command queue, on a node that reaches its own memory through a switch.

use crate::dma::DMA_BYTES;
use crate::registers::Software;
use crate::rig::{Rig, config};
use edm_hdl::node::Operation::{self, *};
use edm_hdl::prelude::Pack;
use edm_hdl::queue::Entry;
use edm_hdl::registers::Map;
use edm_hdl::wire::{Element, Narrow, Operator, Status, digest};
use edm_hdl::{Config, Settings};
use edm_testbench::{is_full, seeded};
use rand::Rng;

/// Those of each ring, but for a long stream.
const PLACES: usize = 16;
const DESCRIPTORS: usize = 0x7008;
const COMPLETIONS: usize = 0x7808;

#[derive(Clone, Copy)]
struct Descriptor {
    op: u8,
    node: u16,
    length: u32,
    remote: u64,
    source: u64,
    destination: u64,
}

/// An operation whose source and destination are both at `local`.
fn descriptor(op: Operation, remote: usize, local: usize, length: usize) -> Descriptor {
    let (remote, local, length) = (remote as u64, local as u64, length as u32);
    Descriptor { op: op as u8, node: 0, length, remote, source: local, destination: local }
}

/// Has what can't complete time out soon.
fn impatient(settings: &mut Settings) {
    (settings.axi_subordinate, settings.max_length) = (false, 512);
    (settings.timeout, settings.retry_cycles) = (2048, 64);
}

struct Driver {
    cpu: Software,
    places: usize,
    produced: usize,
    consumed: usize,
}

impl Driver {
    fn new(change: impl FnOnce(&mut Settings)) -> Self {
        let config = config(|settings| {
            (settings.registers, settings.command_queue) = (true, true);
            (settings.tags, settings.axi_tags, settings.queue_tags) = (8, 2, 5);
            change(settings);
        });
        let mut cpu = Software(Rig::new(&config), Map::node(&config).header("n"));
        cpu.write("QUEUE_DESCRIPTORS_LO", DESCRIPTORS as u64);
        cpu.write("QUEUE_COMPLETIONS_LO", COMPLETIONS as u64);
        let mut driver = Self { cpu, places: PLACES, produced: 0, consumed: 0 };
        driver.start();
        driver
    }

    fn start(&mut self) {
        (self.produced, self.consumed) = (0, 0);
        self.local(COMPLETIONS, 8 * self.places).fill(0);
        self.cpu.write("QUEUE_PRODUCED", 0);
        self.cpu.write("QUEUE_CONSUMED", 0);
        self.enable();
    }

    fn enable(&mut self) {
        self.cpu.write("QUEUE_CONTROL", u64::from(self.places.ilog2()) << 8 | 1);
    }

    fn local(&mut self, at: usize, length: usize) -> &mut [u8] {
        &mut self.cpu.0.dma.bytes[at..at + length]
    }

    fn remote(&self) -> Vec<u8> {
        self.cpu.0.memory.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    fn submit(&mut self, batch: &[Descriptor]) {
        for it in batch {
            let control = u64::from(it.op) | u64::from(it.node) << 16 | u64::from(it.length) << 32;
            let bytes = [control, it.remote, it.source, it.destination].map(u64::to_le_bytes);
            let at = DESCRIPTORS + 32 * (self.produced % self.places);
            self.local(at, 32).copy_from_slice(bytes.as_flattened());
            self.produced += 1;
        }
        self.cpu.write("QUEUE_PRODUCED", self.produced as u64);
    }

    /// Waits for the next entry, and gives its descriptor's number and status.
    fn entry(&mut self) -> (usize, Status) {
        let at = COMPLETIONS + 8 * (self.consumed % self.places);
        let read = |rig: &Rig| {
            Entry::unpack(u64::from_le_bytes(rig.dma.bytes[at..at + 8].try_into().unwrap()).into())
        };
        let phase = (self.consumed / self.places).is_multiple_of(2);
        self.cpu.0.until(|rig| read(rig).phase == phase);
        self.consumed += 1;
        (read(&self.cpu.0).number.index(), read(&self.cpu.0).status)
    }

    /// Runs a batch, and gives its statuses in its order.
    fn run(&mut self, batch: &[Descriptor]) -> Vec<Status> {
        let first = self.produced;
        self.submit(batch);
        let mut entries: Vec<_> = batch.iter().map(|_| self.entry()).collect();
        self.cpu.write("QUEUE_CONSUMED", self.consumed as u64);
        entries.sort_by_key(|entry| entry.0);
        assert!(entries.iter().map(|entry| entry.0).eq(first..self.produced));
        entries.into_iter().map(|entry| entry.1).collect()
    }

    /// The cycles that a batch takes, which must succeed.
    fn time(&mut self, batch: &[Descriptor]) -> usize {
        let start = self.cpu.0.cycles;
        assert!(self.run(batch).iter().all(|status| matches!(status, Status::Ok | Status::Placed)));
        self.cpu.0.cycles - start
    }

    fn short(&mut self, op: Operation, address: u64, length: u64, operand: u64) -> (Status, u64) {
        self.cpu.write("SHORT_ADDRESS_LO", address);
        self.cpu.write("SHORT_OPERAND_LO", operand);
        self.cpu.write("SHORT_OPERAND_HI", operand >> 32);
        self.cpu.write("SHORT_COMMAND", length << 4 | op as u64);
        let status = (0..2000).map(|_| self.cpu.read("SHORT_STATUS")).find(|it| it >> 31 == 0);
        let result = self.cpu.read("SHORT_RESULT_HI") << 32 | self.cpu.read("SHORT_RESULT_LO");
        (Status::unpack(status.expect("it never ended").into()), result)
    }

    fn answer_an_offer(&mut self, commit: bool) {
        let [id] = self.cpu.0.receive("app_", ["id"]);
        let answer = [("valid", 1), ("id", id), ("commit", commit.into())];
        self.cpu.0.node.set("app_answer_", &answer);
        self.cpu.0.cycle();
        self.cpu.0.node.set("app_answer_", &[("valid", 0)]);
    }
}

#[test]
fn reads_and_writes_at_any_alignment_move_exactly_their_bytes() {
    let (mut random, mut driver) = (seeded(210), Driver::new(|_| {}));
    for round in 0..if is_full() { 60 } else { 3 } {
        driver.cpu.0.dma.latency = [0, 30][round % 2];
        let (mut local, mut remote) = (driver.local(0, 0x2000).to_vec(), driver.remote());
        let (mut batch, mut statuses) = (vec![], vec![]);
        for page in 0..8 {
            let [near, far] = [0; 2].map(|_| 1024 * page + random.gen_range(0..300));
            let length = random.gen_range(1..[9, 70, 700][page % 3]);
            let (op, status) = if random.r#gen() {
                local[near..near + length].copy_from_slice(&remote[far..far + length]);
                (Read, Status::Ok)
            } else {
                remote[far..far + length].copy_from_slice(&local[near..near + length]);
                (Write, Status::Placed)
            };
            batch.push(descriptor(op, far, near, length));
            statuses.push(status);
        }
        assert_eq!(driver.run(&batch), statuses);
        assert!(driver.local(0, 0x2000) == local && driver.remote() == remote, "round {round}");
    }
}

#[test]
fn atomics_and_reductions_take_their_operands_from_memory_and_put_their_results_there() {
    let mut driver = Driver::new(|settings| settings.groups = 1);
    driver.cpu.0.switch.set("s_axil_aw", &[("valid", 1), ("addr", 0x400)]);
    driver.cpu.0.switch.set("s_axil_w", &[("valid", 1), ("data", 1), ("strb", 15)]);
    driver.cpu.0.until(|rig| rig.switch.moved("s_axil_w"));
    driver.cpu.0.switch.set("s_axil_", &[("awvalid", 0), ("wvalid", 0)]);
    driver.cpu.0.memory[..3].copy_from_slice(&[100, 7 << 32 | 5, 9]);
    driver.local(1, 8).copy_from_slice(&23_u64.to_le_bytes());
    driver.local(0x13, 12).copy_from_slice(&[7, 0, 0, 0, 1, 2, 3, 4, 8, 0, 0, 0]);
    let vector = driver.local(0x205, 600).to_vec();
    let batch = [
        Descriptor { destination: 0x103, ..descriptor(FetchAdd, 0, 1, 8) },
        Descriptor { destination: 0x10E, ..descriptor(CompareSwap, 12, 0x13, 4) },
        Descriptor { destination: 0x802, ..descriptor(Reduce, Operator::Max as usize, 0x205, 600) },
        Descriptor { source: !0, ..descriptor(Reduce, Operator::Barrier as usize, 0, 0) },
    ];
    assert_eq!(driver.run(&batch), [Status::Ok; 4]);
    assert_eq!(driver.cpu.0.memory[..3], [123, 8 << 32 | 5, 9]);
    assert_eq!(driver.local(0x103, 8), 100_u64.to_le_bytes());
    assert_eq!(driver.local(0x10E, 4), 7_u32.to_le_bytes());
    assert_eq!(driver.local(0x802, 600), vector);

    // A sum of one term leaves each E5M2 as it is, but for a NaN. FP16 can't have that odd length.
    let sum = |format: Narrow| {
        let terms = Operator::Sum as usize + 8 * Element::Narrow as usize + 32 * format as usize;
        Descriptor { destination: 0xC01, ..descriptor(Reduce, terms, 0x603, 11) }
    };
    driver.local(0x603, 11).copy_from_slice(&[0x3C, 0xFF, 0x80, 1, 2, 3, 4, 5, 0xFC, 0x7B, 0x7D]);
    driver.local(0xC01, 12).fill(9);
    assert_eq!(driver.run(&[sum(Narrow::F16), sum(Narrow::E5M2)]), [Status::Denied, Status::Ok]);
    assert_eq!(driver.local(0xC01, 12), [0x3C, 0x7E, 0x80, 1, 2, 3, 4, 5, 0xFC, 0x7B, 0x7E, 9]);

    let unreadable = descriptor(Reduce, Operator::Max as usize, DMA_BYTES, 8);
    assert_eq!(driver.run(&[unreadable]), [Status::Denied]);
    assert_eq!(driver.short(Reduce, Operator::Barrier as u64, 0, 0).0, Status::Ok);
}

#[test]
fn a_reflect_that_waits_for_its_consumer_holds_up_no_later_descriptor() {
    let mut driver = Driver::new(|settings| settings.timeout = 1 << 15);
    let message = driver.local(0x105, 700).to_vec();
    driver.submit(&[descriptor(WriteReflect, 0x43, 0x105, 700)]);
    for number in 1..PLACES + 2 {
        driver.submit(&[descriptor(Read, 0x1000, 0x1000, 8)]);
        assert_eq!(driver.entry(), (number, Status::Ok));
        driver.cpu.write("QUEUE_CONSUMED", number as u64);
    }
    driver.answer_an_offer(true);
    assert_eq!(driver.entry(), (0, Status::Committed));
    assert_eq!(driver.remote()[0x43..][..700], message);

    driver.local(3, 4).copy_from_slice(&digest(0x43, &message).to_le_bytes());
    driver.submit(&[descriptor(Reflect, 0x43, 3, 700)]);
    driver.answer_an_offer(false);
    assert_eq!(driver.entry().1, Status::Rejected);
}

#[test]
fn a_malformed_descriptor_completes_with_an_error_and_harms_nothing_else() {
    let mut driver = Driver::new(|_| {});
    driver.cpu.write("NODE_MEMORY_BYTES_LO", 0x2000);
    let (write, read) = (descriptor(Write, 0, 0, 600), descriptor(Read, 0, 0, 600));
    let denied = [
        Descriptor { op: 8, ..write },
        Descriptor { op: 0x11, ..write },
        Descriptor { node: 1 << 10, ..write },
        Descriptor { length: 0, ..read },
        Descriptor { length: (1 << 24) + 1, ..read },
        Descriptor { length: (1 << 25) + 8, ..write },
        Descriptor { remote: 1 << 40, ..write },
        Descriptor { remote: (1 << 40) - 256, ..write },
        Descriptor { source: 1 << 63, ..write },
        Descriptor { source: (1 << 40) - 256, ..write },
        Descriptor { destination: (1 << 40) - 1, ..read },
        Descriptor { remote: 0x2000, length: 1 << 24, ..read },
        descriptor(WriteReflect, 1, 0, 1024),
        descriptor(FetchAdd, 0, 0, 16),
        descriptor(Swap, 2, 0, 4),
    ];
    let (local, remote) = (driver.local(0, 0x2000).to_vec(), driver.remote());
    assert_eq!(driver.run(&denied), [Status::Denied; 15]);
    let outside = DMA_BYTES as u64;
    let others = [
        Descriptor { node: 1, ..write },
        Descriptor { source: outside, ..write },
        Descriptor { destination: outside, ..read },
    ];
    assert_eq!(driver.run(&others), [Status::Unreachable, Status::Failed, Status::Failed]);
    assert!(driver.local(0, 0x2000) == local && driver.remote() == remote);
    // Its first segment is placed, so `denied` would not be true.
    assert_eq!(
        driver.run(&[descriptor(Write, 0x1F00, 0, 600), write]),
        [Status::Failed, Status::Placed]
    );
}

#[test]
fn damaged_read_data_never_reaches_memory() {
    let mut driver = Driver::new(|settings| {
        impatient(settings);
        settings.recovery = false;
    });
    let before = driver.local(0, 256).to_vec();
    driver.submit(&[descriptor(Read, 0, 0, 256)]);
    driver.cpu.0.until(|rig| rig.node.moved("m_axi_r") && rig.node.get("m_axi_rlast") == 1);
    driver.cpu.0.damage = 1 << 20;
    assert_eq!(driver.entry(), (0, Status::Unknown));
    assert_eq!(driver.local(0, 256), before);
}

#[test]
fn a_short_command_needs_no_memory() {
    let mut driver = Driver::new(|_| {});
    driver.cpu.0.memory[1] = 0;
    assert_eq!(driver.short(Write, 10, 2, 0x1122_3344_5566_7788).0, Status::Placed);
    assert_eq!(driver.short(FetchAdd, 8, 8, 1 << 40), (Status::Ok, 0x5566_0000));
    driver.cpu.write("SHORT_SECOND_HI", 9);
    assert_eq!(driver.short(CompareSwap, 12, 4, 1 << 40).0, Status::Ok);
    assert_eq!(driver.short(Read, 8, 8, 0), (Status::Ok, 9 << 32 | 0x5566_0000));
    assert_eq!(driver.short(Read, 9, 8, 0).0, Status::Denied);
}

#[test]
fn the_interrupt_follows_the_completion_ring_which_never_overflows() {
    const COMPLETION: u64 = 1 << 4;
    const RING_ERROR: u64 = 1 << 6;
    const LINK: u64 = 1 << 8;
    let mut driver = Driver::new(|_| {});
    driver.cpu.write("NODE_INTERRUPT_ENABLE", COMPLETION);
    let read = descriptor(Read, 0, 0, 1);
    driver.submit(&[read; PLACES]);
    driver.cpu.0.until(|rig| rig.node.get("irq") == 1);
    (0..PLACES).for_each(|_| assert_eq!(driver.entry().1, Status::Ok));
    driver.submit(&[read]);
    driver.cpu.0.wait(150);
    assert_eq!(driver.cpu.read("QUEUE_STATUS"), 1 << 16 | PLACES as u64);
    driver.cpu.write("QUEUE_CONSUMED", PLACES as u64);
    assert_eq!(driver.entry(), (PLACES, Status::Ok));
    driver.cpu.write("QUEUE_CONSUMED", PLACES as u64 + 1);
    driver.cpu.write("NODE_INTERRUPT_CLEAR", COMPLETION | LINK);
    assert_eq!(driver.cpu.read("NODE_INTERRUPT_PENDING"), 0);

    // A pause repeats nothing, and a restart counts from 0.
    driver.cpu.write("QUEUE_CONTROL", 0);
    driver.enable();
    assert_eq!(driver.run(&[read]), [Status::Ok]);
    driver.cpu.write("QUEUE_CONTROL", 2);
    driver.start();
    assert_eq!(driver.run(&[read]), [Status::Ok]);
    driver.cpu.write("QUEUE_COMPLETIONS_LO", DMA_BYTES as u64);
    driver.submit(&[read]);
    driver.cpu.0.wait(150);
    assert_eq!(driver.cpu.read("NODE_INTERRUPT_PENDING") & !COMPLETION, RING_ERROR);
}

#[test]
fn a_link_reset_ends_what_the_node_had_and_the_queue_goes_on() {
    let mut driver = Driver::new(|settings| {
        impatient(settings);
        settings.link_reset = true;
    });
    let write = descriptor(Write, 0, 0, 600);
    driver.submit(&[write]);
    driver.cpu.0.until(|rig| rig.node.moved("m_axi_w"));
    for level in [1, 0] {
        driver.cpu.0.node.set("", &[("link_rst", level)]);
        driver.cpu.0.wait(2);
    }
    assert_eq!(driver.entry(), (0, Status::Unknown));
    assert_eq!(driver.run(&[write]), [Status::Placed]);
    assert_eq!(driver.remote()[..600], *driver.local(0, 600));
}

/// The cycles that the native ports take for `count` operations, with `tags` open at a time.
fn native_cycles(op: Operation, length: usize, count: usize, tags: usize) -> usize {
    let mut rig = Rig::new(&config(|settings| {
        (settings.tags, settings.axi_subordinate, settings.max_length) = (tags, false, 4096);
        settings.timeout = 1 << 16;
    }));
    rig.node.set("", &[("done_ready", 1), ("fetch_ready", 1)]);
    rig.node.set("cmd_", &[("op", op as u64), ("length", length as u64)]);
    let (start, mut issued, mut done, mut owed) = (rig.cycles, 0, 0, 0);
    while done < count {
        rig.node
            .set("cmd_", &[("valid", (issued < count).into()), ("tag", (issued % tags) as u64)]);
        rig.node.set("", &[("fetch_data_valid", (owed > 0).into())]);
        rig.cycle();
        issued += usize::from(rig.node.moved("cmd_"));
        done += usize::from(rig.node.moved("done_"));
        owed = owed + usize::from(rig.node.moved("fetch_"))
            - usize::from(rig.node.moved("fetch_data_"));
    }
    rig.cycles - start
}

#[test]
fn a_stream_through_the_queue_has_nine_tenths_of_the_native_ports_rate() {
    let Settings { tags, axi_tags, queue_tags, .. } = Settings::default();
    let mut driver = Driver::new(|settings| {
        (settings.tags, settings.axi_tags, settings.queue_tags) = (tags, axi_tags, queue_tags);
        (settings.max_length, settings.timeout) = (4096, 1 << 16);
    });
    let count = if is_full() { PLACES } else { 2 };
    for op in [Read, Write] {
        let native = native_cycles(op, 4096, count, tags);
        let [lone, queued] =
            [1, count].map(|count| driver.time(&vec![descriptor(op, 0, 0, 4096); count]));
        println!(
            "{op:?} of 4 KiB: {lone} cycles alone; {count} take {queued}, and {native} natively"
        );
        assert!(9 * queued <= 10 * native);
    }
    if !is_full() {
        return;
    }
    // Short transfers are compared in the steady state, by what a longer stream adds.
    const COUNTS: [usize; 2] = [16, 64];
    driver.cpu.write("QUEUE_CONTROL", 2);
    driver.places = COUNTS[1];
    driver.start();
    for op in [Read, Write] {
        let native = COUNTS.map(|count| native_cycles(op, 64, count, tags));
        let queued = COUNTS.map(|count| driver.time(&vec![descriptor(op, 0, 0, 64); count]));
        let [native, queued] = [native, queued].map(|[few, many]| many - few);
        println!("{op:?} of 64 B: 48 more take {queued} cycles, and {native} natively");
        assert!(9 * queued <= 10 * native);
    }
}

#[test]
fn a_queue_that_cant_be_built_is_refused_with_the_reason() {
    for (keys, reason) in [
        ("", "`command_queue` needs `registers`"),
        ("registers = true\nplanes = 2", "`planes` is 2, and with `command_queue` must be 1"),
        ("registers = true\ntags = 8", "must be at least 9, which is `queue_tags` + 1"),
        ("registers = true\naxi_subordinate = true\ntags = 15", "must be at least 16"),
        ("queue_slot = 128", "`queue_slot` is 128, and must be from 256 to 4096"),
    ] {
        let error = Config::from_toml(&format!("command_queue = true\n{keys}")).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}
