//! Maps of what is measured of a line. The cube is streamed, a tile at a time.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::export::array_names;
use crate::data::formats::fits::{FloatImage, Value};
use crate::data::formats::{Elements, Output};
use crate::data::{Cube, WavelengthRange};
use crate::features::{Features, Reader, Tile};
use crate::job::Progress;
use crate::physics::{Line, Measure, Measured};
use crate::rare::run::check_output;
use crate::rare::scan::map_file::{self, MapFile};
use crate::{Error, Result, files};

/// Hands over each tile of an area with its pixels' measures, from several threads.
fn sweep(
    (cube, line): (&Cube, &Line),
    area: Tile,
    progress: &Progress,
    take: impl Fn(Tile, &[Measured]) -> Result<()> + Sync,
) -> Result<()> {
    let features = Features::spectrum(line.channels(), line.wavelengths());
    let (reader, shape) =
        (Reader::modest(cube, &features), (line.channels().len(), line.wavelengths().len()));
    let line = line.of_selection();
    progress.begin("Measuring the line", area.count())?;
    reader.work_through(reader.tiles(area).iter(), |tile| {
        let (values, pixels) = (reader.read(tile)?, Vec::from_iter(tile.pixels()));
        let mut measured = Vec::with_capacity(pixels.len());
        for batch in pixels.chunks(reader.batch_rows()) {
            for row in values.rows(batch).outer_iter() {
                measured.push(line.measure(row.into_shape_with_order(shape)?));
            }
            progress.advance(batch.len())?;
        }
        take(tile, &measured)
    })
}

/// Of frame `t`, in (y, x) order.
pub fn line_map(
    cube: &Cube,
    (line, measure): (&Line, Measure),
    t: usize,
    progress: &Progress,
) -> Result<Vec<f32>> {
    let frame = Tile::whole(cube.extent()).in_frame(t);
    let map = Mutex::new(vec![f32::NAN; frame.count()]);
    sweep((cube, line), frame, progress, |tile, measured| {
        let mut map = map.lock();
        tile.pixels().zip(measured).for_each(|(at, all)| map[frame.place(at)] = all[measure]);
        Ok(())
    })?;
    Ok(map.into_inner())
}

/// An image HDU for each measure that the line has, which are returned. `inputs` are never replaced.
pub fn write_line_maps(
    (cube, line): (&Cube, &Line),
    (path, overwrite): (&Path, bool),
    inputs: &[PathBuf],
    progress: &Progress,
) -> Result<Vec<Measure>> {
    if files::extension(path) != "fits" {
        return Err(Error::file(path, "the maps' name ends in .fits."));
    }
    check_output(path, inputs)?;
    files::check_replaceable(path, overwrite, "maps of a line", |path| {
        let is_own =
            |name: &String| Measure::ALL.iter().any(|it| name.eq_ignore_ascii_case(it.name()));
        array_names(path).is_some_and(|names| !names.is_empty() && names.iter().all(is_own))
    })?;
    let measures = Vec::from_iter(Measure::ALL.into_iter().filter(|&measure| line.has(measure)));
    let about = line_cards(cube, line);
    let image = |measure: &Measure| {
        let mut image = map_file::output(measure.name(), cube, cube.extent(), Elements::None);
        image.cards.extend(about.iter().cloned());
        image.in_unit(measure.unit(cube).as_deref())
    };
    let cards = [map_file::source_cards(cube), about.clone()].concat();
    let primary = Output { cards, ..Output::new("", &[], Elements::None) };
    let area = Tile::whole(cube.extent());
    files::replace(path, |partial| {
        let hdus = [primary].into_iter().chain(measures.iter().map(image)).collect();
        let images = FloatImage::create_all(partial, hdus)?.into_iter().skip(1);
        let maps = Vec::from_iter(images.map(|image| MapFile { image, area }));
        sweep((cube, line), area, progress, |tile, measured| {
            maps.iter().zip(&measures).try_for_each(|(map, &measure)| {
                map.write(tile, &Vec::from_iter(measured.iter().map(|all| all[measure])))
            })
        })
    })?;
    Ok(measures)
}

fn line_cards(cube: &Cube, line: &Line) -> Vec<(String, Value)> {
    let WavelengthRange([low, high]) = line.span();
    let span =
        [("LINEMIN", low), ("LINEMAX", high)].into_iter().filter(|_| cube.wavelengths.in_angstrom);
    let numbers = span.chain(line.rest_angstrom.map(|rest| ("LINEREST", rest)));
    let kind = Value::text_card("LINETYPE", line.kind());
    numbers.map(|(key, angstrom)| (key.to_owned(), Value::Number(angstrom))).chain([kind]).collect()
}
