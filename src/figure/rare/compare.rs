//! The figure of several runs: their maps, and each one's ranks against the first's.

use super::choices::{Choices, Stage};
use super::{FLAT, maps};
use crate::figure::block::Block;
use crate::figure::{Figure, FigureSettings, Width};
use crate::job::Progress;
use crate::plot::{Panel, Scatter};
use crate::rare::{self, Comparison, MAX_COMPARED, Run};
use crate::{Error, Result};

impl Figure {
    /// All but the first of `runs` are those of [`rare::cut_to_match`].
    pub fn of_comparison(
        runs: &[Run],
        settings: &FigureSettings,
        progress: &Progress,
    ) -> Result<Self> {
        if !(2..=MAX_COMPARED).contains(&runs.len()) {
            return Err(Error::invalid(format!("a comparison takes 2 to {MAX_COMPARED} runs.")));
        }
        let (first, stage) = (&runs[0], Stage::new(&runs[0], settings, progress)?);
        let chosen = Choices::new(&stage, settings, 1, progress)?;
        let names = rare::run_names(runs);
        let mut scatters = Vec::new();
        for (run, name) in runs.iter().zip(&names).skip(1) {
            let comparison = Comparison::of([first, run], progress)?;
            let tag = format!("{:.0}\u{a0}% overlap", 100.0 * comparison.overlap.share());
            scatters.push(Panel { tag, ..Scatter::of_ranks(&comparison, [&names[0], name]).panel });
        }
        let maps = runs.iter().zip(&names).map(|(run, name)| maps::of_run(&chosen, run, name));
        let blocks = arrange(maps.collect::<Result<_>>()?, scatters, settings.width);

        let mut provenance = first.provenance();
        provenance["compared_with"] = runs[1..].iter().map(Run::provenance).collect();
        let inputs = runs.iter().flat_map(Run::inputs).collect();
        Ok(Self::new(blocks, settings, provenance, inputs))
    }
}

fn arrange(maps: Vec<Panel>, scatters: Vec<Panel>, width: Width) -> Vec<Block> {
    let (count, is_flat) = (maps.len(), maps[0].aspect < FLAT);
    let mut maps = match count {
        _ if is_flat && width.is_wide() && count == 4 => Block::grid(maps, 2),
        _ if is_flat && count < 4 => Block::of(vec![maps]),
        4 if !width.is_wide() => Block::grid(maps, 2),
        _ => Block::row(maps),
    };
    let shaped = |aspect| scatters.into_iter().map(move |panel: Panel| panel.shaped(aspect));
    if width.is_wide() && count == 2 || width == Width::Slide {
        maps.columns.push(shaped(1.0 / (count - 1) as f64).collect());
        return vec![maps];
    }
    let across = if width.is_wide() { 3 } else { 2 };
    let aspect = if count == 2 || count == 3 && width.is_wide() { 0.65 } else { 0.9 };
    vec![maps, Block::grid(shaped(aspect).collect(), across)]
}
