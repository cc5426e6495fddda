//! The Review view's dialogs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{Button, Label, RichText, ScrollArea, Ui};

use super::Action;
use super::document::{Ask, Document, Export, Import, Step};
use super::method_forms::{choose_evaluation, choose_limits, choose_method, quick_evaluation};
use super::select_form::SelectForm;
use crate::app::kit::{PathField, Wanted, widgets};
use crate::screen::anomalyzer::Settings;
use crate::screen::auto::Limit;
use crate::screen::{
    Class, Disagreement, Filter, LabelInput, Method, Prefer, Request, Screening, evaluation,
};

pub struct Form {
    question: Question,
    /// The screening's.
    folder: PathBuf,
    field: PathField,
}

enum Question {
    Method(Method, Settings),
    Limits(Vec<(f32, Limit)>),
    SavedModel,
    Evaluate(evaluation::Settings),
    /// With the class that 1 stands for.
    Import(Option<Class>),
    Merge,
    Disagreements(Arc<Import>),
    Export(Export),
    Select(Box<SelectForm>),
    Report(Filter),
    Folder,
}

impl Form {
    pub fn new(ask: Ask, document: &Document) -> Option<Self> {
        let screening = document.ledger.screening();
        let (folder, model) = (screening.folder().to_owned(), screening.model());
        let suggested = match ask {
            Ask::Export(Export::Labels) => format!("labels-{}.csv", screening.user()),
            Ask::Select => "keep.txt".to_owned(),
            Ask::Report => "report.pdf".to_owned(),
            Ask::Export(Export::Rejects) => "reject.txt".to_owned(),
            Ask::Export(Export::Disagreements) => "disagreements.csv".to_owned(),
            _ => String::new(),
        };
        let beside = std::path::absolute(&folder).unwrap_or_default();
        let beside = beside.components().as_path().display();
        let field = match ask {
            Ask::Folder => PathField::new(Wanted::Folder, beside.to_string()),
            Ask::Export(_) | Ask::Select | Ask::Report => {
                PathField::new(Wanted::NewFile, format!("{beside}-{suggested}"))
            }
            _ => PathField::new(Wanted::File, ""),
        };
        let question = match ask {
            Ask::Method => {
                let settings = model.anomalyzer().map(|fitted| fitted.settings).unwrap_or_default();
                Question::Method(model.method(), settings)
            }
            Ask::Limits => Question::Limits(model.limits()?.into()),
            Ask::SavedModel => Question::SavedModel,
            Ask::Evaluate => Question::Evaluate(
                document.evaluated().map_or_else(quick_evaluation, |last| last.settings.clone()),
            ),
            Ask::Import => Question::Import(None),
            Ask::Merge => Question::Merge,
            Ask::Disagreements => Question::Disagreements(document.ledger.last_import.clone()?),
            Ask::Export(what) => Question::Export(what),
            Ask::Select => Question::Select(SelectForm::new(document).into()),
            Ask::Report => Question::Report(document.browser.query.filter_with_dates()),
            Ask::Folder => Question::Folder,
            Ask::Figure | Ask::MethodsText => return None,
        };
        Some(Self { question, folder, field })
    }

    pub fn title(&self) -> (&'static str, f32) {
        let title = match self.question {
            Question::Method(..) => "How to judge the frames",
            Question::Limits(_) => "The checks' limits",
            Question::SavedModel => "Apply a saved model",
            Question::Evaluate(_) => "Evaluate the methods",
            Question::Folder => "Where is the screening now?",
            Question::Import(_) => "Import labels",
            Question::Merge => "Merge a colleague's labels",
            Question::Disagreements(_) => return ("Where the labels disagree", 720.0),
            Question::Export(Export::Labels) => "Export the labels",
            Question::Select(_) => return ("Export the good frames", 560.0),
            Question::Report(_) => "Export a report",
            Question::Export(Export::Rejects) => "Export the reject list",
            Question::Export(Export::Disagreements) => "Export the disagreements",
        };
        (title, 520.0)
    }

    pub fn show(&mut self, ui: &mut Ui) -> Option<Action> {
        let Self { question, folder, field } = self;
        let alone = |path: &Path| vec![path.to_owned()];
        let step = match question {
            Question::Method(method, settings) => {
                return choose_method(ui, method, settings, folder);
            }
            Question::Limits(limits) => return choose_limits(ui, limits, folder),
            Question::SavedModel => {
                let text = "Give another screening folder, or its model.json. Its model and \
                            thresholds replace those here, and your labels stay.";
                let model = Some(field.ask(ui, text, "Apply")?);
                Step::Run(Request { model, out: folder.clone(), ..Request::default() }.into())
            }
            Question::Evaluate(settings) => {
                choose_evaluation(ui, settings).then(|| Step::Evaluate(settings.clone()))?
            }
            Question::Import(one_means) => {
                ui.label("Images in folders named normal and anomalous can be labelled by those.");
                if widgets::button(
                    ui,
                    "Use the class folders",
                    "Label each image by the folder that it is in",
                ) {
                    return Some(Step::Import(LabelInput::ClassFolders).into());
                }
                ui.separator();
                choose_sense(ui, one_means);
                let text = "Or give a CSV or .xlsx table with the columns file, label and, if you like, kind. \
                            Labels that were given here stand.";
                Step::Import(LabelInput::Table(field.ask(ui, text, "Import")?, *one_means))
            }
            Question::Merge => {
                let text = "Give the table that they exported, or their screening folder. Where \
                            you disagree, your label stands and the frame is listed.";
                Step::Merge(field.ask(ui, text, "Merge")?, Prefer::Ours)
            }
            Question::Folder => {
                let text = "Its folder is no longer at this path, so nothing more can be saved. If \
                            it was renamed or moved, give its new place. If it was deleted, \
                            cancel, and export your labels from the File menu.";
                let path = field.ask(ui, text, "Open")?;
                field.refuse(&path, "There is no screening at that path.".to_owned());
                return Screening::is_folder(&path).then_some(Action::Reopen(path));
            }
            Question::Disagreements(import) => return disagreements(ui, import),
            Question::Export(what) => {
                Step::Export(*what, field.ask_to_export(ui, describe_export(*what), alone)?)
            }
            Question::Select(form) => form.show(ui, field)?,
            Question::Report(filter) => {
                let text = "Usable time, gaps and their causes, for the site and dates that are \
                            listed. A name in .pdf, .svg or .png gives a figure, and one in .csv a table.";
                Step::Report(filter.clone(), field.ask_to_export(ui, text, alone)?)
            }
        };
        Some(step.into())
    }
}

fn choose_sense(ui: &mut Ui, one_means: &mut Option<Class>) {
    let senses = [
        (None, "Not said", true, "For labels that are words"),
        (Some(Class::Anomalous), "Bad frame", true, "0 and FALSE are then normal"),
        (Some(Class::Normal), "Good frame", true, "0 and FALSE are then anomalous"),
    ];
    ui.horizontal(|ui| {
        ui.weak("In a table, 1 and TRUE mean");
        *one_means = widgets::tabs(ui, *one_means, &senses).unwrap_or(*one_means);
    });
}

fn describe_export(what: Export) -> &'static str {
    match what {
        Export::Labels => "A table of every label, with who gave it and when, ready to merge.",
        Export::Rejects => {
            "The path of every frame that is unreadable, or labelled or judged anomalous, whatever the \
             filters list. Absent frames are left out."
        }
        Export::Disagreements => "A table of each frame with both its labels.",
    }
}

fn disagreements(ui: &mut Ui, import: &Import) -> Option<Action> {
    let (all, mut step) = (&import.imported.disagreements, None);
    let frames = widgets::counted(all.len(), "frame");
    ui.label(format!(
        "The label here stands for {frames}. Go through them to settle each by its picture."
    ));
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
                    step = Some(Step::Settle(*frame));
                }
            };
            let labels =
                [ours, theirs].map(|label| format!("{}, by {}", label.class.name(), label.who));
            row(ui, &mut name, labels.map(RichText::new));
        }
    });
    let export = widgets::button_row(ui, |ui| {
        let help = "List these frames, and show both labels beside each";
        if ui.add(widgets::primary("Go through them")).on_hover_text(help).clicked() {
            step = all.first().map(|first| Step::Settle(first.frame));
        }
        if widgets::button(ui, "Keep all of mine", "Change nothing more") {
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
