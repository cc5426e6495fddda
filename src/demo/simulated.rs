//! Writes a simulated cube, labelled as simulated.

use std::fs::File;
use std::path::Path;

use crate::data::formats::fits::{FloatImage, Value};
use crate::data::formats::numpy::{write_npy, write_npz};
use crate::data::formats::{Elements, Output};
use crate::error::AtPath;
use crate::{Error, Result, files};

/// A NumPy file is made in memory (1 GB).
const MAX_NUMPY_VALUES: usize = 1 << 28;

pub struct Simulated {
    shape: Vec<usize>,
    pub cards: Vec<(String, Value)>,
    axes: usize,
    wavelengths: Vec<f64>,
}

impl Simulated {
    pub fn new(subject: &str, shape: &[usize]) -> Self {
        let cards = vec![
            Value::text_card("OBJECT", &format!("Simulated {subject}, not an observation")),
            Value::text_card("INSTRUME", "Simulated by Sunsift"),
            Value::text_card("BUNIT", "count"),
        ];
        Self { shape: shape.to_vec(), cards, axes: 0, wavelengths: Vec::new() }
    }

    /// Describes the next axis, fastest first.
    pub fn axis(&mut self, kind: &str, unit: &str, first: f64, step: f64) {
        self.axes += 1;
        let key = |name: &str| format!("{name}{}", self.axes);
        self.cards
            .extend([Value::text_card(key("CTYPE"), kind), Value::text_card(key("CUNIT"), unit)]);
        let numbers = [("CRPIX", 1.0), ("CRVAL", first), ("CDELT", step)];
        self.cards.extend(numbers.map(|(name, value)| (key(name), Value::Number(value))));
        if unit == "Angstrom" {
            let length = self.shape[self.shape.len() - self.axes];
            self.wavelengths = (0..length).map(|index| first + index as f64 * step).collect();
        }
    }

    /// NumPy if the name ends in `.npz` or `.npy`, else FITS. The counts come in pieces, in C order.
    pub fn write(&self, path: &Path, pieces: impl Iterator<Item = Result<Vec<f32>>>) -> Result<()> {
        let ending = files::extension(path);
        let is_numpy = ["npz", "npy"].contains(&ending.as_str());
        if is_numpy && self.shape.iter().product::<usize>() > MAX_NUMPY_VALUES {
            return Err(Error::file(path, "over 1 GB is written only as FITS. Name a .fits file."));
        }
        files::replace(path, |partial| {
            let written = match is_numpy {
                true => self.write_numpy(partial, &pieces.collect::<Result<Vec<_>>>()?.concat()),
                false => self.write_fits(partial, pieces),
            };
            written.map_err(|error| match error {
                Error::File { cause, .. } => Error::file(path, cause),
                other => other,
            })
        })
    }

    fn write_fits(
        &self,
        path: &Path,
        pieces: impl Iterator<Item = Result<Vec<f32>>>,
    ) -> Result<()> {
        let (image, mut first) = (FloatImage::create(path, &self.shape, &self.cards)?, 0);
        for piece in pieces {
            let piece = piece?;
            image.write(first, &piece)?;
            first += piece.len();
        }
        Ok(())
    }

    fn write_numpy(&self, path: &Path, counts: &[f32]) -> Result<()> {
        let data = Output::new("data", &self.shape, Elements::Floats(counts.into()));
        if files::extension(path) == "npy" {
            return File::create(path).and_then(|file| write_npy(file, &data)).at(path);
        }
        let count = self.wavelengths.len();
        let wavelengths = Elements::Doubles(self.wavelengths.clone());
        let wavelengths = (count > 0).then(|| Output::new("wav", &[count], wavelengths));
        let label = Output::new("simulated", &[], Elements::Flags(vec![true]));
        write_npz(path, &Vec::from_iter([data].into_iter().chain(wavelengths).chain([label])))
    }
}
