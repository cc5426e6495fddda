//! `sunsift labels`: what the Review view does with labels, as commands.

use std::path::PathBuf;

use super::{Sense, one_of};
use crate::Error;
use crate::cli::terminal;
use crate::screen::{
    Class, Disagreement, Filter, Imported, LabelFilter, LabelInput, Order, Prefer, Screening,
};

/// More disagreements than this are left to `--report`.
const MOST_LISTED: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// The name to label and undo under [default: the login name]
    #[arg(long, global = true, value_name = "NAME")]
    who: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Label frames
    Set {
        /// The screening folder
        dir: PathBuf,
        #[arg(ignore_case = true, value_parser = one_of(Class::ALL, Class::name))]
        label: Class,
        /// As frames.csv names them, or their paths
        #[arg(required = true)]
        files: Vec<String>,
        /// What is wrong, such as cloud
        #[arg(long, value_name = "TEXT")]
        kind: Option<String>,
    },
    /// Take frames' labels off
    Clear {
        /// The screening folder
        dir: PathBuf,
        #[arg(required = true)]
        files: Vec<String>,
    },
    /// Undo your last labelling, import or merge; repeat it to go further back
    Undo {
        /// The screening folder
        dir: PathBuf,
    },
    /// Take back your last undo
    Redo {
        /// The screening folder
        dir: PathBuf,
    },
    /// List the unlabelled frames that the model is least certain of
    Queue {
        /// The screening folder
        dir: PathBuf,
        /// How many
        #[arg(long, value_name = "N", default_value_t = 20)]
        count: usize,
    },
    /// Write the labels as a table, for a colleague or for --labels
    Export {
        /// The screening folder
        dir: PathBuf,
        #[arg(long, value_name = "CSV")]
        out: PathBuf,
        /// Replace a file that is no earlier export, or that has labels which this one lacks
        #[arg(long)]
        overwrite: bool,
    },
    /// Take in labels from a table or from class folders, without fitting
    Import {
        /// The screening folder
        dir: PathBuf,
        /// A CSV or .xlsx table with the columns file,label[,kind]
        #[arg(value_name = "TABLE", required_unless_present = "from_folders")]
        table: Option<PathBuf>,
        /// Use the names of class folders, such as normal and anomalous
        #[arg(long, conflicts_with = "table")]
        from_folders: bool,
        #[command(flatten)]
        sense: Sense,
    },
    /// Add a colleague's labels, and list where they disagree with those here
    Merge {
        /// The screening folder
        dir: PathBuf,
        /// Their exported table, or their screening folder
        theirs: PathBuf,
        /// Where the two disagree, take their label
        #[arg(long)]
        take_theirs: bool,
        /// Write every disagreement to this new table
        #[arg(long, value_name = "CSV")]
        report: Option<PathBuf>,
    },
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let (Action::Set { dir, .. }
    | Action::Clear { dir, .. }
    | Action::Undo { dir }
    | Action::Redo { dir }
    | Action::Queue { dir, .. }
    | Action::Export { dir, .. }
    | Action::Import { dir, .. }
    | Action::Merge { dir, .. }) = &arguments.action;
    let mut screening = Screening::open(dir)?;
    if let Some(who) = &arguments.who {
        screening.set_user(who);
    }
    // A merge stands, and must reach the lists, even if its report can't be written.
    let mut reported = Ok(());
    let mut lines = match arguments.action {
        Action::Set { label, files, kind, .. } => {
            let frames = screening.frames_named(&files)?;
            screening.label(&frames, label, &kind.unwrap_or_default())?;
            vec![format!("Labelled {}: {}", label.name(), frames.len())]
        }
        Action::Clear { files, .. } => {
            let frames = screening.frames_named(&files)?;
            screening.unlabel(&frames)?;
            vec![format!("Now without a label: {}", frames.len())]
        }
        Action::Undo { .. } => match screening.undo()?.len() {
            0 => vec![format!("Nothing is left for {} to undo", screening.user())],
            count => vec![format!("Labels undone: {count}")],
        },
        Action::Redo { .. } => match screening.redo()?.len() {
            0 => vec![format!("Nothing is left for {} to redo", screening.user())],
            count => vec![format!("Labels redone: {count}")],
        },
        Action::Import { table, sense, .. } => {
            describe_import(&screening.import(&table.map_or(LabelInput::ClassFolders, |path| {
                LabelInput::Table(path, sense.one_means)
            }))?)
        }
        Action::Merge { theirs, take_theirs, report, .. } => {
            if let Some(path) = report.as_ref().filter(|path| path.exists()) {
                return Err(Error::file(path, "it exists. Choose another name.").into());
            }
            report.as_ref().map_or(Ok(()), |path| screening.check_output(path))?;
            let merged = screening
                .merge(&theirs, if take_theirs { Prefer::Theirs } else { Prefer::Ours })?;
            reported = report.map_or(Ok(()), |path| screening.export_disagreements(&merged, &path));
            describe_import(&merged)
        }
        Action::Queue { count, .. } => return terminal::print(&queue(&screening, count)),
        Action::Export { out, overwrite, .. } => {
            let exported = screening.export_labels(&out, overwrite)?;
            let written = format!("Labels written to {}: {}", out.display(), exported.count);
            return terminal::print(&Vec::from_iter([written].into_iter().chain(exported.note())));
        }
    };
    lines.extend(screening.conflict_warning().map(|warning| format!("Warning: {warning}")));
    terminal::print(&lines)?;
    Ok(Screening::update_files(screening.folder(), |_| ()).and(reported)?)
}

fn queue(screening: &Screening, count: usize) -> Vec<String> {
    let unlabelled = Filter {
        label: LabelFilter::Unlabelled,
        hide_duplicates: true,
        hide_absent: true,
        ..Filter::default()
    };
    let frames = screening
        .select(&unlabelled, Order::LeastCertain)
        .into_iter()
        .filter_map(|id| screening.frame(id));
    frames
        .filter_map(|frame| Some(format!("{:.3}\t{}", screening.score(frame)?, frame.file)))
        .take(count)
        .collect()
}

pub(super) fn describe_import(imported: &Imported) -> Vec<String> {
    let (mut lines, disagreements) = (vec![imported.summary()], &imported.disagreements);
    lines.extend(disagreements.iter().take(MOST_LISTED).map(
        |Disagreement { file, ours, theirs, .. }| {
            let [ours, theirs] =
                [ours, theirs].map(|label| format!("{} ({})", label.class.name(), label.who));
            format!("  {file}: {ours} against {theirs}")
        },
    ));
    if disagreements.len() > MOST_LISTED {
        lines.push("  … and more, which `sunsift labels merge --report` writes out".to_owned());
    }
    lines.extend(imported.warnings().iter().map(|warning| format!("Warning: {warning}")));
    lines
}
