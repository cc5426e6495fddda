//! Exports a figure, and shows the very page that will be written.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::ValueEnum;
use eframe::egui::{
    Align2, Color32, ColorImage, ComboBox, Context, DragValue, Rect, Sense, TextureHandle,
    TextureOptions, Ui, vec2,
};

use super::Material;
use super::destination::Destination;
use crate::app::kit::widgets::{self, name};
use crate::app::kit::{Derived, advice, theme};
use crate::figure::{self, Figure, FigureSettings, Film, Kind, MAX_PANELS, Maps, Sequence, Width};
use crate::{Error, Result};

const CONTROLS_WIDTH: f32 = 210.0;
const PREVIEW_HEIGHT: f32 = 400.0;

/// With its size in mm.
type Page = (TextureHandle, [f64; 2]);

pub struct FigureForm {
    material: Arc<Material>,
    /// As the view had them.
    settings: FigureSettings,
    follows_pins: bool,
    with_numbers: bool,
    all_frames: bool,
    /// By the settings and the width in pixels. An error says why there is no page.
    preview: Derived<(FigureSettings, u32), Result<Page>>,
    destination: Destination,
}

impl FigureForm {
    pub fn new(material: Material, settings: FigureSettings) -> Self {
        Self {
            material: Arc::new(material),
            destination: Destination::named(&format!("{}.pdf", name(&settings.kind))),
            follows_pins: !settings.pins.is_empty(),
            with_numbers: false,
            all_frames: false,
            preview: Derived::default(),
            settings,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.preview.is_busy() || self.destination.is_busy()
    }

    fn chosen(&self) -> FigureSettings {
        let mut settings = self.settings.clone();
        if !self.follows_pins || settings.kind == Kind::Events {
            settings.pins.clear();
        }
        settings
    }

    /// Returns what was written, in words, and its settings.
    pub fn show(&mut self, ui: &mut Ui) -> Option<(String, FigureSettings)> {
        let (all, _) =
            ui.allocate_exact_size(vec2(ui.available_width(), PREVIEW_HEIGHT), Sense::hover());
        let (controls, page) = all.split_left_right_at_x(all.left() + CONTROLS_WIDTH);
        let is_idle = !self.destination.is_busy();
        widgets::inside(ui, controls, |ui| ui.add_enabled_ui(is_idle, |ui| self.controls(ui)));
        self.show_preview(ui, page.with_min_x(page.left() + 14.0));
        ui.advance_cursor_after_rect(all.expand2(vec2(0.0, 6.0)));

        let is_still = !figure::is_film(&self.destination.path());
        let with_numbers = self.with_numbers && is_still;
        let all_frames = self.all_frames && self.offers_frames() && is_still;
        let count = self.material.frames();
        let files = |path: &Path| -> Vec<PathBuf> {
            let figures = match all_frames {
                true => (0..count).map(|t| figure::frame_path(path, t, count)).collect(),
                false => vec![path.to_owned()],
            };
            figures.into_iter().chain(with_numbers.then(|| path.with_extension("csv"))).collect()
        };
        let (material, settings) = (Arc::clone(&self.material), self.chosen());
        let news = self.destination.show(ui, files, move |to @ (path, overwrite), progress| {
            let figure = material.figure(&settings, progress)?;
            match &*material {
                Material::Runs(runs) if all_frames || figure::is_film(path) => {
                    let sequence = Sequence::new(&runs[0], &settings, None, progress)?;
                    match all_frames {
                        true => drop(sequence.write_frames(to, progress)?),
                        false => Film::default().write(&sequence, to, progress)?,
                    }
                }
                _ => figure.write(path, overwrite)?,
            }
            if with_numbers {
                figure.write_csv(&path.with_extension("csv"), overwrite)?;
            }
            if let Material::Screening(screening) = &*material {
                settings.keep(screening.lock().folder())?;
            }
            let what = if all_frames { "numbered frames of " } else { "" };
            Ok(format!("Exported {what}{}", path.display()))
        });
        Some((news?, self.chosen()))
    }

    fn offers_frames(&self) -> bool {
        self.material.frames() > 1 && self.settings.kind.changes_by_frame()
    }

    fn controls(&mut self, ui: &mut Ui) {
        self.kind_menu(ui);
        ui.weak("Width");
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            let widths = [
                (Width::Column, "88"),
                (Width::Medium, "120"),
                (Width::Page, "180 mm"),
                (Width::Slide, "Slide"),
            ];
            for (width, name) in widths {
                ui.selectable_value(&mut self.settings.width, width, name)
                    .on_hover_text(widgets::about(&width));
            }
        });
        ui.weak("Format");
        let endings =
            [("pdf", "PDF"), ("svg", "SVG"), ("png", "PNG"), ("gif", "GIF"), ("mp4", "MP4")];
        let endings = &endings[..if self.offers_frames() { 5 } else { 3 }];
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.spacing_mut().button_padding.x = 6.0;
            self.destination.ending_buttons(ui, endings)
        });
        ui.separator();
        self.content_controls(ui);
        if figure::is_film(&self.destination.path()) {
            return drop(
                ui.weak(format!("A film of {}", widgets::counted(self.material.frames(), "frame"))),
            );
        }
        ui.checkbox(&mut self.with_numbers, "Also save the numbers")
            .on_hover_text("What is plotted, as CSV of the same name");
        if self.offers_frames() {
            ui.checkbox(&mut self.all_frames, "One for every frame")
                .on_hover_text("Numbered. A single frame gets one for every wavelength.");
        }
    }

    fn kind_menu(&mut self, ui: &mut Ui) {
        let (label, before) = (ui.weak("Kind"), self.settings.kind);
        let applies = |kind: &&Kind| {
            kind.is_of_screening() == before.is_of_screening() && self.material.has(**kind)
        };
        let menu = ComboBox::from_id_salt("kind")
            .width(CONTROLS_WIDTH)
            .height(PREVIEW_HEIGHT)
            .selected_text(widgets::sentence(&name(&before)));
        let menu = menu.show_ui(ui, |ui| {
            for kind in Kind::value_variants().iter().filter(applies) {
                ui.selectable_value(&mut self.settings.kind, *kind, widgets::sentence(&name(kind)))
                    .on_hover_text(widgets::about(kind));
            }
        });
        menu.response.labelled_by(label.id).on_hover_text("What the figure shows");
        let path = self.destination.path();
        if self.settings.kind != before && path.file_stem() == Some(name(&before).as_ref()) {
            let renamed = path.with_file_name(name(&self.settings.kind));
            self.destination
                .field
                .set(&renamed.with_extension(path.extension().unwrap_or_default()));
        }
    }

    fn content_controls(&mut self, ui: &mut Ui) {
        let (kind, settings) = (self.settings.kind, &mut self.settings);
        if matches!(kind, Kind::Overview | Kind::Map) {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                for (maps, name) in
                    [(Maps::Both, "Both maps"), (Maps::Intensity, "Image"), (Maps::LogP, "log p")]
                {
                    ui.selectable_value(&mut settings.maps, maps, name)
                        .on_hover_text("Which maps the figure has");
                }
            });
        }
        if matches!(
            kind,
            Kind::Overview | Kind::Map | Kind::Families | Kind::Events | Kind::Compare
        ) {
            ui.checkbox(&mut settings.contours, "Outline the rare pixels")
                .on_hover_text("All those below the threshold");
        }
        let shows_pixels = matches!(kind, Kind::Overview | Kind::Spectra);
        if (shows_pixels || kind == Kind::Map) && !settings.pins.is_empty() {
            ui.checkbox(&mut self.follows_pins, "The pinned pixels")
                .on_hover_text("Otherwise, the first events");
        }
        if kind == Kind::Events {
            ui.checkbox(&mut settings.by_family, "One of each family")
                .on_hover_text("Otherwise, the first events of the list");
        }
        if (kind == Kind::Events || shows_pixels && !self.follows_pins) && self.material.has_notes()
        {
            ui.checkbox(&mut settings.notes, "Your notes")
                .on_hover_text("Add each event's note to its name");
        }
        if matches!(kind, Kind::Events | Kind::Ranges) || shows_pixels && !self.follows_pins {
            ui.horizontal(|ui| {
                let (label, mut count) = (ui.label("How many"), settings.count.unwrap_or(0));
                ui.add(widgets::automatic_at_zero(
                    DragValue::new(&mut count).range(0..=MAX_PANELS),
                ))
                .labelled_by(label.id)
                .on_hover_text("Spectra, rows or cells; 0 suits it to the width");
                settings.count = Some(count).filter(|&count| count > 0);
            });
        }
    }

    fn show_preview(&mut self, ui: &Ui, room: Rect) {
        let (material, context) = (Arc::clone(&self.material), ui.ctx().clone());
        let key = (self.chosen(), (2.0 * room.width() * ui.pixels_per_point()) as u32);
        let followed = self.preview.follow(key, move |(settings, width_px), progress| {
            Ok(material
                .figure(&settings, progress)
                .and_then(|figure| draw(&context, &figure, width_px)))
        });
        if self.preview.is_busy() {
            ui.ctx().request_repaint_after(Duration::from_millis(50));
        }
        match (followed.as_ref().err(), self.preview.get()) {
            (Some(error), _) | (_, Some(Err(error))) => {
                widgets::placeholder(ui, room, &advice::error_text(error))
            }
            (_, None) => widgets::placeholder(ui, room, "Drawing…"),
            (_, Some(Ok((texture, [width, height])))) => {
                widgets::placeholder(ui, room, "");
                let (sheet, caption) =
                    room.shrink(10.0).split_top_bottom_at_y(room.bottom() - 26.0);
                widgets::paint_texture(ui, texture, sheet, Color32::WHITE);
                let (font, weak) = (theme::small_font(), ui.visuals().weak_text_color());
                let text = format!("{width:.0} × {height:.0} mm");
                ui.painter().text(caption.center_bottom(), Align2::CENTER_CENTER, text, font, weak);
            }
        }
    }
}

fn draw(context: &Context, figure: &Figure, width_px: u32) -> Result<Page> {
    let [width, height] = figure.size_mm();
    // A tall page is fitted by its height, and so needs fewer pixels across.
    let page = figure.preview((f64::from(width_px) * (0.6 * width / height).min(1.0)) as u32)?;
    let size = [page.width() as usize, page.height() as usize];
    if size.iter().any(|&side| side > context.input(|input| input.max_texture_side)) {
        return Err(Error::invalid("the page is too large to show here, but can be exported."));
    }
    let image = ColorImage::from_rgba_unmultiplied(size, &page);
    Ok((context.load_texture("figure", image, TextureOptions::LINEAR), [width, height]))
}
