//! The Wireshark dissector: `dissector.lua`, with tables that are made from the wire's layouts.

use super::message::{ACK_CODES, narrow_formats};
use super::pcap::{HAS_END, HAS_PLAIN_ACK, HAS_ROUTE, IS_BAD, PACKET_FORMAT};
use super::record::{Form, HEX, PLUMBING, label, width};
use edm_hdl::prelude::{Synth, TypeDescriptor, TypeKind};
use edm_hdl::wire::*;
use heck::ToKebabCase;

/// Each item's name in the source, with what a function makes of it.
macro_rules! named {
    ($($name:ident),* $(,)? => |$item:ident| $value:expr) => {
        [$((stringify!($name), { let $item = $name; $value })),*]
    };
    ($($name:ident),* $(,)?) => { [$((stringify!($name), $name::descriptor())),*] };
}

/// The text of the dissector.
pub fn dissector() -> String {
    let layouts = named![
        Start,
        Header,
        End,
        ShortBlock,
        Short,
        NotifyArgument,
        GrantArgument,
        AckArgument,
        ReceiptArgument,
        DigestArgument,
        CreditArgument,
        Notice,
        ManagementBlock,
        LaneCredit,
        GroupCredit,
        RoundCredit,
        Terms,
        Stamp,
        SettingsProbe,
        StatusProbe,
        Greeting,
    ];
    let wire = named![
        REDUCTION_LANE, ROUND_HIGH_AT, RESULT_TICKET, EAGER_REFLECT, SET_BLOCK_TYPE, SEQUENCE_O_CODE,
        GREETING_MARK, NODE_NUMBERS, LOCAL_FAULT_BYTES, REMOTE_FAULT_BYTES => |value| value
    ];
    let packet = named![
        PACKET_FORMAT, IS_BAD, HAS_END, HAS_PLAIN_ACK, HAS_ROUTE => |value| usize::from(value)
    ];
    let set = |names: &[&str]| table(names.iter().map(|name| format!("{name} = true")));
    let forms = Form::ALL.map(|form| format!("{form:?}").to_kebab_case());
    let mut tables = vec![
        ("FORMS", from_zero(forms)),
        ("ATOMICS", labels(&Atomic::descriptor()).unwrap_or_default()),
        ("FORMATS", from_zero(narrow_formats().map(String::from))),
        ("ACK_CODES", table(ACK_CODES.map(|(code, name)| format!("[{code}] = {name:?}")))),
        ("PLUMBING", set(&PLUMBING)),
        ("HEX", set(&HEX)),
    ];
    tables.extend(wire.into_iter().chain(packet).map(|(name, value)| (name, value.to_string())));
    let layouts =
        layouts.map(|(name, layout)| format!("    {name} = {{\n{}    }},\n", fields(&layout)));
    tables.push(("LAYOUTS", format!("{{\n{}}}", layouts.concat())));
    let text: String =
        tables.iter().map(|(name, value)| format!("local {name} = {value}\n")).collect();
    include_str!("dissector.lua").replace("-- TABLES\n", &text)
}

fn table(entries: impl IntoIterator<Item = String>) -> String {
    format!("{{ {} }}", entries.into_iter().collect::<Vec<_>>().join(", "))
}

fn from_zero(names: impl IntoIterator<Item = String>) -> String {
    table(names.into_iter().enumerate().map(|(code, name)| format!("[{code}] = {name:?}")))
}

/// The names of an enum's codes.
fn labels(shape: &TypeDescriptor) -> Option<String> {
    let TypeKind::Enum(labels) = &shape.kind else { return None };
    Some(from_zero((0..).zip(labels).map(|(code, name)| label(Some(name), code))))
}

fn fields(layout: &TypeDescriptor) -> String {
    let TypeKind::Composite(fields) = &layout.kind else { return String::new() };
    let lines = fields.iter().map(|field| {
        let labels = labels(&field.kind).map(|labels| format!(", labels = {labels}"));
        let (name, width) = (&field.fieldname, width(&field.kind));
        format!("        {{ name = {name:?}, width = {width}{} }},\n", labels.unwrap_or_default())
    });
    lines.collect()
}
