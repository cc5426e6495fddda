//! Plots of the features as they were scored: of single pixels, and of families.

use ndarray::Array2;

use super::plots::Abscissa;
use super::view::{Pick, View};
use crate::features::{keep_shape, quantile};
use crate::figure::MAX_PANELS;
use crate::figure::axis::Spacing;
use crate::figure::panel::{GREY, Layer, Legend, Panel};
use crate::look;
use crate::{Error, Result};

/// The pixels that the typical sample is taken from.
const TYPICAL_PIXELS: usize = 400;

impl View<'_> {
    /// The channel itself if it was scanned, or else the first that was.
    fn scanned(&self, channel: usize) -> usize {
        let planes = &self.subject.scan.model.features.planes;
        planes.iter().find(|plane| plane.channel == channel).unwrap_or(&planes[0]).channel
    }

    /// One cut through a sample: along time or frequency if it has that, else along wavelength,
    /// channel or x.
    fn cut(&self, channel: usize) -> Result<Abscissa> {
        let (cube, features) = (self.subject.cube, &self.subject.scan.model.features);
        let (steps, patch, planes) = (features.steps(), features.patch, &features.planes);
        let middle = |plane: usize| plane * features.per_plane() + patch * patch / 2 * steps;
        let of_channel = || (0..planes.len()).filter(|&plane| planes[plane].channel == channel);
        let nearest =
            of_channel().min_by_key(|&plane| planes[plane].wavelength.abs_diff(self.wavelength));
        let first = middle(nearest.unwrap_or(0));
        let along = |x: &dyn Fn(usize) -> f64| {
            (0..steps).map(|step| (first + step, x(step))).collect::<Vec<_>>()
        };
        let cadence =
            cube.times.as_ref().and_then(|times| times.cadence()).filter(|&step| step > 0.0);
        let offset = |index: usize, length: usize| index as f64 - (length / 2) as f64;
        Ok(match (&features.power, cadence) {
            (Some(power), Some(_)) => {
                Abscissa::new("Frequency [mHz]", along(&|step| 1e3 / power.period(step)))
            }
            (Some(power), None) => {
                Abscissa::new("Cycles per frame", along(&|step| 1.0 / power.period(step)))
            }
            (None, _) if steps > 1 => {
                let label = if cadence.is_some() { "Time offset [s]" } else { "Frame offset" };
                Abscissa::new(label, along(&|step| offset(step, steps) * cadence.unwrap_or(1.0)))
            }
            _ if of_channel().count() > 1 => self.wavelength_abscissa(|at| {
                of_channel().find(|&plane| planes[plane].wavelength == at).map(middle)
            })?,
            _ if patch > 1 => {
                let row = (0..patch).map(|x| (first + x - patch / 2, offset(x, patch)));
                let mut abscissa = Abscissa::new("x offset [pixel]", row);
                abscissa.axis.spacing = Spacing::Whole;
                abscissa
            }
            _ => {
                let mut abscissa =
                    Abscissa::new("", (0..planes.len()).map(|plane| (plane, plane as f64)));
                abscissa.axis = abscissa.axis.padded(0.25);
                abscissa.axis.names =
                    (0..planes.len()).map(|plane| features.plane_name(cube, plane)).collect();
                abscissa
            }
        })
    }

    /// Of the map's pixels with these ascending numbers.
    fn rows(&self, pixels: &[usize]) -> Result<Array2<f32>> {
        let features = &self.subject.scan.model.features;
        let mut rows = features.gather(self.subject.cube, pixels, self.progress)?;
        if self.settings.normalised {
            let slices = rows.outer_iter_mut().filter_map(|row| row.into_slice());
            slices.for_each(keep_shape);
        }
        Ok(rows)
    }

    /// An even sample of the scored pixels, from the frame on show if it has any.
    fn typical_rows(&self) -> Result<Array2<f32>> {
        let map = &self.subject.scan.map;
        let has_scores = |&t: &usize| !map.extremes()[t][0].is_nan();
        let t = (0..map.extent.frames)
            .filter(has_scores)
            .min_by_key(|t| t.abs_diff(self.t))
            .unwrap_or(0);
        let frame = map.frame(t)?.into_iter().zip(t * map.extent.frame_pixels()..);
        let scored: Vec<_> =
            frame.filter_map(|(log_p, at)| (!log_p.is_nan()).then_some(at)).collect();
        self.rows(
            &scored
                .iter()
                .copied()
                .step_by((scored.len() / TYPICAL_PIXELS) | 1)
                .collect::<Vec<_>>(),
        )
    }

    fn against_typical(
        &self,
        typical: &Array2<f32>,
        abscissa: &Abscissa,
        layers: Vec<Layer>,
    ) -> Panel {
        let level = |column: usize, share| quantile(typical.column(column).iter().copied(), share);
        let references = [
            abscissa.line("Median of all pixels", GREY, |column| level(column, 0.5)),
            abscissa
                .band("5–95 %", GREY, |column| [0.05, 0.95].map(|share| level(column, share))),
        ];
        let layers = references.map(|layer| layer.listed(Legend::Below)).into_iter().chain(layers);
        let features = &self.subject.scan.model.features;
        let is_raw = features.normalisation == Default::default() && !self.settings.normalised;
        let label = match (features.power.is_some(), is_raw) {
            (true, true) => "Amplitude".to_owned(),
            (true, false) => "Amplitude (norm.)".to_owned(),
            (false, true) => self.with_unit("Intensity".to_owned()),
            (false, false) => "Intensity (norm.)".to_owned(),
        };
        Panel::fitted(abscissa.axis.clone(), &label, layers.collect())
    }

    pub fn samples(&self, picks: &[Pick], channel: usize) -> Result<Panel> {
        let (map, abscissa, mut lines) =
            (&self.subject.scan.map, self.cut(self.scanned(channel))?, Vec::new());
        for pick in picks {
            let row = self.rows(&[map.extent.index(map.on_grid(pick.pixel))])?;
            lines.push(
                abscissa
                    .line(&pick.name, pick.colour, |column| row[(0, column)])
                    .listed(Legend::Inside),
            );
        }
        Ok(self.against_typical(&self.typical_rows()?, &abscissa, lines))
    }

    /// The chosen one, or the largest.
    pub fn shown_families(&self) -> Vec<usize> {
        let all = 0..self.subject.tail.families.len();
        let wanted = all.filter(|&family| self.settings.family.is_none_or(|only| only == family));
        wanted.take(self.settings.count.unwrap_or(MAX_PANELS)).collect()
    }

    /// Each one's mean, in a band of one standard deviation.
    pub fn family_plots(&self) -> Result<Vec<Panel>> {
        let (features, families) = (&self.subject.scan.model.features, &self.subject.tail.families);
        if families.is_empty() {
            return Err(Error::invalid(
                "its tail is empty, so it has no families. Scan with a larger --tail.",
            ));
        }
        let channel = self.scanned(self.channel);
        let abscissa = self.cut(channel)?;
        let is_spectrum = features.is_spectrum()
            && features.planes.iter().filter(|plane| plane.channel == channel).count() > 1
            && (self.settings.normalised || features.normalisation == Default::default());
        let typical = if is_spectrum { None } else { Some(self.typical_rows()?) };
        let plot = |index: usize| {
            let (family, colour) = (&families[index], look::family(index));
            let profile = if self.settings.normalised { &family.normalised } else { &family.raw };
            let ends =
                |at: usize| [-1.0, 1.0].map(|side| profile.mean[at] + side * profile.spread[at]);
            let name = format!("Family\u{a0}{}", index + 1);
            let layers = vec![
                abscissa.band(&format!("{name} ± 1σ"), colour, ends),
                abscissa.line(&name, colour, |at| profile.mean[at]),
            ];
            let panel = match &typical {
                Some(typical) => self.against_typical(typical, &abscissa, layers),
                None => self.against_quiet_sun(channel, layers)?,
            };
            Ok(Panel { tag: format!("{name}, {} px", family.pixels), ..panel })
        };
        let mut plots = self.shown_families().into_iter().map(plot).collect::<Result<Vec<_>>>()?;
        // Shapes are there to be compared.
        if self.settings.normalised {
            let ends = crate::figure::axis::span(plots.iter().flat_map(|plot| plot.y.ends));
            plots.iter_mut().for_each(|plot| plot.y.ends = ends);
        }
        Ok(plots)
    }
}
