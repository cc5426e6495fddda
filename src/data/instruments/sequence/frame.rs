//! One image of a sequence, as any instrument's header describes it.

use std::ops::Range;
use std::path::PathBuf;

use jiff::Timestamp;
use ndarray::Array2;

use super::limits::{Ceiling, Missing};
use crate::data::coordinates::rotation::Observer;
use crate::data::coordinates::{grid_cards, units};
use crate::data::formats::Variable;
use crate::data::formats::fits::Header;
use crate::data::input::Input;
use crate::data::{Grid, System};
use crate::{Result, files};

#[derive(Clone)]
pub struct ImageFile {
    pub path: PathBuf,
    pub image: Variable,
    /// Empty where the header names none.
    pub instrument: String,
    /// What sets apart frames of one instrument that are not to be compared, such as their level.
    pub product: Vec<String>,
    pub channel: Channel,
    pub time: Option<Timestamp>,
    /// From `time` to that by which channels are paired.
    pub slot_seconds: f64,
    /// Its place in the sequence: the seconds from some start or, with no times, a count.
    pub seconds: f64,
    pub values: Values,
    pub fault: Fault,
    pub missing: Missing,
    /// A stored value that the user says is missing.
    pub fill: Option<f32>,
    pub ceiling: Ceiling,
    pub grid: Option<Grid>,
    pub observer: Observer,
    /// If not, there is neither a rotation to follow nor a steady pattern to measure jitter on.
    pub shows_disk: bool,
}

/// What the frames of one channel have in common. What the header lacks is empty.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel {
    /// In hundredths of an Å.
    pub wavelength: Option<u64>,
    pub filter: String,
    pub quantity: String,
    /// From the files' names, where the headers don't tell.
    pub label: String,
    /// Unless it is counts, which are the same channel whether they are per second or not.
    pub unit: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Values {
    /// Over this many seconds; 0 if that is not known.
    Counts(f64),
    CountRate,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    None,
    /// QUALITY reports something that may have spoilt it.
    Doubtful,
    /// QUALITY reports that it doesn't show the Sun.
    Useless,
    /// It is a dark or a flat.
    Calibration,
}

impl ImageFile {
    /// `None` unless the file is one image. Further images of a FITS file are its errors or flags.
    pub fn of(file: &Input) -> Option<Self> {
        let mut arrays = file.variables.iter().filter(|array| array.long_axes().len() >= 2);
        let image = arrays.next().filter(|image| image.is_image())?.clone();
        if arrays.any(|other| !(file.format.is_fits() && other.is_image())) {
            return None;
        }
        let header = &image.header;
        let values = values(header);
        let kind = ["IMG_TYPE", "IMAGETYP", "EC_IMTY_"].iter().find_map(|key| header.text(key));
        let kind = kind.unwrap_or_default().to_ascii_lowercase();
        let is_calibration = ["dark", "flat", "bias"].iter().any(|word| kind.starts_with(word));
        Some(Self {
            path: file.path.clone(),
            instrument: instrument(header),
            product: product(header, &files::name(&file.path)),
            channel: channel(header, values),
            time: header.start(),
            slot_seconds: 0.0,
            seconds: 0.0,
            values,
            fault: if is_calibration { Fault::Calibration } else { Fault::None },
            missing: Missing::default(),
            fill: None,
            ceiling: Ceiling::default(),
            grid: grid_cards::read(header, [1, 2]),
            observer: Observer::from_header(header),
            shows_disk: true,
            image,
        })
    }

    pub fn header(&self) -> &Header {
        &self.image.header
    }

    /// Whether one of the header's names for the instrument starts so.
    pub fn is_from(&self, start: &str) -> bool {
        let names = ["INSTRUME", "TELESCOP", "DETECTOR"].map(|key| self.header().text(key));
        names.into_iter().flatten().any(|name| name.to_ascii_uppercase().starts_with(start))
    }

    /// The bits of QUALITY, which JSOC also writes in hexadecimal.
    pub fn quality(&self) -> u32 {
        let hexadecimal =
            || i64::from_str_radix(self.header().text("QUALITY")?.strip_prefix("0x")?, 16).ok();
        self.header().number("QUALITY").map(|bits| bits as i64).or_else(hexadecimal).unwrap_or(0)
            as u32
    }

    /// Its grid, if that says where on the Sun it is.
    pub fn pointing(&self) -> Option<Grid> {
        self.grid.filter(|grid| grid.system != System::Field)
    }

    /// Height and width.
    pub fn size(&self) -> [usize; 2] {
        let shape = self.image.array.shape();
        [shape[shape.len() - 2], shape[shape.len() - 1]]
    }

    /// As (x, y).
    pub fn centre(&self) -> [f64; 2] {
        let [height, width] = self.size();
        [width, height].map(|length| (length as f64 - 1.0) / 2.0)
    }

    pub fn holds(&self, point: [f64; 2]) -> bool {
        point.iter().zip(self.centre()).all(|(at, centre)| (at - centre).abs() <= centre + 0.5)
    }

    /// What its values are divided by, if anything.
    pub fn exposure_seconds(&self) -> Option<f64> {
        match self.values {
            Values::Counts(seconds) if seconds > 0.0 => Some(seconds),
            _ => None,
        }
    }

    /// The value, as it is read, at which it saturates.
    pub fn ceiling(&self) -> Result<f32> {
        Ok(self.ceiling.level()? / self.exposure_seconds().unwrap_or(1.0) as f32)
    }

    /// Whole rows, as they are stored.
    pub fn stored(&self, rows: Range<usize>) -> Result<Array2<f32>> {
        let (width, mut ranges) = (self.size()[1], vec![0..1; self.image.array.shape().len() - 2]);
        ranges.extend([rows.clone(), 0..width]);
        Ok(self.image.array.read(&ranges)?.to_shape((rows.len(), width))?.into_owned())
    }

    /// The same divided by the exposure, with infinity where they are saturated.
    pub fn read(&self, rows: Range<usize>) -> Result<Array2<f32>> {
        let mut values = self.stored(rows)?;
        if let Some(fill) = self.fill {
            values.mapv_inplace(|value| if value == fill { f32::NAN } else { value });
        }
        self.missing.set_aside(&mut values);
        self.ceiling.mark(&mut values)?;
        Ok(values / self.exposure_seconds().unwrap_or(1.0) as f32)
    }
}

/// In seconds. DKIST's is in milliseconds, as the card's comment says.
pub fn exposure(header: &Header) -> Option<f64> {
    let key =
        ["EXPTIME", "XPOSURE", "EXPOSURE"].into_iter().find(|key| header.text(key).is_some())?;
    let is_in_ms = header.card(key)?.comment.contains("[ms]") || header.text("DKISTVER").is_some();
    Some(header.number(key)? * if is_in_ms { 1e-3 } else { 1.0 })
}

/// Values with no unit are taken for counts.
fn values(header: &Header) -> Values {
    let units = ["BUNIT", "PIXLUNIT"].iter().filter_map(|key| header.text(key));
    let unit = Vec::from_iter(units).join(",").to_ascii_lowercase();
    let counts = ["dn", "adu", "ct", "count", "counts", "ph", "photon", "photons", "electrons"];
    let is_counts = unit.split(|c: char| !c.is_alphabetic()).any(|word| counts.contains(&word));
    let unit = unit.replace([' ', '(', '^', '*'], "");
    match ["/s", "s-1", "pixs"].iter().any(|per_second| unit.contains(per_second)) {
        _ if !(is_counts || unit.is_empty()) => Values::Other,
        true => Values::CountRate,
        false => Values::Counts(exposure(header).unwrap_or(0.0)),
    }
}

fn instrument(header: &Header) -> String {
    let mut name = String::new();
    // The two STEREO spacecraft share their TELESCOP.
    let telescope = header.text("TELESCOP");
    let craft =
        header.text("OBSRVTRY").filter(|own| telescope.is_none_or(|it| own.starts_with(it)));
    for part in [craft, telescope, header.text("INSTRUME"), header.text("DETECTOR")] {
        let part = part.filter(|part| !name.contains(part));
        name.extend(part.map(|part| format!(" {part}")));
    }
    name.trim().to_owned()
}

fn product(header: &Header, file_name: &str) -> Vec<String> {
    let level = ["LEVEL", "LVL_NUM", "DATA_LEV"].iter().find_map(|key| {
        let word = || header.text(key)?.rsplit(' ').next().map(str::to_owned);
        header.number(key).map(|number| number.to_string()).or_else(word)
    });
    // EUI and SUVI take short exposures between the long ones.
    let names = [Some(file_name), header.text("FILENAME"), header.text("SCI_OBJ")];
    let is_short = |name: &str| name.split(['-', '_', '.']).any(|word| word == "short");
    let parts = [
        level.map(|level| format!("level {}", level.trim_start_matches('L'))),
        header.text("HARPNUM").map(|number| format!("HARP {number}")),
        header.text("DSETID").map(|name| format!("data set {name}")),
        names.into_iter().flatten().any(is_short).then(|| "short exposures".to_owned()),
    ];
    parts.into_iter().flatten().collect()
}

fn channel(header: &Header, values: Values) -> Channel {
    let stated = header.card("WAVELNTH").and_then(|card| units::named_in(&card.comment));
    let unit = units::of_wavelength_cards(header).or(stated).unwrap_or(1.0);
    let angstrom = header.number("WAVELNTH").filter(|&number| number > 0.0).map(|it| it * unit);
    let texts = |keys: &[&str]| {
        let is_none =
            |text: &&str| ["open", "clear", "none"].contains(&&*text.to_ascii_lowercase());
        let texts = keys.iter().filter_map(|key| header.text(key)).filter(|text| !is_none(text));
        Vec::from_iter(texts).join(" ")
    };
    let mut filter =
        texts(&["FILTER", "FTR_NAME", "EC_FW1_", "EC_FW2_", "WAVE", "WAVE_LEN", "STOKES", "POLAR"]);
    // Yohkoh's filter.
    if header.number("WAVELNTH").is_none() && filter.is_empty() {
        filter = texts(&["WAVELNTH"]);
    }
    Channel {
        wavelength: angstrom.map(|angstrom| (angstrom * 100.0).round() as u64),
        filter,
        quantity: header.text("BTYPE").or(header.text("CONTENT")).unwrap_or_default().to_owned(),
        label: String::new(),
        unit: if values == Values::Other { texts(&["BUNIT"]) } else { String::new() },
    }
}
