//! Puts the Explore view's panels in place, with the sliders and the status line between them.

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{
    Button, CentralPanel, ComboBox, Frame, Label, Margin, Panel, PopupCloseBehavior, Rect,
    Response, Slider, Ui, vec2,
};

use super::action::{MapPlot, PLAY_INTERVAL};
use super::results::Results;
use super::{Action, Explore, PixelPlot, Toggle};
use crate::Result;
use crate::app::advice;
use crate::app::command::Commands;
use crate::app::widgets::{self, inside};
use crate::data::Pixel;
use crate::rare::LogPMap;

const GAP: f32 = 12.0;
const SLIDER_ROW: f32 = 26.0;

impl Explore {
    pub fn show(&self, ui: &mut Ui, commands: &mut Commands) {
        let padded =
            Frame::new().fill(ui.visuals().panel_fill).inner_margin(Margin::symmetric(12, 6));
        Panel::bottom("status")
            .frame(padded)
            .show(ui, |ui| ui.add(Label::new(self.status()).truncate()));
        let side = |panel: Panel, width| panel.frame(padded).resizable(false).exact_size(width);
        side(Panel::left("data"), 244.0).show(ui, |ui| self.data_panel(ui, commands));
        side(Panel::right("lists"), 248.0).show(ui, |ui| self.lists(ui, commands));
        CentralPanel::default().frame(padded).show(ui, |ui| {
            let all = ui.max_rect();
            let (maps, rest) =
                all.split_top_bottom_at_y(all.top() + 0.56 * (all.height() - SLIDER_ROW));
            let (sliders, plots) = rest.split_top_bottom_at_y(rest.top() + SLIDER_ROW);
            let plots = plots.with_min_y(plots.top() + GAP / 2.0);
            ui.painter().hline(
                all.x_range().expand(GAP),
                sliders.bottom() + 1.0,
                ui.visuals().window_stroke,
            );
            self.maps(ui, split(maps, 0.5), commands);
            inside(ui, sliders, |ui| ui.horizontal(|ui| self.sliders(ui, commands)).inner);
            let [spectrum, histogram] = split(plots, 0.61);
            inside(ui, spectrum, |ui| self.pixel_plots(ui, commands));
            inside(ui, histogram, |ui| self.map_plots(ui, commands));
        });
        if self.is_on(Toggle::Playing) {
            ui.ctx().request_repaint_after(PLAY_INTERVAL);
        }
    }

    fn pixel_plots(&self, ui: &mut Ui, commands: &mut Commands) {
        let extent = self.cube.extent();
        let (has_spectra, has_frames) = (extent.wavelengths > 1, extent.frames > 1);
        let plots = [
            (
                PixelPlot::Spectrum,
                "Spectrum",
                has_spectra,
                "The pinned pixels against the quiet Sun",
            ),
            (
                PixelPlot::LightCurve,
                "Light curve",
                has_frames,
                "The pinned pixels through the series",
            ),
            (
                PixelPlot::WavelengthTime,
                "λ–time",
                has_spectra && has_frames,
                "The last pin's spectrum through the series",
            ),
            (
                PixelPlot::Explanation,
                "Why rare",
                true,
                "The pixel beside the ordinary ones that are most like it",
            ),
        ];
        ui.horizontal(|ui| {
            commands.extend(
                tabs(ui, self.view.pixel_plot, &plots)
                    .map(|plot| Action::ShowPixelPlot(plot).into()),
            );
            widgets::at_right(ui, |ui| {
                lasting_menu(ui, "Options", |ui| self.plot_options(ui, commands))
                    .on_hover_text("Normalising, the velocity axis and the quiet Sun")
            });
        });
        match self.view.pixel_plot {
            _ if self.image_at().is_none() => {
                let text = "This run stored no values, so its plots need the input.";
                widgets::placeholder(ui, ui.available_rect_before_wrap(), text)
            }
            PixelPlot::Spectrum => self.spectrum(ui, commands),
            PixelPlot::LightCurve => self.light_curves(ui, commands),
            PixelPlot::WavelengthTime => self.wavelength_time(ui, commands),
            PixelPlot::Explanation => self.explanation(ui),
        }
    }

    fn map_plots(&self, ui: &mut Ui, commands: &mut Commands) {
        let is_comparing = self.checks.shown.is_some();
        let score_name = self.results.as_ref().map_or("log p", |results| results.scan.score_name());
        let histogram = format!("Pixels by {score_name}");
        let plots = [
            (
                MapPlot::Histogram,
                &*histogram,
                true,
                "Drag the threshold to choose how much counts as rare",
            ),
            (MapPlot::Scatter, "Brightness", !is_comparing, "Whether rare only means bright"),
            (MapPlot::Scatter, "Ranks", is_comparing, "Each pixel's rank in B against that in A"),
            (
                MapPlot::Timeline,
                "Over time",
                self.cube.extent().frames > 1,
                "The lowest and the highest log p of each frame",
            ),
        ];
        let current = match self.is_on(Toggle::Timeline) {
            _ if self.view.shows_scatter => MapPlot::Scatter,
            true => MapPlot::Timeline,
            false => MapPlot::Histogram,
        };
        let chosen = ui.horizontal(|ui| tabs(ui, current, &plots)).inner;
        commands.extend(chosen.map(|plot| Action::ShowMapPlot(plot).into()));
        match current {
            MapPlot::Histogram => self.histogram(ui, commands),
            MapPlot::Timeline => self.timeline(ui, commands),
            MapPlot::Scatter if is_comparing => self.rank_plot(ui, commands),
            MapPlot::Scatter => self.brightness_plot(ui, commands),
        }
    }

    /// In the menu bar, once there is a run to compare with.
    pub fn view_tabs(&self, ui: &mut Ui, commands: &mut Commands) {
        if self.allows(&Action::SwitchView) {
            ui.separator();
            ui.spacing_mut().button_padding.x = 8.0;
            let views = [
                (false, "Explore", true, "This run by itself (V)"),
                (true, "Compare", true, "This run beside the one that it is checked against (V)"),
            ];
            let chosen = tabs(ui, self.checks.shown.is_some(), &views);
            commands.extend(chosen.map(|_| Action::SwitchView.into()));
        }
    }

    fn sliders(&self, ui: &mut Ui, commands: &mut Commands) {
        let (extent, mut plane) = (self.cube.extent(), self.view.plane);
        if extent.channels > 4 {
            let label = ui.label("Channel");
            ComboBox::from_id_salt("channel")
                .show_index(ui, &mut plane.channel, extent.channels, |channel| {
                    self.cube.channel_name(channel)
                })
                .labelled_by(label.id)
                .on_hover_text("The channel on show");
        } else if extent.channels > 1 {
            for channel in 0..extent.channels {
                ui.selectable_value(&mut plane.channel, channel, self.cube.channel_name(channel))
                    .on_hover_text("Show this one in the image and the plots");
            }
        }
        let count = usize::from(extent.frames > 1) + usize::from(extent.wavelengths > 1);
        if count > 0 {
            let (sign, name) =
                if self.is_on(Toggle::Playing) { ("■", "Stop") } else { ("▶", "Play") };
            let play = ui.add_sized(vec2(28.0, 21.0), Button::new(sign)).accessible_name(name);
            commands.extend(
                play.on_hover_text("Play or stop (Space)")
                    .clicked()
                    .then_some(Action::Toggle(Toggle::Playing).into()),
            );
        }
        ui.spacing_mut().slider_width =
            (ui.available_width() / count.max(1) as f32 - 140.0).max(40.0);
        let mut slider =
            |name: &str, index: &mut usize, length: usize, keys: &str, value: String| {
                let label = ui.label(name);
                ui.add(Slider::new(index, 0..=length - 1).show_value(false))
                    .labelled_by(label.id)
                    .on_hover_text(keys);
                ui.add_sized([76.0, 21.0], Label::new(value).truncate());
            };
        if extent.frames > 1 {
            let utc = self.cube.utc(Pixel { t: plane.t, ..Pixel::default() });
            let value = utc.map_or(format!("{} of {}", plane.t, extent.frames), |utc| {
                utc.strftime("%H:%M:%S").to_string()
            });
            slider("Frame", &mut plane.t, extent.frames, "Keys [ and ]", value);
        }
        if extent.wavelengths > 1 {
            let value = self.cube.wavelengths.label(plane.wavelength);
            slider(
                "λ",
                &mut plane.wavelength,
                extent.wavelengths,
                "The image's wavelength: keys , and .",
                value,
            );
        }
        commands.extend((plane != self.view.plane).then_some(Action::SetPlane(plane).into()));
    }

    /// Describes the pixel under the pointer, or else the latest pin.
    fn status(&self) -> String {
        if self.scan_form.is_picking {
            return "Drag across a line in the spectrum to scan only that.".to_owned();
        }
        if self.is_on(Toggle::DrawingQuietSun) {
            return "Drag a rectangle over the quiet Sun on either map.".to_owned();
        }
        let Some(pixel @ Pixel { t, y, x }) =
            self.hovered.or(self.view.pins.last().map(|pin| pin.pixel))
        else {
            return "Point at a map to see a spectrum, and click to pin it. Press ? for the keys."
                .to_owned();
        };
        let mut facts = vec![format!("x {x}, y {y}")];
        facts.extend((self.cube.extent().frames > 1).then(|| format!("frame {t}")));
        facts.extend(self.cube.sky.map(|sky| {
            let [x, y] = sky.arcsec(x as f64, y as f64);
            widgets::minus(format!("{x:.1}″, {y:.1}″"))
        }));
        facts.extend(
            self.cube.utc(pixel).map(|utc| utc.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()),
        );
        facts.extend(self.spectra_at(pixel).map(|spectra| {
            format!(
                "value {}",
                widgets::number(
                    spectra[(self.view.plane.channel, self.view.plane.wavelength)].into()
                )
            )
        }));
        facts.extend((!self.has_spectra(pixel)).then(|| "its values need the input".to_owned()));
        if let Some(results) = self.mapped_results() {
            facts.extend(
                self.scores(results, pixel)
                    .unwrap_or_else(|error| vec![advice::error_text(&error)]),
            );
        }
        facts.join("   ·   ")
    }

    fn scores(&self, results: &Results, pixel: Pixel) -> Result<Vec<String>> {
        let (map, log_p) = (&results.scan.map, results.scan.map.at(pixel)?);
        let mut facts = Vec::new();
        if log_p.is_nan() {
            facts.push("not scored: on the border, or lacking a value".to_owned());
        } else {
            // Rounded down, so that no pixel is said to be rarer than all.
            let percent = (map.rarer_than(log_p) * 1e5).floor() / 1e3;
            let decimals = if percent >= 99.9 { 3 } else { usize::from(percent >= 90.0) };
            facts.push(format!("{} {}", results.scan.score_name(), widgets::log_p(log_p)));
            facts.push(format!("rarer than {percent:.decimals$} %"));
        }
        if let Some(other) = self.checks.on_show().map(|check| &check.other.run.scan.map) {
            let rank = |map: &LogPMap, log_p: f32| match log_p.is_nan() {
                true => "none".to_owned(),
                false => (map.count_below(log_p) + 1).to_string(),
            };
            let (a, b) = (rank(map, log_p), rank(other, other.at(pixel)?));
            facts.push(format!("rank {a} in A, {b} in B"));
        }
        facts.extend(results.rare_pixel(pixel).map(|rare| match rare.event.zip(rare.family) {
            Some((event, family)) => format!("event {}, family {}", event + 1, family + 1),
            None => "a cosmic-ray spike".to_owned(),
        }));
        Ok(facts)
    }
}

/// Those that apply, as a row of tabs with their tooltips. Returns another one that was clicked.
pub fn tabs<T: Copy + PartialEq>(
    ui: &mut Ui,
    current: T,
    choices: &[(T, &str, bool, &str)],
) -> Option<T> {
    let mut chosen = current;
    ui.spacing_mut().item_spacing.x = 2.0;
    for &(choice, name, _, about) in choices.iter().filter(|(_, _, applies, _)| *applies) {
        ui.selectable_value(&mut chosen, choice, name).on_hover_text(about);
    }
    Some(chosen).filter(|&chosen| chosen != current)
}

/// A menu that stays open while its controls are used.
pub fn lasting_menu(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui)) -> Response {
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::new(name).config(config).ui(ui, contents).0
}

fn split(rect: Rect, share: f32) -> [Rect; 2] {
    let (left, right) = rect.split_left_right_at_fraction(share);
    [left.with_max_x(left.right() - GAP / 2.0), right.with_min_x(right.left() + GAP / 2.0)]
}
