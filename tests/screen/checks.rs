//! `auto`'s checks, on a simulated frame that is changed in known ways.

use std::f32::consts::TAU;

use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage};
use sunsift::screen::auto::Check;

use crate::support::test_data;
use crate::{Desk, altered, assert_has, clouded, grey, named, with_flare, with_noise};

const SIDE: u32 = 1024;

/// The mean of copies that are shifted to the right by these pixels.
fn overlaid(image: &GrayImage, shifts: &[u32]) -> GrayImage {
    GrayImage::from_fn(image.width(), image.height(), |x, y| {
        let sum: usize =
            shifts.iter().map(|&by| usize::from(image[(x.saturating_sub(by), y)][0])).sum();
        [(sum / shifts.len()) as u8].into()
    })
}

/// Each pixel as a function of its value and the mean at its radius, inside the limb.
fn by_radius(image: &GrayImage, change: impl Fn(f32, f32) -> f32) -> GrayImage {
    let ring = |x: f32, y: f32| ((x - 0.5).hypot(y - 0.5) * 500.0) as usize;
    let mut sums = vec![[0.0; 2]; 400];
    for (x, y, value) in image.enumerate_pixels() {
        let sum = &mut sums[ring(x as f32 / SIDE as f32, y as f32 / SIDE as f32)];
        *sum = [sum[0] + f32::from(value[0]), sum[1] + 1.0];
    }
    altered(image, |x, y, value| match ring(x, y) {
        at @ ..217 => change(value, sums[at][0] / sums[at][1]),
        _ => value,
    })
}

fn veiled(image: &GrayImage, depth: f32) -> GrayImage {
    altered(image, |x, y, value| {
        let streaks =
            (31.0 * x + 9.0 * y).sin() + (13.0 * x - 23.0 * y).sin() + (19.0 * x * y).sin();
        value * (1.0 - depth * (0.5 + streaks / 6.0))
    })
}

fn screened(frames: &[(&str, GrayImage)]) -> Desk {
    let desk = Desk::new();
    frames
        .iter()
        .for_each(|(name, image)| image.save(desk.place(&format!("images/{name}.png"))).unwrap());
    desk.run("screen images --out out");
    desk
}

#[test]
fn each_fault_is_flagged_and_named() {
    let sun = Desk::sun(SIDE as usize);
    let small = imageops::resize(&sun, 512, 512, FilterType::Triangle);
    let faults = [
        ("blur", with_noise(&imageops::blur(&small, 3.0), 1.0, 0)),
        ("blurred", imageops::blur(&sun, 5.0)),
        ("smeared", overlaid(&sun, &Vec::from_iter(0..45))),
        ("double image", overlaid(&sun, &[0, 40])),
        ("little H-alpha contrast", by_radius(&sun, |value, mean| mean + 0.2 * (value - mean))),
        ("thin cloud", veiled(&sun, 0.13)),
        (
            "a line",
            altered(&sun, |x, y, value| {
                value * if (x - 0.4 * y - 0.2).abs() < 0.002 { 0.3 } else { 1.0 }
            }),
        ),
        ("a line across", altered(&sun, |_, y, value| if y == 0.75 { 255.0 } else { value })),
        (
            "fringes",
            altered(&sun, |x, y, value| {
                value * (1.0 + 0.05 * (TAU * 30.0 * (x + 1.0).hypot(y)).sin())
            }),
        ),
        ("noise", with_noise(&sun, 16.0, 0)),
        ("noise over", with_noise(&small, 30.0, 0)),
        ("disk off centre", overlaid(&sun, &[130])),
        ("cloud or shadow", clouded(&sun)),
    ];
    let frames = screened(&faults).frames();
    for (reason, _) in faults {
        let row = &frames[&format!("{reason}.png")];
        assert!(row["reason"].starts_with(reason), "{reason}: {row:?}");
    }
}

#[test]
fn another_rendering_or_framing_and_the_sun_s_own_features_pass() {
    let sun = Desk::sun(SIDE as usize);
    let framed = |width, height, [x, y]: [i64; 2], grey| {
        let mut wide = GrayImage::from_fn(width, height, |_, y| {
            [if y > height - 60 { grey } else { 0 }].into()
        });
        imageops::overlay(&mut wide, &sun, x, y);
        wide
    };
    let desk = screened(&[
        ("flattened", by_radius(&sun, |value, mean| 120.0 + 360.0 * (value / mean - 1.0))),
        ("gamma", altered(&sun, |_, _, value| value * value / 200.0)),
        ("caption", framed(SIDE, SIDE + 160, [0, 0], 200)),
        ("loose", framed(2400, 2000, [300, 700], 0)),
        ("mild blur", imageops::blur(&sun, 1.2)),
        ("flare", with_flare(&sun)),
        (
            "round flare",
            altered(&sun, |x, y, value| {
                value + 200.0 * (-((x - 0.6).hypot(y - 0.4) / 0.05).powi(4)).exp()
            }),
        ),
        ("small", imageops::resize(&sun, 256, 256, FilterType::Triangle)),
    ]);
    let frames = desk.frames();
    frames.values().for_each(|row| assert_eq!(row["verdict"], "normal", "{row:?}"));
    let number = |file: &str, column: &str| frames[file][column].parse::<f32>().unwrap();
    for (column, truth) in [("disk_x", 812.0), ("disk_y", 1212.0), ("radius", 450.6)] {
        assert!((number("loose.png", column) - truth).abs() < 5.0, "{:?}", frames["loose.png"]);
    }
    assert!((number("loose.png", "quality") - number("caption.png", "quality")).abs() < 0.03);
    assert_eq!([&frames["small.png"]["blur"], &frames["small.png"]["frozen"]], ["", ""]);
}

#[test]
fn quality_falls_with_each_step_of_blur_smear_cloud_and_noise() {
    let sun = Desk::sun(SIDE as usize);
    let names =
        [1, 2].map(|step| ["blur", "smear", "cloud", "noise"].map(|name| format!("{name} {step}")));
    let mut frames = vec![("sharp", sun.clone())];
    for (step, names) in [1.0, 2.0].into_iter().zip(&names) {
        let smeared = overlaid(&sun, &Vec::from_iter(0..5 * step as u32));
        let images = [
            imageops::blur(&sun, step),
            smeared,
            veiled(&sun, 0.04 * step),
            with_noise(&sun, 3.0 * step, 1),
        ];
        frames.extend(names.iter().map(String::as_str).zip(images));
    }
    let rows = screened(&frames).frames();
    let quality = |name: &str| rows[&format!("{name}.png")]["quality"].parse::<f32>().unwrap();
    for (mild, worse) in names[0].iter().zip(&names[1]) {
        let steps = [1.0, quality("sharp"), quality(mild), quality(worse), 0.0];
        assert!(steps.is_sorted_by(|a, b| a > b), "{mild}: {steps:?}");
    }
}

#[test]
fn the_cells_are_those_of_the_reason_and_follow_the_limits() {
    let both = altered(&clouded(&Desk::sun(SIDE as usize)), |x, _, value| {
        if (0.7..0.704).contains(&x) { 0.0 } else { value }
    });
    let desk = screened(&[("both", both)]);
    let flagged = |cause| {
        let screening = desk.screen(&[]);
        let frame = named(&screening, "both.png");
        assert_eq!(screening.cause(frame), Some(cause));
        let cells = screening.cell_map(frame).unwrap().unwrap();
        let middles = cells.flagged(0.5).map(|cell| {
            let [from, to] = cells.grid.corners_px(cell);
            [0, 1].map(|axis| (from[axis] + to[axis]) / 2.0 / SIDE as f32)
        });
        Vec::from_iter(middles)
    };
    let line = flagged(Check::Lines);
    assert!(line.len() > 20 && line.iter().all(|[x, _]| (x - 0.702).abs() < 0.03), "{line:?}");

    assert_has(&desk.run("screen --out out --limit Lines=off"), "Lines limit: from 0.05 to off");
    let cloud = flagged(Check::Shadow);
    assert!(
        cloud.len() > 60 && cloud.iter().all(|[x, y]| (x - 0.35).hypot(y - 0.6) < 0.25),
        "{cloud:?}"
    );
}

#[test]
fn a_limit_that_is_set_outlasts_a_refit_and_can_be_undone() {
    let desk = Desk::with_frames(8, 256);
    desk.run("screen images --out out --limit no_texture=0.5");
    assert_eq!(desk.list_lengths(), [0, 8]);
    desk.run("labels import out images/labels.csv");
    assert_has(&desk.run("screen --out out --refit"), "Settings: No texture 0.5");
    assert_has(&desk.run("methods out"), "with the limits No texture 0.5");
    assert_has(&desk.run("screen --out out --limit no-texture=default"), "6 normal");
    assert_has(&desk.run("screen --out out --undo-refit"), "0 normal, 8 anomalous");
    for limit in ["0", "-1", "nan", "inf"] {
        desk.refuses(&format!("screen --out out --limit blur={limit}"), "must be above 0");
    }
    desk.refuses("screen --out out --method svm --limit blur=2", "only auto");
}

#[test]
fn a_frozen_camera_a_flip_and_a_drop_show_against_their_neighbours_also_in_shards() {
    let (desk, sun) = (Desk::new(), Desk::sun(512));
    let dim = altered(&sun, |_, _, value| 0.5 * value);
    let scene = |minute| match minute {
        0 => imageops::rotate90(&sun),
        12..15 => imageops::flip_horizontal(&sun),
        // From minute 22 on, the exposure is shorter.
        17..19 | 22.. => dim.clone(),
        _ => sun.clone(),
    };
    let names = Vec::from_iter((0..26).map(|minute| desk.expose(&scene(minute), 'B', minute)));
    let path = |name: &str| desk.path(&format!("images/{name}"));
    // The repeats have a caption of their own, so that they are no duplicates.
    for (minute, name) in names.iter().enumerate().take(10).skip(4) {
        let mut repeat = grey(&path(&names[3]));
        repeat[(minute as u32, 0)] = [255].into();
        repeat.save(path(name)).unwrap();
    }
    std::fs::copy(path(&names[20]), desk.place(&format!("images/copies/{}", names[20]))).unwrap();
    (0..3).for_each(|minute| drop(desk.expose(&imageops::flip_vertical(&dim), 'L', minute)));

    desk.run("screen images --out out");
    let frames = desk.frames();
    for (minute, name) in names.iter().enumerate() {
        let reason = match minute {
            4..10 => "frozen",
            0 | 12..15 => "flipped",
            17..19 => "sudden",
            _ => "",
        };
        assert_eq!(frames[name]["reason"].split([' ', ':']).next(), Some(reason), "{minute}");
    }
    assert_eq!(desk.list_lengths()[1], 12);
    (1..=5).for_each(|shard| {
        drop(desk.run(&format!("screen images --shard {shard}/5 --out {shard}")))
    });
    desk.run("merge 1 2 3 4 5 --out merged");
    assert_eq!(desk.read("merged/frames.csv"), desk.read("out/frames.csv"));
}

#[test]
fn tiffs_are_read_and_other_files_are_counted() {
    let (desk, sun) = (Desk::new(), DynamicImage::from(Desk::sun(256)));
    sun.save(desk.place("images/grey.tif")).unwrap();
    sun.to_luma16().save(desk.path("images/deep.TIFF")).unwrap();
    sun.to_rgb32f().save(desk.path("images/floats.tiff")).unwrap();
    sun.to_rgb8().save(desk.path("images/colour.tif")).unwrap();
    desk.write("images/cut.tif", &desk.bytes("images/grey.tif")[..3000]);
    ["a.bmp", "b.BMP", "README"].iter().for_each(|name| desk.write(&format!("images/{name}"), "?"));
    let said = desk.run("screen images --out out");
    assert_has(&said, "4 normal, 0 anomalous, 1 unreadable");
    assert_has(&said, "Passed over, as no images: 3 files (2 .bmp, 1 with no extension)");
    let json = desk.summary("screen images --out out");
    assert_eq!(
        [&json["normal"], &json["files"]["unchanged"], &json["files"]["passed_over"]["bmp"]],
        [4, 5, 2]
    );
}

#[test]
fn real_flattened_cloudy_smeared_and_continuum_frames_get_their_reasons() {
    if test_data().is_none() {
        return;
    }
    let desk = Desk::new();
    desk.run("screen $DATA/data/bbso-more $DATA/data/cases/tiff $DATA/data/gong-fits $DATA/data/gong/anomalous --out out");
    let mut moved = 0;
    for (file, row) in desk.frames() {
        let reason = row["reason"].as_str();
        if file.starts_with("gong/") {
            moved += usize::from(["smeared", "double image"].contains(&reason));
        } else if file.contains("20150806") || file.contains("cloud") {
            assert_has(reason, "cloud");
        } else {
            assert_eq!(
                reason,
                if file.contains("gong-fits") { "little H-alpha contrast" } else { "" },
                "{file}"
            );
        }
    }
    // 23 are model-labelled so.
    assert!((21..=25).contains(&moved), "{moved}");
}
