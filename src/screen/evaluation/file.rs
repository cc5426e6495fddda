//! An evaluation in its screening folder: whole as JSON, and as two tables for people.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Estimate, Evaluation, Part, Row, Subset};
use crate::Result;
use crate::files::{self, Versioned};
use crate::screen::labels::table::write_csv;
use crate::screen::store::EVALUATION_FILES as FILES;

const FORMAT: Versioned = Versioned { name: "evaluation", version: 1, advice: "Evaluate again." };

#[derive(Serialize, Deserialize)]
struct Stored<E> {
    sunsift_version: String,
    evaluation: E,
}

impl Evaluation {
    /// The folder's last, if it has one.
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILES[0]);
        let read = FORMAT.read_if_any::<Stored<Self>>(&path)?.map(|stored| stored.evaluation);
        let is_whole =
            |read: &Self| read.trials.iter().all(|t| t.scores.len() == read.frames.len());
        match read.iter().all(is_whole) {
            true => Ok(read),
            false => Err(FORMAT.unusable("a score is missing").in_file(path)),
        }
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        let stored = Stored { sunsift_version: crate::VERSION.to_owned(), evaluation: self };
        files::replace_with_bytes(&folder.join(FILES[0]), FORMAT.text(&stored)?.as_bytes())?;
        let header = [
            "table",
            "subset",
            "method",
            "tp",
            "tn",
            "fp",
            "fn",
            "f1",
            "f1_low",
            "f1_high",
            "balanced_accuracy",
            "balanced_accuracy_low",
            "balanced_accuracy_high",
            "auc",
        ];
        let tables = self.tables();
        let rows =
            tables.iter().flat_map(|table| table.rows.iter().map(|row| fields(&table.subset, row)));
        write_csv(&folder.join(FILES[1]), header, rows)?;
        self.write_frames(&folder.join(FILES[2]))
    }

    /// A row for each method and tested frame.
    fn write_frames(&self, path: &Path) -> Result<()> {
        let header = ["method", "file", "day", "fold", "truth", "kind", "score", "verdict"];
        let class = |is_anomalous| if is_anomalous { "anomalous" } else { "normal" };
        let rows = self.trials.iter().flat_map(|trial| {
            self.frames.iter().zip(&trial.scores).filter_map(move |(frame, &score)| {
                let fold = frame.parts.iter().position(|&part| part == Part::Test)? + 1;
                let fields = [
                    trial.name(),
                    &frame.file,
                    &frame.day,
                    &fold.to_string(),
                    class(frame.is_anomalous),
                    &frame.kind,
                    &format!("{:.6}", score?),
                    class(score? > trial.threshold),
                ];
                Some(fields.map(str::to_owned))
            })
        });
        write_csv(path, header, rows)
    }
}

fn fields(subset: &Subset, row: &Row) -> [String; 14] {
    let (table, subset) = match subset {
        Subset::All => ("all", String::new()),
        // Not as 1:5, which a spreadsheet takes for a time of day.
        Subset::Ratio(normal) => ("ratio", normal.to_string()),
        Subset::Site(site) => ("site", site.clone()),
        Subset::Kind(kind) => ("kind", kind.clone()),
    };
    let numbers = |estimate: Option<Estimate>| {
        estimate.map_or([None; 3], |e| [e.value, e.interval[0], e.interval[1]].map(Some))
    };
    let measures =
        numbers(row.f1).into_iter().chain(numbers(row.balanced_accuracy)).chain([row.auc]);
    let mut fields = [table.to_owned(), subset, row.name.to_owned()]
        .into_iter()
        .chain(row.confusion.counts().map(|count| count.to_string()))
        .chain(measures.map(|value| value.map(|value| format!("{value:.4}")).unwrap_or_default()));
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}
