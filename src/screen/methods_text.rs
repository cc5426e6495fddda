//! A paragraph for a paper's methods section.

use super::fit::BASELINE_GRID;
use super::model::{Method, Thresholds, Training};
use super::screening::Screening;
use crate::look::counted;

const ANOMALYZER: &str = "Khazaei et al. 2025, arXiv:2509.14472";

impl Screening {
    fn described_method(&self) -> String {
        let name = match self.model().method() {
            Method::Svm => "a support vector machine",
            Method::Ocsvm => "a one-class support vector machine",
            Method::Ganomaly => "GANomaly (Akcay et al. 2018)",
            other => return format!("its “{}” method", other.name()),
        };
        format!(
            "{name} on the means of {BASELINE_GRID} × {BASELINE_GRID} cells ({}; seed {}), a \
             baseline of {ANOMALYZER}",
            self.model().settings().unwrap_or_default(),
            self.model().tuning.seed
        )
    }

    pub fn methods_text(&self) -> String {
        let (tally, Thresholds { score, min_cells }) = (self.tally(), self.thresholds());
        let method = match self.model().anomalyzer() {
            Some(anomalyzer) => format!(
                "the H-Alpha Anomalyzer ({ANOMALYZER}), which learns a normal range of mean \
                 brightness for each cell of a {0} × {0} grid{1}. An image with at least {2} \
                 scoring above {score} was judged anomalous",
                anomalyzer.settings.grid,
                if anomalyzer.settings.disk_only { ", here on the disk only" } else { "" },
                counted(min_cells, "cell"),
            ),
            None => format!(
                "{}. An image scoring above {score}, on a scale from 0 to 1, was judged anomalous",
                self.described_method(),
            ),
        };
        let training = match self.model().trained_on {
            Training { normal: 0, anomalous: 0 } => "No labels were used.".to_owned(),
            Training { normal, anomalous } => {
                format!(
                    "The model was fitted to {normal} images labelled normal and {anomalous} labelled anomalous."
                )
            }
        };
        format!(
            "We screened {} with Sunsift {}, using {method}. {training} This gave {} normal, {} \
             anomalous and {} unreadable images.",
            counted(self.frames().len(), "full-disk image"),
            crate::VERSION,
            tally.normal,
            tally.anomalous,
            tally.unreadable,
        )
    }
}
