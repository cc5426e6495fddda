//! The sheets that sit over a page, and the command that each one's answer is.

use std::path::PathBuf;

use eframe::egui::{Context, Grid, Ui};

use super::command::{self, Command, Commands};
use super::explore::{Against, CheckAction, Purpose, SaveAction, ScanAction, ViewAction};
use super::forms::{
    Chosen, DataForm, FigureForm, HeaderForm, ObservationsForm, OpenForm, SaveAnswer, SaveForm,
    ScreenAnswer, ScreenForm, SurveyForm,
};
use super::kit::{Emit, PathField, widgets};
use super::opening::Opening;
use super::{Page, explore, gallery, review};

pub enum Dialog {
    Help,
    /// For a display that has no file dialog.
    Open(String),
    Screen(ScreenForm),
    Survey(SurveyForm),
    Review(Box<review::Form>),
    Figure(Box<FigureForm>),
    Data(Box<DataForm>),
    Header(HeaderForm),
    Observations(ObservationsForm),
    Reading(Box<OpenForm>),
    /// With any command that would lose the work. It goes on by itself once the run is saved.
    SaveRun(SaveForm, Option<Box<Command>>),
    /// A saved run to check the open one against.
    OtherRun(PathField),
    /// A saved model for the next scan.
    Model(PathField),
    Mask(Purpose, PathField),
    Context(PathField),
    /// The input of the run in this folder is not where it was.
    Locate(PathBuf, PathField),
    /// Holds back a command that would stop a scan.
    Scanning(Box<Command>),
}

impl Dialog {
    pub fn is_busy(&self) -> bool {
        match self {
            Self::Figure(form) => form.is_busy(),
            Self::Data(form) => form.is_busy(),
            _ => false,
        }
    }

    pub fn show(&mut self, context: &Context, page: &Page, commands: &mut Commands) {
        let title = match self {
            Self::Help => ("Keys and pointer", 640.0),
            Self::Open(_) => ("Open", 480.0),
            Self::Screen(form) => (form.title(), 520.0),
            Self::Survey(_) => ("Survey an archive", 520.0),
            Self::Review(form) => form.title(),
            Self::Figure(_) => ("Export a figure", 920.0),
            Self::Data(_) => ("Export pixels", 500.0),
            Self::Header(_) => ("File header", 680.0),
            Self::Observations(_) => ("Choose an observation", 600.0),
            Self::Reading(form) => (form.title(), 450.0),
            Self::SaveRun(form, then) => (form.title(then.is_some()), 480.0),
            Self::OtherRun(_) => ("Check against a saved run", 480.0),
            Self::Model(_) => ("Score with a saved model", 480.0),
            Self::Context(_) => ("Open a context image", 480.0),
            Self::Mask(..) => ("Choose a mask", 480.0),
            Self::Locate(..) => ("Where is the observation?", 480.0),
            Self::Scanning(_) => ("Stop the scan?", 420.0),
        };
        let mut answer = None;
        if widgets::sheet(context, title, |ui| answer = self.contents(ui, page)) || answer.is_some()
        {
            commands.push(Command::Dismiss);
        }
        commands.extend(answer.into_iter().flatten());
    }

    fn contents(&mut self, ui: &mut Ui, page: &Page) -> Option<Commands> {
        let (mut out, explore) = (Commands::new(), |action: explore::Action| Command::from(action));
        match self {
            Self::Help => help(ui, page)?,
            Self::Open(typed) => {
                ui.label(
                    "Type or paste the path of a cube, a folder of images or your saved work.",
                );
                let entered = widgets::path_field(ui, typed, ["Path", ""], f32::INFINITY);
                let is_confirmed = widgets::confirm_row(ui, "Open") || entered;
                out.emit(Opening::Paths(vec![
                    widgets::typed_path(typed).filter(|_| is_confirmed)?,
                ]));
            }
            Self::Screen(form) => out.emit(match (form.show(ui)?, form.inputs.clone()) {
                (ScreenAnswer::Into(out), inputs) => Opening::Screen { inputs, out },
                (ScreenAnswer::AsCube, inputs) => Opening::Data(inputs),
            }),
            Self::Review(form) => out.emit(form.show(ui)?),
            Self::Figure(form) => {
                let (news, settings) = form.show(ui)?;
                out.push(Command::Tell(Some(news)));
                out.push(explore(SaveAction::KeepFigure(Box::new(settings)).into()));
            }
            Self::Data(form) => out.push(Command::Tell(Some(form.show(ui)?))),
            Self::Header(form) => form.show(ui)?,
            Self::Observations(form) => out.push(match form.show(ui)? {
                Chosen::One(paths) => Opening::Data(paths).into(),
                Chosen::All => Command::AskForSurvey(form.paths.clone()),
            }),
            Self::Survey(form) => {
                out.emit(form.show(ui).map(|(paths, out)| Opening::Survey { paths, out })?)
            }
            Self::Reading(form) => out.emit(form.show(ui).map(|(at, how)| Opening::Cube(at, how))?),
            Self::SaveRun(form, then) => match form.show(ui, then.is_some())? {
                SaveAnswer::Into(folder, replace) => {
                    out.push(explore(SaveAction::SaveTo(folder, replace).into()));
                    out.extend(then.as_deref().cloned());
                }
                SaveAnswer::Discard => out.extend(then.clone().map(Command::Discarding)),
            },
            Self::OtherRun(folder) => {
                ui.label("Give the folder of another run of this observation.");
                out.push(explore(
                    CheckAction::Start(Against::Run(folder.confirm(ui, "Check")?)).into(),
                ));
            }
            Self::Model(file) => {
                ui.label("Give a run's model.safetensors, or an Inspectorch .pth.");
                out.push(explore(ScanAction::UseModel(file.confirm(ui, "Use it")?).into()));
            }
            Self::Mask(purpose, file) => {
                ui.label("Give a FITS or NumPy array that is 1 where to look, or DS9 regions.");
                out.push(explore(
                    ScanAction::UseMask(*purpose, file.confirm(ui, "Use it")?).into(),
                ));
            }
            Self::Context(file) => {
                ui.label("Give a slit-jaw, AIA or HMI image, or the folder of a series.");
                let path = file.confirm(ui, "Show it")?;
                out.push(explore(
                    ViewAction::ShowContext(std::path::absolute(&path).unwrap_or(path)).into(),
                ));
            }
            Self::Locate(folder, input) => {
                ui.label("Give the file or the folder that this run was made from.");
                out.emit(Opening::Run {
                    input: input.confirm(ui, "Open")?,
                    folder: folder.clone(),
                });
            }
            Self::Scanning(then) => {
                out.push(is_stopped(ui).then(|| Command::Stopping(then.clone()))?)
            }
        }
        Some(out)
    }
}

fn is_stopped(ui: &mut Ui) -> bool {
    ui.label(
        "The pixels scored so far are kept. Open this observation again, and the scan can go on \
         from there.",
    );
    widgets::button_row(ui, |ui| {
        if ui.add(widgets::primary("Keep scanning")).on_hover_text("Stay here (Escape)").clicked() {
            ui.close();
        }
        widgets::button(ui, "Stop it", "Stop the scan, and leave")
    })
}

fn help(ui: &mut Ui, page: &Page) -> Option<()> {
    let pointer: &[_] = match page {
        Page::Start { .. } => &[],
        Page::Explore(_) => &explore::keys::POINTER,
        Page::Gallery(_) => &gallery::keys::POINTER,
        Page::Review(_) => &review::keys::POINTER,
    };
    let keys = command::table(page).into_iter().filter_map(|entry| {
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
    widgets::close_row(ui).then_some(())
}
