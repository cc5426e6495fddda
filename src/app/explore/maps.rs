//! The intensity and log p maps, which share their pan, zoom and cursor.

use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{
    Color32, CursorIcon, Id, Label, Margin, Pos2, Rect, Response, RichText, Role, Sense, Stroke,
    StrokeKind, Ui, Vec2, WidgetInfo, vec2,
};

use super::compare::Check;
use super::display::{self, Display, Picture};
use super::layout::lasting_menu;
use super::{Action, Explore, List, Toggle};
use crate::app::command::Commands;
use crate::app::image_frame::Placement;
use crate::app::{theme, widgets};
use crate::data::Pixel;
use crate::rare::{MAX_FAMILIES, QuietArea};
use crate::render::{Contour, MapPicture, Raster};

/// Room for the title, the ticks and the colour bar.
const MARGIN: Margin = Margin { left: 30, right: 50, top: 30, bottom: 22 };
/// The pointer takes a rare pixel this near, since one pixel is too small a target.
const SNAP_POINTS: f32 = 4.0;
const BRIGHT_CONTOUR: Color32 = Color32::from_rgb(0x6c, 0xe0, 0x4a);
const MAP_NAMES: [&str; 2] = ["Intensity map", "log p map"];
const ABOUT_LOG_P: &str = "The logarithm of how likely each pixel's sample is, by a model of this observation. Only the order matters: the lowest are the rarest. A forest's score is minus its anomaly score instead.";
const BLINK_SECONDS: f64 = 0.5;

impl Explore {
    pub(super) fn maps(&self, ui: &mut Ui, [left, right]: [Rect; 2], commands: &mut Commands) {
        let mut shown_left = self.image_display();
        if self.is_on(Toggle::Blink) && self.results.is_some() {
            let beats = ui.input(|input| input.time) / BLINK_SECONDS;
            ui.ctx().request_repaint_after(Duration::from_secs_f64(
                (1.0 - beats.fract()) * BLINK_SECONDS,
            ));
            if beats as u64 % 2 == 1 {
                shown_left = Display::LOG_P;
            }
        }
        let sides = match self.checks.on_show() {
            Some(check) => {
                [("Map of A", Display::LOG_P, None), ("Map of B", Display::LOG_P, Some(check))]
            }
            None => [(MAP_NAMES[0], shown_left, None), (MAP_NAMES[1], Display::LOG_P, None)],
        };
        let hovered = [(left, sides[0]), (right, sides[1])]
            .map(|(rect, side)| widgets::inside(ui, rect, |ui| self.map(ui, side, commands)));
        let hovered = hovered[0].or(hovered[1]);
        commands.extend((hovered != self.hovered).then_some(Action::Hover(hovered).into()));
    }

    /// With a check, the map is that run's. Returns the pixel under the pointer.
    fn map(
        &self,
        ui: &mut Ui,
        (name, which, check): (&str, usize, Option<&Check>),
        commands: &mut Commands,
    ) -> Option<Pixel> {
        let panel = ui.max_rect() - MARGIN;
        let picture = match which {
            _ if check.is_some() => check.and_then(|check| check.map.get()),
            Display::LOG_P => self.preview_picture().or_else(|| self.results.as_ref()?.map.get()),
            _ => self.image.get(),
        };
        ui.horizontal(|ui| match self.checks.shown.filter(|_| check.is_some()) {
            Some(index) => self.run_title(ui, "B", index + 1),
            None => self.map_title(ui, which, picture, commands),
        });
        let extent = self.cube.extent();
        let placement = self.view.viewport.place(
            panel,
            [extent.width, extent.height],
            display::aspect(&self.cube),
        );
        let Some(picture) = picture else {
            let text = match (which, &self.scanning) {
                (Display::LOG_P, None) if self.results.is_none() => {
                    "Click “Find rare events” to map the rare pixels."
                }
                (Display::LOG_P, Some(_)) => "Learning what is common in this observation…",
                _ if which != Display::LOG_P && self.image_at().is_none() => {
                    "The image needs the input."
                }
                _ => "Reading…",
            };
            widgets::placeholder(ui, placement.visible().union(panel.scale_from_center(0.6)), text);
            return None;
        };
        let response =
            ui.interact(placement.visible(), Id::unique(name), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));

        // Limits that were typed for this run mean nothing to another.
        let display = self.view.displays[which];
        let typed_limits = display.typed_limits.filter(|_| check.is_none());
        let scale = Display { typed_limits, ..display }.scale(&picture.levels);
        let shape = MapPicture {
            id: response.id,
            image_rect: placement.image,
            values: Arc::clone(&picture.raster),
            scale,
            missing_colour: theme::MISSING,
            contours: [self.bright_contour(), self.contour(which, check)],
            classes: self.classes(which),
        };
        ui.painter().add(shape.into_shape(panel));
        placement.paint_ticks(ui);
        placement.paint_colour_bar(ui, &scale);
        self.paint_markers(ui, placement);
        if name != MAP_NAMES[1] && check.is_none() && placement.visible_px() != self.visible_px {
            commands.push(Action::SetVisible(placement.visible_px()).into());
        }
        self.follow_pointer(ui, &response, placement, commands)
    }

    fn map_title(
        &self,
        ui: &mut Ui,
        which: usize,
        picture: Option<&Picture>,
        commands: &mut Commands,
    ) {
        let at = self.image.key().copied().unwrap_or(self.view.plane);
        let score_name = self.mapped_results().map_or("log p", |results| results.scan.score_name());
        let (title, detail) = match which {
            Display::LOG_P if self.preview_picture().is_some() => {
                (score_name.to_owned(), "scored so far".to_owned())
            }
            Display::LOG_P => (score_name.to_owned(), "lower is rarer".to_owned()),
            Display::POLARISATION => {
                (format!("Stokes {}", self.cube.channel_name(at.channel)), String::new())
            }
            _ if self.cube.extent().channels > 1 && !self.cube.has_stokes() => {
                ("Intensity".to_owned(), self.cube.channel_name(at.channel))
            }
            _ => ("Intensity".to_owned(), String::new()),
        };
        if self.checks.shown.is_none() {
            let title = ui.strong(title);
            if which == Display::LOG_P {
                title.on_hover_text(ABOUT_LOG_P);
            }
            ui.weak(if detail.is_empty() && self.cube.wavelengths.in_angstrom {
                self.cube.wavelengths.label(at.wavelength)
            } else {
                detail
            });
            if which != Display::LOG_P && !self.input.is_at_hand() && at.t != self.view.plane.t {
                ui.colored_label(ui.visuals().warn_fg_color, format!("frame {}", at.t))
                    .on_hover_text(
                        "The nearest image that the run stored. The others need the input.",
                    );
            }
        } else {
            let room = vec2(ui.available_width() - 70.0, ui.available_height());
            ui.allocate_ui(room, |ui| self.run_title(ui, "A", 0));
        }
        let Some(picture) = picture else { return };
        let mut display = self.view.displays[which];
        widgets::at_right(ui, |ui| lasting_menu(ui, "Display", |ui| display.edit(ui, picture)))
            .on_hover_text("Limits, stretch and colours");
        commands.extend(
            (display != self.view.displays[which])
                .then_some(Action::SetDisplay(which, display).into()),
        );
    }

    fn run_title(&self, ui: &mut Ui, letter: &str, index: usize) {
        let scans = self.results.iter().map(|results| &results.scan);
        let scan =
            scans.chain(self.checks.list.iter().map(|check| &check.other.run.scan)).nth(index);
        ui.strong(format!("{letter}: {}", scan.map_or("log p", |scan| scan.score_name())))
            .on_hover_text(ABOUT_LOG_P);
        let name = self.check_names().into_iter().nth(index).unwrap_or_default();
        ui.add(Label::new(RichText::new(name).weak()).truncate());
    }

    pub(super) fn image_display(&self) -> usize {
        let is_polarised =
            self.cube.has_stokes() && self.image_at().is_some_and(|at| at.channel > 0);
        if is_polarised { Display::POLARISATION } else { Display::INTENSITY }
    }

    fn bright_contour(&self) -> Option<Contour> {
        let level = self.view.bright_multiple
            * self.quiet_level().filter(|_| self.is_on(Toggle::BrightContour))?;
        Some(Contour {
            raster: Arc::clone(&self.image.get()?.raster),
            level,
            above: true,
            colour: BRIGHT_CONTOUR,
        })
    }

    fn contour(&self, which: usize, check: Option<&Check>) -> Option<Contour> {
        let results = self.mapped_results().filter(|_| self.is_on(Toggle::Contours))?;
        let (picture, level) = match check {
            Some(check) => (check.map.get()?, check.outcome.get()?.run.tail.threshold),
            None => (results.map.get()?, self.threshold()?),
        };
        Some(Contour {
            raster: Arc::clone(&picture.raster),
            level,
            above: false,
            // On the image the outline only sets off the families' colours.
            colour: if which == Display::LOG_P { theme::CONTOUR } else { Color32::from_gray(16) },
        })
    }

    fn classes(&self, which: usize) -> Option<(Arc<Raster>, Vec<Color32>)> {
        if which == Display::LOG_P {
            return None;
        }
        if self.is_on(Toggle::QuietSun) {
            return self.quiet.get().map(|(_, mask)| (Arc::clone(mask), vec![theme::QUIET_TINT]));
        }
        let results = self.mapped_results().filter(|_| self.is_on(Toggle::Contours))?;
        let tint = |family| match results.selected_family {
            Some(selected) if selected != family => Color32::TRANSPARENT,
            _ => theme::family(family),
        };
        Some((Arc::clone(results.classes.get()?), (0..MAX_FAMILIES).map(tint).collect()))
    }

    fn paint_markers(&self, ui: &Ui, placement: Placement) {
        let painter = ui.painter_at(placement.visible());
        let half_pixel = placement.points_per_px().max_elem() / 2.0;
        let place = |pixel: Pixel| placement.screen_from_px(vec2(pixel.x as f32, pixel.y as f32));
        let shadow = Stroke::new(4.0, Color32::from_black_alpha(150));
        if let Some(results) = &self.results
            && let Some((tail, family)) = results.tail().zip(results.selected_family)
        {
            let peaks = tail.events.iter().filter(|event| event.families & (1 << family) != 0);
            for peak in peaks
                .map(|event| event.peak.pixel)
                .filter(|peak| peak.t == results.frame_for(self.view.plane.t))
                .take(500)
            {
                for stroke in [shadow, Stroke::new(1.5, theme::family(family))] {
                    painter.circle_stroke(place(peak), 3.0 * half_pixel + 4.5, stroke);
                }
            }
        }
        let pins = self.view.pins.iter().map(|pin| (pin.pixel, theme::pin(pin.slot)));
        let similar =
            self.results.as_ref().and_then(|results| results.similar.get().zip(Some(results)));
        if let Some((found, results)) = similar.filter(|_| self.view.list == List::Similar) {
            for (pixel, _) in
                found.iter().filter(|(pixel, _)| pixel.t == results.frame_for(self.view.plane.t))
            {
                for stroke in [shadow, Stroke::new(1.2, Color32::WHITE)] {
                    painter.circle_stroke(place(*pixel), 1.4 * half_pixel + 2.5, stroke);
                }
            }
        }
        for (pixel, colour) in pins.chain(self.hovered.map(|pixel| (pixel, Color32::WHITE))) {
            for stroke in [shadow, Stroke::new(2.0, colour)] {
                for arm in [Vec2::UP, Vec2::DOWN, Vec2::LEFT, Vec2::RIGHT] {
                    let ends = [4.0, 12.0]
                        .map(|reach| place(pixel).round() + arm * (half_pixel.round() + reach));
                    painter.line_segment(ends, stroke);
                }
            }
        }
    }

    fn follow_pointer(
        &self,
        ui: &Ui,
        response: &Response,
        placement: Placement,
        commands: &mut Commands,
    ) -> Option<Pixel> {
        let drawing = self.is_on(Toggle::DrawingQuietSun);
        let moved = self.view.viewport.moved(ui, response, placement, !drawing);
        commands.extend(moved.map(|viewport| Action::SetViewport(viewport).into()));
        if drawing {
            commands.extend(
                dragged_area(ui, response, placement).map(|area| Action::SetQuietArea(area).into()),
            );
            return None;
        }
        let pixel =
            self.pixel_near(response.hover_pos().filter(|_| !response.dragged())?, placement);
        ui.ctx().set_cursor_icon(CursorIcon::Crosshair);
        if response.double_clicked() {
            // The first click of the two pinned a pixel that the user didn't mean.
            commands.extend([Action::Unpin(pixel).into(), Action::Fit.into()]);
        } else if response.clicked() {
            commands.push(Action::Pin(pixel).into());
        }
        Some(pixel)
    }

    fn pixel_near(&self, point: Pos2, placement: Placement) -> Pixel {
        let at = |[x, y]: [usize; 2]| Pixel { t: self.view.plane.t, y, x };
        let under = at(placement.pixel_at(point));
        let is_small = placement.points_per_px().min_elem() < SNAP_POINTS;
        let Some(results) = self.mapped_results().filter(|_| is_small) else { return under };
        let [first, last] =
            [-1.0, 1.0].map(|side| placement.pixel_at(point + vec2(side, -side) * SNAP_POINTS));
        let near = (first[1]..=last[1]).flat_map(|y| (first[0]..=last[0]).map(move |x| at([x, y])));
        let rare = near.filter_map(|pixel| Some((results.rare_pixel(pixel)?.log_p, pixel)));
        rare.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(under, |(_, pixel)| pixel)
    }
}

/// Draws the rectangle that is being dragged out, and returns it when the button is let go.
fn dragged_area(ui: &Ui, response: &Response, placement: Placement) -> Option<QuietArea> {
    if response.hovered() {
        ui.ctx().set_cursor_icon(CursorIcon::Cell);
    }
    let end = response.interact_pointer_pos()?;
    let start = ui.input(|input| input.pointer.press_origin());
    // The press is forgotten by the frame in which the drag ends.
    let start = ui.data_mut(|data| {
        let kept = data.get_temp_mut_or(response.id, end);
        *kept = start.unwrap_or(*kept);
        *kept
    });
    let rect = Rect::from_two_pos(start, end).intersect(placement.visible());
    ui.painter().rect(rect, 0, theme::QUIET_TINT, (1.0, Color32::WHITE), StrokeKind::Middle);
    let (low, high) =
        (placement.pixel_at(rect.left_bottom()), placement.pixel_at(rect.right_top()));
    response
        .drag_stopped()
        .then(|| QuietArea::Rectangle { x: low[0]..high[0] + 1, y: low[1]..high[1] + 1 })
}
