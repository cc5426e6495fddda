//! `sunsift evaluate`

use std::path::PathBuf;

use super::summary::describe_intake;
use super::{LabelOptions, TuningOptions, one_of, within};
use crate::cli::terminal::{self, Threads};
use crate::screen::evaluation::{self, Evaluation, MAX_FOLDS, Settings, Subset, Table};
use crate::screen::{LabelInput, Method, Request, Screening, Tuning};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// Images or folders of them, or a screening folder with its own labels
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The screening folder that gets the results [default: PATH, if it is one]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    labels: LabelOptions,
    /// The methods to compare, separated by commas [default: all]
    #[arg(long, alias = "method", value_name = "NAMES", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of(Method::ALL, Method::name))]
    methods: Vec<Method>,
    /// Folds of the cross-validation; 1 is a single 70/10/20 split
    #[arg(long, value_name = "N", default_value_t = Settings::default().folds)]
    #[arg(value_parser = within(1..=MAX_FOLDS))]
    folds: usize,
    #[command(flatten)]
    tuning: TuningOptions,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { paths, out, labels, methods, folds, tuning, threads } = arguments;
    threads.apply()?;
    let request = request(paths, out, labels.input())?;
    let settings = Settings {
        methods: if methods.is_empty() { Method::ALL.into() } else { methods },
        folds,
        tuning: Tuning { seed: tuning.seed.unwrap_or(0), epochs: tuning.epochs },
    };
    let (outcome, evaluation) = terminal::watch(move |progress| {
        evaluation::run(&request, &settings, progress).map_err(|error| error.in_file(&request.out))
    })?;
    let mut lines = describe_intake(&outcome);
    lines.extend(report(&evaluation));
    let folder = outcome.screening.folder().display();
    lines.push(format!("Wrote evaluation.csv and evaluation-frames.csv in {folder}"));
    terminal::print(&lines)
}

fn request(
    paths: Vec<PathBuf>,
    out: Option<PathBuf>,
    labels: Option<LabelInput>,
) -> Result<Request> {
    let screened = match &paths[..] {
        [folder] if Screening::is_folder(folder) => Some(folder.clone()),
        _ => None,
    };
    let Some(out) = out.or(screened.clone()) else {
        return Err(Error::file(
            &paths[0],
            "this is no screening folder. Name a new one with --out.",
        ));
    };
    let (inputs, labels) = match screened {
        Some(folder) if dunce::canonicalize(&folder).ok() == dunce::canonicalize(&out).ok() => {
            (Vec::new(), labels)
        }
        Some(folder) => {
            (Screening::open(&folder)?.inputs()?, labels.or(Some(LabelInput::Table(folder, None))))
        }
        None if labels.is_none() && !Screening::is_folder(&out) => {
            let cause = "an evaluation needs labels. Add --labels CSV or --labels-from-folders.";
            return Err(Error::file(&paths[0], cause));
        }
        None => (paths, labels),
    };
    Ok(Request { inputs, out, labels, ..Request::default() })
}

fn report(evaluation: &Evaluation) -> Vec<String> {
    let tables = evaluation.tables();
    let mut lines = vec![evaluation.description()];
    let steepest = tables.iter().rfind(|table| matches!(table.subset, Subset::Ratio(_)));
    for table in &tables {
        let is_steepest = steepest.is_some_and(|steepest| steepest.subset == table.subset);
        if is_steepest || matches!(table.subset, Subset::All | Subset::Ratio(1)) {
            lines.extend(measures(table));
        }
    }
    lines.extend(misjudged(&tables));
    lines.push("\nIn brackets: 95 % intervals.".to_owned());
    let is_tried = |method: &Method| evaluation.trials.iter().any(|trial| trial.method == *method);
    let caveats = Method::ALL.into_iter().filter(is_tried).filter_map(Method::caveat);
    lines.extend(caveats.map(|caveat| format!("* {caveat}")));
    lines.extend(evaluation.caveats().iter().map(|caveat| format!("Warning: {caveat}")));
    lines
}

fn measures(table: &Table) -> Vec<String> {
    let line = |name: &str, counts: [String; 4], [f1, accuracy, auc]: [String; 3]| {
        let counts = counts.map(|count| format!("{count:>6}")).concat();
        format!("{name:18}{counts}  {f1:18}{accuracy:19}{auc}")
    };
    let titles = ["F1", "Balanced accuracy", "AUC"].map(str::to_owned);
    let header =
        line(&table.subset.to_string(), ["TP", "TN", "FP", "FN"].map(str::to_owned), titles);
    let rows = table.rows.iter().map(|row| {
        let name = format!("{}{}", row.name, row.method.caveat().map_or("", |_| " *"));
        line(&name, row.confusion.counts().map(|count| count.to_string()), row.measures())
    });
    [String::new(), header].into_iter().chain(rows).collect()
}

/// By site and kind, with a column for each method.
fn misjudged(tables: &[Table]) -> Vec<String> {
    let parts = || tables.iter().filter(|t| matches!(t.subset, Subset::Site(_) | Subset::Kind(_)));
    let Some(width) = parts().map(|table| table.subset.to_string().chars().count().max(9)).max()
    else {
        return Vec::new();
    };
    let names: String = tables[0].rows.iter().map(|row| format!("{:>12}", row.name)).collect();
    let rows = parts().map(|table| {
        let counts = table.rows.iter().map(|row| format!("{:12}", row.misjudged.concat().len()));
        let frames: usize = table.rows[0].confusion.counts().iter().sum();
        format!("{:width$}{frames:8}{}", table.subset.to_string(), counts.collect::<String>())
    });
    [format!("\n{:width$}  Frames{names}", "Misjudged")].into_iter().chain(rows).collect()
}
