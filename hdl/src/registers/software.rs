//! The registers that tell software of failures, and those that reach the switch.

use super::map::Access::{ReadOnly, ReadWrite};
use super::map::{Group, VALUE, field};

pub fn failure() -> Group {
    let about = "The first failure since `clear`. The rest means nothing without `held`. \
                 Needs `axi_subordinate` or `command_queue`.";
    let source = "0 a read burst, 1 a write burst, 2 a descriptor, 3 the short command";
    let address = "A burst's AXI address, a descriptor's count, or `short.address`";
    Group::new("failure", 0x380, about)
        .add(
            ReadOnly,
            "status",
            [
                field("code", 0, 4, "first_status", "Its status"),
                field("source", 8, 2, "first_source", source),
                field("more", 30, 1, "first_has_more", "Others came that were not kept"),
                field("held", 31, 1, "first_is_held", "There is one"),
            ],
        )
        .wide(ReadOnly, "address", "first_address", 0..40, address)
        .command("clear", "first_clear", [])
}

pub fn switch() -> Group {
    let about = "One access to the switch's registers. Needs `management`.";
    Group::new("switch", 0x700, about)
        .command(
            "command",
            "switch_start",
            [
                field("address", 2, 14, "switch_address", "Those bits of the register's address"),
                field("write", 31, 1, "switch_is_write", "Write `data`, and else read"),
            ],
        )
        .add(
            ReadOnly,
            "status",
            [
                field("code", 0, 4, "switch_status", "How it ended"),
                field("overrun", 30, 1, "switch_has_overrun", "The last `command` came too soon"),
                field("busy", 31, 1, "switch_is_busy", "It is under way"),
            ],
        )
        .add(ReadWrite, "data", [field(VALUE, 0, 32, "switch_data", "What to write")])
        .add(ReadOnly, "value", [field(VALUE, 0, 32, "switch_value", "What was read")])
}
