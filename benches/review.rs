//! Times the Review or Gallery view's own work in each frame, without the graphics driver's.
//!
//! `cargo bench --bench review -- DIR` works on a copy of the screening folder DIR or, if that is a
//! survey, on a copy whose events are repeated until there are 100,000.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use eframe::egui::{Event, Key, Modifiers, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use sunsift::app::App;

type Window = Harness<'static, App>;

const FRAME: Duration = Duration::from_micros(16_667);

fn main() -> anyhow::Result<()> {
    let Some(original) = std::env::args().skip(1).find(|word| !word.starts_with('-')) else {
        println!("Name a screening folder: cargo bench --bench review -- DIR");
        return Ok(());
    };
    let copy = tempfile::tempdir()?;
    if sunsift::Survey::is_folder(original.as_ref()) {
        return gallery(original.as_ref(), copy.path());
    }
    for name in ["screening.sqlite", "model.json", "reject.txt"] {
        let from = Path::new(&original).join(name);
        std::fs::copy(&from, copy.path().join(name)).with_context(|| from.display().to_string())?;
    }
    let mut window = open(copy.path(), "Large view");
    time(&mut window, "Scroll a page a frame", |window, _| press(window, Key::PageDown));
    time(&mut window, "Move the threshold", |window, frame| {
        press(window, if frame / 20 % 2 == 0 { Key::Comma } else { Key::Period });
    });
    time(&mut window, "Hold a label key", |window, _| press(window, Key::N));
    window.get_by_role_and_label(Role::TextInput, "From").focus();
    window.step();
    window.input_mut().events.push(Event::Text("202".to_owned()));
    time(&mut window, "Filter by date", |window, frame| match frame % 10 {
        0 => window.input_mut().events.push(Event::Text((frame / 10 % 10).to_string())),
        5 => press(window, Key::Backspace),
        _ => {}
    });
    Ok(())
}

fn open(folder: &Path, awaited: &str) -> Window {
    let (started, folder) = (Instant::now(), folder.to_owned());
    let mut window = Harness::builder()
        .with_size([1280.0, 720.0])
        .build_eframe(|context| App::new(context, vec![folder.clone()], folder));
    while window.query_by_label(awaited).is_none() {
        window.step();
        std::thread::sleep(FRAME);
    }
    println!("Open, to the first picture: {:.2?}", started.elapsed());
    window
}

fn gallery(original: &Path, copy: &Path) -> anyhow::Result<()> {
    let progress = sunsift::Progress::default();
    let count = sunsift::Survey::open(original, &progress)?.events.len();
    for entry in walkdir::WalkDir::new(original).min_depth(1) {
        let entry = entry?;
        let to = copy.join(entry.path().strip_prefix(original)?);
        if entry.file_type().is_dir() {
            std::fs::create_dir(to)
        } else {
            std::fs::copy(entry.path(), to).map(drop)
        }?;
    }
    let copies = format!(
        "WITH RECURSIVE copy(n) AS (SELECT 1 UNION SELECT n + 1 FROM copy WHERE n < {})",
        100_000 / count.max(1)
    );
    rusqlite::Connection::open(copy.join("survey.sqlite"))?.execute_batch(&format!(
        "{copies} INSERT INTO events SELECT observation, t + n * 1000000, y, x, json_set(json, '$.pixel.t', t + n * 1000000), cells, NULL FROM events, copy WHERE family IS NOT NULL;
         {copies} INSERT INTO cards SELECT observation, t + n * 1000000, y, x, sample, curve, usual, close_up FROM cards JOIN events USING (observation, t, y, x), copy WHERE family IS NOT NULL;"
    ))?;
    let started = Instant::now();
    let count = sunsift::Survey::open(copy, &progress)?.events.len();
    println!("The families of {count} events: {:.2?}", started.elapsed());
    let mut window = open(copy, "Find similar");
    time(&mut window, "Scroll a page a frame", |window, _| press(window, Key::PageDown));
    time(&mut window, "Find similar, and back", |window, frame| match frame % 100 {
        0 => press(window, Key::S),
        80 => press(window, Key::Escape),
        _ => {}
    });
    Ok(())
}

fn press(window: &mut Window, key: Key) {
    let modifiers = Modifiers::NONE;
    let event = Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
    window.input_mut().events.push(event);
}

/// 300 frames at 60 a second.
fn time(window: &mut Window, name: &str, act: impl Fn(&mut Window, usize)) {
    let frame = |index| {
        act(window, index);
        let started = Instant::now();
        window.step();
        let taken = started.elapsed();
        std::thread::sleep(FRAME.saturating_sub(taken));
        taken
    };
    let mut times: Vec<_> = (0..300).map(frame).collect();
    times.sort();
    println!("{name}: median {:.1?} a frame, slowest {:.1?}", times[150], times[299]);
}
