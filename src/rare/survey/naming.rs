//! Gives each observation the name of its run. One that the survey knows keeps the name that it has.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::records::Observation;
use crate::data::archive::Discovered;
use crate::{Error, files};

const MOST_CHARACTERS: usize = 60;
const ENDINGS: [&str; 14] = [
    "gz", "fz", "fits", "fts", "fit", "npy", "npz", "h5", "hdf5", "nc", "sav", "icube", "fcube",
    "mat",
];

/// An observation to scan.
pub struct Task {
    /// As the survey has it, or new.
    pub observation: Observation,
    pub paths: Vec<PathBuf>,
    pub fault: Option<Error>,
}

/// Also returns the known observations that these take the place of. With `splits`, each spectral
/// window is one.
pub fn tasks(
    found: &[Discovered],
    roots: &[PathBuf],
    splits: bool,
    known: &[Observation],
) -> (Vec<Task>, Vec<String>) {
    let by_file = HashMap::<_, _>::from_iter(
        known.iter().map(|it| ((it.first.clone(), it.window.clone()), it)),
    );
    let by_name = HashMap::<_, _>::from_iter(known.iter().map(|it| (it.name.to_lowercase(), it)));
    let (mut taken, mut tasks, mut outdated) = (HashSet::new(), Vec::new(), Vec::new());
    for Discovered { paths, place, windows, fault, .. } in found {
        let windows = Vec::from_iter(windows.iter().filter(|_| splits).cloned().map(Some));
        for window in if windows.is_empty() { vec![None] } else { windows } {
            let earlier =
                paths.iter().filter_map(|path| by_file.get(&(text(path), window.clone())));
            let mut earlier = earlier.filter(|it| taken.insert(it.name.to_lowercase())).copied();
            let same = earlier.next();
            outdated.extend(earlier.map(|it| it.name.clone()));
            let stem = stem(&within(roots, place), window.as_deref());
            // An archive that has moved gets its names back.
            let is_free = |name: &String| {
                by_name.get(&name.to_lowercase()).is_none_or(|it| {
                    is_gone(it) && (it.scanned.is_none() || it.print == print(&paths[0]))
                })
            };
            let names = [stem.clone()]
                .into_iter()
                .chain((2..usize::MAX).map(|nth| format!("{stem}-{nth}")));
            let observation = same.cloned().unwrap_or_else(|| {
                let name = names
                    .filter(is_free)
                    .find(|name| taken.insert(name.to_lowercase()))
                    .unwrap_or_default();
                let name = by_name.get(&name.to_lowercase()).map_or(name, |it| it.name.clone());
                Observation { name, ..Observation::default() }
            });
            let (first, input) = (text(&paths[0]), text(&within(roots, &paths[0])));
            let observation =
                Observation { first, input, window, files: paths.len(), ..observation };
            tasks.push(Task { observation, paths: paths.clone(), fault: fault.clone() });
        }
    }
    let files =
        HashSet::<_>::from_iter(found.iter().flat_map(|it| &it.paths).map(|path| text(path)));
    let is_void = |it: &&Observation| {
        it.scanned.is_none()
            && !taken.contains(&it.name.to_lowercase())
            && (files.contains(&it.first) || is_gone(it))
    };
    outdated.extend(known.iter().filter(is_void).map(|it| it.name.clone()));
    (tasks, outdated)
}

/// A name for each of the shards' observations. Two shards may have given one name as the archive grew:
/// the observation that is `known` by it keeps it.
pub fn set_apart(all: &[&Observation], known: &[Observation]) -> Vec<String> {
    let by_name = HashMap::<_, _>::from_iter(known.iter().map(|it| (it.name.to_lowercase(), it)));
    let is_known_as = |own: &Observation, name: &str| {
        let known = by_name.get(&name.to_lowercase())?;
        Some(known.first == own.first && known.window == own.window)
    };
    let mut owners = HashMap::new();
    for (at, &own) in all.iter().enumerate() {
        let owner = owners.entry(own.name.to_lowercase()).or_insert(at);
        if is_known_as(own, &own.name) == Some(true) {
            *owner = at;
        }
    }
    let mut names = Vec::new();
    for (at, &own) in all.iter().enumerate() {
        let numbered = (2..usize::MAX).map(|nth| format!("{}-{nth}", own.name));
        let numbered = numbered.filter(|name| is_known_as(own, name.as_str()) != Some(false));
        let mut tried = [own.name.clone()].into_iter().chain(numbered);
        names.extend(tried.find(|name| *owners.entry(name.to_lowercase()).or_insert(at) == at));
    }
    names
}

/// A hash of a file's start.
pub fn print(path: &Path) -> u64 {
    xxhash_rust::xxh3::xxh3_64(files::start_of(path).as_bytes())
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn is_gone(observation: &Observation) -> bool {
    !files::as_on_disk(Path::new(&observation.first)).exists()
}

/// From the one folder that was given, or else with the name of the one that it is in.
fn within(roots: &[PathBuf], path: &Path) -> PathBuf {
    let root = roots.iter().find(|root| path.starts_with(root)).map_or(path, PathBuf::as_path);
    let from = if roots.len() == 1 && path != root { root } else { files::parent(root) };
    path.strip_prefix(from).unwrap_or(path).to_owned()
}

/// Fit for any file system. Of a long path, it keeps the start and the end.
fn stem(place: &Path, window: Option<&str>) -> String {
    let mut place = place.to_owned();
    while ENDINGS.contains(&files::extension(&place).as_str()) {
        place.set_extension("");
    }
    let whole = format!("{} {}", place.display(), window.unwrap_or_default());
    let words = whole.split(|it: char| !it.is_alphanumeric() && !"-.".contains(it));
    let joined = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    let mut characters = Vec::from_iter(joined.trim_matches(['.', '-']).chars());
    let most = if joined.is_ascii() { 2 * MOST_CHARACTERS } else { MOST_CHARACTERS };
    if characters.len() > most {
        characters.splice(most / 2..=characters.len() - most / 2, ['-']);
    }
    if characters.is_empty() { "observation".to_owned() } else { String::from_iter(characters) }
}
