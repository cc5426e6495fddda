//! The last rows of an export dialog: where to write, and how that is going.

use std::path::{Path, PathBuf};
use std::time::Duration;

use eframe::egui::Ui;

use crate::Result;
use crate::app::kit::{PathField, Wanted, advice, widgets};
use crate::job::{Job, Progress};

pub struct Destination {
    pub field: PathField,
    /// Gives what it did, in words.
    writing: Option<Job<String>>,
    /// A file that the user has been told is there already.
    agreed: Option<PathBuf>,
    problem: Option<String>,
}

impl Destination {
    /// Suggests this name in the current folder.
    pub fn named(name: &str) -> Self {
        let path = std::env::current_dir().unwrap_or_default().join(name);
        let field = PathField::new(Wanted::NewFile, path);
        Self { field, writing: None, agreed: None, problem: None }
    }

    pub fn path(&self) -> PathBuf {
        self.field.path().unwrap_or_default()
    }

    /// Buttons that set the name's ending, which is what decides the format.
    pub fn ending_buttons(&mut self, ui: &mut Ui, endings: &[(&str, &str)]) {
        let path = self.path();
        for &(ending, name) in endings {
            let button = ui.selectable_label(crate::files::extension(&path) == ending, name);
            if button.on_hover_text(format!("Write a .{ending} file")).clicked() {
                self.field.set(&path.with_extension(ending));
            }
        }
    }

    /// `files` lists what would be written for a path. Once that is confirmed, `write` gets it with
    /// whether to overwrite, and its words are returned when it is done.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        files: impl Fn(&Path) -> Vec<PathBuf>,
        write: impl FnOnce((&Path, bool), &Progress) -> Result<String> + Send + 'static,
    ) -> Option<String> {
        match Job::take_finished(&mut self.writing) {
            Some(Ok(words)) => return Some(words),
            Some(Err(error)) => self.problem = Some(advice::error_text(&error)),
            None => {}
        }
        if let Some(job) = &self.writing {
            widgets::progress_bar(ui, job.progress());
            widgets::button_row(ui, widgets::cancel_button);
            ui.ctx().request_repaint_after(Duration::from_millis(50));
            return None;
        }
        if let Some(problem) = &self.problem {
            ui.colored_label(ui.visuals().warn_fg_color, problem);
        }
        let verb = if self.agreed == Some(self.path()) { "Replace" } else { "Export" };
        let path = self.field.confirm(ui, verb)?;
        let is_agreed = self.agreed.as_ref() == Some(&path);
        let existing = files(&path).into_iter().find(|file| file.exists() && !is_agreed);
        self.problem = existing
            .map(|file| format!("{} exists. Choose another name, or replace it.", file.display()));
        match self.problem {
            Some(_) => self.agreed = Some(path),
            None => self.writing = Some(Job::spawn(move |it| write((&path, is_agreed), it))),
        }
        None
    }

    pub fn is_busy(&self) -> bool {
        self.writing.is_some()
    }
}
