//! The Review view.

use eframe::egui::{Event, Key, Modifiers, Pos2, Vec2, vec2};
use egui_kittest::kittest::Queryable;
use sunsift::demo::frames::Frames;
use sunsift::job::Progress;
use sunsift::screen::{Class, Filter, Frame, Order, Screening, Thresholds};

use crate::driver::{Window, graphics};
use crate::support::{Desk, assert_has, test_data};

const COUNT: usize = 40;
const SIDE_PX: usize = 256;

impl Desk {
    pub fn with_images() -> Self {
        let desk = Self::new();
        let frames = Frames { count: COUNT, side_px: SIDE_PX, seed: 0 };
        frames.write(&desk.path("images"), &Progress::default()).unwrap();
        desk
    }

    pub fn screened(options: &str) -> Self {
        let desk = Self::with_images();
        desk.run(format!("screen images --out out {options}").trim());
        desk
    }

    pub fn review(&self) -> Window {
        Window::on(self, "out")
    }

    /// As another process would find it.
    pub fn on_disk(&self) -> Screening {
        Screening::open(&self.path("out")).unwrap()
    }

    pub fn worst_first(&self) -> Vec<Frame> {
        let screening = self.on_disk();
        let ids = screening.select(&Filter::default(), Order::WorstFirst);
        ids.into_iter().map(|id| screening.frame(id).unwrap().clone()).collect()
    }

    fn classes(&self) -> Vec<Option<Class>> {
        self.worst_first().iter().map(Frame::class).collect()
    }
}

impl Window {
    fn point_in_frame(&self, px: [f32; 2]) -> Pos2 {
        self.rect("Large view").lerp_inside(Vec2::from(px) / SIDE_PX as f32)
    }
}

#[test]
fn a_label_is_on_disk_before_the_next_frame_shows_and_can_be_undone() {
    let desk = Desk::screened("");
    let (mut window, frames) = (desk.review(), desk.worst_first());
    window.shows(&desk.on_disk().reason(&frames[0])[1..]);
    let presses = [(Key::Num2, Class::Anomalous), (Key::U, Class::Unsure), (Key::N, Class::Normal)];
    for (place, (key, class)) in presses.into_iter().enumerate() {
        window.0.key_press(key);
        window.run_until(|window| window.text().contains(&frames[place + 1].file));
        assert_eq!(desk.classes()[place], Some(class));
    }
    assert_eq!(desk.worst_first()[0].label.as_ref().unwrap().kind, "obstruction");
    window.settle();
    window.0.get_by_label("1 labelled normal and judged anomalous");
    assert_has(&desk.read("out/keep.txt"), &frames[2].file);

    window.click("Undo");
    window.shows(&frames[2].file);
    assert_eq!(desk.classes()[..3], [Some(Class::Anomalous), Some(Class::Unsure), None]);
    assert_has(&desk.read("out/reject.txt"), &frames[2].file);
    window.0.key_press_modifiers(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    window.settle();
    assert_eq!(desk.classes()[2], Some(Class::Normal));
}

#[test]
fn keys_that_arrive_together_keep_their_order_and_need_no_image() {
    let desk = Desk::screened("");
    std::fs::remove_dir_all(desk.path("images")).unwrap();
    let mut window = desk.review();
    window.shows("only the thumbnail");
    let events = [Key::Num1, Key::ArrowRight, Key::U, Key::N].map(|key| {
        let modifiers = Modifiers::NONE;
        Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers }
    });
    window.0.input_mut().events.extend(events);
    window.settle();
    let wanted = [Some(Class::Anomalous), None, Some(Class::Unsure), Some(Class::Normal), None];
    assert_eq!(desk.classes()[..5], wanted);
}

#[test]
fn a_held_key_labels_each_frame_once() {
    let desk = Desk::screened("");
    let mut window = desk.review();
    window.run_until(|window| {
        window.key_down(Key::N);
        window.text().contains(&format!("{COUNT} labelled"))
    });
    for _ in 0..5 {
        window.key_down(Key::N);
        window.settle();
    }
    window.click("Undo");
    assert_eq!(desk.on_disk().tally().labelled, COUNT - 1);
}

#[test]
fn labelling_resumes_where_it_stopped_and_is_led_to_the_scarce_class() {
    let desk = Desk::screened("");
    let frames = desk.worst_first();
    let first: Vec<_> = frames[..20].iter().map(|frame| frame.id).collect();
    desk.on_disk().label(&first, Class::Anomalous, "").unwrap();
    let mut window = desk.review();
    window.shows(&frames[20].file);
    window.click("Label some normal ones too");
    window.shows("1 of 20");
}

#[test]
fn a_selection_is_labelled_in_one_step_and_only_what_is_listed() {
    let desk = Desk::screened("");
    let (mut window, frames) = (desk.review(), desk.worst_first());
    window.0.get_by_label(&frames[3].file).click_modifiers(Modifiers::SHIFT);
    window.settle();
    window.0.get_by_label(&frames[1].file).click_modifiers(Modifiers::COMMAND);
    window.settle();
    window.click("Anomalous: cloud");
    let bad = Some(Class::Anomalous);
    assert_eq!(desk.classes()[..5], [bad, None, bad, bad, None]);
    window.shows(&frames[4].file);
    window.click("Undo");
    assert_eq!(desk.on_disk().tally().labelled, 0);

    window.pick("Site", "Udaipur");
    window.fill("To", "2024-01-01");
    window.press(Key::Escape);
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
    window.press(Key::U);
    for frame in desk.worst_first() {
        let is_listed = frame.file.contains("_20240101") && frame.file.ends_with("Uh.jpg");
        assert_eq!(frame.label.is_some(), is_listed, "{}", frame.file);
    }
    window.fill("From", "2030");
    window.shows("No frame passes");
}

#[test]
fn the_threshold_moves_the_counts_and_stays_with_the_folder() {
    let desk = Desk::screened("--labels images/labels.csv");
    let (mut window, mut expected) = (desk.review(), desk.on_disk());
    let before = expected.tally();
    let slider = window.0.get_by_role_and_label(eframe::egui::Role::Slider, "Threshold").rect();
    window.drag(slider.center(), slider.left_center() + vec2(10.0, 0.0));
    let score = desk.on_disk().thresholds().score;
    expected.set_thresholds(Thresholds { score, min_cells: 1 });
    let after = expected.tally();
    assert!(score < 0.2 && after.anomalous > before.anomalous);
    window.shows(&format!("{} anomalous", after.anomalous));
    let false_alarms = after.confusion.false_positives;
    window.0.get_by_label(&format!("{false_alarms} labelled normal and judged anomalous"));

    // Closing at once mustn't lose the last change.
    window.0.key_press(Key::Period);
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::W);
    window.run_until(|window| window.text().contains("Your own data"));
    assert!(desk.on_disk().thresholds().score > score);
}

#[test]
fn the_anomalyzer_is_fitted_as_by_the_command_and_a_cell_shows_its_bounds() {
    let desk = Desk::screened("");
    desk.run("screen images --out other --method anomalyzer --labels images/labels.csv");
    let mut window = desk.review();
    window.click("Method…");
    window.click("Anomalyzer");
    window.click("Judge again");
    window.shows("needs at least 2 normal");

    window.choose_from_menu("File", "Import labels…");
    window.answer(&desk.path("images/labels.csv"), "Import");
    window.shows("40 taken in");
    window.click("Method…");
    window.click("Anomalyzer");
    window.click("Judge again");
    assert_eq!(desk.read("out/frames.csv"), desk.read("other/frames.csv"));

    window.click_at(window.point_in_frame([16.0 * 9.5, 16.0 * 4.5]));
    window.shows("Cell in row 5, column 10");
    window.shows("Labelled normal");
    window.shows("30 normal and 10 anomalous frames");
    let range = desk.on_disk().model().anomalyzer().unwrap().cells[4 * 16 + 9].unwrap();
    let text = window.text();
    let shown = text.split_once("Bounds: ").unwrap().1.lines().next().unwrap().split(" to ");
    for (shown, fitted) in shown.zip([range.lower, range.upper]) {
        assert!((shown.parse::<f64>().unwrap() - fitted).abs() < 0.06, "{shown} for {fitted}");
    }

    window.click("Method…");
    window.click("Auto");
    window.click("Judge again");
    window.shows("Auto, with default limits");
    window.click("Refit");
    window.shows("Auto, fitted on 30 normal and 10 anomalous");
    window.choose_from_menu("Model", "Apply a saved model…");
    window.answer(&desk.path("other"), "Apply");
    assert_eq!(desk.read("out/frames.csv"), desk.read("other/frames.csv"));
}

#[test]
fn an_evaluation_is_as_by_the_command_and_its_misjudged_frames_are_a_click_away() {
    let desk = Desk::screened("--labels images/labels.csv");
    desk.run("evaluate out --out other --methods auto,anomalyzer,svm,ocsvm");
    let mut window = desk.review();
    window.click("Evaluation");
    window.shows("then click Evaluate…");
    window.click("Evaluate…");
    window.click("Evaluate");
    assert_eq!(desk.read("out/evaluation.csv"), desk.read("other/evaluation.csv"));
    window.shows("30 normal and 10 anomalous frames");

    let mut missed = desk.rows("out/evaluation-frames.csv");
    missed.retain(|row| {
        [&row["method"], &row["truth"], &row["verdict"]] == ["svm", "anomalous", "normal"]
    });
    window.click("List the misses of SVM");
    window.shows(&format!("1 of {}\n", missed.len()));
    assert!(missed.iter().all(|row| window.0.query_by_label(&row["file"]).is_some()));
    window.press(Key::N);
    window.shows("Labels have changed");
    window.pick("Frames to count", "Site: Udaipur");

    window.click("Method…");
    window.0.get_by_role_and_label(eframe::egui::Role::RadioButton, "SVM").click();
    window.settle();
    window.click("Judge again");
    window.shows("SVM, fitted on 31 normal and 9 anomalous");
    window.shows("judges whole frames");
}

#[test]
fn what_a_command_does_meanwhile_is_not_overwritten() {
    let desk = Desk::screened("--threshold 0.123456");
    let mut window = desk.review();
    window.press(Key::U);
    assert_eq!(desk.on_disk().thresholds().score, 0.123456);
    desk.run("labels import out images/labels.csv");
    desk.run("screen --out out --method anomalyzer");
    window.press(Key::U);
    assert!(desk.on_disk().model().anomalyzer().is_some());
    let rows = desk.rows("out/frames.csv");
    assert!(rows.iter().all(|row| !row["label"].is_empty()));
    assert_eq!(rows.iter().filter(|row| row["label"] == "unsure").count(), 2);
}

#[test]
fn the_cells_are_those_of_a_model_that_a_command_has_fitted_meanwhile() {
    let desk = Desk::screened("");
    let mut window = desk.review();
    desk.run("demo frames --count 44 --size 256 --out images");
    desk.run("screen images --out out --method anomalyzer --labels images/labels.csv --grid 8");
    window.run_until(|window| window.text().contains("Anomalyzer, fitted"));
    window.settle();
    window.click_at(window.point_in_frame([32.0 * 4.5, 32.0 * 2.5]));
    window.shows("Cell in row 3, column 5");
    desk.run("screen --out out --undo-refit");
    window.run_until(|window| window.text().contains("Auto, with default limits"));
}

#[test]
fn a_folder_that_is_renamed_or_deleted_is_asked_for_and_never_made_again() {
    let desk = Desk::screened("");
    let (mut window, frames) = (desk.review(), desk.worst_first());
    std::fs::rename(desk.path("out"), desk.path("renamed")).unwrap();
    window.press(Key::N);
    ["Not saved", "0 labelled", &frames[0].file].iter().for_each(|text| window.shows(text));
    let asks_plainly = |window: &Window| {
        window.shows("Where is the screening");
        assert!(!window.text().contains("--") && !window.text().contains("`sunsift"));
    };
    for button in ["Read new files", "Undo"] {
        asks_plainly(&window);
        window.click("Cancel");
        window.click(button);
    }
    window.click("Open");
    window.shows("no screening at that path");
    window.answer(&desk.path("renamed"), "Open");
    window.press(Key::N);
    assert_has(&desk.read("renamed/keep.txt"), &frames[0].file);

    std::fs::remove_dir_all(desk.path("renamed")).unwrap();
    window.click("Refit");
    asks_plainly(&window);
    window.click("Cancel");
    window.choose_from_menu("File", "Export the labels…");
    window.answer(&desk.path("rescued.csv"), "Export");
    assert!(!desk.path("out").exists() && !desk.path("renamed").exists());
    assert_eq!(desk.rows("rescued.csv").len(), 1);
}

#[test]
fn a_refit_says_what_it_doubts_and_is_undone_with_a_click() {
    let desk = Desk::screened("");
    desk.run(&format!("labels set out anomalous {}", Frames::file(0)));
    let (mut window, model) = (desk.review(), desk.read("out/model.json"));
    window.click("Refit");
    window.shows("0 verdicts changed");
    assert!(!window.text().contains("F1"));
    window.click("1 label doubted");
    ["1 of 1\n", &Frames::file(0)].iter().for_each(|text| window.shows(text));
    window.click("1 label doubted");
    window.shows("1 of 40");
    window.click("Undo refit");
    assert_eq!(desk.read("out/model.json"), model);
    assert!(window.0.query_by_label("Undo refit").is_none());
    assert_eq!(desk.on_disk().tally().labelled, 1);
}

#[test]
fn absent_frames_and_conflicting_labels_stay_in_view() {
    let desk = Desk::with_images();
    let image = |index| desk.path("images").join(Frames::file(index));
    std::fs::copy(image(0), desk.path("images/copy.jpg")).unwrap();
    desk.run("screen images --out out");
    desk.write("both.csv", format!("file,label\n{},good\ncopy.jpg,bad\n", Frames::file(0)));
    desk.run("labels import out both.csv");
    let mut window = desk.review();
    std::fs::remove_file(desk.path("images").join(&desk.worst_first()[0].file)).unwrap();
    window.press(Key::F5);
    ["1 absent", "on neither list", "1 of 41"].iter().for_each(|text| window.shows(text));
    window.click("Hide absent frames");
    window.shows("1 of 40");

    window.click("Labels conflict on 2 frames");
    window.shows("1 of 2\n");
    window.press(Key::U);
    assert!(!window.text().contains("Labels conflict"));
    assert_eq!(desk.classes().into_iter().flatten().collect::<Vec<_>>(), [Class::Unsure; 2]);
}

#[test]
fn the_start_page_leads_to_simulated_frames() {
    let desk = Desk::new();
    let mut window = Window::open(&desk, &[], None);
    window.click("Try simulated frames");
    window.shows("simulated-frames");
    window.shows("30 anomalous");
}

#[test]
fn the_overlay_follows_the_threshold() {
    let (desk, Some(graphics)) = (Desk::screened(""), graphics()) else { return };
    let (screening, frames) = (desk.on_disk(), desk.worst_first());
    let map = |frame| screening.cell_map(frame).unwrap();
    let is_mixed =
        |frame| map(frame).is_some_and(|map| (20..400).contains(&map.flagged(0.5).count()));
    let place = frames.iter().position(is_mixed).unwrap();
    let mut window = Window::open(&desk, &[desk.path("out")], Some(graphics));
    (0..place).for_each(|_| window.press(Key::ArrowRight));
    let mut counts = Vec::new();
    for _ in 0..2 {
        let (image, threshold) = (window.0.render().unwrap(), desk.on_disk().thresholds().score);
        // They are those of the reason, which the threshold may change.
        let cells = desk.on_disk().cell_map(&frames[place]).unwrap().unwrap();
        let middle = |cell: usize| {
            let [min, max] = cells.grid.corners_px(cell).map(|px| window.point_in_frame(px));
            min.lerp(max, 0.5)
        };
        let is_in_view =
            |&cell: &usize| window.rect("Large view").shrink(1.0).contains(middle(cell));
        let is_tinted = |&cell: &usize| {
            let [red, _, blue, _] = image[(middle(cell).x as u32, middle(cell).y as u32)].0;
            red > blue
        };
        let tinted: Vec<_> = (0..cells.values.len()).filter(is_in_view).filter(is_tinted).collect();
        assert_eq!(tinted, cells.flagged(threshold).filter(is_in_view).collect::<Vec<_>>());
        counts.push(tinted.len());
        (0..47).for_each(|_| window.0.key_press(Key::Comma));
        window.settle();
    }
    assert!(counts[1] > counts[0], "{counts:?}");
}

#[test]
fn the_timeline_goes_to_a_frame_and_filters_by_date() {
    let desk = Desk::screened("");
    let mut window = desk.review();
    let plot = window.rect("Timeline");
    // The first frame is Learmonth's, whose lane is the fourth of six.
    window.click_at(plot.lerp_inside([0.01, 3.6 / 6.0]));
    window.shows(&Frames::file(0));
    window.drag(plot.center(), plot.right_center() + vec2(20.0, 0.0));
    window.shows(&format!("1 of {}", COUNT / 2));
}

#[test]
fn a_merge_lists_disagreements_and_an_export_asks_before_it_replaces() {
    let desk = Desk::screened("--labels images/labels.csv");
    desk.write("theirs.csv", format!("file,label\n{},anomalous\n", Frames::file(0)));
    desk.write("mine.csv", "precious");
    let mut window = desk.review();
    window.choose_from_menu("File", "Merge a colleague's");
    window.answer(&desk.path("theirs.csv"), "Merge");
    window.shows("anomalous, by theirs.csv");
    assert_eq!(desk.on_disk().tally().confusion.false_negatives, 0);
    window.click("Take all of theirs");
    assert_eq!(desk.on_disk().tally().confusion.false_negatives, 1);

    window.choose_from_menu("File", "Export the labels…");
    window.answer(&desk.path("mine.csv"), "Export");
    assert_eq!(desk.read("mine.csv"), "precious");
    window.click("Replace");
    desk.run("labels export out --out by-command.csv");
    assert_eq!(desk.read("mine.csv"), desk.read("by-command.csv"));
    window.choose_from_menu("File", "Export the reject list…");
    window.click("Export");
    assert_eq!(desk.read("out-reject.txt").lines().count(), COUNT / 4 + 1);
}

#[test]
fn a_folder_of_images_is_screened_and_picks_up_new_files() {
    let desk = Desk::with_images();
    let mut window = Window::on(&desk, "images");
    window.answer(&desk.path("images"), "Screen");
    window.shows("holds other work");
    window.click("Cancel");

    let mut window = Window::on(&desk, "images");
    window.press(Key::Enter);
    window.shows("40 frames");
    desk.write("images/new.jpg", "not a picture");
    window.press(Key::F5);
    window.shows("1 unreadable");
    window.shows("Only the new frames");
    window.shows("not a JPEG");
    assert_eq!(desk.rows("images-screened/frames.csv").len(), COUNT + 1);

    window.press(Key::Questionmark);
    window.shows("Anomalous: cloud");
    assert!(!window.text().contains("wavelength"));
}

#[test]
fn real_files_go_to_the_view_that_suits_them() {
    use sunsift::screen::{Contents, recognise};
    let Some(data) = test_data() else { return };
    for (path, contents) in [
        ("gong", Contents::FullDiskPictures),
        ("gong-linear", Contents::FullDiskPictures),
        ("gong-fits", Contents::FullDiskPictures),
        ("hinode", Contents::Other),
        ("solar/aia", Contents::Other),
        ("solar/eui", Contents::Other),
        ("solar/iris", Contents::Other),
        ("solar/hinode_sp", Contents::Other),
    ] {
        assert_eq!(recognise(&[data.join("data").join(path)]), contents, "{path}");
    }
}

#[test]
fn pictures_beside_a_cube_raise_a_question() {
    let desk = Desk::with_images();
    desk.write("images/cube.npy", "");
    Window::on(&desk, "images").shows("Open them as a cube");
}
