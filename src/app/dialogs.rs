//! Sheets that sit over the view, and the system's file dialogs.

use std::path::PathBuf;

use eframe::egui::{self, Context, Grid, Id, Modal, RichText, ScrollArea, TextEdit, Ui};

use super::command::{self, Command, Commands};
use super::explore::{self, Action, Against, Explore};
use super::export::{DataForm, FigureForm};
use super::open_form::OpenForm;
use super::opening::Source;
use super::review::Review;
use super::save_form::SaveForm;
use super::{View, review, widgets};
use crate::data::formats::fits::{Card, Header};
use crate::job::Job;

/// A dialog that the user asks for.
#[derive(Clone, Copy)]
pub enum Sheet {
    Help,
    Open,
    Header,
    Reading,
    SaveRun,
    Locate,
    OtherRun,
    Figure,
    Data,
    Review(review::Ask),
}

pub enum Dialog {
    Help,
    Review(Box<review::Form>),
    Figure(Box<FigureForm>),
    Data(Box<DataForm>),
    Header {
        header: Header,
        search: String,
    },
    Reading(Box<OpenForm>),
    SaveRun(SaveForm),
    /// A saved run to check the open one against.
    OtherRun {
        typed_path: String,
    },
    /// A run's input is not where it was.
    Locate {
        folder: PathBuf,
        typed_path: String,
    },
    /// Holds back a command that would stop a scan.
    Scanning {
        then: Box<Command>,
    },
    /// For a display that has no file dialog.
    Open {
        typed_path: String,
    },
}

/// What a path from the system's dialog is for.
#[derive(Clone)]
pub enum Purpose {
    File,
    Folder,
    InputOf(PathBuf),
    /// These three go into the open dialog's field.
    FillFile,
    FillNewFile,
    FillFolder,
}

impl Purpose {
    pub fn pick(self) -> Job<Option<Command>> {
        Job::spawn(move |_| {
            let dialog = rfd::FileDialog::new();
            let open = |paths| Command::Open(Source::Paths(paths));
            Ok(match self {
                Self::File => dialog.set_title("Open a cube or images").pick_files().map(open),
                Self::Folder => dialog.pick_folder().map(|folder| open(vec![folder])),
                Self::FillFile => dialog.pick_file().map(Command::Fill),
                Self::FillNewFile => dialog.save_file().map(Command::Fill),
                Self::FillFolder => dialog.pick_folder().map(Command::Fill),
                Self::InputOf(folder) => {
                    dialog.pick_file().map(|input| Command::Open(Source::Run { folder, input }))
                }
            })
        })
    }
}

impl Dialog {
    pub fn new(sheet: Sheet, view: &View) -> Option<Self> {
        let explore = view.explore();
        Some(match sheet {
            Sheet::Review(ask) => Self::Review(Box::new(review::Form::new(ask, view.review()?)?)),
            Sheet::Help => Self::Help,
            Sheet::Open => Self::Open { typed_path: String::new() },
            Sheet::Figure => {
                let settings = explore
                    .map(Explore::figure_settings)
                    .or(view.review().map(Review::figure_settings));
                Self::Figure(Box::new(FigureForm::new(view.material()?, settings?)))
            }
            Sheet::Data => {
                Self::Data(Box::new(DataForm::new(explore?.run()?, explore?.export_settings())))
            }
            Sheet::Header => {
                Self::Header { header: explore?.header().clone(), search: String::new() }
            }
            Sheet::Reading => Self::Reading(Box::new(explore?.form().clone())),
            Sheet::OtherRun => Self::OtherRun { typed_path: String::new() },
            Sheet::SaveRun => Self::SaveRun(SaveForm::new(explore?.run_folder(), None)),
            Sheet::Locate => {
                let run = explore?.run()?;
                Self::Locate {
                    folder: run.folder().to_owned(),
                    typed_path: run.cube.path.display().to_string(),
                }
            }
        })
    }

    /// The field that a path from the system's dialog goes into.
    pub fn typed_path(&mut self) -> Option<&mut String> {
        match self {
            Self::Review(form) => Some(&mut form.typed_path),
            Self::OtherRun { typed_path } => Some(typed_path),
            Self::SaveRun(form) => Some(&mut form.typed_path),
            Self::Figure(form) => Some(&mut form.destination.typed_path),
            Self::Data(form) => Some(&mut form.destination.typed_path),
            _ => None,
        }
    }

    pub fn is_busy(&self) -> bool {
        match self {
            Self::Figure(form) => form.is_busy(),
            Self::Data(form) => form.destination.is_busy(),
            _ => false,
        }
    }

    pub fn show(&mut self, context: &Context, view: &View, commands: &mut Commands) {
        let title = match self {
            Self::Help => ("Keys and pointer", 640.0),
            Self::Review(form) => form.title(),
            Self::Figure(_) => ("Export a figure", 920.0),
            Self::Data(_) => ("Export pixels", 500.0),
            Self::Header { .. } => ("File header", 680.0),
            Self::Reading(form) => (form.title(), 450.0),
            Self::SaveRun(form) => (form.title(), 480.0),
            Self::OtherRun { .. } => ("Check against a saved run", 480.0),
            Self::Locate { .. } => ("Where is the observation?", 480.0),
            Self::Scanning { .. } => ("Stop the scan?", 420.0),
            Self::Open { .. } => ("Open", 480.0),
        };
        if sheet(context, title, |ui| self.contents(ui, view, commands)) {
            commands.push(Command::Dismiss);
        }
    }

    fn contents(&mut self, ui: &mut Ui, view: &View, commands: &mut Commands) {
        match self {
            Self::Help => help(ui, view, commands),
            Self::Review(form) => form.show(ui, commands),
            Self::Figure(form) => form.show(ui, commands),
            Self::Data(form) => form.show(ui, commands),
            Self::Header { header, search } => header_cards(ui, header, search, commands),
            Self::Reading(form) => form.show(ui, commands),
            Self::SaveRun(form) => form.show(ui, commands),
            Self::OtherRun { typed_path } => {
                ui.label("Give the folder of another run of this observation.");
                let folder = path_row(ui, typed_path, Purpose::FillFolder, "Check", commands);
                commands.extend(folder.map(|folder| Action::Check(Against::Run(folder)).into()));
            }
            Self::Locate { folder, typed_path } => {
                ui.label("Give the file or the folder that this run was made from.");
                let purpose = Purpose::InputOf(folder.clone());
                if let Some(input) = path_row(ui, typed_path, purpose, "Open", commands) {
                    commands.push(Command::Open(Source::Run { folder: folder.clone(), input }));
                }
            }
            Self::Scanning { then } => stop_or_go_on(ui, then, commands),
            Self::Open { typed_path } => {
                ui.label(
                    "Type or paste the path of a cube, a folder of images or your saved work.",
                );
                let entered = widgets::path_field(ui, typed_path, ["Path", ""], f32::INFINITY);
                let is_confirmed = widgets::confirm_row(ui, "Open", commands) || entered;
                let path = widgets::typed_path(typed_path).filter(|_| is_confirmed);
                commands.extend(path.map(|path| Command::Open(Source::Paths(vec![path]))));
            }
        }
    }
}

fn stop_or_go_on(ui: &mut Ui, then: &Command, commands: &mut Commands) {
    ui.label(
        "The pixels scored so far are kept. Open this observation again, and the scan \
         can go on from there.",
    );
    widgets::button_row(ui, |ui| {
        let go_on =
            widgets::primary_button(ui, "Keep scanning").on_hover_text("Stay here (Escape)");
        commands.extend(go_on.clicked().then_some(Command::Dismiss));
        let stop = ui.button("Stop it").on_hover_text("Stop the scan, and leave");
        commands.extend(stop.clicked().then(|| Command::Stopping(Box::new(then.clone()))));
    });
}

/// Returns whether the user has asked to close it.
pub fn sheet(
    context: &Context,
    (title, width): (&str, f32),
    contents: impl FnOnce(&mut Ui),
) -> bool {
    let frame = egui::Frame::popup(&context.global_style()).inner_margin(18);
    let modal = Modal::new(Id::unique(title)).frame(frame).show(context, |ui| {
        ui.set_width(width);
        ui.heading(RichText::new(title).strong());
        ui.add_space(6.0);
        contents(ui);
    });
    modal.should_close()
}

/// Paths can be typed, since a remote display often has no file dialog.
pub fn path_row(
    ui: &mut Ui,
    typed: &mut String,
    purpose: Purpose,
    verb: &str,
    commands: &mut Commands,
) -> Option<PathBuf> {
    let entered = browsed_path(ui, typed, purpose, commands);
    let confirmed = widgets::confirm_row(ui, verb, commands);
    (entered || confirmed).then(|| widgets::typed_path(typed)).flatten()
}

/// Returns whether Enter was pressed in the field.
pub fn browsed_path(
    ui: &mut Ui,
    typed: &mut String,
    purpose: Purpose,
    commands: &mut Commands,
) -> bool {
    let row = ui.horizontal(|ui| {
        let entered = widgets::path_field(ui, typed, ["Path", ""], ui.available_width() - 90.0);
        let browse = ui.button("Browse…").on_hover_text("Choose it in the system's file dialog");
        commands.extend(browse.clicked().then_some(Command::Pick(purpose)));
        entered
    });
    row.inner
}

fn help(ui: &mut Ui, view: &View, commands: &mut Commands) {
    let pointer: &[_] = match view {
        View::Start { .. } => &[],
        View::Explore(_) => &explore::keys::POINTER,
        View::Review(_) => &review::keys::POINTER,
    };
    let keys = command::table(view).into_iter().filter_map(|entry| {
        Some((command::written(ui.ctx(), entry.shortcut?), entry.label.trim_end_matches('…')))
    });
    let rows: Vec<_> =
        pointer.iter().map(|&(how, what)| (how.to_owned(), what)).chain(keys).collect();
    let (left, right) = rows.split_at(rows.len().div_ceil(2));
    Grid::new("help").spacing([18.0, 3.0]).show(ui, |ui| {
        for (index, row) in left.iter().enumerate() {
            for (how, what) in [row].into_iter().chain(right.get(index)) {
                ui.strong(how);
                ui.label(*what);
            }
            ui.end_row();
        }
    });
    close_row(ui, commands);
}

fn header_cards(ui: &mut Ui, header: &Header, search: &mut String, commands: &mut Commands) {
    if header.cards.is_empty() {
        ui.label("This file has no header.");
    } else {
        ui.add(TextEdit::singleline(search).hint_text("Search").desired_width(f32::INFINITY))
            .accessible_name("Search the header")
            .on_hover_text("Show only the cards that hold this text");
        let wanted = search.to_lowercase();
        let line = |Card { key, value, comment }: &Card| format!("{key:8}  {value:24}  {comment}");
        let lines: Vec<_> = header
            .cards
            .iter()
            .map(line)
            .filter(|line| line.to_lowercase().contains(&wanted))
            .collect();
        let height = ui.text_style_height(&egui::TextStyle::Monospace);
        let area =
            ScrollArea::vertical().max_height(380.0).min_scrolled_height(380.0).auto_shrink(false);
        area.show_rows(ui, height, lines.len(), |ui, visible| {
            for line in &lines[visible] {
                ui.add(
                    egui::Label::new(RichText::new(line).monospace()).truncate().selectable(true),
                );
            }
        });
    }
    close_row(ui, commands);
}

fn close_row(ui: &mut Ui, commands: &mut Commands) {
    widgets::button_row(ui, |ui| {
        commands.extend(
            ui.button("Close")
                .on_hover_text("Back to the view (Escape)")
                .clicked()
                .then_some(Command::Dismiss),
        )
    });
}
