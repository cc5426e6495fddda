//! Turns what the user chose or dropped into a view, or into the question that must come first.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dialogs::Dialog;
use super::explore::{Document, Explore};
use super::forms::{ObservationsForm, OpenForm, ScreenForm, SurveyForm};
use super::gallery;
use super::kit::advice;
use super::review::Review;
use crate::Result;
use crate::data::{self, Cube, OpenOptions, Pixel};
use crate::demo::frames::Frames;
use crate::demo::series::Series;
use crate::demo::sunspot::Sunspot;
use crate::job::Progress;
use crate::rare::survey::{self, Survey};
use crate::rare::{self, Draft, Input, Run};
use crate::screen::{self, Contents, Request, Screening};

/// Within the program's own folder, where the scans that are not saved yet are kept.
pub const DRAFTS: &str = "unsaved";

#[derive(Clone)]
pub enum Opening {
    Paths(Vec<PathBuf>),
    /// Paths that are not to be screened.
    Data(Vec<PathBuf>),
    Cube(Vec<PathBuf>, OpenOptions),
    /// A run whose input is now at this path.
    Run {
        folder: PathBuf,
        input: PathBuf,
    },
    /// The input of this run as it reads today, to be scanned again.
    InputOf(Box<Run>),
    Demo,
    DemoSeries,
    Screen {
        inputs: Vec<PathBuf>,
        out: PathBuf,
    },
    DemoFrames,
    Survey {
        paths: Vec<PathBuf>,
        out: PathBuf,
    },
    /// A survey's run, at the event that has this pixel.
    Event(PathBuf, Pixel),
}

pub enum Opened {
    /// With the path to list among the recent ones.
    Explore(Box<Explore>, PathBuf),
    /// With the screening folder, and any warnings.
    Review(Box<Review>, PathBuf, Vec<String>),
    Gallery(Box<gallery::Document>),
    /// A run that leads back to its survey.
    Event(Box<Explore>),
    Question(Dialog),
}

impl Opening {
    /// Of the sheet that shows its progress.
    pub fn title(&self) -> &'static str {
        match self {
            Self::Screen { .. } | Self::DemoFrames => "Screening the images",
            Self::Survey { .. } => "Surveying the archive",
            _ => "Opening",
        }
    }

    pub fn open(self, own_folder: &Path, progress: &Progress) -> Result<Opened> {
        let drafts = &own_folder.join(DRAFTS);
        let open_cube =
            |paths: &[PathBuf], options: &OpenOptions| open_cube(paths, options, drafts, progress);
        match self {
            Self::Paths(paths) => match &paths[..] {
                [folder] if Survey::is_folder(folder) => {
                    Ok(gallery(Survey::open(folder, progress)?))
                }
                [folder] if Screening::is_folder(folder) => open_screening(folder),
                [folder] if rare::is_run_folder(folder) => {
                    Self::Data(paths).open(own_folder, progress)
                }
                _ => match screen::recognise(&paths) {
                    Contents::Other => Self::Data(paths).open(own_folder, progress),
                    contents => Ok(ask(ScreenForm::new(paths, contents == Contents::Unclear))),
                },
            },
            Self::Screen { inputs, out } => screen(&inputs, &out, progress)
                .or_else(|error| Ok(ask(ScreenForm::new(inputs, false).after(&out, &error)))),
            Self::Survey { paths, out } => {
                let request = survey::Request {
                    explain: advice::error_text,
                    ..survey::Request::new(paths.clone(), &out)
                };
                Ok(match survey::run(&request, progress) {
                    Ok(outcome) => gallery(outcome.survey),
                    Err(error) => {
                        Opened::Question(Dialog::Survey(SurveyForm::new(paths).after(&out, &error)))
                    }
                })
            }
            Self::Event(folder, pixel) => {
                let mut explore = explore(Run::open(&folder, progress)?, drafts, progress)?;
                explore.go_to_event_at(pixel);
                Ok(Opened::Event(explore))
            }
            Self::DemoFrames => {
                let inputs = [own_folder.join("simulated-frames")];
                // The table of true classes is written last.
                if !inputs[0].join("labels.csv").exists() {
                    Frames::default().write(&inputs[0], progress)?;
                }
                screen(&inputs, &screen::default_folder(&inputs), progress)
            }
            Self::Data(paths) => match &paths[..] {
                [folder] if rare::is_run_folder(folder) => {
                    open_run(Run::open(folder, progress)?, drafts, progress)
                }
                paths => open_cube(paths, &OpenOptions::default()),
            },
            Self::Cube(paths, options) => open_cube(&paths, &options),
            Self::Run { folder, input } => {
                let mut run = Run::open_events(&folder, progress)?.locate(&input, progress)?;
                // A read-only run can be explored with its input all the same.
                run.save(progress).ok();
                open_run(run, drafts, progress)
            }
            Self::InputOf(run) => {
                let (files, options) = run.source();
                let mut opened = open_cube(&files, &options)?;
                if let Opened::Explore(explore, _) = &mut opened {
                    explore.document.follow(&run);
                }
                Ok(opened)
            }
            Self::DemoSeries => {
                let path = own_folder.join("simulated-series.fits");
                Series::simulate(0).write(&path, progress)?;
                open_cube(&[path], &OpenOptions::default())
            }
            Self::Demo => {
                let path = own_folder.join("simulated-sunspot.fits");
                Sunspot::simulate(0).write(&path)?;
                open_cube(&[path], &OpenOptions::default())
            }
        }
    }
}

fn gallery(survey: Survey) -> Opened {
    Opened::Gallery(Box::new(gallery::Document::new(survey)))
}

fn open_screening(folder: &Path) -> Result<Opened> {
    let screening = Screening::open(folder)?;
    let warning =
        "Not all images have been read, since the screening was stopped. Press F5 to go on.";
    let warnings = screening.is_unfinished()?.then(|| warning.to_owned());
    Ok(review(screening, Vec::from_iter(warnings), None))
}

fn screen(inputs: &[PathBuf], out: &Path, progress: &Progress) -> Result<Opened> {
    let request = Request { inputs: inputs.to_vec(), out: out.to_owned(), ..Request::default() };
    let outcome = screen::run(&request, progress)?;
    Ok(review(outcome.screening, outcome.warnings, outcome.indexed.passed_over_text()))
}

fn review(screening: Screening, warnings: Vec<String>, status: Option<String>) -> Opened {
    let folder = screening.folder().to_owned();
    let mut review = Box::new(Review::new(screening));
    review.document.ledger.last_done = status.unwrap_or_default();
    Opened::Review(review, folder, warnings)
}

fn ask(form: ScreenForm) -> Opened {
    Opened::Question(Dialog::Screen(form))
}

fn open_cube(
    paths: &[PathBuf],
    options: &OpenOptions,
    drafts: &Path,
    progress: &Progress,
) -> Result<Opened> {
    let choices = data::choices(paths).unwrap_or_default();
    if !choices.observations.is_empty() {
        return Ok(Opened::Question(Dialog::Observations(ObservationsForm {
            paths: paths.to_vec(),
            found: choices.observations,
        })));
    }
    let form = OpenForm::new(paths, choices, options);
    let cube = match data::open(paths, options) {
        Ok(cube) => cube,
        Err(error) if !form.has_choices() => return Err(error),
        Err(error) => return Ok(Opened::Question(Dialog::Reading(Box::new(form.after(&error))))),
    };
    let (path, (draft, unsaved)) = (cube.path.clone(), claim_draft(drafts, &cube, progress)?);
    let document = match unsaved {
        Some(run) => Document::of_run(run, draft)?,
        None => Document::new(Arc::new(cube), draft),
    };
    Ok(Opened::Explore(Box::new(Explore::new(document, form)), path))
}

fn open_run(run: Run, drafts: &Path, progress: &Progress) -> Result<Opened> {
    let folder = run.folder().to_owned();
    Ok(Opened::Explore(explore(run, drafts, progress)?, folder))
}

fn explore(run: Run, drafts: &Path, progress: &Progress) -> Result<Box<Explore>> {
    let (folder, files) = (run.folder(), &run.cube.files);
    let form = OpenForm::new(files, data::choices(files).unwrap_or_default(), &run.cube.options);
    let mut draft = if folder.starts_with(drafts) { Draft::at(folder)? } else { None };
    if draft.is_none() && run.input == Input::Same {
        draft = spare_draft(drafts, &run.cube, progress)?;
    }
    Ok(Box::new(Explore::new(Document::of_run(run, draft)?, form)))
}

/// One that holds no finished scan, which the next would replace unseen.
fn spare_draft(drafts: &Path, cube: &Cube, progress: &Progress) -> Result<Option<Draft>> {
    let mut passed_over: Vec<Draft> = Vec::new();
    loop {
        match claim_draft(drafts, cube, progress)? {
            (draft, None) => return Ok(draft),
            (Some(draft), _) if passed_over.iter().all(|it| it.folder() != draft.folder()) => {
                passed_over.push(draft)
            }
            // Where files can't be locked, the same one comes again.
            _ => return Draft::temporary(),
        }
    }
}

fn claim_draft(
    drafts: &Path,
    cube: &Cube,
    progress: &Progress,
) -> Result<(Option<Draft>, Option<Run>)> {
    match Draft::claim(drafts, cube, progress) {
        Ok((draft, unsaved)) => Ok((Some(draft), unsaved)),
        Err(_) => progress.check().and_then(|()| Ok((Draft::temporary()?, None))),
    }
}
