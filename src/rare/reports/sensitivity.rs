//! What a run would have missed: simulated events are added to its own cube, one at a time, and
//! scored by its model.

use std::path::Path;

use parking_lot::Mutex;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::data::Pixel;
use crate::density::Scorer;
use crate::error::AtPath;
use crate::features::{Features, Plane, Planted, Tile, known_mean};
use crate::job::Progress;
use crate::rare::run::{Run, check_output};
use crate::rare::scan::pass::Pass;
use crate::rare::scan::shortlists::List;
use crate::rare::scan::{BEYOND_CHANCE, SearchView};
use crate::{Error, Result, files};

/// Of the highest value in the pixel's own spectrum.
pub const STRENGTHS_PERCENT: [f32; 10] =
    [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 1000.0];
/// Thirds of the scored pixels, by their mean.
pub const BACKGROUNDS: [&str; 3] = ["dim", "middle", "bright"];
const PLACES_PER_BACKGROUND: usize = 20;
const DRAWN_PLACES: usize = 2000;
const PATCH_SIGMA_PX: f32 = 1.5;
const LINE_SIGMA_STEPS: f32 = 2.0;
const LEAST_WAVELENGTHS: usize = 5;
/// In a series, an event is there for three frames.
const RISE: [f32; 2] = [0.4, 1.0];
const COLUMNS: &str = "kind,size,background,strength_percent,planted,found,share";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Emission,
    Absorption,
    Brightening,
    Dimming,
}

/// One kind and size of event on one background.
pub struct Curve {
    pub kind: &'static str,
    pub size: &'static str,
    /// An index into [`BACKGROUNDS`].
    pub background: usize,
    pub planted: usize,
    /// At each strength that it can have, how many were beyond chance.
    pub found: Vec<usize>,
}

pub struct Sensitivity {
    pub curves: Vec<Curve>,
}

#[derive(Clone)]
struct Place {
    pixel: Pixel,
    spectrum: Vec<f32>,
    mean: f32,
    highest: f32,
    /// Where a line is put, as a share of the wavelengths.
    line_at: f32,
}

impl Sensitivity {
    pub fn of(run: &Run, progress: &Progress) -> Result<Self> {
        run.require_input()?;
        let (features, search) = (&run.scan.model.features, Search::new(run, progress)?);
        let kinds: &[_] = match features.wavelengths().len() {
            LEAST_WAVELENGTHS.. => &[Kind::Emission, Kind::Absorption, Kind::Brightening],
            _ => &[Kind::Brightening, Kind::Dimming],
        };
        let (backgrounds, mut cases) = (backgrounds(&search, progress)?, Vec::new());
        for (&kind, size) in kinds.iter().flat_map(|kind| [(kind, 0.0), (kind, PATCH_SIGMA_PX)]) {
            cases.extend((0..BACKGROUNDS.len()).map(|background| (kind, size, background)));
        }
        progress.begin("Planting events", cases.len())?;
        let curves = Mutex::new(Vec::new());
        search.pass.reader.work_through(
            cases.into_iter().enumerate(),
            |(index, (kind, sigma_px, background))| {
                let (places, mut found) = (&backgrounds[background], Vec::new());
                for percent in
                    STRENGTHS_PERCENT.into_iter().filter(|&it| kind.sign() > 0.0 || it <= 100.0)
                {
                    let is_found = |place: &Place| {
                        let rise =
                            if run.cube.extent().frames > 1 { &RISE[..] } else { &RISE[1..] };
                        let change = kind.change(features, place, percent);
                        progress.check()?;
                        search.finds(
                            Some(&Planted { centre: place.pixel, sigma_px, rise, change }),
                            place.pixel,
                        )
                    };
                    found.push(
                        places
                            .iter()
                            .map(|place| is_found(place).map(usize::from))
                            .sum::<Result<_>>()?,
                    );
                }
                let size = if sigma_px > 0.0 { "patch" } else { "pixel" };
                curves.lock().push((
                    index,
                    Curve { kind: kind.name(), size, background, planted: places.len(), found },
                ));
                progress.advance(1)
            },
        )?;
        let mut curves = curves.into_inner();
        curves.sort_by_key(|&(index, _)| index);
        Ok(Self { curves: curves.into_iter().map(|(_, curve)| curve).collect() })
    }

    /// The answer in a sentence, for the middle background.
    pub fn finding(&self) -> String {
        let least = |curve: &Curve| {
            curve.half_found_at().map_or("never".to_owned(), |it| format!("{it} %"))
        };
        let middle = Vec::from_iter(self.curves.iter().filter(|curve| curve.background == 1));
        let kinds =
            middle.as_chunks().0.iter().map(|[pixel, patch]| {
                format!("{} {} / {}", pixel.kind, least(pixel), least(patch))
            });
        format!(
            "At the usual brightness, half are found at these strengths, as a pixel / a patch: {}.",
            Vec::from_iter(kinds).join(", ")
        )
    }

    /// What was done, for a caption.
    pub fn description(&self) -> String {
        format!(
            "Simulated events, planted one at a time at {} places in each third of the pixels by \
             brightness. A patch is a Gaussian of σ = {PATCH_SIGMA_PX} pixels. Strength is a share of \
             the pixel's own highest value. Found means beyond chance.",
            self.curves[0].planted
        )
    }

    /// Unless `overwrite` is set, it replaces only such a table.
    pub fn write_csv(&self, run: &Run, path: &Path, overwrite: bool) -> Result<()> {
        check_output(path, &run.inputs())?;
        let is_ours = |path: &Path| files::start_of(path).lines().next() == Some(COLUMNS);
        files::check_replaceable(path, overwrite, "a table of sensitivity", is_ours)?;
        let mut text = format!("{COLUMNS}\n");
        for curve @ Curve { kind, size, planted, .. } in &self.curves {
            for ((percent, share), found) in curve.shares().zip(&curve.found) {
                let background = BACKGROUNDS[curve.background];
                text += &format!(
                    "simulated {kind},{size},{background},{percent},{planted},{found},{share:.2}\n"
                );
            }
        }
        files::replace(path, |partial| std::fs::write(partial, &text).at(path))
    }
}

impl Curve {
    /// Each strength, with the share that was found.
    pub fn shares(&self) -> impl Iterator<Item = (f32, f32)> {
        let shares = self.found.iter().map(|&found| found as f32 / self.planted as f32);
        STRENGTHS_PERCENT.into_iter().zip(shares)
    }

    /// The least strength at which half are found.
    pub fn half_found_at(&self) -> Option<f32> {
        self.shares().find(|&(_, share)| share >= 0.5).map(|(percent, _)| percent)
    }
}

impl Kind {
    fn name(self) -> &'static str {
        ["emission", "absorption", "brightening", "dimming"][self as usize]
    }

    fn sign(self) -> f32 {
        if matches!(self, Self::Emission | Self::Brightening) { 1.0 } else { -1.0 }
    }

    /// A line is added at any wavelength, and a brightening in proportion to the pixel's own `spectrum`.
    fn change(self, features: &Features, place: &Place, percent: f32) -> Vec<(Plane, f32)> {
        let (wavelengths, share) = (features.wavelengths(), self.sign() * percent / 100.0);
        let middle = wavelengths[(place.line_at * wavelengths.len() as f32) as usize] as f32;
        let of_plane = |(&plane, &own): (&Plane, &f32)| match self {
            Self::Brightening | Self::Dimming => (plane, share * own),
            _ => {
                let steps = (plane.wavelength as f32 - middle) / LINE_SIGMA_STEPS;
                (plane, share * place.highest * (-0.5 * steps * steps).exp())
            }
        };
        features
            .planes
            .iter()
            .zip(&place.spectrum)
            .map(of_plane)
            .filter(|it| it.1.is_normal())
            .collect()
    }
}

/// Places where nothing is beyond chance as it is.
fn backgrounds(search: &Search, progress: &Progress) -> Result<Vec<Vec<Place>>> {
    let Run { cube, scan, .. } = search.run;
    let planes = scan.model.features.of_pixel_alone();
    let (_, numbers) = scan.reader(cube).spread(DRAWN_PLACES, scan.settings.model.seed());
    // A map of power spectra stands for the whole series, and an event is put in its middle.
    let t_offset = if scan.model.features.power.is_some() { cube.extent().frames / 2 } else { 0 };
    let mut pixels = Vec::new();
    for pixel in numbers.into_iter().map(|number| scan.map.extent.pixel(number)) {
        pixels.extend(
            (!scan.map.at(pixel)?.is_nan()).then_some(Pixel { t: pixel.t + t_offset, ..pixel }),
        );
    }
    let numbers = Vec::from_iter(pixels.iter().map(|&pixel| cube.extent().index(pixel)));
    let spectra = planes.gather(cube, &numbers, &progress.unwatched())?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(scan.settings.model.seed());
    let place = |(pixel, spectrum): (Pixel, ndarray::ArrayView1<f32>)| Place {
        pixel,
        mean: known_mean(spectrum.iter().copied()),
        highest: spectrum.fold(0.0, |highest: f32, value| highest.max(value.abs())),
        line_at: rng.random_range(0.0..0.999),
        spectrum: spectrum.to_vec(),
    };
    let mut places = Vec::from_iter(pixels.into_iter().zip(spectra.outer_iter()).map(place));
    places.retain(|place| place.mean.is_finite());
    places.sort_by(|a, b| a.mean.total_cmp(&b.mean));
    let mut thirds = Vec::new();
    for third in places.chunks(places.len().div_ceil(BACKGROUNDS.len()).max(1)) {
        let mut chosen = Vec::new();
        for place in rand::seq::index::sample(&mut rng, third.len(), third.len())
            .into_iter()
            .map(|at| &third[at])
        {
            if chosen.len() < PLACES_PER_BACKGROUND && !search.finds(None, place.pixel)? {
                chosen.push(place.clone());
            }
        }
        thirds.push(chosen);
    }
    if thirds.len() < BACKGROUNDS.len() || thirds.iter().any(Vec::is_empty) {
        return Err(Error::invalid("too few ordinary pixels are scored to plant events in."));
    }
    Ok(thirds)
}

struct Search<'a> {
    run: &'a Run,
    pass: Pass<'a>,
    /// For each view, the score below which an event is beyond chance.
    levels: Vec<(List, f32)>,
}

impl<'a> Search<'a> {
    fn new(run @ Run { cube, scan, tail, .. }: &'a Run, progress: &Progress) -> Result<Self> {
        let pass = Pass::new(cube, scan);
        let mut lists = tail.rarest.as_ref().map(|rarest| rarest.lists.clone()).unwrap_or_default();
        if lists.is_empty() && scan.settings.views != [SearchView::Pixel] {
            lists = pass.shortlists(1, progress)?.into();
        }
        let level = |&view: &SearchView| {
            let scale = lists.get(&List::View(view)).map_or(scan.scale(), |list| list.scale);
            (List::View(view), scan.odds(view, scale).score_at(BEYOND_CHANCE))
        };
        Ok(Self { run, pass, levels: scan.settings.views.iter().map(level).collect() })
    }

    /// Whether a pixel, or one beside it, is beyond chance.
    fn finds(&self, planted: Option<&Planted>, pixel: Pixel) -> Result<bool> {
        let (map, mut is_found) = (&self.run.scan.map, false);
        let mut pass: Pass = self.pass;
        pass.reader = planted.map_or(pass.reader, |planted| pass.reader.with_planted(planted));
        let Pixel { t, y, x } = map.on_grid(pixel);
        let far = Pixel {
            t,
            y: (y + 1).min(map.extent.height - 1),
            x: (x + 1).min(map.extent.width - 1),
        };
        let tile =
            Tile::around(&[Pixel { t, y: y.saturating_sub(1), x: x.saturating_sub(1) }, far]);
        pass.score(
            tile,
            Some(&Scorer::default()),
            |_| true,
            |list, _, scores| {
                let level =
                    self.levels.iter().find(|level| level.0 == list).map_or(f32::MIN, |it| it.1);
                is_found |= scores.into_iter().any(|score| score < level);
                Ok(())
            },
        )?;
        Ok(is_found)
    }
}
