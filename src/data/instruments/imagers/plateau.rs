//! Saturation at a level that nothing states. The Sun's own bright pixels thin out towards the top,
//! and saturated ones pile up there.

/// Each band of values reaches this share of the one above.
const BAND: f32 = 0.96;
const BANDS: usize = 12;

pub struct Plateau {
    /// The top of its fullest band.
    pub level: f32,
    /// Its lowest value.
    pub edge: f32,
}

impl Plateau {
    /// `top` is the largest of the values.
    pub fn under(top: f32, values: impl ExactSizeIterator<Item = f32>) -> Option<Self> {
        let (pixels, mut counts) = (values.len(), [0; BANDS]);
        let level = |band: usize| top * BAND.powi(band as i32);
        let lowest = level(BANDS);
        for value in values.filter(|&value| value > lowest) {
            counts[((value / top).log(BAND) as usize).min(BANDS - 1)] += 1;
        }
        // Interpolation overshoots, so the pile need not be at the very top.
        let peak = (0..BANDS / 2).max_by_key(|&band| counts[band])?;
        let (full, floor) = (counts[peak], *counts[peak + 1..].iter().min()?);
        let end = (peak + 1..BANDS).find(|&band| counts[band] <= 2 * floor + full / 20)?;
        let is_minority = 2 * counts[..end].iter().sum::<usize>() < pixels;
        (full >= 10 + 4 * floor && is_minority)
            .then(|| Self { level: level(peak), edge: level(end) })
    }
}
