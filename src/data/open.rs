//! Makes a cube of files: has them read, and applies the user's corrections to what they say.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::ArrayD;

use super::array::watched::Watched;
use super::formats::Variable;
use super::gather::{Found, Inputs, MAX_OPEN_FILES};
use super::held::{Description, Held};
use super::instruments::{Observation, Window};
use super::plain::{self, variables};
use super::wavelength_list::List;
use super::{AxisOrder, Cube, Doubt, OpenOptions, Sky, Times, Wavelengths, limits, shape_text};
use crate::{Error, Remedy, Result};

/// What a cube that has no file is called.
pub const IN_MEMORY: &str = "array in memory";

/// What there is to choose from in opening some files.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// Name and shape of each array that could be the cube, where no instrument's rules settle it.
    pub arrays: Vec<(String, Vec<usize>)>,
    /// Spectral windows, or the channels of a series.
    pub windows: Vec<Window>,
    /// All that the files hold, where they hold more than one observation. Nothing else is then given.
    pub observations: Vec<Found>,
}

/// Opens a file, several files or a folder as one cube.
pub fn open(paths: &[PathBuf], options: &OpenOptions) -> Result<Cube> {
    open_described(paths, options, Description::default())
}

/// The same with more than its files say.
pub fn open_described(
    paths: &[PathBuf],
    options: &OpenOptions,
    description: Description,
) -> Result<Cube> {
    let inputs = Inputs::gather(paths)?;
    let path = inputs.path.clone();
    let mut cube =
        open_unnamed(inputs, options, description).map_err(|error| error.in_file(path))?;
    // More are kept closed, and each is checked as it is opened again.
    if cube.files.len() <= MAX_OPEN_FILES {
        cube.variable.array = Arc::new(Watched::new(cube.variable.array, &cube.files));
    }
    Ok(cube)
}

impl Cube {
    /// A cube of values in memory, with its wavelengths in Å. A run of it has no input to go back to,
    /// so it shows only what it stored.
    pub fn from_array(
        values: ArrayD<f32>,
        axes: AxisOrder,
        angstrom: Option<Vec<f64>>,
    ) -> Result<Self> {
        let held = Held { array: Arc::new(values), cards: String::new() };
        let options = OpenOptions { axes: Some(axes), ..OpenOptions::default() };
        Self::from_held(held, Description { angstrom, ..Description::default() }, &options)
    }

    /// The same of an array that is read in parts.
    pub fn from_held(held: Held, description: Description, options: &OpenOptions) -> Result<Self> {
        let (path, files) = (IN_MEMORY.into(), vec![held.named(IN_MEMORY)?]);
        let inputs =
            Inputs { path, files, instrument: None, wavelength_file: None, notes: Vec::new() };
        Ok(Self { files: Vec::new(), ..open_unnamed(inputs, options, description)? })
    }

    /// The same of images with their headers, which are put in order and aligned as their files would be.
    pub fn from_images(images: Vec<Held>, options: &OpenOptions) -> Result<Self> {
        let named = |(index, image): (usize, Held)| image.named(&format!("image {index}"));
        let images = images.into_iter().enumerate().map(named).collect::<Result<_>>()?;
        let inputs = Inputs::of_images(IN_MEMORY.into(), images)?;
        Ok(Self { files: Vec::new(), ..open_unnamed(inputs, options, Description::default())? })
    }
}

/// What to open for the observation with this number, counted from 1, if one is named.
pub fn chosen(paths: &[PathBuf], number: Option<usize>) -> Result<Vec<PathBuf>> {
    let Some(number) = number else { return Ok(paths.to_vec()) };
    let all = choices(paths)?.observations;
    match all.get(number.wrapping_sub(1)) {
        Some(found) => Ok(found.paths.clone()),
        None if number == 1 => Ok(paths.to_vec()),
        None => {
            let count = all.len().max(1);
            Err(Error::invalid(format!("there is no observation {number}, but only {count}.")))
        }
    }
}

pub fn choices(paths: &[PathBuf]) -> Result<Choices> {
    let Inputs { files, instrument, .. } = match Inputs::find(paths)? {
        Ok(inputs) => inputs,
        Err(observations) => return Ok(Choices { observations, ..Choices::default() }),
    };
    if let Some(instrument) = instrument.filter(|instrument| !instrument.lets_axes_be_named()) {
        return Ok(Choices { windows: instrument.windows(&files)?, ..Choices::default() });
    }
    let images = files[0].variables.iter().filter(|variable| variable.long_axes().len() >= 2);
    let arrays = images.map(|image| (image.name.clone(), image.array.shape().to_vec())).collect();
    Ok(Choices { arrays, ..Choices::default() })
}

fn open_unnamed(
    inputs: Inputs,
    options: &OpenOptions,
    mut description: Description,
) -> Result<Cube> {
    let Inputs { path, files, instrument, wavelength_file, mut notes } = inputs;
    let first = &files[0];
    let beside = wavelength_file.filter(|_| options.wavelengths.is_none());
    let mut lists = match (&options.wavelengths, &beside) {
        (Some(source), _) => vec![given_list(&first.variables, source)?],
        (None, Some(file)) => vec![List::from_file(file)?],
        (None, None) => Vec::new(),
    };
    let is_given = options.wavelengths.is_some() || description.angstrom.is_some();
    let described = |angstrom| List { source: "the list".to_owned(), angstrom, doubt: None };
    lists.splice(..0, description.angstrom.take().map(described));
    let mut observation = match instrument {
        Some(instrument) => {
            let listed = lists.first().map(|list| list.angstrom.len());
            instrument.read(&files, options, listed)?
        }
        None => plain::read(first, options, &mut lists)?,
    };
    description.apply(&mut observation);
    notes.append(&mut observation.notes);
    let Observation {
        variable, axes, wavelengths, sky, times, unit, channel_names, doubts, ..
    } = observation;
    let paths = files.iter().map(|file| file.path.clone());
    let mut cube = Cube {
        path,
        files: paths.chain(observation.companions).chain(beside).collect(),
        options: options.clone(),
        format: first.format,
        variable,
        axes,
        wavelengths: Wavelengths::indices(1),
        sky,
        times,
        unit,
        channel_names,
        notes,
        doubts,
    };
    limits::check(cube.extent())?;
    check_axes(&cube)?;
    if let Some(size) = options.pixel_size {
        cube.sky = Some(Sky::with_pixel_size(cube.sky.take(), size, cube.extent()));
    }
    cube.wavelengths = find_wavelengths(&mut cube, wavelengths, lists, is_given)?;
    if cube.wavelengths.are_offsets() {
        let text = "The wavelength axis holds offsets, so there are no velocities.";
        cube.doubts.push(Doubt::new(text, Remedy::GiveWavelengths));
    }
    settle_times(&mut cube)?;
    Ok(cube)
}

fn check_axes(cube: &Cube) -> Result<()> {
    let channels = cube.extent().channels;
    if cube.has_stokes() && ![1, 4].contains(&channels) {
        return Err(Error::invalid(format!(
            "the Stokes axis has {channels} entries, not I, Q, U and V."
        ))
        .with(Remedy::NameAxes(&["channel,wav,y,x"])));
    }
    let long = || cube.named_axes().filter(|&(_, length)| length > 1).map(|(axis, _)| axis);
    let differs = |given: &AxisOrder| long().any(|axis| !given.axes().contains(&axis));
    if cube.options.axes.as_ref().is_some_and(differs) {
        return Err(Error::invalid(format!(
            "this instrument's axes are known: {}.",
            cube.axes_text()
        ))
        .with(Remedy::LeaveOutAxes));
    }
    Ok(())
}

fn settle_times(cube: &mut Cube) -> Result<()> {
    let frames = cube.extent().frames;
    if let Some(cadence) = cube.options.cadence {
        if frames == 1 {
            return Err(Error::invalid("it has no time axis for a cadence.")
                .with(Remedy::NameAxes(&["t,y,x"])));
        }
        let seconds = (0..frames).map(|t| t as f64 * cadence);
        cube.times = Some(Times::of_frames(cube.start(), seconds.collect()));
    }
    if cube.times.take_if(|times| !times.are_in_order()).is_some() {
        cube.notes
            .push("The times in the file are missing, all the same or out of order.".to_owned());
    }
    if cube.times.is_none() && frames > 1 {
        cube.doubts.push(Doubt::new("The frames have no times.", Remedy::GiveCadence));
    }
    Ok(())
}

fn given_list(variables: &[Variable], source: &str) -> Result<List> {
    match variables::named(variables, source) {
        Some(variable) => List::from_variable(variable),
        None if Path::new(source).exists() => List::from_file(Path::new(source)),
        None => Err(Error::invalid(format!(
            "the list of wavelengths `{source}` is neither a file nor one of its arrays: {}.",
            variables::listing(variables)
        ))),
    }
}

fn fault_of(wavelengths: &Wavelengths, count: usize) -> Option<String> {
    let length = wavelengths.values.len();
    let misfit = (length != count).then(|| format!("there are {length}, for an axis of {count}"));
    misfit.or(wavelengths.fault().map(str::to_owned))
}

/// A list that the user gave must fit. What the file offers is passed over, with a note, if it doesn't.
fn find_wavelengths(
    cube: &mut Cube,
    stated: Option<Wavelengths>,
    lists: Vec<List>,
    is_given: bool,
) -> Result<Wavelengths> {
    let (count, dispersion) = (cube.extent().wavelengths, cube.options.dispersion);
    let listed = lists.into_iter().map(|List { source, angstrom, doubt }| {
        (source, Wavelengths::angstrom(angstrom).with_dispersion(dispersion), doubt)
    });
    let from_header = stated.map(|wavelengths| ("the header".to_owned(), wavelengths, None));
    for (source, wavelengths, doubt) in listed.chain(from_header) {
        let Some(fault) = fault_of(&wavelengths, count) else {
            cube.doubts.extend(doubt);
            if let repeats @ 1.. = wavelengths.duplicates() {
                cube.notes
                    .push(format!("Duplicated wavelengths in {source}: {repeats}. All are kept."));
            }
            return Ok(wavelengths);
        };
        let message = format!("wavelengths in {source} can't be used: {fault}.");
        if is_given {
            let shape = shape_text(cube.variable.array.shape());
            return Err(Error::invalid(format!("the {message} The array is {shape}.")));
        }
        cube.notes.push(format!("The {message}"));
    }
    // One image has no steps, and would be said to be at 0 Å.
    Ok(Wavelengths::indices(count).with_dispersion(dispersion.filter(|_| count > 1)))
}
