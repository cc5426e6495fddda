//! Reads enough of an observation to find its faults, each with those before it taken out.

use super::cleaning::hits::{Hits, SPECTRUM};
use super::cleaning::limb::Limb;
use super::cleaning::{fill, stripes};
use super::{Cleaning, Features, Plane, Reader};
use crate::Result;
use crate::data::Cube;
use crate::job::{Memory, Progress};

const VALUES_FOR_FILL: usize = 2 << 20;
const PIXELS_FOR_LIMB: usize = 1 << 19;

/// It depends on no seed, so a saved model finds the same faults in the same data.
pub fn find_faults(
    cube: &Cube,
    features: &Features,
    memory: Memory,
    progress: &Progress,
) -> Result<Cleaning> {
    progress.begin("Looking for faults", 0)?;
    let (spectra, extent) = (features.of_pixel_alone(), cube.extent());
    let (reader, progress) = (Reader::new(cube, &spectra, memory), &progress.unwatched());
    let sample = |reader: Reader, count| {
        let (reader, numbers) = reader.spread(count, 0);
        let (values, _) = reader.gather(&numbers, progress)?.into_raw_vec_and_offset();
        Result::<_>::Ok((numbers, values))
    };
    let some = reader.reading_at_most(4 * VALUES_FOR_FILL);
    let fill = fill::find(sample(some, VALUES_FOR_FILL / spectra.count())?.1);
    let mut found = Cleaning { fill, ..Cleaning::default() };
    if extent.values() == extent.frame_pixels() {
        let (numbers, values) = sample(reader.cleaned(Some(&found)), PIXELS_FOR_LIMB)?;
        found.limb = Limb::find(extent, &numbers, &values);
    }
    for family in stripes::families(extent) {
        let gather = |planes: &[Plane], numbers: &[usize]| {
            let some = Features { planes: planes.to_vec(), ..spectra.clone() };
            reader.cleaned(Some(&found)).of(&some).gather(numbers, progress)
        };
        let stripes = stripes::find(extent, &spectra.planes, &family, gather)?;
        found.stripes.extend(stripes);
    }
    let leaves_gaps = features.power.is_none() && features.wavelengths().len() >= SPECTRUM;
    let [_, wavelengths] = reader.planes_read();
    Ok(Cleaning { hits: Hits::gauge(cube, wavelengths, leaves_gaps)?, fills_gaps: true, ..found })
}

/// A cleaning that only mends particle hits, to tell which pixels are rare for no other reason.
pub fn find_hits(cube: &Cube, features: &Features) -> Result<Option<Cleaning>> {
    let [_, wavelengths] = Reader::modest(cube, features).planes_read();
    let hits = Hits::gauge(cube, wavelengths, false)?;
    Ok(hits.map(|hits| Cleaning { hits: Some(hits), ..Cleaning::default() }))
}
