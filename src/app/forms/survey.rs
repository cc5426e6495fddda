//! Asks which folder is to be surveyed, and then where the survey is to be kept.

use std::path::{Path, PathBuf};

use eframe::egui::{Label, RichText, Ui};

use crate::Error;
use crate::app::kit::{PathField, Wanted, advice};

pub struct SurveyForm {
    paths: Vec<PathBuf>,
    field: PathField,
}

impl SurveyForm {
    /// With no paths, it asks for one first.
    pub fn new(paths: Vec<PathBuf>) -> Self {
        let beside = |path: &PathBuf| {
            let name = format!("{}-survey", path.file_stem().unwrap_or_default().display());
            std::env::current_dir().unwrap_or_default().join(name)
        };
        let field = PathField::new(Wanted::Folder, paths.first().map(beside).unwrap_or_default());
        Self { paths, field }
    }

    pub fn after(mut self, tried: &Path, error: &Error) -> Self {
        self.field.refuse(tried, advice::error_text(error));
        self
    }

    /// Returns the paths and the survey's folder.
    pub fn show(&mut self, ui: &mut Ui) -> Option<(Vec<PathBuf>, PathBuf)> {
        let Some(first) = self.paths.first() else {
            let text = "Give a folder. Every observation under it is scanned, and their events make one catalogue.";
            *self = Self::new(vec![self.field.ask(ui, text, "Next")?]);
            return None;
        };
        ui.add(Label::new(RichText::new(first.display().to_string()).weak()).truncate());
        let text = "The runs and the catalogue are kept in this folder. Name an earlier survey to carry on with it.";
        Some((self.paths.clone(), self.field.ask(ui, text, "Survey")?))
    }
}
