//! Reads a flow that Inspectorch trained, from its PyTorch state dict.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use candle_core::DType;
use candle_core::pickle::PthTensors;

use super::flow::{COUPLINGS, Flow};
use crate::density::{Tensor, Tensors};
use crate::{Error, Result};

const MIX_NAMES: [(&str, &str); 5] = [
    ("permutation", "0._permutation"),
    ("lower", "1.lower_entries"),
    ("upper", "1.upper_entries"),
    ("diagonal", "1.unconstrained_upper_diag"),
    ("bias", "1.bias"),
];
const COUPLING_NAMES: [(&str, &str); 4] = [
    ("a", "initial_layer"),
    ("b", "blocks.0.linear_layers.0"),
    ("c", "blocks.0.linear_layers.1"),
    ("last", "final_layer"),
];
/// Far more than the largest tensor of a flow with as many features as Sunsift takes.
const MAX_ELEMENTS: usize = 1 << 24;
const MAX_UNPACKED_BYTES: u64 = 256 << 20;

pub fn read(path: &Path) -> Result<Flow> {
    read_flow(path).map_err(|cause| {
        let cause = cause.to_string();
        let cause = cause.lines().next().unwrap_or_default();
        let advice = "Sunsift reads the state dict of Inspectorch's standard spline flow: \
                      5 couplings, 8 bins and one block of width 32.";
        Error::file(path, format!("{cause}. {advice}"))
    })
}

/// candle skips the checksums, and allocates whatever a damaged length asks for.
fn check_archive(path: &Path) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(io::BufReader::new(File::open(path)?))?;
    let mut room = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        room -= io::copy(&mut archive.by_index(index)?.take(room), &mut io::sink())?;
        if room == 0 {
            return Err(io::Error::other("it unpacks to over 256 MiB"));
        }
    }
    Ok(())
}

fn read_flow(path: &Path) -> Result<Flow> {
    check_archive(path).map_err(|cause| Error::invalid(format!("it is damaged ({cause})")))?;
    let state = PthTensors::new(path, None).map_err(Error::invalid)?;
    let step = |index: usize, name: &str| format!("_transform._transforms.{index}.{name}");
    let mut tensors = Tensors::default();
    for layer in 0..=COUPLINGS {
        for (ours, theirs) in MIX_NAMES {
            let tensor = tensor(&state, &step(2 * layer, &format!("_transforms.{theirs}")))?;
            tensors.insert(format!("mix.{layer}.{ours}"), tensor);
        }
    }
    for layer in 0..COUPLINGS {
        for (ours, theirs) in COUPLING_NAMES {
            for part in ["weight", "bias"] {
                let name = step(2 * layer + 1, &format!("transform_net.{theirs}.{part}"));
                tensors.insert(format!("coupling.{layer}.{ours}.{part}"), tensor(&state, &name)?);
            }
        }
    }
    // Each coupling also lists its changed and its unchanged features.
    if state.tensor_infos().len() != tensors.iter().count() + 2 * COUPLINGS {
        return Err(Error::invalid("the model has more layers than expected"));
    }
    let flow = Flow::from_tensors(&tensors)?;
    for (layer, coupling) in flow.couplings.iter().enumerate() {
        let changed = tensor(&state, &step(2 * layer + 1, "transform_features"))?.values;
        if !coupling.splines().map(|(feature, _)| feature as f32).eq(changed) {
            return Err(Error::invalid("the model's couplings don't change alternate features"));
        }
    }
    Ok(flow)
}

fn tensor(state: &PthTensors, name: &str) -> Result<Tensor> {
    let missing = || Error::invalid(format!("the file has no usable tensor `{name}`"));
    let shape = state.tensor_infos().get(name).ok_or_else(missing)?.layout.dims().to_vec();
    let elements = shape.iter().try_fold(1usize, |count, &length| count.checked_mul(length));
    if elements.is_none_or(|elements| elements > MAX_ELEMENTS) {
        return Err(missing());
    }
    let tensor = state.get(name).map_err(Error::invalid)?.ok_or_else(missing)?;
    let values = tensor.to_dtype(DType::F32).and_then(|tensor| tensor.flatten_all()?.to_vec1());
    Ok(Tensor { shape, values: values.map_err(Error::invalid)? })
}
