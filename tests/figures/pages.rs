//! What is on the page, as an SVG reader measures it.

use resvg::usvg::{self, Node, Rect};
use sunsift::figure::{Figure, FigureSettings, Kind, Pin, Width};
use sunsift::job::Progress;
use sunsift::rare::{MAX_COMPARED, Run};

use crate::AWKWARD;
use crate::support::{Desk, assert_has, pixel_of, test_data};

const WIDTHS: [Width; 4] = [Width::Column, Width::Medium, Width::Page, Width::Slide];

fn parse(svg: &str) -> usvg::Tree {
    let mut options = usvg::Options { dpi: 25.4, ..Default::default() };
    options.fontdb_mut().load_font_data(dejavu::sans::regular().to_vec());
    usvg::Tree::from_str(svg, &options).unwrap()
}

/// Each text with the box of its ink, in mm.
fn texts(group: &usvg::Group) -> Vec<(String, Rect)> {
    let of_node = |node: &Node| match node {
        Node::Group(group) => texts(group),
        Node::Text(text) => {
            let ink = text.flattened().bounding_box().to_non_zero_rect().unwrap();
            let ink = ink.transform(text.abs_transform()).unwrap().to_rect();
            vec![(text.chunks()[0].text().to_owned(), ink)]
        }
        _ => Vec::new(),
    };
    group.children().iter().flat_map(of_node).collect()
}

fn assert_tidy(figure: &Figure, settings: &FigureSettings) {
    let (svg, what) = (figure.svg().unwrap(), (settings.kind, settings.width));
    let tree = parse(&svg);
    let (page, texts) = (tree.size(), texts(tree.root()));
    assert!((f64::from(page.width()) - settings.width.millimetres()).abs() < 0.01, "{what:?}");
    assert!(page.height() < if settings.width == Width::Slide { 143.0 } else { 216.0 }, "{what:?}");
    assert!(texts.len() >= 6 && !svg.contains("NaN "), "{what:?}");
    for (index, (text, ink)) in texts.iter().enumerate() {
        let is_inside = ink.left().min(ink.top()) > 0.0
            && ink.right() < page.width()
            && ink.bottom() < page.height();
        assert!(is_inside && !text.contains('…'), "{what:?}: {text} is cut off");
        for (other, other_ink) in &texts[..index] {
            assert!(ink.intersect(other_ink).is_none(), "{what:?}: {text} overlaps {other}");
        }
    }
}

fn assert_run_is_tidy(desk: &Desk, kinds: &[Kind]) {
    let (folder, progress) = (desk.path("run"), Progress::default());
    let run = Run::open(&folder, &progress).unwrap();
    for (&kind, width) in kinds.iter().flat_map(|kind| WIDTHS.map(|width| (kind, width))) {
        let settings = FigureSettings { width, ..FigureSettings::of(kind) };
        if kind == Kind::Compare {
            for runs in 2..=MAX_COMPARED {
                let figure = Figure::of_comparison(&vec![run.clone(); runs], &settings, &progress);
                assert_tidy(&figure.unwrap(), &settings);
            }
        } else {
            assert_tidy(&Figure::of_run(&run, &settings, &progress).unwrap(), &settings);
        }
    }
}

const OF_ANY_RUN: [Kind; 9] = [
    Kind::Compare,
    Kind::Scatter,
    Kind::Overview,
    Kind::Map,
    Kind::Spectra,
    Kind::Families,
    Kind::Histogram,
    Kind::Loss,
    Kind::Events,
];

#[test]
fn no_text_is_clipped_or_overlaps_for_spectra() {
    assert_run_is_tidy(&Desk::with_sunspot(), &OF_ANY_RUN);
}

#[test]
fn no_text_is_clipped_or_overlaps_for_series() {
    assert_run_is_tidy(
        &Desk::with_series("window:5"),
        &[Kind::Overview, Kind::Timeline, Kind::Events],
    );
    assert_run_is_tidy(&Desk::with_series("power"), &[Kind::Overview, Kind::Families]);
}

#[test]
fn no_text_is_clipped_or_overlaps_for_hinode() {
    let (Some(_), desk) = (test_data(), Desk::new()) else { return };
    desk.run("scan $DATA/data/hinode/hinode_data.npz --pixel-size 0.48 --out run");
    assert_run_is_tidy(&desk, &OF_ANY_RUN);
}

#[test]
fn a_screening_has_its_own_kinds_and_keeps_its_files() {
    let desk = Desk::new();
    desk.run("demo frames --out frames");
    desk.run("screen frames --out screening");
    desk.run("evaluate screening --labels frames/labels.csv --methods auto,svm,ocsvm");
    let screening = sunsift::screen::Screening::open(&desk.path("screening")).unwrap();
    for (kind, width) in [Kind::Cells, Kind::Ranges, Kind::Imbalance]
        .into_iter()
        .flat_map(|kind| WIDTHS.map(|width| (kind, width)))
    {
        let settings = FigureSettings { width, ..FigureSettings::of(kind) };
        assert_tidy(&Figure::of_screening(&screening, &settings).unwrap(), &settings);
    }
    desk.refuses("figure screening --kind map --out a.svg", "cells, ranges and imbalance");
    desk.refuses("figure screening --image absent.png --out a.svg", "absent.png: no frame has");
    desk.refuses("figure screening --out a.svg --csv screening/frames.csv", "own files");
    assert!(!desk.path("a.svg").exists());
    assert_has(
        &desk.run("methods screening"),
        &format!("{} anomalous", screening.tally().anomalous),
    );
}

#[test]
fn each_format_has_the_stated_width_and_the_picture_repeats() {
    let desk = Desk::with_sunspot();
    for name in ["a.pdf", "a.png", "b.png"] {
        desk.run(&format!("figure run --width 88 --out {name}"));
    }
    assert!(desk.bytes("a.png") == desk.bytes("b.png"));
    let pdf = String::from_utf8_lossy(&desk.bytes("a.pdf")).into_owned();
    for part in ["/MediaBox [0 0 249.44", "/FontFile2", "/Subject"] {
        assert!(pdf.contains(part), "{part}");
    }
    assert!(!pdf.contains("/Interpolate true"));
    assert_eq!(image::open(desk.path("a.png")).unwrap().width(), 1040);
}

#[test]
fn the_table_holds_the_cubes_numbers_where_the_map_shows_them() {
    let desk = Desk::with_sunspot();
    desk.run("figure run --raw --out a.svg --csv a.csv");
    let (rows, event) = (desk.rows("a.csv"), &desk.rows("run/events.csv")[0]);
    let number = |row: &crate::support::Row, column: &str| row[column].parse::<f32>().unwrap();
    let of = |panel: &'static str, series: &'static str| {
        rows.iter().filter(move |row| {
            row["panel"] == panel && row["series"].replace('\u{a0}', " ") == series
        })
    };
    let cube = sunsift::data::open(&[desk.path("cube.fits")], &Default::default()).unwrap();
    let plotted: Vec<_> = of("c", "Event 1").map(|row| number(row, "y")).collect();
    assert_eq!(plotted, cube.spectra(pixel_of(event)).unwrap().row(0).to_vec());
    let rarest = of("b", "log p").find(|row| row["value"] == event["logp"]).unwrap();
    for place in [rarest, of("b", "Event 1").next().unwrap()] {
        assert!((number(place, "x") - number(event, "x_arcsec")).abs() < 0.002);
        assert!((number(place, "y") - number(event, "y_arcsec")).abs() < 0.002);
    }
    assert_has(&rows[0]["provenance"], "\"seed\":0");

    desk.run("scan cube.fits --model run/model.safetensors --views pixel --tail 0.1% --out run");
    desk.run("figure run --kind histogram --out a.svg --csv a.csv");
    let count = |rare| {
        desk.rows("a.csv")
            .iter()
            .filter(|row| row["series"].starts_with(rare))
            .map(|row| number(row, "y"))
            .sum::<f32>()
    };
    assert_eq!(count("Rare") as usize, desk.rows("run/rare.csv").len());
    assert_eq!((count("Rare") + count("Common")) as usize, cube.extent().pixels());
}

#[test]
fn kept_settings_draw_the_same_figure_and_options_override_them() {
    let desk = Desk::with_sunspot();
    let pins = vec![Pin { x: 12, y: 30, t: None, slot: 0 }];
    let settings =
        FigureSettings { width: Width::Column, x: Some(5..61), pins, ..Default::default() };
    settings.keep(&desk.path("run")).unwrap();
    desk.run("figure run --kind loss --keep --out loss.svg");
    assert_eq!(FigureSettings::kept(&desk.path("run"), Kind::Overview).unwrap(), Some(settings));
    desk.run("figure run --out kept.svg");
    desk.run("figure run --fresh --width 88 --x 5..60 --pin 12,30 --out typed.svg");
    assert!(desk.read("kept.svg") == desk.read("typed.svg"));
    desk.run("figure run --width 120 --out wider.svg");
    assert!(
        ["width=\"120mm\"", "Pixel 12"].iter().all(|part| desk.read("wider.svg").contains(part))
    );
    desk.write("run/figures.json", r#"{"format_version": 99}"#);
    desk.refuses("figure run --out a.svg", "Update Sunsift");
}

#[test]
fn a_note_stays_text() {
    let desk = Desk::with_sunspot();
    desk.mark_awkwardly();
    desk.run("figure run --kind spectra --count 1 --notes --out a.svg --csv a.csv");
    assert!(
        texts(parse(&desk.read("a.svg")).root()).iter().any(|(text, _)| text.ends_with(AWKWARD))
    );
    assert!(desk.rows("a.csv").iter().any(|row| row["series"].ends_with(AWKWARD)));
}

#[test]
fn numbered_frames_differ_but_keep_their_size() {
    let desk = Desk::with_series("window:5");
    desk.run("figure run --frames 1..3 --dpi 60 --out movie/f.png");
    let frames = [1, 2, 3]
        .map(|t| image::open(desk.path(&format!("movie/f_000{t}.png"))).unwrap().into_rgb8());
    assert!(
        frames
            .windows(2)
            .all(|pair| pair[0].dimensions() == pair[1].dimensions() && pair[0] != pair[1])
    );
    assert_eq!(desk.path("movie").read_dir().unwrap().count(), 3);
}

#[test]
fn what_cannot_be_drawn_is_refused_with_its_cause() {
    let desk = Desk::with_sunspot();
    for (options, cause) in [
        ("--out a.jpg", ".pdf, .svg or .png"),
        ("--out a.svg --kind timeline", "time series"),
        ("--out a.svg --kind cells", "screening folder"),
        ("--out a.svg --pin 9999,0", "no column 9999"),
        ("--out a.svg --frame 1", "no frame 1"),
        ("--out a.svg --family 60", "no family 60"),
        ("--out a.svg --range 1..2", "none of its wavelengths"),
        ("--out a.svg --csv run/rare.csv", "own files"),
    ] {
        desk.refuses(&format!("figure run {options}"), cause);
    }
    assert!(!desk.path("a.svg").exists());
}

#[test]
fn a_figure_drawn_again_is_the_same_file() {
    let desk = Desk::with_sunspot();
    for ending in ["pdf", "png"] {
        let [first, second] = ["first", "second"].map(|name| {
            desk.run(&format!("figure run --dpi 60 --out {name}.{ending}"));
            desk.bytes(&format!("{name}.{ending}"))
        });
        assert!(first == second, "{ending}");
    }
}
