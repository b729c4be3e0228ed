# Each target installs the tools that it lacks; see scripts/install-tools.

OUT := out
# The dev profile is optimised, and shares its build with the tests.
EDM := cargo run --quiet --locked --
CORES := pcs phy scheduler node switch
BUILD_TOOLS := c++ yosys nextpnr-ice40 icepack
TEST_TOOLS := $(BUILD_TOOLS) icebox_vlog iverilog verilator git tclsh tshark riscv-gcc rustfmt clippy python-tools
# cocotb's test modules are named test_*.py.
PYTHON_SOURCE := $(filter-out testbench/cocotb/test_%,$(wildcard testbench/cocotb/*.py scripts/*.py))
# What a plain `cargo test` leaves out.
SLOW_SUITES := --test axi --test boards --test hardware --test port --test proofs --test run
SUITES := $(filter-out fabric,$(sort hardware mirror run $(basename $(notdir $(wildcard testbench/tests/* cli/tests/*.rs)))))
# What a suite reads beside its own folder, of the paths that scripts/once counts only on request.
SOFTWARE := sim/soc sim/src/soc cli/src/run.rs
READS_axi := docs/reference/axi.md
READS_hardware := docs/start/tutorial.md
READS_manual := docs/reference docs/guide/wiring.md docs/figures/wiring.svg
READS_proofs := testbench/proofs
READS_run := $(SOFTWARE)
CLI_SHARED := cli/tests/data cli/tests/folder cli/tests/formats
# This suite is the longest, so each of its modules is a step. They all draw on these files.
FABRIC := testbench/tests/fabric
FABRIC_MODULES := $(filter-out support,$(shell sed -n 's/^mod \(.*\);/\1/p' $(FABRIC)/main.rs))
FABRIC_SHARED := $(addprefix $(FABRIC)/,main.rs support.rs random.rs recovery.rs reduce.rs rounds.rs)
BOARDS := cu-scheduler cu cu-v2 cu-v2-scheduler ulx3s cu-node cu-v2-node ulx3s-switch
# Tests that are ignored, as they have no small case.
LONG_TESTS := an_image_says_whether the_bench_of_ycsb the_loopback_shows_a_hang it_is_proved_and_ranks the_four_nodes_of_the_ulx3s
TIMED := $(shell sed '1d; s/,.*//' timing.csv)
# The steps of `verify`. Each can be run alone, once the tools are there.
STEPS := $(addprefix verify-,$(FABRIC_MODULES:%=fabric-%) $(SUITES:%=suite-%) units long coverage bitstreams install \
	$(TIMED:%=timing-%))

.PHONY: demo test verify coverage timing lint cargo-tests images
# Two targets at once would both run apt, so only the steps of `test` and `verify` run side by side.
ifeq ($(filter cargo-tests verify-%,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

# Simulates the fabric, exports every core and builds a bitstream for the Cu.
demo:
	@scripts/install-tools $(BUILD_TOOLS)
	cargo build --locked --bin edm
	@mkdir -p $(OUT)
	$(EDM) sim --vcd $(OUT)/demo.vcd > $(OUT)/summary.txt || { cat $(OUT)/summary.txt; exit 1; }
	for core in $(CORES); do $(EDM) verilog $$core --out $(OUT)/verilog > /dev/null || exit; done
	@echo
	@cat $(OUT)/summary.txt
	@echo
	@echo "Summary    $(OUT)/summary.txt"
	@echo "Waveform   $(OUT)/demo.vcd (gtkwave $(OUT)/demo.vcd $(OUT)/demo.gtkw)"
	@echo "Verilog    $(CORES:%=$(OUT)/verilog/edm_%.v)"
	@echo
	@echo "Those are ready. The bitstream takes a minute more."
	$(EDM) build cu-scheduler --out $(OUT)/cu
	@echo "Bitstream  $(OUT)/cu/edm_cu_scheduler.bin (Alchitry Cu V1; docs/guide/boards.md has the V2)"

lint:
	@scripts/install-tools c++ rustfmt clippy python-tools
	.tools/bin/ruff format --check .
	.tools/bin/ruff check .
	.tools/bin/mypy $(PYTHON_SOURCE)
	.tools/bin/python scripts/check_links.py
	.tools/bin/python scripts/check_plan.py
	cargo fmt --all --check
	cargo clippy --locked --all-targets $(SLOW_SUITES) -- -D warnings

# The smallest case of every check. A test that lacks a tool fails; plain `cargo test` shows it as ignored.
test: lint
	@scripts/install-tools $(TEST_TOOLS)
	cargo test --locked --no-run
	cargo test --locked --no-run $(SLOW_SUITES)
	$(MAKE) --no-print-directory --jobs 2 cargo-tests images

cargo-tests:
	EDM_REQUIRE_TOOLS=1 cargo test --locked
	EDM_REQUIRE_TOOLS=1 cargo test --locked $(SLOW_SUITES)

# Simulates what `edm build` wrote, unpacked to a netlist again.
# The Cu's fabric image takes a quarter of an hour to build, so it is left to `verify`.
images:
	$(EDM) build cu-scheduler --out $(OUT)/cu
	EDM_IMAGES=$(OUT)/cu cargo test --locked --test boards -- --ignored the_smallest

# Every case, every image, the installed command, and the cores' speed on the ECP5. It takes hours, so
# a step that has passed on the present sources is not run again.
verify: lint
	@scripts/install-tools $(TEST_TOOLS) nextpnr-ecp5
	$(MAKE) --no-print-directory --jobs 2 --keep-going --output-sync=target $(STEPS)

verify-%: export EDM_FULL = 1
verify-%: export EDM_REQUIRE_TOOLS = 1
verify-%: export EDM_IMAGES = $(OUT)/cu
verify-units:
	@scripts/once "$(SOFTWARE)" cargo test --locked --lib --bins --examples
	@scripts/once "$(SOFTWARE)" cargo test --locked --doc
verify-suite-%:
	@scripts/once "$(wildcard testbench/tests/$* cli/tests/$* cli/tests/$*.rs) $(CLI_SHARED) $(READS_$*)" \
		cargo test --locked --no-fail-fast --test $*
verify-fabric-%:
	@scripts/once "$(FABRIC_SHARED) $(wildcard $(FABRIC)/$* $(FABRIC)/$*.rs)" cargo test --locked --test fabric $*::
verify-long:
	@scripts/once "testbench/tests/bench testbench/tests/boards cli/tests $(SOFTWARE)" \
		cargo test --locked --no-fail-fast --test bench --test boards --test hardware --test run -- --ignored $(LONG_TESTS)
verify-coverage:
	@scripts/once "$(FABRIC_SHARED) $(FABRIC)/shipped.rs" make coverage
verify-bitstreams:
	@for board in $(BOARDS); do scripts/once "" $(EDM) build $$board --out $(OUT)/cu || exit; done
	@scripts/once testbench/tests/boards cargo test --locked --no-fail-fast --test boards -- --ignored bitstream::
verify-install:
	@scripts/once "$(SOFTWARE)" env COMMIT=$$(git rev-parse HEAD) scripts/check-install
verify-timing-%:
	@scripts/once "" env LIMITS="$$(grep '^$*,' timing.csv)" make timing ROWS=$*

# Holds the line coverage of the `default` node and switch to 95%, and lists what is left.
coverage:
	@scripts/install-tools c++ verilator python3
	rm -rf $(OUT)/coverage
	EDM_FULL=1 EDM_COVERAGE=$(abspath $(OUT)/coverage) cargo test --locked --test fabric shipped:: -- --include-ignored
	python3 scripts/coverage.py $(OUT)/coverage

# Holds each core to its Fmax floor and area ceiling in timing.csv. ROWS="phy node" picks some.
timing:
	@scripts/install-tools c++ yosys nextpnr-ecp5 python3
	cargo build --locked --bin edm
	python3 scripts/check_timing.py $(or $(CARGO_TARGET_DIR),target)/debug/edm $(ROWS)
