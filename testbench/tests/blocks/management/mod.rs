//! The blocks of management, each alone. `cli/tests/run` has them together, behind a processor.

use crate::switch::support::{config, reset_bench};
use edm_hdl::Config;
use edm_hdl::axi::Response;
use edm_hdl::management::*;
use edm_hdl::prelude::*;
use edm_hdl::wire::{Kind, ManagementBlock, Short, Status};

const TICK: usize = 256;

fn managed() -> Config {
    config(|it| {
        (it.registers, it.management) = (true, true);
        (it.timeout, it.max_length, it.retry_cycles) = (8 * TICK, 512, 64);
    })
}

/// The two blocks that carry `data`, and these `parts`.
fn blocks(
    data: usize,
    parts: [usize; 2],
    serial: usize,
    is_write: bool,
    is_answer: bool,
) -> [Short; 2] {
    [0, 1].map(|at| {
        let (half, part) = ((data >> (16 * at) & 0xFFFF).into(), parts[at].into());
        let (kind, serial, is_high) = (Kind::Extended, serial.into(), at == 1);
        Short::unpack(
            ManagementBlock {
                kind,
                half,
                is_high,
                is_answer,
                is_write,
                is_notice: false,
                part,
                serial,
            }
            .pack(),
        )
    })
}

fn request(address: usize, data: usize, serial: usize, is_write: bool) -> [Short; 2] {
    blocks(data, [address & 0x7F, address >> 7], serial, is_write, false)
}

fn answer(status: Status, data: usize, serial: usize) -> [Short; 2] {
    blocks(data, [status as usize; 2], serial, false, true)
}

#[test]
fn a_requester_believes_only_a_whole_answer_of_its_serial_and_waits_a_tick_for_it() {
    let mut node = reset_bench!(Requester::new(&managed()));
    (node.switch.address.next, node.switch.data.next) = (0x2345.into(), 0xCAFE_F00D_usize.into());
    (node.switch.is_write.next, node.link.tx_ready.next) = (true, true);
    let mut ask = |is_up: bool, answers: &[Short], cycles: usize| {
        (node.link.is_up.next, node.switch.start.next) = (is_up, true);
        let sent = watch!(
            node,
            4,
            node.link.tx_valid.val().then(|| node.link.tx.val()),
            node.switch.start.next = false
        );
        for block in answers {
            (node.link.rx_valid.next, node.link.rx.next) = (true, *block);
            node.tick();
        }
        node.link.rx_valid.next = false;
        node.ticks(cycles);
        let ended = (!node.switch.is_busy.val()).then(|| node.switch.status.val());
        (sent, ended, node.switch.has_overrun.val(), node.switch.value.val().get())
    };
    let sent = |serial| request(0x2345, 0xCAFE_F00D, serial, true).to_vec();
    assert_eq!(ask(false, &[], 0), (vec![], Some(Status::Unreachable), false, 0));
    let good = answer(Status::Ok, 0x1234_5678, 1);
    assert_eq!(ask(true, &good, 2), (sent(1), Some(Status::Ok), false, 0x1234_5678));
    let strays = [good[0], good[1], answer(Status::Ok, 1, 2)[1], request(0, 0, 2, false)[0]];
    assert_eq!(ask(true, &strays, TICK - 20), (sent(2), None, false, 0x1234_5678));
    assert_eq!(ask(true, &[], 20), (vec![], Some(Status::Unknown), true, 0x1234_5678));
    assert_eq!(
        ask(true, &answer(Status::Denied, 0, 3), 2),
        (sent(3), Some(Status::Denied), false, 0)
    );
}

#[test]
fn a_collector_joins_only_the_two_blocks_of_one_request() {
    let mut port = reset_bench!(Collector::default());
    port.out.ready.next = true;
    let mut collect = |blocks: &[Option<Short>]| {
        for block in blocks {
            (port.link_up.next, port.rx_valid.next) = (block.is_some(), block.is_some());
            port.rx.next = block.unwrap_or_default();
            port.tick();
        }
        port.rx_valid.next = false;
        watch!(port, 4, port.out.valid.val().then(|| port.out.data.val()))
    };
    let [[low, high], [_, other]] =
        [5, 6].map(|serial| request(0x2345, 0xCAFE_F00D, serial, true).map(Some));
    let whole = RegisterAccess {
        address: 0x2345.into(),
        is_write: true,
        data: 0xCAFE_F00D_usize.into(),
        serial: 5.into(),
    };
    assert_eq!(collect(&[low, high]), [whole]);
    assert_eq!(collect(&[high, low, other, high]), []);
    assert_eq!(collect(&[low, None, high]), []);
    assert_eq!(collect(&answer(Status::Ok, 0, 5).map(Some)), []);
}

#[test]
fn an_agent_serves_each_port_and_makes_an_access_only_for_a_manager() {
    let mut agent = reset_bench!(Agent::new(&managed()));
    agent.managers.next = 0b1001.into();
    let requests = [
        request(0x101, 0xA, 1, true),
        request(0x102, 0xB, 2, true),
        request(0x103, 0, 3, false),
        request(0x104, 0, 4, false),
    ];
    for at in 0..2 {
        for (link, request) in agent.link.iter_mut().zip(requests) {
            (link.is_up.next, link.rx_valid.next, link.rx.next) = (true, true, request[at]);
        }
        agent.tick();
    }
    // The registers refuse the write, and each link takes a block in every third cycle.
    (agent.m_axil.bresp.next, agent.m_axil.rdata.next) =
        (Response::SubordinateError, 0x1234_5678.into());
    let (mut accesses, mut answers, mut owed) = (vec![], vec![vec![]; 4], (false, false));
    for cycle in 0..100 {
        agent
            .link
            .iter_mut()
            .for_each(|link| (link.rx_valid.next, link.tx_ready.next) = (false, cycle % 3 == 0));
        (agent.m_axil.bvalid.next, agent.m_axil.rvalid.next) = owed;
        owed = (agent.m_axil.awvalid.val(), agent.m_axil.arvalid.val());
        (agent.m_axil.awready.next, agent.m_axil.arready.next) = owed;
        agent.settle();
        accesses.extend(
            owed.0.then(|| (agent.m_axil.awaddr.val().get(), Some(agent.m_axil.wdata.val().get()))),
        );
        accesses.extend(owed.1.then(|| (agent.m_axil.araddr.val().get(), None)));
        for (link, answers) in agent.link.iter().zip(&mut answers) {
            answers.extend((link.tx_valid.val() && link.tx_ready.val()).then(|| link.tx.val()));
        }
        agent.tick();
    }
    accesses.sort_unstable();
    assert_eq!(accesses, [(0x404, Some(0xA)), (0x410, None)]);
    let expected = [
        (Status::Failed, 0x1234_5678, 1),
        (Status::Denied, 0xB, 2),
        (Status::Denied, 0, 3),
        (Status::Ok, 0x1234_5678, 4),
    ];
    assert_eq!(answers, expected.map(|(status, data, serial)| answer(status, data, serial)));
}

#[test]
fn two_managers_that_always_ask_take_turns_and_each_gets_only_its_own_answers() {
    let mut mux = reset_bench!(LiteMux::default());
    (mux.s_axil.arvalid.next, mux.s_axil.araddr.next, mux.s_axil.rready.next) =
        (true, 4.into(), true);
    (mux.cable.arvalid.next, mux.cable.araddr.next, mux.cable.rready.next) = (true, 8.into(), true);
    let (mut served, mut answered) = (vec![], vec![]);
    for cycle in 0..20 {
        (mux.m_axil.arready.next, mux.m_axil.rvalid.next) = (cycle % 5 == 1, cycle % 5 == 4);
        mux.settle();
        served.extend(mux.m_axil.arready.val().then(|| mux.m_axil.araddr.val().get()));
        answered.extend(
            mux.s_axil
                .rvalid
                .val()
                .then_some(4)
                .into_iter()
                .chain(mux.cable.rvalid.val().then_some(8)),
        );
        mux.tick();
    }
    assert_eq!((&served[..], &answered[..]), (&[4, 8, 4, 8][..], &[4, 8, 4, 8][..]));
}
