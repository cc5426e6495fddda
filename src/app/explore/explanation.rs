//! Which features make a pixel rare.

use eframe::egui::{Align2, Ui, pos2};
use egui_plot::{AxisHints, Span};

use super::Explore;
use super::curve::{self, Curve, plain_plot};
use super::time_plots::pointed_x;
use crate::app::{theme, widgets};
use crate::data::Cube;
use crate::features::Features;

/// Features this many standard deviations off are shaded.
const NOTABLE: f32 = 4.0;
/// More planes than this have no room for their names.
const MAX_NAMED_PLANES: usize = 6;

impl Explore {
    pub(super) fn explanation(&self, ui: &mut Ui) {
        let pixel = self.explained_pixel();
        let scored =
            self.results.as_ref().filter(|results| pixel.is_some_and(|p| results.can_explain(p)));
        let Some((results, explanation)) =
            scored.and_then(|results| Some((results, results.explanation.get()?)))
        else {
            let text = match scored {
                Some(_) => "Comparing…",
                None if !self.input.is_at_hand() => {
                    "Comparing this pixel with the others needs the input."
                }
                None => "After a scan, point at a scored pixel to see what sets it apart.",
            };
            return widgets::placeholder(ui, ui.available_rect_before_wrap(), text);
        };
        let (features, weak) = (&results.scan.model.features, ui.visuals().weak_text_color());
        let pin = self.view.pins.iter().find(|pin| Some(pin.pixel) == pixel);
        let colour = pin.map_or(ui.visuals().strong_text_color(), |pin| theme::pin(pin.slot));
        let (column, largest) = explanation.ranked()[0];
        curve::legend(ui, |ui| {
            ui.label(curve::key(
                if self.input.is_at_hand() { "Closest ordinary pixels" } else { "All pixels" },
                weak,
            ));
            let most = format!("{largest:+.1}σ at {}", features.column_name(&self.cube, column));
            ui.label(curve::key(&widgets::minus(most), colour));
            if let Some(family) = results.selected_family {
                ui.label(curve::key(&format!("Family {}", family + 1), theme::family(family)));
            }
        });

        let axis = ColumnAxis::new(&self.cube, features);
        let ticks = widgets::axis(ui, AxisHints::new_x())
            .formatter(|mark, _| axis.tick(mark.value, mark.step_size));
        let shown = plain_plot(ui, "explanation")
            .custom_x_axes(vec![ticks])
            .include_x(axis.xs[0] - axis.half_step)
            .include_x(axis.xs[axis.xs.len() - 1] + axis.half_step)
            .show(ui, |plot| {
                for (&x, deviation) in
                    axis.xs.iter().zip(explanation.deviations()).filter(|(_, d)| d.abs() > NOTABLE)
                {
                    let strength = 0.04 + 0.26 * deviation.abs() / largest.abs();
                    plot.span(
                        Span::new("", x - axis.half_step..=x + axis.half_step)
                            .fill(colour.gamma_multiply(strength))
                            .border_width(0.0),
                    );
                }
                curve::draw_profile(plot, &explanation.expected, weak, 1.3, |values| {
                    axis.curve(values)
                });
                if let Some((tail, family)) = results.tail().zip(results.selected_family) {
                    curve::draw_profile(
                        plot,
                        &tail.families[family].raw,
                        theme::family(family),
                        2.0,
                        |values| axis.curve(values),
                    );
                }
                axis.curve(explanation.sample.clone()).draw(plot, colour, 1.7);
            });
        pointed_x(ui, &shown, "What sets the pixel apart", axis.unit);
        if !axis.is_wavelength && (2..=MAX_NAMED_PLANES).contains(&features.planes.len()) {
            for plane in 0..features.planes.len() {
                let x = shown
                    .transform
                    .position_from_point_x(axis.xs[plane * features.per_plane()] - axis.half_step);
                let corner = pos2(
                    x.max(shown.transform.frame().left() + 4.0),
                    shown.transform.frame().top() + 2.0,
                );
                ui.painter().text(
                    corner,
                    Align2::LEFT_TOP,
                    features.plane_name(&self.cube, plane),
                    theme::small_font(),
                    weak,
                );
            }
        }
    }
}

/// Lays a sample's columns along x: by wavelength where that is all they differ in, else plane after
/// plane.
struct ColumnAxis<'a> {
    features: &'a Features,
    xs: Vec<f64>,
    half_step: f64,
    is_wavelength: bool,
    unit: &'static str,
}

impl<'a> ColumnAxis<'a> {
    fn new(cube: &Cube, features: &'a Features) -> Self {
        let (planes, wavelengths) = (&features.planes, &cube.wavelengths);
        if features.is_spectrum()
            && planes.len() > 1
            && planes.iter().all(|plane| plane.channel == planes[0].channel)
        {
            let xs: Vec<_> =
                planes.iter().map(|plane| wavelengths.values[plane.wavelength]).collect();
            let (half_step, unit) =
                ((xs[1] - xs[0]).abs() / 2.0, if wavelengths.in_angstrom { "Å" } else { "index" });
            return Self { features, xs, half_step, is_wavelength: true, unit };
        }
        let unit = match &features.power {
            _ if features.patch > 1 || features.is_spectrum() => "",
            Some(_) => "period",
            None => "frame",
        };
        let xs = (0..features.count()).map(|column| column as f64).collect();
        Self { features, xs, half_step: 0.5, is_wavelength: false, unit }
    }

    fn tick(&self, x: f64, step: f64) -> String {
        let (features, column) = (self.features, x as usize);
        match &features.power {
            _ if self.is_wavelength => widgets::tick_label(x, step),
            _ if self.unit.is_empty() || x.fract() != 0.0 || x < 1.0 || column >= self.xs.len() => {
                String::new()
            }
            Some(power) => power.period_text(column % features.steps()),
            None => widgets::minus(format!(
                "{:+}",
                (column % features.window) as isize - (features.window / 2) as isize
            )),
        }
    }

    /// The line breaks between planes.
    fn curve(&self, values: Vec<f32>) -> Curve {
        let per_plane = self.features.per_plane();
        let breaks = (1..self.features.planes.len())
            .filter(|_| per_plane > 1)
            .map(|plane| (plane * per_plane) as f64 - 0.5);
        Curve::new(
            self.xs.iter().copied().chain(breaks),
            values.into_iter().chain(std::iter::repeat(f32::NAN)),
        )
    }
}
