//! GANomaly's networks: DCGAN encoders and a decoder, for pictures of 32 × 32 pixels.
//!
//! A batch is a matrix with a row for each pixel of each picture and a column for each channel.
//! A convolution is then a gather of rows and one matrix product, and its transpose a product and a
//! scatter, which candle runs and differentiates on a processor far faster than its own layers.

use candle_core::{Device, Result, Tensor};
use candle_nn::{BatchNorm, ModuleT};

use crate::screen::methods::BASELINE_GRID;

pub const SIDE: usize = BASELINE_GRID;
const LATENT: usize = 100;
/// At 32, 16, 8 and 4 pixels a side.
const CHANNELS: [usize; 4] = [1, 16, 32, 64];
/// Every convolution has a kernel of 4 × 4.
const TAPS: usize = 16;
const FEATURES: usize = TAPS * CHANNELS[3];

/// What a tensor of a network is for, and so how it starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Weight,
    Gain,
    Bias,
    RunningMean,
    RunningVariance,
}

/// Hands a network its tensors by shape, always in the same order.
pub type Source<'a> = &'a mut dyn FnMut(Role, &[usize]) -> Result<Tensor>;

/// The rows that each level's convolution reads, for one size of batch.
#[derive(Debug)]
pub struct Taps {
    batch: usize,
    rows: Vec<Tensor>,
}

impl Taps {
    /// With stride 2 and padding 1. The row after the last stands for the padding.
    pub fn new(batch: usize, device: &Device) -> Result<Self> {
        let level = |side: usize| {
            let half = side / 2;
            let row = |index: usize| {
                let (pixel, tap) = (index / TAPS, index % TAPS);
                let y = (pixel / half % half * 2 + tap / 4).wrapping_sub(1);
                let x = (pixel % half * 2 + tap % 4).wrapping_sub(1);
                let picture = pixel / (half * half);
                (if x < side && y < side {
                    (picture * side + y) * side + x
                } else {
                    batch * side * side
                }) as u32
            };
            Tensor::from_iter((0..batch * half * half * TAPS).map(row), device)
        };
        Ok(Self { batch, rows: (0..3).map(|depth| level(SIDE >> depth)).collect::<Result<_>>()? })
    }

    fn convolve(&self, level: usize, input: &Tensor, weight: &Tensor) -> Result<Tensor> {
        let gathered = input.pad_with_zeros(0, 0, 1)?.index_select(&self.rows[level], 0)?;
        gathered.reshape(((), weight.dim(0)?))?.matmul(weight)
    }

    fn convolve_transposed(&self, level: usize, input: &Tensor, weight: &Tensor) -> Result<Tensor> {
        let (rows, channels) = (4 * input.dim(0)?, weight.dim(1)? / TAPS);
        let spread = input.matmul(weight)?.reshape(((), channels))?;
        let output = Tensor::zeros((rows + 1, channels), input.dtype(), input.device())?;
        output.index_add(&self.rows[level], &spread, 0)?.narrow(0, 0, rows)
    }
}

fn batch_norm(channels: usize, source: Source) -> Result<BatchNorm> {
    let mut take = |role| source(role, &[channels]);
    let (mean, variance) = (take(Role::RunningMean)?, take(Role::RunningVariance)?);
    BatchNorm::new(channels, mean, variance, take(Role::Gain)?, take(Role::Bias)?, 1e-5)
}

/// With one output, it is the discriminator.
#[derive(Debug)]
pub struct Encoder {
    levels: Vec<(Tensor, Option<BatchNorm>)>,
    head: Tensor,
}

impl Encoder {
    pub fn new(outputs: usize, source: Source) -> Result<Self> {
        let mut levels = Vec::new();
        for (level, &[from, to]) in CHANNELS.array_windows().enumerate() {
            let weight = source(Role::Weight, &[TAPS * from, to])?;
            levels.push((weight, (level > 0).then(|| batch_norm(to, source)).transpose()?));
        }
        Ok(Self { levels, head: source(Role::Weight, &[FEATURES, outputs])? })
    }

    /// The last features and the outputs, each with a row for each picture.
    pub fn forward(&self, pictures: &Tensor, taps: &Taps, training: bool) -> Result<[Tensor; 2]> {
        let mut x = pictures.clone();
        for (level, (weight, norm)) in self.levels.iter().enumerate() {
            x = taps.convolve(level, &x, weight)?;
            if let Some(norm) = norm {
                x = norm.forward_t(&x, training)?.contiguous()?;
            }
            // A leaky ReLU of slope 0.2, in the form with the cheapest gradient.
            x = (x.relu()?.affine(0.8, 0.0)? + x.affine(0.2, 0.0)?)?;
        }
        let features = x.reshape((taps.batch, FEATURES))?;
        Ok([features.clone(), features.matmul(&self.head)?])
    }
}

#[derive(Debug)]
struct Decoder {
    head: Tensor,
    levels: Vec<(BatchNorm, Tensor)>,
}

impl Decoder {
    fn new(source: Source) -> Result<Self> {
        let (head, mut levels) = (source(Role::Weight, &[LATENT, FEATURES])?, Vec::new());
        for &[to, from] in CHANNELS.array_windows() {
            levels.push((batch_norm(from, source)?, source(Role::Weight, &[from, TAPS * to])?));
        }
        Ok(Self { head, levels })
    }

    fn forward(&self, latent: &Tensor, taps: &Taps, training: bool) -> Result<Tensor> {
        let mut x = latent.matmul(&self.head)?.reshape(((), CHANNELS[3]))?;
        for (level, (norm, weight)) in self.levels.iter().enumerate().rev() {
            let active = norm.forward_t(&x, training)?.contiguous()?.relu()?;
            x = taps.convolve_transposed(level, &active, weight)?;
        }
        x.tanh()
    }
}

#[derive(Debug)]
pub struct Generator {
    first: Encoder,
    decoder: Decoder,
    second: Encoder,
}

impl Generator {
    pub fn new(source: Source) -> Result<Self> {
        let (first, decoder) = (Encoder::new(LATENT, source)?, Decoder::new(source)?);
        Ok(Self { first, decoder, second: Encoder::new(LATENT, source)? })
    }

    /// The pictures redrawn, and the mean square between their latent vectors and the originals'.
    /// Pixels run from −1 to 1.
    pub fn forward(&self, pictures: &Tensor, taps: &Taps, training: bool) -> Result<[Tensor; 2]> {
        let [_, latent] = self.first.forward(pictures, taps, training)?;
        let redrawn = self.decoder.forward(&latent, taps, training)?;
        let [_, again] = self.second.forward(&redrawn, taps, training)?;
        Ok([redrawn, candle_nn::loss::mse(&latent, &again)?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wavy(shape: &[usize]) -> Result<Tensor> {
        let values = (0..shape.iter().product()).map(|at: usize| (at as f32 * 0.73).sin());
        Tensor::from_iter(values, &Device::Cpu)?.reshape(shape)
    }

    #[test]
    fn both_convolutions_equal_candles_own() -> Result<()> {
        let taps = Taps::new(2, &Device::Cpu)?;
        let rows = |x: &Tensor| x.permute((0, 2, 3, 1))?.flatten_to(2);
        let (large, small, kernel) =
            (wavy(&[2, 3, 16, 16])?, wavy(&[2, 5, 8, 8])?, wavy(&[5, 3, 4, 4])?);
        let weight = kernel.permute((0, 2, 3, 1))?.flatten_from(1)?;
        for (ours, theirs) in [
            (taps.convolve(1, &rows(&large)?, &weight.t()?)?, large.conv2d(&kernel, 1, 2, 1, 1)?),
            (
                taps.convolve_transposed(1, &rows(&small)?, &weight)?,
                small.conv_transpose2d(&kernel, 1, 0, 2, 1)?,
            ),
        ] {
            assert!((ours - rows(&theirs)?)?.abs()?.max_all()?.to_scalar::<f32>()? < 1e-4);
        }
        Ok(())
    }
}
