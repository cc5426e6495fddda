//! Another instrument's image, in the place of the first map.

use std::path::PathBuf;

use eframe::egui::{Rect, Sense, Ui, vec2};

use super::display;
use crate::app::explore::document::{CONTEXT, Document, TriageAction, ViewAction};
use crate::app::explore::panels::{Ask, scatter};
use crate::app::kit::{Emit, advice, plot, widgets};

/// `room` is that of the image alone.
pub fn show(
    ui: &mut Ui,
    (path, room): (&PathBuf, Rect),
    document: &Document,
    out: &mut (impl Emit<ViewAction> + Emit<TriageAction> + Emit<Ask>),
) {
    let picture = document.context.picture(path);
    ui.horizontal(|ui| {
        display::image_title(ui, document, None, out);
        if let Some(Ok((shown, levels))) = picture {
            ui.weak(&shown.panel.tag).on_hover_text(
                "The frame nearest in time to the latest pin. The slit is yellow, the field violet, and events are dots.",
            );
            out.maybe(widgets::at_right(ui, |ui| display::menu(ui, CONTEXT, levels, &document.view)));
        }
    });
    let shown = match picture {
        Some(Ok((shown, _))) => shown,
        Some(Err(error)) => return widgets::placeholder(ui, room, &advice::error_text(error)),
        None => return widgets::placeholder(ui, room, "Reading…"),
    };
    let (panel, shape) = (&shown.panel, vec2(1.0, shown.panel.aspect as f32));
    let frame = widgets::fitted(shape, room);
    plot::paint_axes(ui, frame, [&panel.x, &panel.y]);
    panel.colour_bar().inspect(|(_, scale)| plot::paint_colour_bar(ui, frame, scale));
    let drawn = plot::show_bare(ui, frame, ("Context image", Sense::click()), panel);
    let event = scatter::pointed(ui, &drawn, shown).filter(|_| drawn.response.clicked());
    out.maybe(event.map(TriageAction::Visit));
}
