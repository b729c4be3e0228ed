//! Unbounded formal proofs on exported Verilog.
//!
//! yosys turns a core and its harness into an and-inverter graph. ABC then finds an inductive
//! invariant that implies every assertion, or else the inputs that break one.

use crate::{is_full, run};
use edm_hdl::prelude::Block;
use edm_hdl::verilog;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// ABC gives up after this long, and the proof fails.
const MOST_SECONDS: u32 = 1800;

/// The most cycles that an induction may look back over.
const INDUCTION_CYCLES: u32 = 9;

/// Turns a cover into the assertion that it is never reached.
const COVER_MAP: &str = "module \\$cover (input A, EN); \
                         \\$assert _TECHMAP_REPLACE_ (.A(~A), .EN(EN)); endmodule\n";

/// Gives an assertion the assumption that it held in the cycle before.
const STEP_MAP: &str = "module \\$assert (input A, EN); (* init = 1'b1 *) wire held; \
                        \\$ff #(.WIDTH(1)) before (.D(A | ~EN), .Q(held)); \
                        \\$assume hypothesis (.A(held), .EN(1'b1)); \
                        \\$assert claim (.A(A), .EN(EN)); endmodule\n";

/// Writes `step.aig`, which has an output for each assertion, and those assumptions.
const STEP_GRAPH: &str = "design -load gates; delete t:$cover; techmap -map step.v -max_iter 1 t:$assert; \
                          simplemap; aigmap; opt_clean; write_aiger -zinit step.aig\n";

/// How the assertions are shown to hold for ever.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    Search,
    Induction,
    OneStep,
}

/// A core in a harness, `testbench/proofs/NAME.sv`.
///
/// The harness is a module `proof` with one clock. Its other inputs are free in every cycle, and every
/// register starts from its initial value. It holds immediate `assume`, `assert` and `cover`
/// statements. The last two have labels, as in `one_hot: assert (...)`, so they stand outside loops.
#[derive(Clone)]
pub struct Proof {
    name: String,
    module: String,
    design: String,
    defines: Vec<String>,
    /// yosys selections, and then commands.
    omissions: Vec<String>,
    cuts: Vec<String>,
    connections: Vec<String>,
    method: Method,
}

impl Proof {
    /// The harness `name` around `block`, whose Verilog has the top module `module`.
    pub fn new(name: &str, block: &dyn Block, module: &str) -> Self {
        let design = verilog::export(block, module).unwrap_or_else(|error| panic!("{error}"));
        let (defines, omissions, cuts, connections) = Default::default();
        let (name, module) = (name.into(), module.into());
        Self { name, module, design, defines, omissions, cuts, connections, method: Method::Search }
    }

    /// Defines a macro for the harness.
    pub fn define(mut self, name: &str, value: usize) -> Self {
        self.defines.push(format!("-D{name}={value}"));
        self
    }

    /// Drives a wire from an equally wide one, or from a constant, in place of any driver that it has.
    /// Either may be a slice, and either may be inside the core, such as `dut.ingress0.blocks.push`.
    pub fn connect(mut self, to: &str, from: &str) -> Self {
        self.connections.push(format!("connect -nomap -set {to} {from}"));
        self
    }

    /// Takes out every instance whose name matches a pattern, such as `egress*`, and lets its outputs
    /// take any value in any cycle. An assertion that holds then holds with the instance too.
    pub fn omit(mut self, pattern: &str) -> Self {
        self.omissions.push(format!("{}*/c:{pattern}", self.module));
        self
    }

    /// The same for the signals that match a pattern, such as `dut.phy*.lane_up`, and for inputs that
    /// the harness leaves open.
    pub fn cut(mut self, pattern: &str) -> Self {
        self.cuts.push(format!("w:{pattern}"));
        self
    }

    /// Says that the assertions are their own invariant, so that induction proves them. That suits
    /// sums of counters, for which ABC finds no invariant.
    pub fn by_induction(self) -> Self {
        Self { method: Method::Induction, ..self }
    }

    /// The same, for assertions that each follow from those of the cycle before. They are proved one at a time,
    /// which is far quicker if they have many sums.
    pub fn by_one_step(self) -> Self {
        Self { method: Method::OneStep, ..self }
    }

    /// Panics unless every assertion holds for ever, and every cover can be reached under the same
    /// assumptions.
    pub fn holds(&self) {
        let folder = self.prepare();
        let (name, covers) = (&self.name, self.labels("cover"));
        assert!(!self.labels("assert").is_empty(), "{name} asserts nothing");
        assert!(!covers.is_empty(), "{name} has no cover to show that its assumptions can be met");
        // Each statement has come through every step before.
        let is_there = |label| format!("select -assert-any c:{label}\n");
        let mut script: String = self.labels("assert").iter().map(is_there).collect();
        script += &graph("all", "t:$cover");
        covers.iter().for_each(|cover| script += &graph(cover, &all_but(cover)));
        if self.method == Method::OneStep {
            script += STEP_GRAPH;
        }
        self.yosys(&folder, &script);

        let engine = if self.method != Method::Search {
            &format!("bmc3 -F {INDUCTION_CYCLES}")
        } else {
            "dc2; scorr; orpos; pdr -nc"
        };
        let log = abc(&folder, "all", engine);
        if is_broken(&log) {
            let failed = self.replay(&folder);
            panic!("{name} fails; see {}\n{failed}", folder.keep().join("failure.vcd").display());
        }
        match self.method {
            Method::Search => {
                assert!(log.contains("Property proved"), "{name} is undecided:\n{log}")
            }
            Method::Induction => {
                let log = abc(&folder, "all", &format!("orpos; ind -F {INDUCTION_CYCLES}"));
                assert!(log.contains("Networks are equivalent"), "{name} is not inductive:\n{log}");
            }
            Method::OneStep => {
                for output in 0..self.labels("assert").len() {
                    let log = abc(&folder, "step", &format!("cone -s -O {output}; ind -F 2"));
                    let holds = log.contains("Networks are equivalent");
                    assert!(holds, "{name} is not inductive:\n{log}");
                }
            }
        }
        for cover in covers {
            let log = abc(&folder, &cover, self.search());
            assert!(is_broken(&log), "{name} never reaches {cover}:\n{log}");
        }
    }

    /// Plants a bug, by replacing text of the core's Verilog. Panics unless `assertion` then fails.
    pub fn catches(&self, assertion: &str, right: &str, wrong: &str) {
        let name = &self.name;
        assert!(self.design.contains(right), "{name}: the Verilog has no `{right}`");
        let broken = Self { design: self.design.replace(right, wrong), ..self.clone() };
        let folder = broken.prepare();
        broken.yosys(&folder, &graph(assertion, &all_but(assertion)));
        let log = abc(&folder, assertion, self.search());
        assert!(is_broken(&log), "{name}: {assertion} misses `{wrong}`:\n{log}");
    }

    /// [`Proof::catches`] for each of these bugs, in a full run. Any other run only checks that the
    /// Verilog still has the text to replace.
    pub fn catches_each(&self, bugs: &[(&str, &str, &str)]) {
        for (assertion, right, wrong) in bugs {
            assert!(self.design.contains(right), "{}: the Verilog has no `{right}`", self.name);
            if is_full() {
                self.catches(assertion, right, wrong);
            }
        }
    }

    /// ABC's commands that look for the shortest run to a state.
    fn search(&self) -> &str {
        if self.method == Method::Search { "scorr; bmc3" } else { "bmc3" }
    }

    fn harness(&self) -> String {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("proofs");
        std::fs::read_to_string(folder.join(format!("{}.sv", self.name))).expect("a harness")
    }

    /// The labels of the harness's statements of one kind.
    fn labels(&self, kind: &str) -> Vec<String> {
        let label = |line: &str| Some(line.split_once(&format!(": {kind} ("))?.0.trim().into());
        self.harness().lines().filter_map(label).collect()
    }

    /// A folder with the sources. `EDM_KEEP` keeps it.
    fn prepare(&self) -> TempDir {
        let mut folder = tempfile::tempdir().expect("a temporary folder");
        if std::env::var_os("EDM_KEEP").is_some() {
            folder.disable_cleanup(true);
            eprintln!("{}: {}", self.name, folder.path().display());
        }
        let harness = self.harness();
        for (name, text) in [
            ("core.v", &*self.design),
            ("proof.sv", &harness),
            ("map.v", COVER_MAP),
            ("step.v", STEP_MAP),
        ] {
            std::fs::write(folder.path().join(name), text).expect("a temporary file");
        }
        folder
    }

    /// Flattens the design, and then runs `rest`. `check` refuses a wire that nothing drives.
    /// Each cut becomes an input, so that a counterexample's waveform has its values.
    fn yosys(&self, folder: &TempDir, rest: &str) -> String {
        let omissions = apply("cutpoint", &self.omissions);
        // The buffers keep a cut from reaching the signal's other names.
        let cuts = apply("insbuf", &self.cuts) + &apply("cutpoint", &self.cuts);
        let connections = self.connections.join("\n");
        let script = format!(
            "read_verilog -formal -noautowire core.v
             read_verilog -formal -sv -noautowire {} proof.sv
             hierarchy -check -top proof
             {omissions}
             hierarchy -top proof; proc -norom; flatten
             {cuts}
             cd proof; {connections}
             cd; opt_clean; check -assert
             opt_expr -keepdc; wreduce -keepdc; opt_clean; memory_collect; memory_map
             delete t:$anyseq; setundef -undriven -expose; opt_clean
             design -save words
             techmap; opt_expr -keepdc; opt_clean; dffunmap; setundef -anyseq; aigmap; opt_clean -purge
             design -save gates
             {rest}",
            self.defines.join(" "),
        );
        std::fs::write(folder.path().join("proof.ys"), script).expect("a temporary file");
        run(Command::new("yosys").args(["-q", "proof.ys"]).current_dir(folder))
    }

    /// Writes ABC's counterexample as a waveform, and gives the assertions that it breaks.
    fn replay(&self, folder: &TempDir) -> String {
        abc(folder, "all", "bmc3");
        let log = self.yosys(
            folder,
            "design -load words; delete t:$cover; sim -clock clk -r all.aiw -map all.map -vcd failure.vcd",
        );
        log.lines().filter(|line| line.contains("Assert")).collect::<Vec<_>>().join("\n")
    }
}

/// A command on these selections, each of which must match something.
fn apply(command: &str, selections: &[String]) -> String {
    if selections.is_empty() {
        return String::new();
    }
    let checks: Vec<_> = selections.iter().map(|one| format!("select -assert-any {one}")).collect();
    format!("{}; {command} {}\n", checks.join("; "), selections.join(" "))
}

/// A selection of every assertion and cover but one.
fn all_but(label: &str) -> String {
    format!("t:$assert t:$cover %u c:{label} %d")
}

/// Commands that write `NAME.aig`, without the statements that `removed` selects.
fn graph(name: &str, removed: &str) -> String {
    format!(
        "design -load gates; delete {removed}; techmap -map map.v t:$cover; simplemap; aigmap; \
         opt_clean; select -assert-any t:$assert; write_aiger -zinit -map {name}.map {name}.aig\n"
    )
}

fn abc(folder: &TempDir, name: &str, engine: &str) -> String {
    let limit = if engine.contains("ind") { String::new() } else { format!("-T {MOST_SECONDS}") };
    let script =
        format!("read {name}.aig; fold; strash; {engine} {limit}; write_cex -a {name}.aiw");
    run(Command::new("yosys-abc").args(["-c", &script]).current_dir(folder))
}

fn is_broken(log: &str) -> bool {
    log.contains("was asserted in frame")
}
