//! The choice among a spectrograph's windows, and their joining along the wavelength axis.

use std::ops::Range;

use crate::data::formats::Variable;
use crate::data::input::Input;
use crate::data::{Axis, Doubt, OpenOptions, WavelengthRange, Wavelengths};
use crate::look::counted;
use crate::{Error, Remedy, Result};

#[derive(Clone, Debug)]
pub struct Window {
    pub name: String,
    /// As the instrument counts its windows.
    pub number: usize,
    /// In Å. A channel of a series has none.
    pub wavelengths: Vec<f64>,
    /// Its span, or a channel's number of frames.
    pub about: String,
}

/// The part of a read that falls in one of the joined windows.
pub(super) struct Part {
    pub window: usize,
    pub in_window: Range<usize>,
    pub in_read: Range<usize>,
}

impl Window {
    fn span(&self) -> (f64, f64) {
        Wavelengths::angstrom(self.wavelengths.clone()).span()
    }

    /// The name that chooses these windows.
    pub fn joined_name<'a>(windows: impl IntoIterator<Item = &'a Self>) -> String {
        windows.into_iter().map(|window| window.name.as_str()).collect::<Vec<_>>().join(" + ")
    }

    /// The places in `windows` of names or numbers that are joined by `+` or commas. Case and spaces
    /// don't matter, and a part of a name will do if no other has it.
    pub fn named(windows: &[Self], names: &str) -> Result<Vec<usize>> {
        let plain = |name: &str| name.to_lowercase().replace([' ', '_'], "");
        let find = |name: &str| {
            let only = |matches: &dyn Fn(&Self) -> bool| {
                let mut found = (0..windows.len()).filter(|&index| matches(&windows[index]));
                found.next().filter(|_| found.next().is_none())
            };
            only(&|window| plain(&window.name) == plain(name))
                .or_else(|| only(&|window| name.trim().parse() == Ok(window.number)))
                .or_else(|| only(&|window| plain(&window.name).contains(&plain(name))))
                .ok_or_else(|| ask(&format!("`{}` does not name one window", name.trim()), windows))
        };
        names.split(['+', ',']).map(find).collect()
    }

    /// Its array, with this many axes, in one of the observation's files.
    pub(super) fn array_in<'a>(&self, file: &'a Input, axes: usize) -> Result<&'a Variable> {
        let is_it = |it: &&Variable| it.number == self.number && it.array.shape().len() == axes;
        let lack = || Error::file(&file.path, format!("it lacks the window `{}`.", self.name));
        file.variables.iter().find(is_it).ok_or_else(lack)
    }

    /// Makes the name fit to be typed, and unlike those of `earlier` windows.
    pub(super) fn new(name: &str, number: usize, wavelengths: Vec<f64>, earlier: &[Self]) -> Self {
        let mut name = name.replace(['+', ','], " ").trim().to_owned();
        if name.is_empty() || earlier.iter().any(|window| window.name == name) {
            name = format!("{name} #{number}").trim().to_owned();
        }
        let (low, high) = Wavelengths::angstrom(wavelengths.clone()).span();
        Self { name, number, wavelengths, about: format!("{low:.2} to {high:.2} Å") }
    }
}

/// The windows that the options ask for, by rising wavelength.
pub(super) fn choose(windows: &[Window], options: &OpenOptions) -> Result<Vec<Window>> {
    let all = 0..windows.len();
    let mut places = match &options.variable {
        _ if windows.is_empty() => return Err(Error::invalid("it holds no image or cube.")),
        Some(names) => Window::named(windows, names)?,
        None if windows.len() == 1 => vec![0],
        None if options.ranges.is_empty() => {
            return Err(ask(&format!("it has {} spectral windows", windows.len()), windows));
        }
        None => {
            let touches = |range: &WavelengthRange, index: usize| {
                windows[index].wavelengths.iter().any(|&wavelength| range.contains(wavelength))
            };
            let is_missed = |range: &&WavelengthRange| !all.clone().any(|i| touches(range, i));
            if let Some(range) = options.ranges.iter().find(is_missed) {
                return Err(ask(&format!("no window has a wavelength in {range}"), windows));
            }
            all.filter(|&index| options.ranges.iter().any(|range| touches(range, index))).collect()
        }
    };
    places.sort_by(|&a, &b| windows[a].span().0.total_cmp(&windows[b].span().0).then(a.cmp(&b)));
    places.dedup();
    Ok(places.into_iter().map(|place| windows[place].clone()).collect())
}

fn ask(problem: &str, windows: &[Window]) -> Error {
    let describe = |window: &Window| format!("`{}` ({})", window.name, window.about);
    let listing = windows.iter().map(describe).collect::<Vec<_>>().join(", ");
    Error::invalid(format!("{problem}.")).with(Remedy::ChooseWindow(listing))
}

pub(super) fn joined_wavelengths(windows: &[Window]) -> Wavelengths {
    Wavelengths::angstrom(windows.iter().flat_map(|window| window.wavelengths.clone()).collect())
}

/// Splits a range of the joined axis among the windows.
pub(super) fn parts(windows: &[Window], wanted: &Range<usize>) -> Vec<Part> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (window, Window { wavelengths, .. }) in windows.iter().enumerate() {
        let (low, high) = (wanted.start.max(start), wanted.end.min(start + wavelengths.len()));
        if low < high {
            let in_read = low - wanted.start..high - wanted.start;
            parts.push(Part { window, in_window: low - start..high - start, in_read });
        }
        start += wavelengths.len();
    }
    parts
}

/// The part of a range that a window has, whose own pixels lie `shift` further on along an axis of
/// this length: in the window, and in the read.
pub(super) fn overlap(wanted: &Range<usize>, shift: isize, length: usize) -> [Range<usize>; 2] {
    let [start, end] =
        [wanted.start, wanted.end].map(|index| index.saturating_add_signed(shift).min(length));
    let first = start.wrapping_add_signed(shift.wrapping_neg()).wrapping_sub(wanted.start);
    [start..end, if start < end { first..first + end - start } else { 0..0 }]
}

/// What to say where windows that see different places are joined.
pub(super) fn shift_note(shifts: impl Iterator<Item = isize>) -> Option<String> {
    let largest = shifts.map(isize::unsigned_abs).max().filter(|&pixels| pixels > 0)?;
    Some(format!(
        "The windows see different places, so they are shifted onto the first, by up to {}.",
        counted(largest, "pixel")
    ))
}

/// Whether the user wants the exposures of a slit that stood still as the columns of one map.
pub(super) fn is_time_along_x(options: &OpenOptions, has_repeats: bool) -> bool {
    let names = |axis| options.axes.as_ref().is_some_and(|given| given.axes().contains(&axis));
    names(Axis::X) && (has_repeats || !names(Axis::T))
}

pub(super) fn stare_doubt() -> Doubt {
    let remedy =
        Remedy::TakeAxisAs { meaning: "one map with time along x", order: "x,y,wav".to_owned() };
    Doubt::new("The slit stood still, so each exposure is a frame.", remedy)
}
