//! What netCDF's conventions say in a data set's attributes: how it is packed, and its dimensions.

use std::collections::HashMap;

use hdf5_reader::{Attribute, Dataset, Datatype};

use crate::data::formats::fits::Card;

/// How stored numbers become values.
pub struct Packing {
    scale: f64,
    offset: f64,
    missing: Vec<f64>,
    valid: [f64; 2],
    /// Added to a negative number, where a signed type holds unsigned ones.
    wrap: f64,
}

impl Packing {
    /// netCDF fills what was never written with a default for each type.
    pub fn of(dataset: &Dataset, is_netcdf: bool) -> Self {
        let (mut default_fill, mut wrap) = (Some(f64::from(9.969_21e36_f32)), 0.0);
        if let Datatype::FixedPoint { size, signed, .. } = *dataset.dtype() {
            let count = 256f64.powi(size.into());
            let fill = if signed { 1.0 - count / 2.0 } else { count - 1.0 };
            default_fill = (is_netcdf && size > 1).then_some(fill);
            if text(dataset, "_Unsigned").is_some_and(|flag| flag.eq_ignore_ascii_case("true")) {
                wrap = count;
            }
        }
        let is_single = matches!(dataset.dtype(), Datatype::FloatingPoint { size: 4, .. });
        let as_stored = |number: f64| match number {
            _ if is_single => f64::from(number as f32),
            ..0.0 => number + wrap,
            _ => number,
        };
        let stored = |name| Vec::from_iter(numbers(dataset, name).into_iter().map(as_stored));
        let mut missing = stored("_FillValue");
        missing.extend(default_fill.filter(|_| missing.is_empty()).map(as_stored));
        missing.extend(stored("missing_value"));
        let first = |name| numbers(dataset, name).first().copied();
        let (scale, offset) =
            (first("scale_factor").unwrap_or(1.0), first("add_offset").unwrap_or(0.0));
        let range = numbers(dataset, "valid_range");
        let mut valid = [
            first("valid_min").or(range.first().copied()).unwrap_or(f64::NEG_INFINITY),
            first("valid_max").or(range.get(1).copied()).unwrap_or(f64::INFINITY),
        ];
        if has_unpacked_bounds(dataset) {
            valid = valid.map(|bound| ((bound - offset) / scale).round());
            valid.sort_by(f64::total_cmp);
        } else {
            valid = valid.map(as_stored);
        }
        Self { scale, offset, missing, valid, wrap }
    }

    pub fn value(&self, stored: f64) -> f64 {
        let stored = if stored < 0.0 { stored + self.wrap } else { stored };
        let is_missing =
            self.missing.contains(&stored) || stored < self.valid[0] || stored > self.valid[1];
        if is_missing { f64::NAN } else { stored * self.scale + self.offset }
    }
}

/// Bounds should be of the stored type. Floats beside stored integers bound the unpacked values.
fn has_unpacked_bounds(dataset: &Dataset) -> bool {
    let is_float = |name: &str| {
        dataset
            .attribute(name)
            .is_ok_and(|it| matches!(it.datatype, Datatype::FloatingPoint { .. }))
    };
    matches!(dataset.dtype(), Datatype::FixedPoint { .. })
        && ["valid_min", "valid_max", "valid_range"].into_iter().any(is_float)
}

/// The unit as BUNIT, and each dimension as FITS would have it: its name as CTYPE and, if it has a
/// scale, that data set's path as CNAME and its unit as CUNIT. `all` are the file's, by address.
pub fn cards(dataset: &Dataset, all: &HashMap<u64, &(String, Dataset)>) -> Vec<Card> {
    let mut cards = Vec::from_iter(unit(dataset).map(|unit| Card::new("BUNIT", &unit)));
    let labels = dataset.attribute("DIMENSION_LABELS").and_then(|labels| labels.read_strings());
    let (labels, count) = (labels.unwrap_or_default(), dataset.ndim());
    let scales = dataset.attribute("DIMENSION_LIST").map(|list| list.raw_data).unwrap_or_default();
    let mut scales = scales.chunks_exact(dataset.vlen_reference_size());
    for index in 0..count {
        let scale = scales.next().and_then(|reference| {
            let addresses = dataset.resolve_vlen_reference_bytes(reference, 8).ok()?;
            all.get(&u64::from_le_bytes(*addresses.first_chunk()?))
        });
        let label = labels.get(index).map(String::as_str).filter(|label| !label.is_empty());
        let name = label.or(scale.map(|(_, scale)| scale.name()));
        let scale_unit = scale.and_then(|(_, scale)| unit(scale));
        let path = scale.map(|(path, _)| path.as_str());
        for (key, value) in [("CTYPE", name), ("CNAME", path), ("CUNIT", scale_unit.as_deref())] {
            cards.extend(value.map(|value| Card::new(&format!("{key}{}", count - index), value)));
        }
    }
    cards
}

/// Whether it only stands for a dimension, and holds no values.
pub fn is_bare_dimension(dataset: &Dataset) -> bool {
    text(dataset, "NAME").is_some_and(|name| name.starts_with("This is a netCDF dimension"))
}

pub fn text(dataset: &Dataset, name: &str) -> Option<String> {
    dataset.attribute(name).ok()?.read_string().ok()
}

fn unit(dataset: &Dataset) -> Option<String> {
    text(dataset, "units").or_else(|| text(dataset, "unit"))
}

fn numbers(dataset: &Dataset, name: &str) -> Vec<f64> {
    const MOST: usize = 16;
    let Ok(attribute) = dataset.attribute(name) else { return Vec::new() };
    let (Datatype::FixedPoint { size, .. } | Datatype::FloatingPoint { size, .. }) =
        attribute.datatype
    else {
        return Vec::new();
    };
    let one = |bytes: &[u8]| {
        Attribute { raw_data: bytes.to_vec(), ..attribute.clone() }.read_as_f64().ok()
    };
    let count = attribute.num_elements().map_or(0, |count| count as usize).min(MOST);
    attribute.raw_data.chunks_exact(usize::from(size).max(1)).take(count).filter_map(one).collect()
}
