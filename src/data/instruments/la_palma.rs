//! La Palma cubes, whose one long axis runs over scans, Stokes parameters and wavelengths.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::{Array4, s};

use super::assembled::assemble;
use super::{Observation, padding};
use crate::data::formats::fits::Keep;
use crate::data::formats::{self, Format, Variable};
use crate::data::input::Input;
use crate::data::{Axis, Extent, OpenOptions, Region};
use crate::{Error, Remedy, Result, files};

pub fn recognise(file: &Input) -> Option<String> {
    (file.format == Format::LaPalma && !file.variables.is_empty())
        .then(|| format!("La Palma cube {}", files::name(&file.path)))
}

/// The file beside `path` whose name ends in one of `new` instead of `old`, before the extension.
fn twin(path: &Path, old: &str, new: &[&str]) -> Option<PathBuf> {
    let (stem, extension) = (path.file_stem()?.to_str()?, path.extension()?.to_str()?);
    let stem = stem.strip_suffix(old)?;
    let mut twins = new.iter().map(|new| path.with_file_name(format!("{stem}{new}.{extension}")));
    twins.find(|twin| twin.is_file())
}

/// For a file of spectra (`_sp`), the one with the same values as images.
pub fn image_twin(path: &Path) -> Option<PathBuf> {
    twin(path, "_sp", &["_im", ""]).or_else(|| twin(path, ".sp", &[""]))
}

fn spectral_twin(path: &Path) -> Option<PathBuf> {
    twin(path, "_im", &["_sp"]).or_else(|| twin(path, "", &["_sp", ".sp"]))
}

pub fn read(file: &Input, options: &OpenOptions, listed: Option<usize>) -> Result<Observation> {
    if let Some(images) = image_twin(&file.path) {
        let twin = Input::open(&images, Format::LaPalma, Keep::Open)?;
        recognise(&twin).ok_or_else(|| Error::file(&images, "it holds no image or cube."))?;
        return Ok(Observation { companions: vec![images], ..read(&twin, options, listed)? });
    } else if file.path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("_sp")) {
        return Err(Error::invalid(
            "an `_sp` cube doesn't say how wide the field is. Give its `_im` twin.",
        ));
    }
    let Variable { header, array, name, .. } = &file.variables[0];
    let [images, height, width] = [0, 1, 2].map(|axis| array.shape()[axis]);
    let twin = spectral_twin(&file.path);
    let spectra = twin.as_deref().map(formats::open).transpose()?;
    let spectra = spectra.and_then(|(_, arrays)| arrays.into_iter().next());
    let in_twin = spectra.as_ref().and_then(|spectra| spectra.array.shape().last().copied());
    // The twin has a record for each Stokes parameter of each pixel, whether or not it says `ns`.
    let by_records = |spectra: &Variable| {
        let is_stokes = spectra.array.shape().first() == Some(&(4 * height * width));
        spectra.header.number("ns").or(is_stokes.then_some(4.0))
    };
    let channels = header.number("ns").or(spectra.as_ref().and_then(by_records));
    let channels = channels.map_or(1, |count| count as usize).max(1);
    let names = |axis| options.axes.as_ref().map(|order| order.axes().contains(&axis));
    let wavelengths = match (in_twin.or(listed), names(Axis::T), names(Axis::Wav)) {
        (Some(count), ..) => count,
        (None, Some(false), _) => images / channels,
        (None, _, Some(false)) => 1,
        _ if images == channels => 1,
        _ => {
            let error = Error::invalid(format!(
                "it doesn't say how its {images} images split into scans and wavelengths. Put its \
                 `_sp` twin beside it, give the wavelengths, or say that the first axis is just time \
                 or wavelength."
            ));
            return Err(error
                .with(Remedy::GiveWavelengths)
                .with(Remedy::NameAxes(&["t,y,x", "wav,y,x"])));
        }
    };
    let per_scan = channels.saturating_mul(wavelengths);
    if per_scan == 0 || images % per_scan != 0 {
        return Err(Error::invalid(format!(
            "its {images} images are not whole scans of {channels} Stokes × {wavelengths} wavelengths."
        )));
    }
    let extent = Extent { frames: images / per_scan, channels, wavelengths, height, width };
    let array = Arc::clone(array);
    let read = move |region: &Region| {
        let Region { t, channels, wavelengths: tunings, y, x } = region.clone();
        let mut values = Array4::zeros((channels.len(), tunings.len(), y.len(), x.len()));
        for (place, stokes) in channels.enumerate() {
            let first = t * per_scan + stokes * wavelengths;
            let stored =
                array.read(&[first + tunings.start..first + tunings.end, y.clone(), x.clone()])?;
            values.slice_mut(s![place, .., .., ..]).assign(&stored);
        }
        Ok(values)
    };
    Ok(Observation {
        companions: Vec::from_iter(twin),
        notes: vec![padding::NOTE.to_owned()],
        ..assemble(name, header, extent, Axis::Stokes, move |region, out| {
            padding::fill_without(&read, extent, region, out)
        })
    })
}
