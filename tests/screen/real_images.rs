//! Real frames, and the Anomalyzer authors' results on them.

use std::path::{Path, PathBuf};

use image::GrayImage;
use rayon::prelude::*;
use sunsift::data::formats;
use sunsift::screen::anomalyzer::CellRange;
use sunsift::screen::{Class, Confusion, Screening, Verdict};

use crate::support::test_data;
use crate::{Desk, assert_has, grey, named, with_flare};

/// `file, label, split, flagged_cells, verdict`, in the order of the reference's arrays.
fn reference_rows(data: &Path) -> Vec<(String, String, String, usize, String)> {
    let reader = csv::Reader::from_path(data.join("reference/anomalyzer_verdicts.csv")).unwrap();
    reader.into_deserialize().map(Result::unwrap).collect()
}

#[test]
fn the_anomalyzer_gives_the_reference_likelihoods_from_the_reference_means() {
    let Some(data) = test_data() else { return };
    let rows = reference_rows(&data);
    let (_, arrays) = formats::open(&data.join("reference/anomalyzer_cells.npz")).unwrap();
    let [means, likelihoods] = ["mean", "likelihood"].map(|name| {
        arrays.iter().find(|array| array.name == name).unwrap().array.read_precisely().unwrap()
    });
    assert_eq!(means.len(), 92 * 256);
    let mut worst = 0.0_f64;
    for cell in 0..256 {
        let training = |label: &str| -> Vec<f64> {
            let chosen =
                rows.iter().enumerate().filter(|(_, row)| row.1 == label && row.2 == "train");
            chosen.map(|(image, _)| means[image * 256 + cell]).collect()
        };
        let range = CellRange::fit(&training("normal"), &training("anomalous"));
        for at in (cell..means.len()).step_by(256) {
            let difference = (range.likelihood(means[at]) - likelihoods[at]).abs();
            assert!(difference < 1e-6, "cell {cell} of image {}: {difference}", at / 256);
            worst = worst.max(difference);
        }
    }
    println!("largest difference: {worst:e}");
}

#[test]
fn the_anomalyzer_gives_the_reference_verdicts_and_refuses_other_images() {
    let Some(data) = test_data() else { return };
    let (desk, rows) = (Desk::new(), reference_rows(&data));
    let training =
        rows.iter().filter(|row| row.2 == "train").map(|row| format!("{},{}\n", row.0, row.1));
    desk.write("train.csv", format!("file,label\n{}", training.collect::<String>()));
    let run = |words: &str, images: &str| {
        desk.command(words).arg(data.join("data").join(images)).output().unwrap()
    };
    assert!(
        run("screen --out out --method anomalyzer --labels train.csv", "gong").status.success()
    );

    let screening = Screening::open(&desk.path("out")).unwrap();
    for (file, _, _, _, verdict) in &rows {
        let frame = named(&screening, file);
        // JPEG decoders differ by a grey level here and there, which can tip a frame that is on the
        // threshold.
        let on_threshold = (screening.score(frame).unwrap() - 0.7).abs() < 0.001;
        assert!(screening.verdict(frame).name() == verdict || on_threshold, "{file}");
    }
    for images in ["gong-linear", "bbso", "gong-fits"] {
        let output = run(&format!("screen --out {images} --model out/model.json"), images);
        assert_eq!(output.status.code(), Some(1));
        assert_has(&String::from_utf8_lossy(&output.stderr), "another scale");
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn halved(image: &GrayImage) -> GrayImage {
    GrayImage::from_fn(image.width() / 2, image.height() / 2, |x, y| {
        let sum: u16 = [0, 1, 2, 3]
            .map(|at| u16::from(image[(2 * x + at % 2, 2 * y + at / 2)][0]))
            .iter()
            .sum();
        [((sum + 2) / 4) as u8].into()
    })
}

#[test]
fn auto_sorts_stretched_and_linear_frames_at_full_and_half_size() {
    let Some(data) = test_data() else { return };
    for folders in [["gong/normal", "gong/anomalous"], ["gong-linear/clean", "gong-linear/cloud"]] {
        let [normal, anomalous] = folders.map(|folder| files_in(&data.join("data").join(folder)));
        let desk = Desk::new();
        [&normal[..], &anomalous[..]].concat().par_iter().enumerate().for_each(|(index, path)| {
            let name = format!("{index}.{}", path.extension().unwrap().display());
            std::fs::copy(path, desk.place(&format!("flat/full {name}"))).unwrap();
            halved(&grey(path)).save(desk.place(&format!("flat/half {name}"))).unwrap();
        });
        let screening = desk.screen(&[desk.path("flat")]);
        for size in ["full ", "half "] {
            let mut confusion = Confusion::default();
            for frame in screening.frames() {
                let Some(name) = frame.file.strip_prefix(size) else { continue };
                let index: usize = name.split('.').next().unwrap().parse().unwrap();
                assert_ne!(screening.verdict(frame), Verdict::Unreadable);
                confusion.count(
                    if index < normal.len() { Class::Normal } else { Class::Anomalous },
                    screening.verdict(frame),
                );
            }
            println!("{}, {size}size: {confusion:?}", folders[0]);
            assert!(confusion.f1().unwrap() >= 0.99);
        }
    }
}

#[test]
fn auto_passes_another_telescope_and_a_flare_and_reads_a_compressed_fits_file() {
    let Some(data) = test_data().map(|data| data.join("data")) else { return };
    let desk = Desk::new();
    for (index, folder) in ["gong/normal", "gong-linear/clean"].into_iter().enumerate() {
        with_flare(&grey(&files_in(&data.join(folder))[0]))
            .save(desk.place(&format!("flares/{index}.jpg")))
            .unwrap();
    }
    let screening = desk.screen(&[desk.path("flares"), data.join("bbso"), data.join("gong-fits")]);
    assert_eq!((screening.frames().len(), screening.tally().normal), (6, 5));
    assert_has(&desk.read("out/frames.csv"), ".fits.fz,El Teide,2009-09-05T09:34:01Z,");
}
