//! The Explore view of a cube: a document, the panels that show it, and where their actions go.

mod document;
pub mod keys;
mod layout;
mod panels;

pub use self::document::ViewAction;
pub use self::document::{Against, CheckAction, Document, Purpose, SaveAction, Saved, ScanAction};
use self::document::{Toggle, TriageAction};
pub use self::panels::Ask;
use self::panels::Sliders;
use super::forms::OpenForm;
use super::kit::wraps;
use crate::figure::FigureSettings;
use crate::rare::{Chosen, ExportSettings, Input};

pub struct Explore {
    pub document: Document,
    /// How the cube was read.
    pub form: OpenForm,
    sliders: Sliders,
}

#[derive(Clone)]
pub enum Action {
    View(ViewAction),
    Scan(ScanAction),
    Triage(TriageAction),
    Check(CheckAction),
    Save(SaveAction),
    Ask(Ask),
}

wraps!(Action: View(ViewAction), Scan(ScanAction), Triage(TriageAction));
wraps!(Action: Check(CheckAction), Save(SaveAction), Ask(Ask));

impl Action {
    /// Only these repeat while a key is held: a mark or a switch would go on and off.
    pub fn is_step(&self) -> bool {
        use ViewAction::{MovePin, StepFrame, StepWavelength};
        matches!(
            self,
            Self::View(StepFrame(_) | StepWavelength(_) | MovePin(_))
                | Self::Triage(TriageAction::StepEvent(_))
        )
    }
}

impl Explore {
    pub fn new(document: Document, form: OpenForm) -> Self {
        let form = form.showing(&document.source().cube);
        Self { document, form, sliders: Sliders::default() }
    }

    pub fn show(&mut self, ui: &mut eframe::egui::Ui) -> Vec<Action> {
        layout::show(ui, &self.document, &mut self.sliders)
    }

    pub fn allows(&self, action: &Action) -> bool {
        let Document { view, scanner, open, .. } = &self.document;
        let (open, is_scanning) = (open.as_ref(), scanner.progress().is_some());
        match action {
            Action::Scan(ScanAction::Start) => {
                !is_scanning && open.is_none_or(|open| open.results.run.input == Input::Same)
            }
            Action::Scan(ScanAction::Escape) => {
                is_scanning
                    || self.document.is_drawing()
                    || open.is_some_and(|open| open.checks.progress().is_some())
            }
            Action::Check(CheckAction::SwitchView) => {
                open.is_some_and(|it| !it.checks.list.is_empty())
            }
            Action::Triage(action) => {
                open.is_some_and(|it| it.triage.allows(action, &it.results, view))
            }
            Action::View(ViewAction::UnpinAll | ViewAction::MovePin(_)) => !view.pins.is_empty(),
            Action::Ask(Ask::Header | Ask::Reading | Ask::Model | Ask::Mask(_) | Ask::Context) => {
                true
            }
            Action::View(ViewAction::Toggle(Toggle::Blink | Toggle::Contours)) | Action::Ask(_) => {
                open.is_some()
            }
            _ => true,
        }
    }

    /// What is asked is for the window to answer.
    pub fn apply(&mut self, action: Action) {
        let Document { view, open, .. } = &mut self.document;
        match (action, open) {
            (Action::View(action), _) => self.document.look(action),
            (Action::Scan(action), _) => self.document.scan(action),
            (Action::Save(action), _) => self.document.save(action),
            (Action::Triage(action), Some(open)) => {
                open.triage.apply(action, &mut open.results, view)
            }
            (Action::Check(action), Some(open)) => {
                open.checks.apply(action, &open.results.run, view)
            }
            (Action::Ask(_), _) | (_, None) => {}
        }
    }

    pub fn go_to_event_at(&mut self, pixel: crate::Pixel) {
        let event =
            self.document.open.as_ref().and_then(|open| open.results.rare_pixel(pixel)?.event);
        self.apply(event.map_or(TriageAction::Visit(pixel), TriageAction::SelectEvent).into());
    }

    /// In the menu bar, once there is a run to compare with.
    pub fn view_tabs(&self, ui: &mut eframe::egui::Ui) -> Option<Action> {
        panels::view_tabs(ui, &self.document.open.as_ref()?.checks).map(Action::Check)
    }

    pub fn export_settings(&self) -> ExportSettings {
        let Document { observation, view, .. } = &self.document;
        let pixels = observation.scene.family.map_or(Chosen::NoArtefacts, Chosen::Family);
        ExportSettings { pixels, quiet_area: view.quiet_area.clone(), ..Default::default() }
    }

    pub fn figure_settings(&self) -> Option<FigureSettings> {
        document::figure_settings(&self.document)
    }
}
