//! Sunsift finds rare events in solar observations, and bad frames among full-disk images.
//!
//! # Rare events
//!
//! [`open`] reads files as a [`Cube`], and [`Cube::from_array`] takes values from memory. [`scan`]
//! learns the cube's spectra and writes a run folder, which [`Run::open`] and the window open.
//!
//! ```
//! use sunsift::{Cube, Pixel, Progress, ScanRequest};
//!
//! // A simulated line of varying depth, with a small patch in emission.
//! let values = ndarray::Array3::from_shape_fn((9, 40, 50), |(step, y, x)| {
//!     let noise = ((step * 7919 + y * 104_729 + x * 1_299_709) as f32).sin();
//!     let is_odd = y.abs_diff(12) <= 1 && x.abs_diff(34) <= 1;
//!     let depth = if is_odd { -30.0 } else { 50.0 + 5.0 * (x as f32 / 3.0).sin() };
//!     100.0 - depth * (-(step as f32 - 4.0).powi(2) / 3.0).exp() + noise
//! });
//! let wavelengths = (0..9).map(|step| 6301.3 + 0.05 * f64::from(step)).collect();
//! let cube = Cube::from_array(values.into_dyn(), "wav,y,x".parse()?, Some(wavelengths))?;
//!
//! # let folder = tempfile::tempdir()?;
//! # let out = folder.path().join("run");
//! let run = sunsift::scan(cube, &ScanRequest::to(out), &Progress::default())?;
//! let first = &run.tail.events[0];
//! let Pixel { y, x, .. } = first.peak.pixel;
//! assert!(first.is_beyond_chance() && y.abs_diff(12) <= 1 && x.abs_diff(34) <= 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Bad frames
//!
//! [`screen()`] judges a folder of images and writes a screening folder, which [`Screening::open`] and
//! the window open.
//!
//! ```
//! use sunsift::{FrameVerdict, Progress, ScreenRequest};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (images, out) = (folder.path().join("images"), folder.path().join("screened"));
//! # sunsift::demo::frames::Frames { count: 8, side_px: 128, seed: 0 }.write(&images, &Progress::default())?;
//! let request = ScreenRequest { inputs: vec![images], out, ..Default::default() };
//! let screening = sunsift::screen(&request, &Progress::default())?.screening;
//! for frame in screening.frames() {
//!     if screening.verdict(frame) == FrameVerdict::Anomalous {
//!         println!("{}: {}", frame.file, screening.reason(frame));
//!     }
//! }
//! # assert_eq!(screening.tally().anomalous, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod rank;

// These are public only for the program, the Python binding, the tests and the benchmarks, and change freely.
#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod app;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod demo;
#[doc(hidden)]
pub mod density;
#[doc(hidden)]
pub mod features;
#[doc(hidden)]
pub mod figure;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod job;
#[doc(hidden)]
pub mod look;
#[doc(hidden)]
pub mod physics;
#[doc(hidden)]
pub mod plot;
#[doc(hidden)]
pub mod rare;
#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod render;
#[doc(hidden)]
pub mod screen;
#[doc(hidden)]
pub mod simd;

pub use data::{AxisOrder, Cube, OpenOptions, Pixel, open};
pub use density::{FitSettings, Method};
pub use error::{Error, Remedy, Result};
pub use features::Selection;
pub use job::Progress;
pub use rare::survey::{Request as SurveyRequest, Survey, run as survey};
pub use rare::{
    Change, Cut, Event, Flow, ModelSource, RarePixel, Replace, Run, ScanRequest, ScanSettings,
    Tail, TailSettings, Target, Verdict, scan,
};
pub use screen::{
    Class, Frame, Judged, Outcome, Request as ScreenRequest, Screening, Verdict as FrameVerdict,
    judge, run as screen,
};

/// The version recorded in everything that Sunsift writes.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
