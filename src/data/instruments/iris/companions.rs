//! The slit-jaw series that were taken with a raster, known by the archive's names.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::files;

#[derive(Clone, PartialEq)]
pub struct SlitJaw {
    pub filter_angstrom: u32,
    pub path: PathBuf,
}

impl SlitJaw {
    /// The file as one, if it is named as that raster's slit-jaw series are.
    pub fn named(path: &Path, raster: &Path) -> Option<Self> {
        let [name, raster] = [path, raster].map(|path| files::name(path).to_ascii_lowercase());
        let rest = name.strip_prefix(raster.split_once("_raster")?.0)?.strip_prefix("_sji_")?;
        let filter_angstrom = rest.split(['_', '.']).next()?.parse().ok()?;
        let is_fits = [".fits", ".fits.gz"].iter().any(|ending| name.ends_with(ending));
        is_fits.then(|| Self { filter_angstrom, path: path.to_owned() })
    }

    /// One for each filter, from the nearest to a wavelength. They are looked for in `folder` and
    /// just below it, beside the raster, and one folder up, since rasters unpack into their own.
    pub fn find(raster: &Path, folder: &Path, angstrom: f64) -> Vec<Self> {
        let Ok(own) = std::path::absolute(raster) else { return Vec::new() };
        let places = own.ancestors().skip(1).take(2).map(|folder| (folder, 1));
        let places = [(folder, 2)].into_iter().chain(places);
        let is_raster = files::name(raster).to_ascii_lowercase().contains("_raster");
        let walk = |(folder, depth)| WalkDir::new(folder).max_depth(depth).sort_by_file_name();
        let entries = places.filter(|_| is_raster).flat_map(walk).flatten();
        let mut found =
            Vec::from_iter(entries.filter_map(|entry| Self::named(entry.path(), raster)));
        let distance = |it: &Self| (f64::from(it.filter_angstrom) - angstrom).abs();
        found.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        found.dedup_by_key(|it| it.filter_angstrom);
        found
    }
}
