//! Something of each item that is in sight or soon will be, fetched off the window's thread.

use std::collections::HashMap;
use std::hash::Hash;

use crate::Result;
use crate::job::Job;

pub struct Cache<K, V> {
    held: HashMap<K, Result<V>>,
    job: Option<Job<HashMap<K, Result<V>>>>,
    /// Those that the job is fetching.
    asked: Vec<K>,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self { held: HashMap::new(), job: None, asked: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash + Send + 'static, V: Send + 'static> Cache<K, V> {
    /// Call it every frame, with the most urgent first. What isn't wanted is let go.
    pub fn follow(
        &mut self,
        wanted: &[K],
        at_a_time: usize,
        fetch: impl Fn(K) -> Result<V> + Send + 'static,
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
    pub fn retain(&mut self, is_fresh: impl Fn(K, Option<&V>) -> bool) {
        self.held.retain(|&id, held| is_fresh(id, held.as_ref().ok()));
    }

    /// `None` until it has been fetched.
    pub fn get(&self, id: K) -> Option<&Result<V>> {
        self.held.get(&id)
    }

    pub fn found(&self, id: K) -> Option<&V> {
        self.get(id)?.as_ref().ok()
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}
