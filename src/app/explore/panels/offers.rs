//! The scans that a run can be checked against.

use clap::ValueEnum;

use crate::app::explore::document::Checks;
use crate::app::kit::widgets;
use crate::data::WavelengthRange;
use crate::density::{FitSettings, Method};
use crate::features::Normalisation;
use crate::plot::Scene;
use crate::rare::{ModelSource, Run, ScanSettings};

/// A name, what it is, and the scan that it makes.
type Offer = (String, String, ScanSettings);

pub fn offers(scene: &Scene, checks: &Checks) -> Vec<Offer> {
    let run = scene.source.run.as_ref().filter(|run| run.input.has_scanned_values());
    let Some(Run { cube, scan, .. }) = run else { return Vec::new() };
    let (method, source) = (scan.model.method(), &scan.settings.model);
    let own =
        FitSettings { method, seed: source.seed(), ..source.flow_training().unwrap_or_default() };
    let with = |fit| ScanSettings {
        model: ModelSource::Train(fit),
        views: Vec::new(),
        ..scan.settings.clone()
    };
    let others = Method::value_variants().iter().filter(|&&method| method != own.method);
    let by_method = |&method: &Method| {
        let settings = with(FitSettings { method, seed: own.seed, ..FitSettings::default() });
        (method.title().to_owned(), widgets::about(&method), settings)
    };
    let mut offers: Vec<_> = others.map(by_method).collect();

    let seeds = checks.list.iter().map(|check| check.other.run.scan.settings.model.seed());
    let seed = seeds.fold(own.seed, u64::max).wrapping_add(1);
    let about = "The same method, trained again from other random numbers";
    if own.method != Method::Gaussian {
        offers.push((
            "Another seed".to_owned(),
            about.to_owned(),
            with(FitSettings { seed, ..own }),
        ));
    }

    let Some(quiet) = &scene.quiet else { return offers };
    let mut scanned = scan.model.features.wavelengths();
    scanned.retain(|&at| quiet.raw.profile[(0, at)].is_finite());
    let [brightest, _, .., darkest] = quiet.by_brightness(0, scanned)[..] else { return offers };
    let wavelengths = [brightest, darkest].map(|index| cube.wavelengths.values[index]);
    let choices = [
        ("One wavelength", "Only where the quiet Sun is brightest: what brightness alone finds"),
        (
            "Two wavelengths",
            "Only where the quiet Sun is brightest and darkest: line and continuum",
        ),
    ];
    for (index, (name, about)) in choices.into_iter().enumerate() {
        let mut settings = with(own);
        let ranges = wavelengths[..=index].iter().map(|&at| WavelengthRange([at; 2]));
        settings.selection.ranges = ranges.collect();
        settings.selection.normalisation = Normalisation::Raw;
        offers.push((name.to_owned(), about.to_owned(), settings));
    }
    offers
}
