//! The compute shader against the CPU, on whatever adapter there is.
#![cfg(feature = "gpu")]

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayD};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use sunsift::data::{self, OpenOptions, StoredArray};
use sunsift::density::gpu::Gpu;
use sunsift::density::spline::{Flow, Start};
use sunsift::density::{Density, Scorer, Tensors, faster_card};
use sunsift::job::Progress;
use sunsift::rare::{Filling, TailSettings};

use crate::noise;
use crate::support::{Desk, assert_has, report_skipped, test_data};

/// Without an adapter the test reports itself skipped, or fails in CI.
fn gpu(flows: &[Flow]) -> Option<Gpu> {
    let opened = Gpu::open(flows, true).inspect_err(|error| {
        assert_has(&error.to_string(), "there is none");
        assert!(std::env::var_os("CI").is_none(), "CI must have a graphics adapter");
        report_skipped("there is no graphics adapter");
    });
    opened.ok()
}

/// Far from the identity in every layer, the mixes too.
fn random_flow(features: usize) -> Flow {
    let flow = Flow::new(features, Start::Random, &mut Xoshiro256PlusPlus::seed_from_u64(4));
    let (mut tensors, mut noise) = (Tensors::default(), noise(5));
    for (name, tensor) in flow.to_tensors().iter() {
        let spread = match name {
            _ if name.ends_with("permutation") => 0.0,
            _ if name.starts_with("mix") => 0.3 / (features as f32).sqrt(),
            _ if name.ends_with("last.bias") => 0.7,
            _ => 0.05,
        };
        let mut tensor = tensor.clone();
        tensor.values.iter_mut().for_each(|value| *value += spread * noise());
        tensors.insert(name, tensor);
    }
    Flow::from_tensors(&tensors).unwrap()
}

fn largest_difference(a: &ArrayD<f32>, b: &ArrayD<f32>) -> f32 {
    assert!(a.iter().map(|value| value.is_nan()).eq(b.iter().map(|value| value.is_nan())));
    (a - b).iter().fold(0.0, |largest, difference| difference.abs().max(largest))
}

#[test]
fn flows_of_any_width_agree_even_on_extreme_values() {
    let flows = [1, 2, 3, 8, 9, 17, 30, 451].map(random_flow);
    let Some(gpu) = gpu(&flows) else { return };
    let extremes = [0.0, 5.0, -5.0, 5.000_001, -5.000_001, 40.0, 1e6, -1e6, 1e9];
    for (index, flow) in flows.iter().enumerate() {
        let mut noise = noise(6);
        let mut rows = Array2::from_shape_simple_fn((150, flow.features()), &mut noise);
        for (row, extreme) in extremes.into_iter().enumerate() {
            rows.row_mut(row).fill(extreme);
            rows[(row + extremes.len(), flow.features() / 2)] = extreme;
        }
        let given = gpu.log_p(index, rows.view()).unwrap();
        for (row, (wanted, given)) in flow.log_p(rows.view()).iter().zip(&given).enumerate() {
            // Far out, 0.01 is less than a float32 can tell apart.
            let tolerance = (1e-5 * wanted.abs()).max(0.01);
            assert!((wanted - given).abs() <= tolerance, "{index}, {row}: {wanted}, {given}");
        }
        assert_eq!(gpu.log_p(index, rows.slice(ndarray::s![77.., ..])).unwrap(), given[77..]);
        assert_eq!(gpu.log_p(index, rows.slice(ndarray::s![..0, ..])).unwrap(), [0f32; 0]);
    }
}

#[test]
fn scans_agree_and_never_mix_devices() {
    let (Some(_), desk) = (gpu(&[]), Desk::with_cube()) else { return };
    for preset in ["paper", "default"] {
        desk.run(&format!("scan cube.npy --preset {preset} --epochs 3 --device cpu --out run"));
        let summary =
            desk.run("scan cube.npy --model run/model.safetensors --device gpu --out gpu");
        assert_has(&summary, "Device   gpu: ");
        let difference = largest_difference(&desk.map(), &desk.array("gpu/logp.fits"));
        assert!(difference > 0.0 && difference < 0.01, "{preset}: {difference}");
    }
    assert_eq!(desk.json("run/run.json")["device"], "cpu");
    assert_has(desk.json("gpu/run.json")["device"].as_str().unwrap(), "gpu: ");

    let shard = |number: usize, device: &str| {
        let options = format!("--shard {number}/2 --device {device} --out {number}");
        desk.run(&format!("scan cube.npy --model run/model.safetensors {options}"))
    };
    shard(1, "gpu");
    shard(2, "gpu");
    desk.run("merge 1 2 --out merged");
    assert_eq!(desk.array("merged/logp.fits"), desk.array("gpu/logp.fits"));
    // What the card scored is not taken up again.
    assert!(!shard(2, "auto").contains("Resumed"));
    desk.refuses("merge 1 2 --out merged", "device");
    shard(1, "cpu");
    desk.run("merge 1 2 --out merged");
    assert_eq!(desk.array("merged/logp.fits"), desk.map());
}

#[test]
fn inspectorch_s_model_agrees() {
    let (Some(_), Some(_), desk) = (test_data(), gpu(&[]), Desk::new()) else { return };
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        let model = "--model $DATA/reference/inspectorch_hinode.pth";
        desk.run(&format!(
            "scan $DATA/data/hinode/hinode_data.npz {model} --device {device} --out run"
        ));
        desk.map()
    });
    println!("largest difference: {}", largest_difference(&cpu, &gpu));
    assert!(largest_difference(&cpu, &gpu) < 0.01);
}

#[test]
fn auto_starts_no_card_for_a_short_job_and_takes_no_software() {
    let flows = [random_flow(4)];
    assert!(faster_card(&flows, 1000, || panic!("a card was started")).is_none());
    let mut is_started = false;
    let chosen = faster_card(&flows, 1 << 40, || {
        is_started = true;
        Gpu::open(&flows, false)
    });
    assert!(is_started && chosen.is_none_or(|gpu| !gpu.name.contains("llvmpipe")));
    if gpu(&flows).is_some_and(|gpu| gpu.name.contains("llvmpipe")) {
        assert_has(&Gpu::open(&flows, false).err().unwrap().to_string(), "only software");
    }
}

/// Destroys the card when values past the first eighth are read, and so before they are scored.
struct Fatal {
    array: Arc<dyn StoredArray>,
    card: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl StoredArray for Fatal {
    fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    fn read(&self, ranges: &[Range<usize>]) -> sunsift::Result<ndarray::ArrayD<f32>> {
        let is_late = ranges[0].end > self.shape()[0] / 8;
        self.card.get().filter(|_| is_late).inspect(|destroy| destroy());
        self.array.read(ranges)
    }
}

#[test]
fn when_the_card_is_lost_midway_auto_gives_the_cpu_s_map() {
    let (Some(_), desk) = (gpu(&[]), Desk::new()) else { return };
    desk.run("demo series --out series.fits");
    desk.run("scan series.fits --epochs 1 --members 1 --device cpu --out run");
    let mut cube = data::open(&[desk.path("series.fits")], &OpenOptions::default()).unwrap();
    let settings = desk.with_model("run/model.safetensors");

    let fatal = Arc::new(Fatal { array: cube.variable.array, card: OnceLock::new() });
    cube.variable.array = fatal.clone();
    let progress = Progress::default();
    let doomed = |density: &dyn Density, _: Option<&str>| {
        let gpu = Gpu::open(density.spline_flows(), true)?;
        let device = gpu.device.clone();
        fatal.card.get_or_init(|| Box::new(move || device.destroy()));
        Ok(Scorer(Some(gpu)))
    };
    let workspace = desk.workspace("lost", &cube);
    let watchers = (&Filling::default(), &progress);
    let scored = workspace.score_by(&cube, &settings, TailSettings::default(), watchers, doomed);
    let scan = scored.unwrap().finish(&cube, &progress).unwrap();
    assert_has(&scan.notes.join(" "), "The graphics card failed");
    assert_eq!(scan.device, "cpu");
    let frames = (0..scan.map.extent.frames).flat_map(|t| scan.map.frame(t).unwrap());
    assert!(frames.eq(desk.map().iter().copied()));
}
