//! The shape of the code: a module uses only those on lower rows, its folders are small and form no
//! circle, and only `cli` speaks of options.
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

const ROWS: [&[&str]; 9] = [
    &["error", "rank"],
    &["files"],
    &["job", "look", "simd"],
    &["data"],
    &["features", "density", "physics", "demo"],
    &["rare", "screen"],
    &["plot"],
    &["render", "figure"],
    &["app", "cli"],
];

const MOST_FILES: usize = 15;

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

/// A path from the crate's root.
type Name<'a> = Vec<&'a str>;

/// The paths in `a::{b, c::D as E}`, each with the name that it brings in.
fn spelled_out<'a>(text: &mut &'a str, mut path: Name<'a>) -> Vec<(Name<'a>, &'a str)> {
    let word = |text: &mut &'a str| {
        let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        let (word, rest) = text.split_at(end);
        *text = rest;
        word
    };
    let skip = |text: &mut &'a str, mark: &str| {
        text.trim_start().strip_prefix(mark).map(|rest| *text = rest.trim_start()).is_some()
    };
    if skip(text, "{") {
        let mut paths = spelled_out(text, path.clone());
        while skip(text, ",") && !text.starts_with('}') {
            paths.extend(spelled_out(text, path.clone()));
        }
        skip(text, "}");
        return paths;
    }
    path.push(word(text));
    if skip(text, "::") {
        return spelled_out(text, path);
    }
    let own = path.iter().rfind(|&&part| part != "self").copied().unwrap_or_default();
    vec![(path, if skip(text, "as ") { word(text) } else { own })]
}

/// The paths that each module names outside its comments and unit tests, each with the name that
/// it is imported as, if any.
struct Modules<'a>(BTreeMap<Name<'a>, Vec<(Name<'a>, Option<&'a str>)>>);

impl<'a> Modules<'a> {
    /// `files` are paths from `src`, with their text.
    fn of(files: &'a [(String, String)]) -> Self {
        let module = |(file, text): &'a (String, String)| {
            let name = file
                .trim_end_matches(".rs")
                .split('/')
                .filter(|part| !["mod", "lib"].contains(part));
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let mut paths = Vec::new();
            for mark in ["use ", "crate::", "super::"] {
                for (at, _) in code.match_indices(mark) {
                    let line = code[..at].rsplit('\n').next().unwrap();
                    let is_import = mark == "use ";
                    if line.contains("//") || line.contains("use ") || line.ends_with("::") {
                        continue;
                    }
                    let start = if is_import { at + mark.len() } else { at };
                    let found = spelled_out(&mut &code[start..], Vec::new()).into_iter();
                    paths.extend(found.map(|(path, name)| (path, is_import.then_some(name))));
                }
            }
            (name.collect(), paths)
        };
        Self(files.iter().map(module).collect())
    }

    /// The module that defines what `path` means in the module `at`.
    fn resolve(&self, mut at: Name<'a>, path: &[&'a str]) -> Name<'a> {
        for (place, &part) in path.iter().enumerate() {
            let child = [&at[..], &[part]].concat();
            match part {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                // A `*` is read as no word.
                "self" | "" => {}
                _ if self.0.contains_key(&child) => at = child,
                _ => {
                    let mut imports = self.0.get(&at).into_iter().flatten();
                    let import =
                        imports.find(|(whole, name)| *name == Some(part) && whole[0] != part);
                    let Some((whole, _)) = import else { break };
                    return self.resolve(at, &[whole, &path[place + 1..]].concat());
                }
            }
        }
        at
    }

    /// Each folder that uses a neighbour which, by way of any others, uses it in turn.
    fn circles(&self) -> Vec<String> {
        let mut uses: BTreeMap<Name, BTreeSet<Name>> = BTreeMap::new();
        for (user, paths) in &self.0 {
            for used in paths.iter().map(|(path, _)| self.resolve(user.clone(), path)) {
                // Where one holds the other, they never part.
                if let Some(fork) = user.iter().zip(&used).position(|(one, other)| one != other) {
                    uses.entry(user[..=fork].to_vec()).or_default().insert(used[..=fork].to_vec());
                }
            }
        }
        let is_folder =
            |name: &&Name| self.0.keys().any(|inner| inner.starts_with(name) && inner != *name);
        let circle = |folder: &Name<'a>| {
            let (mut ways, mut met) = (VecDeque::from([vec![folder]]), BTreeSet::new());
            while let Some(way) = ways.pop_front() {
                for next in uses.get(way[way.len() - 1]).into_iter().flatten() {
                    let longer = [&way[..], &[next]].concat();
                    if next == folder {
                        return Some(
                            Vec::from_iter(longer.iter().map(|name| name.join("/"))).join(" → "),
                        );
                    }
                    ways.extend(met.insert(next).then_some(longer));
                }
            }
            None
        };
        uses.keys().filter(is_folder).filter_map(circle).collect()
    }
}

#[test]
fn the_folders_of_a_module_form_no_circle() {
    let with_hall = |hall: &str| {
        let files = [
            ("m/mod.rs", "pub use self::room::{Chair as Seat, inner};\npub trait Own {}"),
            ("m/room/mod.rs", "pub struct Chair;"),
            ("m/room/inner.rs", "use crate::m::{\n    Own,\n    hall::Door,\n};"),
            ("m/porch.rs", "use super::hall;"),
            ("m/hall.rs", hall),
        ];
        Modules::of(&files.map(|(file, text)| (file.to_owned(), text.to_owned()))).circles()
    };
    assert!(with_hall("use super::{Own, porch}; // not super::Seat").is_empty());
    for hall in ["use super::Seat;", "use crate::m::inner::Lamp;", "fn f() { super::room::g() }"] {
        assert_eq!(with_hall(hall), ["m/room → m/hall → m/room"], "{hall}");
    }

    let slashed = |path: PathBuf| path.to_str().unwrap().replace('\\', "/");
    let mut files = vec![("lib.rs".to_owned(), include_str!("../src/lib.rs").to_owned())];
    files.extend(sources().map(|source| (slashed(source.path), source.text)));
    let circles = Modules::of(&files).circles();
    assert!(circles.is_empty(), "{circles:#?}");
}

fn crowded(files: impl Iterator<Item = PathBuf>) -> BTreeMap<PathBuf, usize> {
    let mut counts = BTreeMap::new();
    files.for_each(|file| *counts.entry(file.parent().unwrap().to_owned()).or_default() += 1);
    counts.retain(|_, count| *count > MOST_FILES);
    counts
}

#[test]
fn no_folder_has_more_than_15_files() {
    let made_up = |count| crowded((0..count).map(|file| format!("room/{file}.rs").into()));
    assert!(made_up(15).is_empty() && made_up(16).len() == 1);
    assert_eq!(crowded(sources().map(|source| source.path)), BTreeMap::new());
}
