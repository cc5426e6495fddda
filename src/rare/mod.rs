//! The rare-events job: cube → sample → fit → score → tail → events → families, and its run folder.

mod analysis;
mod flow;
mod reports;
mod run;
mod scan;
pub mod survey;
mod tail;

pub use analysis::{Explanation, QuietArea, QuietSun, Reference, Typical, most_like};
pub use flow::Flow;
pub use reports::{
    BACKGROUNDS, Brightness, Chosen, Comparison, Curve, ExportSettings, Exported, Finding, Found,
    MAX_COMPARED, NEAR_FACTOR, Overlap, STRENGTHS_PERCENT, Sensitivity, check_folder_name,
    check_same_grid, cut_to_match, export, line_map, methods_text, run_names, write_line_maps,
};
pub use run::{
    Draft, Excerpt, FIGURES_FILE, FirstLook, ImageAt, Input, Merge, Replace, Run, ScanRequest,
    Scanned, Scored, TABLES, VIEW_FILE, Workspace, check_output, is_run_folder, rewrite, scan,
    tables,
};
pub use scan::{
    BEYOND_CHANCE, Filling, LogPMap, Model, ModelSource, Scan, ScanSettings, SearchView, Seconds,
    has_other_views,
};
pub use tail::{
    Change, Cut, Event, Family, Listing, MAX_FAMILIES, Mark, Marked, Marks, Profile, Quantity,
    RarePixel, Tail, TailSettings, Target, Verdict, chance_text, order,
};
