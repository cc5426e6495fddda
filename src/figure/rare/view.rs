//! The settings checked against a run, with every open choice made.

use std::ops::Range;
use std::sync::Arc;

use super::maps;
use crate::data::{Cube, Pixel, WavelengthRange};
use crate::features::Features;
use crate::figure::{FigureSettings, Kind, MAX_PANELS, MapLook};
use crate::job::Progress;
use crate::look::{self, Rgb, Scale};
use crate::rare::{self, ImageAt, QuietArea, QuietSun, Run, Verdict};
use crate::{Error, Result};

pub struct View<'a> {
    pub run: &'a Run,
    pub settings: &'a FigureSettings,
    pub progress: &'a Progress,
    pub t: usize,
    pub channel: usize,
    pub wavelength: usize,
    /// The columns and the rows on show.
    pub field: [Range<usize>; 2],
    pub picks: Vec<Pick>,
    /// What spectra are normalised by.
    pub sized_by: Features,
    /// A run of an early release has no images or spectra without its input, and no quiet Sun.
    pub has_values: bool,
    pub quiet: Option<Arc<QuietSun>>,
    /// An error if the image can't be had, which matters only to a figure that shows it.
    pub intensity: Result<Scale>,
    pub log_p: Scale,
}

/// A pixel whose spectrum is plotted.
pub struct Pick {
    pub pixel: Pixel,
    pub name: String,
    pub slot: usize,
    pub colour: Rgb,
}

fn within(what: &str, index: usize, count: usize) -> Result<usize> {
    if index < count {
        return Ok(index);
    }
    Err(Error::invalid(format!("it has no {what} {index}: they run from 0 to {}.", count - 1)))
}

fn shown(what: &str, range: &Option<Range<usize>>, count: usize) -> Result<Range<usize>> {
    let range = range.clone().unwrap_or(0..count);
    within(what, range.start, count)?;
    Ok(range.start..range.end.clamp(range.start + 1, count))
}

impl<'a> View<'a> {
    pub fn new(
        run: &'a Run,
        settings: &'a FigureSettings,
        most_picks: usize,
        progress: &'a Progress,
    ) -> Result<Self> {
        let Run { cube, scan, excerpt, .. } = run;
        let (extent, features) = (cube.extent(), &scan.model.features);
        let field = [
            shown("column", &settings.x, extent.width)?,
            shown("row", &settings.y, extent.height)?,
        ];
        let (t, picks) = if settings.pins.is_empty() || settings.kind == Kind::Events {
            event_picks(run, settings, &field, most_picks)?
        } else {
            pin_picks(cube, settings)?
        };
        let channel = settings.channel.unwrap_or(features.planes[0].channel);
        let channel = within("channel", channel, extent.channels)?;
        let (t, sized_by) = (within("frame", t, extent.frames)?, features.sizing(cube));
        let quiet = match excerpt.quiet_sun(cube, (t, &settings.quiet_area), &sized_by, progress) {
            Err(Error::NoInput { .. }) if settings.quiet_area == QuietArea::Automatic => None,
            quiet => Some(quiet?),
        };
        let brightest = quiet.as_ref().map(|quiet| quiet.brightest(channel, features));
        let wavelength = settings.wavelength.or(brightest).unwrap_or(0);
        let wavelength = within("wavelength", wavelength, extent.wavelengths)?;

        let is_polarised = cube.has_stokes() && channel > 0;
        let image =
            excerpt.image(cube, ImageAt { t: image_frame(run, settings, t), channel, wavelength });
        let intensity =
            image.map(|values| maps::intensity_scale(&values, is_polarised, settings.intensity));
        let log_p = maps::log_p_scale(&scan.map, &run.tail, settings.log_p);
        Ok(Self {
            run,
            settings,
            progress,
            t,
            channel,
            wavelength,
            field,
            picks,
            sized_by,
            has_values: has_values(run),
            quiet,
            intensity,
            log_p,
        })
    }

    pub fn require_picks(&self) -> Result<()> {
        if self.picks.is_empty() {
            return Err(Error::invalid(
                "no event is in view. Widen the view or the tail, or pin a pixel.",
            ));
        }
        Ok(())
    }

    /// Looks that give any other frame this one's colours.
    pub fn steady_looks(&self, settings: &FigureSettings) -> (MapLook, MapLook) {
        let steady = |Scale { limits, stretch, colours, reversed }| MapLook {
            percentiles: None,
            limits: Some(limits),
            stretch: Some(stretch),
            colours: Some(colours),
            reversed: Some(reversed),
        };
        (self.intensity.clone().map_or(settings.intensity, steady), steady(self.log_p))
    }

    pub fn rest_angstrom(&self) -> Option<f64> {
        let wavelengths = &self.run.cube.wavelengths;
        let plotted = || Some(WavelengthRange(self.wavelength_abscissa(Some).ok()?.axis.ends));
        let line_centre = || self.quiet.as_ref()?.line_centre(wavelengths, plotted()?);
        let rest = self.settings.rest_angstrom.or_else(line_centre);
        rest.filter(|&rest| wavelengths.have_velocities() && rest > 0.0)
    }

    /// The quiet Sun's value at the wavelength on show.
    pub fn quiet_level(&self, channel: usize) -> f32 {
        self.quiet.as_ref().map_or(f32::NAN, |quiet| quiet.raw.profile[(channel, self.wavelength)])
    }

    /// With its time if, for want of the input, it is that of another frame.
    pub fn quiet_name(&self) -> String {
        match self
            .run
            .excerpt
            .quiet_frame()
            .filter(|&t| t != self.t && !self.run.input.is_at_hand())
        {
            Some(t) => format!("Quiet Sun, {}", self.time_text(t)),
            None => "Quiet Sun".to_owned(),
        }
    }

    /// When a frame was taken; empty unless the cube is a series.
    pub fn time_text(&self, t: usize) -> String {
        let cube = &self.run.cube;
        match cube.utc(Pixel { t, y: 0, x: 0 }) {
            _ if cube.extent().frames == 1 => String::new(),
            Some(utc) => utc.strftime("%H:%M:%S\u{a0}UT").to_string(),
            None => format!("frame\u{a0}{t}"),
        }
    }
}

fn has_values(run: &Run) -> bool {
    run.input.is_at_hand() || run.excerpt.image_near(0).is_some()
}

/// The frame whose image is shown for frame `t`. Without the input it is the nearest that the run has,
/// unless that very frame was asked for.
pub fn image_frame(run: &Run, settings: &FigureSettings, t: usize) -> usize {
    let is_exact = run.input.is_at_hand() || settings.frame == Some(t);
    run.excerpt.image_near(t).filter(|_| !is_exact).map_or(t, |kept| kept.t)
}

/// The frame to show, and the pins.
fn pin_picks(cube: &Cube, settings: &FigureSettings) -> Result<(usize, Vec<Pick>)> {
    if settings.pins.len() > MAX_PANELS {
        return Err(Error::invalid(format!("a figure takes at most {MAX_PANELS} pins.")));
    }
    let (extent, t) = (cube.extent(), settings.frame.or(settings.pins[0].t).unwrap_or(0));
    let mut picks = Vec::new();
    for pin in &settings.pins {
        let (x, y) = (within("column", pin.x, extent.width)?, within("row", pin.y, extent.height)?);
        let pixel = Pixel { t: within("frame", pin.t.unwrap_or(t), extent.frames)?, y, x };
        let when = if pixel.t == t { String::new() } else { format!(", frame\u{a0}{}", pixel.t) };
        let name = format!("Pixel {x},\u{a0}{y}{when}");
        picks.push(Pick { pixel, name, slot: pin.slot, colour: look::pin(pin.slot) });
    }
    Ok((t, picks))
}

/// The frame to show, and the first events in view, in the order that the marks give.
fn event_picks(
    run @ Run { cube, scan, tail, marks, .. }: &Run,
    settings: &FigureSettings,
    [columns, rows]: &[Range<usize>; 2],
    most: usize,
) -> Result<(usize, Vec<Pick>)> {
    settings.family.map(|family| tail.family(family)).transpose()?;
    let (mut order, marked) =
        (rare::order(&scan.map, tail, marks), marks.by_event(&scan.map, tail));
    let peak = |event: usize| tail.events[event].peak;
    order.retain(|&event| {
        let is_artefact = marked[event].verdict() == Some(Verdict::Artefact);
        let is_in_view =
            columns.contains(&peak(event).pixel.x) && rows.contains(&peak(event).pixel.y);
        is_in_view
            && !is_artefact
            && settings.family.is_none_or(|only| peak(event).family == Some(only))
    });
    if settings.by_family {
        let first =
            |family| order.iter().copied().find(|&event| peak(event).family == Some(family));
        order = (0..tail.families.len()).filter_map(first).collect();
    }
    let t = settings.frame.or(order.first().map(|&event| peak(event).pixel.t)).unwrap_or(0);
    let has_frames = scan.map.extent.frames > 1;
    if has_frames && settings.kind == Kind::Overview {
        let is_known = |event: usize| {
            let pixel = Pixel { t, ..peak(event).pixel };
            run.input.is_at_hand() || !has_values(run) || run.excerpt.has_spectra(cube, pixel)
        };
        order.retain(|&event| tail.events[event].frames.contains(&t) && is_known(event));
    }
    let pick = |(slot, &event): (usize, &usize)| {
        let (mut pixel, family) =
            (peak(event).pixel, peak(event).family.filter(|_| settings.by_family));
        if !has_frames || settings.kind == Kind::Overview {
            pixel.t = t;
        }
        let mut name = family
            .map_or("Event".to_owned(), |family| format!("Family\u{a0}{}, event", family + 1));
        name += &format!("\u{a0}{}", event + 1);
        let note = Some(marked[event].note()).filter(|note| settings.notes && !note.is_empty());
        name.extend(note.map(|note| format!(": {note}")));
        Pick { pixel, name, slot, colour: family.map_or(look::pin(slot), look::family) }
    };
    Ok((t, order.iter().take(most).enumerate().map(pick).collect()))
}
