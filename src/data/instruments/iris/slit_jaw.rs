//! IRIS slit-jaw series: one array of (time, y, x) for each filter.

use std::sync::Arc;

use ndarray::s;

use super::{
    SATURATED_FROM, auxiliary, exposures_vary, gain, is_aia, measured, pointings, seconds, start,
    unit_and_notes,
};
use crate::Result;
use crate::data::coordinates::grid_cards;
use crate::data::coordinates::header_axis::HeaderAxis;
use crate::data::input::Input;
use crate::data::instruments::Observation;
use crate::data::instruments::assembled::assemble;
use crate::data::instruments::imagers::aia;
use crate::data::saturation::scaled;
use crate::data::{Axis, Extent, Grid, Sky, Times};

pub fn read_slit_jaw(file: &Input) -> Result<Observation> {
    let (header, array) = (&file.variables[0].header, Arc::clone(&file.variables[0].array));
    let [frames, height, width] = [0, 1, 2].map(|axis| array.shape()[axis]);
    let extent = Extent { frames, channels: 1, wavelengths: 1, height, width };
    let exposure_seconds = auxiliary(file, "EXPTIMES", frames)?;
    let per_second = exposures_vary(exposure_seconds.iter());
    let name = header.text("TDESC1").unwrap_or("SJI");
    let ceiling = if is_aia(file) { aia::SATURATED_FROM } else { SATURATED_FROM };
    let cube = assemble(name, header, extent, Axis::Channel, move |region, mut out| {
        let counts = array.read(&[region.t..region.t + 1, region.y.clone(), region.x.clone()])?;
        let gain = gain(exposure_seconds[region.t], per_second);
        out.slice_mut(s![0, .., .., ..]).zip_mut_with(&counts, |value, &counts| {
            *value = scaled(measured(counts, ceiling), gain);
        });
        Ok(())
    });
    // CDELT3 is only the mean cadence.
    let times = Some(Times::of_frames(start(file), seconds(file, frames)?));
    let times = times
        .filter(Times::are_in_order)
        .or_else(|| Times::from_axis(HeaderAxis::new(header, 3, frames), None));
    let channel_names =
        header.number("TWAVE1").iter().map(|filter| format!("{filter} Å")).collect();
    let (unit, notes) = unit_and_notes(per_second);
    Ok(Observation { sky: sky(file, frames)?, times, unit, channel_names, notes, ..cube })
}

/// The header has only the pointing at the middle of the series.
fn sky(file: &Input, frames: usize) -> Result<Option<Sky>> {
    let header = &file.variables[0].header;
    let [pixel, step] =
        ["CRPIX", "CDELT"].map(|key| [1, 2].map(|i| header.number(&format!("{key}{i}"))));
    let stated = [(1, 1), (1, 2), (2, 1), (2, 2)]
        .map(|(i, j)| header.element("PC", i, j).unwrap_or(f64::from(i == j)));
    let grids = pointings(file, frames, ["PC1_1", "PC1_2", "PC2_1", "PC2_2"], |centre, pc| {
        let element = |i: usize, j: usize| pc[2 * i + j].unwrap_or(stated[2 * i + j]);
        let row = |i: usize| step[i].map(|step| [0, 1].map(|j| step * element(i, j)));
        Grid::through([pixel[0]? - 1.0, pixel[1]? - 1.0], centre, [row(0)?, row(1)?])
    })?;
    Ok(match grids {
        Some(grids) => Sky::of_frames(&grids),
        None => grid_cards::read(header, [1, 2]).map(Sky::from),
    })
}
