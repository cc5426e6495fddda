//! HDF5 as netCDF, MATLAB and h5py write it.

use crate::support::{Desk, fixture};
use crate::writers::{DataSet, hdf5};
use crate::{assert_place, frame, open, open_variable, utc};

fn value(t: usize, wav: usize, y: usize, x: usize) -> f32 {
    (1000 * t + 100 * wav + 10 * y + x) as f32
}

#[test]
fn netcdf_is_unpacked_and_its_dimensions_name_and_place_the_axes() {
    let cube = open(fixture("formats/packed.nc"));
    assert_eq!(cube.axes_text(), "x 5 × t 2 × y 4 × wav 3");
    for (t, wav, y, x) in ndarray::indices((2, 3, 4, 5)) {
        let (read, expected) = (frame(&cube, t)[[0, wav, y, x]], value(t, wav, y, x));
        assert!(if [0.0, 1234.0].contains(&expected) { read.is_nan() } else { read == expected });
    }
    assert_eq!(cube.wavelengths.to_string(), "6301.000 to 6303.000 Å");
    assert_eq!(utc(&cube, 1, 0), "2020-01-01T10:01:30Z");
    assert_place(&cube, [0, 3, 4], [108.0, -47.0]);
    let unwritten = open_variable(fixture("formats/packed.nc"), "unwritten");
    assert_eq!(frame(&unwritten, 0).iter().filter(|value| value.is_nan()).count(), 20);
}

#[test]
fn matlab_s_arrays_have_the_order_that_matlab_shows() {
    let cube = open(fixture("formats/matlab.mat"));
    assert_eq!(cube.axes_text(), "y 4 × x 5 × wav 3");
    assert!(
        frame(&cube, 0).indexed_iter().all(|((_, wav, y, x), &read)| read == value(0, wav, y, x))
    );
}

#[test]
fn lzf_is_read_after_a_user_block_and_labels_name_the_axes() {
    let cube = open(fixture("formats/lzf.h5"));
    assert_eq!(cube.axes_text(), "t 3 × y 32 × x 40");
    assert!(
        frame(&cube, 2).indexed_iter().all(|((.., y, x), &read)| read == value(0, 2, y % 4, x % 5))
    );
}

#[test]
fn older_kinds_of_netcdf_and_matlab_files_are_refused_by_name() {
    let desk = Desk::new();
    desk.write("a.nc", b"CDF\x01\0\0\0\0");
    desk.refuses("info a.nc", "nccopy");
    desk.write("a.mat", "MATLAB 5.0 MAT-file");
    desk.refuses("info a.mat", "-v7.3");
}

#[test]
fn a_valid_range_in_floats_bounds_the_unpacked_values() {
    let (desk, stored) = (Desk::new(), ndarray::array![[-300i16, -200], [200, 300]].into_dyn());
    let attributes = vec![
        ("scale_factor", vec![0.5]),
        ("add_offset", vec![100.0]),
        ("valid_range", vec![0.0, 200.0]),
    ];
    desk.write("a.h5", hdf5(&[("data", DataSet::Shorts(stored, attributes))]));
    let values = Vec::from_iter(frame(&open(desk.path("a.h5")), 0));
    assert_eq!(format!("{values:?}"), "[NaN, 0.0, 200.0, NaN]");
}

#[test]
fn a_virtual_data_set_is_not_called_damaged() {
    let (desk, mut bytes) = (Desk::new(), hdf5(&[("data", DataSet::Doubles(vec![1.0]))]));
    // The version and the class of its layout, before the place of its values.
    let layout = bytes.windows(3).position(|start| start == [3, 1, 96]).unwrap();
    bytes[layout..][..2].copy_from_slice(&[4, 3]);
    desk.write("a.h5", bytes);
    desk.refuses("info a.h5", "virtual data set");
}
