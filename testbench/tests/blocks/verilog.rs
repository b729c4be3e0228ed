//! The Verilog export: what rust-hdl's own generator gets wrong, and what this one must refuse.

use edm_hdl::common::Stage;
use edm_hdl::prelude::*;
use edm_hdl::verilog::export;
use edm_testbench::{Bench, seeded};
use rand::Rng;
use std::path::Path;

constants! {
    SOME_CODE = 0x2A;
}

layout! {
    struct Inner {
        low: Word<3>,
        high: Word<5>,
    }

    struct Outer {
        flag: bool,
        inner: Inner,
    }
}

#[derive(Default, LogicBlock)]
struct Awkward {
    clock: Signal<In, Clock>,
    a: Signal<In, Word<8>>,
    b: Signal<In, Word<8>>,
    f: Signal<In, bool>,
    tests: [Signal<Out, bool>; 8],
    words: [[Signal<Out, Word<16>>; 5]; 2],
    table: Signal<Local, Outer>,
    count: Reg<Word<8>>,
}

impl Logic for Awkward {
    #[hdl_gen]
    #[allow(clippy::precedence)]
    fn update(&mut self) {
        dff_setup!(self, clock, count);
        self.count.d.next = self.count.q.val() + self.a.val();
        self.table.next.flag = self.f.val();
        self.table.next.inner = self.a.val().into();
        self.tests[0].next = self.a.val() & 3 == 1;
        self.tests[1].next = self.a.val() ^ self.b.val() < self.b.val();
        self.tests[2].next = self.a.val() + 1 == 0;
        self.tests[3].next = self.a.val() + 100 < self.b.val();
        self.tests[4].next = !self.a.val() == 0;
        self.tests[5].next = (self.a.val() + 1).all();
        self.tests[6].next = bits::<2>(self.a.val()).all();
        self.tests[7].next = self.count.q.val().get_bit(self.b.val() & 15);
        self.words[0][0].next = bits::<16>(self.a.val() + self.b.val());
        self.words[0][1].next = bits::<16>(!self.a.val());
        self.words[0][2].next = bits::<16>(self.a.val() << (self.b.val() & 7));
        self.words[0][3].next = bits::<16>((self.a.val() + 100) >> 1);
        self.words[0][4].next =
            bits::<16>(self.a.val().replace_bit(2, !self.f.val()) + !self.f.val());
        self.words[1][0].next = bits::<16>((self.a.val() - self.b.val()).get_bits::<4>(6) + 15);
        self.words[1][1].next = bits::<16>(self.table.val().inner.high);
        self.words[1][2].next = bits::<16>(!self.count.q.val());
        self.words[1][3].next = bits::<16>(self.a.val() - (self.b.val() - 1));
        match self.a.val().index() {
            SOME_CODE => self.words[1][4].next = 1.into(),
            0xFF => self.words[1][4].next = 2.into(),
            _ => self.words[1][4].next = SOME_CODE.into(),
        }
    }
}

#[test]
#[cfg_attr(
    not(has_iverilog),
    ignore = "it needs Icarus, as does every replay of a block's vectors"
)]
fn expressions_keep_the_widths_and_precedence_of_rust() {
    let mut random = seeded(5);
    let block = Awkward { count: Reg::narrow(5), ..Awkward::default() };
    let mut block = Bench::new(block, |block, level| block.clock.next = level);
    for a in (0..256).chain(0..256) {
        block.a.next = a.into();
        block.b.next = Word::new(random.r#gen());
        block.f.next = random.r#gen();
        block.tick();
        assert_eq!(block.tests[2].val(), a == 255);
        assert_eq!(block.words[1][1].val(), a >> 3);
    }
}

/// A block with the given body, and the reason for which its export must be refused.
macro_rules! refused {
    ($name:ident, $reason:literal, $update:item) => {
        #[test]
        fn $name() {
            #[derive(Default, LogicBlock)]
            struct Faulty {
                a: Signal<In, bool>,
                between: Signal<Local, bool>,
                y: Signal<Out, bool>,
            }
            impl Logic for Faulty {
                $update
            }
            let error = export(&Faulty::default(), "faulty").unwrap_err().to_string();
            assert!(error.contains($reason), "{error}");
        }
    };
}

refused!(
    a_latch_is_refused,
    "doesn't always drive all of `y`",
    #[hdl_gen]
    fn update(&mut self) {
        self.between.next = self.a.val();
        if self.between.val() {
            self.y.next = true;
        }
    }
);

refused!(
    a_read_before_a_write_is_refused,
    "reads `between` before it is written",
    #[hdl_gen]
    fn update(&mut self) {
        self.y.next = self.between.val();
        self.between.next = self.a.val();
    }
);

/// Joins a child, and then drives its input again.
#[derive(Default, LogicBlock)]
struct Overriding {
    clock: Signal<In, Clock>,
    a: Signal<In, bool>,
    b: Signal<In, bool>,
    y: Signal<Out, bool>,
    child: Stage<bool>,
}

impl Logic for Overriding {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, child);
        self.child.d.next = self.a.val();
        if self.b.val() {
            self.child.d.next = false;
        }
        self.y.next = self.child.q.val();
    }
}

#[test]
fn a_second_driver_is_refused_in_a_block_that_joins_others() {
    let error = export(&Overriding::default(), "faulty").unwrap_err().to_string();
    assert!(error.contains("drives `child_d` twice"), "{error}");
}

#[test]
fn a_module_name_must_be_an_identifier() {
    for name in ["", "4x", "module", "a b", "a;b"] {
        assert!(export(&Awkward::default(), name).unwrap_err().to_string().contains("can't name"));
    }
}

/// The lines of `#[hdl_gen]` functions that mean more in Rust than rust-hdl's syntax tree records.
fn untranslatable(source: &str) -> Vec<&str> {
    let bodies =
        source.split("#[hdl_gen]").skip(1).map(|rest| rest.split("\n    }\n").next().unwrap());
    let is_lost = |line: &&str| {
        let code = line.split("//").next().unwrap().trim();
        let has_guard = code.split_once("=>").is_some_and(|(pattern, _)| pattern.contains(" if "));
        code.contains("..=")
            || has_guard
            || (code.contains(".index()") && !code.ends_with(".index() {"))
    };
    bodies.flat_map(str::lines).filter(is_lost).collect()
}

#[test]
fn no_hdl_uses_what_the_syntax_tree_drops() {
    fn check(path: &Path) -> usize {
        if path.is_dir() {
            return path.read_dir().unwrap().map(|entry| check(&entry.unwrap().path())).sum();
        }
        let source = std::fs::read_to_string(path).unwrap();
        let source: String = source
            .lines()
            .filter(|line| !line.trim().starts_with("//"))
            .map(|line| format!("{line}\n"))
            .collect();
        assert_eq!(untranslatable(&source), [""; 0], "in {}", path.display());
        source.matches("#[hdl_gen]").count()
    }
    assert_eq!(
        untranslatable("#[hdl_gen]\nfor i in 0..=3 {\nA if b => c,\nx.index() * 8\n").len(),
        3
    );
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(check(&root.join("../hdl/src")) + check(&root.join("../bsp/src")) > 40);
}
