//! Notices the frames that another process, such as a watch, brings into the open folder.

use std::time::{Duration, Instant};

use eframe::egui::Context;

use super::ledger::Ledger;
use crate::job::Job;
use crate::screen::Screening;

const LOOK_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Follower {
    /// With the edition that it started from.
    looking: Option<Job<(u64, Option<Screening>)>>,
    last_look: Option<Instant>,
}

impl Follower {
    /// Call it every frame. A folder that can't be read now is tried again later.
    pub fn newer(&mut self, context: &Context, ledger: &Ledger) -> Option<Screening> {
        let found = Job::take_finished(&mut self.looking).and_then(Result::ok);
        if self.looking.is_none()
            && self.last_look.get_or_insert_with(Instant::now).elapsed() >= LOOK_EVERY
        {
            let (open, edition) = (ledger.screening().clone(), ledger.edition);
            self.last_look = Some(Instant::now());
            self.looking = Some(Job::spawn(move |_| {
                Ok((
                    edition,
                    open.is_outdated()?.then(|| Screening::open(open.folder())).transpose()?,
                ))
            }));
        }
        context.request_repaint_after(LOOK_EVERY / 2);
        found.filter(|found| found.0 == ledger.edition && ledger.progress().is_none())?.1
    }
}
