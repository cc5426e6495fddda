//! A survey: a run for each observation of an archive, and one catalogue of their events.
//!
//! The runs are the record. The index follows them, and the tables follow the index.

mod card;
mod catalogue;
mod digest;
mod folder;
mod index;
mod kin;
mod merge;
mod naming;
mod query;
mod records;
mod sharing;
mod sweep;
mod tables;

pub use self::card::Card;
pub use self::catalogue::{Family, Survey};
pub use self::merge::merge;
pub use self::query::{Marked, Order, Query};
pub use self::records::{Entry, Observation};
pub use self::sweep::{Outcome, Request, run};
