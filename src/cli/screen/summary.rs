//! What a screening prints when it is done.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::labels::describe_import;
use crate::cli::terminal;
use crate::screen::{
    Class, Confusion, Frame, FrameId, Indexed, ModelChange, Outcome, Screening, Tally, Training,
};

/// More frames than this are left to `frames.csv`.
const MOST_NAMED: usize = 10;

pub fn print(outcome: &Outcome) -> anyhow::Result<()> {
    let mut lines = summary(&outcome.screening);
    lines.extend(
        outcome.change.iter().flat_map(|change| describe_change(change, &outcome.screening)),
    );
    lines.extend(describe_intake(outcome));
    lines.push(format!(
        "Wrote frames.csv, keep.txt, reject.txt and model.json in {}",
        outcome.screening.folder().display()
    ));
    lines.extend(outcome.warnings.iter().map(|warning| format!("Warning: {warning}")));
    terminal::print(&lines)
}

/// One line, for a round of a watch.
pub fn print_round(outcome: &Outcome) -> anyhow::Result<()> {
    let Tally { normal, anomalous, unreadable, .. } = outcome.screening.tally();
    let (Indexed { read, gone, .. }, now) = (&outcome.indexed, Timestamp::now().strftime("%F %T"));
    terminal::print(&[format!(
        "{now} UTC: {read} read, {gone} gone; now {normal} normal, {anomalous} anomalous, {unreadable} unreadable"
    )])
}

pub fn print_json(Outcome { screening, indexed, warnings, .. }: &Outcome) -> anyhow::Result<()> {
    let Tally { normal, anomalous, unreadable, duplicates, absent, labelled, kept, .. } =
        screening.tally();
    let mut reasons = BTreeMap::<_, usize>::new();
    for check in screening.frames().iter().filter_map(|frame| screening.cause(frame)) {
        *reasons.entry(check.key()).or_default() += 1;
    }
    let summary = serde_json::json!({
        "folder": screening.folder().to_string_lossy(),
        "method": screening.model().method().name(),
        "files": indexed,
        "frames": screening.frames().len(),
        "normal": normal,
        "anomalous": anomalous,
        "unreadable": unreadable,
        "reasons": reasons,
        "duplicates": duplicates,
        "absent": absent,
        "labelled": labelled,
        "kept": kept,
        "warnings": warnings,
    });
    terminal::print(&[summary.to_string()])
}

/// The files that were read, and the labels that were taken in.
pub fn describe_intake(outcome: &Outcome) -> Vec<String> {
    let Indexed { read, unchanged, gone, waiting, .. } = outcome.indexed;
    let waiting =
        if waiting > 0 { format!(", {waiting} still being written") } else { String::new() };
    let files = (outcome.indexed != Indexed::default())
        .then(|| format!("Files: {read} read, {unchanged} unchanged, {gone} gone{waiting}"));
    files
        .into_iter()
        .chain(outcome.indexed.passed_over_text())
        .chain(outcome.imported.iter().flat_map(describe_import))
        .collect()
}

fn summary(screening: &Screening) -> Vec<String> {
    let model = screening.model();
    let Tally { normal, anomalous, unreadable, duplicates, absent, confusion, .. } =
        screening.tally();
    let training = match model.trained_on {
        Training { normal: 0, anomalous: 0 } => "no labels".to_owned(),
        Training { normal, anomalous } => {
            format!("fitted on {normal} normal and {anomalous} anomalous frames")
        }
    };
    let mut lines = vec![format!(
        "Verdicts: {normal} normal, {anomalous} anomalous, {unreadable} unreadable; \
         duplicates: {duplicates}"
    )];
    if absent > 0 {
        lines.push(format!("Absent, and so on neither list: {absent} of those"));
    }
    let (method, threshold) = (model.method().name(), model.thresholds.score);
    lines.push(format!("Method: {method}, {training}, threshold {threshold}"));
    lines.extend(model.settings().map(|settings| format!("Settings: {settings}")));
    if confusion != Confusion::default() {
        let [caught, passed, false_alarms, missed] = confusion.counts();
        let f1 = confusion.f1().map(|f1| format!(", F1 {f1:.3}")).unwrap_or_default();
        lines.push(format!(
            "Against the labels, any that it was fitted on included: \
             TP {caught}, TN {passed}, FP {false_alarms}, FN {missed}{f1}"
        ));
    }
    lines
}

fn describe_change(change: &ModelChange, screening: &Screening) -> Vec<String> {
    let name = |ids: &[FrameId], say: &dyn Fn(&Frame) -> String| {
        let frames = ids.iter().take(MOST_NAMED).filter_map(|&id| screening.frame(id));
        let more = ids.len().checked_sub(MOST_NAMED).filter(|&more| more > 0);
        let named = frames.map(|frame| format!("  {}: {}", frame.file, say(frame)));
        named.chain(more.map(|more| format!("  … and {more} more"))).collect::<Vec<_>>()
    };
    let verdict = |frame: &Frame| screening.verdict(frame).name();
    let mut lines = change.settings.clone();
    if lines.is_empty() && screening.model().has_limits() {
        lines.push("No limit has moved".to_owned());
    }
    lines.push(change.summary());
    lines.extend(name(&change.rejudged, &|frame| format!("now {}", verdict(frame))));
    if !change.doubted.is_empty() {
        let count = change.doubted.len();
        lines.push(format!("Doubted labels, which still decide their frames' list: {count}"));
        lines.extend(name(&change.doubted, &|frame| {
            let label = frame.class().map_or("", Class::name);
            format!("labelled {label}, but judged {}", verdict(frame))
        }));
    }
    if screening.has_earlier_model() {
        lines.push("--undo-refit goes back to the model before this one".to_owned());
    }
    lines
}
