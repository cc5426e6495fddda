//! The choice among a file's arrays.

use crate::data::formats::Variable;
use crate::data::shape_text;
use crate::{Error, Remedy, Result};

/// By its name, in whatever case if need be, or by its number.
pub fn named<'a>(variables: &'a [Variable], name: &str) -> Option<&'a Variable> {
    let find = |matches: &dyn Fn(&Variable) -> bool| variables.iter().find(|v| matches(v));
    find(&|variable| variable.name == name)
        .or_else(|| find(&|variable| variable.name.eq_ignore_ascii_case(name)))
        .or_else(|| find(&|variable| name.parse() == Ok(variable.number)))
}

/// The one that is named, or else the one that is plainly the cube.
pub fn choose<'a>(variables: &'a [Variable], name: Option<&str>) -> Result<&'a Variable> {
    if let Some(name) = name {
        let missing = || format!("it has no array `{name}`. It holds {}.", listing(variables));
        return named(variables, name).ok_or_else(|| Error::invalid(missing()));
    }
    let most = variables.iter().map(|variable| variable.long_axes().len()).max().unwrap_or(0);
    if most < 2 {
        return Err(Error::invalid(format!(
            "it holds no image or cube. It has {}.",
            listing(variables)
        )));
    }
    let candidates: Vec<_> = variables.iter().filter(|v| v.long_axes().len() == most).collect();
    let is_main = |variable: &&&Variable| {
        let is_primary = variable.header.text("SIMPLE").is_some() && variable.number == 0;
        is_primary || ["data", "cube"].contains(&variable.name.to_ascii_lowercase().as_str())
    };
    match (&candidates[..], candidates.iter().find(is_main)) {
        ([only], _) | (_, Some(only)) => Ok(only),
        _ => Err(Error::invalid("it holds several arrays.")
            .with(Remedy::ChooseArray(listing(candidates.iter().copied())))),
    }
}

pub fn listing<'a>(variables: impl IntoIterator<Item = &'a Variable>) -> String {
    let describe = |variable: &Variable| match variable.array.shape() {
        [] => format!("`{}` (one number)", variable.name),
        shape => format!("`{}` ({})", variable.name, shape_text(shape)),
    };
    let described: Vec<_> = variables.into_iter().take(20).map(describe).collect();
    if described.is_empty() { "no array of numbers".to_owned() } else { described.join(", ") }
}
