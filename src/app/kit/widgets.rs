//! Small controls and ways of writing numbers that the views share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{
    Align, Align2, Button, Color32, ComboBox, Context, DragValue, Frame, Id, Key, Label, Layout,
    Margin, Modal, PopupCloseBehavior, Pos2, ProgressBar, Rect, Response, RichText, Role, Sense,
    TextEdit, TextStyle, TextureHandle, Ui, UiBuilder, Vec2, WidgetInfo, pos2, vec2,
};

use super::theme;
use crate::job::Progress;
pub use crate::look::{counted, log_p, minus, number, sentence};
use crate::rare::Quantity;

/// Of a control in a side panel's grid.
pub const FIELD_WIDTH: f32 = 150.0;
const BLINK_SECONDS: f64 = 0.5;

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

/// Returns whether it was clicked.
pub fn button(ui: &mut Ui, label: &str, about: &str) -> bool {
    ui.button(label).on_hover_text(about).clicked()
}

pub fn automatic_at_zero(field: DragValue<'_>) -> DragValue<'_> {
    field.custom_formatter(|n, _| if n == 0.0 { "automatic".into() } else { n.to_string() })
}

/// The name of what is open, at the head of its panel.
pub fn file_title(ui: &mut Ui, path: &Path) -> Response {
    ui.add(Label::new(RichText::new(crate::files::name(path)).size(14.5).strong()).truncate())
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

/// To about three digits, with a sign where that says which way.
pub fn measured(quantity: Quantity, value: f32) -> String {
    let is_signed = matches!(
        quantity,
        Quantity::VelocityKmS | Quantity::SecondKmS | Quantity::Asymmetry | Quantity::Contrast
    );
    let sign = if is_signed && value > 0.0 { "+" } else { "" };
    minus(match value.abs() {
        size if size < 0.005 && quantity != Quantity::Peak => "0".to_owned(),
        size if size >= 1e6 || quantity == Quantity::Peak && size < 0.1 => format!("{value:.1e}"),
        size if size >= 100.0 || quantity == Quantity::Pixels => format!("{sign}{value:.0}"),
        size if size >= 1.0 => format!("{sign}{value:.1}"),
        _ => format!("{sign}{value:.2}"),
    })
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
pub fn confirm_row(ui: &mut Ui, verb: &str) -> bool {
    button_row(ui, |ui| {
        let confirmed = ui.add(primary(verb)).on_hover_text(format!("{verb}, as set above"));
        cancel_button(ui);
        confirmed.clicked()
    })
}

/// Closes the sheet that it is in.
pub fn cancel_button(ui: &mut Ui) {
    if button(ui, "Cancel", "Close this, and go no further (Escape)") {
        ui.close();
    }
}

pub fn close_row(ui: &mut Ui) -> bool {
    button_row(ui, |ui| button(ui, "Close", "Back to the view (Escape)"))
}

/// Returns whether the user has asked to close it.
pub fn sheet(
    context: &Context,
    (title, width): (&str, f32),
    contents: impl FnOnce(&mut Ui),
) -> bool {
    let frame = Frame::popup(&context.global_style()).inner_margin(18);
    let modal = Modal::new(Id::unique(title)).frame(frame).show(context, |ui| {
        ui.set_width(width);
        ui.heading(RichText::new(title).strong());
        ui.add_space(6.0);
        contents(ui);
    });
    modal.should_close()
}

/// Those that apply, as a row of tabs with their tooltips. Returns another one that was clicked.
pub fn tabs<T: Copy + PartialEq>(
    ui: &mut Ui,
    current: T,
    choices: &[(T, &str, bool, &str)],
) -> Option<T> {
    let mut chosen = current;
    ui.spacing_mut().item_spacing.x = 2.0;
    for &(choice, name, _, about) in choices.iter().filter(|(_, _, applies, _)| *applies) {
        ui.selectable_value(&mut chosen, choice, name).on_hover_text(about);
    }
    Some(chosen).filter(|&chosen| chosen != current)
}

/// A menu of choices, each with its name and its tooltip. Returns another one that was clicked.
/// A lone one is only named.
pub fn choice<T: PartialEq>(
    ui: &mut Ui,
    [name, about]: [&str; 2],
    current: &T,
    choices: Vec<(T, String, String)>,
) -> Option<T> {
    let shown = choices.iter().find(|choice| choice.0 == *current).map(|choice| choice.1.clone());
    if let [(_, only, about)] = &choices[..] {
        ui.strong(only).on_hover_text(about);
        return None;
    }
    let menu = ComboBox::from_id_salt(name)
        .width(0.0)
        .height(400.0)
        .selected_text(shown.unwrap_or_default());
    let menu = menu.show_ui(ui, |ui| {
        let rows = choices.into_iter().filter(|(choice, name, about)| {
            ui.selectable_label(choice == current, name).on_hover_text(about).clicked()
        });
        Vec::from_iter(rows).pop().map(|row| row.0)
    });
    menu.response.accessible_name(name).on_hover_text(about);
    menu.inner.flatten().filter(|chosen| chosen != current)
}

/// A row of a grid, with a name and a menu.
pub fn choice_row<T: Clone + PartialEq>(
    ui: &mut Ui,
    [name, help]: [&str; 2],
    chosen: &mut T,
    options: impl Iterator<Item = (T, String)>,
) {
    let options = Vec::from_iter(options);
    let shown = options.iter().find(|option| option.0 == *chosen).map_or("", |option| &option.1);
    let label = ui.weak(name);
    let list = ComboBox::from_id_salt(name).selected_text(shown).width(FIELD_WIDTH).height(320.0);
    let list = list.truncate().show_ui(ui, |ui| {
        for (value, name) in &options {
            ui.selectable_value(chosen, value.clone(), name);
        }
    });
    list.response.labelled_by(label.id).on_hover_text(help);
    ui.end_row();
}

/// A menu that stays open while its controls are used.
pub fn lasting_menu(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui)) -> Response {
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::new(name).config(config).ui(ui, contents).0
}

/// Round each of a view's panels.
pub fn padded(ui: &Ui) -> Frame {
    Frame::new().fill(ui.visuals().panel_fill).inner_margin(Margin::symmetric(12, 6))
}

/// Returns whether Enter was pressed in it.
pub fn path_field(ui: &mut Ui, text: &mut String, [name, hint]: [&str; 2], width: f32) -> bool {
    // It keeps the focus when a line above it comes or goes.
    let field =
        TextEdit::singleline(text).id(Id::unique(name)).hint_text(hint).desired_width(width);
    ui.add(field)
        .accessible_name(name)
        .on_hover_text("Type or paste a path, and press Enter. ~ is your home folder.")
        .lost_focus()
        && ui.input(|input| input.key_pressed(Key::Enter))
}

/// Whether Enter was pressed with no control in focus, which takes what a dialog offers.
pub fn is_entered(ui: &Ui) -> bool {
    ui.memory(|memory| memory.focused().is_none())
        && ui.input(|input| input.key_pressed(Key::Enter))
}

/// As a shell would read it: without quotes, and with `~` for the home folder.
pub fn typed_path(text: &str) -> Option<PathBuf> {
    let path = PathBuf::from(text.trim().trim_matches(['"', '\'']));
    let at_home =
        path.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    at_home.or(Some(path)).filter(|path| !path.as_os_str().is_empty())
}

/// The largest rectangle of this shape in the middle of the room.
pub fn fitted(shape: Vec2, room: Rect) -> Rect {
    Rect::from_center_size(room.center(), shape * (room.size() / shape).min_elem())
}

/// As large as fits the room.
pub fn paint_texture(ui: &Ui, texture: &TextureHandle, room: Rect, tint: Color32) {
    let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
    ui.painter().image(texture.id(), fitted(texture.resolution_vec2(), room), whole, tint);
}

/// Whether it is the turn of the second of two pictures that blink.
pub fn is_second_turn(ui: &Ui) -> bool {
    let turns = ui.input(|input| input.time) / BLINK_SECONDS;
    ui.ctx().request_repaint_after(Duration::from_secs_f64(BLINK_SECONDS * (1.05 - turns.fract())));
    turns % 2.0 >= 1.0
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

/// The same, in all the room that is left.
pub fn fill_with(ui: &Ui, text: &str) {
    placeholder(ui, ui.available_rect_before_wrap(), text);
}

/// A full-width button whose content the caller paints.
pub fn selectable_area(ui: &mut Ui, height: f32, name: &str, is_selected: bool) -> Response {
    let response = ui.allocate_response(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, name));
    if is_selected {
        ui.painter().rect_filled(response.rect, 4, ui.visuals().selection.bg_fill);
    } else if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(response.rect, 4, ui.visuals().widgets.inactive.bg_fill);
    }
    response
}
