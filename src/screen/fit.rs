//! From labelled frames to a model, by any method.

use super::catalogue::{Catalogue, Frame};
use super::methods::{Example, Lesson, Method, Model, Needs, Recipe};
use super::split::Days;
use super::store::Store;
use crate::job::Progress;
use crate::{Error, Result};

/// Of each class, since an SVM's memory grows with the square.
const MOST_BASELINE_FRAMES: usize = 1500;

/// `frames` are of [`Catalogue::labelled`].
pub fn fit(
    recipe: &Recipe,
    frames: &[&Frame],
    catalogue: &Catalogue,
    store: &Store,
    progress: &Progress,
) -> Result<Model> {
    let examples = &examples(recipe, frames, store)?;
    check_counts(recipe.method, examples.each_ref().map(Vec::len))?;
    let open = catalogue.iter().filter(|frame| !frame.is_classed() && frame.duplicate_of.is_none());
    let unlabelled = &Vec::from_iter(open.filter_map(|frame| frame.facts.as_ref().ok()));
    Model::fit(&Lesson { recipe, examples, unlabelled, progress })
}

fn check_counts(method: Method, [normal, anomalous]: [usize; 2]) -> Result<()> {
    let needs = match method.profile().needs {
        Needs::Nothing { .. } if normal + anomalous == 0 => {
            return Err(Error::invalid(
                "there is nothing to learn from. Label some frames normal or anomalous first.",
            ));
        }
        Needs::Normal if normal < 2 => "2 normal",
        Needs::BothClasses if normal.min(anomalous) < 2 => "2 normal and 2 anomalous",
        _ => return Ok(()),
    };
    Err(Error::invalid(format!(
        "the method {} needs at least {needs} frames to learn from, but has {normal} normal and \
         {anomalous} anomalous. Label more, import labels, or use a saved model or auto.",
        method.name()
    )))
}

/// The normal and the anomalous ones.
fn examples<'a>(
    recipe: &Recipe,
    frames: &[&'a Frame],
    store: &Store,
) -> Result<[Vec<Example<'a>>; 2]> {
    let validation = Days::of(frames, recipe.tuning.seed).validation();
    let most = if recipe.method.profile().is_baseline { MOST_BASELINE_FRAMES } else { usize::MAX };
    let of_class = |class: usize| {
        let all = frames.iter().zip(&validation);
        let all: Vec<_> = all.filter(|(frame, _)| frame.class_index() == class).collect();
        let (count, mut examples) = (all.len().min(most), Vec::new());
        for (frame, &is_validation) in (0..count).map(|nth| all[nth * all.len() / count]) {
            let Ok(facts) = &frame.facts else { continue };
            let cell_means = store.cell_means(frame.id, recipe.grid())?;
            let is_whole = cell_means.len() == recipe.grid().unwrap_or(0).pow(2);
            if is_whole && cell_means.iter().all(|mean| mean.is_finite()) {
                examples.push(Example { file: &frame.file, facts, cell_means, is_validation });
            }
        }
        Ok::<_, Error>(examples)
    };
    store.at_once(|| Ok([of_class(0)?, of_class(1)?]))
}
