//! DS9 regions: a box round the chosen pixels of each event.

use std::collections::BTreeMap;
use std::path::Path;

use super::marks_of;
use crate::rare::run::Run;
use crate::rare::tail::RarePixel;
use crate::{files, look};

const START: &str = "# Region file format: DS9 version 4.1\n# Provenance: ";

/// In image coordinates, which count from 1 and suit both the input and `logp.fits`.
pub fn text(run: &Run, pixels: &[RarePixel], provenance: &str) -> String {
    let (marked, mut bounds) = (marks_of(run), BTreeMap::new());
    for rare in pixels.iter().filter(|rare| rare.event.is_some() || !marked(rare).0.is_empty()) {
        let at = [rare.pixel.x, rare.pixel.y];
        // Marked places that are in no event come after the events.
        let ([low, high], _) =
            bounds.entry(rare.event.ok_or(rare.pixel)).or_insert(([at; 2], rare));
        (*low, *high) = ([0, 1].map(|i| low[i].min(at[i])), [0, 1].map(|i| high[i].max(at[i])));
    }
    // A semicolon ends a line, for some readers even in a comment.
    let mut text = format!("{START}{}\nimage\n", provenance.replace(';', "\\u003b"));
    for ([low, high], rare) in bounds.into_values() {
        let [x, y] = [0, 1].map(|i| (low[i] + high[i]) as f64 / 2.0 + 1.0);
        let [width, height] = [0, 1].map(|i| high[i] - low[i] + 1);
        let mut label = rare.event.map_or("marked".to_owned(), |event| (event + 1).to_string());
        if run.scan.map.extent.frames > 1 {
            let peak = rare.event.map_or(rare, |event| &run.tail.events[event].peak);
            label += &format!(", frame {}", peak.pixel.t);
        }
        label.extend(
            Some(marked(rare).note())
                .filter(|note| !note.is_empty())
                .map(|note| format!(": {note}")),
        );
        let (colour, label) = (look::family(rare.family.unwrap_or(0)), quoted(&label));
        text += &format!("box({x},{y},{width},{height},0) # color={colour} text={label}\n");
    }
    text
}

/// Whether a file is one of these, with no region added.
pub fn are_as_written(path: &Path) -> bool {
    let is_ours = |line: &str| line.starts_with("box(") && line.contains(",0) # color=#");
    files::start_of(path).starts_with(START)
        && std::fs::read_to_string(path).is_ok_and(|text| text.lines().skip(3).all(is_ours))
}

/// DS9 has three kinds of quotes, and no escapes.
fn quoted(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    match [['{', '}'], ['"', '"'], ['\'', '\'']].into_iter().find(|quotes| !text.contains(*quotes))
    {
        Some([open, close]) => format!("{open}{text}{close}"),
        None => format!("{{{}}}", text.replace('{', "(").replace('}', ")")),
    }
}
