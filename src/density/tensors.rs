use std::collections::{BTreeMap, HashMap};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::{Error, Result};

/// All metadata is under one key, so that one seed gives one file, byte for byte.
const METADATA_KEY: &str = "sunsift";

/// An array of a model, in C order.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Tensor {
    pub fn list(values: impl IntoIterator<Item = f32>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        Self { shape: vec![values.len()], values }
    }
}

/// Everything that a density has learnt, by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tensors(BTreeMap<String, Tensor>);

impl Tensors {
    pub fn insert(&mut self, name: impl Into<String>, tensor: Tensor) {
        self.0.insert(name.into(), tensor);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Tensor)> {
        self.0.iter()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Adds `others`, with `prefix` before each name.
    pub fn nest(&mut self, prefix: &str, others: Self) {
        self.0
            .extend(others.0.into_iter().map(|(name, tensor)| (format!("{prefix}{name}"), tensor)));
    }

    /// What [`Self::nest`] added.
    pub fn nested(&self, prefix: &str) -> Self {
        let inside = self.iter().filter_map(|(name, tensor)| {
            Some((name.strip_prefix(prefix)?.to_owned(), tensor.clone()))
        });
        Self(inside.collect())
    }

    /// As safetensors, with a description.
    pub fn to_bytes(&self, description: String) -> Result<Vec<u8>> {
        let bug = |cause: SafeTensorError| Error::Bug(cause.to_string());
        let mut views = Vec::new();
        for (name, Tensor { shape, values }) in self.iter() {
            let view = TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values));
            views.push((name, view.map_err(bug)?));
        }
        let metadata = HashMap::from([(METADATA_KEY.to_owned(), description)]);
        safetensors::serialize(views, Some(metadata)).map_err(bug)
    }

    /// What [`Self::to_bytes`] was given.
    pub fn from_bytes(bytes: &[u8]) -> Result<(Self, String), String> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|cause| cause.to_string())?;
        let description = header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
        let (mut tensors, description) =
            (Self::default(), description.ok_or("it has no description")?);
        for (name, view) in
            SafeTensors::deserialize(bytes).map_err(|cause| cause.to_string())?.iter()
        {
            if view.dtype() != Dtype::F32 {
                return Err(format!("`{name}` is not float32"));
            }
            let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
            tensors.insert(name, Tensor { shape: view.shape().to_vec(), values: values.collect() });
        }
        Ok((tensors, description.clone()))
    }

    pub fn any_shape(&self, name: &str) -> Result<&Tensor> {
        match self.0.get(name) {
            None => Err(Error::invalid(format!("the model lacks `{name}`"))),
            Some(tensor) if tensor.values.iter().all(|value| value.is_finite()) => Ok(tensor),
            Some(_) => Err(Error::invalid(format!("the model's `{name}` holds NaN or infinity"))),
        }
    }

    pub fn get(&self, name: &str, shape: &[usize]) -> Result<&[f32]> {
        let tensor = self.any_shape(name)?;
        if tensor.shape != shape {
            let found = &tensor.shape;
            return Err(Error::invalid(format!(
                "the model's `{name}` is {found:?}, not {shape:?}"
            )));
        }
        Ok(&tensor.values)
    }
}
