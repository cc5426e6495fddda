//! The plot of the whole map: log p's distribution with the threshold, its timeline, or its pixels.

use eframe::egui::{Button, CursorIcon, DragValue, Ui};

use super::scatter;
use crate::app::explore::document::{
    Document, MapPlot, OpenRun, Results, TriageAction, ViewAction,
};
use crate::app::kit::{Emit, plot, theme, widgets};
use crate::plot::{Abscissa, Legend, charts};
use crate::rare::{Cut, ImageAt, Run, SearchView, TailSettings};

pub fn map_plot(
    ui: &mut Ui,
    document: &Document,
    out: &mut (impl Emit<ViewAction> + Emit<TriageAction>),
) {
    let (cube, view, open) = (&document.source().cube, &document.view, document.open.as_ref());
    let check = open.and_then(|open| open.checks.on_show());
    let score = open.map_or("log p", |open| open.results.run.scan.score_name());
    let histogram = format!("Pixels by {score}");
    let plots = [
        (
            MapPlot::Histogram,
            &*histogram,
            true,
            "Drag the threshold to choose how much counts as rare",
        ),
        (
            MapPlot::Scatter,
            "Scatter",
            check.is_none(),
            "log p against brightness, a map, row or time; or two measures of the events",
        ),
        (MapPlot::Scatter, "Ranks", check.is_some(), "Each pixel's rank in B against that in A"),
        (MapPlot::Timeline, "Over time", cube.extent().frames > 1, "The extremes of each frame"),
    ];
    let chosen = ui.horizontal(|ui| widgets::tabs(ui, view.map_plot, &plots)).inner;
    out.maybe(chosen.map(ViewAction::ShowMapPlot));
    let Some(OpenRun { results, .. }) = open else {
        let text = match view.map_plot {
            MapPlot::Histogram => "drag the threshold here to choose how much counts as rare",
            MapPlot::Timeline => "see here which frames hold the rarest pixels",
            MapPlot::Scatter => "see here whether the rare pixels are merely the bright ones",
        };
        return widgets::fill_with(ui, &format!("After a scan, {text}."));
    };
    match (view.map_plot, check) {
        (MapPlot::Histogram, _) => out.maybe(threshold(ui, results)),
        (MapPlot::Timeline, _) => out.maybe(timeline(ui, results, view.plane)),
        (MapPlot::Scatter, None) => scatter::of_pair(ui, document, results.shown(), out),
        (MapPlot::Scatter, Some(check)) => {
            widgets::note(ui, "Rank 1 is the rarest pixel. Click a point to go to it.");
            let Some(outcome) = check.outcome.get() else {
                return widgets::fill_with(ui, "Reading…");
            };
            let name = "Ranks in B against ranks in A";
            out.maybe(scatter::show(ui, name, &outcome.scatter, document));
        }
    }
}

fn threshold(ui: &mut Ui, results: &Results) -> Option<TriageAction> {
    let (run, threshold, settings) = (results.shown(), results.threshold(), results.work.tail);
    let typed = ui.horizontal(|ui| threshold_fields(ui, run, settings.cut, threshold)).inner;
    if !run.input.has_scanned_values() {
        let stored = run.excerpt.image_near(0).map_or("Another", |_| "A looser");
        widgets::note(ui, &format!("{stored} threshold needs the input."));
    }
    let panel = charts::histogram(&run.scan, threshold);
    let drawn = plot::show(ui, "Histogram of log p", &panel);
    drawn.cursor(ui, threshold.into());
    let (frame, at) = (drawn.response.rect, drawn.position([threshold.into(), 0.0]).x);
    let handle = (frame.x_range().clamp(at), frame.top() + 0.3 * frame.height());
    ui.painter().circle_filled(handle.into(), 5.0, theme::ACCENT);
    drawn.response.clone().on_hover_cursor(CursorIcon::ResizeHorizontal);
    let cut = typed.or(drawn.pointed_x().map(|log_p| cut_at(run, log_p as f32)))?;
    (cut != settings.cut).then_some(TriageAction::SetTail(TailSettings { cut, ..settings }))
}

fn threshold_fields(
    ui: &mut Ui,
    run @ Run { scan, .. }: &Run,
    cut: Cut,
    mut threshold: f32,
) -> Option<Cut> {
    let mut percent = if let Cut::Percent(percent) = cut {
        percent
    } else {
        run.tail.percent_below(&run.scan, threshold)
    };
    ui.spacing_mut().item_spacing.x = 5.0;
    let mut is_changed = |name: &str, about, field: DragValue| {
        let label = ui.label(name);
        ui.add(field.update_while_editing(false))
            .labelled_by(label.id)
            .on_hover_text(about)
            .changed()
    };
    let field = DragValue::new(&mut percent).range(0.0..=100.0).speed(0.005).max_decimals(3);
    let by_percent = is_changed(
        "Rarest",
        "The share of all pixels that count as rare, in each way of searching",
        field.suffix(" %"),
    );
    // A forest's scores all lie between −1 and 0.
    let is_narrow = scan.map.quantile(1.0) - scan.map.quantile(0.0) < 1.0;
    let (step, decimals) = if is_narrow { (0.001, 3) } else { (0.1, 1) };
    let field = DragValue::new(&mut threshold).speed(step).fixed_decimals(decimals);
    let name = format!("below {}", scan.score_name());
    let by_value = is_changed(&name, "The threshold: pixels below it are rare", field);
    let auto = Button::selectable(cut == Cut::Chance, "Auto").frame_when_inactive(true);
    let auto =
        ui.add(auto).on_hover_text("List the events beyond chance, and at least the 20 best");
    (by_percent.then_some(Cut::Percent(percent)))
        .or((by_value && threshold.is_finite()).then(|| cut_at(run, threshold)))
        .or(auto.clicked().then_some(Cut::Chance))
}

/// The other views know no log p, and follow it as a share.
fn cut_at(run: &Run, log_p: f32) -> Cut {
    match run.scan.settings.views[..] {
        [SearchView::Pixel] => Cut::Below(log_p),
        _ => Cut::Percent(run.tail.percent_below(&run.scan, log_p)),
    }
}

fn timeline(ui: &mut Ui, results: &Results, plane: ImageAt) -> Option<ViewAction> {
    let Run { cube, scan, .. } = &results.run;
    let Ok(panel) = charts::timeline(cube, scan, results.threshold(), Some(plane.t)) else {
        widgets::fill_with(
            ui,
            "A scan of spectra or windows shows here which frames hold the rarest pixels.",
        );
        return None;
    };
    plot::legend(ui, &panel, &[Legend::Inside], |_| {});
    let (drawn, time) = (plot::show(ui, "log p against time", &panel), Abscissa::of_time(cube));
    drawn.cursor(ui, time.x_of(plane.t));
    Some(ViewAction::SetPlane(ImageAt { t: time.nearest(drawn.pointed_x()?), ..plane }))
}
