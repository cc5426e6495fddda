//! Spectra against the quiet Sun.

use super::{Pick, Reading, Scene};
use crate::data::{Wavelengths, saturation};
use crate::features::{MIN_SHAPE_VALUES, Normalisation};
use crate::plot::{Axis, GREY, Layer, Legend, Panel};
use crate::{Result, look};

pub fn panel<'a>(
    scene: &Scene,
    traces: impl Iterator<Item = (&'a Pick, &'a Reading)>,
) -> Result<Panel> {
    let (abscissa, sizing) = (scene.wavelengths(Some)?, scene.source.sizing());
    let mut layers = Vec::new();
    if let Some([band, mean]) = scene.family.and_then(|index| family(scene, index)) {
        layers.extend([band.listed(Legend::Below), mean]);
    }
    for (pick, reading) in traces {
        let Reading::Spectra(spectra) = reading else { continue };
        let size = if scene.normalised { sizing.size_of(spectra.view()) } else { 1.0 };
        let value = |at| match spectra[(scene.at.channel, at)] {
            value if value.is_nan() => saturation::scaled(value, size.recip()),
            value => value / size,
        };
        layers.extend(abscissa.trace(&pick.name, pick.colour, value));
    }
    against_quiet_sun(scene, layers)
}

/// Its band and its mean; `None` unless its samples are spectra in the channel on show.
pub fn family(scene: &Scene, index: usize) -> Option<[Layer; 2]> {
    let run = scene.source.run.as_ref()?;
    let (features, family) = (&run.scan.model.features, run.tail.families.get(index)?);
    let mut columns = vec![None; run.cube.extent().wavelengths];
    for (column, plane) in features.planes.iter().enumerate() {
        if plane.channel == scene.at.channel {
            columns[plane.wavelength] = Some(column);
        }
    }
    if !features.is_spectrum() || columns.iter().flatten().count() < 2 {
        return None;
    }
    let (abscissa, colour) = (scene.wavelengths(|at| columns[at]).ok()?, look::family(index));
    let name = format!("Family\u{a0}{}", index + 1);
    Some(match &scene.quiet {
        _ if scene.normalised => abscissa.profile(&name, colour, &family.normalised, 1.0),
        // A scan by shape kept no brightness.
        Some(quiet) if features.normalisation == Normalisation::Shape => {
            let size = features.size_of(quiet.raw.profile.view());
            abscissa.profile(&format!("{name}, scaled"), colour, &family.normalised, size)
        }
        _ => abscissa.profile(&name, colour, &family.raw, 1.0),
    })
}

/// The quiet Sun under `layers`, with a velocity scale and its markers.
pub fn against_quiet_sun(scene: &Scene, layers: Vec<Layer>) -> Result<Panel> {
    let (abscissa, channel) = (scene.wavelengths(Some)?, scene.at.channel);
    let is_normalised = scene.normalised && scene.source.sizing().count() >= MIN_SHAPE_VALUES;
    let mut references = Vec::new();
    if let Some(quiet) = &scene.quiet {
        let quiet = if is_normalised { &quiet.normalised } else { &quiet.raw };
        let ends = |at| quiet.band.each_ref().map(|edge| edge[(channel, at)]);
        references
            .push(abscissa.line(&scene.quiet_name(), GREY, |at| quiet.profile[(channel, at)]));
        references.push(abscissa.band("5–95 %", GREY, ends));
    }
    let top = scene.velocity_scale().map(|[rest, marker]| {
        let name = format!("±{} km s⁻¹", look::number(marker.abs()));
        let markers = [-marker, marker].map(|speed| Wavelengths::shifted(rest, speed));
        let shows = |&at: &f64| marker != 0.0 && (0.0..1.0).contains(&abscissa.axis.share(at));
        references.extend(markers.into_iter().filter(shows).map(|at| Layer::dashed(&name, 0, at)));
        let speeds = abscissa.axis.ends.map(|end| Wavelengths::velocity_km_s(end, rest));
        Axis::new("Velocity [km\u{a0}s⁻¹]", speeds)
    });
    let label = match scene.source.quantity(channel) {
        name if is_normalised && name == "Intensity" => "I / Iₘₐₓ".to_owned(),
        name if is_normalised => format!("{name} (norm.)"),
        name => scene.with_unit(name),
    };
    let references = references.into_iter().map(|layer| layer.listed(Legend::Below));
    Ok(Panel { top, ..Panel::fitted(abscissa.axis, &label, references.chain(layers).collect()) })
}
