//! Where the listed frames lie by site, time and score.

use std::collections::{BTreeMap, BTreeSet};

use crate::screen::{Frame, FrameId, Screening, Verdict};

/// Frames that would be drawn on top of each other share the dot of the first that is listed.
const COLUMNS: f32 = 240.0;
const LEVELS: f32 = 6.0;
const MAX_LANES: usize = 7;

pub struct Timeline {
    /// The first and the last time, in seconds.
    pub span: [i64; 2],
    pub lanes: Vec<String>,
    pub dots: Vec<Dot>,
}

#[derive(Clone, Copy)]
pub struct Dot {
    pub frame: FrameId,
    pub lane: usize,
    /// Along the span, from 0 to 1.
    pub share: f32,
    pub score: f32,
    pub verdict: Verdict,
}

impl Timeline {
    /// `None` if no frame has a time.
    pub fn of(screening: &Screening, frames: &[FrameId]) -> Option<Self> {
        let dated = frames.iter().filter_map(|&id| screening.frame(id));
        let dated: Vec<_> = dated.filter(|frame| frame.time.is_some()).collect();
        let seconds = || dated.iter().filter_map(|frame| Some(frame.time?.as_second()));
        let (first, last) = (seconds().min()?, seconds().max()?);
        let margin = ((last - first) / 100).max(60);
        let mut sites = BTreeSet::new();
        sites.extend(dated.iter().map(|frame| site(frame)));
        let mut lanes: Vec<_> = sites.into_iter().map(str::to_owned).collect();
        if lanes.len() > MAX_LANES {
            // GONG's six have names, and its test sites only a letter.
            lanes.sort_by_key(|site| site.len() < 3);
            lanes.splice(MAX_LANES - 1.., ["Others".to_owned()]);
        }
        let mut timeline = Self { span: [first - margin, last + margin], lanes, dots: Vec::new() };
        let mut dots = BTreeMap::new();
        for dot in dated.iter().filter_map(|frame| timeline.dot(screening, frame)) {
            let place = [dot.share * COLUMNS, dot.score * LEVELS].map(|along| along as u16);
            dots.entry((dot.verdict != Verdict::Normal, dot.lane, place)).or_insert(dot);
        }
        timeline.dots = dots.into_values().collect();
        Some(timeline)
    }

    pub fn dot(&self, screening: &Screening, frame: &Frame) -> Option<Dot> {
        let lane = self.lanes.iter().position(|lane| lane == site(frame));
        Some(Dot {
            frame: frame.id,
            lane: lane.unwrap_or(self.lanes.len() - 1),
            share: self.share(frame.time?.as_second()),
            score: screening.score(frame).unwrap_or(1.0),
            verdict: screening.verdict(frame),
        })
    }

    pub fn share(&self, second: i64) -> f32 {
        (second - self.span[0]) as f32 / (self.span[1] - self.span[0]) as f32
    }
}

fn site(frame: &Frame) -> &str {
    frame.site.as_deref().unwrap_or("No site")
}
