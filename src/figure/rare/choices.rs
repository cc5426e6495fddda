//! The settings checked against a run, with every open choice made.

use std::ops::Range;
use std::path::PathBuf;

use crate::data::{Cube, Pixel};
use crate::figure::{FigureSettings, Kind, MAX_PANELS};
use crate::job::Progress;
use crate::plot::maps::{Ranges, Sheet};
use crate::plot::{Context, Panel, Pick, Plot, Scene, Source, VelocityAxis};
use crate::rare::{self, ImageAt, QuietArea, Run, Verdict};
use crate::{Error, Result, look};

/// What all the frames of a film share.
pub struct Stage<'a> {
    pub run: &'a Run,
    source: Source,
    channel: usize,
    context: Option<Context>,
}

pub struct Choices<'a> {
    pub run: &'a Run,
    pub context: Option<&'a Context>,
    pub sheet: Sheet,
    pub settings: &'a FigureSettings,
    pub progress: &'a Progress,
    pub scene: Scene,
    /// The columns and the rows on show.
    pub field: Ranges,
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

impl<'a> Stage<'a> {
    pub fn new(run: &'a Run, settings: &FigureSettings, progress: &Progress) -> Result<Self> {
        let (mut source, extent) = (Source::from(run), run.cube.extent());
        let channel = settings.channel.unwrap_or(run.leading_channel());
        let channel = within("channel", channel, extent.channels)?;
        let has_plots = !matches!(settings.kind, Kind::Histogram | Kind::Timeline | Kind::Loss);
        if extent.wavelengths > 1 && has_plots {
            // If there is none, a figure that needs it says why.
            let reference = run.reference(&settings.quiet_area, progress).ok();
            let (range, rest) = (settings.wavelength_range, settings.rest_angstrom);
            source.line =
                reference.and_then(|quiet| source.find_line(&quiet, channel, range, rest));
        }
        let shows_context = matches!(settings.kind, Kind::Overview | Kind::Map | Kind::Events);
        let path = settings.context.as_ref().filter(|_| shows_context);
        Ok(Self {
            run,
            source,
            channel,
            context: path.map(|path| Context::open(path, &run.cube)).transpose()?,
        })
    }

    pub fn inputs(&self) -> Vec<PathBuf> {
        let context = self.context.iter().flat_map(|context| context.cube.files.clone());
        self.run.inputs().into_iter().chain(context).collect()
    }
}

impl<'a> Choices<'a> {
    pub fn new(
        Stage { run, source, channel, context }: &'a Stage,
        settings: &'a FigureSettings,
        most_picks: usize,
        progress: &'a Progress,
    ) -> Result<Self> {
        let Run { cube, scan, excerpt, .. } = run;
        let (extent, features) = (cube.extent(), &scan.model.features);
        let sheet = Sheet::of(cube);
        let field = [
            shown("column", &settings.x, sheet.size[0])?,
            shown("row", &settings.y, sheet.size[1])?,
        ];
        let (t, mut picks) = if settings.pins.is_empty() || settings.kind == Kind::Events {
            event_picks(run, settings, &field, most_picks)?
        } else {
            pin_picks(cube, settings)?
        };
        if settings.kind != Kind::Events {
            picks.extend(drawn_picks(cube, settings, t)?);
        }
        let (t, sized_by) = (within("frame", t, extent.frames)?, features.sizing(cube));
        let quiet = match extent.frames {
            1 => run.reference(&settings.quiet_area, progress),
            _ => excerpt.quiet_sun(cube, (t, &settings.quiet_area), &sized_by, progress),
        };
        let quiet = match quiet {
            Err(Error::NoInput { .. }) if settings.quiet_area == QuietArea::Automatic => None,
            // A frame of a film may be blank.
            Err(_) if extent.frames > 1 => Some(run.reference(&settings.quiet_area, progress)?),
            quiet => Some(quiet?),
        };
        let brightest =
            quiet.as_ref().map(|quiet| quiet.by_brightness(*channel, features.wavelengths())[0]);
        let wavelength = settings.wavelength.or(brightest).unwrap_or(0);
        let wavelength = within("wavelength", wavelength, extent.wavelengths)?;
        let plot = chosen_plot(run, settings)?;
        let FigureSettings { rest_angstrom, marker_km_s, .. } = *settings;
        let scene = Scene {
            source: source.clone(),
            at: ImageAt { t, channel: *channel, wavelength },
            range: settings.wavelength_range,
            normalised: Scene::normalises(settings.normalised, source),
            velocity: VelocityAxis { rest_angstrom, marker_km_s },
            family: settings.family,
            quiet,
        };
        Ok(Self {
            run,
            context: context.as_ref(),
            sheet,
            settings,
            progress,
            scene,
            field,
            picks,
            plot,
        })
    }

    pub fn require_picks(&self) -> Result<()> {
        if self.plotted().is_empty() {
            let or_pin = if self.settings.kind == Kind::Events { "" } else { ", or pin a pixel" };
            let cause = format!("no event is in view. Widen the view or the tail{or_pin}.");
            return Err(Error::invalid(cause));
        }
        Ok(())
    }

    /// The picks that the plot is for.
    pub fn plotted(&self) -> Vec<Pick> {
        self.picks.iter().filter(|pick| self.plot.takes(pick)).cloned().collect()
    }

    pub fn plots(&self, picks: &[Pick], channel: usize) -> Result<Vec<Panel>> {
        let scene = self.scene.in_channel(channel);
        let read = |pick: &Pick| self.plot.read(&scene, pick, self.progress);
        self.plot.panels(&scene, picks, &picks.iter().map(read).collect::<Result<Vec<_>>>()?)
    }

    /// The one that was chosen, or each Stokes parameter that was scanned.
    pub fn plotted_channels(&self) -> Vec<usize> {
        let is_chosen =
            self.settings.channel.is_some() || matches!(self.plot, Plot::Sample | Plot::Stokes);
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

/// By default the one that suits what was scanned.
fn chosen_plot(Run { cube, scan, .. }: &Run, settings: &FigureSettings) -> Result<Plot> {
    let (extent, features) = (cube.extent(), &scan.model.features);
    // A row of events is of one pixel, whatever path has been drawn.
    let takes_cut = settings.kind != Kind::Events;
    let asked = settings.plot.filter(|&plot| takes_cut || plot != Plot::Cut);
    let plot = asked.unwrap_or(match (extent.wavelengths, extent.frames) {
        _ if takes_cut && !settings.path.is_empty() => Plot::Cut,
        _ if features.power.is_some() => Plot::Sample,
        (2.., _) if features.window == 1 => Plot::Spectrum,
        (_, 2..) => Plot::LightCurve,
        _ => Plot::Sample,
    });
    if matches!(plot, Plot::Stokes | Plot::Spectrogram | Plot::Cut) && !plot.applies(cube) {
        Err(Error::invalid(format!("its axes, {}, allow no such plot.", cube.axes_text())))
    } else if plot == Plot::Cut && settings.path.is_empty() {
        Err(Error::invalid("a cut needs a path."))
    } else {
        Ok(plot)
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
        let name = match extent.is_stare() {
            true => format!("Row {y}, frame\u{a0}{}", pixel.t),
            false => format!("Pixel {x},\u{a0}{y}{when}"),
        };
        picks.push(Pick {
            has_own_time: pixel.t != t,
            ..Pick::of_pixel(pixel, name, look::pin(pin.slot))
        });
    }
    Ok((t, picks))
}

fn drawn_picks(cube: &Cube, settings: &FigureSettings, t: usize) -> Result<Vec<Pick>> {
    let [width, height] = Sheet::of(cube).size;
    let region = settings.region.as_ref().filter(|ranges| !ranges.iter().any(Range::is_empty));
    let corner = region.map(|[x, y]| [x.end - 1, y.end - 1]);
    for &[x, y] in settings.path.iter().chain(&corner) {
        within("column", x, width).and(within("row", y, height))?;
    }
    let region = region.map(|region| Pick::of_region(cube, region, t));
    Ok(region.into_iter().chain(Pick::of_path(&settings.path)).collect())
}

/// The frame to show, and the first events in view, in the order that the marks give.
fn event_picks(
    run @ Run { cube, scan, tail, marks, .. }: &Run,
    settings: &FigureSettings,
    [columns, rows]: &Ranges,
    most: usize,
) -> Result<(usize, Vec<Pick>)> {
    settings.family.map(|family| tail.family(family)).transpose()?;
    let mut order = settings.listing.apply(&tail.events, rare::order(&scan.map, tail, marks));
    let (marked, sheet) = (marks.by_event(&scan.map, tail), Sheet::of(cube));
    let peak = |event: usize| tail.events[event].peak;
    order.retain(|&event| {
        let is_artefact = marked[event].verdict() == Some(Verdict::Artefact);
        let [column, row] = sheet.spot(peak(event).pixel);
        let is_in_view = columns.contains(&column) && rows.contains(&row);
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
    let is_of_one_frame = settings.kind == Kind::Overview && !sheet.is_stare;
    if has_frames && is_of_one_frame {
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
        if !has_frames || is_of_one_frame {
            pixel.t = t;
        }
        let mut name = family
            .map_or("Event".to_owned(), |family| format!("Family\u{a0}{}, event", family + 1));
        name += &format!("\u{a0}{}", event + 1);
        name.extend((tail.events[event].is_candidate()).then_some(" (candidate)"));
        let note = Some(marked[event].note()).filter(|note| settings.notes && !note.is_empty());
        name.extend(note.map(|note| format!(": {note}")));
        let colour = family.map_or(look::pin(slot), look::family);
        Pick { has_own_time: !is_of_one_frame, ..Pick::of_pixel(pixel, name, colour) }
    };
    Ok((t, order.iter().take(most).enumerate().map(pick).collect()))
}
