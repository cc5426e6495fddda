//! The menu that chooses the list's third column, and sorts and filters the events by it.

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{Button, DragValue, Grid, PopupCloseBehavior, RichText, Ui};

use crate::app::explore::document::{View, ViewAction};
use crate::app::kit::widgets;
use crate::plot::span;
use crate::rare::{Event, Listing, Quantity, Run};

/// As short as the column is narrow.
fn heading(quantity: Quantity) -> &'static str {
    match quantity {
        Quantity::VelocityKmS => "km/s",
        Quantity::WidthKmS => "width",
        Quantity::Asymmetry => "asym.",
        Quantity::SecondKmS => "second",
        Quantity::Peak => "peak",
        Quantity::Contrast => "contr.",
        Quantity::AreaMm2 => "Mm²",
        Quantity::DurationS => "s",
        Quantity::SpeedKmS => "speed",
        Quantity::Mu => "μ",
        Quantity::Pixels => "px",
        Quantity::Logp => "log p",
    }
}

pub fn cell(quantity: Quantity, event: &Event) -> Option<String> {
    quantity.of(event).map(|value| widgets::measured(quantity, value))
}

pub fn menu(ui: &mut Ui, run: &Run, view: &View) -> Option<ViewAction> {
    let (mut column, mut listing) = (view.column, view.listing.clone());
    let sign = match listing.sorted_by {
        Some(_) if listing.rises => "↑",
        Some(_) => "↓",
        None => "▾",
    };
    ui.spacing_mut().button_padding = [2.0, 0.0].into();
    ui.spacing_mut().interact_size.y = 14.0;
    let button = Button::new(RichText::new(format!("{sign}{}", heading(column))).small())
        .frame_when_inactive(false);
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let menu = MenuButton::from_button(button)
        .config(config)
        .ui(ui, |ui| edit(ui, run, &mut column, &mut listing));
    menu.0
        .accessible_name("Measure")
        .on_hover_text("Choose a measure to show, and sort or filter by it");
    listing.sorted_by = listing.sorted_by.and(Some(column));
    (column != view.column || listing != view.listing)
        .then_some(ViewAction::SetListing(column, listing))
}

fn edit(ui: &mut Ui, Run { cube, tail, .. }: &Run, column: &mut Quantity, listing: &mut Listing) {
    Grid::new("measures").show(ui, |ui| {
        for row in Quantity::known_of(&tail.events).chunks(2) {
            for quantity in row {
                ui.selectable_value(column, *quantity, quantity.title())
                    .on_hover_text(widgets::about(quantity));
            }
            ui.end_row();
        }
    });
    ui.separator();
    ui.horizontal(|ui| {
        let mut order = listing.sorted_by.map(|_| listing.rises);
        for (choice, name) in
            [(None, "Rarest first"), (Some(false), "Largest"), (Some(true), "Smallest")]
        {
            ui.selectable_value(&mut order, choice, name)
                .on_hover_text("The order of the list, and of N and P");
        }
        (listing.sorted_by, listing.rises) = (order.map(|_| *column), order == Some(true));
    });
    let place = listing.limits.iter().position(|limit| limit.0 == *column);
    let all = span(tail.events.iter().filter_map(|event| column.of(event)).map(f64::from));
    let mut limits = place.map_or(all.map(|end| end as f32), |at| listing.limits[at].1);
    ui.horizontal(|ui| {
        let mut is_changed = false;
        for (limit, name) in limits.iter_mut().zip(["From", "to"]) {
            let (label, speed) = (ui.label(name), (all[1] - all[0]) / 200.0);
            let field = ui.add(
                DragValue::new(limit).speed(speed).max_decimals(3).update_while_editing(false),
            );
            is_changed |= field
                .labelled_by(label.id)
                .on_hover_text("List only the events within these")
                .changed();
        }
        ui.weak(column.unit(cube).unwrap_or_default());
        if is_changed && limits.iter().all(|limit| limit.is_finite()) {
            place.map(|at| listing.limits.remove(at));
            listing.limits.push((*column, limits));
        }
    });
}
