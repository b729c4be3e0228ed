//! The registers of the command queue.

use super::map::Access::{ReadOnly, ReadWrite};
use super::map::{Group, VALUE, field};
use crate::Config;
use crate::wire::WORD_EXPONENT;

pub fn rings(config: &Config) -> Group {
    let count = |pin, meaning| [field(VALUE, 0, 16, pin, meaning)];
    Group::new("queue", 0x600, "The rings. Needs `command_queue`.")
        .add(
            ReadWrite,
            "control",
            [
                field("enable", 0, 1, "ring_enable", "Descriptors are taken"),
                field("restart", 1, 1, "ring_restart", "Without `enable`: count from 0 again"),
                field("exponent", 8, 4, "ring_exponent", "Each ring has 2 to this power places"),
            ],
        )
        .add(
            ReadOnly,
            "status",
            [
                field("completed", 0, 16, "ring_completed", "Entries that have been written"),
                field("idle", 16, 1, "ring_is_idle", "No descriptor is under way"),
            ],
        )
        .add(ReadWrite, "produced", count("ring_produced", "Descriptors that software has written"))
        .add(ReadWrite, "consumed", count("ring_consumed", "Entries that it has read"))
        .wide(
            ReadWrite,
            "descriptors",
            "ring_descriptors",
            WORD_EXPONENT..40,
            "That ring's address",
        )
        .wide(
            ReadWrite,
            "completions",
            "ring_completions",
            WORD_EXPONENT..40,
            "That ring's address",
        )
        .constant("queue_tags", config.queue_tags, "That setting")
        .constant("queue_slot", config.queue_slot, "That setting")
}

pub fn short() -> Group {
    let as_native = "As on `cmd_`";
    Group::new("short", 0x680, "One command of up to a word. Needs `command_queue`.")
        .command(
            "command",
            "short_start",
            [
                field("op", 0, 4, "short_op", as_native),
                field("length", 4, 4, "short_length", as_native),
                field("key", 8, 8, "short_key", as_native),
                field("node", 16, 10, "short_node", as_native),
            ],
        )
        .add(
            ReadOnly,
            "status",
            [
                field("code", 0, 4, "short_status", "How it ended"),
                field("overrun", 30, 1, "short_has_overrun", "The last `command` came too soon"),
                field("busy", 31, 1, "short_is_busy", "It is under way"),
            ],
        )
        .wide(ReadWrite, "address", "short_address", 0..40, as_native)
        .wide(ReadWrite, "operand", "short_operand", 0..64, "Its data")
        .wide(ReadWrite, "second", "short_second", 0..64, "A compare-swap's new value")
        .wide(ReadOnly, "result", "short_result", 0..64, "What came back")
}
