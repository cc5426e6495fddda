//! The rare-events job: cube → sample → fit → score → tail → events → families, and its run folder.

mod brightness;
mod comparison;
mod destination;
mod draft;
mod events;
mod examined;
mod excerpt;
mod export;
mod families;
mod folder;
mod input;
mod likeness;
mod map;
mod map_file;
mod marks;
mod merge;
mod methods_text;
mod model;
mod order;
mod probes;
mod quiet_sun;
mod ranking;
mod rarest;
mod reading;
mod record;
mod run;
mod scan;
mod scoring;
mod settings;
mod spread;
mod stamp;
mod store;
mod tables;
mod tail;
mod typical;
mod workspace;

pub use brightness::Brightness;
pub use comparison::{
    Comparison, Finding, Found, MAX_COMPARED, NEAR_FACTOR, Overlap, check_folder_name,
    check_same_grid, cut_to_match, run_names,
};
pub use destination::{Replace, check_output};
pub use draft::Draft;
pub use events::Event;
pub use excerpt::{Excerpt, ImageAt};
pub use export::{Chosen, ExportSettings, Exported, export};
pub use families::{Family, Profile};
pub use folder::{FIGURES_FILE, VIEW_FILE, is_run_folder, rewrite};
pub use input::Input;
pub use likeness::{Explanation, Ordinary, most_like};
pub use map::LogPMap;
pub use marks::{Change, Mark, Marked, Marks, Target, Verdict};
pub use merge::Merge;
pub use methods_text::methods_text;
pub use model::Model;
pub use order::order;
pub use quiet_sun::{QuietArea, QuietSun, Reference};
pub use run::{Run, ScanRequest, Scanned, scan};
pub use scan::{Scan, Seconds};
pub use scoring::Filling;
pub use settings::{ModelSource, ScanSettings};
pub use tail::{Cut, MAX_FAMILIES, RarePixel, Tail, TailSettings};
pub use typical::Typical;
pub use workspace::{Scored, Workspace};
