//! Takes every check's measure of one frame, for the whole disk and cell by cell.

use std::f32::consts::TAU;

use super::cell_values::{CellValues, GRID};
use super::check::{Check, PerCheck};
use super::contrast::{Contrast, SIDE, detail};
use super::disk::{self, Disk, Limb, RAYS};
use super::plane::GreyPlane;
use crate::data::formats::picture::Picture;
use crate::rank::value_above;

/// A stored cell holds its measure over the default limit in these steps of the logarithm, from
/// 128.
const STEPS_PER_E_FOLD: f32 = 32.0;
const NOT_JUDGED: u8 = u8::MAX;

/// What `auto` knows of a frame in which it found the Sun.
#[derive(Debug, Clone, PartialEq)]
pub struct Measures {
    pub disk: Disk,
    /// The disk's median brightness, in the picture's units.
    pub level: f32,
    /// Higher is worse; the units are those of [`Check::default_limit`].
    pub values: PerCheck,
    /// The share of the disk that each fault covers.
    pub extents: PerCheck,
}

/// Two bytes for each of [`GRID`] × [`GRID`] cells, row by row: its worst check, and how bad that
/// is.
#[derive(Debug, Clone, Default)]
pub struct Faults(pub Vec<u8>);

impl Faults {
    /// Each cell's worst check and its measure there; `None` off the disk.
    pub fn cells(&self) -> impl Iterator<Item = Option<(Check, f32)>> {
        self.0.as_chunks().0.iter().map(|&[check, steps]| {
            let check = *Check::ALL.get(usize::from(check))?;
            Some((
                check,
                check.default_limit() * ((f32::from(steps) - 128.0) / STEPS_PER_E_FOLD).exp(),
            ))
        })
    }

    fn of(findings: &[Finding]) -> Self {
        let cell = |index: usize| {
            // No cell is shown as worse than the frame's own measure, so a flare in a good frame
            // isn't marked.
            let ratios = (Check::ALL.into_iter().zip(findings))
                .filter(|(_, finding)| !finding.cells[index].is_nan())
                .map(|(check, finding)| {
                    (check, finding.cells[index].min(finding.value) / check.default_limit())
                });
            ratios.max_by(|a, b| a.1.total_cmp(&b.1)).map_or([NOT_JUDGED, 0], |(check, ratio)| {
                [check as u8, (ratio.ln() * STEPS_PER_E_FOLD + 128.0).ceil() as u8]
            })
        };
        Self((0..GRID * GRID).flat_map(cell).collect())
    }
}

/// One check's measure of the frame, and of each cell (NaN where it has none).
struct Finding {
    value: f32,
    cells: Vec<f32>,
}

impl Finding {
    /// The frame is as bad as the best of its worst `share` of cells: smaller things are the Sun's
    /// own.
    fn over(share: f32, cells: Vec<f32>) -> Self {
        Self { value: value_above(&mut present(&cells), 1.0 - share).max(0.0), cells }
    }

    fn extent(&self, check: Check) -> f32 {
        let (cells, limit) = (present(&self.cells), check.default_limit().min(self.value));
        cells.iter().filter(|&&cell| cell >= limit).count() as f32 / cells.len().max(1) as f32
    }
}

/// `binned` is the picture binned by `factor`, and `coarse` a smaller copy still. `None` if they
/// show no disk.
pub fn measure(
    picture: &Picture,
    binned: &GreyPlane,
    coarse: &GreyPlane,
    factor: usize,
) -> Option<(Measures, Faults)> {
    let limb = disk::find(coarse)?;
    let disk = limb.disk.scaled(binned.width as f32 / coarse.width as f32);
    let contrast = Contrast::of(binned, disk)?;
    let offset =
        disk.distance_px([binned.width as f32 / 2.0, binned.height as f32 / 2.0]) / disk.radius_px;
    let disk = disk.scaled(factor as f32);

    let cells = CellValues::of(&contrast.values);
    let medians = cells.quantiles(0.5);
    let darkness = |share| cells.quantiles(share).into_iter().map(|contrast| -contrast);

    let findings = Check::ALL.map(|check| match check {
        Check::OffCentre => along_limb(offset, (0..RAYS).map(|ray| ray as f32 / RAYS as f32)),
        Check::BrokenLimb => broken_limb(&limb),
        Check::Saturation => saturation(&contrast),
        // A shadow darkens nearly all of a cell; a filament is too thin to.
        Check::Shadow => Finding::over(0.02, darkness(0.75).collect()),
        Check::Obstruction => Finding::over(0.004, darkness(0.25).collect()),
        // The median ignores active regions, which never cover half of the disk.
        Check::Patchiness => Finding::over(0.5, detail(&medians, GRID, 4)),
        Check::Glare => Finding::over(0.08, medians.clone()),
        Check::Speckle => {
            let both = darkness(0.15).zip(cells.quantiles(0.85));
            Finding::over(0.015, both.map(|(dark, bright)| bright.min(dark)).collect())
        }
        Check::Noise => noise(&contrast, &contrast.grain(picture, disk)),
        Check::NoTexture => {
            let sample = detail(&contrast.values, SIDE, 4)
                .into_iter()
                .step_by(5)
                .filter(|value| !value.is_nan());
            let value = 1.0 / value_above(&mut sample.collect::<Vec<_>>(), 0.75).max(1e-4);
            let on_disk =
                medians.iter().map(|&median| if median.is_nan() { median } else { value });
            Finding { value, cells: on_disk.collect() }
        }
    });
    let measures = Measures {
        disk,
        level: contrast.level,
        values: findings.each_ref().map(|finding| finding.value),
        extents: Check::ALL.map(|check| findings[check as usize].extent(check)),
    };
    Some((measures, Faults::of(&findings)))
}

fn broken_limb(limb: &Limb) -> Finding {
    along_limb(limb.gaps.len() as f32 / RAYS as f32, limb.gaps.iter().copied())
}

/// A fault of the outline, shown in the limb's cells in the given directions.
fn along_limb(value: f32, turns: impl Iterator<Item = f32>) -> Finding {
    let mut cells = vec![f32::NAN; GRID * GRID];
    let cell_at = |in_radii: f32| ((0.97 * in_radii + 1.0) * GRID as f32 / 2.0) as usize;
    for (sin, cos) in turns.map(|turn| (TAU * turn).sin_cos()) {
        cells[cell_at(sin) * GRID + cell_at(cos)] = value;
    }
    Finding { value, cells }
}

fn saturation(contrast: &Contrast) -> Finding {
    let cells = CellValues::of(&contrast.clipped).shares_above_zero();
    let on_disk = present(&cells);
    Finding { value: on_disk.iter().sum::<f32>() / on_disk.len() as f32, cells }
}

/// The worse of two scales. Single pixels are allowed twice the contrast, as they carry a good
/// frame's noise too.
fn noise(contrast: &Contrast, grain: &[f32]) -> Finding {
    let [fine, grain] =
        [&detail(&contrast.values, SIDE, 1), grain].map(|map| CellValues::of(map).quantiles(0.5));
    Finding::over(0.05, fine.iter().zip(grain).map(|(fine, grain)| fine.max(grain / 2.0)).collect())
}

fn present(values: &[f32]) -> Vec<f32> {
    values.iter().copied().filter(|value| !value.is_nan()).collect()
}
