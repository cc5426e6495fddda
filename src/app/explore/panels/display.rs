//! The controls above a map: which one is shown, and how its values become colours.

use eframe::egui::{ComboBox, DragValue, Grid, RichText, Ui};

use crate::app::explore::document::{Picture, View, ViewAction};
use crate::app::kit::widgets;
use crate::look::{ColourMap, Display, Stretch};
use crate::plot::Source;
use crate::plot::maps::IMAGES;

/// It is a menu where there is more than one image to choose from.
pub fn image_title(
    ui: &mut Ui,
    source: &Source,
    view: &View,
    picture: Option<&Picture>,
) -> Option<ViewAction> {
    let at = picture.map_or(view.plane, |picture| picture.at);
    let layers =
        Vec::from_iter(IMAGES.into_iter().filter(|layer| layer.applies(source, at.channel)));
    let shown = picture.map_or(layers[0], |picture| picture.layer);
    let (caption, mut chosen) = (shown.caption(source, at), None);
    if layers.len() == 1 {
        ui.strong(caption.quantity);
    } else {
        let menu =
            ComboBox::from_id_salt("layer").selected_text(RichText::new(caption.quantity).strong());
        let menu = menu.show_ui(ui, |ui| {
            for (index, layer) in layers.iter().enumerate() {
                let row = ui.selectable_label(
                    layer.name() == shown.name(),
                    widgets::sentence(&layer.name().replace('-', " ")),
                );
                if row.on_hover_text(layer.caption(source, at).label()).clicked() {
                    chosen =
                        Some(ViewAction::ShowLayer((index > 0).then(|| layer.name().to_owned())));
                }
            }
        });
        menu.response.accessible_name("Map").on_hover_text("What is shown beside log p");
    }
    ui.weak(caption.detail);
    if !source.has_input() && at.t != view.plane.t {
        ui.colored_label(ui.visuals().warn_fg_color, format!("frame {}", at.t))
            .on_hover_text("The nearest image that the run stored. The others need the input.");
    }
    chosen
}

pub fn menu(
    ui: &mut Ui,
    Picture { layer, levels, .. }: &Picture,
    view: &View,
) -> Option<ViewAction> {
    let before = view.look(*layer).over(levels.default);
    let mut display = before;
    widgets::lasting_menu(ui, "Display", |ui| edit(ui, &mut display, &levels.values))
        .on_hover_text("Limits, stretch and colours");
    (display != before).then(|| ViewAction::SetLook(layer.name(), display.into()))
}

fn edit(ui: &mut Ui, display: &mut Display, levels: &[f32]) {
    let mut limits = display.scale(levels).limits;
    let speed = (limits[1] - limits[0]) / 200.0;
    Grid::new("display").spacing([12.0, 8.0]).show(ui, |ui| {
        ui.label("Percentiles");
        ui.horizontal(|ui| {
            for (percent, name) in
                display.percentiles.iter_mut().zip(["Low percentile", "High percentile"])
            {
                let field = DragValue::new(percent).range(0.0..=100.0).speed(0.05).suffix(" %");
                if ui
                    .add(field)
                    .accessible_name(name)
                    .on_hover_text("The share of pixels that lie below this end of the colours")
                    .changed()
                {
                    display.typed_limits = None;
                }
            }
        });
        ui.end_row();
        ui.label("Limits");
        ui.horizontal(|ui| {
            for (end, name) in ["Low limit", "High limit"].into_iter().enumerate() {
                if ui
                    .add(DragValue::new(&mut limits[end]).speed(speed))
                    .accessible_name(name)
                    .on_hover_text("The value at this end of the colours")
                    .changed()
                {
                    display.typed_limits =
                        Some(limits).filter(|limits| limits.iter().all(|end| end.is_finite()));
                }
            }
            if display.typed_limits.is_some()
                && widgets::button(ui, "By percentile", "Forget the typed limits")
            {
                display.typed_limits = None;
            }
        });
        ui.end_row();
        choice_row(
            ui,
            ["Stretch", "All but Linear give the low values more of the colours"],
            &mut display.stretch,
            &Stretch::ALL,
        );
        choice_row(ui, ["Colours", "The colour map"], &mut display.colours, &ColourMap::ALL);
        ui.label("");
        ui.checkbox(&mut display.reversed, "Reversed")
            .on_hover_text("Swap the two ends of the colours");
    });
}

fn choice_row<T: Copy + PartialEq>(
    ui: &mut Ui,
    [label, about]: [&str; 2],
    value: &mut T,
    choices: &[(T, &str)],
) {
    ui.label(label);
    ui.horizontal(|ui| {
        for &(choice, name) in choices {
            ui.selectable_value(value, choice, name).on_hover_text(about);
        }
    });
    ui.end_row();
}
