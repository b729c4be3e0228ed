//! A block's hierarchy, collected from rust-hdl's probe.

use rust_hdl::core::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Output,
    Local,
    Constant(u128),
}

/// A signal or constant of one block.
pub struct Net {
    /// Its field names, joined by `$`.
    pub path: String,
    pub width: usize,
    pub role: Role,
    pub shape: TypeDescriptor,
}

/// One instance of a block.
#[derive(Default)]
pub struct Scope {
    pub name: String,
    pub nets: Vec<Net>,
    pub children: Vec<Scope>,
    pub code: Verilog,
    is_register: bool,
}

impl Scope {
    /// The hierarchy of `block`, with the code of its top `levels` levels.
    pub fn of(block: &dyn Block, levels: usize) -> Self {
        let mut collector = Collector { scopes: vec![Self::default()], bundles: vec![], levels };
        block.accept("top", &mut collector);
        collector.scopes.remove(0).children.remove(0)
    }

    pub fn ports(&self) -> impl Iterator<Item = &Net> {
        self.nets.iter().filter(|net| matches!(net.role, Role::Input | Role::Output))
    }

    /// Whether it has no register of its own, so that all it does is to join its children.
    pub fn only_composes(&self) -> bool {
        self.children.iter().all(|child| child.register().is_none())
    }

    /// If this is a `Reg` or a `DFF`: its output, and how many bits it stores.
    pub fn register(&self) -> Option<(&Net, usize)> {
        let net = |path| self.nets.iter().find(|net| net.path == path);
        let q = net("q").filter(|_| self.is_register)?;
        match net("width").map(|width| width.role) {
            Some(Role::Constant(width)) => Some((q, width as usize)),
            _ => Some((q, q.width)),
        }
    }
}

/// A literal's value; rust-hdl shows it only as text.
pub fn value_of(literal: &VerilogLiteral) -> u128 {
    let text = format!("{literal:x}");
    let digits = text.rsplit('h').next().unwrap_or_default();
    u128::from_str_radix(digits, 16).expect("a constant is unsigned, and has 128 bits at most")
}

struct Collector {
    scopes: Vec<Scope>,
    bundles: Vec<String>,
    levels: usize,
}

impl Collector {
    fn current(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the root stays")
    }
}

impl Probe for Collector {
    fn visit_start_scope(&mut self, name: &str, block: &dyn Block) {
        let is_register = block.timing().iter().any(|timing| timing.name == "dff");
        let code = if self.scopes.len() <= self.levels { block.hdl() } else { Verilog::Empty };
        self.scopes.push(Scope { name: name.into(), code, is_register, ..Scope::default() });
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        let finished = self.scopes.pop().expect("a scope was started");
        self.current().children.push(finished);
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        self.bundles.push(format!("{name}$"));
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        self.bundles.pop();
    }

    fn visit_atom(&mut self, name: &str, atom: &dyn Atom) {
        let role = match atom.kind() {
            AtomKind::InputParameter => Role::Input,
            AtomKind::OutputParameter => Role::Output,
            AtomKind::Constant => Role::Constant(value_of(&atom.verilog())),
            _ => Role::Local,
        };
        let path = self.bundles.concat() + name;
        self.current().nets.push(Net { path, width: atom.bits(), role, shape: atom.descriptor() });
    }
}
