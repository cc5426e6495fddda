//! `sunsift screen` and `sunsift demo frames`.

pub mod evaluate;
pub mod labels;

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};

use self::labels::describe_import;
use super::terminal::{self, Threads};
use crate::data::formats::picture::SIDE_LIMITS_PX;
use crate::demo::frames::{Frames, MAX_COUNT};
use crate::job::Shard;
use crate::screen::anomalyzer::GRID_LIMITS;
use crate::screen::{
    self, Class, Confusion, Frame, FrameId, Indexed, LabelInput, MAX_EPOCHS, MAX_MIN_CELLS, Method,
    ModelChange, Outcome, Request, Screening, Tally, Training,
};

/// More frames than this are left to `frames.csv`.
const MOST_NAMED: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Images or folders of them (JPEG, PNG, FITS). With none, the frames that DIR has are judged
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
        "epochs", "grid", "min_cells", "disk_only",
    ])]
    undo_refit: bool,
    /// Cells and frames that score higher are flagged [default: 0.7 for anomalyzer, else 0.5]
    #[arg(long, value_name = "0..1", value_parser = share)]
    threshold: Option<f32>,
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
    /// Take in the labels of a table with the columns file,label[,kind], and learn from them
    #[arg(long, value_name = "CSV")]
    labels: Option<PathBuf>,
    /// The same for class folders, such as normal and anomalous
    #[arg(long, conflicts_with = "labels")]
    labels_from_folders: bool,
}

impl LabelOptions {
    pub fn input(self) -> Option<LabelInput> {
        self.labels
            .map(LabelInput::Table)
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
        seed: arguments.tuning.seed,
        epochs: arguments.tuning.epochs,
        shard: arguments.shard,
    };
    report(&terminal::watch(move |progress| screen::run(&request, progress))?)
}

pub(super) fn report(outcome: &Outcome) -> anyhow::Result<()> {
    let mut lines = describe_intake(outcome);
    lines.extend(summary(&outcome.screening));
    lines.extend(
        outcome.change.iter().flat_map(|change| describe_change(change, &outcome.screening)),
    );
    lines.push(format!(
        "Wrote frames.csv, keep.txt, reject.txt and model.json in {}",
        outcome.screening.folder().display()
    ));
    lines.extend(outcome.warnings.iter().map(|warning| format!("Warning: {warning}")));
    terminal::print(&lines)
}

/// The files that were read, and the labels that were taken in.
pub(super) fn describe_intake(outcome: &Outcome) -> Vec<String> {
    let Indexed { read, unchanged, gone } = outcome.indexed;
    let files = (outcome.indexed != Indexed::default())
        .then(|| format!("Files: {read} read, {unchanged} unchanged, {gone} gone"));
    files.into_iter().chain(outcome.imported.iter().flat_map(describe_import)).collect()
}

fn summary(screening: &Screening) -> Vec<String> {
    let model = screening.model();
    let Tally { normal, anomalous, unreadable, duplicates, absent, confusion, .. } =
        screening.tally();
    let training = match model.trained_on {
        Training { normal: 0, anomalous: 0 } => "no labels".to_owned(),
        Training { normal, anomalous } => {
            format!("fitted on {normal} normal and {anomalous} anomalous frames")
        }
    };
    let mut lines = vec![
        format!(
            "Method: {}, {training}, threshold {}",
            model.method().name(),
            model.thresholds.score
        ),
        format!(
            "Verdicts: {normal} normal, {anomalous} anomalous, {unreadable} unreadable; \
             duplicates: {duplicates}"
        ),
    ];
    if absent > 0 {
        lines.push(format!("Absent, and so on neither list: {absent} of those"));
    }
    lines.extend(model.settings().map(|settings| format!("Settings: {settings}")));
    if confusion != Confusion::default() {
        let [caught, passed, false_alarms, missed] = confusion.counts();
        let f1 = confusion.f1().map(|f1| format!(", F1 {f1:.3}")).unwrap_or_default();
        lines.push(format!(
            "Against the labels, any that it was fitted on included: \
             TP {caught}, TN {passed}, FP {false_alarms}, FN {missed}{f1}"
        ));
    }
    lines
}

fn describe_change(change: &ModelChange, screening: &Screening) -> Vec<String> {
    let name = |ids: &[FrameId], say: &dyn Fn(&Frame) -> String| {
        let frames = ids.iter().take(MOST_NAMED).filter_map(|&id| screening.frame(id));
        let more = ids.len().checked_sub(MOST_NAMED).filter(|&more| more > 0);
        let named = frames.map(|frame| format!("  {}: {}", frame.file, say(frame)));
        named.chain(more.map(|more| format!("  … and {more} more"))).collect::<Vec<_>>()
    };
    let verdict = |frame: &Frame| screening.verdict(frame).name();
    let mut lines = change.settings.clone();
    if lines.is_empty() && screening.model().has_limits() {
        lines.push("No limit has moved".to_owned());
    }
    lines.push(change.summary());
    lines.extend(name(&change.rejudged, &|frame| format!("now {}", verdict(frame))));
    if !change.doubted.is_empty() {
        let count = change.doubted.len();
        lines.push(format!("Doubted labels, which still decide their frames' list: {count}"));
        lines.extend(name(&change.doubted, &|frame| {
            let label = frame.class().map_or("", Class::name);
            format!("labelled {label}, but judged {}", verdict(frame))
        }));
    }
    if screening.has_earlier_model() {
        lines.push("--undo-refit goes back to the model before this one".to_owned());
    }
    lines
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

pub fn demo_frames(arguments: DemoFrames) -> anyhow::Result<()> {
    let DemoFrames { out, count, size, seed } = arguments;
    let done = format!(
        "Wrote {count} simulated frames, and their true classes as labels.csv, in {}",
        out.display()
    );
    terminal::watch(move |progress| Frames { count, side_px: size, seed }.write(&out, progress))?;
    terminal::print(&[done])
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
