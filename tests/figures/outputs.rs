//! Outputs are safe to write, and to publish.

use crate::support::{Desk, assert_has};

const OUTPUTS: [&str; 10] = [
    "figure run --out out.pdf",
    "figure run --out out.svg",
    "figure run --out out.png --dpi 40",
    "figure run --out beside.svg --csv numbers.csv",
    "export run --out out.fits",
    "export run --out out.npz",
    "export run --mask --out mask.fits",
    "export run --mask --out mask.npz",
    "export run --out out.csv",
    "export run --out out.reg",
];

fn file_of(command: &str) -> &str {
    command.split(' ').rfind(|word| word.contains('.')).unwrap()
}

#[test]
fn only_an_earlier_output_of_the_same_kind_is_replaced_unasked() {
    let desk = Desk::with_sunspot();
    OUTPUTS.iter().for_each(|command| drop(desk.run(command)));
    let ours = OUTPUTS.map(|command| desk.bytes(file_of(command)));
    desk.run("demo sunspot --seed 1 --out observation.fits");
    desk.run("demo sunspot --seed 1 --out observation.npz");
    let foreign = [
        desk.bytes("observation.fits"),
        desk.bytes("observation.npz"),
        desk.bytes("run/logp.fits"),
        std::fs::read(crate::support::fixture("formats/picture.png")).unwrap(),
        desk.read("out.csv").replacen("spike", "spike,my_remarks", 1).into(),
        b"%PDF-1.7 a thesis".to_vec(),
    ];
    for (index, command) in OUTPUTS.iter().enumerate() {
        let name = file_of(command);
        desk.run(command);
        let of_other_kinds =
            ours.iter().enumerate().filter(|&(other, _)| file_of(OUTPUTS[other])[..4] != name[..4]);
        let same_format = |&(other, _): &(usize, _)| {
            file_of(OUTPUTS[other]).split('.').next_back() == name.split('.').next_back()
        };
        for content in of_other_kinds.filter(same_format).map(|(_, bytes)| bytes).chain(&foreign) {
            desk.write(name, content);
            desk.refuses(command, "--overwrite");
            assert!(desk.bytes(name) == *content, "{command}");
        }
        desk.run(&format!("{command} --overwrite"));
        assert!(desk.bytes(name) == ours[index], "{command}");
    }
    desk.refuses("export run --overwrite --out cube.fits", "an input");
    desk.refuses("export run --overwrite --out run/sunsift-excerpt.npz", "own files");
}

#[test]
fn no_frame_of_a_film_is_written_if_one_would_replace_another_s_file() {
    let desk = Desk::with_series("spectrum");
    desk.write("f_0002.svg", "mine");
    desk.refuses("figure run --frames 0..2 --out f.svg", "f_0002.svg");
    assert!(!desk.path("f_0000.svg").exists());
}

/// As it would be in a file, in ASCII, UTF-16, UTF-32 or a PDF's hexadecimal string.
fn holds(bytes: &[u8], word: &str) -> bool {
    let hexadecimal: String = word.bytes().map(|byte| format!("{byte:04X}")).collect();
    let plain: Vec<_> = bytes.iter().copied().filter(|&byte| byte != 0).collect();
    [word, &hexadecimal]
        .iter()
        .any(|word| plain.windows(word.len()).any(|part| part == word.as_bytes()))
}

#[test]
fn no_output_holds_a_folder_s_name() {
    let desk = Desk::with_stored_work(2);
    desk.copy(&desk.path("simulated-aia"), "private/secret-frames");
    desk.rename("simulated-sunspot.fits", "secret/spot.fits");
    desk.rename("run-gaussian", "secret/trained");
    desk.write(
        "secret/list.txt",
        String::from_iter((0..6).map(|n| format!("{}\n", 6301.11 + 0.14 * f64::from(n)))),
    );
    let scans = [
        ("private/secret-frames --method gaussian", "171-0.fits"),
        (
            "secret/spot.fits --wavelengths secret/list.txt --model secret/trained/model.safetensors",
            "list.txt",
        ),
    ];
    for (scan, name) in scans {
        desk.run(&format!("scan {scan} --tail 2% --out run --overwrite"));
        assert!(
            !desk.run("methods run").contains("secret")
                && !holds(&desk.bytes("run/logp.fits"), "secret")
        );
        for command in OUTPUTS.into_iter().chain(["figure run run --out both.svg"]) {
            desk.run(command);
            let bytes = desk.bytes(file_of(command));
            assert!(holds(&bytes, name) || command.ends_with("out.csv"), "{command}");
            assert!(
                !holds(&bytes, "secret") && !holds(&bytes, desk.path("").to_str().unwrap()),
                "{command}"
            );
        }
    }
}

#[test]
fn notes_go_only_with_what_is_exported_and_into_a_figure_only_on_request() {
    let desk = Desk::with_sunspot();
    desk.run("mark run 1 interesting --note shared");
    desk.run("mark run 2 artefact --note private");
    desk.run("mark run 0,0 --note elsewhere");
    for (options, name) in
        [("--marked --mask", "a.fits"), ("--no-artefacts", "a.npz"), ("--marked", "a.reg")]
    {
        desk.run(&format!("export run {options} --out {name}"));
        let found = ["shared", "private", "elsewhere"].map(|note| holds(&desk.bytes(name), note));
        assert_eq!(found, [true, false, false], "{options}");
    }
    desk.run("figure run --kind events --out plain.svg --csv plain.csv");
    assert!(
        !desk.read("plain.svg").contains("shared") && !desk.read("plain.csv").contains("shared")
    );
    desk.run("figure run --kind events --notes --out noted.svg");
    assert_has(&desk.read("noted.svg"), ": shared");

    desk.run("mark run 1 --clear");
    for entry in std::fs::read_dir(desk.path("run")).unwrap() {
        assert!(!holds(&std::fs::read(entry.unwrap().path()).unwrap(), "shared"));
    }
}

#[test]
fn write_protected_work_is_replaced_only_when_asked() {
    let desk = Desk::with_sunspot();
    let scan = "scan cube.fits --method gaussian --out run";
    for (command, file) in
        [(OUTPUTS[1], "out.svg"), (OUTPUTS[8], "out.csv"), (scan, "run/logp.fits")]
    {
        desk.run(command);
        let mut permissions = desk.path(file).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(desk.path(file), permissions).unwrap();
        desk.refuses(command, "write-protected");
        desk.run(&format!("{command} --overwrite"));
    }
}

#[test]
fn an_export_that_was_added_to_is_replaced_only_when_asked() {
    let desk = Desk::with_sunspot();
    for name in ["out.reg", "out.fits"] {
        let command = format!("export run --out {name}");
        desk.run(&command);
        let written = desk.bytes(name);
        // A copy of the file's last HDU, under another name.
        let last = written.chunks(2880).rposition(|block| block.starts_with(b"XTENSION"));
        let added = last.map_or(b"circle(10,10,5)\n".to_vec(), |block| {
            let mut hdu = written[2880 * block..].to_vec();
            let card = hdu.chunks(80).position(|card| card.starts_with(b"EXTNAME")).unwrap();
            hdu[80 * card + 11] = b'Q';
            hdu
        });
        desk.write(name, [written, added].concat());
        desk.refuses(&command, "--overwrite");
    }
}
