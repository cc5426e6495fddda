//! A run that was sent without its input.

use crate::support::{Desk, assert_has};

impl Desk {
    /// Each command writes the same file with the input and without it.
    fn gives_the_same_alone(&self, commands: &[(&str, &str)]) {
        self.run("mark run 2 interesting --note mine");
        let write = |folder: &str| {
            for (words, ending) in commands {
                let (verb, options) = words.split_once(' ').unwrap();
                self.run(&format!("{verb} {folder} {options} --out {folder}.{ending} --overwrite"));
                self.rename(
                    &format!("{folder}.{ending}"),
                    &format!("{folder}-outputs/{words}.{ending}"),
                );
            }
            self.run(&format!("methods {folder}"))
        };
        let methods = write("run");
        self.copy(&self.path("run"), "sent");
        std::fs::remove_file(self.path("cube.fits")).unwrap();
        assert_eq!(write("sent"), methods);
        for (words, ending) in commands {
            let [with, without] =
                ["run", "sent"].map(|run| self.bytes(&format!("{run}-outputs/{words}.{ending}")));
            assert!(with == without, "{words}");
        }
    }
}

const EXPORTS: [(&str, &str); 5] = [
    ("export --no-artefacts", "fits"),
    ("export --marked", "npz"),
    ("export --family 1", "csv"),
    ("export --mask", "fits"),
    ("export --marked", "reg"),
];

#[test]
fn its_events_give_the_same_figures_and_exports() {
    let desk = Desk::with_sunspot();
    let kinds = ["overview", "map", "spectra", "families", "events", "histogram", "loss"];
    let figures = kinds.map(|kind| format!("figure --kind {kind}"));
    let figures = figures.iter().map(|words| (words.as_str(), "svg"));
    desk.gives_the_same_alone(&Vec::from_iter(figures.chain(EXPORTS)));

    desk.run("figure sent --kind spectra --plot sample --out sample.svg");
    assert_has(&desk.read("sample.svg"), "Quiet Sun ± 1σ");
    desk.run("mark sent 1 artefact");
    assert_eq!(desk.rows("sent/events.csv").pop().unwrap()["event"], "1");
    for words in [
        "figure sent --pin 3,4",
        "figure sent --wavelength 6301.5",
        "figure sent --kind brightness",
        "figure sent --quiet-area 0..9,0..9",
    ] {
        desk.refuses(&format!("{words} --out no.svg"), "needs the run's input");
    }
    desk.refuses("export sent --control 5 --out no.npz", "needs the run's input");
}

#[test]
fn so_do_those_of_a_series() {
    for features in ["window:5", "power", "patch:3"] {
        let desk = Desk::with_series(features);
        desk.gives_the_same_alone(&[&[("figure --kind map", "svg")], &EXPORTS[..4]].concat());
        desk.run("figure sent --kind spectra --plot sample --out sample.svg");
        assert_has(&desk.read("sample.svg"), "All pixels");
        for kind in ["overview", "events", "events --by-family", "spectra", "families"] {
            desk.run(&format!("figure sent --kind {kind} --out {}.svg", &kind[..4]));
        }
        desk.refuses("figure sent --frames --out no.png", "needs the run's input");
    }
}

#[test]
fn a_marked_place_keeps_its_light_curve_and_another_frame_s_quiet_sun_is_dated() {
    let desk = Desk::with_series("window:5");
    desk.run("mark run 10,20,7 interesting");
    desk.run("export run --marked --out with.npz");
    std::fs::remove_file(desk.path("cube.fits")).unwrap();
    desk.run("export run --marked --out without.npz");
    assert!(desk.bytes("with.npz") == desk.bytes("without.npz"));

    desk.run("figure run --kind spectra --pin 10,20,7 --plot light-curve --out a.svg");
    assert_has(&desk.read("a.svg"), "Quiet Sun, ");
    desk.run("mark run 11,20,7 interesting");
    desk.refuses("export run --marked --out no.npz", "11,20,7");
}

#[test]
fn it_is_small_beside_its_input() {
    let desk = Desk::new();
    desk.run("demo series --size 40MB --wavelengths 24 --out cube.fits");
    desk.run("scan cube.fits --method gaussian --out run");
    let size = |name: &str| desk.path(name).metadata().unwrap().len();
    assert!(size("run/sunsift-excerpt.npz") < size("cube.fits") / 25);
}

#[test]
fn kept_settings_that_need_the_input_do_not_keep_it_from_drawing() {
    let desk = Desk::with_sunspot();
    desk.run("figure run --wavelength 6301.5 --pin 3,4 --quiet-area 0..9,0..9 --width 88 --keep --out a.svg");
    std::fs::remove_file(desk.path("cube.fits")).unwrap();
    assert_has(&desk.notes("figure run --out a.svg"), "are left out");
    desk.run("figure run --fresh --width 88 --out fresh.svg");
    assert!(desk.read("a.svg") == desk.read("fresh.svg"));
}
