//! The window, driven as a user drives it: by its labels, the pointer and the keys.
#![cfg(feature = "gui")]
#![allow(clippy::unwrap_used)]

mod access;
mod compare;
mod curation;
mod driver;
mod explore;
mod export;
mod gallery;
mod keeping;
mod measures;
mod plots;
mod reading;
mod regions;
mod review;
mod shader;
mod streaming;
#[path = "../support/mod.rs"]
mod support;
mod walk;
