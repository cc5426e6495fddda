//! What the file holds, what to scan, the button that does it, and the loss.

use eframe::egui::{
    Button, CollapsingHeader, Frame, Grid, Label, Margin, Panel, RichText, ScrollArea, Ui, vec2,
};
use egui_plot::Line;

use super::{Action, Explore, curve};
use crate::app::command::{Command, Commands};
use crate::app::dialogs::Sheet;
use crate::app::opening::Source;
use crate::app::{theme, widgets};

use crate::data::{Doubt, Times};
use crate::job::LossPoint;
use crate::rare::{Input, Run, Scan, Seconds};

impl Explore {
    pub(super) fn data_panel(&self, ui: &mut Ui, commands: &mut Commands) {
        if self.results.is_some() {
            Panel::bottom("take away")
                .frame(Frame::new().inner_margin(Margin::symmetric(0, 6)))
                .show(ui, |ui| self.next_steps(ui, commands));
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            if self.checks.shown.is_some() {
                return self.compare_panel(ui, commands);
            }
            self.file_facts(ui, commands);
            ui.add_space(2.0);
            ui.separator();
            if let Some(results) = self.results.as_ref().filter(|_| self.input != Input::Same) {
                input_card(ui, &results.run, commands);
                loss_plot(ui, &results.scan.losses);
                return scan_facts(ui, &results.scan);
            }
            let mut form = self.scan_form.clone();
            form.edit(ui, &self.cube);
            commands.extend(
                (form != self.scan_form).then(|| Action::SetScanForm(Box::new(form)).into()),
            );
            ui.add_space(4.0);
            let wide = vec2(ui.available_width(), 32.0);
            if let Some(job) = &self.scanning {
                let cancel = ui
                    .add_sized(wide, Button::new("Cancel"))
                    .on_hover_text("Stop the scan (Escape)");
                commands.extend(cancel.clicked().then_some(Action::CancelScan.into()));
                loss_plot(ui, &job.progress().losses());
                widgets::progress_bar(ui, job.progress());
                return;
            }
            let scan = ui.add_sized(wide, widgets::primary("Find rare events"));
            let scan = scan
                .on_hover_text("Learn this observation's spectra, and score every pixel (Ctrl+R)");
            commands.extend(scan.clicked().then_some(Action::Scan.into()));
            if self.draft.as_ref().is_some_and(|draft| draft.is_temporary()) {
                let text = "Sunsift can't write to its own folder, so a crash would lose \
                            a scan that is not saved.";
                ui.label(RichText::new(text).small().color(ui.visuals().warn_fg_color));
            }
            if self.has_stopped_scan {
                widgets::note(ui, "A scan with these settings was stopped. It goes on from there.");
            }
            if let Some(results) = &self.results {
                // Only a tail that keeps the user waiting shows its progress.
                if let Some(progress) =
                    results.tail_progress().filter(|progress| progress.is_slow())
                {
                    widgets::progress_bar(ui, progress);
                }
                loss_plot(ui, &results.scan.losses);
                scan_facts(ui, &results.scan);
            }
        });
    }

    /// What there is to do with a finished scan.
    fn next_steps(&self, ui: &mut Ui, commands: &mut Commands) {
        ui.spacing_mut().button_padding.x = 2.0;
        let mut opener = |ui: &mut Ui, label: &str, sheet, about: &str| {
            let button = ui.add_sized([ui.available_width(), 24.0], Button::new(label));
            commands.extend(button.on_hover_text(about).clicked().then_some(Command::Show(sheet)));
        };
        let mut checked = Commands::new();
        ui.columns_const(|[left, right]: &mut [Ui; 2]| {
            self.check_menu(left, &mut checked);
            opener(right, "Save the run…", Sheet::SaveRun, "Keep all this in a folder (Ctrl+S)");
            opener(left, "Export pixels…", Sheet::Data, "A list, spectra, a mask or DS9 regions");
            opener(right, "Export figure…", Sheet::Figure, "For a journal or a slide (Ctrl+E)");
        });
        commands.extend(checked);
        self.checks.progress().inspect(|progress| widgets::progress_bar(ui, progress));
    }

    fn file_facts(&self, ui: &mut Ui, commands: &mut Commands) {
        let cube = &self.cube;
        let name = cube.path.file_name().unwrap_or_default().to_string_lossy();
        ui.add_space(2.0);
        ui.add(Label::new(RichText::new(name).size(14.5).strong()).truncate());
        if let Some(instrument) = cube.instrument() {
            // IRIS calls its spectrograph just SPEC.
            let telescope = cube.header().text("TELESCOP").filter(|&name| name != instrument);
            let names = Vec::from_iter(telescope.into_iter().chain([instrument])).join(" ");
            ui.add(Label::new(RichText::new(names).weak()).truncate());
        }
        let (low, high) = cube.wavelengths.span();
        let unknown = || "not known".to_owned();
        let wavelengths = cube
            .wavelengths
            .in_angstrom
            .then(|| widgets::minus(format!("{low:.2} to {high:.2} Å")));
        ui.spacing_mut().interact_size.y = 16.0;
        Grid::new("facts").num_columns(2).min_col_width(0.0).spacing([10.0, 3.0]).show(ui, |ui| {
            let cadence = cube.times.as_ref().and_then(Times::cadence);
            let facts = [
                ("Axes", Some(cube.axes_text().replace(' ', "\u{a0}").replace("×\u{a0}", "× "))),
                (
                    if cube.wavelengths.are_offsets() { "Δλ" } else { "λ" },
                    wavelengths.or((cube.extent().wavelengths > 1).then(unknown)),
                ),
                (
                    "Pixel",
                    Some(cube.sky.map_or_else(unknown, |sky| {
                        format!("{}″", sky.pixel_size()).replace(',', "″ × ")
                    })),
                ),
                ("Every", cadence.map(|seconds| format!("{seconds:.1} s"))),
            ];
            for (name, fact) in facts.into_iter().filter_map(|(name, fact)| Some((name, fact?))) {
                ui.weak(name);
                ui.add(Label::new(fact).wrap());
                ui.end_row();
            }
        });
        ui.spacing_mut().interact_size.y = 21.0;
        let mut applied = cube.notes.clone();
        for Doubt { text, is_guess, .. } in &cube.doubts {
            match *is_guess && self.input == Input::Same {
                true => widgets::note(ui, &format!("{text} If it is not, click “Correct…”.")),
                false => applied.push(text.clone()),
            }
        }
        if !applied.is_empty() {
            CollapsingHeader::new(RichText::new("What was applied").weak())
                .show_unindented(ui, |ui| notes(ui, &applied))
                .header_response
                .on_hover_text("What the reader corrected, assumed or set aside");
        }
        if !self.input.is_at_hand() {
            return;
        }
        ui.horizontal(|ui| {
            let correct = ui
                .button("Correct…")
                .on_hover_text("Choose the spectral window, or set the axes and scales");
            commands.extend(correct.clicked().then_some(Command::Show(Sheet::Reading)));
            if !self.header().cards.is_empty()
                && ui.button("Header…").on_hover_text("Search the FITS header (H)").clicked()
            {
                commands.push(Command::Show(Sheet::Header));
            }
        });
    }
}

/// Stands in for the scan's settings while the input is not what the run was made from.
fn input_card(ui: &mut Ui, run: &Run, commands: &mut Commands) {
    ui.label(run.input.note("The input").unwrap_or_default());
    let wide = vec2(ui.available_width(), 28.0);
    if run.input.reads_differently() {
        let again = ui.add_sized(wide, widgets::primary("Open it for a new scan"));
        let again =
            again.on_hover_text("This run stays as it is until you save the new one over it");
        commands
            .extend(again.clicked().then(|| Command::Open(Source::InputOf(Box::new(run.clone())))));
    }
    if !run.input.has_scanned_values() {
        let find = ui.add_sized(wide, Button::new("Find the input…"));
        let find =
            find.on_hover_text("For other pixels, images and frames, and a looser threshold");
        commands.extend(find.clicked().then_some(Command::Show(Sheet::Locate)));
    }
}

/// A method that has no loss shows nothing.
fn loss_plot(ui: &mut Ui, losses: &[LossPoint]) {
    if losses.is_empty() {
        return;
    }
    let points = |loss: fn(&LossPoint) -> Option<f32>| -> Vec<_> {
        losses.iter().filter_map(|point| Some([point.epoch.into(), loss(point)?.into()])).collect()
    };
    let curves = [
        ("training", points(|point| Some(point.training)), theme::ACCENT),
        ("held out", points(|point| point.held_out), theme::pin(1)),
    ];
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        ui.label("Loss by epoch").on_hover_text("Mean −log p. Held-out pixels are not trained on.");
        for (name, _, colour) in curves.iter().filter(|(_, points, _)| !points.is_empty()) {
            ui.label(curve::key(name, *colour));
        }
    });
    let plot = curve::plain_plot(ui, "loss").height(84.0).include_x(0.0);
    let shown = plot.show(ui, |plot| {
        for (name, points, colour) in curves {
            plot.line(Line::new(name, points).color(colour).width(1.5).allow_hover(false));
        }
    });
    shown.response.accessible_name("Loss plot");
}

fn scan_facts(ui: &mut Ui, scan: &Scan) {
    let Seconds { read, train, score } = scan.seconds;
    let summary = format!(
        "Scored {} pixels in {:.1} s with {}.",
        scan.map.scored(),
        read + train + score,
        scan.model.density.describe()
    );
    notes(ui, &[summary]);
    notes(ui, &scan.notes);
}

fn notes(ui: &mut Ui, notes: &[String]) {
    for note in notes {
        widgets::note(ui, note);
    }
}
