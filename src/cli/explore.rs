//! `sunsift mark`, `pixel` and `locate`: what the window does with a finished run.

use std::path::{Path, PathBuf};

use super::terminal;
use crate::data::Pixel;
use crate::job::Progress;
use crate::rare::{self, Ordinary, Run, Tail, Verdict};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Mark {
    /// The run folder
    run: PathBuf,
    /// The event's number in events.csv
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    event: u32,
    #[arg(value_enum, required_unless_present_any = ["note", "clear"])]
    verdict: Option<Verdict>,
    /// A note on the event
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Take the mark and the note off
    #[arg(long, conflicts_with_all = ["verdict", "note"])]
    clear: bool,
}

#[derive(clap::Args)]
pub struct Inspect {
    /// The run folder
    run: PathBuf,
    /// The pixel, counted from 0
    #[arg(value_name = "X,Y[,T]", value_parser = pixel)]
    pixel: Pixel,
    /// How many of the pixels most like it to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    similar: u16,
}

#[derive(clap::Args)]
pub struct Locate {
    /// The run folder
    run: PathBuf,
    /// Where the file or folder that was scanned is now
    #[arg(value_name = "PATH")]
    input: PathBuf,
}

pub fn locate(Locate { run: folder, input }: Locate) -> anyhow::Result<()> {
    let line = terminal::watch(move |progress| {
        let Run { cube, scan, tail, .. } = Run::open(&folder, &input, progress)?;
        rare::save_tail(&folder, &cube, &scan, &Tail::cut(&cube, &scan, tail, progress)?)?;
        Ok(format!("{} now reads {}.", folder.display(), input.display()))
    })?;
    terminal::print(&[line])
}

pub fn mark(Mark { run: folder, event, verdict, note, clear }: Mark) -> anyhow::Result<()> {
    let line = terminal::watch(move |progress| {
        let Run { cube, scan, tail, marks: before } = open(&folder, progress)?;
        let (tail, index) = (Tail::cut(&cube, &scan, tail, progress)?, event as usize - 1);
        let Some(old) = before.by_event(&scan, &tail).get(index).map(|old| old.filter(|_| !clear))
        else {
            let count = tail.events.len();
            return Err(Error::file(
                &folder,
                format!("it has {count} events, so no event {event}."),
            ));
        };
        let verdict = verdict.or(old.and_then(|old| old.verdict));
        let note = note.or(old.map(|old| old.note.clone())).unwrap_or_default();
        let mut marks = before.clone();
        marks.set(&scan, &tail, index, verdict, &note);
        marks.write_changes(&before, &folder)?;
        rare::save_tail(&folder, &cube, &scan, &tail)?;
        Ok(format!("Event {event} is {}.", verdict.map_or("not marked", Verdict::name)))
    })?;
    terminal::print(&[line])
}

pub fn inspect(Inspect { run: folder, pixel, similar }: Inspect) -> anyhow::Result<()> {
    let lines = terminal::watch(move |progress| {
        let Run { cube, scan, .. } = open(&folder, progress)?;
        let explanation = Ordinary::draw(&cube, &scan, progress)?.explain(&cube, &scan, pixel)?;
        let (map, log_p) = (&scan.map, scan.map.at(pixel));
        let mut lines = vec![
            format!(
                "log p = {log_p:.1}, rarer than {:.3} % of the pixels",
                100.0 * map.rarer_than(log_p)
            ),
            "Furthest from the ordinary pixels most like it:".to_owned(),
        ];
        lines.extend(explanation.ranked().into_iter().take(5).map(|(column, deviation)| {
            format!("  {deviation:+7.1} σ  {}", scan.model.features.column_name(&cube, column))
        }));
        lines.push("Most like it (x,y,t,logp,distance):".to_owned());
        for (other, distance) in rare::most_like(&cube, &scan, pixel, similar.into(), progress)? {
            lines.push(format!(
                "  {},{},{},{:.1},{distance:.4}",
                other.x,
                other.y,
                other.t,
                map.at(other)
            ));
        }
        Ok(lines)
    })?;
    terminal::print(&lines)
}

pub fn open(folder: &Path, progress: &Progress) -> Result<Run> {
    Run::open(folder, &Run::find_input(folder)?, progress)
}

pub fn pixel(text: &str) -> Result<Pixel, &'static str> {
    match text
        .split(',')
        .map(|index| index.trim().parse())
        .collect::<Result<Vec<_>, _>>()
        .as_deref()
    {
        Ok(&[x, y]) => Ok(Pixel { t: 0, y, x }),
        Ok(&[x, y, t]) => Ok(Pixel { t, y, x }),
        _ => Err("give x,y or x,y,t, such as 79,139"),
    }
}
