//! The controls of the next scan's settings.

mod part;

use clap::ValueEnum;
use eframe::egui::{Button, CollapsingHeader, ComboBox, DragValue, Grid, TextEdit, Ui};

use super::Ask;
use crate::app::explore::document::{Purpose, ScanForm};
use crate::app::kit::widgets::{self, FIELD_WIDTH};
use crate::data::Cube;
use crate::density::{Device, MAX_EPOCHS, MAX_MEMBERS, Method};
use crate::features::{Normalisation, Periods, SampleKind, Selection};
use crate::job::Memory;
use crate::rare::SearchView;

/// Returns a request for a file.
pub fn edit(ui: &mut Ui, form: &mut ScanForm, cube: &Cube) -> Option<Ask> {
    let mut asked = None;
    Grid::new("scan").num_columns(2).min_col_width(54.0).show(ui, |ui| {
        if form.chooses_samples() {
            selection_rows(ui, form, cube);
        }
        asked = part::row(ui, form, Purpose::Scan, cube);
    });
    if form.drawing.is_some() {
        widgets::note(ui, "Drag a rectangle on a map.");
    }
    CollapsingHeader::new("Expert settings")
        .show_unindented(ui, |ui| asked = expert_settings(ui, form, cube).or(asked))
        .header_response
        .on_hover_text(
            "The method, how it is trained and where it runs. The defaults suit most data.",
        );
    asked
}

fn selection_rows(ui: &mut Ui, form: &mut ScanForm, cube: &Cube) {
    sample_rows(ui, form, cube);
    if cube.extent().wavelengths > 1 {
        let (low, high) = cube.wavelengths.span();
        let kind = form.selection.kind();
        let hint = if kind.patch > 1 || kind.power.is_some() {
            "the brightest"
        } else {
            "all wavelengths"
        };
        let advice = format!("Such as {low:.2}..{high:.2}. Join several with spaces.");
        text_row(ui, "Range", &mut form.ranges, hint, &advice);
        ui.label("");
        ui.add(
            Button::new("Pick in the spectrum")
                .selected(form.is_picking)
                .min_size([FIELD_WIDTH, 0.0].into()),
        )
        .accessible_name("Pick the range in the spectrum")
        .on_hover_text("Then drag across a line in the plot")
        .clicked()
        .then(|| form.is_picking = !form.is_picking);
        ui.end_row();
    }
    channel_row(ui, cube, &mut form.selection);
    ui.weak("Judge by");
    ui.horizontal(|ui| {
        let normalisation = &mut form.selection.normalisation;
        ui.selectable_value(normalisation, Normalisation::Raw, "Values")
            .on_hover_text("Brightness counts");
        ui.selectable_value(normalisation, Normalisation::Shape, "Shape only").on_hover_text(
            "Each sample is divided by its mean, so that brightness alone is not rare",
        );
    });
    ui.end_row();
}

fn sample_rows(ui: &mut Ui, form: &mut ScanForm, cube: &Cube) {
    let usual = form.selection.clone().with_usual_kind(cube).kind();
    let (kind, extent, plain) = (&mut { usual }, cube.extent(), SampleKind::default());
    let own = if extent.wavelengths > 1 { "Spectrum" } else { "Pixel" };
    let window = 11.min((extent.frames.max(1) - 1) | 1);
    let choices = [
        (own, plain, true, "The chosen wavelengths or channels at a pixel"),
        ("Patch", SampleKind { patch: 5, ..plain }, true, "The pixels around it: rare structures"),
        (
            "Window in time",
            SampleKind { window, ..plain },
            window > 1,
            "The frames around it: rare changes",
        ),
        (
            "Power spectrum",
            SampleKind { power: Some(Periods::All), ..plain },
            extent.frames > 1,
            "Its light curve's periods: one map for the series",
        ),
    ];
    let index_of = |kind: &SampleKind| {
        [kind.patch > 1, kind.window > 1, kind.power.is_some()]
            .iter()
            .rposition(|&is| is)
            .map_or(0, |index| index + 1)
    };
    let (label, current) = (ui.weak("Sample"), index_of(kind));
    let menu = ComboBox::from_id_salt("sample")
        .width(FIELD_WIDTH)
        .selected_text(choices[current].0)
        .show_ui(ui, |ui| {
            for (index, (name, choice, _, about)) in
                choices.into_iter().enumerate().filter(|(_, choice)| choice.2)
            {
                if ui.selectable_label(index == current, name).on_hover_text(about).clicked()
                    && index != current
                {
                    *kind = choice;
                }
            }
        });
    menu.response.labelled_by(label.id).on_hover_text("What is judged at each pixel");
    ui.end_row();
    if kind.window > 1 {
        odd_row(ui, "Length", &mut kind.window, 3..=extent.frames, " frames");
    }
    if kind.power.is_some() {
        text_row(ui, "Periods", &mut form.periods, "all", "Such as 12s..11min");
    }
    if index_of(kind) > 0 {
        let least = if index_of(kind) == 1 { 3 } else { 1 };
        odd_row(ui, "Across", &mut kind.patch, least..=31, " px");
    }
    if *kind != usual {
        form.selection.kind = Some(*kind);
    }
}

fn method_row(ui: &mut Ui, form: &mut ScanForm) -> Option<Ask> {
    let (label, mut asked) = (ui.weak("Method"), None);
    let title = if form.model.is_some() { "A saved model" } else { form.fit.method.title() };
    let menu = ComboBox::from_id_salt("method").width(FIELD_WIDTH).selected_text(title);
    let menu = menu.show_ui(ui, |ui| {
        for &method in Method::value_variants() {
            let choice = ui.selectable_label(
                form.model.is_none() && method == form.fit.method,
                method.title(),
            );
            if choice.on_hover_text(widgets::about(&method)).clicked() {
                (form.fit.method, form.model) = (method, None);
            }
        }
        let saved = ui.selectable_label(form.model.is_some(), "A saved model…");
        asked =
            saved.on_hover_text("Score with another run's model").clicked().then_some(Ask::Model);
    });
    let about = form.model.as_ref().map(|path| path.display().to_string());
    menu.response
        .labelled_by(label.id)
        .on_hover_text(about.as_deref().unwrap_or("How Sunsift learns what is common"));
    ui.end_row();
    asked
}

fn choice_row<T: ValueEnum + PartialEq>(
    ui: &mut Ui,
    label: &str,
    chosen: &mut T,
    name: fn(&T) -> String,
) {
    ui.weak(label);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.spacing_mut().button_padding.x = 6.0;
        for choice in T::value_variants() {
            ui.selectable_value(chosen, choice.clone(), widgets::sentence(&name(choice)))
                .on_hover_text(widgets::about(choice));
        }
    });
    ui.end_row();
}

fn count_row(ui: &mut Ui, [name, about]: [&str; 2], chosen: &mut Option<u32>, most: u32) {
    let (label, mut count) = (ui.weak(name), chosen.unwrap_or(0));
    ui.add(widgets::automatic_at_zero(DragValue::new(&mut count).range(0..=most).speed(0.1)))
        .labelled_by(label.id)
        .on_hover_text(format!("{about}; 0 is automatic"));
    *chosen = Some(count).filter(|&count| count > 0);
    ui.end_row();
}

fn text_row(ui: &mut Ui, name: &str, text: &mut String, hint: &str, advice: &str) {
    let label = ui.weak(name);
    ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(FIELD_WIDTH))
        .labelled_by(label.id)
        .on_hover_text(advice);
    ui.end_row();
}

fn odd_row(
    ui: &mut Ui,
    name: &str,
    size: &mut usize,
    range: std::ops::RangeInclusive<usize>,
    unit: &str,
) {
    let label = ui.weak(name);
    let most = (range.end().max(range.start()) - 1) | 1;
    ui.add(DragValue::new(size).range(*range.start()..=most).speed(0.1).suffix(unit))
        .labelled_by(label.id)
        .on_hover_text("Odd, since it is centred on the pixel");
    *size |= 1;
    ui.end_row();
}

fn channel_row(ui: &mut Ui, cube: &Cube, selection: &mut Selection) {
    let names: Vec<_> =
        (0..cube.extent().channels).map(|channel| cube.channel_name(channel)).collect();
    if !(2..=12).contains(&names.len()) {
        return;
    }
    let is_used = |channel: usize| match cube.has_stokes() {
        true => selection.stokes.0[channel],
        false => {
            selection.channels.is_empty()
                || selection.channels.iter().any(|it| cube.find_channel(it).ok() == Some(channel))
        }
    };
    let mut used: Vec<_> = (0..names.len()).map(is_used).collect();
    ui.weak(if cube.has_stokes() { "Stokes" } else { "Channels" });
    let toggles = |ui: &mut Ui| {
        let toggle = |(used, name): (&mut bool, &String)| {
            ui.toggle_value(used, name)
                .accessible_name(format!("Scan {name}"))
                .on_hover_text("Whether this one goes into the samples")
                .changed()
        };
        used.iter_mut().zip(&names).map(toggle).filter(|&changed| changed).count() > 0
    };
    // Centred in its cell, a third line would lie under the next row.
    let changed = ui.vertical(|ui| {
        ui.set_max_width(FIELD_WIDTH);
        ui.horizontal_wrapped(toggles).inner
    });
    ui.end_row();
    if changed.inner && used.contains(&true) {
        match <[bool; 4]>::try_from(&used[..]).ok().filter(|_| cube.has_stokes()) {
            Some(stokes) => selection.stokes.0 = stokes,
            None => {
                selection.channels = names
                    .into_iter()
                    .zip(used)
                    .filter_map(|(name, used)| used.then_some(name))
                    .collect()
            }
        }
    }
}

fn expert_settings(ui: &mut Ui, form: &mut ScanForm, cube: &Cube) -> Option<Ask> {
    let grid = Grid::new("expert").show(ui, |ui| {
        let mut asked = method_row(ui, form);
        if form.model.is_none() {
            asked = part::row(ui, form, Purpose::Learn, cube).or(asked);
        }
        let ScanForm { fit, memory, device, views, model, .. } = form;
        ui.weak("Search");
        let mut has_all = views.is_empty();
        let about = "Besides the log p map, look for faint patches and large families";
        if ui.checkbox(&mut has_all, "In all views").on_hover_text(about).changed() {
            *views = if has_all { Vec::new() } else { vec![SearchView::Pixel] };
        }
        ui.end_row();
        if fit.method.is_flow() && model.is_none() {
            choice_row(ui, "Training", &mut fit.preset, widgets::name);
            count_row(
                ui,
                ["Epochs", "Passes over the training sample"],
                &mut fit.epochs,
                MAX_EPOCHS,
            );
            let about =
                "How many are trained and averaged. More give a steadier tail, and take longer";
            count_row(ui, ["Flows", about], &mut fit.members, MAX_MEMBERS);
        }
        let label = ui.weak("Seed");
        ui.add(DragValue::new(&mut fit.seed).speed(0.1))
            .labelled_by(label.id)
            .on_hover_text("One seed gives one result");
        ui.end_row();
        let (label, mut gigabytes) = (ui.weak("Memory"), memory.gigabytes());
        let field =
            DragValue::new(&mut gigabytes).range(Memory::LEAST.gigabytes()..=1e4).speed(0.02);
        let field = ui.add(field.max_decimals(1).suffix(" GB")).labelled_by(label.id);
        if field
            .on_hover_text("The most that a scan may use. The result doesn't depend on it")
            .changed()
        {
            *memory = Memory::from_gigabytes(gigabytes);
        }
        ui.end_row();
        choice_row(ui, "Score on", device, |device| match device {
            Device::Auto => widgets::name(device),
            _ => widgets::name(device).to_uppercase(),
        });
        asked
    });
    grid.inner
}
