//! The second job: finding bad frames among full-disk images, and keeping people's labels of them.
//!
//! [`run`] reads images into a screening folder and fits a model. [`Screening`] is such a folder,
//! open: its frames, verdicts and labels. [`Pictures`] fetches what is to be shown, on any thread.

pub mod anomalyzer;
pub mod auto;
mod cells;
mod copies;
mod earlier_models;
pub mod evaluation;
mod export;
mod features;
mod fit;
mod float_lists;
mod frame;
mod ganomaly;
mod indexer;
mod inspect;
mod judgements;
mod labels;
mod lock;
mod methods_text;
mod metrics;
mod model;
mod model_change;
mod names;
mod origin;
mod pictures;
mod plane;
mod recognise;
mod run;
mod scale;
mod screening;
mod shards;
mod split;
mod store;
mod svm;
mod view;
mod walk;

pub use cells::{CellGrid, CellMap};
pub use export::{List, check_output};
pub use frame::{Facts, Frame, FrameId, ImageKind, Verdict};
pub use indexer::Indexed;
pub use inspect::CellDistribution;
pub use labels::{ANOMALY_KINDS, Class, Disagreement, Exported, Imported, Label, Prefer, Source};
pub use metrics::Confusion;
pub use model::{MAX_EPOCHS, MAX_MIN_CELLS, Method, Model, Thresholds, Training, Tuning};
pub use model_change::ModelChange;
pub use pictures::Pictures;
pub use recognise::{Contents, recognise};
pub use run::{LabelInput, Outcome, Request, run};
pub use screening::Screening;
pub use shards::merge;
pub use view::{Filter, LabelFilter, Order, Tally};
pub use walk::{default_folder, is_picture_name};
