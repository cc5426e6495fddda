//! The options that say how a cube is searched, for a scan and for a survey.

use std::path::PathBuf;

use crate::data::WavelengthRange;
use crate::density::{Device, FitSettings, MAX_EPOCHS, MAX_MEMBERS, Method, Preset};
use crate::features::{Normalisation, SampleKind, Selection, Stokes};
use crate::job::Memory;
use crate::rare::{ModelSource, ScanSettings, SearchView};

#[derive(clap::Args)]
#[group(skip)]
pub struct Search {
    /// The most memory to use, such as 500MB or 8GB. The result doesn't depend on it
    #[arg(long, value_name = "SIZE", default_value_t)]
    memory: Memory,
    /// What scores the pixels
    #[arg(long, value_enum, default_value_t)]
    device: Device,
    /// Wavelengths to use, in Å, such as 1392.5..1395; repeat it to join lines
    #[arg(long, value_name = "FROM..TO", allow_hyphen_values = true, help_heading = "Model")]
    range: Vec<WavelengthRange>,
    /// Stokes parameters to use, such as I, V or IQUV
    #[arg(long, value_name = "LETTERS", default_value = "I", help_heading = "Model")]
    stokes: Stokes,
    /// Channels to use, by name or index, such as 171,193 [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Model")]
    channels: Vec<String>,
    /// What one sample is: spectrum, patch:5, window:11, power or power:12s..11min; patch:3,window:5 is both [default: spectrum, or patch:5 for a lone image]
    #[arg(long, value_name = "KIND", help_heading = "Model")]
    features: Option<SampleKind>,
    /// Whether brightness counts, or only shape
    #[arg(long, alias = "normalize", value_enum, default_value_t, help_heading = "Model")]
    normalise: Normalisation,
    /// How the density is modelled
    #[arg(long, value_enum, default_value_t, help_heading = "Model")]
    method: Method,
    /// How a flow is trained
    #[arg(long, value_enum, default_value_t, help_heading = "Model")]
    preset: Preset,
    /// Passes over the training sample [default: by the preset and the sample's size]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_EPOCHS)), help_heading = "Model")]
    epochs: Option<u32>,
    /// How many flows are trained and averaged [default: 3 spline flows by the default preset, else 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_MEMBERS)), help_heading = "Model")]
    members: Option<u32>,
    /// One seed gives one result
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Model")]
    seed: u64,
    /// Score with a run's model.safetensors, or an Inspectorch .pth, instead of training
    #[arg(long, value_name = "FILE", conflicts_with_all = ["method", "preset", "epochs", "members"], help_heading = "Model")]
    model: Option<PathBuf>,
    /// The ways of searching that feed the list [default: all that the model has]
    #[arg(
        long,
        value_name = "NAMES",
        value_enum,
        value_delimiter = ',',
        ignore_case = true,
        help_heading = "Model"
    )]
    views: Vec<SearchView>,
}

impl Search {
    pub fn settings(self) -> ScanSettings {
        let Self {
            method,
            preset,
            epochs,
            members,
            seed,
            stokes,
            channels,
            views,
            memory,
            device,
            ..
        } = self;
        let fit = FitSettings { method, preset, epochs, members, seed };
        let (ranges, kind, normalisation) = (self.range, self.features, self.normalise);
        ScanSettings {
            selection: Selection { ranges, stokes, channels, kind, normalisation },
            model: self
                .model
                .map_or(ModelSource::Train(fit), |path| ModelSource::Load { path, seed }),
            views,
            memory,
            device,
            ..ScanSettings::default()
        }
    }
}
