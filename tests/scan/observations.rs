//! What leads the list on real observations, with their real faults.

use std::ops::RangeInclusive;

use sunsift::data::Pixel;

use crate::Row;
use crate::support::{Desk, assert_has, pixel_of, test_data};

/// `input` is below the folder of solar data, and may have options after it.
fn scanned(input: &str) -> Option<Desk> {
    test_data()?;
    let desk = Desk::new();
    desk.run(&format!("scan $DATA/data/solar/{input} --out run"));
    Some(desk)
}

fn is_near(row: &Row, [x, y]: [usize; 2], reach: usize) -> bool {
    pixel_of(row).x.abs_diff(x).max(pixel_of(row).y.abs_diff(y)) <= reach
}

#[test]
fn an_event_that_saturates_a_line_is_first_and_flagged() {
    let Some(data) = test_data() else { return };
    let name = "20170502_si_iv/iris_l2_20170502_052551_3893010094_raster_t000_r00000.fits";
    let mut bytes = std::fs::read(data.join("data/solar/iris").join(name)).unwrap();
    // The Si IV window, of 64 steps × 77 × 204 floats.
    let window = bytes[4_083_840..].as_chunks_mut().0;
    let within = |range: RangeInclusive<usize>, stride: usize| range.map(move |at| at * stride);
    for spectrum in within(39..=41, 77 * 204).flat_map(|x| within(29..=31, 204).map(move |y| x + y))
    {
        window[spectrum + 100..][..3].fill(16_183.75f32.to_be_bytes());
    }
    let desk = Desk::new();
    desk.write("raster.fits", bytes);
    desk.run("scan raster.fits --variable 1394 --out run");
    let first = &desk.events()[0];
    assert!(is_near(first, [40, 30], 1) && first["standing"] == "beyond chance", "{first:?}");
    assert_has(&first["flags"], "saturated");
}

#[test]
fn a_flare_is_a_few_events_that_last_and_hold_its_core() {
    let Some(desk) = scanned("aia/20120719_flare") else { return };
    let (events, flare) = (desk.events(), desk.beyond_chance());
    assert!(events.iter().filter(|event| event["standing"] == "beyond chance").count() <= 6);
    assert!(events[0]["frames"].parse::<usize>().unwrap() >= 20, "{:?}", events[0]);
    assert_has(&events[0]["flags"], "saturated");
    // The core saturates in every other frame.
    assert!((0..26).filter(|&t| flare.contains(&Pixel { t, y: 279, x: 324 })).count() >= 18);
}

#[test]
fn every_eis_spectrum_is_scored_despite_its_bad_pixels() {
    let Some(desk) = scanned("hinode_eis --variable 192.410") else { return };
    assert!(desk.map().iter().all(|log_p| log_p.is_finite()));
}

#[test]
fn iris_s_particle_hits_are_spikes() {
    // As t, y, x. The last of the sit-and-stare's is on the line.
    for (input, hits) in [
        ("20170502_si_iv --variable 1394", [[0, 42, 54], [0, 6, 5], [0, 68, 2], [0, 51, 4]]),
        ("20170502_si_iv --variable 2796", [[0, 2, 9], [0, 45, 10], [0, 57, 5], [0, 6, 29]]),
        (
            "20210905_sit_and_stare --variable 1394",
            [[113, 18, 0], [51, 9, 0], [90, 4, 0], [79, 27, 0]],
        ),
    ] {
        let Some(desk) = scanned(&format!("iris/{input}")) else { return };
        let rare = desk.rows("run/rare.csv");
        for [t, y, x] in hits {
            let row = rare.iter().find(|row| pixel_of(row) == Pixel { t, y, x });
            assert!(row.is_some_and(|row| row["spike"] == "1"), "{input}: {x}, {y}, {t}: {row:?}");
        }
    }
}

#[test]
fn the_peak_of_a_brightening_that_its_neighbours_share_leads_its_event() {
    let Some(desk) = scanned("ibis") else { return };
    assert!(desk.events()[..3].iter().any(|event| is_near(event, [39, 2], 0)));
    assert!(desk.rows("run/rare.csv").iter().all(|row| row["spike"] == "0"));
}

#[test]
fn a_point_that_is_seen_in_every_fourth_frame_is_one_event_at_the_edge() {
    let Some(desk) = scanned("iris/20211001_slit_jaw") else { return };
    let events = Vec::from_iter(desk.events().into_iter().filter(|it| is_near(it, [22, 220], 3)));
    let [event] = &events[..] else { panic!("{events:?}") };
    assert!(event["flags"].contains("edge") && event["frames"].parse::<usize>().unwrap() >= 5);
}

#[test]
fn the_spots_lead_on_a_full_disk() {
    let Some(desk) = scanned("mdi --members 1") else { return };
    let events = desk.events();
    for spot in [[128, 254], [148, 622]] {
        assert!(events[..2].iter().any(|event| is_near(event, spot, 4)), "{:?}", &events[..3]);
    }
}
