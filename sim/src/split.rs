//! Messages that are longer than a node's longest transfer.

use crate::{Record, Row, Status};

/// Cuts messages into transfers, and puts the transfers' records together again.
pub struct Split {
    /// How many transfers each message became.
    counts: Vec<usize>,
}

impl Split {
    /// The transfers, of `longest` bytes at most, for reads and writes that carry no data of their own.
    /// All of a message's transfers are due when it is.
    pub fn new(messages: &[Row], longest: usize) -> (Self, Vec<Row>) {
        let mut transfers = vec![];
        for message in messages {
            transfers.extend((0..message.length).step_by(longest).map(|offset| Row {
                address: message.address + offset as u64,
                length: longest.min(message.length - offset),
                ..message.clone()
            }));
        }
        let counts = messages.iter().map(|message| message.length.div_ceil(longest)).collect();
        (Self { counts }, transfers)
    }

    /// One record for each message. It is issued with its first transfer, and placed and completed
    /// with the last to be so. Its status is that of the first transfer that went wrong, if any did.
    pub fn join(&self, transfers: Vec<Record>) -> Vec<Record> {
        let mut transfers = transfers.into_iter();
        let message = |(row, count): (usize, &usize)| {
            let whole = transfers.by_ref().take(*count).reduce(append)?;
            Some(Record { row, ..whole })
        };
        self.counts.iter().enumerate().filter_map(message).collect()
    }
}

fn append(mut whole: Record, next: Record) -> Record {
    let later = |a: Option<u64>, b: Option<u64>| Some(a?.max(b?));
    whole.length += next.length;
    whole.sent = later(whole.sent, next.sent);
    whole.placed = later(whole.placed, next.placed);
    whole.completed = later(whole.completed, next.completed);
    if matches!(whole.status, Some(Status::Ok | Status::Placed)) || next.status.is_none() {
        whole.status = next.status;
    }
    if whole.status == Some(Status::Ok) {
        whole.data.extend(next.data);
    } else {
        whole.data = vec![];
    }
    whole
}
