//! IRIS rasters: a file for each repeat, and in it an array of (step, slit, wavelength) per window.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{ArrayViewMut4, s};

use super::fill::Fill;
use super::{auxiliary, exposures_vary, gain, pointings, seconds, start, unit_and_notes};
use crate::data::coordinates::bridge;
use crate::data::coordinates::header_axis::HeaderAxis;
use crate::data::formats::Variable;
use crate::data::formats::fits::Header;
use crate::data::input::Input;
use crate::data::instruments::Observation;
use crate::data::instruments::assembled::assemble;
use crate::data::instruments::windows::{self, Window};
use crate::data::saturation::scaled;
use crate::data::{
    Axis, Doubt, Extent, Grid, OpenOptions, Region, Sky, StoredArray, Times, Wavelengths,
};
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
            Wavelengths::from_axis(HeaderAxis::new(header, 1, count), dispersion)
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
    let own = windows[0].array_in(first, 3)?;
    let [steps, height] = [0, 1].map(|axis| own.array.shape()[axis]);
    let stares = own.header.number("CDELT3") == Some(0.0);
    let time_along_x = steps > 1 && windows::is_time_along_x(options, files.len() > 1);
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
    let (sky, times) = rasters.places_and_times(&files, width)?;
    let name = Window::joined_name(&rasters.windows);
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

/// The last repeat may have been stopped early, and so have fewer steps.
fn spectra(file: &Input, window: &Window, [steps, height]: [usize; 2]) -> Result<Spectra> {
    let array = Arc::clone(&window.array_in(file, 3)?.array);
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

/// The slit of each exposure, where that pointed or else where the window's header puts it.
fn slits(file: &Input, header: &Header, exposures: usize) -> Result<Vec<Option<Grid>>> {
    const SLIT_ARCSEC: f64 = 1.0 / 3.0;
    let [step, row_size, row, middle, x, y] =
        ["CDELT3", "CDELT2", "CRPIX2", "CRPIX3", "CRVAL3", "CRVAL2"].map(|key| header.number(key));
    let stated =
        [(2, 2), (3, 2)].map(|(i, j)| header.element("PC", i, j).unwrap_or(f64::from(i == j)));
    let slit = |centre: [f64; 2], [pc_22, pc_32]: [Option<f64>; 2]| {
        // PC counts in steps or, where the slit stood still and the step is 0, in rows.
        let (step, row_size) = (step.filter(|&step| step != 0.0), row_size?);
        let up = [
            step.unwrap_or(row_size) * pc_32.unwrap_or(stated[1]),
            row_size * pc_22.unwrap_or(stated[0]),
        ];
        let across = [up[1], -up[0]].map(|part| part / row_size * step.unwrap_or(SLIT_ARCSEC));
        Grid::through([0.0, row? - 1.0], centre, [0, 1].map(|i| [across[i], up[i]]))
    };
    let planned = |index: usize| {
        let steps = if step? == 0.0 { 0.0 } else { index as f64 + 1.0 - middle? };
        Some(slit([x?, y?], [None; 2])?.starting_at([steps, 0.0]))
    };
    let recorded = pointings(file, exposures, ["PC2_2", "PC3_2"], slit)?;
    Ok(recorded.unwrap_or_else(|| (0..exposures).map(planned).collect()))
}

impl Rasters {
    fn places_and_times(&self, files: &[&Input], width: usize) -> Result<(Option<Sky>, Times)> {
        let mut exposures = Vec::new();
        for (file, spectra) in files.iter().zip(&self.spectra[0]) {
            let (header, count) =
                (&self.windows[0].array_in(file, 3)?.header, spectra.exposure_seconds.len());
            let mut own =
                Vec::from_iter(slits(file, header, count)?.into_iter().zip(seconds(file, count)?));
            own.resize(self.steps, (None, f64::NAN));
            if self.layout == Layout::TurnedRound {
                own.reverse();
            }
            exposures.extend(own);
        }
        let (slits, mut seconds): (Vec<_>, Vec<_>) = exposures.into_iter().unzip();
        let times = match self.layout {
            Layout::Stare => {
                bridge(&mut seconds);
                Times::of_frames(start(files[0]), seconds)
            }
            _ => Times::of_columns(start(files[0]), seconds, width),
        };
        Ok((Sky::of_slits(&slits, width), times))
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
        let mut doubts = Vec::from_iter((self.layout == Layout::Stare).then(windows::stare_doubt));
        for Window { name, number, wavelengths, .. } in &self.windows {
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
