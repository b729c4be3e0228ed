//! A round-robin arbiter.

#[derive(Default)]
pub struct Turns {
    /// The requesters from this one on go first.
    favoured: usize,
}

impl Turns {
    /// The winner among these requesters, which come in rising order. It becomes the last in line.
    pub fn next(&mut self, requesters: impl Iterator<Item = usize>) -> Option<usize> {
        let winner = requesters.min_by_key(|requester| *requester < self.favoured)?;
        self.favoured = winner + 1;
        Some(winner)
    }
}
