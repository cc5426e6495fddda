//! Times screening beside decoding alone, and what the Review view does with a large folder.
//!
//! `cargo bench --bench screen -- IMAGES` does the first for a folder of images.
//! `cargo bench --bench screen -- [FRAMES]` does the second, by default with 100,000 simulated frames.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use rayon::prelude::*;
use sunsift::data::formats::picture::Picture;
use sunsift::demo::frames::Frames;
use sunsift::job::Progress;
use sunsift::screen::{self, Class, Filter, LabelInput, Method, Order, Request, Screening};

fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let value = std::hint::black_box(work());
    println!("{what:<36}{:>10.1} ms", start.elapsed().as_secs_f64() * 1e3);
    value
}

fn main() -> anyhow::Result<()> {
    match std::env::args().skip(1).find(|word| Path::new(word).is_dir()) {
        Some(images) => beside_decoding(images.as_ref()),
        None => {
            large_folder(std::env::args().find_map(|word| word.parse().ok()).unwrap_or(100_000))
        }
    }
}

/// In turns, on all cores. A screening goes into a new folder, and includes all that it saves.
fn beside_decoding(images: &Path) -> anyhow::Result<()> {
    let entries = walkdir::WalkDir::new(images).into_iter().flatten();
    let files: Vec<_> = entries
        .map(|entry| entry.into_path())
        .filter(|path| screen::is_picture_name(path))
        .collect();
    let mut rounds = Vec::new();
    for _ in 0..9 {
        let (scratch, start) = (tempfile::tempdir()?, Instant::now());
        files
            .par_iter()
            .try_for_each(|file| Picture::read(file).map(std::hint::black_box).map(drop))?;
        let decoding = start.elapsed().as_secs_f64();
        let request = Request {
            inputs: vec![images.into()],
            out: scratch.path().into(),
            ..Request::default()
        };
        screen::run(&request, &Progress::default())?;
        let screening = start.elapsed().as_secs_f64() - decoding;
        rounds.push([screening / decoding, decoding, screening]);
    }
    rounds.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let [ratio, decoding, screening] = rounds[rounds.len() / 2];
    let [decoding, screening] = [decoding, screening].map(|seconds| files.len() as f64 / seconds);
    println!("{} images; each second, decoded {decoding:.0}, screened {screening:.0}", files.len());
    let [least, most] = [rounds[0][0], rounds[rounds.len() - 1][0]];
    println!(
        "screening takes {ratio:.2} times as long as decoding alone ({least:.2} to {most:.2})"
    );
    Ok(())
}

fn large_folder(count: usize) -> anyhow::Result<()> {
    let (scratch, progress) = (tempfile::tempdir()?, Progress::default());
    let (images, out) = (scratch.path().join("images"), scratch.path().join("out"));
    println!("{count} simulated frames of 64 × 64 pixels");
    Frames { count, side_px: 64, seed: 0 }.write(&images, &progress)?;
    let request = Request { inputs: vec![images.clone()], out: out.clone(), ..Request::default() };
    timed("screen", || screen::run(&request, &progress))?;
    timed("screen again, nothing new", || screen::run(&request, &progress))?;

    for words in [
        "select --best-per 1h --out a.txt",
        "select --out b.csv",
        "report --out c.pdf",
        "report --by day --out d.csv",
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sunsift"));
        let output = timed(words, || {
            command.args(words.split(' ')).arg(&out).current_dir(scratch.path()).output()
        })?;
        anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    for method in [Method::Auto, Method::Anomalyzer] {
        println!("\n{}, every frame labelled", method.name());
        let labels = Some(LabelInput::Table(images.join("labels.csv"), None));
        let fit = Request { method: Some(method), labels, ..Request::refit(&out) };
        timed("import labels, fit and save", || screen::run(&fit, &progress))?;
        let mut screening = timed("open", || Screening::open(&out))?;
        timed("count after a change of threshold", || screening.tally());
        let order =
            timed("order, worst first", || screening.select(&Filter::default(), Order::WorstFirst));
        timed("label one frame", || screening.label(&order[..1], Class::Unsure, ""))?;
        timed("undo", || screening.undo())?;
        let frame = &screening.frames()[0];
        let map = timed("cell map", || screening.cell_map(frame))?;
        let centre = map.and_then(|map| map.grid.cell_at([32.0; 2])).unwrap_or(0);
        timed("cell distribution", || screening.cell_distribution(frame, centre))?;
        let pictures = screening.pictures();
        timed("100 thumbnails", || {
            order.iter().take(100).try_for_each(|&id| pictures.thumbnail(id).map(drop))
        })?;
    }
    Ok(())
}
