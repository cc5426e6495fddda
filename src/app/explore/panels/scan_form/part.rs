//! The controls of the part of an observation that the next scan searches, or learns from.

use eframe::egui::{ComboBox, DragValue, Ui};

use super::Ask;
use crate::app::explore::document::{Part, Purpose, ScanForm};
use crate::app::kit::widgets::FIELD_WIDTH;
use crate::data::Cube;

/// Returns a request for a mask.
pub fn row(ui: &mut Ui, form: &mut ScanForm, purpose: Purpose, cube: &Cube) -> Option<Ask> {
    let (name, all, about) = match purpose {
        Purpose::Scan => ("Region", "Everything", "The part that is searched"),
        Purpose::Learn => ("Learn on", "The region", "The part that says what is common"),
    };
    let (ScanForm { parts, drawing, .. }, mut asked) = (form, None);
    let (part, last_frame) = (&mut parts[purpose as usize], cube.extent().frames - 1);
    let title = match &part.area {
        _ if *drawing == Some(purpose) => "Drawing…",
        area if area.mask.is_some() || part.mask.is_some() => "A mask",
        area if area.x.or(area.y).is_some() => "A rectangle",
        area if area.frames.is_some() => "Some frames",
        _ => all,
    };
    let label = ui.weak(name);
    let menu =
        ComboBox::from_id_salt(name).width(FIELD_WIDTH).selected_text(title).show_ui(ui, |ui| {
            let mut is_chosen = |name: &str, about: &str| {
                ui.selectable_label(false, name).on_hover_text(about).clicked()
            };
            if is_chosen(all, "No rectangle, mask or choice of frames") {
                (*part, *drawing) = (Part::default(), None);
            }
            if is_chosen("Draw a rectangle", "Then drag on a map") {
                *drawing = Some(purpose);
            }
            if is_chosen("A mask…", "A FITS or NumPy array that is 1 there, or DS9 regions") {
                asked = Some(Ask::Mask(purpose));
            }
            if last_frame > 0 && is_chosen("Some frames", "From one frame to another") {
                part.area.frames = Some([0, last_frame]);
            }
        });
    let text = part.mask.as_ref().map_or(part.area.text(), |path| path.display().to_string());
    menu.response.labelled_by(label.id).on_hover_text(if text.is_empty() { about } else { &text });
    ui.end_row();
    if let Some([first, last]) = &mut part.area.frames {
        let label = ui.weak("Frames");
        ui.horizontal(|ui| {
            ui.add(DragValue::new(first).range(0..=*last))
                .labelled_by(label.id)
                .on_hover_text("The first");
            let to = ui.label("to");
            ui.add(DragValue::new(last).range(*first..=last_frame))
                .labelled_by(to.id)
                .on_hover_text("The last");
        });
        ui.end_row();
    }
    asked
}
