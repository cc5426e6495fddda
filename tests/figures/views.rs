//! The spectrogram, the Stokes profiles, a cut, a region's mean and a stare's map hold the cube's values.

use ndarray::{Array3, Array5, s};

use crate::support::{Desk, Row, assert_has, assert_near, test_data};
use crate::{bell, noise, number};

const AXES: &str = "--wavelengths wavelengths.txt --method gaussian --out run";

fn column(rows: &[Row], name: &str) -> Vec<f32> {
    rows.iter().map(|row| number(row, name) as f32).collect()
}

/// An emission line with Stokes parameters, as (t, stokes, wav, y, x), and a flare in it.
fn desk_with(shape: [usize; 3]) -> (Desk, Array5<f32>) {
    let (desk, mut noise) = (Desk::new(), noise(1));
    let km_s = Vec::from_iter((-7..=7).map(|at| 10.0 * f64::from(at)));
    let cube =
        Array5::from_shape_fn((shape[0], 4, 15, shape[1], shape[2]), |(t, stokes, at, y, x)| {
            let flare = 3000.0
                * bell(t as f64, 3.0, 0.7)
                * bell(y as f64, 6.0, 1.5)
                * bell(x as f64, 0.0, 1.5);
            let line = if stokes == 0 { (80.0 + flare) * bell(km_s[at], 0.0, 15.0) } else { 0.0 };
            (line + noise()) as f32
        });
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.write_wavelengths(1402.77, &km_s);
    desk.run(&format!("scan cube.npy --axes t,stokes,wav,y,x --cadence 5 {AXES}"));
    (desk, cube)
}

#[test]
fn each_view_has_the_values_that_it_is_of() {
    let (desk, cube) = desk_with([8, 14, 12]);
    let slit = desk.plotted("run --kind spectra --plot spectrogram --pin 4,9,2", "Stokes I");
    assert_eq!(
        column(&slit, "value"),
        Vec::from_iter(cube.slice(s![2, 0, .., ..;-1, 4]).t().iter().copied())
    );

    // An emission line is shown in its units.
    let profiles = desk.plotted("run --plot stokes --pin 4,9,2", "Pixel");
    let profiles =
        Vec::from_iter(profiles.into_iter().filter(|row| row["x_axis"].starts_with("Wave")));
    assert_eq!(
        column(&profiles, "y"),
        Vec::from_iter(cube.slice(s![2, .., .., 9, 4]).iter().copied())
    );
    let shape = desk.plotted("run --kind spectra --pin 4,9,2 --normalise", "Pixel");
    assert_eq!(column(&shape, "y").into_iter().fold(0.0, f32::max), 1.0);

    let mean = desk.plotted("run --kind spectra --frame 3 --region 0..3,5..9", "Mean of 20 px");
    assert_near(
        number(&mean[7], "y"),
        cube.slice(s![3, 0, 7, 5..10, 0..4]).mean().unwrap().into(),
        0.01,
    );
    let curve =
        desk.plotted("run --kind spectra --plot light-curve --region 0..3,5..9", "Mean of 20 px");
    assert_eq!(curve[3]["y"], mean[7]["y"]);

    let cut = desk.plotted("run --kind spectra --path 0,6 5,6 5,9", "Stokes I");
    let along = (0..=5).map(|x| (6, x)).chain((7..=9).map(|y| (y, 5))).rev();
    let wanted = along.flat_map(|(y, x)| cube.slice(s![.., 0, 7, y, x]).to_vec());
    column(&cut, "value").into_iter().zip(wanted).for_each(|(a, b)| assert_near(a, b.into(), 1e-2));
    assert_eq!(cut.len(), 9 * 8);
    desk.refuses("figure run --path 0,6 50,6 --out a.svg", "no column 50");
    desk.refuses("figure run --path 2,6 2,6 --out a.svg", "two different points");

    let by_row = desk.plotted("run --scatter logp,row", "Rare");
    assert_eq!(number(&by_row[0], "x"), 6.0);
    let by_time = desk.plotted("run --scatter logp,time", "Rare");
    assert_eq!(number(&by_time[0], "x"), 15.0);
    let by_map = desk.plotted("run --scatter logp,width", "Common");
    assert_near(number(&by_map[0], "x"), 35.3, 2.5);
}

#[test]
fn events_keep_their_own_plots_beside_a_path() {
    let (desk, _) = desk_with([8, 14, 12]);
    let rows = desk.plotted("run --kind events --path 0,6 5,6", "Event");
    assert!(rows.iter().any(|row| row["x_axis"].starts_with("Wave")));
}

#[test]
fn the_table_tells_more_panels_apart_than_there_are_letters() {
    let (desk, _) = desk_with([8, 14, 12]);
    let pins = String::from_iter((0..14).map(|y| format!(" --pin 4,{y}")));
    let rows = desk.plotted(&format!("run --kind spectra --plot stokes{pins}"), "Pixel");
    let mut panels = Vec::from_iter(rows.iter().map(|row| row["panel"].as_str()));
    panels.dedup();
    assert_eq!((panels.len(), panels[0], panels[26], panels[55]), (56, "a", "A", "56"));
}

#[test]
fn a_stare_is_a_map_of_slit_against_time_with_or_without_its_input() {
    let (desk, cube) = desk_with([30, 14, 1]);
    for _ in 0..2 {
        let map = desk.plotted("run --kind map", "Stokes I");
        assert_eq!(
            column(&map, "value"),
            Vec::from_iter(cube.slice(s![.., 0, 7, ..;-1, 0]).t().iter().copied())
        );
        assert_has(&map[0]["x_axis"], "Time");
        let cross = &desk.plotted("run --count 1", "Event")[0];
        assert_eq!([number(cross, "x").round(), number(cross, "y").round()], [15.0, 6.0]);
        std::fs::remove_file(desk.path("cube.npy")).ok();
    }
}

#[test]
fn a_close_up_has_colours_for_its_own_brightest_pixels() {
    use sunsift::figure::{Figure, FigureSettings, Kind};
    let (desk, cube) = desk_with([8, 70, 70]);
    let run = sunsift::rare::Run::open(&desk.path("run"), &Default::default()).unwrap();
    let figure =
        Figure::of_run(&run, &FigureSettings::of(Kind::Events), &Default::default()).unwrap();
    let (_, scale) = figure.panels().next().unwrap().colour_bar().unwrap();
    assert_eq!(scale.limits[1], cube[(3, 0, 7, 6, 0)]);
}

#[test]
fn three_pixels_are_one_family() {
    let (desk, mut noise) = (Desk::new(), noise(1));
    let cube = Array3::from_shape_simple_fn((8, 20, 15), || (10.0 + noise()) as f32);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.run("scan cube.npy --axes wav,y,x --method gaussian --views pixel --tail 1% --show-spikes --out run");
    assert_eq!((desk.rows("run/rare.csv").len(), desk.rows("run/families.csv").len()), (3, 1));
}

#[test]
fn the_quiet_sun_of_ibis_is_outside_the_umbra() {
    use sunsift::rare::{QuietArea, QuietSun};
    let Some(data) = test_data() else { return };
    let cube = sunsift::data::open(&[data.join("data/solar/ibis")], &Default::default()).unwrap();
    let all = sunsift::features::Features::all(&cube);
    let quiet = QuietSun::find(&cube, 0, &QuietArea::Automatic, &all, &Default::default()).unwrap();
    let wing = cube.plane(0, 0, 0).unwrap();
    let darkest =
        wing.iter().zip(quiet.mask).filter(|it| it.1).map(|it| *it.0).fold(f32::MAX, f32::min);
    assert!(darkest > 1700.0, "the umbra reaches about 1500, and the darkest is {darkest}");
}
