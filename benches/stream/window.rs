//! The real window, while it opens a series, trains and scores. The pointer wanders over the image
//! most of the time, and the frame in view changes now and then.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use eframe::egui::{self, Event, Id, Key, Modifiers, RawInput, Rect, vec2};
use sunsift::app::App;

const FRAME_STEP: Duration = Duration::from_secs(15);
/// On a slow machine, it reports on the scan so far.
const PATIENCE: Duration = Duration::from_secs(100);

struct Timed {
    app: App,
    started: Instant,
    /// Once it is drawn.
    image: Option<Rect>,
    last_key: Option<Instant>,
    has_log_p: bool,
    /// This thread's processor time when the last frame began.
    began: Duration,
    /// For each frame: Sunsift's own time, and all the thread's, which takes in egui's and the driver's.
    frames: Vec<[Duration; 2]>,
}

pub fn measure(file: PathBuf) -> Result<()> {
    time_spectra(&file)?;
    super::drop_from_cache(&file)?;
    let (started, folder) = (Instant::now(), std::env::temp_dir().join("sunsift-bench"));
    let viewport = egui::ViewportBuilder::default().with_inner_size([1280.0, 720.0]);
    let persistence_path = Some(folder.join("state"));
    let options = eframe::NativeOptions { viewport, persistence_path, ..Default::default() };
    let create = |context: &eframe::CreationContext| -> Result<Box<dyn eframe::App>, _> {
        let app = App::new(context, vec![file], folder.clone());
        let (began, frames) = (thread_time(), Vec::new());
        Ok(Box::new(Timed {
            app,
            started,
            image: None,
            last_key: None,
            has_log_p: false,
            began,
            frames,
        }))
    };
    eframe::run_native("sunsift-bench", options, Box::new(create))
        .map_err(|cause| anyhow!("{cause}"))
}

/// What pointing at a pixel reads, from the disk.
fn time_spectra(file: &Path) -> Result<()> {
    let cube = sunsift::data::open(&[file.to_owned()], &Default::default())?;
    super::drop_from_cache(file)?;
    let (extent, mut times) = (cube.extent(), Vec::new());
    for number in (0..extent.pixels()).step_by(extent.pixels().div_ceil(101)) {
        let started = Instant::now();
        cube.spectra(extent.pixel(number))?;
        times.push(started.elapsed());
    }
    report("A spectrum from the disk", times);
    Ok(())
}

fn report(name: &str, mut times: Vec<Duration>) {
    times.sort();
    println!(
        "{name}: median {:.1?}, slowest {:.1?}",
        times[times.len() / 2],
        times[times.len() - 1]
    );
}

/// The kernel brings it up to date when the thread yields.
fn thread_time() -> Duration {
    std::thread::yield_now();
    let text = std::fs::read_to_string("/proc/thread-self/schedstat").expect("this is Linux");
    let nanoseconds = text.split(' ').next().and_then(|number| number.parse().ok());
    Duration::from_nanos(nanoseconds.expect("it starts with a number"))
}

impl eframe::App for Timed {
    fn raw_input_hook(&mut self, _: &egui::Context, input: &mut RawInput) {
        let Some(image) = self.image else { return };
        let (sin, cos) = self.started.elapsed().as_secs_f32().sin_cos();
        if self.started.elapsed().subsec_millis() < 700 {
            input
                .events
                .push(Event::PointerMoved(image.center() + 0.4 * image.size() * vec2(sin, cos)));
        }
        let (key, modifiers) = match self.last_key {
            None => (Key::R, Modifiers::COMMAND),
            Some(last) if last.elapsed() > FRAME_STEP => (Key::CloseBracket, Modifiers::NONE),
            Some(_) => return,
        };
        self.last_key = Some(Instant::now());
        let event =
            |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
        input.events.extend([true, false].map(event));
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        let began = thread_time();
        if let Some([_, whole]) = self.frames.last_mut() {
            *whole = began - self.began;
        }
        self.app.ui(ui, frame);
        self.began = began;
        if self.last_key.is_some() {
            self.frames.push([thread_time() - began; 2]);
        }
        let drawn = |name| ui.ctx().read_response(Id::unique(name)).map(|response| response.rect);
        if self.image.is_none() {
            self.image = drawn("Intensity map");
            self.image.inspect(|_| println!("First image after {:.2?}", self.started.elapsed()));
        }
        if !self.has_log_p && drawn("log p map").is_some() {
            self.has_log_p = true;
            println!("The map begins to fill in after {:.1?}", self.started.elapsed());
        }
        // While the pointer rests, no job is running once the scan and its tail are done.
        if self.has_log_p && (!self.app.is_busy() || self.started.elapsed() > PATIENCE) {
            self.report();
            // The window would ask whether to save the run.
            std::process::exit(0);
        }
        ui.ctx().request_repaint_after(Duration::from_millis(40));
    }
}

impl Timed {
    fn report(&self) {
        println!(
            "{} after {:.1?} and {} frames",
            if self.app.is_busy() { "Still scanning" } else { "Events are listed" },
            self.started.elapsed(),
            self.frames.len()
        );
        for (side, name) in ["Sunsift's own", "All of its thread's"].into_iter().enumerate() {
            let times = self.frames.iter().map(|frame| frame[side]).collect();
            report(&format!("{name} processor time in a frame"), times);
        }
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        status.lines().filter(|line| line.starts_with("VmHWM")).for_each(|line| println!("{line}"));
    }
}
