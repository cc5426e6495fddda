//! Regresses the velocity on that of the paths, with candle.

use std::f32::consts::FRAC_PI_2;

use candle_core::{Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW};
use ndarray::{Array2, ArrayView2};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::silu::silu;
use super::{Field, TIME_TERMS, time_terms};
use crate::Result;
use crate::density::training::{Generator, Learner, Pace};
use crate::density::{FitSettings, Preset, network_device};

pub struct FieldLearner {
    /// Inputs × outputs, which is the transpose of a [`Field`]'s.
    weights: [Var; 3],
    biases: [Var; 3],
    adam: AdamW,
    device: Device,
    /// candle's own generator can't be seeded.
    rng: Generator,
}

impl FieldLearner {
    /// The mean squared error of the velocity, at a random place on a path to each row.
    fn loss(&mut self, rows: ArrayView2<f32>, batch: &[usize]) -> Result<Tensor> {
        let (mut positions, mut terms, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        for &row in batch {
            let angle = self.rng.random_range(0.0..FRAC_PI_2);
            let (sin, cos) = angle.sin_cos();
            terms.extend(time_terms(angle));
            for &data in rows.row(row) {
                let noise: f32 = self.rng.sample(StandardNormal);
                positions.push(cos * noise + sin * data);
                targets.push(cos * data - sin * noise);
            }
        }
        let matrix = |values| Tensor::from_vec(values, (batch.len(), ()), &self.device);
        let terms = matrix(terms)?;
        let layer = |index: usize, input: Tensor| {
            input.matmul(&self.weights[index])? + terms.matmul(&self.biases[index])?
        };
        let velocity = layer(2, silu(&layer(1, silu(&layer(0, matrix(positions)?)?)?)?)?)?;
        Ok(candle_nn::loss::mse(&velocity, &matrix(targets)?)?)
    }
}

impl Learner for FieldLearner {
    type Flow = Field;

    fn pace(preset: Preset) -> Pace {
        let samples = if preset == Preset::Full { 2e6 } else { 1.5e6 };
        Pace { samples, max_epochs: 150.0, peak_rate: 1e-2 }
    }

    /// The last layer starts at 0, and so the density as the best Gaussian.
    fn start(features: usize, _: &FitSettings, rng: &mut Generator) -> Result<Self> {
        let device = network_device();
        let width = if features <= 16 { 64 } else { 96 };
        let mut random = |inputs: usize, outputs: usize, is_last: bool| {
            let bound = if is_last { 0.0 } else { (inputs as f32).sqrt().recip() };
            let values = (0..inputs * outputs).map(|_| bound * rng.random_range(-1.0..1.0f32));
            Var::from_vec(values.collect(), (inputs, outputs), &device)
        };
        let weights = [
            random(features, width, false)?,
            random(width, width, false)?,
            random(width, features, true)?,
        ];
        let biases = [
            random(TIME_TERMS, width, false)?,
            random(TIME_TERMS, width, false)?,
            random(TIME_TERMS, features, true)?,
        ];
        let variables = weights.iter().chain(&biases).cloned().collect();
        let adam = AdamW::new(variables, ParamsAdamW { weight_decay: 0.0, ..Default::default() })?;
        Ok(Self { weights, biases, adam, device, rng: Generator::from_rng(rng) })
    }

    fn learn(&mut self, rows: ArrayView2<f32>, batch: &[usize], rate: f32) -> Result<()> {
        let loss = self.loss(rows, batch)?;
        self.adam.set_learning_rate(rate.into());
        Ok(self.adam.backward_step(&loss)?)
    }

    fn snapshot(&self) -> Result<Field> {
        let transposed = |variable: &Var| -> Result<Array2<f32>> {
            let (inputs, outputs) = variable.dims2()?;
            let values = variable.t()?.flatten_all()?.to_vec1()?;
            Ok(Array2::from_shape_vec((outputs, inputs), values).expect("the shape is its own"))
        };
        let all = |[a, b, c]: &[Var; 3]| -> Result<_> {
            Ok([transposed(a)?, transposed(b)?, transposed(c)?])
        };
        Ok(Field::new(all(&self.weights)?, all(&self.biases)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variable_gets_a_gradient() {
        let mut rng = Generator::seed_from_u64(0);
        let rows = Array2::from_shape_fn((64, 3), |_| rng.random_range(-1.0..1.0));
        let mut learner = FieldLearner::start(3, &FitSettings::default(), &mut rng).unwrap();
        let batch = Vec::from_iter(0..64);
        // The first step moves the last layer off 0, which lets the gradient through.
        learner.learn(rows.view(), &batch, 0.01).unwrap();
        let gradients = learner.loss(rows.view(), &batch).unwrap().backward().unwrap();
        for variable in learner.weights.iter().chain(&learner.biases) {
            let gradient = gradients.get(variable).unwrap().flatten_all().unwrap();
            assert!(gradient.to_vec1::<f32>().unwrap().iter().all(|&value| value != 0.0));
        }
    }
}
