//! `sunsift mark`, `pixel` and `locate`: what the window does with a finished run.

use std::path::{Path, PathBuf};

use super::{advice, terminal};
use crate::data::Pixel;
use crate::job::Progress;
use crate::look::plain_log_p;
use crate::rare::{self, Change, Input, Run, Target, Verdict};
use crate::{Result, files};

#[derive(clap::Args)]
pub struct Mark {
    /// The run folder
    run: PathBuf,
    /// The event's number in events.csv, or a place
    #[arg(value_name = "EVENT|X,Y[,T]", value_parser = target)]
    target: Target,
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
        let mut run = Run::open_events(&folder, progress)?.locate(&input, progress)?;
        run.save(progress)?;
        advice::kept_edits(&run).for_each(|note| terminal::note(&note));
        tell_of_input(&run);
        Ok(format!("{} now reads {}.", folder.display(), input.display()))
    })?;
    terminal::print(&[line])
}

pub fn mark(Mark { run: folder, target, verdict, note, clear }: Mark) -> anyhow::Result<()> {
    let change = match clear {
        true => Change { verdict: Some(None), note: Some(String::new()) },
        false => Change { verdict: verdict.map(Some), note },
    };
    let line = terminal::watch(move |progress| {
        let mut run = Run::open_events(&folder, progress)?;
        // The run keeps the place's spectra, if the input is at hand.
        if matches!(target, Target::Place(place) if !run.excerpt.has_spectra(&run.cube, place)) {
            run = Run::open(&folder, progress)?;
        }
        let pixel @ Pixel { t, y, x } =
            run.mark(target, change).map_err(|error| error.in_file(&folder))?;
        run.save(progress)?;
        advice::kept_edits(&run).for_each(|note| terminal::note(&note));
        let Run { scan, tail, marks, .. } = &run;
        let (name, marked) = match tail.event_at(&scan.map, pixel) {
            Some(event) => (format!("Event {}", event + 1), marks.on_event(&scan.map, tail, event)),
            None => (format!("The place {x},{y},{t}"), marks.at(pixel)),
        };
        Ok(match marked.0.len() {
            2.. => format!(
                "{name} has several marks: {}. To change one, give its place.",
                marked.listing()
            ),
            _ => format!("{name} is {}.", marked.verdict().map_or("not marked", Verdict::name)),
        })
    })?;
    terminal::print(&[line])
}

pub fn inspect(Inspect { run: folder, pixel, similar }: Inspect) -> anyhow::Result<()> {
    let lines = terminal::watch(move |progress| {
        let run = open(&folder, progress)?;
        let (explanation, Run { cube, scan, .. }) = (run.explain(pixel)?, run);
        let (map, log_p) = (&scan.map, scan.map.at(pixel)?);
        let mut lines = vec![
            format!(
                "{} = {}, rarer than {:.3} % of the pixels",
                scan.score_name(),
                plain_log_p(log_p),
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
                "  {},{},{},{},{distance:.4}",
                other.x,
                other.y,
                other.t,
                plain_log_p(map.at(other)?)
            ));
        }
        Ok(lines)
    })?;
    terminal::print(&lines)
}

pub fn open(folder: &Path, progress: &Progress) -> Result<Run> {
    Run::open(folder, progress).inspect(tell_of_input)
}

fn tell_of_input(run: &Run) {
    let Some(note) = run.input.note(&files::name(&run.cube.path)) else { return };
    let folder = run.folder().display();
    terminal::note(&match run.input {
        Input::Missing | Input::Unreadable(_) => {
            format!("{note} `sunsift locate {folder} PATH` says where it is.")
        }
        _ => format!(
            "{note} A new scan with `--out {folder} --overwrite` brings the run up to date."
        ),
    });
}

fn target(text: &str) -> Result<Target, &'static str> {
    match text.trim().parse::<usize>() {
        Ok(0) => {
            Err("events count from 1. For a mark that is in none, give its place, such as 79,139")
        }
        Ok(number) => Ok(Target::Event(number - 1)),
        Err(_) => pixel(text)
            .map(Target::Place)
            .map_err(|_| "give an event's number, or a place such as 79,139"),
    }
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
