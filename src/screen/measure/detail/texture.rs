//! The Sun's own detail in a frame, against which its faults are judged.

use crate::data::formats::picture::Picture;
use crate::rank::quantile;
use crate::screen::measure::cell_values::CellValues;
use crate::screen::measure::contrast::{Contrast, SIDE, detail, sizes};
use crate::screen::measure::disk::Disk;

/// Unstretched H-alpha frames darken by up to about this contrast towards the limb.
const USUAL_LIMB_DARKENING: f32 = 0.3;
/// Cloud can pass for limb darkening, so that is believed to show no more stretch than this.
const MOST_STRETCH: f32 = 1.7;
/// And they have up to about this much texture.
const USUAL_STRENGTH: f32 = 0.016;
const QUIETER_CELLS: f32 = 0.3;
/// In a disk this large, the seeing leaves nothing but noise between single pixels.
const OVERSAMPLED_RADIUS_PX: f32 = 380.0;

/// All are contrasts as the picture has them. Cells hold medians.
pub struct Texture {
    /// The map of detail at 1/128 radius, with its sign.
    pub fine: Vec<f32>,
    pub fine_cells: Vec<f32>,
    /// The map of the detail's size at 1/32 radius.
    pub coarse: Vec<f32>,
    coarse_cells: Vec<f32>,
    /// Between single pixels of the picture.
    pub grain_cells: Vec<f32>,
    /// The usual grain, or 0 where that can't be told from the Sun's.
    pub noise: f32,
    /// What is left of the noise in the maps.
    noise_in_maps: f32,
}

impl Texture {
    /// `disk` is in the picture's pixels.
    pub fn of(contrast: &Contrast, picture: &Picture, disk: Disk) -> Self {
        let medians = |map: &[f32]| CellValues::of(map).quantiles(0.5);
        let (fine, coarse) =
            (detail(&contrast.logs, SIDE, 1), sizes(&detail(&contrast.values, SIDE, 4)));
        let grain_cells = medians(&contrast.grain(picture, disk));
        let is_oversampled = disk.radius_px > OVERSAMPLED_RADIUS_PX;
        let fine_cells = medians(&sizes(&fine));
        let [grain, usual] =
            [&grain_cells, &fine_cells].map(|it| quantile(it.iter().copied(), 0.5));
        // Elsewhere, noise is what single pixels have beyond the Sun's finest detail.
        let known_noise =
            if is_oversampled { grain } else { (grain * grain - usual * usual).max(0.0).sqrt() };
        // Each pixel of a map is a mean over one and a half of its own widths, and is interpolated
        // over one of the picture's.
        let averaged = (1.5 * 2.0 * disk.radius_px / SIDE as f32).hypot(1.0);
        Self {
            fine_cells,
            coarse_cells: medians(&coarse),
            noise_in_maps: known_noise / averaged,
            fine,
            coarse,
            grain_cells,
            noise: if is_oversampled { grain } else { 0.0 },
        }
    }

    /// The coarse detail of the quieter cells, which neither plage nor cloud adds to.
    pub fn strength(&self) -> f32 {
        self.without_noise(quantile(self.coarse_cells.iter().copied(), QUIETER_CELLS))
    }

    /// How many times more contrast than usual the rendering has. A steep tone curve raises limb
    /// darkening and texture alike, and a flattened frame has only the texture to show it.
    pub fn stretch(&self, limb_darkening: f32) -> f32 {
        let by_limb = (limb_darkening / USUAL_LIMB_DARKENING).clamp(1.0, MOST_STRETCH);
        // The Sun has less contrast between single pixels than between patches, and noise more.
        let grain = quantile(self.grain_cells.iter().copied(), QUIETER_CELLS);
        let is_noise = self.noise == 0.0 && grain > self.strength();
        if is_noise { by_limb } else { by_limb.max(self.strength() / USUAL_STRENGTH) }
    }

    /// Coarse detail over fine, in the usual cell.
    pub fn blur(&self) -> f32 {
        let pairs = self.coarse_cells.iter().zip(&self.fine_cells);
        let known = pairs.filter(|(coarse, fine)| !(*coarse + *fine).is_nan());
        quantile(
            known.map(|(&coarse, &fine)| self.without_noise(coarse) / self.without_noise(fine)),
            0.5,
        )
    }

    fn without_noise(&self, size: f32) -> f32 {
        (size * size - self.noise_in_maps.powi(2)).max(size * size / 4.0).sqrt().max(1e-5)
    }
}
