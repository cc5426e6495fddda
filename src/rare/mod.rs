//! The rare-events job: cube → sample → fit → score → tail → events → families, and its run folder.

mod brightness;
mod comparison;
mod events;
mod export;
mod families;
mod likeness;
mod map;
mod map_file;
mod marks;
mod methods_text;
mod model;
mod quiet_sun;
mod record;
mod run;
mod scan;
mod spread;
mod tables;
mod tail;

pub use brightness::Brightness;
pub use comparison::{
    Comparison, Finding, Found, MAX_COMPARED, NEAR_FACTOR, Overlap, check_folder_name,
    check_same_grid, run_names, tail_to_match,
};
pub use events::Event;
pub use export::{Chosen, ExportSettings, Subject, export};
pub use families::{Family, Profile};
pub use likeness::{Explanation, Ordinary, most_like};
pub use map::LogPMap;
pub use marks::{Mark, Marks, Verdict};
pub use methods_text::methods_text;
pub use model::Model;
pub use quiet_sun::{QuietArea, QuietSun, Reference};
pub use record::{parse_versioned, provenance};
pub use run::{
    FIGURES_FILE, Run, VIEW_FILE, check_destination, check_output, inputs, is_run_folder, save,
    save_tail,
};
pub use scan::{Scan, ScanSettings, Seconds, scan};
pub use tail::{Cut, MAX_FAMILIES, RarePixel, Tail, TailSettings};
