//! The right panel: the current frame's label, and what lies behind its score.

use eframe::egui::{Align2, Button, Label, Rect, RichText, Role, Sense, Ui, WidgetInfo, vec2};

use super::action::Step;
use super::{Review, keys};
use crate::app::command::Commands;
use crate::app::{theme, widgets};
use crate::screen::Frame;

const CHECK_HEIGHT: f32 = 16.0;

impl Review {
    pub(super) fn inspector(&self, ui: &mut Ui, commands: &mut Commands) {
        ui.add_enabled_ui(self.current.is_some(), |ui| self.label_buttons(ui, commands));
        if let Some(frame) = self.frame() {
            self.checks(ui, frame);
        }
        self.cell_distribution(ui);
    }

    fn label_buttons(&self, ui: &mut Ui, commands: &mut Commands) {
        let several = Some(self.selection.len()).filter(|&count| count > 1);
        let label = self.frame().and_then(|frame| frame.label.as_ref());
        ui.horizontal(|ui| {
            let title = several.map_or("Your label".to_owned(), |count| format!("Label {count}"));
            ui.label(RichText::new(title).size(14.5).strong());
            widgets::at_right(ui, |ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                for (name, help, step) in [
                    ("Redo", "Take back the last undo (Ctrl+Shift+Z)", Step::Redo),
                    ("Undo", "Take back your last label, import or merge (Ctrl+Z)", Step::Undo),
                ] {
                    commands.extend(
                        ui.button(name).on_hover_text(help).clicked().then_some(step.into()),
                    );
                }
            });
        });
        let size = vec2((ui.available_width() - 6.0) / 2.0, 24.0);
        for pair in keys::LABELS.chunks(2) {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 6.0;
                for &(key, class, kind, in_full, name) in pair {
                    let is_given = several.is_none()
                        && label.is_some_and(|label| (label.class, &*label.kind) == (class, kind));
                    let ground = ui.visuals().widgets.inactive.bg_fill;
                    let fill = ground
                        .lerp_to_gamma(theme::class(class), if is_given { 0.6 } else { 0.12 });
                    let button =
                        Button::new(name).shortcut_text(key.name()).fill(fill).min_size(size);
                    let button = ui.add(button).accessible_name(in_full);
                    let button =
                        button.on_hover_text(format!("{in_full}. {}", keys::about_label(class)));
                    commands.extend(button.clicked().then_some(Step::Label(class, kind).into()));
                }
            });
        }
        let given = label.map_or("Not labelled yet".to_owned(), |label| {
            let kind =
                if label.kind.is_empty() { String::new() } else { format!(" ({})", label.kind) };
            let class = widgets::sentence(label.class.name());
            format!("{class}{kind}, by {}", label.who)
        });
        ui.add(Label::new(RichText::new(given).small().weak()).truncate());
        if self.frame().is_some_and(|frame| frame.has_conflict) {
            let text = "Copies of this picture have different labels. A new one goes to them all.";
            ui.label(RichText::new(text).small().color(ui.visuals().warn_fg_color));
        }
    }

    /// A bar for each of `auto`'s checks, against the threshold.
    fn checks(&self, ui: &mut Ui, frame: &Frame) {
        let (checks, threshold) = (self.screening.checks(frame), self.screening.thresholds().score);
        if checks.is_empty() {
            return;
        }
        widgets::section(ui, "Checks");
        let size = vec2(ui.available_width(), CHECK_HEIGHT * checks.len() as f32);
        let (all, _) = ui.allocate_exact_size(size, Sense::hover());
        let (painter, visuals, font) = (ui.painter(), ui.visuals(), theme::small_font());
        let (left, width) = (all.left() + 76.0, all.width() - 76.0 - 32.0);
        for (row, (check, score)) in checks.into_iter().enumerate() {
            let y = all.top() + (row as f32 + 0.5) * CHECK_HEIGHT;
            let bar =
                |share: f32| Rect::from_x_y_ranges(left..=left + share * width, y - 3.5..=y + 3.5);
            let (ink, fill) = match score > threshold {
                true => (visuals.strong_text_color(), theme::ANOMALOUS),
                false => (visuals.weak_text_color(), visuals.weak_text_color().gamma_multiply(0.7)),
            };
            painter.text(
                (all.left(), y).into(),
                Align2::LEFT_CENTER,
                check.name(),
                font.clone(),
                ink,
            );
            painter.rect_filled(bar(1.0), 2, visuals.extreme_bg_color);
            painter.rect_filled(bar(score), 2, fill);
            let score = format!("{score:.2}");
            let line =
                Rect::from_center_size((all.center().x, y).into(), vec2(all.width(), CHECK_HEIGHT));
            let line = ui.interact(line, ui.scope_id().with(row), Sense::hover());
            line.widget_info(|| {
                WidgetInfo::labeled(Role::Label, true, format!("{} {score}", check.name()))
            });
            line.on_hover_text(format!(
                "{}. Past the line, which is the threshold, it makes the frame anomalous.",
                check.about()
            ));
            painter.text((all.right(), y).into(), Align2::RIGHT_CENTER, score, font.clone(), ink);
        }
        painter.vline(left + threshold * width, all.y_range(), (1.0, theme::ACCENT));
    }
}
