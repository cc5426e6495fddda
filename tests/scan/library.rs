//! What comes from Python: arrays in memory, and PyTorch models.

use ndarray::{Array3, ShapeBuilder};
use sunsift::{
    Cube, Cut, Error, FitSettings, Method, ModelSource, Progress, Run, ScanRequest, TailSettings,
};

use crate::support::{Desk, assert_has, fixture};
use crate::{ODD, small_cube};

fn scan(desk: &Desk, values: Array3<f32>) -> sunsift::Result<Run> {
    let cube = Cube::from_array(values.into_dyn(), "wav,y,x".parse().unwrap(), None)?;
    let mut request = ScanRequest::to(desk.path("memory"));
    let fit = FitSettings { method: Method::Gaussian, ..Default::default() };
    request.settings.model = ModelSource::Train(fit);
    sunsift::scan(cube, &request, &Progress::default())
}

#[test]
fn an_array_in_either_order_gives_the_run_that_its_file_gives() {
    let (desk, mut values) = (Desk::new(), small_cube());
    values[(2, 3, 4)] = f32::INFINITY;
    desk.write_npy("cube.npy", values.view().into_dyn());
    desk.run("scan cube.npy --axes wav,y,x --method gaussian --out run");
    let mut fortran = Array3::zeros(values.raw_dim().f());
    fortran.assign(&values);
    for values in [values, fortran] {
        assert_eq!(scan(&desk, values).unwrap().tail.events[0].peak.pixel, ODD);
        assert_eq!(desk.read("memory/rare.csv"), desk.read("run/rare.csv"));
    }
    for run in ["run", "memory"] {
        desk.run(&format!("export {run} --out {run}.npz"));
    }
    assert_eq!(desk.array("memory.npz"), desk.array("run.npz"));
    desk.run("locate memory cube.npy");
    desk.run("pixel memory 1,1");
}

#[test]
fn another_array_of_the_same_shape_does_not_replace_its_run() {
    let desk = Desk::new();
    scan(&desk, small_cube()).unwrap();
    let mut other = small_cube();
    other.invert_axis(ndarray::Axis(2));
    assert!(matches!(scan(&desk, other), Err(Error::Occupied { .. })));
}

#[test]
fn an_array_that_does_not_fit_its_description_is_refused() {
    let refusal = |shape: &[usize], axes: &str, angstrom| {
        let values = ndarray::ArrayD::zeros(shape);
        Cube::from_array(values, axes.parse().unwrap(), angstrom).err().unwrap().to_string()
    };
    assert_has(&refusal(&[3, 0, 5], "wav,y,x", None), "empty");
    assert_has(&refusal(&[3, 4, 5], "y,x", None), "3 × 4 × 5");
    assert_has(&refusal(&[3, 4, 5], "wav,y,x", Some(vec![6301.0, 6302.0])), "there are 2");
}

#[test]
fn a_tail_that_could_not_be_cut_or_stored_is_refused() {
    let (desk, usual) = (Desk::new(), TailSettings::default());
    let run = scan(&desk, small_cube()).unwrap();
    for settings in [
        TailSettings { cut: Cut::Below(f32::NAN), ..usual },
        TailSettings { cut: Cut::Percent(f64::INFINITY), ..usual },
        TailSettings { families: Some(65), ..usual },
    ] {
        let refusal = run.cut(settings, &Progress::default()).err().unwrap();
        assert_has(&refusal.to_string(), "a tail needs");
    }
}

#[test]
fn a_pytorch_model_gives_the_log_p_that_nflows_gives() {
    let desk = Desk::new();
    desk.copy(&fixture("pytorch"), "");
    desk.run("scan spectra.npy --axes y,x,wav --model flow.pth --out run");
    let (ours, theirs) = (desk.map(), desk.array("logp.npy"));
    assert_eq!(ours.len(), theirs.len());
    assert!(ours.iter().zip(&theirs).all(|(ours, theirs)| (ours - theirs).abs() < 2e-3));
}
