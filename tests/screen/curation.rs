//! `sunsift select` and `sunsift report`.

use std::fs;

use image::imageops;

use crate::{Desk, assert_has, clouded};

/// For three hours on each of four days, a frame every 20 minutes from Big Bear and a blurrier one
/// from Learmonth. On the first day Big Bear's second hour is cloudy, and Learmonth lacks its middle
/// frame. On the second both are cloudy for the first 40 minutes.
fn network() -> Desk {
    let (desk, sun) = (Desk::new(), Desk::sun(400));
    let soft = imageops::blur(&sun, 0.5);
    for minute in (0..4).flat_map(|day| (0..9).map(move |nth| 1440 * day + 20 * nth)) {
        let is_overcast = (1440..1480).contains(&minute);
        let is_cloudy = is_overcast || (60..120).contains(&minute);
        desk.expose(&if is_cloudy { clouded(&sun) } else { sun.clone() }, 'B', minute);
        if minute != 80 {
            desk.expose(&if is_overcast { clouded(&soft) } else { soft.clone() }, 'L', minute);
        }
    }
    fs::copy(
        desk.path("images/20240101000000Bh.png"),
        desk.place("images/again/20240101000000Bh.png"),
    )
    .unwrap();
    sun.save(desk.path("images/undated.png")).unwrap();
    desk.run("screen images --out out");
    desk
}

#[test]
fn the_best_frame_of_each_hour_is_taken_from_any_site() {
    let desk = network();
    let said = desk.run("select out --best-per 1h --out best.csv");
    assert_has(&said, "Selected 12 frames");
    assert_has(&said, "no time: 1");
    let (best, frames) = (desk.rows("best.csv"), desk.frames());
    let sites = Vec::from_iter(best.iter().map(|row| &row["site"][..1]));
    assert_eq!(sites.concat(), "BLBBBBBBBBBB");
    for row in &best {
        let rivals = frames
            .values()
            .filter(|it| it["time"].starts_with(&row["time"][..13]) && it["verdict"] == "normal");
        assert_eq!(rivals.map(|it| &it["quality"]).max(), Some(&row["quality"]));
    }

    desk.run(&format!("labels set out anomalous {}", best[2]["file"]));
    desk.run("select out --best-per 60min --out best.txt");
    assert!(
        desk.read("best.txt").lines().count() == 12
            && !desk.read("best.txt").contains(&best[2]["file"])
    );
    let quality = |at: usize| best[at]["quality"].parse::<f32>().unwrap();
    let between = quality(0).midpoint(quality(1));
    for (options, count) in [
        ("", 64),
        (" --best-per day", 4),
        (" --site big-bear --from 2024-01-02 --to 2024/1/3", 16),
        (" --site l --to 20240101", 8),
        // Big Bear's clear frames, less the one that was labelled.
        (&format!(" --to 2024 --min-quality {between}"), 30),
    ] {
        assert_has(
            &desk.run(&format!("select out --out a.txt --overwrite{options}")),
            &format!("Selected {count} frames"),
        );
    }
    desk.refuses("select out --out best.txt", "--overwrite");
    desk.refuses("select out --out out/keep.txt --overwrite", "own files");
    desk.refuses("select out --out images/../out/frames.csv --overwrite", "own files");
    desk.refuses("select out --site Udaipur --out b.txt", "Big Bear, Learmonth");
    desk.refuses("select out --min-quality 1 --out b.txt", "no good frame is left");
}

#[test]
fn a_split_keeps_days_whole_and_a_folder_gets_links() {
    let desk = network();
    assert_has(
        &desk.run("select out --split 50/25/25 --out set.txt"),
        "28 train, 18 validation, 18 test",
    );
    assert!(desk.read("set-validation.txt").lines().all(|path| path.contains("/20240103")));
    assert_has(
        &desk.run("select out --best-per 1d --split 98/1/1 --out set.csv"),
        "2 train, 1 validation, 1 test",
    );
    desk.refuses("select out --split 70/20 --out b.txt", "add up to 100");
    desk.refuses("select out --to 2024-01-02 --split 70/10/20 --out b.txt", "are of 2 days");
    desk.refuses("select out --from 2025 --split 80/20 --out b.txt", "no good frame is left");
    desk.refuses("select out --split 80/20 --out set.txt --overwrite", "set-validation.txt");
    desk.refuses("select out --out set.xlsx", "a table's in .csv");

    desk.run("select out --best-per 1h --split 75/25 --out images/set");
    let links =
        |folder| Vec::from_iter(desk.path(folder).read_dir().unwrap().map(|it| it.unwrap().path()));
    assert_eq!([links("images/set/train").len(), links("images/set/test").len()], [9, 3]);
    assert!(links("images/set/test").iter().all(|link| link.is_symlink() && link.is_file()));
    assert_has(&desk.run("screen images --out out"), "0 read, 73 unchanged");

    desk.refuses("select out --out images/set", "--overwrite");
    desk.run("select out --best-per 1d --out images/set --overwrite");
    assert_eq!(links("images/set").len(), 4 + 1);
    desk.write("images/set/masks/mine.png", "precious");
    for folder in ["images/set", "images", "out", "images/undated.png"] {
        desk.refuses(&format!("select out --out {folder} --overwrite"), "other work");
    }
}

#[test]
fn a_report_gives_usable_time_and_gaps_with_their_causes() {
    let desk = network();
    assert_has(
        &desk.run("report out --out days.csv"),
        "Network: usable for 11.0 h, or 14.7 % of the time",
    );
    let rows = desk.rows("days.csv");
    assert_eq!(rows.len(), 3 * (4 + 1));
    let row = |period: &str, site: &str| {
        let row = rows.iter().find(|row| row["period"] == period && row["site"] == site).unwrap();
        ["usable_h", "cloud_h", "no_frames_h", "gaps"]
            .map(|column| row[column].parse::<f64>().unwrap())
    };
    assert_eq!(row("2024-01-01", "Big Bear"), [2.0, 1.0, 21.0, 2.0]);
    assert_eq!(row("2024-01-01", "Learmonth"), [2.6667, 0.0, 21.3333, 2.0]);
    assert_eq!(row("2024-01-01", "Network"), [2.6667, 0.3333, 21.0, 2.0]);
    assert_eq!(row("all", "Network"), [11.0, 1.0, 63.0, 4.0]);

    desk.run("report out --by gap --out days.csv");
    assert_has(
        &desk.read("days.csv"),
        "Network,2024-01-01T01:20:00Z,2024-01-01T01:40:00Z,0.3333,cloud\n",
    );
    desk.run("report out --by month --site B --from 2024-01-03 --out days.csv");
    assert_has(&desk.read("days.csv"), "2024-01,Big Bear,18,18,0.2222,6.0000,");

    // The hours without frames count, also at the ends of the dates.
    desk.run("report out --from 2024-01-02 --to 2024-01-02 --out days.csv");
    assert_eq!(desk.rows("days.csv")[..3], rows[3..6]);
    assert_has(
        &desk.run("report out --site L --from 2024-01-02T06 --to 2024-01-02T17"),
        "Learmonth: usable for 0 s, or 0.0 % of the time; longest gap 12.0 h",
    );

    desk.run("report out --out a.svg");
    ["Network", "Learmonth", "Cloud or shadow"]
        .iter()
        .for_each(|text| assert_has(&desk.read("a.svg"), text));
    desk.write("mine.csv", "precious");
    desk.refuses("report out --out mine.csv", "--overwrite");
    desk.refuses("report out --out a.txt", ".pdf, .svg, .png or .csv");
    desk.refuses("report out --by gap --out a.svg", "is for a table");
    desk.refuses("report out --from 2025", "from 2024-01-01 00:00 to 2024-01-04 02:59 UTC");
}
