//! The form in which the user corrects how a file is read.

use std::path::PathBuf;

use eframe::egui::{CollapsingHeader, ComboBox, Grid, ScrollArea, TextEdit, Ui};

use crate::Error;
use crate::app::kit::widgets;
use crate::data::{self, Axis, AxisOrder, Choices, Cube, OpenOptions, Window, shape_text};

#[derive(Clone)]
pub struct OpenForm {
    paths: Vec<PathBuf>,
    /// The spectral windows or the channels, and whether each is ticked.
    windows: Vec<(Window, bool)>,
    /// Name and shape of each array that could be the cube.
    variables: Vec<(String, Vec<usize>)>,
    chosen: usize,
    /// For each axis longer than 1; `None` leaves it to Sunsift.
    axes: Vec<Option<Axis>>,
    wavelengths: String,
    pixel_size: String,
    dispersion: String,
    cadence: String,
    fill: String,
    problem: Option<String>,
    /// The problem is only that no window is chosen yet, which is no fault.
    is_question: bool,
}

impl OpenForm {
    pub fn new(paths: &[PathBuf], choices: Choices, options: &OpenOptions) -> Self {
        let Choices { arrays, windows, .. } = choices;
        let chosen = arrays.iter().position(|(name, _)| Some(name) == options.variable.as_ref());
        let axes = options.axes.iter().flat_map(|order| order.axes().iter().copied().map(Some));
        Self {
            paths: paths.to_vec(),
            windows: ticked(windows, options.variable.as_deref().unwrap_or_default()),
            variables: arrays,
            chosen: chosen.unwrap_or(0),
            axes: axes.collect(),
            wavelengths: options.wavelengths.clone().unwrap_or_default(),
            pixel_size: options.pixel_size.map(|size| size.to_string()).unwrap_or_default(),
            dispersion: options.dispersion.map(|step| step.to_string()).unwrap_or_default(),
            cadence: options.cadence.map(|seconds| seconds.to_string()).unwrap_or_default(),
            fill: options.fill.map(|value| value.to_string()).unwrap_or_default(),
            problem: None,
            is_question: false,
        }
    }

    /// Whether the form could help with files that failed to open.
    pub fn has_choices(&self) -> bool {
        !(self.variables.is_empty() && self.windows.is_empty())
    }

    /// Starts from what was made of the file.
    pub fn showing(self, cube: &Cube) -> Self {
        let chosen = self.variables.iter().position(|(name, _)| *name == cube.variable.name);
        let windows = self.windows.iter().map(|(window, _)| window.clone());
        let long_axes = cube.named_axes().filter(|&(_, length)| length > 1);
        Self {
            chosen: chosen.unwrap_or(0),
            axes: long_axes.map(|(axis, _)| Some(axis)).collect(),
            windows: ticked(windows.collect(), &cube.variable.name),
            ..self
        }
    }

    /// Says why the last try failed. The form itself is the remedy.
    pub fn after(self, error: &Error) -> Self {
        let cause = match error {
            Error::File { path, cause, .. }
                if self.paths.iter().all(|own| own.starts_with(path)) =>
            {
                cause.clone()
            }
            other => other.to_string(),
        };
        let is_question = !self.windows.is_empty() && self.windows.iter().all(|(_, on)| !on);
        Self { problem: Some(widgets::sentence(&cause)), is_question, ..self }
    }

    pub fn title(&self) -> &'static str {
        match self.windows.first() {
            None => "How to read this file",
            Some((window, _)) if window.wavelengths.is_empty() => "Choose channels",
            Some(_) => "Choose a spectral window",
        }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Option<(Vec<PathBuf>, OpenOptions)> {
        ui.weak(match &self.paths[..] {
            [first, _, ..] => format!("{} and {} more", first.display(), self.paths.len() - 1),
            paths => paths.iter().map(|path| path.display().to_string()).collect(),
        });
        if self.is_question {
            ui.label("Tick one, or several to join them.");
        } else if let Some(problem) = &self.problem {
            ui.colored_label(ui.visuals().warn_fg_color, problem);
        }
        ui.add_space(4.0);
        let grid = |name| Grid::new(name).spacing([14.0, 8.0]);
        if self.windows.is_empty() {
            grid("reading").show(ui, |ui| {
                if !self.variables.is_empty() {
                    self.array_rows(ui);
                }
                self.scale_rows(ui);
            });
        } else {
            self.window_list(ui);
            // An instrument's own files seldom need these.
            let is_corrected = !(self.dispersion.is_empty() && self.pixel_size.is_empty());
            let fold = CollapsingHeader::new("Correct the scales").default_open(is_corrected);
            let fold =
                fold.show_unindented(ui, |ui| grid("scales").show(ui, |ui| self.scale_rows(ui)));
            fold.header_response.on_hover_text("Only if the file's header is wrong");
        }
        let options = widgets::confirm_row(ui, "Open").then(|| self.options())?;
        if let Err(problem) = &options {
            (self.problem, self.is_question) = (Some(widgets::sentence(problem)), false);
        }
        Some((self.paths.clone(), options.ok()?))
    }

    fn scale_rows(&mut self, ui: &mut Ui) {
        let rows = [
            ("Wavelengths", &mut self.wavelengths, "an array's name, or a file with a list in Å"),
            ("Å per pixel", &mut self.dispersion, "only if the file lacks it or is wrong"),
            ("Arcsec per pixel", &mut self.pixel_size, "0.48, or x and y as 0.35,0.17"),
            ("Seconds per frame", &mut self.cadence, "only if the file lacks times"),
            ("Missing value", &mut self.fill, "such as -9999, if the file doesn't declare it"),
        ];
        for (name, text, hint) in rows {
            let label = ui.label(name);
            ui.add(TextEdit::singleline(text).hint_text(hint).min_size([300.0, 0.0].into()))
                .labelled_by(label.id)
                .on_hover_text(format!(
                    "{}. Left empty, the file decides.",
                    widgets::sentence(hint)
                ));
            ui.end_row();
        }
    }

    fn window_list(&mut self, ui: &mut Ui) {
        ScrollArea::vertical().min_scrolled_height(240.0).max_height(240.0).show(ui, |ui| {
            ui.set_width(ui.available_width());
            for (window, is_ticked) in &mut self.windows {
                ui.checkbox(is_ticked, format!("{}   {}", window.name, window.about))
                    .on_hover_text("Tick several to join them");
            }
        });
        ui.add_space(4.0);
    }

    fn array_rows(&mut self, ui: &mut Ui) {
        let describe =
            |(name, shape): &(String, Vec<usize>)| format!("{name}   {}", shape_text(shape));
        let (label, before) = (ui.label("Array"), self.chosen);
        ComboBox::from_id_salt("array")
            .width(300.0)
            .show_index(ui, &mut self.chosen, self.variables.len(), |index| {
                self.variables.get(index).map(describe).unwrap_or_default()
            })
            .labelled_by(label.id)
            .on_hover_text("Which of the file's arrays is the cube");
        ui.end_row();

        let shape = self.variables.get(self.chosen).map_or(&[][..], |(_, shape)| shape);
        let lengths: Vec<_> = shape.iter().filter(|&&length| length > 1).collect();
        if self.chosen != before || self.axes.len() != lengths.len() {
            self.axes = vec![None; lengths.len()];
        }
        for (index, length) in lengths.into_iter().enumerate() {
            let (label, old) =
                (ui.label(format!("Axis {}, of {length}", index + 1)), self.axes[index]);
            let mut new = old;
            let choices = ComboBox::from_id_salt(index).width(300.0).selected_text(long_name(old));
            let choices = choices.show_ui(ui, |ui| {
                for axis in Axis::ALL.map(Some) {
                    ui.selectable_value(&mut new, axis, long_name(axis))
                        .on_hover_text("An axis that has this name takes the old one in exchange");
                }
            });
            choices.response.labelled_by(label.id).on_hover_text(
                "What changes along this axis. The slowest comes first, as in NumPy.",
            );
            if new != old {
                // The axis that had this name takes the one given up.
                self.axes.iter_mut().filter(|other| **other == new).for_each(|other| *other = old);
                self.axes[index] = new;
            }
            ui.end_row();
        }
    }

    fn options(&self) -> Result<OpenOptions, String> {
        let filled = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let named: Vec<_> = self.axes.iter().flatten().copied().collect();
        let named = if self.variables.is_empty() { Vec::new() } else { named };
        if !named.is_empty() && named.len() < self.axes.len() {
            return Err("name every axis, or none.".to_owned());
        }
        let ticked = self.windows.iter().filter(|(_, is_ticked)| *is_ticked);
        let windows = filled(&Window::joined_name(ticked.map(|(window, _)| window)));
        if windows.is_none() && !self.windows.is_empty() {
            return Err("tick one window or more.".to_owned());
        }
        Ok(OpenOptions {
            axes: (!named.is_empty()).then(|| AxisOrder::new(named)).transpose()?,
            variable: windows.or(self.variables.get(self.chosen).map(|(name, _)| name.clone())),
            wavelengths: filled(&self.wavelengths),
            pixel_size: filled(&self.pixel_size).map(|text| text.parse()).transpose()?,
            dispersion: filled(&self.dispersion)
                .map(|text| data::parse_dispersion(&text))
                .transpose()?,
            cadence: filled(&self.cadence).map(|text| data::parse_cadence(&text)).transpose()?,
            fill: filled(&self.fill).map(|text| data::parse_fill(&text)).transpose()?,
            ..OpenOptions::default()
        })
    }
}

fn ticked(windows: Vec<Window>, names: &str) -> Vec<(Window, bool)> {
    let named = Window::named(&windows, names).unwrap_or_default();
    windows
        .into_iter()
        .enumerate()
        .map(|(index, window)| (window, named.contains(&index)))
        .collect()
}

fn long_name(axis: Option<Axis>) -> &'static str {
    match axis {
        None => "Work it out",
        Some(Axis::T) => "Time",
        Some(Axis::Stokes) => "Stokes I, Q, U, V",
        Some(Axis::Channel) => "Channel",
        Some(Axis::Wav) => "Wavelength",
        Some(Axis::Y) => "y",
        Some(Axis::X) => "x",
    }
}
