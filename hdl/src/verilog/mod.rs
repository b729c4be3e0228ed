//! Export of a block as Verilog-2005.
//!
//! rust-hdl's own generator copies each expression's text, and Verilog's rules for width and precedence
//! then change its meaning. This one reads the same syntax tree, gives every expression the width that
//! it has in Rust, and refuses what it can't translate. It also gives each signal its own `assign` or
//! `always` block, so that a ready/valid pair can't set an event-driven simulator spinning.

mod expr;
mod lower;
mod module;
mod names;
mod process;
mod tree;

use rust_hdl::core::prelude::Block;

/// Why a block can't be exported.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ExportError(String);

/// One port of an exported module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Port {
    pub name: String,
    pub width: usize,
    pub is_input: bool,
}

impl Port {
    #[doc(hidden)]
    pub fn new(name: &str, width: usize, is_input: bool) -> Self {
        Self { name: name.into(), width, is_input }
    }
}

/// The ports that [`export`] gives `block`, in the order of their declaration.
///
/// A port is named by its path, as in `cmd_valid` or `port0_serdes_tx_data`. A bundle in a field
/// named `pins` adds nothing to the path.
pub fn ports(block: &dyn Block) -> Vec<Port> {
    ports_of(&tree::Scope::of(block, 0))
}

fn ports_of(scope: &tree::Scope) -> Vec<Port> {
    let port = |net: &tree::Net| Port {
        name: names::flatten(&net.path),
        width: net.width,
        is_input: net.role == tree::Role::Input,
    };
    scope.ports().map(port).collect()
}

/// The Verilog of `block`, with `top` as its top module and as the prefix of every other one.
pub fn export(block: &dyn Block, top: &str) -> Result<String, ExportError> {
    export_with_attributes(block, top, &|_| None)
}

/// As [`export`]. Each port of the top module gets the Verilog attributes, without their brackets,
/// that `attributes` gives for its name.
#[doc(hidden)]
pub fn export_with_attributes(
    block: &dyn Block,
    top: &str,
    attributes: &dyn Fn(&str) -> Option<String>,
) -> Result<String, ExportError> {
    export_scope(&tree::Scope::of(block, usize::MAX), top, attributes)
}

/// As [`export`], for one instance inside `block`, whose `path` is as in `native.ports0.ingress`. It also gives
/// that instance's ports.
#[doc(hidden)]
pub fn export_instance(
    block: &dyn Block,
    path: &str,
    top: &str,
) -> Result<(String, Vec<Port>), ExportError> {
    let whole = tree::Scope::of(block, usize::MAX);
    let mut scope = &whole;
    for name in path.split('.') {
        let instances = || {
            let is_module =
                |it: &&tree::Scope| it.register().is_none() && it.ports().next().is_some();
            scope.children.iter().filter(is_module).map(|it| (names::flatten(&it.name), it))
        };
        let Some((_, inner)) = instances().find(|(known, _)| known == name) else {
            let known: Vec<_> = instances().map(|(known, _)| known).collect();
            return Err(ExportError(format!(
                "{path:?} leads to no instance {name:?}; at that level there are: {}",
                known.join(", ")
            )));
        };
        scope = inner;
    }
    Ok((export_scope(scope, top, &|_| None)?, ports_of(scope)))
}

fn export_scope(
    scope: &tree::Scope,
    top: &str,
    attributes: &dyn Fn(&str) -> Option<String>,
) -> Result<String, ExportError> {
    if !names::is_identifier(top) {
        return Err(ExportError(format!(
            "{top:?} can't name a Verilog module: use up to 64 letters, digits and underscores, \
             with no digit first, and no keyword"
        )));
    }
    let mut library = module::Library::new(top);
    library.add(scope, top, attributes).map_err(ExportError)?;
    Ok(library.finish())
}
