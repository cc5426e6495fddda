//! Real headers and files are placed where and when sunpy, irispy and eispac place them.

use std::collections::BTreeSet;
use std::path::Path;

use sunsift::data::{self, Cube, OpenOptions, Pixel, System};

use crate::support::{Desk, Row, fixture, pixel_of, test_data};

fn rows(name: &str) -> Vec<Row> {
    let reader = csv::Reader::from_path(fixture("reference").join(name)).unwrap();
    reader.into_deserialize().map(Result::unwrap).collect()
}

/// How far the pixel is from the row's place, in pixels of the shorter side.
fn error_px(cube: &Cube, pixel: Pixel, row: &Row) -> Option<f64> {
    let sky = cube.sky.as_ref().filter(|sky| sky.grid.system != System::Field)?;
    let ([x, y], [width, height]) = (sky.place(pixel), sky.grid.pixel_size().0);
    let [longitude, latitude]: [f64; 2] =
        ["longitude", "latitude"].map(|it| row[it].parse().unwrap());
    let turn = if sky.grid.system.is_heliographic() { 360.0 } else { 360.0 * 3600.0 };
    let along = (x - longitude + turn / 2.0).rem_euclid(turn) - turn / 2.0;
    Some(if y.is_nan() && latitude.is_nan() {
        0.0
    } else {
        along.hypot(y - latitude) / width.min(height)
    })
}

/// One image of zeros under the header's cards.
fn write_image(text: &str, to: &Path) {
    let key = |card: &str| card.split('=').next().unwrap().trim().to_owned();
    let card = |name: &str| text.lines().find(|card| key(card) == name).unwrap();
    let length = |name| card(name)[9..].split('/').next().unwrap().trim().parse::<u64>().unwrap();
    let layout = ["SIMPLE", "XTENSION", "BITPIX", "NAXIS", "PCOUNT", "GCOUNT", "END", "BLANK"];
    let is_own = |card: &&str| !layout.iter().any(|start| key(card).starts_with(start));
    let first = ["SIMPLE  = T", "BITPIX  = 8", "NAXIS   = 2", card("NAXIS1"), card("NAXIS2")];
    let cards = first.into_iter().chain(text.lines().filter(is_own)).chain(["END"]);
    let mut header = String::from_iter(cards.map(|card| format!("{card:80.80}")));
    let size = header.len().next_multiple_of(2880);
    header += &" ".repeat(size - header.len());
    std::fs::write(to, header).unwrap();
    let file = std::fs::File::options().append(true).open(to).unwrap();
    file.set_len(size as u64 + length("NAXIS1") * length("NAXIS2")).unwrap();
}

#[test]
fn each_header_agrees_with_sunpy_or_is_not_placed() {
    let (Some(data), desk) = (test_data(), Desk::new()) else { return };
    let (rows, mut unplaced) = (rows("headers.csv"), BTreeSet::new());
    for rows in rows.chunk_by(|a, b| a["header"] == b["header"]) {
        let name = rows[0]["header"].as_str();
        let text = std::fs::read_to_string(data.join("data/solar/headers").join(name)).unwrap();
        write_image(&text, &desk.path("a.fits"));
        let cube = data::open(&[desk.path("a.fits")], &OpenOptions::default()).unwrap();
        let late =
            cube.utc(Pixel::default()).expect(name).duration_since(rows[0]["utc"].parse().unwrap());
        assert!(late.as_secs_f64().abs() < 1.0, "{name}: {late:?}");
        for row in rows {
            let [x, y] = ["x", "y"].map(|axis| row[axis].parse().unwrap());
            match error_px(&cube, Pixel { t: 0, y, x }, row) {
                Some(error) => assert!(error < 0.05, "{name} at {x}, {y}: {error}"),
                None => drop(unplaced.insert(name)),
            }
        }
    }
    // These have no scale, or don't name their coordinates.
    assert_eq!(
        Vec::from_iter(unplaced),
        ["adapt.header", "gong_halpha.header", "gong_magnetogram.header"]
    );
}

#[test]
fn the_first_and_last_exposures_agree_with_irispy_and_eispac() {
    let Some(data) = test_data() else { return };
    for rows in rows("exposures.csv")
        .chunk_by(|a, b| [&a["path"], &a["window"]] == [&b["path"], &b["window"]])
    {
        let variable = Some(rows[0]["window"].clone()).filter(|window| !window.is_empty());
        let path = data.join("data/solar").join(&rows[0]["path"]);
        let cube = data::open(&[path], &OpenOptions { variable, ..Default::default() }).unwrap();
        for row in rows {
            let error = error_px(&cube, pixel_of(row), row).unwrap();
            assert!(error < 0.01, "{row:?}: {error}");
        }
    }
}
