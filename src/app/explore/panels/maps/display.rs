//! The controls above a map: which one is shown, and how its values become colours.

use std::path::PathBuf;

use eframe::egui::{DragValue, Grid, Ui};

use crate::app::explore::document::{Document, Picture, View, ViewAction};
use crate::app::explore::panels::Ask;
use crate::app::kit::{Emit, widgets};
use crate::data::System;
use crate::look::{ColourMap, Display, Stretch};
use crate::plot::maps::{IMAGES, Levels};

#[derive(PartialEq)]
enum Shown {
    /// By its place among those that apply.
    Layer(usize),
    Context(PathBuf),
    Another,
}

/// It is a menu where there is more than one image to choose from.
pub fn image_title(
    ui: &mut Ui,
    document: &Document,
    picture: Option<&Picture>,
    out: &mut (impl Emit<ViewAction> + Emit<Ask>),
) {
    let (source, view) = (document.source(), &document.view);
    let at = picture.map_or(view.plane, |picture| picture.at);
    let layers = Vec::from_iter(
        IMAGES.into_iter().filter(|layer| layer.applies(source, view.plane.channel)),
    );
    let place =
        picture.and_then(|picture| layers.iter().position(|it| it.name() == picture.layer.name()));
    let caption = picture.map_or(layers[0], |picture| picture.layer).caption(source, at);
    let mut choices = Vec::from_iter(layers.iter().enumerate().map(|(index, layer)| {
        let name = match index {
            0 => layer.caption(source, view.plane).quantity,
            _ => widgets::sentence(&layer.name().replace('-', " ")),
        };
        (Shown::Layer(index), name, layer.caption(source, view.plane).label())
    }));
    choices.extend(contexts(document));
    let (another, about) =
        ("Context image…".to_owned(), "A slit-jaw, AIA or HMI image or series".to_owned());
    let is_placed = source.cube.sky.as_ref().is_some_and(|sky| sky.grid.system != System::Field);
    choices.extend((is_placed && choices.len() > 1).then_some((Shown::Another, another, about)));
    let shown =
        view.shown_context().cloned().map_or(Shown::Layer(place.unwrap_or(0)), Shown::Context);
    match widgets::choice(ui, ["Map", "What is shown beside log p"], &shown, choices) {
        Some(Shown::Layer(at)) => {
            out.emit(ViewAction::ShowLayer((at > 0).then(|| layers[at].name().to_owned())))
        }
        Some(Shown::Context(path)) => out.emit(ViewAction::ShowContext(path)),
        Some(Shown::Another) => out.emit(Ask::Context),
        None => {}
    }
    if view.shown_context().is_some() {
        return;
    }
    ui.weak(caption.detail);
    if !source.has_input() && at.t != view.plane.t && !source.cube.extent().is_stare() {
        ui.colored_label(ui.visuals().warn_fg_color, format!("frame {}", at.t))
            .on_hover_text("The nearest image that the run stored. The others need the input.");
    }
}

/// The raster's own slit-jaws, and the one that the user has opened.
fn contexts(Document { context, view, .. }: &Document) -> Vec<(Shown, String, String)> {
    let own =
        context.slit_jaws().iter().map(|it| (&it.path, format!("Slit-jaw {}", it.filter_angstrom)));
    let is_other = |path: &&PathBuf| context.slit_jaws().iter().all(|it| it.path != **path);
    let other = view.context.as_ref().filter(is_other).map(|path| (path, "Context".to_owned()));
    let row = |(path, name): (&PathBuf, _)| {
        (Shown::Context(path.clone()), name, crate::files::name(path))
    };
    own.chain(other).map(row).collect()
}

/// Of the map with this name.
pub fn menu(ui: &mut Ui, name: &'static str, levels: &Levels, view: &View) -> Option<ViewAction> {
    let before = view.look(name).over(levels.default);
    let mut display = before;
    widgets::lasting_menu(ui, "Display", |ui| edit(ui, &mut display, &levels.values))
        .on_hover_text("Limits, stretch and colours");
    (display != before).then(|| ViewAction::SetLook(name, display.into()))
}

fn edit(ui: &mut Ui, display: &mut Display, levels: &[f32]) {
    let mut limits = display.scale(levels).limits;
    let speed = (limits[1] - limits[0]) / 200.0;
    Grid::new("display").spacing([12.0, 8.0]).show(ui, |ui| {
        ui.label("Percentiles");
        ui.horizontal(|ui| {
            for (percent, name) in
                display.percentiles.iter_mut().zip(["Low percentile", "High percentile"])
            {
                let field = DragValue::new(percent).range(0.0..=100.0).speed(0.05).suffix(" %");
                if ui
                    .add(field)
                    .accessible_name(name)
                    .on_hover_text("The share of pixels that lie below this end of the colours")
                    .changed()
                {
                    display.typed_limits = None;
                }
            }
        });
        ui.end_row();
        ui.label("Limits");
        ui.horizontal(|ui| {
            for (end, name) in ["Low limit", "High limit"].into_iter().enumerate() {
                if ui
                    .add(DragValue::new(&mut limits[end]).speed(speed))
                    .accessible_name(name)
                    .on_hover_text("The value at this end of the colours")
                    .changed()
                {
                    display.typed_limits =
                        Some(limits).filter(|limits| limits.iter().all(|end| end.is_finite()));
                }
            }
            if display.typed_limits.is_some()
                && widgets::button(ui, "By percentile", "Forget the typed limits")
            {
                display.typed_limits = None;
            }
        });
        ui.end_row();
        choice_row(
            ui,
            ["Stretch", "All but Linear give the low values more of the colours"],
            &mut display.stretch,
            &Stretch::ALL,
        );
        choice_row(ui, ["Colours", "The colour map"], &mut display.colours, &ColourMap::ALL);
        ui.label("");
        ui.checkbox(&mut display.reversed, "Reversed")
            .on_hover_text("Swap the two ends of the colours");
    });
}

fn choice_row<T: Copy + PartialEq>(
    ui: &mut Ui,
    [label, about]: [&str; 2],
    value: &mut T,
    choices: &[(T, &str)],
) {
    ui.label(label);
    ui.horizontal(|ui| {
        for &(choice, name) in choices {
            ui.selectable_value(value, choice, name).on_hover_text(about);
        }
    });
    ui.end_row();
}
