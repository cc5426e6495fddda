//! Asks where the screening of some images is to be kept.

use std::path::{Path, PathBuf};

use eframe::egui::{Label, RichText, Ui};

use crate::app::kit::{PathField, Wanted, advice, widgets};
use crate::{Error, screen};

pub struct ScreenForm {
    pub inputs: Vec<PathBuf>,
    might_be_cube: bool,
    out: PathField,
}

pub enum ScreenAnswer {
    Into(PathBuf),
    AsCube,
}

impl ScreenForm {
    pub fn new(inputs: Vec<PathBuf>, might_be_cube: bool) -> Self {
        let out = PathField::new(Wanted::Folder, screen::default_folder(&inputs));
        Self { inputs, might_be_cube, out }
    }

    pub fn after(mut self, tried: &Path, error: &Error) -> Self {
        self.out.refuse(tried, advice::error_text(error));
        self
    }

    pub fn title(&self) -> &'static str {
        if self.might_be_cube { "Are these full-disk images?" } else { "Screen these images" }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Option<ScreenAnswer> {
        let named = match &self.inputs[..] {
            [one] => one.display().to_string(),
            several => format!("{} files and folders", several.len()),
        };
        ui.add(Label::new(RichText::new(named).weak()).truncate());
        if self.might_be_cube {
            ui.label("They could also be one observation, in which to look for rare events.");
            if widgets::button(
                ui,
                "Open them as a cube",
                "Look for rare events, not for bad frames",
            ) {
                return Some(ScreenAnswer::AsCube);
            }
            ui.separator();
        }
        let text = "Verdicts, thumbnails and your labels are kept in this folder. Name an earlier \
                    one to carry on with it. The images are never changed.";
        self.out.ask(ui, text, "Screen").map(ScreenAnswer::Into)
    }
}
