//! What the user can do in the Review view.

use std::ops::Range;
use std::path::PathBuf;

use super::browser::Query;
use crate::screen::evaluation;
use crate::screen::{
    Class, Curation, Filter, FrameId, Label, LabelInput, Prefer, Request, Screening, Thresholds,
};

#[derive(Clone)]
pub enum BrowseAction {
    SetQuery(Query),
    Inspect(Option<usize>),
    ToggleStretch,
    ToggleBlink,
    /// The grid's places on the screen, and how many make a row.
    Scrolled(Range<usize>, usize),
}

#[derive(Clone, Copy)]
pub enum ModelAction {
    SetThresholds(Thresholds),
    NudgeThreshold(f32),
    CancelRun,
}

/// What takes a dialog, or the window's help.
#[derive(Clone, Copy)]
pub enum Ask {
    Method,
    Limits,
    SavedModel,
    Evaluate,
    Import,
    Merge,
    Disagreements,
    Export(Export),
    Select,
    Report,
    /// Where the screening folder has gone.
    Folder,
    Figure,
    MethodsText,
}

/// For the window's notice; `None` takes that away.
#[derive(Clone)]
pub struct News(pub Option<String>);

/// An action that must wait until the one before it is on the disk.
#[derive(Clone)]
pub enum Step {
    Label(Class, &'static str),
    /// A colleague's, for the frame on show.
    Agree(Label),
    Unlabel,
    Undo,
    Redo,
    Move(Move, Choice),
    Choose(FrameId, Choice),
    SelectAll,
    SelectNone,
    Import(LabelInput),
    Merge(PathBuf, Prefer),
    Export(Export, PathBuf),
    Select(Box<Curation>, PathBuf),
    Report(Filter, PathBuf),
    /// Lists the last import's disagreements, starting at this frame.
    Settle(FrameId),
    Refit,
    UndoRefit,
    ScreenAgain,
    Run(Box<Request>),
    Evaluate(evaluation::Settings),
    /// Takes over from a run: its result or, if it was stopped, what it left in the folder.
    Adopt(Option<Box<Screening>>),
    /// Takes in the frames that another process has screened, and stays with the frame on show.
    Follow(Box<Screening>),
}

#[derive(Clone, Copy)]
pub enum Move {
    Frames(isize),
    Rows(isize),
    Pages(isize),
}

/// How a frame joins the selection.
#[derive(Clone, Copy)]
pub enum Choice {
    Only,
    Toggle,
    Extend,
}

#[derive(Clone, Copy)]
pub enum Export {
    Labels,
    Rejects,
    Disagreements,
}
