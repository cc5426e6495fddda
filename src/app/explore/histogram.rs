//! The distribution of log p, with the threshold that cuts off the rare tail.

use eframe::egui::{CursorIcon, DragValue, Stroke, Ui, vec2};
use egui_plot::{AxisHints, Bar, BarChart, GridMark, VLine};

use super::{Action, Explore};
use crate::app::command::Commands;
use crate::app::{theme, widgets};
use crate::rare::{Cut, LogPMap, TailSettings};

const BINS: usize = 60;
/// Bars rise from here, in decades, so that one pixel makes a visible bar.
const FLOOR: f64 = -0.3;

impl Explore {
    pub(super) fn histogram(&self, ui: &mut Ui, commands: &mut Commands) {
        let ready = self
            .results
            .as_ref()
            .and_then(|results| Some((results, results.levels.as_ref()?, self.threshold()?)));
        let Some((results, levels, threshold)) = ready else {
            let text = "After a scan, drag the threshold here to choose how much counts as rare.";
            return widgets::placeholder(ui, ui.available_rect_before_wrap(), text);
        };
        let (map, cut) = (&results.scan.map, self.work.tail.cut);
        let percent = match cut {
            Cut::Percent(percent) => percent,
            Cut::Below(_) => {
                let spikes = results.tail().map_or(0, |tail| tail.spike_count());
                100.0 * map.count_below(threshold).saturating_sub(spikes) as f64
                    / map.scored() as f64
            }
        };
        let name = results.scan.score_name();
        let typed =
            ui.horizontal(|ui| threshold_fields(ui, name, percent, threshold, levels)).inner;
        if !self.input.has_scanned_values() {
            let stored = results.run.excerpt.image_near(0).map_or("Another", |_| "A looser");
            widgets::note(ui, &format!("{stored} threshold needs the input."));
        }
        let dragged = plot(ui, map, levels, threshold);
        let changed = typed.or(dragged).filter(|&new| new != cut);
        commands.extend(
            changed.map(|cut| Action::SetTail(TailSettings { cut, ..self.work.tail }).into()),
        );
    }
}

fn threshold_fields(
    ui: &mut Ui,
    score_name: &str,
    mut percent: f64,
    mut threshold: f32,
    levels: &[f32],
) -> Option<Cut> {
    ui.spacing_mut().item_spacing.x = 5.0;
    let label = ui.label("Rarest");
    let field =
        DragValue::new(&mut percent).range(0.0..=100.0).speed(0.005).max_decimals(3).suffix(" %");
    let by_percent = ui
        .add(field.update_while_editing(false))
        .labelled_by(label.id)
        .on_hover_text("The share of all pixels that count as rare")
        .changed();
    let label = ui.label(format!("below {score_name}"));
    // A forest's scores all lie between −1 and 0.
    let (step, decimals) =
        if levels[levels.len() - 1] - levels[0] < 1.0 { (0.001, 3) } else { (0.1, 1) };
    let field = DragValue::new(&mut threshold).speed(step).fixed_decimals(decimals);
    let by_value = ui
        .add(field.update_while_editing(false))
        .labelled_by(label.id)
        .on_hover_text("The threshold: pixels below it are rare")
        .changed();
    (by_percent.then_some(Cut::Percent(percent)))
        .or((by_value && threshold.is_finite()).then_some(Cut::Below(threshold)))
}

/// Returns the cut under the pointer while the button is down.
fn plot(ui: &mut Ui, map: &LogPMap, levels: &[f32], threshold: f32) -> Option<Cut> {
    // A few extreme pixels would squeeze the rest into one bar, so the first bar takes them all.
    let (rare, middle, high) =
        (levels[levels.len() / 1000], levels[levels.len() / 2], map.quantile(1.0));
    let low = f64::from((rare - 1.5 * (middle - rare)).max(map.quantile(0.0)));
    let width = ((f64::from(high) - low) / BINS as f64).max(1e-3);
    let below = |bin: usize| match bin {
        0 => 0,
        BINS => map.scored(),
        _ => map.count_below((low + bin as f64 * width) as f32),
    };
    let common = ui.visuals().weak_text_color().gamma_multiply(0.7);
    let bars = (0..BINS).filter(|&bin| below(bin + 1) > below(bin)).map(|bin| {
        let (centre, count) = (low + (bin as f64 + 0.5) * width, below(bin + 1) - below(bin));
        let fill = if centre < threshold.into() { theme::CONTOUR } else { common };
        Bar::new(centre, (count as f64).log10() - FLOOR)
            .base_offset(FLOOR)
            .width(width)
            .fill(fill)
            .stroke(Stroke::NONE)
    });
    let decades = widgets::axis(ui, AxisHints::new_y()).min_thickness(28.0).formatter(|mark, _| {
        let powers = ["1", "10", "10²", "10³", "10⁴", "10⁵", "10⁶", "10⁷", "10⁸", "10⁹"];
        powers[mark.value as usize].to_owned()
    });
    let span = (low - width, low + (BINS + 1) as f64 * width);
    let shown = widgets::still_plot("histogram")
        .custom_x_axes(vec![widgets::axis(ui, AxisHints::new_x())])
        .custom_y_axes(vec![decades])
        .y_grid_spacer(|input| {
            let powers = (0..10).map(f64::from).filter(|&power| power < input.bounds.1);
            powers.map(|value| GridMark { value, step_size: 1.0 }).collect()
        })
        .set_margin_fraction(vec2(0.0, 0.0))
        .include_x(span.0)
        .include_x(span.1)
        .include_y((map.scored() as f64).log10())
        .show(ui, |plot| {
            plot.bar_chart(BarChart::new("", bars.collect()).allow_hover(false));
            plot.vline(
                VLine::new("", f64::from(threshold).clamp(span.0, span.1))
                    .color(theme::ACCENT)
                    .width(2.0),
            );
        });
    let frame = shown.transform.frame();
    let handle = frame.x_range().clamp(shown.transform.position_from_point_x(threshold.into()));
    ui.painter().circle_filled(
        (handle, frame.top() + 0.3 * frame.height()).into(),
        5.0,
        theme::ACCENT,
    );
    let response = shown
        .response
        .accessible_name("Histogram of log p")
        .on_hover_cursor(CursorIcon::ResizeHorizontal);
    let pointed = shown.transform.value_from_position(response.interact_pointer_pos()?).x;
    Some(Cut::Below(pointed.clamp(span.0, span.1) as f32))
}
