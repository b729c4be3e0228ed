"""cocotbext-eth's XGMII source and sink on the exported PHY, at line rate."""

import logging
import os
import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.eth import XgmiiFrame, XgmiiSink, XgmiiSource

# A's clock is 156 ppm faster than B's, which only the cores with a crossing use.
A_PERIOD_PS = 6400
B_PERIOD_PS = 6401


def payloads():
    repeats = 4 if os.environ.get("EDM_FULL") else 1
    short = [length for length in range(60, 128) for _ in range(repeats)]
    return [random.randbytes(length) for length in [*short, 1514, 9014, 60, 1514]]


class Cable:
    def __init__(self, source, sink):
        self.source, self.sink = source, sink
        for model in (source, sink):
            model.log.setLevel(logging.WARNING)

    def send(self, sent):
        self.ends = []
        for payload in sent:
            done = lambda frame: self.ends.append(frame.sim_time_end)  # noqa: E731
            self.source.send_nowait(XgmiiFrame.from_payload(payload, tx_complete=done))

    async def check(self, sent):
        """Returns the time at which the last frame arrived."""
        for payload in sent:
            frame = await self.sink.recv()
            assert frame.ctrl is None and frame.check_fcs(), f"a bad frame for {len(payload)} B"
            assert frame.get_payload() == payload
        assert self.sink.empty()
        return frame.sim_time_end


async def start(dut):
    is_adapted = hasattr(dut, "hold")
    Clock(dut.a_clk, A_PERIOD_PS, "ps").start()
    Clock(dut.b_clk, B_PERIOD_PS, "ps", period_high=B_PERIOD_PS // 2).start()
    dut.rst.value, dut.memory_traffic.value = 1, 0
    source = XgmiiSource(dut.txd, dut.txc, dut.a_clk, dut.rst, enable=dut.tx_enable)
    stock_source = XgmiiSource(dut.stock_txd, dut.stock_txc, dut.a_clk, dut.rst)
    await ClockCycles(dut.a_clk, 8)
    dut.rst.value = 0
    await RisingEdge(dut.ready)
    await ClockCycles(dut.a_clk, 20)
    far_clock = dut.b_clk if is_adapted else dut.a_clk
    ours = Cable(source, XgmiiSink(dut.rxd, dut.rxc, far_clock, enable=dut.rx_enable))
    stock = Cable(stock_source, XgmiiSink(dut.stock_rxd, dut.stock_rxc, dut.a_clk))
    return ours, stock, is_adapted


@cocotb.test(timeout_time=200, timeout_unit="us")
async def frames_alone_keep_a_stock_pace(dut):
    ours, stock, is_adapted = await start(dut)
    sent = payloads()
    ours.send(sent)
    stock.send(sent)
    late = (await ours.check(sent) - await stock.check(sent)) / A_PERIOD_PS
    dut._log.info(f"{len(sent)} frames; the last is {late:.1f} cycles later than through a PCS")
    assert ours.ends == stock.ends, "the MAC was held up"
    # The adapter keeps the longest frame whole, and those behind it wait.
    assert 0 < late < 9026 / 8 + 14 if is_adapted else late == 0
    assert dut.errors.value == 0


@cocotb.test(timeout_time=400, timeout_unit="us")
async def frames_and_memory_traffic_both_arrive_whole(dut):
    ours, _, _ = await start(dut)
    errors = int(dut.errors.value)
    dut.memory_traffic.value = 1
    sent = payloads()
    ours.send(sent)
    await ours.check(sent)
    dut.memory_traffic.value = 0
    await ClockCycles(dut.a_clk, 50)
    assert dut.blocks_received.value == dut.blocks_sent.value
    assert int(dut.preemptions.value) > 100 and dut.errors.value == errors
