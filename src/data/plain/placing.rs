//! Where and when a plain array's pixels are, from its header or from the lists beside it.

use crate::data::coordinates::grid::{Grid, System};
use crate::data::coordinates::header_axis::HeaderAxis;
use crate::data::coordinates::{even_step, grid_cards};
use crate::data::formats::Variable;
use crate::data::input::Input;
use crate::data::{Axis, Sky, Times, wavelength_list};

pub struct Placing<'a> {
    pub file: &'a Input,
    pub variable: &'a Variable,
    pub axes: &'a [Option<Axis>],
}

impl<'a> Placing<'a> {
    pub fn axis(&self, axis: Axis) -> Option<HeaderAxis<'a>> {
        let place = self.axes.iter().position(|&name| name == Some(axis))?;
        Some(HeaderAxis {
            header: &self.variable.header,
            tables: &self.file.tables,
            number: self.axes.len() - place,
            length: self.variable.array.shape()[place],
        })
    }

    /// The list that an HDF5 file attaches to an axis.
    pub fn scale(&self, axis: Axis) -> Option<&'a Variable> {
        let axis = self.axis(axis).filter(|_| !self.file.format.is_fits())?;
        let scale = self.file.variable(axis.header.text(&format!("CNAME{}", axis.number))?);
        scale.filter(|scale| scale.array.shape() == [axis.length])
    }

    pub fn sky(&self) -> Option<Sky> {
        let (header, axes) =
            (&self.variable.header, [self.axis(Axis::X)?.number, self.axis(Axis::Y)?.number]);
        let drifts = |t: &HeaderAxis| axes.iter().any(|&it| header.coupling(it, t.number) != 0.0);
        match self.axis(Axis::T).filter(drifts) {
            Some(time) => {
                let grid = grid_cards::along(header, axes, time.number)?;
                Sky::of_frames(&Vec::from_iter((0..time.length).map(|t| Some(grid(t)))))
            }
            None => grid_cards::read(header, axes).or_else(|| self.listed_grid()).map(Sky::from),
        }
    }

    /// From even scales in arcseconds.
    fn listed_grid(&self) -> Option<Grid> {
        let [x, y] = [Axis::X, Axis::Y].map(|axis| {
            let (scale, HeaderAxis { header, number, .. }) = (self.scale(axis)?, self.axis(axis)?);
            let unit = scale.header.text("BUNIT").and_then(grid_cards::arcsec_per);
            let values = wavelength_list::numbers(scale).ok().filter(|_| unit == Some(1.0))?;
            Some((values[0], even_step(&values)?, grid_cards::coordinate(header, number)))
        });
        let (x, y) = (x?, y?);
        let is_solar = [x.2, y.2] == [0, 1].map(|i| Some((System::Helioprojective, i)));
        let grid = Grid::rolled([0.0; 2], [x.0, y.0], [x.1, y.1], 0.0)?;
        Some(if is_solar { grid } else { grid.in_system(System::Field) })
    }

    pub fn times(&self) -> Option<Times> {
        let Some(axis) = self.axis(Axis::T) else { return Times::of_one(&self.variable.header) };
        let listed = || {
            let is_its = |list: &&Variable| length_of_times(list) == Some(axis.length);
            let list = self.scale(Axis::T).or(self.file.variables.iter().find(is_its))?;
            Times::from_list(wavelength_list::numbers(list).ok()?, list.header.text("BUNIT")?)
        };
        let by_header = Times::from_axis(axis, self.axis(Axis::X));
        let of_one = || Times::of_one(axis.header).filter(|_| axis.length == 1);
        by_header.filter(|_| self.file.format.is_fits()).or_else(listed).or_else(of_one)
    }
}

/// Of an array that is a list, and is named as times are.
pub fn length_of_times(variable: &Variable) -> Option<usize> {
    let name = variable.short_name().to_ascii_lowercase();
    let [length] = variable.long_axes()[..] else { return None };
    (name.starts_with("time") || ["t", "utc"].contains(&name.as_str())).then_some(length)
}
