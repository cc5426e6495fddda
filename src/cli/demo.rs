//! `sunsift demo`

use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use super::screen::within;
use super::terminal;
use crate::data::formats::picture::SIDE_LIMITS_PX;
use crate::demo::frames::{Frames, MAX_COUNT};
use crate::demo::series::{Layout, Series};
use crate::demo::sunspot::{Planted, Sunspot};
use crate::job::Progress;
use crate::{Error, files};

#[derive(clap::Subcommand)]
pub enum Demo {
    /// A simulated sunspot in Fe I 6301.5 Å, with a few rare events planted in it
    Sunspot(Cube),
    /// A simulated series in two channels: impulsive brightenings among steady bright points
    Series {
        #[command(flatten)]
        cube: Cube,
        /// Make it at least this large, such as 8GB
        #[arg(long, value_name = "SIZE", value_parser = size)]
        size: Option<usize>,
        /// Sample a line like H-alpha at this many wavelengths, in place of the two channels
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(5..=1000))]
        wavelengths: Option<u16>,
    },
    /// Simulated full-disk H-alpha frames, some with cloud, obstructions or other faults
    Frames(DemoFrames),
}

#[derive(clap::Args)]
pub struct Cube {
    /// The file to write: NumPy if it ends in .npz or .npy, else FITS
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Another seed gives another scene
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
}

impl Demo {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Sunspot(cube) => cube.write("sunspot", |seed, path, _| {
                let sunspot = Sunspot::simulate(seed);
                sunspot
                    .write(path)
                    .map(|()| sunspot.planted.iter().map(Planted::describe).collect())
            }),
            Self::Series { cube, size, wavelengths } => {
                cube.write("series", move |seed, path, progress| {
                    let layout = Layout::new(size.unwrap_or(0), wavelengths.map(usize::from));
                    let series = Series::new(seed, layout);
                    series.write(path, progress).map(|()| series.planted())
                })
            }
            Self::Frames(arguments) => frames(arguments),
        }
    }
}

impl Cube {
    /// `simulate` writes the file, and returns what it planted.
    fn write(
        &self,
        subject: &str,
        simulate: impl FnOnce(u64, &Path, &Progress) -> crate::Result<Vec<String>> + Send + 'static,
    ) -> anyhow::Result<()> {
        let out = &self.out;
        if out.is_dir() {
            return Err(Error::file(
                out,
                format!("this is a folder. Name a file, such as {subject}.fits."),
            )
            .into());
        }
        if out.exists() && !self.overwrite {
            return Err(
                Error::file(out, "it exists. Choose another name, or pass --overwrite.").into()
            );
        }
        files::check_replaceable(out, self.overwrite, "a simulation", |_| false)?;
        let (seed, path) = (self.seed, out.clone());
        let planted = terminal::watch(move |progress| simulate(seed, &path, progress))?;
        let planted = planted.into_iter().map(|line| format!("  {line}"));
        let heading = format!("Wrote a simulated {subject} to {}. Planted in it:", out.display());
        terminal::print(&[heading].into_iter().chain(planted).collect::<Vec<_>>())
    }
}

#[derive(clap::Args)]
pub struct DemoFrames {
    /// A new or empty folder
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// How many frames; every fourth has a fault
    #[arg(long, value_name = "N", default_value_t = Frames::default().count)]
    #[arg(value_parser = within(1..=MAX_COUNT))]
    count: usize,
    /// Pixels along each side
    #[arg(long, value_name = "N", default_value_t = Frames::default().side_px)]
    #[arg(value_parser = within(SIDE_LIMITS_PX))]
    size: usize,
    /// The same seed gives the same frames
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

fn frames(arguments: DemoFrames) -> anyhow::Result<()> {
    let DemoFrames { out, count, size, seed } = arguments;
    let done = format!(
        "Wrote {count} simulated frames, and their true classes as labels.csv, in {}",
        out.display()
    );
    terminal::watch(move |progress| Frames { count, side_px: size, seed }.write(&out, progress))?;
    terminal::print(&[done])
}

fn size(text: &str) -> Result<usize, &'static str> {
    let size = text.parse().ok().filter(|size| (ByteSize::mb(1)..=ByteSize::tb(10)).contains(size));
    size.map(|ByteSize(bytes)| bytes as usize).ok_or("give 1MB to 10TB, with its unit, such as 8GB")
}
