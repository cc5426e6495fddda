//! A figure as an SVG, PDF or PNG file, or as pixels.

use std::path::{Path, PathBuf};

use image::RgbaImage;
use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref, TextStr};
use resvg::{tiny_skia, usvg};

use super::Figure;
use super::draw::{self, FONTS};
use crate::{Error, Remedy, Result, files, rare, screen};

const MM_PER_INCH: f64 = 25.4;
const MAX_RASTER_PIXELS: u64 = 1 << 28;

enum Format {
    Pdf,
    Svg,
    Png,
}

fn format_of(path: &Path) -> Result<Format> {
    match files::extension(path).as_str() {
        "pdf" => Ok(Format::Pdf),
        "svg" => Ok(Format::Svg),
        "png" => Ok(Format::Png),
        _ => Err(Error::file(
            path,
            "a figure's name ends in .pdf, .svg or .png, and a film's in .gif or .mp4.",
        )),
    }
}

/// Fails unless the name is that of a figure.
pub fn check_name(path: &Path) -> Result<()> {
    format_of(path).map(drop)
}

/// Fails if writing there would replace an input, or a file of a run or a screening.
pub(super) fn check_output(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    screen::check_output(path)?;
    rare::check_output(path, inputs)
}

/// The same and, unless `overwrite` is set, anything but a figure as Sunsift wrote it.
pub(super) fn check_figure_at(path: &Path, inputs: &[PathBuf], overwrite: bool) -> Result<()> {
    let format = format_of(path)?;
    check_output(path, inputs)?;
    files::check_replaceable(path, overwrite, "a figure", |path| {
        let start = files::start_of(path);
        // A program that edits a figure keeps its description, but not the way in which it is written.
        match format {
            Format::Pdf => start.contains("\n  /Creator (Sunsift "),
            Format::Svg => start
                .lines()
                .nth(2)
                .is_some_and(|line| line.starts_with("<desc>{") && line.contains("dots_per_inch")),
            Format::Png => {
                start.contains("iTXtDescription\0\0\0\0\0{") && start.contains("dots_per_inch")
            }
        }
    })
}

fn bug(cause: impl ToString) -> Error {
    Error::Bug(cause.to_string())
}

impl Figure {
    /// As PDF, SVG or PNG, by the name's ending. Unless `overwrite` is set, it replaces only a figure.
    pub fn write(&self, path: &Path, overwrite: bool) -> Result<()> {
        check_figure_at(path, &self.inputs, overwrite)?;
        let bytes = match format_of(path)? {
            Format::Pdf => self.pdf()?,
            Format::Svg => self.svg()?.into_bytes(),
            Format::Png => self.png()?,
        };
        files::replace_with_bytes(path, &bytes)
    }

    pub fn svg(&self) -> Result<String> {
        draw::svg(self)
    }

    /// The page's width and height.
    pub fn size_mm(&self) -> [f64; 2] {
        draw::Page::of(self).size_mm(self.width)
    }

    /// The very page that is written, at this width, on white.
    pub fn preview(&self, width_px: u32) -> Result<RgbaImage> {
        let tree = self.tree()?;
        let zoom = width_px as f32 / tree.size().width();
        // Video encoders want an even height.
        let height_px = ((tree.size().height() * zoom).ceil() as u32).next_multiple_of(2);
        let fits = u64::from(width_px) * u64::from(height_px) <= MAX_RASTER_PIXELS;
        let pixmap = fits.then(|| tiny_skia::Pixmap::new(width_px, height_px)).flatten();
        let mut pixmap = pixmap.ok_or_else(|| {
            Error::invalid(format!("{width_px} × {height_px} pixels can't be drawn."))
                .with(Remedy::LowerResolution)
        })?;
        pixmap.fill(tiny_skia::Color::WHITE);
        resvg::render(&tree, tiny_skia::Transform::from_scale(zoom, zoom), &mut pixmap.as_mut());
        RgbaImage::from_raw(width_px, height_px, pixmap.take()).ok_or_else(|| bug("too few pixels"))
    }

    /// In points. The system's fonts are never used, so a figure is the same on every machine.
    fn tree(&self) -> Result<usvg::Tree> {
        let options = usvg::Options { dpi: 72.0, fontdb: FONTS.clone(), ..Default::default() };
        usvg::Tree::from_str(&self.svg()?, &options).map_err(bug)
    }

    pub(super) fn pixels(&self, dots_per_inch: u32) -> Result<RgbaImage> {
        let per_mm = f64::from(dots_per_inch) / MM_PER_INCH;
        self.preview(2 * (self.width.millimetres() * per_mm / 2.0).round() as u32)
    }

    fn png(&self) -> Result<Vec<u8>> {
        let per_mm = f64::from(self.dots_per_inch) / MM_PER_INCH;
        let pixels = image::DynamicImage::from(self.pixels(self.dots_per_inch)?).into_rgb8();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, pixels.width(), pixels.height());
        encoder.set_color(png::ColorType::Rgb);
        let per_metre = (1000.0 * per_mm).round() as u32;
        let unit = png::Unit::Meter;
        encoder.set_pixel_dims(Some(png::PixelDimensions {
            xppu: per_metre,
            yppu: per_metre,
            unit,
        }));
        encoder.add_itxt_chunk("Description".to_owned(), self.provenance.clone()).map_err(bug)?;
        let mut writer = encoder.write_header().map_err(bug)?;
        writer.write_image_data(&pixels).and_then(|()| writer.finish()).map_err(bug)?;
        Ok(bytes)
    }

    /// The page is put together here because `svg2pdf::to_pdf` takes no metadata.
    fn pdf(&self) -> Result<Vec<u8>> {
        let tree = self.tree()?;
        let (drawing, drawing_id) = svg2pdf::to_chunk(&tree, Default::default()).map_err(bug)?;
        let first_free = drawing.refs().map(Ref::get).max().unwrap_or(0) + 1;
        let [catalog, pages, page, contents, info] =
            [0, 1, 2, 3, 4].map(|n| Ref::new(first_free + n));
        let (width, height, name) = (tree.size().width(), tree.size().height(), Name(b"Figure"));

        let mut pdf = Pdf::new();
        pdf.catalog(catalog).pages(pages);
        pdf.pages(pages).kids([page]).count(1);
        let mut sheet = pdf.page(page);
        sheet.media_box(Rect::new(0.0, 0.0, width, height)).parent(pages).contents(contents);
        sheet.resources().x_objects().pair(name, drawing_id);
        sheet.finish();
        let mut content = Content::new();
        content.transform([width, 0.0, 0.0, height, 0.0, 0.0]).x_object(name);
        pdf.stream(contents, &content.finish());
        pdf.document_info(info)
            .creator(TextStr(&format!("Sunsift {}", crate::VERSION)))
            .subject(TextStr(&self.provenance));
        pdf.extend(&drawing);
        Ok(with_resources_in_order(&pdf.finish()))
    }
}

/// svg2pdf lists a drawing's resources in the order of a hash table. Sorting those lines makes one
/// figure give one file, and moves no object.
fn with_resources_in_order(pdf: &[u8]) -> Vec<u8> {
    let is_resource = |line: &[u8]| line.starts_with(b"      /") && line.ends_with(b" 0 R\n");
    let mut lines: Vec<_> = pdf.split_inclusive(|&byte| byte == b'\n').collect();
    lines.chunk_by_mut(|a, b| is_resource(a) && is_resource(b)).for_each(<[_]>::sort_unstable);
    lines.concat()
}
