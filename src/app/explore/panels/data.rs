//! What the file holds, what to scan, the button that does it, and the loss.

use eframe::egui::containers::menu::MenuButton;
use eframe::egui::{Atom, Button, CollapsingHeader, Grid, Label, RichText, Ui, vec2};

use super::{Ask, offers, scan_form};
use crate::app::explore::document::{Against, CheckAction, Checks, Results, ScanAction, Scanner};
use crate::app::kit::{Emit, plot, widgets};
use crate::data::{Cube, Doubt, Sky, Times};
use crate::job::LossPoint;
use crate::plot::{Legend, Scene, Source, charts};
use crate::rare::{Input, Scan, Seconds};

pub fn data(
    ui: &mut Ui,
    Source { cube, .. }: &Source,
    scanner: &Scanner,
    results: Option<&Results>,
    out: &mut (impl Emit<ScanAction> + Emit<Ask>),
) {
    let input = results.map_or(&Input::Same, |results| &results.run.input);
    file_facts(ui, cube, input, out);
    ui.add_space(2.0);
    ui.separator();
    if *input == Input::Same {
        scan_controls(ui, cube, scanner, out);
    } else {
        input_card(ui, input, out);
    }
    if let Some(progress) = scanner.progress() {
        loss_plot(ui, &progress.losses());
        widgets::progress_bar(ui, progress);
    } else if let Some(results) = results {
        // Only a tail that keeps the user waiting shows its progress.
        let slow = results.tail_progress().filter(|progress| progress.is_slow());
        slow.inspect(|progress| widgets::progress_bar(ui, progress));
        loss_plot(ui, &results.run.scan.losses);
        scan_facts(ui, &results.run.scan);
    }
}

fn scan_controls(
    ui: &mut Ui,
    cube: &Cube,
    scanner: &Scanner,
    out: &mut (impl Emit<ScanAction> + Emit<Ask>),
) {
    let mut form = scanner.form.clone();
    out.maybe(scan_form::edit(ui, &mut form, cube));
    out.when(form != scanner.form, ScanAction::SetForm(Box::new(form)));
    ui.add_space(4.0);
    let wide = vec2(ui.available_width(), 32.0);
    if scanner.progress().is_some() {
        let cancel =
            ui.add_sized(wide, Button::new("Cancel")).on_hover_text("Stop the scan (Escape)");
        return out.when(cancel.clicked(), ScanAction::Cancel);
    }
    let scan = ui.add_sized(wide, widgets::primary("Find rare events"));
    let scan =
        scan.on_hover_text("Learn this observation's spectra, and score every pixel (Ctrl+R)");
    out.when(scan.clicked(), ScanAction::Start);
    if scanner.is_at_risk() {
        let text = "Sunsift can't write to its own folder, so a crash would lose a scan that is \
                    not saved.";
        ui.label(RichText::new(text).small().color(ui.visuals().warn_fg_color));
    }
    if scanner.has_stopped_scan {
        widgets::note(ui, "A scan with these settings was stopped. It goes on from there.");
    }
}

/// What there is to do with a finished scan.
pub fn next_steps<Out>(ui: &mut Ui, scene: &Scene, checks: &Checks, out: &mut Out)
where
    Out: Emit<ScanAction> + Emit<CheckAction> + Emit<Ask>,
{
    ui.spacing_mut().button_padding.x = 2.0;
    let is_clicked = |ui: &mut Ui, label: &str, about: &str| {
        ui.add_sized([ui.available_width(), 24.0], Button::new(label))
            .on_hover_text(about)
            .clicked()
    };
    ui.columns_const(|[left, right]: &mut [Ui; 2]| {
        if checks.progress().is_some() {
            out.when(
                is_clicked(left, "Cancel check", "Stop the second scan (Escape)"),
                ScanAction::Cancel,
            );
        } else {
            check_menu(left, scene, checks, out);
        }
        out.when(
            is_clicked(right, "Save the run…", "Keep all this in a folder (Ctrl+S)"),
            Ask::SaveRun,
        );
        out.when(
            is_clicked(left, "Export pixels…", "A list, spectra, a mask or DS9 regions"),
            Ask::Data,
        );
        out.when(
            is_clicked(right, "Export figure…", "For a journal or a slide (Ctrl+E)"),
            Ask::Figure,
        );
    });
    checks.progress().inspect(|progress| widgets::progress_bar(ui, progress));
}

fn check_menu(
    ui: &mut Ui,
    scene: &Scene,
    checks: &Checks,
    out: &mut (impl Emit<CheckAction> + Emit<Ask>),
) {
    let button = Button::new((Atom::grow(), "Check against…", Atom::grow())).gap(0.0);
    let button = button.min_size(vec2(ui.available_width(), 24.0));
    let (menu, _) = MenuButton::from_button(button).ui(ui, |ui| {
        if scene.source.run.as_ref().is_some_and(|run| run.input.has_scanned_values()) {
            let about = "Plant simulated events in this cube, and plot the share that is found";
            let asks = widgets::button(ui, "Simulated events, for the sensitivity…", about);
            out.when(asks, Ask::Sensitivity);
            ui.separator();
        }
        for (name, about, settings) in offers::offers(scene, checks) {
            let check = CheckAction::Start(Against::Scan(Box::new(settings)));
            out.when(widgets::button(ui, &name, &about), check);
        }
        out.when(widgets::button(ui, "A saved run…", "Any run on the same grid"), Ask::OtherRun);
    });
    menu.on_hover_text("See what this scan would have missed, or what another finds");
}

fn file_facts(ui: &mut Ui, cube: &Cube, input: &Input, out: &mut impl Emit<Ask>) {
    ui.add_space(2.0);
    widgets::file_title(ui, &cube.path);
    if let Some(names) = cube.instrument_title() {
        ui.add(Label::new(RichText::new(names).weak()).truncate());
    }
    let (low, high) = cube.wavelengths.span();
    let unknown = || "not known".to_owned();
    let wavelengths =
        cube.wavelengths.in_angstrom.then(|| widgets::minus(format!("{low:.2} to {high:.2} Å")));
    ui.spacing_mut().interact_size.y = 16.0;
    Grid::new("facts").num_columns(2).min_col_width(0.0).spacing([10.0, 3.0]).show(ui, |ui| {
        let cadence = cube.times.as_ref().and_then(Times::cadence);
        let facts = [
            ("Axes", Some(cube.axes_text().replace(' ', "\u{a0}").replace("×\u{a0}", "× "))),
            (
                if cube.wavelengths.are_offsets() { "Δλ" } else { "λ" },
                wavelengths.or((cube.extent().wavelengths > 1).then(unknown)),
            ),
            ("Pixel", Some(cube.sky.as_ref().map_or_else(unknown, Sky::pixel_text))),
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
        match *is_guess && *input == Input::Same {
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
    if !input.is_at_hand() {
        return;
    }
    ui.horizontal(|ui| {
        let about = "Choose the spectral window or the channels, or set the axes and scales";
        out.when(widgets::button(ui, "Correct…", about), Ask::Reading);
        if !cube.header().cards.is_empty() {
            out.when(widgets::button(ui, "Header…", "Search the FITS header (H)"), Ask::Header);
        }
    });
}

/// Stands in for the scan's settings while the input is not what the run was made from.
fn input_card(ui: &mut Ui, input: &Input, out: &mut impl Emit<Ask>) {
    ui.label(input.note("The input").unwrap_or_default());
    let wide = vec2(ui.available_width(), 28.0);
    if input.reads_differently() {
        let again = ui.add_sized(wide, widgets::primary("Open it for a new scan"));
        let again =
            again.on_hover_text("This run stays as it is until you save the new one over it");
        out.when(again.clicked(), Ask::NewScan);
    }
    if !input.has_scanned_values() {
        let find = ui.add_sized(wide, Button::new("Find the input…"));
        let find =
            find.on_hover_text("For other pixels, images and frames, and a looser threshold");
        out.when(find.clicked(), Ask::Locate);
    }
}

/// A method that has no loss shows nothing.
fn loss_plot(ui: &mut Ui, losses: &[LossPoint]) {
    let Ok(mut panel) = charts::loss(losses) else { return };
    panel.y.label = "Loss".to_owned();
    ui.add_space(4.0);
    plot::legend(ui, &panel, &[Legend::Inside], |_| {});
    let (_, room) = ui.allocate_space(vec2(ui.available_width(), 100.0));
    let drawn = widgets::inside(ui, room, |ui| plot::show(ui, "Loss plot", &panel));
    drawn.response.on_hover_text("Mean −log p. Held-out pixels are not trained on.");
    ui.advance_cursor_after_rect(room);
}

fn scan_facts(ui: &mut Ui, scan: &Scan) {
    let Seconds { read, train, score } = scan.seconds;
    let title = format!("Scanned in {:.1} s", read + train + score);
    let model = format!("{} pixels, with {}.", scan.map.scored(), scan.model.density.describe());
    CollapsingHeader::new(RichText::new(title).weak())
        .id_salt("scan facts")
        .show_unindented(ui, |ui| notes(ui, &[&[model], &scan.notes[..]].concat()))
        .header_response
        .on_hover_text("The model, and what was mended or left out");
}

fn notes(ui: &mut Ui, notes: &[String]) {
    for note in notes {
        widgets::note(ui, note);
    }
}
