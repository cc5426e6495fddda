//! Real observations, against values that astropy, scipy and h5py give.

use std::path::PathBuf;

use ndarray::s;
use sunsift::data::{self, Cube, OpenOptions, Pixel, saturation};

use crate::support::{Desk, assert_near, test_data};
use crate::{assert_notes, frame, open, open_variable, utc};

fn solar(name: &str) -> Option<PathBuf> {
    Some(test_data()?.join("data/solar").join(name))
}

fn case(name: &str) -> Option<PathBuf> {
    Some(test_data()?.join("data/cases").join(name))
}

fn saturated(cube: &Cube, t: usize, channel: usize) -> usize {
    cube.plane(t, channel, 0).unwrap().iter().filter_map(|&it| saturation::lower_bound(it)).count()
}

#[test]
fn folders_of_frames_are_series_with_their_channels() {
    let Some(data) = test_data() else { return };
    for (name, axes, channels, start) in [
        ("solar/eit", "t 11 × y 128 × x 128", "195 Å", "2004-03-01T00:00:10Z"),
        ("solar/xrt", "channel 2 × y 384 × x 384", "Be_thin, Ti_poly", "2011-01-28T01:31:55Z"),
        (
            "solar/hmi",
            "channel 3 × y 377 × x 744",
            "Br, continuum, magnetogram",
            "2011-02-15T01:58:12Z",
        ),
        ("cases/hmi_nan", "t 16 × y 60 × x 50", "6173 Å", "2024-06-27T23:58:46Z"),
        ("cases/suvi", "t 16 × y 60 × x 50", "195 Å", "2019-04-03T09:32:00Z"),
    ] {
        let cube = open(data.join("data").join(name));
        assert_eq!(
            [cube.axes_text(), cube.channel_names.join(", "), utc(&cube, 0, 0)],
            [axes, channels, start]
        );
    }
    assert_eq!(open_variable(data.join("data/solar/eit"), "171").extent().frames, 2);
    let found = data::choices(&[data.join("data/cases/eui_short")]).unwrap().observations;
    assert_eq!(Vec::from_iter(found.iter().map(|found| found.paths.len())), [6, 6]);
}

#[test]
fn made_cubes_under_real_headers_have_their_event_at_its_place() {
    let Some(folder) = case("") else { return };
    for (name, window, wavelengths) in [
        ("visp", None, "4999.600 to 5001.900 Å"),
        ("spice_ras.fits", Some("70.51".into()), "702.279 to 704.519 Å"),
        ("phi_stokes.fits", None, "6173.259 to 6173.695 Å"),
        ("linear_angstroms.fits", None, "6301.000 to 6301.460 Å"),
        ("fill.nc", None, "6301.000 to 6301.460 Å"),
        ("matlab73.mat", None, "6301.000 to 6301.460 Å"),
    ] {
        let options = OpenOptions { variable: window, ..Default::default() };
        let cube = crate::open_with(&[folder.join(name)], &options);
        assert_eq!(cube.wavelengths.to_string(), wavelengths);
        let (desk, choice) =
            (Desk::new(), if options.variable.is_some() { " --variable 0" } else { "" });
        desk.run(&format!("scan $DATA/data/cases/{name}{choice} --method gaussian --out run"));
        let Pixel { x, y, .. } = crate::support::pixel_of(&desk.rows("run/events.csv")[0]);
        assert!(x.abs_diff(31) <= 1 && y.abs_diff(17) <= 1, "{name}: {x}, {y}");
    }
    let spice = open_variable(folder.join("spice_ras.fits"), "76.65");
    assert_eq!(utc(&spice, 0, 0), "2020-06-02T08:47:10Z");
}

#[test]
fn prepared_aia_frames_and_xrt_keep_their_saturation() {
    let Some(data) = test_data() else { return };
    let cube = open(data.join("data/solar/aia/AIA20211028_153506_0131_cutout.fits"));
    // The pile at the top of its histogram.
    assert!((10_000..11_500).contains(&saturated(&cube, 0, 0)), "{}", saturated(&cube, 0, 0));
    let name = "aia.lev1_euv_12s.2012-07-19T074013Z.193.image.fits";
    let [raw, per_second] = ["solar/aia/20120719_flare/aia193", "cases/aia_per_second"]
        .map(|folder| saturated(&open(data.join("data").join(folder).join(name)), 0, 0));
    // The second is a smaller cutout.
    assert!((raw * 9 / 10..=raw).contains(&per_second) && raw > 2000, "{raw}, {per_second}");
    // xrt_prep's own count.
    assert_eq!(saturated(&open_variable(data.join("data/solar/xrt"), "Be_thin"), 0, 0), 417);
}

#[test]
fn a_thinned_raster_with_its_true_scale_is_centred_on_its_pointing() {
    let Some(folder) = solar("iris/20170502_si_iv") else { return };
    let (variable, pixel_size) = (Some("1".to_owned()), "2,1.66".parse().ok());
    let cube =
        crate::open_with(&[folder], &OpenOptions { variable, pixel_size, ..Default::default() });
    assert_near(cube.sky.unwrap().place(Pixel { t: 0, y: 38, x: 0 })[1], -107.11, 0.01);
}

#[test]
fn joined_eis_windows_show_the_same_scene() {
    let Some(folder) = solar("hinode_eis") else { return };
    let values =
        frame(&open_variable(folder, "Fe XII 192+Fe XIV 270"), 0).mapv(|it| f64::from(it.max(0.0)));
    let [a, b] = [0..24, 24..48].map(|window| {
        let image = values.slice(s![0, window, 20.., ..]).sum_axis(ndarray::Axis(0));
        (&image - image.mean().unwrap()) / image.std(0.0)
    });
    assert!((a * b).mean().unwrap() > 0.85);
}

#[test]
fn the_fiss_raster() {
    let Some(folder) = solar("fiss") else { return };
    let cube = open(folder);
    assert_eq!(cube.axes_text(), "y 130 × x 256 × wav 512");
    assert_near(cube.spectra(Pixel { t: 0, y: 40, x: 100 }).unwrap()[[0, 200]], 4989.821, 0.01);
}

#[test]
fn the_aia_flare() {
    let Some(folder) = solar("aia/20120719_flare") else { return };
    let cube = open(folder);
    assert_eq!(cube.axes_text(), "t 26 × channel 2 × y 501 × x 371");
    let counts = cube.plane(0, 0, 0).unwrap() * 0.828_514;
    for (x, expected) in [107.0, 131.0, 174.0, 219.0].into_iter().enumerate() {
        assert_near(counts[[0, x]], expected, 1e-3);
    }
    assert_near(counts[[250, 185]], 694.0, 1e-3);
    assert_eq!(utc(&cube, 25, 0), "2012-07-19T07:45:12Z");
    assert_notes(&cube, "Saturated pixels of 193 Å are only lower bounds in 17 of 26 frames");
}

#[test]
fn the_eui_frame() {
    let Some(folder) = solar("eui") else { return };
    let values = frame(&open(folder), 0);
    assert_near(values[[0, 0, 1536, 1520]], 325.804, 1e-3);
    assert_near(values.fold(0.0, |top: f32, &value| top.max(value)), 9001.366, 1e-2);
}

#[test]
fn the_hinode_slit() {
    let Some(folder) = solar("hinode_sp") else { return };
    let cube = open(folder);
    let values = frame(&cube, 0).mapv(f64::from);
    assert_near(values.slice(s![0, .., .., 0]).mean().unwrap(), 54_049.82, 0.01);
    assert_eq!(values.slice(s![0, ..4, 500, 0]).to_vec(), [56_356.0, 55_950.0, 56_322.0, 55_778.0]);
    assert_eq!(values.slice(s![3, .., .., 0]).fold(0.0, |low: f64, &v| low.min(v)), -3745.0);
    assert_near(cube.wavelengths.values[29], 6301.509, 1e-3);
}

#[test]
fn the_slit_jaw_series() {
    let Some(folder) = solar("iris/20211001_slit_jaw") else { return };
    let cube = open(folder);
    assert_eq!(frame(&cube, 0)[[0, 0, 274, 277]], 4.25);
    let values = (0..20).flat_map(|t| frame(&cube, t));
    assert_eq!(values.reduce(f32::max), Some(5522.75));
}

#[test]
fn no_iris_window_keeps_fill_or_loses_most_spectra() {
    let Some(folder) = solar("iris") else { return };
    for name in
        ["20140329_full_resolution", "20140329_repeats", "20170502_si_iv", "20210905_sit_and_stare"]
    {
        let windows = data::choices(&[folder.join(name)]).unwrap().windows;
        assert!(windows.len() >= 3);
        for window in windows {
            let cube = open_variable(folder.join(name), &window.name);
            let values = frame(&cube, 0);
            // A few lone samples are far below zero in the archive's data; fill comes in rows.
            let all = cube.variable.array.read_all().unwrap();
            let low = all.iter().filter(|&&value| value < -50.0).count();
            assert!(low < 20, "{name} {}: {low}", window.name);
            let present: Vec<_> = (values.lanes(ndarray::Axis(1)).into_iter())
                .map(|spectrum| spectrum.iter().filter(|value| !value.is_nan()).count())
                .collect();
            let whole = present.iter().filter(|&count| Some(count) == present.iter().max()).count();
            assert!(
                2 * whole > present.len(),
                "{name} {}: {whole} of {}",
                window.name,
                present.len()
            );
        }
    }
}

#[test]
fn the_eis_pair_and_the_ibis_cube() {
    let Some(folder) = solar("") else { return };
    let cube = open_variable(folder.join("hinode_eis"), "192.410");
    assert_eq!(cube.axes_text(), "wav 24 × y 120 × x 25");
    assert_eq!(frame(&cube, 0)[[0, 0, 0, 0]], 4.276_255);
    assert_near(cube.wavelengths.values[0], 192.140_128_57, 1e-7);
    assert_eq!(utc(&cube, 0, 0), "2021-03-06T06:49:23Z");
    let cube = open(folder.join("ibis"));
    assert_eq!(cube.axes_text(), "wav 27 × y 60 × x 50");
    assert_near(cube.wavelengths.values[0], 8540.944, 1e-3);
}

#[test]
fn every_file_opens_asks_for_one_choice_or_has_no_image() {
    let Some(folder) = solar("") else { return };
    let files = walkdir::WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path());
    let is_text =
        |path: &PathBuf| path.extension().is_some_and(|end| end == "txt" || end == "header");
    for path in files.filter(|path| path.is_file() && !is_text(path)) {
        if let Err(error) = data::open(&[path], &OpenOptions::default()) {
            let message = sunsift::cli::advice::error_text(&error);
            let answers = ["--variable", "--axes", "holds no image", "`_c` file"];
            assert!(answers.iter().any(|answer| message.contains(answer)), "{message}");
        }
    }
    Desk::new().refuses("info $DATA/data/solar/formats/npy/win64python2.npy", "holds no image");
}
