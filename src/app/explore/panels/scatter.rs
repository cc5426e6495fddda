//! Scatter plots, whose points can be clicked, and the menus that choose what they are of.

use eframe::egui::{CursorIcon, RichText, Ui};

use crate::app::explore::document::{Document, TriageAction, ViewAction};
use crate::app::kit::plot::{self, Drawn};
use crate::app::kit::{Emit, advice, theme, widgets};
use crate::data::Pixel;
use crate::plot::{Against, Pair, Scatter, Scene, maps};
use crate::rare::{Quantity, Run};

/// The pointer takes a point this near.
const REACH_POINTS: f32 = 12.0;

pub fn of_pair(
    ui: &mut Ui,
    document: &Document,
    run: &Run,
    out: &mut (impl Emit<ViewAction> + Emit<TriageAction>),
) {
    let Document { observation, view, .. } = document;
    let chosen = ui.horizontal(|ui| menus(ui, &view.pair, &observation.scene, run)).inner;
    out.maybe(chosen.map(ViewAction::SetPair));
    let scatter = match observation.scatter(&view.pair) {
        Some(Ok(scatter)) => scatter,
        Some(Err(error)) => return widgets::fill_with(ui, &advice::error_text(error)),
        None => return widgets::fill_with(ui, "Reading…"),
    };
    if let Some(verdict) = &scatter.verdict {
        let text = match verdict.is_warning {
            true => RichText::new(format!("{} Try judging by shape only.", verdict.text))
                .color(ui.visuals().warn_fg_color),
            false => RichText::new(&verdict.text),
        };
        ui.label(text.small()).on_hover_text(&verdict.correlation);
    }
    out.maybe(show(ui, "Scatter plot", scatter, document));
}

fn menus(ui: &mut Ui, pair: &Pair, Scene { source, at, .. }: &Scene, run: &Run) -> Option<Pair> {
    ui.spacing_mut().item_spacing.x = 5.0;
    let quantities = Quantity::known_of(&run.tail.events);
    let of_events = |make: &dyn Fn(Quantity) -> Pair| {
        let row = |it: &Quantity| (make(*it), it.title().to_owned(), widgets::about(it));
        Vec::from_iter(quantities.iter().map(row))
    };
    let (pixels, across) = match pair {
        Pair::Pixels(_) => (pair.clone(), Quantity::Pixels),
        Pair::Events { x, .. } => (Pair::default(), *x),
    };
    let mut upwards =
        vec![(pixels, run.scan.score_name().to_owned(), "A point for each pixel".to_owned())];
    upwards.extend(of_events(&|y| Pair::Events { x: across, y }));
    let first = widgets::choice(
        ui,
        ["Upwards", "Of each pixel, or a measure of each event"],
        pair,
        upwards,
    );
    ui.weak("against");
    let applies = |against: &Against| match against {
        Against::Map(name) => {
            source.has_input() && maps::image(Some(name), source, at.channel).is_ok()
        }
        Against::Time => run.scan.map.extent.frames > 1,
        Against::Column => run.scan.map.extent.width > 1,
        Against::Brightness | Against::Row => true,
    };
    let of_pixels = Against::all().filter(applies).map(|against| {
        let name = widgets::sentence(&against.name().replace('-', " "));
        (
            Pair::Pixels(against),
            name,
            "A trend, or a pile in one place, may be a systematic".to_owned(),
        )
    });
    let choices = match *pair {
        Pair::Pixels(_) => of_pixels.collect(),
        Pair::Events { y, .. } => of_events(&|x| Pair::Events { x, y }),
    };
    widgets::choice(ui, ["Across", "What it is plotted against"], pair, choices).or(first)
}

/// Rings the pins and the pixel under the pointer, and returns a visit to one that is clicked.
pub fn show(
    ui: &mut Ui,
    name: &str,
    scatter: &Scatter,
    document: &Document,
) -> Option<TriageAction> {
    let (drawn, map) =
        (plot::show(ui, name, &scatter.panel), &document.source().run.as_ref()?.scan.map);
    let pointed = pointed(ui, &drawn, scatter);
    let pins = document.view.pins.iter().map(|pin| (pin.pixel, theme::pin(pin.slot)));
    let cursor =
        pointed.or(document.hovered).map(|pixel| (pixel, ui.visuals().strong_text_color()));
    for (pixel, colour) in pins.chain(cursor) {
        if let Some(&(_, point)) = scatter.points.iter().find(|it| it.0 == map.on_grid(pixel)) {
            ui.painter_at(drawn.response.rect).circle_stroke(
                drawn.position(point),
                5.5,
                (1.8, colour),
            );
        }
    }
    pointed.filter(|_| drawn.response.clicked()).map(TriageAction::Visit)
}

/// The pixel whose point is under the pointer.
pub fn pointed(ui: &Ui, drawn: &Drawn, scatter: &Scatter) -> Option<Pixel> {
    let pointer = drawn.response.hover_pos()?;
    let distances =
        scatter.points.iter().map(|&(pixel, at)| (drawn.position(at).distance(pointer), pixel));
    let (_, pixel) =
        distances.filter(|it| it.0 < REACH_POINTS).min_by(|a, b| a.0.total_cmp(&b.0))?;
    ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
    Some(pixel)
}
