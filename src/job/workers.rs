//! Tasks that wait for a disk, on threads of their own, so that the computing threads never do.

use std::panic::resume_unwind;

use parking_lot::Mutex;

use crate::Result;

/// Takes the tasks in order, with up to `workers` under way. After an error no more are begun.
pub fn work_through<T>(
    workers: usize,
    tasks: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    let workers = workers.min(tasks.size_hint().1.unwrap_or(workers));
    let tasks = Mutex::new(Some(tasks));
    let queue = || tasks.lock();
    let worker = || {
        let mut taken = std::iter::from_fn(|| queue().as_mut()?.next());
        taken.try_for_each(&work).inspect_err(|_| *queue() = None)
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..workers).map(|_| scope.spawn(worker)).collect();
        let own = worker();
        let outcomes = others.into_iter().map(|other| other.join());
        outcomes
            .map(|outcome| outcome.unwrap_or_else(|bug| resume_unwind(bug)))
            .fold(own, Result::and)
    })
}
