//! Where and when a frame was taken, from its name or its FITS header.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use crate::data::formats::fits::Header;

/// GONG's sites: the letter in file names, the code in headers, the name, and the hours by which
/// solar time there is ahead of UTC.
const SITES: [(char, &str, &str, i8); 6] = [
    ('B', "BB", "Big Bear", -8),
    ('C', "CT", "Cerro Tololo", -5),
    ('L', "LE", "Learmonth", 8),
    ('M', "ML", "Mauna Loa", -10),
    ('T', "TD", "El Teide", -1),
    ('U', "UD", "Udaipur", 5),
];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Origin {
    pub site: Option<String>,
    pub time: Option<Timestamp>,
}

impl Origin {
    /// Reads GONG's `YYYYMMDDhhmmss` + site letter + `h`, or a plain `YYYYMMDD_hhmmss`, anywhere in
    /// a file name.
    pub fn from_name(name: &str) -> Self {
        let starts_number = |&at: &usize| {
            name.as_bytes()[at].is_ascii_digit()
                && !name[..at].ends_with(|before: char| before.is_ascii_digit())
        };
        (0..name.len())
            .filter(starts_number)
            .find_map(|at| Self::from_stamp(&name[at..]))
            .unwrap_or_default()
    }

    fn from_stamp(text: &str) -> Option<Self> {
        let (date, rest) = text.split_at_checked(8)?;
        let (time, rest) =
            rest.strip_prefix(['_', '-', 'T']).unwrap_or(rest).split_at_checked(6)?;
        if !date.bytes().chain(time.bytes()).all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let site = match rest.to_ascii_uppercase().as_bytes() {
            [letter @ b'A'..=b'Z', b'H', ..] => Some(site_name(&char::from(*letter).to_string())),
            _ => None,
        };
        Some(Self { site, time: Some(utc(&format!("{date}T{time}"))?) })
    }

    /// Reads the cards `SITE`, `DATE-OBS` and, for older files that keep the time of day apart,
    /// `TIME-OBS`.
    pub fn from_header(header: &Header) -> Self {
        Self {
            site: header.text("SITE").map(site_name),
            time: header.time(&["DATE-OBS", "DATE_OBS"]),
        }
    }

    /// Fills what is unknown here from `other`.
    pub fn or(self, other: Self) -> Self {
        Self { site: self.site.or(other.site), time: self.time.or(other.time) }
    }
}

/// A site that is not one of the six keeps its letter or code.
pub fn site_name(code: &str) -> String {
    let known = SITES
        .iter()
        .find(|(letter, in_header, ..)| code == *in_header || code.chars().eq([*letter]));
    known.map_or(code, |site| site.2).to_owned()
}

/// Three of the sites observe through midnight UTC. At an unknown site the date is that of UTC.
pub fn local_date(site: &str, time: Timestamp) -> Date {
    let hours = SITES.iter().find(|known| known.2 == site).map_or(0, |known| known.3);
    Offset::constant(hours).to_datetime(time).date()
}

fn utc(text: &str) -> Option<Timestamp> {
    Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::formats::fits::Card;

    fn origin(site: Option<&str>, time: &str) -> Origin {
        Origin { site: site.map(str::to_owned), time: time.parse().ok() }
    }

    #[test]
    fn names_give_site_and_time() {
        for (name, site, time) in [
            ("20130405060708Lh_01.jpeg", Some("Learmonth"), "2013-04-05T06:07:08Z"),
            ("é 7 copy of 20130405060708th.fits.fz", Some("El Teide"), "2013-04-05T06:07:08Z"),
            ("20130405060708Zh.jpg", Some("Z"), "2013-04-05T06:07:08Z"),
            ("halpha_20130405_060708.jpg", None, "2013-04-05T06:07:08Z"),
            ("20131405060708Lh.jpg", None, ""),
            ("1234567é.png", None, ""),
        ] {
            assert_eq!(Origin::from_name(name), origin(site, time), "{name}");
        }
    }

    #[test]
    fn a_sites_day_runs_through_midnight_utc() {
        for (site, date) in [("Learmonth", "2013-04-06"), ("Mauna Loa", "2013-04-05")] {
            for time in ["2013-04-05T23:59Z", "2013-04-06T00:01Z"] {
                assert_eq!(local_date(site, time.parse().unwrap()).to_string(), date);
            }
        }
    }

    #[test]
    fn older_headers_keep_the_time_of_day_apart() {
        let cards = [("SITE", "UD"), ("DATE-OBS", "2008/02/03"), ("TIME-OBS", "04:05:06")];
        let header = Header { cards: cards.map(|(key, value)| Card::new(key, value)).into() };
        assert_eq!(Origin::from_header(&header), origin(Some("Udaipur"), "2008-02-03T04:05:06Z"));
    }
}
