//! The list of events, and that of the pixels most like a pinned one.

mod card;
mod listing;

use eframe::egui::{
    Align, Align2, Button, Color32, FontId, Frame, Layout, Margin, Panel, Rect, Response,
    ScrollArea, Sense, Ui, UiBuilder, vec2,
};

use self::card::{place, sign_of};
use crate::app::explore::document::{OpenRun, Results, Triage, TriageAction, View, ViewAction};
use crate::app::kit::{Emit, theme, widgets};
use crate::data::Pixel;
use crate::rare::{Event, Found, Listing, Marked, Run, TailSettings, Target, Verdict};

const ROW_HEIGHT: f32 = 21.0;
/// Right edges of the columns.
const COLUMNS: [f32; 4] = [42.0, 94.0, 143.0, 221.0];

pub fn events(
    ui: &mut Ui,
    open: &OpenRun,
    view: &View,
    out: &mut (impl Emit<TriageAction> + Emit<ViewAction>),
) {
    let OpenRun { results, triage, checks, .. } = open;
    let (Run { scan, tail, .. }, marks) = (results.shown(), &results.work.marks);
    summary(ui, results, view, out);
    let (by_event, outside) = (marks.by_event(&scan.map, tail), marks.outside(&scan.map, tail));
    let (selected, target) = (Triage::event(results, view), triage.target(results, view));
    if let Some(target) = target {
        let frame = Frame::new().inner_margin(Margin { top: 8, bottom: 2, ..Margin::ZERO });
        let card = |ui: &mut Ui| card::show(ui, open, view, target, out);
        Panel::bottom("event").frame(frame).resizable(false).show(ui, card);
    }
    let checked = checks.on_show().and_then(|check| check.comparison_for(tail));
    let third = if checked.is_some() { "in B" } else { "" };
    let has_chances = tail.finding().is_some();
    let titles = heading(
        ui,
        [
            "No.",
            if has_chances { "chance" } else { scan.score_name() },
            third,
            place_heading(results),
        ],
    );
    if checked.is_none() {
        let cell = titles.with_max_x(titles.left() + COLUMNS[2] + 2.0);
        let layout = Layout::right_to_left(Align::Center);
        let mut ui = ui.new_child(UiBuilder::new().max_rect(cell).layout(layout));
        out.maybe(listing::menu(&mut ui, results.shown(), view));
    }
    let count = results.order().map_or(tail.events.len(), <[_]>::len);
    let event_at = |row: usize| results.order().map_or(row, |order| order[row]);
    let selected_row = match selected {
        Some(event) => (0..count).find(|&row| event_at(row) == event),
        None => outside
            .iter()
            .position(|&pixel| Some(Target::Place(pixel)) == target)
            .map(|row| count + row),
    };
    scrolling_rows(ui, count + outside.len(), selected_row, |ui, row| {
        let is_selected = selected_row == Some(row);
        if let Some(&pixel) = row.checked_sub(count).map(|row| &outside[row]) {
            let at = place(results, pixel);
            let cells = [
                "–".to_owned(),
                if has_chances { "–".to_owned() } else { log_p_cell(results, pixel) },
                String::new(),
                at.clone(),
            ];
            let marked = marks.at(pixel);
            let response = marked_row(
                ui,
                (&format!("Go to the mark at {at}"), is_selected),
                cells,
                &marked,
                None,
            );
            return out.when(response.clicked(), TriageAction::ChooseMark(pixel));
        }
        let index = event_at(row);
        let event @ Event { peak, log_p, .. } = &tail.events[index];
        let cells = [
            (index + 1).to_string(),
            event.chance.map_or_else(|| widgets::log_p(*log_p), card::chance_label),
            checked.map_or(
                listing::cell(view.column, event).unwrap_or("–".to_owned()),
                |checked| match checked.findings[index].found {
                    Found::Unscored => "–".to_owned(),
                    found => found.word().to_owned(),
                },
            ),
            place(results, peak.pixel),
        ];
        let name = format!("Go to event {}", index + 1);
        let response = marked_row(ui, (&name, is_selected), cells, &by_event[index], Some(event));
        out.when(response.clicked(), TriageAction::SelectEvent(index));
    });
}

fn summary(
    ui: &mut Ui,
    results: &Results,
    view: &View,
    out: &mut (impl Emit<TriageAction> + Emit<ViewAction>),
) {
    let tail = &results.shown().tail;
    let [pixels, events] = [(tail.shown_count(), "rare pixel"), (tail.events.len(), "event")]
        .map(|(count, noun)| widgets::counted(count, noun));
    if let Some(finding) = tail.finding() {
        ui.strong(widgets::sentence(&finding));
    }
    if view.listing.limits.is_empty() {
        ui.weak(format!("{pixels} in {events}"));
    } else {
        ui.horizontal(|ui| {
            let names = Vec::from_iter(view.listing.limits.iter().map(|limit| limit.0.title()));
            ui.weak(format!("{} of {events}", results.order().map_or(0, <[_]>::len)));
            let all = widgets::button(
                ui,
                "Show all",
                &format!("Forget the limits on: {}", names.join(", ")),
            );
            let listing = Listing { limits: Vec::new(), ..view.listing.clone() };
            out.when(all, ViewAction::SetListing(view.column, listing));
        });
    }
    let (mut show_spikes, spikes) = (results.work.tail.show_spikes, tail.spike_count());
    if spikes > 0 {
        let switch = ui.checkbox(
            &mut show_spikes,
            format!("Show {}", widgets::counted(spikes, "spike pixel")),
        );
        let switch = switch.on_hover_text("Rare only because of a cosmic-ray hit in one exposure");
        let settings = TailSettings { show_spikes, ..results.work.tail };
        out.when(switch.changed(), TriageAction::SetTail(settings));
    }
}

pub fn similar_pixels(
    ui: &mut Ui,
    OpenRun { results, triage, .. }: &OpenRun,
    view: &View,
    out: &mut impl Emit<TriageAction>,
) {
    let search = ui.add_enabled(
        triage.allows(&TriageAction::FindSimilar, results, view),
        Button::new("Find similar"),
    );
    let search = search.on_hover_text("Search the whole cube for the last pin's shape (S)");
    out.when(search.clicked(), TriageAction::FindSimilar);
    let current =
        triage.similar.get().filter(|_| triage.similar.key() == triage.similar_to.as_ref());
    let Some((model, found)) = triage.similar_to.zip(current) else {
        let text = if triage.similar.is_busy() {
            "Searching…"
        } else if !results.run.input.is_at_hand() {
            "The search needs the input."
        } else {
            "Pin a scored pixel, then search the whole cube for its shape."
        };
        return widgets::fill_with(ui, text);
    };
    ui.weak(format!("Most like {}", place(results, model)));
    heading(ui, ["No.", results.run.scan.score_name(), "", place_heading(results)]);
    let pinned = view.last_pin().map(|pin| results.run.scan.map.on_grid(pin));
    let selected = found.iter().position(|&(pixel, _)| Some(pixel) == pinned);
    scrolling_rows(ui, found.len(), selected, |ui, row| {
        let pixel = found[row].0;
        let cells = [
            (row + 1).to_string(),
            log_p_cell(results, pixel),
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
        out.when(response.clicked(), TriageAction::Visit(pixel));
    });
}

fn place_heading(results: &Results) -> &'static str {
    if results.run.scan.map.extent.frames > 1 { "x, y, frame" } else { "x, y" }
}

fn log_p_cell(results: &Results, pixel: Pixel) -> String {
    match results.run.scan.map.at(pixel) {
        Ok(log_p) if log_p.is_nan() => "–".to_owned(),
        Ok(log_p) => widgets::log_p(log_p),
        Err(_) => "error".to_owned(),
    }
}

/// The row of an event or, without one, of a marked place.
fn marked_row(
    ui: &mut Ui,
    (name, is_selected): (&str, bool),
    cells: [String; 4],
    marked: &Marked,
    event: Option<&Event>,
) -> Response {
    let is_dim = marked
        .verdict()
        .map_or(event.is_some_and(Event::is_candidate), |it| it == Verdict::Artefact);
    let response = cell_row(ui, name, cells, is_selected, is_dim);
    let plain = event
        .map_or("✎", |event| if event.peak.is_spike || event.is_candidate() { "○" } else { "●" });
    let family = event.and_then(|event| event.peak.family);
    let colour = family.map_or(ui.visuals().weak_text_color(), theme::family);
    let (centre, sign) =
        (response.rect.left_center() + vec2(9.0, -1.0), sign_of(marked).unwrap_or(plain));
    ui.painter().text(centre, Align2::CENTER_CENTER, sign, FontId::proportional(12.0), colour);
    response
}

fn heading(ui: &mut Ui, titles: [&str; 4]) -> Rect {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::hover());
    paint_cells(
        ui,
        rect,
        titles.map(String::from),
        theme::small_font(),
        ui.visuals().weak_text_color(),
    );
    rect
}

/// Draws only the rows in view, and brings a newly selected one into view.
fn scrolling_rows(
    ui: &mut Ui,
    count: usize,
    selected: Option<usize>,
    mut draw: impl FnMut(&mut Ui, usize),
) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let followed =
        ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(ui.scope_id(), None), selected));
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
    let response = widgets::selectable_area(ui, ROW_HEIGHT, name, is_selected);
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
