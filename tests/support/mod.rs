//! What the test programs share: a scratch folder to run commands in, and the real data.
#![allow(dead_code, reason = "each test program uses a part")]

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use ndarray::{ArrayD, ArrayViewD};
use npyz::WriterBuilder;
use sunsift::data::{Pixel, formats};

pub type Row = BTreeMap<String, String>;

/// The folder of real observations. Without one, the test reports itself skipped.
pub fn test_data() -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("SUNSIFT_TEST_DATA") else {
        report_skipped("SUNSIFT_TEST_DATA is not set");
        return None;
    };
    Some(Path::new(&folder).canonicalize().expect("SUNSIFT_TEST_DATA names a folder"))
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn report_skipped(why: &str) {
    // Written past the test harness, which would swallow `eprintln!`.
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    writeln!(std::io::stderr(), "skipped {test}: {why}").ok();
}

/// The same cases on every run. `SUNSIFT_FUZZ` multiplies their number.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases: cases * std::env::var("SUNSIFT_FUZZ").map_or(1, |times| times.parse().unwrap()),
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// A scratch folder that commands run in.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a copy of the work that Sunsift stored in this format version.
    pub fn with_stored_work(format_version: u32) -> Self {
        let desk = Self::new();
        desk.copy(&fixture(&format!("format-{format_version}")), "");
        desk
    }

    /// As `cp -r` does.
    pub fn copy(&self, folder: &Path, to: &str) {
        for entry in walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(folder).unwrap();
                self.write(
                    Path::new(to).join(name).to_str().unwrap(),
                    std::fs::read(entry.path()).unwrap(),
                );
            }
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The path of a new file, whose folder is made.
    pub fn place(&self, name: &str) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.place(name), content).unwrap();
    }

    pub fn write_npy(&self, name: &str, values: ArrayViewD<f32>) {
        self.write(name, npy(values));
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn rename(&self, from: &str, to: &str) {
        std::fs::rename(self.path(from), self.place(to)).unwrap();
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn rows(&self, name: &str) -> Vec<Row> {
        let reader = csv::Reader::from_path(self.path(name)).unwrap();
        reader.into_deserialize().map(Result::unwrap).collect()
    }

    /// A simulated absorption line as (y, x, wavelength) with, unless `depth` is 0, a second one at this
    /// wavelength in four pixels from x 15, y 10.
    pub fn observe(&self, name: &str, seed: u64, (depth, wavelength): (f32, f32)) {
        use rand::{RngExt, SeedableRng};
        let mut rng = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut normal = || rng.sample::<f32, _>(rand_distr::StandardNormal);
        let levels = ndarray::Array2::from_shape_simple_fn((24, 28), || 200.0 + 8.0 * normal());
        let cube = ndarray::Array3::from_shape_fn((24, 28, 16), |(y, x, at)| {
            let line = |centre: f32| (-0.5 * ((at as f32 - centre) / 1.4).powi(2)).exp();
            let is_event = (10..12).contains(&y) && (15..17).contains(&x);
            let second = if is_event { depth * line(wavelength) } else { 0.0 };
            levels[(y, x)] * (1.0 - 0.6 * line(7.5) - second) + 2.0 * normal()
        });
        self.write_npy(name, cube.view().into_dyn());
    }

    /// With `archive`: three observations with a red event, three with a blue one, two with none and
    /// two that are broken.
    pub fn with_archive() -> Self {
        let desk = Self::new();
        for nth in 0..3 {
            desk.observe(&format!("archive/red/{nth}.npy"), nth, (0.3 + 0.02 * nth as f32, 12.5));
            desk.observe(&format!("archive/blue/{nth}.npy"), 3 + nth, (0.3, 2.5));
        }
        (0..2)
            .for_each(|nth| desk.observe(&format!("archive/empty{nth}.npy"), 6 + nth, (0.0, 0.0)));
        desk.write("archive/red/cut.npy", &desk.bytes("archive/empty0.npy")[..5000]);
        desk.write("archive/=page.fits", "<html>");
        desk.write("archive/README", "Simulated");
        desk
    }

    /// The first array of a file.
    pub fn array(&self, name: &str) -> ArrayD<f32> {
        formats::open(&self.path(name)).unwrap().1[0].array.read_all().unwrap()
    }

    pub fn named_array(&self, file: &str, name: &str) -> ArrayD<f32> {
        let (_, arrays) = formats::open(&self.path(file)).unwrap();
        let named = arrays.iter().find(|array| array.name.eq_ignore_ascii_case(name));
        named.unwrap().array.read_all().unwrap()
    }

    pub fn open_run(&self, name: &str) -> sunsift::Run {
        sunsift::Run::open(&self.path(name), &Default::default()).unwrap()
    }

    /// What a command gives after these words to a shell, such as a `ulimit`.
    pub fn limited(&self, before: &str, words: &str) -> std::process::Output {
        let mut shell = std::process::Command::new("sh");
        let script = format!("{before} exec \"$0\" {words}");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_sunsift")]).current_dir(self.0.path());
        shell.output().unwrap()
    }

    /// `words` are separated by spaces. `$DATA` stands for the folder of real observations.
    pub fn command(&self, words: &str) -> std::process::Command {
        let word = |word: &str| match word.strip_prefix("$DATA/") {
            Some(rest) => test_data().unwrap().join(rest).into_os_string(),
            None => word.into(),
        };
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_sunsift"));
        command.current_dir(self.0.path()).args(words.split(' ').map(word));
        command
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The same with `--json`.
    #[track_caller]
    pub fn summary(&self, words: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("{words} --json"))).unwrap()
    }

    /// Standard error of a command that must succeed.
    #[track_caller]
    pub fn notes(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{words}: {notes}");
        notes
    }

    /// The command must fail for a bad input, and name this cause.
    #[track_caller]
    pub fn refuses(&self, words: &str, cause: &str) {
        let output = self.command(words).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{words}: {message}");
        assert_has(&message, cause);
    }
}

pub fn npy<T: npyz::AutoSerialize + Copy>(values: ArrayViewD<T>) -> Vec<u8> {
    let shape: Vec<_> = values.shape().iter().map(|&length| length as u64).collect();
    let mut bytes = Vec::new();
    let options = npyz::WriteOptions::new().default_dtype().shape(&shape);
    let mut writer = options.writer(&mut bytes).begin_nd().unwrap();
    writer.extend(values.iter().copied()).unwrap();
    writer.finish().unwrap();
    bytes
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "\"{part}\" is not in: {text}");
}

#[track_caller]
pub fn assert_near(value: impl Into<f64>, expected: f64, tolerance: f64) {
    let value = value.into();
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not within {tolerance} of {expected}"
    );
}

pub fn pixel_of(row: &Row) -> Pixel {
    let [t, y, x] = ["t", "y", "x"].map(|axis| row[axis].parse().unwrap());
    Pixel { t, y, x }
}
