//! The excerpt's file: a NumPy archive that also holds the tail, as the run's three tables. Those in
//! the folder may have been through a spreadsheet.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;

use ndarray::{Array2, Array3, ArrayView2, Axis};
use npyz::WriterBuilder;
use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{Excerpt, ImageAt, Rows};
use crate::Result;
use crate::data::{Extent, Times};
use crate::error::AtPath;
use crate::features::Flags;
use crate::files::Versioned;
use crate::rare::analysis::{QuietSun, Reference, Typical};
use crate::rare::run::folder::TABLES;
use crate::rare::run::{Run, tables};
use crate::rare::scan::Scan;
use crate::rare::scan::chance::Scale;
use crate::rare::scan::shortlists::{List, Shortlist, Shortlists};
use crate::rare::tail::Marks;
use crate::rare::tail::rarest::Rarest;

const FORMAT: Versioned = Versioned {
    name: "excerpt",
    version: 1,
    advice: "Copy it again, or delete it: the run then opens with its map and its tables.",
};
const ABOUT: &str = "about.json";

#[derive(Serialize, Deserialize)]
struct About {
    logp_checksum: String,
    threshold: f32,
    suggested_families: usize,
    /// By name: its scale, and the score below which it is whole.
    lists: BTreeMap<String, (Scale, f32)>,
    images: Vec<ImageAt>,
    /// What `frame_seconds` and `column_seconds` count from.
    start_utc: Option<String>,
}

pub struct Contents {
    pub excerpt: Excerpt,
    /// In the order of [`TABLES`].
    pub tables: [Vec<u8>; 3],
    pub threshold: f32,
    pub suggested_families: usize,
    pub rarest: Option<Rarest>,
    pub times: Option<Times>,
}

struct Writer(ZipWriter<BufWriter<File>>);

impl Writer {
    fn start(&mut self, name: &str, bytes: usize) -> io::Result<&mut ZipWriter<BufWriter<File>>> {
        let options = SimpleFileOptions::default().compression_level(Some(3));
        self.0.start_file(name, options.large_file(bytes > 1 << 30))?;
        Ok(&mut self.0)
    }

    fn array<T: npyz::AutoSerialize>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: impl IntoIterator<Item = T>,
    ) -> io::Result<()> {
        let bytes = size_of::<T>() * shape.iter().product::<usize>();
        let to = BufWriter::new(self.start(&format!("{name}.npy"), bytes)?);
        let shape: Vec<_> = shape.iter().map(|&length| length as u64).collect();
        let mut array =
            npyz::WriteOptions::new().default_dtype().shape(&shape).writer(to).begin_nd()?;
        array.extend(values)?;
        array.finish()
    }

    fn rows(&mut self, name: &str, rows: ArrayView2<f32>) -> io::Result<()> {
        self.array(name, rows.shape(), rows.iter().copied())
    }

    fn numbers(
        &mut self,
        name: &str,
        numbers: impl ExactSizeIterator<Item = usize>,
    ) -> io::Result<()> {
        self.array(name, &[numbers.len()], numbers.map(|number| number as u64))
    }
}

pub fn write(path: &Path, run: &Run) -> Result<()> {
    let Run { cube, scan, tail, excerpt, .. } = run;
    let start = cube.times.as_ref().and_then(|times| times.start);
    // Without the input, what a tighter threshold leaves out could never be had again.
    let picks = tail.picks(scan, tail.settings.cut).filter(|_| run.input.has_scanned_values());
    let fewer = tail.rarest.as_ref().zip(picks).map(|(rarest, picks)| rarest.only(&picks));
    let rarest = fewer.as_ref().or(tail.rarest.as_deref());
    let lists = rarest.iter().flat_map(|rarest| rarest.lists.iter());
    let about = About {
        threshold: tail.threshold,
        lists: lists
            .map(|(list, it)| (list.name().to_owned(), (it.scale, it.whole_below)))
            .collect(),
        logp_checksum: scan.map.checksum.clone(),
        suggested_families: tail.suggested_families,
        images: excerpt.images.iter().map(|&(at, _)| at).collect(),
        start_utc: start.map(|start| start.to_string()),
    };
    let mut file = Writer(ZipWriter::new(BufWriter::new(File::create(path).at(path)?)));
    serde_json::to_writer(file.start(ABOUT, 0).at(path)?, &FORMAT.stamped(about)).at(path)?;
    // A note that is taken off must not live on here.
    let unmarked = Run { marks: Marks::default(), ..run.clone() };
    for (name, table) in TABLES.into_iter().zip(tables::all(&unmarked)?) {
        tables::write(file.start(name, 200 * tail.pixels.len()).at(path)?, table).at(path)?;
    }
    rarest.map(|rarest| write_rarest(&mut file, rarest)).transpose().at(path)?;
    write_arrays(&mut file, run).at(path)?;
    file.0.finish().at(path)?.flush().at(path)
}

fn write_rarest(file: &mut Writer, rarest: &Rarest) -> io::Result<()> {
    let count = [rarest.numbers.len()];
    file.numbers("rarest_pixels", rarest.numbers.iter().copied())?;
    file.array("rarest_spikes", &count, rarest.are_spikes.iter().copied())?;
    file.array("rarest_flags", &count, rarest.flags.iter().map(|flags| flags.0))?;
    file.rows("rarest_samples", rarest.samples.view())?;
    for (list, Shortlist { lowest, .. }) in rarest.lists.iter() {
        file.numbers(&format!("{}_pixels", list.name()), lowest.iter().map(|it| it.1))?;
        file.array(
            &format!("{}_scores", list.name()),
            &[lowest.len()],
            lowest.iter().map(|it| it.0),
        )?;
    }
    Ok(())
}

fn write_arrays(file: &mut Writer, run: &Run) -> io::Result<()> {
    let (extent, Excerpt { spectra, histories, images, quiet_sun, typical }) =
        (run.cube.extent(), &*run.excerpt);
    file.numbers("spectra_pixels", spectra.keys.iter().map(|&pixel| extent.index(pixel)))?;
    file.rows("spectra", spectra.values.view())?;
    file.numbers("series_pixels", histories.keys.iter().map(|&[y, x]| y * extent.width + x))?;
    file.rows("series", histories.values.view())?;
    let shape = [images.len(), extent.height, extent.width];
    file.array("images", &shape, images.iter().flat_map(|(_, values)| values).copied())?;
    if let Some(QuietSun { mask, raw, normalised }) = quiet_sun.as_deref() {
        file.array("quiet_sun_mask", &shape[1..], mask.iter().copied())?;
        let profiles =
            [raw, normalised].map(|Reference { profile, band: [low, high] }| [profile, low, high]);
        let values = profiles.into_iter().flatten().flatten().copied();
        file.array("quiet_sun", &[2, 3, extent.channels, extent.wavelengths], values)?;
    }
    if let Some(Typical { raw, normalised }) = typical {
        file.rows("typical", raw.view())?;
        file.rows("typical_shape", normalised.view())?;
    }
    let times = run.cube.times.as_ref();
    let columns = times.and_then(|times| times.column_seconds.as_ref());
    for (name, seconds) in
        [("frame_seconds", times.map(|t| &t.frame_seconds)), ("column_seconds", columns)]
    {
        seconds
            .map(|seconds| file.array(name, &[seconds.len()], seconds.iter().copied()))
            .transpose()?;
    }
    Ok(())
}

struct Archive(ZipArchive<BufReader<File>>);

impl Archive {
    /// Whole, so that its checksum is checked.
    fn bytes(&mut self, name: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.by_name(name)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn has(&self, name: &str) -> bool {
        self.0.index_for_name(&format!("{name}.npy")).is_some()
    }

    fn list<T: npyz::Deserialize>(&mut self, name: &str) -> io::Result<Vec<T>> {
        npyz::NpyFile::new(&self.bytes(&format!("{name}.npy"))?[..])?.into_vec()
    }

    fn sized<T: npyz::Deserialize>(&mut self, name: &str, length: usize) -> io::Result<Vec<T>> {
        Some(self.list(name)?).filter(|list| list.len() == length).ok_or_else(|| misfit(name))
    }

    fn rows(&mut self, name: &str, shape: (usize, usize)) -> io::Result<Array2<f32>> {
        Array2::from_shape_vec(shape, self.list(name)?).map_err(|_| misfit(name))
    }

    fn numbers(&mut self, name: &str, limit: usize) -> io::Result<Vec<usize>> {
        let numbers = self.list::<u64>(name)?.into_iter().map(|number| number as usize);
        numbers.map(|number| if number < limit { Ok(number) } else { Err(misfit(name)) }).collect()
    }

    fn rarest(&mut self, about: &About, scan: &Scan) -> io::Result<Rarest> {
        let (pixels, mut lists) = (scan.map.extent.pixels(), Shortlists::new());
        for list in List::all() {
            let Some(&(scale, whole_below)) = about.lists.get(list.name()) else { continue };
            let numbers = self.numbers(&format!("{}_pixels", list.name()), pixels)?;
            let scores = self.sized(&format!("{}_scores", list.name()), numbers.len())?;
            lists.insert(
                list,
                Shortlist { lowest: scores.into_iter().zip(numbers).collect(), whole_below, scale },
            );
        }
        let numbers = self.numbers("rarest_pixels", pixels)?;
        let count = numbers.len();
        Ok(Rarest::new(
            Arc::new(lists),
            numbers,
            self.sized("rarest_spikes", count)?,
            self.sized("rarest_flags", count)?.into_iter().map(Flags).collect(),
            self.rows("rarest_samples", (count, scan.model.features.count()))?,
        ))
    }

    fn quiet_sun(&mut self, extent: Extent) -> io::Result<QuietSun> {
        let shape = (6, extent.channels, extent.wavelengths);
        let all = Array3::from_shape_vec(shape, self.list("quiet_sun")?)
            .map_err(|_| misfit("quiet_sun"))?;
        let [raw, normalised] = [0, 3].map(|first| {
            let [profile, low, high] =
                [0, 1, 2].map(|row| all.index_axis(Axis(0), first + row).to_owned());
            Reference { profile, band: [low, high] }
        });
        Ok(QuietSun { mask: self.sized("quiet_sun_mask", extent.frame_pixels())?, raw, normalised })
    }

    fn excerpt(
        &mut self,
        images: &[ImageAt],
        extent: Extent,
        features: usize,
    ) -> io::Result<Excerpt> {
        let is_inside = |at: &ImageAt| {
            at.t < extent.frames
                && at.channel < extent.channels
                && at.wavelength < extent.wavelengths
        };
        if !images.iter().all(is_inside) {
            return Err(misfit("images"));
        }
        let (per_pixel, frame) = (extent.channels * extent.wavelengths, extent.frame_pixels());
        let (pixels, places) = (
            self.numbers("spectra_pixels", extent.pixels())?,
            self.numbers("series_pixels", frame)?,
        );
        let values = self.sized::<f32>("images", images.len() * frame)?;
        let typical = |file: &mut Self| {
            let [raw, normalised] =
                ["typical", "typical_shape"].map(|name| file.rows(name, (3, features)));
            io::Result::Ok(Typical { raw: raw?, normalised: normalised? })
        };
        Ok(Excerpt {
            spectra: Rows {
                values: self.rows("spectra", (pixels.len(), per_pixel))?,
                keys: pixels.into_iter().map(|number| extent.pixel(number)).collect(),
            },
            histories: Rows {
                values: self.rows("series", (places.len(), extent.frames * per_pixel))?,
                keys: places.into_iter().map(|at| [at / extent.width, at % extent.width]).collect(),
            },
            images: images.iter().copied().zip(values.chunks(frame).map(<[f32]>::to_vec)).collect(),
            quiet_sun: self
                .has("quiet_sun")
                .then(|| self.quiet_sun(extent))
                .transpose()?
                .map(Arc::new),
            typical: self.has("typical").then(|| typical(self)).transpose()?,
        })
    }

    fn times(&mut self, start: Option<&str>, extent: Extent) -> io::Result<Times> {
        let columns = self.has("column_seconds").then(|| self.list("column_seconds"));
        Ok(Times {
            start: start.map(str::parse).transpose().map_err(io::Error::other)?,
            frame_seconds: self.sized("frame_seconds", extent.frames)?,
            column_seconds: columns.transpose()?,
        })
    }

    fn contents(&mut self, about: &About, extent: Extent, scan: &Scan) -> io::Result<Contents> {
        if about.logp_checksum != scan.map.checksum {
            return Err(io::Error::other("it is another run's"));
        }
        let [rare, events, families] = TABLES.map(|name| self.bytes(name));
        let start = about.start_utc.as_deref();
        Ok(Contents {
            excerpt: self.excerpt(&about.images, extent, scan.model.features.count())?,
            tables: [rare?, events?, families?],
            threshold: about.threshold,
            suggested_families: about.suggested_families,
            rarest: self.has("rarest_pixels").then(|| self.rarest(about, scan)).transpose()?,
            times: self.has("frame_seconds").then(|| self.times(start, extent)).transpose()?,
        })
    }
}

fn misfit(name: &str) -> io::Error {
    io::Error::other(format!("`{name}` doesn't fit the run"))
}

/// `extent` is the cube's.
pub fn read(path: &Path, extent: Extent, scan: &Scan) -> Result<Contents> {
    let damaged = |cause: io::Error| FORMAT.unusable(cause).in_file(path);
    let file = BufReader::new(File::open(path).at(path)?);
    let mut file = Archive(ZipArchive::new(file).map_err(|cause| damaged(cause.into()))?);
    let about = FORMAT.parse(&file.bytes(ABOUT).map_err(damaged)?);
    file.contents(&about.map_err(|error| error.in_file(path))?, extent, scan).map_err(damaged)
}
