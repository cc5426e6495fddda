//! Reading folders of images into a screening folder, again and again.

use std::fs;
use std::process::Stdio;

use sunsift::data::formats::fits::{self, Value};
use sunsift::demo::frames::Frames;
use sunsift::job::Progress;
use sunsift::screen::{Class, Request, Screening};

use crate::{Desk, assert_has, grey, named};

#[test]
fn a_later_run_reads_only_what_is_new_or_changed() {
    let desk = Desk::with_frames(6, 128);
    assert_has(&desk.run("screen images --out out"), "6 read, 0 unchanged, 0 gone");
    let first = desk.read("out/frames.csv");
    assert!(first.starts_with("file,site,time,score,verdict,reason,label"));
    assert_has(&first, "2024-01/simulated_20240101041000Uh.jpg,Udaipur,2024-01-01T04:10:00Z,0.");
    assert_has(&desk.run("screen ./images/ --out out"), "0 read, 6 unchanged, 0 gone");
    assert_eq!(desk.read("out/frames.csv"), first);

    desk.run(&format!("labels set out normal {}", Frames::file(0)));
    fs::copy(desk.image(2), desk.image(0)).unwrap();
    fs::copy(desk.image(1), desk.path("images/new.JPG")).unwrap();
    fs::remove_file(desk.image(3)).unwrap();
    let summary = desk.run("screen images --out out");
    assert_has(&summary, "2 read, 4 unchanged, 1 gone");
    assert_has(&summary, "changed after they were labelled: 1");
    let frames = desk.frames();
    assert_eq!(frames[&Frames::file(0)]["verdict"], "anomalous");
    assert_eq!(frames["new.JPG"]["duplicate_of"], Frames::file(1));
    assert_eq!(frames[&Frames::file(3)]["present"], "no");
}

#[test]
fn one_name_in_two_folders_is_two_frames_and_the_same_pixels_are_a_duplicate() {
    let desk = Desk::with_frames(3, 128);
    fs::copy(desk.image(0), desk.place("a [1]/é.jpg")).unwrap();
    fs::copy(desk.image(2), desk.place("b/é.jpg")).unwrap();
    grey(&desk.image(0)).save(desk.path("b/=1+1.png")).unwrap();
    desk.screen(&[desk.path("a [1]"), desk.path("b"), desk.path("b/é.jpg")]);
    let frames = desk.frames();
    assert_eq!(frames.len(), 3);
    assert_eq!(frames["a [1]/é.jpg"]["verdict"], "normal");
    assert_eq!(frames["b/é.jpg"]["verdict"], "anomalous");
    assert_eq!(frames["b/=1+1.png"]["duplicate_of"], "a [1]/é.jpg");
    desk.write("labels.csv", "file,label\né.jpg,normal\n");
    desk.refuses("screen --out out --labels labels.csv", "could be");
}

#[test]
fn an_unreadable_file_is_a_row_with_a_reason() {
    let desk = Desk::with_frames(1, 128);
    let jpeg = fs::read(desk.image(0)).unwrap();
    desk.write("images/empty.png", "");
    desk.write("images/=page.jpg", "<html>Not found</html>");
    desk.write("images/half.jpg", &jpeg[..jpeg.len() / 2]);
    desk.write("images/.hidden.jpg", "");
    image::GrayImage::new(9000, 64).save(desk.path("images/wide.png")).unwrap();
    fits::create(&desk.path("images/cube.fits"), &[2, 3, 4], &[0.0; 24], &[]).unwrap();
    assert_has(&desk.run("screen images --out out"), "1 normal, 0 anomalous, 5 unreadable");
    let frames = desk.frames();
    for (file, cause) in [
        ("empty.png", "empty"),
        ("'=page.jpg", "not a JPEG"),
        ("half.jpg", "cut off"),
        ("wide.png", "9000 × 64"),
        ("cube.fits", "no single picture"),
    ] {
        assert_eq!(frames[file]["verdict"], "unreadable");
        assert_has(&frames[file]["reason"], cause);
    }
    assert_eq!(desk.read("out/reject.txt").lines().count(), 5);

    fs::remove_file(desk.path("images/half.jpg")).unwrap();
    fs::rename(desk.path("images"), desk.path("moved")).unwrap();
    assert_has(&desk.run("screen moved --out out"), "neither list: 1");
}

#[test]
fn fits_and_deep_png_are_judged_and_shown_like_their_jpeg() {
    let desk = Desk::with_frames(3, 256);
    let cloudy = grey(&desk.image(2));
    let bottom_up: Vec<f32> =
        cloudy.rows().rev().flatten().map(|pixel| 23.0 * f32::from(pixel[0])).collect();
    let cards = [("SITE", "BB"), ("DATE-OBS", "2020-03-04T05:06:07")]
        .map(|(key, text)| (key.into(), Value::Text(text.into())));
    fits::create(&desk.path("images/frame.fits"), &[256, 256], &bottom_up, &cards).unwrap();
    image::DynamicImage::from(cloudy.clone())
        .into_rgb16()
        .save(desk.path("images/deep.png"))
        .unwrap();
    let screening = desk.screen(&[desk.path("images")]);
    assert_has(&desk.read("out/frames.csv"), "frame.fits,Big Bear,2020-03-04T05:06:07Z,");

    let pictures = screening.pictures();
    let jpeg = named(&screening, &Frames::file(2));
    assert_eq!(pictures.full_size(jpeg.id).unwrap(), cloudy);
    for frame in ["frame.fits", "deep.png"].map(|file| named(&screening, file)) {
        assert!((screening.score(frame).unwrap() - screening.score(jpeg).unwrap()).abs() < 1e-3);
        assert_eq!(pictures.thumbnail(frame.id).unwrap().unwrap().dimensions(), (160, 160));
        let shown = pictures.full_size(frame.id).unwrap();
        let gain = f32::from(shown[(128, 128)][0]) / f32::from(cloudy[(128, 128)][0]);
        assert!(
            shown
                .iter()
                .zip(cloudy.iter())
                .all(|(&a, &b)| (f32::from(a) - (gain * f32::from(b)).min(255.0)).abs() < 4.0)
        );
    }
}

#[test]
fn labels_follow_images_that_move() {
    let desk = Desk::with_frames(3, 64);
    desk.run("screen images --out out");
    desk.run(&format!("labels set out unsure {}", Frames::file(1)));
    fs::rename(desk.image(1), desk.path("images/renamed.jpg")).unwrap();
    fs::rename(desk.path("images"), desk.path("archive")).unwrap();
    assert_has(&desk.run("screen archive --out out"), "3 read, 0 unchanged, 0 gone");
    assert_eq!(desk.frames().len(), 3);
    assert_eq!(desk.frames()["renamed.jpg"]["label"], "unsure");

    fs::remove_dir_all(desk.path("archive")).unwrap();
    assert_has(&desk.run("screen --out out --threshold 0"), "3 anomalous");
}

#[test]
fn other_work_and_bad_calls_leave_everything_as_it_was() {
    let desk = Desk::with_frames(1, 64);
    desk.write("mine/frames.csv", "my own");
    desk.refuses("screen images --out mine", "holds other work");
    desk.refuses("demo frames --out mine", "holds other work");
    desk.refuses("screen mine --out out", "no JPEG, PNG, TIFF or FITS files");
    desk.refuses("screen absent --out out", "absent");
    desk.refuses("screen images --out out --labels mine/frames.csv", "no header row");
    desk.refuses("screen images --out out --model mine/frames.csv", "not a usable screening model");
    desk.refuses("labels undo mine", "not a screening folder");
    assert_eq!(
        desk.command("screen images --out out --threshold 7").output().unwrap().status.code(),
        Some(2)
    );
    assert_eq!(desk.read("mine/frames.csv"), "my own");
    assert!(!desk.path("out").exists());
}

#[test]
fn what_a_newer_version_wrote_is_refused() {
    let desk = Desk::with_frames(1, 64);
    desk.run("screen images --out out");
    desk.write(
        "newer.json",
        desk.read("out/model.json").replace("\"format_version\": 2", "\"format_version\": 3"),
    );
    desk.refuses("screen images --out other --model newer.json", "Update Sunsift");
    let database = rusqlite::Connection::open(desk.path("out/screening.sqlite")).unwrap();
    database.execute_batch("PRAGMA user_version = 3").unwrap();
    desk.refuses("screen images --out out", "Update Sunsift");
}

#[test]
fn a_killed_run_keeps_its_labels_and_goes_on_from_where_it_was() {
    const COUNT: usize = 1500;
    let desk = Desk::with_frames(COUNT, 64);
    let mut run = desk.command("screen images --out out --threads 1");
    let mut run = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut partial = loop {
        let ended = run.try_wait().unwrap().is_some();
        match Screening::open(&desk.path("out")) {
            Ok(screening) if !screening.frames().is_empty() => break screening,
            _ => assert!(!ended, "the run ended with no frames"),
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    };
    let first = partial.frames()[0].clone();
    partial.label(&[first.id], Class::Unsure, "").unwrap();
    run.kill().unwrap();
    run.wait().unwrap();

    let saved = Screening::open(&desk.path("out")).unwrap().frames().len();
    assert!(saved == COUNT || partial.is_unfinished().unwrap());
    assert_has(
        &desk.run("screen images --out out"),
        &format!("{} read, {saved} unchanged", COUNT - saved),
    );
    assert!(!partial.is_unfinished().unwrap());
    assert_eq!(desk.frames().len(), COUNT);
    assert_eq!(desk.frames()[&first.file]["label"], "unsure");
}

#[test]
fn files_that_vanish_during_a_run_are_gone_not_rejected() {
    let desk = Desk::with_frames(400, 64);
    let inputs = vec![desk.path("images")];
    let request = Request { inputs, out: desk.path("out"), ..Request::default() };
    let progress = Progress::default();
    let outcome = std::thread::scope(|scope| {
        let run = scope.spawn(|| sunsift::screen::run(&request, &progress).unwrap());
        while !run.is_finished() && progress.stage().is_none_or(|now| now.name != "Reading images")
        {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        fs::rename(desk.path("images/2024-01"), desk.path("unplugged")).unwrap();
        run.join().unwrap()
    });
    assert_eq!(outcome.screening.tally().unreadable, 0);
    assert_eq!(outcome.screening.frames().len() + outcome.indexed.gone, 400);
}

#[test]
fn a_cut_off_model_or_database_is_named_and_left_as_it_is() {
    let desk = Desk::with_frames(8, 64);
    desk.run("screen images --out out --method svm --labels images/labels.csv");
    for name in ["model.json", "screening.sqlite"] {
        let whole = fs::read(desk.path("out").join(name)).unwrap();
        for eighths in 0..8 {
            let cut = &whole[..whole.len() * eighths / 8];
            desk.write(&format!("out/{name}"), cut);
            desk.refuses("screen images --out out", name);
            assert_eq!(fs::read(desk.path("out").join(name)).unwrap(), cut);
        }
        desk.write(&format!("out/{name}"), whole);
    }
}
