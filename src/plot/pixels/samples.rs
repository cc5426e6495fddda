//! Plots of the features as they were scored: what makes a pixel rare, and the families.

use super::{Pick, Scene, spectra};
use crate::features::{Features, MIN_SHAPE_VALUES, Normalisation, keep_shape};
use crate::plot::{Abscissa, GREY, Layer, Legend, Panel, Shape, span};
use crate::rare::{Explanation, Typical};
use crate::{Error, Remedy, Result, look};

/// Features this many standard deviations off are shaded.
const NOTABLE: f32 = 4.0;

/// A cut through one column of a sample: along time or frequency if it has that, else along
/// wavelength, x or channel.
fn cut(scene: &Scene, features: &Features, column: usize) -> Result<Abscissa> {
    let (cube, steps, patch) = (&*scene.source.cube, features.steps(), features.patch);
    let (planes, per_plane) = (&features.planes, features.per_plane());
    let (channel, first) = (planes[column / per_plane].channel, column - column % steps);
    let of_channel = || (0..planes.len()).filter(|&plane| planes[plane].channel == channel);
    let along = |x: &dyn Fn(usize) -> f64| Vec::from_iter((first..).zip((0..steps).map(x)));
    let cadence = cube.times.as_ref().and_then(|times| times.cadence()).filter(|&step| step > 0.0);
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
        _ if of_channel().count() > 1 => scene.wavelengths(|at| {
            let plane = of_channel().find(|&plane| planes[plane].wavelength == at)?;
            Some(plane * per_plane + column % per_plane)
        })?,
        _ if patch > 1 => {
            let row = (column - column % patch..).zip((0..patch).map(|x| offset(x, patch)));
            Abscissa::new("x offset [pixel]", row).counting()
        }
        _ => {
            let mut abscissa = Abscissa::new("", (0..planes.len()).map(|at| (at, at as f64)));
            abscissa.axis = abscissa.axis.padded(0.25);
            abscissa.axis.names =
                (0..planes.len()).map(|at| features.plane_name(cube, at)).collect();
            abscissa
        }
    })
}

/// `channel` is that of the cut, unless it runs across the channels.
fn panel(
    scene: &Scene,
    features: &Features,
    cut: &Abscissa,
    channel: usize,
    layers: Vec<Layer>,
) -> Panel {
    let quantity = match features.power {
        Some(_) => "Amplitude".to_owned(),
        None if cut.axis.names.is_empty() => scene.source.quantity(channel),
        None => "Intensity".to_owned(),
    };
    let label = match features.normalisation == Normalisation::Raw && !scene.normalised {
        true if features.power.is_some() => quantity,
        true => scene.with_unit(quantity),
        false => format!("{quantity} (norm.)"),
    };
    Panel::fitted(cut.axis.clone(), &label, layers)
}

/// The cut goes through the feature that is furthest off.
pub fn why_rare(scene: &Scene, pick: &Pick, explanation: &Explanation) -> Result<Panel> {
    let run = scene.source.require_run()?;
    let (features, (column, largest)) = (&run.scan.model.features, explanation.ranked()[0]);
    let (cut, deviations) = (cut(scene, features, column)?, explanation.deviations());
    let reach = cut.step() / 2.0;
    let notable = cut.places().filter(|&(at, _)| deviations[at].abs() > NOTABLE).map(|(at, x)| {
        ([x - reach, x + reach].map(|edge| [edge, f64::NAN]), (deviations[at] / largest).abs())
    });
    let shade =
        Layer::new("Share of the largest deviation", pick.colour, Shape::Tint(notable.collect()));
    let [band, mean] = cut.profile(explanation.others, GREY, &explanation.expected, 1.0);
    let mut layers = vec![shade, band.listed(Legend::Below), mean];
    if let Some((index, family)) =
        scene.family.and_then(|at| Some((at, run.tail.families.get(at)?)))
    {
        let name = format!("Family\u{a0}{}", index + 1);
        let [band, mean] = cut.profile(&name, look::family(index), &family.raw, 1.0);
        layers.extend([band.listed(Legend::Below), mean]);
    }
    let most =
        look::minus(format!("{largest:+.1}σ at {}", features.column_name(&run.cube, column)));
    let own = cut.line(&format!("{}: {most}", pick.name), pick.colour, |at| explanation.sample[at]);
    layers.push(own.listed(Legend::Inside));
    let channel = features.planes[column / features.per_plane()].channel;
    Ok(panel(&Scene { normalised: false, ..scene.clone() }, features, &cut, channel, layers))
}

/// The median and the band of all pixels or, failing those, the quiet Sun.
fn references(
    scene: &Scene,
    features: &Features,
    cut: &Abscissa,
    typical: Option<&Typical>,
) -> Vec<Layer> {
    let layers = match (typical, &scene.quiet) {
        (Some(typical), _) => {
            let levels = if scene.normalised { &typical.normalised } else { &typical.raw };
            vec![
                cut.line("Median of all pixels", GREY, |column| levels[(1, column)]),
                cut.band("5–95 %", GREY, |column| [0, 2].map(|row| levels[(row, column)])),
            ]
        }
        (None, Some(quiet)) => {
            let planes = (0..features.count()).map(|at| features.planes[at / features.per_plane()]);
            let mut sample =
                Vec::from_iter(planes.map(|at| quiet.raw.profile[(at.channel, at.wavelength)]));
            scene.normalised.then(|| keep_shape(&mut sample));
            vec![cut.line(&scene.quiet_name(), GREY, |column| sample[column])]
        }
        (None, None) => Vec::new(),
    };
    layers.into_iter().map(|layer| layer.listed(Legend::Below)).collect()
}

/// A panel for each of these families, with its mean in a band of one standard deviation.
pub fn families(scene: &Scene, shown: &[usize], typical: Option<&Typical>) -> Result<Vec<Panel>> {
    let run = scene.source.require_run()?;
    let (features, families) = (&run.scan.model.features, &run.tail.families);
    if families.is_empty() {
        let none = Error::invalid("its tail is empty, so it has no families.");
        return Err(none.with(Remedy::WidenTail));
    }
    // The middle of the scanned image that is nearest to the one on show.
    let distance = |&plane: &usize| {
        let plane = features.planes[plane];
        (plane.channel != scene.at.channel, plane.wavelength.abs_diff(scene.at.wavelength))
    };
    let plane = (0..features.planes.len()).min_by_key(distance).unwrap_or(0);
    let middle = plane * features.per_plane() + features.patch.pow(2) / 2 * features.steps();
    let normalised = scene.normalised && features.count() >= MIN_SHAPE_VALUES;
    let scene = &Scene { normalised, ..scene.in_channel(features.planes[plane].channel) };
    let cut = cut(scene, features, middle)?;
    let plot = |&index: &usize| {
        let (family, name) = (&families[index], format!("Family\u{a0}{}", index + 1));
        let panel = if let Some(layers) = spectra::family(scene, index) {
            spectra::against_quiet_sun(scene, layers.into())?
        } else {
            let profile = if normalised { &family.normalised } else { &family.raw };
            let mut layers = references(scene, features, &cut, typical);
            layers.extend(cut.profile(&name, look::family(index), profile, 1.0));
            panel(scene, features, &cut, scene.at.channel, layers)
        };
        Ok(Panel { tag: format!("{name}, {} px", family.pixels), ..panel })
    };
    let mut plots = shown.iter().map(plot).collect::<Result<Vec<_>>>()?;
    // Shapes are there to be compared.
    if normalised {
        let ends = span(plots.iter().flat_map(|plot| plot.y.ends));
        plots.iter_mut().for_each(|plot| plot.y.ends = ends);
    }
    Ok(plots)
}
