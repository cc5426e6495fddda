//! The panel under the frames, which shows the timeline or the evaluation.

use eframe::egui::Ui;

use super::{evaluation, timeline};
use crate::app::kit::{Emit, advice, widgets};
use crate::app::review::document::{Ask, BrowseAction, Document, Step};
use crate::screen::evaluation::Subset;

#[derive(Default)]
pub struct Bottom {
    pub shows_evaluation: bool,
    /// `None` counts all tested frames.
    subset: Option<Subset>,
}

impl Bottom {
    pub fn height(&self, document: &Document) -> f32 {
        let sites = document.browser.choices().map_or(0, |choices| choices.sites.len());
        match sites {
            _ if self.shows_evaluation => 228.0,
            ..5 => 148.0,
            _ => 184.0,
        }
    }

    pub fn show<Out>(&mut self, ui: &mut Ui, document: &Document, out: &mut Out)
    where
        Out: Emit<Step> + Emit<BrowseAction> + Emit<Ask>,
    {
        let Document { ledger, browser, .. } = document;
        let (is_idle, evaluated) = (ledger.progress().is_none(), document.evaluated());
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.horizontal(|ui| {
            let tabs = [
                (false, "Score over time", true, "The listed frames by site and time"),
                (
                    true,
                    "Evaluation",
                    true,
                    "How well each method judges labelled frames that are new to it",
                ),
            ];
            self.shows_evaluation ^= widgets::tabs(ui, self.shows_evaluation, &tabs).is_some();
            ui.spacing_mut().item_spacing.x = 8.0;
            widgets::at_right(ui, |ui| match evaluated {
                Some(evaluated) if self.shows_evaluation => {
                    let is_stale =
                        is_idle && document.tally().label_digest != evaluated.label_digest;
                    out.maybe(evaluation::buttons(ui, evaluated, &mut self.subset, is_stale));
                }
                _ if self.shows_evaluation || browser.timeline().is_none() => {}
                _ => {
                    out.when(
                        widgets::button(ui, "Report…", "Export usable time, gaps and their causes"),
                        Ask::Report,
                    );
                    ui.weak("Higher is worse. Click a frame, or drag over dates.");
                }
            });
        });
        match (evaluated, document.evaluation.get()) {
            _ if !self.shows_evaluation => timeline::show(ui, ledger.screening(), browser, out),
            (Some(evaluated), _) => {
                evaluation::table(ui, evaluated, &self.subset, &browser.query, out)
            }
            (_, Some(Err(error))) => widgets::fill_with(ui, &advice::error_text(error)),
            _ if is_idle => widgets::fill_with(
                ui,
                "Label normal and anomalous frames of several days, then click Evaluate… at the left.",
            ),
            _ => widgets::fill_with(ui, "Working… You can go on labelling meanwhile."),
        }
    }
}
