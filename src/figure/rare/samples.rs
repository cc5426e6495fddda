//! Plots of the features as they were scored: of single pixels, and of families.

use super::plots::Abscissa;
use super::view::{Pick, View};
use crate::data::Pixel;
use crate::features::keep_shape;
use crate::figure::MAX_PANELS;
use crate::figure::axis::Spacing;
use crate::figure::panel::{GREY, Layer, Legend, Panel};
use crate::look;
use crate::rare::Run;
use crate::{Error, Remedy, Result};

impl View<'_> {
    /// The channel itself if it was scanned, or else the first that was.
    fn scanned(&self, channel: usize) -> usize {
        let planes = &self.run.scan.model.features.planes;
        planes.iter().find(|plane| plane.channel == channel).unwrap_or(&planes[0]).channel
    }

    /// One cut through a sample: along time or frequency if it has that, else along wavelength,
    /// channel or x.
    fn cut(&self, channel: usize) -> Result<Abscissa> {
        let (cube, features) = (&*self.run.cube, &self.run.scan.model.features);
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

    fn sample(&self, pixel: Pixel) -> Result<Vec<f32>> {
        let Run { cube, scan, tail, .. } = self.run;
        let number = scan.map.extent.index(scan.map.on_grid(pixel));
        let mut sample = match tail.sample_at(&scan.map, pixel) {
            Some(kept) => kept.to_vec(),
            None => Vec::from_iter(scan.model.features.gather(cube, &[number], self.progress)?),
        };
        if self.settings.normalised {
            keep_shape(&mut sample);
        }
        Ok(sample)
    }

    /// What a scan of plain spectra has stored to compare them with.
    fn quiet_sample(&self, abscissa: &Abscissa) -> Option<Layer> {
        let (features, quiet) = (&self.run.scan.model.features, self.quiet.as_ref()?);
        let level = |column: usize| {
            let plane = features.planes[column / features.per_plane()];
            quiet.raw.profile[(plane.channel, plane.wavelength)]
        };
        let mut sample = Vec::from_iter((0..features.count()).map(level));
        if self.settings.normalised {
            keep_shape(&mut sample);
        }
        Some(abscissa.line(&self.quiet_name(), GREY, |column| sample[column]).listed(Legend::Below))
    }

    /// The median and the band of all pixels or, without the input, the quiet Sun.
    fn references(&self, abscissa: &Abscissa) -> Result<Vec<Layer>> {
        let typical = match self.run.excerpt.typical(&self.run.cube, &self.run.scan, self.progress)
        {
            Err(Error::NoInput { .. }) => return Ok(Vec::from_iter(self.quiet_sample(abscissa))),
            typical => typical?,
        };
        let levels = if self.settings.normalised { typical.normalised } else { typical.raw };
        let references = [
            abscissa.line("Median of all pixels", GREY, |column| levels[(1, column)]),
            abscissa.band("5–95 %", GREY, |column| [0, 2].map(|row| levels[(row, column)])),
        ];
        Ok(references.map(|layer| layer.listed(Legend::Below)).into())
    }

    fn against(&self, references: &[Layer], abscissa: &Abscissa, layers: Vec<Layer>) -> Panel {
        let layers = references.iter().cloned().chain(layers);
        let features = &self.run.scan.model.features;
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
        let (abscissa, mut lines) = (self.cut(self.scanned(channel))?, Vec::new());
        for pick in picks {
            let sample = self.sample(pick.pixel)?;
            lines.push(
                abscissa
                    .line(&pick.name, pick.colour, |column| sample[column])
                    .listed(Legend::Inside),
            );
        }
        Ok(self.against(&self.references(&abscissa)?, &abscissa, lines))
    }

    /// The chosen one, or the largest.
    pub fn shown_families(&self) -> Vec<usize> {
        let all = 0..self.run.tail.families.len();
        let wanted = all.filter(|&family| self.settings.family.is_none_or(|only| only == family));
        wanted.take(self.settings.count.unwrap_or(MAX_PANELS)).collect()
    }

    /// Each one's mean, in a band of one standard deviation.
    pub fn family_plots(&self) -> Result<Vec<Panel>> {
        let (features, families) = (&self.run.scan.model.features, &self.run.tail.families);
        if families.is_empty() {
            return Err(
                Error::invalid("its tail is empty, so it has no families.").with(Remedy::WidenTail)
            );
        }
        let channel = self.scanned(self.channel);
        let abscissa = self.cut(channel)?;
        let is_spectrum = features.is_spectrum()
            && features.planes.iter().filter(|plane| plane.channel == channel).count() > 1
            && (self.settings.normalised || features.normalisation == Default::default());
        let typical = if is_spectrum { None } else { Some(self.references(&abscissa)?) };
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
                Some(typical) => self.against(typical, &abscissa, layers),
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
