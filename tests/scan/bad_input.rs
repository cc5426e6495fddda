//! Each flaw gives the right result or a message that names it.

use ndarray::{Array3, Axis, s};
use proptest::prelude::*;
use sunsift::data::{self, OpenOptions};
use sunsift::rare::{Model, Run};

use crate::support::{Desk, assert_has, seeded};
use crate::{ODD, small_cube};

fn desk_with(flaw: impl FnOnce(&mut Array3<f32>)) -> Desk {
    let (desk, mut cube) = (Desk::new(), small_cube());
    flaw(&mut cube);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk
}

#[test]
fn constant_and_duplicated_wavelengths_still_give_the_odd_pixel() {
    let desk = desk_with(|cube| {
        cube.index_axis_mut(Axis(0), 0).fill(7.0);
        let copy = cube.index_axis(Axis(0), 2).to_owned();
        cube.index_axis_mut(Axis(0), 1).assign(&copy);
    });
    for preset in ["default", "paper --epochs 150"] {
        desk.run(&format!("scan cube.npy --axes wav,y,x --out run --preset {preset}"));
        assert!(desk.map().iter().all(|log_p| log_p.is_finite()));
        assert_eq!(desk.rarest(), ODD, "{preset}");
    }
}

#[test]
fn missing_wavelengths_are_dropped_before_pixels_are() {
    let desk = desk_with(|cube| {
        cube.slice_mut(s![..2, .., ..]).fill(f32::NAN);
        cube.slice_mut(s![2, 3.., ..]).fill(f32::NAN);
        for (x, value) in [(1, f32::NAN), (2, f32::INFINITY), (3, f32::NEG_INFINITY)] {
            cube.slice_mut(s![5..12, 0, x]).fill(value);
        }
    });
    let summary = desk.run("scan cube.npy --axes wav,y,x --out run");
    for count in [
        "2 wavelengths are missing everywhere",
        "1 wavelength is missing in most",
        "3 pixels have too many missing",
    ] {
        assert_has(&summary, count);
    }
    let map = desk.map();
    let unscored: Vec<_> = map
        .iter()
        .enumerate()
        .filter(|(_, log_p)| log_p.is_nan())
        .map(|(index, _)| index)
        .collect();
    assert_eq!((unscored, desk.rarest()), (vec![1, 2, 3], ODD));
}

#[test]
fn the_unit_of_the_data_does_not_matter() {
    for unit in [1e-25, 1e25] {
        let desk = desk_with(|cube| *cube *= unit);
        desk.run("scan cube.npy --out run");
        assert_eq!(desk.rarest(), ODD);
    }
}

#[test]
fn data_with_nothing_to_learn_from_are_refused() {
    let scan = "scan cube.npy --axes wav,y,x --out run";
    desk_with(|cube| cube.fill(f32::NAN)).refuses(scan, "every value is missing");
    desk_with(|cube| cube.fill(3.0)).refuses(scan, "constant");
    desk_with(|cube| *cube = cube.slice(s![.., ..5, ..6]).to_owned())
        .refuses(scan, "too few pixels: 30");
    desk_with(|cube| cube.slice_mut(s![.., 1.., ..]).fill(f32::NAN))
        .refuses(scan, "1290 of 1333 pixels have missing");
}

#[test]
fn options_that_do_not_fit_the_cube_are_refused() {
    let desk = Desk::with_cube();
    desk.write("short.txt", "1\n2\n3\n");
    desk.write("flat.txt", "6301\n".repeat(14));
    for (options, cause) in [
        ("--axes y,x", "14 × 31 × 43"),
        ("--range 6300..6301", "indices, not Å"),
        ("--stokes V", "no Stokes axis"),
        ("--channels 171", "no channels to choose from"),
        ("--features window:5", "longer than"),
        ("--features power", "need 8 frames"),
        ("--features patch:33", "doesn't fit"),
        ("--wavelengths short.txt", "there are 3"),
        ("--wavelengths flat.txt", "constant"),
        ("--variable spectra", "no array `spectra`"),
    ] {
        desk.refuses(&format!("scan cube.npy --out run {options}"), cause);
    }
}

#[test]
fn wrong_and_cut_off_files_are_named() {
    let desk = Desk::new();
    desk.write("empty.npy", "");
    desk.write("page.fits", "<html>Not found</html>");
    for (file, cause) in
        [("empty.npy", "is empty"), ("page.fits", "not a"), ("absent.npy", "absent.npy")]
    {
        desk.refuses(&format!("scan {file} --out run"), cause);
    }
    for file in ["spot.fits", "spot.npz", "spot.npy"] {
        desk.run(&format!("demo sunspot --out {file}"));
        let whole = std::fs::read(desk.path(file)).unwrap();
        for length in [9, 70, 2880, 2900, 6000, whole.len() / 2, whole.len() - 3000] {
            desk.write("cut", &whole[..length]);
            desk.refuses("scan cut --out run", "cut off");
        }
    }
    let mut damaged = std::fs::read(desk.path("spot.npz")).unwrap();
    damaged[500_000..500_400].fill(0);
    desk.write("damaged.npz", damaged);
    desk.refuses("scan damaged.npz --out run", "damaged (");
    assert!(!desk.path("run").exists());
}

#[test]
fn a_damaged_model_is_refused_or_still_scores() {
    let desk = Desk::with_cube();
    let models = ["spline", "matching", "gaussian", "forest"].map(|method| {
        desk.run(&format!("scan cube.npy --method {method} --members 2 --epochs 1 --out run"));
        std::fs::read(desk.path("run/model.safetensors")).unwrap()
    });
    let cube = data::open(&[desk.path("cube.npy")], &OpenOptions::default()).unwrap();
    let (cube, settings) = (std::sync::Arc::new(cube), desk.with_model("damaged"));
    proptest!(seeded(300), |(model in 0..4usize, share in 0.0..1.0f32, byte in prop::sample::select(&b"0129-[]\"\x7e\xff"[..]))| {
        let whole = &models[model];
        // Most often in the header, which comes first.
        let (mut bytes, place) = (whole.clone(), (share.powi(3) * whole.len() as f32) as usize);
        bytes[place] = byte;
        desk.write("damaged", &bytes);
        match Run::scan_in_passing(cube.clone(), settings.clone(), Default::default(), &Default::default()) {
            Ok(run) => prop_assert_eq!(run.scan.map.scored(), 31 * 43),
            Err(error) => prop_assert!(error.to_string().contains("damaged"), "{}", error),
        }
        desk.write("damaged", &whole[..place]);
        prop_assert!(Model::read(&desk.path("damaged")).is_err());
    });
}
