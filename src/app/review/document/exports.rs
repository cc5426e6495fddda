//! What the Review view writes outside its folder. The user has agreed to replace what is there, and
//! each function says what it did.

use std::path::Path;

use super::action::Export;
use super::ledger::Import;
use crate::figure::{Figure, FigureSettings};
use crate::look::counted;
use crate::screen::{Curation, Filter, Report, Screening, Selection};
use crate::{Result, files};

pub fn table(
    screening: &Screening,
    what: Export,
    import: Option<&Import>,
    to: &Path,
) -> Result<String> {
    let mut note = String::new();
    let written = match what {
        Export::Labels => {
            let exported = screening.export_labels(to, true)?;
            note.extend(exported.note().map(|more| format!(". {more}")));
            counted(exported.count, "label")
        }
        Export::Rejects => counted(screening.export_rejects(to)?, "path"),
        Export::Disagreements => {
            let imported = import.map(|import| import.imported.clone()).unwrap_or_default();
            screening.export_disagreements(&imported, to)?;
            counted(imported.disagreements.len(), "disagreement")
        }
    };
    Ok(format!("Wrote {written} to {}{note}", to.display()))
}

pub fn selection(screening: &Screening, curation: &Curation, to: &Path) -> Result<String> {
    let selection = Selection::of(screening, curation)?;
    selection.write(screening, to, true)?;
    let paths = Vec::from_iter(selection.outputs(to).iter().map(|path| path.display().to_string()));
    Ok(format!("Wrote {} to {}", counted(selection.count(), "frame"), paths.join(", ")))
}

pub fn report(screening: &Screening, filter: &Filter, to: &Path) -> Result<String> {
    let report = Report::of(screening, filter)?;
    match files::extension(to).as_str() {
        "csv" => report.write_table(screening, None, to, true)?,
        _ => Figure::of_report(screening, &report, &FigureSettings::default()).write(to, true)?,
    }
    Ok(format!("Wrote {}. {}", to.display(), report.describe(&report.lanes[0])))
}
