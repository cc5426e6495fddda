//! The right panel: the current frame's label, and what lies behind its score.

use eframe::egui::{Align2, Button, Key, Label, Rect, RichText, Role, Sense, Ui, WidgetInfo, vec2};

use crate::app::kit::{Emit, theme, widgets};
use crate::app::review::document::{BrowseAction, Choice, Document, Move, Query, Step};
use crate::screen::{self, ANOMALY_KINDS, Class, Disagreement, Frame, Order, Screening};

const CHECK_HEIGHT: f32 = 16.0;
const CHECKS_SHOWN: usize = 6;

/// Each label's key, class, kind, entry in the menu, and name on its button.
pub const LABELS: [(Key, Class, &str, &str, &str); 9] = [
    (Key::N, Class::Normal, "", "Normal", "Normal"),
    (Key::U, Class::Unsure, "", "Unsure", "Unsure"),
    (Key::Num1, Class::Anomalous, ANOMALY_KINDS[0], "Anomalous: cloud", "Cloud"),
    (Key::Num2, Class::Anomalous, ANOMALY_KINDS[1], "Anomalous: obstruction", "Obstruction"),
    (Key::Num3, Class::Anomalous, ANOMALY_KINDS[2], "Anomalous: uncentred or smeared", "Uncentred"),
    (Key::Num4, Class::Anomalous, ANOMALY_KINDS[3], "Anomalous: oversaturated", "Saturated"),
    (Key::Num5, Class::Anomalous, ANOMALY_KINDS[4], "Anomalous: no texture", "No texture"),
    (Key::Num6, Class::Anomalous, ANOMALY_KINDS[5], "Anomalous: other", "Other"),
    (Key::Num7, Class::Anomalous, ANOMALY_KINDS[6], "Anomalous: blurred", "Blurred"),
];

pub fn about_label(class: Class) -> &'static str {
    match class {
        Class::Normal => "It goes on the keep list. Flares, mild blur and mild shadow are normal.",
        Class::Unsure => "Its verdict decides its list, and no model learns from it.",
        Class::Anomalous => "It goes on the reject list.",
    }
}

pub fn inspector(
    ui: &mut Ui,
    document: &Document,
    out: &mut (impl Emit<Step> + Emit<BrowseAction>),
) {
    let (Document { ledger, browser, .. }, frame) = (document, document.frame());
    ui.add_enabled_ui(frame.is_some(), |ui| label_buttons(ui, frame, browser.selection.len(), out));
    let Some(frame) = frame else { return };
    if let Some(disagreement) = ledger.disagreement(frame.id) {
        out.maybe(settle(ui, disagreement));
    }
    let order = checks(ui, ledger.screening(), frame);
    out.maybe(order.map(|order| BrowseAction::SetQuery(Query { order, ..browser.query.clone() })));
}

fn in_words(label: &screen::Label) -> String {
    let kind = if label.kind.is_empty() { String::new() } else { format!(" ({})", label.kind) };
    format!("{}{kind}, by {}", widgets::sentence(label.class.name()), label.who)
}

fn settle(ui: &mut Ui, Disagreement { theirs, .. }: &Disagreement) -> Option<Step> {
    ui.colored_label(ui.visuals().warn_fg_color, format!("Theirs: {}", in_words(theirs)));
    let buttons = ui.horizontal(|ui| {
        let keep = widgets::button(ui, "Keep mine", "Go on to the next frame");
        let take = widgets::button(ui, "Take theirs", "Give it their label, and go on");
        let next = keep.then_some(Step::Move(Move::Frames(1), Choice::Only));
        next.or(take.then(|| Step::Agree(theirs.clone())))
    });
    buttons.inner
}

/// `selected` is how many frames are.
fn label_buttons(ui: &mut Ui, frame: Option<&Frame>, selected: usize, out: &mut impl Emit<Step>) {
    let several = Some(selected).filter(|&count| count > 1);
    let label = frame.and_then(|frame| frame.label.as_ref());
    ui.horizontal(|ui| {
        let title = several.map_or("Your label".to_owned(), |count| format!("Label {count}"));
        ui.label(RichText::new(title).size(14.5).strong());
        widgets::at_right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (name, help, step) in [
                ("Redo", "Take back the last undo (Ctrl+Shift+Z)", Step::Redo),
                ("Undo", "Take back your last label, import or merge (Ctrl+Z)", Step::Undo),
            ] {
                out.when(widgets::button(ui, name, help), step);
            }
        });
    });
    let size = vec2((ui.available_width() - 6.0) / 2.0, 24.0);
    for pair in LABELS.chunks(2) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            for &(key, class, kind, in_full, name) in pair {
                let is_given = several.is_none()
                    && label.is_some_and(|label| (label.class, &*label.kind) == (class, kind));
                let ground = ui.visuals().widgets.inactive.bg_fill;
                let fill =
                    ground.lerp_to_gamma(theme::class(class), if is_given { 0.6 } else { 0.12 });
                let button = Button::new(name).shortcut_text(key.name()).fill(fill).min_size(size);
                let button = ui.add(button).accessible_name(in_full);
                let button = button.on_hover_text(format!("{in_full}. {}", about_label(class)));
                out.when(button.clicked(), Step::Label(class, kind));
            }
        });
    }
    let given = label.map_or("Not labelled yet".to_owned(), in_words);
    ui.add(Label::new(RichText::new(given).small().weak()).truncate());
    if frame.is_some_and(|frame| frame.has_conflict) {
        let text = "Copies of this picture have different labels. A new one goes to them all.";
        ui.label(RichText::new(text).small().color(ui.visuals().warn_fg_color));
    }
}

/// A bar for each of the checks that come closest to failing. A click on one orders the list by it.
fn checks(ui: &mut Ui, screening: &Screening, frame: &Frame) -> Option<Order> {
    let (mut checks, threshold) = (screening.checks(frame), screening.thresholds().score);
    let (cause, mut order) = (screening.cause(frame), None);
    checks
        .sort_by(|a, b| (Some(b.0) == cause).cmp(&(Some(a.0) == cause)).then(b.1.total_cmp(&a.1)));
    checks.truncate(CHECKS_SHOWN);
    checks.first()?;
    widgets::section(ui, "Highest checks");
    let size = vec2(ui.available_width(), CHECK_HEIGHT * checks.len() as f32);
    let (all, _) = ui.allocate_exact_size(size, Sense::hover());
    let (painter, visuals, font) = (ui.painter(), ui.visuals(), theme::small_font());
    let (left, width) = (all.left() + 82.0, all.width() - 82.0 - 32.0);
    for (row, (check, score)) in checks.into_iter().enumerate() {
        let y = all.top() + (row as f32 + 0.5) * CHECK_HEIGHT;
        let bar =
            |share: f32| Rect::from_x_y_ranges(left..=left + share * width, y - 3.5..=y + 3.5);
        let (ink, fill) = match score > threshold {
            true => (visuals.strong_text_color(), theme::ANOMALOUS),
            false => (visuals.weak_text_color(), visuals.weak_text_color().gamma_multiply(0.7)),
        };
        painter.text((all.left(), y).into(), Align2::LEFT_CENTER, check.name(), font.clone(), ink);
        painter.rect_filled(bar(1.0), 2, visuals.extreme_bg_color);
        painter.rect_filled(bar(score), 2, fill);
        let score = format!("{score:.2}");
        let line =
            Rect::from_center_size((all.center().x, y).into(), vec2(all.width(), CHECK_HEIGHT));
        let line = ui.interact(line, ui.scope_id().with(row), Sense::CLICK);
        line.widget_info(|| {
            WidgetInfo::labeled(Role::Button, true, format!("{} {score}", check.name()))
        });
        order = order.or(line.clicked().then_some(Order::Check(check)));
        line.on_hover_text(format!(
            "{}. Past the line, which is the threshold, it makes the frame anomalous. Click to order the frames by it.",
            check.about()
        ));
        painter.text((all.right(), y).into(), Align2::RIGHT_CENTER, score, font.clone(), ink);
    }
    painter.vline(left + threshold * width, all.y_range(), (1.0, theme::ACCENT));
    order
}
