//! A path that is typed, since a remote display often has no file dialog, or else picked in one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use eframe::egui::{Key, Ui};

use super::widgets;
use crate::job::Job;

#[derive(Clone, Copy)]
pub enum Wanted {
    File,
    NewFile,
    Folder,
}

pub struct PathField {
    text: String,
    wanted: Wanted,
    /// The system's dialog blocks the thread that it runs on.
    picking: Option<Job<Option<PathBuf>>>,
}

impl PathField {
    pub fn new(wanted: Wanted, path: impl AsRef<Path>) -> Self {
        Self { text: path.as_ref().display().to_string(), wanted, picking: None }
    }

    pub fn path(&self) -> Option<PathBuf> {
        widgets::typed_path(&self.text)
    }

    pub fn set(&mut self, path: &Path) {
        self.text = path.display().to_string();
    }

    /// Returns whether Enter was pressed in the field.
    pub fn show(&mut self, ui: &mut Ui) -> bool {
        if let Some(Ok(Some(path))) = Job::take_finished(&mut self.picking) {
            self.set(&path);
        } else if self.picking.is_some() {
            ui.ctx().request_repaint_after(Duration::from_millis(100));
        }
        let row = ui.horizontal(|ui| {
            let width = ui.available_width() - 90.0;
            let entered = widgets::path_field(ui, &mut self.text, ["Path", ""], width);
            if widgets::button(ui, "Browse…", "Choose it in the system's file dialog") {
                let (wanted, dialog) = (self.wanted, rfd::FileDialog::new());
                self.picking = Some(Job::spawn(move |_| {
                    Ok(match wanted {
                        Wanted::File => dialog.pick_file(),
                        Wanted::NewFile => dialog.save_file(),
                        Wanted::Folder => dialog.pick_folder(),
                    })
                }));
            }
            entered
        });
        row.inner
    }

    /// With a dialog's buttons. Returns the path once it is confirmed.
    pub fn confirm(&mut self, ui: &mut Ui, verb: &str) -> Option<PathBuf> {
        (self.show(ui) | widgets::confirm_row(ui, verb)).then(|| self.path()).flatten()
    }

    /// The same, under a question and why the last answer wouldn't do. With no control in focus,
    /// Enter takes the path that is offered, though never to replace a file.
    pub fn ask(
        &mut self,
        ui: &mut Ui,
        text: &str,
        objection: Option<&str>,
        verb: &str,
    ) -> Option<PathBuf> {
        ui.label(text);
        objection.map(|objection| ui.colored_label(ui.visuals().error_fg_color, objection));
        let is_entered = ui.memory(|memory| memory.focused().is_none())
            && ui.input(|input| input.key_pressed(Key::Enter));
        self.confirm(ui, verb).or_else(|| self.path().filter(|_| is_entered && verb != "Replace"))
    }
}
