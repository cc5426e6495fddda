//! A grid as FITS cards, read as the standard and the solar missions write them.

use super::grid::{DEGREE_ARCSEC, Grid, PixelSize, RADIAN_ARCSEC, System, TURN_ARCSEC};
use super::projection::Projection;
use crate::data::formats::fits::{Header, Value};

/// How CTYPE starts, for the longitude and the latitude.
const SYSTEMS: [(System, [&str; 2]); 5] = [
    (System::Helioprojective, ["HPLN", "HPLT"]),
    (System::Carrington, ["CRLN", "CRLT"]),
    (System::Stonyhurst, ["HGLN", "HGLT"]),
    (System::Helioprojective, ["SOLARX", "SOLARY"]),
    (System::Helioprojective, ["SOLX", "SOLY"]),
];

/// The grid of the FITS axes with these numbers, as x and y, if the header gives them a scale in
/// coordinates that are known here.
pub fn read(header: &Header, axes: [usize; 2]) -> Option<Grid> {
    let cards = Cards::of(header, axes)?;
    let (mut matrix, mut reference) = (cards.matrix()?, cards.reference());
    let projection = cards.projection()?;
    // A synoptic chart counts in Carrington time, which falls as the longitude rises.
    if cards.system == System::Carrington && matrix[0][0] < 0.0 && reference[0] > TURN_ARCSEC {
        (matrix[0], reference[0]) = (matrix[0].map(|element| -element), -reference[0]);
    }
    if cards.system != System::Field {
        // wcslib writes a longitude east of the centre as one near 360°.
        reference[0] -= (reference[0] / TURN_ARCSEC).round() * TURN_ARCSEC;
    }
    let usual_pole = if projection.is_cylindrical() && reference[1] >= 0.0 { 0.0 } else { 180.0 };
    let turn = header.number("LONPOLE").map_or(0.0, |pole| (usual_pole - pole) % 360.0);
    if turn != 0.0 && projection.is_cylindrical() {
        return None;
    } else if projection != Projection::Flat {
        let ((sin, cos), [x, y]) = (turn.to_radians().sin_cos(), matrix);
        matrix = [[0, 1].map(|j| cos * x[j] - sin * y[j]), [0, 1].map(|j| sin * x[j] + cos * y[j])];
    }
    let mut pixel = [0, 1].map(|i| cards.reference_px(i));
    if cards.axes != axes {
        pixel.reverse();
        matrix.iter_mut().for_each(|row| row.reverse());
    }
    let grid = Grid::through(pixel, reference, matrix)?;
    let is_pointed = ["CRPIX", "CRVAL"].iter().any(|key| cards.number(key, 0).is_some());
    Some(match is_pointed || header.number("XCEN").is_some() && cards.system != System::Field {
        true => Grid { system: cards.system, projection, ..grid },
        false if cards.system.is_heliographic() => return None,
        false => Grid { system: System::Field, reference_px: [-1.0; 2], ..grid },
    })
}

/// The grid at each index of a further axis, such as time, along which the pointing may drift.
pub fn along(header: &Header, axes: [usize; 2], other: usize) -> Option<impl Fn(usize) -> Grid> {
    let (grid, cards) = (read(header, axes)?, Cards::of(header, axes)?);
    let drift = [0, 1].map(|i| cards.unit[i] * header.coupling(cards.axes[i], other));
    let reference = header.number(&format!("CRPIX{other}")).unwrap_or(0.0) - 1.0;
    Some(move |index: usize| grid.moved(drift.map(|step| step * (index as f64 - reference))))
}

/// The system of a FITS axis, and 0 for its longitude or 1 for its latitude.
pub fn coordinate(header: &Header, axis: usize) -> Option<(System, usize)> {
    let kind = header.axis_kind(axis).replace(['-', '_', ' '], "");
    SYSTEMS.iter().find_map(|&(system, names)| {
        Some((system, names.iter().position(|name| kind.starts_with(name))?))
    })
}

/// For an image whose first two FITS axes are x and y.
pub fn write(grid: &Grid) -> Vec<(String, Value)> {
    let (code, parameter) = match grid.projection {
        Projection::Flat | Projection::Perspective(0.0) => ("TAN", None),
        Projection::Perspective(mu) => ("AZP", Some(mu)),
        Projection::Equidistant => ("ARC", None),
        Projection::PlateCarree => ("CAR", None),
        Projection::EqualArea(lambda) => ("CEA", Some(lambda)),
    };
    let names = SYSTEMS.iter().find(|(system, _)| *system == grid.system);
    let kinds = names.map_or(["X", "Y"].map(String::from), |(_, names)| {
        names.map(|name| format!("{name}-{code}"))
    });
    let (PixelSize(step), unit) = (grid.pixel_size(), grid.system.unit_arcsec());
    let mut cards = Vec::new();
    for (i, axis) in [(0, 1), (1, 2)] {
        let [along_x, along_y] = grid.arcsec_from_px[i].map(|element| element / unit / step[i]);
        cards.extend([
            Value::text_card(format!("CTYPE{axis}"), &kinds[i]),
            Value::text_card(format!("CUNIT{axis}"), grid.system.unit()),
            (format!("CRPIX{axis}"), Value::Number(grid.reference_px[i] + 1.0)),
            (format!("CRVAL{axis}"), Value::Number(grid.reference_arcsec[i] / unit)),
            (format!("CDELT{axis}"), Value::Number(step[i])),
            (format!("PC{axis}_1"), Value::Number(along_x)),
            (format!("PC{axis}_2"), Value::Number(along_y)),
        ]);
    }
    cards.extend(parameter.map(|value| ("PV2_1".to_owned(), Value::Number(value))));
    cards
}

/// Arcseconds in one of this unit.
pub fn arcsec_per(unit: &str) -> Option<f64> {
    let unit = unit.to_ascii_lowercase().replace(['-', '_', ' '], "");
    match unit.strip_suffix('s').filter(|word| word.len() > 2).unwrap_or(&unit) {
        "mas" => Some(1e-3),
        "arcsec" | "arcsecond" => Some(1.0),
        "arcmin" | "arcminute" => Some(60.0),
        "deg" | "degree" => Some(DEGREE_ARCSEC),
        "rad" | "radian" | "sinelatitude" | "sin(latitude)" | "sin(deg)" => Some(RADIAN_ARCSEC),
        _ => None,
    }
}

struct Cards<'a> {
    header: &'a Header,
    /// The numbers of the longitude's axis and the latitude's.
    axes: [usize; 2],
    system: System,
    /// Arcseconds in each one's unit.
    unit: [f64; 2],
}

impl<'a> Cards<'a> {
    fn of(header: &'a Header, [x, y]: [usize; 2]) -> Option<Self> {
        let kinds = [x, y].map(|axis| header.axis_kind(axis));
        let (axes, system) = match (coordinate(header, x), coordinate(header, y)) {
            (Some((system, 0)), Some((other, 1))) if system == other => ([x, y], system),
            (Some((system, 1)), Some((other, 0))) if system == other => ([y, x], system),
            _ => match kinds.each_ref().map(String::as_str) {
                // SolarSoft's maps name no axes, and RHESSI's give the unit for a name.
                ["", ""] if header.number("XCEN").is_some() => ([x, y], System::Helioprojective),
                ["ARCSEC", "ARCSEC"] => ([x, y], System::Helioprojective),
                ["" | "X" | "Y", "" | "X" | "Y"] => ([x, y], System::Field),
                _ => return None,
            },
        };
        let mut cards = Self { header, axes, system, unit: [1.0; 2] };
        cards.unit = [cards.find_unit(0)?, cards.find_unit(1)?];
        Some(cards)
    }

    fn number(&self, key: &str, i: usize) -> Option<f64> {
        self.header.number(&format!("{key}{}", self.axes[i]))
    }

    fn length(&self, i: usize) -> Option<f64> {
        self.number("ZNAXIS", i).or(self.number("NAXIS", i))
    }

    fn find_unit(&self, i: usize) -> Option<f64> {
        let spans = |pixels: Option<f64>, whole: f64| {
            let span = pixels.zip(self.number("CDELT", i)).map(|(count, step)| count * step.abs());
            span.is_some_and(|span| (span / whole - 1.0).abs() < 0.02)
        };
        match (self.header.text(&format!("CUNIT{}", self.axes[i])), self.system) {
            (Some(unit), _) => arcsec_per(unit),
            (None, System::Field) => None,
            // The steps are in solar radii.
            (None, System::Helioprojective) if spans(self.header.number("SOLAR_R"), 1.0) => None,
            (None, System::Helioprojective) => Some(1.0),
            // They are in the sine of the latitude, from pole to pole.
            (None, _) if i == 1 && spans(self.length(1), 2.0) => Some(RADIAN_ARCSEC),
            (None, _) => Some(DEGREE_ARCSEC),
        }
    }

    fn reference(&self) -> [f64; 2] {
        let centre = |i: usize| {
            self.header.number(["XCEN", "YCEN"][i]).filter(|_| self.number("CRPIX", i).is_none())
        };
        [0, 1].map(|i| {
            self.number("CRVAL", i).map(|value| self.unit[i] * value).or(centre(i)).unwrap_or(0.0)
        })
    }

    /// Solar software takes the centre where CRPIX is absent, and the standard takes 0.
    fn reference_px(&self, i: usize) -> f64 {
        let centre = self.length(i).filter(|_| self.system != System::Field);
        self.number("CRPIX", i).or(centre.map(|length| (length + 1.0) / 2.0)).unwrap_or(0.0) - 1.0
    }

    /// PC outranks CD, as in wcslib, and both outrank a roll.
    fn matrix(&self) -> Option<[[f64; 2]; 2]> {
        let element =
            |key, i: usize, j: usize| self.header.element(key, self.axes[i], self.axes[j]);
        let cells = [[(0, 0), (0, 1)], [(1, 0), (1, 1)]];
        let has = |key| cells.as_flattened().iter().any(|&(i, j)| element(key, i, j).is_some());
        if has("CD") && !(has("PC") && self.number("CDELT", 0).is_some()) {
            let cd = |(i, j): (usize, usize)| self.unit[i] * element("CD", i, j).unwrap_or(0.0);
            return Some(cells.map(|row| row.map(cd)));
        }
        let step =
            [self.unit[0] * self.number("CDELT", 0)?, self.unit[1] * self.number("CDELT", 1)?];
        if has("PC") {
            let pc = |i, j| element("PC", i, j).unwrap_or(f64::from(i == j));
            return Some(cells.map(|row| row.map(|(i, j)| step[i] * pc(i, j))));
        }
        let roll = self.number("CROTA", 1).or(self.header.number("CROTA")).unwrap_or(0.0);
        Some(Grid::rolled([0.0; 2], [0.0; 2], step, roll)?.arcsec_from_px)
    }

    /// `None` for any other, for a table, and for a distortion.
    fn projection(&self) -> Option<Projection> {
        let kind = self.header.axis_kind(self.axes[1]);
        let parameter = |m: usize| self.header.number(&format!("PV{}_{m}", self.axes[1]));
        let code = kind.get(4..).filter(|_| kind.starts_with(['H', 'C'])).unwrap_or_default();
        let is_distorted = |axis: &usize| self.header.text(&format!("CPDIS{axis}")).is_some();
        Some(match code.trim_start_matches('-') {
            _ if self.system == System::Field => Projection::Flat,
            _ if self.axes.iter().any(is_distorted) => return None,
            "" if self.system.is_heliographic() => return None,
            "" | "TAN" => Projection::Perspective(0.0),
            "AZP" if parameter(2).unwrap_or(0.0) == 0.0 => {
                Projection::Perspective(parameter(1).unwrap_or(0.0))
            }
            "ARC" => Projection::Equidistant,
            "CAR" => Projection::PlateCarree,
            "CEA" => Projection::EqualArea(parameter(1).unwrap_or(1.0)),
            _ => return None,
        })
    }
}
