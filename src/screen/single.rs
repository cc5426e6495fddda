//! One picture judged by itself, with no folder.

use super::catalogue::{Frame, FrameId, Verdict};
use super::measure::{CellMap, Features};
use super::methods::Model;
use crate::Result;
use crate::data::formats::picture::Picture;

pub struct Judged {
    pub verdict: Verdict,
    /// Empty for a normal frame.
    pub reason: String,
    pub score: Option<f32>,
    pub quality: Option<f32>,
    /// `None` where no solar disk was found.
    pub cells: Option<CellMap>,
}

/// By the default method, without the checks that need a frame's neighbours in time.
pub fn judge(picture: &Picture) -> Result<Judged> {
    let (Features { facts, faults, .. }, model) = (Features::of(picture, &[])?, Model::default());
    let frame = Frame {
        id: FrameId(0),
        file: String::new(),
        path: Default::default(),
        is_absent: false,
        site: None,
        time: None,
        duplicate_of: None,
        label: None,
        has_conflict: false,
        judgement: model.scorer().judge(&facts, &[]),
        facts: Ok(facts.clone()),
    };
    Ok(Judged {
        verdict: frame.verdict(model.thresholds),
        reason: model.reason(&frame),
        score: frame.score(model.thresholds),
        quality: frame.quality(),
        cells: model.scorer().map(&facts, &[], &faults, model.cause(&frame)),
    })
}
