//! Headers that claim absurd sizes and archives that expand enormously are refused before they are read.

use ndarray::Array2;

use crate::damage::tiled_files;
use crate::support::{Desk, assert_has, fixture};
use crate::writers::{Fits, gzip, idl_save, la_palma, npy_with, npz};

fn floats_of(shape: &str) -> Vec<u8> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape}), }}");
    npy_with(1, &header, &[0; 64])
}

/// With other values in these cards of its last header.
fn with_cards(mut fits: Vec<u8>, cards: &[(&str, &str)]) -> Vec<u8> {
    for (key, value) in cards {
        let start = format!("{key:8}=");
        let card = fits.chunks_mut(80).rfind(|card| card.starts_with(start.as_bytes())).unwrap();
        card.copy_from_slice(format!("{start} {value:70}").as_bytes());
    }
    fits
}

#[test]
fn a_size_that_the_file_cannot_hold_is_refused() {
    let fits = |shape: &[usize]| Fits::default().image(-32, shape, "", vec![0; 64]).0;
    let idl = |packed| idl_save(&[("A", 4, &[1000; 3], vec![0; 64])], packed);
    let text = "datatype=4, nx=100000, ny=100000, nt=100000";
    // The archive's directory agrees with the array's header.
    let agreeing = |compressed| {
        let mut bytes = npz(&[("a", floats_of("1000, 1000, 1000"))], compressed);
        let entry = bytes.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
        bytes[entry + 24..][..4].copy_from_slice(&4_100_000_000u32.to_le_bytes());
        bytes
    };
    let desk = Desk::new();
    for (bytes, cause) in [
        (fits(&[10_000; 3]), "cut off"),
        (fits(&[1 << 30; 3]), "impossible"),
        (fits(&[1; 99]), "99 axes"),
        (gzip(&fits(&[10_000; 3])), "more than 16 GiB"),
        (gzip(&fits(&[1000; 3])), "cut off"),
        (floats_of("10000, 10000, 10000"), "cut off"),
        (floats_of("4294967296, 4294967296, 4"), "cut off"),
        (npy_with(2, &" ".repeat(20_000), &[]), "header claims"),
        (npz(&[("a", floats_of("10000, 10000, 10000"))], true), "cut off"),
        (agreeing(false), "cut off"),
        (agreeing(true), "times the room"),
        (idl(false), "cut off"),
        (idl(true), "times the room"),
        (la_palma(text, [0; 64]), "cut off"),
        (la_palma("datatype=1, nx=5, ny=6, nt=2", [0; 72]), "doesn't fit"),
    ] {
        desk.write("a", bytes);
        desk.refuses("info a", cause);
    }
}

#[test]
fn tiles_of_no_size_or_of_any_size_are_refused() {
    let (desk, rice) = (Desk::new(), tiled_files().swap_remove(1));
    for (cards, cause) in [
        (&[("ZTILE1", "0")][..], "ZTILE1 is 0"),
        (&[("ZTILE2", "-1")], "ZTILE2 is not valid"),
        (&[("ZVAL1", "0")], "Rice settings"),
        (&[("ZNAXIS3", "1000000000")], "one row for each tile"),
        (&[("ZNAXIS1", "1000000000"), ("ZTILE1", "1000000000")], "a tile has over"),
        (&[("ZNAXIS1", "60000000"), ("ZTILE1", "60000000")], "times the room"),
        (&[("PCOUNT", "-2880")], "PCOUNT is not valid"),
    ] {
        desk.write("a.fz", with_cards(rice.clone(), cards));
        desk.refuses("info a.fz", cause);
    }
}

#[test]
fn an_unwritten_data_set_is_refused_and_spares_the_others() {
    let desk = Desk::new();
    desk.write("a.h5", std::fs::read(fixture("formats/chunks.h5")).unwrap());
    desk.refuses("info a.h5 --variable unwritten", "times the room");
    assert_has(&desk.run("info a.h5"), "6301.000 to 6302.000 Å");
}

#[test]
fn what_follows_the_last_image_of_a_gzip_file_is_not_unpacked() {
    let (desk, image) = (Desk::new(), Array2::from_elem((3, 5), 7.0));
    let zeros = gzip(&vec![0; 32 << 20]);
    desk.write(
        "a.gz",
        [gzip(&Fits::default().floats(image.view(), "").0), zeros.repeat(20)].concat(),
    );
    // A member that is damaged, far beyond the image.
    desk.write("a.gz", [std::fs::read(desk.path("a.gz")).unwrap(), zeros[..99].to_vec()].concat());
    assert_has(&desk.run("info a.gz"), "y 3 × x 5");
}

#[test]
fn an_axis_past_its_limit_is_refused() {
    let (desk, length) = (Desk::new(), (1 << 20) + 1);
    desk.write("a.fits", Fits::default().image(8, &[length, 2], "", vec![0; 2 * length]).0);
    desk.refuses("info a.fits --axes wav,x", "1048577 wavelengths, and the limit is 1048576");
    desk.refuses("info a.fits --axes channel,x", "channels, and the limit");
}
