//! `scan`, `info` and `demo`, and the run folder.

use ndarray::{Axis, s};
use sunsift::data::formats;
use sunsift::demo::sunspot::Sunspot;

use crate::support::{Desk, assert_has, pixel_of};
use crate::{ODD, small_cube};

#[test]
fn the_demo_s_planted_events_are_its_first_events() {
    for (seed, file) in [(0, "spot.fits"), (3, "spot.npz"), (4, "spot.npy")] {
        let desk = Desk::new();
        assert_has(&desk.run(&format!("demo sunspot --seed {seed} --out {file}")), "simulated");
        desk.run(&format!("scan {file} --members 1 --out run"));
        let mut peaks: Vec<_> = desk.events().iter().map(pixel_of).collect();
        let planted = Sunspot::simulate(seed).planted;
        // The umbra is rare too.
        peaks.truncate(planted.len() + 1);
        for planted in planted {
            let before = peaks.len();
            peaks.retain(|peak| {
                peak.x.abs_diff(planted.centre.x) + peak.y.abs_diff(planted.centre.y) > 2
            });
            assert_eq!(peaks.len(), before - 1, "{planted:?}");
        }
        desk.refuses(&format!("demo sunspot --out {file}"), "--overwrite");
    }
}

#[test]
fn the_files_of_a_run_agree_with_each_other_and_with_the_cube() {
    let (desk, cube) = (Desk::with_cube(), small_cube());
    desk.run(
        "scan cube.npy --out run --views pixel --tail 3% --families 3 --pixel-size 0.5,2 --seed 7",
    );
    assert!(
        desk.read("run/rare.csv").starts_with("rank,x,y,t,logp,family,event,x_arcsec,y_arcsec")
    );
    let (map, rare) = (desk.map(), desk.rows("run/rare.csv"));
    assert_eq!((map.shape(), rare.len(), desk.rarest()), (&[31, 43][..], 40, ODD));
    let mut sorted: Vec<_> = map.iter().copied().collect();
    sorted.sort_by(f32::total_cmp);
    for (row, log_p) in rare.iter().zip(sorted) {
        let pixel = pixel_of(row);
        assert_eq!((row["logp"].parse(), map[[pixel.y, pixel.x]]), (Ok(log_p), log_p));
        assert_eq!(row["y_arcsec"].parse(), Ok(2.0 * pixel.y as f64));
    }
    let families = desk.rows("run/families.csv");
    assert_eq!(families.len(), 3);
    for family in families {
        let members = rare.iter().filter(|row| row["family"] == family["family"]).map(pixel_of);
        let values: Vec<_> = members.map(|pixel| cube[(6, pixel.y, pixel.x)]).collect();
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        assert_eq!(family["pixels"].parse(), Ok(values.len()));
        assert!((family["mean index 6"].parse::<f32>().unwrap() - mean).abs() < 1e-3);
    }
    let header = &formats::open(&desk.path("run/logp.fits")).unwrap().1[0].header;
    assert_eq!(["CDELT1", "CDELT2"].map(|key| header.number(key)), [Some(0.5), Some(2.0)]);
    let record = desk.json("run/run.json");
    assert_eq!((&record["format_version"], &record["seed"]), (&3.into(), &7.into()));
    assert!(
        record["loss"][0]["held_out"].is_f64() && record["seconds"]["train"].as_f64() > Some(0.0)
    );
}

#[test]
fn a_threshold_takes_exactly_the_pixels_below_it() {
    let desk = Desk::with_cube();
    for threshold in [-1e9, 3.5] {
        desk.run(&format!("scan cube.npy --out run --below {threshold}"));
        let below = desk.map().iter().filter(|&&log_p| log_p < threshold).count();
        assert_eq!(desk.rows("run/rare.csv").len(), below);
        assert_eq!(below > 0, threshold > 0.0);
    }
}

#[test]
fn threads_and_the_stored_order_change_nothing() {
    let desk = Desk::with_cube();
    desk.run("scan cube.npy --out run --threads 1");
    desk.write_npy("turned.npy", small_cube().permuted_axes([2, 0, 1]).view().into_dyn());
    desk.run("scan turned.npy --axes x,wav,y --out again --threads 3");
    assert_eq!(desk.map(), desk.array("again/logp.fits"));
    for name in ["rare.csv", "families.csv", "model.safetensors"] {
        let [first, second] =
            ["run", "again"].map(|run| std::fs::read(desk.path(run).join(name)).unwrap());
        assert!(first == second, "{name} differs");
    }
}

#[test]
fn a_saved_model_scores_matching_data_and_names_what_differs() {
    let desk = Desk::with_cube();
    let list = |first: f32, count| {
        (0..count).map(|i| format!("{}\n", first + 0.1 * i as f32)).collect::<String>()
    };
    desk.write("wav.txt", list(6300.0, 14));
    desk.run("scan cube.npy --wavelengths wav.txt --range 6300.2..6301.2 --out run");
    desk.write_npy("part.npy", small_cube().slice(s![1.., ..20, ..]).into_dyn());
    desk.write("part.txt", list(6300.1, 13));
    desk.run("scan part.npy --wavelengths part.txt --model run/model.safetensors --out part");
    assert_eq!(desk.array("part/logp.fits"), desk.map().slice_axis(Axis(0), (..20).into()));

    std::fs::remove_file(desk.path("wav.txt")).unwrap();
    assert_has(&desk.run("pixel run 23,11"), "6301.100 Å");

    desk.write("other.txt", list(8542.0, 14));
    let with_model = "--model run/model.safetensors --out no";
    desk.refuses(
        &format!("scan cube.npy --wavelengths other.txt {with_model}"),
        "needs 6300.200 Å",
    );
    desk.refuses(&format!("scan part.npy --axes wav,y,x {with_model}"), "14 wavelengths, not 13");
    desk.refuses("scan cube.npy --model cube.npy --out no", "not a whole Sunsift model");
    assert!(!desk.path("no").exists());
}

#[test]
fn other_work_is_replaced_only_when_asked() {
    let desk = Desk::with_cube();
    desk.write("notes/thesis.txt", "mine");
    desk.refuses("scan cube.npy --out notes", "other files");
    desk.run("scan cube.npy --out notes --overwrite");
    assert_eq!(desk.read("notes/thesis.txt"), "mine");

    desk.run("scan cube.npy --out run");
    desk.run("scan cube.npy --out run --seed 1");
    desk.run("mark run 1 interesting --note mine");
    desk.write_npy("other.npy", (small_cube() + 1.0).view().into_dyn());
    std::fs::rename(desk.path("cube.npy"), desk.path("moved.npy")).unwrap();
    desk.refuses("scan other.npy --out run", "a run of other data");
    desk.refuses("scan other.npy --out run", "1 mark that would be set aside");
    desk.refuses("scan run/logp.fits --out run --overwrite", "its own input");
    desk.refuses("scan other.npy --out other.npy --overwrite", "this is a file");
    assert_has(&desk.run("scan other.npy --out run --overwrite"), "earlier-marks.json");
    assert!(
        desk.read("run/earlier-marks.json").contains("mine")
            && !desk.read("run/events.csv").contains("mine")
    );
}

#[test]
fn a_list_of_wavelengths_is_an_input_from_any_folder() {
    let desk = Desk::with_cube();
    desk.write_npy("wav.npz", ndarray::Array1::linspace(6300.0, 6301.0, 14).view().into_dyn());
    desk.run("scan cube.npy --wavelengths wav.npz --out run");
    let mut export = desk.command("export . --out ../wav.npz");
    let output = export.current_dir(desk.path("run")).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), "an input");
}

#[test]
fn a_run_of_a_newer_format_or_of_changed_values_says_so() {
    let desk = Desk::with_cube();
    desk.run("scan cube.npy --out run");
    let mut despiked = small_cube();
    despiked[(11, ODD.y, ODD.x)] = 100.0;
    desk.write_npy("cube.npy", despiked.view().into_dyn());
    desk.refuses("pixel run 1,1", "values have changed");
    desk.write(
        "run/run.json",
        desk.read("run/run.json").replace("\"format_version\": 3", "\"format_version\": 99"),
    );
    desk.refuses("pixel run 1,1", "Update Sunsift");
}

#[test]
fn info_tells_the_axes_and_the_missing_values() {
    let (desk, mut cube) = (Desk::new(), small_cube());
    cube.index_axis_mut(Axis(0), 0).fill(f32::NAN);
    cube[(4, 2, 2)] = f32::INFINITY;
    desk.write_npy("cube.npy", cube.permuted_axes([1, 2, 0]).view().into_dyn());
    assert_has(&desk.run("info cube.npy"), "y 31 × x 43 × wav 14");
    let info = desk.summary("info cube.npy");
    assert_eq!(info["missing"], serde_json::json!({"wavelengths": 1, "pixels": 1}));
}

#[test]
fn a_figure_of_one_wavelength_does_not_claim_to_be_normalised() {
    let desk = Desk::with_cube();
    for (options, is_normalised) in [("--range 3..3", false), ("--range 3..9", true)] {
        desk.run(&format!("scan cube.npy --out run {options}"));
        desk.run("figure run --kind spectra --out spectra.svg --csv spectra.csv");
        assert_eq!(desk.read("spectra.csv").contains("Iₘₐₓ"), is_normalised, "{options}");
    }
}

#[test]
fn a_bad_call_exits_with_two() {
    let desk = Desk::with_cube();
    let calls = [
        "--tail 0.1",
        "--tail 1% --below -3",
        "--families 0",
        "--axes y,y,x",
        "--features patch:4",
        "--epochs 0",
        "--model a.pth --method gaussian",
        "--model a.pth --preset paper",
    ];
    for options in calls {
        let output = desk.command(&format!("scan cube.npy --out run {options}")).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{options}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_the_window_names_the_commands() {
    let desk = Desk::with_cube();
    let mut command = desk.command("cube.npy");
    let output =
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    let output = output.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&output.stderr), "sunsift --help");
}
