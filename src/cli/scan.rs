//! `sunsift scan`

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::input::Input;
use super::terminal::{self, Threads};
use crate::data::{Cube, Pixel, WavelengthRange};
use crate::density::{Device, FitSettings, MAX_EPOCHS, MAX_MEMBERS, Method, Preset, Scorer};
use crate::features::{Kind, Normalisation, Selection, Stokes};
use crate::job::{Memory, Shard};
use crate::rare::{
    Cut, Filling, MAX_FAMILIES, Scan, ScanSettings, Seconds, Tail, TailSettings, Workspace,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The run folder to write
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    /// Write into a folder that holds other work
    #[arg(long)]
    overwrite: bool,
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
    /// What one sample is: spectrum, patch:5, window:11, power or power:12s..11min; patch:3,window:5 is both
    #[arg(long, value_name = "KIND", default_value = "spectrum", help_heading = "Model")]
    features: Kind,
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
    #[arg(long, value_name = "FILE", conflicts_with_all = ["epochs", "members"], help_heading = "Model")]
    model: Option<PathBuf>,

    /// The share of pixels that count as rare
    #[arg(long, value_name = "PERCENT", default_value = "0.1%", value_parser = percent, help_heading = "Rare tail")]
    tail: f64,
    /// Count the pixels with a lower log p than this as rare
    #[arg(long, value_name = "LOGP", conflicts_with = "tail", value_parser = finite, allow_hyphen_values = true, help_heading = "Rare tail")]
    below: Option<f32>,
    /// How many families to sort them into, or `auto` for the suggested number
    #[arg(long, value_name = "K", default_value = "4", value_parser = family_count, help_heading = "Rare tail")]
    families: FamilyCount,
    /// List cosmic-ray spikes among the events
    #[arg(long, help_heading = "Rare tail")]
    show_spikes: bool,
}

#[derive(Clone)]
struct FamilyCount(Option<usize>);

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { out, overwrite, threads, input, method, preset, epochs, seed, .. } = arguments;
    let shard = arguments.shard;
    threads.apply()?;
    let settings = ScanSettings {
        selection: Selection {
            ranges: arguments.range,
            stokes: arguments.stokes,
            channels: arguments.channels,
            kind: arguments.features,
            normalisation: arguments.normalise,
        },
        fit: FitSettings { method, preset, epochs, members: arguments.members, seed },
        model: arguments.model,
        memory: arguments.memory,
        device: arguments.device,
    };
    let cut = arguments.below.map_or(Cut::Percent(arguments.tail), Cut::Below);
    let tail =
        TailSettings { cut, families: arguments.families.0, show_spikes: arguments.show_spikes };
    let lines = terminal::watch(move |progress| {
        let started = Instant::now();
        let cube = input.open(&settings.selection.ranges)?;
        let opening = started.elapsed().as_secs_f64();
        let workspace = Workspace::claim(&out, &cube, shard.unwrap_or(Shard::WHOLE), overwrite)?;
        let scored = workspace.score(&cube, &settings, tail, &Filling::default(), progress)?;
        let (pixels, resumed) = (scored.pixels(), scored.resumed_pixels);
        let mut lines = Vec::from_iter(
            (resumed > 0)
                .then(|| format!("Resumed  {resumed} of {pixels} pixels had been scored before")),
        );
        if let Some(shard) = shard {
            lines.push(format!(
                "Wrote shard {shard}, of {pixels} pixels, to {}. `sunsift merge` joins the shards.",
                out.display()
            ));
            return Ok(lines);
        }
        let mut scan = scored.finish(&cube, progress)?;
        scan.seconds.read += opening;
        let tail = Tail::cut(&cube, &scan, tail, progress)?;
        workspace.publish(&cube, &scan, &tail)?;
        Ok([lines, summary(&out, &cube, &scan, &tail)].concat())
    })?;
    terminal::print(&lines)
}

pub fn summary(out: &Path, cube: &Cube, scan: &Scan, tail: &Tail) -> Vec<String> {
    let Seconds { read, train, score } = scan.seconds;
    let mut lines = vec![
        match cube.extent().wavelengths {
            1 => format!("Cube     {}", cube.axes_text()),
            _ => format!("Cube     {}; wavelengths {}", cube.axes_text(), cube.wavelengths),
        },
        format!("Model    {}", scan.model.density.describe()),
        format!("Time     read {read:.2} s, train {train:.2} s, score {score:.2} s"),
        format!(
            "Rare     {} of {} pixels, below log p = {:.1}; events: {}; families: {} ({} suggested)",
            tail.pixels.len(),
            scan.map.scored(),
            tail.threshold,
            tail.events.len(),
            tail.families.len(),
            tail.suggested_families
        ),
    ];
    lines.extend((scan.device != Scorer::CPU).then(|| format!("Device   {}", scan.device)));
    lines.extend(tail.events.first().map(|event| {
        let Pixel { x, y, t } = event.peak.pixel;
        format!("Rarest   event at x = {x}, y = {y}, t = {t}, log p = {:.1}", event.log_p)
    }));
    if tail.spike_count() > 0 && !tail.settings.show_spikes {
        let count = tail.spike_count();
        lines.push(format!(
            "Spikes   {count} of the rare pixels; --show-spikes lists them as events"
        ));
    }
    lines.extend(cube.notes.iter().chain(&scan.notes).cloned());
    lines.push(format!("Wrote {0}. To explore it: sunsift {0}", out.display()));
    lines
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
