//! `sunsift scan`

mod search;
pub mod survey;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use self::search::Search;
use super::advice;
use super::figure::indices;
use super::input::Input;
use super::terminal::{self, Threads};
use crate::data::{Cube, Pixel};
use crate::density::Scorer;
use crate::features::{Area, Mask};
use crate::job::Shard;
use crate::look::{counted, plain_log_p, sentence};
use crate::rare::{
    Cut, Filling, MAX_FAMILIES, Replace, Run, ScanRequest, ScanSettings, Scanned, SearchView,
    Seconds, TailSettings, Workspace, chance_text,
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
    /// Score only share I of N, counted from 1, for `sunsift merge` to join
    #[arg(long, value_name = "I/N", requires = "model")]
    shard: Option<Shard>,
    #[command(flatten)]
    input: Input,

    #[command(flatten)]
    search: Search,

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
    let Arguments { out, overwrite, threads, input, search, .. } = arguments;
    let (shard, replace, json) = (arguments.shard, replacing(overwrite), arguments.json);
    threads.apply()?;
    let area = Area { x: arguments.x, y: arguments.y, frames: arguments.frames, mask: None };
    let mut settings = ScanSettings { area, ..search.settings() };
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
    lines.extend(resumed(*resumed_pixels, scan.map.extent.pixels()));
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
