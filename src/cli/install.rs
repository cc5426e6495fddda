//! `sunsift completions` and `sunsift add-to-desktop`

use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::{Cli, terminal};
use crate::error::AtPath;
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
}

pub fn completions(Completions { shell }: Completions) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "sunsift", &mut script);
    terminal::print(&[String::from_utf8(script)?])
}

pub fn add_to_desktop(Desktop { into }: Desktop) -> anyhow::Result<()> {
    let stated = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let usual = || Some(std::env::home_dir()?.join(".local/share"));
    let folder = into.or(stated.filter(|path| path.is_absolute())).or_else(usual);
    let folder = folder.ok_or_else(|| Error::invalid("there is no home folder. Pass --into."))?;
    let entry = desktop_entry(&std::env::current_exe()?)?;
    let mut lines = Vec::new();
    for (name, text) in [
        ("applications/sunsift.desktop", entry.as_str()),
        ("icons/hicolor/scalable/apps/sunsift.svg", look::ICON_SVG),
    ] {
        let path = folder.join(name);
        std::fs::create_dir_all(files::parent(&path)).at(&path)?;
        files::replace_with_bytes(&path, text.as_bytes())?;
        lines.push(format!("Wrote {}", path.display()));
    }
    terminal::print(&lines)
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
    Ok(include_str!("../../assets/sunsift.desktop")
        .replace("Exec=sunsift", &format!("Exec=\"{}\"", escaped.collect::<String>())))
}
