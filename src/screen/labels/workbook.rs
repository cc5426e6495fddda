//! The sheets of an `.xlsx` workbook, as the text that a CSV file of each would have.

use std::fs::File;
use std::path::Path;

use calamine::{Data, Reader, SheetType, SheetVisible, Xlsx};

use crate::error::AtPath;
use crate::{Error, Result, files};

/// Cells further right are not read.
const MOST_COLUMNS: usize = 200;
/// The format's own limit.
const MOST_ROWS: usize = 1 << 20;

pub struct Sheet {
    /// Empty for the one sheet that a CSV file is.
    pub name: String,
    pub text: String,
}

pub fn is_named(path: &Path) -> bool {
    files::extension(path) == "xlsx"
}

/// Those that are not hidden. Rows keep their numbers. Fails if it unpacks to more than `most_bytes`.
pub fn sheets_as_csv(path: &Path, most_bytes: u64) -> Result<Vec<Sheet>> {
    let damaged = |cause: &dyn ToString| {
        Error::file(
            path,
            format!(
                "this workbook can't be read ({}). Save it again, or as CSV.",
                cause.to_string()
            ),
        )
    };
    let too_large = || Error::file(path, "this workbook is too large. Save its labels as CSV.");
    let archive =
        zip::ZipArchive::new(File::open(path).at(path)?).map_err(|cause| damaged(&cause))?;
    if archive.decompressed_size().is_some_and(|bytes| bytes > most_bytes.into()) {
        return Err(too_large());
    }
    let mut workbook: Xlsx<_> = calamine::open_workbook(path).map_err(|cause| damaged(&cause))?;
    let shown = (workbook.sheets_metadata().iter())
        .filter(|it| it.typ == SheetType::WorkSheet && it.visible == SheetVisible::Visible);
    let names = Vec::from_iter(shown.map(|sheet| sheet.name.clone()));
    let (mut sheets, mut room) = (Vec::new(), most_bytes);
    for name in names {
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(|cause| damaged(&cause))?;
        let (mut text, mut row, mut column) = (String::new(), 0, 0);
        while let Some(cell) = cells.next_cell().map_err(|cause| damaged(&cause))? {
            let ((y, x), value) = (cell.get_position(), Data::from(cell.get_value().clone()));
            let (y, x) = (y as usize, x as usize);
            if x >= MOST_COLUMNS || y >= MOST_ROWS || value == Data::Empty {
                continue;
            }
            if y > row {
                text += &"\n".repeat(y - row);
                (row, column) = (y, 0);
            }
            text += &",".repeat(x.saturating_sub(column));
            text += &format!(
                "\"{}\"",
                value.to_string().replace('"', "\"\"").replace(['\r', '\n'], " ")
            );
            column = x;
            if text.len() as u64 > room {
                return Err(too_large());
            }
        }
        room -= text.len() as u64;
        sheets.push(Sheet { name: name.clone(), text });
    }
    Ok(sheets)
}
