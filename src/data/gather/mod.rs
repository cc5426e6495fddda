//! Finds the observations among the files and folders that the user gave.

pub mod archive;
mod closed;
mod listing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;

use self::listing::Listing;
use super::cache::Cache;
use super::formats::Format;
use super::formats::fits::Keep;
use super::input::Input;
use super::instruments::{Instrument, SlitJaw};
use super::shape_text;
use crate::look::counted;
use crate::{Error, Remedy, Result};

/// More than this many are kept closed.
pub const MAX_OPEN_FILES: usize = 32;
/// An error names this many observations.
const MOST_NAMED: usize = 40;

/// The files of one observation.
pub struct Inputs {
    /// The file or folder to name in messages.
    pub path: PathBuf,
    /// At least one, and just one if there is no instrument.
    pub files: Vec<Input>,
    pub instrument: Option<Instrument>,
    /// A text file among them that is named as lists of wavelengths are.
    pub wavelength_file: Option<PathBuf>,
    pub notes: Vec<String>,
}

/// One of several observations, as it is offered to the user.
#[derive(Clone, Debug)]
pub struct Found {
    pub name: String,
    pub about: String,
    /// What to open for it.
    pub paths: Vec<PathBuf>,
}

/// An observation, with its instrument's name for it. That is empty where the files name none.
struct Group {
    name: String,
    instrument: Option<Instrument>,
    files: Vec<Input>,
}

impl Inputs {
    pub fn gather(paths: &[PathBuf]) -> Result<Self> {
        Self::find(paths)?.or_else(|found| {
            let line = |(index, Found { name, about, .. }): (usize, &Found)| {
                format!("\n{:>4}  {name} ({about})", index + 1)
            };
            let mut listing =
                String::from_iter(found.iter().enumerate().take(MOST_NAMED).map(line));
            listing.extend((found.len() > MOST_NAMED).then_some("\n      and more"));
            let cause = format!("it holds {} observations.", found.len());
            Err(Error::file(common_place(paths)?, cause).with(Remedy::ChooseObservation(listing)))
        })
    }

    /// Of images in memory, each of which stands for a file.
    pub fn of_images(path: PathBuf, images: Vec<Input>) -> Result<Self> {
        let (groups, _) = observations(images);
        let [Group { instrument, files, .. }] = groups.try_into().map_err(|all: Vec<Group>| {
            let names = all.iter().take(MOST_NAMED).map(|it| it.found(&path, None));
            let names = Vec::from_iter(names.map(|it| format!("{} ({})", it.name, it.about)));
            Error::invalid(format!("the images are not of one observation: {}.", names.join("; ")))
        })?;
        Ok(Self { path, files, instrument, wavelength_file: None, notes: Vec::new() })
    }

    /// The one observation, or else all that there are to choose from.
    pub fn find(paths: &[PathBuf]) -> Result<Result<Self, Vec<Found>>> {
        let path = common_place(paths)?;
        let Listing { data, wavelength_files, unreadable } = Listing::of(paths)?;
        let (mut groups, companions) = observations(open_all(&data)?);
        let companions = companions + drop_slit_jaws(&mut groups);
        let list_for = |group: &Group| {
            let beside = |list: &&PathBuf| list.parent() == group.files[0].path.parent();
            let only = wavelength_files.first().filter(|_| groups.len() == 1);
            let takes_list = group.instrument.is_none_or(Instrument::lets_axes_be_named);
            wavelength_files.iter().find(beside).or(only).filter(|_| takes_list).cloned()
        };
        // Users keep their own masks and cubes beside the data.
        let best = groups.iter().map(Group::standing).max().unwrap_or(0);
        let is_main = |group: &Group| group.standing() >= [0, 1, 1, 2][usize::from(best)];
        let mut main = (0..groups.len()).filter(|&place| is_main(&groups[place]));
        let place = match (main.next(), main.next()) {
            (None, _) => return Err(Error::file(path, "no file there holds an image or a cube.")),
            (Some(only), None) => only,
            _ => return Ok(Err(groups.iter().map(|it| it.found(&path, list_for(it))).collect())),
        };
        let wavelength_file = list_for(&groups[place]);
        let Group { instrument, files, .. } = groups.swap_remove(place);
        // Without that frame, all the later ones would move up unnoticed.
        let is_frame = |other: &Path| {
            instrument == Some(Instrument::Imager) && other.extension() == files[0].path.extension()
        };
        if let Some((_, fault)) = unreadable.into_iter().find(|(other, _)| is_frame(other)) {
            return Err(fault);
        }
        let passed_over = data.len().saturating_sub(files.len() + companions);
        let notes = (passed_over > 0).then(|| {
            format!("Passed over as no part of this observation: {}.", counted(passed_over, "file"))
        });
        Ok(Ok(Self { path, files, instrument, wavelength_file, notes: Vec::from_iter(notes) }))
    }
}

impl Group {
    /// 3 for an instrument's cube or series, 2 for its lone image, 1 and 0 for those of no instrument.
    fn standing(&self) -> u8 {
        let is_lone_image =
            matches!(&self.files[..], [file] if file.largest().is_some_and(|it| it.is_image()));
        2 * u8::from(!self.name.is_empty()) + u8::from(!is_lone_image)
    }

    fn found(&self, folder: &Path, wavelength_file: Option<PathBuf>) -> Found {
        let (first, count) = (&self.files[0], self.files.len());
        let within = first.path.strip_prefix(folder).unwrap_or(&first.path).display().to_string();
        let array = first.largest();
        let start = array.and_then(|array| array.header.start()).or(first.primary.start());
        let (name, about) = match array.map(|array| shape_text(array.array.shape())) {
            Some(shape) if self.name.is_empty() && count == 1 => (within, shape),
            _ if self.name.is_empty() => ("Images".to_owned(), files_from(count, &within)),
            _ => (self.name.clone(), files_from(count, &within)),
        };
        let is_new = |start: &Timestamp| !name.contains(&start.strftime(", %Y-").to_string());
        let day = start.filter(is_new).map(|start| start.strftime(", %Y-%m-%d %H:%M").to_string());
        let paths = self.files.iter().map(|file| file.path.clone()).chain(wavelength_file);
        Found { name: name + &day.unwrap_or_default(), about, paths: paths.collect() }
    }
}

fn files_from(count: usize, first: &str) -> String {
    if count == 1 { first.to_owned() } else { format!("{count} files, from {first}") }
}

fn open_each(data: &[(PathBuf, Format)]) -> Vec<Result<Input>> {
    let keep = if data.len() > 1 { Keep::Closed } else { Keep::Open };
    let shelf = Arc::new(Cache::new(MAX_OPEN_FILES / 2));
    let open = |(path, format): &(PathBuf, Format)| match Input::open(path, *format, keep)? {
        file if data.len() > MAX_OPEN_FILES && !format.is_fits() => closed::close(file, &shelf),
        file => Ok(file),
    };
    data.par_iter().map(open).collect()
}

fn open_all(data: &[(PathBuf, Format)]) -> Result<Vec<Input>> {
    let opened = open_each(data);
    // Among an instrument's FITS files, a file of another format is no part of the observation.
    let is_named = |file: &Input| Instrument::recognise(file).is_some_and(|it| !it.1.is_empty());
    let only_fits = opened.iter().flatten().any(|file| file.format.is_fits() && is_named(file));
    let files = opened.into_iter().zip(data);
    let files = files.filter(|(file, (_, format))| file.is_ok() || format.is_fits() || !only_fits);
    files.map(|(file, _)| file).collect()
}

/// In the order of their first files, and with the number of files that only accompany them.
fn observations(files: Vec<Input>) -> (Vec<Group>, usize) {
    let is_alone = files.len() == 1;
    let mut alike: BTreeMap<_, Vec<Input>> = BTreeMap::new();
    let (mut groups, mut companions) = (Vec::new(), 0);
    for file in files {
        match Instrument::recognise(&file) {
            Some((instrument, _)) if !is_alone && instrument.is_companion(&file) => companions += 1,
            Some(kind) => alike.entry(kind).or_default().push(file),
            None if is_alone || file.largest().is_some() => {
                groups.push(Group { name: String::new(), instrument: None, files: vec![file] });
            }
            None => {}
        }
    }
    for ((instrument, name), files) in alike {
        let group = |(instrument, files)| Group { name: name.trim().to_owned(), instrument, files };
        groups.extend(instrument.observations(files).into_iter().map(group));
    }
    groups.sort_by(|a, b| a.files[0].path.cmp(&b.files[0].path));
    (groups, companions)
}

/// A raster's slit-jaw series are shown beside it, unless there is a choice to make anyway. Returns
/// how many there were.
fn drop_slit_jaws(groups: &mut Vec<Group>) -> usize {
    let mut rasters =
        groups.iter().filter(|it| matches!(it.instrument, Some(Instrument::IrisRaster)));
    let (Some(only), None) = (rasters.next(), rasters.next()) else { return 0 };
    let (raster, count) = (only.files[0].path.clone(), groups.len());
    let is_own = |group: &Group| SlitJaw::named(&group.files[0].path, &raster).is_some();
    if groups.iter().filter(|group| !is_own(group) && group.standing() >= 2).count() == 1 {
        groups.retain(|group| !is_own(group));
    }
    count - groups.len()
}

/// The one path, or the folder that holds them all.
fn common_place(paths: &[PathBuf]) -> Result<PathBuf> {
    let first = paths.first().ok_or_else(|| Error::invalid("no file was given."))?;
    let shared = first.ancestors().find(|place| paths.iter().all(|path| path.starts_with(place)));
    Ok(shared.filter(|place| !place.as_os_str().is_empty()).unwrap_or(Path::new(".")).to_owned())
}
