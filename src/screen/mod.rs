//! The second job: finding bad frames among full-disk images, and keeping people's labels of them.
//!
//! [`run`] reads images into a screening folder and fits a model. [`Screening`] is such a folder,
//! open: its frames, verdicts and labels. [`Pictures`] fetches what is to be shown, on any thread.

mod catalogue;
mod curate;
pub mod evaluation;
mod fit;
mod float_lists;
mod inspect;
mod intake;
mod judgements;
mod labels;
mod lists;
mod measure;
mod methods;
mod model_change;
mod pictures;
mod run;
mod screening;
mod shards;
mod single;
mod split;
mod store;
mod watch;

pub use catalogue::dates;
pub use catalogue::metrics::Confusion;
pub use catalogue::names::is_picture_name;
pub use catalogue::selection::{Filter, LabelFilter, Order, Tally};
pub use catalogue::{
    ANOMALY_KINDS, Class, Frame, FrameId, Label, List, MAX_MIN_CELLS, Source, Thresholds, Verdict,
};
pub use curate::{Curation, Lane, Period, Report, Selection, State};
pub use inspect::CellDistribution;
pub use intake::walk::default_folder;
pub use intake::{Contents, Indexed, recognise};
pub use labels::{Disagreement, Exported, Imported, LabelInput, Prefer, check_output};
pub use measure::{CellGrid, CellMap, Facts, ImageKind};
pub use methods::{MAX_EPOCHS, Method, Model, Training, Tuning, anomalyzer, auto};
pub use model_change::ModelChange;
pub use pictures::Pictures;
pub use run::{Outcome, Request, run};
pub use screening::Screening;
pub use shards::merge;
pub use single::{Judged, judge};
pub use watch::watch;
