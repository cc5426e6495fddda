//! A function's arguments by name, so that each error can give the name.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use clap::ValueEnum;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sunsift::FitSettings;
use sunsift::density::{MAX_EPOCHS, MAX_MEMBERS};

/// One that is `None` counts as left out.
#[derive(FromPyObject)]
pub struct Keywords<'py>(Bound<'py, PyDict>);

pub fn refusal(name: &str, cause: impl Display) -> PyErr {
    PyValueError::new_err(format!("{name}: {cause}"))
}

impl<'py> Keywords<'py> {
    pub fn any(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(self.0.get_item(name)?.filter(|value| !value.is_none()))
    }

    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let named =
            |cause: PyErr| PyTypeError::new_err(format!("{name}: {}", cause.value(self.0.py())));
        let extract =
            |value: Bound<'py, PyAny>| value.extract::<T>().map_err(|cause| named(cause.into()));
        self.any(name)?.map(extract).transpose()
    }

    /// From its text, as the command would read it.
    pub fn read<T, E: Display>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> PyResult<Option<T>> {
        let read =
            |value: Bound<PyAny>| parse(&value.to_string()).map_err(|cause| refusal(name, cause));
        self.any(name)?.map(read).transpose()
    }

    pub fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> PyResult<Option<T>> {
        self.read(name, str::parse)
    }

    pub fn within<T>(&self, name: &str, limits: RangeInclusive<T>) -> PyResult<Option<T>>
    where
        T: FromStr + PartialOrd + std::fmt::Debug,
    {
        self.read(name, |text| {
            let number = text.parse().ok().filter(|number| limits.contains(number));
            number.ok_or_else(|| {
                format!("give {:?} to {:?}, not {text}", limits.start(), limits.end())
            })
        })
    }

    pub fn choice<T: ValueEnum>(&self, name: &str) -> PyResult<Option<T>> {
        self.read(name, choice)
    }

    pub fn is_set(&self, name: &str) -> PyResult<bool> {
        Ok(self.get(name)?.unwrap_or_default())
    }

    pub fn seed(&self) -> PyResult<Option<u64>> {
        self.within("seed", 0..=u64::MAX)
    }

    pub fn fit_settings(&self) -> PyResult<FitSettings> {
        Ok(FitSettings {
            method: self.choice("method")?.unwrap_or_default(),
            preset: self.choice("preset")?.unwrap_or_default(),
            epochs: self.within("epochs", 1..=MAX_EPOCHS)?,
            members: self.within("members", 1..=MAX_MEMBERS)?,
            seed: self.seed()?.unwrap_or_default(),
        })
    }
}

pub fn choice<T: ValueEnum>(text: &str) -> Result<T, String> {
    let name = |value: &T| value.to_possible_value().map(|it| it.get_name().to_owned());
    T::from_str(text, true).map_err(|_| none_of(T::value_variants().iter().filter_map(name), text))
}

/// The same for a type that the command line doesn't know.
pub fn one_of<T: Copy>(all: &[T], name: fn(T) -> &'static str, text: &str) -> Result<T, String> {
    let found = all.iter().copied().find(|&one| name(one).eq_ignore_ascii_case(text));
    found.ok_or_else(|| none_of(all.iter().map(|&one| name(one).to_owned()), text))
}

fn none_of(names: impl Iterator<Item = String>, text: &str) -> String {
    format!("give one of '{}', not '{text}'", Vec::from_iter(names).join("', '"))
}
