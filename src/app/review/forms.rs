//! The Review view's dialogs.

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{Button, Key, Label, RichText, ScrollArea, Ui};

use super::Review;
use super::action::{Choice, Export, Step};
use super::method_forms::{choose_evaluation, choose_method, quick_evaluation};
use super::writing::Import;
use crate::app::advice;
use crate::app::command::{Command, Commands};
use crate::app::dialogs::{self, Purpose, Sheet};
use crate::app::opening::Source;
use crate::app::widgets;
use crate::screen::anomalyzer::Settings;
use crate::screen::{
    self, Disagreement, LabelInput, List, Method, Prefer, Request, Screening, evaluation,
};

/// A form to show.
#[derive(Clone, Copy)]
pub enum Ask {
    Method,
    SavedModel,
    Evaluate,
    Import,
    Merge,
    Disagreements,
    Export(Export),
    /// Where the screening folder has gone.
    Folder,
}

pub struct Form {
    question: Question,
    pub typed_path: String,
    /// Why the last answer wouldn't do.
    objection: Option<String>,
}

enum Question {
    Screen {
        inputs: Vec<PathBuf>,
        might_be_cube: bool,
    },
    Method {
        folder: PathBuf,
        method: Method,
        settings: Settings,
    },
    SavedModel {
        folder: PathBuf,
    },
    Evaluate(evaluation::Settings),
    Import,
    Merge,
    Disagreements(Arc<Import>),
    /// With the existing file that the user has been asked about.
    Export(Export, Option<PathBuf>),
    Folder,
}

impl From<Ask> for Command {
    fn from(ask: Ask) -> Self {
        Self::Show(Sheet::Review(ask))
    }
}

impl Form {
    pub fn new(ask: Ask, review: &Review) -> Option<Self> {
        let (folder, model) = (review.screening.folder().to_owned(), review.screening.model());
        let suggested = match ask {
            Ask::Export(Export::Labels) => format!("labels-{}.csv", review.screening.user()),
            Ask::Export(Export::List(List::Keep)) => "keep.txt".to_owned(),
            Ask::Export(Export::List(List::Reject)) => "reject.txt".to_owned(),
            Ask::Export(Export::Disagreements) => "disagreements.csv".to_owned(),
            _ => String::new(),
        };
        let beside = std::path::absolute(&folder).unwrap_or_default();
        let beside = beside.components().as_path().display();
        let typed_path = match ask {
            Ask::Folder => beside.to_string(),
            Ask::Export(_) => format!("{beside}-{suggested}"),
            _ => String::new(),
        };
        let question = match ask {
            Ask::Method => {
                let settings = model.anomalyzer().map(|fitted| fitted.settings).unwrap_or_default();
                Question::Method { folder, method: model.method(), settings }
            }
            Ask::SavedModel => Question::SavedModel { folder },
            Ask::Evaluate => Question::Evaluate(
                review.evaluated().map_or_else(quick_evaluation, |last| last.settings.clone()),
            ),
            Ask::Import => Question::Import,
            Ask::Merge => Question::Merge,
            Ask::Disagreements => Question::Disagreements(review.last_import.clone()?),
            Ask::Export(what) => Question::Export(what, None),
            Ask::Folder => Question::Folder,
        };
        Some(Self { question, typed_path, objection: None })
    }

    /// Asks where the screening of these images is to be kept.
    pub fn screen(inputs: Vec<PathBuf>, might_be_cube: bool) -> Self {
        let typed_path = screen::default_folder(&inputs).display().to_string();
        Self { question: Question::Screen { inputs, might_be_cube }, typed_path, objection: None }
    }

    pub fn after(self, tried: &std::path::Path, error: &crate::Error) -> Self {
        let objection = Some(advice::error_text(error));
        Self { typed_path: tried.display().to_string(), objection, ..self }
    }

    pub fn title(&self) -> (&'static str, f32) {
        let title = match self.question {
            Question::Screen { might_be_cube: true, .. } => "Are these full-disk images?",
            Question::Screen { .. } => "Screen these images",
            Question::Method { .. } => "How to judge the frames",
            Question::SavedModel { .. } => "Apply a saved model",
            Question::Evaluate(_) => "Evaluate the methods",
            Question::Folder => "Where is the screening now?",
            Question::Import => "Import labels",
            Question::Merge => "Merge a colleague's labels",
            Question::Disagreements(_) => return ("Where the labels disagree", 720.0),
            Question::Export(Export::Labels, _) => "Export the labels",
            Question::Export(Export::List(List::Keep), _) => "Export the keep list",
            Question::Export(Export::List(List::Reject), _) => "Export the reject list",
            Question::Export(Export::Disagreements, _) => "Export the disagreements",
        };
        (title, 520.0)
    }

    pub fn show(&mut self, ui: &mut Ui, commands: &mut Commands) {
        let Self { question, typed_path, objection } = self;
        let mut ask_path = |ui: &mut Ui, text: &str, purpose, verb, commands: &mut Commands| {
            ui.label(text);
            if let Some(objection) = objection {
                ui.colored_label(ui.visuals().error_fg_color, objection);
            }
            // With no control in focus, Enter takes the path that is offered.
            let is_entered = ui.memory(|memory| memory.focused().is_none())
                && ui.input(|input| input.key_pressed(Key::Enter));
            let path = dialogs::path_row(ui, typed_path, purpose, verb, commands);
            path.or_else(|| {
                widgets::typed_path(typed_path).filter(|_| is_entered && verb != "Replace")
            })
        };
        let step = match question {
            Question::Screen { inputs, might_be_cube } => {
                describe_inputs(ui, inputs, *might_be_cube, commands);
                let text = "Verdicts, thumbnails and your labels are kept in this folder. Name an \
                            earlier one to carry on with it. The images are never changed.";
                let out = ask_path(ui, text, Purpose::FillFolder, "Screen", commands);
                let source = out.map(|out| Source::Screen { inputs: inputs.clone(), out });
                return commands.extend(source.map(Command::Open));
            }
            Question::Method { folder, method, settings } => {
                let request = choose_method(ui, method, settings, commands);
                request.map(|request| Step::Run(Request { out: folder.clone(), ..request }.into()))
            }
            Question::SavedModel { folder } => {
                let text = "Give another screening folder, or its model.json. Its model and \
                            thresholds replace those here, and your labels stay.";
                let model = ask_path(ui, text, Purpose::FillFile, "Apply", commands);
                let request = Request { model, out: folder.clone(), ..Request::default() };
                request.model.is_some().then(|| Step::Run(request.into()))
            }
            Question::Evaluate(settings) => {
                choose_evaluation(ui, settings, commands).then(|| Step::Evaluate(settings.clone()))
            }
            Question::Import => {
                ui.label("Images in folders named normal and anomalous can be labelled by those.");
                let by_folder = ui
                    .button("Use the class folders")
                    .on_hover_text("Label each image by the folder that it is in")
                    .clicked();
                ui.separator();
                let text = "Or give a table with the columns file, label and, if you like, kind. \
                            Labels that were given here stand.";
                let table = ask_path(ui, text, Purpose::FillFile, "Import", commands);
                let input = by_folder.then_some(LabelInput::ClassFolders);
                input.or(table.map(LabelInput::Table)).map(Step::Import)
            }
            Question::Merge => {
                let text = "Give the table that they exported, or their screening folder. Where \
                            you disagree, your label stands and the frame is listed.";
                let theirs = ask_path(ui, text, Purpose::FillFile, "Merge", commands);
                theirs.map(|theirs| Step::Merge(theirs, Prefer::Ours))
            }
            Question::Folder => {
                let text = "Its folder is no longer at this path, so nothing more can be saved. If \
                            it was renamed or moved, give its new place. If it was deleted, \
                            cancel, and export your labels from the File menu.";
                match ask_path(ui, text, Purpose::FillFolder, "Open", commands) {
                    Some(path) if Screening::is_folder(&path) => {
                        commands.push(Command::Open(Source::Paths(vec![path])))
                    }
                    Some(_) => *objection = Some("There is no screening at that path.".to_owned()),
                    None => {}
                }
                None
            }
            Question::Disagreements(import) => disagreements(ui, import, commands),
            Question::Export(what, existing) => {
                let verb = if existing.is_some() { "Replace" } else { "Export" };
                match ask_path(ui, describe_export(*what), Purpose::FillNewFile, verb, commands) {
                    Some(path) if path.exists() && existing.as_ref() != Some(&path) => {
                        *objection = Some(format!("{} exists. Replace it?", path.display()));
                        *existing = Some(path);
                        None
                    }
                    path => path.map(|path| Step::Export(*what, path)),
                }
            }
        };
        commands.extend(step.into_iter().flat_map(|step| [Command::Dismiss, step.into()]));
    }
}

fn describe_inputs(ui: &mut Ui, inputs: &[PathBuf], might_be_cube: bool, commands: &mut Commands) {
    let named = match inputs {
        [one] => one.display().to_string(),
        several => format!("{} files and folders", several.len()),
    };
    ui.add(Label::new(RichText::new(named).weak()).truncate());
    if might_be_cube {
        ui.label("They could also be one observation, in which to look for rare events.");
        if ui
            .button("Open them as a cube")
            .on_hover_text("Look for rare events, not for bad frames")
            .clicked()
        {
            commands.push(Command::Open(Source::Data(inputs.to_vec())));
        }
        ui.separator();
    }
}

fn describe_export(what: Export) -> &'static str {
    match what {
        Export::Labels => "A table of every label, with who gave it and when, ready to merge.",
        Export::List(_) => {
            "One whole path a line. A frame goes by your label, and by its verdict if it has none \
             or you were unsure. Absent frames are left out."
        }
        Export::Disagreements => "A table of each frame with both its labels.",
    }
}

fn disagreements(ui: &mut Ui, import: &Import, commands: &mut Commands) -> Option<Step> {
    let (all, mut step) = (&import.imported.disagreements, None);
    let frames = widgets::counted(all.len(), "frame");
    ui.label(format!("The label here stands for {frames}. Click one to look at it again."));
    let row = |ui: &mut Ui, first: &mut dyn FnMut(&mut Ui), rest: [RichText; 2]| {
        ui.columns(3, |columns| {
            columns[0].horizontal(first);
            for (ui, text) in columns[1..].iter_mut().zip(rest) {
                ui.horizontal(|ui| ui.add(Label::new(text).truncate()));
            }
        });
    };
    let titles = ["Here", "Theirs"].map(|title| RichText::new(title).strong());
    row(ui, &mut |ui| drop(ui.strong("Frame")), titles);
    let height = ui.spacing().interact_size.y;
    ScrollArea::vertical().max_height(320.0).show_rows(ui, height, all.len(), |ui, visible| {
        for Disagreement { frame, file, ours, theirs } in &all[visible] {
            let mut name = |ui: &mut Ui| {
                let name = Button::new(file.rsplit('/').next().unwrap_or_default()).truncate();
                if ui.add(name.frame_when_inactive(false)).on_hover_text(file).clicked() {
                    step = Some(Step::Choose(*frame, Choice::Only));
                }
            };
            let labels =
                [ours, theirs].map(|label| format!("{}, by {}", label.class.name(), label.who));
            row(ui, &mut name, labels.map(RichText::new));
        }
    });
    widgets::button_row(ui, |ui| {
        let keep = widgets::primary_button(ui, "Keep mine").on_hover_text("Change nothing more");
        commands.extend(keep.clicked().then_some(Command::Dismiss));
        if let Some(theirs) = &import.overruled
            && ui.button("Take all of theirs").on_hover_text("One undo takes this back").clicked()
        {
            step = Some(Step::Merge(theirs.clone(), Prefer::Theirs));
        }
        let export =
            ui.button("Export the list…").on_hover_text("Save these rows as CSV").clicked();
        commands.extend(export.then_some(Ask::Export(Export::Disagreements).into()));
    });
    step
}
