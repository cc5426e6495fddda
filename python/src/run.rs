//! Scans, and their runs.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use sunsift::features::{Area, Mask};
use sunsift::figure::{self, Figure, FigureSettings, Kind};
use sunsift::rare::{Draft, Filling, Input, MAX_FAMILIES, TABLES, tables};
use sunsift::{Cut, ModelSource, Replace, ScanRequest, ScanSettings, Selection, TailSettings};

use crate::advice::exception;
use crate::cube::{self, Cube};
use crate::keywords::{Keywords, choice, refusal};
use crate::watch::{Report, watch};

#[pyclass(frozen)]
pub struct Run {
    run: sunsift::Run,
    /// A run that is not saved has a folder that is gone.
    is_saved: bool,
}

fn replacing(given: &Keywords) -> PyResult<Replace> {
    Ok(if given.is_set("overwrite")? { Replace::Anything } else { Replace::SameData })
}

fn mask(given: &Keywords, name: &str, cube: &sunsift::Cube) -> PyResult<Option<Mask>> {
    let Some(value) = given.any(name)? else { return Ok(None) };
    let mask = match value.cast::<Cube>() {
        Ok(array) => {
            Mask::of(name.to_owned(), &array.get().0, cube).map_err(|it| refusal(name, it))
        }
        Err(_) => Mask::read(&value.extract::<PathBuf>()?, cube).map_err(exception),
    };
    mask.map(Some)
}

fn settings(given: &Keywords, cube: &sunsift::Cube) -> PyResult<ScanSettings> {
    let fit = given.fit_settings()?;
    let model = given.get("model")?.map(|path| ModelSource::Load { path, seed: fit.seed });
    for name in ["method", "preset", "epochs", "members"] {
        if model.is_some() && given.any(name)?.is_some() {
            return Err(refusal(name, "leave it out, as the model= says what it is"));
        }
    }
    let view = |name: String| choice(&name).map_err(|cause| refusal("views", cause));
    let views = given.get::<Vec<String>>("views")?.into_iter().flatten().map(view);
    Ok(ScanSettings {
        selection: Selection {
            ranges: cube::ranges(given)?,
            stokes: given.parse("stokes")?.unwrap_or_default(),
            channels: given.get("channels")?.unwrap_or_default(),
            kind: given.parse("features")?,
            normalisation: given.choice("normalise")?.unwrap_or_default(),
        },
        model: model.unwrap_or(ModelSource::Train(fit)),
        views: views.collect::<PyResult<_>>()?,
        area: Area {
            x: given.get("x")?,
            y: given.get("y")?,
            frames: given.get("frames")?,
            mask: mask(given, "mask", cube)?,
        },
        train_on: mask(given, "train_on", cube)?
            .map(|mask| Area { mask: Some(mask), ..Area::default() }),
        memory: given.parse("memory")?.unwrap_or_default(),
        device: given.choice("device")?.unwrap_or_default(),
    })
}

fn tail(given: &Keywords) -> PyResult<TailSettings> {
    let cut =
        match (given.within("tail_percent", 1e-9..=100.0)?, given.within("below", -1e30..=1e30)?) {
            (Some(_), Some(_)) => {
                return Err(refusal("below", "give this or tail_percent=, not both"));
            }
            (percent, below) => percent.map(Cut::Percent).or(below.map(Cut::Below)),
        };
    Ok(TailSettings {
        cut: cut.unwrap_or(Cut::Chance),
        families: given.within("families", 1..=MAX_FAMILIES)?,
        show_spikes: given.is_set("show_spikes")?,
        rest_angstrom: given.within("rest", 1e-3..=1e12)?,
    })
}

#[pymethods]
impl Run {
    #[staticmethod]
    fn scan(cube: &Cube, given: Keywords, report: &Report) -> PyResult<Self> {
        let (cube, out) = (Arc::clone(&cube.0), given.get::<PathBuf>("out")?);
        let (settings, tail, replace) =
            (settings(&given, &cube)?, tail(&given)?, replacing(&given)?);
        let is_saved = out.is_some();
        let run = watch(report, move |progress| {
            let Some(out) = out else {
                return sunsift::Run::scan_in_passing(cube, settings, tail, progress);
            };
            let request = ScanRequest { settings, tail, replace, ..ScanRequest::to(absolute(out)) };
            Ok(sunsift::Run::scan(cube, &request, &Filling::default(), progress)?.run)
        })?;
        Ok(Self { run, is_saved })
    }

    #[staticmethod]
    fn open(folder: PathBuf, input: Option<PathBuf>, report: &Report) -> PyResult<Self> {
        let folder = absolute(folder);
        let run = watch(report, move |progress| match input {
            Some(input) => sunsift::Run::open_events(&folder, progress)?.locate(&input, progress),
            None => sunsift::Run::open(&folder, progress),
        })?;
        Ok(Self { run, is_saved: true })
    }

    /// The same run, in this folder.
    fn saved(&self, folder: PathBuf, given: Keywords, report: &Report) -> PyResult<Self> {
        let (mut run, replace) = (self.run.clone(), replacing(&given)?);
        let run = watch(report, move |progress| {
            run.save_as(&absolute(folder), replace, progress).map(|_| run)
        })?;
        Ok(Self { run, is_saved: true })
    }

    fn folder(&self) -> Option<PathBuf> {
        self.is_saved.then(|| self.run.folder().to_owned())
    }

    /// Its own or else one among the window's unsaved runs, where no mark is lost.
    fn folder_to_show(&self, report: &Report) -> PyResult<PathBuf> {
        let run = self.run.clone();
        let leave =
            move |progress: &_| Draft::leave(&sunsift::app::drafts_folder(), &run, progress);
        self.folder().map_or_else(|| watch(report, leave), Ok)
    }

    fn cube(&self) -> Cube {
        Cube(Arc::clone(&self.run.cube))
    }

    /// In (t, y, x) order.
    fn logp<'py>(&self, report: &Report<'py>) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let scan = Arc::clone(&self.run.scan);
        let values = watch(report, move |progress| {
            let mut values = Vec::with_capacity(scan.map.extent.pixels());
            for t in 0..scan.map.extent.frames {
                values.extend(progress.check().and_then(|()| scan.map.frame(t))?);
            }
            Ok(values)
        })?;
        Ok(values.into_pyarray(report.py()))
    }

    /// The cards of the map's FITS file.
    fn header(&self) -> PyResult<String> {
        self.run.scan.map.header_text().map_err(exception)
    }

    /// The rows of one of the run's CSV files.
    fn table(&self, name: String, report: &Report) -> PyResult<Vec<Vec<String>>> {
        let run = self.run.clone();
        watch(report, move |_| {
            let named = TABLES.into_iter().zip(tables::all(&run)?).filter(|(own, _)| *own == name);
            Ok(named.flat_map(|(_, rows)| rows).collect())
        })
    }

    fn finding(&self) -> String {
        let count = || sunsift::look::counted(self.run.tail.events.len(), "event");
        self.run.tail.finding().unwrap_or_else(count)
    }

    fn notes(&self) -> Vec<String> {
        self.run.scan.notes.clone()
    }

    /// What has changed in its input. It needs none, so one that is missing goes unsaid.
    fn input_note(&self) -> Option<String> {
        let sunsift::Run { input, cube, .. } = &self.run;
        input.note(&sunsift::files::name(&cube.path)).filter(|_| *input != Input::Missing)
    }

    fn figure(&self, path: PathBuf, given: Keywords, report: &Report) -> PyResult<()> {
        figure::check_name(&path).map_err(|_| refusal("path", "give a .pdf, .svg or .png"))?;
        let kind = given.choice("kind")?.unwrap_or(Kind::Overview);
        let (width, dpi) = (given.choice("width")?, given.within("dpi", 30..=1200)?);
        let (run, folder, overwrite) =
            (self.run.clone(), self.folder(), given.is_set("overwrite")?);
        watch(report, move |progress| {
            let kept = folder.map(|folder| FigureSettings::kept(&folder, kind)).transpose()?;
            let mut settings = kept.flatten().unwrap_or(FigureSettings::of(kind)).within(&run);
            settings.width = width.unwrap_or(settings.width);
            settings.dots_per_inch = dpi.unwrap_or(settings.dots_per_inch);
            Figure::of_run(&run, &settings, progress)?.write(&path, overwrite)
        })
    }
}

/// Python may change its working folder while the run is open.
fn absolute(path: PathBuf) -> PathBuf {
    std::path::absolute(&path).unwrap_or(path)
}
