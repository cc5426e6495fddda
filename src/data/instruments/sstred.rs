//! CRISP and CHROMIS cubes from the SSTRED pipeline, whose coordinates are in a table.

use std::sync::Arc;

use super::assembled::assemble;
use super::{Observation, padding};
use crate::data::coordinates::units::angstrom_per;
use crate::data::extent::read_region;
use crate::data::formats::fits::dates::parse_day;
use crate::data::formats::fits::{Header, Table};
use crate::data::guess_axes::{self, Names};
use crate::data::input::Input;
use crate::data::{Axis, Extent, Grid, OpenOptions, Sky, Times, Wavelengths};
use crate::{Error, Result, files};

pub fn recognise(file: &Input) -> Option<String> {
    let is_tabulated = |axis| file.primary.text(&format!("CTYPE{axis}")) == Some("HPLN-TAB");
    (file.variables.first()?.number == 0 && (1..=5).any(is_tabulated))
        .then(|| format!("SST {}", files::name(&file.path)))
}

pub fn read(file: &Input, options: &OpenOptions) -> Result<Observation> {
    let (header, array) = (&file.primary, Arc::clone(&file.variables[0].array));
    // The `_sp` twin has the same axes in another order.
    let axes = guess_axes::from_header(header, array.shape().len());
    if axes.iter().zip(array.shape()).any(|(axis, &length)| axis.is_none() && length > 1) {
        return Err(Error::invalid(
            "its CTYPE cards don't name every axis. Is the header damaged?",
        ));
    }
    let extent = Extent::of(&axes, array.shape());
    let coordinates = Coordinates { file, axes: &axes, extent };
    let unit = coordinates.key("CUNIT", Axis::Wav).and_then(|key| header.text(&key));
    let unit = unit.and_then(angstrom_per).unwrap_or(10.0);
    let wavelengths = coordinates.values(Axis::Wav)?.map(|table| {
        let values = (0..extent.wavelengths).map(|tuning| unit * table.at(0, tuning, [0, 0]));
        Wavelengths::angstrom(values.collect()).with_dispersion(options.dispersion)
    });
    // Each tuning has its own time, and a scan gets their mean.
    let times = coordinates.values(Axis::T)?.map(|table| {
        let total = |scan| {
            (0..extent.wavelengths).map(|tuning| table.at(scan, tuning, [0, 0])).sum::<f64>()
        };
        let seconds = (0..extent.frames).map(|scan| total(scan) / extent.wavelengths as f64);
        Times::of_frames(header.text("DATEREF").and_then(parse_day), seconds.collect())
    });
    let sky = coordinates.sky()?;
    let mut notes = vec![padding::NOTE.to_owned()];
    if file.variable("WCSDVARR").is_some() {
        notes.push("The cavity map is not applied to the wavelengths.".to_owned());
    }
    let cube = assemble("0", header, extent, Axis::Stokes, move |region, out| {
        let read = |region: &_| {
            Ok(read_region(&*array, &axes, region)?.index_axis_move(ndarray::Axis(0), 0))
        };
        padding::fill_without(read, extent, region, out)
    });
    Ok(Observation { wavelengths, sky, times, notes, ..cube })
}

struct Coordinates<'a> {
    file: &'a Input,
    axes: &'a Names,
    extent: Extent,
}

/// One coordinate by scan, tuning and corner of the field.
struct Tabulated {
    values: Vec<f64>,
    first: usize,
    /// Along x, y, tuning and scan; 0 where the table has no such axis.
    strides: [usize; 4],
}

impl Tabulated {
    fn at(&self, scan: usize, tuning: usize, [x, y]: [usize; 2]) -> f64 {
        let offset: usize = [x, y, tuning, scan].iter().zip(self.strides).map(|(i, n)| i * n).sum();
        self.values[self.first + offset]
    }
}

impl Coordinates<'_> {
    fn header(&self) -> &Header {
        &self.file.primary
    }

    /// A FITS key with that axis's number.
    fn key(&self, name: &str, axis: Axis) -> Option<String> {
        let place = self.axes.iter().position(|&name| name == Some(axis))?;
        Some(format!("{name}{}", self.axes.len() - place))
    }

    fn text(&self, name: &str, axis: Axis, suffix: &str) -> Option<&str> {
        self.header().text(&(self.key(name, axis)? + suffix))
    }

    /// Its place among the coordinates of the table, from 0, if it is tabulated.
    fn place(&self, axis: Axis) -> Option<usize> {
        self.text("CTYPE", axis, "").filter(|kind| kind.ends_with("-TAB"))?;
        (self.header().number(&(self.key("PV", axis)? + "_3")).unwrap_or(1.0) as usize)
            .checked_sub(1)
    }

    fn values(&self, axis: Axis) -> Result<Option<Tabulated>> {
        let Some(first) = self.place(axis) else {
            // An axis of length 1 is not tabulated, and its value is CRVAL.
            let value = self.key("CRVAL", axis).and_then(|key| self.header().number(&key));
            return Ok(value.map(|value| Tabulated {
                values: vec![value],
                first: 0,
                strides: [0; 4],
            }));
        };
        let broken = || {
            Error::invalid(
                "its table of coordinates is missing or doesn't fit the cube. Copy it again.",
            )
        };
        let is_named = |table: &&Table| table.header.text("EXTNAME") == self.text("PS", axis, "_0");
        let table = self.file.tables.iter().find(is_named).ok_or_else(broken)?;
        let column = self.text("PS", axis, "_1").ok_or_else(broken)?;
        let (lengths, values) = table.first_cell(column)?;
        let Extent { wavelengths, frames, .. } = self.extent;
        let mut strides = [0; 4];
        let along = [(Axis::X, 2), (Axis::Y, 2), (Axis::Wav, wavelengths), (Axis::T, frames)];
        for (stride, (other, needed)) in strides.iter_mut().zip(along) {
            let place = self.place(other).filter(|_| self.text("PS", other, "_1") == Some(column));
            match place.and_then(|place| Some((place, *lengths.get(place.checked_add(1)?)?))) {
                None | Some((_, 1)) => {}
                Some((place, length)) if length == needed => {
                    *stride = lengths[..=place].iter().product()
                }
                Some(_) => return Err(broken()),
            }
        }
        let last: usize = strides.iter().zip(along).map(|(stride, (_, n))| stride * (n - 1)).sum();
        if first >= lengths[0] || first + last >= values.len() {
            return Err(broken());
        }
        Ok(Some(Tabulated { values, first, strides }))
    }

    /// From the corners of each scan's first image. CDELT is only a placeholder.
    fn sky(&self) -> Result<Option<Sky>> {
        let Some((x, y)) = self.values(Axis::X)?.zip(self.values(Axis::Y)?) else {
            return Ok(None);
        };
        let Extent { frames, height, width, .. } = self.extent;
        let grid = |scan: usize| {
            let slopes = |table: &Tabulated| {
                [([1, 0], width), ([0, 1], height)].map(|(corner, length)| {
                    (table.at(scan, 0, corner) - table.at(scan, 0, [0, 0])) / (length as f64 - 1.0)
                })
            };
            let origin = [&x, &y].map(|table| table.at(scan, 0, [0, 0]));
            Grid::through([0.0; 2], origin, [slopes(&x), slopes(&y)])
        };
        Ok(Sky::of_frames(&Vec::from_iter((0..frames).map(grid))))
    }
}
