//! Finding, comparing and exporting frames in the Review view.

use eframe::egui::Key;
use egui_kittest::kittest::Queryable;
use sunsift::demo::frames::Frames;
use sunsift::screen::Class;

use crate::driver::{Window, graphics};
use crate::support::Desk;

#[test]
fn frames_are_listed_by_reason_kind_quality_and_one_check() {
    let desk = Desk::screened("--labels images/labels.csv");
    let (mut window, rows) = (desk.review(), desk.rows("out/frames.csv"));
    let highest = |column: &str| {
        let value = |row: &&crate::support::Row| row[column].parse().unwrap_or(0.0_f64);
        rows.iter().max_by(|a, b| value(a).total_cmp(&value(b))).unwrap()["file"].clone()
    };
    window.pick("Order", "Best quality first");
    window.shows(&format!("{}   ·", highest("quality")));
    window.pick("Order", "Worst by glare");
    window.shows(&format!("{}   ·", highest("glare")));

    let saturated = rows.iter().filter(|row| row["reason"].starts_with("saturated")).count();
    window.pick("Verdict", "Reason: saturation");
    window.shows(&format!("1 of {saturated}"));
    window.0.get_by_label_contains("Saturation ").click();
    window.settle();
    window.shows("Worst by saturation");
    window.press(Key::Num7);
    window.click("Clear the filters");
    window.pick("Label", "Kind: blurred");
    window.shows("1 of 1");
}

#[test]
fn a_limit_is_set_and_a_check_switched_off() {
    let desk = Desk::screened("");
    let mut window = desk.review();
    window.choose_from_menu("Model", "Set the limits…");
    window.fill("No texture limit", "0.2");
    window.press(Key::Tab);
    window.click("Apply");
    window.shows("40 anomalous");
    window.choose_from_menu("Model", "Set the limits…");
    window.0.get_by_role_and_label(eframe::egui::Role::CheckBox, "No texture").click();
    window.settle();
    window.click("Apply");
    window.shows("No texture off");
    assert!(desk.on_disk().tally().normal >= 30);
}

#[test]
fn the_good_frames_and_the_report_are_those_of_the_commands_and_no_notice_moves_the_grid() {
    let desk = Desk::screened("");
    let mut window = desk.review();
    window.pick("Site", "Learmonth");
    let before = window.rect("Large view");
    window.click("Good frames…");
    window.shows("that the filters list");
    window.click("Best each day");
    window.shows("It will write 2 frames.");
    window.click("70/10/20");
    window.shows("are of 2 days");
    window.click("80/20");
    window.answer(&desk.path("set.csv"), "Export");
    window.shows("Wrote 2 frames");
    assert_eq!(window.rect("Large view"), before);
    desk.run("select out --site Learmonth --best-per 1d --split 80/20 --out by-command.csv");
    assert_eq!(desk.read("set.csv"), desk.read("by-command.csv"));

    window.click("Report…");
    window.answer(&desk.path("set.csv"), "Export");
    window.click("Replace");
    desk.run("report out --site Learmonth --out report.csv");
    assert_eq!(desk.read("set.csv"), desk.read("report.csv"));
}

#[test]
fn disagreements_are_settled_one_by_one() {
    let desk = Desk::screened("--labels images/labels.csv");
    let rows = [0, 1].map(|index| format!("{},cloud\n", Frames::file(index)));
    desk.write("theirs.csv", format!("file,label\n{}", rows.concat()));
    let mut window = desk.review();
    window.choose_from_menu("File", "Merge a colleague's");
    window.answer(&desk.path("theirs.csv"), "Merge");
    window.click("Go through them");
    window.shows("Theirs: Anomalous (cloud), by theirs.csv");
    window.click("Keep mine");
    window.shows("2 of 2");
    window.click("Take theirs");
    let screening = desk.on_disk();
    let class = |index| {
        screening.frames().iter().find(|it| it.file == Frames::file(index)).unwrap().class()
    };
    assert_eq!([0, 1].map(class), [Class::Normal, Class::Anomalous].map(Some));
    assert!(!window.text().contains("Theirs:"));
}

#[test]
fn it_follows_another_process_and_stays_with_its_frames() {
    let desk = Desk::screened("");
    let mut window = desk.review();
    window.pick("Order", "Least certain first");
    window.press(Key::ArrowRight);
    window.0.key_press_modifiers(eframe::egui::Modifiers::SHIFT, Key::ArrowRight);
    window.settle();
    desk.run("demo frames --count 44 --size 256 --out images");
    desk.run("screen images --out out");
    window.run_until(|window| window.text().contains("44 frames"));
    window.settle();
    window.shows("2 of 44 selected");
}

#[test]
fn the_large_view_is_stretched_and_blinks() {
    let Some(graphics) = graphics() else { return };
    let desk = Desk::screened("");
    let mut window = Window::open(&desk, &[desk.path("out")], Some(graphics));
    window.pick("Order", "By time");
    window.press(Key::ArrowRight);
    let middle = window.rect("Large view").center();
    let greys = |window: &mut Window| {
        let picture = window.0.render().unwrap();
        Vec::from_iter((0..120).map(|x| picture[(middle.x as u32 - 60 + x, middle.y as u32)][0]))
    };
    let spread = |greys: &[u8]| greys.iter().max().unwrap() - greys.iter().min().unwrap();
    let plain = greys(&mut window);
    window.press(Key::S);
    assert!(spread(&greys(&mut window)) > 2 * spread(&plain));
    window.press(Key::S);

    window.press(Key::B);
    window.run_until(|window| window.text().contains("B stops.\nBefore"));
    let before = greys(&mut window);
    window.run_until(|window| window.text().contains("B stops.\nThis frame"));
    assert_eq!(greys(&mut window), plain);
    window.press(Key::B);
    window.press(Key::ArrowLeft);
    assert_eq!(greys(&mut window), before);
}
