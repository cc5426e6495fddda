//! Every change that the user can make to the Explore view.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::display::Display;
use super::preview::Preview;
use super::saving::Saving;
use super::scan_form::ScanForm;
use super::{Against, Explore, List, Pin, PixelPlot, VelocityAxis};

use crate::app::image_frame::Viewport;
use crate::app::theme::MAX_PINS;
use crate::data::Pixel;
use crate::figure::FigureSettings;
use crate::job::Job;
use crate::rare::{Change, ImageAt, Input, QuietArea, Replace, TailSettings, Verdict};

pub const PLAY_INTERVAL: Duration = Duration::from_millis(120);

#[derive(Clone)]
pub enum Action {
    Scan,
    CancelScan,
    Check(Against),
    /// Puts a check beside the run or, with `None`, goes back to Explore.
    ShowCheck(Option<usize>),
    SwitchView,
    RemoveCheck(usize),
    ShowMapPlot(MapPlot),
    SaveTo(PathBuf, Replace),
    /// Gives up what is not saved.
    Discard,
    /// Takes in those that another window or a command has made.
    LookForMarks,
    SetScanForm(Box<ScanForm>),
    SetTail(TailSettings),
    SetPlane(ImageAt),
    StepWavelength(isize),
    StepFrame(isize),
    SetBrightMultiple(f32),
    ShowPixelPlot(PixelPlot),
    SetViewport(Viewport),
    SetVisible(Option<[Range<usize>; 2]>),
    KeepFigure(Box<FigureSettings>),
    Fit,
    SetDisplay(usize, Display),
    SetVelocityAxis(VelocityAxis),
    SetQuietArea(QuietArea),
    Toggle(Toggle),
    Hover(Option<Pixel>),
    Pin(Pixel),
    Unpin(Pixel),
    UnpinAll,
    MovePin([isize; 2]),
    ShowList(List),
    SelectEvent(usize),
    StepEvent(isize),
    /// The selected event or mark. A second time, it takes the verdict off.
    Mark(Verdict),
    SetNote(String),
    /// Goes to a mark's place, to change it.
    ChooseMark(Pixel),
    FindSimilar,
    /// Goes to a pixel from a list.
    Visit(Pixel),
    /// A second time, it lets go of the family.
    SelectFamily(usize),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Toggle {
    Contours,
    Blink,
    Normalised,
    Playing,
    QuietSun,
    BrightContour,
    /// In place of the histogram.
    Timeline,
    /// The next drag on a map marks the quiet Sun.
    DrawingQuietSun,
}

/// What is plotted of the whole map.
#[derive(Clone, Copy, PartialEq)]
pub enum MapPlot {
    Histogram,
    Timeline,
    /// Against brightness or, in Compare, against the other run.
    Scatter,
}

impl Explore {
    pub fn allows(&self, action: &Action) -> bool {
        match action {
            Action::Scan => self.scanning.is_none() && self.input == Input::Same,
            Action::CancelScan => self.scanning.is_some() || self.checks.progress().is_some(),
            Action::SwitchView => !self.checks.list.is_empty(),
            Action::StepEvent(_) | Action::Toggle(Toggle::Blink | Toggle::Contours) => {
                self.results.is_some()
            }
            Action::Mark(_) => self.mark_target().is_some(),
            Action::FindSimilar => {
                let pinned = self.results.as_ref().zip(self.view.pins.last());
                self.input.is_at_hand()
                    && pinned.is_some_and(|(results, pin)| results.is_scored(pin.pixel))
            }
            Action::UnpinAll | Action::MovePin(_) => !self.view.pins.is_empty(),
            _ => true,
        }
    }

    pub fn apply(&mut self, action: Action) {
        match action {
            Action::Scan => self.start_scan(),
            Action::CancelScan => {
                (self.scanning, self.preview) = (None, None);
                self.checks.cancel();
            }
            Action::Check(against) => {
                self.results.as_ref().inspect(|first| self.checks.start(against, &first.run));
            }
            Action::ShowCheck(index) => self.show_check(index),
            Action::SwitchView => {
                self.show_check(self.checks.shown.xor(self.checks.list.len().checked_sub(1)))
            }
            Action::RemoveCheck(index) => self.checks.remove(index),
            Action::ShowMapPlot(plot) => {
                self.view.shows_scatter = plot == MapPlot::Scatter;
                self.view.switches.retain(|&on| on != Toggle::Timeline);
                self.view.switches.extend((plot == MapPlot::Timeline).then_some(Toggle::Timeline));
            }
            Action::SaveTo(folder, replace) => {
                self.saving.iter_mut().for_each(|saving| saving.save_to(folder.clone(), replace));
            }
            Action::Discard => self.discard(),
            Action::LookForMarks => self.saving.iter_mut().for_each(Saving::look_for_marks),
            Action::SetScanForm(form) => {
                if form.is_picking {
                    self.view.pixel_plot = PixelPlot::Spectrum;
                }
                let has_picked = self.scan_form.is_picking && !form.is_picking;
                self.scan_form = *form;
                has_picked.then(|| self.follow_range());
            }
            Action::SetTail(settings) if self.can_cut(settings) => self.work.tail = settings,
            Action::SetTail(_) => {}
            Action::SetPlane(plane) => self.show_plane(plane),
            Action::StepWavelength(step) => {
                self.view.plane.wavelength =
                    wrapped(self.view.plane.wavelength, step, self.cube.extent().wavelengths);
            }
            Action::StepFrame(step) => {
                self.show_plane(ImageAt {
                    t: wrapped(self.view.plane.t, step, self.cube.extent().frames),
                    ..self.view.plane
                });
            }
            Action::SetBrightMultiple(multiple) => self.view.bright_multiple = multiple,
            Action::ShowPixelPlot(plot) => self.view.pixel_plot = plot,
            Action::SetViewport(viewport) => self.view.viewport = viewport,
            Action::SetVisible(ranges) => self.visible_px = ranges,
            Action::KeepFigure(settings) => {
                self.work.figures.retain(|kept| kept.kind != settings.kind);
                self.work.figures.push(*settings);
            }
            Action::Fit => self.view.viewport = Viewport::default(),
            Action::SetDisplay(which, display) => self.view.displays[which] = display,
            Action::SetVelocityAxis(axis) => self.view.velocity = axis,
            Action::SetQuietArea(area) => {
                self.view.quiet_area = area;
                self.view
                    .switches
                    .retain(|&on| on != Toggle::DrawingQuietSun && on != Toggle::QuietSun);
                self.view.switches.push(Toggle::QuietSun);
            }
            Action::Toggle(switch) if self.is_on(switch) => {
                self.view.switches.retain(|&on| on != switch)
            }
            Action::Toggle(switch) => self.view.switches.push(switch),
            Action::Hover(pixel) => self.hovered = pixel,
            Action::Pin(pixel) => self.pin(pixel, false),
            Action::Unpin(pixel) => self.view.pins.retain(|pin| pin.pixel != pixel),
            Action::UnpinAll => self.view.pins.clear(),
            Action::MovePin([right, up]) => {
                let extent = self.cube.extent();
                if let Some(Pin { pixel, .. }) = self.view.pins.last_mut() {
                    pixel.x = pixel.x.saturating_add_signed(right).min(extent.width - 1);
                    pixel.y = pixel.y.saturating_add_signed(up).min(extent.height - 1);
                }
            }
            Action::ShowList(list) => self.view.list = list,
            Action::SelectEvent(event) => self.select_event(event),
            Action::StepEvent(step) => self.step_event(step),
            Action::Mark(verdict) => self.give_verdict(verdict),
            Action::SetNote(text) => self.change_mark(Change { verdict: None, note: Some(text) }),
            Action::ChooseMark(pixel) => {
                self.visit(pixel);
                self.chosen_mark = Some(pixel);
            }
            Action::FindSimilar => {
                (self.similar_to, self.view.list) =
                    (self.view.pins.last().map(|pin| pin.pixel), List::Similar)
            }
            Action::Visit(pixel) => self.visit(pixel),
            Action::SelectFamily(family) => {
                if let Some(results) = &mut self.results {
                    results.selected_family =
                        Some(family).filter(|_| results.selected_family != Some(family));
                }
            }
        }
    }

    /// The event that the latest pin is in.
    pub(super) fn selected_event(&self) -> Option<usize> {
        self.results.as_ref()?.rare_pixel(self.view.pins.last()?.pixel)?.event
    }

    pub(super) fn play(&mut self) {
        if self.is_on(Toggle::Playing)
            && !self.image.is_busy()
            && self.last_played.elapsed() >= PLAY_INTERVAL
        {
            self.last_played = Instant::now();
            let has_frames = self.cube.extent().frames > 1;
            self.apply(if has_frames { Action::StepFrame(1) } else { Action::StepWavelength(1) });
        }
    }

    fn show_check(&mut self, index: Option<usize>) {
        if index.is_some() != self.checks.shown.is_some() {
            self.view.shows_scatter = index.is_some();
        }
        self.checks.shown = index;
    }

    fn can_cut(&self, settings: TailSettings) -> bool {
        self.results.as_ref().is_none_or(|results| results.run.can_cut(settings))
    }

    fn discard(&mut self) {
        let Some(saving) = &mut self.saving else { return };
        saving.give_up(&self.work);
        self.draft.as_ref().filter(|_| saving.is_draft()).inspect(|draft| draft.discard());
    }

    fn start_scan(&mut self) {
        let Some(draft) = self.draft.clone() else { return };
        self.has_stopped_scan = false;
        self.scan_form.is_picking = false;
        self.follow_range();
        let (cube, form) = (Arc::clone(&self.cube), self.scan_form.clone());
        let filling = Arc::clone(&self.preview.insert(Preview::default()).filling);
        let tail = self.work.tail;
        filling.look_at(self.view.plane.t);
        self.scanning = Some(Job::spawn(move |progress| {
            draft.scan(cube, (form.settings()?, tail), &filling, progress)
        }));
    }

    /// Pins are places, so they come along to another frame.
    fn show_plane(&mut self, plane: ImageAt) {
        self.view.plane = plane;
        self.view.pins.iter_mut().for_each(|pin| pin.pixel.t = plane.t);
    }

    fn select_event(&mut self, event: usize) {
        let tail = self.results.as_ref().and_then(|results| results.tail());
        if let Some(pixel) = tail.and_then(|tail| Some(tail.events.get(event)?.peak.pixel)) {
            self.visited.insert(pixel);
            self.has_just_marked = false;
            self.visit(pixel);
        }
    }

    /// A mark reorders the list, so the step after one goes to the best event not yet seen.
    fn step_event(&mut self, step: isize) {
        let Some(results) = &self.results else { return };
        let Some((tail, order)) = results.tail().zip(results.order()) else { return };
        let unseen =
            order.iter().position(|&event| !self.visited.contains(&tail.events[event].peak.pixel));
        let row = order.iter().position(|&event| Some(event) == self.selected_event());
        let row = row
            .map(|row| row.saturating_add_signed(step))
            .filter(|_| !(self.has_just_marked && step > 0));
        if let Some(&event) = order.get(row.or(unseen).unwrap_or(0)) {
            self.select_event(event);
        }
    }

    fn visit(&mut self, pixel: Pixel) {
        let (extent, has_frames) = (
            self.cube.extent(),
            self.results.as_ref().is_some_and(|r| r.scan.map.extent.frames > 1),
        );
        self.show_plane(ImageAt {
            t: if has_frames { pixel.t } else { self.view.plane.t },
            ..self.view.plane
        });
        self.view.pins.retain(|pin| !pin.marks_event);
        self.chosen_mark = None;
        self.pin(Pixel { t: self.view.plane.t, ..pixel }, true);
        self.view.viewport =
            self.view.viewport.centred_on([pixel.x, pixel.y], [extent.width, extent.height]);
    }

    fn pin(&mut self, pixel: Pixel, marks_event: bool) {
        if let Some(index) = self.view.pins.iter().position(|pin| pin.pixel == pixel) {
            let pin = self.view.pins.remove(index);
            return self.view.pins.push(Pin { marks_event: marks_event && pin.marks_event, ..pin });
        }
        if self.view.pins.len() == MAX_PINS {
            self.view.pins.remove(0);
        }
        let slot = (0..MAX_PINS).find(|&slot| self.view.pins.iter().all(|pin| pin.slot != slot));
        self.view.pins.push(Pin { pixel, slot: slot.unwrap_or(0), marks_event });
    }
}

fn wrapped(index: usize, step: isize, length: usize) -> usize {
    (index as isize + step).rem_euclid(length as isize) as usize
}
