//! IRIS rasters: a file for each repeat, and in it an array of (step, slit, wavelength) per window.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{ArrayViewMut4, s};

use super::fill::Fill;
use super::{auxiliary, exposures_vary, gain, start, unit_and_notes};
use crate::data::formats::Variable;
use crate::data::formats::fits::Header;
use crate::data::input::Input;
use crate::data::instruments::Observation;
use crate::data::instruments::assembled::assemble;
use crate::data::instruments::windows::{self, Window};
use crate::data::saturation::scaled;
use crate::data::{Axis, Doubt, Extent, OpenOptions, Region, Sky, StoredArray, Times, Wavelengths};
use crate::look::counted;
use crate::{Error, Remedy, Result};

/// One window of one repeat.
struct Spectra {
    array: Arc<dyn StoredArray>,
    exposure_seconds: Vec<f64>,
}

struct Rasters {
    windows: Vec<Window>,
    fills: Vec<Fill>,
    /// By window, then by repeat.
    spectra: Vec<Vec<Spectra>>,
    steps: usize,
    layout: Layout,
    per_second: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Scan,
    /// With the last step first.
    TurnedRound,
    /// The slit stood still, and each step is a frame.
    Stare,
}

/// Cut-down files keep a stale NWIN, so the arrays themselves are counted.
pub fn windows(file: &Input, dispersion: Option<f64>) -> Vec<Window> {
    let mut windows = Vec::new();
    for Variable { number, header, array, .. } in &file.variables {
        let &[_, _, count] = array.shape() else { continue };
        let name = file.primary.text(&format!("TDESC{number}")).unwrap_or_default();
        if let Some(Wavelengths { values, .. }) =
            Wavelengths::from_header(header, 1, count, dispersion)
        {
            windows.push(Window::new(name, *number, values, &windows));
        }
    }
    windows
}

pub fn read_rasters(files: &[Input], options: &OpenOptions) -> Result<Observation> {
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_key(|file| file.primary.time(&["DATE_OBS"]));
    let first = files[0];
    let windows = windows::choose(&windows(first, options.dispersion), options)?;
    let own = stored(first, &windows[0])?;
    let [steps, height] = [0, 1].map(|axis| own.array.shape()[axis]);
    let stares = own.header.number("CDELT3") == Some(0.0);
    let time_along_x = options.axes.as_ref().is_some_and(|given| {
        steps > 1
            && given.axes().contains(&Axis::X)
            && (files.len() > 1 || !given.axes().contains(&Axis::T))
    });
    let layout = match options.turned_round {
        _ if stares && !time_along_x => Layout::Stare,
        true => Layout::TurnedRound,
        false => Layout::Scan,
    };
    let spectra =
        |window| files.iter().map(|file| spectra(file, window, [steps, height])).collect();
    let spectra: Vec<Vec<Spectra>> = windows.iter().map(spectra).collect::<Result<_>>()?;
    let survey = |repeats: &Vec<Spectra>| {
        Fill::survey(&repeats.iter().map(|spectra| &*spectra.array).collect::<Vec<_>>())
    };
    let fills = spectra.iter().map(survey).collect::<Result<_>>()?;
    let per_second = (spectra.iter())
        .any(|repeats| exposures_vary(repeats.iter().flat_map(|one| &one.exposure_seconds)));
    let rasters = Rasters { windows, fills, spectra, steps, layout, per_second };

    let (unit, mut notes) = unit_and_notes(per_second);
    notes.extend(rasters.notes(&first.primary, stares));
    let doubts = rasters.doubts(&first.primary);
    let wavelengths = windows::joined_wavelengths(&rasters.windows);
    let (frames, width) =
        if layout == Layout::Stare { (files.len() * steps, 1) } else { (files.len(), steps) };
    let extent =
        Extent { frames, channels: 1, wavelengths: wavelengths.values.len(), height, width };
    let sky = match layout {
        Layout::Stare => slit_sky(first, &own.header, steps)?,
        Layout::Scan => Sky::from_header(&own.header, [3, 2]),
        Layout::TurnedRound => Sky::from_header(&own.header, [3, 2]).map(|sky| sky.mirrored(steps)),
    };
    let (times, name) = (rasters.times(&files)?, Window::joined_name(&rasters.windows));
    let fill = move |region: &Region, out: ArrayViewMut4<f32>| rasters.fill(region, out);
    let cube = assemble(&name, &first.primary, extent, Axis::Channel, fill);
    Ok(Observation {
        wavelengths: Some(wavelengths),
        sky,
        times: Some(times),
        unit,
        notes,
        doubts,
        ..cube
    })
}

fn stored<'a>(file: &'a Input, window: &Window) -> Result<&'a Variable> {
    let found = file.variables.iter().find(|variable| variable.number == window.number);
    found.ok_or_else(|| Error::file(&file.path, format!("it lacks the window `{}`.", window.name)))
}

/// The last repeat may have been stopped early, and so have fewer steps.
fn spectra(file: &Input, window: &Window, [steps, height]: [usize; 2]) -> Result<Spectra> {
    let array = Arc::clone(&stored(file, window)?.array);
    let shape = array.shape();
    if shape[1..] != [height, window.wavelengths.len()] || shape[0] > steps {
        let cause =
            format!("its window `{}` differs in size from the others. Leave it out.", window.name);
        return Err(Error::file(&file.path, cause));
    }
    let is_near_uv = file.primary.text(&format!("TDET{}", window.number)) == Some("NUV");
    let column = if is_near_uv { "EXPTIMEN" } else { "EXPTIMEF" };
    Ok(Spectra { exposure_seconds: auxiliary(file, column, shape[0])?, array })
}

/// CDELT3 is 0, so the one column gets the slit's width, at the slit's first position.
fn slit_sky(file: &Input, header: &Header, steps: usize) -> Result<Option<Sky>> {
    const SLIT_ARCSEC: f64 = 1.0 / 3.0;
    let first_x = auxiliary(file, "XCENIX", steps)?[0];
    let number = |key| header.number(key);
    let sky = || {
        let x = Some(first_x).filter(|x| x.is_finite()).or(number("CRVAL3"))?;
        let (cos, sin) = (number("PC2_2").unwrap_or(1.0), number("PC3_2").unwrap_or(0.0));
        let step = number("CDELT2")?;
        let matrix = [[SLIT_ARCSEC * cos, step * sin], [-SLIT_ARCSEC * sin, step * cos]];
        Sky::through([0.0, number("CRPIX2")? - 1.0], [x, number("CRVAL2")?], matrix)
    };
    Ok(sky())
}

impl Rasters {
    fn times(&self, files: &[&Input]) -> Result<Times> {
        let mut seconds = Vec::new();
        for (file, spectra) in files.iter().zip(&self.spectra[0]) {
            let mut steps = auxiliary(file, "TIME", spectra.exposure_seconds.len())?;
            steps.resize(self.steps, f64::NAN);
            if self.layout == Layout::TurnedRound {
                steps.reverse();
            }
            seconds.extend(steps);
        }
        Ok(match self.layout {
            Layout::Stare => Times::of_frames(start(files[0]), seconds),
            _ => Times::of_columns(start(files[0]), seconds, self.steps),
        })
    }

    fn fill(&self, region: &Region, mut out: ArrayViewMut4<f32>) -> Result<()> {
        let Range { start, end } = region.x;
        let (repeat, steps) = match self.layout {
            Layout::Scan => (region.t, start..end),
            Layout::TurnedRound => (region.t, self.steps - end..self.steps - start),
            Layout::Stare => {
                (region.t / self.steps, region.t % self.steps..region.t % self.steps + 1)
            }
        };
        if self.layout == Layout::TurnedRound {
            out.invert_axis(ndarray::Axis(3));
        }
        for part in windows::parts(&self.windows, &region.wavelengths) {
            let Spectra { array, exposure_seconds } = &self.spectra[part.window][repeat];
            let taken = steps.start..steps.end.min(exposure_seconds.len());
            if taken.is_empty() {
                continue;
            }
            let ranges = [taken.clone(), region.y.clone(), part.in_window];
            let values = self.fills[part.window].read(&**array, ranges)?;
            for (x, (exposure, step)) in values.outer_iter().zip(taken).enumerate() {
                let gain = gain(exposure_seconds[step], self.per_second);
                let mut column = out.slice_mut(s![0, part.in_read.clone(), .., x]);
                column.zip_mut_with(&exposure.t(), |value, &counts| *value = scaled(counts, gain));
            }
        }
        Ok(())
    }

    fn notes(&self, primary: &Header, stares: bool) -> Vec<String> {
        let ragged = self.fills.iter().flat_map(|fill| &fill.is_ragged).filter(|&&is| is).count();
        let mut notes = Vec::new();
        if ragged > 0 {
            let ragged = counted(ragged, "wavelength");
            notes.push(format!("Set aside as fill along part or all of the slit: {ragged}."));
        }
        if self.fills.iter().any(|fill| fill.is_smeared) {
            notes.push(
                "Interpolation has smeared the fill, so values beside it are set aside too.".into(),
            );
        }
        notes.extend(
            match self.layout {
                Layout::TurnedRound => {
                    Some("The raster ran from west to east, and is turned round.")
                }
                Layout::Stare => None,
                Layout::Scan if stares => Some("The slit stood still, and x is time."),
                Layout::Scan => matches!(primary.number("STEPS_AV"), Some(..-0.01)).then_some(
                    "The raster ran from west to east. x counts its steps, so west is on the left.",
                ),
            }
            .map(str::to_owned),
        );
        notes
    }

    fn doubts(&self, primary: &Header) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        if self.layout == Layout::Stare {
            let remedy = Remedy::TakeAxisAs {
                meaning: "one map with time along x",
                order: "x,y,wav".to_owned(),
            };
            doubts.push(Doubt::new("The slit stood still, so each exposure is a frame.", remedy));
        }
        for Window { name, number, wavelengths } in &self.windows {
            let bound = |key: &str| primary.number(&format!("{key}{number}"));
            let span = wavelengths[wavelengths.len() - 1] - wavelengths[0];
            if let Some((low, high)) = bound("TWMIN").zip(bound("TWMAX"))
                && high - low > 2.0 * span
            {
                let text = format!(
                    "`{name}` should span {low:.1} to {high:.1} Å, but its steps cover {span:.1} Å. \
                     The file may have been thinned."
                );
                doubts.push(Doubt::new(text, Remedy::GiveScales));
            }
        }
        doubts
    }
}
