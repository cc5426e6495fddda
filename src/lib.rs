//! Sunsift finds rare events in solar observations. `docs/architecture.md` describes the layers.

#[cfg(feature = "gui")]
pub mod app;
pub mod cli;
pub mod data;
pub mod demo;
pub mod density;
pub mod error;
pub mod features;
pub mod figure;
pub mod files;
pub mod job;
pub mod look;
pub mod rare;
#[cfg(feature = "gui")]
pub mod render;
pub mod screen;
pub mod simd;

pub use error::{Error, Remedy, Result};

/// The version recorded in everything that Sunsift writes.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
