//! When a cube's pixels were observed.

use jiff::{SignedDuration, Timestamp};

use crate::data::Pixel;
use crate::data::formats::fits::Header;

/// The year 1870, in seconds from 1970.
const BEFORE_ANY_DATA: f64 = -100.0 * 365.25 * 86_400.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Times {
    /// The moment that the seconds count from, if it is known.
    pub start: Option<Timestamp>,
    /// One for each frame, ascending.
    pub frame_seconds: Vec<f64>,
    /// For a slit that scans: one for each column of each frame, in (t, x) order.
    pub column_seconds: Option<Vec<f64>>,
}

impl Times {
    /// The median step between frames, in seconds.
    pub fn cadence(&self) -> Option<f64> {
        let mut steps: Vec<_> =
            self.frame_seconds.windows(2).map(|pair| pair[1] - pair[0]).collect();
        steps.sort_by(f64::total_cmp);
        steps.get(steps.len() / 2).copied()
    }

    /// Whether every step is within a tenth of the cadence.
    pub fn is_even(&self) -> bool {
        let cadence = self.cadence().unwrap_or(0.0);
        self.frame_seconds
            .windows(2)
            .all(|pair| (pair[1] - pair[0] - cadence).abs() <= 0.1 * cadence)
    }

    pub(in crate::data) fn of_frames(start: Option<Timestamp>, frame_seconds: Vec<f64>) -> Self {
        Self { start, frame_seconds, column_seconds: None }
    }

    /// A frame's time is that of its earliest column. A column that was not observed has NaN.
    pub(in crate::data) fn of_columns(
        start: Option<Timestamp>,
        seconds: Vec<f64>,
        width: usize,
    ) -> Self {
        let earliest = |frame: &[f64]| frame.iter().copied().fold(f64::NAN, f64::min);
        let frame_seconds = seconds.chunks(width).map(earliest).collect();
        Self { start, frame_seconds, column_seconds: Some(seconds) }
    }

    pub(in crate::data) fn even(
        start: Option<Timestamp>,
        first: f64,
        cadence: f64,
        frames: usize,
    ) -> Self {
        Self::of_frames(start, (0..frames).map(|t| first + t as f64 * cadence).collect())
    }

    /// From the FITS axis with this number or, for one frame, from the date alone.
    pub(in crate::data) fn from_header(
        header: &Header,
        axis: Option<usize>,
        frames: usize,
    ) -> Option<Self> {
        // Other time scales are up to minutes off.
        let is_utc = matches!(header.text("TIMESYS"), None | Some("UTC" | "UT" | "UT1" | "GMT"));
        let observed = header.time(&["DATE-OBS", "DATE_OBS", "DATE-BEG"]).filter(|_| is_utc);
        if frames == 1 {
            return Some(Self::of_frames(Some(observed?), vec![0.0]));
        }
        let key = |name: &str| format!("{name}{}", axis.unwrap_or(0));
        let kind = header.text(&key("CTYPE"))?.to_ascii_uppercase();
        if !(kind.starts_with("TIME") || kind.starts_with("UTC")) || kind.ends_with("TAB") {
            return None;
        }
        let unit = match header.text(&key("CUNIT")).unwrap_or("s").to_ascii_lowercase().as_str() {
            "s" | "sec" | "second" | "seconds" => 1.0,
            "ms" => 1e-3,
            "min" => 60.0,
            "h" => 3600.0,
            "d" => 86_400.0,
            _ => return None,
        };
        let cadence = unit * header.step(axis?).filter(|&step| step > 0.0)?;
        let number = |name| header.number(&key(name)).unwrap_or(0.0);
        let first = unit * number("CRVAL") + (1.0 - number("CRPIX")) * cadence;
        // wcslib fills in MJD 0 where a header has no reference, and that is long before any FITS file.
        let is_meant =
            |reference: &Timestamp| reference.as_second() as f64 + first > BEFORE_ANY_DATA;
        Some(match reference(header).filter(|reference| is_utc && is_meant(reference)) {
            None => Self::even(observed, 0.0, cadence, frames),
            reference => Self::even(reference, first, cadence, frames),
        })
    }

    /// Whether every frame has a time, and none is before the one ahead of it.
    pub(in crate::data) fn are_in_order(&self) -> bool {
        self.frame_seconds.iter().all(|seconds| seconds.is_finite())
            && self.frame_seconds.is_sorted()
    }

    pub fn utc(&self, Pixel { t, x, .. }: Pixel) -> Option<Timestamp> {
        let seconds = match &self.column_seconds {
            Some(columns) => columns.get(t * (columns.len() / self.frame_seconds.len()) + x)?,
            None => self.frame_seconds.get(t)?,
        };
        self.start?.checked_add(SignedDuration::try_from_secs_f64(*seconds).ok()?).ok()
    }
}

/// The moment that a FITS time axis counts from.
fn reference(header: &Header) -> Option<Timestamp> {
    const MJD_OF_1970: f64 = 40_587.0;
    header.time(&["DATEREF"]).or_else(|| {
        let seconds = (header.number("MJDREF")? - MJD_OF_1970) * 86_400.0;
        Timestamp::from_millisecond((seconds * 1e3).round() as i64).ok()
    })
}

pub fn seconds_between(earlier: Timestamp, later: Timestamp) -> f64 {
    later.duration_since(earlier).as_secs_f64()
}

pub fn parse_cadence(text: &str) -> Result<f64, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (1e-9..1e9).contains(seconds));
    seconds.ok_or("give the seconds from one frame to the next, such as 12")
}
