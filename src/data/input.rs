//! A file and what it holds.

use std::path::{Path, PathBuf};

use super::formats::fits::{self, Header, Keep, Table};
use super::formats::{Format, Variable};
use crate::Result;

pub struct Input {
    pub path: PathBuf,
    pub format: Format,
    /// Empty for formats that have none.
    pub primary: Header,
    pub variables: Vec<Variable>,
    pub tables: Vec<Table>,
}

impl Input {
    pub fn open(path: &Path, format: Format, keep: Keep) -> Result<Self> {
        let fits::Contents { primary, images, tables } = match format {
            Format::Fits | Format::GzippedFits => fits::contents(path, format, keep)?,
            _ => fits::Contents { images: format.variables(path)?, ..Default::default() },
        };
        Ok(Self { path: path.to_owned(), format, primary, variables: images, tables })
    }

    /// The first of the arrays with the most axes, if they are images or cubes.
    pub fn largest(&self) -> Option<&Variable> {
        let largest = self.variables.iter().rev().max_by_key(|array| array.long_axes().len());
        largest.filter(|array| array.long_axes().len() >= 2)
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }
}
