//! `sunsift compare`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::export::with_run;
use super::terminal;
use crate::Result;
use crate::job::Progress;
use crate::plot::correlation_text;
use crate::rare::{self, Comparison, Found, Overlap, Run};

/// The summary lists this many events; `--json` lists all.
const LISTED_EVENTS: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The run whose events are checked
    #[arg(value_name = "RUN")]
    first: PathBuf,
    /// Runs on the same grid. Their tails are cut to the size of the first's
    #[arg(value_name = "OTHER", required = true)]
    others: Vec<PathBuf>,
    /// Print the numbers as JSON, with every event
    #[arg(long)]
    json: bool,
}

/// Opens the first run with its own tail, and the others with tails that match it.
pub fn with_runs<T>(
    first: &Path,
    others: &[PathBuf],
    progress: &Progress,
    work: impl FnOnce(&[Run]) -> Result<T>,
) -> Result<T> {
    with_run(first, progress, |first| {
        let open = |folder: &PathBuf| {
            with_run(folder, progress, |other| rare::cut_to_match(first, other, progress))
        };
        let runs = [Ok(first.clone())].into_iter().chain(others.iter().map(open));
        work(&runs.collect::<Result<Vec<_>>>()?)
    })
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let lines = terminal::watch(move |progress| {
        with_runs(&arguments.first, &arguments.others, progress, |runs| {
            let compare = |other| Comparison::of([&runs[0], other], progress);
            let comparisons = runs[1..].iter().map(compare).collect::<Result<Vec<_>>>()?;
            let names = rare::run_names(runs);
            let folders = [&arguments.first].into_iter().chain(&arguments.others);
            let named: Vec<_> = folders.map(|path| path.display().to_string()).zip(names).collect();
            let write = if arguments.json { as_json } else { summary };
            Ok(write(&runs[0], &named, &comparisons))
        })
    })?;
    terminal::print(&lines)
}

/// `named` holds each run's folder and name.
fn summary(first: &Run, named: &[(String, String)], comparisons: &[Comparison]) -> Vec<String> {
    let mut lines = vec![format!("{} ({})", named[0].0, named[0].1)];
    for ((folder, name), comparison) in named[1..].iter().zip(comparisons) {
        let overlap @ Overlap { both, only_first, only_second } = comparison.overlap;
        lines.extend([
            format!("against {folder} ({name})"),
            format!(
                "  Overlap  {:.0} %: {both} rare pixels in both, {only_first} only in the first, \
                 {only_second} only in this",
                100.0 * overlap.share()
            ),
            format!(
                "  Events   {} of {} found too, {} nearly; {} only in this",
                comparison.count(Found::Yes),
                comparison.findings.len(),
                comparison.count(Found::Nearly),
                comparison.events_only_in_second
            ),
            format!("  Ranks    correlation {}", correlation_text(comparison.rank_correlation)),
        ]);
    }
    let row = |start: String, cells: Vec<String>| {
        let cells: String = cells.iter().map(|cell| format!("  {cell:22}")).collect();
        format!("{start}{cells}").trim_end().to_owned()
    };
    let folders = named[1..].iter().map(|(folder, _)| folder.clone()).collect();
    lines.extend([String::new(), row("event     x     y     t".to_owned(), folders)]);
    for (index, event) in first.tail.events.iter().enumerate().take(LISTED_EVENTS) {
        let cell = |comparison: &Comparison| {
            let finding = comparison.findings[index];
            let rank = finding.rank.map(|rank| format!(", rank {rank}"));
            format!("{}{}", finding.found.word(), rank.unwrap_or_default())
        };
        let crate::data::Pixel { t, y, x } = event.peak.pixel;
        let start = format!("{:5} {x:5} {y:5} {t:5}", index + 1);
        lines.push(row(start, comparisons.iter().map(cell).collect()));
    }
    let unlisted = first.tail.events.len().saturating_sub(LISTED_EVENTS);
    lines.extend((unlisted > 0).then(|| format!("and {unlisted} more, which --json lists")));
    lines
}

fn as_json(first: &Run, named: &[(String, String)], comparisons: &[Comparison]) -> Vec<String> {
    let against = |((folder, name), comparison): (&(String, String), &Comparison)| {
        let events = first.tail.events.iter().zip(&comparison.findings).enumerate();
        let events = events.map(|(index, (event, finding))| {
            let (pixel, found, rank) = (event.peak.pixel, finding.found, finding.rank);
            json!({"event": index + 1, "x": pixel.x, "y": pixel.y, "t": pixel.t, "found": found, "rank": rank})
        });
        json!({
            "run": folder,
            "name": name,
            "overlap": comparison.overlap.share(),
            "rare_pixels": comparison.overlap,
            "rank_correlation": comparison.rank_correlation,
            "events_only_in_second": comparison.events_only_in_second,
            "events": events.collect::<Vec<_>>(),
        })
    };
    let against: Vec<_> = named[1..].iter().zip(comparisons).map(against).collect();
    vec![format!("{:#}", json!({"run": named[0].0, "name": named[0].1, "against": against}))]
}
