//! Gaps, fill, particle hits and faults of the detector, in simulated cubes.

use ndarray::{Array2, Axis, s};
use sunsift::data::Pixel;

use crate::support::{Desk, assert_has, pixel_of};
use crate::{ODD, WAVELENGTHS, line_field, quiet_series, small_cube, with_odd_pixel};

fn one_odd_pixel() -> ndarray::Array3<f32> {
    with_odd_pixel(&WAVELENGTHS, line_field(31, 43))
}

/// The first event is the planted one, and no other is beyond chance.
#[track_caller]
fn finds_only_the_odd_pixel(desk: &Desk) {
    assert_eq!(desk.beyond_chance(), [ODD], "{:?}", &desk.events()[..3]);
}

#[test]
fn a_few_missing_values_neither_cost_a_score_nor_make_a_pixel_rare() {
    let (desk, mut cube) = (Desk::new(), one_odd_pixel());
    cube.iter_mut().step_by(17).for_each(|value| *value = f32::NAN);
    cube[(2, ODD.y, ODD.x)] = f32::NAN;
    cube[(11, ODD.y, ODD.x)] = one_odd_pixel()[(11, ODD.y, ODD.x)];
    cube.slice_mut(s![..9, 3, 3]).fill(f32::NAN);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    assert_has(&desk.run("scan cube.npy --out run"), "1 pixel has too many missing values");
    finds_only_the_odd_pixel(&desk);
    assert_eq!(desk.events()[0]["flags"], "gaps");
    desk.run("export run --out rare.npz");
    assert!(desk.array("rare.npz")[[0, 0, 2]].is_nan(), "an export has the values as they were");
}

#[test]
fn fill_that_is_not_declared_is_set_aside_and_named() {
    let desk = Desk::new();
    for (fill, every, name) in [(0.0, 10_007, "value 0 "), (-32_768.0, 1009, "value −32768 ")] {
        let mut cube = line_field(70, 80);
        cube.iter_mut().step_by(every).for_each(|value| *value = fill);
        desk.write_npy("cube.npy", cube.view().into_dyn());
        let summary = desk.run("scan cube.npy --members 1 --overwrite --out run");
        assert_has(&summary, name);
        assert_has(&summary, "Nothing beyond chance");
    }
    let mut cube = one_odd_pixel();
    cube.slice_mut(s![3..6, 20, 7..9]).fill(-1.5);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.run("scan cube.npy --fill -1.5 --overwrite --out run");
    finds_only_the_odd_pixel(&desk);
}

#[test]
fn a_hit_on_the_line_is_a_spike_and_what_its_neighbours_share_is_not() {
    let (desk, mut cube) = (Desk::new(), line_field(40, 50).mapv(|value| 125.0 - value));
    (cube[(6, 10, 10)], cube[(7, 11, 10)]) = (cube[(6, 10, 10)] + 90.0, cube[(7, 11, 10)] + 90.0);
    cube.slice_mut(s![11, 29..32, 29..32]).mapv_inplace(|value| value + 30.0);
    cube[(11, 30, 30)] += 40.0;
    desk.write_npy("cube.npy", cube.view().into_dyn());
    assert_has(&desk.run("scan cube.npy --out run"), "1 event beyond chance");
    assert_eq!(pixel_of(&desk.events()[0]), Pixel { t: 0, y: 30, x: 30 });
    desk.run("scan cube.npy --model run/model.safetensors --tail 0.2% --out run");
    let rare = desk.rows("run/rare.csv");
    let spikes = Vec::from_iter(rare.iter().filter(|row| row["spike"] == "1").map(pixel_of));
    assert!([10, 11].iter().all(|&y| spikes.contains(&Pixel { t: 0, y, x: 10 })), "{spikes:?}");

    desk.run("figure run --kind map --layer set-aside --csv counts.csv --out aside.svg");
    let is_counted = |row: &&crate::Row| row["panel"] == "a" && row["value"].parse() == Ok(3.0);
    assert!(desk.rows("counts.csv").iter().filter(is_counted).count() >= 2);
}

#[test]
fn a_warm_row_and_a_bad_exposure_are_corrected_and_an_event_on_them_is_flagged() {
    let (desk, mut cube) = (Desk::new(), line_field(70, 80));
    cube.slice_mut(s![2, 20, ..]).mapv_inplace(|value| value + 15.0);
    for (wav, mut column) in cube.slice_mut(s![.., .., 60]).outer_iter_mut().enumerate() {
        column *= 1.0 + 0.06 * (wav as f32).sin();
    }
    cube.slice_mut(s![10..13, 20, 30..32]).mapv_inplace(|value| value - 20.0);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    let summary = desk.run("scan cube.npy --members 1 --out run");
    ["1 row (y 20)", "1 column (x 60)", "1 event beyond"]
        .iter()
        .for_each(|part| assert_has(&summary, part));
    let first = &desk.events()[0];
    assert!(pixel_of(first).y == 20 && first["flags"] == "detector", "{first:?}");
}

#[test]
fn windows_are_scored_though_every_tenth_frame_is_missing() {
    let (desk, mut series) = (Desk::new(), quiet_series(40));
    series.slice_mut(s![16..24, .., 10..12, 10..13]).mapv_inplace(|value| value + 50.0);
    series.slice_mut(s![..;10, .., .., ..]).fill(f32::NAN);
    desk.write_npy("cube.npy", series.view().into_dyn());
    let scan = "scan cube.npy --axes t,channel,y,x --features window:11 --members 1 --out run";
    assert_has(&desk.run(scan), "1 event beyond chance");
    let is_scored = |t: usize| desk.map().index_axis(Axis(0), t).iter().all(|it| it.is_finite());
    assert!((5..35).all(|t| is_scored(t) == (t % 10 != 0)));
    assert_has(&desk.events()[0]["flags"], "gaps");
}

#[test]
fn a_lone_image_of_the_disk_loses_its_limb_darkening_and_its_dust() {
    let (desk, mut noise) = (Desk::new(), crate::noise(4));
    let mut image = Array2::from_shape_fn((160, 160), |(y, x)| {
        let mu = (1.0 - ((y as f32 - 80.0).hypot(x as f32 - 78.0) / 70.0).powi(2)).sqrt();
        let spot = 1.0 - 0.15 * (-((y as f32 - 100.0).hypot(x as f32 - 60.0) / 2.0).powi(2)).exp();
        (1000.0 * (0.4 + 0.6 * mu) * spot).max(10.0) + 5.0 * noise()
    });
    image.slice_mut(s![50..52, 90..93]).fill(60.0);
    desk.write_npy("disk.npy", image.view().into_dyn());
    let summary = desk.run("scan disk.npy --members 1 --out run");
    ["imb darkening", "1 event beyond chance"].iter().for_each(|part| assert_has(&summary, part));
    let Pixel { y, x, .. } = pixel_of(&desk.events()[0]);
    assert!(y.abs_diff(100) <= 2 && x.abs_diff(60) <= 2);
}

#[test]
fn the_paper_s_preset_cleans_nothing() {
    let (desk, mut cube) = (Desk::new(), small_cube());
    (cube[(2, 20, 7)], cube[(5, 3, 3)]) = (500.0, f32::NAN);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.run("scan cube.npy --preset paper --out run");
    let (map, rarest) = (desk.map(), &desk.rows("run/rare.csv")[0]);
    assert!(map[[3, 3]].is_nan() && rarest["logp"].parse() == Ok(map[[20, 7]]));
    assert_eq!(rarest["spike"], "1");
}

#[test]
fn a_long_hit_on_a_short_spectrum_leaves_enough_to_score() {
    let (desk, mut cube) = (Desk::new(), line_field(40, 50).slice_move(s![2..11, .., ..]));
    cube.slice_mut(s![3..6, 10, 10]).mapv_inplace(|value| value + 300.0);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    assert_has(&desk.run("scan cube.npy --members 1 --out run"), "Particle hits are taken out");
    assert!(desk.array("run/logp.fits").iter().all(|log_p| log_p.is_finite()));
}
