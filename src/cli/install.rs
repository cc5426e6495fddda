//! `sunsift completions` and `sunsift add-to-desktop`

use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::{Cli, terminal};
use crate::{Error, files, look};

#[derive(clap::Args)]
pub struct Completions {
    /// For bash: `source <(sunsift completions bash)`
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct Desktop {
    /// The folder that holds `applications` and `icons` [default: $XDG_DATA_HOME, or ~/.local/share]
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    /// Replace an entry or icon that has been edited
    #[arg(long)]
    overwrite: bool,
}

const ENTRY: &str = include_str!("../../assets/sunsift.desktop");

pub fn completions(Completions { shell }: Completions) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "sunsift", &mut script);
    terminal::print(&[String::from_utf8(script)?])
}

pub fn add_to_desktop(Desktop { into, overwrite }: Desktop, program: &Path) -> anyhow::Result<()> {
    let stated = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let usual = || Some(std::env::home_dir()?.join(".local/share"));
    let folder = into.or(stated.filter(|path| path.is_absolute())).or_else(usual);
    let folder = folder.ok_or_else(|| Error::invalid("there is no home folder. Pass --into."))?;
    let entry = desktop_entry(program)?;
    let [entry_path, icon_path] =
        ["applications/sunsift.desktop", "icons/hicolor/scalable/apps/sunsift.svg"]
            .map(|name| folder.join(name));
    let text = |path: &Path| std::fs::read_to_string(path).unwrap_or_default();
    files::check_replaceable(&entry_path, overwrite, "an entry", |path| {
        is_as_written(&text(path))
    })?;
    files::check_replaceable(&icon_path, overwrite, "an icon", |path| {
        text(path) == look::ICON_SVG
    })?;
    let mut lines = Vec::new();
    for (path, text) in [(entry_path, entry.as_str()), (icon_path, look::ICON_SVG)] {
        files::replace_with_bytes(&path, text.as_bytes())?;
        lines.push(format!("Wrote {}", path.display()));
    }
    terminal::print(&lines)
}

/// Whether an entry is Sunsift's own, for the program in whatever place.
fn is_as_written(entry: &str) -> bool {
    let without_program = entry.split_once("Exec=\"").and_then(|(before, rest)| {
        Some(format!("{before}Exec=sunsift{}", rest.rsplit_once('"')?.1))
    });
    without_program.as_deref().unwrap_or(entry) == ENTRY
}

/// It names the program by its path, since a desktop seldom has `~/.cargo/bin` on its own.
fn desktop_entry(program: &Path) -> crate::Result<String> {
    let path = program.to_str().filter(|path| !path.contains(char::is_control));
    let path = path.ok_or_else(|| Error::file(program, "a desktop entry can't hold this path."))?;
    // The format unescapes twice: first the value, and then the quoted argument in it.
    let escaped = path.chars().map(|letter| match letter {
        '\\' => r"\\\\".to_owned(),
        '"' | '`' | '$' => format!(r"\\{letter}"),
        '%' => "%%".to_owned(),
        _ => letter.to_string(),
    });
    Ok(ENTRY.replace("Exec=sunsift", &format!("Exec=\"{}\"", escaped.collect::<String>())))
}
