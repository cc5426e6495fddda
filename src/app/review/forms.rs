//! The Review view's dialogs.

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{Button, Label, RichText, ScrollArea, Ui};

use super::Action;
use super::document::{Ask, Choice, Document, Export, Import, Step};
use super::method_forms::{choose_evaluation, choose_method, quick_evaluation};
use crate::app::kit::{PathField, Wanted, widgets};
use crate::screen::anomalyzer::Settings;
use crate::screen::{
    Disagreement, LabelInput, List, Method, Prefer, Request, Screening, evaluation,
};

pub struct Form {
    question: Question,
    /// The screening's.
    folder: PathBuf,
    field: PathField,
    /// Why the last answer wouldn't do.
    objection: Option<String>,
}

enum Question {
    Method(Method, Settings),
    SavedModel,
    Evaluate(evaluation::Settings),
    Import,
    Merge,
    Disagreements(Arc<Import>),
    /// With the existing file that the user has been asked about.
    Export(Export, Option<PathBuf>),
    Folder,
}

impl Form {
    pub fn new(ask: Ask, document: &Document) -> Option<Self> {
        let screening = document.ledger.screening();
        let (folder, model) = (screening.folder().to_owned(), screening.model());
        let suggested = match ask {
            Ask::Export(Export::Labels) => format!("labels-{}.csv", screening.user()),
            Ask::Export(Export::List(List::Keep)) => "keep.txt".to_owned(),
            Ask::Export(Export::List(List::Reject)) => "reject.txt".to_owned(),
            Ask::Export(Export::Disagreements) => "disagreements.csv".to_owned(),
            _ => String::new(),
        };
        let beside = std::path::absolute(&folder).unwrap_or_default();
        let beside = beside.components().as_path().display();
        let field = match ask {
            Ask::Folder => PathField::new(Wanted::Folder, beside.to_string()),
            Ask::Export(_) => PathField::new(Wanted::NewFile, format!("{beside}-{suggested}")),
            _ => PathField::new(Wanted::File, ""),
        };
        let question = match ask {
            Ask::Method => {
                let settings = model.anomalyzer().map(|fitted| fitted.settings).unwrap_or_default();
                Question::Method(model.method(), settings)
            }
            Ask::SavedModel => Question::SavedModel,
            Ask::Evaluate => Question::Evaluate(
                document.evaluated().map_or_else(quick_evaluation, |last| last.settings.clone()),
            ),
            Ask::Import => Question::Import,
            Ask::Merge => Question::Merge,
            Ask::Disagreements => Question::Disagreements(document.ledger.last_import.clone()?),
            Ask::Export(what) => Question::Export(what, None),
            Ask::Folder => Question::Folder,
            Ask::Figure | Ask::MethodsText => return None,
        };
        Some(Self { question, folder, field, objection: None })
    }

    pub fn title(&self) -> (&'static str, f32) {
        let title = match self.question {
            Question::Method(..) => "How to judge the frames",
            Question::SavedModel => "Apply a saved model",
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

    pub fn show(&mut self, ui: &mut Ui) -> Option<Action> {
        let Self { question, folder, field, objection } = self;
        let mut ask_path =
            |ui: &mut Ui, text, verb| field.ask(ui, text, objection.as_deref(), verb);
        let step = match question {
            Question::Method(method, settings) => {
                return choose_method(ui, method, settings, folder);
            }
            Question::SavedModel => {
                let text = "Give another screening folder, or its model.json. Its model and \
                            thresholds replace those here, and your labels stay.";
                let model = Some(ask_path(ui, text, "Apply")?);
                Step::Run(Request { model, out: folder.clone(), ..Request::default() }.into())
            }
            Question::Evaluate(settings) => {
                choose_evaluation(ui, settings).then(|| Step::Evaluate(settings.clone()))?
            }
            Question::Import => {
                ui.label("Images in folders named normal and anomalous can be labelled by those.");
                if widgets::button(
                    ui,
                    "Use the class folders",
                    "Label each image by the folder that it is in",
                ) {
                    return Some(Step::Import(LabelInput::ClassFolders).into());
                }
                ui.separator();
                let text = "Or give a table with the columns file, label and, if you like, kind. \
                            Labels that were given here stand.";
                Step::Import(LabelInput::Table(ask_path(ui, text, "Import")?))
            }
            Question::Merge => {
                let text = "Give the table that they exported, or their screening folder. Where \
                            you disagree, your label stands and the frame is listed.";
                Step::Merge(ask_path(ui, text, "Merge")?, Prefer::Ours)
            }
            Question::Folder => {
                let text = "Its folder is no longer at this path, so nothing more can be saved. If \
                            it was renamed or moved, give its new place. If it was deleted, \
                            cancel, and export your labels from the File menu.";
                let path = ask_path(ui, text, "Open")?;
                *objection = Some("There is no screening at that path.".to_owned());
                return Screening::is_folder(&path).then_some(Action::Reopen(path));
            }
            Question::Disagreements(import) => return disagreements(ui, import),
            Question::Export(what, existing) => {
                let verb = if existing.is_some() { "Replace" } else { "Export" };
                let path = ask_path(ui, describe_export(*what), verb)?;
                if path.exists() && existing.as_ref() != Some(&path) {
                    *objection = Some(format!("{} exists. Replace it?", path.display()));
                    *existing = Some(path);
                    return None;
                }
                Step::Export(*what, path)
            }
        };
        Some(step.into())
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

fn disagreements(ui: &mut Ui, import: &Import) -> Option<Action> {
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
    let export = widgets::button_row(ui, |ui| {
        if ui.add(widgets::primary("Keep mine")).on_hover_text("Change nothing more").clicked() {
            ui.close();
        }
        if let Some(theirs) = &import.overruled
            && widgets::button(ui, "Take all of theirs", "One undo takes this back")
        {
            step = Some(Step::Merge(theirs.clone(), Prefer::Theirs));
        }
        widgets::button(ui, "Export the list…", "Save these rows as CSV")
    });
    step.map(Action::Step).or(export.then(|| Ask::Export(Export::Disagreements).into()))
}
