//! `sunsift screen`

pub mod curate;
pub mod evaluate;
pub mod labels;
pub mod summary;

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};

use super::terminal::{self, Threads};
use crate::Error;
use crate::job::{Progress, Shard};
use crate::screen::anomalyzer::GRID_LIMITS;
use crate::screen::auto::{Check, Limit};
use crate::screen::{self, Class, LabelInput, MAX_EPOCHS, MAX_MIN_CELLS, Method, Request};

#[derive(clap::Args)]
pub struct Arguments {
    /// Images or folders of them (JPEG, PNG, TIFF, FITS). With none, the frames that DIR has are judged
    /// again
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The screening folder: new, empty, or an earlier one to carry on with
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How to judge [default: auto, which needs no labels, or the model that DIR already has]
    #[arg(long, ignore_case = true, value_parser = one_of(Method::ALL, Method::name))]
    method: Option<Method>,
    /// Judge with a saved model.json instead of fitting one
    #[arg(long, value_name = "FILE", conflicts_with_all = ["refit", "grid", "disk_only", "epochs"])]
    model: Option<PathBuf>,
    #[command(flatten)]
    labels: LabelOptions,
    /// Learn from the labels that DIR already has
    #[arg(long)]
    refit: bool,
    /// Go back to the model and thresholds from before the last refit or change of method; repeat
    /// it to go further back
    #[arg(long, conflicts_with_all = [
        "method", "model", "labels", "labels_from_folders", "refit", "threshold", "shard", "seed",
        "epochs", "grid", "min_cells", "disk_only", "limit", "watch",
    ])]
    undo_refit: bool,
    /// Cells and frames that score higher are flagged [default: 0.7 for anomalyzer, else 0.5]
    #[arg(long, value_name = "0..1", value_parser = share)]
    threshold: Option<f32>,
    /// Set one of auto's limits, such as blur=2.5, or switch it off with blur=off, or back with
    /// blur=default; repeat it for more
    #[arg(long, value_name = "CHECK=VALUE", value_parser = limit)]
    limit: Vec<(Check, Limit)>,
    /// Go on screening the images that arrive, until it is stopped
    #[arg(long, requires = "paths", conflicts_with = "shard")]
    watch: bool,
    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,
    /// Screen only the I-th of N shares of the images, for `sunsift merge`
    #[arg(long, value_name = "I/N", requires = "paths")]
    shard: Option<Shard>,
    #[command(flatten)]
    tuning: TuningOptions,
    #[command(flatten)]
    threads: Threads,
    /// Cells along each side [default: 16]
    #[arg(long, value_name = "N", value_parser = within(GRID_LIMITS), help_heading = "Anomalyzer")]
    grid: Option<usize>,
    /// Flagged cells that make a frame anomalous [default: 4]
    #[arg(long, value_name = "N", value_parser = within(1..=MAX_MIN_CELLS))]
    #[arg(help_heading = "Anomalyzer")]
    min_cells: Option<usize>,
    /// Leave out the cells whose middle is off the disk; =false takes them in again
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", help_heading = "Anomalyzer")]
    disk_only: Option<bool>,
}

#[derive(clap::Args)]
pub(super) struct LabelOptions {
    /// Take in the labels of a CSV or .xlsx table with the columns file,label[,kind], and learn from
    /// them
    #[arg(long, value_name = "TABLE")]
    labels: Option<PathBuf>,
    /// The same for class folders, such as normal and anomalous
    #[arg(long, conflicts_with = "labels")]
    labels_from_folders: bool,
    #[command(flatten)]
    sense: Sense,
}

#[derive(clap::Args)]
struct Sense {
    /// What 1, TRUE and yes stand for in a table of labels
    #[arg(long, value_name = "CLASS", ignore_case = true)]
    #[arg(value_parser = one_of([Class::Normal, Class::Anomalous], Class::name))]
    one_means: Option<Class>,
}

impl LabelOptions {
    pub fn input(self) -> Option<LabelInput> {
        self.labels
            .map(|path| LabelInput::Table(path, self.sense.one_means))
            .or(self.labels_from_folders.then_some(LabelInput::ClassFolders))
    }
}

#[derive(clap::Args)]
pub(super) struct TuningOptions {
    /// Decides how labelled frames are split, and how GANomaly starts [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// GANomaly's passes over the normal frames [default: 80, within 400 to 2000 batches]
    #[arg(long, value_name = "N", value_parser = within(1..=MAX_EPOCHS))]
    pub epochs: Option<usize>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    arguments.threads.apply()?;
    let request = Request {
        inputs: arguments.paths,
        out: arguments.out,
        method: arguments.method,
        model: arguments.model,
        labels: arguments.labels.input(),
        refit: arguments.refit,
        undo_refit: arguments.undo_refit,
        grid: arguments.grid,
        disk_only: arguments.disk_only,
        threshold: arguments.threshold,
        min_cells: arguments.min_cells,
        limits: arguments.limit,
        seed: arguments.tuning.seed,
        epochs: arguments.tuning.epochs,
        shard: arguments.shard,
    };
    let print = if arguments.json { summary::print_json } else { summary::print };
    if !arguments.watch {
        return print(&terminal::watch(move |progress| screen::run(&request, progress))?);
    }
    terminal::note(
        "watching for images. Stop it with Ctrl+C; the same command goes on from there.",
    );
    let mut print_next = print;
    Ok(screen::watch(&request, &Progress::default(), |outcome| {
        let later = if arguments.json { print } else { summary::print_round };
        std::mem::replace(&mut print_next, later)(outcome)
            .map_err(|cause| Error::invalid(cause.to_string()))
    })?)
}

/// Lets a library type be an argument without its knowing of the command line.
pub(super) fn one_of<T, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.map(name)).try_map(move |given| {
        all.into_iter().find(|&one| name(one).eq_ignore_ascii_case(&given)).ok_or("unknown")
    })
}

pub(super) fn within(limits: std::ops::RangeInclusive<usize>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(*limits.start() as u64..=*limits.end() as u64)
}

fn share(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("give a number from 0 to 1, such as 0.7")
}

fn limit(text: &str) -> Result<(Check, Limit), String> {
    let (name, value) =
        text.split_once('=').ok_or("give a check and its limit, such as blur=2.5")?;
    let unknown = || format!("the checks are {}", Check::ALL.map(Check::key).join(", "));
    let check = Check::from_word(name).ok_or_else(unknown)?;
    let limit = match value.trim().to_lowercase().as_str() {
        "off" => Limit::Off,
        "default" => Limit::Fitted,
        number => {
            Limit::At(check.stated(number.parse().map_err(|_| "give a number, off or default")?))
        }
    };
    Ok((check, limit))
}
