//! Gives every frame of a screening its model's judgement.

use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::catalogue::{Catalogue, Frame, Judgement};
use super::methods::Model;
use super::store::Store;
use crate::Result;
use crate::job::Progress;

/// Frames whose cell means are in memory at once.
const BATCH: usize = 2048;

pub fn judge(
    catalogue: &mut Catalogue,
    store: &Store,
    model: &Model,
    progress: &Progress,
) -> Result<()> {
    progress.begin("Judging", catalogue.frames.len())?;
    let digest = slow_model_digest(model);
    let kept = digest.map(|_| store.scores()).transpose()?.unwrap_or_default();
    let kept_score = |frame: &Frame| kept.get(&score_key(digest?, frame)?).copied();
    for frames in Arc::make_mut(&mut catalogue.frames).chunks_mut(BATCH) {
        let mut open =
            frames.iter().filter(|frame| frame.facts.is_ok() && kept_score(frame).is_none());
        let stored = match (model.scorer().grid(), open.next()) {
            (Some(grid), Some(first)) => {
                store.cell_means_between(first.id, open.next_back().unwrap_or(first).id, grid)?
            }
            _ => Vec::new(),
        };
        frames.par_iter_mut().map(Arc::make_mut).for_each(|frame| {
            let place = stored.binary_search_by_key(&frame.id, |entry| entry.0);
            let judge = || model.judge(frame, place.map_or(&[], |at| &stored[at].1));
            frame.judgement = kept_score(frame).map_or_else(judge, Judgement::Score);
        });
        progress.advance(frames.len())?;
    }
    Ok(())
}

pub fn keep_scores(catalogue: &Catalogue, store: &mut Store, model: &Model) -> Result<()> {
    let Some(digest) = slow_model_digest(model) else { return Ok(()) };
    store.replace_scores(catalogue.iter().filter_map(|frame| match frame.judgement {
        Judgement::Score(score) => Some((score_key(digest, frame)?, score)),
        _ => None,
    }))
}

/// Changes with the model, the pixels and their format, so a kept score can never be another's.
fn score_key(model_digest: u64, frame: &Frame) -> Option<u64> {
    let facts = frame.facts.as_ref().ok()?;
    Some(xxh3_64_with_seed(facts.kind.storage.name().as_bytes(), model_digest ^ facts.fingerprint))
}

/// `None` for a model that judges faster than its scores could be looked up.
fn slow_model_digest(model: &Model) -> Option<u64> {
    model.method().profile().is_baseline.then(|| model.digest())
}
