//! The status line, which describes the pixel under the pointer or else the latest pin.

use crate::Result;
use crate::app::explore::document::{Drawing, Observation, OpenRun, ScanForm, View};
use crate::app::kit::{advice, widgets};
use crate::data::Pixel;
use crate::plot::Plot;
use crate::plot::maps::Sheet;
use crate::rare::LogPMap;

pub fn status(
    Observation { scene, image, .. }: &Observation,
    view: &View,
    form: &ScanForm,
    hovered: Option<Pixel>,
    open: Option<&OpenRun>,
) -> String {
    if form.is_picking {
        return "Drag across a line in the spectrum to scan only that.".to_owned();
    } else if let Some(drawing) = view.drawing {
        let what = match drawing {
            Drawing::QuietSun => "a rectangle over the quiet Sun",
            Drawing::Region => "a rectangle over the region",
            Drawing::Path => "along the path",
        };
        return format!("Drag {what} on either map.");
    }
    let Some(pixel @ Pixel { t, y, x }) = hovered.or(view.last_pin()) else {
        return "Point at a map to see a spectrum, and click to pin it. Press ? for the keys."
            .to_owned();
    };
    let (cube, mut facts) = (&scene.source.cube, vec![format!("x {x}, y {y}")]);
    facts.extend((cube.extent().frames > 1).then(|| format!("frame {t}")));
    facts.extend(cube.sky.iter().map(|sky| widgets::minus(sky.grid.system.text(sky.place(pixel)))));
    facts.extend(cube.utc(pixel).map(|utc| utc.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()));
    let image = image.picture().filter(|image| {
        scene.source.has_input() || image.at == view.plane || cube.extent().is_stare()
    });
    let value = image.and_then(|image| image.raster.value_at(Sheet::of(cube).spot(pixel)));
    facts.extend(value.map(|value| format!("value {}", widgets::number(value.into()))));
    if !Plot::Spectrum.can_read(&scene.source, pixel) {
        facts.push("its values need the input".to_owned());
    }
    if let Some(open) = open {
        facts.extend(scores(open, pixel).unwrap_or_else(|error| vec![advice::error_text(&error)]));
    }
    facts.join("   ·   ")
}

fn scores(OpenRun { results, checks, .. }: &OpenRun, pixel: Pixel) -> Result<Vec<String>> {
    let scan = &results.run.scan;
    let (log_p, mut facts) = (scan.map.at(pixel)?, Vec::new());
    if log_p.is_nan() {
        facts.push("not scored: on the border, or lacking a value".to_owned());
    } else {
        // Rounded down, so that no pixel is said to be rarer than all.
        let percent = (scan.map.rarer_than(log_p) * 1e5).floor() / 1e3;
        let decimals = if percent >= 99.9 { 3 } else { usize::from(percent >= 90.0) };
        facts.push(format!("{} {}", scan.score_name(), widgets::log_p(log_p)));
        facts.push(format!("rarer than {percent:.decimals$} %"));
    }
    if let Some(other) = checks.on_show().map(|check| &check.other.run.scan.map) {
        let rank = |map: &LogPMap, log_p: f32| match log_p.is_nan() {
            true => "none".to_owned(),
            false => (map.count_below(log_p) + 1).to_string(),
        };
        facts.push(format!(
            "rank {} in A, {} in B",
            rank(&scan.map, log_p),
            rank(other, other.at(pixel)?)
        ));
    }
    facts.extend(results.rare_pixel(pixel).map(|rare| match rare.event.zip(rare.family) {
        Some((event, family)) => format!("event {}, family {}", event + 1, family + 1),
        None => "a cosmic-ray spike".to_owned(),
    }));
    Ok(facts)
}
