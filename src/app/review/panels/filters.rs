//! Which frames are listed, and in what order.

use std::collections::BTreeSet;

use eframe::egui::{Grid, RichText, TextEdit, Ui, vec2};

use super::folder::ABOUT_ABSENT;
use crate::app::kit::widgets;
use crate::app::review::document::{BrowseAction, Browser, Query};
use crate::screen::auto::Check;
use crate::screen::{Class, Filter, LabelFilter, Order, Tally, Verdict, dates};

/// A table may have given every frame a kind of its own.
const MOST_KINDS: usize = 100;
const ORDERS: [(Order, &str); 5] = [
    (Order::WorstFirst, "Worst first"),
    (Order::LeastCertain, "Least certain first"),
    (Order::BestQuality, "Best quality first"),
    (Order::Time, "By time"),
    (Order::Name, "By name"),
];
const VERDICTS: [(Option<Verdict>, &str); 4] = [
    (None, "Any verdict"),
    (Some(Verdict::Normal), "Judged normal"),
    (Some(Verdict::Anomalous), "Judged anomalous"),
    (Some(Verdict::Unreadable), "Unreadable"),
];
const LABELS: [(LabelFilter, &str); 7] = [
    (LabelFilter::Any, "Any label or none"),
    (LabelFilter::Unlabelled, "Not yet labelled"),
    (LabelFilter::Is(Class::Normal), "Labelled normal"),
    (LabelFilter::Is(Class::Anomalous), "Labelled anomalous"),
    (LabelFilter::Is(Class::Unsure), "Labelled unsure"),
    (LabelFilter::Misjudged, "Differs from verdict"),
    (LabelFilter::Conflicting, "Copies in conflict"),
];

pub fn filters(ui: &mut Ui, browser: &Browser, tally: &Tally) -> Option<BrowseAction> {
    let mut query = browser.query.clone();
    widgets::section(ui, "List");
    Grid::new("filters").spacing([6.0, 5.0]).min_col_width(52.0).show(ui, |ui| {
        menus(ui, &mut query, browser);
        for (name, text) in ["From", "To"].into_iter().zip(&mut query.dates) {
            let (label, colour) = (ui.weak(name), ui.visuals().error_fg_color);
            let field = TextEdit::singleline(text).hint_text("YYYY-MM-DD");
            let field = ui.add_sized(vec2(widgets::FIELD_WIDTH, 21.0), field).labelled_by(label.id);
            let field = field.on_hover_text("A year, a month, a day or a time, in UTC");
            ui.end_row();
            if !text.trim().is_empty() && dates::period(text).is_none() && !field.has_focus() {
                ui.label("");
                ui.label(RichText::new("Type it as 2013-04-05").small().color(colour));
                ui.end_row();
            }
        }
    });
    if tally.duplicates > 0 {
        ui.checkbox(&mut query.filter.hide_duplicates, "Hide duplicates")
            .on_hover_text("List only the first of the frames that have the very same pixels");
    }
    if tally.absent > 0 {
        ui.checkbox(&mut query.filter.hide_absent, "Hide absent frames")
            .on_hover_text(ABOUT_ABSENT);
    }
    if query.filter.among.is_some() {
        ui.label(format!("Only {}", query.among_title));
    }
    let unfiltered = query.with(Filter::default());
    if query != unfiltered && widgets::button(ui, "Clear the filters", "List all frames again") {
        query = unfiltered;
    }
    (query != browser.query).then_some(BrowseAction::SetQuery(query))
}

/// Rows of a grid.
fn menus(ui: &mut Ui, Query { filter, order, .. }: &mut Query, browser: &Browser) {
    let choices = browser.choices().into_iter();
    let by_check = Check::ALL
        .map(|check| (Order::Check(check), format!("Worst by {}", check.name().to_lowercase())));
    let orders = ORDERS.map(|(order, name)| (order, name.to_owned())).into_iter().chain(by_check);
    widgets::choice_row(
        ui,
        ["Order", "Labels of the least certain frames teach the model most"],
        order,
        orders,
    );

    let sites =
        choices.clone().flat_map(|it| &it.sites).map(|site| (Some(site.clone()), site.clone()));
    let sites = [(None, "All sites".to_owned())].into_iter().chain(sites);
    widgets::choice_row(ui, ["Site", "List one observatory's frames"], &mut filter.site, sites);

    let reasons = choices.clone().flat_map(|it| &it.reasons).copied().chain(filter.reason);
    let reasons = BTreeSet::from_iter(reasons).into_iter();
    let reasons = reasons
        .map(|check| ((None, Some(check)), format!("Reason: {}", check.name().to_lowercase())));
    let verdicts = VERDICTS
        .map(|(verdict, name)| ((verdict, None), name.to_owned()))
        .into_iter()
        .chain(reasons);
    let mut judged = (filter.verdict, filter.reason);
    widgets::choice_row(
        ui,
        ["Verdict", "List by what the model says, or by its reason"],
        &mut judged,
        verdicts,
    );
    (filter.verdict, filter.reason) = judged;

    let kinds = choices.flat_map(|it| &it.kinds).take(MOST_KINDS);
    let kinds = kinds.map(|kind| ((LabelFilter::Any, Some(kind.clone())), format!("Kind: {kind}")));
    let labels =
        LABELS.map(|(label, name)| ((label, None), name.to_owned())).into_iter().chain(kinds);
    let mut said = (filter.label, filter.kind.take());
    widgets::choice_row(ui, ["Label", "List by what you or a colleague said"], &mut said, labels);
    (filter.label, filter.kind) = said;
}
