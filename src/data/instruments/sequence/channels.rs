//! The names of a sequence's channels, and the choice among them.

use std::collections::HashSet;

use super::ImageFile;
use super::frame::Channel;
use crate::data::Doubt;
use crate::data::instruments::windows::Window;
use crate::look::counted;
use crate::{Error, Remedy, Result};

/// Pairing with a channel that has under this share of another's frames would lose most of those.
const LEAST_SHARE: f64 = 1.0 / 3.0;

/// By as few facts as tell them apart. A lone channel goes by its wavelength or its filter.
pub fn names(channels: &[Vec<ImageFile>]) -> Vec<String> {
    let facts: [fn(&Channel) -> String; 5] = [
        |it| it.wavelength.map(|it| format!("{} Å", it as f64 / 100.0)).unwrap_or_default(),
        |it| it.filter.clone(),
        |it| it.quantity.clone(),
        |it| it.label.clone(),
        |it| it.unit.clone(),
    ];
    if let [only] = channels {
        let mut known = facts[..2].iter().map(|fact| fact(&only[0].channel));
        return vec![known.find(|fact| !fact.is_empty()).unwrap_or_default()];
    }
    let mut names = vec![String::new(); channels.len()];
    for fact in facts {
        let with = |(name, frames): (&String, &Vec<ImageFile>)| {
            format!("{name} {}", fact(&frames[0].channel)).trim().to_owned()
        };
        let longer = Vec::from_iter(names.iter().zip(channels).map(with));
        if HashSet::<_>::from_iter(&longer).len() > HashSet::<_>::from_iter(&names).len() {
            names = longer;
        }
    }
    names
}

/// As spectral windows, so that they are named and joined as those are.
pub fn as_windows(channels: &[Vec<ImageFile>]) -> Vec<Window> {
    let mut windows = Vec::new();
    for (name, frames) in names(channels).iter().zip(channels) {
        let number = frames[0].channel.wavelength.map_or(windows.len(), |it| it as usize / 100);
        let window = Window::new(&name.replace(" Å", ""), number, Vec::new(), &windows);
        windows.push(Window { about: counted(frames.len(), "frame"), ..window });
    }
    windows
}

/// The places of those that `wanted` names or, with no wish, of those that are not too sparse.
pub fn choose(
    channels: &[Vec<ImageFile>],
    wanted: Option<&str>,
    doubts: &mut Vec<Doubt>,
) -> Result<Vec<usize>> {
    let (windows, image) = (as_windows(channels), &channels[0][0].image);
    let is_the_image = |name: &str| name == image.name || name.parse() == Ok(image.number);
    if let Some(wanted) = wanted.filter(|&name| channels.len() > 1 || !is_the_image(name)) {
        let mut places = Window::named(&windows, &wanted.replace('Å', "")).map_err(|_| {
            let present = Window::joined_name(&windows);
            Error::invalid(format!("`{wanted}` does not name its channels, {present}."))
        })?;
        places.sort_unstable();
        places.dedup();
        return Ok(places);
    }
    let most = channels.iter().map(Vec::len).max().unwrap_or(0);
    let (kept, sparse): (Vec<_>, Vec<_>) = (0..channels.len())
        .partition(|&place| channels[place].len() as f64 >= LEAST_SHARE * most as f64);
    if !sparse.is_empty() {
        let names = names(channels);
        let describe = |place: usize| format!("{} ({})", names[place], windows[place].about);
        let sparse = Vec::from_iter(sparse.into_iter().map(describe)).join(", ");
        let text = format!("Left out, as too sparse to pair with {most} frames: {sparse}.");
        doubts.push(Doubt::new(text, Remedy::ChooseChannels));
    }
    Ok(kept)
}
