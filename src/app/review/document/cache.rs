//! Something of each frame that is in sight or soon will be, fetched off the window's thread.

use std::collections::HashMap;

use crate::Result;
use crate::job::Job;
use crate::screen::FrameId;

pub struct Cache<V> {
    held: HashMap<FrameId, Result<V>>,
    job: Option<Job<HashMap<FrameId, Result<V>>>>,
    /// The frames that the job is fetching.
    asked: Vec<FrameId>,
}

impl<V> Default for Cache<V> {
    fn default() -> Self {
        Self { held: HashMap::new(), job: None, asked: Vec::new() }
    }
}

impl<V: Send + 'static> Cache<V> {
    /// Call it every frame, with the most urgent first. What isn't wanted is let go.
    pub fn follow(
        &mut self,
        wanted: &[FrameId],
        at_a_time: usize,
        fetch: impl Fn(FrameId) -> Result<V> + Send + 'static,
    ) {
        match Job::take_finished(&mut self.job) {
            Some(Ok(fetched)) => self.held.extend(fetched),
            Some(Err(bug)) => self.held.extend(self.asked.iter().map(|&id| (id, Err(bug.clone())))),
            None => {}
        }
        self.held.retain(|id, _| wanted.contains(id));
        let missing = wanted.iter().filter(|id| !self.held.contains_key(id)).take(at_a_time);
        let missing: Vec<_> = missing.copied().collect();
        if self.job.is_none() && !missing.is_empty() {
            self.asked.clone_from(&missing);
            let fetch_all =
                move |_: &_| Ok(missing.into_iter().map(|id| (id, fetch(id))).collect());
            self.job = Some(Job::spawn(fetch_all));
        }
    }

    /// What is let go is fetched again.
    pub fn retain(&mut self, is_fresh: impl Fn(FrameId, Option<&V>) -> bool) {
        self.held.retain(|&id, held| is_fresh(id, held.as_ref().ok()));
    }

    /// `None` until it has been fetched.
    pub fn get(&self, id: FrameId) -> Option<&Result<V>> {
        self.held.get(&id)
    }

    pub fn found(&self, id: FrameId) -> Option<&V> {
        self.get(id)?.as_ref().ok()
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}
