//! The whole program, for the binary and for the command in the Python wheel.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::{Cli, advice};
use crate::{Error, Result};

/// Shows these paths until the user closes it.
pub type Window = fn(Vec<PathBuf>) -> Result<()>;

/// The variables to set before any work is done, where the user has not.
pub fn environment() -> Vec<(&'static str, String)> {
    // Left to itself, candle reads /proc/cpuinfo for every matrix product, and spins a pool that
    // ignores `--threads`.
    let cores = std::thread::available_parallelism().map_or(1, usize::from).to_string();
    let mut wanted = vec![("CANDLE_NUM_THREADS", "1".to_owned()), ("RAYON_NUM_THREADS", cores)];
    // Mesa's layer for choosing a card would look for Wayland there, and print an error.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        wanted.push(("NODEVICE_SELECT", "1".to_owned()));
    }
    wanted.retain(|(name, _)| std::env::var_os(name).is_none());
    wanted
}

/// `arguments` follow the program's name, and `program` is the file that starts it. Returns the exit
/// status.
pub fn run(arguments: Vec<OsString>, program: &Path, window: Option<Window>) -> u8 {
    let cli = Cli::parse_from(["sunsift".into()].into_iter().chain(arguments));
    let outcome = match cli.command {
        Some(command) => command.run(program),
        None => open(window, cli.paths),
    };
    let Err(error) = outcome else { return 0 };
    let text = error.downcast_ref().map_or_else(|| format!("{error:#}"), advice::error_text);
    eprintln!("error: {text}");
    1
}

fn open(window: Option<Window>, paths: Vec<PathBuf>) -> anyhow::Result<()> {
    let Some(window) = window else {
        anyhow::bail!("this build has no window. `sunsift --help` lists the commands.")
    };
    if let Some(path) = paths.iter().find(|path| !path.exists()) {
        let cause = "no such file or folder, and no such command. `sunsift --help` lists those.";
        return Err(Error::file(path, cause).into());
    }
    window(paths).map_err(|error| {
        anyhow::anyhow!(
            "{error}\nIt needs a display and a graphics driver. `sunsift scan`, `info` and the other \
             commands in `sunsift --help` need neither."
        )
    })
}
