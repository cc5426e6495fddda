//! The window. It holds plain state, which only commands change, and leaves all work to jobs.

mod chrome;
mod command;
mod dialogs;
mod explore;
mod forms;
mod gallery;
mod kit;
mod opening;
mod review;
mod start;

use std::path::PathBuf;
use std::time::Duration;

use eframe::egui::{self, ViewportCommand};

use self::command::{Command, Commands};
use self::dialogs::Dialog;
use self::explore::{CheckAction, Explore, SaveAction, Saved, ScanAction};
use self::forms::{DataForm, FigureForm, HeaderForm, Material, SaveForm, SurveyForm};
use self::kit::{Emit, PathField, Wanted, advice, theme};
use self::opening::{Opened, Opening};
use self::review::Review;
use crate::figure::{FigureSettings, Kind};
use crate::job::Job;
use crate::rare::Draft;
use crate::{Error, Result};

const RECENT_KEY: &str = "recent";
const MAX_RECENT: usize = 6;

pub struct App {
    page: Page,
    /// The survey that the open run was reached from.
    behind: Option<Box<gallery::Document>>,
    dialog: Option<Dialog>,
    /// A fault or a piece of news, shown until it is dismissed.
    notice: Option<Notice>,
    opening: Option<Job<Opened>>,
    opening_title: &'static str,
    /// A command that leaves the view, held back until the view has written all that it has.
    leaving: Option<Command>,
    /// The system's file dialog, which blocks the thread that it runs on.
    picking: Option<Job<Option<Vec<PathBuf>>>>,
    recent: Vec<PathBuf>,
    /// Where scans are kept until they are saved, and simulated data, so that its runs find their input.
    own_folder: PathBuf,
}

enum Page {
    Start { typed_path: String },
    Explore(Box<Explore>),
    Gallery(Box<gallery::Document>),
    Review(Box<Review>),
}

struct Notice {
    text: String,
    is_fault: bool,
}

fn own_folder() -> PathBuf {
    eframe::storage_dir("sunsift").unwrap_or_else(std::env::temp_dir)
}

/// Where the window keeps the runs that are not saved yet.
pub fn drafts_folder() -> PathBuf {
    own_folder().join(opening::DRAFTS)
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
    let create = move |context: &eframe::CreationContext| -> Result<Box<dyn eframe::App>, _> {
        Ok(Box::new(App::new(context, paths, own_folder())))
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
            page: Page::start(),
            behind: None,
            dialog: None,
            notice: None,
            opening: None,
            opening_title: "",
            leaving: None,
            picking: None,
            recent: recent.unwrap_or_default(),
            own_folder,
        };
        app.recent.retain(|path| !path.starts_with(app.own_folder.join(opening::DRAFTS)));
        app.recent.splice(..0, unsaved);
        if !paths.is_empty() {
            app.apply(&context.egui_ctx, Command::Open(Opening::Paths(paths)));
        }
        app
    }

    /// Whether any job is still running.
    pub fn is_busy(&self) -> bool {
        self.opening.is_some()
            || self.leaving.is_some()
            || self.dialog.as_ref().is_some_and(Dialog::is_busy)
            || self.page.explore().is_some_and(|explore| explore.document.is_busy())
            || self.page.gallery().is_some_and(gallery::Document::is_busy)
            || self.page.review().is_some_and(|review| review.document.is_busy())
    }

    fn is_writing(&self) -> bool {
        self.page.review().is_some_and(|review| review.document.ledger.has_unwritten_work())
            || self.page.explore().is_some_and(|explore| explore.document.is_writing())
            || self.page.gallery().is_some_and(gallery::Document::is_writing)
    }

    /// Asks first if the command would lose work.
    fn apply(&mut self, context: &egui::Context, command: Command) {
        let leaves_page = matches!(command, Command::Open(_) | Command::Close | Command::Quit);
        let left = self.page.explore().filter(|_| leaves_page).map(|explore| &explore.document);
        if left.is_some_and(|left| left.scanner.progress().is_some()) {
            self.dialog = Some(Dialog::Scanning(Box::new(command)));
        } else if let Some(left) = left.filter(|left| left.has_unsaved_work()) {
            self.dialog =
                Some(Dialog::SaveRun(SaveForm::new(left.run_folder()), Some(command.into())));
        } else if leaves_page && self.is_writing() {
            self.leaving = Some(command);
        } else {
            self.carry_out(context, command);
        }
    }

    fn carry_out(&mut self, context: &egui::Context, command: Command) {
        let dialog = rfd::FileDialog::new();
        match command {
            Command::PickFiles => {
                let dialog = dialog.set_title("Open a cube or images");
                self.picking = Some(Job::spawn(|_| Ok(dialog.pick_files())));
            }
            Command::PickFolder => {
                self.picking = Some(Job::spawn(|_| Ok(dialog.pick_folder().map(|it| vec![it]))));
            }
            Command::AskForPath => self.dialog = Some(Dialog::Open(String::new())),
            Command::AskForSurvey(paths) => {
                self.dialog = Some(Dialog::Survey(SurveyForm::new(paths)))
            }
            Command::Open(opening) => {
                let own_folder = self.own_folder.clone();
                (self.dialog, self.notice, self.opening_title) = (None, None, opening.title());
                self.opening =
                    Some(Job::spawn(move |progress| opening.open(&own_folder, progress)));
            }
            Command::CancelOpening => self.opening = None,
            Command::Close => {
                (self.page, self.dialog, self.opening) = (Page::start(), None, None);
                // It is opened anew, for what was done in the run.
                if let Some(gallery) = self.behind.take() {
                    let folder = gallery.survey.folder().to_owned();
                    self.page = Page::Gallery(gallery);
                    self.carry_out(context, Opening::Paths(vec![folder]).into());
                }
            }
            Command::Gallery(action) => self.in_gallery(context, action),
            Command::Quit => {
                self.page = Page::start();
                context.send_viewport_cmd(ViewportCommand::Close);
            }
            Command::Discarding(command) => {
                self.carry_out(context, Command::Explore(SaveAction::Discard.into()));
                self.forget_gone_drafts();
                self.carry_out(context, *command);
            }
            Command::Stopping(command) => {
                self.carry_out(context, Command::Explore(ScanAction::Cancel.into()));
                self.apply(context, *command);
            }
            Command::Help => self.dialog = Some(Dialog::Help),
            Command::Dismiss => self.dialog = None,
            Command::Tell(text) => self.notice = text.map(|text| Notice { text, is_fault: false }),
            Command::Theme(theme) => context.set_theme(theme),
            Command::Explore(action) => {
                self.dialog = self.in_explore(context, action).or(self.dialog.take())
            }
            Command::Review(action) => {
                self.dialog = self.in_review(context, action).or(self.dialog.take())
            }
        }
    }

    /// Applies an action, or returns the dialog that it asks for.
    fn in_explore(&mut self, context: &egui::Context, action: explore::Action) -> Option<Dialog> {
        use explore::{Action, Ask};
        let Page::Explore(explore) = &mut self.page else { return None };
        let Action::Ask(ask) = action else {
            // What went wrong last time is no news once the user tries again.
            if matches!(
                action,
                Action::Scan(ScanAction::Start) | Action::Check(CheckAction::Start(_))
            ) {
                self.notice = None;
            }
            explore.apply(action);
            return None;
        };
        let document = &explore.document;
        let material = || Some(Material::Runs(document.open.as_ref()?.runs()));
        Some(match ask {
            Ask::Header => Dialog::Header(HeaderForm::new(document.source().cube.header())),
            Ask::Reading => Dialog::Reading(Box::new(explore.form.clone())),
            Ask::SaveRun => Dialog::SaveRun(SaveForm::new(document.run_folder()), None),
            Ask::OtherRun => Dialog::OtherRun(PathField::new(Wanted::Folder, "")),
            Ask::Context => Dialog::Context(PathField::new(Wanted::File, "")),
            Ask::Model => Dialog::Model(PathField::new(Wanted::File, "")),
            Ask::Mask(purpose) => Dialog::Mask(purpose, PathField::new(Wanted::File, "")),
            Ask::Sensitivity => {
                let settings =
                    FigureSettings { kind: Kind::Sensitivity, ..explore.figure_settings()? };
                Dialog::Figure(Box::new(FigureForm::new(material()?, settings)))
            }
            Ask::Locate => {
                let run = document.run()?;
                Dialog::Locate(
                    run.folder().to_owned(),
                    PathField::new(Wanted::File, &run.cube.path),
                )
            }
            Ask::Figure => {
                Dialog::Figure(Box::new(FigureForm::new(material()?, explore.figure_settings()?)))
            }
            Ask::Data => {
                Dialog::Data(Box::new(DataForm::new(document.run()?, explore.export_settings())))
            }
            Ask::MethodsText => {
                self.notice = Some(Notice::of_copying(context, &material()?));
                return None;
            }
            Ask::NewScan => {
                let opening = Opening::InputOf(Box::new(document.run()?));
                self.apply(context, opening.into());
                return None;
            }
        })
    }

    fn in_gallery(&mut self, context: &egui::Context, action: gallery::Action) {
        let Page::Gallery(gallery) = &mut self.page else { return };
        let opens = matches!(action, gallery::Action::Open(_));
        gallery.apply(action);
        if let Some(entry) = gallery.current.filter(|_| opens).map(|at| &gallery.survey.events[at])
        {
            let opening = Opening::Event(gallery.survey.run_folder(entry), entry.pixel);
            self.apply(context, opening.into());
        }
    }

    fn in_review(&mut self, context: &egui::Context, action: review::Action) -> Option<Dialog> {
        use review::{Action, Ask};
        let Page::Review(review) = &mut self.page else { return None };
        let material =
            || Material::Screening(Box::new(review.document.ledger.screening().clone().into()));
        match action {
            Action::Ask(Ask::Figure) => {
                let form = FigureForm::new(material(), review.figure_settings());
                return Some(Dialog::Figure(Box::new(form)));
            }
            Action::Ask(Ask::MethodsText) => {
                self.notice = Some(Notice::of_copying(context, &material()))
            }
            Action::Ask(ask) => {
                return Some(Dialog::Review(Box::new(review::Form::new(ask, &review.document)?)));
            }
            Action::News(review::News(text)) => self.carry_out(context, Command::Tell(text)),
            Action::Reopen(folder) => self.apply(context, Opening::Paths(vec![folder]).into()),
            action => review.apply(action),
        }
        None
    }

    /// Takes in what jobs have finished, and starts those that the state calls for.
    fn collect_jobs(&mut self, context: &egui::Context, commands: &mut Commands) {
        let picked = Job::take_finished(&mut self.picking).and_then(Result::ok).flatten();
        commands.maybe(picked.map(Opening::Paths));
        match Job::take_finished(&mut self.opening) {
            Some(Ok(opened)) => self.take_in(opened, commands),
            Some(Err(error)) => self.notice = Some(Notice::fault(&error)),
            None => {}
        }
        if let Page::Gallery(gallery) = &mut self.page
            && let Err(error) = gallery.update(context)
        {
            (self.notice, self.leaving) = (Some(Notice::fault(&error)), None);
        }
        if let Page::Review(review) = &mut self.page {
            if self.leaving.is_some() {
                review.document.ledger.wind_up();
            }
            let mut actions = Vec::new();
            if let Err(error) = review.document.update(context, &mut actions) {
                (self.notice, self.leaving) = (Some(Notice::fault(&error)), None);
            }
            commands.extend(actions.into_iter().map(Command::Review));
        }
        if let Page::Explore(explore) = &mut self.page {
            match explore.document.update() {
                Ok(Some(saved)) => self.tell_of(saved),
                Ok(None) => {}
                Err(error) => match SaveForm::after(&error) {
                    Some(form) => {
                        self.dialog = Some(Dialog::SaveRun(form, self.leaving.take().map(Box::new)))
                    }
                    None => self.notice = Some(Notice::fault(&error)),
                },
            }
        }
        if !self.is_writing() {
            commands.extend(self.leaving.take());
        }
    }

    fn take_in(&mut self, opened: Opened, commands: &mut Commands) {
        let (page, path) = match opened {
            Opened::Question(dialog) => return self.dialog = Some(dialog),
            Opened::Event(explore) => {
                if let Page::Gallery(gallery) =
                    std::mem::replace(&mut self.page, Page::Explore(explore))
                {
                    self.behind = Some(gallery);
                }
                return;
            }
            Opened::Explore(explore, path) => {
                let unsaved = "This scan is not saved yet. To keep it, click “Save the run…”.";
                let news = Command::Tell(Some(unsaved.to_owned()));
                commands.when(explore.document.has_unsaved_work(), news);
                (Page::Explore(explore), path)
            }
            Opened::Gallery(mut gallery) => {
                let folder = gallery.survey.folder().to_owned();
                if let Some(earlier) = self.page.gallery().filter(|it| it.survey.folder() == folder)
                {
                    gallery.follow(earlier);
                }
                (Page::Gallery(gallery), folder)
            }
            Opened::Review(review, folder, warnings) => {
                commands.when(!warnings.is_empty(), Command::Tell(Some(warnings.join(" "))));
                (Page::Review(review), folder)
            }
        };
        (self.page, self.behind) = (page, None);
        self.remember(path);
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
        self.forget_gone_drafts();
        self.remember(folder);
    }

    fn forget_gone_drafts(&mut self) {
        let drafts = self.own_folder.join(opening::DRAFTS);
        self.recent.retain(|path| !path.starts_with(&drafts) || path.exists());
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
            commands.push(Command::Open(Opening::Paths(dropped)));
        }
        if context.input(|input| input.events.contains(&egui::Event::WindowFocused(true))) {
            commands.push(Command::Explore(SaveAction::LookForMarks.into()));
        }
        let is_at_stake = |Explore { document, .. }: &Explore| {
            document.scanner.progress().is_some() || document.has_unsaved_work()
        };
        if closing && (self.is_writing() || self.page.explore().is_some_and(is_at_stake)) {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            commands.push(Command::Quit);
        }
        if self.dialog.is_none() && !egui::Popup::is_any_open(context) {
            let mut presses = command::pressed(context, &self.page);
            let mut is_first = true;
            presses.retain(|press| match (&press.command, self.page.review()) {
                (Command::Review(action), Some(review)) if press.is_repeat => {
                    std::mem::take(&mut is_first) && review.allows_repeat(action)
                }
                (Command::Explore(action), _) if press.is_repeat => action.is_step(),
                (Command::Gallery(gallery::Action::Mark(..)), _) => !press.is_repeat,
                _ => true,
            });
            let pressed = presses.into_iter().map(|press| press.command);
            commands.extend(pressed.filter(|command| self.allows(command)));
        }
    }

    fn allows(&self, command: &Command) -> bool {
        match command {
            Command::Explore(action) => self.page.explore().is_some_and(|it| it.allows(action)),
            // What is opening takes the view's place, so nothing more is written from this one.
            Command::Review(action) => {
                self.opening.is_none()
                    && self.page.review().is_some_and(|review| review.allows(action))
            }
            Command::Gallery(_) => self.opening.is_none(),
            Command::Close => !matches!(self.page, Page::Start { .. }),
            Command::PickFiles | Command::PickFolder => self.picking.is_none(),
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
            chrome::notice_bar(ui, notice, self.page.review().is_some(), &mut commands);
        }
        match &mut self.page {
            Page::Start { typed_path } => start::show(ui, typed_path, &self.recent, &mut commands),
            Page::Explore(explore) => {
                commands.extend(explore.show(ui).into_iter().map(Command::Explore))
            }
            Page::Gallery(document) => {
                let actions =
                    gallery::show(ui, document).into_iter().filter(|_| self.opening.is_none());
                commands.extend(actions.map(Command::Gallery))
            }
            Page::Review(review) => {
                commands.extend(review.show(ui).into_iter().map(Command::Review))
            }
        }
        if let Some(dialog) = &mut self.dialog {
            dialog.show(&context, &self.page, &mut commands);
        }
        if let Some(job) = &self.opening {
            chrome::opening_sheet(&context, self.opening_title, job.progress(), &mut commands);
        }

        if !commands.is_empty() {
            context.request_repaint();
        } else if self.is_busy() || self.picking.is_some() {
            // Where the processor does the drawing, each frame takes time from a long screening.
            let is_long = self.opening.as_ref().is_some_and(|job| job.progress().stage().is_some());
            let is_long = is_long || self.page.review().is_some();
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

impl Page {
    fn start() -> Self {
        Self::Start { typed_path: String::new() }
    }

    fn explore(&self) -> Option<&Explore> {
        if let Self::Explore(explore) = self { Some(explore) } else { None }
    }

    fn gallery(&self) -> Option<&gallery::Document> {
        if let Self::Gallery(gallery) = self { Some(gallery) } else { None }
    }

    fn review(&self) -> Option<&Review> {
        if let Self::Review(review) = self { Some(review) } else { None }
    }
}

impl Notice {
    /// Puts the methods text on the clipboard.
    fn of_copying(context: &egui::Context, material: &Material) -> Self {
        let text = material.methods_text();
        context.copy_text(text.clone());
        Self { text: format!("Copied: {text}"), is_fault: false }
    }

    fn fault(error: &Error) -> Self {
        Self { text: advice::error_text(error), is_fault: true }
    }
}
