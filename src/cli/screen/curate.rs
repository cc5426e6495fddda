//! `sunsift select` and `sunsift report`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::anyhow;
use jiff::{Span, SpanRelativeTo, Timestamp};

use super::share;
use crate::cli::terminal;
use crate::figure::{self, Figure, FigureSettings};
use crate::screen::{self, Curation, Filter, Period, Screening, Selection, dates};
use crate::{Error, files};

#[derive(clap::Args)]
struct Frames {
    /// The screening folder
    dir: PathBuf,
    /// Only this site, as frames.csv names it or by its letter in GONG's file names
    #[arg(long, value_name = "NAME")]
    site: Option<String>,
    /// The first year, month, day or time, in UTC
    #[arg(long, value_name = "DATE", value_parser = period)]
    from: Option<[Timestamp; 2]>,
    /// The last, which is included
    #[arg(long, value_name = "DATE", value_parser = period)]
    to: Option<[Timestamp; 2]>,
}

#[derive(clap::Args)]
pub struct Select {
    /// A list of paths (.txt), a table (.csv), or a folder for links to the images
    #[arg(long, value_name = "FILE|FOLDER")]
    out: PathBuf,
    /// Only the best frame of any site in each such time, such as 1min, 1h or 1d
    #[arg(long, value_name = "TIME", value_parser = length)]
    best_per: Option<Duration>,
    /// Only frames of at least this quality
    #[arg(long, value_name = "0..1", value_parser = share)]
    min_quality: Option<f32>,
    /// Percentages for training, validation and testing, in runs of whole days
    #[arg(long, value_name = "70/10/20", value_delimiter = '/')]
    split: Vec<u8>,
    /// Replace what an earlier selection wrote
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    frames: Frames,
}

#[derive(clap::Args)]
pub struct Report {
    /// A figure (.pdf, .svg or .png) or a table (.csv) [default: only print the sums]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The table's rows [default: days, or months for more than 92 days]
    #[arg(long, value_enum, value_name = "ROWS", requires = "out")]
    by: Option<Period>,
    /// Replace a file that is not an earlier report by Sunsift
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    frames: Frames,
}

impl Frames {
    fn open(self) -> anyhow::Result<(Screening, Filter)> {
        let screening = Screening::open(&self.dir)?;
        if screening.is_unfinished()? {
            terminal::note("the screening is not finished, so its unread images are left out.");
        }
        let named = |name: String| {
            let unknown = || {
                anyhow!(
                    "no frame is of the site \"{name}\". The sites here are: {}.",
                    screening.sites().join(", ")
                )
            };
            screening.site_named(&name).map(str::to_owned).ok_or_else(unknown)
        };
        let site = self.site.map(named).transpose()?;
        let (from, before) = (self.from.map(|period| period[0]), self.to.map(|period| period[1]));
        Ok((screening, Filter { site, from, before, ..Filter::default() }))
    }
}

pub fn select(
    Select { out, best_per, min_quality, split, overwrite, frames }: Select,
) -> anyhow::Result<()> {
    let (screening, filter) = frames.open()?;
    let selection = Selection::of(&screening, &Curation { filter, min_quality, best_per, split })?;
    selection.write(&screening, &out, overwrite)?;
    let paths =
        Vec::from_iter(selection.outputs(&out).iter().map(|path| path.display().to_string()));
    let mut lines =
        vec![format!("Selected {}", selection.summary()), format!("Wrote {}", paths.join(", "))];
    lines.extend(selection.warnings().iter().map(|warning| format!("Warning: {warning}")));
    terminal::print(&lines)
}

pub fn report(Report { out, by, overwrite, frames }: Report) -> anyhow::Result<()> {
    let (screening, filter) = frames.open()?;
    let report = screen::Report::of(&screening, &filter)?;
    match &out {
        None => {}
        Some(out) if files::extension(out) == "csv" => {
            report.write_table(&screening, by, out, overwrite)?
        }
        Some(out) if by.is_some() => {
            return Err(Error::file(out, "--by is for a table, whose name ends in .csv.").into());
        }
        Some(out) => {
            figure::check_name(out).map_err(|_| {
                Error::file(out, "a report's name ends in .pdf, .svg, .png or .csv.")
            })?;
            Figure::of_report(&screening, &report, &FigureSettings::default())
                .write(out, overwrite)?;
        }
    }
    let mut lines = Vec::from_iter(report.lanes.iter().map(|lane| report.describe(lane)));
    let [from, to] = report.span.map(|second| dates::written(second, "%Y-%m-%d %H:%M"));
    lines.push(format!("The time is from {from} to {to} UTC."));
    lines.extend(
        (report.undated > 0).then(|| format!("Left out, as they have no time: {}", report.undated)),
    );
    lines.extend(out.map(|out| format!("Wrote {}", out.display())));
    terminal::print(&lines)
}

fn period(text: &str) -> Result<[Timestamp; 2], &'static str> {
    dates::period(text).ok_or("give a date with its year first, such as 2013-04-05")
}

fn length(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim().to_lowercase();
    let one = if text.starts_with(char::is_alphabetic) { "1" } else { "" };
    let span = format!("{one}{text}").parse::<Span>().ok();
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let length = length.and_then(|length| Duration::try_from(length).ok());
    length.filter(|length| length.as_secs() > 0).ok_or("give a time such as 1min, 1h or 1d")
}
