//! Joins the shards of a survey.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::catalogue::{Survey, digest_again};
use super::folder::{self, MODEL, SHARE, Share};
use super::index::Index;
use super::naming;
use super::records::Observation;
use super::sweep::Outcome;
use crate::error::AtPath;
use crate::job::{Part, Progress, Shard};
use crate::rare::run::{Replace, Run};
use crate::{Error, Result, files};

/// Copies their runs. In a survey that is there, the runs that are the same stay,
/// and the others keep their marks.
pub fn merge(
    parts: &[PathBuf],
    out: &Path,
    overwrite: bool,
    progress: &Progress,
) -> Result<Outcome> {
    let mut parts = parts.iter().map(|path| part(path)).collect::<Result<Vec<_>>>()?;
    Shard::put_in_order(&mut parts)?;
    let (index, _lock) = folder::claim(out, Shard::WHOLE, overwrite)?;
    let (known, mut all) = (index.observations()?, Vec::new());
    for Part { path, .. } in &parts {
        all.push(Index::open(path)?.observations()?);
    }
    let names = naming::set_apart(&Vec::from_iter(all.iter().flatten()), &known);
    let maps = HashMap::<_, _>::from_iter(
        known.iter().filter_map(|it| Some((&it.name, &it.scanned.as_ref()?.map))),
    );
    let (mut scanned, mut unchanged, mut marks_set_aside) = (0, 0, Vec::new());
    progress.begin("Merging", parts.len())?;
    let mut names = names.into_iter();
    for (Part { path, .. }, observations) in parts.iter().zip(all) {
        let (part, aside) = (Index::open(path)?, progress.unwatched());
        for (theirs, name) in observations.into_iter().zip(names.by_ref()) {
            let (from, to) = (part.run_folder(&theirs.name), index.run_folder(&name));
            let observation = Observation { name, ..theirs.clone() };
            if observation.scanned.is_none() {
                index.put(&observation, None)?;
                continue;
            }
            let mut run = Run::open_events(&from, &aside)?;
            if to.exists() {
                if maps.get(&observation.name) == Some(&&run.scan.map.checksum) {
                    unchanged += 1;
                    continue;
                }
                // With its input, a run can tell that the marks which are there are of the same data.
                run = Run::open(&from, &aside)?;
            }
            marks_set_aside.extend(run.save_as(&to, Replace::Anything, &aside)?);
            let digest = digest_again(&index, &observation, part.cards(&theirs.name)?, &aside)?;
            index.put(&observation, Some(digest))?;
            scanned += 1;
        }
        progress.advance(1)?;
    }
    let model = parts[0].path.join(MODEL);
    if model.exists() {
        files::replace_with_bytes(&out.join(MODEL), &std::fs::read(&model).at(model)?)?;
        let recipe: Option<String> = Index::open(&parts[0].path)?.state(folder::SHARED_RECIPE)?;
        index.set_state(folder::SHARED_RECIPE, &recipe.unwrap_or_default())?;
    }
    Ok(Outcome { survey: Survey::open(out, progress)?, scanned, unchanged, marks_set_aside })
}

fn part(path: &Path) -> Result<Part> {
    match Index::open(path)?.state::<Share>(SHARE)? {
        Some(Share { shard, is_finished: true, made_with }) => {
            let names = ["version of Sunsift", "model or settings", "list of observations"];
            Ok(Part {
                path: path.to_owned(),
                shard,
                made_with: names.into_iter().zip(made_with).collect(),
            })
        }
        Some(Share { shard, .. }) => {
            Err(Error::file(path, format!("shard {shard} is not finished. Run it again.")))
        }
        None => Err(Error::file(path, "this is no shard, but a whole survey.")),
    }
}
