use std::collections::BTreeMap;

use crate::{Error, Result};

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
