//! The panel of lists, and the families with their mean profiles.

use eframe::egui::{
    Align2, DragValue, FontId, Mesh, Response, Role, ScrollArea, Sense, Shape, Ui, WidgetInfo,
    pos2, remap, vec2,
};

use super::layout::tabs;
use super::results::Results;
use super::{Action, Explore, List};
use crate::app::command::Commands;
use crate::app::{theme, widgets};
use crate::rare::{Family, MAX_FAMILIES, Tail, TailSettings};

const CARD_HEIGHT: f32 = 128.0;

impl Explore {
    pub(super) fn lists(&self, ui: &mut Ui, commands: &mut Commands) {
        let lists = [
            (List::Events, "Events", true, "Groups of rare pixels that touch"),
            (
                List::Families,
                "Families",
                true,
                "The rare pixels, sorted by the shape of their spectra",
            ),
            (List::Similar, "Similar", true, "The pixels most like the pinned one, rare or not"),
        ];
        let chosen = ui.horizontal(|ui| tabs(ui, self.view.list, &lists)).inner;
        commands.extend(chosen.map(|list| Action::ShowList(list).into()));
        let Some((results, tail)) =
            self.results.as_ref().and_then(|results| Some((results, results.tail()?)))
        else {
            let text = "Click “Find rare events” to list them here, and to sort their spectra into families.";
            return widgets::placeholder(ui, ui.available_rect_before_wrap(), text);
        };
        if tail.pixels.is_empty()
            && (self.work.marks.0.is_empty() || self.view.list != List::Events)
        {
            let text = "No pixel is that rare. Drag the threshold in the histogram to the right.";
            return widgets::placeholder(ui, ui.available_rect_before_wrap(), text);
        }
        match self.view.list {
            List::Events => self.events(ui, results, tail, commands),
            List::Similar => self.similar_pixels(ui, results, commands),
            List::Families => self.families(ui, results, tail, commands),
        }
    }

    fn families(&self, ui: &mut Ui, results: &Results, tail: &Tail, commands: &mut Commands) {
        ui.horizontal(|ui| {
            let (label, suggested) = (ui.label("How many"), tail.suggested_families);
            let mut count = self.work.tail.families.unwrap_or(suggested);
            let field = ui
                .add(DragValue::new(&mut count).range(1..=MAX_FAMILIES).speed(0.05))
                .labelled_by(label.id);
            let typed =
                field.on_hover_text("k-means sorts the rare samples by their shape").changed();
            let hint = "The number that sets the families apart best, by their silhouette";
            let taken = ui.button(format!("Try {suggested}")).on_hover_text(hint).clicked();
            if typed || taken {
                let families = Some(if taken { suggested } else { count });
                commands.push(Action::SetTail(TailSettings { families, ..self.work.tail }).into());
            }
        });
        let features = &results.scan.model.features;
        let quiet = self
            .quiet
            .get()
            .filter(|_| features.is_spectrum())
            .map(|(quiet, _)| &quiet.normalised.profile);
        let planes = quiet
            .into_iter()
            .flat_map(|quiet| features.planes.iter().map(|p| quiet[(p.channel, p.wavelength)]));
        let quiet: Vec<_> = planes.collect();
        ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            CARD_HEIGHT,
            tail.families.len(),
            |ui, cards| {
                for index in cards {
                    let is_selected = results.selected_family == Some(index);
                    if family_card(ui, index, &tail.families[index], &quiet, is_selected).clicked()
                    {
                        commands.push(Action::SelectFamily(index).into());
                    }
                }
            },
        );
    }
}

/// A full-width button whose content the caller paints.
pub fn selectable_area(ui: &mut Ui, height: f32, name: &str, is_selected: bool) -> Response {
    let response = ui.allocate_response(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, name));
    if is_selected {
        ui.painter().rect_filled(response.rect, 4, ui.visuals().selection.bg_fill);
    } else if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(response.rect, 4, ui.visuals().widgets.inactive.bg_fill);
    }
    response
}

fn family_card(
    ui: &mut Ui,
    index: usize,
    family: &Family,
    quiet: &[f32],
    is_selected: bool,
) -> Response {
    let name = format!("Family {}", index + 1);
    let response = selectable_area(ui, CARD_HEIGHT, &name, is_selected);
    let (painter, visuals, colour) = (ui.painter(), ui.visuals(), theme::family(index));
    let (title, chart) =
        response.rect.shrink(5.0).split_top_bottom_at_y(response.rect.top() + 25.0);
    let font = FontId::proportional(13.0);
    painter.circle_filled(title.left_center() + vec2(5.0, -1.0), 4.0, colour);
    painter.text(
        title.left_center() + vec2(15.0, -1.0),
        Align2::LEFT_CENTER,
        name,
        font.clone(),
        visuals.text_color(),
    );
    let count = widgets::counted(family.pixels, "pixel");
    painter.text(
        title.right_center() + vec2(-2.0, -1.0),
        Align2::RIGHT_CENTER,
        count,
        font,
        visuals.weak_text_color(),
    );
    painter.rect_filled(chart, 3, visuals.extreme_bg_color);

    let (mean, spread) = (&family.normalised.mean, &family.normalised.spread);
    let [low, high] = [-1.0, 1.0]
        .map(|side| mean.iter().zip(spread).map(|(m, s)| m + side * s).collect::<Vec<_>>());
    let least = low.iter().chain(quiet).copied().fold(f32::MAX, f32::min);
    let most = high.iter().chain(quiet).copied().fold(least.next_up(), f32::max);
    let (inner, last) = (chart.shrink(6.0), mean.len() - 1);
    // A single feature is drawn as a level line.
    let points = |values: &[f32]| -> Vec<_> {
        let point = |step: usize| {
            let y = remap(*values.get(step.min(last))?, least..=most, inner.bottom()..=inner.top());
            y.is_finite()
                .then(|| pos2(inner.left() + inner.width() * step as f32 / last.max(1) as f32, y))
        };
        (0..=last.max(1)).filter_map(point).collect()
    };
    let mut band = Mesh::default();
    for (low, high) in points(&low).into_iter().zip(points(&high)) {
        let next = band.vertices.len() as u32;
        [low, high]
            .into_iter()
            .for_each(|point| band.colored_vertex(point, colour.gamma_multiply(0.3)));
        if next > 0 {
            band.indices.extend([next - 2, next - 1, next, next - 1, next, next + 1]);
        }
    }
    painter.add(band);
    painter.add(Shape::line(points(quiet), (1.0, visuals.weak_text_color())));
    painter.add(Shape::line(points(mean), (1.7, colour)));
    response
        .on_hover_text("Mean shape ± 1σ, with the quiet Sun in grey. Click to find it on the maps.")
}
