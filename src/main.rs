use std::process::ExitCode;

use clap::Parser;
use sunsift::cli::{Cli, advice};

fn main() -> ExitCode {
    tell_candle_its_threads();
    let cli = Cli::parse();
    let outcome = match cli.command {
        Some(command) => command.run(),
        None => open_window(cli.paths),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let text =
                error.downcast_ref().map_or_else(|| format!("{error:#}"), advice::error_text);
            eprintln!("error: {text}");
            ExitCode::FAILURE
        }
    }
}

/// candle takes its threads from the environment alone. Left to itself, it reads /proc/cpuinfo for
/// every matrix product, and spins a pool that ignores `--threads`.
#[allow(unsafe_code)]
fn tell_candle_its_threads() {
    let cores = std::thread::available_parallelism().map_or(1, usize::from).to_string();
    for (name, value) in [("CANDLE_NUM_THREADS", "1"), ("RAYON_NUM_THREADS", &cores)] {
        if std::env::var_os(name).is_none() {
            // SAFETY: this is the first thing that the program does, so no other thread is running.
            unsafe { std::env::set_var(name, value) };
        }
    }
}

#[cfg(feature = "gui")]
fn open_window(paths: Vec<std::path::PathBuf>) -> anyhow::Result<()> {
    if let Some(path) = paths.iter().find(|path| !path.exists()) {
        let cause = "no such file or folder, and no such command. `sunsift --help` lists those.";
        return Err(sunsift::Error::file(path, cause).into());
    }
    sunsift::app::run(paths).map_err(|error| {
        anyhow::anyhow!(
            "{error}\nIt needs a display and a graphics driver. `sunsift scan`, `info` and the other \
             commands in `sunsift --help` need neither."
        )
    })
}

#[cfg(not(feature = "gui"))]
fn open_window(_: Vec<std::path::PathBuf>) -> anyhow::Result<()> {
    anyhow::bail!("this build has no window. `sunsift --help` lists the commands.")
}
