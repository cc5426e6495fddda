//! Spectra against the quiet Sun, with a wavelength and a velocity axis.

use eframe::egui::{Align2, Button, Color32, DragValue, Ui, pos2, vec2};
use egui_plot::{LineStyle, PlotTransform, PlotUi, Span, VLine};
use ndarray::ArrayView1;

use super::curve::{self, Curve, plain_plot};
use super::results::Results;
use super::time_plots::pointed_x;
use super::{Action, Explore, Toggle};
use crate::app::command::Commands;
use crate::app::{theme, widgets};
use crate::data::{Pixel, WavelengthRange, Wavelengths};
use crate::features::MIN_SHAPE_VALUES;
use crate::look;
use crate::rare::{ImageAt, QuietArea};

impl Explore {
    pub(super) fn spectrum(&self, ui: &mut Ui, commands: &mut Commands) {
        self.legend(ui, commands);
        let rest = self.rest_angstrom();
        ui.add_space(if rest.is_some() { 12.0 } else { 0.0 });
        let visuals = ui.visuals().clone();
        let shown = plain_plot(ui, "spectrum").show(ui, |plot| {
            self.draw_references(plot, visuals.weak_text_color());
            let hovered =
                self.hovered.filter(|&pixel| self.view.pins.iter().all(|pin| pin.pixel != pixel));
            let pins = self.view.pins.iter().map(|pin| (pin.pixel, theme::pin(pin.slot)));
            for (pixel, colour) in
                pins.chain(hovered.map(|pixel| (pixel, visuals.strong_text_color())))
            {
                self.curve_at(pixel).inspect(|curve| curve.draw(plot, colour, 1.7));
            }
            self.draw_markers(plot, rest, visuals.weak_text_color());
            let picked = self.scan_form.span().filter(|_| self.scan_form.is_picking);
            if let Some(WavelengthRange([low, high])) = picked {
                let fill = theme::ACCENT.gamma_multiply(0.2);
                plot.span(Span::new("", low..=high).fill(fill).border_width(0.0));
            }
        });
        rest.inspect(|&rest| velocity_ticks(ui, &shown.transform, rest));
        let unit = if self.cube.wavelengths.in_angstrom { "Å" } else { "index" };
        let Some(pointed) = pointed_x(ui, &shown, "Spectrum plot", unit) else { return };
        let wavelength = self.cube.wavelengths.nearest(pointed);
        if !self.scan_form.is_picking {
            return commands
                .push(Action::SetPlane(ImageAt { wavelength, ..self.view.plane }).into());
        }
        let mut form = self.scan_form.clone();
        if let Some(start) = ui.input(|input| input.pointer.press_origin()) {
            let start = self.cube.wavelengths.nearest(shown.transform.value_from_position(start).x);
            form.set_range([start, wavelength].map(|index| self.cube.wavelengths.values[index]));
        }
        form.is_picking = !shown.response.drag_stopped();
        commands.push(Action::SetScanForm(Box::new(form)).into());
    }

    /// The wavelengths that are chosen for a scan, if those are enough to show a line; else all.
    fn plotted_range(&self) -> WavelengthRange {
        let (values, (low, high)) = (&self.cube.wavelengths.values, self.cube.wavelengths.span());
        let shows_line = |range: &WavelengthRange| {
            values.iter().filter(|&&at| range.contains(at)).count() >= MIN_SHAPE_VALUES
        };
        let chosen = self.scan_form.span().filter(|_| !self.scan_form.is_picking);
        chosen.filter(shows_line).unwrap_or(WavelengthRange([low, high]))
    }

    /// Moves the image into the plotted range, to where the quiet Sun is brightest.
    pub(super) fn follow_range(&mut self) {
        let (range, values) = (self.plotted_range(), &self.cube.wavelengths.values);
        let Some((quiet, _)) = self.quiet.get() else { return };
        let level = |&index: &usize| quiet.raw.profile[(0, index)].max(f32::MIN);
        let inside = (0..values.len()).filter(|&index| range.contains(values[index]));
        if !range.contains(values[self.view.plane.wavelength]) {
            self.view.plane.wavelength =
                inside.max_by(|a, b| level(a).total_cmp(&level(b))).unwrap_or(0);
        }
    }

    pub(super) fn plot_options(&self, ui: &mut Ui, commands: &mut Commands) {
        if self.cube.extent().wavelengths > 1 {
            self.switch(ui, Toggle::Normalised, "Normalise", commands)
                .on_hover_text("Divide each spectrum by its largest value, to compare shapes (M)");
            if let Some(rest) = self.rest_angstrom() {
                self.velocity_menu(ui, rest, commands);
            }
            ui.separator();
        }
        self.switch(ui, Toggle::QuietSun, "Show the quiet Sun on the map", commands)
            .on_hover_text("Tint the pixels that the grey reference is made of (Q)");
        ui.horizontal(|ui| {
            let draw = ui
                .add_enabled(self.input.is_at_hand(), Button::new("Draw it"))
                .on_hover_text("Then drag a rectangle on a map");
            if draw.clicked() && !self.is_on(Toggle::DrawingQuietSun) {
                commands.push(Action::Toggle(Toggle::DrawingQuietSun).into());
                ui.close();
            }
            let is_drawn = self.view.quiet_area != QuietArea::Automatic;
            if ui
                .add_enabled(is_drawn, Button::new("Find it automatically"))
                .on_hover_text("Take the pixels of the most usual brightness")
                .clicked()
            {
                commands.push(Action::SetQuietArea(QuietArea::Automatic).into());
            }
        });
        ui.horizontal(|ui| {
            self.switch(ui, Toggle::BrightContour, "Outline above", commands)
                .on_hover_text("Outline what is bright, to compare it with what is rare");
            let mut multiple = self.view.bright_multiple;
            let field =
                DragValue::new(&mut multiple).range(0.0..=1e6).speed(0.02).suffix(" × quiet Sun");
            if ui
                .add(field)
                .accessible_name("Multiple of the quiet Sun")
                .on_hover_text("How bright a pixel must be to be outlined")
                .changed()
            {
                commands.push(Action::SetBrightMultiple(multiple).into());
            }
        });
    }

    fn switch(
        &self,
        ui: &mut Ui,
        switch: Toggle,
        label: &str,
        commands: &mut Commands,
    ) -> eframe::egui::Response {
        let response = ui.checkbox(&mut self.is_on(switch), label);
        commands.extend(response.changed().then_some(Action::Toggle(switch).into()));
        response
    }

    fn velocity_menu(&self, ui: &mut Ui, mut rest: f64, commands: &mut Commands) {
        let mut axis = self.view.velocity;
        ui.horizontal(|ui| {
            let (label, (low, high)) = (ui.label("Rest wavelength"), self.cube.wavelengths.span());
            let field = DragValue::new(&mut rest)
                .range(0.9 * low..=1.1 * high)
                .speed(0.001)
                .fixed_decimals(3);
            if ui
                .add(field.suffix(" Å"))
                .labelled_by(label.id)
                .on_hover_text("Where the velocity is zero")
                .changed()
            {
                axis.rest_angstrom = Some(rest);
            }
        });
        if axis.rest_angstrom.is_none() {
            ui.weak("This is the quiet Sun's line centre.");
        } else if ui
            .button("Use the quiet Sun's line centre")
            .on_hover_text("Forget the typed rest wavelength")
            .clicked()
        {
            axis.rest_angstrom = None;
        }
        ui.horizontal(|ui| {
            let label = ui.label("Dashed markers at ±");
            let mut marker = self.marker_km_s(rest);
            let field = DragValue::new(&mut marker).range(0.0..=3000.0).suffix(" km/s");
            if ui
                .add(field)
                .labelled_by(label.id)
                .on_hover_text("Lines at this speed on either side; 0 for none")
                .changed()
            {
                axis.marker_km_s = Some(marker);
            }
        });
        commands
            .extend((axis != self.view.velocity).then_some(Action::SetVelocityAxis(axis).into()));
    }

    fn legend(&self, ui: &mut Ui, commands: &mut Commands) {
        curve::legend(ui, |ui| {
            let is_typical = self.cube.has_stokes() && self.view.plane.channel > 0;
            let quiet =
                if is_typical { "Typical quiet Sun, 5–95 %" } else { "Quiet Sun, 5–95 %" };
            ui.label(curve::key(quiet, ui.visuals().weak_text_color()));
            if let Some((_, family)) = self.spectral_family() {
                ui.label(curve::key(&format!("Family {} ± 1σ", family + 1), theme::family(family)));
            }
            self.pin_chips(ui, commands);
        });
    }

    pub(super) fn pin_chips(&self, ui: &mut Ui, commands: &mut Commands) {
        for pin in &self.view.pins {
            let Pixel { x, y, .. } = pin.pixel;
            let chip = Button::new(curve::key(&format!("{x}, {y} ×"), theme::pin(pin.slot)));
            let chip = ui
                .add(chip.frame_when_inactive(false))
                .accessible_name(format!("Remove the pin at {x}, {y}"));
            if chip.on_hover_text("Remove this pin").clicked() {
                commands.push(Action::Unpin(pin.pixel).into());
            }
        }
    }

    /// The selected family, if its samples are spectra.
    fn spectral_family(&self) -> Option<(&Results, usize)> {
        let results =
            self.results.as_ref().filter(|results| results.scan.model.features.is_spectrum())?;
        Some((results, results.selected_family?))
    }

    /// The quiet Sun and the selected family, each with its band.
    fn draw_references(&self, plot: &mut PlotUi, quiet_colour: Color32) {
        let (channel, normalised) = (self.view.plane.channel, self.is_on(Toggle::Normalised));
        if let Some((quiet, _)) = self.quiet.get() {
            let reference = if normalised { &quiet.normalised } else { &quiet.raw };
            let [low, high] = reference.band.each_ref().map(|edge| self.curve(edge.row(channel)));
            low.fill_to(&high, plot, quiet_colour);
            self.curve(reference.profile.row(channel)).draw(plot, quiet_colour, 1.3);
        }
        let Some((results, index)) = self.spectral_family() else { return };
        let Some(family) = results.tail().map(|tail| &tail.families[index]) else { return };
        let profile = if normalised { &family.normalised } else { &family.raw };
        curve::draw_profile(plot, profile, theme::family(index), 2.2, |columns| {
            let mut values = vec![f32::NAN; self.cube.extent().wavelengths];
            for (plane, value) in results.scan.model.features.planes.iter().zip(columns) {
                if plane.channel == channel {
                    values[plane.wavelength] = value;
                }
            }
            self.curve((&values).into())
        });
    }

    fn draw_markers(&self, plot: &mut PlotUi, rest: Option<f64>, colour: Color32) {
        let range = self.plotted_range();
        let markers = |rest| {
            [-1.0, 1.0].map(|side| Wavelengths::shifted(rest, side * self.marker_km_s(rest)))
        };
        let shifted = rest.into_iter().flat_map(markers);
        for wavelength in shifted.filter(|&wavelength| range.contains(wavelength)) {
            plot.vline(
                VLine::new("", wavelength)
                    .color(colour)
                    .width(0.8)
                    .style(LineStyle::dashed_dense()),
            );
        }
        let shown = self.cube.wavelengths.values[self.view.plane.wavelength];
        if range.contains(shown) {
            plot.vline(VLine::new("", shown).color(theme::ACCENT).width(1.2));
        }
    }

    fn marker_km_s(&self, rest: f64) -> f64 {
        let [low, high] = self.plotted_range().0.map(|end| Wavelengths::velocity_km_s(end, rest));
        self.view.velocity.marker_km_s.unwrap_or(look::marker_km_s(high - low))
    }

    fn rest_angstrom(&self) -> Option<f64> {
        let wavelengths = &self.cube.wavelengths;
        let line_centre = || self.quiet.get()?.0.line_centre(wavelengths, self.plotted_range());
        self.view
            .velocity
            .rest_angstrom
            .or_else(line_centre)
            .filter(|_| wavelengths.have_velocities())
    }

    fn curve_at(&self, pixel: Pixel) -> Option<Curve> {
        // While the pointer or the frame moves on, the spectrum just read stands in for the next.
        let slot = self
            .view
            .pins
            .iter()
            .position(|pin| pin.pixel == pixel)
            .unwrap_or(self.view.pins.len());
        let latest = || self.spectra.get()?.get(slot).map(|(_, spectra)| spectra);
        let spectra =
            self.spectra_at(pixel).or_else(|| latest().filter(|_| self.input.is_at_hand()))?;
        let size = if self.is_on(Toggle::Normalised) {
            self.sized_by.size_of(spectra.view())
        } else {
            1.0
        };
        Some(self.curve((&spectra.row(self.view.plane.channel) / size).view()))
    }

    fn curve(&self, values: ArrayView1<f32>) -> Curve {
        let (range, wavelengths) =
            (self.plotted_range(), self.cube.wavelengths.values.iter().copied());
        let shown = |(at, &value)| if range.contains(at) { value } else { f32::NAN };
        Curve::new(wavelengths.clone(), wavelengths.zip(values).map(shown))
    }
}

/// Round velocities fall between round wavelengths, so this axis can't share the plot's ticks.
fn velocity_ticks(ui: &Ui, transform: &PlotTransform, rest: f64) {
    let (frame, painter, weak) = (transform.frame(), ui.painter(), ui.visuals().weak_text_color());
    let [low, high] = [transform.bounds().min(), transform.bounds().max()]
        .map(|corner| Wavelengths::velocity_km_s(corner[0], rest));
    let (step, velocities) =
        widgets::ticks((low, high), (high - low) * 40.0 / f64::from(frame.width()));
    for velocity in velocities {
        let x = transform.position_from_point_x(Wavelengths::shifted(rest, velocity));
        painter.vline(x, frame.top()..=frame.top() + 4.0, (1.0, weak));
        let label = widgets::tick_label(velocity, step);
        painter.text(
            pos2(x, frame.top() - 1.0),
            Align2::CENTER_BOTTOM,
            label,
            theme::small_font(),
            weak,
        );
    }
    let corner = frame.left_top() + vec2(-14.0, -1.0);
    painter.text(
        corner,
        Align2::RIGHT_BOTTOM,
        "km/s",
        theme::small_font(),
        ui.visuals().text_color(),
    );
}
