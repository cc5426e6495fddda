//! The SiLU, x / (1 + e⁻ˣ), as vector kernels: for the solver, and for candle, whose own takes most
//! of a training step.

use candle_core::{CpuStorage, CustomOp1, Layout, Shape, Tensor};

use crate::simd::{Arch, Buffer, Lanes, kernel};

kernel! {
    pub fn silu_in_place<'a>(simd, values: &'a mut [f32]) {
        for chunk in values.chunks_exact_mut(Lanes::<S>::COUNT) {
            let x = Lanes::load(simd, chunk, 0);
            (x * x.sigmoid()).store(chunk, 0);
        }
    }
}

kernel! {
    pub fn silu_with_slope<'a>(simd, values: &'a mut [f32], slopes: &'a mut [f32]) {
        let lanes = Lanes::<S>::COUNT;
        for (chunk, slope) in values.chunks_exact_mut(lanes).zip(slopes.chunks_exact_mut(lanes)) {
            let x = Lanes::load(simd, chunk, 0);
            let sigmoid = x.sigmoid();
            let silu = x * sigmoid;
            silu.store(chunk, 0);
            silu.mul_add(x.all(1.0) - sigmoid, sigmoid).store(slope, 0);
        }
    }
}

pub fn silu(input: &Tensor) -> candle_core::Result<Tensor> {
    if input.device().is_cpu() { input.contiguous()?.apply_op1(Silu::Value) } else { input.silu() }
}

enum Silu {
    Value,
    Slope,
}

impl CustomOp1 for Silu {
    fn name(&self) -> &'static str {
        "silu"
    }

    fn cpu_fwd(
        &self,
        storage: &CpuStorage,
        layout: &Layout,
    ) -> candle_core::Result<(CpuStorage, Shape)> {
        const CHUNK: usize = 1024;
        let count = layout.shape().elem_count();
        let input = &storage.as_slice::<f32>()?[layout.start_offset()..][..count];
        let (mut values, mut slopes) = (Buffer::zeros(CHUNK), Buffer::zeros(CHUNK));
        let mut output = Vec::with_capacity(count);
        for chunk in input.chunks(CHUNK) {
            values[..chunk.len()].copy_from_slice(chunk);
            silu_with_slope(Arch::new(), &mut values, &mut slopes);
            let wanted = if matches!(self, Self::Value) { &values } else { &slopes };
            output.extend_from_slice(&wanted[..chunk.len()]);
        }
        Ok((CpuStorage::F32(output), layout.shape().clone()))
    }

    fn bwd(
        &self,
        input: &Tensor,
        _output: &Tensor,
        gradient: &Tensor,
    ) -> candle_core::Result<Option<Tensor>> {
        gradient.mul(&input.apply_op1_no_bwd(&Self::Slope)?).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Var};

    use super::*;

    #[test]
    fn its_values_and_gradients_are_candle_s() {
        let values = Vec::from_iter((0..1500).map(|step| step as f32 * 0.04 - 30.0));
        let x = Var::from_vec(values, (3, 500), &Device::Cpu).unwrap();
        let [ours, theirs] = [silu(&x), x.silu()].map(|y| {
            let y = y.unwrap();
            let gradients = y.sin().unwrap().sum_all().unwrap().backward().unwrap();
            Tensor::cat(&[&y, gradients.get(&x).unwrap()], 0).unwrap()
        });
        let worst = (ours - theirs).unwrap().abs().unwrap().max_all().unwrap();
        assert!(worst.to_scalar::<f32>().unwrap() < 1e-4, "{worst}");
    }
}
