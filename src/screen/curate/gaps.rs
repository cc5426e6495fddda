//! A report's sums and gaps, and its tables.

use std::path::Path;

use super::report::{Lane, Report, State};
use crate::screen::Screening;
use crate::screen::catalogue::dates;
use crate::screen::labels::table;
use crate::{Error, Result, files};

const MOST_ROWS: usize = 1_000_000;
/// A longer report is by month, unless the user chooses.
const MOST_DAYS: i64 = 92;
const TIME: &str = "%Y-%m-%dT%H:%M:%SZ";

/// What a row of the table is of.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Period {
    /// Each day, in UTC
    Day,
    /// Each month
    Month,
    /// Each stretch without a usable frame
    Gap,
}

/// Of one lane, over some time.
struct Summary {
    frames: usize,
    usable_frames: usize,
    /// In each state.
    seconds: [i64; State::ALL.len()],
    gaps: Vec<[i64; 2]>,
}

impl Summary {
    fn of(lane: &Lane, time: [i64; 2]) -> Self {
        let [first, end] = time.map(|second| lane.frames.partition_point(|frame| frame.0 < second));
        let mut gaps = Vec::<[i64; 2]>::new();
        for ([start, end], _) in lane.within(time).filter(|part| part.1 != State::Usable) {
            let earlier = gaps.pop_if(|gap| gap[1] == start);
            gaps.push([earlier.map_or(start, |gap| gap[0]), end]);
        }
        let usable = lane.frames[first..end].iter().filter(|frame| frame.1 == State::Usable);
        Self {
            frames: end - first,
            usable_frames: usable.count(),
            seconds: lane.seconds(time),
            gaps,
        }
    }

    fn usable_share(&self) -> f64 {
        self.seconds[State::Usable as usize] as f64 / self.seconds.iter().sum::<i64>() as f64
    }

    fn longest_gap(&self) -> Option<[i64; 2]> {
        self.gaps.iter().copied().min_by_key(|[start, end]| start - end)
    }
}

impl Report {
    /// A sentence on a lane.
    pub fn describe(&self, lane: &Lane) -> String {
        let summary = Summary::of(lane, self.span);
        let gap = summary.longest_gap().map_or("no gap".to_owned(), |gap| {
            let (start, cause) =
                (dates::written(gap[0], "%Y-%m-%d %H:%M"), cause(lane, gap).title());
            format!(
                "longest gap {} from {start} UTC ({})",
                length(gap[1] - gap[0]),
                cause.to_lowercase()
            )
        });
        let (usable, percent) =
            (length(summary.seconds[State::Usable as usize]), 100.0 * summary.usable_share());
        format!("{}: usable for {usable}, or {percent:.1} % of the time; {gap}.", lane.name)
    }

    /// Unless `overwrite` is set, it replaces only such a table.
    pub fn write_table(
        &self,
        screening: &Screening,
        by: Option<Period>,
        path: &Path,
        overwrite: bool,
    ) -> Result<()> {
        screening.check_output(path)?;
        let is_earlier = |path: &Path| {
            ["period,site,frames,", "site,start,end,hours,"]
                .iter()
                .any(|it| files::start_of(path).starts_with(it))
        };
        files::check_replaceable(path, overwrite, "a report", is_earlier)?;
        let is_long = self.span[1] - self.span[0] > MOST_DAYS * 86_400;
        match by.unwrap_or(if is_long { Period::Month } else { Period::Day }) {
            Period::Gap => self.write_gaps(path),
            Period::Day => self.write_periods("%Y-%m-%d", path),
            Period::Month => self.write_periods("%Y-%m", path),
        }
    }

    fn write_gaps(&self, path: &Path) -> Result<()> {
        let rows = self.lanes.iter().flat_map(|lane| {
            Summary::of(lane, self.span).gaps.into_iter().map(|gap| {
                let [start, end] = gap.map(|second| dates::written(second, TIME));
                [
                    lane.name.clone(),
                    start,
                    end,
                    hours(gap[1] - gap[0]),
                    cause(lane, gap).name().to_owned(),
                ]
            })
        });
        table::write_csv(path, ["site", "start", "end", "hours", "cause"], rows)
    }

    /// `format` writes a time as the period that it is in.
    fn write_periods(&self, format: &str, path: &Path) -> Result<()> {
        let (mut periods, mut start) = (Vec::new(), self.span[0]);
        while start < self.span[1] {
            let name = dates::written(start, format);
            let end =
                dates::period(&name).map_or(self.span[1], |it| it[1].as_second().min(self.span[1]));
            periods.push((name, [std::mem::replace(&mut start, end), end]));
            if periods.len() * self.lanes.len() > MOST_ROWS {
                return Err(Error::invalid(
                    "the table would have over a million rows. Ask for months, or fewer dates.",
                ));
            }
        }
        periods.push(("all".to_owned(), self.span));
        let row = |(name, time): &(String, [i64; 2]), lane: &Lane| {
            let summary = Summary::of(lane, *time);
            let longest = summary.longest_gap();
            let counts = [summary.frames, summary.usable_frames].map(|count| count.to_string());
            let gaps = [
                summary.gaps.len().to_string(),
                longest.map(|[start, end]| hours(end - start)).unwrap_or_default(),
                longest.map(|[start, _]| dates::written(start, TIME)).unwrap_or_default(),
            ];
            let share = [format!("{:.4}", summary.usable_share())];
            [
                &[name.clone(), lane.name.clone()][..],
                &counts,
                &share,
                &summary.seconds.map(hours),
                &gaps,
            ]
            .concat()
        };
        let header = ["period", "site", "frames", "usable_frames", "usable_share"]
            .map(str::to_owned)
            .into_iter();
        let header = header.chain(State::ALL.map(|state| format!("{}_h", state.name())));
        let header =
            header.chain(["gaps", "longest_gap_h", "longest_gap_start"].map(str::to_owned));
        let rows =
            periods.iter().flat_map(|period| self.lanes.iter().map(move |lane| row(period, lane)));
        table::write_csv(path, header, rows)
    }
}

/// The state that most of a gap is in.
fn cause(lane: &Lane, gap: [i64; 2]) -> State {
    let seconds = lane.seconds(gap);
    State::ALL.into_iter().max_by_key(|&state| seconds[state as usize]).unwrap_or(State::NoFrames)
}

fn hours(seconds: i64) -> String {
    format!("{:.4}", seconds as f64 / 3600.0)
}

fn length(seconds: i64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{:.0} min", seconds as f64 / 60.0),
        7200..360_000 => format!("{:.1} h", seconds as f64 / 3600.0),
        _ => format!("{:.1} days", seconds as f64 / 86_400.0),
    }
}
