//! The tables of the wire format, from the layouts and their documentation. What has none is left out.

use crate::assert_tables_current;
use edm_hdl::common::{Documented, Entry};
use edm_hdl::prelude::{TypeDescriptor, TypeKind, clog2};
use edm_hdl::wire::*;
use heck::ToKebabCase;

macro_rules! by_name {
    ($($name:ident),*) => { &[$((stringify!($name), $name::ENTRIES)),*] };
}

const LAYOUTS: &[(&str, &[Entry])] = by_name!(
    Start,
    Header,
    End,
    Short,
    NotifyArgument,
    GrantArgument,
    ReceiptArgument,
    DigestArgument,
    CreditArgument,
    LaneCredit,
    Generation,
    Numbering,
    Notice,
    SessionValue,
    Handshake,
    Fence,
    ManagementBlock,
    Terms,
    Stamp,
    GroupCredit,
    Welcome,
    Branch,
    LeafGreeting,
    Greeting,
    SettingsProbe,
    StatusProbe,
    Envelope,
    Permit,
    Note,
    AdmissionArgument,
    UplinkCredit,
    Advert
);
const CODES: &[(&str, &[Entry])] = by_name!(Kind, Topic, Past, Remark, Standing);
/// Codes that are so few and so plain that their field's row lists them.
const LISTED: [&str; 5] = ["Opcode", "Outcome", "Operator", "Element", "LinkRole"];

/// A doc comment without its links.
fn plain(doc: &str) -> String {
    doc.trim().replace("[`super::", "`").replace("[`", "`").replace("`]", "`")
}

fn width_and_values(descriptor: &TypeDescriptor) -> (usize, String) {
    match &descriptor.kind {
        TypeKind::Enum(labels) if LISTED.contains(&descriptor.name.as_str()) => {
            let names = labels.iter().map(|it| it.rsplit("::").next().unwrap().to_kebab_case());
            let used = names.enumerate().filter(|(_, name)| !name.starts_with("reserved"));
            let values: Vec<_> = used.map(|(code, name)| format!("{code} {name}")).collect();
            (clog2(labels.len()), format!(": {}", values.join(", ")))
        }
        TypeKind::Enum(labels) => (clog2(labels.len()), String::new()),
        TypeKind::Bits(width) => (*width, String::new()),
        _ => panic!("{} is no field of the wire", descriptor.name),
    }
}

fn layout(fields: &[Entry]) -> String {
    let (mut text, mut low) = (String::from("| Bits | Field | Meaning |\n|---|---|---|\n"), 0);
    for Entry { name, doc, descriptor } in fields {
        let (width, values) = width_and_values(&descriptor.unwrap()());
        let bits = if width > 1 { format!("{}:{low}", low + width - 1) } else { low.to_string() };
        if !doc.is_empty() {
            text += &format!("| {bits} | `{name}` | {}{values} |\n", plain(doc));
        }
        low += width;
    }
    text
}

fn codes(values: &[Entry]) -> String {
    let used = values.iter().enumerate().filter(|(_, value)| !value.doc.is_empty());
    let item = |(code, value): (usize, &Entry)| {
        format!("- {code}, `{}`: {}\n", value.name.to_kebab_case(), plain(value.doc))
    };
    used.map(item).collect()
}

#[test]
fn the_tables_of_the_wire_are_current() {
    let find = |known: &[(&str, &'static [Entry])], name: &str| {
        known.iter().find(|(other, _)| *other == name).map(|(_, entries)| *entries)
    };
    assert_tables_current("wire.md", |name| {
        find(LAYOUTS, name).map(layout).or(find(CODES, name).map(codes)).expect(name)
    });
}
