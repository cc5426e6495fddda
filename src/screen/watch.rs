//! Keeps a screening up to date while images arrive.
//!
//! It lists the files again and again, since a network file system sends no notice of what another
//! machine writes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::intake::{Arriving, walk};
use super::run::{Outcome, Request, run_among};
use super::store::{self, lock};
use crate::Result;
use crate::files::Stamp;
use crate::job::Progress;

const PAUSE: Duration = Duration::from_secs(1);
/// In a large archive the pause is this many times as long as a listing takes.
const PAUSE_PER_LISTING: u32 = 10;
/// A file that can't be read is taken for half written until it has not changed for this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Each file's stamp, and since when it has had that, by this machine's clock.
type Seen = HashMap<PathBuf, (Option<Stamp>, Instant)>;

/// Gives `report` the outcome of the request, and then of each change. It ends only with an error,
/// such as being cancelled. The folder is free for a refit between two rounds.
pub fn watch(
    request: &Request,
    progress: &Progress,
    mut report: impl FnMut(&Outcome) -> Result<()>,
) -> Result<()> {
    let inputs: Vec<_> =
        request.inputs.iter().map(|input| walk::resolve(input)).collect::<Result<_>>()?;
    let (mut request, mut seen) = (Request { inputs, ..request.clone() }, Seen::new());
    let (mut is_behind, mut is_first, mut awaited) = (true, true, None);
    loop {
        let started = Instant::now();
        let found = walk::find(&request.inputs, &progress.unwatched())?;
        let (pause, before) = (PAUSE.max(PAUSE_PER_LISTING * started.elapsed()), seen.len());
        let since = |(path, stamp): (PathBuf, Option<Stamp>)| {
            let earlier = seen.get(&path).filter(|earlier| earlier.0 == stamp).copied();
            (path, earlier.unwrap_or((stamp, started)))
        };
        seen = found.images.clone().into_iter().map(since).collect();
        let younger =
            |age| seen.iter().filter(move |(_, it)| started - it.1 <= age).map(|it| it.0.clone());
        let arriving = Arriving {
            listed: Some(found),
            growing: younger(Duration::ZERO).collect(),
            recent: younger(PATIENCE).collect(),
        };
        let has_settled = seen.len() > arriving.growing.len() || seen.is_empty() && before > 0;
        is_behind |= seen.len() - arriving.growing.len() < before
            || awaited.is_some_and(|it| it != arriving.recent.len());
        let is_due = is_behind && has_settled;
        let lock = (is_due && store::is_folder(&request.out))
            .then(|| lock::for_run_if_free(&request.out))
            .transpose()?;
        if is_due && !matches!(lock, Some(None)) {
            let outcome = run_among(&request, lock.flatten(), &arriving, progress)?;
            if is_first || outcome.indexed.read + outcome.indexed.gone > 0 {
                report(&outcome)?;
            }
            // From here on the model is the folder's, which the user may change.
            request = Request { inputs: request.inputs, out: request.out, ..Request::default() };
            (is_behind, is_first) = (false, false);
            awaited = (outcome.indexed.waiting > 0).then_some(arriving.recent.len());
        }
        is_behind |= !arriving.growing.is_empty();
        let paused = Instant::now();
        while paused.elapsed() < pause {
            progress.check()?;
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}
