//! The menu of what a run can be checked against.

use clap::ValueEnum;
use eframe::egui::containers::menu::MenuButton;
use eframe::egui::{Atom, Button, Ui, vec2};

use super::Against;
use crate::app::command::{Command, Commands};
use crate::app::dialogs::Sheet;
use crate::app::explore::{Action, Explore};
use crate::app::widgets;
use crate::data::WavelengthRange;
use crate::density::{FitSettings, Method};
use crate::features::Normalisation;
use crate::rare::{ModelSource, Scan, ScanSettings};

/// A name, what it is, and the scan that it makes.
type Offer = (String, String, ScanSettings);

impl Explore {
    /// While a check is under way, a button that cancels it stands in for the menu.
    pub(in crate::app::explore) fn check_menu(&self, ui: &mut Ui, commands: &mut Commands) {
        let Some(results) = &self.results else { return };
        let size = vec2(ui.available_width(), 24.0);
        if self.checks.progress().is_some() {
            let cancel = ui.add_sized(size, Button::new("Cancel check"));
            let cancel = cancel.on_hover_text("Stop the second scan (Escape)");
            return commands.extend(cancel.clicked().then_some(Action::CancelScan.into()));
        }
        let button = Button::new((Atom::grow(), "Check against…", Atom::grow()));
        let (menu, _) = MenuButton::from_button(button.gap(0.0).min_size(size)).ui(ui, |ui| {
            for (name, about, settings) in self.offers(&results.scan) {
                if ui.button(name).on_hover_text(about).clicked() {
                    commands.push(Action::Check(Against::Scan(Box::new(settings))).into());
                }
            }
            ui.separator();
            let saved = ui.button("A saved run…").on_hover_text("Any run on the same grid");
            commands.extend(saved.clicked().then_some(Command::Show(Sheet::OtherRun)));
        });
        menu.on_hover_text("See whether another method or seed finds the same events");
    }

    fn offers(&self, scan: &Scan) -> Vec<Offer> {
        if !self.input.has_scanned_values() {
            return Vec::new();
        }
        let (method, source) = (scan.model.method(), &scan.settings.model);
        let own = FitSettings {
            method,
            seed: source.seed(),
            ..source.flow_training().unwrap_or_default()
        };
        let with = |fit| ScanSettings { model: ModelSource::Train(fit), ..scan.settings.clone() };
        let others = Method::value_variants().iter().filter(|&&method| method != own.method);
        let by_method = |&method: &Method| {
            let settings = with(FitSettings { method, seed: own.seed, ..FitSettings::default() });
            (method.title().to_owned(), widgets::about(&method), settings)
        };
        let mut offers: Vec<_> = others.map(by_method).collect();

        let seeds = self.checks.list.iter().map(|check| check.other.run.scan.settings.model.seed());
        let seed = seeds.fold(own.seed, u64::max).wrapping_add(1);
        let about = "The same method, trained again from other random numbers";
        if own.method != Method::Gaussian {
            offers.push((
                "Another seed".to_owned(),
                about.to_owned(),
                with(FitSettings { seed, ..own }),
            ));
        }

        let Some(wavelengths) = self.telling_wavelengths(scan) else { return offers };
        let choices = [
            (
                "One wavelength",
                "Only where the quiet Sun is brightest: what brightness alone finds",
            ),
            (
                "Two wavelengths",
                "Only where the quiet Sun is brightest and darkest: line and continuum",
            ),
        ];
        for (index, (name, about)) in choices.into_iter().enumerate() {
            let mut settings = with(own);
            let ranges = wavelengths[..=index].iter().map(|&at| WavelengthRange([at; 2]));
            settings.selection.ranges = ranges.collect();
            settings.selection.normalisation = Normalisation::Raw;
            offers.push((name.to_owned(), about.to_owned(), settings));
        }
        offers
    }

    /// Of those scanned, where the quiet Sun is brightest and where it is darkest.
    fn telling_wavelengths(&self, scan: &Scan) -> Option<[f64; 2]> {
        let (features, (quiet, _)) = (&scan.model.features, self.quiet.get()?);
        let mut indices: Vec<_> = features.planes.iter().map(|plane| plane.wavelength).collect();
        let level = |&index: &usize| quiet.raw.profile[(0, index)];
        indices.retain(|index| level(index).is_finite());
        indices.sort_by(|a, b| level(b).total_cmp(&level(a)).then(a.cmp(b)));
        indices.dedup();
        let [brightest, _, .., darkest] = indices[..] else { return None };
        Some([brightest, darkest].map(|index| self.cube.wavelengths.values[index]))
    }
}
