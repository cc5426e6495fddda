//! AIA and EUI sequences, made of a pattern that is fixed to the turning Sun.

use ndarray::{Array2, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sunsift::data::{Cube, Pixel, saturation};

use crate::support::{Desk, assert_near};
use crate::writers::Fits;
use crate::{assert_notes, assert_place, frame, open, open_variable, utc};

const SHAPE: (usize, usize) = (72, 80);
/// The synodic rotation at the centre of the disk.
const ARCSEC_PER_SECOND: f64 = 960.0 * 13.73 / 86_400.0 * std::f64::consts::PI / 180.0;

/// In DN/s.
fn pattern(x: f64, y: f64) -> f64 {
    let wave = |k: i32| {
        let k = f64::from(k);
        let (sin, cos) = (2.4 * k).sin_cos();
        ((0.4 + 0.04 * k) * (x * cos + y * sin) + k * k).sin()
    };
    1000.0 + 60.0 * (0..14).map(wave).sum::<f64>()
}

#[derive(Clone)]
pub struct Shot {
    angstrom: u32,
    second: u32,
    exposure: f64,
    /// CRPIX, CDELT and CROTA2.
    pointing: ([f64; 2], f64, f64),
    /// In pixels, unknown to the header.
    jitter: [f64; 2],
    cards: &'static str,
}

impl Shot {
    pub fn at(angstrom: u32, second: u32) -> Self {
        let pointing = ([40.0, 36.0], 0.6, 0.0);
        Self { angstrom, second, exposure: 2.0, pointing, jitter: [0.0; 2], cards: "" }
    }

    fn counts(&self) -> Array2<f32> {
        let (centre, scale, roll) = self.pointing;
        let (sin, cos) = roll.to_radians().sin_cos();
        Array2::from_shape_fn(SHAPE, |(y, x)| {
            let [x, y] =
                [0, 1].map(|i| scale * ([x, y][i] as f64 + 1.0 - centre[i] - self.jitter[i]));
            let turned = ARCSEC_PER_SECOND * f64::from(self.second);
            (self.exposure * pattern(x * cos - y * sin - turned, x * sin + y * cos)) as f32
        })
    }

    fn cards(&self) -> String {
        let Self { angstrom, second, exposure, pointing: ([x, y], scale, roll), cards, .. } = self;
        format!(
            "{cards}; INSTRUME='AIA_3'; WAVELNTH={angstrom}; EXPTIME={exposure}; RSUN_OBS=960; \
             DATE-OBS='2020-01-01T{:02}:{:02}:{:02}Z'; CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; \
             CRPIX1={x}; CRPIX2={y}; CDELT1={scale}; CDELT2={scale}; CROTA2={roll}",
            second / 3600,
            second / 60 % 60,
            second % 60
        )
    }

    pub fn file(&self) -> Vec<u8> {
        Fits::default().floats(self.counts().view(), &self.cards()).0
    }
}

fn with_shots(shots: impl IntoIterator<Item = Shot>) -> Desk {
    let desk = Desk::new();
    for shot in shots {
        desk.write(&format!("obs/{}/{}.fits", shot.angstrom, shot.second), shot.file());
    }
    desk
}

/// How far the worst frame is from the first, as the shift in pixels that would differ as much.
fn misalignment(cube: &Cube) -> f32 {
    let inner = |values: Array2<f32>| values.slice_move(s![16..56, 16..56]);
    let first = inner(Shot::at(0, 0).counts() / 2.0);
    let apart = |other: Array2<f32>| (inner(other) - &first).pow2().sum().sqrt();
    let tenth = apart(Shot { jitter: [0.1, 0.0], ..Shot::at(0, 0) }.counts() / 2.0);
    let extent = cube.extent();
    let frames = (0..extent.frames).flat_map(|t| (0..extent.channels).map(move |c| (t, c)));
    let shifts = frames.map(|(t, channel)| 0.1 * apart(cube.plane(t, channel, 0).unwrap()) / tenth);
    shifts.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap()
}

#[test]
fn channels_with_their_own_grids_and_exposures_are_aligned() {
    let shots = (0..6).flat_map(|t| {
        let pointing = ([44.5, 33.25], 0.612, 3.0);
        let other = Shot { pointing, exposure: 0.5 + f64::from(t), ..Shot::at(1700, 240 * t + 14) };
        [Shot::at(1600, 240 * t), other]
    });
    let desk = with_shots(shots);
    let cube = open(desk.path("obs"));
    assert_eq!(cube.axes_text(), "t 6 × channel 2 × y 72 × x 80");
    assert_eq!(
        (cube.channel_name(1), utc(&cube, 5, 0)),
        ("1700 Å".into(), "2020-01-01T00:20:00Z".into())
    );
    assert_eq!(cube.plane(0, 0, 0).unwrap(), Shot::at(1600, 0).counts() / 2.0);
    assert_place(&cube, [0, 35, 39], [0.0; 2]);
    // A pixel follows the rotation, and its place goes with its time.
    assert_near(
        cube.sky.as_ref().unwrap().place(Pixel { t: 5, y: 35, x: 39 })[0],
        1200.0 * ARCSEC_PER_SECOND,
        0.01,
    );
    assert_near(misalignment(&cube), 0.0, 0.05);
    // The rotation of 5 pixels is predicted, not left to be measured.
    assert_notes(&cube, "removed: up to 0.0");
    assert_eq!(open_variable(desk.path("obs"), "1700").axes_text(), "t 6 × y 72 × x 80");
}

#[test]
fn a_tracked_cutout_is_not_turned_twice() {
    let shots = (0..6).map(|t| {
        let followed = (ARCSEC_PER_SECOND * f64::from(3000 * t) / 0.6).round();
        Shot { pointing: ([40.0 - followed, 36.0], 0.6, 0.0), ..Shot::at(171, 3000 * t) }
    });
    let desk = with_shots(shots);
    let cube = open(desk.path("obs"));
    assert_near(misalignment(&cube), 0.0, 0.15);
    let missing = frame(&cube, 5).iter().filter(|value| value.is_nan()).count();
    assert!(missing <= SHAPE.0, "{missing}");
}

#[test]
fn jitter_that_the_headers_lack_is_removed() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let desk = Desk::new();
    for t in 0..30 {
        let jitter = [0, 1].map(|_| if t == 0 { 0.0 } else { random.random_range(-4.0..4.0) });
        let shot = Shot { jitter, ..Shot::at(171, 12 * t) };
        let mut counts = shot.counts().mapv(|value| value + random.random_range(-2.0..2.0));
        // A flare, which moves and must not be followed.
        counts.slice_mut(s![4..9, 10 + 2 * t as usize..]).slice_mut(s![.., ..5]).fill(12_000.0);
        desk.write(&format!("{t}.fits"), Fits::default().floats(counts.view(), &shot.cards()).0);
    }
    assert_near(misalignment(&open(desk.path(""))), 0.0, 0.1);
}

#[test]
fn bad_frames_and_their_partners_are_set_aside() {
    let shots = (0..6).flat_map(|t| {
        let cards =
            ["QUALITY=0", "QUALITY=1073741824", "QUALITY=8192", "", "EXPTIME=0", ""][t as usize];
        [
            Shot { cards, ..Shot::at(171, 24 * t) },
            Shot::at(193, 24 * t + 2),
            Shot::at(193, 24 * t + 14),
        ]
    });
    let desk = with_shots(shots);
    desk.write("obs/copy.fits", Shot::at(171, 0).file());
    let cube = open(desk.path("obs"));
    assert_eq!(cube.times.as_ref().unwrap().frame_seconds, [0.0, 24.0, 72.0, 120.0]);
    for note in [
        "bad QUALITY: 1 frame, from 48.fits",
        "no exposure time: 1",
        "copy of another: 1",
        "every channel: 8",
    ] {
        assert_notes(&cube, note);
    }
    desk.write("obs/later.fits", Shot::at(304, 9000).file());
    assert_notes(&open(desk.path("obs")), "too sparse to pair with 12 frames: 304 Å (1 frame)");
    desk.refuses("info obs --variable 171+304", "not observed at the same times");
}

#[test]
fn saturated_pixels_are_missing_and_counted() {
    let (desk, shot) = (Desk::new(), Shot::at(193, 0));
    let mut counts = shot.counts();
    counts.slice_mut(s![10..13, 20..24]).fill(16_383.0);
    counts[[0, 0]] = -32_768.0;
    desk.write(
        "a.fts",
        Fits::default().shorts(counts.view(), &(shot.cards() + "; BLANK=-32768")).0,
    );
    let cube = open(desk.path("a.fts"));
    assert_eq!(frame(&cube, 0).iter().filter(|value| value.is_nan()).count(), 13);
    assert_notes(&cube, "up to 12 in one");
}

#[test]
fn eui_frames_are_per_second_already_and_are_aligned() {
    let cards = "INSTRUME='EUI'; DETECTOR='HRI_EUV'; BUNIT='DN/s'; XPOSURE=2.8";
    let shot = |t: u32| Shot {
        cards,
        exposure: 1.0,
        jitter: [0.7 * f64::from(t), -0.4 * f64::from(t)],
        ..Shot::at(174, 3 * t)
    };
    let desk = with_shots((0..4).map(shot));
    let cube = open(desk.path("obs"));
    assert_eq!(cube.instrument(), Some("EUI"));
    assert_near(misalignment(&cube), 0.0, 0.05);
}

#[test]
fn quality_sets_aside_an_eclipse_and_no_harmless_flag() {
    let kept = |flags: [&'static str; 5]| {
        let desk =
            with_shots((0..5).map(|t| Shot { cards: flags[t as usize], ..Shot::at(171, 12 * t) }));
        open(desk.path("obs")).times.unwrap().frame_seconds
    };
    let [none, orbit, eclipse, focus] = ["", "QUALITY=4", "QUALITY=8196", "QUALITY='0x00100000'"];
    assert_eq!(kept([orbit, orbit, eclipse, orbit, orbit]), [0.0, 12.0, 36.0, 48.0]);
    assert_eq!(kept([none, orbit, orbit, orbit, focus]), [0.0, 12.0, 24.0, 36.0]);
    assert_eq!(kept([focus, focus, eclipse, focus, none]), [0.0, 12.0, 36.0, 48.0]);
}

#[test]
fn saturation_is_found_however_the_frame_was_prepared() {
    // A flare whose core saturates, at a level that the flat field spreads.
    let raw = Array2::from_shape_fn(SHAPE, |(y, x)| {
        let flare = 1.2e6 / (9.0 + (x as f32 - 40.0).powi(2) + (y as f32 - 30.0).powi(2));
        flare.min(16_383.0 - (x * 7 + y * 13) as f32 % 17.0 * 50.0)
    });
    let core = raw.iter().filter(|&&value| value > 15_000.0).count();
    for (gain, cards, expected) in [
        (0.5, "BUNIT='DN / s'; EXPTIME=2", core),
        (1.0 / 2.9, "EXPTIME=1; LVL_NUM=1.5", core),
        (4.0, "EXPTIME=2", core),
        (2.0, "BUNIT='ct / s'; EXPTIME=2", core),
        // Half as long an exposure doesn't saturate, but is corrected for degradation.
        (0.0, "EXPTIME=2", 0),
    ] {
        let unsaturated = Array2::from_shape_fn(SHAPE, |(y, x)| {
            5e5 / (9.0 + (x as f32 - 40.0).powi(2) + (y as f32 - 30.0).powi(2))
        });
        let (desk, values) = (Desk::new(), if gain == 0.0 { unsaturated } else { &raw * gain });
        let cards = format!("{cards}; TELESCOP='SDO/AIA'; WAVELNTH=193");
        desk.write("a.fits", Fits::default().floats(values.view(), &cards).0);
        let read = frame(&open(desk.path("a.fits")), 0);
        let bounds = read.iter().filter_map(|&value| saturation::lower_bound(value)).count();
        assert!(
            (expected..=expected + expected / 8).contains(&bounds),
            "{cards}: {bounds} of {core}"
        );
    }
}

#[test]
fn a_scene_that_the_telescope_tracked_is_not_turned_by_its_header() {
    let desk = Desk::new();
    for t in 0..6 {
        let (still, cards) = (Shot::at(171, 0).counts(), Shot::at(171, 900 * t).cards());
        desk.write(&format!("{t}.fits"), Fits::default().floats(still.view(), &cards).0);
    }
    let cube = open(desk.path(""));
    assert_near(misalignment(&cube), 0.0, 0.01);
    assert_notes(&cube, "no rotation is applied");
}

#[test]
fn any_imager_with_a_pointing_is_aligned_as_aia_is() {
    let cards = "INSTRUME='SWAP'; TELESCOP='PROBA2'; BUNIT='counts'";
    let shot = |t: u32| Shot { cards, exposure: 1.0 + f64::from(t), ..Shot::at(174, 400 * t) };
    let desk = with_shots((0..5).map(shot));
    let cube = open(desk.path("obs"));
    assert_near(misalignment(&cube), 0.0, 0.05);
    assert_eq!(cube.unit.unwrap(), "counts/s");
}

#[test]
fn headers_that_put_one_scene_at_different_places_are_not_believed() {
    let desk = Desk::new();
    for t in 0..3 {
        let cards =
            Shot { pointing: ([500.0 * f64::from(t), 36.0], 0.6, 0.0), ..Shot::at(171, t) }.cards();
        desk.write(
            &format!("{t}.fits"),
            Fits::default().floats(Shot::at(171, 0).counts().view(), &cards).0,
        );
    }
    let cube = open(desk.path(""));
    assert!(cube.extent().frames == 3 && cube.sky.is_none() && misalignment(&cube) == 0.0);
}
