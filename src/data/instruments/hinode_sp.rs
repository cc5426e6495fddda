//! Hinode SOT/SP level 1: a file of (Stokes, slit, wavelength) for each position of the slit.

use std::sync::Arc;

use jiff::Timestamp;
use ndarray::s;

use super::Observation;
use super::assembled::assemble;
use crate::data::coordinates::times::seconds_between;
use crate::data::formats::fits::Header;
use crate::data::input::Input;
use crate::data::{
    Axis, Extent, Grid, OpenOptions, Sky, StoredArray, System, Times, Wavelengths, shape_text,
};
use crate::look::counted;
use crate::{Error, Result};

/// Measured; the headers of early files say 0.02213.
const DISPERSION: f64 = 0.021_549;
/// The slit has about 2000 positions.
const MAX_POSITIONS: f64 = 4096.0;

#[derive(Clone)]
struct Slit {
    array: Arc<dyn StoredArray>,
    position: usize,
    time: Option<Timestamp>,
    grid: Option<Grid>,
    /// Stokes I is unsigned, but FITS stores it as signed 16 bits.
    wraps: bool,
    /// Undoes, for I, Q, U and V, the halving on board that SPBSHFT records.
    gains: [f32; 4],
}

/// A map that was assembled elsewhere may have kept a slit's header, but not its shape.
pub fn recognise(file: &Input) -> Option<String> {
    let is_slit =
        matches!(file.variables.first()?.array.shape(), [4 | 1, _, _] | [4 | 1, 1 | 2, _, 112]);
    (file.primary.text("INSTRUME")? == "SOT/SP" && is_slit).then(|| "Hinode/SP".to_owned())
}

pub fn read(files: &[Input], options: &OpenOptions) -> Result<Observation> {
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_key(|file| (file.primary.time(&["DATE_OBS"]), &file.path));
    let (header, shape) = (&files[0].primary, files[0].variables[0].array.shape());
    let slits: Vec<_> = files.iter().map(|file| slit(file, shape)).collect::<Result<_>>()?;
    let positions = || slits.iter().map(|slit| slit.position);
    let first = positions().min().unwrap_or(0);
    let width = positions().max().unwrap_or(0) - first + 1;
    let scans: Vec<_> = slits.chunk_by(|a, b| a.position < b.position).collect();
    let mut columns = vec![None; scans.len() * width];
    for (t, scan) in scans.iter().enumerate() {
        scan.iter()
            .for_each(|slit| columns[t * width + slit.position - first] = Some(slit.clone()));
    }
    let extent = Extent {
        frames: scans.len(),
        channels: shape[0],
        wavelengths: shape[2],
        height: shape[1],
        width,
    };
    let start = slits[0].time;
    let seconds = |slit: &Option<Slit>| Some(seconds_between(start?, slit.as_ref()?.time?));
    let seconds = columns.iter().map(|slit| seconds(slit).unwrap_or(f64::NAN)).collect();
    let grids = Vec::from_iter(columns.iter().map(|slit| slit.as_ref()?.grid));
    let mut notes = notes(&slits, columns.len() - slits.len());
    Ok(Observation {
        wavelengths: wavelengths(header, extent.wavelengths, options.dispersion, &mut notes),
        sky: Sky::of_slits(&grids, width),
        times: Some(Times::of_columns(start, seconds, width)),
        unit: Some("DN".to_owned()),
        notes,
        ..assemble("map", header, extent, Axis::Stokes, move |region, mut out| {
            let ranges = [region.channels.clone(), region.y.clone(), region.wavelengths.clone()];
            for (x, slit) in columns[region.t * width..][region.x.clone()].iter().enumerate() {
                let Some(slit) = slit else { continue };
                let stored = slit.array.read(&ranges)?;
                for (place, (plane, stokes)) in
                    stored.outer_iter().zip(region.channels.clone()).enumerate()
                {
                    let mut column = out.slice_mut(s![place, .., .., x]);
                    column.zip_mut_with(&plane.t(), |value, &stored| {
                        *value = slit.counts(stokes, stored)
                    });
                }
            }
            Ok(())
        })
    })
}

impl Slit {
    /// The wrap-around is undone before the doubling. No light gives an intensity of exactly 0: that
    /// is data lost on the way down.
    fn counts(&self, stokes: usize, stored: f32) -> f32 {
        self.gains[stokes]
            * match stored {
                0.0 if stokes == 0 => f32::NAN,
                ..0.0 if stokes == 0 && self.wraps => stored + 65_536.0,
                _ => stored,
            }
    }
}

fn slit(file: &Input, first_shape: &[usize]) -> Result<Slit> {
    let (header, array) = (&file.primary, Arc::clone(&file.variables[0].array));
    let refuse = |cause: String| Err(Error::file(&file.path, cause));
    if array.shape().len() != 3 {
        return refuse("this is uncalibrated level-0 data. Download level 1.".to_owned());
    } else if array.shape() != first_shape {
        let [own, first] = [array.shape(), first_shape].map(shape_text);
        return refuse(format!(
            "it is {own}, but the first slit is {first}. Give one map's files."
        ));
    }
    let position = header.number("SLITINDX").unwrap_or(0.0);
    if !(0.0..MAX_POSITIONS).contains(&position) {
        return refuse(format!("SLITINDX = {position} is no position of the slit. Leave it out."));
    }
    let gains = match header.number("SPBSHFT").unwrap_or(0.0) as i64 {
        0 => [1.0; 4],
        1 => [2.0, 1.0, 1.0, 1.0],
        2 => [2.0, 1.0, 1.0, 2.0],
        3 => [2.0; 4],
        other => return refuse(format!("SPBSHFT = {other} has no known meaning. Leave it out.")),
    };
    let (time, wraps) = (header.time(&["DATE_OBS"]), header.number("BITPIX") == Some(16.0));
    let grid = grid(header, position, first_shape[1]);
    Ok(Slit { array, position: position as usize, time, grid, wraps, gains })
}

fn notes(slits: &[Slit], gaps: usize) -> Vec<String> {
    let mut notes = Vec::new();
    if slits.iter().any(|slit| slit.wraps) {
        notes.push("Stokes I is read as unsigned, which undoes its wrap-around.".to_owned());
    }
    let is_doubled =
        |&(stokes, _): &(usize, &str)| slits.iter().any(|slit| slit.gains[stokes] > 1.0);
    let doubled = ["I", "Q", "U", "V"].into_iter().enumerate().filter(is_doubled);
    let doubled: Vec<_> = doubled.map(|(_, name)| name).collect();
    if !doubled.is_empty() {
        notes.push(format!("Doubled, as SPBSHFT asks: Stokes {}.", doubled.join(", ")));
    }
    if gaps > 0 {
        notes.push(format!("Left empty for lack of a file: {}.", counted(gaps, "slit position")));
    }
    notes
}

/// Wavelength rises with the index in every file, but those from before 2008 have a negative CDELT1
/// and a rough CRVAL1. For them, the place of Fe I 6301.5 on the detector fixes the scale.
fn wavelengths(
    header: &Header,
    count: usize,
    dispersion: Option<f64>,
    notes: &mut Vec<String>,
) -> Option<Wavelengths> {
    let (mut step, mut centre) = (header.number("CDELT1")?, header.number("CRVAL1")?);
    if step < 0.0 {
        step = DISPERSION;
        if let Some((low, high)) = header.number("SPCCDIY0").zip(header.number("SPCCDIY1")) {
            centre = 6301.5091 + step * (138.0 - (low + high) / 2.0);
        }
        notes.push(format!(
            "The header's wavelengths run backwards; they are put right, at {step} Å per pixel."
        ));
    }
    let reference = header.number("CRPIX1").unwrap_or((count as f64 + 1.0) / 2.0) - 1.0;
    let wavelength =
        |index: usize| centre + (index as f64 - reference) * dispersion.unwrap_or(step);
    Some(Wavelengths::angstrom((0..count).map(wavelength).collect()))
}

/// XCEN is the position of this slit, and not of the map. Early files have 0 there.
fn grid(header: &Header, position: f64, height: usize) -> Option<Grid> {
    let size = [header.number("XSCALE")?, header.number("YSCALE").or(header.number("CDELT2"))?];
    let [x, y, roll] = ["XCEN", "YCEN", "CROTA2"].map(|key| header.number(key).unwrap_or(0.0));
    let middle = [0.0, (height as f64 - 1.0) / 2.0];
    if [x, y] == [0.0; 2] {
        let grid = Grid::rolled(middle, [position * size[0], 0.0], size, 0.0)?;
        return Some(grid.in_system(System::Field));
    }
    Grid::rolled(middle, [x, y], size, roll)
}
