//! The Inspectorch paper's sunspot, and Inspectorch's own results on it.

use ndarray::{Array2, Axis};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sunsift::data::{self, OpenOptions, Wavelengths};
use sunsift::density::{Density, FitSettings, MatchingDensity, Method, Preset};
use sunsift::job::Progress;

use crate::support::{Desk, pixel_of, test_data};

const CUBE: &str = "$DATA/data/hinode/hinode_data.npz";

#[test]
fn inspectorch_s_model_gives_inspectorch_s_map() {
    let Some(data) = test_data() else { return };
    let desk = Desk::new();
    desk.run(&format!("scan {CUBE} --model $DATA/reference/inspectorch_hinode.pth --out run"));
    let reference =
        desk.array(data.join("reference/inspectorch_hinode_logp.npy").to_str().unwrap());
    let map = desk.map();
    assert_eq!(map.len(), reference.len());
    let differences: Vec<_> =
        map.iter().zip(&reference).map(|(ours, theirs)| (ours - theirs).abs()).collect();
    println!("largest difference: {}", differences.iter().copied().fold(0.0, f32::max));
    assert!(differences.iter().all(|&difference| difference < 0.01));
    desk.refuses(
        &format!(
            "scan {CUBE} --range 6301..6302 --model $DATA/reference/inspectorch_hinode.pth --out no"
        ),
        "takes 30 features",
    );
}

#[test]
fn the_rarest_pixels_are_red_shifted_and_ring_the_spot() {
    let Some(data) = test_data() else { return };
    let desk = Desk::new();
    desk.run(&format!("scan {CUBE} --views pixel --tail 0.1% --out run"));
    let cube =
        data::open(&[data.join("data/hinode/hinode_data.npz")], &OpenOptions::default()).unwrap();
    let continuum: Array2<f32> = cube.plane(0, 0, 0).unwrap();
    let umbra: Vec<_> = continuum
        .indexed_iter()
        .filter(|(_, value)| **value < 70.0)
        .map(|(place, _)| place)
        .collect();
    let [y, x] = [0, 1].map(|axis| {
        umbra.iter().map(|&(y, x)| [y, x][axis] as f32).sum::<f32>() / umbra.len() as f32
    });
    let wing = |km_s: f64| cube.wavelengths.nearest(Wavelengths::shifted(6301.5, km_s));
    let mut rare = desk.rows("run/rare.csv");
    rare.retain(|row| row["spike"] == "0");
    let as_in_paper = rare.iter().map(pixel_of).filter(|&pixel| {
        let spectrum = cube.spectra(pixel).unwrap().remove_axis(Axis(0));
        let from_centre = (pixel.x as f32 - x).hypot(pixel.y as f32 - y);
        spectrum[wing(14.0)] < 0.95 * spectrum[wing(-14.0)] && (35.0..105.0).contains(&from_centre)
    });
    assert!(rare.len() == 87 && as_in_paper.count() >= 75);
    assert!(desk.events().iter().filter(|it| it["standing"] == "beyond chance").count() >= 10);
}

#[test]
fn one_wavelength_two_wavelengths_and_patches_scan() {
    let Some(_) = test_data() else { return };
    let desk = Desk::new();
    for (options, model, unscored) in [
        ("--range 6301..6301.04", "1 feature", 0),
        ("--range 6301..6301.04 --range 6301.47..6301.51", "2 features", 0),
        ("--features patch:5", "of 25 directions", 342 * 254 - 338 * 250),
    ] {
        crate::support::assert_has(
            &desk.run(&format!("scan {CUBE} --members 1 --out run {options}")),
            model,
        );
        assert_eq!(desk.map().iter().filter(|log_p| !log_p.is_finite()).count(), unscored);
    }
}

/// A row per pixel, and the width of the map.
fn spectra(data: &std::path::Path) -> (Array2<f32>, usize) {
    let cube =
        data::open(&[data.join("data/hinode/hinode_data.npz")], &OpenOptions::default()).unwrap();
    let planes = Vec::from_iter((0..30).map(|wavelength| cube.plane(0, 0, wavelength).unwrap()));
    let width = planes[0].ncols();
    let value = |(pixel, index): (usize, usize)| planes[index][(pixel / width, pixel % width)];
    (Array2::from_shape_fn((planes[0].len(), 30), value), width)
}

/// In nats per spectrum, in counts, on every tenth band of six rows. The counts are whole numbers,
/// so uniform noise fills the gaps between them.
#[test]
fn with_nothing_set_aside_the_flows_fit_held_out_rows_well() {
    let Some(data) = test_data() else { return };
    let (mut rows, width) = spectra(&data);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    rows.mapv_inplace(|counts| counts + rng.random_range(-0.5..0.5));
    let (held_out, trained): (Vec<_>, Vec<_>) =
        (0..rows.nrows()).partition(|pixel| pixel / width / 6 % 10 == 9);
    let [held_out, trained] = [held_out, trained].map(|pixels| rows.select(Axis(0), &pixels));
    let per_count = trained.std_axis(Axis(0), 0.0).ln().sum();
    for (method, limit) in
        [(Method::Gaussian, 62.5), (Method::Spline, 57.6), (Method::Matching, 58.0)]
    {
        let settings = FitSettings { method, preset: Preset::Full, ..Default::default() };
        let density = settings.fit(trained.view(), &Progress::default()).unwrap();
        let loss =
            per_count - ndarray::Array1::from(density.log_p(held_out.view())).mean().unwrap();
        println!("{method:?}: {loss:.2}");
        assert!((56.0..limit).contains(&loss), "{method:?}: {loss}");
    }
}

#[test]
fn flow_matching_has_the_tail_of_a_much_finer_solver() {
    let Some(data) = test_data() else { return };
    let (rows, _) = spectra(&data);
    let settings = FitSettings { method: Method::Matching, ..Default::default() };
    let usual = settings.fit(rows.view(), &Progress::default()).unwrap();
    let fine = MatchingDensity::from_tensors(&usual.tensors()).unwrap().with_steps(64);
    let [usual, fine] = [usual.log_p(rows.view()), fine.log_p(rows.view())].map(|log_p| {
        let mut pixels = Vec::from_iter(0..log_p.len());
        pixels.sort_by(|&a, &b| log_p[a].total_cmp(&log_p[b]));
        pixels.truncate(log_p.len().div_ceil(1000));
        (pixels, log_p)
    });
    assert_ne!(usual.1, fine.1);
    let shared = usual.0.iter().filter(|pixel| fine.0.contains(pixel)).count();
    println!("{shared} of {} pixels are shared", fine.0.len());
    assert!(shared * 100 >= 95 * fine.0.len());
}
