//! What is made of a finished run: comparisons, exports, maps of a line and a methods paragraph.

mod brightness;
mod comparison;
mod export;
mod line_maps;
mod methods_text;
mod sensitivity;

pub use self::brightness::Brightness;
pub use self::comparison::{
    Comparison, Finding, Found, MAX_COMPARED, NEAR_FACTOR, Overlap, check_folder_name,
    check_same_grid, cut_to_match, run_names,
};
pub use self::export::{Chosen, ExportSettings, Exported, export};
pub use self::line_maps::{line_map, write_line_maps};
pub use self::methods_text::methods_text;
pub use self::sensitivity::{BACKGROUNDS, Curve, STRENGTHS_PERCENT, Sensitivity};
