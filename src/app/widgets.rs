//! Small controls and ways of writing numbers that the views share.

use std::path::PathBuf;

use eframe::egui::{
    Align, Align2, Button, Color32, DragValue, Key, Layout, ProgressBar, Rect, Response, RichText,
    TextEdit, TextStyle, Ui, UiBuilder,
};
use egui_plot::{AxisHints, GridInput, GridMark, Plot};

use super::command::{Command, Commands};
use super::theme;
use crate::job::Progress;
pub use crate::look::{counted, log_p, minus, number, sentence, tick_label, ticks};

/// As the commands spell it.
pub fn name(choice: &impl clap::ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// A choice's line in the commands' help, for its tooltip.
pub fn about(choice: &impl clap::ValueEnum) -> String {
    let help = choice.to_possible_value().and_then(|value| Some(value.get_help()?.to_string()));
    help.unwrap_or_default()
}

pub fn primary(label: &str) -> Button<'static> {
    Button::new(RichText::new(label).color(Color32::BLACK)).fill(theme::ACCENT)
}

pub fn primary_button(ui: &mut Ui, label: &str) -> Response {
    ui.add(primary(label))
}

pub fn automatic_at_zero(field: DragValue<'_>) -> DragValue<'_> {
    field.custom_formatter(|n, _| if n == 0.0 { "automatic".into() } else { n.to_string() })
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(6.0);
    ui.label(RichText::new(title).size(14.5).strong());
}

pub fn note(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).small().weak());
}

pub fn inside<R>(ui: &mut Ui, rect: Rect, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.scope_builder(UiBuilder::new().max_rect(rect), contents).inner
}

/// With the job's stage, and the time that it has left.
pub fn progress_bar(ui: &mut Ui, progress: &Progress) {
    let stage = progress.stage();
    let fraction = stage.as_ref().filter(|stage| stage.total > 0).map(|stage| stage.fraction());
    ui.add(ProgressBar::new(fraction.unwrap_or(0.0)).desired_height(5.0).fill(theme::ACCENT))
        .accessible_name("Progress");
    let left = stage.as_ref().filter(|_| fraction.is_some()).and_then(|stage| stage.time_left());
    let left = left.map(|left| match left.as_secs_f32().ceil() {
        seconds @ ..120.0 => format!(", {seconds} s left"),
        seconds => format!(", {:.0} min left", seconds / 60.0),
    });
    ui.weak(format!(
        "{}{}",
        stage.map_or("Starting", |stage| stage.name),
        left.unwrap_or_default()
    ));
}

/// A dialog's buttons, from the right.
pub fn button_row<R>(ui: &mut Ui, buttons: impl FnOnce(&mut Ui) -> R) -> R {
    ui.add_space(10.0);
    ui.horizontal(|ui| at_right(ui, buttons)).inner
}

/// The rest of a row, filled from the right.
pub fn at_right<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), contents).inner
}

/// What [`at_right`] has left of a row.
pub fn at_left<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::left_to_right(Align::Center), contents).inner
}

/// Cancel, and a button whose click is returned.
pub fn confirm_row(ui: &mut Ui, verb: &str, commands: &mut Commands) -> bool {
    button_row(ui, |ui| {
        let confirmed = primary_button(ui, verb).on_hover_text(format!("{verb}, as set above"));
        cancel_button(ui, commands);
        confirmed.clicked()
    })
}

pub fn cancel_button(ui: &mut Ui, commands: &mut Commands) {
    let cancel = ui.button("Cancel").on_hover_text("Close this, and go no further (Escape)");
    commands.extend(cancel.clicked().then_some(Command::Dismiss));
}

/// Returns whether Enter was pressed in it.
pub fn path_field(ui: &mut Ui, text: &mut String, [name, hint]: [&str; 2], width: f32) -> bool {
    let field = TextEdit::singleline(text).hint_text(hint).desired_width(width);
    ui.add(field)
        .accessible_name(name)
        .on_hover_text("Type or paste a path, and press Enter. ~ is your home folder.")
        .lost_focus()
        && ui.input(|input| input.key_pressed(Key::Enter))
}

/// As a shell would read it: without quotes, and with `~` for the home folder.
pub fn typed_path(text: &str) -> Option<PathBuf> {
    let path = PathBuf::from(text.trim().trim_matches(['"', '\'']));
    let at_home =
        path.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    at_home.or(Some(path)).filter(|path| !path.as_os_str().is_empty())
}

/// Fills an empty panel with what to do next.
pub fn placeholder(ui: &Ui, rect: Rect, text: &str) {
    let (painter, visuals) = (ui.painter(), ui.visuals());
    painter.rect_filled(rect, 3, visuals.extreme_bg_color);
    let font = TextStyle::Body.resolve(ui.style());
    let mut job = eframe::egui::text::LayoutJob::simple(
        text.into(),
        font,
        visuals.weak_text_color(),
        rect.width() - 40.0,
    );
    job.halign = Align::Center;
    let galley = painter.layout_job(job);
    let top = Align2::CENTER_CENTER.anchor_size(rect.center(), galley.size()).center_top();
    painter.galley(top, galley, Color32::PLACEHOLDER);
}

/// A plot that stays still under the pointer, with round ticks and no grid.
pub fn still_plot<'a>(id: &str) -> Plot<'a> {
    let marks = |spacing: f64| {
        move |input: GridInput| {
            // The base step spans the least grid spacing, which is 8 points.
            let (step_size, values) = ticks(input.bounds, input.base_step_size / 8.0 * spacing);
            values.into_iter().map(|value| GridMark { value, step_size }).collect()
        }
    };
    Plot::new(id)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .allow_double_click_reset(false)
        .show_grid(false)
        .show_x(false)
        .show_y(false)
        .show_crosshair(false)
        .x_grid_spacer(marks(48.0))
        .y_grid_spacer(marks(22.0))
}

pub fn axis<'a>(ui: &Ui, hints: AxisHints<'a>) -> AxisHints<'a> {
    hints
        .formatter(|mark, _| tick_label(mark.value, mark.step_size))
        .label_spacing(1.0..=2.0)
        .tick_label_font(theme::small_font())
        .tick_label_color(ui.visuals().weak_text_color())
}
