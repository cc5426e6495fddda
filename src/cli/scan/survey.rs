//! `sunsift survey`

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::search::Search;
use crate::Error;
use crate::cli::advice;
use crate::cli::input::Reading;
use crate::cli::terminal::{self, Threads};
use crate::data::Pixel;
use crate::job::Shard;
use crate::look::counted;
use crate::rare::chance_text;
use crate::rare::survey::{self, Entry, Outcome, Request, Survey};

/// More than this are left to the tables.
const MOST_NAMED: usize = 5;
const MOST_ALIKE: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders to look for observations in, or files. With none, DIR's catalogue takes in the marks
    /// of its runs
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The survey's folder: new, empty, or an earlier one to carry on with
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write into a folder that holds other work
    #[arg(long)]
    overwrite: bool,
    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,
    /// List the events most like this one, in any observation
    #[arg(long, value_name = "OBSERVATION:EVENT", value_parser = event, conflicts_with_all = ["paths", "json"])]
    like: Option<(String, usize)>,
    /// Scan only share I of N of the observations, counted from 1, for `sunsift merge` to join
    #[arg(long, value_name = "I/N", requires = "paths")]
    shard: Option<Shard>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    search: Search,
    /// Train one model across the observations [default: one for each]
    #[arg(long, conflicts_with = "model", help_heading = "Model")]
    shared: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { paths, out, overwrite, json, like, shard, threads, search, shared, reading } =
        arguments;
    threads.apply()?;
    let request = Request {
        open: reading.options(),
        settings: search.settings(),
        shares_model: shared,
        shard: shard.unwrap_or(Shard::WHOLE),
        overwrite,
        explain: advice::error_text,
        ..Request::new(paths, out)
    };
    let lines = terminal::watch(move |progress| {
        let outcome = match request.paths.is_empty() {
            true => {
                let survey = Survey::open(&request.out, progress)?;
                let unchanged =
                    survey.observations.iter().filter(|it| it.scanned.is_some()).count();
                Outcome { survey, scanned: 0, unchanged, marks_set_aside: Vec::new() }
            }
            false => survey::run(&request, progress)?,
        };
        let (Some((name, number)), survey) = (like, &outcome.survey) else {
            return Ok(if json { vec![json_summary(&outcome)] } else { summary(&outcome) });
        };
        let event =
            survey.events.iter().position(|it| (survey.name_of(it), it.number) == (&name, number));
        let absent =
            || Error::file(&request.out, format!("its catalogue has no event {number} of {name}."));
        let alike = survey
            .most_like(event.ok_or_else(absent)?, progress)?
            .into_iter()
            .skip(1)
            .take(MOST_ALIKE);
        let line = |(index, distance): (usize, f32)| {
            let entry = &survey.events[index];
            format!("{},{},{distance:.4}", survey.name_of(entry), entry.number)
        };
        Ok(["observation,event,distance".to_owned()].into_iter().chain(alike.map(line)).collect())
    })?;
    terminal::print(&lines)
}

pub fn summary(Outcome { survey, scanned, unchanged, marks_set_aside }: &Outcome) -> Vec<String> {
    let mut lines = vec![format!("Found    {}", survey.finding())];
    lines.extend(survey.events.iter().take(MOST_NAMED).map(|entry| {
        let (Entry { number, pixel: Pixel { t, y, x }, chance, .. }, name) =
            (entry, survey.name_of(entry));
        format!("         {name}: event {number} at {x},{y},{t}, chance {}", chance_text(*chance))
    }));
    lines.push(format!(
        "Runs     {scanned} new, {unchanged} unchanged; families: {}",
        survey.families.len()
    ));
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    for (reason, name) in
        survey.observations.iter().filter_map(|it| Some((it.reason.as_ref()?, &it.name)))
    {
        reasons.entry(reason).or_default().push(name);
    }
    let mut reasons = Vec::from_iter(reasons);
    reasons.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    let failed: usize = reasons.iter().map(|it| it.1.len()).sum();
    lines.extend((failed > 0).then(|| {
        format!("Failed   {}; observations.csv has each reason", counted(failed, "observation"))
    }));
    lines.extend(reasons.iter().take(MOST_NAMED).map(|(reason, names)| {
        let more =
            if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
        format!("         {}{more}: {reason}", names[0])
    }));
    lines.extend(marks_set_aside.iter().map(|path| {
        format!("Marks    that may be of other data are set aside in {}", path.display())
    }));
    lines.push(format!(
        "Wrote catalogue.csv in {0}. To look through it: sunsift {0}",
        survey.folder().display()
    ));
    lines
}

fn json_summary(Outcome { survey, scanned, unchanged, marks_set_aside }: &Outcome) -> String {
    let summary = serde_json::json!({
        "folder": survey.folder().to_string_lossy(),
        "observations": survey.observations.len(),
        "scanned": scanned,
        "unchanged": unchanged,
        "failed": survey.observations.iter().filter(|it| it.scanned.is_none()).count(),
        "events": survey.events.len(),
        "families": survey.families.len(),
        "marks_set_aside": Vec::from_iter(marks_set_aside.iter().map(|path| path.to_string_lossy())),
    });
    summary.to_string()
}

fn event(text: &str) -> Result<(String, usize), &'static str> {
    let parts = text
        .rsplit_once([':', ','])
        .and_then(|(name, number)| Some((name.trim().to_owned(), number.trim().parse().ok()?)));
    parts.ok_or("give an observation and an event as in catalogue.csv, such as raster_07:3")
}
