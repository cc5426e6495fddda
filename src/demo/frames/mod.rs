//! Simulated full-disk H-alpha frames, named as GONG names its own, with a fault in every fourth.

mod scene;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;
use jiff::civil::{DateTime, date};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

pub use scene::Fault;

use crate::data::formats::picture::SIDE_LIMITS_PX;
use crate::error::AtPath;
use crate::job::Progress;
use crate::{Error, Result, files};

pub const MAX_COUNT: usize = 1_000_000;
const NOTE_FILE: &str = "SIMULATED.txt";
const LABELS_FILE: &str = "labels.csv";
const NOTE: &str = "Simulated by Sunsift; not an observation.";
const START: DateTime = date(2024, 1, 1).at(0, 0, 0, 0);
const MINUTES_APART: i64 = 50;
/// The letters of the sites that have the Sun, for each four hours of the UTC day.
const SITES: [char; 6] = ['L', 'U', 'T', 'C', 'B', 'M'];

#[derive(Clone, Copy, Debug)]
pub struct Frames {
    pub count: usize,
    pub side_px: usize,
    pub seed: u64,
}

impl Default for Frames {
    fn default() -> Self {
        Self { count: 120, side_px: 1024, seed: 0 }
    }
}

impl Frames {
    /// Writes JPEGs into a folder for each month, and what is wrong with each into `labels.csv`.
    pub fn write(&self, folder: &Path, progress: &Progress) -> Result<()> {
        if !(1..=MAX_COUNT).contains(&self.count) || !SIDE_LIMITS_PX.contains(&self.side_px) {
            let (least, most) = SIDE_LIMITS_PX.into_inner();
            return Err(Error::invalid(format!(
                "ask for 1 to {MAX_COUNT} frames of {least} to {most} pixels a side."
            )));
        }
        let in_use = folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if in_use && !self.replaces_only_simulations(folder) {
            return Err(Error::file(
                folder,
                "this folder holds other work. Choose a new or empty one.",
            ));
        }
        files::replace_with_bytes(&folder.join(NOTE_FILE), format!("{NOTE}\n").as_bytes())?;
        progress.begin("Simulating frames", self.count)?;
        let write_one = |index: usize| {
            let path = folder.join(Self::file(index));
            let jpeg = self.jpeg(index).at(&path)?;
            fs::create_dir_all(files::parent(&path))
                .and_then(|()| fs::write(&path, jpeg))
                .at(&path)?;
            progress.advance(1)
        };
        (0..self.count).into_par_iter().try_for_each(write_one)?;
        files::replace_with_bytes(&folder.join(LABELS_FILE), Self::labels(self.count).as_bytes())
    }

    fn labels(count: usize) -> String {
        let row = |index: usize| match Self::fault(index) {
            None => format!("{},normal,\n", Self::file(index)),
            Some(fault) => format!("{},anomalous,{}\n", Self::file(index), fault.kind()),
        };
        format!("file,label,kind\n{}", (0..count).map(row).collect::<String>())
    }

    /// Whether the folder is an earlier one of these, in which nothing to be written was changed.
    fn replaces_only_simulations(&self, folder: &Path) -> bool {
        let text = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
        let labels = text(LABELS_FILE);
        let is_simulated = |index| {
            let mut start = Vec::new();
            let file = File::open(folder.join(Self::file(index)));
            file.and_then(|file| file.take(128).read_to_end(&mut start)).ok();
            start.is_empty() || String::from_utf8_lossy(&start).contains(NOTE)
        };
        text(NOTE_FILE).trim_end() == NOTE
            && (!folder.join(LABELS_FILE).exists()
                || labels == Self::labels(labels.lines().count().saturating_sub(1)))
            && (0..self.count).all(is_simulated)
    }

    /// The path of a frame from the folder.
    pub fn file(index: usize) -> String {
        let time = START + jiff::SignedDuration::from_mins(MINUTES_APART * index as i64);
        let site = SITES[time.hour() as usize / 4];
        format!("{}{site}h.jpg", time.strftime("%Y-%m/simulated_%Y%m%d%H%M%S"))
    }

    pub fn fault(index: usize) -> Option<Fault> {
        (index % 4 == 2).then_some(Fault::ALL[index / 4 % Fault::ALL.len()])
    }

    fn jpeg(&self, index: usize) -> image::ImageResult<Vec<u8>> {
        let mut random =
            Xoshiro256PlusPlus::seed_from_u64(self.seed.rotate_left(32) ^ index as u64);
        let pixels = scene::render(self.side_px, Self::fault(index), &mut random);
        let (mut jpeg, side) = (Vec::new(), self.side_px as u32);
        JpegEncoder::new_with_quality(&mut jpeg, 90).encode(
            &pixels,
            side,
            side,
            ExtendedColorType::L8,
        )?;
        // A comment after the JFIF segment, so that a frame says what it is even when renamed.
        let after_jfif = 4 + usize::from(u16::from_be_bytes([jpeg[4], jpeg[5]]));
        jpeg.splice(
            after_jfif..after_jfif,
            [0xff, 0xfe, 0, NOTE.len() as u8 + 2].into_iter().chain(NOTE.bytes()),
        );
        Ok(jpeg)
    }
}
