//! IRIS slit-jaw series: one array of (time, y, x) for each filter.

use std::sync::Arc;

use ndarray::s;

use super::{auxiliary, exposures_vary, gain, measured, start, unit_and_notes};
use crate::Result;
use crate::data::input::Input;
use crate::data::instruments::Observation;
use crate::data::instruments::assembled::assemble;
use crate::data::saturation::scaled;
use crate::data::{Axis, Extent, Sky, Times};

pub fn read_slit_jaw(file: &Input) -> Result<Observation> {
    let (header, array) = (&file.variables[0].header, Arc::clone(&file.variables[0].array));
    let [frames, height, width] = [0, 1, 2].map(|axis| array.shape()[axis]);
    let extent = Extent { frames, channels: 1, wavelengths: 1, height, width };
    let exposure_seconds = auxiliary(file, "EXPTIMES", frames)?;
    let per_second = exposures_vary(exposure_seconds.iter());
    let name = header.text("TDESC1").unwrap_or("SJI");
    let cube = assemble(name, header, extent, Axis::Channel, move |region, mut out| {
        let counts = array.read(&[region.t..region.t + 1, region.y.clone(), region.x.clone()])?;
        let gain = gain(exposure_seconds[region.t], per_second);
        out.slice_mut(s![0, .., .., ..]).zip_mut_with(&counts, |value, &counts| {
            *value = scaled(measured(counts), gain);
        });
        Ok(())
    });
    // CDELT3 is only the mean cadence.
    let times = Some(Times::of_frames(start(file), auxiliary(file, "TIME", frames)?));
    let times = times.filter(Times::are_in_order).or(Times::from_header(header, Some(3), frames));
    let channel_names =
        header.number("TWAVE1").iter().map(|filter| format!("{filter} Å")).collect();
    let (unit, notes) = unit_and_notes(per_second);
    Ok(Observation {
        sky: Sky::from_header(header, [1, 2]),
        times,
        unit,
        channel_names,
        notes,
        ..cube
    })
}
