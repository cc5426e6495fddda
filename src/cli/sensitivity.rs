//! `sunsift sensitivity`

use std::path::PathBuf;

use super::export::with_run;
use super::terminal;
use crate::figure::{self, Figure, FigureSettings, Kind};
use crate::rare::{BACKGROUNDS, Curve, Sensitivity};
use crate::{Error, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// The run folder
    run: PathBuf,
    /// A .csv table, or a .pdf, .svg or .png figure
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace a file that is not an earlier output of this kind
    #[arg(long)]
    overwrite: bool,
}

pub fn run(Arguments { run, out, overwrite }: Arguments) -> anyhow::Result<()> {
    let is_table = out.as_ref().is_some_and(|out| files::extension(out) == "csv");
    if let Some(out) = out.as_ref().filter(|out| !is_table && figure::check_name(out).is_err()) {
        return Err(Error::file(out, "its name must end in .csv, .pdf, .svg or .png.").into());
    }
    let lines = terminal::watch(move |progress| {
        with_run(&run, progress, |run| {
            let (sensitivity, settings) =
                (Sensitivity::of(run, progress)?, FigureSettings::of(Kind::Sensitivity));
            match &out {
                Some(out) if is_table => sensitivity.write_csv(run, out, overwrite)?,
                Some(out) => {
                    Figure::of_sensitivity(&sensitivity, run, &settings).write(out, overwrite)?
                }
                None => {}
            }
            let wrote = out.iter().map(|out| format!("Wrote {}.", out.display()));
            Ok(summary(&sensitivity).into_iter().chain(wrote).collect::<Vec<_>>())
        })
    })?;
    terminal::print(&lines)
}

fn summary(sensitivity: &Sensitivity) -> Vec<String> {
    let row = |name: String, cells: Vec<String>| {
        cells.iter().fold(format!("{name:<22}"), |row, cell| format!("{row}{cell:>9}"))
    };
    let cell = |curve: &Curve| {
        curve.half_found_at().map_or("never".to_owned(), |percent| format!("{percent} %"))
    };
    let of_kind = |curves: &[Curve]| {
        row(format!("{}, {}", curves[0].kind, curves[0].size), curves.iter().map(cell).collect())
    };
    let heading = row("Half are found at".to_owned(), BACKGROUNDS.map(str::to_owned).into());
    let rows = sensitivity.curves.chunks(BACKGROUNDS.len()).map(of_kind);
    [heading].into_iter().chain(rows).chain([sensitivity.description()]).collect()
}
