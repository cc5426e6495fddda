//! When a cube's pixels were observed.

use jiff::{SignedDuration, Timestamp};

use super::header_axis::HeaderAxis;
use crate::data::Pixel;
use crate::data::formats::fits::Header;
use crate::data::formats::fits::dates::{self, TimeScale};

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

    /// Of one frame, from the date alone.
    pub(in crate::data) fn of_one(header: &Header) -> Option<Self> {
        Some(Self::of_frames(Some(header.start()?), vec![0.0]))
    }

    /// From a FITS time axis. Where a slit scans along `x`, the header couples that to the time.
    pub(in crate::data) fn from_axis(axis: HeaderAxis, x: Option<HeaderAxis>) -> Option<Self> {
        let (header, (quantity, code)) = (axis.header, axis.kind());
        let scale = match quantity.as_str() {
            _ if quantity.starts_with("TIME") => header.time_scale(),
            name => Some(TimeScale::named(name)?),
        };
        let default_unit = header.text("TIMEUNIT").map_or(Some(1.0), seconds_per);
        let unit = axis.unit().map_or(default_unit, seconds_per)?;
        let scan = x.map(|x| (x, header.coupling(axis.number, x.number)));
        let scan = scan.filter(|&(x, step)| step != 0.0 && x.length > 1);
        if axis.length == 1 && scan.is_none() && header.start().is_some() {
            return Self::of_one(header);
        }
        let frames = if code == "TAB" {
            axis.tabulated()?
        } else {
            let (first, step) = (axis.value("CRVAL").unwrap_or(0.0), header.step(axis.number));
            let step = step.filter(|&step| step > 0.0).or((axis.length == 1).then_some(0.0))?;
            axis.offsets(step).map(|offset| first + offset).collect()
        };
        let columns = scan.map_or(vec![0.0], |(x, step)| x.offsets(step).collect());
        let zero = header.number("TIMEOFFS").unwrap_or(0.0) * default_unit.unwrap_or(1.0);
        let of_frame = |&frame: &f64| columns.iter().map(move |x| zero + unit * (frame + x));
        let mut seconds = Vec::from_iter(frames.iter().flat_map(of_frame));
        let earliest = seconds.iter().copied().fold(f64::NAN, f64::min);
        // wcslib fills in MJD 0 where a header has no reference, and that is long before any FITS file.
        let is_meant = |at: &Timestamp| at.as_second() as f64 + earliest > BEFORE_ANY_DATA;
        let reference = scale.and_then(|scale| reference(header, scale, earliest)).filter(is_meant);
        if reference.is_none() {
            seconds.iter_mut().for_each(|seconds| *seconds -= earliest);
        }
        let start = reference.or(header.start());
        Some(match scan {
            Some((x, _)) => Self::of_columns(start, seconds, x.length),
            None => Self::of_frames(start, seconds),
        })
    }

    /// From a list whose unit is written as netCDF's are, such as `seconds since 2020-01-01`.
    pub(in crate::data) fn from_list(values: Vec<f64>, unit: &str) -> Option<Self> {
        let (unit, since) = unit.split_once(" since ").unwrap_or((unit, ""));
        let (unit, start) = (seconds_per(unit)?, dates::parse_day(since));
        Some(Self::of_frames(start, values.into_iter().map(|value| value * unit).collect()))
    }

    /// Whether every frame has a time, none is before the one ahead of it, and time passes.
    pub(in crate::data) fn are_in_order(&self) -> bool {
        let seconds = &self.frame_seconds;
        let stands_still = seconds.len() > 1 && seconds.first() == seconds.last();
        seconds.iter().all(|it| it.is_finite()) && seconds.is_sorted() && !stands_still
    }

    pub fn utc(&self, Pixel { t, x, .. }: Pixel) -> Option<Timestamp> {
        let seconds = match &self.column_seconds {
            Some(columns) => columns.get(t * (columns.len() / self.frame_seconds.len()) + x)?,
            None => self.frame_seconds.get(t)?,
        };
        self.after_start(*seconds)
    }

    /// When a frame began, whichever way its slit ran.
    pub fn frame_utc(&self, t: usize) -> Option<Timestamp> {
        self.after_start(*self.frame_seconds.get(t)?)
    }

    fn after_start(&self, seconds: f64) -> Option<Timestamp> {
        self.start?.checked_add(SignedDuration::try_from_secs_f64(seconds).ok()?).ok()
    }
}

/// Seconds in one of this unit.
pub fn seconds_per(unit: &str) -> Option<f64> {
    let unit = unit.trim().to_ascii_lowercase();
    match unit.strip_suffix('s').filter(|word| word.len() > 1).unwrap_or(&unit) {
        "ns" | "nanosecond" => Some(1e-9),
        "us" | "microsecond" => Some(1e-6),
        "ms" | "msec" | "millisecond" => Some(1e-3),
        "s" | "sec" | "second" => Some(1.0),
        "min" | "minute" => Some(60.0),
        "h" | "hr" | "hour" => Some(3600.0),
        "d" | "day" => Some(86_400.0),
        _ => None,
    }
}

/// The moment that a FITS time axis counts from, with the leap seconds of `later` seconds on.
fn reference(header: &Header, scale: TimeScale, later: f64) -> Option<Timestamp> {
    let in_parts = |key: &str| {
        let fraction = header.number(&format!("{key}F")).unwrap_or(0.0);
        header.number(&format!("{key}I")).map(|whole| whole + fraction).or(header.number(key))
    };
    let by_days = || {
        let modified = in_parts("MJDREF").or(in_parts("JDREF").map(|days| days - 2_400_000.5));
        dates::from_modified_julian(modified?)
    };
    let written = header.text("DATEREF").and_then(dates::parse_day);
    let later = SignedDuration::try_from_secs_f64(later).ok()?;
    scale.utc(written.or_else(by_days)?.checked_add(later).ok()?)?.checked_sub(later).ok()
}

pub fn seconds_between(earlier: Timestamp, later: Timestamp) -> f64 {
    later.duration_since(earlier).as_secs_f64()
}

pub fn parse_cadence(text: &str) -> Result<f64, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (1e-9..1e9).contains(seconds));
    seconds.ok_or("give the seconds from one frame to the next, such as 12")
}
