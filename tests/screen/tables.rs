//! Labels as other people and programs keep them.

use sunsift::demo::frames::Frames;

use crate::support::fixture;
use crate::{Desk, assert_has};

/// The class and kind of the first three frames, after an import into a screening without labels.
fn imported(desk: &Desk, arguments: &str) -> String {
    desk.run(&format!("labels import out {arguments}"));
    let frames = desk.frames();
    desk.run("labels undo out");
    [0, 1, 2]
        .map(|index| &frames[&Frames::file(index)])
        .map(|row| format!("{} {}", row["label"], row["kind"]))
        .join(",")
}

#[test]
fn other_columns_names_and_spellings_of_a_class_are_read() {
    let desk = Desk::with_frames(3, 64);
    desk.run("screen images --out out");
    let files = [0, 1, 2].map(Frames::file);
    let bare =
        files.clone().map(|file| file["2024-01/".len()..file.len() - ".jpg".len()].to_owned());
    let (words, plain) = (["good", "good", "bad"], "normal ,normal ,anomalous ");
    for (header, names, labels, options, expected) in [
        (
            "filepath,label",
            files.clone().map(|it| format!("/mnt/elsewhere/{it}")),
            words,
            "",
            plain,
        ),
        ("file_path,class", bare.clone().map(|it| format!("D:\\GONG\\{it}.JPG")), words, "", plain),
        ("image,label", files.clone().map(|it| format!("data/raw/{it}")), words, "", plain),
        (
            "Image,Label",
            bare.clone(),
            ["clear", "normal", "Blurred"],
            "",
            "normal ,normal ,anomalous blurred",
        ),
        ("file,label", bare.clone(), ["0", "0", "1"], " --one-means anomalous", plain),
        ("file,label", bare.clone(), ["TRUE", "true", "FALSE"], " --one-means normal", plain),
        ("file,is_anomalous", bare.clone(), ["0", "0", "1"], "", plain),
    ] {
        let rows = names.iter().zip(labels).map(|(name, label)| format!("{name},{label}\r\n"));
        desk.write("a.csv", format!("{header}\r\n{}", String::from_iter(rows)));
        assert_eq!(imported(&desk, &format!("a.csv{options}")), expected, "{header}");
    }
    desk.write("a.csv", format!("file,label\r\n{},1\r\n", files[0]));
    desk.refuses(
        "labels import out a.csv",
        "line 2: \"1\" could mean normal or anomalous. Say which with --one-means",
    );

    desk.write("a.xlsx", std::fs::read(fixture("formats/labels.xlsx")).unwrap());
    desk.refuses("labels import out a.xlsx", "line 4");
    assert_eq!(
        imported(&desk, "a.xlsx --one-means anomalous"),
        "normal ,normal ,anomalous thin, \"high\" cloud"
    );
    desk.refuses("labels export out --out a.xlsx --overwrite", "never replaced");
    desk.refuses("labels export out --out new.xlsx", "written as CSV");
    desk.write("a.xlsx", &desk.bytes("a.xlsx")[..2000]);
    desk.refuses("labels import out a.xlsx", "workbook can't be read");
}

#[test]
fn a_name_that_another_machine_has_twice_goes_by_its_folders() {
    let desk = Desk::with_frames(2, 64);
    std::fs::copy(desk.image(0), desk.place("set/clean/1.jpg")).unwrap();
    desk.run("screen set --out out");
    desk.write("a.csv", "file,label\n/far/cloud/1.jpg,bad\n/far/clean/1.jpg,good\n");
    assert_has(&desk.run("labels import out a.csv"), "no frame has their name: 1");
    assert_eq!(desk.frames()["clean/1.jpg"]["label"], "normal");

    std::fs::copy(desk.image(1), desk.place("set/cloud/1.jpg")).unwrap();
    desk.run("screen set --out out");
    desk.write("a.csv", "file,label\n/far/1.jpg,bad\n");
    desk.refuses("labels import out a.csv", "could be");
}

#[test]
fn the_class_folders_of_the_anomalyzer_s_data_set_are_read() {
    let desk = Desk::with_frames(3, 64);
    for (index, folder) in [(0, "_non-anomalous_images"), (2, "_anomalous_images")] {
        std::fs::copy(desk.image(index), desk.place(&format!("set/{folder}/a.jpg"))).unwrap();
    }
    desk.run("screen set --out out --labels-from-folders");
    assert_eq!(
        Vec::from_iter(desk.frames().values().map(|row| &row["label"])),
        ["anomalous", "normal"]
    );
}
