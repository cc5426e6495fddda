//! A flow's tensors in the order in which `shaders/flow.wgsl` reads them.

use std::f64::consts::TAU;

use faer::Mat;

use crate::Result;
use crate::density::Tensors;
use crate::density::spline::{BINS, COUPLINGS, Flow, KNOT_ROWS, Mix, RAW_ONE, SLOPES};

/// The shader's hidden units. A flow of one feature has none, and gets zeros.
const HIDDEN: usize = 32;
/// Groups of outputs that one thread of `mixing` makes.
pub const MIXED_GROUPS: usize = 4;

pub struct Weights {
    pub vectors: Vec<[f32; 4]>,
    /// Groups of four values that a sample takes.
    pub groups: usize,
    /// Mixes and couplings by turns: where the weights of each start, and how many splines it has.
    pub layers: Vec<[usize; 2]>,
    /// The part of log p that is the same for all samples.
    pub constant: f32,
}

impl Weights {
    pub fn of(flow: &Flow) -> Result<Self> {
        let (tensors, features) = (flow.to_tensors(), flow.features());
        let groups = (2 * features.div_ceil(8)).next_multiple_of(MIXED_GROUPS);
        let mut weights = Self { vectors: Vec::new(), groups, layers: Vec::new(), constant: 0.0 };
        let mut constant = -0.5 * TAU.ln() * features as f64;
        // The feature in each place of a sample. A mix is dense, so it can write them in any order.
        let in_order = Vec::from_iter((0..4 * groups).map(|at| (at < features).then_some(at)));
        let mut held = in_order.clone();
        for layer in 0..=COUPLINGS {
            let first_changed = if features == 1 { 0 } else { layer % 2 };
            let every_other = |first: usize| {
                (0..2 * groups).map(move |at| Some(first + 2 * at).filter(|&at| at < features))
            };
            let written = match layer {
                COUPLINGS => in_order.clone(),
                _ => every_other(1 - first_changed).chain(every_other(first_changed)).collect(),
            };
            constant += weights.add_mix(&flow.mixes[layer], &flow.parameters, [&held, &written]);
            if layer < COUPLINGS {
                weights.add_coupling(&tensors.nested(&format!("coupling.{layer}.")))?;
            }
            held = written;
        }
        Ok(Self { constant: constant as f32, ..weights })
    }

    /// Returns its log-determinant.
    fn add_mix(
        &mut self,
        mix: &Mix,
        parameters: &[f32],
        [held, written]: [&[Option<usize>]; 2],
    ) -> f64 {
        let (size, bias) = (mix.permutation.len(), &parameters[mix.factors.biases()]);
        // In f64, so that the weights don't depend on the processor's instruction set.
        let [lower, upper] = <[_; 2]>::from(mix.triangles(parameters)).map(|triangle| {
            Mat::from_fn(size, size, |row, at| f64::from(triangle[mix.dense.weight(row, at)]))
        });
        let (product, mut column_of) = (lower * &upper, vec![0; size]);
        mix.permutation.iter().enumerate().for_each(|(column, &source)| column_of[source] = column);
        self.layers.push([self.vectors.len(), 0]);
        self.add_affine([self.groups, self.groups, MIXED_GROUPS], |output, input| {
            let row = written[output]?;
            input.map_or(Some(bias[row]), |at| Some(product[(row, column_of[held[at]?])] as f32))
        });
        (0..size).map(|at| upper[(at, at)].ln()).sum()
    }

    fn add_coupling(&mut self, coupling: &Tensors) -> Result<()> {
        // Each map as a function of an output and an input, or of an output alone for its bias.
        let map = |name: &str| -> Result<_> {
            let weight = coupling.any_shape(&format!("{name}.weight"))?;
            let (bias, inputs) = (coupling.any_shape(&format!("{name}.bias"))?, weight.shape[1]);
            Ok(move |output: usize, input: Option<usize>| match input {
                Some(at) => {
                    weight.values.get(output * inputs + at).filter(|_| at < inputs).copied()
                }
                None => bias.values.get(output).copied(),
            })
        };
        let shape = &coupling.any_shape("last.weight")?.shape;
        let (splines, hidden, units) = (shape[0] / KNOT_ROWS, shape[1], HIDDEN / 4);
        assert!(hidden <= HIDDEN && BINS == 8, "the shader is written for this shape");
        self.layers.push([self.vectors.len(), splines]);
        self.add_affine([units, self.groups / 2, units], map("a")?);
        self.add_affine([units, units, 1], map("b")?);
        self.add_affine([units, units, 1], map("c")?);
        let (last, sharpness) = (map("last")?, 1.0 / (hidden.max(1) as f32).sqrt());
        for spline in 0..splines {
            self.add_affine([(KNOT_ROWS + 1) / 4, units, 1], |row, input| match row {
                // The slope at the end of the last bin.
                KNOT_ROWS => input.is_none().then_some(RAW_ONE),
                SLOPES.. => last(spline * KNOT_ROWS + row, input),
                _ => last(spline * KNOT_ROWS + row, input).map(|value| sharpness * value),
            });
        }
        Ok(())
    }

    /// For each `together` groups of outputs: their biases, and then for each group of inputs their
    /// 4 × 4 blocks, column by column. Where `value` has none, there is a zero.
    fn add_affine(
        &mut self,
        [outputs, inputs, together]: [usize; 3],
        value: impl Fn(usize, Option<usize>) -> Option<f32>,
    ) {
        let column = |group: usize, input| {
            [0, 1, 2, 3].map(|row| value(4 * group + row, input).unwrap_or(0.0))
        };
        for first in (0..outputs).step_by(together) {
            let groups = first..first + together;
            self.vectors.extend(groups.clone().map(|group| column(group, None)));
            for (input, group) in
                (0..inputs).flat_map(|input| groups.clone().map(move |group| (input, group)))
            {
                self.vectors.extend((0..4).map(|at| column(group, Some(4 * input + at))));
            }
        }
    }
}
