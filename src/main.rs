use std::process::ExitCode;

use clap::Parser;
use sunsift::cli::Cli;

fn main() -> ExitCode {
    let cli = Cli::parse();
    #[cfg(unix)]
    restart_with_thread_counts();
    let outcome = match cli.command {
        Some(command) => command.run(),
        None => open_window(cli.paths),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// candle takes its threads from the environment alone. Left to itself, it reads /proc/cpuinfo for
/// every matrix product, and spins a pool that ignores `--threads`. Changing one's own environment is
/// unsafe, so the program starts again; if it can't, it is only slower.
#[cfg(unix)]
fn restart_with_thread_counts() {
    use std::env;
    use std::os::unix::process::CommandExt;

    if let (None, Ok(program)) = (env::var_os("CANDLE_NUM_THREADS"), env::current_exe()) {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).to_string();
        let _ = std::process::Command::new(program)
            .args(env::args_os().skip(1))
            .env("CANDLE_NUM_THREADS", "1")
            .env("RAYON_NUM_THREADS", env::var_os("RAYON_NUM_THREADS").unwrap_or(cores.into()))
            .exec();
    }
}

#[cfg(feature = "gui")]
fn open_window(paths: Vec<std::path::PathBuf>) -> anyhow::Result<()> {
    Ok(sunsift::app::run(paths)?)
}

#[cfg(not(feature = "gui"))]
fn open_window(_: Vec<std::path::PathBuf>) -> anyhow::Result<()> {
    anyhow::bail!("this build has no window. `sunsift --help` lists the commands.")
}
