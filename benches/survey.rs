//! Times a survey of small simulated observations beside a scan of each, and a first look beside a scan.
//!
//! `cargo bench --bench survey -- DIR` writes 1,000 observations to DIR/archive: every 100th has an
//! event, and every 50th from the 7th is cut short. `cargo bench --bench survey -- CUBE` does the second.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use npyz::WriterBuilder;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use sunsift::rare::FirstLook;
use sunsift::{Progress, ScanSettings, Survey};

const COUNT: u64 = 1000;
const SHAPE: [u64; 3] = [24, 28, 16];

fn main() -> Result<()> {
    let Some(path) = std::env::args().skip(1).find(|word| !word.starts_with('-')) else {
        println!("Name a new folder, or a cube: cargo bench --bench survey -- DIR");
        return Ok(());
    };
    if Path::new(&path).is_file() { first_look(path.as_ref()) } else { archive(path.as_ref()) }
}

fn seconds_of(folder: &Path, words: &[&str]) -> Result<f64> {
    let started = Instant::now();
    Command::new(env!("CARGO_BIN_EXE_sunsift")).current_dir(folder).args(words).output()?;
    Ok(started.elapsed().as_secs_f64())
}

fn first_look(path: &Path) -> Result<()> {
    let (path, scratch) = (path.canonicalize()?, tempfile::tempdir()?);
    let cube = sunsift::open(std::slice::from_ref(&path), &Default::default())?;
    for _ in 0..5 {
        let started = Instant::now();
        FirstLook::of(&cube, &ScanSettings::default(), &Progress::default())?;
        let look = started.elapsed().as_secs_f64();
        let scan = seconds_of(scratch.path(), &["scan", &path.to_string_lossy(), "--out", "run"])?;
        println!("first look {look:.2} s, scan {scan:.2} s: {:.2}", look / scan);
    }
    Ok(())
}

fn archive(folder: &Path) -> Result<()> {
    let name = |number: u64| format!("archive/day{}/{number:04}.npy", number / 100);
    for number in 0..COUNT {
        let (path, bytes) = (folder.join(name(number)), observation(number)?);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, &bytes[..bytes.len() / if number % 50 == 7 { 2 } else { 1 }])?;
    }
    let survey = ["survey", "archive", "--axes", "y,x,wav", "--out", "survey"];
    let [whole, again] = [seconds_of(folder, &survey)?, seconds_of(folder, &survey)?];
    let scan = |number| {
        seconds_of(
            folder,
            &["scan", &name(number), "--axes", "y,x,wav", "--out", &format!("scans/{number}")],
        )
    };
    let scans = (0..COUNT).map(scan).sum::<Result<f64>>()?;
    println!(
        "survey {whole:.1} s, its scans {scans:.1} s: {:.2}; again, {again:.2} s",
        whole / scans
    );
    let survey = Survey::open(&folder.join("survey"), &Progress::default())?;
    let names = survey.events.iter().map(|entry| survey.name_of(entry));
    println!("{}: {}", survey.finding(), Vec::from_iter(names).join(" "));
    Ok(())
}

/// An absorption line of varying brightness and shift, as (y, x, wavelength).
fn observation(number: u64) -> Result<Vec<u8>> {
    let (mut rng, mut bytes) = (Xoshiro256PlusPlus::seed_from_u64(number), Vec::new());
    let mut normal = || rng.sample::<f32, _>(StandardNormal);
    let mut writer =
        npyz::WriteOptions::new().default_dtype().shape(&SHAPE).writer(&mut bytes).begin_nd()?;
    for pixel in 0..SHAPE[0] * SHAPE[1] {
        let (y, x, level, centre) =
            (pixel / SHAPE[1], pixel % SHAPE[1], 200.0 + 8.0 * normal(), 7.0 + 0.2 * normal());
        let depth = if number.is_multiple_of(100) && (10..12).contains(&y) && (15..17).contains(&x)
        {
            0.2
        } else {
            0.0
        };
        for at in 0..SHAPE[2] {
            let line = |centre: f32| (-0.5 * ((at as f32 - centre) / 1.4).powi(2)).exp();
            writer.push(
                &(level * (1.0 - 0.6 * line(centre) - depth * line(12.0)) + 2.0 * normal()),
            )?;
        }
    }
    writer.finish()?;
    Ok(bytes)
}
