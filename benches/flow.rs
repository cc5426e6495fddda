//! Spectra per second through the paper's flow, on each instruction set and beside the machine's
//! peak, and through the default model. `cargo bench --bench flow [-- CUBE]` also times a whole
//! default scan of CUBE, or of the simulated sunspot.

use std::hint::black_box;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use ndarray::{Array2, s};
use pulp::{Arch, Simd, WithSimd};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use sunsift::density::FitSettings;
use sunsift::density::spline::{Flow, Start, Trainer};
use sunsift::job::Progress;
use sunsift::simd::instruction_sets;

/// The size of the Hinode scan, and the batch that suits PyTorch best.
const SAMPLES: usize = 86_868;
const BATCH: usize = 4096;

fn median_seconds(mut work: impl FnMut()) -> f64 {
    let mut seconds = [(); 5].map(|()| {
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64()
    });
    seconds.sort_by(f64::total_cmp);
    seconds[2]
}

/// Returns how many it did.
struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        const TURNS: usize = 20_000_000;
        let factor = simd.splat_f32s(black_box(0.5));
        let mut sums = black_box([factor; 12]);
        for _ in 0..TURNS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(*sum, factor, factor);
            }
        }
        black_box(sums).len() * TURNS * S::F32_LANES
    }
}

/// Multiply-adds per second, on all threads.
fn peak(arch: Arch) -> f64 {
    let mut count = 0;
    let seconds =
        median_seconds(|| count = rayon::broadcast(|_| arch.dispatch(MultiplyAdds)).iter().sum());
    count as f64 / seconds
}

/// Those of the flow's matrices as the paper defines them, per spectrum. Training does three times
/// as many.
fn multiply_adds(features: usize) -> f64 {
    let (all, half) = (features as f64, features as f64 / 2.0);
    6.0 * all * all + 5.0 * 32.0 * (half + 64.0 + 23.0 * half)
}

/// Twelve smooth modes, and noise.
fn simulated_spectra(samples: usize, features: usize, rng: &mut Xoshiro256PlusPlus) -> Array2<f32> {
    let mut normal = |shape| Array2::from_shape_fn(shape, |_| rng.sample::<f32, _>(StandardNormal));
    let wave = |(mode, feature): (usize, usize)| {
        (3.0 * (mode * feature) as f32 / features as f32).cos() / (1 + mode) as f32
    };
    normal((samples, 12)).dot(&Array2::from_shape_fn((12, features), wave))
        + 0.03 * normal((samples, features))
}

fn main() -> anyhow::Result<()> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    println!(
        "{} threads; spectra per second, and the share of the peak",
        rayon::current_num_threads()
    );
    for (name, arch) in instruction_sets().into_iter().filter(|(name, _)| *name != "scalar") {
        let peak = peak(arch);
        println!("{name}: a peak of {:.0} × 10⁹ multiply-adds per second", peak / 1e9);
        for (features, samples) in [(2, SAMPLES), (30, SAMPLES), (450, BATCH)] {
            let rows = Array2::from_shape_fn((samples, features), |_| rng.sample(StandardNormal));
            let flow = Flow::new(features, Start::Random, &mut rng).with_instruction_set(arch);
            let (mut trainer, mut order) = (Trainer::new(flow), Vec::from_iter(0..samples));
            let epoch = median_seconds(|| {
                order.shuffle(&mut rng);
                for batch in order.chunks(BATCH) {
                    trainer.step(rows.view(), batch, 1e-3, f32::INFINITY);
                }
            });
            let pass = median_seconds(|| drop(black_box(trainer.flow().log_p(rows.view()))));
            let [trained, scored] = [epoch, pass].map(|seconds| samples as f64 / seconds);
            let percent = |rate: f64| 100.0 * rate * multiply_adds(features) / peak;
            println!(
                "  the paper's flow, {features:3} features: trains {trained:8.0} ({:2.0} %), scores {scored:8.0} ({:2.0} %)",
                percent(3.0 * trained),
                percent(scored)
            );
        }
    }
    for features in [2, 30, 450] {
        let rows = simulated_spectra(SAMPLES, features, &mut rng);
        let settings = FitSettings { epochs: Some(1), ..Default::default() };
        let model = settings.fit(rows.slice(s![..20_000, ..]), &Progress::default())?;
        let pass = median_seconds(|| drop(black_box(model.log_p(rows.view()))));
        println!("the default scores {:8.0} with {}", SAMPLES as f64 / pass, model.describe());
    }
    time_a_scan()
}

fn time_a_scan() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let given = std::env::args_os().skip(1).find(|argument| argument != "--bench");
    let cube = given.as_ref().map_or(folder.path().join("sunspot.fits"), PathBuf::from);
    if given.is_none() {
        sunsift::demo::sunspot::Sunspot::simulate(0).write(&cube)?;
    }
    let mut scan = Command::new(env!("CARGO_BIN_EXE_sunsift"));
    scan.arg("scan").arg(&cube).arg("--out").arg(folder.path().join("run"));
    let seconds =
        median_seconds(|| assert!(scan.output().is_ok_and(|output| output.status.success())));
    println!(
        "the whole default scan of {} takes {seconds:.3} s",
        cube.file_name().unwrap_or_default().display()
    );
    Ok(())
}
