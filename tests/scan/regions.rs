//! Scanning or learning from a part, and a model that meets other data.

use ndarray::{Array2, s};
use sunsift::data::{Cube, Pixel};
use sunsift::features::{Area, Features, Mask, Reader};

use crate::support::{Desk, assert_has, npy, pixel_of};
use crate::{ODD, line_field, line_field_at, quiet_series, with_odd_pixel};

#[test]
fn ranges_arrays_and_ds9_regions_choose_the_same_pixels() {
    let desk = Desk::with_cube();
    let inside = |(y, x): (usize, usize)| (5..=25).contains(&y) && (10..=40).contains(&x);
    desk.write("mask.npy", npy(Array2::from_shape_fn((31, 43), inside).view().into_dyn()));
    desk.write(
        "mask.reg",
        "# Region file format: DS9\r\nIMAGE\r\nBox(26,16,31,21,0) # text={a}\r\n",
    );
    let cards = "SIMPLE  = T,BITPIX  = 8,NAXIS   = 2,NAXIS1  = 43,NAXIS2  = 31,\
                 TELESCOP= 'SDO/AIA',EXPTIME = 4.0,END";
    let mut fits = vec![b' '; 2880];
    for (line, card) in fits.chunks_mut(80).zip(cards.split(',')) {
        line[..card.len()].copy_from_slice(card.as_bytes());
    }
    fits.extend((0..2880).map(|at| u8::from(inside((at / 43, at % 43)))));
    desk.write("mask.fits", fits);
    let scan = "scan cube.npy --epochs 2 --members 1";
    assert_has(&desk.run(&format!("{scan} --x 10..40 --y 5..25 --out run")), "Only x 10..40");
    assert!(desk.map().indexed_iter().all(|(at, it)| it.is_nan() != inside((at[0], at[1]))));
    assert_eq!(pixel_of(&desk.events()[0]), ODD);
    for mask in ["mask.npy", "mask.reg", "mask.fits"] {
        desk.run(&format!("{scan} --mask {mask} --out masked"));
        assert_eq!(desk.read("masked/events.csv"), desk.read("run/events.csv"));
        std::fs::remove_file(desk.path(mask)).unwrap();
        assert_has(&desk.run("methods masked"), mask);
    }

    desk.run("export run --mask --out rare.npz");
    desk.run("scan cube.npy --model run/model.safetensors --mask rare.npz --out again");
    let scored = desk.array("again/logp.fits").into_iter().filter(|it| !it.is_nan());
    assert_eq!(scored.count(), desk.rows("run/rare.csv").len());

    desk.write_npy("small.npy", Array2::ones((30, 43)).view().into_dyn());
    desk.write("cut.reg", "image\ncircle(20,15,1");
    desk.write("sky.reg", "fk5\ncircle(10:00:00,+20:00:00,5\")");
    for (options, cause) in [
        ("--x 50..60", "holds no pixel"),
        ("--x 0..1 --features patch:5", "lies on the border"),
        ("--mask small.npy", "y 30 × x 43"),
        ("--mask cut.reg", "line 2: its bracket is not closed"),
        ("--mask sky.reg", "image coordinates"),
        ("--train-on 3", "neither a file nor"),
    ] {
        desk.refuses(&format!("{scan} {options} --out no"), cause);
    }
}

#[test]
fn some_frames_are_scanned_alone() {
    let desk = Desk::new();
    desk.write_npy("cube.npy", quiet_series(12).view().into_dyn());
    desk.run("scan cube.npy --axes t,channel,y,x --frames 3..5 --epochs 1 --members 1 --out run");
    assert!(desk.map().indexed_iter().all(|(at, it)| it.is_nan() != (3..=5).contains(&at[0])));
}

#[test]
fn what_is_common_elsewhere_is_rare_to_a_model_of_one_part() {
    let (desk, mut cube) = (Desk::new(), line_field(40, 60));
    cube.slice_mut(s![10..13, .., 40..]).mapv_inplace(|value| value - 15.0);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    let gap = |options: &str| {
        desk.run(&format!("scan cube.npy --members 1 --out run{options}"));
        let mean = |columns| desk.map().slice(s![.., columns]).mean().unwrap();
        mean(0..40) - mean(40..60)
    };
    assert!(gap("").abs() < 3.0 && gap(" --train-on 0..39,0..39") > 30.0);
    assert_has(&desk.run("methods run").replace('\n', " "), "learnt from x 0..39");
}

#[test]
fn a_model_is_adapted_to_a_gain_or_a_shift_and_refused_for_another_line() {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.npy");
    let spot = desk.array("spot.npy").into_dimensionality::<ndarray::Ix3>().unwrap();
    desk.write_npy("cube.npy", spot.slice(s![2..34, .., ..]).into_dyn());
    desk.run("scan cube.npy --members 1 --out first");
    let leading = |run: &str| {
        let events = desk.rows(&format!("{run}/events.csv"));
        let found = events.iter().filter(|event| event["standing"] == "beyond chance");
        Vec::from_iter(found.map(pixel_of))
    };
    let scan =
        "scan other.npy --axes wav,y,x --model first/model.safetensors --overwrite --out run";
    for (gain, first, note) in [(2.0, 2, "multiplied by 0.5"), (1.0, 0, "shifted by")] {
        let other = &spot.slice(s![first..first + 32, .., ..]) * gain;
        desk.write_npy("other.npy", other.view().into_dyn());
        assert_has(&desk.run(scan), note);
        let is_near = |a: &Pixel, b: &Pixel| a.x.abs_diff(b.x) + a.y.abs_diff(b.y) <= 2;
        let (before, after) = (leading("first"), leading("run"));
        assert!(before.len() >= 7 && after.len() <= before.len() + 2, "{after:?}");
        assert!(before[..7].iter().all(|a| after.iter().any(|b| is_near(a, b))), "{note}");
    }
    desk.write_npy("other.npy", (4e4 - &spot.slice(s![2..34, .., ..])).view().into_dyn());
    desk.refuses(scan, "no gain or shift");
}

#[test]
fn a_model_is_interpolated_to_another_grid_of_wavelengths() {
    let (desk, finer) =
        (Desk::new(), Vec::from_iter((0..28u8).map(|at| f32::from(at) / 2.0 - 0.25)));
    desk.write_npy("cube.npy", line_field(31, 43).view().into_dyn());
    desk.write_npy(
        "finer.npy",
        with_odd_pixel(&finer, line_field_at(&finer, 31, 43)).view().into_dyn(),
    );
    let list = |count: usize, first: f64, step: f64| {
        String::from_iter((0..count).map(|at| format!("{}\n", first + step * at as f64)))
    };
    desk.write("coarse.txt", list(14, 6301.0, 0.1));
    desk.write("fine.txt", list(28, 6300.975, 0.05));
    desk.run("scan cube.npy --wavelengths coarse.txt --members 1 --out first");
    let scan = "scan finer.npy --wavelengths fine.txt --model first/model.safetensors --out run";
    assert_has(&desk.run(scan), "interpolated to its wavelengths");
    assert_has(&desk.run("methods run").replace('\n', " "), "resampled in wavelength");
    assert_eq!(pixel_of(&desk.events()[0]), ODD);
}

#[test]
fn a_sample_in_clumps_finds_small_regions_that_lie_far_apart() {
    let in_corner = |(y, x): (usize, usize)| f32::from(y.max(x) < 20 || y.min(x) >= 380);
    let values = Array2::from_shape_fn((400, 400), in_corner).into_dyn();
    let cube = Cube::from_array(values, "y,x".parse().unwrap(), None).unwrap();
    let mask = Some(Mask::of("corners".to_owned(), &cube, &cube).unwrap());
    let (area, features) = (Area { mask, ..Area::default() }, Features::all(&cube));
    let reader = Reader::new(&cube, &features, Default::default()).within(&area);
    assert_eq!(reader.reading_at_most(1 << 17).spread(800, 0).1.len(), 800);
}
