//! Wavelengths in text, as people type it and spreadsheets save it.

use super::is_named_as_wavelengths;
use crate::data::coordinates::units;
use crate::files;

#[derive(Debug)]
pub struct Column {
    pub numbers: Vec<f64>,
    /// Å in the unit that a heading names.
    pub unit: Option<f64>,
    /// Of the numbers, counted from 1.
    pub first_line: usize,
}

/// One column or one row of numbers, or the column of a table that is headed as wavelengths are.
/// Lines of text above the numbers, comments and empty lines are skipped.
pub fn parse(text: &str) -> Result<Column, String> {
    let lines = text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'));
    let lines: Vec<_> = lines.collect();
    let alone = only_column(&lines);
    match find_heading(&lines) {
        // A comma and a space are prose, as in `Wavelength, vacuum` over decimal commas.
        Some((line, ..)) if alone.is_ok() && lines[line].contains(", ") => alone,
        Some((line, separator, place)) => {
            let column = column(&lines, line, separator, place)?;
            only_column(&Vec::from_iter(column.iter().map(String::as_str)))
        }
        None => alone,
    }
}

/// The line, the separator and the column of a table's one heading for wavelengths.
fn find_heading(lines: &[&str]) -> Option<(usize, u8, usize)> {
    let is_data =
        |line: &&str| line.starts_with(|c: char| c.is_ascii_digit()) && !line.contains(is_letter);
    let above = lines.iter().position(is_data).unwrap_or(lines.len());
    (0..above).rev().find_map(|line| {
        b"\t;|,".iter().filter(|mark| lines[line].as_bytes().contains(mark)).find_map(
            |&separator| {
                let headings = fields(lines[line], separator);
                let is_named = |&place: &usize| {
                    is_named_as_wavelengths(headings[place].trim_start_matches(['#', ' ']))
                };
                let [place] = Vec::from_iter((0..headings.len()).filter(is_named))[..] else {
                    return None;
                };
                let is_other = |other: usize| {
                    other != place && units::angstrom_per(&headings[other]).is_none()
                };
                let has_others =
                    (0..headings.len()).any(|i| is_other(i) && !headings[i].is_empty());
                // An index often has no heading.
                (has_others || place > 0).then_some((line, separator, place))
            },
        )
    })
}

/// The lines, with those from the heading on cut down to one field.
fn column(
    lines: &[&str],
    heading: usize,
    separator: u8,
    place: usize,
) -> Result<Vec<String>, String> {
    let field = |(index, &line): (usize, &&str)| {
        let fields = fields(line, separator);
        let is_blank = fields.iter().all(String::is_empty);
        if index < heading || index > heading && (is_blank || line.starts_with('#')) {
            return Ok(line.to_owned());
        }
        let field = fields.into_iter().nth(place).filter(|field| !field.is_empty());
        field.ok_or_else(|| format!("line {} has no wavelength.", index + 1))
    };
    lines.iter().enumerate().map(field).collect()
}

fn fields(line: &str, separator: u8) -> Vec<String> {
    // Padding would hide a quotation mark from the parser.
    let line = Vec::from_iter(line.split('"').map(|part| part.trim_end_matches(' '))).join("\"");
    let record = files::csv_records(&line, separator).next().unwrap_or_default();
    record.iter().map(|field| field.trim_matches(' ').to_owned()).collect()
}

fn only_column(whole_lines: &[&str]) -> Result<Column, String> {
    let (mut rows, mut unit): (Vec<(usize, Vec<f64>)>, _) = (Vec::new(), None);
    let mut other_quantity = None;
    let lines = Vec::from_iter(whole_lines.iter().filter_map(|line| line.split('#').next()));
    // A lone comma on each line is a decimal mark, unless there are decimal points too.
    let numeric = || lines.iter().filter(|line| !line.chars().any(is_letter));
    let decimal_commas = numeric().all(|line| !line.contains('.'))
        && numeric().flat_map(|line| cells(line, true)).all(|cell| cell.matches(',').count() <= 1);
    for ((line, whole), at) in lines.iter().zip(whole_lines).zip(1..) {
        let numbers: Option<Vec<_>> = cells(line, decimal_commas).map(number).collect();
        match numbers {
            Some(numbers) if !numbers.is_empty() => rows.push((at, numbers)),
            None if !rows.is_empty() => {
                let line = line.trim();
                return Err(format!("line {at} holds `{line:.40}`, which is not a wavelength."));
            }
            _ if !rows.is_empty() => {}
            _ if units::is_mangled_in(whole) => {
                return Err(format!("the unit in line {at} can't be read. Save it as UTF-8."));
            }
            // A column's own heading comes after any title.
            _ => match (units::other_quantity(whole), units::named_in(whole)) {
                (Some(quantity), _) => other_quantity = Some((at, quantity)),
                (None, Some(named)) => (unit, other_quantity) = (Some(named), None),
                _ if is_named_as_wavelengths(whole) => other_quantity = None,
                _ => {}
            },
        }
    }
    if let Some((line, quantity)) = other_quantity {
        return Err(format!("line {line} says that these are {quantity}. Give wavelengths."));
    }
    let Some(&(first_line, _)) = rows.first() else {
        return Err("it holds no wavelengths. Give one to a line, in Å.".to_owned());
    };
    let is_thousands = |cell: &str| {
        cell.split_once(',')
            .is_some_and(|(a, b)| a.len() <= 2 && a != "0" && !a.starts_with('-') && b.len() == 3)
    };
    if decimal_commas && numeric().flat_map(|line| cells(line, true)).all(is_thousands) {
        return Err("its commas could mark thousands or decimals. Write 6295 or 6.295.".to_owned());
    }
    match rows.iter().find(|(_, numbers)| numbers.len() > 1) {
        Some((line, numbers)) if rows.len() > 1 => Err(format!(
            "line {line} has {} numbers. Keep only the wavelengths, one to a line, or head their \
             column `wavelength` in a table with commas or tabs.",
            numbers.len()
        )),
        _ => {
            let numbers = rows.into_iter().flat_map(|(_, numbers)| numbers).collect();
            Ok(Column { numbers, unit, first_line })
        }
    }
}

/// Any letter but an exponent's.
fn is_letter(character: char) -> bool {
    character.is_alphabetic() && !"eEdD".contains(character)
}

fn cells(line: &str, decimal_commas: bool) -> impl Iterator<Item = &str> {
    let separates =
        move |c: char| c.is_whitespace() || ";|\"'[]".contains(c) || c == ',' && !decimal_commas;
    line.split(separates).map(|cell| cell.trim_matches(',')).filter(|cell| !cell.is_empty())
}

fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").replace('−', "-").replace(['D', 'd'], "e").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::{Column, parse};

    #[test]
    fn lists_read_alike_however_they_are_saved() {
        for text in [
            "6301.25\n6301.5\n6302\n",
            "6301.25\r\n\r\n6301.5\r\n6302\r\n\r\n",
            "6301.25\r6301.5\r6302",
            "Fe I scan, 2007\nWavelength (Å)\n6301.25\n6301.5 # core\n6302.0",
            "6301,25\n6301,5\n6302\n",
            "\"6301,25\";\n\"6301,5\";\n\"6302\";\n;\n",
            "6301.25,\n6301.5,\n6302,\n",
            "[6301.25, 6301.5, 6302]",
            "6301,25;6301,5;6302",
            "6.30125D3 6.3015e+03\t6302",
            "# wavelength [nm]\n630.125\n630.15\n630.2",
            "Fe I 630 nm scan\n6301.25\n6301.5\n6302",
            "Scan\r# in nm\r630.125\r630.15\r630.2",
            "Wavelength, nm\n630,125\n630,15\n630,2",
            "Wavelength, vacuum\n6301,25\n6301,5\n6302",
            "Wavelength (m\u{212b})\n6301250\n6301500\n6302000",
            "Wavelength (\u{fffd})\n6301.25\n6301.5\n6302",
            "wavelength_nm,Remarks\n630.125,\"wing, blue\"\n630.15,core\n630.2,",
            "Run 2\nStep;Exposure (ms);λ (Å)\n0;20;6301,25\n1;20;6301,5\n2;20;6302\n;;",
            "note,  wav\n\"a, b\",  \"6301,25\"\nc,  \"6301,5\"\nd,  6302",
            "# index\twav\n0\t6301.25\n1\t6301.5\n2\t6302",
            "wav [pm]\n630125\n630150\n630200",
            "Taken at 3 pm, at 10 Hz\nVelocity\nwavelength\n6301.25\n6301.5\n6302",
            "A scan, in nm\nlambda (µm)\n0.630125\n0.63015\n0.6302",
        ] {
            let Column { numbers, unit, .. } = parse(text).unwrap();
            let read = Vec::from_iter(numbers.iter().map(|number| number * unit.unwrap_or(1.0)));
            let exact =
                read.iter().zip([6301.25, 6301.5, 6302.0]).all(|(a, b)| (a - b).abs() < 1e-9);
            assert!(exact && read.len() == 3, "{text:?} gave {read:?}");
        }
    }

    #[test]
    fn an_ambiguous_list_names_its_line() {
        assert!(parse("0,6301.25\n1,6301.5").unwrap_err().contains("line 1 has 2 numbers"));
        assert!(parse("6301.25\n63o1.5\n6302").unwrap_err().contains("line 2 holds `63o1.5`"));
        assert!(parse("6,295\n6,296").unwrap_err().contains("thousands"));
        for heading in ["λ (\u{fffd}m)", "m\u{fffd} from the core", "λ (mÃ…)", "λ (?m)"] {
            assert!(parse(&format!("{heading}\n0.63\n0.64")).unwrap_err().contains("UTF-8"));
        }
        for (heading, quantity) in [
            ("velocity (km/s)", "velocities"),
            ("Doppler shift [m s^-1]", "velocities"),
            ("# wav [cm-1]", "wavenumbers"),
            ("Frequency", "frequencies"),
            ("E (keV)", "energies"),
        ] {
            assert!(parse(&format!("{heading}\n10\n20")).unwrap_err().contains(quantity));
        }
        assert!(parse("i,wav\n0,6301\n1,\n2,6302").unwrap_err().contains("line 3"));
        assert_eq!(parse("i,wav\n0,6301\n1,6302").unwrap().numbers, [6301.0, 6302.0]);
        assert!(parse("wavelength\n").unwrap_err().contains("no wavelengths"));
    }
}
