//! From rust-hdl's syntax tree to statements on declared signals, with loops unrolled.

use super::expr::{Bits, Expr};
use super::names::flatten;
use super::process::Statement;
use super::tree::{Net, Role, Scope, value_of};
use crate::common::{Codes, Named};
use rust_hdl::core::ast::{
    VerilogBlockOrConditional as Otherwise, VerilogExpression as Ast, VerilogLink, VerilogMatch,
    VerilogOp, VerilogOpUnary, VerilogStatement,
};
use rust_hdl::core::prelude::{TypeDescriptor, TypeKind};
use std::collections::{BTreeSet, HashMap};

type Result<T> = std::result::Result<T, String>;

/// What a path in a block's code stands for.
struct Symbol<'a> {
    net: &'a Net,
    /// Its name and width in Verilog. A register's `d` and `q` share them.
    name: String,
    declared: usize,
    readable: bool,
    writable: bool,
}

pub struct Lowering<'a> {
    symbols: HashMap<String, Symbol<'a>>,
    variants: HashMap<String, Expr>,
    loops: Vec<(String, usize)>,
    /// The clock of each register.
    pub clocks: HashMap<String, String>,
}

impl<'a> Lowering<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        let (symbols, variants, clocks) = Default::default();
        let mut this = Self { symbols, variants, loops: vec![], clocks };
        for codes in inventory::iter::<Codes>() {
            this.learn_variants(&codes.0());
        }
        for net in &scope.nets {
            let writable = matches!(net.role, Role::Output | Role::Local);
            let (name, declared) = (flatten(&net.path), net.width);
            this.declare(&net.path, Symbol { net, name, declared, readable: true, writable });
        }
        for child in &scope.children {
            for net in child.ports() {
                let path = format!("{}${}", child.name, net.path);
                let writable = net.role == Role::Input;
                let (name, declared, readable) = match child.register() {
                    Some((_, stored)) => (flatten(&child.name), stored, !writable),
                    None => (flatten(&path), net.width, true),
                };
                this.declare(&path, Symbol { net, name, declared, readable, writable });
            }
        }
        this
    }

    fn declare(&mut self, path: &str, symbol: Symbol<'a>) {
        self.learn_variants(&symbol.net.shape);
        self.symbols.insert(path.into(), symbol);
    }

    fn learn_variants(&mut self, shape: &TypeDescriptor) {
        match &shape.kind {
            TypeKind::Enum(labels) => {
                for (code, label) in labels.iter().enumerate() {
                    let (value, width) = (code as u128, Some(width_of(shape)));
                    let number = Expr::Number { value, width, label: Some(label.clone()) };
                    self.variants.insert(label.replace("::", "$"), number);
                }
            }
            TypeKind::Composite(fields) => {
                fields.iter().for_each(|field| self.learn_variants(&field.kind))
            }
            _ => {}
        }
    }

    pub fn block(&mut self, block: &[VerilogStatement]) -> Result<Vec<Statement>> {
        let mut lowered = vec![];
        for statement in block {
            self.statement(statement, &mut lowered)?;
        }
        Ok(lowered)
    }

    fn statement(&mut self, statement: &VerilogStatement, out: &mut Vec<Statement>) -> Result<()> {
        match statement {
            VerilogStatement::Assignment(target, value) => {
                // `x = x.replace_bit(3, y)` assigns one bit.
                if let Ast::IndexReplace(base, position, bit) = value
                    && let (Ast::Signal(target), Ast::Signal(base)) = (target, &**base)
                    && self.path(target)? == self.path(base)?
                    && let Some(low) = self.expr(position)?.value()
                {
                    return self.assign(target, Some((low as usize, 1)), self.expr(bit)?, out);
                }
                self.assign(signal_name(target)?, None, self.expr(value)?, out)?;
            }
            VerilogStatement::SliceAssignment { base, width, offset, replacement } => {
                let low = self.expr(offset)?.value().ok_or("a field has no fixed offset")?;
                let field = Some((low as usize, *width));
                self.assign(signal_name(base)?, field, self.expr(replacement)?, out)?;
            }
            VerilogStatement::If(branch) => {
                let test = self.expr(&branch.test)?;
                let otherwise = match &branch.otherwise {
                    Otherwise::Block(block) => block.as_slice(),
                    Otherwise::Conditional(next) => std::slice::from_ref(&**next),
                    Otherwise::None => &[],
                };
                match test.value() {
                    Some(0) => out.extend(self.block(otherwise)?),
                    Some(_) => out.extend(self.block(&branch.then)?),
                    None => out.push(Statement::If(
                        test,
                        self.block(&branch.then)?,
                        self.block(otherwise)?,
                    )),
                }
            }
            VerilogStatement::Match(choice) => self.choice(choice, out)?,
            VerilogStatement::Loop(repeat) => {
                for index in repeat.from.as_usize()..repeat.to.as_usize() {
                    self.loops.push((repeat.index.clone(), index));
                    out.extend(self.block(&repeat.block)?);
                    self.loops.pop();
                }
            }
            VerilogStatement::Link(links) => {
                for link in links {
                    let (port, to, from) = match link {
                        VerilogLink::Forward(l) => (&l.my_name, &l.other_name, &l.owner_name),
                        VerilogLink::Backward(l) => (&l.my_name, &l.owner_name, &l.other_name),
                        VerilogLink::Bidirectional(_) => return Err("has an inout port".into()),
                    };
                    let port = port.replace('.', "$");
                    let value = self.read(&format!("{from}{port}"))?;
                    self.assign(&format!("{to}{port}"), None, value, out)?;
                }
            }
            VerilogStatement::Macro(block) => out.extend(self.block(block)?),
            VerilogStatement::Comment(_) => {}
        }
        Ok(())
    }

    fn choice(&mut self, choice: &VerilogMatch, out: &mut Vec<Statement>) -> Result<()> {
        let test = self.expr(&choice.test)?;
        let mut arms = vec![];
        for (index, arm) in choice.cases.iter().enumerate() {
            // Rust has checked that the match is exhaustive, so its last arm takes what is left.
            let is_last = index + 1 == choice.cases.len();
            let label = if is_last { None } else { Some(self.read(&arm.condition)?) };
            match test.value() {
                Some(value) if label.as_ref().is_some_and(|l| l.value() != Some(value)) => {}
                Some(_) => {
                    out.extend(self.block(&arm.block)?);
                    return Ok(());
                }
                None => {
                    let label = label.map(|label| label.resize(test.width().unwrap_or(1)));
                    arms.push((label, self.block(&arm.block)?));
                }
            }
        }
        out.push(Statement::Case(test, arms));
        Ok(())
    }

    fn assign(
        &mut self,
        target: &str,
        field: Option<(usize, usize)>,
        value: Expr,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let path = self.path(target)?;
        let symbol = self.symbols.get(&path).filter(|symbol| symbol.writable);
        let symbol = symbol.ok_or(format!("can't drive `{}`", flatten(&path)))?;
        let (name, declared) = (symbol.name.clone(), symbol.declared);
        if !symbol.readable && symbol.net.path == "clock" {
            self.clocks.insert(name, value.to_string());
            return Ok(());
        }
        let (low, width) = field.unwrap_or((0, declared));
        let width = width.min(declared.saturating_sub(low));
        if width > 0 {
            out.push(Statement::Assign(Bits { name, declared, low, width }, value.resize(width)));
        }
        Ok(())
    }

    fn expr(&self, ast: &Ast) -> Result<Expr> {
        Ok(match ast {
            Ast::Signal(name) => self.read(name)?,
            Ast::Literal(literal) => {
                let is_bool = literal.to_string().starts_with("1'");
                Expr::number(value_of(literal), is_bool.then_some(1))
            }
            Ast::Paren(inner) => self.expr(inner)?,
            Ast::Cast(inner, width) => self.expr(inner)?.resize(*width),
            Ast::Unary(op, operand) => Expr::unary(unary_text(op)?, self.expr(operand)?),
            Ast::Binary(left, op, right) => {
                let (left, op) = (self.expr(left)?, binary_text(op));
                // As in Rust, what follows may then name a part that this configuration lacks.
                if op == "&&" && left.value() == Some(0) {
                    return Ok(left);
                }
                let right = self.expr(right)?;
                if matches!(op, "<<" | ">>") && left.width().is_none() && right.value().is_none() {
                    return Err("shifts a literal that has no width".into());
                }
                Expr::binary(left, op, right)
            }
            Ast::Index(base, position) => self.slice(base, position, 1)?,
            Ast::Slice(base, width, offset) => self.slice(base, offset, *width)?,
            Ast::IndexReplace(base, position, bit) => {
                let (base, position) = (self.expr(base)?, self.expr(position)?);
                let width = base.width().ok_or("replaces a bit of a literal")?;
                let place = |bit: Expr| Expr::binary(bit.resize(width), "<<", position.clone());
                let cleared =
                    Expr::binary(base, "&", Expr::unary("~", place(Expr::number(1, None))));
                Expr::binary(cleared, "|", place(self.expr(bit)?))
            }
            Ast::Signed(_) | Ast::Unsigned(_) => return Err("has a signed value".into()),
        })
    }

    fn slice(&self, base: &Ast, offset: &Ast, width: usize) -> Result<Expr> {
        let (base, offset) = (self.expr(base)?, self.expr(offset)?);
        Ok(match offset.value() {
            Some(low) => base.slice(low as usize, width),
            None => {
                let base = if let Expr::Extend(narrow, _) = base { *narrow } else { base };
                Expr::binary(base, ">>", offset).resize(width)
            }
        })
    }

    /// The value of a name: a signal, a field of one, or anything that [`Self::constant`] knows.
    fn read(&self, name: &str) -> Result<Expr> {
        if let Some(constant) = self.constant(name)? {
            return Ok(constant);
        }
        let path = self.path(name)?;
        let (path, fields) = path.split_once("$val()").unwrap_or((&path, ""));
        let symbol = self.symbols.get(path).ok_or(format!(
            "uses `{path}`, which is no signal, no variant of a signal's type, and not in `constants!`"
        ))?;
        let Symbol { net, name, declared, .. } = symbol;
        let (low, width) =
            field(&net.shape, fields).ok_or(format!("`{name}` has no `{fields}`"))?;
        let whole = match net.role {
            _ if !symbol.readable => return Err(format!("reads the input of register `{name}`")),
            Role::Constant(value) => {
                Expr::Number { value, width: Some(net.width), label: Some(name.clone()) }
            }
            _ if *declared == 0 => Expr::number(0, None),
            _ => Expr::Bits(Bits {
                name: name.clone(),
                declared: *declared,
                low: 0,
                width: *declared,
            }),
        };
        Ok(whole.slice(low, width))
    }

    /// A loop variable, a number, a variant or a named constant.
    fn constant(&self, name: &str) -> Result<Option<Expr>> {
        let number = match self.loops.iter().rfind(|(variable, _)| variable == name) {
            Some((_, index)) => Some(*index as u128),
            None => parse_number(name),
        };
        if let Some(value) = number {
            return Ok(Some(Expr::number(value, None)));
        }
        if !name.starts_with(char::is_uppercase) {
            return Ok(None);
        }
        let named = inventory::iter::<Named>().filter(|named| named.0 == name);
        let mut values = named.map(|named| named.1 as u128).collect::<BTreeSet<_>>().into_iter();
        match (values.next(), values.next()) {
            (Some(_), Some(_)) => Err(format!("uses `{name}`, which has two values")),
            (Some(value), _) => {
                Ok(Some(Expr::Number { value, width: None, label: Some(name.into()) }))
            }
            _ => Ok(self.variants.get(name).cloned()),
        }
    }

    /// `ports[i+1]$valid$next` as `ports$2$valid`.
    fn path(&self, name: &str) -> Result<String> {
        let name: String = name.split_whitespace().collect();
        let mut rest = name.strip_suffix("$next").unwrap_or(&name);
        let mut path = String::new();
        while let Some((before, inside)) = rest.split_once('[') {
            let (index, after) = inside.split_once(']').unwrap_or((inside, ""));
            path += &format!("{before}${}", self.index(index)?);
            rest = after;
        }
        Ok(path + rest)
    }

    /// Sums and products of constants, with no parentheses.
    fn index(&self, text: &str) -> Result<u128> {
        let split = text.rfind(['+', '-']).or(text.rfind('*'));
        let Some((left, right)) = split.map(|at| text.split_at(at)) else {
            let constant = self.constant(text)?.and_then(|constant| constant.value());
            return constant.ok_or(format!("indexes with `{text}`, which is not constant"));
        };
        let (a, b) = (self.index(left)?, self.index(&right[1..])?);
        Ok(match &right[..1] {
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            _ => a.wrapping_mul(b),
        })
    }
}

fn parse_number(text: &str) -> Option<u128> {
    let digits = text.replace('_', "");
    match digits.split_at_checked(2) {
        Some(("0x", hex)) => u128::from_str_radix(hex, 16).ok(),
        Some(("0b", binary)) => u128::from_str_radix(binary, 2).ok(),
        _ => digits.parse().ok(),
    }
}

fn signal_name(ast: &Ast) -> Result<&str> {
    if let Ast::Signal(name) = ast { Ok(name) } else { Err("assigns to no signal".into()) }
}

fn width_of(shape: &TypeDescriptor) -> usize {
    match &shape.kind {
        TypeKind::Bits(width) | TypeKind::Signed(width) => *width,
        TypeKind::Enum(labels) => rust_hdl::core::prelude::clog2(labels.len()),
        TypeKind::Composite(fields) => fields.iter().map(|field| width_of(&field.kind)).sum(),
    }
}

/// The lowest bit and the width of the field at `$a$b`.
fn field(mut shape: &TypeDescriptor, path: &str) -> Option<(usize, usize)> {
    let mut low = 0;
    for name in path.split('$').skip(1) {
        let TypeKind::Composite(fields) = &shape.kind else { return None };
        let at = fields.iter().position(|field| field.fieldname == name)?;
        low += fields[..at].iter().map(|field| width_of(&field.kind)).sum::<usize>();
        shape = &fields[at].kind;
    }
    Some((low, width_of(shape)))
}

fn unary_text(op: &VerilogOpUnary) -> Result<&'static str> {
    Ok(match op {
        VerilogOpUnary::Not => "~",
        VerilogOpUnary::All => "&",
        VerilogOpUnary::Any => "|",
        VerilogOpUnary::Xor => "^",
        VerilogOpUnary::Neg => return Err("has a signed value".into()),
    })
}

fn binary_text(op: &VerilogOp) -> &'static str {
    match op {
        VerilogOp::Add => "+",
        VerilogOp::Sub => "-",
        VerilogOp::Mul => "*",
        VerilogOp::LogicalAnd => "&&",
        VerilogOp::LogicalOr => "||",
        VerilogOp::BitXor => "^",
        VerilogOp::BitAnd => "&",
        VerilogOp::BitOr => "|",
        VerilogOp::Shl => "<<",
        VerilogOp::Shr => ">>",
        VerilogOp::Eq => "==",
        VerilogOp::Lt => "<",
        VerilogOp::Le => "<=",
        VerilogOp::Ne => "!=",
        VerilogOp::Ge => ">=",
        VerilogOp::Gt => ">",
    }
}
