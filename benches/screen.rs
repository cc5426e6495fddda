//! Times what the Review view does with a large screening folder.
//!
//! `cargo bench --bench screen -- [FRAMES]`, with 100,000 simulated frames by default.

use std::time::Instant;

use sunsift::demo::frames::Frames;
use sunsift::job::Progress;
use sunsift::screen::{
    self, Class, Filter, LabelInput, Method, Order, Pictures, Request, Screening,
};

fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let value = std::hint::black_box(work());
    println!("{what:<36}{:>10.1} ms", start.elapsed().as_secs_f64() * 1e3);
    value
}

fn main() -> anyhow::Result<()> {
    let count = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(100_000);
    let (scratch, progress) = (tempfile::tempdir()?, Progress::default());
    let (images, out) = (scratch.path().join("images"), scratch.path().join("out"));
    println!("{count} simulated frames of 64 × 64 pixels");
    Frames { count, side_px: 64, seed: 0 }.write(&images, &progress)?;
    let request = Request { inputs: vec![images.clone()], out: out.clone(), ..Request::default() };
    timed("screen", || screen::run(&request, &progress))?;
    timed("screen again, nothing new", || screen::run(&request, &progress))?;

    for method in [Method::Auto, Method::Anomalyzer] {
        println!("\n{}, every frame labelled", method.name());
        let labels = Some(LabelInput::Table(images.join("labels.csv")));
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
        let pictures = Pictures::open(&out)?;
        timed("100 thumbnails", || {
            order.iter().take(100).try_for_each(|&id| pictures.thumbnail(id).map(drop))
        })?;
    }
    Ok(())
}
