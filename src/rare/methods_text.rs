//! A paragraph for a paper's methods section.

use super::{Cut, Subject, Verdict};
use crate::density::{Method, Preset};
use crate::features::{Features, Normalisation};
use crate::look::{self, counted};

const INSPECTORCH: &str =
    "Díaz Baso et al., “Inspectorch: Efficient rare event exploration in solar observations”";

pub fn methods_text(subject: Subject) -> String {
    let Subject { scan, tail, marks, .. } = subject;
    let (map, fit, model) = (&scan.map, scan.settings.fit, scan.model.density.describe());
    let model =
        model.split_once("; ").map_or(model.clone(), |(kind, rest)| format!("{kind} ({rest})"));
    let trained = match (&scan.settings.model, fit.preset) {
        (Some(path), _) => {
            format!("trained earlier ({})", path.file_name().unwrap_or_default().display())
        }
        (None, _) if fit.method == Method::Gaussian => "fitted to the samples".to_owned(),
        (None, _) if fit.method == Method::Forest => format!("grown with seed {}", fit.seed),
        (None, Preset::Paper) => {
            format!("trained with that paper's settings and seed {}", fit.seed)
        }
        (None, preset) => {
            let name = if preset == Preset::Full { "full" } else { "default" };
            format!("trained with Sunsift's {name} preset and seed {}", fit.seed)
        }
    };
    let epochs = fit.epochs.map(|epochs| format!(", for {}", counted(epochs as usize, "epoch")));
    let percent = match tail.settings.cut {
        Cut::Percent(percent) if tail.spike_count() == 0 => percent.to_string(),
        _ => look::number(100.0 * tail.pixels.len() as f64 / map.scored() as f64),
    };
    let mut sentences = vec![
        format!(
            "We searched for rare events with Sunsift {}, by the density method of {INSPECTORCH}.",
            crate::VERSION
        ),
        sample_sentence(subject),
        format!(
            "Their density p was modelled by {model}, {trained}{}.",
            epochs.unwrap_or_default()
        ),
        format!(
            "Of {} scored samples, the {} ({percent} %) with ln p < {} were taken as rare.",
            map.scored(),
            tail.pixels.len(),
            look::log_p(tail.threshold),
        ),
    ];
    if tail.spike_count() > 0 {
        let fate = if tail.settings.show_spikes { "flagged" } else { "set aside" };
        sentences.push(format!(
            "Of these, we {fate} {} as due to cosmic-ray spikes.",
            tail.spike_count()
        ));
    }
    let mut grouped =
        format!("Touching pixels were joined into {}", counted(tail.events.len(), "event"));
    if tail.families.len() > 1 {
        grouped += &format!(
            ", and k-means on the samples' shapes sorted them into {} families",
            tail.families.len()
        );
    }
    sentences.push(grouped + ".");
    let marked = marks.by_event(scan, tail);
    let count =
        |verdict| marked.iter().flatten().filter(|mark| mark.verdict == Some(verdict)).count();
    let counts = [Verdict::Interesting, Verdict::Artefact].map(count);
    if counts != [0, 0] {
        sentences.push(format!(
            "We marked {} as interesting and {} as artefacts.",
            counted(counts[0], "event"),
            counts[1]
        ));
    }
    sentences.join(" ")
}

fn sample_sentence(Subject { cube, scan, .. }: Subject) -> String {
    let Features { planes, patch, window, power, normalisation } = &scan.model.features;
    let distinct = |mut indices: Vec<usize>| {
        indices.sort_unstable();
        indices.dedup();
        indices
    };
    let channels = distinct(planes.iter().map(|plane| plane.channel).collect());
    let wavelengths = distinct(planes.iter().map(|plane| plane.wavelength).collect());
    let names =
        channels.iter().map(|&channel| cube.channel_name(channel)).collect::<Vec<_>>().join(", ");
    let mut what = match cube.extent().channels {
        _ if cube.has_stokes() => format!("Stokes {names}"),
        1 if cube.channel_names.is_empty() => "the intensity".to_owned(),
        _ => {
            format!("the intensity in channel{} {names}", if channels.len() > 1 { "s" } else { "" })
        }
    };
    if cube.extent().wavelengths > 1 {
        what += &format!(" at {}", counted(wavelengths.len(), "wavelength"));
        if cube.wavelengths.in_angstrom {
            what += &format!(" ({})", cube.wavelengths.span_text(wavelengths.iter().copied()));
        }
    }
    what += &if *patch > 1 {
        format!(" in a patch of {patch} × {patch} pixels")
    } else {
        " in one pixel".to_owned()
    };
    if let Some(power) = power {
        let [longest, shortest] = [0, power.bins.len() - 1].map(|step| power.period_text(step));
        what = format!(
            "the square root of the power spectrum, at periods from {shortest} to {longest}, of {what}"
        );
    } else if *window > 1 {
        what += &format!(" over {window} consecutive frames");
    }
    if *normalisation == Normalisation::Shape {
        what += ", normalised to keep only its shape";
    }
    let source = cube.instrument().map(|instrument| format!(" of the {instrument} data"));
    format!("Each sample{} was {what}.", source.unwrap_or_default())
}
