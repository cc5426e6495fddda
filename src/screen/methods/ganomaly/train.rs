//! Trains the generator against the discriminator, with the paper's losses and settings.

use candle_core::{Device, Result, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW, loss};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::network::{Encoder, Generator, Role, SIDE, Taps};

pub const BATCH: usize = 16;
const ADAM: ParamsAdamW =
    ParamsAdamW { lr: 2e-4, beta1: 0.5, beta2: 0.999, eps: 1e-8, weight_decay: 0.0 };
/// The adversarial and the encoder's loss each have weight 1.
const CONTEXT_WEIGHT: f64 = 50.0;

pub struct Trainer<'a> {
    pictures: &'a [Vec<f32>],
    /// Those that this epoch has yet to use.
    waiting: Vec<usize>,
    /// candle's own can't be seeded on a processor.
    random: Xoshiro256PlusPlus,
    device: Device,
    taps: Taps,
    generator: Generator,
    discriminator: Encoder,
    /// The generator's and the discriminator's, as are the optimisers.
    tensors: [Vec<(Role, Var)>; 2],
    optimisers: [AdamW; 2],
}

impl<'a> Trainer<'a> {
    /// `pictures` must not be empty.
    pub fn new(pictures: &'a [Vec<f32>], seed: u64) -> Result<Self> {
        let device = crate::density::network_device();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut tensors = [Vec::new(), Vec::new()];
        let mut start = |network: usize, role: Role, shape: &[usize]| {
            let (mean, deviation) = match role {
                Role::Weight => (0.0, 0.02),
                Role::Gain => (1.0, 0.02),
                Role::Bias | Role::RunningMean => (0.0, 0.0),
                Role::RunningVariance => (1.0, 0.0),
            };
            let draw = |_: usize| mean + deviation * random.sample::<f32, _>(StandardNormal);
            let values: Vec<f32> = (0..shape.iter().product()).map(draw).collect();
            let variable = Var::from_vec(values, shape, &device)?;
            tensors[network].push((role, variable.clone()));
            Ok(variable.into_inner())
        };
        let generator = Generator::new(&mut |role, shape| start(0, role, shape))?;
        let discriminator = Encoder::new(1, &mut |role, shape| start(1, role, shape))?;
        let optimiser = |network: usize| AdamW::new(learnt(&tensors[network]), ADAM);
        let (optimisers, taps) = ([optimiser(0)?, optimiser(1)?], Taps::new(BATCH, &device)?);
        let waiting = Vec::new();
        Ok(Self {
            pictures,
            waiting,
            random,
            device,
            taps,
            generator,
            discriminator,
            tensors,
            optimisers,
        })
    }

    pub fn step(&mut self) -> Result<()> {
        let [of_generator, of_discriminator] = self.losses()?;
        // Both before either step, which changes the weights in place.
        let gradients = [of_generator.backward()?, of_discriminator.backward()?];
        self.optimisers.iter_mut().zip(gradients).try_for_each(|(adam, slopes)| adam.step(&slopes))
    }

    /// All of the generator's tensors, in the order in which it asks for them.
    pub fn weights(&self) -> Result<Vec<f32>> {
        let lists = self.tensors[0].iter().map(|(_, tensor)| tensor.flatten_all()?.to_vec1());
        Ok(lists.collect::<Result<Vec<Vec<f32>>>>()?.concat())
    }

    /// The generator's and the discriminator's, on the next batch.
    fn losses(&mut self) -> Result<[Tensor; 2]> {
        let real = self.batch()?;
        let discriminate =
            |pictures: &Tensor| self.discriminator.forward(pictures, &self.taps, true);
        let [fake, encoder_loss] = self.generator.forward(&real, &self.taps, true)?;
        let [real_features, real_logits] = discriminate(&real)?;
        let adversarial = loss::mse(&discriminate(&fake)?[0], &real_features.detach())?;
        let context = (&fake - &real)?.abs()?.mean_all()?;
        let [_, fake_logits] = discriminate(&fake.detach())?;
        // The cross-entropy, in a form that stays finite when the discriminator is certain.
        let wrong = Tensor::cat(&[real_logits.neg()?, fake_logits], 0)?;
        let entropy = (wrong.relu()? + (wrong.abs()?.neg()?.exp()? + 1.0)?.log()?)?.mean_all()?;
        Ok([((adversarial + (context * CONTEXT_WEIGHT)?)? + encoder_loss)?, entropy])
    }

    /// Each picture is mirrored and turned at random, which leaves a good disk good.
    fn batch(&mut self) -> Result<Tensor> {
        let mut pixels = Vec::with_capacity(BATCH * SIDE * SIDE);
        for _ in 0..BATCH {
            if self.waiting.is_empty() {
                self.waiting.extend(0..self.pictures.len());
                self.waiting.shuffle(&mut self.random);
            }
            let picture = &self.pictures[self.waiting.pop().unwrap_or(0)];
            let [across, down, swap]: [bool; 3] = self.random.random();
            let mirrored = |at: usize, is: bool| if is { SIDE - 1 - at } else { at };
            pixels.extend((0..SIDE * SIDE).map(|at| {
                let (x, y) = (mirrored(at % SIDE, across), mirrored(at / SIDE, down));
                picture[if swap { x * SIDE + y } else { y * SIDE + x }]
            }));
        }
        Tensor::from_vec(pixels, (BATCH * SIDE * SIDE, 1), &self.device)
    }
}

fn learnt(tensors: &[(Role, Var)]) -> Vec<Var> {
    let is_learnt = |role| !matches!(role, Role::RunningMean | Role::RunningVariance);
    tensors.iter().filter(|(role, _)| is_learnt(*role)).map(|(_, tensor)| tensor.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pictures() -> Vec<Vec<f32>> {
        let picture = |nth| (0..SIDE * SIDE).map(|at| ((at * nth) as f32 * 0.01).sin()).collect();
        (1..6).map(picture).collect()
    }

    #[test]
    fn every_variable_gets_a_gradient() -> Result<()> {
        let pictures = pictures();
        let mut trainer = Trainer::new(&pictures, 0)?;
        for (loss, tensors) in trainer.losses()?.iter().zip(&trainer.tensors) {
            let gradients = loss.backward()?;
            for variable in learnt(tensors) {
                let size =
                    gradients.get(&variable).unwrap().abs()?.sum_all()?.to_scalar::<f32>()?;
                assert!(size.is_normal(), "{:?}: {size}", variable.shape());
            }
        }
        Ok(())
    }

    #[test]
    fn the_seed_decides_the_weights_and_a_step_moves_every_tensor() -> Result<()> {
        let pictures = pictures();
        let after = |seed, steps| {
            let mut trainer = Trainer::new(&pictures, seed)?;
            (0..steps).try_for_each(|_| trainer.step()).map(|()| trainer)
        };
        let (fresh, trained) = (after(1, 0)?, after(1, 2)?);
        assert!(trained.weights()? == after(1, 2)?.weights()?);
        assert!(trained.weights()? != after(2, 2)?.weights()?);
        for (old, new) in fresh.tensors.concat().iter().zip(trained.tensors.concat()) {
            assert!(old.1.sub(&new.1)?.abs()?.sum_all()?.to_scalar::<f32>()? > 0.0);
        }
        Ok(())
    }
}
