//! What a file leaves unsaid is worked out rightly, or the user is told what was assumed.

use ndarray::{Array1, Array4, ArrayViewD, s};
use sunsift::data::Cube;

use crate::formats::small_cube;
use crate::support::{Desk, assert_has, npy};
use crate::writers::{Fits, npz};
use crate::{assert_notes, open};

fn with_list(values: ArrayViewD<f32>, name: &str, list: impl Iterator<Item = f64>) -> Cube {
    let (desk, list) = (Desk::new(), Array1::from_iter(list));
    desk.write("a.npz", npz(&[("data", npy(values)), (name, npy(list.view().into_dyn()))], false));
    open(desk.path("a.npz"))
}

#[test]
fn a_list_is_in_its_named_unit_or_the_only_likely_one() {
    let listed = |name, per_angstrom: f64| {
        let list = (0..7).map(|step| (6301.0 + 0.5 * f64::from(step)) * per_angstrom);
        with_list(small_cube().view().into_dyn(), name, list)
    };
    for (name, per_angstrom) in [("wav", 1.0), ("wav", 1e-10), ("wl", 1e-8), ("wave_nm", 0.1)] {
        assert_eq!(listed(name, per_angstrom).wavelengths.to_string(), "6301.000 to 6304.000 Å");
    }
    assert_notes(&listed("wav", 1e-10), "too small for Å, so they are taken as m.");
    assert_notes(&listed("wav", 0.1), "name no unit, and are taken as Å");
    assert!(!listed("wavenumber", 1.0).wavelengths.in_angstrom);

    let desk = Desk::new();
    desk.write_npy("a.npy", small_cube().view().into_dyn());
    desk.write("w.txt", "6.301e-7 6.302e-7 6.303e-7 6.304e-7 6.305e-7 6.306e-7 6.307e-7");
    assert_has(&desk.run("info a.npy --wavelengths w.txt"), "6301.000 to 6307.000 Å");
}

#[test]
fn offsets_are_never_called_wavelengths() {
    let desk = Desk::new();
    desk.write_npy("a.npy", small_cube().view().into_dyn());
    desk.write("w.txt", "mÅ\n-300\n-200\n-100\n0\n100\n200\n300");
    assert_has(&desk.run("info a.npy --wavelengths w.txt"), "offset -0.300 to 0.300 Å");
    assert_has(
        &desk.run("info a.npy --dispersion 0.1 --json"),
        "\"wavelengths_are_offsets\": true",
    );
    let summary = desk.run("scan a.npy --dispersion 0.1 --range 0.2..0.6 --epochs 1 --out run");
    assert_has(&summary, "holds offsets");
    assert_has(&desk.run("methods run"), "(offset 0.200 to 0.600 Å)");
    desk.run("figure run --out a.svg");
    assert_has(&desk.read("a.svg"), "Wavelength offset");
}

#[test]
fn a_bare_axis_is_time_if_its_times_are_listed_and_else_a_stated_guess() {
    let (desk, values) = (Desk::new(), small_cube());
    let timed = with_list(values.view().into_dyn(), "time", (0..7).map(f64::from));
    assert_eq!(timed.axes_text(), "t 7 × y 19 × x 23");
    // A raster has a time for each column.
    let raster = with_list(values.view().into_dyn(), "time", (0..23).map(f64::from));
    assert_eq!(raster.axes_text(), "wav 7 × y 19 × x 23");

    desk.write("a.fits", Fits::default().floats(values.view(), "CTYPE1='X'; CTYPE2='Y'").0);
    desk.write_npy("b.npy", values.view().permuted_axes([1, 2, 0]).into_dyn());
    for (name, advice) in [("a.fits", "t,y,x"), ("b.npy", "y,x,t")] {
        let summary = desk.run(&format!("scan {name} --epochs 1 --out run-{name}"));
        assert_has(&summary, &format!("taken as wavelength. For time, give --axes {advice}."));
    }
}

#[test]
fn a_length_of_four_is_stokes_only_if_the_values_can_be() {
    let (desk, cube) = (Desk::new(), small_cube());
    let mut values = Array4::from_shape_fn((4, 7, 19, 23), |(_, w, y, x)| cube[[w, y, x]]);
    desk.write_npy("frames.npy", values.view().into_dyn());
    desk.refuses("info frames.npy", "--axes t,wav,y,x or --axes stokes,wav,y,x");
    let listed = with_list(values.view().into_dyn(), "wav", (6301..6308).map(f64::from));
    assert_eq!(listed.axes_text(), "t 4 × wav 7 × y 19 × x 23");
    assert_notes(&listed, "For channels, give --axes channel,wav,y,x.");

    values.slice_mut(s![1.., .., .., ..]).mapv_inplace(|value| 0.01 * (value - 120.0));
    desk.write_npy("stokes.npy", values.view().into_dyn());
    let stokes = open(desk.path("stokes.npy"));
    assert_eq!(stokes.axes_text(), "stokes 4 × wav 7 × y 19 × x 23");
    assert_notes(&stokes, "taken as Stokes I, Q, U and V. For time, give --axes t,wav,y,x.");
}
