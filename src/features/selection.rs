//! The user's choice of what a sample is.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Features, Frequencies, SampleKind, quantile};
use crate::data::{Cube, Pixel, WavelengthRange};
use crate::job::Progress;
use crate::{Error, Remedy, Result};

const USUAL_PATCH: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// Joined; none means every wavelength.
    pub ranges: Vec<WavelengthRange>,
    pub stokes: Stokes,
    /// Of a cube without Stokes parameters, by name or index; none means all.
    pub channels: Vec<String>,
    /// `None` is a spectrum, unless [`Self::with_usual_kind`] settles it otherwise.
    #[serde(rename = "features")]
    pub kind: Option<SampleKind>,
    pub normalisation: Normalisation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Normalisation {
    /// The values as they are
    #[default]
    Raw,
    /// Each sample divided by its own mean size, so that brightness alone is not rare
    Shape,
}

/// Which of I, Q, U and V are used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Stokes(pub [bool; 4]);

impl Selection {
    /// The one that gives these features.
    pub fn of(features: &Features, cube: &Cube) -> Self {
        let (channels, wavelengths, extent) =
            (features.channels(), features.wavelengths(), cube.extent());
        let power = features.power.as_ref().map(Frequencies::periods);
        let kind = Some(SampleKind { patch: features.patch, window: features.window, power });
        let mut selection = Self { kind, normalisation: features.normalisation, ..Self::default() };
        if wavelengths.len() < extent.wavelengths || selection.takes_continuum(cube) {
            let range = |run: &[usize]| {
                let [a, b] =
                    [run[0], run[run.len() - 1]].map(|index| cube.wavelengths.values[index]);
                WavelengthRange([a.min(b), a.max(b)])
            };
            selection.ranges = wavelengths.chunk_by(|a, b| a + 1 == *b).map(range).collect();
        }
        if cube.has_stokes() {
            selection.stokes = Stokes([0, 1, 2, 3].map(|channel| channels.contains(&channel)));
        } else if channels.len() < extent.channels {
            selection.channels = channels.into_iter().map(|at| cube.channel_name(at)).collect();
        }
        selection
    }

    /// One value says only how bright a pixel is, so a lone image is judged by patches.
    pub fn with_usual_kind(self, cube: &Cube) -> Self {
        let extent = cube.extent();
        let is_lone = extent.values() == extent.frame_pixels()
            && extent.width.min(extent.height) >= 8 * USUAL_PATCH;
        let usual =
            SampleKind { patch: if is_lone { USUAL_PATCH } else { 1 }, ..SampleKind::default() };
        Self { kind: self.kind.or(Some(usual)), ..self }
    }

    pub fn kind(&self) -> SampleKind {
        self.kind.unwrap_or_default()
    }

    pub fn features(&self, cube: &Cube) -> Result<Features> {
        let (SampleKind { patch, window, power }, extent) = (self.kind(), cube.extent());
        if window > extent.frames {
            let frames = extent.frames;
            return Err(Error::invalid(format!(
                "a window of {window} frames is longer than its {frames}."
            )));
        }
        if patch > extent.width.min(extent.height) {
            let (width, height) = (extent.width, extent.height);
            return Err(Error::invalid(format!(
                "a patch of {patch} doesn't fit in {width} × {height} pixels."
            )));
        }
        let features = Features {
            patch,
            window,
            power: power.map(|periods| Frequencies::of(cube, periods)).transpose()?,
            normalisation: self.normalisation,
            ..Features::spectrum(self.channels(cube)?, &self.wavelengths(cube)?)
        };
        if self.normalisation == Normalisation::Shape && features.count() == 1 {
            return Err(Error::invalid(
                "one value has no shape. Choose more, or use the raw values.",
            ));
        }
        Ok(features)
    }

    /// What the user should know of the choices made for them, as sentences.
    pub fn notes(&self, cube: &Cube, features: &Features) -> Vec<String> {
        let mut notes = Vec::new();
        if self.takes_continuum(cube) {
            let wavelength = cube.wavelengths.label(features.planes[0].wavelength);
            notes.push(format!(
                "No range was chosen, so the brightest wavelength is used: {wavelength}."
            ));
        }
        if cube.times.as_ref().is_some_and(|times| !times.is_even()) {
            let effect = match features.power {
                Some(_) => {
                    Some("light curves are interpolated to even steps, which damps short periods")
                }
                None => (features.window > 1)
                    .then_some("windows span different times, and one over a gap may look rare"),
            };
            notes.extend(effect.map(|effect| format!("The cadence is uneven: {effect}.")));
        }
        notes
    }

    /// Patches and power spectra of every wavelength would be too many features to be meant.
    fn takes_continuum(&self, cube: &Cube) -> bool {
        let is_wide = self.kind().patch > 1 || self.kind().power.is_some();
        is_wide && self.ranges.is_empty() && cube.extent().wavelengths > 1
    }

    fn wavelengths(&self, cube: &Cube) -> Result<Vec<usize>> {
        if self.takes_continuum(cube) {
            return Ok(vec![brightest_wavelength(cube)?]);
        }
        let values = &cube.wavelengths.values;
        for range in &self.ranges {
            if !values.iter().any(|&value| range.contains(value)) {
                let (low, high) = cube.wavelengths.span();
                let unit = if cube.wavelengths.in_angstrom { "Å" } else { "(indices, not Å)" };
                return Err(Error::invalid(format!(
                    "no wavelength lies in the range {range}. They run from {low:.3} to {high:.3} \
                     {unit}."
                )));
            }
        }
        let chosen = |&index: &usize| {
            self.ranges.is_empty() || self.ranges.iter().any(|range| range.contains(values[index]))
        };
        Ok((0..values.len()).filter(chosen).collect())
    }

    fn channels(&self, cube: &Cube) -> Result<Vec<usize>> {
        let all = 0..cube.extent().channels;
        if cube.has_stokes() && all.len() == 4 && self.channels.is_empty() {
            return Ok(all.filter(|&channel| self.stokes.0[channel]).collect());
        } else if self.stokes != Stokes::default() {
            let error = Error::invalid("it has no Stokes axis.");
            return Err(error.with(Remedy::NameAxes(&["stokes,wav,y,x"])).with(Remedy::DropStokes));
        } else if all.len() == 1
            && self.channels.iter().any(|name| cube.find_channel(name).is_err())
        {
            let cause =
                format!("it has no channels to choose from: its axes are {}.", cube.axes_text());
            let error = Error::invalid(cause).with(Remedy::NameAxes(&["channel,y,x"]));
            return Err(error.with(Remedy::ChooseRange).with(Remedy::DropChannels));
        }
        let chosen =
            self.channels.iter().map(|name| cube.find_channel(name)).collect::<Result<Vec<_>>>()?;
        Ok(all.filter(|channel| chosen.is_empty() || chosen.contains(channel)).collect())
    }
}

/// The continuum of an absorption line, or the core of an emission line. It is judged from a few rows.
pub fn brightest_wavelength(cube: &Cube) -> Result<usize> {
    let extent = cube.extent();
    if extent.wavelengths == 1 {
        return Ok(0);
    }
    let line = |eighth: usize| {
        let (t, y) = (extent.frames * eighth / 8, extent.height * eighth / 8);
        (0..extent.width).map(move |x| extent.index(Pixel { t, y, x }))
    };
    let (all, mut rows) = (Features::whole_spectra(cube, 0..1), Vec::new());
    // One by one, so that nothing between them is read.
    for eighth in [1, 3, 5, 7] {
        rows.push(all.gather(cube, &Vec::from_iter(line(eighth)), &Progress::default())?);
    }
    let column = |index| rows.iter().flat_map(move |rows| rows.column(index)).copied();
    let levels = (0..extent.wavelengths).map(|index| quantile(column(index), 0.75));
    let known = levels.enumerate().filter(|(_, level)| !level.is_nan());
    Ok(known.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(extent.wavelengths / 2, |(index, _)| index))
}

impl Default for Stokes {
    fn default() -> Self {
        Self([true, false, false, false])
    }
}

impl FromStr for Stokes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let letters = text.to_ascii_uppercase().replace([',', ' '], "");
        if letters.is_empty() || !letters.chars().all(|letter| "IQUV".contains(letter)) {
            return Err("give letters from IQUV, such as I, V or IQUV".to_owned());
        }
        Ok(Self(['I', 'Q', 'U', 'V'].map(|letter| letters.contains(letter))))
    }
}

impl TryFrom<String> for Stokes {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Stokes> for String {
    fn from(Stokes(used): Stokes) -> Self {
        "IQUV".chars().zip(used).filter_map(|(letter, used)| used.then_some(letter)).collect()
    }
}
