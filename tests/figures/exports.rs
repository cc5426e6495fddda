//! Spectra, masks and regions, read back and compared with the input and the run's tables.

use ndarray::Axis;
use sunsift::data::{self, Cube, Pixel};

use crate::AWKWARD;
use crate::support::{Desk, assert_has, pixel_of, test_data};

fn pixels(desk: &Desk, file: &str) -> Vec<Pixel> {
    let [t, y, x] =
        ["t", "y", "x"].map(|axis| desk.named_array(file, axis).mapv(|index| index as usize));
    (0..t.len()).map(|row| Pixel { t: t[row], y: y[row], x: x[row] }).collect()
}

fn open(desk: &Desk, file: &str) -> Cube {
    data::open(&[desk.path(file)], &Default::default()).unwrap()
}

fn npz_texts(desk: &Desk, file: &str, name: &str) -> Vec<String> {
    let mut archive = zip::ZipArchive::new(std::fs::File::open(desk.path(file)).unwrap()).unwrap();
    npyz::NpyFile::new(archive.by_name(&format!("{name}.npy")).unwrap())
        .unwrap()
        .into_vec()
        .unwrap()
}

#[test]
fn spectra_equal_the_inputs_and_controls_follow_the_tail() {
    let desk = Desk::with_sunspot();
    let (cube, rare) = (open(&desk, "cube.fits"), desk.rows("run/rare.csv"));
    let tail: Vec<_> = rare.iter().map(pixel_of).collect();
    for file in ["a.fits", "a.npz"] {
        desk.run(&format!("export run --control 7 --out {file}"));
        let (pixels, spectra) = (pixels(&desk, file), desk.named_array(file, "spectra"));
        assert_eq!(pixels[..tail.len()], tail);
        assert_eq!(pixels.iter().filter(|pixel| !tail.contains(pixel)).count(), 7);
        for (&pixel, spectra) in pixels.iter().zip(spectra.outer_iter()) {
            assert_eq!(spectra, cube.spectra(pixel).unwrap().into_dyn());
        }
        assert_eq!(desk.named_array(file, "logp")[0].to_string(), rare[0]["logp"]);
        assert_eq!(desk.named_array(file, "wavelengths")[3], cube.wavelengths.values[3] as f32);
    }
    assert_eq!(desk.named_array("a.fits", "control").sum(), 7.0);
    assert_eq!(pixels(&desk, "a.fits"), pixels(&desk, "a.npz"));
}

#[test]
fn a_series_brings_light_curves_and_a_mask_on_its_grid() {
    let desk = Desk::with_series("window:5");
    desk.run("export run --family 2 --out a.npz");
    desk.run("export run --family 2 --mask --out mask.fits");
    let mut family = desk.rows("run/rare.csv");
    family.retain(|row| row["family"] == "2");
    let (pixels, mask) = (pixels(&desk, "a.npz"), desk.array("mask.fits"));
    assert_eq!(pixels, family.iter().map(pixel_of).collect::<Vec<_>>());
    assert_eq!(mask.sum() as usize, pixels.len());
    assert!(pixels.iter().all(|pixel| mask[[pixel.t, pixel.y, pixel.x]] == 1.0));
    let expected = open(&desk, "cube.fits").spectra(Pixel { t: 3, ..pixels[0] }).unwrap();
    assert_eq!(
        desk.named_array("a.npz", "series").index_axis(Axis(0), 0).index_axis(Axis(0), 3),
        expected.into_dyn()
    );
}

#[test]
fn marked_events_keep_their_notes_as_text() {
    let desk = Desk::with_sunspot();
    desk.refuses("export run --marked --out a.npz", "no event is marked");
    desk.mark_awkwardly();
    for file in ["a.npz", "a.fits", "a.reg"] {
        desk.run(&format!("export run --marked --out {file}"));
    }
    let event = &desk.rows("run/events.csv")[0];
    assert_eq!(npz_texts(&desk, "a.npz", "note"), vec![AWKWARD; event["pixels"].parse().unwrap()]);
    let provenance: serde_json::Value =
        serde_json::from_str(&npz_texts(&desk, "a.npz", "provenance")[0]).unwrap();
    for key in ["sunsift_version", "settings", "seed"] {
        assert_eq!(provenance[key], desk.json("run/run.json")[key]);
    }
    assert_eq!(provenance["inputs"][0]["path"], "cube.fits");
    assert!(
        String::from_utf8_lossy(&desk.bytes("a.fits")).contains(&AWKWARD.replace('í', "\\u00ed"))
    );

    let (regions, pixels) = (desk.read("a.reg"), pixels(&desk, "a.npz"));
    assert_has(&regions, &format!("text={{1: {AWKWARD}}}"));
    let columns = || pixels.iter().map(|pixel| pixel.x);
    let middle = (columns().min().unwrap() + columns().max().unwrap()) as f32 / 2.0;
    assert_has(&regions, &format!("\nbox({},", middle + 1.0));
    let methods = desk.run("methods run");
    for part in [
        "Inspectorch",
        "seed 0",
        "1 event as interesting",
        &format!("the {} (", desk.rows("run/rare.csv").len()),
        "events beyond chance",
    ] {
        assert_has(&methods, part);
    }
}

#[test]
fn inputs_and_the_runs_files_are_never_replaced() {
    let desk = Desk::with_sunspot();
    let before = ["cube.fits", "run/logp.fits"].map(|name| desk.bytes(name));
    desk.refuses("export run --out run/../cube.fits", "an input");
    desk.refuses("export run --mask --out run/logp.fits", "own files");
    desk.refuses("export run --out a.txt", ".fits, .npz, .csv or .reg");
    desk.refuses("export run --control 99999999 --out a.npz", "quiet Sun has");
    assert!(before == ["cube.fits", "run/logp.fits"].map(|name| desk.bytes(name)));
}

#[test]
fn an_aia_map_and_mask_keep_the_inputs_coordinates_and_observer() {
    let (Some(data), desk) = (test_data(), Desk::new()) else { return };
    let frame =
        "data/solar/aia/20120719_flare/aia171/aia.lev1_euv_12s.2012-07-19T073001Z.171.image.fits";
    desk.run(&format!("scan $DATA/{frame} --epochs 1 --show-spikes --out run"));
    desk.run("export run --mask --out mask.fits");
    let input = data::open(&[data.join(frame)], &Default::default()).unwrap();
    for output in ["run/logp.fits", "mask.fits"].map(|name| open(&desk, name)) {
        let [from, to] = [&input, &output].map(|cube| cube.sky.as_ref().unwrap().grid);
        let [x, y] = to.pixel(from.arcsec([300.0, 20.0]));
        assert!((x - 300.0).hypot(y - 20.0) < 0.01);
        let [ours, theirs] =
            [&output, &input].map(|cube| cube.header().number("DSUN_OBS").unwrap());
        assert!((ours / theirs - 1.0).abs() < 1e-12);
    }
}
