//! Measures the scan of a large simulated series, on Linux.
//!
//! `cargo bench --bench stream -- DIR [OPTION...]` writes a series of 8 GB and one of a tenth of that to
//! DIR, unless they are there, and scans both with `sunsift scan` and those options.
//! `cargo bench --bench stream -- FILE` opens the real window on a series, and scans it there.

mod window;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sunsift::data::Pixel;
use sunsift::demo::series::{Layout, Series};
use sunsift::features::{complete_rows, keep_rows};
use sunsift::job::Progress;
use sunsift::rare::{Run, SearchView};

const BYTES: usize = 8_000_000_000;
const WAVELENGTHS: usize = 48;
/// Scoring alone is timed on so many rows, and scaled to the cube.
const TIMED_ROWS: usize = 1 << 19;
/// An event's peak is this near the planted one, in pixels and frames.
const NEAR: usize = 2;

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let Some((path, options)) = words.split_first() else {
        println!("Name a folder with 9 GB free: cargo bench --bench stream -- DIR");
        return Ok(());
    };
    if Path::new(path).is_file() {
        return window::measure(path.into());
    }
    let tenth = measure(&Path::new(path).join("tenth.fits"), BYTES / 10, options)?;
    let whole = measure(&Path::new(path).join("whole.fits"), BYTES, options)?;
    println!("From a tenth to the whole, time grows {:.1}-fold", whole / tenth);
    Ok(())
}

/// Returns the seconds from end to end.
fn measure(file: &Path, bytes: usize, options: &[String]) -> Result<f64> {
    let series = Series::new(0, Layout::new(bytes, Some(WAVELENGTHS)));
    if !file.exists() {
        series.write(file, &Progress::default())?;
    }
    let out = file.with_extension("run");
    fs::remove_dir_all(&out).ok();
    let reading = read_alone(file)?;
    let (seconds, peak_bytes) = scan(file, &out, options)?;
    let [of_map, scoring] = score_alone(&out)?;
    println!("{}: {:.2} GB", file.display(), file.metadata()?.len() as f64 / 1e9);
    println!("  end to end {seconds:.1} s, peak resident memory {} MB", peak_bytes / 1_000_000);
    let ratio = seconds / reading.max(scoring);
    println!(
        "  reading alone {reading:.1} s, scoring alone {scoring:.1} s: {ratio:.2} × the longer"
    );
    println!("  log p alone, of one view, {of_map:.1} s: {:.2} ×", seconds / of_map);

    let events: Vec<HashMap<String, String>> = csv::Reader::from_path(out.join("events.csv"))?
        .into_deserialize()
        .collect::<Result<_, _>>()?;
    let planted = series.points.iter().filter(|point| point.fading_frames.is_some());
    let rank = |Pixel { t, y, x }| {
        events.iter().position(|event| {
            let is_near = |(axis, at): (&str, usize)| {
                event[axis].parse().is_ok_and(|peak| at.abs_diff(peak) <= NEAR)
            };
            [("t", t), ("y", y), ("x", x)].into_iter().all(is_near)
        })
    };
    let ranks: Vec<_> = planted.map(|point| rank(point.centre)).collect();
    let (found, last) = (ranks.iter().flatten().count(), ranks.iter().flatten().max());
    let last = last.map_or(0, |last| last + 1);
    println!(
        "  {found} of {} planted events, in the first {last} of {}",
        ranks.len(),
        events.len()
    );
    Ok(seconds)
}

/// So that the file is read from the disk, as one larger than memory would be.
fn drop_from_cache(file: &Path) -> Result<()> {
    let mut dd = Command::new("dd");
    let status =
        dd.args(["iflag=nocache", "count=0", "status=none"]).stdin(File::open(file)?).status()?;
    ensure!(status.success(), "dd could not drop the file from the cache");
    Ok(())
}

fn read_alone(file: &Path) -> Result<f64> {
    drop_from_cache(file)?;
    let (started, mut file, mut buffer) = (Instant::now(), File::open(file)?, vec![0; 1 << 20]);
    while file.read(&mut buffer)? > 0 {}
    Ok(started.elapsed().as_secs_f64())
}

/// Its seconds, and the kernel's high-water mark of its resident bytes, mapped pages included.
fn scan(file: &Path, out: &Path, options: &[String]) -> Result<(f64, usize)> {
    drop_from_cache(file)?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_sunsift"));
    command.arg("scan").arg(file).arg("--out").arg(out).args(options).stderr(Stdio::piped());
    let (started, mut child, mut peak_kb) = (Instant::now(), command.spawn()?, 0);
    while child.try_wait()?.is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id()))?;
        let line = status.lines().find(|line| line.starts_with("VmHWM:"));
        peak_kb =
            line.and_then(|line| line.split_whitespace().nth(1)?.parse().ok()).unwrap_or(peak_kb);
        std::thread::sleep(Duration::from_millis(10));
    }
    let (seconds, output) = (started.elapsed().as_secs_f64(), child.wait_with_output()?);
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok((seconds, 1024 * peak_kb))
}

/// By the run's own model, on rows that are in memory: the best of five, for log p and for all views.
fn score_alone(out: &Path) -> Result<[f64; 2]> {
    let Run { cube, scan, .. } = Run::open(out, &Progress::default())?;
    let middle = scan.map.extent.pixels() / 2;
    let pixels = Vec::from_iter(middle..middle + TIMED_ROWS);
    let rows = scan.reader(&cube).gather(&pixels, &Progress::default())?;
    let complete = complete_rows(&rows);
    let rows = keep_rows(rows, &complete);
    let of_views = |views: &[SearchView]| {
        let time = |_| {
            let started = Instant::now();
            for batch in rows.axis_chunks_iter(ndarray::Axis(0), 1 << 16) {
                for &view in views {
                    std::hint::black_box(scan.model.others.scores(
                        view,
                        &*scan.model.density,
                        batch,
                    ));
                }
            }
            started.elapsed()
        };
        let best = (0..5).map(time).min().unwrap_or_default();
        best.as_secs_f64() * scan.map.scored() as f64 / rows.nrows() as f64
    };
    Ok([of_views(&[SearchView::Pixel]), of_views(&scan.settings.views)])
}
