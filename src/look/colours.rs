//! The colours that tell pins and families apart.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rgb(pub [u8; 3]);

impl Rgb {
    pub const fn hex(hex: u32) -> Self {
        Self([(hex >> 16) as u8, (hex >> 8) as u8, hex as u8])
    }
}

impl std::fmt::Display for Rgb {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [red, green, blue] = self.0;
        write!(formatter, "#{red:02x}{green:02x}{blue:02x}")
    }
}

const PINS: [Rgb; 6] = [
    Rgb::hex(0xf2544b),
    Rgb::hex(0x3d9bf5),
    Rgb::hex(0xd9a406),
    Rgb::hex(0xb072f2),
    Rgb::hex(0x14b09b),
    Rgb::hex(0xec6fb4),
];
#[cfg(feature = "gui")]
pub const MAX_PINS: usize = PINS.len();

const FAMILIES: [Rgb; 8] = [
    Rgb::hex(0xff7f0e),
    Rgb::hex(0x9467f0),
    Rgb::hex(0xe83ec8),
    Rgb::hex(0x1db97a),
    Rgb::hex(0xd4b800),
    Rgb::hex(0x2f86ff),
    Rgb::hex(0xe03a4e),
    Rgb::hex(0x17b3cf),
];

pub fn pin(slot: usize) -> Rgb {
    PINS[slot % PINS.len()]
}

pub fn family(index: usize) -> Rgb {
    FAMILIES[index % FAMILIES.len()]
}
