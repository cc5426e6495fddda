//! Compares the ways of scoring on a cube of your own: how many planted events each finds, how well two
//! seeds agree, and how long it takes. `cargo bench --bench methods -- CUBE [--range …] [--features …]`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use ndarray::{Array1, Array2, ArrayView1, Axis, concatenate, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sunsift::data::{self, OpenOptions, WavelengthRange};
use sunsift::density::{FitSettings, Method, Preset};
use sunsift::features::{Reader, Sample, SampleKind, Selection, quantile};
use sunsift::job::{Memory, Progress};

const KINDS: [&str; 4] = ["shifted copy", "narrow peak", "broad bump or dip", "brightening"];
/// Of each kind.
const EVENTS: usize = 300;

#[derive(Parser)]
struct Arguments {
    paths: Vec<PathBuf>,
    #[arg(long)]
    variable: Option<String>,
    #[arg(long)]
    range: Vec<WavelengthRange>,
    #[arg(long, default_value = "spectrum")]
    features: SampleKind,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

/// A simulated event on a real sample. `strength` is a share of the sample's own level.
fn plant(host: ArrayView1<f32>, kind: usize, strength: f32, rng: &mut impl RngExt) -> Array1<f32> {
    let (count, mean) = (host.len() as f32, host.abs().mean().unwrap_or(0.0));
    let (centre, sign) = (rng.random_range(0.0..count), if rng.random() { 1.0 } else { -1.0 });
    let shift = (sign * rng.random_range(0.08..0.2) * count).round();
    Array1::from_shape_fn(host.len(), |index| {
        let (here, value) = (index as f32, host[index]);
        let bell =
            |width: f32| value.abs().max(mean) * (-0.5 * ((here - centre) / width).powi(2)).exp();
        let shifted = host[(here - shift).clamp(0.0, count - 1.0) as usize];
        value
            + match kind {
                0 => (3.0 * strength).min(0.8) * (shifted - value),
                1 => strength * bell((count / 40.0).max(0.8)),
                2 => sign * (1.5 * strength).min(0.9) * bell(count / 12.0),
                _ => 10.0 * strength * value,
            }
    })
}

/// The noise as a share of the level, from the smoothest tenth of the features' second differences.
fn relative_noise(rows: &Array2<f32>) -> f32 {
    let from = |first: usize| rows.slice(s![.., first..first + rows.ncols() - 2]);
    let bends = &from(0) + &from(2) - 2.0 * &from(1);
    let noise = quantile(bends.std_axis(Axis(0), 0.0).into_iter(), 0.1) / 6f32.sqrt();
    noise / rows.abs().mean().unwrap_or(1.0)
}

fn main() -> anyhow::Result<()> {
    let Arguments { paths, variable, range, features, .. } = Arguments::parse();
    let options = OpenOptions { variable, ranges: range.clone(), ..Default::default() };
    let (cube, progress) = (data::open(&paths, &options)?, Progress::default());
    let features =
        Selection { ranges: range, kind: Some(features), ..Default::default() }.features(&cube)?;
    let reader = Reader::new(&cube, &features, Memory::default());
    let real = Sample::draw(reader, 100_000, 0, &progress)?.rows;
    anyhow::ensure!(real.ncols() > 4, "events are planted in five features or more");

    let (mut rng, noise) = (Xoshiro256PlusPlus::seed_from_u64(0), relative_noise(&real));
    let mut events = Array2::zeros((KINDS.len() * EVENTS, real.ncols()));
    for (index, mut event) in events.outer_iter_mut().enumerate() {
        let host = real.row(rng.random_range(0..real.nrows()));
        let strength = noise * 2f32.powf(rng.random_range(1.0..4.0));
        event.assign(&plant(host, index % KINDS.len(), strength, &mut rng));
    }
    // As in a scan, a few events are among the samples that the model is fitted to.
    let trained = concatenate![Axis(0), real, events.slice(s![..real.nrows() / 1000, ..])];
    let share = if real.nrows() < 20_000 { 0.01 } else { 0.003 };
    println!(
        "{} samples of {} features; a tail of {} %",
        real.nrows(),
        real.ncols(),
        100.0 * share
    );
    println!("found: all, then {}; overlap of two seeds' tails; seconds", KINDS.join(", "));

    for (method, preset, members) in [
        (Method::Spline, Preset::Default, None),
        (Method::Spline, Preset::Default, Some(1)),
        (Method::Matching, Preset::Default, None),
        (Method::Spline, Preset::Paper, None),
        (Method::Gaussian, Preset::Default, None),
        (Method::Forest, Preset::Default, None),
    ] {
        let (mut found, mut tails, mut seconds) = ([0.0; KINDS.len()], Vec::new(), [0.0; 2]);
        for seed in 0..2 {
            let settings = FitSettings { method, preset, members, seed, epochs: None };
            let started = Instant::now();
            let model = settings.fit(trained.view(), &progress)?;
            let fitted = Instant::now();
            let log_p = model.log_p(real.view());
            seconds = [fitted - started, fitted.elapsed()].map(|time| time.as_secs_f32());
            let threshold = quantile(log_p.iter().copied(), share);
            for (index, log_p) in model.log_p(events.view()).into_iter().enumerate() {
                found[index % KINDS.len()] += f32::from(log_p < threshold) / (2 * EVENTS) as f32;
            }
            tails.push(Vec::from_iter((0..log_p.len()).filter(|&row| log_p[row] < threshold)));
        }
        let shared = tails[0].iter().filter(|row| tails[1].contains(row)).count();
        println!(
            "{:28} {:.2} {found:.2?}  {:.2}  train {:.2}, score {:.3}",
            format!("{method:?}, {preset:?}{}", members.map_or("", |_| ", 1 member")),
            found.iter().sum::<f32>() / KINDS.len() as f32,
            shared as f32 / tails[0].len() as f32,
            seconds[0],
            seconds[1],
        );
    }
    Ok(())
}
