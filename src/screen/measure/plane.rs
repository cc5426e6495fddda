//! A small floating-point copy of a picture, on which the disk is found and measured.

use crate::data::formats::picture::{Picture, Samples};
use crate::simd::Arch;

/// Pictures are binned to about this many pixels a side, so that measures don't depend on their
/// size.
const BINNED_SIDE: usize = 512;
/// Rows that are resampled side by side, since along one row each pixel has weights of its own.
const LANES: usize = 8;

/// Rows run from the top. Pixel `i` covers the coordinates `i` to `i + 1`.
#[derive(Debug, Clone)]
pub struct GreyPlane {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f32>,
}

/// A stretch of one axis, and how many pixels it is to become.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub start: f32,
    pub length: f32,
    pub pixels: usize,
}

impl GreyPlane {
    /// The binned picture, and how many of the picture's pixels make one of its own along an axis.
    pub fn binned(picture: &Picture) -> (Self, usize) {
        let factor = ((picture.width.min(picture.height) + BINNED_SIDE / 2) / BINNED_SIDE).max(1);
        (Self::binned_by(picture, factor), factor)
    }

    pub fn binned_by(picture: &Picture, factor: usize) -> Self {
        let values = vectorised(
            #[inline(always)]
            || match &picture.samples {
                Samples::Bytes(samples) => bin::<_, u16>(samples, picture.width, factor),
                Samples::Floats(samples) => bin::<_, f32>(samples, picture.width, factor),
            },
        );
        Self { width: picture.width / factor, height: picture.height / factor, values }
    }

    /// The whole plane with at most `side` pixels along its longer axis.
    pub fn shrunk_to(&self, side: usize) -> Self {
        let longer = self.width.max(self.height);
        if longer <= side {
            return self.clone();
        }
        let span = |pixels: usize| Span {
            start: 0.0,
            length: pixels as f32,
            pixels: (pixels * side / longer).max(1),
        };
        self.resampled(span(self.width), span(self.height))
    }

    /// A rectangle of the plane on a new grid; what lies outside the plane is 0.
    pub fn resampled(&self, across: Span, down: Span) -> Self {
        vectorised(
            #[inline(always)]
            || self.resample(across, down),
        )
    }

    #[inline(always)]
    fn resample(&self, across: Span, down: Span) -> Self {
        let columns = tent_weights(across, self.width);
        let mut values = vec![0.0; across.pixels * down.pixels];
        let (mut line, mut lines) = (vec![0.0; self.width], vec![[0.0; LANES]; self.width]);
        let rows = tent_weights(down, self.height);
        for (rows, band) in rows.chunks(LANES).zip(values.chunks_mut(LANES * across.pixels)) {
            for (lane, (first_row, weights)) in rows.iter().enumerate() {
                line.fill(0.0);
                for (row, weight) in
                    self.values[first_row * self.width..].chunks(self.width).zip(weights)
                {
                    line.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
                }
                lines.iter_mut().zip(&line).for_each(|(lanes, &sum)| lanes[lane] = sum);
            }
            for (x, (first, weights)) in columns.iter().enumerate() {
                let mut sums = [0.0; LANES];
                for (weight, lanes) in weights.iter().zip(&lines[*first..]) {
                    (0..LANES).for_each(|lane| sums[lane] += weight * lanes[lane]);
                }
                (0..rows.len()).for_each(|lane| band[lane * across.pixels + x] = sums[lane]);
            }
        }
        Self { width: across.pixels, height: down.pixels, values }
    }

    /// The value at a point by linear interpolation, or `None` beyond the outermost pixel centres.
    pub fn at(&self, x: f32, y: f32) -> Option<f32> {
        let (x, y) = (x - 0.5, y - 0.5);
        let (column, row) = (x as usize, y as usize);
        if x < 0.0 || y < 0.0 || column + 1 >= self.width || row + 1 >= self.height {
            return None;
        }
        let (right, down) = (x - column as f32, y - row as f32);
        let along = |row: usize| {
            let index = row * self.width + column;
            self.values[index] * (1.0 - right) + self.values[index + 1] * right
        };
        Some(along(row) * (1.0 - down) + along(row + 1) * down)
    }
}

/// Runs `work` compiled for the widest vectors that the processor has, as far as it is inlined. The
/// result is the same to the last bit.
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

#[inline(always)]
fn bin<Sample, Sum>(samples: &[Sample], width: usize, factor: usize) -> Vec<f32>
where
    Sample: Copy,
    Sum: Copy + Default + From<Sample> + Into<f32> + std::ops::AddAssign,
{
    let per_sample = 1.0 / (factor * factor) as f32;
    let mut values = Vec::with_capacity(samples.len() / (factor * factor));
    let mut line = vec![Sum::default(); width];
    for band in samples.chunks_exact(width * factor) {
        line.fill(Sum::default());
        for row in band.chunks_exact(width) {
            line.iter_mut().zip(row).for_each(|(sum, &sample)| *sum += sample.into());
        }
        let mean = |sums: &[Sum]| sums.iter().map(|&sum| sum.into()).sum::<f32>() * per_sample;
        // The compiler vectorises this only for a factor that it knows.
        match factor {
            1 => values.extend(line.as_chunks::<1>().0.iter().map(|sums| mean(sums))),
            2 => values.extend(line.as_chunks::<2>().0.iter().map(|sums| mean(sums))),
            4 => values.extend(line.as_chunks::<4>().0.iter().map(|sums| mean(sums))),
            _ => values.extend(line.chunks_exact(factor).map(mean)),
        }
    }
    values
}

/// For each new pixel, the first old pixel that it draws on and the weights from there on.
fn tent_weights(span: Span, old_pixels: usize) -> Vec<(usize, Vec<f32>)> {
    let step = span.length / span.pixels as f32;
    let reach = step.max(1.0);
    (0..span.pixels)
        .map(|pixel| {
            let centre = span.start + (pixel as f32 + 0.5) * step - 0.5;
            let first = (((centre - reach).floor() + 1.0) as usize).min(old_pixels);
            let end = ((centre + reach).ceil() as usize).min(old_pixels);
            let mut weights: Vec<f32> =
                (first..end).map(|old| reach - (old as f32 - centre).abs()).collect();
            let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
            weights.iter_mut().for_each(|weight| *weight /= total);
            (first, weights)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resampling_a_ramp_keeps_its_coordinates() {
        let values =
            (0..60).flat_map(|y| (0..80).map(move |x| x as f32 + 0.5 + 100.0 * (y as f32 + 0.5)));
        let ramp = GreyPlane { width: 80, height: 60, values: values.collect() };
        let part = ramp.resampled(
            Span { start: 10.0, length: 40.0, pixels: 20 },
            Span { start: 20.0, length: 5.0, pixels: 10 },
        );
        assert!((part.values[3 * 20 + 4] - (19.0 + 100.0 * 21.75)).abs() < 0.01);
        assert!((ramp.at(19.0, 21.75).unwrap() - 2194.0).abs() < 0.01);
        assert_eq!(ramp.at(79.9, 3.0), None);
    }
}
