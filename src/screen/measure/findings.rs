//! Takes every check's measure of one frame, for the whole disk and cell by cell.

use std::f32::consts::TAU;

use super::cell_values::{CellValues, GRID};
use super::check::Check;
use super::contrast::{Contrast, detail, sizes};
use super::detail::{Spectrum, Texture, lines};
use super::disk::{self, Disk, Limb, RAYS};
use super::faults::Faults;
use super::likeness::Likeness;
use super::measures::Measures;
use super::plane::GreyPlane;
use crate::data::formats::picture::Picture;
use crate::rank::{quantile, value_above};

/// A smaller disk can't fill the contrast map, so its finest detail says nothing of blur.
const SHARP_RADIUS_PX: f32 = 160.0;
/// And a disk smaller than this has too little detail for any check of it.
const DETAILED_RADIUS_PX: f32 = 100.0;
/// The clear part is no brighter than this beside the rest, unless the rest is mostly cloud.
const MOSTLY_CLEAR: f32 = 0.05;

/// One check's measure of the frame, and of each cell (NaN where it has none).
struct Finding {
    value: f32,
    /// Empty if the fault is everywhere.
    cells: Vec<f32>,
}

/// A frame's maps and cells, with any stretch of its tone curve undone.
struct Evidence {
    contrast: Contrast,
    texture: Texture,
    stretch: f32,
    cells: CellValues,
    medians: Vec<f32>,
    /// The contrast of the part that no cloud covers.
    clear: f32,
    spectrum: Option<Spectrum>,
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
    let in_binned = limb.disk.scaled(binned.width as f32 / coarse.width as f32);
    let disk = in_binned.scaled(factor as f32);
    // A loosely framed disk has been binned too far.
    let contrast = match (disk.radius_px / SHARP_RADIUS_PX).max(1.0) as usize {
        less if less < factor => {
            Contrast::of(&GreyPlane::binned_by(picture, less), disk.scaled(1.0 / less as f32))
        }
        _ => Contrast::of(binned, in_binned),
    };
    let evidence = Evidence::of(contrast?, picture, disk);
    let findings = Check::ALL.map(|check| match check {
        Check::OffCentre => off_centre(disk, picture),
        Check::BrokenLimb => broken_limb(&limb),
        Check::Blur if disk.radius_px < SHARP_RADIUS_PX => Finding::everywhere(f32::NAN),
        check => evidence.finding(check).unwrap_or(Finding::everywhere(f32::NAN)),
    });
    let mut faults = Faults::default();
    for (check, finding) in Check::ALL.into_iter().zip(&findings) {
        faults.add(check, finding.value, &finding.cells);
    }
    let measures = Measures {
        disk,
        level: evidence.contrast.level,
        grain: evidence.texture.noise / evidence.stretch,
        values: findings.each_ref().map(|finding| finding.value),
        extents: Check::ALL.map(|check| findings[check as usize].extent(check)),
        likeness: Some(Likeness::of(&evidence.medians, picture, disk)),
    };
    Some((measures, faults))
}

impl Finding {
    fn everywhere(value: f32) -> Self {
        Self { value, cells: Vec::new() }
    }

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

impl Evidence {
    fn of(mut contrast: Contrast, picture: &Picture, disk: Disk) -> Self {
        let texture = Texture::of(&contrast, picture, disk);
        let stretch = texture.stretch(contrast.limb_darkening);
        contrast.values.iter_mut().for_each(|value| *value /= stretch);
        let cells = CellValues::of(&contrast.values);
        let medians = cells.quantiles(0.5);
        let spectrum = (disk.radius_px >= DETAILED_RADIUS_PX).then(|| Spectrum::of(&texture));
        let clear = value_above(&mut present(&medians), 0.75);
        Self { contrast, texture, stretch, cells, medians, clear, spectrum }
    }

    /// `None` for what this frame can't show by itself.
    fn finding(&self, check: Check) -> Option<Finding> {
        let Self { contrast, texture, cells, medians, spectrum, .. } = self;
        let darkness = |share| cells.quantiles(share).into_iter().map(|contrast| -contrast);
        Some(match check {
            Check::Saturation => saturation(contrast),
            // A shadow darkens nearly all of a cell; a filament is too thin to.
            Check::Shadow => self.with_fringe(Finding::over(0.02, darkness(0.75).collect())),
            Check::Obstruction => Finding::over(0.004, darkness(0.25).collect()),
            // The median ignores active regions, which never cover half of the disk.
            Check::Patchiness => {
                self.veil(Finding::over(0.5, sizes(&detail(medians, GRID, 4))).value)
            }
            Check::ThinCloud if spectrum.is_some() => self.veil(unevenness(medians)),
            Check::Glare => Finding::over(0.08, medians.clone()),
            Check::Speckle => {
                let both = darkness(0.15).zip(cells.quantiles(0.85));
                Finding::over(0.015, both.map(|(dark, bright)| bright.min(dark)).collect())
            }
            Check::Noise => self.noise(),
            Check::NoTexture => {
                let usual = quantile(texture.coarse.iter().step_by(5).copied(), 0.75);
                Finding::everywhere(1.0 / (usual / self.stretch).max(1e-4))
            }
            Check::Lines => self.line(),
            Check::Blur => Finding::everywhere(texture.blur()),
            Check::LowContrast if spectrum.is_some() => {
                Finding::everywhere(contrast.limb_darkening.max(0.0) / texture.strength())
            }
            Check::DoubleImage => Finding::everywhere(spectrum.as_ref()?.echo()),
            Check::Smear => Finding::everywhere(spectrum.as_ref()?.smear()),
            Check::Fringes => Finding::everywhere(spectrum.as_ref()?.fringes() / self.stretch),
            _ => return None,
        })
    }

    /// Adds the thinner cloud round a shadow to its cells, and the thickest, which GONG's tone curve
    /// turns bright. Where cloud covers most of the disk, what is bright is the clear part.
    fn with_fringe(&self, Finding { value, cells }: Finding) -> Finding {
        let around = self.medians.iter().zip(self.cells.quantiles(0.15));
        let bright = if self.clear < MOSTLY_CLEAR { 1.0 } else { 0.0 };
        let around = around
            .map(|(median, low)| 2.0 * (self.clear - median).max(bright * (low - self.clear)));
        Finding {
            value,
            cells: cells.into_iter().zip(around).map(|(own, around)| own.max(around)).collect(),
        }
    }

    /// A measure of the whole disk, shown in the cells that are dimmed most.
    fn veil(&self, value: f32) -> Finding {
        let usual = (self.clear - value_above(&mut present(&self.medians), 0.5)).max(1e-4);
        Finding {
            value,
            cells: self
                .medians
                .iter()
                .map(|median| value * (self.clear - median) / usual)
                .collect(),
        }
    }

    /// The worse of two scales. Single pixels are allowed more contrast, as they carry a good frame's
    /// noise too, and in a small picture the Sun's detail.
    fn noise(&self) -> Finding {
        let Texture { fine_cells, grain_cells, noise, .. } = &self.texture;
        let allowed = if *noise > 0.0 { 1.6 } else { 2.0 };
        let worse = |(fine, grain): (&f32, &f32)| fine.max(grain / allowed) / self.stretch;
        Finding::over(0.05, fine_cells.iter().zip(grain_cells).map(worse).collect())
    }

    fn line(&self) -> Finding {
        let (value, crossed) = lines::strongest(&self.contrast.values);
        let mut cells = vec![f32::NAN; GRID * GRID];
        crossed.for_each(|cell| cells[cell] = value);
        Finding { value, cells }
    }
}

/// The median contrast between cells a fifth of a radius apart.
fn unevenness(medians: &[f32]) -> f32 {
    const APART: usize = 3;
    let down = medians.iter().zip(&medians[APART * GRID..]);
    let across = medians.chunks(GRID).flat_map(|row| row.iter().zip(&row[APART..]));
    quantile(down.chain(across).map(|(one, other)| (one - other).abs()), 0.5)
}

/// A whole disk may lie anywhere in its picture. The cells are those by the edge that cuts it.
fn off_centre(disk: Disk, picture: &Picture) -> Finding {
    let size = [picture.width as f32, picture.height as f32];
    let room = |[x, y]: [f32; 2]| x.min(y).min(size[0] - x).min(size[1] - y) / disk.radius_px;
    let offset = disk.distance_px(size.map(|side| side / 2.0)) / disk.radius_px;
    let value = if room([disk.x_px, disk.y_px]) < 0.99 { offset } else { 0.0 };
    let cell = |at: usize| {
        let [x, y] = [at % GRID, at / GRID].map(|nth| (2 * nth + 1) as f32 / GRID as f32 - 1.0);
        let is_cut = room([disk.x_px + x * disk.radius_px, disk.y_px + y * disk.radius_px]) < 0.15;
        if is_cut { value } else { f32::NAN }
    };
    Finding { value, cells: (0..GRID * GRID).map(cell).collect() }
}

/// Shown in the limb's cells where it has gaps.
fn broken_limb(limb: &Limb) -> Finding {
    let value = limb.gaps.len() as f32 / RAYS as f32;
    let mut cells = vec![f32::NAN; GRID * GRID];
    let cell_at = |in_radii: f32| ((0.97 * in_radii + 1.0) * GRID as f32 / 2.0) as usize;
    for (sin, cos) in limb.gaps.iter().map(|turn| (TAU * turn).sin_cos()) {
        cells[cell_at(sin) * GRID + cell_at(cos)] = value;
    }
    Finding { value, cells }
}

fn saturation(contrast: &Contrast) -> Finding {
    let cells = CellValues::of(&contrast.clipped).shares_above_zero();
    let on_disk = present(&cells);
    Finding { value: on_disk.iter().sum::<f32>() / on_disk.len() as f32, cells }
}

fn present(values: &[f32]) -> Vec<f32> {
    values.iter().copied().filter(|value| !value.is_nan()).collect()
}
