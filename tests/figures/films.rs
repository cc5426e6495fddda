//! Films, read back by their decoders.

use std::process::Command;

use ndarray::Array3;

use crate::support::{Desk, assert_has, report_skipped};

/// Six frames or wavelengths, across which a bright column moves.
fn desk_with(axes: &str) -> Desk {
    let (desk, mut noise) = (Desk::new(), crate::noise(1));
    let cube = Array3::from_shape_fn((6, 24, 24), |(t, _, x)| {
        (noise() + if x / 4 == t { 30.0 } else { 9.0 }) as f32
    });
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.run(&format!("scan cube.npy --axes {axes} --method gaussian --out run"));
    desk
}

#[test]
fn a_gif_has_the_numbered_frames_of_a_series_or_of_its_wavelengths() {
    for axes in ["t,y,x", "wav,y,x"] {
        let (desk, call) = (desk_with(axes), "figure run --kind map --frames 1..4 --dpi 60");
        for out in ["film.gif --fps 5", "film.gif --fps 20", "still.png"] {
            desk.run(&format!("{call} --out {out}"));
        }
        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let film = options.read_info(std::fs::File::open(desk.path("film.gif")).unwrap()).unwrap();
        let frames = Vec::from_iter(film.into_iter().map(Result::unwrap));
        assert_eq!(frames.len(), 4);
        for (frame, t) in frames.iter().zip(1..) {
            let miss = |t: usize| {
                let still =
                    image::open(desk.path(&format!("still_000{t}.png"))).unwrap().into_rgba8();
                let steps =
                    still.iter().zip(&*frame.buffer).map(|(a, b)| f64::from(a.abs_diff(*b)));
                steps.sum::<f64>() / still.len() as f64
            };
            assert!(
                frame.delay == 5 && miss(t) < 2.0 && miss(t % 4 + 1) > 5.0,
                "{} in frame {t}",
                miss(t)
            );
        }
        desk.write("mine.gif", "GIF89a");
        desk.refuses("figure run --out mine.gif", "--overwrite");
        desk.refuses("figure run --kind histogram --out film.gif", "change by frame");
    }
}

#[test]
fn an_mp4_is_made_by_ffmpeg_and_without_that_nothing_is_lost() {
    let (desk, call) = (desk_with("t,y,x"), "figure run --dpi 60 --out http:a=b;c.mp4");
    let output = desk.command(call).env("PATH", "").output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), "needs the program ffmpeg");
    assert!(!desk.path("http:a=b;c.mp4").exists());
    if Command::new("ffprobe").arg("-version").output().is_err() && std::env::var_os("CI").is_none()
    {
        return report_skipped("ffmpeg is not installed");
    }
    desk.run(call);
    desk.run(call);
    let mut probe = Command::new("ffprobe");
    let probe =
        probe.args(["-v", "error", "-show_entries", "stream=nb_frames:format_tags=comment"]);
    let said =
        String::from_utf8(probe.arg(desk.path("http:a=b;c.mp4")).output().unwrap().stdout).unwrap();
    assert_has(&said, "nb_frames=6");
    assert_has(&said, "cube.npy");
}
