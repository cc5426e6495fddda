//! The rare-events job: cube → sample → fit → score → tail → events → families, and its run folder.

mod brightness;
mod comparison;
mod events;
mod examined;
mod export;
mod families;
mod folder;
mod likeness;
mod map;
mod map_file;
mod marks;
mod merge;
mod methods_text;
mod model;
mod quiet_sun;
mod ranking;
mod record;
mod run;
mod scan;
mod scoring;
mod spread;
mod stamp;
mod tables;
mod tail;
mod unsaved;
mod workspace;

pub use brightness::Brightness;
pub use comparison::{
    Comparison, Finding, Found, MAX_COMPARED, NEAR_FACTOR, Overlap, check_folder_name,
    check_same_grid, run_names, tail_to_match,
};
pub use events::Event;
pub use export::{Chosen, ExportSettings, Subject, export};
pub use families::{Family, Profile};
pub use folder::{FIGURES_FILE, VIEW_FILE};
pub use likeness::{Explanation, Ordinary, most_like};
pub use map::LogPMap;
pub use marks::{Mark, Marks, Verdict};
pub use merge::Merge;
pub use methods_text::methods_text;
pub use model::Model;
pub use quiet_sun::{QuietArea, QuietSun, Reference};
pub use record::{parse_versioned, provenance};
pub use run::{Run, check_destination, check_output, inputs, is_run_folder, save, save_tail};
pub use scan::{Scan, ScanSettings, Seconds};
pub use scoring::Filling;
pub use tail::{Cut, MAX_FAMILIES, RarePixel, Tail, TailSettings};
pub use unsaved::{Scanner, scan};
pub use workspace::{Scored, Workspace};
