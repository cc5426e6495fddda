//! The quiet Sun of the frame on show, and the line that is found in that of the whole observation.

use std::sync::Arc;

use super::feed;
use super::view::{Toggle, View};
use crate::Result;
use crate::app::kit::Derived;
use crate::data::WavelengthRange;
use crate::features::Features;
use crate::physics::Line;
use crate::plot::Source;
use crate::plot::maps::Sheet;
use crate::rare::{QuietArea, QuietSun};
use crate::render::{Raster, Reduction};

/// With what spectra are normalised by.
type Area = (QuietArea, Features);
/// With the channel, the range and the rest wavelength.
type LineIn = (Area, usize, WavelengthRange, Option<f64>);

#[derive(Default)]
pub struct Quiet {
    /// The raster is 1 on its pixels.
    of_frame: Derived<(usize, Area), (Arc<QuietSun>, Arc<Raster>)>,
    /// Only a series has another.
    of_series: Derived<Area, Option<Arc<QuietSun>>>,
    line: Derived<LineIn, Option<Arc<Line>>>,
}

impl Quiet {
    /// `t` is the frame whose image is on show.
    pub fn update(
        &mut self,
        source: &Source,
        view: &View,
        t: usize,
        range: WavelengthRange,
    ) -> Result<()> {
        let area = if source.has_input() { view.quiet_area.clone() } else { QuietArea::Automatic };
        let (area, extent) = ((area, source.sizing()), source.cube.extent());
        // Finding it takes longer than a frame of a film lasts.
        let held = self.of_frame.asked().filter(|_| view.is_on(Toggle::Playing));
        let (t, own) = (held.map_or(t, |key| key.0), source.clone());
        let followed =
            self.of_frame.follow((t, area.clone()), move |(t, (area, sizing)), progress| {
                let quiet = own.excerpt.quiet_sun(&own.cube, (t, &area), &sizing, progress);
                // An exposure may have been dropped.
                let quiet = quiet.or_else(|_| own.reference(&area, progress))?;
                let mask = Sheet::of(&own.cube).join(t, |frame| {
                    Ok(quiet
                        .mask
                        .iter()
                        .map(|&is_quiet| f32::from(is_quiet && frame == t))
                        .collect())
                })?;
                Ok((quiet, feed::raster(&own.cube, mask, Reduction::Maximum)))
            });
        if extent.wavelengths == 1 {
            return followed;
        }
        let reference = if extent.frames == 1 {
            self.of_frame.key().map(|key| key.1.clone()).zip(self.sun())
        } else {
            let own = source.clone();
            self.of_series
                .follow(area, move |(area, _), progress| Ok(own.reference(&area, progress).ok()))?;
            self.of_series.key().cloned().zip(self.of_series.get().cloned().flatten())
        };
        if let Some((area, reference)) = reference {
            let of_run = source.run.as_ref().and_then(|run| run.tail.settings.rest_angstrom);
            let channel = if source.cube.has_stokes() { 0 } else { view.plane.channel };
            let (key, own) =
                ((area, channel, range, view.velocity.rest_angstrom.or(of_run)), source.clone());
            self.line.follow(key, move |(_, channel, range, rest), _| {
                Ok(own.find_line(&reference, channel, Some(range), rest))
            })?;
        }
        followed
    }

    pub fn sun(&self) -> Option<Arc<QuietSun>> {
        self.of_frame.get().map(|(quiet, _)| Arc::clone(quiet))
    }

    pub fn mask(&self) -> Option<&Arc<Raster>> {
        self.of_frame.get().map(|(_, mask)| mask)
    }

    pub fn line(&self) -> Option<Arc<Line>> {
        self.line.get()?.clone()
    }

    pub fn is_busy(&self) -> bool {
        self.of_frame.is_busy() || self.of_series.is_busy() || self.line.is_busy()
    }
}
