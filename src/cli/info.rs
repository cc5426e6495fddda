//! `sunsift info`

use serde_json::json;

use super::advice;
use super::input::Input;
use super::terminal;
use crate::data::{Axis, Cube, Extent, Sky, System, Times, WavelengthRange};
use crate::features::{Features, Reader, Sample};
use crate::job::Progress;

/// Values and missing values are counted in at most this many pixels.
const SAMPLE_ROWS: usize = 1_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Choose the spectral windows that this range of Å touches
    #[arg(long, value_name = "FROM..TO", allow_hyphen_values = true)]
    range: Vec<WavelengthRange>,
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let cube = arguments.input.open(&arguments.range)?;
    let all = Features::all(&cube);
    let sample = Sample::draw(Reader::modest(&cube, &all), SAMPLE_ROWS, 0, &Progress::default())
        .map_err(|error| error.in_file(&cube.path))?;
    let values = || sample.rows.iter().copied();
    let span = values().reduce(f32::min).zip(values().reduce(f32::max));
    terminal::print(&if arguments.json {
        vec![serde_json::to_string_pretty(&as_json(&cube, &sample, span))?]
    } else {
        as_text(&cube, &sample, span)
    })
}

fn as_text(cube: &Cube, sample: &Sample, span: Option<(f32, f32)>) -> Vec<String> {
    let drawn = if sample.drawn < cube.extent().pixels() { "sampled pixels" } else { "pixels" };
    let facts = [
        ("File", Some(cube.path.display().to_string())),
        ("Files", (cube.files.len() > 1).then(|| cube.files.len().to_string())),
        ("Format", Some(format!("{}, array `{}`", cube.format.name(), cube.variable.name))),
        ("Instrument", cube.instrument().map(str::to_owned)),
        ("Axes", Some(cube.axes_text())),
        ("Channels", Some(cube.channel_names.join(", ")).filter(|names| !names.is_empty())),
        ("Wavelengths", cube.channel_names.is_empty().then(|| cube.wavelengths.to_string())),
        ("Time", time_text(cube)),
        ("Pixel size", Some(cube.sky.as_ref().map_or("not known".into(), Sky::pixel_text))),
        ("Centre", Some(centre_text(cube))),
        ("Values", span.map(|(low, high)| format!("{low} to {high}"))),
        ("Unit", cube.unit.clone()),
        (
            "Missing",
            Some(format!("{} of {} {drawn} lack a value", sample.incomplete, sample.drawn)),
        ),
    ];
    let facts = facts.into_iter().filter_map(|(name, fact)| Some(format!("{name:13}{}", fact?)));
    facts.chain(advice::reading_notes(cube)).chain(sample.notes()).collect()
}

/// The sky, if it says where on the Sun the first frame is, with the place of that frame's centre.
fn centre(cube: &Cube) -> Option<(System, [f64; 2])> {
    let (sky, Extent { width, height, .. }) = (cube.sky.as_ref()?, cube.extent());
    let centre = sky.place_between(0, [width, height].map(|length| (length as f64 - 1.0) / 2.0));
    (sky.grid.system != System::Field).then_some((sky.grid.system, centre))
}

fn centre_text(cube: &Cube) -> String {
    centre(cube).map_or("not known".to_owned(), |(system, place)| system.text(place))
}

fn time_text(cube: &Cube) -> Option<String> {
    let Some(Times { frame_seconds: seconds, .. }) = &cube.times else {
        return Some("not known".to_owned());
    };
    let steps = seconds.windows(2).map(|pair| pair[1] - pair[0]);
    let cadence = steps.clone().reduce(f64::min).zip(steps.reduce(f64::max)).map(|(low, high)| {
        let [low, high] = [low, high].map(|step| format!("{step:.1}"));
        if low == high { format!("every {low} s") } else { format!("every {low} to {high} s") }
    });
    let start = cube.frame_utc(0).map(|time| format!("{time:.0}"));
    Some(start.into_iter().chain(cadence).collect::<Vec<_>>().join(", then "))
}

fn as_json(cube: &Cube, sample: &Sample, span: Option<(f32, f32)>) -> serde_json::Value {
    let (axes, shape): (Vec<Axis>, Vec<usize>) = cube.named_axes().unzip();
    let size_in = |unit: &str| {
        cube.sky
            .as_ref()
            .filter(|sky| sky.grid.system.unit() == unit)
            .map(|sky| sky.grid.pixel_size())
    };
    json!({
        "path": cube.path.to_string_lossy(),
        "files": cube.files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>(),
        "format": cube.format.name(),
        "variable": cube.variable.name,
        "instrument": cube.instrument(),
        "axes": axes,
        "shape": shape,
        "wavelengths_angstrom": cube.wavelengths.in_angstrom.then_some(&cube.wavelengths.values),
        "wavelengths_are_offsets": cube.wavelengths.are_offsets(),
        "pixel_size_arcsec": size_in("arcsec"),
        "pixel_size_deg": size_in("deg"),
        "coordinates": centre(cube).map(|(system, _)| system),
        "centre": centre(cube).map(|(_, place)| place),
        "channels": cube.channel_names,
        "unit": cube.unit,
        "start_utc": cube.times.as_ref().and_then(|times| Some(times.start?.to_string())),
        "frame_seconds": cube.times.as_ref().map(|times| &times.frame_seconds),
        "pixels": cube.extent().pixels(),
        "pixels_sampled": sample.drawn,
        "value_range": span,
        "missing": {
            "wavelengths": sample.missing_everywhere + sample.mostly_missing,
            "pixels": sample.incomplete,
        },
        "notes": ([advice::reading_notes(cube), sample.notes()].concat()),
    })
}
