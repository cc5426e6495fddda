//! What the survey found, which of it is listed, and the observations that have no run.

use eframe::egui::{DragValue, Grid, Label, RichText, ScrollArea, Ui};

use super::document::{Action, Document};
use crate::app::kit::widgets;
use crate::rare::Verdict;
use crate::rare::survey::{Marked, Order, Query};

/// The menu has the observations with the most events.
const MOST_OBSERVATIONS: usize = 200;
const MARKS: [(Marked, &str); 5] = [
    (Marked::Any, "Any mark or none"),
    (Marked::With(None), "Not marked"),
    (Marked::With(Some(Verdict::Interesting)), "Interesting"),
    (Marked::With(Some(Verdict::Artefact)), "Artefacts"),
    (Marked::NoArtefacts, "All but artefacts"),
];

pub fn show(ui: &mut Ui, document: &Document) -> Option<Action> {
    let (survey, mut query) = (&document.survey, document.query.clone());
    widgets::file_title(ui, survey.folder());
    ui.label(survey.finding());
    widgets::section(ui, "List");
    Grid::new("filters").spacing([6.0, 5.0]).min_col_width(52.0).show(ui, |ui| {
        order(ui, &mut query, document);
        filters(ui, &mut query, document);
    });
    if query != Query::default() {
        ui.horizontal(|ui| {
            ui.weak(widgets::counted(document.listed().len(), "event"));
            if widgets::button(ui, "Show all", "Clear the order and the filters (Escape)") {
                query = Query::default();
            }
        });
    }
    let failed = Vec::from_iter(
        survey.observations.iter().filter_map(|it| Some((&it.name, it.reason.as_ref()?))),
    );
    if !failed.is_empty() {
        widgets::section(ui, &format!("Not scanned: {}", failed.len()));
        ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            2.0 * 14.0 + 5.0,
            failed.len(),
            |ui, rows| {
                for (name, reason) in &failed[rows] {
                    ui.add(Label::new(RichText::new(*name).small()).truncate());
                    ui.add(
                        Label::new(RichText::new(widgets::sentence(reason)).small().weak())
                            .truncate(),
                    );
                }
            },
        );
    }
    (query != document.query).then_some(Action::SetQuery(query))
}

/// Rows of a grid.
fn order(ui: &mut Ui, query: &mut Query, document: &Document) {
    let before = query.order;
    let like = if let Order::Like(event) = before {
        Some((before, format!("Most like {}", event + 1)))
    } else {
        None
    };
    let usual =
        [(Order::Surprise, "Most surprising".to_owned()), (Order::Time, "By time".to_owned())];
    let measures = document.quantities.iter().map(|&it| (Order::By(it), it.title().to_owned()));
    let about = "By a measure, the largest is first, and events that lack it are left out";
    widgets::choice_row(
        ui,
        ["Order", about],
        &mut query.order,
        usual.into_iter().chain(like).chain(measures),
    );
    if query.order != before {
        query.limits = [None; 2];
    }
    ui.label("");
    ui.checkbox(&mut query.is_reversed, "Reversed").on_hover_text("List them the other way round");
    ui.end_row();
    let Order::By(quantity) = query.order else { return };
    for (name, limit) in ["At least", "At most"].into_iter().zip(&mut query.limits) {
        let mut is_set = limit.is_some();
        ui.weak(name);
        ui.horizontal(|ui| {
            ui.checkbox(&mut is_set, "")
                .accessible_name(format!("{name}, on or off"))
                .on_hover_text("Leave out the events beyond a limit");
            let mut value = limit.unwrap_or_default();
            let field = DragValue::new(&mut value)
                .speed(0.1)
                .suffix(format!(" {}", quantity.fixed_unit().unwrap_or_default()));
            is_set |= ui
                .add(field)
                .accessible_name(name)
                .on_hover_text("Drag it, or click and type")
                .changed();
            *limit = is_set.then_some(value);
        });
        ui.end_row();
    }
}

/// Rows of a grid.
fn filters(ui: &mut Ui, query: &mut Query, Document { survey, counts, .. }: &Document) {
    let mut some = Vec::from_iter((0..counts.len()).filter(|&at| counts[at] > 0));
    some.sort_by_key(|&at| std::cmp::Reverse(counts[at]));
    let named = some
        .into_iter()
        .take(MOST_OBSERVATIONS)
        .map(|at| (Some(at), format!("{} ({})", survey.observations[at].name, counts[at])));
    let all = [(None, "All observations".to_owned())].into_iter().chain(named);
    widgets::choice_row(ui, ["From", "List one observation's events"], &mut query.observation, all);
    let families = survey
        .families
        .iter()
        .enumerate()
        .map(|(at, it)| (Some(at), format!("{}: {} ({})", at + 1, it.about, it.events)));
    let all = [(None, "All families".to_owned())].into_iter().chain(families);
    widgets::choice_row(
        ui,
        ["Family", "Events of like shape, from any observation"],
        &mut query.family,
        all,
    );
    let marks = MARKS.into_iter().map(|(marked, name)| (marked, name.to_owned()));
    widgets::choice_row(ui, ["Mark", "List by what you said of them"], &mut query.marked, marks);
}
