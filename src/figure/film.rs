//! A sequence of figures as a GIF or, through ffmpeg, as an MP4.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use image::RgbaImage;
use rayon::prelude::*;

use super::Sequence;
use super::output::check_output;
use crate::error::AtPath;
use crate::job::Progress;
use crate::{Error, Result, files};

/// From 1, at which the palette is chosen on every pixel, to 30.
const PALETTE_SPEED: i32 = 5;
const GIF_COMMENT: gif::AnyExtension = gif::AnyExtension(gif::Extension::Comment as u8);

#[derive(Clone, Copy)]
pub struct Film {
    pub frames_per_second: u8,
    pub dots_per_inch: u32,
}

impl Default for Film {
    fn default() -> Self {
        Self { frames_per_second: 10, dots_per_inch: 150 }
    }
}

pub fn is_film(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "gif" | "mp4")
}

impl Film {
    /// Unless `overwrite` is set, it replaces only a film by Sunsift.
    pub fn write(
        self,
        sequence: &Sequence,
        (path, overwrite): (&Path, bool),
        progress: &Progress,
    ) -> Result<()> {
        let first = sequence.figure(sequence.steps.start)?;
        check_output(path, &first.inputs)?;
        // Either has its description before its pictures.
        let is_earlier = |path: &Path| files::start_of(path).contains("Sunsift film {");
        files::check_replaceable(path, overwrite, "a film", is_earlier)?;
        let size = first.pixels(self.dots_per_inch)?.dimensions().into();
        let about = format!("Sunsift film {}", first.provenance);
        files::replace(path, |partial| match files::extension(path).as_str() {
            "gif" => self.gif(sequence, (size, &about), partial, progress),
            _ => self.mp4(sequence, (size, &about), partial, progress),
        })
    }

    /// Draws and encodes a few frames at once, and hands them over in order.
    fn each_frame<T: Send>(
        self,
        sequence: &Sequence,
        progress: &Progress,
        encode: impl Fn(RgbaImage) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        progress.begin("Drawing frames", sequence.steps.len())?;
        for steps in
            Vec::from_iter(sequence.steps.clone()).chunks(rayon::current_num_threads().min(8))
        {
            let draw =
                |&step: &usize| Ok(encode(sequence.figure(step)?.pixels(self.dots_per_inch)?));
            let frames: Vec<_> = steps.par_iter().map(draw).collect::<Result<_>>()?;
            frames.into_iter().try_for_each(&mut take)?;
            progress.advance(steps.len())?;
        }
        Ok(())
    }

    fn gif(
        self,
        sequence: &Sequence,
        (size, about): ([u32; 2], &str),
        path: &Path,
        progress: &Progress,
    ) -> Result<()> {
        let [width, height] = size.map(|side| side as u16);
        let mut encoder =
            gif::Encoder::new(BufWriter::new(File::create(path).at(path)?), width, height, &[])
                .at(path)?;
        encoder.set_repeat(gif::Repeat::Infinite).at(path)?;
        encoder.write_raw_extension(GIF_COMMENT, &[about.as_bytes()]).at(path)?;
        let encode = |mut pixels: RgbaImage| {
            let mut frame = gif::Frame::from_rgba_speed(width, height, &mut pixels, PALETTE_SPEED);
            frame.delay = (100.0 / f32::from(self.frames_per_second)).round() as u16;
            frame.make_lzw_pre_encoded();
            frame
        };
        self.each_frame(sequence, progress, encode, |frame| {
            encoder.write_lzw_pre_encoded_frame(&frame).at(path)
        })?;
        encoder.into_inner().and_then(|mut file| file.flush()).at(path)
    }

    fn mp4(
        self,
        sequence: &Sequence,
        ([width, height], about): ([u32; 2], &str),
        path: &Path,
        progress: &Progress,
    ) -> Result<()> {
        let scratch = files::scratch_in(&std::env::temp_dir())?;
        let [metadata, log] = ["metadata", "log"].map(|name| scratch.path().join(name));
        let escaped =
            about.replace('\\', "\\\\").replace('=', "\\=").replace(';', "\\;").replace('#', "\\#");
        fs::write(&metadata, format!(";FFMETADATA1\ncomment={escaped}\n")).at(&metadata)?;
        // Without the prefix, a name with a colon in it would be taken for an address.
        let [metadata, out] = [&metadata, path]
            .map(|path| [Path::new("file:"), path].map(Path::as_os_str).join("".as_ref()));
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.args(["-y", "-loglevel", "error", "-f", "rawvideo", "-pix_fmt", "rgba"]);
        ffmpeg.args([
            "-s",
            &format!("{width}x{height}"),
            "-r",
            &self.frames_per_second.to_string(),
        ]);
        ffmpeg
            .args(["-i", "pipe:0", "-f", "ffmetadata", "-i"])
            .arg(metadata)
            .args(["-map_metadata", "1"]);
        ffmpeg
            .args(["-pix_fmt", "yuv420p", "-crf", "18", "-movflags", "+faststart", "-f", "mp4"])
            .arg(out);
        ffmpeg.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(&log).at(&log)?);
        let mut child = ffmpeg.spawn().map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => {
                Error::invalid("an MP4 needs the program ffmpeg. Install it, or write a .gif.")
            }
            _ => Error::invalid(format!("ffmpeg can't be started: {cause}.")),
        })?;
        let mut pipe =
            child.stdin.take().ok_or_else(|| Error::Bug("ffmpeg has no input".to_owned()))?;
        let fed = self.each_frame(
            sequence,
            progress,
            |pixels| pixels,
            |pixels| pipe.write_all(&pixels).at(path),
        );
        drop(pipe);
        if child.wait().at(path)?.success() {
            return fed;
        }
        progress.check()?;
        let cause = files::start_of(&log).lines().next().unwrap_or("it gave no reason").to_owned();
        Err(Error::invalid(format!("ffmpeg failed: {cause}.")))
    }
}
