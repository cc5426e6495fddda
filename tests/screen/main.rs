//! Screening, through the commands and through the library that the window sits on.
#![allow(clippy::unwrap_used)]

mod checks;
mod curation;
mod evaluation;
mod folders;
mod housekeeping;
mod labels;
mod methods;
mod outputs;
mod real_images;
mod refit;
mod shards;
mod stored_work;
#[path = "../support/mod.rs"]
mod support;
mod tables;
mod watch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use image::GrayImage;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sunsift::demo::frames::Frames;
use sunsift::job::Progress;
use sunsift::screen::{self, Frame, Request, Screening};

use self::support::{Desk, assert_has};

type Table = BTreeMap<String, BTreeMap<String, String>>;

impl Desk {
    /// With simulated frames in `images`.
    fn with_frames(count: usize, side_px: usize) -> Self {
        let desk = Self::new();
        Frames { count, side_px, seed: 0 }
            .write(&desk.path("images"), &Progress::default())
            .unwrap();
        desk
    }

    /// A good simulated frame.
    fn sun(side_px: usize) -> GrayImage {
        grey(&Self::with_frames(1, side_px).image(0))
    }

    /// Saves an exposure of the scene, with noise of its own, at a minute of January 2024.
    fn expose(&self, scene: &GrayImage, site: char, minute: usize) -> String {
        let (day, hour) = (1 + minute / 1440, minute / 60 % 24);
        let name = format!("202401{day:02}{hour:02}{:02}00{site}h.png", minute % 60);
        with_noise(scene, 1.0, (minute * 128) as u64 + site as u64)
            .save(self.place(&format!("images/{name}")))
            .unwrap();
        name
    }

    fn image(&self, index: usize) -> PathBuf {
        self.path("images").join(Frames::file(index))
    }

    /// `frames.csv` of the screening folder `out`.
    fn frames(&self) -> Table {
        table(&self.path("out/frames.csv"))
    }

    /// How many paths the keep and the reject list of `out` have.
    fn list_lengths(&self) -> [usize; 2] {
        ["out/keep.txt", "out/reject.txt"].map(|list| self.read(list).lines().count())
    }

    /// The class of each picture, as an export of this screening folder has it.
    fn exported(&self, folder: &str) -> Vec<[String; 2]> {
        self.run(&format!("labels export {folder} --out exported.csv"));
        let rows = self.rows("exported.csv");
        std::fs::remove_file(self.path("exported.csv")).unwrap();
        let mut classes: Vec<_> =
            rows.iter().map(|row| ["fingerprint", "label"].map(|key| row[key].clone())).collect();
        classes.sort();
        classes
    }

    fn screen(&self, inputs: &[PathBuf]) -> Screening {
        let request =
            Request { inputs: inputs.to_vec(), out: self.path("out"), ..Request::default() };
        screen::run(&request, &Progress::default()).unwrap().screening
    }
}

/// A CSV file's rows by their `file`.
fn table(path: &Path) -> Table {
    let rows = csv::Reader::from_path(path).unwrap().into_deserialize::<BTreeMap<String, String>>();
    rows.map(Result::unwrap).map(|row| (row["file"].clone(), row)).collect()
}

fn named<'a>(screening: &'a Screening, file: &str) -> &'a Frame {
    screening.frames().iter().find(|frame| frame.file == file).unwrap()
}

fn grey(path: &Path) -> GrayImage {
    image::open(path).unwrap().into_luma8()
}

/// A copy with each pixel changed by a function of x and y, in image widths, and its value.
fn altered(image: &GrayImage, change: impl Fn(f32, f32, f32) -> f32) -> GrayImage {
    let side = image.width() as f32;
    GrayImage::from_fn(image.width(), image.height(), |x, y| {
        [change(x as f32 / side, y as f32 / side, image[(x, y)][0].into()).round() as u8].into()
    })
}

/// A saturated flare on about 1 % of the disk.
fn with_flare(image: &GrayImage) -> GrayImage {
    altered(image, |x, y, value| {
        value + 400.0 * (-((x - 0.65).hypot(y - 0.4) / 0.035).powi(2)).exp()
    })
}

fn with_noise(image: &GrayImage, sigma: f32, seed: u64) -> GrayImage {
    let (mut random, mut noisy) = (Xoshiro256PlusPlus::seed_from_u64(seed), image.clone());
    for grey in noisy.iter_mut() {
        *grey = (f32::from(*grey) + sigma * random.sample::<f32, _>(rand_distr::StandardNormal))
            .round() as u8;
    }
    noisy
}

fn clouded(image: &GrayImage) -> GrayImage {
    altered(image, |x, y, value| {
        value * (1.0 - 0.6 * (-((x - 0.35).hypot(y - 0.6) / 0.15).powi(2)).exp())
    })
}
