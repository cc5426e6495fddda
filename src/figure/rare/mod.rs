//! The figures of a run: which panels each kind has, and how they are arranged.

mod choices;
mod compare;
mod maps;

use std::ops::Range;
use std::path::{Path, PathBuf};

use self::choices::Choices;
use super::block::Block;
use super::output::check_figure_at;
use super::{Figure, FigureSettings, Kind, Maps, Pin, Width, draw};
use crate::job::Progress;
use crate::plot::{self, Panel, Pick, Scatter, charts, correlation_text};
use crate::rare::{Brightness, Run, Sensitivity};
use crate::{Error, Result};

/// Maps flatter than this are stacked rather than put side by side.
const FLAT: f64 = 0.55;

impl Figure {
    pub fn of_run(run: &Run, settings: &FigureSettings, progress: &Progress) -> Result<Self> {
        let Run { cube, scan, tail, .. } = run;
        let chosen = |picks| Choices::new(run, settings, settings.count_or(picks)?, progress);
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
            Kind::Brightness => {
                let brightness = Brightness::of(run, progress)?;
                let correlation = correlation_text(brightness.rank_correlation);
                let caption =
                    format!("{} Rank correlation:\u{a0}{correlation}.", brightness.verdict());
                vec![Block { caption, ..alone(Scatter::of_brightness(&brightness, run).panel) }]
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
        Ok(Self::new(blocks, settings, run.provenance(), run.inputs()))
    }

    pub fn of_sensitivity(sensitivity: &Sensitivity, run: &Run, settings: &FigureSettings) -> Self {
        let aspect = if settings.width.is_wide() { 0.42 } else { 0.7 };
        let panels = charts::sensitivity(sensitivity).into_iter().map(|panel| panel.shaped(aspect));
        let block =
            Block { caption: sensitivity.description(), ..Block::grid(panels.collect(), 2) };
        Self::new(vec![block], settings, run.provenance(), run.inputs())
    }
}

/// The numbered name of frame `t` of `frame_count`: `name.png` gives `name_0007.png`.
pub fn frame_path(path: &Path, t: usize, frame_count: usize) -> PathBuf {
    let [stem, ending] = [path.file_stem(), path.extension()].map(Option::unwrap_or_default);
    let digits = frame_count.saturating_sub(1).to_string().len().max(4);
    path.with_file_name(format!("{}_{t:0digits$}.{}", stem.display(), ending.display()))
}

/// Writes a figure for each of these frames, at its [`frame_path`], and returns their paths. All have
/// the same size, colour limits and marked places.
pub fn write_frames(
    run: &Run,
    settings: &FigureSettings,
    frames: Range<usize>,
    (path, overwrite): (&Path, bool),
    progress: &Progress,
) -> Result<Vec<PathBuf>> {
    let count = run.cube.extent().frames;
    if count < 2 {
        return Err(Error::invalid("numbered frames need a time series."));
    } else if frames.is_empty() || frames.end > count {
        return Err(Error::invalid(format!("its frames are 0 to {}.", count - 1)));
    } else if !settings.kind.changes_by_frame() {
        return Err(Error::invalid("only overview, map, spectra and timeline change by frame."));
    }
    super::check_name(path)?;
    if !run.input.is_at_hand() && settings.kind != Kind::Timeline && settings.maps != Maps::LogP {
        run.require_input()?;
    }
    let chosen = Choices::new(run, settings, settings.count_or(2)?, progress)?;
    let mut steady = FigureSettings {
        wavelength: Some(chosen.scene.at.wavelength),
        rest_angstrom: chosen.scene.velocity_scale().map(|[rest, _]| rest),
        ..settings.clone()
    };
    (steady.intensity, steady.log_p) = maps::steady_looks(&chosen)?;
    let follow = |(slot, pick): (usize, &Pick)| {
        let slot = settings.pins.get(slot).map_or(slot, |pin| pin.slot);
        Pin { x: pick.pixel.x, y: pick.pixel.y, t: None, slot }
    };
    if settings.kind != Kind::Map || !settings.pins.is_empty() {
        steady.pins = chosen.picks.iter().enumerate().map(follow).collect();
    }
    let name = |t| frame_path(path, t, count);
    let (paths, mut height_pt): (Vec<_>, _) = (frames.clone().map(name).collect(), None);
    let inputs = run.inputs();
    paths.iter().try_for_each(|path| check_figure_at(path, &inputs, overwrite))?;
    progress.begin("Drawing frames", frames.len())?;
    for (t, path) in frames.zip(&paths) {
        steady.frame = Some(t);
        let mut figure = Figure::of_run(run, &steady, &Progress::default())?;
        figure.fixed_height_pt = height_pt.or_else(|| Some(draw::Page::of(&figure).height_pt));
        height_pt = figure.fixed_height_pt;
        figure.write(path, overwrite)?;
        progress.advance(1)?;
    }
    Ok(paths)
}

fn side_by_side(maps: Vec<Panel>) -> Block {
    if maps[0].aspect < FLAT { Block::of(vec![maps]) } else { Block::row(maps) }
}

/// Maps beside a stack of plots or, on a narrow page, above them.
fn maps_and_plots(maps: Vec<Panel>, plots: Vec<Panel>, width: Width) -> Vec<Block> {
    let (mut maps, count) = (side_by_side(maps), plots.len());
    if plots.is_empty() {
        vec![maps]
    } else if width.is_wide() {
        let aspect = 1.1 / count as f64;
        maps.columns.push(plots.into_iter().map(|plot| plot.shaped(aspect)).collect());
        vec![maps]
    } else {
        vec![maps, small_plots(plots, width.plots_across())]
    }
}

fn small_plots(plots: Vec<Panel>, across: usize) -> Block {
    let aspect = if plots.len().min(across) == 1 { 0.42 } else { 0.6 };
    Block::grid(plots.into_iter().map(|plot| plot.shaped(aspect)).collect(), across)
}

fn overview(chosen: &Choices) -> Result<Vec<Block>> {
    let together =
        if chosen.plot.takes_one_pixel() { 1 } else { chosen.picks.len().div_ceil(2).max(1) };
    let plotted = if chosen.scene.source.has_values() { &chosen.picks[..] } else { &[] };
    let plots = plotted.chunks(together).map(|picks| chosen.plot(picks, chosen.scene.at.channel));
    let plots = plots.collect::<Result<_>>()?;
    Ok(maps_and_plots(maps::both(chosen)?, plots, chosen.settings.width))
}

fn spectra(chosen: &Choices) -> Result<Vec<Block>> {
    chosen.require_picks()?;
    let (channels, width) = (chosen.plotted_channels(), chosen.settings.width);
    let mut plots = Vec::new();
    for pick in chosen.picks.chunks(1) {
        plots.extend(channels.iter().map(|&channel| chosen.plot(pick, channel)));
    }
    let across = match channels.len() {
        1 => width.plots_across(),
        count if width.is_wide() => count.min(4),
        _ => 2,
    };
    Ok(vec![small_plots(plots.into_iter().collect::<Result<_>>()?, across)])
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
        let (maps, plot) = (
            maps::close_ups(chosen, pick)?,
            chosen.plot(std::slice::from_ref(pick), chosen.scene.at.channel)?,
        );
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
