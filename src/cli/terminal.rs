//! What every command shares: threads, a progress bar, and printing.

use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::job::{Job, Progress};

#[derive(clap::Args)]
pub struct Threads {
    /// Threads to use [default: all cores]. The result doesn't depend on it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub fn apply(&self) -> anyhow::Result<()> {
        let threads = self.threads.map_or(0, usize::from);
        Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?)
    }
}

/// Runs a job to its end. A terminal gets a bar, and a log file a line for each stage.
pub fn watch<T: Send + 'static>(
    work: impl FnOnce(&Progress) -> crate::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let job = Job::spawn(work);
    let style = ProgressStyle::with_template("{prefix:18} {bar:32} {percent:>3} %  {msg}")?;
    let bar = ProgressBar::new(1).with_style(style);
    let outcome = loop {
        if let Some(outcome) = job.wait(Duration::from_millis(50)) {
            break outcome;
        }
        let Some(stage) = job.progress().stage() else { continue };
        if bar.prefix() != stage.name && bar.is_hidden() {
            // Nothing is lost if nobody reads it.
            writeln!(io::stderr(), "{}…", stage.name).ok();
        }
        bar.set_prefix(stage.name);
        bar.set_length(stage.total.max(1));
        bar.set_position(stage.done);
        let left = stage.time_left().map(|left| format!("{:.0} s left", left.as_secs_f32().ceil()));
        bar.set_message(left.unwrap_or_default());
    };
    bar.finish_and_clear();
    Ok(outcome?)
}

/// Says something beside the result, on standard error.
pub fn note(text: &str) {
    // Nothing is lost if nobody reads it.
    writeln!(io::stderr(), "note: {text}").ok();
}

/// Prints lines to standard output. A reader that stops early, as `head` does, is no error.
pub fn print(lines: &[String]) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{}", lines.join("\n")) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(cause.into()),
        _ => Ok(()),
    }
}
