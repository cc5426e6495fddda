//! The plot of the pinned pixels and of the one under the pointer.

use clap::ValueEnum;
use eframe::egui::{Button, RichText, Ui};

use super::plot_options;
use crate::app::explore::document::{Observation, ScanAction, ScanForm, View, ViewAction};
use crate::app::kit::plot::{self, Drawn};
use crate::app::kit::{Emit, advice, theme, widgets};
use crate::data::{Pixel, WavelengthRange, Wavelengths};
use crate::plot::{Abscissa, Legend, Plot, Source};
use crate::rare::ImageAt;

pub fn pixel_plot(
    ui: &mut Ui,
    observation: &Observation,
    view: &View,
    form: &ScanForm,
    out: &mut (impl Emit<ViewAction> + Emit<ScanAction>),
) {
    let (scene, shown) = (&observation.scene, view.pixel_plot);
    let cube = &scene.source.cube;
    ui.horizontal(|ui| {
        let about =
            Vec::from_iter(Plot::value_variants().iter().map(|it| (*it, widgets::about(it))));
        let tabs = about
            .iter()
            .map(|(plot, about)| (*plot, plot.title(), plot.applies(cube.extent()), &**about));
        out.maybe(widgets::tabs(ui, shown, &Vec::from_iter(tabs)).map(ViewAction::ShowPixelPlot));
        let options = |ui: &mut Ui| plot_options::show(ui, scene, view, out);
        widgets::at_right(ui, |ui| widgets::lasting_menu(ui, "Options", options))
            .on_hover_text("Normalising, the velocity axis and the quiet Sun");
    });
    let panel = match observation.plot(shown).filter(|_| scene.source.has_values()) {
        Some(Ok(panel)) => panel,
        Some(Err(error)) => return widgets::fill_with(ui, &advice::error_text(&error)),
        None if observation.is_reading_plot() => return widgets::fill_with(ui, "Reading…"),
        None => return widgets::fill_with(ui, what_is_lacking(&scene.source, view)),
    };
    if shown.takes_one_pixel() {
        plot::legend(ui, &panel, &[Legend::Below, Legend::Inside], |_| {});
    } else {
        plot::legend(ui, &panel, &[Legend::Below], |ui| pin_chips(ui, view, out));
    }
    let drawn = plot::show(ui, &format!("{} plot", shown.title()), &panel);
    if shown.spans_series() {
        let time = Abscissa::of_time(cube);
        drawn.cursor(ui, time.x_of(view.plane.t));
        let t = drawn.pointed_x().map(|x| time.nearest(x));
        out.maybe(t.map(|t| ViewAction::SetPlane(ImageAt { t, ..view.plane })));
    } else if shown == Plot::Spectrum && form.is_picking {
        out.maybe(pick_range(ui, &drawn, &cube.wavelengths, form));
    } else if shown == Plot::Spectrum {
        drawn.cursor(ui, cube.wavelengths.values[view.plane.wavelength]);
        let wavelength = drawn.pointed_x().map(|x| cube.wavelengths.nearest(x));
        out.maybe(
            wavelength.map(|wavelength| ViewAction::SetPlane(ImageAt { wavelength, ..view.plane })),
        );
    }
}

fn what_is_lacking(source: &Source, view: &View) -> &'static str {
    match view.pixel_plot {
        _ if !source.has_values() => "This run stored no values, so its plots need the input.",
        _ if !source.has_input() && !view.pins.is_empty() => "This pixel's plot needs the input.",
        Plot::Sample => "After a scan, point at a scored pixel to see what sets it apart.",
        _ => "Click a pixel to plot it.",
    }
}

fn pin_chips(ui: &mut Ui, view: &View, out: &mut impl Emit<ViewAction>) {
    for pin in &view.pins {
        let Pixel { x, y, .. } = pin.pixel;
        let text = RichText::new(format!("━\u{a0}{x},\u{a0}{y}\u{a0}×"))
            .small()
            .color(theme::pin(pin.slot));
        let chip = ui.add(Button::new(text).frame_when_inactive(false));
        let chip = chip.accessible_name(format!("Remove the pin at {x}, {y}"));
        out.when(chip.on_hover_text("Remove this pin").clicked(), ViewAction::Unpin(pin.pixel));
    }
}

/// Shades the range that is to be scanned, and returns the one that is being dragged out.
fn pick_range(
    ui: &Ui,
    drawn: &Drawn,
    wavelengths: &Wavelengths,
    form: &ScanForm,
) -> Option<ScanAction> {
    let frame = drawn.response.rect;
    if let Some(WavelengthRange(ends)) = form.span() {
        let [left, right] = ends.map(|end| drawn.position([end, 0.0]).x);
        let picked = frame.with_min_x(left).with_max_x(right);
        ui.painter_at(frame).rect_filled(picked, 0, theme::ACCENT.gamma_multiply(0.2));
    }
    let (now, mut form) = (drawn.pointed_x()?, form.clone());
    if let Some(start) = ui.input(|input| input.pointer.press_origin()) {
        form.set_range(
            [drawn.x_at(start), now].map(|x| wavelengths.values[wavelengths.nearest(x)]),
        );
    }
    form.is_picking = !drawn.response.drag_stopped();
    Some(ScanAction::SetForm(Box::new(form)))
}
