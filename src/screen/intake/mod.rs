//! Brings a screening folder up to date with the images, reading each new or changed one once.

mod recognise;
pub mod walk;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;

pub use self::recognise::{Contents, recognise};
use super::measure::{Features, Origin};
use super::methods::Method;
use super::store::{Record, Share, Store};
use crate::files::Stamp;
use crate::job::{Progress, Shard};
use crate::look::counted;
use crate::{Error, Result};

/// A killed run loses about this much work at most.
const COMMIT_EVERY: Duration = Duration::from_millis(500);

/// What a run found, in files.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Indexed {
    /// New or changed, and so decoded.
    pub read: usize,
    pub unchanged: usize,
    /// No longer there. They stay as absent frames.
    pub gone: usize,
    /// Still being written, as far as a watch can tell.
    pub waiting: usize,
    /// Those that are no images, by their extension.
    pub passed_over: BTreeMap<String, usize>,
}

/// The files that a watch has seen, and those of them that it has lately seen change.
#[derive(Default)]
pub struct Arriving {
    /// A second listing could find a file that is half written, and in neither of the sets.
    pub listed: Option<walk::Found>,
    /// They are not read yet.
    pub growing: HashSet<PathBuf>,
    /// If they can't be read, their writer may only have paused.
    pub recent: HashSet<PathBuf>,
}

/// Of the files that were to be read.
struct Read {
    /// Those that turned out to be frames that had gone from another path.
    moved: usize,
    /// Those that went before their turn, which are no bad frames.
    vanished: Vec<PathBuf>,
    waiting: usize,
}

impl Indexed {
    /// A sentence, if any file was.
    pub fn passed_over_text(&self) -> Option<String> {
        let mut kinds = Vec::from_iter(&self.passed_over);
        kinds.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let kind = |(ending, count): &(&String, &usize)| match ending.as_str() {
            "" => format!("{count} with no extension"),
            ending => format!("{count} .{ending}"),
        };
        let (named, more) = (
            Vec::from_iter(kinds.iter().take(4).map(kind)),
            if kinds.len() > 4 { ", …" } else { "" },
        );
        let files = counted(self.passed_over.values().sum(), "file");
        (!kinds.is_empty())
            .then(|| format!("Passed over, as no images: {files} ({}{more})", named.join(", ")))
    }
}

/// `found` is what lies under `inputs`. Files of earlier runs are checked too, except in a shard.
pub fn update(
    store: &mut Store,
    inputs: &[PathBuf],
    walk::Found { images: mut found, others }: walk::Found,
    grids: &[usize],
    (shard, arriving): (Option<Shard>, &Arriving),
    progress: &Progress,
) -> Result<Indexed> {
    let share = shard.map(|shard| Share::take(shard, &mut found));
    let (mut unchanged, mut presence) = (0, Vec::new());
    let mut known = store.known(grids)?;
    // A name that isn't text is stored with stand-ins for its odd bytes; it is read each time.
    for path in found.keys().filter(|path| path.to_str().is_none()) {
        known.remove(Path::new(&*path.to_string_lossy()));
    }
    for (path, earlier) in known {
        progress.check()?;
        let on_disk = || {
            path.metadata().ok().filter(|file| file.is_file()).map(|file| Some(Stamp::of(&file)))
        };
        let now = found.remove(&path).or_else(|| share.is_none().then(on_disk)?);
        if now.is_some() != earlier.present {
            presence.push((earlier.id, now.is_some()));
        }
        match now {
            Some(stamp) if stamp.is_some() && stamp == earlier.stamp => unchanged += 1,
            Some(stamp) => drop(found.insert(path, stamp)),
            None => {}
        }
    }
    let mut root = walk::common_folder(store.inputs()?.iter().chain(inputs));
    if root.as_os_str().is_empty() {
        root = store.root()?;
    }
    store.begin_run(inputs, &root, &presence, share)?;

    let listed = found.len();
    found.retain(|path, _| !arriving.growing.contains(path));
    let growing = listed - found.len();
    let Read { moved, vanished, waiting } =
        read_all(store, found, grids, &arriving.recent, progress)?;
    let (waiting, gone) =
        (waiting + growing, presence.iter().filter(|(_, present)| !present).count());
    let (read, gone) =
        (listed - vanished.len() - waiting, gone.saturating_sub(moved) + vanished.len());
    store.end_run(&vanished, read + gone + presence.len() > 0)?;
    Ok(Indexed { read, unchanged, gone, waiting, passed_over: others })
}

/// Reads the frames that lack one of these grids. No frame comes or goes.
pub fn measure_on(store: &mut Store, grids: &[usize], progress: &Progress) -> Result<Indexed> {
    let missing = |path: &Path| {
        let cause = "this method must read the image again, but it is no longer here. Screen the \
                     images again first, from where they now are.";
        Error::file(path, cause)
    };
    let mut files = BTreeMap::new();
    for &grid in grids {
        for path in store.unmeasured_on(grid)? {
            let file = path.metadata().map_err(|_| missing(&path))?;
            files.insert(path, Some(Stamp::of(&file)));
        }
    }
    let read = files.len();
    let vanished = if read > 0 {
        read_all(store, files, grids, &HashSet::new(), progress)?.vanished
    } else {
        Vec::new()
    };
    vanished.first().map_or(Ok(Indexed { read, ..Indexed::default() }), |path| Err(missing(path)))
}

/// Decodes on all cores while one thread writes.
fn read_all(
    store: &mut Store,
    files: BTreeMap<PathBuf, Option<Stamp>>,
    grids: &[usize],
    recent: &HashSet<PathBuf>,
    progress: &Progress,
) -> Result<Read> {
    progress.begin("Reading images", files.len())?;
    // The usual grids are always measured, so that changing the method reads nothing again.
    let usual = Method::ALL.into_iter().filter_map(|method| method.profile().grid);
    let grids = &Vec::from_iter(BTreeSet::from_iter(grids.iter().copied().chain(usual)));
    let (sender, records) = sync_channel(1024);
    std::thread::scope(|scope| {
        let writer = scope.spawn(move || write_all(store, &records));
        let read = |sender: &mut SyncSender<Record>, (path, stamp): (PathBuf, Option<Stamp>)| {
            let record = read_one(path, stamp, grids);
            progress.advance(1)?;
            let is_gone = || stamp.is_some() && record.path.try_exists().is_ok_and(|is| !is);
            if record.features.is_err() && (recent.contains(&record.path) || is_gone()) {
                return Ok(Some(record.path));
            }
            // The writer hangs up only on an error, which is the one to report.
            sender.send(record).map(|()| None).map_err(|_| Error::Cancelled)
        };
        let left: Result<Vec<_>> = files
            .into_iter()
            .par_bridge()
            .map_with(sender, read)
            .filter_map(Result::transpose)
            .collect();
        let moved =
            writer.join().map_err(|_| Error::Bug("saving frames panicked".to_owned()))??;
        let (waiting, vanished): (Vec<_>, _) =
            left?.into_iter().partition(|path| recent.contains(path));
        Ok(Read { moved, vanished, waiting: waiting.len() })
    })
}

fn write_all(store: &mut Store, records: &Receiver<Record>) -> Result<usize> {
    let mut moved = 0;
    while let Ok(first) = records.recv() {
        let deadline = Instant::now() + COMMIT_EVERY;
        let next = || records.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok();
        let batch: Vec<Record> = std::iter::once(first).chain(std::iter::from_fn(next)).collect();
        moved += store.save_frames(&batch)?;
    }
    Ok(moved)
}

fn read_one(path: PathBuf, stamp: Option<Stamp>, grids: &[usize]) -> Record {
    let features = if path.to_str().is_none() {
        Err("its name or its folder's is not valid UTF-8. Rename it.".to_owned())
    } else if path.is_dir() {
        Err("this folder can't be listed. Check its permissions.".to_owned())
    } else {
        // One file that trips a decoder must not stop every run that meets it.
        match catch_unwind(|| Features::read(&path, grids)) {
            Ok(Ok(features)) => Ok(features),
            Ok(Err(Error::File { cause, .. })) => Err(cause),
            Ok(Err(other)) => Err(other.to_string()),
            Err(_) => Err(Error::Bug("reading this file panicked".to_owned()).to_string()),
        }
    };
    // Permissions can be put right without changing the stamp, so a file that wouldn't open is
    // tried again.
    let stamp = stamp.filter(|_| features.is_ok() || path.is_file() && File::open(&path).is_ok());
    let in_header = features.as_ref().map(|features| features.origin.clone()).unwrap_or_default();
    let origin =
        Origin::from_name(&path.file_name().unwrap_or_default().to_string_lossy()).or(in_header);
    Record { path, stamp, origin, features }
}
