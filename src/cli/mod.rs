//! The commands. Progress goes to standard error, and a short summary to standard output.

pub mod advice;
mod compare;
mod demo;
mod explore;
mod export;
mod figure;
mod info;
mod input;
mod install;
mod measure;
mod merge;
pub mod program;
mod scan;
mod screen;
mod sensitivity;
mod terminal;

use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};

use self::scan::survey;
use self::screen::{curate, evaluate, labels};

/// Finds rare events in solar observations. With no command, it opens the window.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, max_term_width = 100)]
pub struct Cli {
    /// A cube, a run or survey folder, full-disk images or a screening folder to open in the window
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show what Sunsift makes of a cube: its axes, wavelengths and missing values
    Info(info::Arguments),
    /// Find the rare spectra in a cube, and write a run folder
    Scan(Box<scan::Arguments>),
    /// Scan every observation under some folders, and write one catalogue of their events
    Survey(Box<survey::Arguments>),
    /// Mark an event of a run as interesting or as an artefact
    Mark(explore::Mark),
    /// Show what makes a pixel of a run rare, and list the pixels most like it
    Pixel(explore::Inspect),
    /// Write maps of a line: its intensity, continuum, velocity, width, asymmetry and polarisation
    Measure(measure::Arguments),
    /// Check a run against others: do other methods, seeds or wavelengths find the same events?
    Compare(compare::Arguments),
    /// Say what a run would have missed, by planting simulated events in its cube
    Sensitivity(sensitivity::Arguments),
    /// Tell a run where its input has moved to
    Locate(explore::Locate),
    /// Join the shards of a scan, a survey or a screening
    Merge(merge::Arguments),
    /// Find the bad frames among full-disk images, and write a screening folder
    Screen(screen::Arguments),
    /// Write the good frames of a screening, or the best of each hour, as a list, a table or links
    Select(curate::Select),
    /// Say how much time each site and the network were usable, and why not, as a figure or a table
    Report(curate::Report),
    /// Compare the screening methods on labelled frames that they have not learnt from
    Evaluate(evaluate::Arguments),
    /// Give, undo, export and merge the labels of a screening folder
    Labels(labels::Arguments),
    /// Draw a figure of a run or a screening as PDF, SVG or PNG, or a film as GIF or MP4
    Figure(Box<figure::Arguments>),
    /// Write the rare pixels' original spectra, a list of them, a mask or DS9 regions
    Export(export::Arguments),
    /// Print a paragraph on what was done, for a paper's methods section
    Methods(export::Methods),
    /// Write simulated data
    #[command(subcommand)]
    Demo(demo::Demo),
    /// Print a script that completes commands and options in a shell
    Completions(install::Completions),
    /// Put Sunsift and its icon in the application menu of a Linux desktop
    AddToDesktop(install::Desktop),
}

impl Command {
    fn run(self, program: &Path) -> anyhow::Result<()> {
        match self {
            Self::Info(arguments) => info::run(&arguments),
            Self::Scan(arguments) => scan::run(*arguments),
            Self::Survey(arguments) => survey::run(*arguments),
            Self::Mark(arguments) => explore::mark(arguments),
            Self::Pixel(arguments) => explore::inspect(arguments),
            Self::Measure(arguments) => measure::run(arguments),
            Self::Compare(arguments) => compare::run(arguments),
            Self::Sensitivity(arguments) => sensitivity::run(arguments),
            Self::Locate(arguments) => explore::locate(arguments),
            Self::Merge(arguments) => merge::run(arguments),
            Self::Screen(arguments) => screen::run(arguments),
            Self::Select(arguments) => curate::select(arguments),
            Self::Report(arguments) => curate::report(arguments),
            Self::Evaluate(arguments) => evaluate::run(arguments),
            Self::Labels(arguments) => labels::run(arguments),
            Self::Figure(arguments) => figure::run(*arguments),
            Self::Export(arguments) => export::run(arguments),
            Self::Methods(arguments) => export::methods(arguments),
            Self::Demo(demo) => demo.run(),
            Self::Completions(arguments) => install::completions(arguments),
            Self::AddToDesktop(arguments) => install::add_to_desktop(arguments, program),
        }
    }
}
