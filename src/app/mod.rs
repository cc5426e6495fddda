//! The window. It holds plain state, which only commands change, and leaves all work to jobs.

mod advice;
mod chrome;
mod command;
mod derived;
mod dialogs;
mod explore;
mod export;
mod image_frame;
mod open_form;
mod opening;
mod review;
mod save_form;
mod start;
mod theme;
mod widgets;

use std::path::PathBuf;
use std::time::Duration;

use eframe::egui::{self, ViewportCommand};

use self::command::{Command, Commands};
use self::dialogs::{Dialog, Purpose};
use self::explore::{Explore, Saved};
use self::export::Material;
use self::opening::{Opened, Source};
use self::review::Review;
use self::save_form::SaveForm;
use crate::job::Job;
use crate::rare::Draft;
use crate::{Error, Result};

const RECENT_KEY: &str = "recent";
const MAX_RECENT: usize = 6;

pub struct App {
    view: View,
    dialog: Option<Dialog>,
    /// A fault or a piece of news, shown until it is dismissed.
    notice: Option<Notice>,
    opening: Option<Job<Opened>>,
    /// A command that leaves the view, held back until the view has written all that it has.
    leaving: Option<Command>,
    /// The system's file dialog, which blocks the thread that it runs on.
    picking: Option<Job<Option<Command>>>,
    recent: Vec<PathBuf>,
    /// Where scans are kept until they are saved, and simulated data, so that its runs find their input.
    own_folder: PathBuf,
}

enum View {
    Start { typed_path: String },
    Explore(Box<Explore>),
    Review(Box<Review>),
}

struct Notice {
    text: String,
    is_fault: bool,
}

/// Shows the window until the user closes it.
pub fn run(paths: Vec<PathBuf>) -> Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Sunsift")
        .with_app_id("sunsift")
        .with_icon(theme::icon())
        .with_inner_size([1280.0, 720.0])
        .with_min_inner_size([1000.0, 600.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let own_folder = eframe::storage_dir("sunsift").unwrap_or_else(std::env::temp_dir);
    let create = move |context: &eframe::CreationContext| -> Result<Box<dyn eframe::App>, _> {
        Ok(Box::new(App::new(context, paths, own_folder)))
    };
    eframe::run_native("sunsift", options, Box::new(create)).map_err(|cause| {
        let cause = cause.to_string();
        let innermost = cause.rsplit(": ").next().unwrap_or_default();
        Error::invalid(format!("the window can't open: {innermost}"))
    })
}

impl App {
    pub fn new(
        context: &eframe::CreationContext,
        paths: Vec<PathBuf>,
        own_folder: PathBuf,
    ) -> Self {
        theme::install(&context.egui_ctx);
        if let Some(state) = &context.wgpu_render_state {
            crate::render::install(state);
        }
        let recent = context.storage.and_then(|storage| eframe::get_value(storage, RECENT_KEY));
        let unsaved = Draft::left_in(&own_folder.join(opening::DRAFTS));
        let mut app = Self {
            view: View::start(),
            dialog: None,
            notice: None,
            opening: None,
            leaving: None,
            picking: None,
            recent: recent.unwrap_or_default(),
            own_folder,
        };
        app.recent.retain(|path| !path.starts_with(app.own_folder.join(opening::DRAFTS)));
        app.recent.splice(..0, unsaved);
        if !paths.is_empty() {
            app.apply(&context.egui_ctx, Command::Open(Source::Paths(paths)));
        }
        app
    }

    /// Whether any job is still running.
    pub fn is_busy(&self) -> bool {
        self.opening.is_some()
            || self.leaving.is_some()
            || self.dialog.as_ref().is_some_and(Dialog::is_busy)
            || self.explore().is_some_and(Explore::is_busy)
            || self.view.review().is_some_and(Review::is_busy)
    }

    fn explore(&self) -> Option<&Explore> {
        self.view.explore()
    }

    fn is_writing(&self) -> bool {
        self.view.review().is_some_and(Review::has_unwritten_work)
            || self.explore().is_some_and(Explore::is_writing)
    }

    /// Asks first if the command would lose work.
    fn apply(&mut self, context: &egui::Context, command: Command) {
        let leaves_view = matches!(command, Command::Open(_) | Command::Close | Command::Quit);
        let left = self.explore().filter(|_| leaves_view);
        if left.is_some_and(Explore::is_scanning) {
            self.dialog = Some(Dialog::Scanning { then: Box::new(command) });
        } else if let Some(explore) = left.filter(|explore| explore.has_unsaved_work()) {
            self.dialog = Some(Dialog::SaveRun(SaveForm::new(explore.run_folder(), Some(command))));
        } else if leaves_view && self.is_writing() {
            self.leaving = Some(command);
        } else {
            self.carry_out(context, command);
        }
    }

    fn carry_out(&mut self, context: &egui::Context, command: Command) {
        match command {
            Command::Pick(purpose) => self.picking = Some(purpose.pick()),
            Command::Open(source) => {
                let own_folder = self.own_folder.clone();
                (self.dialog, self.notice) = (None, None);
                self.opening = Some(Job::spawn(move |progress| source.open(&own_folder, progress)));
            }
            Command::CancelOpening => self.opening = None,
            Command::Close => (self.view, self.dialog, self.opening) = (View::start(), None, None),
            Command::Quit => {
                self.view = View::start();
                context.send_viewport_cmd(ViewportCommand::Close);
            }
            Command::Discarding(command) => {
                self.carry_out(context, explore::Action::Discard.into());
                self.carry_out(context, *command);
            }
            Command::Stopping(command) => {
                self.dialog = None;
                self.carry_out(context, explore::Action::CancelScan.into());
                self.apply(context, *command);
            }
            Command::Show(sheet) => self.dialog = Dialog::new(sheet, &self.view),
            Command::Dismiss => self.dialog = None,
            Command::Fill(path) => {
                if let Some(typed) = self.dialog.as_mut().and_then(Dialog::typed_path) {
                    *typed = path.display().to_string();
                }
            }
            Command::Tell(text) => self.notice = Some(Notice { text, is_fault: false }),
            Command::Review(action) => {
                if let View::Review(review) = &mut self.view {
                    review.apply(action);
                }
            }
            Command::CopyMethods => {
                if let Some(text) = self.view.material().map(|material| material.methods_text()) {
                    context.copy_text(text.clone());
                    self.notice = Some(Notice { text: format!("Copied: {text}"), is_fault: false });
                }
            }
            Command::DismissNotice => self.notice = None,
            Command::Theme(theme) => context.set_theme(theme),
            Command::Explore(action) => {
                if matches!(action, explore::Action::SaveTo(..) | explore::Action::Check(_)) {
                    self.dialog = None;
                }
                // What went wrong last time is no news once the user tries again.
                if matches!(action, explore::Action::Scan | explore::Action::Check(_)) {
                    self.notice = None;
                }
                if let View::Explore(explore) = &mut self.view {
                    explore.apply(action);
                }
            }
        }
    }

    /// Takes in what jobs have finished, and starts those that the state calls for.
    fn collect_jobs(&mut self, context: &egui::Context, commands: &mut Commands) {
        commands.extend(Job::take_finished(&mut self.picking).and_then(Result::ok).flatten());
        match Job::take_finished(&mut self.opening) {
            Some(Ok(Opened::Explore(explore, path))) => {
                let recovered = "This scan was not saved, and is back as you left it.";
                commands.extend(
                    explore.has_unsaved_work().then(|| Command::Tell(recovered.to_owned())),
                );
                self.view = View::Explore(explore);
                self.remember(path);
            }
            Some(Ok(Opened::Review(review, folder, warnings))) => {
                self.view = View::Review(review);
                self.remember(folder);
                commands.extend((!warnings.is_empty()).then(|| Command::Tell(warnings.join(" "))));
            }
            Some(Ok(Opened::Question(dialog))) => self.dialog = Some(dialog),
            Some(Err(error)) => self.notice = Some(Notice::fault(&error)),
            None => {}
        }
        if let View::Review(review) = &mut self.view {
            if self.leaving.is_some() {
                review.wind_up();
            }
            if let Err(error) = review.update(context, commands) {
                (self.notice, self.leaving) = (Some(Notice::fault(&error)), None);
            }
        }
        if let View::Explore(explore) = &mut self.view {
            match explore.update() {
                Ok(Some(saved)) => self.tell_of(saved),
                Ok(None) => {}
                Err(error) => match SaveForm::after(&error, &mut self.leaving) {
                    Some(form) => self.dialog = Some(Dialog::SaveRun(form)),
                    None => self.notice = Some(Notice::fault(&error)),
                },
            }
        }
        if !self.is_writing() {
            commands.extend(self.leaving.take());
        }
    }

    fn tell_of(&mut self, Saved { folder, marks_set_aside, .. }: Saved) {
        let mut text = format!("Saved the run in {}", folder.display());
        text.extend(marks_set_aside.map(|path| {
            format!(
                ". The marks that were there are of other data, and are now in {}.",
                crate::files::name(&path)
            )
        }));
        self.notice = Some(Notice { text, is_fault: false });
        self.remember(folder);
    }

    fn remember(&mut self, path: PathBuf) {
        let path = std::path::absolute(&path).unwrap_or(path);
        self.recent.retain(|known| *known != path);
        self.recent.insert(0, path);
        self.recent.truncate(MAX_RECENT);
    }

    fn read_input(&self, context: &egui::Context, commands: &mut Commands) {
        let (dropped, closing): (Vec<_>, _) = context.input(|input| {
            let paths = input.raw.dropped_files.iter().map(|file| file.path().to_owned());
            (paths.collect(), input.viewport().close_requested())
        });
        if !dropped.is_empty() {
            commands.push(Command::Open(Source::Paths(dropped)));
        }
        if context.input(|input| input.events.contains(&egui::Event::WindowFocused(true))) {
            commands.push(explore::Action::LookForMarks.into());
        }
        let is_at_stake = |explore: &Explore| explore.is_scanning() || explore.has_unsaved_work();
        if closing && (self.is_writing() || self.explore().is_some_and(is_at_stake)) {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            commands.push(Command::Quit);
        }
        if self.dialog.is_none() && !egui::Popup::is_any_open(context) {
            let mut presses = command::pressed(context, &self.view);
            let mut is_first = true;
            presses.retain(|press| match (&press.command, self.view.review()) {
                (Command::Review(action), Some(review)) if press.is_repeat => {
                    std::mem::take(&mut is_first) && review.allows_repeat(action)
                }
                _ => true,
            });
            let pressed = presses.into_iter().map(|press| press.command);
            commands.extend(pressed.filter(|command| self.allows(command)));
        }
    }

    fn allows(&self, command: &Command) -> bool {
        use dialogs::Sheet;
        match command {
            Command::Explore(action) => {
                self.explore().is_some_and(|explore| explore.allows(action))
            }
            Command::Show(Sheet::Figure) | Command::CopyMethods if self.view.review().is_some() => {
                true
            }
            Command::Show(Sheet::SaveRun | Sheet::OtherRun | Sheet::Figure | Sheet::Data)
            | Command::CopyMethods => self.explore().is_some_and(Explore::can_save),
            // What is opening takes the view's place, so nothing more is written from this one.
            Command::Review(action) => {
                self.opening.is_none()
                    && self.view.review().is_some_and(|review| review.allows(action))
            }
            Command::Show(Sheet::Review(ask)) => {
                self.view.review().is_some_and(|review| review.can_ask(*ask))
            }
            Command::Close => !matches!(self.view, View::Start { .. }),
            Command::Pick(Purpose::File | Purpose::Folder) => self.picking.is_none(),
            _ => true,
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let context = ui.ctx().clone();
        let mut commands = Commands::new();
        self.collect_jobs(&context, &mut commands);
        self.read_input(&context, &mut commands);

        chrome::menu_bar(ui, self, &mut commands);
        if let Some(notice) = &self.notice {
            chrome::notice_bar(ui, notice, &mut commands);
        }
        match &mut self.view {
            View::Start { typed_path } => start::show(ui, typed_path, &self.recent, &mut commands),
            View::Explore(explore) => explore.show(ui, &mut commands),
            View::Review(review) => review.show(ui, &mut commands),
        }
        if let Some(dialog) = &mut self.dialog {
            dialog.show(&context, &self.view, &mut commands);
        }
        if let Some(job) = &self.opening {
            chrome::opening_sheet(&context, job.progress(), &mut commands);
        }

        if !commands.is_empty() {
            context.request_repaint();
        } else if self.is_busy() || self.picking.is_some() {
            // Where the processor does the drawing, each frame takes time from a long screening.
            let is_long = self.opening.as_ref().is_some_and(|job| job.progress().stage().is_some());
            let is_long = is_long || self.view.review().is_some();
            context.request_repaint_after(Duration::from_millis(if is_long { 150 } else { 40 }));
        }
        for command in commands {
            self.apply(&context, command);
        }
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        let nameable: Vec<_> = self.recent.iter().filter(|path| path.to_str().is_some()).collect();
        eframe::set_value(storage, RECENT_KEY, &nameable);
    }
}

impl View {
    fn start() -> Self {
        Self::Start { typed_path: String::new() }
    }

    fn explore(&self) -> Option<&Explore> {
        if let Self::Explore(explore) = self { Some(explore) } else { None }
    }

    fn material(&self) -> Option<Material> {
        let run = self.explore().and_then(Explore::runs).map(Material::Runs);
        run.or_else(|| self.review().map(Review::material))
    }

    fn review(&self) -> Option<&Review> {
        if let Self::Review(review) = self { Some(review) } else { None }
    }
}

impl Notice {
    fn fault(error: &Error) -> Self {
        Self { text: advice::error_text(error), is_fault: true }
    }
}
