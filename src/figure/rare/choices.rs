//! The settings checked against a run, with every open choice made.

use std::ops::Range;

use crate::data::{Cube, Pixel};
use crate::figure::{FigureSettings, Kind, MAX_PANELS};
use crate::job::Progress;
use crate::plot::{Panel, Pick, Plot, Scene, Source, VelocityAxis};
use crate::rare::{self, ImageAt, QuietArea, Run, Verdict};
use crate::{Error, Result, look};

pub struct Choices<'a> {
    pub run: &'a Run,
    pub settings: &'a FigureSettings,
    pub progress: &'a Progress,
    pub scene: Scene,
    /// The columns and the rows on show.
    pub field: [Range<usize>; 2],
    pub picks: Vec<Pick>,
    pub plot: Plot,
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

impl<'a> Choices<'a> {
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
        let brightest =
            quiet.as_ref().map(|quiet| quiet.by_brightness(channel, features.wavelengths())[0]);
        let wavelength = settings.wavelength.or(brightest).unwrap_or(0);
        let wavelength = within("wavelength", wavelength, extent.wavelengths)?;
        let plot = settings.plot.unwrap_or(match (extent.wavelengths, extent.frames) {
            _ if features.power.is_some() => Plot::Sample,
            (2.., _) if features.window == 1 => Plot::Spectrum,
            (_, 2..) => Plot::LightCurve,
            _ => Plot::Sample,
        });
        let FigureSettings { rest_angstrom, marker_km_s, .. } = *settings;
        let scene = Scene {
            source: run.into(),
            at: ImageAt { t, channel, wavelength },
            range: settings.wavelength_range,
            normalised: settings.normalised,
            velocity: VelocityAxis { rest_angstrom, marker_km_s },
            family: settings.family,
            quiet,
        };
        Ok(Self { run, settings, progress, scene, field, picks, plot })
    }

    pub fn require_picks(&self) -> Result<()> {
        if self.picks.is_empty() {
            return Err(Error::invalid(
                "no event is in view. Widen the view or the tail, or pin a pixel.",
            ));
        }
        Ok(())
    }

    pub fn plot(&self, picks: &[Pick], channel: usize) -> Result<Panel> {
        let scene = self.scene.in_channel(channel);
        let read = |pick: &Pick| self.plot.read(&scene, pick.pixel, self.progress);
        self.plot.panel(&scene, picks, &picks.iter().map(read).collect::<Result<Vec<_>>>()?)
    }

    /// The one that was chosen, or each Stokes parameter that was scanned.
    pub fn plotted_channels(&self) -> Vec<usize> {
        let is_chosen = self.settings.channel.is_some() || self.plot == Plot::Sample;
        match is_chosen || !self.run.cube.has_stokes() {
            true => vec![self.scene.at.channel],
            false => self.run.scan.model.features.channels(),
        }
    }

    /// The chosen one, or the largest.
    pub fn families(&self) -> Vec<usize> {
        let all = 0..self.run.tail.families.len();
        let wanted = all.filter(|&family| self.settings.family.is_none_or(|only| only == family));
        wanted.take(self.settings.count.unwrap_or(MAX_PANELS)).collect()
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
        picks.push(Pick { pixel, name, colour: look::pin(pin.slot), has_own_time: pixel.t != t });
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
            run.input.is_at_hand()
                || !Source::from(run).has_values()
                || run.excerpt.has_spectra(cube, pixel)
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
        name.extend((tail.events[event].is_candidate()).then_some(" (candidate)"));
        let note = Some(marked[event].note()).filter(|note| settings.notes && !note.is_empty());
        name.extend(note.map(|note| format!(": {note}")));
        let colour = family.map_or(look::pin(slot), look::family);
        Pick { pixel, name, colour, has_own_time: settings.kind != Kind::Overview }
    };
    Ok((t, order.iter().take(most).enumerate().map(pick).collect()))
}
