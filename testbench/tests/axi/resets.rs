//! Both resets, as an interconnect sees them: one that shares `rst`, and one that outlives `link_rst`.

use crate::registers::Software;
use crate::rig::{DECERR, OKAY, Rig, WINDOW, config};
use edm_hdl::Config;
use edm_hdl::node::Operation;
use edm_hdl::registers::Map;
use edm_hdl::wire::Status;
use edm_testbench::is_full;

const OK: u64 = Status::Ok as u64;
const PLACED: u64 = Status::Placed as u64;
const UNREACHABLE: u64 = Status::Unreachable as u64;
const UNKNOWN: u64 = Status::Unknown as u64;
/// More than a chunk.
const WORDS: usize = 40;

fn pulse(rig: &mut Rig, reset: &str, cycles: usize) {
    rig.node.set("", &[(reset, 1)]);
    rig.wait(cycles);
    rig.node.set("", &[(reset, 0)]);
}

fn await_link(rig: &mut Rig) {
    rig.wait(2);
    rig.until(|rig| rig.node.get("link_up") == 1);
    rig.wait(20);
}

/// A write and a read of other words, both of which must be right.
#[track_caller]
fn assert_working(rig: &mut Rig, id: u64) {
    let data: Vec<_> = (0..WORDS).map(|word| (rig.cycles * WORDS + word) as u64).collect();
    rig.store(id, 800, &data);
    rig.burst("s_axi_ar", id, 900, WORDS);
    assert_eq!(rig.loaded(id, WORDS), (OK, rig.memory[900..900 + WORDS].to_vec()));
    assert_eq!(rig.receive("s_axi_b", ["id", "user"]), [id, PLACED]);
    assert_eq!(rig.memory[800..800 + WORDS], data);
}

#[test]
fn nothing_is_taken_in_reset_and_what_waited_is_answered_after_it() {
    let mut rig = Rig::new(&config(|settings| settings.registers = true));
    let ports: [(&[&str], &str); 4] = [
        (&["s_axi_ar"], "s_axi_r"),
        (&["s_axi_aw", "s_axi_w"], "s_axi_b"),
        (&["s_axil_ar"], "s_axil_r"),
        (&["s_axil_aw", "s_axil_w"], "s_axil_b"),
    ];
    for (requests, response) in ports {
        // The registers raise their `ready` a cycle after they see `valid`.
        let lead = usize::from(response.contains("axil"));
        requests.iter().for_each(|channel| rig.node.set(channel, &[("valid", 1)]));
        rig.wait(lead);
        rig.node.set("", &[("rst", 1)]);
        for _ in 0..4 {
            rig.cycle();
            assert!(!requests.iter().any(|channel| rig.node.moved(channel)), "{requests:?}");
        }
        rig.node.set("", &[("rst", 0)]);
        let mut waiting = requests.to_vec();
        rig.until(|rig| {
            for channel in
                waiting.extract_if(.., |channel| rig.node.moved(channel)).collect::<Vec<_>>()
            {
                rig.node.set(channel, &[("valid", 0)]);
            }
            waiting.is_empty()
        });
        rig.receive(response, []);
    }
}

#[test]
fn an_interconnect_that_shares_rst_gets_no_old_response_and_owes_none() {
    for has_link_reset in [false, true] {
        let mut rig = Rig::new(&config(|settings| settings.link_reset = has_link_reset));
        for channel in ["m_axi_r", "m_axi_w"] {
            rig.store(1, 0, &[7; WORDS]);
            rig.burst("s_axi_ar", 1, 100, WORDS);
            rig.until(|rig| rig.node.moved(channel));
            pulse(&mut rig, "rst", 1);
            rig.reset_memory();
            await_link(&mut rig);
            assert_working(&mut rig, 2);
            rig.wait(10);
            assert_eq!(["s_axi_rvalid", "s_axi_bvalid"].map(|pin| rig.node.get(pin)), [0; 2]);
        }
    }
}

#[test]
fn a_response_that_nothing_awaits_is_not_taken_for_a_later_one() {
    let mut rig = Rig::new(&config(|_| {}));
    rig.burst("s_axi_ar", 1, 100, WORDS);
    rig.until(|rig| rig.node.moved("m_axi_r"));
    pulse(&mut rig, "rst", 1);
    await_link(&mut rig);
    rig.store(1, 0, &[7]);
    rig.until(|rig| rig.node.moved("m_axi_w"));
    rig.stalled = true;
    rig.node.set("m_axi_", &[("bvalid", 0)]);
    pulse(&mut rig, "rst", 1);
    rig.stalled = false;
    await_link(&mut rig);
    assert!(rig.memory_is_idle());
    assert_working(&mut rig, 2);
}

fn with_link_reset() -> Config {
    config(|settings| (settings.tags, settings.axi_tags, settings.link_reset) = (18, 16, true))
}

#[test]
fn every_burst_is_answered_whenever_link_rst_comes() {
    let mut rig = Rig::new(&with_link_reset());
    let moments: Vec<_> = (0..300).step_by(if is_full() { 3 } else { 44 }).collect();
    let (mut unknowns, mut cut_bursts) = (0, 0);
    // Bursts keep their tags until they time out, so several resets share one wait.
    for moments in moments.chunks(7) {
        let before = rig.memory.clone();
        let value = rig.cycles as u64;
        for (id, moment) in moments.iter().enumerate() {
            rig.store(id as u64, WORDS * id, &[value; WORDS]);
            rig.burst("s_axi_ar", id as u64, 512 + WORDS * id, WORDS);
            rig.wait(*moment);
            cut_bursts += usize::from(!rig.memory_is_idle());
            pulse(&mut rig, "link_rst", [1, 70][id % 2]);
            await_link(&mut rig);
            assert!(rig.memory_is_idle(), "a burst of the manager port was cut short at {moment}");
        }
        let mut answered = [vec![], vec![]];
        for _ in moments {
            let [id, status] = rig.receive("s_axi_b", ["id", "user"]);
            let words = WORDS * id as usize..WORDS * (id as usize + 1);
            let (old, new) = (&before[words.clone()], &rig.memory[words]);
            assert!(old.iter().zip(new).all(|(old, new)| new == old || *new == value));
            match status {
                PLACED => assert_eq!(new, [value; WORDS]),
                UNREACHABLE => assert_eq!(new, old),
                _ => assert!(status == UNKNOWN || status == Status::Failed as u64),
            }
            unknowns += usize::from(status == UNKNOWN);
            answered[0].push(id);

            rig.until(|rig| rig.node.get("s_axi_rvalid") == 1);
            let id = rig.node.get("s_axi_rid");
            let (status, data) = rig.loaded(id, WORDS);
            match status {
                OK => assert_eq!(data, before[512 + WORDS * id as usize..][..WORDS]),
                UNKNOWN | UNREACHABLE => assert_eq!(data, [0; WORDS]),
                _ => panic!("read {id} has the status {status}"),
            }
            answered[1].push(id);
        }
        for mut ids in answered {
            ids.sort();
            assert_eq!(ids, Vec::from_iter(0..moments.len() as u64));
        }
        assert_eq!(rig.memory[WORDS * moments.len()..], before[WORDS * moments.len()..]);
        assert_working(&mut rig, 9);
    }
    assert!(unknowns > 1 && cut_bursts > 1, "{unknowns} unknown, {cut_bursts} cut");
}

#[test]
fn bursts_are_answered_while_link_rst_stays_high() {
    let config = with_link_reset();
    let mut rig = Rig::new(&config);
    // The first of its two chunks is placed, and the strobes of the second are being scanned.
    rig.store_from_lane(1, 0, &[7; 64], 1);
    rig.until(|rig| rig.node.moved("m_axi_b"));
    rig.burst("s_axi_ar", 2, 100, WORDS);
    rig.wait(26);
    rig.node.set("", &[("link_rst", 1)]);
    let start = rig.cycles;
    assert_eq!(rig.receive("s_axi_b", ["id", "user"]), [1, Status::Failed as u64]);

    rig.store(3, 200, &[8; WORDS]);
    assert_eq!(rig.receive("s_axi_b", ["id", "resp", "user"]), [3, DECERR, UNREACHABLE]);
    rig.burst("s_axi_ar", 4, 200, 2);
    assert_eq!(rig.loaded(4, 2), (UNREACHABLE, vec![0; 2]));
    assert!(rig.cycles - start < 200);

    assert_eq!(rig.loaded(2, WORDS), (UNKNOWN, vec![0; WORDS]));
    assert!(rig.cycles - start >= config.timeout && rig.memory_is_idle());
}

#[test]
fn the_registers_and_the_regions_outlast_link_rst() {
    let config = config(|settings| {
        (settings.registers, settings.regions, settings.link_reset) = (true, 2, true);
    });
    let mut cpu = Software(Rig::new(&config), Map::node(&config).header("n"));
    cpu.write("WINDOW_BASE_LO(n)", WINDOW);
    cpu.write("WINDOW_BASE_HI(n)", WINDOW >> 32);
    cpu.write("WINDOW_MASK_LO(n)", 0x1FFF);
    cpu.write("WINDOW_CONTROL(n)", 1);
    cpu.write("REGION_LENGTH_LO", 0x2000);
    cpu.write("REGION_INITIATORS", 1);
    cpu.write("REGION_RIGHTS", 1);
    cpu.write("REGION_APPLY", 0);

    // An access is open as the reset comes, and software goes on during it.
    let address = cpu.address("REGION_LENGTH_LO");
    cpu.0.send("s_axil_ar", &[("addr", address)]);
    cpu.0.node.set("", &[("link_rst", 1)]);
    assert_eq!(cpu.0.receive("s_axil_r", ["resp", "data"]), [OKAY, 0x2000]);
    assert_eq!(cpu.read("NODE_STATUS") & 1, 0);
    cpu.write("REGION_RIGHTS", 2);
    cpu.write("REGION_APPLY", 1);
    cpu.0.node.set("", &[("link_rst", 0)]);
    await_link(&mut cpu.0);
    assert_working(&mut cpu.0, 1);

    // Software that had taken an offer learns that its answer reached nobody.
    cpu.write("CONSUMER_CONTROL", 1);
    cpu.write("WINDOW_CONTROL(n)", 3);
    cpu.0.store(2, 0, &[5]);
    while cpu.read("CONSUMER_STATUS") & 1 == 0 {
        assert_eq!(cpu.0.node.get("s_axi_bvalid"), 0);
    }
    cpu.write("CONSUMER_TAKE", 1);
    let id = cpu.read("CONSUMER_OFFER") & 0xFF;
    cpu.0.node.set("", &[("link_rst", 1)]);
    cpu.write("CONSUMER_ANSWER", 0x100 | id);
    assert_eq!(cpu.read("CONSUMER_STATUS"), 4);
}

#[test]
fn the_registers_of_a_switch_outlast_link_rst() {
    let config = config(|settings| (settings.registers, settings.link_reset) = (true, true));
    let mut cpu = Software(Rig::new(&config), Map::switch(&config).header("n"));
    let (address, rig) = (cpu.address("SCHEDULER_POLICY"), &mut cpu.0);
    rig.switch.set("s_axil_", &[("awaddr", address), ("araddr", address), ("wdata", 1)]);
    rig.switch.set("s_axil_", &[("wstrb", 0xF), ("awvalid", 1), ("wvalid", 1), ("bready", 1)]);
    rig.until(|rig| rig.switch.moved("s_axil_w"));
    rig.switch.set("", &[("s_axil_awvalid", 0), ("s_axil_wvalid", 0), ("link_rst", 1)]);
    rig.until(|rig| rig.switch.moved("s_axil_b"));
    rig.switch.set("s_axil_", &[("arvalid", 1), ("rready", 1)]);
    rig.until(|rig| rig.switch.moved("s_axil_r"));
    assert_eq!(["s_axil_rdata", "link_up"].map(|pin| rig.switch.get(pin)), [1, 0]);
}

/// Runs a native command on the second plane until `is_met`, with `word` as all its write data.
/// Returns what it read.
fn operate(rig: &mut Rig, op: Operation, word: usize, is_met: impl Fn(&Rig) -> bool) -> Vec<u64> {
    let (mut owed, mut data) = (0, vec![]);
    rig.node.set("plane_fetch1_", &[("ready", 1), ("data_valid", 0), ("data", word as u64)]);
    rig.send("cmd_", &[("op", op as u64), ("address", 8 * word as u64), ("length", 256)]);
    rig.until(|rig| {
        owed += usize::from(rig.node.moved("plane_fetch1_"));
        owed -= usize::from(rig.node.moved("plane_fetch1_data_"));
        rig.node.set("plane_fetch1_", &[("data_valid", (owed > 0).into())]);
        if rig.node.get("plane_rdata1_valid") == 1 {
            data.push(rig.node.get("plane_rdata1_data"));
        }
        is_met(rig)
    });
    data
}

#[test]
fn a_planes_memory_may_answer_long_after_link_rst() {
    let mut rig = Rig::new(&config(|settings| {
        (settings.planes, settings.axi_subordinate, settings.link_reset) = (2, false, true);
    }));
    let is_done = |rig: &Rig| rig.node.get("done_valid") == 1;
    for (op, channel) in [(Operation::Read, "m1_axi_r"), (Operation::Write, "m1_axi_w")] {
        operate(&mut rig, op, 20, |rig| rig.node.moved(channel));
        rig.stalled = true;
        pulse(&mut rig, "link_rst", 3);
        rig.node.set("plane_fetch1_", &[("data_valid", 0)]);
        await_link(&mut rig);
        assert!(!rig.memory_is_idle());
        rig.stalled = false;

        operate(&mut rig, Operation::Write, 300, is_done);
        assert_eq!(rig.receive("done_", ["status"]), [PLACED]);
        assert_eq!(rig.memory[300..332], [300; 32]);
        assert_eq!(operate(&mut rig, Operation::Read, 500, is_done), rig.memory[500..532]);
        assert_eq!(rig.receive("done_", ["status"]), [OK]);
    }
    assert_eq!(rig.writes[20..52], [[1; 3].as_slice(), &[0; 29]].concat());
}
