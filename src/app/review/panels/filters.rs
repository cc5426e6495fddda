//! Which frames are listed, and in what order.

use eframe::egui::{ComboBox, Grid, RichText, TextEdit, Ui, vec2};

use super::folder::ABOUT_ABSENT;
use crate::app::kit::widgets;
use crate::app::review::document::{BrowseAction, Browser, dates};
use crate::screen::{Class, Filter, LabelFilter, Order, Tally, Verdict};

const FIELD_WIDTH: f32 = 150.0;
const ORDERS: [(Order, &str); 4] = [
    (Order::WorstFirst, "Worst first"),
    (Order::LeastCertain, "Least certain first"),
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
        choice(
            ui,
            ["Order", "Labels of the least certain frames teach the model most"],
            &mut query.order,
            &ORDERS,
        );
        let sites = browser.sites().into_iter().flatten();
        let sites = sites.map(|site| (Some(site.clone()), site.as_str()));
        let sites: Vec<_> = [(None, "All sites")].into_iter().chain(sites).collect();
        choice(ui, ["Site", "List one observatory's frames"], &mut query.filter.site, &sites);
        choice(
            ui,
            ["Verdict", "List by what the model says"],
            &mut query.filter.verdict,
            &VERDICTS,
        );
        choice(
            ui,
            ["Label", "List by what you or a colleague said"],
            &mut query.filter.label,
            &LABELS,
        );
        for (name, text) in ["From", "To"].into_iter().zip(&mut query.dates) {
            let (label, colour) = (ui.weak(name), ui.visuals().error_fg_color);
            let field = TextEdit::singleline(text).hint_text("YYYY-MM-DD");
            let field = ui.add_sized(vec2(FIELD_WIDTH, 21.0), field).labelled_by(label.id);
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

/// A row of a grid.
fn choice<T: Clone + PartialEq>(
    ui: &mut Ui,
    [name, help]: [&str; 2],
    chosen: &mut T,
    options: &[(T, &str)],
) {
    let shown = options.iter().find(|option| option.0 == *chosen).map_or("", |option| option.1);
    let label = ui.weak(name);
    let list = ComboBox::from_id_salt(name).selected_text(shown).width(FIELD_WIDTH).height(320.0);
    let list = list.truncate().show_ui(ui, |ui| {
        for (value, name) in options {
            ui.selectable_value(chosen, value.clone(), *name);
        }
    });
    list.response.labelled_by(label.id).on_hover_text(help);
    ui.end_row();
}
