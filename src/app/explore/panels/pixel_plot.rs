//! The plot of the pinned pixels and of the one under the pointer.

use clap::ValueEnum;
use eframe::egui::{Button, RichText, Ui};

use super::plot_options;
use crate::app::explore::document::{Document, Drawing, ScanAction, ScanForm, View, ViewAction};
use crate::app::kit::plot::{self, Drawn};
use crate::app::kit::{Emit, advice, image_frame, theme, widgets};
use crate::data::{WavelengthRange, Wavelengths};
use crate::plot::maps::Sheet;
use crate::plot::{Abscissa, DRAWN, Legend, Plot, Source};
use crate::rare::ImageAt;

/// The spectrum is zoomed no further than to this many wavelengths.
const LEAST_SHOWN: usize = 5;

pub fn pixel_plot(
    ui: &mut Ui,
    document: &Document,
    out: &mut (impl Emit<ViewAction> + Emit<ScanAction>),
) {
    let Document { observation, view, scanner, .. } = document;
    let (scene, shown) = (&observation.scene, view.pixel_plot);
    let cube = &scene.source.cube;
    ui.horizontal(|ui| {
        let plots = Plot::value_variants().iter().filter(|plot| plot.applies(cube));
        let plots = plots.map(|plot| (*plot, plot.title().to_owned(), widgets::about(plot)));
        let chosen =
            widgets::choice(ui, ["Plot", "What is plotted of the pins"], &shown, plots.collect());
        out.maybe(chosen.map(ViewAction::ShowPixelPlot));
        if shown == Plot::Cut && !view.path.is_empty() {
            let again = widgets::button(ui, "Draw another", "Then drag along a path on a map");
            out.when(again, ViewAction::StartDrawing(Drawing::Path));
        }
        if view.range.is_some() {
            let whole =
                widgets::button(ui, "Whole range", "Plot and measure all the wavelengths again");
            out.when(whole, ViewAction::SetRange(None));
        }
        let options = |ui: &mut Ui| plot_options::show(ui, scene, view, out);
        widgets::at_right(ui, |ui| widgets::lasting_menu(ui, "Options", options))
            .on_hover_text("A region's mean, normalising, the velocity axis and the quiet Sun");
    });
    let panels = match observation.plot(shown).filter(|_| scene.source.has_values()) {
        Some(Ok(panels)) => panels,
        Some(Err(error)) => return widgets::fill_with(ui, &advice::error_text(&error)),
        None if observation.is_reading_plot() => return widgets::fill_with(ui, "Reading…"),
        None => return widgets::fill_with(ui, what_is_lacking(&scene.source, view)),
    };
    if shown.takes_one_pixel() {
        plot::legend(ui, &panels[0], &[Legend::Below, Legend::Inside], |_| {});
    } else {
        plot::legend(ui, &panels[0], &[Legend::Below], |ui| chips(ui, Sheet::of(cube), view, out));
    }
    let name = format!("{} plot", shown.title());
    let all = match &panels[..] {
        [panel] => vec![plot::show(ui, &name, panel)],
        four => plot::show_four(ui, &name, four),
    };
    for drawn in all {
        if shown.spans_series() {
            let time = Abscissa::of_time(cube);
            drawn.cursor(ui, time.x_of(view.plane.t));
            let t = drawn.pointed_x().map(|x| time.nearest(x));
            out.maybe(t.map(|t| ViewAction::SetPlane(ImageAt { t, ..view.plane })));
        } else if shown == Plot::Spectrum && scanner.form.is_picking {
            out.maybe(pick_range(ui, &drawn, &cube.wavelengths, &scanner.form));
        } else if shown.spans_wavelengths() {
            drawn.cursor(ui, cube.wavelengths.values[view.plane.wavelength]);
            let wavelength = drawn.pointed_x().map(|x| cube.wavelengths.nearest(x));
            out.maybe(
                wavelength
                    .map(|wavelength| ViewAction::SetPlane(ImageAt { wavelength, ..view.plane })),
            );
            out.maybe(zoomed(ui, &drawn, document).map(ViewAction::SetRange));
        }
    }
}

/// The range after this frame's wheel, about the pointer, if that has changed it.
fn zoomed(ui: &Ui, drawn: &Drawn, document: &Document) -> Option<Option<WavelengthRange>> {
    let factor =
        Some(image_frame::wheel_zoom(ui, &drawn.response)).filter(|&factor| factor != 1.0)?;
    let (whole @ WavelengthRange([low, high]), pivot) =
        (document.whole_range(), drawn.x_at(drawn.response.hover_pos()?));
    let ends = document.view.range.unwrap_or(whole).0;
    let range = WavelengthRange(
        ends.map(|end| (pivot + (end - pivot) / f64::from(factor)).clamp(low, high)),
    );
    let shown = document.source().cube.wavelengths.values.iter().filter(|&&at| range.contains(at));
    (shown.count() >= LEAST_SHOWN).then_some(Some(range).filter(|&range| range != whole))
}

fn what_is_lacking(source: &Source, view: &View) -> &'static str {
    match view.pixel_plot {
        _ if !source.has_values() => "This run stored no values, so its plots need the input.",
        _ if !source.has_input() && !view.pins.is_empty() => "This pixel's plot needs the input.",
        Plot::Cut if source.has_input() => "Drag along a path on a map.",
        Plot::Cut => "A cut needs the input.",
        Plot::Sample => "After a scan, point at a scored pixel to see what sets it apart.",
        _ => "Click a pixel to plot it.",
    }
}

fn chips(ui: &mut Ui, sheet: Sheet, view: &View, out: &mut impl Emit<ViewAction>) {
    let mut chip = |text: String, colour, name: String, action| {
        let text =
            RichText::new(format!("━ {text} ×").replace(' ', "\u{a0}")).small().color(colour);
        let chip = ui.add(Button::new(text).frame_when_inactive(false)).accessible_name(&name);
        out.when(chip.on_hover_text(name).clicked(), action);
    };
    if view.region.is_some() {
        chip(
            "Region".to_owned(),
            DRAWN.into(),
            "Remove the region".to_owned(),
            ViewAction::RemoveRegion,
        );
    }
    for pin in &view.pins {
        let [x, y] = sheet.spot(pin.pixel);
        let name = format!("Remove the pin at {x}, {y}");
        chip(format!("{x}, {y}"), theme::pin(pin.slot), name, ViewAction::Unpin(pin.pixel));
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
