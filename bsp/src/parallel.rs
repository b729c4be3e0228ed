//! Jobs on several of the processor's cores.

use anyhow::Result;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// Does the jobs `0..count`, up to `at_once` at a time. The results are in that order, and no job
/// starts after one has failed.
pub fn side_by_side<R: Send>(
    count: usize,
    at_once: NonZeroUsize,
    job: impl Fn(usize) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let run = |index| (index, job(index).inspect_err(|_| next.store(count, Relaxed)));
        indices.take_while(|index| *index < count).map(run).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..count.min(at_once.get())).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("no job panics")).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
