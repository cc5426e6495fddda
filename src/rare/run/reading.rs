//! How a run's input was read, so that it opens alike whatever a later version would guess, and so
//! that its axes are known without it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::ArrayD;
use serde::{Deserialize, Serialize};

use crate::data::formats::fits::{Card, Header};
use crate::data::formats::{Format, Variable};
use crate::data::{
    self, Axis, Cube, Doubt, Extent, Grid, Motion, OpenOptions, Pixel, Sky, StoredArray,
    Wavelengths,
};
use crate::rare::scan::Model;
use crate::{Error, Result};

/// Smaller differences don't matter.
const SAME_PLACE_PX: f64 = 0.05;
const SAME_ANGSTROM: f64 = 1e-6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Reading {
    pub options: OpenOptions,
    pub extent: Extent,
    pub wavelengths_angstrom: Option<Vec<f64>>,
    pub sky: Option<Grid>,
    /// Formats 1 and 2 have none.
    #[serde(default)]
    pub motion: Motion,
    notes: Vec<String>,
    /// Format 1 has none of the rest.
    #[serde(default)]
    doubts: Vec<Doubt>,
    #[serde(default)]
    pub is_turned_round: bool,
    unit: Option<String>,
    instrument: Option<String>,
    telescope: Option<String>,
}

impl Reading {
    pub fn of(cube: &Cube) -> Self {
        let wavelengths = &cube.wavelengths;
        Self {
            options: cube.resolved_options(),
            extent: cube.extent(),
            wavelengths_angstrom: wavelengths.in_angstrom.then(|| wavelengths.values.clone()),
            sky: cube.sky.as_ref().map(|sky| sky.grid),
            motion: cube.sky.as_ref().map(|sky| Motion::clone(&sky.motion)).unwrap_or_default(),
            notes: cube.notes.clone(),
            doubts: cube.doubts.clone(),
            is_turned_round: cube.options.turned_round,
            unit: cube.unit.clone(),
            instrument: cube.instrument().map(str::to_owned),
            telescope: cube.header().text("TELESCOP").map(str::to_owned),
        }
    }

    /// Release 0.1 mirrored some rasters, and stored only a note to say so.
    pub fn migrate(&mut self) {
        let note = "The raster ran from west to east, and is turned round.";
        self.is_turned_round |= self.notes.iter().any(|stored| stored == note);
    }

    /// What was applied and assumed.
    pub fn account(&self) -> Vec<&str> {
        self.notes
            .iter()
            .chain(self.doubts.iter().map(|doubt| &doubt.text))
            .map(String::as_str)
            .collect()
    }

    fn wavelengths(&self) -> Wavelengths {
        let listed = self.wavelengths_angstrom.clone().map(Wavelengths::angstrom);
        listed.unwrap_or_else(|| Wavelengths::indices(self.extent.wavelengths))
    }

    fn sky(&self) -> Option<Sky> {
        self.sky.map(|grid| Sky { grid, motion: Arc::new(self.motion.clone()) })
    }

    /// The files as today's reader gives them. `given` are the options that the user gave.
    pub fn open(&self, files: &[PathBuf], given: &OpenOptions) -> Result<Cube> {
        let turned_round = self.is_turned_round;
        let open = |options: &OpenOptions| {
            let options = OpenOptions { turned_round, ..options.clone() };
            data::open(files, &options).or_else(|_| {
                // The wavelengths themselves are kept, so their file need not be.
                let mut cube = data::open(files, &OpenOptions { wavelengths: None, ..options })?;
                if cube.extent() == self.extent {
                    cube.wavelengths = self.wavelengths();
                }
                Ok::<_, Error>(cube)
            })
        };
        // Compressing an image moves it to another HDU.
        let cube = open(&self.options).or_else(|error| open(given).map_err(|_| error))?;
        Ok(Cube { options: OpenOptions { turned_round, ..given.clone() }, ..cube })
    }

    /// Whether a cube of this extent has these wavelengths, and the corners of its first and last
    /// frames at these places.
    pub fn is_placed_as(&self, cube: &Cube) -> bool {
        let (ours, theirs) = (self.wavelengths(), &cube.wavelengths);
        let are_near = |a: &[f64], b: &[f64], slack: f64| {
            a.len() == b.len()
                && a.iter().zip(b).all(|(a, b)| (a - b).abs() <= slack || a.is_nan() && b.is_nan())
        };
        let Extent { frames, width, height, .. } = self.extent;
        let [last, right, top] = [frames, width, height].map(|length| length.saturating_sub(1));
        let corners = |sky: Option<&Sky>| -> Vec<f64> {
            let pixels =
                [0, last].map(|t| [(0, 0), (0, right), (top, 0)].map(|(y, x)| Pixel { t, y, x }));
            let of =
                |sky: &Sky| pixels.as_flattened().iter().flat_map(|&it| sky.place(it)).collect();
            sky.map(of).unwrap_or_default()
        };
        let pixel = self.sky.map_or(0.0, |grid| grid.pixel_size().0[1]);
        are_near(&ours.values, &theirs.values, SAME_ANGSTROM)
            && are_near(
                &corners(self.sky().as_ref()),
                &corners(cube.sky.as_ref()),
                SAME_PLACE_PX * pixel,
            )
    }

    /// Gives a cube of this extent the coordinates that the run was made with.
    pub fn apply_to(&self, cube: Cube) -> Cube {
        let (notes, doubts) = (self.notes.clone(), self.doubts.clone());
        Cube { wavelengths: self.wavelengths(), sky: self.sky(), notes, doubts, ..cube }
    }

    /// A cube with these axes, any reading of which fails with `lack`. `header` is that of the map.
    pub fn stand_in(
        &self,
        path: &Path,
        model: &Model,
        mut header: Header,
        lack: Error,
    ) -> Result<Cube> {
        let Extent { frames, channels, wavelengths, height, width } = self.extent;
        let lengths = [frames, channels, wavelengths, height, width];
        let stated = self.options.axes.iter().flat_map(|order| order.axes().iter().copied());
        let axes: Vec<_> = stated.map(Some).collect();
        let shape: Vec<_> = axes.iter().flatten().map(|axis| lengths[axis.slot()]).collect();
        for (key, value) in [("INSTRUME", &self.instrument), ("TELESCOP", &self.telescope)] {
            header.cards.extend(value.as_ref().map(|value| Card::new(key, value)));
        }
        let names = model.channel_names();
        let are_named =
            !axes.contains(&Some(Axis::Stokes)) && names.first().is_some_and(|name| name != "0");
        let name = self.options.variable.clone().unwrap_or_default();
        let cube = Cube {
            path: path.to_owned(),
            files: Vec::new(),
            options: OpenOptions { turned_round: self.is_turned_round, ..self.options.clone() },
            format: Format::Fits,
            variable: Variable {
                name,
                number: 0,
                header,
                array: Arc::new(Lacking { shape, lack }),
            },
            axes,
            wavelengths: self.wavelengths(),
            sky: self.sky(),
            times: None,
            unit: self.unit.clone(),
            channel_names: if are_named { names.to_vec() } else { Vec::new() },
            notes: self.notes.clone(),
            doubts: self.doubts.clone(),
        };
        if cube.extent() != self.extent || cube.wavelengths.values.len() != wavelengths {
            return Err(Error::invalid("it is damaged: its axes don't fit its cube."));
        }
        Ok(cube)
    }
}

struct Lacking {
    shape: Vec<usize>,
    lack: Error,
}

impl StoredArray for Lacking {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, _: &[Range<usize>]) -> Result<ArrayD<f32>> {
        Err(self.lack.clone())
    }
}
