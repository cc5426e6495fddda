//! A paragraph for a paper's methods section.

use crate::density::{Departures, Method, Preset};
use crate::features::{Features, Normalisation};
use crate::look::{self, counted};
use crate::rare::run::{Run, paths};
use crate::rare::scan::{BEYOND_CHANCE, ModelSource, ScanSettings, SearchView};
use crate::rare::tail::{Cut, Verdict};

const INSPECTORCH: &str =
    "Díaz Baso et al., “Inspectorch: Efficient rare event exploration in solar observations”";

pub fn methods_text(run: &Run) -> String {
    let Run { scan, tail, marks, .. } = run;
    let (map, is_forest) = (&scan.map, scan.model.method() == Method::Forest);
    let mut sentences = vec![
        format!(
            "We searched for rare events with Sunsift {}, by the {}method of {INSPECTORCH}.",
            run.version(),
            if is_forest { "" } else { "density " },
        ),
        sample_sentence(run),
    ];
    sentences.extend(cleaning_sentences(run));
    sentences.push(model_sentences(run));
    sentences.extend(views_sentence(&scan.settings.views));
    sentences.push(cut_sentence(run));
    if tail.spikes_in_map(scan) > 0 {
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
    sentences.extend(tail.finding().map(|finding| {
        format!(
            "We found {finding}, by which we mean that fewer than {BEYOND_CHANCE} as rare are expected \
             in an observation of this size that holds only noise and ordinary variation."
        )
    }));
    let marked = marks.by_event(map, tail);
    let count = |verdict| marked.iter().filter(|marked| marked.verdict() == Some(verdict)).count();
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

fn cleaning_sentences(Run { scan, .. }: &Run) -> Vec<String> {
    let ScanSettings { area, train_on, .. } = &scan.settings;
    let sentences = [
        (!area.is_all()).then(|| format!("Only {} was searched.", area.text())),
        train_on.as_ref().map(|area| format!("What is common was learnt from {}.", area.text())),
        scan.model
            .cleaning
            .as_ref()
            .map(|cleaning| format!("First, {}.", cleaning.steps().join("; "))),
        scan.model
            .adaptation
            .as_ref()
            .map(|it| format!("The values were {} to suit the model.", it.steps())),
    ];
    sentences.into_iter().flatten().collect()
}

fn views_sentence(views: &[SearchView]) -> Option<String> {
    let phrase = |view: &SearchView| match view {
        SearchView::Pixel => "that density",
        SearchView::Smoothed => {
            "a like density of the cube smoothed by a Gaussian of σ = 1.2 pixels"
        }
        SearchView::Bulk => {
            "the distance from a trimmed Gaussian of the samples of like brightness"
        }
        SearchView::SmoothedBulk => "a trimmed Gaussian's distance in the smoothed cube",
    };
    let phrases = Vec::from_iter(views.iter().map(phrase));
    (views != [SearchView::Pixel])
        .then(|| format!("Events were sought by {}.", phrases.join("; by ")))
}

fn cut_sentence(Run { scan, tail, .. }: &Run) -> String {
    let (scored, is_alone) = (scan.map.scored(), scan.settings.views == [SearchView::Pixel]);
    let count = tail.pixels.len() - tail.spike_count() + tail.spikes_in_map(scan);
    let share = 100.0 * count as f64 / scored as f64;
    let percent = match tail.settings.cut {
        Cut::Percent(percent) if (share - percent).abs() < 100.0 / scored as f64 => {
            percent.to_string()
        }
        _ => look::number(share),
    };
    let which = match tail.settings.cut {
        Cut::Percent(percent) if !is_alone => {
            format!("that were among the rarest {percent} % in any of these")
        }
        Cut::Chance if is_alone => "that were least likely by chance".to_owned(),
        Cut::Chance => "that were least likely by chance in any of these".to_owned(),
        _ if scan.model.method() == Method::Forest => {
            format!("with a score < {}", look::log_p(tail.threshold))
        }
        _ => format!("with ln p < {}", look::log_p(tail.threshold)),
    };
    format!("Of {scored} scored samples, the {count} ({percent} %) {which} were taken as rare.")
}

fn model_sentences(Run { scan, .. }: &Run) -> String {
    let (model, method) = (scan.model.density.describe(), scan.model.method());
    let model =
        model.split_once("; ").map_or(model.clone(), |(kind, rest)| format!("{kind} ({rest})"));
    let mut trained = match &scan.settings.model {
        ModelSource::Load { path, .. } => format!("trained earlier ({})", paths::name(path)),
        ModelSource::Train(fit) => match (method, fit.preset) {
            (Method::Gaussian, _) => "fitted to the samples".to_owned(),
            (Method::Forest, _) => format!("grown with seed {}", fit.seed),
            (_, Preset::Paper) => {
                format!("trained with that paper's settings and seed {}", fit.seed)
            }
            (_, Preset::Full) => {
                format!("trained with Sunsift's full preset and seed {}", fit.seed)
            }
            (_, Preset::Default) => {
                format!("trained with Sunsift's default preset and seed {}", fit.seed)
            }
        },
    };
    let epochs = scan.settings.model.flow_training().and_then(|fit| fit.epochs);
    trained.extend(epochs.map(|epochs| format!(", for {}", counted(epochs as usize, "epoch"))));
    if method == Method::Forest {
        return format!(
            "They were scored by {model}, {trained}; the score is minus its anomaly score."
        );
    }
    let Departures { takes_roots, is_reweighted } = scan.model.density.departures();
    let sentences = [
        takes_roots.then(|| "The values were taken as their square roots, to even out photon noise.".to_owned()),
        Some(format!("Their density p was modelled by {model}, {trained}.")),
        is_reweighted.then(|| {
            "The rarest samples were left out of training, and p was reweighted by a Gaussian of the \
             principal components, so that the usual variation counts for less and what lies far out \
             for more."
                .to_owned()
        }),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}

fn sample_sentence(Run { cube, scan, .. }: &Run) -> String {
    let features @ Features { patch, window, power, normalisation, .. } = &scan.model.features;
    let (channels, wavelengths) = (features.channels(), features.wavelengths());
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
    let source = cube.instrument_title().map(|title| format!(" of the data ({title})"));
    format!("Each sample{} was {what}.", source.unwrap_or_default())
}
