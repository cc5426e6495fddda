//! Runs checked against each other, and log p against brightness.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{Desk, assert_has, pixel_of};
use crate::{ODD, small_cube};

fn compare(desk: &Desk, runs: &str) -> Value {
    desk.summary(&format!("compare {runs}"))["against"].clone()
}

#[test]
fn the_numbers_are_those_of_the_runs_own_files() {
    let desk = Desk::with_cube();
    desk.run("scan cube.npy --tail 2% --out run");
    desk.run("scan cube.npy --tail 2% --seed 1 --out seed");
    // Its own tail is of another size, and is cut again.
    desk.run("scan cube.npy --range 0..0 --out continuum");
    let against = compare(&desk, "run seed continuum run");

    let [first, second] = ["run", "seed"].map(|run| {
        desk.rows(&format!("{run}/rare.csv")).iter().map(pixel_of).collect::<HashSet<_>>()
    });
    let (both, size) = (first.intersection(&second).count(), first.len());
    let wanted =
        json!({"both": both, "only_first": size - both, "only_second": second.len() - both});
    assert_eq!(against[0]["rare_pixels"], wanted);
    let map = desk.array("seed/logp.fits");
    for (index, event) in against[0]["events"].as_array().unwrap().iter().enumerate() {
        let rows = desk.rows("run/rare.csv");
        let own = rows.iter().filter(|row| row["event"] == (index + 1).to_string()).map(pixel_of);
        let lowest = own.clone().map(|pixel| map[[pixel.y, pixel.x]]).fold(f32::MAX, f32::min);
        assert_eq!(event["rank"], map.iter().filter(|&&value| value < lowest).count() + 1);
        assert_eq!(event["found"] == "yes", own.clone().any(|pixel| second.contains(&pixel)));
    }

    // The second line of the odd pixel is far from the first wavelength.
    let odd = &against[1]["events"][0];
    assert_eq!((&odd["x"], &odd["y"]), (&json!(ODD.x), &json!(ODD.y)));
    assert!(against[0]["events"][0]["found"] == "yes" && odd["found"] != "yes", "{odd}");
    let counts = &against[1]["rare_pixels"];
    assert_eq!(counts["only_first"], counts["only_second"]);
    assert_eq!(against[1]["name"], "1 wavelength, seed 0");
    assert_eq!(
        (&against[2]["overlap"], &against[2]["rank_correlation"]),
        (&json!(1.0), &json!(1.0))
    );
    assert_has(&desk.run("compare run seed"), &format!("{both} rare pixels in both"));
}

#[test]
fn a_run_on_another_grid_is_named_and_a_border_is_unscored() {
    let desk = Desk::with_cube();
    let mut cube = small_cube();
    desk.write_npy("turned.npy", cube.view().permuted_axes([0, 2, 1]).into_dyn());
    cube.slice_mut(ndarray::s![.., 0, 0]).mapv_inplace(|value| 9.0 * value);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.run("scan cube.npy --epochs 1 --out run");
    desk.run("scan turned.npy --epochs 1 --out turned");
    let cause = "turned: its map is on another grid: 31 × 43 pixels, against 43 × 31";
    desk.refuses("compare run turned", cause);
    desk.refuses("figure run turned --out both.svg", cause);
    desk.refuses("figure run --kind compare --out both.svg", "2 to 4 runs");
    desk.refuses("figure run run --kind map --out both.svg", "only the kind compare");

    desk.run("scan cube.npy --features patch:3 --epochs 1 --out patches");
    let events = compare(&desk, "run patches")[0]["events"].clone();
    let corner = events.as_array().unwrap().iter().find(|event| event["x"] == 0).unwrap();
    assert_eq!((&corner["found"], &corner["rank"]), (&json!("unscored"), &Value::Null));
}

#[test]
fn the_brightness_figure_tells_when_rare_only_means_bright() {
    let desk = Desk::with_cube();
    let caption = |cube: &str| {
        desk.run(&format!("scan {cube}.npy --tail 0.6% --out {cube}"));
        desk.run(&format!("figure {cube} --kind brightness --out plot.svg"));
        let svg = desk.read("plot.svg");
        svg.lines().filter(|line| line.starts_with("<text")).collect::<String>()
    };
    assert_has(&caption("cube"), "Rare is more than bright");
    for (name, factor) in [("bright", 3.0), ("dark", 0.1)] {
        let mut cube = small_cube();
        cube.slice_mut(ndarray::s![.., 5, 3..11]).mapv_inplace(|value| factor * value);
        desk.write_npy(&format!("{name}.npy"), cube.view().into_dyn());
        assert_has(&caption(name), &format!("Rare mostly means {name}"));
    }
}
