//! The last rows of an export dialog: where to write, and how that is going.

use std::path::{Path, PathBuf};
use std::time::Duration;

use eframe::egui::Ui;

use crate::Result;
use crate::app::advice;
use crate::app::command::{Command, Commands};
use crate::app::dialogs::{self, Purpose};
use crate::app::widgets;
use crate::job::{Job, Progress};

#[derive(Default)]
pub struct Destination {
    pub typed_path: String,
    /// Gives the commands to carry out once it is done.
    writing: Option<Job<Commands>>,
    /// A file that the user has been told is there already.
    agreed: Option<PathBuf>,
    problem: Option<String>,
}

impl Destination {
    /// Suggests this name in the current folder.
    pub fn named(name: &str) -> Self {
        let path = std::env::current_dir().unwrap_or_default().join(name);
        Self { typed_path: path.display().to_string(), ..Self::default() }
    }

    pub fn path(&self) -> PathBuf {
        widgets::typed_path(&self.typed_path).unwrap_or_default()
    }

    pub fn set_path(&mut self, path: &Path) {
        self.typed_path = path.display().to_string();
    }

    /// Buttons that set the name's ending, which is what decides the format.
    pub fn ending_buttons(&mut self, ui: &mut Ui, endings: &[(&str, &str)]) {
        let path = self.path();
        for &(ending, name) in endings {
            let button = ui.selectable_label(crate::files::extension(&path) == ending, name);
            if button.on_hover_text(format!("Write a .{ending} file")).clicked() {
                self.set_path(&path.with_extension(ending));
            }
        }
    }

    /// Returns the path once the user has confirmed it, and whether to overwrite what is there. `files`
    /// lists what would be written for one.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        commands: &mut Commands,
        files: impl Fn(&Path) -> Vec<PathBuf>,
    ) -> Option<(PathBuf, bool)> {
        match Job::take_finished(&mut self.writing) {
            Some(Ok(then)) => commands.extend([Command::Dismiss].into_iter().chain(then)),
            Some(Err(error)) => self.problem = Some(advice::error_text(&error)),
            None => {}
        }
        if let Some(job) = &self.writing {
            widgets::progress_bar(ui, job.progress());
            widgets::button_row(ui, |ui| widgets::cancel_button(ui, commands));
            ui.ctx().request_repaint_after(Duration::from_millis(50));
            return None;
        }
        if let Some(problem) = &self.problem {
            ui.colored_label(ui.visuals().warn_fg_color, problem);
        }
        let is_agreed = self.agreed == Some(self.path());
        let verb = if is_agreed { "Replace" } else { "Export" };
        let path =
            dialogs::path_row(ui, &mut self.typed_path, Purpose::FillNewFile, verb, commands)?;
        let Some(existing) = files(&path).into_iter().find(|file| file.exists() && !is_agreed)
        else {
            return Some((path, is_agreed));
        };
        self.problem =
            Some(format!("{} exists. Choose another name, or replace it.", existing.display()));
        self.agreed = Some(path);
        None
    }

    pub fn start(&mut self, write: impl FnOnce(&Progress) -> Result<Commands> + Send + 'static) {
        (self.writing, self.problem) = (Some(Job::spawn(write)), None);
    }

    pub fn is_busy(&self) -> bool {
        self.writing.is_some()
    }
}
