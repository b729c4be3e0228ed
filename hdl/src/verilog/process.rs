//! Splits a block's statements into Verilog processes, and refuses those that Verilog would read
//! differently from Rust: latches, and signals that are read before they are written.

use super::expr::{Bits, Expr};
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Clone)]
pub enum Statement {
    Assign(Bits, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// The arm with no label is the default.
    Case(Expr, Vec<(Option<Expr>, Vec<Statement>)>),
}

impl Statement {
    /// What this statement itself evaluates.
    pub fn expr(&self) -> &Expr {
        let (Self::Assign(_, expr) | Self::If(expr, ..) | Self::Case(expr, _)) = self;
        expr
    }

    fn branches(&self) -> Vec<&[Self]> {
        match self {
            Self::Assign(..) => vec![],
            Self::If(_, then, otherwise) => vec![then, otherwise],
            Self::Case(_, arms) => arms.iter().map(|(_, arm)| arm.as_slice()).collect(),
        }
    }

    fn reads(&self) -> Vec<Bits> {
        let mut found = vec![];
        self.expr().walk(&mut |expr| {
            if let Expr::Bits(bits) = expr {
                found.push(bits.clone());
            }
        });
        found
    }
}

/// Calls `visit` on every statement, in order.
pub fn walk<'a>(block: &'a [Statement], visit: &mut dyn FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        statement.branches().into_iter().for_each(|branch| walk(branch, visit));
    }
}

pub fn targets(block: &[Statement]) -> BTreeSet<&str> {
    let mut found = BTreeSet::new();
    walk(block, &mut |statement| {
        if let Statement::Assign(target, _) = statement {
            found.insert(target.name.as_str());
        }
    });
    found
}

/// The statements that drive the signals which `keep` chooses, under their conditions.
pub fn slice(block: &[Statement], keep: &dyn Fn(&str) -> bool) -> Vec<Statement> {
    let sliced = block.iter().map(|statement| match statement {
        Statement::Assign(target, _) => keep(&target.name).then(|| statement.clone()),
        Statement::If(test, then, otherwise) => {
            let (then, otherwise) = (slice(then, keep), slice(otherwise, keep));
            (then.len() + otherwise.len() > 0).then(|| Statement::If(test.clone(), then, otherwise))
        }
        Statement::Case(test, arms) => {
            let arms: Vec<_> =
                arms.iter().map(|(label, arm)| (label.clone(), slice(arm, keep))).collect();
            arms.iter().any(|(_, arm)| !arm.is_empty()).then(|| Statement::Case(test.clone(), arms))
        }
    });
    sliced.flatten().collect()
}

/// Checks that every bit of `driven` is written on every path, and before it is read.
pub fn check_written(block: &[Statement], driven: &BTreeMap<String, usize>) -> Result<(), String> {
    let mut written = Written { driven, frames: vec![BTreeSet::new()] };
    written.run(block)?;
    match driven.iter().find(|(name, width)| !written.covers(name, 0, **width)) {
        Some((name, _)) => Err(format!("doesn't always drive all of `{name}`")),
        None => Ok(()),
    }
}

/// The bits that are sure to have been written, with one frame for each open branch.
struct Written<'a> {
    driven: &'a BTreeMap<String, usize>,
    frames: Vec<BTreeSet<(&'a str, usize)>>,
}

impl<'a> Written<'a> {
    fn covers(&self, name: &str, low: usize, width: usize) -> bool {
        (low..low + width).all(|bit| self.frames.iter().any(|frame| frame.contains(&(name, bit))))
    }

    fn run(&mut self, block: &'a [Statement]) -> Result<(), String> {
        for statement in block {
            for Bits { name, low, width, .. } in statement.reads() {
                if self.driven.contains_key(&name) && !self.covers(&name, low, width) {
                    return Err(format!("reads `{name}` before it is written"));
                }
            }
            let mut sure = None;
            if let Statement::Assign(Bits { name, low, width, .. }, _) = statement {
                sure = Some((*low..low + width).map(|bit| (name.as_str(), bit)).collect());
            }
            for branch in statement.branches() {
                self.frames.push(BTreeSet::new());
                self.run(branch)?;
                let frame = self.frames.pop().unwrap_or_default();
                sure = Some(sure.map_or(frame.clone(), |sure: BTreeSet<_>| &sure & &frame));
            }
            self.frames.last_mut().expect("the outer frame stays").extend(sure.unwrap_or_default());
        }
        Ok(())
    }
}

/// The first of `inputs` that some path assigns twice, so that one value overrides another.
pub fn overridden<'a>(block: &'a [Statement], inputs: &BTreeSet<String>) -> Option<&'a str> {
    fn run<'a>(
        block: &'a [Statement],
        inputs: &BTreeSet<String>,
        written: &mut Vec<&'a Bits>,
    ) -> Option<&'a str> {
        for statement in block {
            if let Statement::Assign(target, _) = statement
                && inputs.contains(&target.name)
            {
                if written
                    .iter()
                    .any(|earlier| earlier.name == target.name && overlap(earlier, target))
                {
                    return Some(&target.name);
                }
                written.push(target);
            }
            let before = written.len();
            let mut in_branches = vec![];
            for branch in statement.branches() {
                if let Some(name) = run(branch, inputs, written) {
                    return Some(name);
                }
                in_branches.extend(written.drain(before..));
            }
            written.extend(in_branches);
        }
        None
    }
    run(block, inputs, &mut vec![])
}

fn overlap(a: &Bits, b: &Bits) -> bool {
    a.low < b.low + b.width && b.low < a.low + a.width
}

/// The sets of signals that must share a process, in the order of their first assignment.
///
/// A signal stands alone unless another is computed from a value that it later overwrites. Only a
/// signal in `scratch` may be used so: in Rust, a child's input or a register shows no such value.
pub fn groups<'a>(
    block: &'a [Statement],
    driven: &BTreeMap<String, usize>,
    scratch: &BTreeSet<String>,
) -> Result<Vec<BTreeSet<&'a str>>, String> {
    let mut order = vec![];
    walk(block, &mut |statement| order.push(statement));
    let mut writes: HashMap<&str, Vec<(usize, &Bits)>> = HashMap::new();
    let mut groups: Vec<BTreeSet<&str>> = vec![];
    for (at, statement) in order.iter().enumerate() {
        if let Statement::Assign(target, _) = statement
            && driven.contains_key(&target.name)
        {
            if !writes.contains_key(target.name.as_str()) {
                groups.push([target.name.as_str()].into());
            }
            writes.entry(&target.name).or_default().push((at, target));
        }
    }
    for (at, statement) in order.iter().enumerate() {
        for read in statement.reads() {
            let overwrites = |(when, write): &(usize, &Bits)| *when >= at && overlap(write, &read);
            if !writes.get(read.name.as_str()).is_some_and(|all| all.iter().rev().any(overwrites)) {
                continue;
            }
            let users = targets(std::slice::from_ref(*statement));
            if !scratch.contains(&read.name) || users.iter().any(|user| !driven.contains_key(*user))
            {
                return Err(format!("reads `{}` before its last assignment", read.name));
            }
            let joins = |group: &BTreeSet<&str>| {
                group.contains(read.name.as_str()) || !group.is_disjoint(&users)
            };
            let first = groups.iter().position(joins).expect("a written signal has a group");
            let merged =
                groups.extract_if(first + 1.., |group| joins(group)).flatten().collect::<Vec<_>>();
            groups[first].extend(merged);
        }
    }
    Ok(groups)
}

/// The block as continuous assignments, if it has no conditions and no order that matters.
pub fn as_assignments(block: &[Statement]) -> Option<Vec<(&Bits, &Expr)>> {
    let mut assignments: Vec<(&Bits, &Expr)> = vec![];
    let mut seen = BTreeSet::new();
    for statement in block.iter().rev() {
        let Statement::Assign(target, value) = statement else { return None };
        if statement.reads().iter().any(|read| read.name == target.name) {
            return None;
        }
        let fresh = (target.low..target.low + target.width).filter(|bit| seen.insert(*bit)).count();
        match fresh {
            _ if assignments.iter().any(|(other, _)| other.name != target.name) => return None,
            0 => {}
            _ if fresh == target.width => assignments.insert(0, (target, value)),
            _ => return None,
        }
    }
    Some(assignments)
}

/// Whether an `always @(*)` around the block would ever run.
pub fn is_sensitive(block: &[Statement]) -> bool {
    let (own, mut sensitive) = (targets(block), false);
    walk(block, &mut |statement| {
        sensitive |= statement.reads().iter().any(|read| !own.contains(read.name.as_str()));
    });
    sensitive
}

pub fn print(block: &[Statement], assign: &str, depth: usize, out: &mut String) {
    let indent = "    ".repeat(depth);
    for statement in block {
        match statement {
            Statement::Assign(target, value) => {
                *out += &format!("{indent}{target} {assign} {value};\n")
            }
            Statement::If(..) => {
                *out += &indent;
                print_chain(statement, assign, depth, out);
            }
            Statement::Case(test, arms) => {
                *out += &format!("{indent}case ({test})\n");
                for (label, arm) in arms {
                    let label = label.as_ref().map_or("default".into(), Expr::to_string);
                    *out += &format!("{indent}    {label}: begin\n");
                    print(arm, assign, depth + 2, out);
                    *out += &format!("{indent}    end\n");
                }
                *out += &format!("{indent}endcase\n");
            }
        }
    }
}

fn print_chain(statement: &Statement, assign: &str, depth: usize, out: &mut String) {
    let Statement::If(test, then, otherwise) = statement else { return };
    let indent = "    ".repeat(depth);
    *out += &format!("if ({test}) begin\n");
    print(then, assign, depth + 1, out);
    match otherwise.as_slice() {
        [] => *out += &format!("{indent}end\n"),
        [next @ Statement::If(..)] => {
            *out += &format!("{indent}end else ");
            print_chain(next, assign, depth, out);
        }
        _ => {
            *out += &format!("{indent}end else begin\n");
            print(otherwise, assign, depth + 1, out);
            *out += &format!("{indent}end\n");
        }
    }
}
