//! The list of events, the card of the selected one, and the pixels most like it.

use eframe::egui::{
    Align2, Button, Color32, FontId, Frame, Margin, Panel, Rect, Response, ScrollArea, Sense,
    TextEdit, Ui, vec2,
};

use super::lists::selectable_area;
use super::results::Results;
use super::{Action, Explore};
use crate::app::command::Commands;
use crate::app::{theme, widgets};
use crate::data::Pixel;
use crate::rare::{Event, Found, Mark, Tail, TailSettings, Verdict};

const ROW_HEIGHT: f32 = 21.0;
/// Right edges of the columns.
const COLUMNS: [f32; 4] = [40.0, 92.0, 136.0, 218.0];

impl Explore {
    pub(super) fn events(
        &self,
        ui: &mut Ui,
        results: &Results,
        tail: &Tail,
        commands: &mut Commands,
    ) {
        let pixels = widgets::counted(tail.shown_count(), "rare pixel");
        ui.weak(format!("{pixels} in {}", widgets::counted(tail.events.len(), "event")));
        let (mut show_spikes, spikes) = (self.work.tail.show_spikes, tail.spike_count());
        if spikes > 0 {
            let switch = ui.checkbox(
                &mut show_spikes,
                format!("Show {}", widgets::counted(spikes, "spike pixel")),
            );
            if switch
                .on_hover_text("Rare only because of a cosmic-ray hit in one exposure")
                .changed()
            {
                commands
                    .push(Action::SetTail(TailSettings { show_spikes, ..self.work.tail }).into());
            }
        }
        let (marks, selected) =
            (self.work.marks.by_event(&results.scan, tail), self.selected_event());
        if let Some(event) = selected {
            let frame = Frame::new().inner_margin(Margin { top: 8, bottom: 2, ..Margin::ZERO });
            Panel::bottom("event").frame(frame).resizable(false).show(ui, |ui| {
                self.event_card(ui, results, event, &tail.events[event], marks[event], commands);
            });
        }
        let checked = self.checks.on_show().and_then(|check| check.comparison_for(tail));
        let third = if checked.is_some() { "in B" } else { "px" };
        heading(ui, ["No.", "log p", third, Self::place_heading(results)]);
        let event_at = |row: usize| results.order().map_or(row, |order| order[row]);
        let selected_row =
            selected.and_then(|event| (0..tail.events.len()).find(|&row| event_at(row) == event));
        scrolling_rows(ui, tail.events.len(), selected_row, |ui, row| {
            let index = event_at(row);
            let Event { peak, log_p, pixels, .. } = &tail.events[index];
            let cells = [
                (index + 1).to_string(),
                widgets::log_p(*log_p),
                checked.map_or(pixels.to_string(), |checked| match checked.findings[index].found {
                    Found::Unscored => "–".to_owned(),
                    found => found.word().to_owned(),
                }),
                place(results, peak.pixel),
            ];
            let verdict = marks[index].and_then(|mark| mark.verdict);
            let is_dim = verdict == Some(Verdict::Artefact);
            let response = cell_row(
                ui,
                &format!("Go to event {}", index + 1),
                cells,
                selected == Some(index),
                is_dim,
            );
            let sign = match verdict {
                Some(Verdict::Interesting) => "★",
                Some(Verdict::Artefact) => "✕",
                None if peak.is_spike => "○",
                None => "●",
            };
            let colour = peak.family.map_or(ui.visuals().weak_text_color(), theme::family);
            let centre = response.rect.left_center() + vec2(9.0, -1.0);
            ui.painter().text(
                centre,
                Align2::CENTER_CENTER,
                sign,
                FontId::proportional(12.0),
                colour,
            );
            commands.extend(response.clicked().then_some(Action::SelectEvent(index).into()));
        });
    }

    fn event_card(
        &self,
        ui: &mut Ui,
        results: &Results,
        index: usize,
        event: &Event,
        mark: Option<&Mark>,
        commands: &mut Commands,
    ) {
        ui.horizontal(|ui| {
            ui.strong(format!("Event {}", index + 1));
            ui.weak(
                event
                    .peak
                    .family
                    .map_or("spike".to_owned(), |family| format!("family {}", family + 1)),
            );
            widgets::at_right(ui, |ui| {
                let similar = ui
                    .button("Find similar")
                    .on_hover_text("List the pixels most like the pinned one (S)");
                commands.extend(similar.clicked().then_some(Action::FindSimilar.into()));
            });
        });
        let mut facts = vec![format!("{} px", event.area_px)];
        if results.scan.map.extent.frames > 1 {
            facts.push(widgets::counted(event.frame_count(), "frame"));
            facts.extend(
                event.lifetime_seconds(&self.cube).map(|seconds| format!("{seconds:.0} s")),
            );
        }
        facts.extend(
            self.cube
                .utc(event.peak.pixel)
                .filter(|_| results.scan.model.features.power.is_none())
                .map(|utc| utc.strftime("%H:%M:%S").to_string()),
        );
        ui.label(facts.join(" · "));
        let members = results.scan.model.density.members();
        if members > 1 {
            ui.label(format!("Found by {} of {members} flows", event.agreeing)).on_hover_text(
                "The model is the mean of flows that were trained apart. An event that only some \
                 of them put in the tail is near its edge, or an accident of their training.",
            );
        }
        results.tail().inspect(|tail| self.findings(ui, tail, index));
        let (verdict, mut note) = (
            mark.and_then(|mark| mark.verdict),
            mark.map(|mark| mark.note.clone()).unwrap_or_default(),
        );
        ui.columns_const(|columns: &mut [Ui; 2]| {
            let choices = [
                (Verdict::Interesting, "★ Interesting", "up (I)"),
                (Verdict::Artefact, "✕ Artefact", "down (X)"),
            ];
            for (ui, (choice, label, way)) in columns.iter_mut().zip(choices) {
                let button = ui.add_sized(
                    [ui.available_width(), 22.0],
                    Button::new(label).selected(verdict == Some(choice)),
                );
                let button =
                    button.on_hover_text(format!("Mark it, and move similar events {way}"));
                commands.extend(button.clicked().then_some(Action::Mark(choice).into()));
            }
        });
        let field = TextEdit::singleline(&mut note).hint_text("Note").desired_width(f32::INFINITY);
        if ui
            .add(field)
            .accessible_name("Note on the event")
            .on_hover_text("It goes into events.csv, figures and exports")
            .changed()
        {
            commands.push(Action::SetNote(note).into());
        }
    }

    pub(super) fn similar_pixels(&self, ui: &mut Ui, results: &Results, commands: &mut Commands) {
        let search = ui.add_enabled(
            self.allows(&Action::FindSimilar),
            Button::new("Find pixels like the last pin"),
        );
        let search = search.on_hover_text("Search the whole cube for its shape (S)");
        commands.extend(search.clicked().then_some(Action::FindSimilar.into()));
        let current =
            results.similar.get().filter(|_| results.similar.key() == self.similar_to.as_ref());
        let Some((model, found)) = self.similar_to.zip(current) else {
            let text = if results.similar.is_busy() {
                "Searching…"
            } else {
                "Pin a scored pixel, then search the whole cube for its shape."
            };
            return widgets::placeholder(ui, ui.available_rect_before_wrap(), text);
        };
        ui.weak(format!("Most like {}", place(results, model)));
        heading(ui, ["No.", "log p", "", Self::place_heading(results)]);
        let pinned = self.view.pins.last().map(|pin| results.scan.map.on_grid(pin.pixel));
        let selected = found.iter().position(|&(pixel, _)| Some(pixel) == pinned);
        scrolling_rows(ui, found.len(), selected, |ui, row| {
            let pixel = found[row].0;
            let cells = [
                (row + 1).to_string(),
                widgets::log_p(results.scan.map.at(pixel)),
                String::new(),
                place(results, pixel),
            ];
            let response = cell_row(
                ui,
                &format!("Similar pixel {}", row + 1),
                cells,
                selected == Some(row),
                false,
            );
            commands.extend(response.clicked().then_some(Action::Visit(pixel).into()));
        });
    }

    fn place_heading(results: &Results) -> &'static str {
        if results.scan.map.extent.frames > 1 { "x, y, frame" } else { "x, y" }
    }
}

fn place(results: &Results, Pixel { t, y, x }: Pixel) -> String {
    if results.scan.map.extent.frames > 1 { format!("{x}, {y}, {t}") } else { format!("{x}, {y}") }
}

fn heading(ui: &mut Ui, titles: [&str; 4]) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::hover());
    paint_cells(
        ui,
        rect,
        titles.map(String::from),
        theme::small_font(),
        ui.visuals().weak_text_color(),
    );
}

/// Draws only the rows in view, and brings a newly selected one into view.
fn scrolling_rows(
    ui: &mut Ui,
    count: usize,
    selected: Option<usize>,
    mut draw: impl FnMut(&mut Ui, usize),
) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let followed = ui.data_mut(|data| {
        std::mem::replace(data.get_temp_mut_or(ui.scope_id(), selected), selected)
    });
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, count, |ui, rows| {
        if let Some(row) = selected.filter(|_| selected != followed) {
            let top = ui.cursor().top() + (row as f32 - rows.start as f32) * ROW_HEIGHT;
            ui.scroll_to_rect(
                Rect::from_x_y_ranges(ui.max_rect().x_range(), top..=top + ROW_HEIGHT),
                None,
            );
        }
        rows.for_each(|row| draw(ui, row));
    });
}

fn cell_row(
    ui: &mut Ui,
    name: &str,
    cells: [String; 4],
    is_selected: bool,
    is_dim: bool,
) -> Response {
    let response = selectable_area(ui, ROW_HEIGHT, name, is_selected);
    let colour = if is_dim { ui.visuals().weak_text_color() } else { ui.visuals().text_color() };
    paint_cells(ui, response.rect, cells, FontId::proportional(12.5), colour);
    response.on_hover_text("Go to it on the maps")
}

fn paint_cells(ui: &Ui, row: Rect, cells: [String; 4], font: FontId, colour: Color32) {
    for (text, right) in cells.into_iter().zip(COLUMNS) {
        ui.painter().text(
            row.left_center() + vec2(right, 0.0),
            Align2::RIGHT_CENTER,
            text,
            font.clone(),
            colour,
        );
    }
}
