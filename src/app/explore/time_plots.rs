//! Plots against time: the map's extremes, light curves, and a pinned pixel's spectrum over time.

use std::sync::Arc;

use eframe::egui::{Align2, Id, Rect, Ui, vec2};
use egui_plot::{PlotResponse, PlotUi, VLine};
use ndarray::{Array3, Axis, s};

use super::curve::{self, Curve, plain_plot};
use super::display::{Picture, levels};
use super::{Action, Explore};
use crate::app::command::Commands;
use crate::app::{theme, widgets};
use crate::data::{Cube, Pixel};
use crate::rare::ImageAt;
use crate::render::{MapPicture, Raster, Reduction};

/// A pixel through the whole series.
pub struct History {
    /// (t, channel, wavelength)
    values: Array3<f32>,
    /// Wavelength against time, for each channel.
    pictures: Vec<Picture>,
}

impl History {
    pub fn of(cube: &Cube, values: Array3<f32>) -> Self {
        let extent = cube.extent();
        let mut rising = Vec::from_iter(0..extent.wavelengths);
        rising.sort_by(|&a, &b| cube.wavelengths.values[a].total_cmp(&cube.wavelengths.values[b]));
        let picture = |channel: usize| {
            let rows = values.slice(s![.., channel, ..]).select(Axis(1), &rising);
            let texels: Vec<_> = rows.t().iter().copied().collect();
            let (size, levels) = ([extent.frames, extent.wavelengths], levels(&texels));
            let aspect = 0.4 * extent.frames as f32 / extent.wavelengths as f32;
            Picture { raster: Arc::new(Raster::new(size, texels, aspect, Reduction::Mean)), levels }
        };
        Self { pictures: (0..extent.channels).map(picture).collect(), values }
    }
}

impl Explore {
    /// Marks the frame on show, and lets the pointer choose another.
    fn time_plot(
        &self,
        ui: &mut Ui,
        name: &str,
        commands: &mut Commands,
        draw: impl FnOnce(&mut PlotUi, &[f64]),
    ) {
        let (times, unit) = self.cube.time_axis();
        let shown = plain_plot(ui, name).show(ui, |plot| {
            draw(plot, &times);
            plot.vline(VLine::new("", times[self.view.plane.t]).color(theme::ACCENT).width(1.2));
        });
        if let Some(time) = pointed_x(ui, &shown, name, unit) {
            let t = (0..times.len())
                .min_by(|&a, &b| (times[a] - time).abs().total_cmp(&(times[b] - time).abs()));
            commands.extend(t.map(|t| Action::SetPlane(ImageAt { t, ..self.view.plane }).into()));
        }
    }

    pub(super) fn timeline(&self, ui: &mut Ui, commands: &mut Commands) {
        let results = self.results.as_ref().filter(|results| results.scan.map.extent.frames > 1);
        let Some(results) = results else {
            let text =
                "A scan of spectra or windows shows here which frames hold the rarest pixels.";
            return widgets::placeholder(ui, ui.available_rect_before_wrap(), text);
        };
        let colours = [theme::CONTOUR, ui.visuals().weak_text_color()];
        curve::legend(ui, |ui| {
            ui.label(curve::key(&format!("lowest {}", results.scan.score_name()), colours[0]));
            ui.label(curve::key("highest", colours[1]));
        });
        let (map, extremes) = (&results.scan.map, results.scan.map.extremes());
        let threshold = self.threshold().unwrap_or(map.quantile(0.0));
        self.time_plot(ui, "log p against time", commands, |plot, times| {
            for (end, colour) in colours.into_iter().enumerate() {
                Curve::new(times.iter().copied(), extremes.iter().map(|ends| ends[end]))
                    .draw(plot, colour, 1.5);
            }
            let dashed = egui_plot::LineStyle::dashed_dense();
            plot.hline(
                egui_plot::HLine::new("", threshold).color(colours[1]).width(0.8).style(dashed),
            );
        });
    }

    fn history_of(&self, pixel: Pixel) -> Option<&History> {
        let (places, histories) = self.histories.key().zip(self.histories.get())?;
        histories.get(places.iter().position(|&place| place == [pixel.x, pixel.y])?)
    }

    pub(super) fn light_curves(&self, ui: &mut Ui, commands: &mut Commands) {
        if self.view.pins.is_empty() {
            return widgets::placeholder(
                ui,
                ui.available_rect_before_wrap(),
                "Click a pixel to see its light curve.",
            );
        }
        let ImageAt { channel, wavelength, .. } = self.view.plane;
        let (weak, quiet) = (ui.visuals().weak_text_color(), self.quiet_level());
        curve::legend(ui, |ui| {
            ui.label(curve::key("Quiet Sun", weak));
            self.pin_chips(ui, commands);
        });
        self.time_plot(ui, "Light curve plot", commands, |plot, times| {
            quiet.inspect(|&level| {
                Curve::new(times.iter().copied(), std::iter::repeat(level)).draw(plot, weak, 1.0)
            });
            for (pin, history) in
                self.view.pins.iter().filter_map(|pin| Some((pin, self.history_of(pin.pixel)?)))
            {
                let values = history.values.slice(s![.., channel, wavelength]);
                Curve::new(times.iter().copied(), values.iter().copied()).draw(
                    plot,
                    theme::pin(pin.slot),
                    1.7,
                );
            }
        });
    }

    /// Frames and wavelengths are drawn evenly spaced, so the axes count them.
    pub(super) fn wavelength_time(&self, ui: &mut Ui, commands: &mut Commands) {
        let Some((pin, history)) =
            self.view.pins.last().and_then(|pin| Some((pin, self.history_of(pin.pixel)?)))
        else {
            let text = match self.view.pins.last() {
                None => "Click a pixel to see its spectrum over time.",
                Some(pin) if !self.has_history(pin.pixel) => {
                    "This pixel's other frames need the input."
                }
                Some(_) => "Reading…",
            };
            return widgets::placeholder(ui, ui.available_rect_before_wrap(), text);
        };
        curve::legend(ui, |ui| {
            drop(ui.label(curve::key(
                &format!("{}, {}", pin.pixel.x, pin.pixel.y),
                theme::pin(pin.slot),
            )))
        });
        let (extent, mut rising) = (self.cube.extent(), self.cube.wavelengths.values.clone());
        rising.sort_by(f64::total_cmp);
        let label = |row: f64| {
            rising
                .get(row as usize)
                .filter(|_| row > 0.0 && row.fract() == 0.0)
                .map(|at| format!("{at:.2}"))
        };
        let rows = widgets::axis(ui, egui_plot::AxisHints::new_y())
            .formatter(|mark, _| label(mark.value).unwrap_or_default());
        let whole = |frame: f64| {
            if frame.fract() == 0.0 { format!("{}", frame.abs()) } else { String::new() }
        };
        let frames =
            widgets::axis(ui, egui_plot::AxisHints::new_x()).formatter(|mark, _| whole(mark.value));
        let shown = plain_plot(ui, "wavelength and time")
            .custom_x_axes(vec![frames])
            .custom_y_axes(vec![rows.min_thickness(52.0)])
            .default_x_bounds(-0.5, extent.frames as f64 - 0.5)
            .default_y_bounds(-0.5, extent.wavelengths as f64 - 0.5)
            .auto_bounds(false)
            .show(ui, |_| {});
        let (frame, picture): (Rect, _) =
            (*shown.transform.frame(), &history.pictures[self.view.plane.channel]);
        let image = MapPicture {
            id: Id::unique("wavelength and time"),
            image_rect: frame,
            values: Arc::clone(&picture.raster),
            scale: self.view.displays[self.image_display()].scale(&picture.levels),
            missing_colour: theme::MISSING,
            contours: [None, None],
            classes: None,
        };
        ui.painter().add(image.into_shape(frame));
        ui.painter().vline(
            shown.transform.position_from_point_x(self.view.plane.t as f64),
            frame.y_range(),
            (1.2, theme::ACCENT),
        );
        if let Some(t) = pointed_x(ui, &shown, "Wavelength against time", "frame") {
            let t = (t.round() as usize).min(extent.frames - 1);
            commands.push(Action::SetPlane(ImageAt { t, ..self.view.plane }).into());
        }
    }
}

/// Names a plot and its x axis, and returns the x under the pointer while the button is down.
pub fn pointed_x(ui: &Ui, shown: &PlotResponse<()>, name: &str, unit: &str) -> Option<f64> {
    let corner = shown.transform.frame().left_bottom() + vec2(-7.0, 0.0);
    ui.painter().text(
        corner,
        Align2::RIGHT_TOP,
        unit,
        theme::small_font(),
        ui.visuals().text_color(),
    );
    let point = shown.response.clone().accessible_name(name).interact_pointer_pos()?;
    Some(shown.transform.value_from_position(point).x)
}
