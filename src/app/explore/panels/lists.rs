//! The panel of lists, and the families with their mean profiles.

use eframe::egui::{Align2, DragValue, FontId, Response, ScrollArea, Sense, Ui, vec2};

use super::events;
use crate::app::explore::document::{List, OpenRun, TriageAction, View, ViewAction};
use crate::app::kit::{Emit, plot, theme, widgets};
use crate::plot::{Panel, Scene};
use crate::rare::{FirstLook, MAX_FAMILIES, TailSettings};

const CARD_HEIGHT: f32 = 128.0;

pub fn lists(
    ui: &mut Ui,
    scene: &Scene,
    view: &View,
    (open, first_look): (Option<&OpenRun>, Option<&FirstLook>),
    out: &mut (impl Emit<ViewAction> + Emit<TriageAction>),
) {
    let lists = [
        (List::Events, "Events", true, "Groups of rare pixels that touch"),
        (List::Families, "Families", true, "The rare pixels, sorted by the shape of their spectra"),
        (List::Similar, "Similar", true, "The pixels most like the pinned one, rare or not"),
    ];
    let chosen = ui.horizontal(|ui| widgets::tabs(ui, view.list, &lists)).inner;
    out.maybe(chosen.map(ViewAction::ShowList));
    if let Some(look) = first_look.filter(|_| open.is_none()) {
        return out.maybe(first_events(ui, look, view));
    }
    let Some(open @ OpenRun { results, .. }) = open else {
        let text =
            "Click “Find rare events” to list them here, and to sort their spectra into families.";
        return widgets::fill_with(ui, text);
    };
    let has_marks = view.list == List::Events && !results.work.marks.0.is_empty();
    match view.list {
        _ if results.shown().tail.pixels.is_empty() && !has_marks => widgets::fill_with(
            ui,
            "No pixel is that rare. Drag the threshold in the histogram to the right.",
        ),
        List::Events => events::events(ui, open, view, out),
        List::Similar => events::similar_pixels(ui, open, view, out),
        List::Families => families(ui, scene, open, out),
    }
}

fn first_events(
    ui: &mut Ui,
    FirstLook { map, events }: &FirstLook,
    view: &View,
) -> Option<ViewAction> {
    ui.strong("A first look");
    widgets::note(ui, "By a Gaussian, while the flows train. Their list will take its place.");
    let (height, mut picked) = (ui.spacing().interact_size.y, None);
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, height, events.len(), |ui, rows| {
        for &(pixel, pixels) in &events[rows] {
            let frame =
                if map.extent.frames > 1 { format!(", t {}", pixel.t) } else { String::new() };
            let text = format!(
                "x {}, y {}{frame}: {}",
                pixel.x,
                pixel.y,
                widgets::counted(pixels, "pixel")
            );
            let row = ui.selectable_label(view.last_pin() == Some(pixel), text);
            picked = picked.or(row.on_hover_text("Pin it").clicked().then_some(pixel));
        }
    });
    picked.map(ViewAction::Pin)
}

fn families(
    ui: &mut Ui,
    scene: &Scene,
    OpenRun { results, .. }: &OpenRun,
    out: &mut impl Emit<TriageAction>,
) {
    let (tail, settings) = (&results.shown().tail, results.work.tail);
    ui.horizontal(|ui| {
        let (label, suggested) = (ui.label("How many"), tail.suggested_families);
        let mut count = settings.families.unwrap_or(suggested);
        let field = ui.add(DragValue::new(&mut count).range(1..=MAX_FAMILIES).speed(0.05));
        let field = field
            .labelled_by(label.id)
            .on_hover_text("k-means sorts the rare samples by their shape");
        let hint = "The number that sets the families apart best, by their silhouette";
        let taken = widgets::button(ui, &format!("Try {suggested}"), hint);
        let families = Some(if taken { suggested } else { count });
        out.when(
            taken || field.changed(),
            TriageAction::SetTail(TailSettings { families, ..settings }),
        );
    });
    let (all, typical) = (Vec::from_iter(0..tail.families.len()), results.typical.get());
    let panels =
        crate::plot::families(scene, &all, typical.and_then(Option::as_ref)).unwrap_or_default();
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        CARD_HEIGHT,
        panels.len(),
        |ui, cards| {
            for index in cards {
                let is_selected = scene.family == Some(index);
                let card = family_card(
                    ui,
                    index,
                    tail.families[index].pixels,
                    &panels[index],
                    is_selected,
                );
                out.when(card.clicked(), TriageAction::SelectFamily(index));
            }
        },
    );
}

fn family_card(
    ui: &mut Ui,
    index: usize,
    pixels: usize,
    panel: &Panel,
    is_selected: bool,
) -> Response {
    let name = format!("Family {}", index + 1);
    let response = widgets::selectable_area(ui, CARD_HEIGHT, &name, is_selected);
    let (title, chart) =
        response.rect.shrink(5.0).split_top_bottom_at_y(response.rect.top() + 25.0);
    plot::show_bare(ui, chart, (&format!("Mean of family {}", index + 1), Sense::hover()), panel);
    let (painter, visuals, font) = (ui.painter(), ui.visuals(), FontId::proportional(13.0));
    let (left, right) =
        (title.left_center() + vec2(5.0, -1.0), title.right_center() + vec2(-2.0, -1.0));
    painter.circle_filled(left, 4.0, theme::family(index));
    painter.text(
        left + vec2(10.0, 0.0),
        Align2::LEFT_CENTER,
        name,
        font.clone(),
        visuals.text_color(),
    );
    let count = widgets::counted(pixels, "pixel");
    painter.text(right, Align2::RIGHT_CENTER, count, font, visuals.weak_text_color());
    response.on_hover_text("Mean ± 1σ, with what is usual in grey. Click to find it on the maps.")
}
