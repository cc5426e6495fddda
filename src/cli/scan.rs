//! `sunsift scan`

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::advice;
use super::figure::indices;
use super::input::Input;
use super::terminal::{self, Threads};
use crate::data::{Cube, Pixel, WavelengthRange};
use crate::density::{Device, FitSettings, MAX_EPOCHS, MAX_MEMBERS, Method, Preset, Scorer};
use crate::features::{Area, Mask, Normalisation, SampleKind, Selection, Stokes};
use crate::job::{Memory, Shard};
use crate::look::{counted, plain_log_p, sentence};
use crate::rare::{
    Cut, Filling, MAX_FAMILIES, ModelSource, Replace, Run, ScanRequest, ScanSettings, Scanned,
    SearchView, Seconds, TailSettings, Workspace, chance_text,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The run folder to write
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    /// Write into a folder that holds other work
    #[arg(long)]
    overwrite: bool,
    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
    /// The most memory to use, such as 500MB or 8GB. The result doesn't depend on it
    #[arg(long, value_name = "SIZE", default_value_t)]
    memory: Memory,
    /// What scores the pixels
    #[arg(long, value_enum, default_value_t)]
    device: Device,
    /// Score only share I of N, counted from 1, for `sunsift merge` to join
    #[arg(long, value_name = "I/N", requires = "model")]
    shard: Option<Shard>,
    #[command(flatten)]
    input: Input,

    /// Wavelengths to use, in Å, such as 1392.5..1395; repeat it to join lines
    #[arg(long, value_name = "FROM..TO", allow_hyphen_values = true, help_heading = "Model")]
    range: Vec<WavelengthRange>,
    /// Stokes parameters to use, such as I, V or IQUV
    #[arg(long, value_name = "LETTERS", default_value = "I", help_heading = "Model")]
    stokes: Stokes,
    /// Channels to use, by name or index, such as 171,193 [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Model")]
    channels: Vec<String>,
    /// What one sample is: spectrum, patch:5, window:11, power or power:12s..11min; patch:3,window:5 is both [default: spectrum, or patch:5 for a lone image]
    #[arg(long, value_name = "KIND", help_heading = "Model")]
    features: Option<SampleKind>,
    /// Whether brightness counts, or only shape
    #[arg(long, alias = "normalize", value_enum, default_value_t, help_heading = "Model")]
    normalise: Normalisation,
    /// How the density is modelled
    #[arg(long, value_enum, default_value_t, help_heading = "Model")]
    method: Method,
    /// How a flow is trained
    #[arg(long, value_enum, default_value_t, help_heading = "Model")]
    preset: Preset,
    /// Passes over the training sample [default: by the preset and the sample's size]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_EPOCHS)), help_heading = "Model")]
    epochs: Option<u32>,
    /// How many flows are trained and averaged [default: 3 spline flows by the default preset, else 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_MEMBERS)), help_heading = "Model")]
    members: Option<u32>,
    /// One seed gives one result
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Model")]
    seed: u64,
    /// Score with a run's model.safetensors, or an Inspectorch .pth, instead of training
    #[arg(long, value_name = "FILE", conflicts_with_all = ["method", "preset", "epochs", "members"], help_heading = "Model")]
    model: Option<PathBuf>,
    /// The ways of searching that feed the list [default: all that the model has]
    #[arg(
        long,
        value_name = "NAMES",
        value_enum,
        value_delimiter = ',',
        ignore_case = true,
        help_heading = "Model"
    )]
    views: Vec<SearchView>,

    /// Scan only these columns, counted from 0
    #[arg(long, value_name = "FIRST..LAST", value_parser = span, help_heading = "Region")]
    x: Option<[usize; 2]>,
    /// Scan only these rows
    #[arg(long, value_name = "FIRST..LAST", value_parser = span, help_heading = "Region")]
    y: Option<[usize; 2]>,
    /// Scan only these frames
    #[arg(long, value_name = "FIRST..LAST", value_parser = span, help_heading = "Region")]
    frames: Option<[usize; 2]>,
    /// Scan only where a FITS or NumPy array is 1, or inside DS9 regions
    #[arg(long, value_name = "FILE", help_heading = "Region")]
    mask: Option<PathBuf>,
    /// Learn what is common from a mask's pixels alone, or from these columns and rows
    #[arg(long, value_name = "FILE|X..X,Y..Y", conflicts_with = "model", help_heading = "Region")]
    train_on: Option<PathBuf>,

    /// Count this share of the pixels as rare, in each view [default: the events beyond chance, and at least the 20 best]
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = "Rare tail")]
    tail: Option<f64>,
    /// Count the pixels with a lower log p than this as rare
    #[arg(long, value_name = "LOGP", conflicts_with = "tail", value_parser = finite, allow_hyphen_values = true, help_heading = "Rare tail")]
    below: Option<f32>,
    /// How many families to sort them into, or `auto` for the suggested number
    #[arg(long, value_name = "K", default_value = "4", value_parser = family_count, help_heading = "Rare tail")]
    families: FamilyCount,
    /// List cosmic-ray spikes among the events
    #[arg(long, help_heading = "Rare tail")]
    show_spikes: bool,
    /// Where the events' velocities are zero [default: the quiet Sun's line centre]
    #[arg(long, value_name = "Å", value_parser = super::measure::rest, help_heading = "Rare tail")]
    rest: Option<f64>,
}

#[derive(Clone)]
struct FamilyCount(Option<usize>);

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { out, overwrite, threads, input, method, preset, epochs, seed, .. } = arguments;
    let (shard, replace, json) = (arguments.shard, replacing(overwrite), arguments.json);
    let fit = FitSettings { method, preset, epochs, members: arguments.members, seed };
    threads.apply()?;
    let mut settings = ScanSettings {
        selection: Selection {
            ranges: arguments.range,
            stokes: arguments.stokes,
            channels: arguments.channels,
            kind: arguments.features,
            normalisation: arguments.normalise,
        },
        model: arguments
            .model
            .map_or(ModelSource::Train(fit), |path| ModelSource::Load { path, seed }),
        views: arguments.views,
        area: Area { x: arguments.x, y: arguments.y, frames: arguments.frames, mask: None },
        train_on: None,
        memory: arguments.memory,
        device: arguments.device,
    };
    let cut =
        arguments.below.map(Cut::Below).or(arguments.tail.map(Cut::Percent)).unwrap_or(Cut::Chance);
    let tail = TailSettings {
        cut,
        families: arguments.families.0,
        show_spikes: arguments.show_spikes,
        rest_angstrom: arguments.rest,
    };
    let lines = terminal::watch(move |progress| {
        let started = Instant::now();
        let (cube, filling) = (input.open(&settings.selection.ranges)?, Filling::default());
        settings.area.mask = arguments.mask.map(|path| Mask::read(&path, &cube)).transpose()?;
        settings.train_on =
            arguments.train_on.map(|text| training_area(&text, &cube)).transpose()?;
        let Some(shard) = shard else {
            let request = ScanRequest { settings, tail, out, replace, opening: started.elapsed() };
            let scanned = Run::scan(Arc::new(cube), &request, &filling, progress)?;
            return Ok(if json { vec![json_summary(&scanned.run)] } else { summary(&scanned) });
        };
        let workspace = Workspace::claim(&out, &cube, shard, replace, progress)?;
        let scored = workspace.score(&cube, &settings, tail, &filling, progress)?;
        let (pixels, out) = (scored.pixels(), out.display());
        if json {
            let summary = serde_json::json!({ "folder": out.to_string(), "shard": shard.to_string(), "pixels": pixels });
            return Ok(vec![summary.to_string()]);
        }
        let wrote = format!(
            "Wrote shard {shard}, of {pixels} pixels, to {out}. `sunsift merge` joins the shards."
        );
        Ok(resumed(scored.resumed_pixels, pixels).into_iter().chain([wrote]).collect())
    })?;
    terminal::print(&lines)
}

pub fn replacing(overwrite: bool) -> Replace {
    if overwrite { Replace::Anything } else { Replace::SameData }
}

fn resumed(count: usize, pixels: usize) -> Option<String> {
    (count > 0).then(|| format!("Resumed  {count} of {pixels} pixels had been scored before"))
}

pub fn summary(Scanned { run, resumed_pixels, marks_set_aside }: &Scanned) -> Vec<String> {
    let (Run { cube, scan, tail, marks, .. }, score_name) = (run, run.scan.score_name());
    let Seconds { read, train, score } = scan.seconds;
    let candidates = tail.events.iter().filter(|event| event.is_candidate()).count();
    let more = if candidates > 0 {
        format!("; the list goes on with {}", counted(candidates, "candidate"))
    } else {
        String::new()
    };
    let mut lines = vec![
        format!("Found    {}{more}", sentence(&tail.finding().unwrap_or_default())),
        match cube.extent().wavelengths {
            1 => format!("Cube     {}", cube.axes_text()),
            _ => format!("Cube     {}; wavelengths {}", cube.axes_text(), cube.wavelengths),
        },
        format!("Model    {}", scan.model.density.describe()),
        format!("Views    {}", SearchView::list(&scan.settings.views, ", ")),
        format!("Time     read {read:.2} s, train {train:.2} s, score {score:.2} s"),
        format!(
            "Rare     {} of {} pixels; {score_name} cut at {}; events: {}; families: {} ({} suggested)",
            tail.pixels.len(),
            scan.map.scored(),
            plain_log_p(tail.threshold),
            tail.events.len(),
            tail.families.len(),
            tail.suggested_families
        ),
    ];
    lines.splice(..0, resumed(*resumed_pixels, scan.map.extent.pixels()));
    lines.extend((scan.device != Scorer::CPU).then(|| format!("Device   {}", scan.device)));
    lines.extend(tail.events.first().map(|event| {
        let Pixel { x, y, t } = event.peak.pixel;
        format!(
            "Rarest   event at x = {x}, y = {y}, t = {t}, {score_name} = {}, chance {}",
            plain_log_p(event.log_p),
            event.chance.map(chance_text).unwrap_or_default()
        )
    }));
    if tail.spike_count() > 0 && !tail.settings.show_spikes {
        let count = tail.spike_count();
        lines.push(format!(
            "Spikes   {count} of the rare pixels; --show-spikes lists them as events"
        ));
    }
    if !marks.0.is_empty() {
        let conflicts =
            marks.by_event(&scan.map, tail).iter().filter(|marked| marked.is_conflict()).count();
        let (kept, outside) = (marks.0.len(), marks.outside(&scan.map, tail).len());
        lines.push(format!(
            "Marks    {kept} kept; places in no event: {outside}; \
             events whose marks conflict: {conflicts}"
        ));
    }
    lines.extend(marks_set_aside.iter().map(|path| {
        format!(
            "Marks    those of the earlier run were of other data, and are set aside in {}",
            path.display()
        )
    }));
    lines.extend(advice::reading_notes(cube).into_iter().chain(scan.notes.clone()));
    lines.extend(advice::kept_edits(run));
    lines.push(format!("Wrote {0}. To explore it: sunsift {0}", run.folder().display()));
    lines
}

fn json_summary(run @ Run { cube, scan, tail, .. }: &Run) -> String {
    let rarest = tail.events.first().map(|event| {
        let Pixel { x, y, t } = event.peak.pixel;
        serde_json::json!({ "x": x, "y": y, "t": t, "logp": event.log_p, "chance": event.chance })
    });
    let summary = serde_json::json!({
        "folder": run.folder().to_string_lossy(),
        "pixels": scan.map.scored(),
        "rare_pixels": tail.pixels.len(),
        "events": tail.events.len(),
        "beyond_chance": tail.events.iter().filter(|event| !event.is_candidate()).count(),
        "families": tail.families.len(),
        "rarest": rarest,
        "seconds": scan.seconds,
        "notes": Vec::from_iter(advice::reading_notes(cube).into_iter().chain(scan.notes.clone())),
    });
    summary.to_string()
}

/// The sign is required: a bare 0.1 could as well mean a tenth.
fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse().ok());
    let percent = number.filter(|&percent: &f64| percent > 0.0 && percent <= 100.0);
    percent.ok_or("give a percentage above 0 and up to 100, with its sign, such as 0.1%")
}

fn family_count(text: &str) -> Result<FamilyCount, String> {
    let count = text.parse().ok().filter(|count| (1..=MAX_FAMILIES).contains(count));
    let is_valid = count.is_some() || text.eq_ignore_ascii_case("auto");
    is_valid.then_some(FamilyCount(count)).ok_or(format!("give 1 to {MAX_FAMILIES}, or auto"))
}

fn finite(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.is_finite()).ok_or("give a number, such as -100")
}

fn span(text: &str) -> Result<[usize; 2], &'static str> {
    indices(text).map(|range| [range.start, range.end - 1])
}

/// Columns and rows, or else a mask's file.
fn training_area(text: &Path, cube: &Cube) -> crate::Result<Area> {
    let ranges = text.to_str().and_then(|text| text.split_once(','));
    match ranges.map(|(x, y)| (span(x), span(y))) {
        Some((Ok(x), Ok(y))) => Ok(Area { x: Some(x), y: Some(y), ..Area::default() }),
        _ if text.exists() => Ok(Area { mask: Some(Mask::read(text, cube)?), ..Area::default() }),
        _ => Err(crate::Error::file(
            text,
            "this is neither a file nor columns and rows, such as 0..40,10..60.",
        )),
    }
}
