//! A screening shared out among the tasks of a job array, and put together again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::catalogue::Frame;
use super::intake::{Indexed, walk};
use super::labels::Offer;
use super::methods::Model;
use super::run::{Outcome, Request, warnings};
use super::screening::Screening;
use super::store::{MODEL_FILE, Share, Store, models};
use crate::error::AtPath;
use crate::job::{Part, Progress, Shard};
use crate::{Error, Result};

/// Frames that are copied in one transaction.
const BATCH: usize = 4096;

/// Gives `out` the frames, model and labels of the shards, and reads no image. If it is an earlier
/// screening, which takes `overwrite`, it keeps its labels.
pub fn merge(
    parts: &[PathBuf],
    out: &Path,
    overwrite: bool,
    progress: &Progress,
) -> Result<Outcome> {
    let mut parts: Vec<_> = parts.iter().map(|path| part(path)).collect::<Result<_>>()?;
    Shard::put_in_order(&mut parts)?;
    if out.join(MODEL_FILE).exists() && !overwrite {
        let held = "a screening, which would get the shards' frames and model, and keep its labels";
        return Err(Error::Occupied { path: out.to_owned(), held: held.to_owned() });
    }
    let model = Model::load(&parts[0].path.join(MODEL_FILE))?;
    let (mut store, _lock) = Store::claim(out)?;
    if store.share()?.is_some() {
        return Err(Error::file(out, "this is a shard's folder. Choose another."));
    }
    copy_frames(&parts, &mut store, progress)?;

    let mut screening = Screening::unjudged(out, store)?;
    let folders: Vec<_> = parts.iter().map(|part| part.path.as_path()).collect();
    let offer = Offer::of_shards(&folders)?;
    let imported = (!offer.rows.is_empty()).then(|| screening.take_in(&offer)).transpose()?;
    screening.judge_with(model, progress)?;
    let warnings = warnings(&screening, &Request::refit(out))?;
    progress.begin("Saving", 0)?;
    screening.save(|folder, model| models::replace_as_in(folder, model, &parts[0].path))?;
    Ok(Outcome { screening, indexed: Indexed::default(), imported, change: None, warnings })
}

fn part(path: &Path) -> Result<Part> {
    let (store, model) = (Store::open(path)?, path.join(MODEL_FILE));
    let Some(Share { shard, listing }) = store.share()? else {
        return Err(Error::file(path, "this is no shard, but a whole screening."));
    };
    if store.is_unfinished()? || !model.exists() {
        let cause = format!("shard {shard} is not finished. Run it again, then merge again.");
        return Err(Error::file(path, cause));
    }
    let model = xxh3_64(&std::fs::read(&model).at(&model)?);
    let made_with =
        vec![("list of images", listing.to_string()), ("model or threshold", model.to_string())];
    Ok(Part { path: path.to_owned(), shard, made_with })
}

/// One shard at a time, since a process may hold only so many files open.
fn copy_frames(parts: &[Part], store: &mut Store, progress: &Progress) -> Result<()> {
    let first = Store::open(&parts[0].path)?;
    let (inputs, mut paths) = (first.inputs()?, HashSet::new());
    for part in parts {
        let shard = Store::open(&part.path)?;
        let known = shard.known(&[])?.into_iter();
        paths.extend(known.filter(|(_, known)| known.present).map(|(path, _)| path));
    }
    let is_gone =
        |path: &PathBuf| !paths.contains(path) && inputs.iter().any(|to| path.starts_with(to));
    let known = store.known(&[])?;
    let gone: Vec<_> =
        known.iter().filter(|(path, _)| is_gone(path)).map(|(_, old)| (old.id, false)).collect();
    let earlier = store.inputs()?;
    let root = match earlier.iter().all(|input| inputs.contains(input)) {
        true => first.root()?,
        false => walk::common_folder(earlier.iter().chain(&inputs)),
    };
    store.begin_run(&inputs, &root, &gone, None)?;
    let names = store.names()?;
    progress.begin("Merging", paths.len())?;
    for part in parts {
        let shard = Store::open(&part.path)?;
        let mut present = shard.frames(&names)?;
        present.retain(|frame| !frame.is_absent);
        for frames in present.chunks(BATCH) {
            store.save_frames(&shard.records(frames)?)?;
            progress.advance(frames.len())?;
        }
    }
    copy_absent_frames(parts, store)?;
    store.end_run(&[], true)
}

/// What a shard no longer has is absent, unless its pixels have passed to another.
fn copy_absent_frames(parts: &[Part], store: &mut Store) -> Result<()> {
    let names = store.names()?;
    let (mut paths, mut pixels, mut present) = (HashSet::new(), HashSet::new(), HashSet::new());
    for frame in store.frames(&names)? {
        pixels.insert(frame.fingerprint());
        present.extend(frame.fingerprint().filter(|_| !frame.is_absent));
        paths.insert(frame.path);
    }
    for part in parts {
        let shard = Store::open(&part.path)?;
        let labelled: HashSet<_> = shard.label_changes()?.into_iter().map(|(id, _)| id).collect();
        let mut is_new = |frame: &Frame| {
            if frame.fingerprint().is_some_and(|picture| present.contains(&picture)) {
                return false;
            }
            let is_new_path = paths.insert(frame.path.clone());
            let is_new_picture = pixels.insert(frame.fingerprint());
            is_new_path || is_new_picture && labelled.contains(&frame.id)
        };
        let mut absent = shard.frames(&names)?;
        absent.retain(|frame| frame.is_absent && is_new(frame));
        for frames in absent.chunks(BATCH) {
            store.save_absent_frames(&shard.records(frames)?)?;
        }
    }
    Ok(())
}
