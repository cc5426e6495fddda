//! `sunsift export` and `sunsift methods`

use std::path::{Path, PathBuf};

use super::figure::quiet_area;
use super::terminal;
use crate::Result;
use crate::job::Progress;
use crate::look::counted;
use crate::rare::{self, Chosen, ExportSettings, QuietArea, Run};
use crate::screen::Screening;

#[derive(clap::Args)]
pub struct Arguments {
    /// The run folder
    run: PathBuf,
    /// A .fits or .npz file, .csv for a list, or .reg for DS9 regions
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace a file that is not an earlier export of this kind
    #[arg(long)]
    overwrite: bool,
    /// Only this family, counted from 1 [default: the whole tail]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    family: Option<u16>,
    /// Only the events and places marked as interesting
    #[arg(long, conflicts_with = "family")]
    marked: bool,
    /// Leave out spikes, and the events marked as artefacts
    #[arg(long, alias = "no-artifacts", conflicts_with_all = ["family", "marked"])]
    no_artefacts: bool,
    /// Write a map that is 1 at the pixels, in place of their spectra
    #[arg(long)]
    mask: bool,
    /// Add this many quiet-Sun pixels, drawn with the run's seed
    #[arg(
        long,
        alias = "controls",
        value_name = "N",
        default_value_t = 0,
        conflicts_with = "mask"
    )]
    control: usize,
    /// The quiet Sun's columns and rows, such as 0..40,10..60 [default: found automatically]
    #[arg(long, value_name = "X..X,Y..Y", value_parser = quiet_area, requires = "control")]
    quiet_area: Option<QuietArea>,
}

#[derive(clap::Args)]
pub struct Methods {
    /// A run folder or a screening folder
    #[arg(value_name = "RUN|DIR")]
    folder: PathBuf,
}

/// Opens a run. An error that names no file is put down to the folder.
pub fn with_run<T>(
    folder: &Path,
    progress: &Progress,
    work: impl FnOnce(&Run) -> Result<T>,
) -> Result<T> {
    work(&super::explore::open(folder, progress)?).map_err(|error| error.in_file(folder))
}

pub fn run(
    Arguments { run, out, overwrite, family, marked, no_artefacts, mask, control, quiet_area }: Arguments,
) -> anyhow::Result<()> {
    let pixels = match family {
        Some(number) => Chosen::Family(usize::from(number) - 1),
        None if marked => Chosen::Marked,
        None if no_artefacts => Chosen::NoArtefacts,
        None => Chosen::Tail,
    };
    let settings = ExportSettings {
        pixels,
        mask,
        control_pixels: control,
        quiet_area: quiet_area.unwrap_or_default(),
    };
    let line = terminal::watch(move |progress| {
        let exported = with_run(&run, progress, |run| {
            rare::export(run, &settings, (&out, overwrite), progress)
        })?;
        if exported.lacks_series {
            terminal::note("`series` is left out: so many light curves need the input.");
        }
        let controls = (control > 0).then(|| format!(" and {}", counted(control, "control pixel")));
        Ok(format!(
            "Wrote {}{} to {}.",
            counted(exported.pixels, "rare pixel"),
            controls.unwrap_or_default(),
            out.display()
        ))
    })?;
    terminal::print(&[line])
}

pub fn methods(Methods { folder }: Methods) -> anyhow::Result<()> {
    let text = terminal::watch(move |progress| match Screening::is_folder(&folder) {
        true => Ok(Screening::open(&folder)?.methods_text()),
        false => with_run(&folder, progress, |run| Ok(rare::methods_text(run))),
    })?;
    terminal::print(&[text])
}
