//! The figures of a run: which panels each kind has, and how they are arranged.

mod choices;
mod compare;
mod maps;
mod sequence;

use self::choices::{Choices, Stage};
pub use self::sequence::{Sequence, frame_path};
use super::block::Block;
use super::{Figure, FigureSettings, Kind, Maps, Width};
use crate::job::Progress;
use crate::plot::{self, Panel, Plot, Scatter, charts};
use crate::rare::{Run, Sensitivity};
use crate::{Error, Result};

/// Maps flatter than this are stacked rather than put side by side.
const FLAT: f64 = 0.55;

impl Figure {
    pub fn of_run(run: &Run, settings: &FigureSettings, progress: &Progress) -> Result<Self> {
        Self::on_stage(&Stage::new(run, settings, progress)?, settings, progress)
    }

    fn on_stage(stage: &Stage, settings: &FigureSettings, progress: &Progress) -> Result<Self> {
        let run @ Run { cube, scan, tail, .. } = stage.run;
        let chosen = |picks| Choices::new(stage, settings, settings.count_or(picks)?, progress);
        let alone = |panel: Panel| {
            let aspect = if settings.width.is_wide() { 0.4 } else { 0.62 };
            Block::row([panel.shaped(aspect)])
        };
        let mut blocks = match settings.kind {
            Kind::Overview => overview(&chosen(2)?)?,
            Kind::Map => vec![side_by_side(maps::both(&chosen(1)?)?)],
            Kind::Spectra => spectra(&chosen(4)?)?,
            Kind::Families => families(&chosen(1)?)?,
            Kind::Events if settings.by_family => {
                events(&chosen(tail.families.len().clamp(1, 6))?)?
            }
            Kind::Events => events(&chosen(if settings.width == Width::Page { 3 } else { 2 })?)?,
            Kind::Histogram => vec![alone(charts::histogram(scan, tail.threshold))],
            Kind::Timeline => {
                vec![alone(charts::timeline(cube, scan, tail.threshold, settings.frame)?)]
            }
            Kind::Loss => vec![alone(charts::loss(&scan.losses)?)],
            Kind::Scatter => {
                let scene = chosen(1)?.scene;
                let shown = (scene.at, &settings.listing);
                let Scatter { panel, verdict, .. } =
                    Scatter::of(&settings.pair, &scene.source, shown, progress)?;
                let caption = verdict.map(|it| format!("{} {}", it.text, it.correlation));
                vec![Block { caption: caption.unwrap_or_default(), ..alone(panel) }]
            }
            Kind::Sensitivity => {
                return Ok(Self::of_sensitivity(&Sensitivity::of(run, progress)?, run, settings));
            }
            Kind::Compare => {
                return Self::of_comparison(std::slice::from_ref(run), settings, progress);
            }
            Kind::Cells | Kind::Ranges | Kind::Imbalance => {
                return Err(Error::invalid("this kind is drawn from a screening folder."));
            }
        };
        let shows_events = matches!(
            settings.kind,
            Kind::Overview | Kind::Map | Kind::Spectra | Kind::Families | Kind::Events
        );
        let is_empty = shows_events && tail.finding().is_some() && tail.beyond_chance() == 0;
        if let Some(last) = blocks.last_mut().filter(|_| is_empty) {
            last.caption =
                "Nothing is beyond chance: what is marked is only the best candidates.".to_owned();
        }
        Ok(Self::new(blocks, settings, run.provenance(), stage.inputs()))
    }

    pub fn of_sensitivity(sensitivity: &Sensitivity, run: &Run, settings: &FigureSettings) -> Self {
        let aspect = if settings.width.is_wide() { 0.42 } else { 0.7 };
        let panels = charts::sensitivity(sensitivity).into_iter().map(|panel| panel.shaped(aspect));
        let block = Block {
            caption: format!("{} {}", sensitivity.finding(), sensitivity.description()),
            ..Block::grid(panels.collect(), 2)
        };
        Self::new(vec![block], settings, run.provenance(), run.inputs())
    }
}

fn side_by_side(maps: Vec<Panel>) -> Block {
    let (flat, upright): (Vec<_>, Vec<_>) = maps.into_iter().partition(|map| map.aspect < FLAT);
    let mut block = Block::row(upright);
    block.columns.extend((!flat.is_empty()).then_some(flat));
    block
}

/// Maps beside a stack of plots or, on a narrow page, above them.
fn maps_and_plots(maps: Vec<Panel>, plots: Vec<Panel>, width: Width) -> Vec<Block> {
    let (mut maps, count) = (side_by_side(maps), plots.len());
    if plots.is_empty() {
        vec![maps]
    } else if width.is_wide()
        && maps.panels().count() < 3
        && count <= if plots[0].is_map() { 1 } else { 3 }
    {
        let aspect = 1.1 / count as f64;
        maps.columns.push(plots.into_iter().map(|plot| plot.shaped(aspect)).collect());
        vec![maps]
    } else {
        vec![
            maps,
            small_plots(plots, if width.is_wide() && count > 2 { 4 } else { width.plots_across() }),
        ]
    }
}

fn small_plots(plots: Vec<Panel>, across: usize) -> Block {
    let aspect = if plots.len().min(across) == 1 { 0.42 } else { 0.6 };
    Block::grid(plots.into_iter().map(|plot| plot.shaped(aspect)).collect(), across)
}

fn overview(chosen: &Choices) -> Result<Vec<Block>> {
    let picks = if chosen.scene.source.has_values() { chosen.plotted() } else { Vec::new() };
    let together = match chosen.plot {
        Plot::Stokes => picks.len(),
        plot if plot.takes_one_pixel() => 1,
        _ => picks.len().div_ceil(2),
    };
    let mut plots = Vec::new();
    for picks in picks.chunks(together.max(1)) {
        plots.extend(chosen.plots(picks, chosen.scene.at.channel)?);
    }
    Ok(maps_and_plots(maps::both(chosen)?, plots, chosen.settings.width))
}

fn spectra(chosen: &Choices) -> Result<Vec<Block>> {
    chosen.require_picks()?;
    let (channels, width) = (chosen.plotted_channels(), chosen.settings.width);
    let mut plots = Vec::new();
    let picks = chosen.plotted();
    for (pick, &channel) in
        picks.chunks(1).flat_map(|pick| channels.iter().map(move |it| (pick, it)))
    {
        plots.extend(chosen.plots(pick, channel)?);
    }
    let across = match plots.len() / picks.len() {
        1 => width.plots_across(),
        count if width.is_wide() => count.min(4),
        _ => 2,
    };
    Ok(vec![small_plots(plots, across)])
}

fn families(chosen: &Choices) -> Result<Vec<Block>> {
    let width = chosen.settings.width;
    let typical = chosen.run.typical(chosen.progress)?;
    let mut plots = plot::families(&chosen.scene, &chosen.families(), typical.as_ref())?;
    let mut map = Block::row([maps::of_families(chosen)?]);
    let is_flat = map.columns[0][0].aspect < FLAT;
    if width.is_wide() && plots.len() <= 6 && !is_flat {
        let rows = plots.len().div_ceil(2) as f64;
        plots.iter_mut().for_each(|plot| plot.aspect = 1.35 / rows);
        map.columns.extend(Block::grid(plots, 2).columns);
        return Ok(vec![map]);
    }
    if width == Width::Medium && plots.len() <= 4 && map.columns[0][0].aspect > 1.3 {
        let aspect = 1.5 / plots.len() as f64;
        map.columns.push(plots.into_iter().map(|plot| plot.shaped(aspect)).collect());
        return Ok(vec![map]);
    }
    let across = if width.is_wide() { 4 } else { 2 };
    Ok(vec![map, small_plots(plots, across)])
}

fn events(chosen: &Choices) -> Result<Vec<Block>> {
    chosen.require_picks()?;
    let (mut blocks, mut columns) = (Vec::new(), Vec::<Vec<Panel>>::new());
    for pick in &chosen.picks {
        let maps = maps::close_ups(chosen, pick)?;
        let mut plots = chosen.plots(std::slice::from_ref(pick), chosen.scene.at.channel)?;
        if plots.len() > 1 {
            blocks.extend([
                Block::row(maps),
                small_plots(plots, 2 * chosen.settings.width.plots_across()),
            ]);
            continue;
        }
        let plot = plots.remove(0);
        let aspect = if chosen.settings.maps == Maps::Both { 0.62 } else { 0.45 };
        if chosen.settings.width == Width::Column {
            blocks.extend([Block::row(maps), Block::row([plot.shaped(0.3)])]);
        } else {
            columns.resize_with(maps.len() + 1, Vec::new);
            let row = maps.into_iter().chain([plot.shaped(aspect)]);
            columns.iter_mut().zip(row).for_each(|(column, panel)| column.push(panel));
        }
    }
    blocks.extend((!columns.is_empty()).then(|| Block::of(columns)));
    Ok(blocks)
}
