//! One axis of a FITS image, and its values where a table holds them.

use crate::data::formats::fits::{Header, Table};

#[derive(Clone, Copy)]
pub struct HeaderAxis<'a> {
    pub header: &'a Header,
    /// Those of the same file.
    pub tables: &'a [Table],
    /// As FITS counts, from 1.
    pub number: usize,
    pub length: usize,
}

impl<'a> HeaderAxis<'a> {
    /// Of a file with no table of coordinates.
    pub fn new(header: &'a Header, number: usize, length: usize) -> Self {
        Self { header, tables: &[], number, length }
    }

    pub fn value(&self, key: &str) -> Option<f64> {
        self.header.number(&format!("{key}{}", self.number))
    }

    pub fn parameter(&self, m: usize) -> Option<f64> {
        self.header.number(&format!("PV{}_{m}", self.number))
    }

    pub fn unit(&self) -> Option<&'a str> {
        self.header.text(&format!("CUNIT{}", self.number))
    }

    /// The two parts of CTYPE: the quantity, and the code of its algorithm if it has one.
    pub fn kind(&self) -> (String, String) {
        let kind = self.header.axis_kind(self.number);
        let (quantity, code) = kind.split_once('-').unwrap_or((&kind, ""));
        (quantity.to_owned(), code.trim_start_matches('-').to_owned())
    }

    /// How far each pixel is from the reference, with this step.
    pub fn offsets(&self, step: f64) -> impl Iterator<Item = f64> + use<> {
        let reference = self.value("CRPIX").unwrap_or(0.0) - 1.0;
        (0..self.length).map(move |index| (index as f64 - reference) * step)
    }

    /// The values of an axis whose table is of this coordinate alone. As in the standard, it may
    /// reach half a step beyond the table, and no further.
    pub fn tabulated(&self) -> Option<Vec<f64>> {
        let name = |m: usize| self.header.text(&format!("PS{}_{m}", self.number));
        let table = self.tables.iter().find(|table| table.header.text("EXTNAME") == name(0))?;
        let (lengths, values) = table.first_cell(name(1)?).ok()?;
        let places = match name(2) {
            Some(column) => table.first_cell(column).ok()?.1,
            None => (1..=values.len()).map(|place| place as f64).collect(),
        };
        if !lengths.contains(&values.len()) || places.len() != values.len() || !places.is_sorted() {
            return None;
        } else if values.len() == 1 {
            return (self.length == 1).then_some(values);
        }
        let (first, step) = (self.value("CRVAL").unwrap_or(0.0), self.header.step(self.number));
        let at = |offset: f64| {
            let place = first + offset;
            let high = places.partition_point(|&other| other < place).clamp(1, places.len() - 1);
            let low = high - 1;
            let share = (place - places[low]) / (places[high] - places[low]);
            let value = values[low] + share * (values[high] - values[low]);
            (-0.5..=1.5).contains(&share).then_some(value)
        };
        self.offsets(step.unwrap_or(1.0)).map(at).collect()
    }
}
