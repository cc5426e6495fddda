//! A value that follows from the window's state, and is computed off the window's thread.

use std::time::{Duration, Instant};

use crate::Result;
use crate::job::{Job, Progress};

/// A job for an outdated key may run this long before it is cancelled. Without that grace, nothing
/// would ever show while a slider is being dragged.
const GRACE: Duration = Duration::from_millis(200);

/// The last value stays until the next is ready, so the view doesn't flicker.
pub struct Derived<K, V> {
    value: Option<(K, V)>,
    /// The key last asked for, whether it gave a value or failed.
    asked: Option<(K, Instant)>,
    job: Option<Job<V>>,
}

impl<K, V> Default for Derived<K, V> {
    fn default() -> Self {
        Self { value: None, asked: None, job: None }
    }
}

impl<K: Clone + PartialEq + Send + 'static, V: Send + 'static> Derived<K, V> {
    /// Call it every frame. An error is returned once.
    pub fn follow(
        &mut self,
        key: K,
        compute: impl FnOnce(K, &Progress) -> Result<V> + Send + 'static,
    ) -> Result<()> {
        let finished = Job::take_finished(&mut self.job).transpose().map(|value| {
            if let Some((value, (asked, _))) = value.zip(self.asked.as_ref()) {
                self.value = Some((asked.clone(), value));
            }
        });
        let is_due = self.asked.as_ref().is_none_or(|(asked, since)| {
            *asked != key && (self.job.is_none() || since.elapsed() > GRACE)
        });
        if is_due {
            self.asked = Some((key.clone(), Instant::now()));
            self.job = Some(Job::spawn(move |progress| compute(key, progress)));
        }
        finished
    }

    pub fn get(&self) -> Option<&V> {
        self.value.as_ref().map(|(_, value)| value)
    }

    /// The key that the present value belongs to.
    pub fn key(&self) -> Option<&K> {
        self.value.as_ref().map(|(key, _)| key)
    }

    /// The key that was last followed.
    pub fn asked(&self) -> Option<&K> {
        self.asked.as_ref().map(|(key, _)| key)
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.job.as_ref().map(Job::progress)
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}
