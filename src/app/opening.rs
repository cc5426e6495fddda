//! Turns what the user chose or dropped into a view, or into the question that must come first.

use std::path::{Path, PathBuf};

use super::dialogs::Dialog;
use super::explore::Explore;
use super::open_form::OpenForm;
use super::review::{Form, Review};
use crate::Result;
use crate::data::{self, OpenOptions};
use crate::demo::frames::Frames;
use crate::demo::series::Series;
use crate::demo::sunspot::Sunspot;
use crate::job::Progress;
use crate::rare::{self, Run};
use crate::screen::{self, Contents, Request, Screening};

#[derive(Clone)]
pub enum Source {
    Paths(Vec<PathBuf>),
    /// Paths that are not to be screened.
    Data(Vec<PathBuf>),
    Cube(Vec<PathBuf>, OpenOptions),
    Run {
        folder: PathBuf,
        input: PathBuf,
    },
    Demo,
    DemoSeries,
    Screen {
        inputs: Vec<PathBuf>,
        out: PathBuf,
    },
    DemoFrames,
}

pub enum Opened {
    /// With the path to list among the recent ones.
    Explore(Box<Explore>, PathBuf),
    /// With the screening folder, and any warnings.
    Review(Box<Review>, PathBuf, Vec<String>),
    Question(Dialog),
}

impl Source {
    pub fn open(self, demo_folder: &Path, progress: &Progress) -> Result<Opened> {
        match self {
            Self::Paths(paths) => match &paths[..] {
                [folder] if Screening::is_folder(folder) => open_screening(folder),
                [folder] if rare::is_run_folder(folder) => {
                    Self::Data(paths).open(demo_folder, progress)
                }
                _ => match screen::recognise(&paths) {
                    Contents::Other => Self::Data(paths).open(demo_folder, progress),
                    contents => Ok(ask(Form::screen(paths, contents == Contents::Unclear))),
                },
            },
            Self::Screen { inputs, out } => screen(&inputs, &out, progress)
                .or_else(|error| Ok(ask(Form::screen(inputs, false).after(&out, &error)))),
            Self::DemoFrames => {
                let inputs = [demo_folder.join("simulated-frames")];
                // The table of true classes is written last.
                if !inputs[0].join("labels.csv").exists() {
                    Frames::default().write(&inputs[0], progress)?;
                }
                screen(&inputs, &screen::default_folder(&inputs), progress)
            }
            Self::Data(paths) => match &paths[..] {
                [folder] if rare::is_run_folder(folder) => {
                    open_run(folder, &Run::find_input(folder)?, progress)
                }
                paths => open_cube(paths, &OpenOptions::default()),
            },
            Self::Cube(paths, options) => open_cube(&paths, &options),
            Self::Run { folder, input } => open_run(&folder, &input, progress),
            Self::DemoSeries => {
                let path = demo_folder.join("simulated-series.fits");
                Series::simulate(0).write(&path, progress)?;
                open_cube(&[path], &OpenOptions::default())
            }
            Self::Demo => {
                let path = demo_folder.join("simulated-sunspot.fits");
                Sunspot::simulate(0).write(&path)?;
                open_cube(&[path], &OpenOptions::default())
            }
        }
    }
}

fn open_screening(folder: &Path) -> Result<Opened> {
    let screening = Screening::open(folder)?;
    let warning =
        "Not all images have been read, since the screening was stopped. Press F5 to go on.";
    let warnings = screening.is_unfinished()?.then(|| warning.to_owned());
    Ok(review(screening, Vec::from_iter(warnings)))
}

fn screen(inputs: &[PathBuf], out: &Path, progress: &Progress) -> Result<Opened> {
    let request = Request { inputs: inputs.to_vec(), out: out.to_owned(), ..Request::default() };
    screen::run(&request, progress).map(|outcome| review(outcome.screening, outcome.warnings))
}

fn review(screening: Screening, warnings: Vec<String>) -> Opened {
    let folder = screening.folder().to_owned();
    Opened::Review(Box::new(Review::new(screening)), folder, warnings)
}

fn ask(form: Form) -> Opened {
    Opened::Question(Dialog::Review(Box::new(form)))
}

fn open_cube(paths: &[PathBuf], options: &OpenOptions) -> Result<Opened> {
    let form = OpenForm::new(paths, options);
    match data::open(paths, options) {
        Ok(cube) => {
            let path = cube.path.clone();
            Ok(Opened::Explore(Box::new(Explore::new(cube, form)), path))
        }
        Err(error) if !form.has_choices() => Err(error),
        Err(error) => Ok(Opened::Question(Dialog::Reading(Box::new(form.after(&error))))),
    }
}

fn open_run(folder: &Path, input: &Path, progress: &Progress) -> Result<Opened> {
    if !input.exists() {
        let (folder, typed_path) = (folder.to_owned(), input.display().to_string());
        return Ok(Opened::Question(Dialog::Locate { folder, typed_path }));
    }
    let run = Run::open(folder, input, progress)?;
    let form = OpenForm::new(&run.cube.files, &run.cube.options);
    Ok(Opened::Explore(Box::new(Explore::of_run(run, folder, form)?), folder.to_owned()))
}
