//! Exports the rare pixels as a list, their spectra, a mask of them, or DS9 regions.

use std::path::Path;

use eframe::egui::{ComboBox, DragValue, Grid, Ui};

use super::destination::Destination;
use crate::app::kit::widgets::{self, counted};
use crate::files;
use crate::rare::{self, Chosen, ExportSettings, Run};

pub struct DataForm {
    run: Run,
    settings: ExportSettings,
    destination: Destination,
}

impl DataForm {
    pub fn new(run: Run, settings: ExportSettings) -> Self {
        Self { run, settings, destination: Destination::named("rare-pixels.csv") }
    }

    pub fn is_busy(&self) -> bool {
        self.destination.is_busy()
    }

    /// Returns what was written, in words.
    pub fn show(&mut self, ui: &mut Ui) -> Option<String> {
        let is_list = ["csv", "reg"].contains(&files::extension(&self.destination.path()).as_str());
        Grid::new("export").spacing([14.0, 8.0]).show(ui, |ui| {
            self.pixels_row(ui);
            ui.label("Format");
            let formats =
                [("csv", "CSV list"), ("fits", "FITS"), ("npz", "NumPy"), ("reg", "DS9 regions")];
            ui.horizontal(|ui| self.destination.ending_buttons(ui, &formats));
            ui.end_row();
            ui.label("Content");
            ui.horizontal(|ui| {
                if is_list {
                    ui.disable();
                }
                ui.selectable_value(&mut self.settings.mask, false, "Spectra")
                    .on_hover_text("The values at each pixel, for an inversion");
                ui.selectable_value(&mut self.settings.mask, true, "Mask")
                    .on_hover_text("A map that is 1 at the pixels and 0 elsewhere");
            });
            ui.end_row();
            let label = ui.label("Control pixels");
            let field = DragValue::new(&mut self.settings.control_pixels).range(0..=100_000);
            let field = ui
                .add_enabled(!is_list && !self.settings.mask && self.run.input.is_at_hand(), field)
                .labelled_by(label.id);
            field.on_hover_text(
                "Quiet-Sun pixels that follow the rare ones, to invert for comparison",
            );
        });
        widgets::note(
            ui,
            if is_list {
                "A list gives the places. For the spectra too, choose FITS or NumPy."
            } else {
                "Spectra are as read, not normalised, in all Stokes parameters and with their coordinates."
            },
        );
        ui.add_space(6.0);
        let (run, mut settings) = (self.run.clone(), self.settings.clone());
        settings.mask &= !is_list;
        if is_list || settings.mask {
            settings.control_pixels = 0;
        }
        let files = |path: &Path| vec![path.to_owned()];
        self.destination.show(ui, files, move |to @ (path, _), progress| {
            let exported = rare::export(&run, &settings, to, progress)?;
            let mut text =
                format!("Exported {} to {}", counted(exported.pixels, "pixel"), path.display());
            if exported.lacks_series {
                text += ", without their light curves: so many need the input.";
            }
            Ok(text)
        })
    }

    fn pixels_row(&mut self, ui: &mut Ui) {
        let tail = &self.run.tail;
        let name = |chosen| match chosen {
            Chosen::Tail => format!("Everything rare, {}", counted(tail.pixels.len(), "pixel")),
            Chosen::NoArtefacts => "All but artefacts and spikes".to_owned(),
            Chosen::Marked => "Events marked as interesting".to_owned(),
            Chosen::Family(index) => {
                format!("Family {}, {}", index + 1, counted(tail.families[index].pixels, "pixel"))
            }
        };
        let (label, chosen) = (ui.label("Pixels"), &mut self.settings.pixels);
        let menu = ComboBox::from_id_salt("pixels")
            .width(240.0)
            .selected_text(name(*chosen))
            .show_ui(ui, |ui| {
                for choice in [Chosen::NoArtefacts, Chosen::Marked, Chosen::Tail]
                    .into_iter()
                    .chain((0..tail.families.len()).map(Chosen::Family))
                {
                    ui.selectable_value(chosen, choice, name(choice))
                        .on_hover_text("Export these, rarest first");
                }
            });
        menu.response.labelled_by(label.id).on_hover_text("Which of the rare pixels to export");
        ui.end_row();
    }
}
