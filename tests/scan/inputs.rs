//! A run and its input, when that is moved, packed, edited or changed.

use std::io::Write;

use sunsift::data::formats::fits::{self, Value};
use sunsift::rare::{Cut, Input, TailSettings};

use crate::support::{Desk, assert_has};
use crate::{ODD, small_cube};

const SCAN: &str = "--axes wav,y,x --epochs 1 --members 1 --tail 2% --out run";

impl Desk {
    fn write_fits(&self, name: &str, cube: &ndarray::Array3<f32>, cards: &[(String, Value)]) {
        std::fs::remove_file(self.path(name)).ok();
        fits::create(&self.place(name), cube.shape(), cube.as_slice().unwrap(), cards).unwrap();
    }

    fn with_marked_run(input: &str) -> Self {
        let desk = Self::new();
        desk.write_fits(input, &small_cube(), &[]);
        desk.run(&format!("scan {input} {SCAN}"));
        desk.run("mark run 1 interesting --note mine");
        desk
    }

    /// The run reads its input, and a new scan replaces it unasked and keeps its mark.
    #[track_caller]
    fn takes_for_the_same(&self, input: &str) {
        assert_eq!(self.open_run("run").input, Input::Same);
        self.run("pixel run 3,4");
        self.run(&format!("scan {input} {SCAN} --seed 1"));
        assert_eq!(self.events()[0]["note"], "mine");
    }
}

#[test]
fn the_same_values_are_the_same_input() {
    let desk = Desk::with_marked_run("cube.fits");
    let cards = Vec::from_iter((0..40).map(|n| Value::text_card(format!("NOTE{n}"), "added")));
    desk.write_fits("cube.fits", &small_cube(), &cards);
    desk.takes_for_the_same("cube.fits");

    let plain = desk.bytes("cube.fits");
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(&plain).unwrap();
    desk.write("cube.fits.gz", packed.finish().unwrap());
    std::fs::remove_file(desk.path("cube.fits")).unwrap();
    desk.takes_for_the_same("cube.fits.gz");

    desk.write("cube.fits", plain);
    std::fs::remove_file(desk.path("cube.fits.gz")).unwrap();
    desk.takes_for_the_same("cube.fits");

    std::fs::remove_file(desk.path("cube.fits")).unwrap();
    desk.write_npy("converted.npy", small_cube().view().into_dyn());
    desk.run("locate run converted.npy");
    desk.takes_for_the_same("converted.npy");
    assert!(!desk.path("run/earlier-marks.json").exists());
}

#[test]
fn an_input_is_found_if_it_moved_with_its_run_and_else_can_be_named() {
    let desk = Desk::with_marked_run("data/cube.fits");
    desk.rename("data", "moved/data");
    desk.rename("run", "moved/results/run");
    assert_eq!(desk.open_run("moved/results/run").input, Input::Same);

    desk.rename("moved/results/run", "run");
    desk.rename("moved/data/cube.fits", "données[2]/été(1).fits");
    desk.refuses("pixel run 3,4", "sunsift locate");
    desk.write_fits("other.fits", &(small_cube() * 2.0), &[]);
    desk.refuses("locate run other.fits", "not the values");
    desk.run("locate run données[2]/été(1).fits");
    desk.run("pixel run 3,4");
    assert_eq!(desk.events()[0]["note"], "mine");
}

#[test]
fn a_changed_input_is_told_of_and_never_mixed_with_what_was_stored() {
    let desk = Desk::with_marked_run("cube.fits");
    desk.run("export run --out before.npz");
    for (y, x) in [(0, 1), (17, 5), (ODD.y, ODD.x)] {
        let mut cube = small_cube();
        cube[(2, y, x)] += 30.0;
        desk.write_fits("cube.fits", &cube, &[]);
        let notes = desk.notes("export run --out after.npz");
        assert_has(&notes, "values have changed");
        assert_has(&notes, "A new scan");
        assert!(desk.bytes("after.npz") == desk.bytes("before.npz"));
        desk.refuses("pixel run 3,4", "values have changed");
    }
    desk.refuses(&format!("scan cube.fits {SCAN}"), "whose marks would be kept");
    desk.run(&format!("scan cube.fits {SCAN} --overwrite"));
    assert_eq!(desk.events()[0]["note"], "mine");

    // Another scene under the same name is another observation.
    let mut other = small_cube();
    other.invert_axis(ndarray::Axis(1));
    desk.write_fits("cube.fits", &other.as_standard_layout().into_owned(), &[]);
    assert_has(&desk.run(&format!("scan cube.fits {SCAN} --overwrite")), "earlier-marks.json");
    assert!(!desk.read("run/events.csv").contains("mine"));
}

#[test]
fn new_coordinates_are_told_of_and_the_run_keeps_its_own() {
    let desk = Desk::with_marked_run("cube.fits");
    let scale = |axis| {
        [
            Value::text_card(format!("CUNIT{axis}"), "arcsec"),
            (format!("CDELT{axis}"), Value::Number(0.5)),
        ]
    };
    desk.write_fits("cube.fits", &small_cube(), [1, 2].map(scale).as_flattened());
    assert_has(&desk.notes("export run --out list.csv"), "positions");
    assert_eq!(desk.read("list.csv"), desk.read("run/rare.csv"));
    desk.run("pixel run 3,4");
}

#[test]
fn without_its_input_a_run_takes_a_tighter_threshold_and_its_own_again() {
    let (desk, progress) = (Desk::with_marked_run("cube.fits"), Default::default());
    desk.run(&format!("scan cube.fits {}", SCAN.replace("2% --out run", "1% --out tighter")));
    let rare = desk.read("run/rare.csv");
    std::fs::remove_file(desk.path("cube.fits")).unwrap();
    let cut = |percent| {
        let settings = TailSettings { cut: Cut::Percent(percent), ..Default::default() };
        desk.open_run("run").cut(settings, &progress).and_then(|mut run| run.save(&progress))
    };
    cut(1.0).unwrap();
    for table in ["rare.csv", "families.csv"] {
        assert_eq!(desk.read(&format!("run/{table}")), desk.read(&format!("tighter/{table}")));
    }
    assert!(matches!(cut(3.0), Err(sunsift::Error::NoInput { .. })));
    cut(2.0).unwrap();
    assert_eq!(desk.read("run/rare.csv"), rare);
    assert_has(&desk.run("compare tighter run"), "Overlap  100 %");
    assert_has(&desk.run("compare run tighter"), "yes, rank 1");
}

#[test]
fn an_input_that_is_rewritten_while_it_is_open_is_never_misread() {
    let desk = Desk::new();
    desk.write_fits("cube.fits", &small_cube(), &[]);
    desk.write_npy("cube.npy", small_cube().view().into_dyn());
    for name in ["cube.fits", "cube.npy"] {
        let cube = sunsift::open(&[desk.path(name)], &Default::default()).unwrap();
        cube.plane(0, 0, 0).unwrap();
        desk.write(name, [vec![b' '; 2880], desk.bytes(name)].concat());
        assert_has(&cube.plane(0, 0, 0).unwrap_err().to_string(), "has changed");
        let request = sunsift::ScanRequest::to(desk.path("run"));
        assert!(sunsift::scan(cube, &request, &Default::default()).is_err());
    }
}
