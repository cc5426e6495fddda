//! The menu of how pixels are plotted: a region, normalising, the velocity axis and the quiet Sun.

use eframe::egui::{Button, DragValue, Ui};

use crate::app::explore::document::{Drawing, Toggle, View, ViewAction};
use crate::app::kit::{Emit, widgets};
use crate::plot::{Scene, VelocityAxis};
use crate::rare::QuietArea;

pub fn show(ui: &mut Ui, scene: &Scene, view: &View, out: &mut impl Emit<ViewAction>) {
    let switch = |ui: &mut Ui, switch, [label, about]: [&str; 2]| {
        let tick = ui.checkbox(&mut view.is_on(switch), label).on_hover_text(about);
        tick.changed().then_some(ViewAction::Toggle(switch))
    };
    let draw = |ui: &mut Ui, label: &str, drawing| {
        let button = ui.add_enabled(scene.source.has_input(), Button::new(label));
        button.on_hover_text("Then drag a rectangle on a map").clicked().then(|| {
            ui.close();
            ViewAction::StartDrawing(drawing)
        })
    };
    out.maybe(draw(ui, "Plot a region's mean", Drawing::Region));
    ui.separator();
    if scene.source.cube.extent().wavelengths > 1 {
        let about = "Divide each spectrum by its largest value, to compare shapes (M)";
        let tick = ui.checkbox(&mut { scene.normalised }, "Normalise").on_hover_text(about);
        out.when(tick.changed(), ViewAction::SwitchNormalising);
        let axis = velocity_rows(ui, scene).filter(|&axis| axis != view.velocity);
        out.maybe(axis.map(ViewAction::SetVelocityAxis));
        ui.separator();
    }
    let about = "Tint the pixels that the grey reference is made of (Q)";
    out.maybe(switch(ui, Toggle::QuietSun, ["Show the quiet Sun on the map", about]));
    ui.horizontal(|ui| {
        out.maybe(draw(ui, "Draw it", Drawing::QuietSun));
        let is_drawn = view.quiet_area != QuietArea::Automatic;
        let find = ui.add_enabled(is_drawn, Button::new("Find it automatically"));
        let find = find.on_hover_text("Take the pixels of the most usual brightness");
        out.when(find.clicked(), ViewAction::SetQuietArea(QuietArea::Automatic));
    });
    ui.horizontal(|ui| {
        let about = "Outline what is bright, to compare it with what is rare";
        out.maybe(switch(ui, Toggle::BrightContour, ["Outline above", about]));
        let mut multiple = view.bright_multiple;
        let field = DragValue::new(&mut multiple).range(0.0..=1e6).speed(0.02);
        let field =
            ui.add(field.suffix(" × quiet Sun")).accessible_name("Multiple of the quiet Sun");
        let field = field.on_hover_text("How bright a pixel must be to be outlined");
        out.when(field.changed(), ViewAction::SetBrightMultiple(multiple));
    });
}

fn velocity_rows(ui: &mut Ui, scene: &Scene) -> Option<VelocityAxis> {
    let ([mut rest, mut marker], mut axis) = (scene.velocity_scale()?, scene.velocity);
    let row = |ui: &mut Ui, [name, about]: [&str; 2], field: DragValue| {
        let row = ui.horizontal(|ui| {
            let label = ui.label(name);
            ui.add(field).labelled_by(label.id).on_hover_text(about).changed()
        });
        row.inner
    };
    let (low, high) = scene.source.cube.wavelengths.span();
    let field = DragValue::new(&mut rest)
        .range(0.9995 * low..=1.0005 * high)
        .update_while_editing(false)
        .speed(0.001);
    if row(
        ui,
        ["Rest wavelength", "Where the velocity is zero"],
        field.fixed_decimals(3).suffix(" Å"),
    ) {
        axis.rest_angstrom = Some(rest);
    }
    if axis.rest_angstrom != Some(rest) {
        ui.weak("This is the quiet Sun's line centre.");
    } else if widgets::button(
        ui,
        "Use the quiet Sun's line centre",
        "Forget the typed rest wavelength",
    ) {
        axis.rest_angstrom = None;
    }
    let field = DragValue::new(&mut marker).range(0.0..=3000.0).suffix(" km/s");
    if row(ui, ["Dashed markers at ±", "Lines at this speed on either side; 0 for none"], field) {
        axis.marker_km_s = Some(marker);
    }
    Some(axis)
}
