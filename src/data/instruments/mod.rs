//! Each instrument's rules: how to know its files, and what must be put right in reading them.

mod aia;
mod assembled;
mod eui;
mod hinode_eis;
mod hinode_sp;
mod iris;
mod la_palma;
mod padding;
mod sequence;
mod sstred;
mod windows;

use std::path::PathBuf;

pub use self::windows::Window;
use super::formats::Variable;
use super::guess_axes::Names;
use super::input::Input;
use super::{Doubt, OpenOptions, Sky, Times, Wavelengths};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Instrument {
    Aia,
    Eui,
    HinodeEis,
    HinodeSp,
    IrisRaster,
    IrisSlitJaw,
    LaPalma,
    Sstred,
}

/// What files say of themselves, before the user's corrections.
pub struct Observation {
    pub variable: Variable,
    pub axes: Names,
    pub wavelengths: Option<Wavelengths>,
    pub sky: Option<Sky>,
    pub times: Option<Times>,
    pub unit: Option<String>,
    pub channel_names: Vec<String>,
    /// Files beside the given ones that were read too.
    pub companions: Vec<PathBuf>,
    pub notes: Vec<String>,
    pub doubts: Vec<Doubt>,
}

impl Observation {
    pub fn of(variable: Variable, axes: Names) -> Self {
        Self {
            unit: variable.header.text("BUNIT").map(str::to_owned),
            variable,
            axes,
            wavelengths: None,
            sky: None,
            times: None,
            channel_names: Vec::new(),
            companions: Vec::new(),
            notes: Vec::new(),
            doubts: Vec::new(),
        }
    }
}

impl Instrument {
    /// The instrument, and a name that is the same for files that belong in one cube.
    pub fn recognise(file: &Input) -> Option<(Self, String)> {
        type Rule = fn(&Input) -> Option<String>;
        let rules: [(Self, Rule); _] = [
            (Self::Aia, aia::recognise),
            (Self::Eui, eui::recognise),
            (Self::HinodeEis, hinode_eis::recognise),
            (Self::HinodeSp, hinode_sp::recognise),
            (Self::IrisRaster, iris::recognise_raster),
            (Self::IrisSlitJaw, iris::recognise_slit_jaw),
            (Self::LaPalma, la_palma::recognise),
            (Self::Sstred, sstred::recognise),
        ];
        rules.into_iter().find_map(|(instrument, rule)| Some((instrument, rule(file)?)))
    }

    /// Whether the file only describes or repeats another that lies beside it.
    pub fn is_companion(self, file: &Input) -> bool {
        match self {
            Self::HinodeEis => hinode_eis::is_head(file),
            Self::LaPalma | Self::Sstred => la_palma::image_twin(&file.path).is_some(),
            _ => false,
        }
    }

    /// Whether the files leave open what their axes are.
    pub fn lets_axes_be_named(self) -> bool {
        self == Self::LaPalma
    }

    pub fn windows(self, file: &Input) -> Result<Vec<Window>> {
        match self {
            Self::IrisRaster => Ok(iris::windows(file, None)),
            Self::HinodeEis => hinode_eis::windows(file),
            _ => Ok(Vec::new()),
        }
    }

    /// `listed` is the length of the user's own list of wavelengths.
    pub fn read(
        self,
        files: &[Input],
        options: &OpenOptions,
        listed: Option<usize>,
    ) -> Result<Observation> {
        match (self, files) {
            (Self::Aia, _) => sequence::read(files, aia::frame, options),
            (Self::Eui, _) => sequence::read(files, eui::frame, options),
            (Self::HinodeSp, _) => hinode_sp::read(files, options),
            (Self::IrisRaster, _) => iris::read_rasters(files, options),
            (Self::HinodeEis, [file]) => hinode_eis::read(file, options),
            (Self::IrisSlitJaw, [file]) => iris::read_slit_jaw(file),
            (Self::LaPalma, [file]) => la_palma::read(file, options, listed),
            (Self::Sstred, [file]) => sstred::read(file, options),
            _ => Err(Error::invalid("each of these files is a whole observation. Give one.")),
        }
    }
}

/// Up to `most` of `0..count`, evenly spread from the first to the last.
fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let taken = count.min(most);
    (0..taken).map(move |index| index * (count - 1) / (taken - 1).max(1))
}
