//! What the user can do about an error or a doubt. Each front end has its own words for it.

#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Name the axes, as in one of these orders.
    NameAxes(&'static [&'static str]),
    CorrectAxes,
    /// Take a guessed axis for something else, by this order of axes.
    TakeAxisAs {
        meaning: &'static str,
        order: String,
    },
    LeaveOutAxes,
    /// With a list of them.
    ChooseArray(String),
    /// With a list of them.
    ChooseWindow(String),
    /// With a list of them, each on a new line.
    ChooseObservation(String),
    ChooseChannels,
    ChooseRange,
    GiveWavelengths,
    GiveCadence,
    /// The dispersion and the pixel size.
    GiveScales,
    DropStokes,
    DropChannels,

    RaiseMemory,
    UseCpu,
    WidenTail,
    LowerResolution,
    /// A screening method, by its name.
    UseMethod(&'static str),
    GiveModel,

    Overwrite,
    /// Say where a run's input is.
    LocateInput,
    /// The same for shards that are merged.
    NameInput,
    Scan,
    FinishScan,
    Screen,
    /// In a table of labels.
    SayWhatOneMeans,
}
