//! Tables of labels, read as people and spreadsheets save them.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use csv::StringRecord;
use jiff::Timestamp;

use super::workbook::{self, Sheet};
use crate::error::AtPath;
use crate::screen::catalogue::{Class, is_kind};
use crate::{Error, Remedy, Result, files};

const MAX_FILE_BYTES: u64 = 256 << 20;
/// No system has longer paths.
const MAX_NAME_BYTES: usize = 4096;
/// A title and notes may stand above the header, but no more rows than this.
const HEADER_WITHIN_ROWS: usize = 50;
const SEPARATORS: [u8; 4] = *b",;\t|";
const COLUMNS: [&str; 6] = ["file", "label", "kind", "labelled_by", "labelled_at", "fingerprint"];
/// Other names for the first two, without their separators.
const FILE_COLUMNS: [&str; 12] = [
    "filepath",
    "path",
    "imagepath",
    "imgpath",
    "filename",
    "imagefile",
    "imagename",
    "image",
    "img",
    "imageid",
    "frame",
    "name",
];
const LABEL_COLUMNS: [&str; 2] = ["category", "target"];
/// Keeps a spreadsheet from taking a hash such as `12e4…` for a number.
const FINGERPRINT_PREFIX: &str = "px";

/// One frame's label, away from any screening folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    pub file: String,
    pub class: Class,
    pub kind: String,
    pub who: Option<String>,
    pub time: Option<Timestamp>,
    pub fingerprint: Option<u64>,
}

/// The rows that have a label. `one_means` is the class of 1, TRUE and yes.
pub fn read(path: &Path, one_means: Option<Class>) -> Result<Vec<Row>> {
    let file = path.metadata().at(path)?;
    if !file.is_file() || file.len() > MAX_FILE_BYTES {
        return Err(Error::file(path, "labels must be a CSV or .xlsx file of at most 256 MiB."));
    }
    rows_in(&sheets_of(path)?, one_means).map_err(|error| error.in_file(path))
}

fn sheets_of(path: &Path) -> Result<Vec<Sheet>> {
    if workbook::is_named(path) {
        return workbook::sheets_as_csv(path, MAX_FILE_BYTES);
    }
    let bytes = std::fs::read(path).at(path)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        return Err(Error::file(path, "this is not UTF-8 text. Save it as \"CSV UTF-8\"."));
    }
    Ok(vec![Sheet { name: String::new(), text: text.into_owned() }])
}

/// As [`read`], for a table that Sunsift wrote, which may have no rows.
pub fn read_export(path: &Path) -> Result<Vec<Row>> {
    let header_bytes = COLUMNS.join(",").len() + "\r\n".len();
    if path.metadata().at(path)?.len() <= header_bytes as u64 {
        Ok(Vec::new())
    } else {
        read(path, None)
    }
}

/// The header, the separator that it shows, and the rows below it.
fn find_header(text: &str) -> Option<(Header, u8, impl Iterator<Item = StringRecord>)> {
    SEPARATORS.into_iter().find_map(|separator| {
        let mut records = files::csv_records(text, separator);
        let header = records.by_ref().take(HEADER_WITHIN_ROWS).find_map(|row| Header::of(&row))?;
        Some((header, separator, records))
    })
}

/// Who made a table of labels.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Sunsift,
    User,
}

/// `None` unless the file starts as a table of labels does.
pub fn author(path: &Path) -> Option<Author> {
    if workbook::is_named(path) {
        return path.is_file().then_some(Author::User);
    }
    let mut start = Vec::new();
    path.is_file().then(|| File::open(path))?.ok()?.take(1 << 16).read_to_end(&mut start).ok()?;
    let (header, ..) = find_header(&encoding_rs::UTF_8.decode(&start).0)?;
    let is_export = header.width == COLUMNS.len() && !header.places.contains(&None);
    Some(if is_export { Author::Sunsift } else { Author::User })
}

/// Of every sheet that has a header.
fn rows_in(sheets: &[Sheet], one_means: Option<Class>) -> Result<Vec<Row>> {
    let (mut rows, mut has_header) = (Vec::new(), false);
    for Sheet { name, text } in sheets {
        let Some((header, separator, records)) = find_header(text) else { continue };
        has_header = true;
        let one_means = one_means.or(header.one_means);
        let sheet = if name.is_empty() { String::new() } else { format!("sheet \"{name}\", ") };
        for record in records {
            let at_line = |cause: String| {
                Error::invalid(format!("{sheet}line {}: {cause}", line_of(&record, text)))
            };
            let label = header.fields(&record)[1];
            if truth(label).is_some() && one_means.is_none() {
                let cause = format!("\"{label}\" could mean normal or anomalous.");
                return Err(at_line(cause).with(Remedy::SayWhatOneMeans));
            }
            rows.extend(header.row(&record, separator, one_means).map_err(at_line)?);
        }
    }
    if !has_header {
        return Err(Error::invalid(
            "no header row names the columns file and label. Add the line `file,label` at the top.",
        ));
    }
    if rows.is_empty() {
        return Err(Error::invalid("no row has a label. Fill in normal, anomalous or unsure."));
    }
    Ok(rows)
}

/// A record's position is before any line ends that lead up to it.
fn line_of(record: &StringRecord, text: &str) -> usize {
    let start = record.position().map_or(0, |position| position.byte() as usize);
    let rest = text.get(start..).unwrap_or_default().trim_start_matches(['\r', '\n']);
    let before = &text[..text.len() - rest.len()];
    1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
}

fn truth(word: &str) -> Option<bool> {
    match word.to_lowercase().as_str() {
        "1" | "1.0" | "1,0" | "true" | "yes" | "y" => Some(true),
        "0" | "0.0" | "0,0" | "false" | "no" | "n" => Some(false),
        _ => None,
    }
}

/// Where each of [`COLUMNS`] is.
#[derive(PartialEq)]
struct Header {
    places: [Option<usize>; COLUMNS.len()],
    width: usize,
    /// A column that occurs twice.
    doubled: Option<&'static str>,
    /// The class that the labels' column is named for, as `is_anomalous` is.
    one_means: Option<Class>,
    /// Beside such a column, the others that are named for a class or a kind, and their classes.
    rivals: Vec<(usize, Class)>,
}

/// The class or kind that a column's name may ask about.
fn subject(column: &str) -> &str {
    column.trim_start_matches("is_").trim_end_matches('?')
}

impl Header {
    fn of(record: &StringRecord) -> Option<Self> {
        let names: Vec<String> =
            record.iter().map(|name| tidy(name).to_lowercase().replace([' ', '-'], "_")).collect();
        let place = |column: &str| {
            names.iter().position(|name| name.replace('_', "") == column.replace('_', ""))
        };
        let class_of =
            |name: &str| Class::from_word(subject(name)).filter(|&it| it != Class::Unsure);
        let mut places = COLUMNS.map(place);
        places[0] = places[0].or_else(|| FILE_COLUMNS.into_iter().find_map(place));
        let flag = |of_kind: bool| {
            names.iter().position(|it| class_of(it).is_some() && is_kind(subject(it)) == of_kind)
        };
        // A frame without cloud may be bad all the same, so that column is among the last resorts.
        places[1] = places[1]
            .or(place("class"))
            .or(flag(false))
            .or_else(|| LABEL_COLUMNS.into_iter().find_map(place))
            .or(flag(true))
            .or(places[2]);
        let one_means = places[1].and_then(|place| class_of(&names[place]));
        let rival = |at: usize| {
            let word = subject(&names[at]);
            Some((at, Class::from_word(word).or(is_kind(word).then_some(Class::Anomalous))?))
        };
        let others = (0..names.len()).filter(|&at| one_means.is_some() && Some(at) != places[1]);
        let rivals = others.filter_map(rival).collect();
        let doubled = COLUMNS
            .into_iter()
            .find(|column| names.iter().filter(|name| name == column).count() > 1);
        (places[0].is_some() && places[1].is_some()).then_some(Self {
            places,
            width: names.len(),
            doubled,
            one_means,
            rivals,
        })
    }

    fn fields<'a>(&self, record: &'a StringRecord) -> [&'a str; COLUMNS.len()] {
        self.places.map(|place| place.and_then(|place| record.get(place)).map_or("", tidy))
    }

    /// `None` for a row with no label, and for the header again.
    fn row(
        &self,
        record: &StringRecord,
        separator: u8,
        one_means: Option<Class>,
    ) -> Result<Option<Row>, String> {
        let [file, label, kind, who, time, fingerprint] = self.fields(record);
        let separator = char::from(separator);
        if let Some(column) = self.doubled {
            return Err(format!("the header has two columns named {column}. Rename one."));
        }
        let swallows_labels = |field: &str| {
            field.lines().skip(1).any(|line| {
                line.split(separator).skip(1).any(|word| Class::from_word(word).is_some())
            })
        };
        if record.iter().any(swallows_labels) {
            return Err(
                "a quotation mark is not closed, and takes in the rows after it. Close it."
                    .to_owned(),
            );
        }
        if record.iter().skip(self.width).any(|field| !field.trim().is_empty()) {
            return Err(format!(
                "there are more fields than in the header. Quote any text that holds '{separator}'."
            ));
        }
        let flagged = truth(label).zip(one_means).map(|(is_one, class)| {
            match is_one == (class == Class::Normal) {
                true => Class::Normal,
                false => Class::Anomalous,
            }
        });
        let of_kind = is_kind(label).then_some(Class::Anomalous);
        let class = flagged.or(Class::from_word(label)).or(of_kind);
        let is_ticked = |at: usize| record.get(at).map(tidy).and_then(truth) == Some(true);
        if self.rivals.iter().any(|&(at, theirs)| is_ticked(at) && Some(theirs) != class) {
            return Err(
                "the label is spread over several columns. Put it in one, named label.".to_owned()
            );
        }
        if label.is_empty() {
            let mut words = file.split(SEPARATORS.map(char::from)).skip(1);
            if words.any(|word| Class::from_word(word).is_some()) {
                return Err(format!(
                    "the fields are not separated by '{separator}', as the header's are."
                ));
            }
            return Ok(None);
        }
        let is_header = || Self::of(record).as_ref() == Some(self);
        if class.is_none_or(|_| self.one_means.is_some()) && is_header() {
            return Ok(None);
        }
        let Some(class) = class else {
            return Err(format!("\"{label}\" is not a label. Write normal, anomalous or unsure."));
        };
        if file.is_empty() {
            return Err(
                "there is a label but no file. Name the file, or delete the row.".to_owned()
            );
        }
        if file.len() > MAX_NAME_BYTES {
            return Err("the file's name is longer than any path.".to_owned());
        }
        Ok(Some(Row {
            file: file.to_owned(),
            class,
            kind: match kind {
                _ if self.places[1] == self.places[2] || kind.is_empty() => {
                    of_kind.map(|_| label.to_lowercase()).unwrap_or_default()
                }
                kind => kind.to_owned(),
            },
            who: Some(who.to_owned()).filter(|who| !who.is_empty()),
            time: time.parse().ok(),
            fingerprint: fingerprint
                .strip_prefix(FINGERPRINT_PREFIX)
                .and_then(|hex| u64::from_str_radix(hex, 16).ok()),
        }))
    }
}

/// A field without its padding, the quotes that padding hid from the parser, or the apostrophe that
/// kept a spreadsheet from taking it for a formula.
fn tidy(field: &str) -> &str {
    let text = field.trim();
    let padded_quotes = text
        .strip_prefix('"')
        .and_then(|text| text.strip_suffix('"'))
        .filter(|_| field.starts_with(' '));
    let text = padded_quotes.unwrap_or(text);
    text.strip_prefix('\'').filter(|rest| files::spreadsheet_text(rest) == text).unwrap_or(text)
}

pub fn write(path: &Path, rows: &[Row]) -> Result<()> {
    let fields = |row: &Row| {
        [
            row.file.clone(),
            row.class.name().to_owned(),
            row.kind.clone(),
            row.who.clone().unwrap_or_default(),
            row.time.map(|time| time.to_string()).unwrap_or_default(),
            row.fingerprint
                .map(|hash| format!("{FINGERPRINT_PREFIX}{hash:016x}"))
                .unwrap_or_default(),
        ]
    };
    write_csv(path, COLUMNS, rows.iter().map(fields))
}

/// Writes a table whose every field a spreadsheet shows as it stands, and a number as a number.
pub fn write_csv(
    path: &Path,
    header: impl IntoIterator<Item: AsRef<[u8]>>,
    rows: impl Iterator<Item: AsRef<[String]>>,
) -> Result<()> {
    if workbook::is_named(path) {
        return Err(Error::file(path, "tables are written as CSV. End the name in .csv."));
    }
    files::replace(path, |partial| {
        let mut table = csv::Writer::from_path(partial).at(path)?;
        table.write_record(header).at(path)?;
        for row in rows {
            let is_number =
                |field: &str| field.starts_with('-') && field.parse().is_ok_and(f64::is_finite);
            let fields = row.as_ref().iter().map(|field| {
                if is_number(field) { field.into() } else { files::spreadsheet_text(field) }
            });
            table.write_record(fields.map(Cow::into_owned)).at(path)?;
        }
        table.flush().at(path)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn sheet(name: &str, text: &str) -> Sheet {
        Sheet { name: name.to_owned(), text: text.to_owned() }
    }

    fn parse(text: &str) -> Result<Vec<Row>> {
        rows_in(&[sheet("", text)], None)
    }

    #[test]
    fn every_sheet_with_a_header_is_read() {
        let mut sheets = vec![
            sheet("Notes", "Read on"),
            sheet("January", "file,label\na.jpg,good"),
            sheet("Blank", "file,label"),
            sheet("February", "is_bad,image\n1,b.jpg"),
        ];
        let whole = parse("file,label\na.jpg,good\nb.jpg,bad").unwrap();
        assert_eq!(rows_in(&sheets, None).unwrap(), whole);
        sheets.push(sheet("March", "file,label\nc.jpg,nromal"));
        let message = rows_in(&sheets, None).unwrap_err().to_string();
        assert!(message.contains("sheet \"March\", line 2"), "{message}");
    }

    #[test]
    fn tables_as_people_save_them_read_like_a_clean_one() {
        let clean = parse("file,label,kind\na b.jpg,normal,\nc.jpg,anomalous,cloud\n").unwrap();
        assert_eq!(
            clean.iter().map(|row| row.class).collect::<Vec<_>>(),
            [Class::Normal, Class::Anomalous]
        );
        for text in [
            "\u{feff}File;Label;Kind\r\na b.jpg;Normal;\r\n;;\r\nc.jpg;ANOMALOUS;cloud\r\n",
            "My labels, March\n\nkind\tlabel\tfile name\tnote\n\tgood\ta b.jpg\ncloud\tbad\tc.jpg\tthick\n",
            "sep=,\n,file, label, kind\n1, \"a b.jpg\", normal\n,file, label, kind\n2,d.jpg,\n3,c.jpg ,anomalous,cloud,,",
            "FilePath,label\na b.jpg,normal\nc.jpg,Cloud\n",
            "Image Name,kind\na b.jpg,clear\nc.jpg,cloud\n",
            "image,is_anomalous,kind\na b.jpg,0,\nimage,is_anomalous,kind\nc.jpg,1.0,cloud\n",
            "image,Good?,kind\na b.jpg,TRUE,\nc.jpg,no,cloud\n",
            "file,cloudy,category,kind\na b.jpg,0,good,\nc.jpg,0,bad,cloud\n",
            "file,normal,anomalous,kind\na b.jpg,1,0,\nc.jpg,0,1,cloud\n",
        ] {
            assert_eq!(parse(text).unwrap(), clean, "{text}");
        }
    }

    #[test]
    fn doubtful_tables_are_refused_with_the_cause() {
        let too_long = format!("file,label\n{}b.jpg,bad\n", "a/".repeat(3000));
        for (text, cause) in [
            ("a.jpg,normal\n", "no header row"),
            ("file,label\n", "no row has a label"),
            ("file,label\na.jpg,normal\nb.jpg,1\n", "line 3: \"1\" could mean normal or anomalous"),
            ("file,label\r\na.jpg,nromal\r\n", "line 2: \"nromal\" is not a label"),
            ("file,label\r\n\r\n\r\na.jpg,nromal\r\n", "line 4"),
            ("file,label\ra.jpg,good\rb.jpg,nromal", "line 3"),
            ("file,label\n,normal\n", "no file"),
            ("file,label,label\na.jpg,normal,bad\n", "two columns named label"),
            ("file,label\na.jpg,normal\nb.jpg;normal\n", "not separated by ','"),
            ("file,label,kind\na.jpg,bad,thin, high\n", "more fields"),
            ("file,label,kind\na.jpg,bad,\"thin\nb.jpg,normal,\n", "not closed"),
            ("file,normal,anomalous\na.jpg,1,\nb.jpg,,1\n", "line 3: the label is spread"),
            ("file,cloud,blur\na.jpg,0,0\nb.jpg,0,1\n", "line 3: the label is spread"),
            (too_long.as_str(), "longer than any path"),
        ] {
            let message = parse(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(0), cases: 64, failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_text_survives_export_and_stays_text(
            file in "[=+@a-zé\"-][ -~]{0,8}\\.jpg",
            kind in "([=+@<&\",;é-][ -~]{0,8}[a-z\"])?",
            hash: u64,
        ) {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("labels.csv");
            let (who, time) = (Some("=me".to_owned()), Some(Timestamp::UNIX_EPOCH));
            let row = Row { file, class: Class::Unsure, kind, who, time, fingerprint: Some(hash) };
            write(&path, std::slice::from_ref(&row)).unwrap();
            prop_assert_eq!(read(&path, None).unwrap(), [row]);
            let written = csv::Reader::from_path(&path).unwrap().into_records().next().unwrap();
            let is_formula = |field: &str| field.starts_with(['=', '+', '-', '@']);
            prop_assert!(!written.unwrap().iter().any(is_formula));
        }
    }
}
