//! Maps on a run's grid as FITS, with the cards that place them on the Sun and in time.

use std::ops::Range;
use std::path::Path;

use jiff::Timestamp;

use super::Model;
use crate::Result;
use crate::data::formats::fits::dates::MJD_OF_1970;
use crate::data::formats::fits::{FloatImage, Value};
use crate::data::formats::{Elements, Output};
use crate::data::{Cube, Extent, System, grid_cards};
use crate::features::Tile;

/// Pixels that are read at a time.
const RUN_PIXELS: usize = 1 << 16;
/// Where the observer was, which solar coordinates depend on.
const OBSERVER_KEYS: [&str; 7] =
    ["DSUN_OBS", "HGLN_OBS", "HGLT_OBS", "CRLN_OBS", "CRLT_OBS", "RSUN_REF", "RSUN_OBS"];

/// Readers warn of a date that comes without its modified Julian date.
fn date_cards([date, mjd]: [&str; 2], time: Timestamp) -> [(String, Value); 2] {
    let days = MJD_OF_1970 + time.as_millisecond() as f64 / 86_400_000.0;
    [
        Value::text_card(date, format!("{time:.3}").trim_end_matches('Z')),
        (mjd.to_owned(), Value::Number(days)),
    ]
}

/// What was observed, when, and by what it was written.
pub fn source_cards(cube: &Cube) -> Vec<(String, Value)> {
    // An input may be a folder, whose name is the user's own business.
    let first = cube.files.first().map(|path| crate::files::name(path));
    let name = first.or(cube.header().text("INPUT").map(str::to_owned)).unwrap_or_default();
    let creator = format!("Sunsift {}", crate::VERSION);
    let mut cards = vec![Value::text_card("CREATOR", &creator), Value::text_card("INPUT", &name)];
    cards.extend(cube.header().text("OBJECT").map(|object| Value::text_card("OBJECT", object)));
    cards.extend(
        cube.start().into_iter().flat_map(|start| date_cards(["DATE-OBS", "MJD-OBS"], start)),
    );
    cards
}

/// As (y, x), or (t, y, x) if it has several frames.
pub fn output<'a>(
    name: &'a str,
    cube: &Cube,
    extent: Extent,
    elements: Elements<'a>,
) -> Output<'a> {
    let Extent { frames, height, width, .. } = extent;
    let mut cards = source_cards(cube);
    let grid = cube.sky.as_ref().filter(|sky| sky.is_regular()).map(|sky| sky.grid);
    cards.extend(grid.iter().flat_map(grid_cards));
    if grid.is_some_and(|grid| grid.system != System::Field) {
        let card = |key: &&str| Some((key.to_string(), Value::Number(cube.header().number(key)?)));
        cards.extend(OBSERVER_KEYS.iter().filter_map(card));
    }
    if let Some(times) = cube.times.as_ref().filter(|times| frames > 1 && times.is_even()) {
        let step = (times.frame_seconds[frames - 1] - times.frame_seconds[0]) / (frames - 1) as f64;
        if step > 0.0 {
            cards.extend([Value::text_card("CTYPE3", "TIME"), Value::text_card("CUNIT3", "s")]);
            let numbers = [("CRPIX3", 1.0), ("CRVAL3", 0.0), ("CDELT3", step)];
            cards.extend(numbers.map(|(key, number)| (key.to_owned(), Value::Number(number))));
            let start = cube.frame_utc(0);
            cards.extend(
                start.into_iter().flat_map(|start| date_cards(["DATEREF", "MJDREF"], start)),
            );
        }
    }
    Output {
        cards,
        ..Output::new(name, &[frames, height, width][usize::from(frames == 1)..], elements)
    }
}

/// The log p of a box of a map's pixels. A pixel that is still to be scored holds +0, as all of a
/// new file does, so the file is its own record of how far a scan got, whenever it was cut short.
pub struct MapFile {
    pub image: FloatImage,
    pub area: Tile,
}

pub fn is_pending(value: f32) -> bool {
    value.to_bits() == 0
}

/// A log p as it is stored: 0 becomes −0.
pub fn stored(log_p: f32) -> f32 {
    if log_p == 0.0 { -0.0 } else { log_p }
}

impl MapFile {
    /// Only a whole map is placed on the Sun.
    pub fn create(path: &Path, cube: &Cube, model: &Model, area: Tile) -> Result<Self> {
        let extent = model.features.extent(cube);
        let Output { mut shape, mut cards, .. } = output("", cube, extent, Elements::None);
        if area != Tile::whole(extent) {
            (shape, cards) = (area.shape.to_vec(), source_cards(cube));
        }
        cards.insert(0, Value::text_card("BTYPE", model.method().score_name()));
        Ok(Self { image: FloatImage::create(path, &shape, &cards)?, area })
    }

    pub fn open(path: &Path, area: Tile, for_writing: bool) -> Result<Self> {
        Ok(Self { image: FloatImage::open(path, area.count(), for_writing)?, area })
    }

    /// The pixels at these places in the area.
    pub fn read_run(&self, places: Range<usize>) -> Result<Vec<f32>> {
        let mut values = vec![0.0; places.len()];
        self.image.read(places.start, &mut values).map(|()| values)
    }

    /// Hands over all values in order, a run at a time, with the place of its first.
    pub fn read_through(&self, mut take: impl FnMut(usize, &[f32]) -> Result<()>) -> Result<()> {
        let count = self.area.count();
        let mut firsts = (0..count).step_by(RUN_PIXELS);
        firsts.try_for_each(|at| take(at, &self.read_run(at..count.min(at + RUN_PIXELS))?))
    }

    /// A tile inside the area, in (t, y, x) order.
    pub fn read(&self, tile: Tile) -> Result<Vec<f32>> {
        let (mut values, length) = (vec![0.0; tile.count()], self.run_length(tile));
        for (run, number) in values.chunks_mut(length).zip(0..) {
            self.image.read(self.area.place(tile.pixel(number * length)), run)?;
        }
        Ok(values)
    }

    pub fn write(&self, tile: Tile, values: &[f32]) -> Result<()> {
        let length = self.run_length(tile);
        values.chunks(length).zip(0..).try_for_each(|(run, number)| {
            self.image.write(self.area.place(tile.pixel(number * length)), run)
        })
    }

    /// How many of a tile's pixels follow one another in the file.
    fn run_length(&self, tile: Tile) -> usize {
        let broken = (0..3).rfind(|&axis| tile.shape[axis] != self.area.shape[axis]);
        tile.shape[broken.unwrap_or(0)..].iter().product::<usize>().max(1)
    }
}
