//! What is made of a screening's verdicts: a data set of its best frames, and a report of its time.

mod gaps;
mod links;
mod report;
mod select;

pub use self::gaps::Period;
pub use self::report::{Lane, Report, State};
pub use self::select::{Curation, Selection};
