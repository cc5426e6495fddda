//! Long work on a background thread, with progress and cancellation, for the window and the terminal.

mod memory;
mod progress;
mod shard;
mod workers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

pub use memory::Memory;
pub use progress::{LossPoint, Progress, Stage};
pub use shard::{Part, Shard};
pub use workers::work_through;

use crate::{Error, Result};

/// Work in flight. Dropping it cancels the work and discards its result, so a job that was replaced
/// can never deliver a stale one.
pub struct Job<T> {
    progress: Arc<Progress>,
    outcome: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn spawn(work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        let progress = Arc::new(Progress::default());
        let (sender, outcome) = channel();
        let shared = Arc::clone(&progress);
        std::thread::spawn(move || {
            let result = caught(|| work(&shared));
            // Nobody listens once the job is dropped.
            sender.send(result).ok();
        });
        Self { progress, outcome }
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The result, if it comes within `patience`. It is handed over once.
    pub fn wait(&self, patience: Duration) -> Option<Result<T>> {
        match self.outcome.recv_timeout(patience) {
            Ok(result) => Some(result),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Err(Error::Cancelled)),
        }
    }

    /// Empties `slot` and returns its job's result, if that job has finished.
    pub fn take_finished(slot: &mut Option<Self>) -> Option<Result<T>> {
        let result = slot.as_ref()?.wait(Duration::ZERO)?;
        *slot = None;
        Some(result)
    }
}

/// Turns a panic into an error.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        Err(Error::Bug(text.unwrap_or("a job panicked").to_owned()))
    })
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(60);

    #[test]
    fn dropping_a_job_stops_its_work() {
        let (stopped, heard) = channel();
        let job = Job::<()>::spawn(move |progress| {
            while progress.advance(1).is_ok() {
                std::thread::yield_now();
            }
            stopped.send(()).unwrap();
            Ok(())
        });
        drop(job);
        heard.recv_timeout(LONG).unwrap();
    }

    #[test]
    fn a_panic_comes_back_as_an_error() {
        let job = Job::<()>::spawn(|_| panic!("on purpose"));
        assert!(matches!(job.wait(LONG), Some(Err(Error::Bug(text))) if text == "on purpose"));
    }
}
