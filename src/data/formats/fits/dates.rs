//! Dates as the standard and the old missions write them, and the time scales that they are on.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

const MONTHS: [&str; 12] =
    ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
/// The months at whose start UTC fell another second behind TAI, from 10 s in January 1972.
#[rustfmt::skip]
const LEAP_SECONDS: [(i16, i8); 27] = [
    (1972, 7), (1973, 1), (1974, 1), (1975, 1), (1976, 1), (1977, 1), (1978, 1), (1979, 1), (1980, 1),
    (1981, 7), (1982, 7), (1983, 7), (1985, 7), (1988, 1), (1990, 1), (1991, 1), (1992, 7), (1993, 7),
    (1994, 7), (1996, 1), (1997, 7), (1999, 1), (2006, 1), (2009, 1), (2012, 7), (2015, 7), (2017, 1),
];
pub const MJD_OF_1970: f64 = 40_587.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeScale {
    Utc,
    /// This many milliseconds ahead of TAI.
    Atomic(i64),
}

impl TimeScale {
    pub const GPS: Self = Self::Atomic(-19_000);

    /// By the first word, as in `UTC (TBR)`.
    pub fn named(name: &str) -> Option<Self> {
        let word =
            name.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| !word.is_empty())?;
        match word.to_ascii_uppercase().as_str() {
            "UTC" | "UT" | "UT1" | "GMT" | "Z" => Some(Self::Utc),
            "TAI" | "IAT" => Some(Self::Atomic(0)),
            "TT" | "TDT" | "TDB" | "ET" => Some(Self::Atomic(32_184)),
            "GPS" => Some(Self::GPS),
            _ => None,
        }
    }

    /// The moment at which this scale's clock showed `reading`.
    pub fn utc(self, reading: Timestamp) -> Option<Timestamp> {
        let Self::Atomic(ahead_ms) = self else { return Some(reading) };
        let mut utc = reading.checked_sub(SignedDuration::from_millis(ahead_ms + 10_000)).ok()?;
        for (year, month) in LEAP_SECONDS {
            let leap = Offset::UTC.to_timestamp(jiff::civil::date(year, month, 1).into()).ok()?;
            if utc > leap {
                utc = utc.checked_sub(SignedDuration::from_secs(1)).ok()?;
            }
        }
        Some(utc)
    }
}

/// A date with its time of day, in UTC unless it ends in an offset or the name of another scale.
pub fn parse_utc(text: &str) -> Option<Timestamp> {
    parse(text, Some(TimeScale::Utc))
}

/// The same, but a date alone is its midnight.
pub fn parse_day(text: &str) -> Option<Timestamp> {
    parse_utc(text).or_else(|| parse_utc(&format!("{text} 00:00")))
}

pub fn from_modified_julian(days: f64) -> Option<Timestamp> {
    Timestamp::from_millisecond(((days - MJD_OF_1970) * 86_400e3).round() as i64).ok()
}

/// `scale` is that of a text which names none.
pub fn parse(text: &str, scale: Option<TimeScale>) -> Option<Timestamp> {
    if let Ok(with_offset) = text.trim().parse() {
        return Some(with_offset);
    }
    let text = text.to_ascii_uppercase();
    let (digits, name) = text.split_at(text.rfind(|c: char| c.is_ascii_digit())? + 1);
    let scale = if name.contains(char::is_alphabetic) { TimeScale::named(name) } else { scale };
    scale?.utc(Offset::UTC.to_timestamp(reading(digits)?).ok()?)
}

fn reading(text: &str) -> Option<DateTime> {
    let is_alike = |a: &u8, b: &u8| {
        a.is_ascii_digit() && b.is_ascii_digit() || a.is_ascii_uppercase() && b.is_ascii_uppercase()
    };
    let runs = text.as_bytes().chunk_by(is_alike).filter(|run| run[0].is_ascii_alphanumeric());
    let mut fields = Vec::new();
    for run in runs.filter_map(|run| str::from_utf8(run).ok()).filter(|&run| run != "T") {
        // As in 20230501_130758.
        match (fields.len(), run.len()) {
            (0, 8 | 12 | 14) => fields.extend([&run[..4]].into_iter().chain(pairs(&run[4..]))),
            (3, 4 | 6) => fields.extend(pairs(run)),
            _ => fields.push(run),
        }
    }
    let [first, month, third, hour, minute, ref rest @ ..] = fields[..] else { return None };
    let by_name = MONTHS.iter().position(|name| month.starts_with(name));
    let (first_number, third_number): (i16, i16) = (first.parse().ok()?, third.parse().ok()?);
    let (year, day) = match (first_number, third_number) {
        (32.., _) => (first_number, third_number),
        // With numbers alone, only the old standard's DD/MM/YY is sure to start with the day.
        (_, 50..100) => (third_number, first_number),
        _ if by_name.is_some() => (third_number, first_number),
        _ => return None,
    };
    let year = year + [2000, 1900, 0][usize::from(year >= 50) + usize::from(year >= 100)];
    let (second, fraction) = match *rest {
        _ if text.contains('+') => return None,
        [] => ("0", "0"),
        [second] => (second, "0"),
        [second, fraction] if text.ends_with(&format!(".{fraction}")) => (second, fraction),
        _ => return None,
    };
    DateTime::new(
        year,
        by_name.map(|index| index as i8 + 1).or(month.parse().ok())?,
        day.try_into().ok()?,
        hour.parse().ok()?,
        minute.parse().ok()?,
        second.parse().ok().map(|second| if second == 60 { 59 } else { second })?,
        format!("{fraction:0<9.9}").parse().ok()?,
    )
    .ok()
}

fn pairs(digits: &str) -> impl Iterator<Item = &str> {
    (0..digits.len()).step_by(2).map(|start| &digits[start..start + 2])
}

#[cfg(test)]
mod tests {
    use super::parse_utc;

    #[test]
    fn each_spelling_gives_the_same_moment() {
        for text in [
            "2021-05-06T10:20:30.5",
            "2021-05-06T10:20:30.50000000001Z",
            "2021-05-06T12:20:30.5+02:00",
            "2021/05/06 10:20:30.500 UT",
            " 6-May-2021 10:20:30.5",
            "06-MAY-21 10:20:30.5",
            "2021.05.06_10:21:07.5_TAI",
            "2021-05-06 10:20:48.5 (GPS)",
            "2021-05-06T10:21:39.684 TT",
            "20210506_102030.5",
        ] {
            assert_eq!(parse_utc(text), "2021-05-06T10:20:30.5Z".parse().ok(), "{text}");
        }
        for text in ["11/12/96 19:00", "96/12/11 19:00:00", "1996.12.11_19:00:30_TAI"] {
            assert_eq!(parse_utc(text), "1996-12-11T19:00:00Z".parse().ok(), "{text}");
        }
    }

    #[test]
    fn a_date_that_is_ambiguous_or_has_no_time_is_not_guessed() {
        for text in [
            "2021-05-06",
            "06/05/21 10:20",
            "05/06/2021 10:20",
            "2021-05-06 10:20 PM",
            "2021/05/06 10:20:30 -02",
            "2021-13-06T10:20",
            "32767-1-1 1:1",
            "",
        ] {
            assert_eq!(parse_utc(text), None, "{text}");
        }
    }
}
