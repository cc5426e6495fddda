//! Inputs that are larger than memory: what is read, in what order, and going on after a kill.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use ndarray::{Array5, ArrayD};
use sunsift::data::{self, Cube, OpenOptions, StoredArray};
use sunsift::demo::series::{Layout, Series};
use sunsift::density::FitSettings;
use sunsift::features::{Reader, Sample, Selection};
use sunsift::job::Memory;
use sunsift::rare::{Cut, Filling, ModelSource, Run, ScanSettings, Tail, TailSettings};

use crate::support::{Desk, assert_has, npy, pixel_of};
use crate::{noise, quiet_series};

const KINDS: [&str; 4] = ["spectrum", "patch:3", "window:5", "power"];
const NAMES: [&str; 5] = ["t", "channel", "wav", "y", "x"];
const ORDERS: [[usize; 5]; 5] =
    [[0, 1, 2, 3, 4], [0, 3, 4, 1, 2], [3, 4, 1, 0, 2], [2, 1, 0, 3, 4], [4, 3, 2, 1, 0]];

fn axes(order: [usize; 5]) -> String {
    order.map(|axis| NAMES[axis]).join(",")
}

/// Notes each read. With no array behind it, it holds zeros.
struct Watched {
    shape: Vec<usize>,
    array: Option<Arc<dyn StoredArray>>,
    reads: Mutex<Vec<Vec<Range<usize>>>>,
}

impl StoredArray for Watched {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, ranges: &[Range<usize>]) -> sunsift::Result<ArrayD<f32>> {
        self.reads.lock().unwrap().push(ranges.to_vec());
        let zeros = || Ok(ArrayD::zeros(Vec::from_iter(ranges.iter().map(Range::len))));
        self.array.as_ref().map_or_else(zeros, |array| array.read(ranges))
    }
}

impl Watched {
    fn take_reads(&self) -> Vec<Vec<Range<usize>>> {
        std::mem::take(&mut self.reads.lock().unwrap())
    }
}

fn values_in(reads: &[Vec<Range<usize>>]) -> usize {
    reads.iter().map(|ranges| ranges.iter().map(Range::len).product::<usize>()).sum()
}

fn open(desk: &Desk, axes: &str) -> Cube {
    let options = OpenOptions { axes: Some(axes.parse().unwrap()), ..Default::default() };
    data::open(&[desk.path("cube.npy")], &options).unwrap()
}

/// A cube of 2.5 GB, of 320 frames.
fn large_cube(order: [usize; 5]) -> (Cube, Arc<Watched>) {
    let desk = Desk::new();
    desk.write_npy("cube.npy", Array5::zeros([2; 5]).view().into_dyn());
    let mut cube = open(&desk, &axes(order));
    let shape = order.map(|axis| [320, 2, 2, 700, 700][axis]).to_vec();
    let watched = Arc::new(Watched { shape, array: None, reads: Mutex::default() });
    cube.variable.array = watched.clone();
    (cube, watched)
}

fn selection(kind: &str) -> Selection {
    let ranges = vec!["0..1".parse().unwrap()];
    Selection { kind: kind.parse().ok(), ranges, ..Default::default() }
}

#[test]
fn a_pass_reads_a_file_about_once_in_long_runs_and_within_the_limit() {
    let memory: Memory = "1GB".parse().unwrap();
    for (order, kind) in ORDERS.into_iter().flat_map(|order| KINDS.map(|kind| (order, kind))) {
        let (cube, watched) = large_cube(order);
        let features = selection(kind).features(&cube).unwrap();
        let reader = Reader::new(&cube, &features, memory);
        let tiles = reader.tiles(reader.whole());
        assert_eq!(tiles.iter().map(|tile| tile.count()).sum::<usize>(), reader.whole().count());
        let some = Vec::from_iter(tiles.iter().step_by(tiles.count().div_ceil(11)));
        some.iter().for_each(|&tile| drop(reader.read(tile).unwrap()));
        let reads = watched.take_reads();
        let per_pixel = if kind == "power" { 4 * 320 } else { 4 };
        let needed: usize = some.iter().map(|tile| per_pixel * tile.count()).sum();
        let case = format!("{kind} in {}: {:?}", axes(order), reads[0]);
        assert!(values_in(&reads) <= needed * 8 / 5, "{case}");
        assert!(4 * values_in(&reads[..1]) < memory.streaming_bytes() / 2, "{case}");
        let broken = (0..5).rfind(|&axis| reads[0][axis].len() < watched.shape[axis]).unwrap();
        assert!(values_in(&[reads[0][broken..].to_vec()]) >= 1024, "{case}");
        let starts =
            |read: &Vec<Range<usize>>| Vec::from_iter(read.iter().map(|range| range.start));
        assert!(reads.is_sorted_by_key(starts), "{case}");
    }
}

#[test]
fn a_sample_takes_in_every_frame_and_reads_a_bounded_part() {
    for order in [ORDERS[0], ORDERS[4]] {
        let (cube, watched) = large_cube(order);
        let features = selection("spectrum").features(&cube).unwrap();
        let reader = |memory: &str| Reader::new(&cube, &features, memory.parse().unwrap());
        let (_, pixels) = reader("100MB").spread(20_000, 0);
        assert_eq!(pixels, reader("9GB").spread(20_000, 0).1);
        let frames: HashSet<_> =
            pixels.iter().map(|&number| cube.extent().pixel(number).t).collect();
        assert_eq!(frames.len(), 320);
        let sample = Sample::draw(reader("2GB"), 20_000, 0, &Default::default()).unwrap();
        assert!(sample.rows.nrows() > 19_000 && values_in(&watched.take_reads()) <= 128 << 20);
    }
}

#[test]
fn neither_the_stored_order_nor_the_memory_changes_a_run() {
    let mut noise = noise(3);
    let mut values = Array5::from_shape_fn((9, 2, 2, 23, 70), |_| 50.0 + noise());
    (values[(4, 1, 1, 7, 8)], values[(3, 0, 0, 20, 65)]) = (f32::NAN, 90.0);
    let desk = Desk::new();
    desk.write_npy("cube.npy", values.view().into_dyn());
    for kind in KINDS {
        let options = format!("--features {kind} --range 0..1 --epochs 1 --tail 1% --overwrite");
        desk.run(&format!("scan cube.npy --axes {} --out run {options}", axes(ORDERS[0])));
        for order in &ORDERS[1..] {
            let mut bytes = npy(values.view().permuted_axes(*order).into_dyn());
            let mut order = *order;
            if order == ORDERS[4] {
                // The same bytes are the cube itself in Fortran's order.
                let (end, header) = (
                    bytes.len() - 4 * values.len(),
                    "'fortran_order': True, 'shape': (9, 2, 2, 23, 70), }",
                );
                let start = String::from_utf8_lossy(&bytes[10..end]).find("'fortran").unwrap() + 10;
                bytes.splice(start..end - 1, format!("{header:0$}", end - 1 - start).into_bytes());
                order = ORDERS[0];
            }
            desk.write("other/cube.npy", bytes);
            let reading = format!("--axes {} --memory 100MB", axes(order));
            desk.run(&format!("scan other/cube.npy {reading} --out again {options}"));
            desk.has_equal_runs(["run", "again"]);
        }
    }
}

#[test]
fn the_frame_in_view_is_scored_first() {
    let desk = Desk::new();
    desk.write_npy("cube.npy", quiet_series(40).view().into_dyn());
    desk.run("scan cube.npy --axes t,channel,y,x --epochs 1 --out run");
    let mut cube = open(&desk, "t,channel,y,x");
    let (shape, array) = (vec![40, 2, 26, 33], Some(cube.variable.array));
    let watched = Arc::new(Watched { shape, array, reads: Mutex::default() });
    cube.variable.array = watched.clone();
    let (settings, filling) = (desk.with_model("run/model.safetensors"), Filling::default());
    filling.look_at(31);
    let (workspace, progress) = (desk.workspace("again", &cube), Default::default());
    let scored = workspace.score(&cube, &settings, Default::default(), &filling, &progress);
    let scan = scored.unwrap().finish(&cube, &progress);
    // Each read takes in a frame on either side, to tell particle hits by.
    let reads = watched.take_reads();
    let last = |frames: Range<usize>| reads.iter().rposition(|read| read[0] == frames).unwrap();
    assert!(last(30..33) < last(19..26), "{reads:?}");
    let whole =
        desk.map().index_axis(ndarray::Axis(0), 31).into_iter().copied().collect::<Vec<_>>();
    assert_eq!(
        (filling.frame(31).unwrap(), scan.unwrap().map.frame(31).unwrap()),
        (Some(whole.clone()), whole)
    );
}

#[test]
fn a_tail_is_read_only_round_its_pixels() {
    let (desk, mut noise) = (Desk::new(), noise(4));
    let mut series = ndarray::Array4::from_shape_fn((48, 2, 90, 70), |_| 100.0 + noise());
    (1..40).for_each(|t| series[(20 + t % 3, 0, 2 * t, t)] += 40.0);
    desk.write_npy("cube.npy", series.view().into_dyn());
    desk.run("scan cube.npy --axes t,channel,y,x --method gaussian --below -100 --out run");
    let mut cube = open(&desk, "t,channel,y,x");
    let (shape, array) = (series.shape().to_vec(), Some(cube.variable.array));
    let watched = Arc::new(Watched { shape, array, reads: Mutex::default() });
    cube.variable.array = watched.clone();
    let (settings, workspace) =
        (desk.with_model("run/model.safetensors"), desk.workspace("again", &cube));
    let (tail, progress) =
        (TailSettings { cut: Cut::Below(-100.0), ..Default::default() }, Default::default());
    let scan = workspace
        .score(&cube, &settings, tail, &Filling::default(), &progress)
        .unwrap()
        .finish(&cube, &progress)
        .unwrap();
    watched.take_reads();
    let tail = Tail::cut(&cube, &scan, tail, None, &progress).unwrap();
    let read = values_in(&watched.take_reads());
    assert!(read < series.len() / 8 && tail.spike_count() == 39, "{read}");
    let read_again = Run::open(&desk.path("run"), &progress).unwrap().tail;
    assert!(tail.pixels == read_again.pixels && tail.events == read_again.events);
}

#[test]
fn a_killed_scan_goes_on_and_equals_one_that_was_not() {
    let desk = Desk::new();
    desk.run("demo series --out series.fits");
    let scan = "scan series.fits --features window:3 --members 1 --epochs 1 --memory 200MB";
    desk.run(&format!("{scan} --out whole"));
    // What a kill leaves: a scan that is never published, with the later part of its map unscored.
    let cube = data::open(&[desk.path("series.fits")], &OpenOptions::default()).unwrap();
    let fit = FitSettings { members: Some(1), epochs: Some(1), ..Default::default() };
    let settings = ScanSettings {
        selection: Selection { kind: "window:3".parse().ok(), ..Default::default() },
        model: ModelSource::Train(fit),
        ..Default::default()
    };
    let (filling, progress) = (Filling::default(), Default::default());
    let tail = TailSettings::default();
    desk.workspace("run", &cube).score(&cube, &settings, tail, &filling, &progress).unwrap();
    let (map, state) = ("run/sunsift-part/logp.fits", "run/sunsift-part/state.json");
    let mut bytes = std::fs::read(desk.path(map)).unwrap();
    let scored = bytes.len() / 12 * 4;
    bytes[scored..].fill(0);
    desk.write(map, bytes);
    let mut unfinished = desk.json(state);
    unfinished["is_finished"] = false.into();
    desk.write(state, unfinished.to_string());

    desk.refuses("pixel run 5,5,5", "only part of a scan");
    let summary = desk.run(&format!("{} --out run", scan.replace("200MB", "1GB")));
    assert_has(&summary, "of 1693440 pixels had been scored before");
    desk.has_equal_runs(["whole", "run"]);
    assert!(!desk.path("run/sunsift-part").exists());

    // So large a tail reaches past the ranks that are kept in memory.
    let mut sorted: Vec<_> = desk.map().into_iter().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f32::total_cmp);
    let run = Run::open(&desk.path("run"), &Default::default());
    let rarest = run.unwrap().scan.map.rarest(600_000).unwrap();
    assert!(rarest.into_iter().map(|(log_p, _)| log_p).eq(sorted.into_iter().take(600_000)));
}

#[test]
fn what_would_not_fit_is_refused_before_scoring() {
    let desk = Desk::new();
    desk.run("demo series --out series.fits");
    let scan = "scan series.fits --epochs 1 --out run --memory 100MB";
    desk.refuses(&format!("{scan} --features window:11"), "22 features needs 200 MB of memory");
    desk.refuses(&format!("{scan} --tail 50%"), "choose a tail of at most");
    assert!(!desk.path("run").exists());
    let output = desk.command("scan series.fits --out run --memory 2").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
}

#[test]
fn the_events_planted_in_a_longer_series_of_spectra_are_its_rarest() {
    let desk = Desk::new();
    let listed = desk.run("demo series --size 80MB --wavelengths 9 --out series.fits");
    assert!(desk.path("series.fits").metadata().unwrap().len() >= 80_000_000);
    desk.run("scan series.fits --members 1 --memory 200MB --out run");
    let mut points = Series::new(0, Layout::new(80_000_000, Some(9))).points;
    points.retain(|point| point.fading_frames.is_some());
    let peaks: Vec<_> = desk.events().iter().take(points.len()).map(pixel_of).collect();
    for centre in points.iter().map(|point| point.centre) {
        assert_has(&listed, &format!("x={} y={} t={}", centre.x, centre.y, centre.t));
        let off = |peak: &&data::Pixel| {
            peak.x.abs_diff(centre.x) + peak.y.abs_diff(centre.y) + peak.t.abs_diff(centre.t)
        };
        assert!(peaks.iter().any(|peak| off(&peak) <= 3), "{centre:?} is not in {peaks:?}");
    }
}
