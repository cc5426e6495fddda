//! The row that chooses the channel, the frame and the wavelength, and plays through them.

use std::time::{Duration, Instant};

use eframe::egui::{Button, ComboBox, Label, Slider, Ui, vec2};

use crate::app::explore::document::{Toggle, View, ViewAction};
use crate::app::kit::Emit;
use crate::data::Cube;

const PLAY_INTERVAL: Duration = Duration::from_millis(120);

#[derive(Default)]
pub struct Sliders {
    last_played: Option<Instant>,
}

impl Sliders {
    /// A film waits while an image `is_reading`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cube: &Cube,
        view: &View,
        is_reading: bool,
        out: &mut impl Emit<ViewAction>,
    ) {
        ui.horizontal(|ui| row(ui, cube, view, out));
        if !view.is_on(Toggle::Playing) {
            return;
        }
        ui.ctx().request_repaint_after(PLAY_INTERVAL);
        if !is_reading && self.last_played.is_none_or(|last| last.elapsed() >= PLAY_INTERVAL) {
            self.last_played = Some(Instant::now());
            let has_frames = cube.extent().frames > 1;
            out.emit(if has_frames {
                ViewAction::StepFrame(1)
            } else {
                ViewAction::StepWavelength(1)
            });
        }
    }
}

fn row(ui: &mut Ui, cube: &Cube, view: &View, out: &mut impl Emit<ViewAction>) {
    let (extent, mut plane) = (cube.extent(), view.plane);
    if extent.channels > 4 {
        let label = ui.label("Channel");
        ComboBox::from_id_salt("channel")
            .show_index(ui, &mut plane.channel, extent.channels, |at| cube.channel_name(at))
            .labelled_by(label.id)
            .on_hover_text("The channel on show");
    } else if extent.channels > 1 {
        for channel in 0..extent.channels {
            ui.selectable_value(&mut plane.channel, channel, cube.channel_name(channel))
                .on_hover_text("Show this one in the image and the plots");
        }
    }
    let count = usize::from(extent.frames > 1) + usize::from(extent.wavelengths > 1);
    if count > 0 {
        let (sign, name) =
            if view.is_on(Toggle::Playing) { ("■", "Stop") } else { ("▶", "Play") };
        let play = ui.add_sized(vec2(28.0, 21.0), Button::new(sign)).accessible_name(name);
        let play = play.on_hover_text("Play or stop (Space)");
        out.when(play.clicked(), ViewAction::Toggle(Toggle::Playing));
    }
    ui.spacing_mut().slider_width = (ui.available_width() / count.max(1) as f32 - 140.0).max(40.0);
    let mut slider = |[name, keys]: [&str; 2], index: &mut usize, length: usize, value: String| {
        let label = ui.label(name);
        let slider = Slider::new(index, 0..=length - 1).show_value(false);
        ui.add(slider).labelled_by(label.id).on_hover_text(keys);
        ui.add_sized([76.0, 21.0], Label::new(value).truncate());
    };
    if extent.frames > 1 {
        let utc = cube.frame_utc(plane.t);
        let time = utc.map(|utc| utc.strftime("%H:%M:%S").to_string());
        let value = time.unwrap_or(format!("{} of {}", plane.t, extent.frames));
        slider(["Frame", "Keys [ and ]"], &mut plane.t, extent.frames, value);
    }
    if extent.wavelengths > 1 {
        let (names, value) = (
            ["λ", "The image's wavelength: keys , and ."],
            cube.wavelengths.label(plane.wavelength),
        );
        slider(names, &mut plane.wavelength, extent.wavelengths, value);
    }
    out.when(plane != view.plane, ViewAction::SetPlane(plane));
}
