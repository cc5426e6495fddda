//! A path that is typed, since a remote display often has no file dialog, or else picked in one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use eframe::egui::Ui;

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
    /// Why the last answer wouldn't do.
    objection: Option<String>,
    /// The output that the user has been asked about replacing.
    existing: Option<PathBuf>,
}

impl PathField {
    pub fn new(wanted: Wanted, path: impl AsRef<Path>) -> Self {
        let text = path.as_ref().display().to_string();
        Self { text, wanted, picking: None, objection: None, existing: None }
    }

    pub fn path(&self) -> Option<PathBuf> {
        widgets::typed_path(&self.text)
    }

    pub fn set(&mut self, path: &Path) {
        self.text = path.display().to_string();
    }

    /// Asks again for a path that wouldn't do.
    pub fn refuse(&mut self, tried: &Path, objection: String) {
        self.set(tried);
        self.objection = Some(objection);
    }

    /// What would be replaced has changed, so it must be asked about anew.
    pub fn forget_existing(&mut self) {
        self.existing = None;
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
    pub fn ask(&mut self, ui: &mut Ui, text: &str, verb: &str) -> Option<PathBuf> {
        ui.label(text);
        let question =
            self.existing.as_ref().map(|it| format!("{} exists. Replace it?", it.display()));
        if let Some(text) = question.as_ref().or(self.objection.as_ref()) {
            ui.colored_label(ui.visuals().error_fg_color, text);
        }
        let is_entered = question.is_none() && widgets::is_entered(ui);
        self.confirm(ui, verb).or_else(|| self.path().filter(|_| is_entered))
    }

    /// The same for an export, whose files `outputs` lists. One that exists is asked about first.
    pub fn ask_to_export(
        &mut self,
        ui: &mut Ui,
        text: &str,
        outputs: impl FnOnce(&Path) -> Vec<PathBuf>,
    ) -> Option<PathBuf> {
        let (typed, verb) =
            (self.text.clone(), if self.existing.is_some() { "Replace" } else { "Export" });
        let path = self.ask(ui, text, verb);
        if self.text != typed {
            self.forget_existing();
        }
        let path = path?;
        let existing = outputs(&path).into_iter().find(|file| file.exists());
        let is_agreed = existing.is_none() || existing == self.existing;
        self.existing = existing;
        is_agreed.then_some(path)
    }
}
