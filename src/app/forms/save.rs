//! Asks where a run is to be kept, and before it takes the place of another.

use std::path::PathBuf;

use eframe::egui::Ui;

use crate::app::kit::{PathField, Wanted, widgets};
use crate::rare::Replace;
use crate::{Error, files};

pub struct SaveForm {
    field: PathField,
    obstacle: Option<Obstacle>,
}

pub enum SaveAnswer {
    Into(PathBuf, Replace),
    Discard,
}

enum Obstacle {
    /// With what the folder holds.
    Occupied(PathBuf, String),
    Gone(PathBuf),
}

impl SaveForm {
    pub fn new(folder: PathBuf) -> Self {
        Self { field: PathField::new(Wanted::Folder, folder), obstacle: None }
    }

    /// The question that a failure to save raises, if it raises one.
    pub fn after(error: &Error) -> Option<Self> {
        let (folder, obstacle) = match error.clone() {
            Error::Occupied { path, held } => (path.clone(), Obstacle::Occupied(path, held)),
            Error::Gone { path } => (path.clone(), Obstacle::Gone(path)),
            _ => return None,
        };
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        Some(Self { obstacle: Some(obstacle), ..Self::new(folder) })
    }

    /// `is_leaving` says that the work is lost unless it is saved.
    pub fn title(&self, is_leaving: bool) -> &'static str {
        match (&self.obstacle, is_leaving) {
            (Some(Obstacle::Gone(_)), _) => "Where is the run now?",
            (_, true) => "Save this scan first?",
            (_, false) => "Save the run",
        }
    }

    fn folder(&self) -> Option<PathBuf> {
        std::path::absolute(self.field.path()?).ok()
    }

    pub fn show(&mut self, ui: &mut Ui, is_leaving: bool) -> Option<SaveAnswer> {
        let shown = self.folder();
        let mut replace = Replace::Nothing;
        match &self.obstacle {
            Some(Obstacle::Occupied(folder, held)) if std::path::absolute(folder).ok() == shown => {
                let text = format!("This folder holds {held}. Replace it, or choose another.");
                ui.colored_label(ui.visuals().warn_fg_color, text);
                replace = Replace::Anything;
            }
            Some(Obstacle::Gone(folder)) => drop(ui.label(format!(
                "The folder “{}” has been moved or deleted, or holds another scan now. Give its new \
                 place, or any folder to save the run and your marks in.",
                files::name(folder)
            ))),
            _ if is_leaving => {
                ui.label("Its map, its events and your marks are lost unless they go into a folder.");
            }
            _ => drop(ui.label("The folder gets the map as FITS, the lists as CSV, and the model.")),
        }
        let entered = widgets::is_entered(ui) | self.field.show(ui);
        // Keys may have come in the same frame as Enter.
        let typed = self.folder();
        let replace = if typed == shown { replace } else { Replace::Nothing };
        widgets::button_row(ui, |ui| {
            let is_replacing = replace == Replace::Anything;
            let save = ui.add(widgets::primary(if is_replacing { "Replace" } else { "Save" }));
            // A second Enter must not replace what the first one found there.
            let is_confirmed =
                save.on_hover_text("Save it there").clicked() || entered && !is_replacing;
            widgets::cancel_button(ui);
            if is_leaving && widgets::button(ui, "Discard it", "Go on without saving") {
                return Some(SaveAnswer::Discard);
            }
            typed.filter(|_| is_confirmed).map(|folder| SaveAnswer::Into(folder, replace))
        })
    }
}
