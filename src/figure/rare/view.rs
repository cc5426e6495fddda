//! The settings checked against a run, with every open choice made.

use std::ops::Range;

use super::{Subject, maps};
use crate::data::{Cube, Pixel, WavelengthRange};
use crate::features::Features;
use crate::figure::{FigureSettings, Kind, MAX_PANELS, MapLook};
use crate::job::Progress;
use crate::look::{self, Rgb, Scale};
use crate::rare::{QuietSun, Verdict};
use crate::{Error, Result};

pub struct View<'a> {
    pub subject: Subject<'a>,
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
    pub quiet: QuietSun,
    pub intensity: Scale,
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
        subject: Subject<'a>,
        settings: &'a FigureSettings,
        most_picks: usize,
        progress: &'a Progress,
    ) -> Result<Self> {
        let Subject { cube, scan, .. } = subject;
        let (extent, features) = (cube.extent(), &scan.model.features);
        let field = [
            shown("column", &settings.x, extent.width)?,
            shown("row", &settings.y, extent.height)?,
        ];
        let (t, picks) = if settings.pins.is_empty() || settings.kind == Kind::Events {
            event_picks(subject, settings, &field, most_picks)?
        } else {
            pin_picks(cube, settings)?
        };
        let channel = settings.channel.unwrap_or(features.planes[0].channel);
        let channel = within("channel", channel, extent.channels)?;
        let sized_by = match features.is_spectrum() {
            true => features.clone(),
            false => Features::whole_spectra(cube, 0..1),
        };
        let t = within("frame", t, extent.frames)?;
        let quiet = QuietSun::find(cube, t, &settings.quiet_area, &sized_by, progress)?;
        let strength = |&index: &usize| quiet.raw.profile[(channel, index)].abs().max(0.0);
        let scanned = features.planes.iter().map(|plane| plane.wavelength);
        let brightest = scanned.max_by(|a, b| strength(a).total_cmp(&strength(b)));
        let wavelength = settings.wavelength.or(brightest).unwrap_or(0);
        let wavelength = within("wavelength", wavelength, extent.wavelengths)?;

        let (values, _) = cube.plane(t, channel, wavelength)?.into_raw_vec_and_offset();
        let is_polarised = cube.has_stokes() && channel > 0;
        let intensity = maps::intensity_scale(&values, is_polarised, settings.intensity);
        let log_p = maps::log_p_scale(&scan.map, subject.tail, settings.log_p);
        Ok(Self {
            subject,
            settings,
            progress,
            t,
            channel,
            wavelength,
            field,
            picks,
            sized_by,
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
    pub fn steady_looks(&self) -> (MapLook, MapLook) {
        let steady = |Scale { limits, stretch, colours, reversed }| MapLook {
            percentiles: None,
            limits: Some(limits),
            stretch: Some(stretch),
            colours: Some(colours),
            reversed: Some(reversed),
        };
        (steady(self.intensity), steady(self.log_p))
    }

    pub fn rest_angstrom(&self) -> Option<f64> {
        let wavelengths = &self.subject.cube.wavelengths;
        let plotted = || Some(WavelengthRange(self.wavelength_abscissa(Some).ok()?.axis.ends));
        let line_centre = || self.quiet.line_centre(wavelengths, plotted()?);
        let rest = self.settings.rest_angstrom.or_else(line_centre);
        rest.filter(|&rest| wavelengths.have_velocities() && rest > 0.0)
    }

    /// The quiet Sun's value in the image on show.
    pub fn quiet_level(&self) -> f32 {
        self.quiet.raw.profile[(self.channel, self.wavelength)]
    }

    /// When a frame was taken; empty unless the cube is a series.
    pub fn time_text(&self, t: usize) -> String {
        let cube = self.subject.cube;
        match cube.utc(Pixel { t, y: 0, x: 0 }) {
            _ if cube.extent().frames == 1 => String::new(),
            Some(utc) => utc.strftime("%H:%M:%S\u{a0}UT").to_string(),
            None => format!("frame\u{a0}{t}"),
        }
    }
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
    Subject { cube, scan, tail, marks }: Subject,
    settings: &FigureSettings,
    [columns, rows]: &[Range<usize>; 2],
    most: usize,
) -> Result<(usize, Vec<Pick>)> {
    settings.family.map(|family| tail.family(family)).transpose()?;
    let (mut order, marked) = (marks.order(cube, scan, tail)?, marks.by_event(scan, tail));
    let peak = |event: usize| tail.events[event].peak;
    order.retain(|&event| {
        let is_artefact = marked[event].is_some_and(|mark| mark.verdict == Some(Verdict::Artefact));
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
        order.retain(|&event| tail.events[event].frames.contains(&t));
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
        name.extend(
            marked[event]
                .filter(|mark| !mark.note.is_empty())
                .map(|mark| format!(": {}", mark.note)),
        );
        Pick { pixel, name, slot, colour: family.map_or(look::pin(slot), look::family) }
    };
    Ok((t, order.iter().take(most).enumerate().map(pick).collect()))
}
