//! `scan --shard` and `merge`.

use crate::support::{Desk, assert_has};
use crate::{quiet_series, small_cube};

const WITH_MODEL: &str = "--model first/model.safetensors";

#[test]
fn merged_shards_equal_a_single_run() {
    let (desk, mut series) = (Desk::new(), quiet_series(13));
    series[(6, 1, 3, 4)] = f32::NAN;
    // Cut by frames, by rows, and into more shards than there are rows or columns.
    for (kind, count) in [("window:5", 3), ("patch:3", 5), ("power", 35)] {
        desk.write_npy("cube.npy", series.view().into_dyn());
        let scan = "scan cube.npy --axes t,channel,y,x --cadence 12.1 --tail 2%";
        desk.run(&format!("{scan} --features {kind} --epochs 1 --out first"));
        desk.run(&format!("{scan} {WITH_MODEL} --out single"));
        let parts: Vec<_> =
            (1..=count).rev().map(|number| format!("parts{count}/{number}")).collect();
        for (part, number) in parts.iter().zip((1..=count).rev()) {
            let memory = 100 * number;
            desk.run(&format!(
                "{scan} {WITH_MODEL} --shard {number}/{count} --memory {memory}MB --out {part}"
            ));
        }
        desk.run(&format!("merge {} --out run", parts.join(" ")));
        desk.has_equal_runs(["single", "run"]);
        desk.run("methods run");
    }
}

#[test]
fn a_missing_repeated_mismatched_or_damaged_shard_is_named() {
    let desk = Desk::with_cube();
    desk.run("scan cube.npy --epochs 1 --out first");
    desk.run("scan cube.npy --epochs 1 --seed 1 --out second");
    desk.write_npy("other.npy", (small_cube() + 1.0).view().into_dyn());
    let shard = |rest: &str| format!("scan cube.npy {WITH_MODEL} --shard {rest}");
    ["1/3 --out a", "2/3 --out b", "3/3 --out c"]
        .iter()
        .for_each(|rest| drop(desk.run(&shard(rest))));
    assert_has(&desk.run(&shard("1/3 --out a")), "had been scored before");
    desk.refuses(&shard("2/3 --out a"), "it holds shard 1/3");
    desk.refuses("merge a c --out run", "shard 2 of 3 is missing");
    desk.refuses("merge a b c ./b --out run", "shard 2/3 is given twice");
    desk.refuses("merge a b first --out run", "first: it holds no shard");
    desk.refuses("merge a b c --out c --overwrite", "one of the shards");
    for (command, what) in [
        (shard("1/3").replace("first", "second"), "model"),
        (shard("1/3").replace("cube.npy", "other.npy"), "input"),
        (shard("1/3 --pixel-size 2"), "axes, wavelengths or scale"),
        (shard("1/3 --tail 5%"), "tail"),
        (shard("1/4"), "number of shards"),
    ] {
        desk.run(&format!("{command} --out odd --overwrite"));
        desk.refuses("merge odd b c --out run", &format!("differs in its {what}"));
    }
    let (state, map) = ("b/sunsift-part/state.json", "b/sunsift-part/logp.fits");
    let (finished, mut values) = (desk.read(state), std::fs::read(desk.path(map)).unwrap());
    desk.write(state, finished.replace("\"is_finished\": true", "\"is_finished\": false"));
    desk.refuses("merge a b c --out run", "shard 2/3 is unfinished");
    desk.write(state, finished);
    values[3000..3100].fill(0);
    desk.write(map, values);
    desk.refuses("merge a b c --out run", "b: this shard is damaged");
    assert!(!desk.path("run").exists());

    desk.run(&shard("2/3 --out b"));
    std::fs::rename(desk.path("cube.npy"), desk.place("moved/cube.npy")).unwrap();
    desk.refuses("merge a b c --out run", "--input");
    desk.run("merge a b c --out run --input moved/cube.npy");
    assert_eq!(desk.map(), desk.array("first/logp.fits"));
}
