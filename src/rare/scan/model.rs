//! A fitted density with the features that it takes, and its safetensors file.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::views::OtherViews;
use crate::data::formats::Format;
use crate::data::{Cube, Extent, Times};
use crate::density::{Density, Departures, Method, Tensors};
use crate::error::AtPath;
use crate::features::{Adaptation, Cleaning, Features};
use crate::files::Versioned;
use crate::job::Progress;
use crate::{Error, Result};

/// Each added what an earlier reader would pass over: 2 more flows, the gains and the emphasis, and 3
/// the cleaning, the adaptation and the other views.
const FORMAT: Versioned = Versioned { name: "model", version: 3, advice: "Copy it again." };
const MAX_FILE_BYTES: u64 = 1 << 30;
/// An observation is known by the values of this many pixels.
const SCENE_PIXELS: usize = 256;
/// Wavelengths may be interpolated between steps of up to this many of the model's own.
const COARSEST_STEP: f64 = 1.5;

pub struct Model {
    pub features: Features,
    pub density: Box<dyn Density>,
    pub others: OtherViews,
    /// Both are for the cube that it was last used on.
    pub cleaning: Option<Cleaning>,
    pub adaptation: Option<Adaptation>,
    /// The log p that a hundredth of its own sample is below.
    pub(super) least_usual: Option<f32>,
    method: Method,
    trained_on: Axes,
    /// A hash of some values of the cube that it was last used on.
    scene: Option<String>,
}

/// The axes that the features index.
#[derive(Clone, Serialize, Deserialize)]
struct Axes {
    channels: Vec<String>,
    wavelengths: Vec<f64>,
    in_angstrom: bool,
    cadence_seconds: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    sunsift_version: String,
    method: Method,
    features: Features,
    axes: Axes,
    cleaning: Option<Cleaning>,
    adaptation: Option<Adaptation>,
    least_usual: Option<f32>,
    scene: Option<String>,
}

impl Axes {
    fn of(cube: &Cube) -> Self {
        Self {
            channels: (0..cube.extent().channels).map(|index| cube.channel_name(index)).collect(),
            wavelengths: cube.wavelengths.values.clone(),
            in_angstrom: cube.wavelengths.in_angstrom,
            cadence_seconds: cube.times.as_ref().and_then(Times::cadence),
        }
    }
}

impl Model {
    pub(crate) fn new(
        cube: &Cube,
        features: Features,
        method: Method,
        density: Box<dyn Density>,
    ) -> Result<Self> {
        let (trained_on, scene, others) =
            (Axes::of(cube), Some(scene(cube, &features)?), OtherViews::default());
        let (cleaning, adaptation, least_usual) = (None, None, None);
        Ok(Self {
            features,
            density,
            others,
            cleaning,
            adaptation,
            least_usual,
            method,
            trained_on,
            scene,
        })
    }

    /// Whether this is the cube that it was last used on.
    pub(super) fn is_of(&self, cube: &Cube) -> Result<bool> {
        Ok(self.scene == Some(scene(cube, &self.features)?))
    }

    pub(super) fn use_on(&mut self, cube: &Cube, adaptation: Option<Adaptation>) -> Result<()> {
        (self.scene, self.adaptation) = (Some(scene(cube, &self.features)?), adaptation);
        Ok(())
    }

    pub fn method(&self) -> Method {
        self.method
    }

    /// Of the cube that it was last used on.
    pub(crate) fn channel_names(&self) -> &[String] {
        &self.trained_on.channels
    }

    /// What its scores are, in words.
    pub fn meaning(&self) -> String {
        if self.method == Method::Forest {
            return "minus an isolation forest's anomaly score, from −1 to 0; no density"
                .to_owned();
        }
        let Departures { takes_roots, is_reweighted } = self.density.departures();
        let roots = "taken as its square root, which turns linear below 1 / whitening.gain, and ";
        let weights = ", reweighted by the whitening's Gaussian so that the usual variation counts for \
                       less and what lies far out for more";
        format!(
            "natural log of the density of the features, each {}standardised by the model's \
             whitening.mean and whitening.spread{}",
            if takes_roots { roots } else { "" },
            if is_reweighted { weights } else { "" },
        )
    }

    /// Fails unless it was last used on a cube of this extent.
    pub(crate) fn check_fits(&self, extent: Extent) -> Result<()> {
        let Axes { channels, wavelengths, .. } = &self.trained_on;
        let fits = (channels.len(), wavelengths.len()) == (extent.channels, extent.wavelengths);
        if fits { Ok(()) } else { Err(Error::invalid("it is another run's. Copy it again.")) }
    }

    /// PyTorch saves a zip archive, as `.npz` is.
    pub(super) fn is_pytorch(path: &Path) -> Result<bool> {
        if path.is_dir() {
            return Err(Error::file(path, "this is a folder. Give the model.safetensors in it."));
        }
        Ok(Format::of(path)? == Some(Format::Npz) && Self::read(path).is_err())
    }

    /// Fails unless it is Sunsift's or PyTorch's.
    pub(crate) fn check_file(path: &Path) -> Result<()> {
        if Self::is_pytorch(path)? { Ok(()) } else { Self::read(path).map(drop) }
    }

    /// Points the features at the same channels and wavelengths in another cube. Also returns where
    /// each plane lies among its wavelengths, which may be between two.
    pub(super) fn pointed_at(mut self, cube: &Cube) -> Result<(Self, Vec<f32>)> {
        let (from, to, mut positions) = (&self.trained_on, Axes::of(cube), Vec::new());

        let by_value = from.in_angstrom && to.in_angstrom && from.wavelengths != to.wavelengths;
        let mismatch = |what: String| {
            Error::invalid(format!("{what}. Train a new model for {}.", cube.path.display()))
        };
        let (ours, theirs) = (from.wavelengths.len(), to.wavelengths.len());
        if !by_value && ours != theirs {
            return Err(mismatch(format!("the model is for {ours} wavelengths, not {theirs}")));
        }
        let (low, high) = cube.wavelengths.span();
        let tolerance = 0.1 * (high - low) / theirs as f64 + 1e-3;
        let spans_time = self.features.window > 1 || self.features.power.is_some();
        if let Some((ours, theirs)) = from.cadence_seconds.zip(to.cadence_seconds)
            && spans_time
            && (ours - theirs).abs() > 0.1 * ours
        {
            return Err(mismatch(format!(
                "the model is for a cadence of {ours:.1} s, not {theirs:.1} s"
            )));
        }
        if let Some(power) = &mut self.features.power {
            *power = power.adapted_to(cube).map_err(|error| mismatch(error.to_string()))?;
        }
        for feature in &mut self.features.planes {
            // A cube that has one nameless channel holds intensity.
            let name = |axes: &Axes, index: usize| match &axes.channels[..] {
                [only] if only == "0" => "I".to_owned(),
                names => names[index].clone(),
            };
            let wanted = name(from, feature.channel);
            let found = (0..to.channels.len()).find(|&index| name(&to, index) == wanted);
            feature.channel = found.ok_or_else(|| {
                mismatch(format!(
                    "the model needs channel {wanted}, and the cube has {}",
                    to.channels.join(", ")
                ))
            })?;
            let mut position = feature.wavelength as f32;
            if by_value {
                let wanted = from.wavelengths[feature.wavelength];
                let step = COARSEST_STEP * step_at(&from.wavelengths, feature.wavelength);
                feature.wavelength = cube.wavelengths.nearest(wanted);
                let found = to.wavelengths[feature.wavelength];
                let on_grid =
                    ((found - wanted).abs() <= tolerance).then_some(feature.wavelength as f32);
                position = on_grid.or(between(&to.wavelengths, wanted, step)).ok_or_else(|| {
                    mismatch(format!("the model needs {wanted:.3} Å; the nearest is {found:.3} Å"))
                })?;
            }
            positions.push(position);
        }
        Ok((Self { trained_on: to, ..self }, positions))
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let bug = |cause: &dyn std::error::Error| Error::Bug(cause.to_string());
        let metadata = Metadata {
            sunsift_version: crate::VERSION.to_owned(),
            method: self.method,
            features: self.features.clone(),
            axes: self.trained_on.clone(),
            cleaning: self.cleaning.clone(),
            adaptation: self.adaptation.clone(),
            least_usual: self.least_usual,
            scene: self.scene.clone(),
        };
        let metadata =
            serde_json::to_string(&FORMAT.stamped(metadata)).map_err(|cause| bug(&cause))?;
        let mut tensors = self.density.tensors();
        self.others.add_to(&mut tensors);
        tensors.to_bytes(metadata)
    }

    pub fn read(path: &Path) -> Result<Self> {
        if path.metadata().at(path)?.len() > MAX_FILE_BYTES {
            return Err(Error::file(path, "this is not a model: it is over 1 GiB."));
        }
        Self::from_bytes(&std::fs::read(path).at(path)?).map_err(|error| error.in_file(path))
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let foreign = |cause: &dyn std::fmt::Display| {
            Error::invalid(format!(
                "this is not a whole Sunsift model ({cause}). Give a run's model.safetensors, or \
                 an Inspectorch .pth."
            ))
        };
        let (tensors, text) = Tensors::from_bytes(bytes).map_err(|cause| foreign(&cause))?;
        let Metadata { method, features, axes, cleaning, adaptation, least_usual, scene, .. } =
            FORMAT.parse(text.as_bytes())?;
        // Release 0.2 stored an Inspectorch flow under whichever method was named beside it.
        let as_spline = Method::Spline.restore(&tensors).map(|density| (Method::Spline, density));
        let (method, density) =
            as_spline.or_else(|_| method.restore(&tensors).map(|it| (method, it)))?;
        let on_axes = features.planes.iter().all(|feature| {
            feature.channel < axes.channels.len() && feature.wavelength < axes.wavelengths.len()
        });
        let is_centred =
            [features.patch, features.window].iter().all(|size| size % 2 == 1 && *size < 1 << 12);
        let is_prepared = || {
            cleaning.as_ref().is_none_or(|it| it.fits(&features))
                && adaptation.as_ref().is_none_or(|it| it.fits(&features, axes.wavelengths.len()))
        };
        if !on_axes || !is_centred || density.features() != features.count() || !is_prepared() {
            return Err(foreign(&"its features don't match its weights"));
        }
        let others = OtherViews::from_tensors(method, &*density, &tensors)?;
        Ok(Self {
            features,
            density,
            others,
            cleaning,
            adaptation,
            least_usual,
            method,
            trained_on: axes,
            scene,
        })
    }
}

/// The same values give the same hash, whatever file holds them and in whatever order.
fn scene(cube: &Cube, features: &Features) -> Result<String> {
    let (extent, planes) = (cube.extent(), features.of_pixel_alone());
    let place = |step: usize| extent.scattered(step, 0.0);
    let mut hash = xxhash_rust::xxh3::Xxh3::new();
    hash.update(format!("{extent:?} {:?}", cube.wavelengths.values).as_bytes());
    let rows =
        planes.gather(cube, &Vec::from_iter((0..SCENE_PIXELS).map(place)), &Progress::default())?;
    rows.iter().filter(|value| !value.is_nan()).for_each(|value| hash.update(&value.to_le_bytes()));
    Ok(format!("{:016x}", hash.digest()))
}

/// To the further of a wavelength's neighbours.
fn step_at(wavelengths: &[f64], index: usize) -> f64 {
    let others = [index.checked_sub(1), Some(index + 1)]
        .into_iter()
        .flatten()
        .filter_map(|at| wavelengths.get(at));
    others.map(|other| (other - wavelengths[index]).abs()).fold(0.0, f64::max)
}

/// Where a wavelength lies between two others, if they are at most `step` apart.
fn between(wavelengths: &[f64], wanted: f64, step: f64) -> Option<f32> {
    wavelengths.windows(2).zip(0..).find_map(|(pair, index)| {
        let share = (wanted - pair[0]) / (pair[1] - pair[0]);
        ((0.0..=1.0).contains(&share) && (pair[1] - pair[0]).abs() <= step)
            .then_some(index as f32 + share as f32)
    })
}
