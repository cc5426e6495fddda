//! Times the maps of a line against the default scan of the same cube, through the commands.
//! `cargo bench --bench physics -- CUBE [options for reading it]`.

use std::process::Command;
use std::time::Instant;

const PAIRS: usize = 5;

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    // Cargo passes the last.
    let input = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let seconds = |command: &str, out: &str| {
        let (started, mut call) = (Instant::now(), Command::new(env!("CARGO_BIN_EXE_sunsift")));
        let output =
            call.arg(command).args(&input).arg("--out").arg(folder.path().join(out)).output()?;
        anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(started.elapsed().as_secs_f64())
    };
    let mut pairs = Vec::new();
    for _ in 0..PAIRS {
        pairs.push([seconds("measure", "maps.fits")?, seconds("scan", "run")?]);
    }
    pairs.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
    let [measure, scan] = pairs[PAIRS / 2];
    println!(
        "All the maps take {measure:.2} s, and the scan {scan:.2} s: a ratio of {:.3}.",
        measure / scan
    );
    Ok(())
}
