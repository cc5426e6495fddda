//! `sunsift merge`

use std::path::PathBuf;

use super::scan;
use super::terminal::{self, Threads};
use crate::job::Memory;
use crate::rare::Merge;
use crate::rare::survey::{self, Survey};
use crate::screen::{self, Screening};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folders that `--shard` wrote, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// The folder to write
    #[arg(long, value_name = "RUN|DIR")]
    out: PathBuf,
    /// Write into a folder that holds other work
    #[arg(long)]
    overwrite: bool,
    /// The cube that was scanned, if it is not where the first shard found it
    #[arg(long, value_name = "PATH")]
    input: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
    /// The most memory to use, such as 500MB or 8GB
    #[arg(long, value_name = "SIZE", default_value_t)]
    memory: Memory,
}

pub fn run(
    Arguments { parts, out, overwrite, input, threads, memory }: Arguments,
) -> anyhow::Result<()> {
    threads.apply()?;
    if parts.iter().any(|part| Screening::is_folder(part)) {
        let merge = move |progress: &_| screen::merge(&parts, &out, overwrite, progress);
        return super::screen::summary::print(&terminal::watch(merge)?);
    }
    if parts.iter().any(|part| Survey::is_folder(part)) {
        let merge = move |progress: &_| survey::merge(&parts, &out, overwrite, progress);
        return terminal::print(&scan::survey::summary(&terminal::watch(merge)?));
    }
    let merge = Merge { parts, out, replace: scan::replacing(overwrite), input, memory };
    let lines = terminal::watch(move |progress| Ok(scan::summary(&merge.run(progress)?)))?;
    terminal::print(&lines)
}
