//! The shape of the code: a module uses only those on lower rows, and only `cli` speaks of options.
#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};

const ROWS: [&[&str]; 8] = [
    &["error", "rank"],
    &["files"],
    &["job", "look", "simd"],
    &["data"],
    &["features", "density", "demo"],
    &["rare", "screen"],
    &["render", "figure"],
    &["app", "cli"],
];

fn row_of(module: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&module))
}

/// The first name of each path from the crate's root, also inside `crate::{…}`.
fn modules_used(source: &str) -> Vec<&str> {
    let paths = source.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths
        .filter_map(|path| path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next())
        .collect()
}

struct Source {
    /// From `src`.
    path: PathBuf,
    module: String,
    text: String,
}

/// Those of the library's modules.
fn sources() -> impl Iterator<Item = Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    walkdir::WalkDir::new(&root).into_iter().filter_map(move |entry| {
        let path = entry.unwrap().path().strip_prefix(&root).unwrap().to_owned();
        let top = path.iter().next()?.to_str().unwrap();
        let module = top.trim_end_matches(".rs").to_owned();
        let is_source = path.extension()? == "rs" && !["lib", "main"].contains(&&*module);
        is_source.then(|| Source {
            text: std::fs::read_to_string(root.join(&path)).unwrap(),
            path,
            module,
        })
    })
}

#[test]
fn only_the_commands_name_options_and_commands() {
    let names_one = |line: &str| {
        let is_option = |rest: &str| rest.starts_with(|next: char| next.is_ascii_lowercase());
        line.contains("`sunsift ") || line.split("--").skip(1).any(is_option)
    };
    assert!(names_one("Give --axes.") && names_one("Run `sunsift scan`") && !names_one("<!-- -->"));
    for Source { path, text, .. } in sources().filter(|source| source.module != "cli") {
        let mut code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        assert_eq!(code.find(|line| names_one(line)), None, "in {}", path.display());
    }
}

#[test]
fn modules_use_only_lower_rows() {
    assert_eq!(
        modules_used("use crate::{Error, app::App}; crate::cli::run()"),
        ["Error", "app", "cli"]
    );
    for Source { path, module, text } in sources() {
        let own = row_of(&module).unwrap_or_else(|| panic!("`{module}` has no row"));
        for used in modules_used(&text) {
            let is_allowed = used == module || row_of(used).is_none_or(|row| row < own);
            assert!(is_allowed, "{} uses `{used}`", path.display());
        }
    }
}

#[test]
fn the_rooms_of_the_rare_events_job_use_only_earlier_ones() {
    let rooms = ["scan", "tail", "analysis", "run", "reports"];
    let place = |room: &str| rooms.iter().position(|&known| known == room);
    for Source { path, text, .. } in sources().filter(|source| source.module == "rare") {
        let Some(own) = path.iter().rev().find_map(|folder| place(folder.to_str()?)) else {
            continue;
        };
        // A name from the job's front page, or from above a room, would hide which room it is in.
        let climbs_out =
            path.ends_with(format!("{}/mod.rs", rooms[own])) && text.contains("use super::");
        assert!(!climbs_out && !text.contains("super::super"), "{}", path.display());
        for used in text.split("crate::rare::").skip(1).filter_map(|rest| rest.split("::").next()) {
            assert!(
                place(used).is_some_and(|room| room <= own),
                "{} uses `{used}`",
                path.display()
            );
        }
    }
}
