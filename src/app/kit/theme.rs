//! Fonts, spacing and colours, for the dark and the light theme.

use std::sync::Arc;

use eframe::egui::{
    Color32, Context, FontData, FontDefinitions, FontId, IconData, Stroke, TextStyle, Theme,
    Visuals, vec2,
};
use resvg::{tiny_skia, usvg};

use crate::look;
use crate::screen::{Class, Verdict};

pub const ACCENT: Color32 = Color32::from_rgb(0xf0, 0x9a, 0x2e);
pub const CONTOUR: Color32 = Color32::from_rgb(0x2e, 0xd6, 0xe8);
pub const MISSING: Color32 = Color32::from_rgb(0x3b, 0x55, 0x52);
pub const QUIET_TINT: Color32 = Color32::from_rgba_unmultiplied_const(0x2e, 0x8b, 0xff, 110);
pub const NORMAL: Color32 = Color32::from_rgb(0x5a, 0xa9, 0xf0);
pub const ANOMALOUS: Color32 = Color32::from_rgb(0xff, 0x6e, 0x61);
const UNDECIDED: Color32 = Color32::from_rgb(0xb4, 0xa8, 0xd2);

pub fn pin(slot: usize) -> Color32 {
    look::pin(slot).into()
}

pub fn family(index: usize) -> Color32 {
    look::family(index).into()
}

/// A ground for black text.
pub fn class(class: Class) -> Color32 {
    match class {
        Class::Normal => NORMAL,
        Class::Anomalous => ANOMALOUS,
        Class::Unsure => UNDECIDED,
    }
}

/// Legible as text on a panel.
pub fn verdict(visuals: &Visuals, verdict: Verdict) -> Color32 {
    let colour = match verdict {
        Verdict::Normal => NORMAL,
        Verdict::Anomalous => ANOMALOUS,
        Verdict::Unreadable => UNDECIDED,
    };
    legible(visuals, colour)
}

/// Darkens a bright colour on the light theme.
pub fn legible(visuals: &Visuals, colour: Color32) -> Color32 {
    colour.lerp_to_gamma(Color32::BLACK, if visuals.dark_mode { 0.0 } else { 0.35 })
}

pub fn small_font() -> FontId {
    FontId::proportional(11.5)
}

pub fn icon() -> IconData {
    let draw = || {
        let tree = usvg::Tree::from_str(look::ICON_SVG, &Default::default()).ok()?;
        let size = tree.size().to_int_size();
        let mut pixmap = tiny_skia::Pixmap::new(size.width(), size.height())?;
        resvg::render(&tree, Default::default(), &mut pixmap.as_mut());
        let plain = pixmap.pixels().iter().map(|pixel| pixel.demultiply());
        let rgba =
            plain.flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue(), pixel.alpha()]);
        Some(IconData { rgba: rgba.collect(), width: size.width(), height: size.height() })
    };
    draw().expect("the bundled icon is sound")
}

pub fn install(context: &Context) {
    // egui's own font lacks ″, − and most scripts.
    let mut fonts = FontDefinitions::default();
    let dejavu = FontData::from_static(dejavu::sans::regular());
    fonts.font_data.insert("DejaVu Sans".to_owned(), Arc::new(dejavu));
    fonts.families.values_mut().for_each(|family| family.insert(1, "DejaVu Sans".to_owned()));
    context.set_fonts(fonts);

    context.all_styles_mut(|style| {
        style.text_styles.insert(TextStyle::Body, FontId::proportional(13.5));
        style.text_styles.insert(TextStyle::Button, FontId::proportional(13.5));
        style.text_styles.insert(TextStyle::Small, small_font());
        style.spacing.item_spacing = vec2(8.0, 5.0);
        style.spacing.button_padding = vec2(8.0, 3.0);
        style.spacing.interact_size.y = 21.0;
        style.interaction.selectable_labels = false;
    });
    context.style_mut_of(Theme::Dark, |style| {
        paint(&mut style.visuals, [0x1b1e24, 0x22262e, 0x111317, 0x323844], [0xcdd2db, 0x939baa]);
    });
    context.style_mut_of(Theme::Light, |style| {
        paint(&mut style.visuals, [0xf4f5f7, 0xfafbfc, 0xffffff, 0xdde0e6], [0x20242c, 0x5c6472]);
        style.visuals.warn_fg_color = Color32::from_rgb(0xa8, 0x4e, 0x00);
    });
}

fn paint(visuals: &mut Visuals, grounds: [u32; 4], texts: [u32; 2]) {
    let rgb = |hex: u32| Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8);
    let ([panel, raised, sunken, control], [text, weak]) = (grounds.map(rgb), texts.map(rgb));
    (visuals.panel_fill, visuals.window_fill) = (panel, raised);
    (visuals.faint_bg_color, visuals.extreme_bg_color) = (raised, sunken);
    visuals.weak_text_color = Some(weak);
    visuals.selection.bg_fill = panel.lerp_to_gamma(ACCENT, 0.32);
    visuals.selection.stroke.color = visuals.strong_text_color();
    visuals.window_stroke = Stroke::new(1.0, control);
    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, control);
    (widgets.noninteractive.fg_stroke.color, widgets.inactive.fg_stroke.color) = (text, text);
    (widgets.inactive.bg_fill, widgets.inactive.weak_bg_fill) = (control, control);
    let lit = control.lerp_to_gamma(text, 0.12);
    (widgets.hovered.bg_fill, widgets.hovered.weak_bg_fill) = (lit, lit);
    for state in
        [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active, &mut widgets.open]
    {
        state.corner_radius = 4.into();
    }
}
