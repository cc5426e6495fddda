//! One suite over every way of scoring.

use std::f32::consts::TAU;
use std::ops::Range;

use clap::ValueEnum;
use ndarray::{Array1, Array2, Axis, s};
use sunsift::density::{Density, FitSettings, Method, Preset};
use sunsift::job::Progress;

use crate::noise;

fn every_way() -> impl Iterator<Item = FitSettings> {
    let with_presets = |&method: &Method| {
        let presets = Preset::value_variants().iter().take(if method.is_flow() { 9 } else { 1 });
        presets.map(move |&preset| FitSettings { method, preset, ..Default::default() })
    };
    Method::value_variants().iter().flat_map(with_presets)
}

fn every_density() -> impl Iterator<Item = FitSettings> {
    every_way().filter(|settings| settings.method != Method::Forest)
}

/// A curved ridge in two features; each further one is a noisy copy of the first.
fn ridge(features: usize) -> Array2<f32> {
    let (mut noise, mut rows) = (noise(3), Array2::zeros((4000, features)));
    for mut row in rows.outer_iter_mut() {
        let along = noise();
        for (column, value) in row.iter_mut().enumerate() {
            *value = if column == 1 { 0.5 * along * along } else { along } + 0.2 * noise();
        }
    }
    rows
}

fn fit(settings: FitSettings, rows: &Array2<f32>) -> Box<dyn Density> {
    settings.fit(rows.view(), &Progress::default()).unwrap()
}

#[test]
fn the_density_of_the_standardised_features_integrates_to_one() {
    for (settings, features) in every_density().flat_map(|settings| [(settings, 1), (settings, 2)])
    {
        let density = fit(FitSettings { epochs: Some(15), ..settings }, &ridge(features));
        let (side, step) = (350usize, 0.05);
        let grid = Array2::from_shape_fn((side.pow(features as u32), features), |(point, axis)| {
            (point / side.pow(axis as u32) % side) as f32 * step - 7.0
        });
        let spread = density.tensors().get("whitening.spread", &[features]).unwrap().to_vec();
        let cell: f32 = spread.iter().map(|spread| step / spread).product();
        let total: f64 =
            density.log_p(grid.view()).iter().map(|log_p| f64::from(log_p.exp() * cell)).sum();
        assert!((total - 1.0).abs() < 0.01, "{settings:?} on {features}: {total}");
    }
}

/// Counts with photon noise, of a spectrum that varies in eight ways.
fn counts() -> Array2<f32> {
    let (mut noise, mut rows) = (noise(5), Array2::zeros((4000, 24)));
    for mut row in rows.outer_iter_mut() {
        let ways: [f32; 8] = std::array::from_fn(|_| 0.15 * noise());
        for (column, value) in row.iter_mut().enumerate() {
            let wave = |way: usize| ways[way] * (0.13 * (way * column) as f32).cos();
            let mean = 1000.0 * (0..ways.len()).map(wave).sum::<f32>().exp();
            *value = mean + mean.sqrt() * noise();
        }
    }
    rows
}

#[test]
fn the_default_is_its_flows_on_whitened_roots_times_weights_that_average_one() {
    let (rows, size) = (counts(), 24);
    let density = fit(FitSettings { epochs: Some(3), ..Default::default() }, &rows);
    let (tensors, flows) = (density.tensors(), density.spline_flows());
    let list = |name: &str| tensors.any_shape(name).unwrap().values.clone();
    let [gain, mean, spread] =
        ["gain", "mean", "spread"].map(|part| list(&format!("whitening.{part}")));
    let [ordinary, fence, _] = list("emphasis")[..] else { panic!("not reweighted") };
    let kept = flows[0].features();
    assert!(gain.iter().all(|&gain| gain > 0.0) && ordinary >= 1.0 && kept < size);

    let roots = Array2::from_shape_fn(rows.dim(), |(row, at)| {
        let root = 2.0 * ((1.0 + gain[at] * rows[(row, at)]).sqrt() - 1.0) / gain[at];
        (root - mean[at]) / spread[at]
    });
    let rotation = Array2::from_shape_vec((size, size), list("whitening.rotation")).unwrap();
    let precise = faer::Mat::from_fn(size, size, |row, at| f64::from(rotation[(row, at)]));
    let log_volume = precise.determinant().abs().ln() as f32;
    let white = roots.dot(&rotation);
    let squares = |part: Range<usize>| white.slice(s![.., part]).pow2().sum_axis(Axis(1));
    let normal = |part: Range<usize>| -0.5 * (squares(part.clone()) + part.len() as f32 * TAU.ln());

    let gaussian = normal(0..size) + log_volume;
    let fenced = gaussian.iter().filter(|&&log_p| log_p < fence - 0.01).count();
    assert!((1..20).contains(&fenced), "{fenced} lie beyond the fence");
    let forgiven = squares(1..1 + ordinary as usize).mapv(|square| 0.5 * square.min(16.0));
    let log_weights = forgiven + (gaussian - fence).mapv(|beyond| beyond.min(0.0));
    let mut expected = &log_weights - log_weights.exp().mean().unwrap().ln();
    expected += &(normal(kept..size) + log_volume);
    for flow in flows {
        let log_p = flow.log_p(white.slice(s![.., ..kept]).as_standard_layout().view());
        expected.scaled_add(1.0 / flows.len() as f32, &Array1::from(log_p));
    }
    for (log_p, expected) in density.log_p(rows.view()).iter().zip(expected) {
        assert!((log_p - expected).abs() < 0.01, "{log_p} and {expected}");
    }
}

#[test]
fn it_learns_that_the_hollow_of_a_ridge_is_rare() {
    for settings in every_way().filter(|settings| settings.method.is_flow()) {
        // The paper takes one step an epoch here.
        let epochs = Some(if settings.preset == Preset::Paper { 200 } else { 20 });
        let density = fit(FitSettings { epochs, ..settings }, &ridge(2));
        // A Gaussian would rank these two the other way round.
        let log_p = density.log_p(ndarray::array![[1.8, 1.6], [0.0, 1.4]].view());
        assert!(log_p[0] > log_p[1] + 2.0, "{settings:?}: {log_p:?}");
    }
}

#[test]
fn a_restored_model_and_a_part_of_the_rows_score_the_same() {
    for (settings, features) in
        every_way().flat_map(|settings| [1, 2, 5, 40].map(|n| (settings, n)))
    {
        let rows = ridge(features);
        let density = fit(FitSettings { epochs: Some(2), ..settings }, &rows);
        let whole = density.log_p(rows.view());
        let restored = settings.method.restore(&density.tensors()).unwrap();
        assert_eq!(restored.log_p(rows.slice(s![77..1200, ..])), whole[77..1200], "{settings:?}");
    }
}

#[test]
fn one_seed_gives_one_result_on_any_number_of_threads() {
    let rows = ridge(7);
    for settings in every_way() {
        let on = |threads, seed| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                fit(FitSettings { seed, epochs: Some(3), ..settings }, &rows).log_p(rows.view())
            })
        };
        assert!(on(1, 4) == on(5, 4), "{settings:?}");
        assert_eq!(on(1, 4) == on(1, 5), settings.method == Method::Gaussian, "{settings:?}");
    }
}

#[test]
fn absurd_values_are_the_rarest_and_stay_finite() {
    for settings in every_density() {
        let mut rows = ridge(6);
        rows[(5, 0)] = 3e38;
        rows[(6, 3)] = -1e20;
        let log_p = fit(FitSettings { epochs: Some(5), ..settings }, &rows).log_p(rows.view());
        assert!(log_p.iter().all(|log_p| log_p.is_finite()), "{settings:?}");
        assert!(log_p[7..].iter().all(|&other| other > log_p[5].max(log_p[6])), "{settings:?}");
    }
}

#[test]
fn the_default_finds_an_event_in_a_direction_that_it_sets_aside() {
    let mut rows = ridge(40);
    let density = fit(FitSettings::default(), &rows);
    assert!(density.describe().contains("of 40 directions"), "{}", density.describe());
    rows.index_axis_mut(Axis(0), 0)
        .iter_mut()
        .skip(2)
        .zip([0.6, -0.6].iter().cycle())
        .for_each(|(value, ripple)| *value += ripple);
    let log_p = density.log_p(rows.view());
    assert!(log_p[1..].iter().all(|&other| other > log_p[0]));
}

#[test]
fn an_ensemble_is_the_mean_of_members_that_differ() {
    let rows = ridge(8);
    for method in [Method::Spline, Method::Matching] {
        let settings =
            FitSettings { method, members: Some(2), epochs: Some(2), ..Default::default() };
        let density = fit(settings, &rows);
        let [first, second] = &density.log_p_by_member(rows.view())[..] else { panic!("not two") };
        assert_ne!(first, second);
        for ((whole, first), second) in density.log_p(rows.view()).iter().zip(first).zip(second) {
            assert!((whole - 0.5 * (first + second)).abs() < 1e-3, "{method:?}");
        }
    }
}

#[test]
fn no_epochs_and_no_members_count_as_one() {
    let rows = ridge(2);
    let [none, one] = [0, 1].map(|count| {
        let (epochs, members) = (Some(count), Some(count));
        fit(FitSettings { epochs, members, ..Default::default() }, &rows).tensors()
    });
    assert!(none == one);
}

#[test]
fn the_gaussian_is_that_of_the_sample_s_correlation() {
    let rows = ridge(3).select(Axis(1), &[0, 2]);
    let z = (&rows - &rows.mean_axis(Axis(0)).unwrap()) / rows.std_axis(Axis(0), 0.0);
    let r = z.column(0).dot(&z.column(1)) / z.nrows() as f32;
    let density = fit(FitSettings { method: Method::Gaussian, ..Default::default() }, &rows);
    for (log_p, z) in density.log_p(rows.view()).iter().zip(z.outer_iter()) {
        let distance = (z[0] * z[0] - 2.0 * r * z[0] * z[1] + z[1] * z[1]) / (1.0 - r * r);
        let expected = -0.5 * (distance + (1.0 - r * r).ln()) - TAU.ln();
        assert!((log_p - expected).abs() < 0.01, "{log_p} and {expected}");
    }
}

#[test]
fn the_forest_scores_as_scikit_learn_s_does() {
    let point = |(row, column): (usize, usize)| {
        let along = (row as f32 * 0.618_034).fract();
        [along.powi(3), (7.0 * along).sin() + 0.1 * (row % 7) as f32, 4.0, (row % 3) as f32][column]
    };
    let rows = Array2::from_shape_fn((1000, 4), point);
    let probes =
        ndarray::array![[0.02, 1.2, 4.0, 1.0], [0.9, 0.9, 4.0, 0.0], [3.0, -3.0, 9.0, 5.0]];
    let mut mean = [0.0; 3];
    for seed in 0..20 {
        let forest = fit(FitSettings { method: Method::Forest, seed, ..Default::default() }, &rows);
        let scores = forest.log_p(probes.view());
        mean.iter_mut().zip(scores).for_each(|(mean, score)| *mean += score / 20.0);
    }
    // `IsolationForest().score_samples`, over 60 seeds. One of its seeds is off by about 0.01.
    for (ours, theirs) in mean.iter().zip([-0.4704, -0.6099, -0.6932]) {
        assert!((ours - theirs).abs() < 0.008, "{mean:?}");
    }
}

#[test]
fn faint_events_stand_out_from_the_photon_noise_of_bright_pixels() {
    let mut noise = noise(8);
    let mut rows = Array2::zeros((6000, 24));
    for (index, mut row) in rows.outer_iter_mut().enumerate() {
        let level = if index < 5 { 30.0 } else { 100.0 * (1.2 * noise()).exp() };
        for (column, value) in row.iter_mut().enumerate() {
            let counts = level + if index < 5 && column / 4 == index { 80.0 } else { 0.0 };
            *value = counts + counts.sqrt() * noise();
        }
    }
    let found = |method| {
        let log_p = fit(FitSettings { method, ..Default::default() }, &rows).log_p(rows.view());
        let rank = |event: &f32| log_p.iter().filter(|&other| other < event).count();
        log_p[..5].iter().filter(|event| rank(event) < 30).count()
    };
    assert_eq!([Method::Spline, Method::Gaussian].map(found), [5, 0]);
}

#[test]
fn a_small_dark_patch_of_ordinary_shape_stays_rare() {
    for factor in [0.1, 0.5] {
        let mut cube = crate::small_cube();
        cube.slice_mut(s![.., 5, 3..11]).mapv_inplace(|value| factor * value);
        let rows = cube.to_shape((14, 31 * 43)).unwrap().t().as_standard_layout().into_owned();
        let log_p = fit(FitSettings::default(), &rows).log_p(rows.view());
        let rank = |dark: &f32| log_p.iter().filter(|&other| other < dark).count();
        let ranks = Vec::from_iter(log_p[5 * 43..][3..11].iter().map(rank));
        assert!(ranks.iter().all(|&rank| rank < 133), "{factor}: {ranks:?}");
    }
}

#[test]
fn wide_spectra_are_scored_by_their_leading_components_with_fewer_pixels_than_wavelengths() {
    let (desk, mut noise) = (crate::Desk::new(), crate::noise(5));
    let levels =
        Array2::from_shape_simple_fn((33, 36), || (1000.0 + 50.0 * noise(), 0.001 * noise()));
    let cube = ndarray::Array3::from_shape_fn((33, 36, 1500), |(y, x, at)| {
        let line = |centre: f32| (-0.5 * ((at as f32 / 1500.0 - centre) / 0.02).powi(2)).exp();
        let second = if (y, x) == (crate::ODD.y, crate::ODD.x) { 0.15 * line(0.8) } else { 0.0 };
        let counts = levels[(y, x)].0 * (1.0 - 0.6 * line(0.4 + levels[(y, x)].1) - second);
        counts + 0.3 * counts.sqrt() * noise()
    });
    desk.write_npy("cube.npy", cube.view().into_dyn());
    for method in ["spline", "gaussian"] {
        desk.run(&format!("scan cube.npy --axes y,x,wav --method {method} --out run"));
        assert_eq!(desk.rarest(), crate::ODD, "{method}");
        assert!(desk.bytes("run/model.safetensors").len() < 4 * 1500 * 1500 / 2);
        desk.run("scan cube.npy --axes y,x,wav --model run/model.safetensors --out again");
        assert_eq!(desk.bytes("again/logp.fits"), desk.bytes("run/logp.fits"));
    }
}
