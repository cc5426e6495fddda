//! Each instrument's rules: how to know its files, and what must be put right in reading them.

mod assembled;
mod dkist;
mod fiss;
mod hinode_eis;
mod hinode_sp;
mod imagers;
mod iris;
mod la_palma;
mod padding;
mod phi;
mod sequence;
mod spice;
mod sstred;
mod windows;

use std::path::PathBuf;

pub use self::iris::SlitJaw;
pub use self::windows::Window;
use super::formats::Variable;
use super::guess_axes::Names;
use super::input::Input;
use super::{Doubt, OpenOptions, Sky, Times, Wavelengths};
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Instrument {
    Dkist,
    Fiss,
    HinodeEis,
    HinodeSp,
    IrisRaster,
    IrisSlitJaw,
    LaPalma,
    Phi,
    Spice,
    Sstred,
    /// Any that has a file for each image.
    Imager,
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
            (Self::Dkist, dkist::recognise),
            (Self::Fiss, fiss::recognise),
            (Self::HinodeEis, hinode_eis::recognise),
            (Self::HinodeSp, hinode_sp::recognise),
            (Self::IrisRaster, iris::recognise_raster),
            (Self::IrisSlitJaw, iris::recognise_slit_jaw),
            (Self::LaPalma, la_palma::recognise),
            (Self::Phi, phi::recognise),
            (Self::Spice, spice::recognise),
            (Self::Sstred, sstred::recognise),
            (Self::Imager, |file| {
                let frame = imagers::frame(file)?;
                Some(Vec::from_iter([frame.instrument].into_iter().chain(frame.product)).join(" "))
            }),
        ];
        rules.into_iter().find_map(|(instrument, rule)| Some((instrument, rule(file)?)))
    }

    /// The observations among files of one name, each with the instrument whose rules read it. A lone
    /// image needs none, unless its instrument has some of its own.
    pub fn observations(self, files: Vec<Input>) -> Vec<(Option<Self>, Vec<Input>)> {
        match self {
            Self::Dkist | Self::HinodeSp | Self::IrisRaster | Self::Spice => {
                vec![(Some(self), files)]
            }
            Self::Imager => {
                let (frames, mut files) =
                    (frames(&files), Vec::from_iter(files.into_iter().map(Some)));
                let take = |places: Vec<usize>| {
                    let has_rules = places.len() > 1 || imagers::has_rules(&frames[places[0]]);
                    let files = places.into_iter().filter_map(|place| files[place].take());
                    (has_rules.then_some(self), files.collect())
                };
                sequence::sequences(&frames).into_iter().map(take).collect()
            }
            _ => files.into_iter().map(|file| (Some(self), vec![file])).collect(),
        }
    }

    /// Whether the file only describes or repeats another that lies beside it.
    pub fn is_companion(self, file: &Input) -> bool {
        match self {
            Self::Fiss => fiss::is_basis(file),
            Self::HinodeEis => hinode_eis::is_head(file),
            Self::LaPalma | Self::Sstred => la_palma::image_twin(&file.path).is_some(),
            _ => false,
        }
    }

    /// Whether the files leave open what their axes are.
    pub fn lets_axes_be_named(self) -> bool {
        matches!(self, Self::Fiss | Self::LaPalma)
    }

    /// Its spectral windows, or its channels.
    pub fn windows(self, files: &[Input]) -> Result<Vec<Window>> {
        match self {
            Self::HinodeEis => hinode_eis::windows(&files[0]),
            Self::Imager => sequence::channels(frames(files)),
            Self::IrisRaster => Ok(iris::windows(&files[0], None)),
            Self::Spice => Ok(spice::windows(&files[0], None)),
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
        match self {
            Self::Dkist => dkist::read(files, options),
            Self::Fiss => fiss::read(&files[0], options),
            Self::HinodeEis => hinode_eis::read(&files[0], options),
            Self::HinodeSp => hinode_sp::read(files, options),
            Self::Imager => sequence::read(frames(files), options),
            Self::IrisRaster => iris::read_rasters(files, options),
            Self::IrisSlitJaw => iris::read_slit_jaw(&files[0]),
            Self::LaPalma => la_palma::read(&files[0], options, listed),
            Self::Phi => phi::read(&files[0], options),
            Self::Spice => spice::read(files, options),
            Self::Sstred => sstred::read(&files[0], options),
        }
    }
}

fn frames(files: &[Input]) -> Vec<sequence::ImageFile> {
    files.iter().filter_map(imagers::frame).collect()
}

/// Up to `most` of `0..count`, evenly spread from the first to the last.
fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let taken = count.min(most);
    (0..taken).map(move |index| index * (count - 1) / (taken - 1).max(1))
}
