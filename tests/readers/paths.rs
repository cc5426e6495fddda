//! A file's name is only a name.

use std::ffi::OsString;
use std::path::Path;

use crate::formats::small_cube;
use crate::support::Desk;
use crate::writers::{Fits, gzip};

#[test]
fn any_name_serves_for_the_input_its_folder_and_the_run() {
    let names = ["a[1]", "a+1", "!a", "-a", "~a", " a b ", "día (ñ) 太陽", "%41#?", "mem"];
    let mut names = Vec::from(names.map(OsString::from));
    #[cfg(target_os = "linux")]
    names.extend(
        [&b"caf\xe9"[..], b"file:", b"a\nb"]
            .map(|bytes| <OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes.to_vec())),
    );
    let (desk, fits) = (Desk::new(), Fits::default().floats(small_cube().view(), "").0);
    for (index, name) in names.iter().enumerate() {
        let folder = Path::new(name);
        let (input, run) = (folder.join(name), folder.join("run").join(name));
        std::fs::create_dir(desk.path("").join(folder)).unwrap();
        let content = if index % 2 == 0 { fits.clone() } else { gzip(&fits) };
        std::fs::write(desk.path("").join(&input), content).unwrap();
        let option = |key: &str, path: &Path| [key.as_ref(), path.as_os_str()].join("=".as_ref());
        let [out, again] = [&run, &folder.join("again")].map(|path| option("--out", path));
        let model = option("--model", &run.join("model.safetensors"));
        for (words, options, path) in [
            ("scan --epochs 1", vec![out], &input),
            ("scan", vec![again, model], &input),
            ("export --out spectra.fits", vec![], &run),
        ] {
            let output = desk.command(words).args(options).arg("--").arg(path).output().unwrap();
            assert!(
                output.status.success(),
                "{name:?}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
    }
}
