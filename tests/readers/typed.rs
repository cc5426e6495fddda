//! Whatever is typed as an option or saved as a list is understood or refused.

use std::fmt::Debug;
use std::str::FromStr;

use clap::Parser;
use proptest::prelude::*;
use sunsift::cli::Cli;
use sunsift::data::{self, AxisOrder, OpenOptions, PixelSize, WavelengthRange};
use sunsift::features::SampleKind;

use crate::support::{Desk, seeded};

/// Pieces of right values, and of what goes wrong in them.
fn text(most: usize) -> impl Strategy<Value = String> {
    let pieces = "0|1|5|12|6301.5|1e999|1e-320|18446744073709551616|nan|inf|-|−|.|..|,|, |;|:|+|%| |\t|\n|\r|\
                  \"|#|s|min|patch|window|power|spectrum|t|y|x|wav|stokes|channel|nm|Å|é|\u{fffd}|\0|auto";
    let piece = prop::sample::select(Vec::from_iter(pieces.split('|')));
    prop::collection::vec(piece, 0..most).prop_map(|pieces| pieces.concat())
}

/// What is understood is stored in `run.json`, and must come back from it.
fn comes_back<T>(text: &str) -> Result<(), TestCaseError>
where
    T: FromStr + Debug + PartialEq + serde::Serialize + serde::de::DeserializeOwned,
{
    if let Ok(value) = text.parse::<T>() {
        let stored = serde_json::to_string(&value).unwrap();
        let again = serde_json::from_str::<T>(&stored);
        prop_assert_eq!(again.ok(), Some(value), "It was stored as {}", stored);
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn a_value_that_is_understood_can_be_stored(text in text(7)) {
        comes_back::<AxisOrder>(&text)?;
        comes_back::<WavelengthRange>(&text)?;
        comes_back::<PixelSize>(&text)?;
        comes_back::<SampleKind>(&text)?;
        comes_back::<SampleKind>(&format!("power:{text}"))?;
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_number_that_is_not_finite_is_no_option(text in text(3), end in "(nan|inf|1e999)%?") {
        for option in ["tail", "below", "dispersion", "cadence", "pixel-size", "range", "families"] {
            let parse = |value: &str| {
                Cli::try_parse_from(["sunsift", "scan", "a", "--out=b", &format!("--{option}={value}")])
            };
            prop_assert!(parse(&end).is_err() && parse(&format!("{text}{end}")).is_err(), "{option}");
            drop(parse(&text));
        }
    }

    #[test]
    fn a_list_gives_finite_wavelengths_or_a_message(heading in text(6), rest in text(12)) {
        let desk = Desk::new();
        desk.write_npy("a.npy", ndarray::Array2::ones((2, 3)).view().into_dyn());
        desk.write("w.csv", format!("{heading}\n6301\n{rest}"));
        let wavelengths = desk.path("w.csv").to_str().map(str::to_owned);
        let options = OpenOptions { wavelengths, axes: "wav,x".parse().ok(), ..Default::default() };
        match data::open(&[desk.path("a.npy")], &options) {
            Ok(cube) => prop_assert!(cube.wavelengths.values.iter().all(|value| value.is_finite())),
            Err(error) => prop_assert!(error.to_string().contains("w.csv"), "{error}"),
        }
    }
}

#[test]
fn three_dots_are_no_range() {
    assert!("6301...6302".parse::<WavelengthRange>().is_err());
    assert_eq!("6302..6301.".parse(), Ok(WavelengthRange([6301.0, 6302.0])));
}
