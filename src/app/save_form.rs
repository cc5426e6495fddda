//! Asks where a run is to be kept, and before it takes the place of another.

use std::path::PathBuf;

use eframe::egui::Ui;

use super::command::{Command, Commands};
use super::dialogs::{Purpose, browsed_path};
use super::explore::Action;
use super::widgets;
use crate::rare::Replace;
use crate::{Error, files};

pub struct SaveForm {
    pub typed_path: String,
    /// A command that would lose the work. It goes on by itself once the run is saved.
    then: Option<Box<Command>>,
    obstacle: Option<Obstacle>,
}

enum Obstacle {
    /// With what the folder holds.
    Occupied(PathBuf, String),
    Gone(PathBuf),
}

impl SaveForm {
    pub fn new(folder: PathBuf, then: Option<Command>) -> Self {
        Self { typed_path: folder.display().to_string(), then: then.map(Box::new), obstacle: None }
    }

    /// The question that a failure to save raises, if it raises one.
    pub fn after(error: &Error, then: &mut Option<Command>) -> Option<Self> {
        let (folder, obstacle) = match error.clone() {
            Error::Occupied { path, held } => (path.clone(), Obstacle::Occupied(path, held)),
            Error::Gone { path } => (path.clone(), Obstacle::Gone(path)),
            _ => return None,
        };
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        Some(Self { obstacle: Some(obstacle), ..Self::new(folder, then.take()) })
    }

    pub fn title(&self) -> &'static str {
        match (&self.obstacle, &self.then) {
            (Some(Obstacle::Gone(_)), _) => "Where is the run now?",
            (_, Some(_)) => "Save this scan first?",
            (_, None) => "Save the run",
        }
    }

    fn folder(&self) -> Option<PathBuf> {
        std::path::absolute(widgets::typed_path(&self.typed_path)?).ok()
    }

    pub fn show(&mut self, ui: &mut Ui, commands: &mut Commands) {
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
            _ if self.then.is_some() => {
                ui.label("Its map, its events and your marks are lost unless they go into a folder.");
            }
            _ => drop(ui.label("The folder gets the map as FITS, the lists as CSV, and the model.")),
        }
        let entered = browsed_path(ui, &mut self.typed_path, Purpose::FillFolder, commands);
        // Keys may have come in the same frame as Enter.
        let typed = self.folder();
        let replace = if typed == shown { replace } else { Replace::Nothing };
        widgets::button_row(ui, |ui| {
            let is_replacing = replace == Replace::Anything;
            let save = widgets::primary_button(ui, if is_replacing { "Replace" } else { "Save" });
            // A second Enter must not replace what the first one found there.
            let is_confirmed =
                save.on_hover_text("Save it there").clicked() || entered && !is_replacing;
            if let Some(folder) = typed.filter(|_| is_confirmed) {
                commands.push(Action::SaveTo(folder, replace).into());
                commands.extend(self.then.as_deref().cloned());
            }
            widgets::cancel_button(ui, commands);
            if let Some(then) = &self.then {
                let discard = ui.button("Discard it").on_hover_text("Go on without saving");
                commands.extend(discard.clicked().then(|| Command::Discarding(then.clone())));
            }
        });
    }
}
