//! DKIST level 1: each file holds the first axes of a data set, and says where it is on the others.
//! Sets of images through time alone are read as any other sequence is.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ndarray::s;

use super::Observation;
use super::assembled::assemble;
use super::windows::overlap;
use crate::data::coordinates::grid_cards;
use crate::data::coordinates::header_axis::HeaderAxis;
use crate::data::coordinates::times::seconds_between;
use crate::data::extent::read_region;
use crate::data::formats::Variable;
use crate::data::formats::fits::Header;
use crate::data::guess_axes::Names;
use crate::data::input::Input;
use crate::data::{Axis, Extent, Grid, OpenOptions, Region, Sky, Times, Wavelengths};
use crate::look::counted;
use crate::{Error, Result};

const MAX_AXES: usize = 8;
const MAX_INDEX: f64 = 1e6;

pub fn recognise(file: &Input) -> Option<String> {
    let piece = Piece::of(file)?;
    let text = |key| piece.header().text(key).unwrap_or_default();
    let tile = ["MINDEX1", "MINDEX2"].map(text).join(" ");
    Some(format!("DKIST {} {} {tile}", text("INSTRUME"), text("DSETID")).trim().to_owned())
}

/// One file, and its place in the data set.
struct Piece<'a> {
    variable: &'a Variable,
    axes: Names,
    /// Slowest first: there may be both maps and measurements within them.
    time: Vec<usize>,
    stokes: usize,
    tuning: usize,
    step: usize,
}

impl<'a> Piece<'a> {
    fn of(file: &'a Input) -> Option<Self> {
        let variable = file.variables.first()?;
        let (header, shape) = (&variable.header, variable.array.shape());
        let [inside, all] = ["DAAXES", "DNAXIS"].map(|key| header.number(key).map(|n| n as usize));
        let (inside, all) = (inside.filter(|&n| n <= shape.len())?, all?.min(MAX_AXES));
        let kind = |number: usize| header.text(&format!("DTYPE{number}")).unwrap_or_default();
        let is_slit = (1..=inside).filter(|&number| kind(number) == "SPATIAL").count() == 1;
        let mut axes: Names = vec![None; shape.len()];
        for number in 1..=inside {
            let is_latitude = matches!(grid_cards::coordinate(header, number), Some((_, 1)));
            let axis = match kind(number) {
                "SPECTRAL" => Axis::Wav,
                "SPATIAL" if is_slit || is_latitude || axes.contains(&Some(Axis::X)) => Axis::Y,
                "SPATIAL" => Axis::X,
                _ => return None,
            };
            axes[shape.len() - number] = Some(axis).filter(|axis| !axes.contains(&Some(*axis)));
        }
        let named = header.text("STOKES").and_then(|name| "IQUV".find(name));
        let stokes = named.unwrap_or(0);
        let mut piece = Self { variable, axes, time: Vec::new(), stokes, tuning: 0, step: 0 };
        for number in inside + 1..=all {
            let index = header.number(&format!("DINDEX{number}"));
            let index = index.filter(|index| (0.0..MAX_INDEX).contains(index))? as usize;
            match kind(number) {
                "TEMPORAL" => piece.time.insert(0, index),
                "STOKES" => piece.stokes = named.or(index.checked_sub(1).filter(|&it| it < 4))?,
                "SPECTRAL" if !piece.has(Axis::Wav) => piece.tuning = index,
                "SPATIAL" if is_slit => piece.step = index,
                _ => return None,
            }
        }
        let is_whole = piece.axes.iter().zip(shape).all(|(axis, &n)| axis.is_some() || n == 1);
        (is_whole && (1..=all).any(|number| kind(number) == "SPECTRAL")).then_some(piece)
    }

    fn header(&self) -> &'a Header {
        &self.variable.header
    }

    fn has(&self, axis: Axis) -> bool {
        self.axes.contains(&Some(axis))
    }

    fn fits_axis(&self, axis: Axis) -> Option<usize> {
        Some(self.axes.len() - self.axes.iter().position(|&name| name == Some(axis))?)
    }

    /// The header has three axes, so that even one slit or one tuning is placed on all of them.
    fn grid(&self) -> Option<Grid> {
        let y = self.fits_axis(Axis::Y)?;
        let is_x =
            |&axis: &usize| axis != y && grid_cards::coordinate(self.header(), axis).is_some();
        grid_cards::read(self.header(), [(1..=MAX_AXES).find(is_x)?, y])
    }

    fn wavelengths(&self, dispersion: Option<f64>) -> Option<Vec<f64>> {
        let count = Extent::of(&self.axes, self.variable.array.shape()).wavelengths;
        let of = |number| {
            Wavelengths::from_axis(HeaderAxis::new(self.header(), number, count), dispersion)
        };
        Some((1..=MAX_AXES).find_map(of)?.values)
    }
}

/// The distinct values, in order.
fn distinct<T: Ord>(values: impl Iterator<Item = T>) -> Vec<T> {
    Vec::from_iter(BTreeSet::from_iter(values))
}

pub fn read(files: &[Input], options: &OpenOptions) -> Result<Observation> {
    let pieces = Vec::from_iter(files.iter().filter_map(Piece::of));
    let (first, shape) = (&pieces[0], pieces[0].variable.array.shape());
    let is_odd = |it: &Piece| it.variable.array.shape() != shape || it.axes != first.axes;
    if let Some(odd) = pieces.iter().position(is_odd) {
        let cause = "it differs in size from the others of its data set. Leave it out.";
        return Err(Error::file(&files[odd].path, cause));
    }
    let [tunings, steps, stokes] =
        [|it: &Piece| it.tuning, |it: &Piece| it.step, |it: &Piece| it.stokes]
            .map(|index| distinct(pieces.iter().map(index)));
    let (times, own) = (distinct(pieces.iter().map(|it| &it.time)), Extent::of(&first.axes, shape));
    let (positions, channels) =
        (steps[steps.len() - 1] - steps[0] + 1, if stokes.len() > 1 { 4 } else { 1 });
    let places = times.len() * channels * tunings.len() * positions;
    if places > 64 * pieces.len() + 4096 {
        return Err(Error::invalid("these files are too few of their data set to make a map."));
    }
    let mut placed = BTreeMap::new();
    for piece in &pieces {
        let t = times.partition_point(|&other| *other < piece.time);
        let tuning = tunings.partition_point(|&other| other < piece.tuning);
        let place = [t, piece.step - steps[0], tuning, piece.stokes % channels];
        placed.entry(place).or_insert(piece);
    }
    let (wavelengths, width) = (own.wavelengths * tunings.len(), own.width * positions);
    let extent = Extent { frames: times.len(), channels, wavelengths, width, ..own };
    // The first file of each exposure of the slit, or of each frame.
    let exposure = |index: usize| {
        let [t, step] = [index / positions, index % positions];
        placed.range([t, step, 0, 0]..[t, step + 1, 0, 0]).next().map(|(_, piece)| piece)
    };
    let exposures = Vec::from_iter((0..times.len() * positions).map(exposure));
    let grids = Vec::from_iter(exposures.iter().map(|piece| (*piece)?.grid()));
    let start = pieces.iter().filter_map(|piece| piece.header().start()).min();
    let since =
        |piece: &Option<&&Piece>| Some(seconds_between(start?, (*piece)?.header().start()?));
    let seconds = exposures.iter().map(|piece| since(piece).unwrap_or(f64::NAN)).collect();
    let of_tuning = |tuning: &usize| {
        pieces.iter().find(|piece| piece.tuning == *tuning)?.wavelengths(options.dispersion)
    };
    let angstrom: Option<Vec<_>> = tunings.iter().map(of_tuning).collect();
    let gaps = places - placed.len();
    let gaps = (gaps > 0).then(|| format!("Left empty for lack of it: {}.", counted(gaps, "file")));
    let is_slit = !first.has(Axis::X);
    Ok(Observation {
        wavelengths: angstrom.map(|parts| Wavelengths::angstrom(parts.concat())),
        sky: if is_slit { Sky::of_slits(&grids, width) } else { Sky::of_frames(&grids) },
        times: start.map(|_| match is_slit {
            true => Times::of_columns(start, seconds, width),
            false => Times::of_frames(start, seconds),
        }),
        notes: Vec::from_iter(gaps),
        ..assembled(first, &placed, extent, own)
    })
}

/// `placed` is by frame, slit position, tuning and Stokes parameter. `own` is the extent of one file.
fn assembled(
    first: &Piece,
    placed: &BTreeMap<[usize; 4], &Piece>,
    extent: Extent,
    own: Extent,
) -> Observation {
    let arrays = placed.iter().map(|(&place, piece)| (place, Arc::clone(&piece.variable.array)));
    let (arrays, axes) = (BTreeMap::from_iter(arrays), first.axes.clone());
    assemble("map", first.header(), extent, Axis::Stokes, move |region, mut out| {
        let [from, to] = [region.x.start, region.x.end - 1].map(|x| x / own.width);
        let wanted = arrays.range([region.t, from, 0, 0]..[region.t, to + 1, 0, 0]);
        for (&[_, step, tuning, stokes], array) in wanted {
            let part = |wanted, index: usize, length: usize| {
                overlap(wanted, -((index * length) as isize), length)
            };
            let [channels, channel] = part(&region.channels, stokes, 1);
            let [wavelengths, along] = part(&region.wavelengths, tuning, own.wavelengths);
            let [x, columns] = part(&region.x, step, own.width);
            if !(channel.is_empty() || along.is_empty()) {
                let within = Region { t: 0, channels, wavelengths, y: region.y.clone(), x };
                let values = read_region(&**array, &axes, &within)?;
                let values = values.index_axis_move(ndarray::Axis(0), 0);
                out.slice_mut(s![channel, along, .., columns]).assign(&values);
            }
        }
        Ok(())
    })
}
