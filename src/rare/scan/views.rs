//! The ways of searching. One map can't find everything: an event may be faint in each of its pixels,
//! and a family may be so large that a flow learns it.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::density::{Bulk, Density, Method, Tensors};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum SearchView {
    /// The log p map
    Pixel,
    /// A flow on the smoothed cube, for faint events that span pixels
    Smoothed,
    /// The distance from the bulk of the pixels of like brightness, for large families
    Bulk,
    /// The same on the smoothed cube
    SmoothedBulk,
}

impl SearchView {
    pub const ALL: [Self; 4] = [Self::Pixel, Self::Smoothed, Self::Bulk, Self::SmoothedBulk];

    pub fn name(self) -> &'static str {
        ["pixel", "smoothed", "bulk", "smoothed-bulk"][self as usize]
    }

    /// The same search on single pixels, if this one is smoothed.
    pub fn unsmoothed(self) -> Option<Self> {
        match self {
            Self::Smoothed => Some(Self::Pixel),
            Self::SmoothedBulk => Some(Self::Bulk),
            Self::Pixel | Self::Bulk => None,
        }
    }

    /// Such as `pixel, bulk`.
    pub fn list(views: &[Self], separator: &str) -> String {
        Vec::from_iter(views.iter().map(|view| view.name())).join(separator)
    }
}

/// What a model has for the views besides [`SearchView::Pixel`].
#[derive(Default)]
pub struct OtherViews {
    pub bulk: Option<Bulk>,
    pub smoothed: Option<Box<dyn Density>>,
    pub smoothed_bulk: Option<Bulk>,
}

impl OtherViews {
    /// With the log p map's own.
    pub fn views(&self) -> Vec<SearchView> {
        let has =
            [true, self.smoothed.is_some(), self.bulk.is_some(), self.smoothed_bulk.is_some()];
        SearchView::ALL.into_iter().filter(|&view| has[view as usize]).collect()
    }

    /// Of whole rows, which are smoothed if the view is. `main` is the log p map's density.
    pub fn scores(&self, view: SearchView, main: &dyn Density, rows: ArrayView2<f32>) -> Vec<f32> {
        let scores = match view {
            SearchView::Pixel => Some(main.log_p(rows)),
            SearchView::Bulk => self.bulk.as_ref().map(|bulk| bulk.scores(main, rows)),
            SearchView::Smoothed => self.smoothed.as_ref().map(|flows| flows.log_p(rows)),
            SearchView::SmoothedBulk => (self.smoothed_bulk.as_ref().zip(self.smoothed.as_deref()))
                .map(|(bulk, flows)| bulk.scores(flows, rows)),
        };
        scores.unwrap_or_else(|| vec![f32::NAN; rows.nrows()])
    }

    pub fn add_to(&self, tensors: &mut Tensors) {
        let parts = [
            ("bulk.", self.bulk.as_ref().map(Bulk::tensors)),
            ("smoothed.", self.smoothed.as_ref().map(|flows| flows.tensors())),
            ("smoothed_bulk.", self.smoothed_bulk.as_ref().map(Bulk::tensors)),
        ];
        for (prefix, part) in parts {
            tensors.nest(prefix, part.unwrap_or_default());
        }
    }

    pub fn from_tensors(method: Method, main: &dyn Density, tensors: &Tensors) -> Result<Self> {
        let part = |prefix| Some(tensors.nested(prefix)).filter(|part| *part != Tensors::default());
        let bulk =
            |prefix, flows| part(prefix).map(|part| Bulk::from_tensors(flows, &part)).transpose();
        let smoothed = part("smoothed.").map(|part| method.restore(&part)).transpose()?;
        let smoothed = smoothed.filter(|flows| flows.features() == main.features());
        let smoothed_bulk =
            smoothed.as_deref().map_or(Ok(None), |flows| bulk("smoothed_bulk.", flows))?;
        Ok(Self { bulk: bulk("bulk.", main)?, smoothed, smoothed_bulk })
    }
}
