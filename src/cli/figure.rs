//! `sunsift figure`

use std::ops::Range;
use std::path::PathBuf;

use clap::value_parser;

use super::compare::with_runs;
use super::export::with_run;
use super::terminal;
use crate::data::{Cube, WavelengthRange};
use crate::figure::{
    self, Figure, FigureSettings, Film, Kind, MAX_PANELS, Maps, Pin, Sequence, Width,
};
use crate::job::Progress;
use crate::look::{ColourMap, Stretch, counted};
use crate::plot::maps::{IMAGES, Ranges};
use crate::plot::{Context, Pair, Plot};
use crate::rare::{Quantity, QuietArea, Run};
use crate::screen::Screening;
use crate::{Error, Result, files};

const MAPS: &str = "Maps";
const PLOTS: &str = "Spectra and events";
const SCREENING: &str = "Screening";

#[derive(clap::Args)]
pub struct Arguments {
    /// A run folder or, for cells, ranges and imbalance, a screening folder
    #[arg(value_name = "RUN|DIR")]
    folder: PathBuf,
    /// For compare: one to three more runs on the same grid
    #[arg(value_name = "OTHER", conflicts_with = "frames")]
    others: Vec<PathBuf>,
    /// What to draw [default: overview; compare for several runs; cells for a screening]
    #[arg(long, value_enum)]
    kind: Option<Kind>,
    /// A .pdf, .svg or .png file; or a film, as .gif or (with ffmpeg) .mp4
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace a file that is not an earlier figure by Sunsift
    #[arg(long)]
    overwrite: bool,
    /// In mm [default: 180]
    #[arg(long, value_enum)]
    width: Option<Width>,
    /// Of a PNG [default: 300] or a film [default: 150]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(30..=1200))]
    dpi: Option<u32>,
    /// Frames per second of a film [default: 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=50))]
    fps: Option<u8>,
    /// Also write the plotted numbers
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a numbered file for each frame of a series, or for those from FIRST to LAST, which also cuts a film
    #[arg(long, value_name = "FIRST..LAST", value_parser = indices, conflicts_with_all = ["csv", "frame"])]
    frames: Option<Option<Range<usize>>>,
    /// Start from the defaults, not from the settings kept in the folder for this kind
    #[arg(long)]
    fresh: bool,
    /// Keep these settings in the folder, as the window does
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    maps: MapOptions,
    #[command(flatten)]
    plots: PlotOptions,
    /// The frame, as in frames.csv [default: the worst]
    #[arg(long, value_name = "FILE", help_heading = SCREENING)]
    image: Option<String>,
    /// One cell, counted from 1 at the top left [default: the worst few]
    #[arg(long, value_name = "ROW,COLUMN", value_parser = row_and_column, help_heading = SCREENING)]
    cell: Option<[usize; 2]>,
}

#[derive(clap::Args)]
#[command(next_help_heading = MAPS)]
struct MapOptions {
    /// The first and last column to show, counted from 0; of a sit-and-stare, the frames
    #[arg(long, value_name = "FIRST..LAST", value_parser = indices)]
    x: Option<Range<usize>>,
    /// The first and last row
    #[arg(long, value_name = "FIRST..LAST", value_parser = indices)]
    y: Option<Range<usize>>,
    /// Counted from 0 [default: that of the first pin or event]
    #[arg(long, value_name = "T")]
    frame: Option<usize>,
    /// A Stokes parameter or channel, such as V or 171 [default: where the first event stands out]
    #[arg(long, alias = "stokes", value_name = "NAME")]
    channel: Option<String>,
    /// Of the intensity map, in Å [default: where the quiet Sun is brightest]
    #[arg(long, value_name = "Å", value_parser = finite, allow_hyphen_values = true)]
    wavelength: Option<f64>,
    /// Which maps to show [default: both]
    #[arg(long, value_enum)]
    maps: Option<Maps>,
    /// The map beside log p [default: the cube's own values]
    #[arg(long, value_name = "NAME", value_parser = IMAGES.map(|layer| layer.name()))]
    layer: Option<String>,
    /// Another instrument's image or series, with the slit and the events on it [default: an IRIS raster's slit-jaw]
    #[arg(long, value_name = "PATH")]
    context: Option<Option<PathBuf>>,
    /// Of the intensity
    #[arg(long, value_name = "LOW..HIGH", value_parser = limits, allow_hyphen_values = true)]
    limits: Option<[f32; 2]>,
    /// Of the intensity
    #[arg(long, value_enum)]
    stretch: Option<Stretch>,
    /// Of the intensity
    #[arg(long, alias = "colors", value_enum)]
    colours: Option<ColourMap>,
    /// Of log p
    #[arg(long, value_name = "LOW..HIGH", value_parser = limits, allow_hyphen_values = true)]
    logp_limits: Option<[f32; 2]>,
    /// Of log p
    #[arg(long, value_enum)]
    logp_stretch: Option<Stretch>,
    /// Of log p
    #[arg(long, alias = "logp-colors", value_enum)]
    logp_colours: Option<ColourMap>,
    /// Leave out the outline of the rare tail
    #[arg(long)]
    no_contours: bool,
    /// Outline what is brighter than this many times the quiet Sun
    #[arg(long, value_name = "TIMES", value_parser = finite)]
    bright: Option<f64>,
}

#[derive(clap::Args)]
#[command(next_help_heading = PLOTS)]
struct PlotOptions {
    /// A pixel to plot, counted from 0; repeat it for more [default: the first events]
    #[arg(long, value_name = "X,Y[,T]", value_parser = pin)]
    pin: Vec<Pin>,
    /// Plot the mean of these columns and rows too, such as 0..40,10..60
    #[arg(long, value_name = "X..X,Y..Y", value_parser = rectangle)]
    region: Option<Ranges>,
    /// The corners of a path, for a space–time cut
    #[arg(long, value_name = "X,Y", value_parser = corner, num_args = 2..)]
    path: Vec<[usize; 2]>,
    /// For scatter: two measures of the events, or logp and brightness, row, column, time or a map
    #[arg(long, value_name = "Y,X")]
    scatter: Option<Pair>,
    /// Take the events by this measure, largest first
    #[arg(long, value_enum, value_name = "MEASURE")]
    sort: Option<Quantity>,
    /// Smallest first
    #[arg(long, requires = "sort")]
    rising: bool,
    /// Only events with a measure in these limits, such as velocity_km_s=5..50; repeat it for more
    #[arg(long = "where", value_name = "MEASURE=LOW..HIGH", value_parser = condition)]
    conditions: Vec<(Quantity, [f32; 2])>,
    /// How many spectra, rows, families or cells
    #[arg(long, alias = "rows", value_name = "N", value_parser = value_parser!(u8).range(1..=MAX_PANELS as i64))]
    count: Option<u8>,
    /// Only this family, counted from 1
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    family: Option<u16>,
    /// One event of each family
    #[arg(long, conflicts_with = "family")]
    by_family: bool,
    /// Add each event's note to its name in the legend
    #[arg(long)]
    notes: bool,
    /// What to plot of a pixel [default: by what was scanned]
    #[arg(long, value_enum)]
    plot: Option<Plot>,
    /// The wavelengths to plot and to measure, in Å [default: those scanned]
    #[arg(long, value_name = "FROM..TO", allow_hyphen_values = true)]
    range: Option<WavelengthRange>,
    /// Plot the values as they are [default: for an emission line]
    #[arg(long)]
    raw: bool,
    /// Divide each spectrum by its largest value [default: for any other]
    #[arg(long, alias = "normalize", conflicts_with = "raw")]
    normalise: bool,
    /// The rest wavelength [default: the quiet Sun's line centre]
    #[arg(long, value_name = "Å", value_parser = finite)]
    rest: Option<f64>,
    /// Dashed markers at ± this speed; 0 for none
    #[arg(long, value_name = "KM/S", value_parser = finite)]
    velocity: Option<f64>,
    /// The quiet Sun's columns and rows, such as 0..40,10..60 [default: found automatically]
    #[arg(long, value_name = "X..X,Y..Y", value_parser = quiet_area)]
    quiet_area: Option<QuietArea>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    if !figure::is_film(&arguments.out) {
        figure::check_name(&arguments.out)?;
    } else if arguments.csv.is_some() {
        return Err(Error::file(&arguments.out, "a film has no table of numbers.").into());
    }
    if let Some(csv) = arguments.csv.as_ref().filter(|csv| files::extension(csv) != "csv") {
        return Err(Error::file(csv, "the name of a table of numbers ends in .csv.").into());
    }
    let line = terminal::watch(move |progress| {
        arguments.draw(progress).map_err(|error| error.in_file(&arguments.folder))
    })?;
    terminal::print(&[line])
}

impl Arguments {
    fn draw(&self, progress: &Progress) -> Result<String> {
        let is_screening = Screening::is_folder(&self.folder);
        let of_run = if self.plots.scatter.is_some() { Kind::Scatter } else { Kind::Overview };
        let usual = if is_screening { Kind::Cells } else { of_run };
        let kind = self.kind.unwrap_or(if self.others.is_empty() { usual } else { Kind::Compare });
        if kind != Kind::Compare && !self.others.is_empty() {
            return Err(Error::invalid("only the kind compare takes several runs."));
        }
        if figure::is_film(&self.out) && (is_screening || kind == Kind::Compare) {
            return Err(Error::invalid("a film is made of one run."));
        }
        let kept = if self.fresh { None } else { FigureSettings::kept(&self.folder, kind)? };
        let source = if kept.is_some() { ", from the settings kept in the folder" } else { "" };
        let start = kept.unwrap_or(FigureSettings::of(kind));
        let (written, settings) = if kind == Kind::Compare {
            with_runs(&self.folder, &self.others, progress, |runs| {
                let settings = self.for_run(start, &runs[0])?;
                Ok((self.write(&Figure::of_comparison(runs, &settings, progress)?)?, settings))
            })?
        } else if is_screening {
            let mut settings = self.over(start);
            (self.write(&self.of_screening(&mut settings)?)?, settings)
        } else {
            with_run(&self.folder, progress, |run| {
                let settings = self.for_run(start, run)?;
                Ok((self.of_run(run, &settings, progress)?, settings))
            })?
        };
        if self.keep {
            settings.keep(&self.folder)?;
        }
        Ok(format!("Wrote {written}{source}."))
    }

    fn over(&self, mut settings: FigureSettings) -> FigureSettings {
        settings.width = self.width.unwrap_or(settings.width);
        settings.dots_per_inch = self.dpi.unwrap_or(settings.dots_per_inch);
        self.plots.apply(&mut settings);
        settings
    }

    fn for_run(&self, kept: FigureSettings, run: &Run) -> Result<FigureSettings> {
        let possible = kept.clone().within(run);
        if possible != kept {
            terminal::note(
                "of the settings kept in the folder, those that need a missing file are left out.",
            );
        }
        run.cube.wavelengths.check_rest(self.plots.rest, self.plots.range.as_slice())?;
        let mut settings = self.over(possible);
        self.maps.apply(&mut settings, &run.cube).map(|()| settings)
    }

    fn of_run(&self, run: &Run, settings: &FigureSettings, progress: &Progress) -> Result<String> {
        if self.frames.is_none() && !figure::is_film(&self.out) {
            return self.write(&Figure::of_run(run, settings, progress)?);
        }
        let sequence = Sequence::new(run, settings, self.frames.clone().flatten(), progress)?;
        let (out, mut film) = ((&*self.out, self.overwrite), Film::default());
        if figure::is_film(&self.out) {
            film.frames_per_second = self.fps.unwrap_or(film.frames_per_second);
            film.dots_per_inch = self.dpi.unwrap_or(film.dots_per_inch);
            film.write(&sequence, out, progress)?;
            return Ok(format!(
                "{} ({})",
                self.out.display(),
                counted(sequence.steps.len(), "frame")
            ));
        }
        let paths = sequence.write_frames(out, progress)?;
        Ok(format!("{}, {} and on", counted(paths.len(), "frame"), paths[0].display()))
    }

    fn of_screening(&self, settings: &mut FigureSettings) -> Result<Figure> {
        if self.frames.is_some() {
            return Err(Error::invalid("numbered frames need the run of a time series."));
        }
        let screening = Screening::open(&self.folder)?;
        if self.image.is_some() {
            let file = &figure::chosen_frame(&screening, self.image.as_deref())?.file;
            (settings.image, settings.cell) = (Some(file.clone()), None);
        }
        if let Some([row, column]) = self.cell {
            let frame = figure::chosen_frame(&screening, settings.image.as_deref())?;
            let side = screening.cell_map(frame)?.map_or(0, |cells| cells.grid.side);
            if row.max(column) > side {
                return Err(Error::invalid(format!("{} has {side} × {side} cells.", frame.file)));
            }
            settings.cell = Some((row - 1) * side + column - 1);
        }
        Figure::of_screening(&screening, settings)
    }

    fn write(&self, figure: &Figure) -> Result<String> {
        self.csv.iter().try_for_each(|csv| figure.check_csv(csv, self.overwrite))?;
        figure.write(&self.out, self.overwrite)?;
        self.csv.iter().try_for_each(|csv| figure.write_csv(csv, self.overwrite))?;
        let [width, height] = figure.size_mm();
        let numbers = self.csv.as_ref().map(|csv| format!(" and {}", csv.display()));
        Ok(format!(
            "{} ({width:.0} × {height:.0} mm){}",
            self.out.display(),
            numbers.unwrap_or_default()
        ))
    }
}

fn set<T>(setting: &mut Option<T>, given: Option<T>) {
    *setting = given.or(setting.take());
}

impl MapOptions {
    fn apply(&self, settings: &mut FigureSettings, cube: &Cube) -> Result<()> {
        let (wavelengths, (low, high)) = (&cube.wavelengths, cube.wavelengths.span());
        if let Some(at) =
            self.wavelength.filter(|at| (at - at.clamp(low, high)).abs() > 0.05 * (high - low))
        {
            return Err(Error::invalid(format!(
                "{at} is outside its wavelengths, {low:.3} to {high:.3}."
            )));
        }
        set(&mut settings.x, self.x.clone());
        set(&mut settings.y, self.y.clone());
        set(&mut settings.frame, self.frame);
        set(
            &mut settings.channel,
            self.channel.as_ref().map(|name| cube.find_channel(name)).transpose()?,
        );
        set(&mut settings.wavelength, self.wavelength.map(|at| wavelengths.nearest(at)));
        set(&mut settings.layer, self.layer.clone());
        if let Some(given) = &self.context {
            let own = || Some(Context::slit_jaws(cube, None).into_iter().next()?.path);
            let none = || {
                Error::invalid("no slit-jaw series lies beside its input. Give --context a path.")
            };
            let path = given.clone().or_else(own).ok_or_else(none)?;
            settings.context = Some(std::path::absolute(&path).unwrap_or(path));
            settings.context_look = Default::default();
        }
        // Kept limits suit only the image that they were kept with.
        if self.layer.is_some() {
            settings.intensity = Default::default();
        } else if self.channel.is_some() || self.wavelength.is_some() {
            settings.intensity.limits = None;
        }
        let is_other = self.layer.is_some() || self.channel.is_some() || self.wavelength.is_some();
        if is_other || self.limits.is_some() || self.stretch.is_some() || self.colours.is_some() {
            settings.held = None;
        }
        for (look, limits, stretch, colours) in [
            (&mut settings.intensity, self.limits, self.stretch, self.colours),
            (&mut settings.log_p, self.logp_limits, self.logp_stretch, self.logp_colours),
        ] {
            set(&mut look.limits, limits);
            set(&mut look.stretch, stretch);
            set(&mut look.colours, colours);
        }
        set(&mut settings.bright_contour, self.bright.map(|times| times as f32));
        settings.maps = self.maps.unwrap_or(settings.maps);
        settings.contours &= !self.no_contours;
        Ok(())
    }
}

impl PlotOptions {
    fn apply(&self, settings: &mut FigureSettings) {
        if !self.pin.is_empty() {
            settings.pins =
                self.pin.iter().enumerate().map(|(slot, &pin)| Pin { slot, ..pin }).collect();
        }
        if self.by_family || self.family.is_some() {
            (settings.by_family, settings.family) =
                (self.by_family, self.family.map(|number| usize::from(number) - 1));
        }
        set(&mut settings.count, self.count.map(usize::from));
        set(&mut settings.plot, self.plot);
        set(&mut settings.wavelength_range, self.range);
        set(&mut settings.rest_angstrom, self.rest);
        set(&mut settings.marker_km_s, self.velocity);
        set(&mut settings.normalised, (self.raw || self.normalise).then_some(self.normalise));
        set(&mut settings.region, self.region.clone());
        if !self.path.is_empty() {
            (settings.path, settings.plot) = (self.path.clone(), self.plot.or(Some(Plot::Cut)));
        }
        settings.pair = self.scatter.clone().unwrap_or(settings.pair.clone());
        if self.sort.is_some() {
            (settings.listing.sorted_by, settings.listing.rises) = (self.sort, self.rising);
        }
        if !self.conditions.is_empty() {
            settings.listing.limits = self.conditions.clone();
        }
        settings.notes |= self.notes;
        settings.quiet_area = self.quiet_area.clone().unwrap_or(settings.quiet_area.clone());
    }
}

fn numbers(text: &str, separator: &str) -> Vec<usize> {
    let parsed = text
        .split(separator)
        .map(|number| number.trim().parse::<u32>().map(|number| number as usize));
    parsed.collect::<Result<_, _>>().unwrap_or_default()
}

/// Both ends are included.
pub fn indices(text: &str) -> Result<Range<usize>, &'static str> {
    match numbers(text, "..")[..] {
        [a, b] => Ok(a.min(b)..a.max(b) + 1),
        _ => Err("give the first and the last, counted from 0, such as 20..120"),
    }
}

fn rectangle(text: &str) -> Result<Ranges, &'static str> {
    let (x, y) = text.split_once(',').ok_or("give columns and rows, such as 0..40,10..60")?;
    Ok([indices(x)?, indices(y)?])
}

pub fn quiet_area(text: &str) -> Result<QuietArea, &'static str> {
    rectangle(text).map(|[x, y]| QuietArea::Rectangle { x, y })
}

fn corner(text: &str) -> Result<[usize; 2], &'static str> {
    numbers(text, ",").try_into().map_err(|_| "give x and y, counted from 0, such as 79,139")
}

fn condition(text: &str) -> Result<(Quantity, [f32; 2]), &'static str> {
    let named =
        |(name, ends): (&str, _)| Some((clap::ValueEnum::from_str(name.trim(), true).ok()?, ends));
    let (quantity, ends) = text
        .split_once('=')
        .and_then(named)
        .ok_or("give a measure as --sort names it, and its limits, such as velocity_km_s=5..50")?;
    Ok((quantity, limits(ends)?))
}

fn pin(text: &str) -> Result<Pin, &'static str> {
    let crate::data::Pixel { t, y, x } = super::explore::pixel(text)?;
    Ok(Pin { x, y, t: (text.split(',').count() == 3).then_some(t), slot: 0 })
}

fn row_and_column(text: &str) -> Result<[usize; 2], &'static str> {
    match numbers(text, ",")[..] {
        [row, column] if row.min(column) > 0 => Ok([row, column]),
        _ => Err("give a row and a column, counted from 1, such as 3,12"),
    }
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|&number: &f64| (number as f32).is_finite())
        .ok_or("give a number")
}

fn limits(text: &str) -> Result<[f32; 2], &'static str> {
    let ends =
        text.split_once("..").and_then(|(low, high)| finite(low).ok().zip(finite(high).ok()));
    let ends =
        ends.map(|(a, b)| [a.min(b) as f32, a.max(b) as f32]).filter(|[low, high]| low < high);
    ends.ok_or("give two different values, such as -110..-20")
}
