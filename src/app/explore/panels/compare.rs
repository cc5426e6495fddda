//! The Compare view's panel: which runs are side by side, and how far they agree.

use eframe::egui::{Button, Label, RichText, Sense, Ui, vec2};

use crate::app::explore::document::{CheckAction, Checks};
use crate::app::kit::{theme, widgets};
use crate::plot::{AGREEMENT_COLOURS, correlation_text};
use crate::rare::{Comparison, Found, NEAR_FACTOR, Overlap, Run};

/// In the menu bar, once there is a run to compare with.
pub fn view_tabs(ui: &mut Ui, checks: &Checks) -> Option<CheckAction> {
    checks.list.first()?;
    ui.separator();
    ui.spacing_mut().button_padding.x = 8.0;
    let views = [
        (false, "Explore", true, "This run by itself (V)"),
        (true, "Compare", true, "This run beside the one that it is checked against (V)"),
    ];
    widgets::tabs(ui, checks.shown.is_some(), &views).map(|_| CheckAction::SwitchView)
}

pub fn compare(ui: &mut Ui, checks: &Checks, run: &Run) -> Option<CheckAction> {
    let (names, mut action) = (checks.names(run), None);
    widgets::section(ui, "A: this run");
    ui.add(Label::new(&names[0]).wrap());
    widgets::section(ui, "B: checked against");
    for (index, name) in names.iter().skip(1).enumerate() {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            let row = Button::selectable(checks.shown == Some(index), name).truncate();
            let row = ui.add_sized([ui.available_width() - 28.0, 21.0], row);
            if row.on_hover_text(format!("Show it beside this run: {name}")).clicked() {
                action = Some(CheckAction::Show(index));
            }
            let remove = ui.add(Button::new("×").frame_when_inactive(false));
            let remove = remove.accessible_name(format!("Remove the check against {name}"));
            if remove.on_hover_text("Take it off this list. No file is deleted.").clicked() {
                action = Some(CheckAction::Remove(index));
            }
        });
    }
    ui.add_space(2.0);
    ui.separator();
    match checks.on_show().and_then(|check| check.outcome.get()) {
        Some(outcome) => agreement(ui, &outcome.comparison),
        None => drop(ui.weak("Comparing…")),
    }
    action
}

/// A line for each check on what it makes of an event.
pub fn findings(ui: &mut Ui, checks: &Checks, run: &Run, event: usize) {
    for (check, name) in checks.list.iter().zip(checks.names(run).iter().skip(1)) {
        let Some(comparison) = check.comparison_for(&run.tail) else { continue };
        let finding = comparison.findings[event];
        let (sign, outcome) = match finding.found {
            Found::Yes => ("✔", "found too"),
            Found::Nearly => ("≈", "nearly found"),
            Found::No => ("✕", "not found"),
            Found::Unscored => ("–", "not scored"),
        };
        let rank = finding.rank.map(|rank| format!(", rank {rank}")).unwrap_or_default();
        ui.add(Label::new(RichText::new(format!("{sign} {name}: {outcome}{rank}")).small()).wrap());
    }
}

fn agreement(ui: &mut Ui, comparison: &Comparison) {
    let overlap @ Overlap { both, only_first, only_second } = comparison.overlap;
    widgets::section(ui, &format!("The tails overlap by {:.0} %", 100.0 * overlap.share()));
    let parts = [(only_first, 1, "only in A"), (both, 0, "in both"), (only_second, 2, "only in B")];
    let (bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), 12.0), Sense::hover());
    let (total, mut left) = ((both + only_first + only_second).max(1) as f32, bar.left());
    for (count, colour, place) in parts {
        let (right, colour) =
            (left + bar.width() * count as f32 / total, AGREEMENT_COLOURS[colour]);
        ui.painter().rect_filled(bar.with_min_x(left).with_max_x(right), 0, colour);
        let text = format!("● {} {place}", widgets::counted(count, "rare pixel"));
        ui.colored_label(theme::legible(ui.visuals(), colour.into()), text);
        left = right;
    }
    widgets::note(ui, "The tail is the rarest pixels. B's is cut to the size of A's.");

    let events = widgets::counted(comparison.findings.len(), "event");
    widgets::section(ui, &format!("B finds {} of {events}", comparison.count(Found::Yes)));
    ui.label(format!(
        "It nearly finds {} more, and has {} that A lacks.",
        comparison.count(Found::Nearly),
        comparison.events_only_in_second
    ));
    widgets::note(ui, &format!("“Nearly” is within a tail {NEAR_FACTOR} times as large."));

    let correlation = correlation_text(comparison.rank_correlation);
    widgets::section(ui, &format!("Rank correlation {correlation}"));
    widgets::note(ui, "Over all pixels, common ones too. At 1, both put them in the same order.");
}
