//! Marks belong to places, whatever becomes of the tail.

use sunsift::rare::{Change, Run, Target, Verdict};

use crate::support::{Desk, Row, assert_has, pixel_of, test_data};
use crate::{ODD, small_cube};

fn marked(desk: &Desk) -> Vec<Row> {
    desk.events()
        .into_iter()
        .filter(|row| !(row["mark"].is_empty() && row["note"].is_empty()))
        .collect()
}

/// At `--tail 0.1%`, `scan` has two events that `--tail 1%` joins.
fn outlast_a_merge(desk: &Desk, scan: &str, [first, second]: [usize; 2]) {
    desk.run(&format!("{scan} --tail 0.1%"));
    desk.run(&format!("mark run {first} interesting --note good"));
    desk.run(&format!("mark run {second} artefact --note bad"));
    let apart = marked(desk);
    assert_has(&desk.run(&format!("{scan} --tail 1%")), "conflict: 1");
    let [joined] = &marked(desk)[..] else { panic!("{:?}", marked(desk)) };
    assert_eq!([&joined["mark"], &joined["note"]], ["interesting", "good | bad"]);
    assert_has(&joined["conflict"], &format!("artefact at {},{}", apart[1]["x"], apart[1]["y"]));
    for chosen in ["--marked", "--no-artefacts"] {
        desk.run(&format!("export run {chosen} --out list.csv"));
        assert!(desk.rows("list.csv").iter().any(|row| pixel_of(row) == pixel_of(&apart[0])));
    }

    let event = &joined["event"];
    desk.refuses(&format!("mark run {event} --clear"), "several marks");
    for _ in 0..2 {
        assert_has(&desk.run(&format!("mark run {event} artefact --note new")), "several marks");
    }
    assert_eq!(marked(desk)[0]["note"], "good | bad | new");
    desk.run(&format!("{scan} --tail 0.1%"));
    let notes: String =
        marked(desk).iter().map(|row| format!("{} {};", row["mark"], row["note"])).collect();
    ["interesting good", "artefact bad", "new"].iter().for_each(|part| assert_has(&notes, part));
}

#[test]
fn two_marks_outlast_the_merging_of_their_events() {
    let (desk, mut cube) = (Desk::new(), small_cube());
    for (x, depth) in [(5, 45.0), (6, 15.0), (7, 12.0), (8, 15.0), (9, 60.0)] {
        (9..12).for_each(|wavelength| cube[(wavelength, 20, x)] -= depth);
    }
    cube.slice_mut(ndarray::s![.., ODD.y, ODD.x]).assign(&small_cube().slice(ndarray::s![
        ..,
        0,
        0
    ]));
    desk.write_npy("cube.npy", cube.view().into_dyn());
    outlast_a_merge(&desk, "scan cube.npy --method gaussian --out run", [1, 2]);
}

#[test]
fn so_do_those_of_the_hinode_scan() {
    if test_data().is_some() {
        let scan = "scan $DATA/data/hinode/hinode_data.npz --method gaussian --out run";
        outlast_a_merge(&Desk::new(), scan, [11, 20]);
    }
}

#[test]
fn a_mark_outside_the_tail_is_listed_exported_and_can_be_changed() {
    let desk = Desk::with_cube();
    desk.run("scan cube.npy --epochs 1 --out run");
    desk.run("mark run 1 interesting --note mine");
    assert_has(&desk.run("scan cube.npy --range 0..7 --epochs 1 --out run"), "in no event: 1");
    desk.copy(&desk.path("run"), "other");
    desk.run("mark other 2,3 interesting");
    std::fs::remove_file(desk.path("cube.npy")).unwrap();
    desk.run("export other --marked --out both.npz");
    assert_eq!(desk.array("both.npz").shape()[0], 2);
    let last = desk.events().pop().unwrap();
    assert_eq!(
        (pixel_of(&last), ["event", "mark", "note"].map(|c| &*last[c])),
        (ODD, ["0", "interesting", "mine"])
    );
    assert_eq!(last["logp"].parse(), Ok(desk.map()[[ODD.y, ODD.x]]));

    desk.run("export run --marked --out marked.npz");
    let spectrum = small_cube().slice_move(ndarray::s![.., ODD.y, ODD.x]);
    assert!(desk.array("marked.npz").iter().eq(&spectrum));
    desk.run("export run --marked --out marked.reg");
    assert_has(&desk.read("marked.reg"), "box(24,12,1,1,0)");

    desk.refuses("mark run 43,0 artefact", "outside its map");
    desk.run(&format!("mark run {},{} --clear", ODD.x, ODD.y));
    assert!(marked(&desk).is_empty() && desk.events().iter().all(|row| row["event"] != "0"));
}

#[test]
fn an_open_run_keeps_what_a_command_marked_meanwhile_and_never_makes_its_folder_again() {
    let (desk, progress) = (Desk::with_cube(), Default::default());
    desk.run("scan cube.npy --epochs 1 --out run");
    let mut open = Run::open(&desk.path("run"), &progress).unwrap();
    desk.run("mark run 1 interesting --note X");
    let artefact = Change { verdict: Some(Some(Verdict::Artefact)), note: None };
    open.mark(Target::Event(0), artefact).unwrap();
    open.save(&progress).unwrap();
    assert_eq!(["mark", "note"].map(|column| marked(&desk)[0][column].clone()), ["artefact", "X"]);

    desk.rename("run", "renamed");
    assert!(matches!(open.save(&progress), Err(sunsift::Error::Gone { .. })));
    assert!(!desk.path("run").exists());
}

#[test]
fn marks_hold_in_another_spectral_window_of_the_same_raster() {
    let desk = Desk::with_stored_work(2);
    let scan = "scan simulated-eis.data.h5 --method gaussian --tail 2% --out run --variable";
    desk.run(&format!("{scan} 0"));
    desk.run("mark run 1 interesting --note mine");
    desk.refuses(&format!("{scan} 1"), "whose marks would be kept");
    desk.run(&format!("{scan} 1 --overwrite"));
    assert_eq!(marked(&desk)[0]["note"], "mine");
}

#[test]
fn a_table_that_was_edited_is_kept_when_it_is_written_anew() {
    let (desk, scan) = (Desk::with_cube(), "scan cube.npy --method gaussian --out run");
    desk.run(scan);
    desk.run("mark run 1 interesting");
    desk.run(scan);
    let edited = ["events", "rare"].map(|table| {
        let text = desk.read(&format!("run/{table}.csv")) + "my own row\n";
        desk.write(&format!("run/{table}.csv"), &text);
        text
    });
    assert_has(&desk.notes("mark run 1 artefact"), "events-edited-1.csv");
    assert_has(&desk.run(scan), "rare-edited-1.csv");
    assert_eq!(
        ["events", "rare"].map(|table| desk.read(&format!("run/{table}-edited-1.csv"))),
        edited
    );
    assert!(!desk.path("run/events-edited-2.csv").exists());

    let early = Desk::with_stored_work(2);
    early.write("run-eis/events.csv", early.read("run-eis/events.csv").replace('\n', ",mine\n"));
    for (run, is_edited) in [("run-eis", true), ("run-aia", false)] {
        early.run(&format!("mark {run} 1 --note new"));
        assert_eq!(early.path(&format!("{run}/events-edited-1.csv")).exists(), is_edited);
    }
}
