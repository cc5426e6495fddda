//! FITS header cards, read as loosely as real files need.

use jiff::Timestamp;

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
    pub(super) fn parse(text: &[u8]) -> Self {
        let cards = text.as_chunks().0.iter().take_while(|card| !is_end(card));
        let is_blank = |card: &&[u8; CARD_BYTES]| card.trim_ascii().is_empty();
        Self { cards: cards.filter(|card| !is_blank(card)).map(Card::parse).collect() }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        let card = self.cards.iter().find(|card| card.key.eq_ignore_ascii_case(key))?;
        Some(card.value.as_str()).filter(|value| !value.is_empty())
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

    /// The step along the axis with this number, in that axis's unit. PC outranks CD, as in wcslib.
    pub fn step(&self, axis: usize) -> Option<f64> {
        let diagonal = |key: &str| self.number(&format!("{key}{axis}_{axis}"));
        let step = self.number(&format!("CDELT{axis}"));
        step.zip(diagonal("PC")).map(|(step, factor)| step * factor).or(diagonal("CD")).or(step)
    }

    /// The first of these cards that holds a time. Older files keep the time of day in a card of its
    /// own; without that, a date is no time.
    pub fn time(&self, keys: &[&str]) -> Option<Timestamp> {
        keys.iter().find_map(|key| match self.text(key)?.replace('/', "-") {
            text if text.contains(['T', ' ']) || *key == "DATEREF" => parse_utc(&text),
            date => parse_utc(&format!("{date}T{}", self.text(&key.replace("DATE", "TIME"))?)),
        })
    }
}

/// ISO 8601, in UTC unless it ends in another offset.
pub fn parse_utc(text: &str) -> Option<Timestamp> {
    let as_utc = || jiff::tz::Offset::UTC.to_timestamp(text.trim().parse().ok()?).ok();
    text.trim().parse().ok().or_else(as_utc)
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
