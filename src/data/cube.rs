use std::ops::Range;
use std::path::{Path, PathBuf};

use ndarray::{Array2, Array5};

use super::extent::read_box;
use super::formats::fits::Header;
use super::formats::{Format, Variable};
use super::{
    Axis, AxisOrder, Doubt, Extent, OpenOptions, Pixel, Region, Sky, Surface, Times, Wavelengths,
};
use crate::{Error, Result};

/// An observation as (time, channel or Stokes, wavelength, y, x), whatever its order in the file.
pub struct Cube {
    /// The file or folder to name in messages.
    pub path: PathBuf,
    /// Every file that it is read from, as [`super::open`] takes them.
    pub files: Vec<PathBuf>,
    pub options: OpenOptions,
    pub format: Format,
    pub variable: Variable,
    /// A name for each stored axis. One of length 1 may have none.
    pub axes: Vec<Option<Axis>>,
    pub wavelengths: Wavelengths,
    pub sky: Option<Sky>,
    pub times: Option<Times>,
    /// Of the values, such as `DN/s`.
    pub unit: Option<String>,
    /// Empty where the channels have no names.
    pub channel_names: Vec<String>,
    /// What was corrected or set aside in opening it.
    pub notes: Vec<String>,
    pub doubts: Vec<Doubt>,
}

impl Cube {
    pub fn extent(&self) -> Extent {
        Extent::of(&self.axes, self.variable.array.shape())
    }

    /// The stored axes with their lengths, slowest first.
    pub fn named_axes(&self) -> impl Iterator<Item = (Axis, usize)> {
        let axes = self.axes.iter().zip(self.variable.array.shape());
        axes.filter_map(|(axis, &length)| Some(((*axis)?, length)))
    }

    /// The same as text, such as `y 342 × wav 30 × x 254`.
    pub fn axes_text(&self) -> String {
        let axes = self.named_axes().map(|(axis, length)| format!("{} {length}", axis.name()));
        axes.collect::<Vec<_>>().join(" × ")
    }

    pub fn has_stokes(&self) -> bool {
        self.axes.contains(&Some(Axis::Stokes))
    }

    pub fn channel_name(&self, channel: usize) -> String {
        match ["I", "Q", "U", "V"].get(channel) {
            Some(&parameter) if self.has_stokes() => parameter.to_owned(),
            _ => self.channel_names.get(channel).cloned().unwrap_or_else(|| channel.to_string()),
        }
    }

    /// By its name, the first word of that, or its index.
    pub fn find_channel(&self, wanted: &str) -> Result<usize> {
        let all = 0..self.extent().channels;
        let names: Vec<_> = all.clone().map(|channel| self.channel_name(channel)).collect();
        let by_name = names.iter().position(|name| {
            name.eq_ignore_ascii_case(wanted) || name.split(' ').next() == Some(wanted)
        });
        by_name.or(wanted.parse().ok().filter(|index| all.contains(index))).ok_or_else(|| {
            Error::invalid(format!("it has no channel `{wanted}`, but {}.", names.join(", ")))
        })
    }

    /// The time of each frame on a plot's axis, and that axis's unit.
    pub fn time_axis(&self) -> (Vec<f64>, &'static str) {
        let Some(seconds) = self.times.as_ref().map(|times| &times.frame_seconds) else {
            return ((0..self.extent().frames).map(|t| t as f64).collect(), "frame");
        };
        let (per_unit, unit) = if seconds[seconds.len() - 1] - seconds[0] > 300.0 {
            (60.0, "min")
        } else {
            (1.0, "s")
        };
        (seconds.iter().map(|at| (at - seconds[0]) / per_unit).collect(), unit)
    }

    /// When a pixel was observed.
    pub fn utc(&self, pixel: Pixel) -> Option<jiff::Timestamp> {
        self.times.as_ref()?.utc(pixel)
    }

    /// When a frame began.
    pub fn frame_utc(&self, t: usize) -> Option<jiff::Timestamp> {
        self.times.as_ref()?.frame_utc(t)
    }

    /// When the first frame began, which a header may say though the others have no times.
    pub fn start(&self) -> Option<jiff::Timestamp> {
        self.frame_utc(0).or_else(|| self.header().start())
    }

    /// Options that open the same array with the same axes, whatever a later version would guess.
    pub fn resolved_options(&self) -> OpenOptions {
        let long_axes = self.named_axes().filter(|&(_, length)| length > 1).map(|(axis, _)| axis);
        let (variable, axes) =
            (Some(self.variable.name.clone()), AxisOrder::new(long_axes.collect()).ok());
        // A list of wavelengths in a file of its own must be found from any working folder.
        let wavelengths = self.options.wavelengths.as_ref().map(|source| {
            let file = dunce::canonicalize(Path::new(source)).ok().filter(|path| path.is_file());
            file.map_or(source.clone(), |path| path.to_string_lossy().into_owned())
        });
        OpenOptions { variable, axes, wavelengths, ranges: Vec::new(), ..self.options.clone() }
    }

    pub fn header(&self) -> &Header {
        &self.variable.header
    }

    pub fn surface(&self) -> Option<Surface<'_>> {
        Some(Surface::new(self.sky.as_ref()?, self.header()))
    }

    /// Whether its columns are the exposures of a slit.
    pub fn has_slit(&self) -> bool {
        self.extent().width == 1
            || self.times.as_ref().is_some_and(|it| it.column_seconds.is_some())
    }

    pub fn instrument(&self) -> Option<&str> {
        let header = &self.variable.header;
        header.text("INSTRUME").or(header.text("TELESCOP"))
    }

    /// With its telescope, since IRIS calls its spectrograph just SPEC.
    pub fn instrument_title(&self) -> Option<String> {
        let instrument = self.instrument()?;
        let telescope = self.header().text("TELESCOP").filter(|&name| name != instrument);
        Some(Vec::from_iter(telescope.into_iter().chain([instrument])).join(" "))
    }

    /// All of one frame.
    pub fn frame(&self, t: usize) -> Region {
        let Extent { channels, wavelengths, height, width, .. } = self.extent();
        Region { t, channels: 0..channels, wavelengths: 0..wavelengths, y: 0..height, x: 0..width }
    }

    /// Indexed as (1, channel, wavelength, y, x), and laid out in the file's order.
    pub fn read(&self, region: &Region) -> Result<Array5<f32>> {
        let Region { t, channels, wavelengths, y, x } = region.clone();
        self.read_box(&[t..t + 1, channels, wavelengths, y, x])
    }

    /// Ranges of (time, channel, wavelength, y, x), laid out in the file's order.
    pub fn read_box(&self, ranges: &[Range<usize>; 5]) -> Result<Array5<f32>> {
        let mut values = read_box(&*self.variable.array, &self.axes, ranges)?;
        if let Some(fill) = self.options.fill {
            values.mapv_inplace(|value| if value == fill { f32::NAN } else { value });
        }
        Ok(values)
    }

    /// One image, as (y, x).
    pub fn plane(&self, t: usize, channel: usize, wavelength: usize) -> Result<Array2<f32>> {
        let (channels, wavelengths) = (channel..channel + 1, wavelength..wavelength + 1);
        let values = self.read(&Region { channels, wavelengths, ..self.frame(t) })?;
        Ok(values.slice(ndarray::s![0, 0, 0, .., ..]).as_standard_layout().into_owned())
    }

    /// Everything at one pixel, as (channel, wavelength).
    pub fn spectra(&self, Pixel { t, y, x }: Pixel) -> Result<Array2<f32>> {
        let values = self.read(&Region { y: y..y + 1, x: x..x + 1, ..self.frame(t) })?;
        Ok(values.slice(ndarray::s![0, .., .., 0, 0]).as_standard_layout().into_owned())
    }

    /// The axes t, y and x, as 0, 1 and 2, from the one that changes fastest in the file.
    pub fn pixel_axes_fastest_first(&self) -> [usize; 3] {
        let is_fortran = self.variable.array.is_fortran_order();
        let mut axes = [2, 1, 0];
        axes.sort_by_key(|&axis| {
            let name = [Axis::T, Axis::Y, Axis::X][axis];
            let stored = self.named_axes().position(|(stored, n)| stored == name && n > 1);
            stored.map_or(usize::MAX, |at| if is_fortran { at } else { self.axes.len() - at })
        });
        axes
    }
}
