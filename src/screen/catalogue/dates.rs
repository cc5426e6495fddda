//! Dates in UTC, as they are typed into a filter and written along an axis.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, Timestamp};

/// The start of a typed year, month, day, hour, minute or second, and the start of the next.
pub fn period(text: &str) -> Option<[Timestamp; 2]> {
    let mut digits = String::new();
    for part in text.trim().split(['-', '/', '.', ':', ' ', 'T', 'Z', '_']) {
        // Only the year's place tells the order of the rest.
        if digits.is_empty() && part.len() < 4 || !part.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        digits.extend((part.len() == 1).then_some('0').into_iter().chain(part.chars()));
    }
    let span = Span::new();
    let length = match digits.len() {
        4 => span.years(1),
        6 => span.months(1),
        8 => span.days(1),
        10 => span.hours(1),
        12 => span.minutes(1),
        14 => span.seconds(1),
        _ => return None,
    };
    let whole = format!("{digits}{}", &"00000101000000"[digits.len()..]);
    let start: DateTime = format!("{}T{}", &whole[..8], &whole[8..]).parse().ok()?;
    Some([utc(start)?, utc(start.checked_add(length).ok()?)?])
}

/// The earliest time, and the first that is too late. Both dates are included.
pub fn limits([first, last]: &[String; 2]) -> [Option<Timestamp>; 2] {
    [period(first).map(|period| period[0]), period(last).map(|period| period[1])]
}

pub fn written(second: i64, format: &str) -> String {
    Timestamp::from_second(second).unwrap_or_default().strftime(format).to_string()
}

/// At most about `most` round times between two, in seconds, each with its label.
pub fn ticks([first, last]: [i64; 2], most: i64) -> Vec<(i64, String)> {
    const HOUR: i64 = 3600;
    const DAY: i64 = 24 * HOUR;
    let least_step = (last - first) / most.max(1);
    let steps =
        [60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY];
    let (seconds, format): (Vec<_>, _) = match steps.into_iter().find(|&step| step >= least_step) {
        Some(step) => {
            let seconds = (first.div_euclid(step)..=last.div_euclid(step)).map(|n| n * step);
            (seconds.collect(), if step < DAY { "%b %-d, %H:%M" } else { "%Y-%m-%d" })
        }
        None => {
            let months = least_step / (31 * DAY) + 1;
            let step = [1, 2, 3, 6].into_iter().find(|&step| step >= months);
            let step = step.unwrap_or((months + 11) / 12 * 12);
            let month_of = |second| {
                let time =
                    Offset::UTC.to_datetime(Timestamp::from_second(second).unwrap_or_default());
                12 * i64::from(time.year()) + i64::from(time.month()) - 1
            };
            let start = |month: i64| period(&format!("{:04}-{}", month / 12, month % 12 + 1));
            let months = (month_of(first) / step..=month_of(last) / step).map(|n| n * step);
            let seconds = months.filter_map(start).map(|period| period[0].as_second());
            (seconds.collect(), if step < 12 { "%b %Y" } else { "%Y" })
        }
    };
    let seconds = seconds.into_iter().filter(|&second| second >= first);
    seconds.map(|second| (second, written(second, format))).collect()
}

fn utc(time: DateTime) -> Option<Timestamp> {
    Offset::UTC.to_timestamp(time).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_date_covers_all_of_its_period() {
        for (text, start, end) in [
            ("2013", "2013-01-01T00:00Z", "2014-01-01T00:00Z"),
            (" 2012/2 ", "2012-02-01T00:00Z", "2012-03-01T00:00Z"),
            ("20130405", "2013-04-05T00:00Z", "2013-04-06T00:00Z"),
            ("2013-4-5 6:07", "2013-04-05T06:07Z", "2013-04-05T06:08Z"),
        ] {
            assert_eq!(
                period(text),
                Some([start, end].map(|time| time.parse().unwrap())),
                "{text}"
            );
        }
        for text in ["", "201", "05.04.2013", "2013-13", "2013-02-30", "20é3", "9999"] {
            assert_eq!(period(text), None, "{text}");
        }
    }
}
