//! One operation's way from its submission to its completion.

use crate::report::status_name;
use crate::{Record, Row, Status};
use serde::Serialize;
use std::fmt;

/// The stages that one operation has reached, in order. It displays as a table.
#[derive(Clone, Debug, Serialize)]
pub struct Stages {
    row: usize,
    operation: String,
    stages: Vec<Stage>,
}

#[derive(Clone, Debug, Serialize)]
struct Stage {
    name: &'static str,
    cycle: u64,
    /// Where it happened.
    node: usize,
    meaning: String,
}

impl Stages {
    pub fn of(record: &Record) -> Self {
        let Record { row, node, op, target, address, length, .. } = *record;
        let ending = record.status.map(|status| {
            let meaning = if op.is_reduction() { outcome } else { promise };
            format!("`{}`: {}", status_name(status), meaning(status))
        });
        let answer = match record.status {
            Some(Status::Committed) => "committed",
            Some(Status::Rejected) => "rejected",
            _ => "answered",
        };
        let all = [
            ("submitted", Some(record.cycle), node, "the workload asks for it"),
            ("issued", record.issued, node, "the node takes the command"),
            (
                "granted",
                record.granted,
                node,
                "it has a grant or a credit; the first word is fetched",
            ),
            ("sent", record.sent, node, "the last word is fetched"),
            ("checked", record.checked, target, "a CRC has held; the first word enters memory"),
            ("placed", record.placed, target, "the last byte enters memory"),
            ("offered", record.offered, target, "read back and matched; the application takes it"),
            (answer, record.answered, target, "the application answers"),
            ("expired", record.expired, target, "the guard runs out with no answer"),
            ("completed", record.completed, node, ending.as_deref().unwrap_or_default()),
        ];
        let reached = all.into_iter().filter_map(|(name, cycle, node, meaning)| {
            Some(Stage { name, cycle: cycle?, node, meaning: meaning.into() })
        });
        let mut stages: Vec<_> = reached.collect();
        stages.sort_by_key(|stage| stage.cycle);
        let operation = Row::new(node, op, target, address, length).to_string();
        Self { row, operation, stages }
    }
}

fn promise(status: Status) -> &'static str {
    match status {
        Status::Ok => "done, and its data is back",
        Status::Placed => "it is in memory, and nobody has looked at it",
        Status::Committed => "the application has consumed exactly these bytes",
        Status::Rejected => "the application saw the bytes and refused them",
        Status::Mismatch => "the memory held other bytes",
        Status::Busy => "the range awaits its consumer; nothing changed",
        Status::Denied => "outside the memory or the rights; nothing changed",
        Status::Failed => "some bytes may have changed",
        Status::Unreachable => "nothing reached a target",
        _ => "it may or may not have happened",
    }
}

/// The same for a reduction.
fn outcome(status: Status) -> &'static str {
    match status {
        Status::Ok => "every member has come, and the result is back",
        Status::Mismatch => "the members' terms differ, or their counts need a barrier",
        Status::Denied => "this node or the root is no member, or the reducer lacks the format",
        Status::Failed => "a member left or stalled, a spine was lost, or the group was changed",
        Status::Unreachable => "a member never came to this round, or there is no link",
        _ => "the switch fell silent or was cut off; others may have the result",
    }
}

impl fmt::Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Row {}: {}", self.row, self.operation)?;
        writeln!(f, "   cycle    step  node  stage")?;
        let mut before = self.stages[0].cycle;
        for Stage { name, cycle, node, meaning } in &self.stages {
            writeln!(f, "{cycle:>8}{:>+8}{node:>6}  {name:11}{meaning}", cycle - before)?;
            before = *cycle;
        }
        Ok(())
    }
}
