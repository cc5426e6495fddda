//! FITS header cards, read as loosely as real files need.

use jiff::Timestamp;

use super::dates::{self, TimeScale};

pub(super) const CARD_BYTES: usize = 80;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub cards: Vec<Card>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub key: String,
    /// Without its quotes; empty where the card has no value.
    pub value: String,
    pub comment: String,
}

/// The value of a card to write.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Text(String),
}

impl Value {
    pub fn text_card(key: impl Into<String>, text: &str) -> (String, Self) {
        (key.into(), Self::Text(text.to_owned()))
    }
}

impl Card {
    pub fn new(key: &str, value: &str) -> Self {
        Self { key: key.to_owned(), value: value.to_owned(), comment: String::new() }
    }

    fn parse(card: &[u8; CARD_BYTES]) -> Self {
        let [key, rest, whole] = [&card[..8], &card[8..], &card[..]].map(String::from_utf8_lossy);
        let is_remark = ["COMMENT", "HISTORY", "CONTINUE", ""].contains(&key.trim());
        let (key, (value, comment)) = match whole.split_once('=').filter(|_| !is_remark) {
            Some((key, field)) => (key, value_and_comment(field.trim_start())),
            None => (&*key, (String::new(), &*rest)),
        };
        let key = key.trim_start_matches("HIERARCH ").trim();
        Self { comment: comment.trim().to_owned(), ..Self::new(key, value.trim()) }
    }
}

fn value_and_comment(field: &str) -> (String, &str) {
    // A quote within text is doubled, so it closes the text and opens it again.
    let mut is_quoted = false;
    let mut parts = field.splitn(2, |character| {
        is_quoted ^= character == '\'';
        character == '/' && !is_quoted
    });
    let value = parts.next().unwrap_or_default().trim_end();
    let text = value.strip_prefix('\'').map(|text| text.strip_suffix('\'').unwrap_or(text));
    (text.unwrap_or(value).replace("''", "'"), parts.next().unwrap_or_default())
}

pub(super) fn is_end(card: &[u8; CARD_BYTES]) -> bool {
    matches!(card, [b'E', b'N', b'D', b' ' | 0, ..]) && !card.contains(&b'=')
}

impl Header {
    pub(in crate::data) fn parse(text: &[u8]) -> Self {
        let cards = text.as_chunks().0.iter().take_while(|card| !is_end(card));
        let is_blank = |card: &&[u8; CARD_BYTES]| card.trim_ascii().is_empty();
        Self { cards: cards.filter(|card| !is_blank(card)).map(Card::parse).collect() }
    }

    pub fn card(&self, key: &str) -> Option<&Card> {
        let card = self.cards.iter().find(|card| card.key.eq_ignore_ascii_case(key));
        card.filter(|card| !card.value.is_empty())
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.card(key).map(|card| card.value.as_str())
    }

    /// A finite number, also where it is in quotes or has Fortran's `D` exponent.
    pub fn number(&self, key: &str) -> Option<f64> {
        let number: f64 = self.text(key)?.replace(['D', 'd'], "E").parse().ok()?;
        number.is_finite().then_some(number)
    }

    /// A whole number that is not negative, or else `default` if the card is absent.
    pub(super) fn count(&self, key: &str, default: Option<usize>) -> Result<usize, String> {
        let is_count = |number: &f64| number.fract() == 0.0 && (0.0..1e15).contains(number);
        let count = self.number(key).filter(is_count).map(|number| number as usize);
        self.text(key).map_or(default, |_| count).ok_or_else(|| format!("{key} is not valid"))
    }

    /// CTYPE of the axis with this number, in capitals. Empty if it has none.
    pub fn axis_kind(&self, axis: usize) -> String {
        self.text(&format!("CTYPE{axis}")).unwrap_or_default().to_ascii_uppercase()
    }

    /// Of the matrix PC or CD, also as the standard's drafts wrote it.
    pub fn element(&self, matrix: &str, i: usize, j: usize) -> Option<f64> {
        self.number(&format!("{matrix}{i}_{j}")).or(self.number(&format!("{matrix}{i:03}{j:03}")))
    }

    /// The step along the axis with this number, in that axis's unit.
    pub fn step(&self, axis: usize) -> Option<f64> {
        self.slope(axis, axis).or(self.number(&format!("CDELT{axis}")))
    }

    /// How much one axis's coordinate changes with each pixel along another.
    pub fn coupling(&self, axis: usize, along: usize) -> f64 {
        self.slope(axis, along).unwrap_or(0.0)
    }

    /// PC outranks CD, as in wcslib.
    fn slope(&self, axis: usize, along: usize) -> Option<f64> {
        let scaled = self.number(&format!("CDELT{axis}")).zip(self.element("PC", axis, along));
        scaled.map(|(step, factor)| step * factor).or(self.element("CD", axis, along))
    }

    /// `None` if it is one that can't be turned into UTC. RHESSI gives its epoch there.
    pub fn time_scale(&self) -> Option<TimeScale> {
        let name = self.text("TIMESYS").filter(|name| !name.starts_with(char::is_numeric));
        name.map_or(Some(TimeScale::Utc), TimeScale::named)
    }

    /// The first of these cards that holds a time. Older files keep the time of day in a card of its
    /// own; without that, a date is no time.
    pub fn time(&self, keys: &[&str]) -> Option<Timestamp> {
        let parse = |text: &str, Card { comment, .. }: &Card| {
            // GONG says so only in the comment.
            let is_gps = comment.starts_with("GPS ");
            dates::parse(text, if is_gps { Some(TimeScale::GPS) } else { self.time_scale() })
        };
        let whole = |key: &&str| self.card(key).and_then(|card| parse(&card.value, card));
        let in_parts = |key: &&str| {
            let key = Some(key).filter(|key| key.contains("DATE"))?;
            let (date, clock) = (self.text(key)?, self.card(&key.replace("DATE", "TIME"))?);
            parse(&format!("{date} {}", clock.value), clock)
        };
        keys.iter().find_map(whole).or_else(|| keys.iter().find_map(in_parts))
    }

    /// When the observation began or, failing that, whatever time of it the header has.
    pub fn start(&self) -> Option<Timestamp> {
        let by_days = || {
            let days = self.number("MJD-OBS").or(self.number("MJD-BEG"));
            // A whole number is only the day.
            self.time_scale()?.utc(dates::from_modified_julian(days.filter(|d| d.fract() != 0.0)?)?)
        };
        (self.time(&["DATE-OBS", "DATE_OBS", "DATE-BEG"]))
            .or_else(|| self.time(&["T_OBS", "DATE-AVG", "OBS_DATE", "MAPTIME"]))
            .or_else(by_days)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cards_are_split_as_the_standard_says() {
        for (text, key, value, comment) in [
            ("NAXIS1  =   12 / a/b", "NAXIS1", "12", "a/b"),
            ("BUNIT   = 'DN/s  ' / the Sun's", "BUNIT", "DN/s", "the Sun's"),
            ("OBSERVER= 'O''Hara / 2'", "OBSERVER", "O'Hara / 2", ""),
            ("OSCNMEAN=      / none", "OSCNMEAN", "", "none"),
            ("HIERARCH A B = 'x=y'", "A B", "x=y", ""),
            ("HISTORY BSCALE = 2", "HISTORY", "", "BSCALE = 2"),
        ] {
            let header = Header::parse(format!("{text:80}{:80}{text:80}", "END").as_bytes());
            assert_eq!(header.cards, [Card { comment: comment.into(), ..Card::new(key, value) }]);
        }
    }
}
