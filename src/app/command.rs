//! Everything that the user can ask for, and the one table behind menus, keys and the help sheet.

use std::path::PathBuf;

use eframe::egui::{Context, Event, Key, KeyboardShortcut, Modifiers, ThemePreference};

use super::dialogs::{Purpose, Sheet};
use super::explore::{self, Action};
use super::opening::Source;
use super::{View, review};

pub type Commands = Vec<Command>;

#[derive(Clone)]
pub enum Command {
    Pick(Purpose),
    Open(Source),
    CancelOpening,
    Close,
    Quit,
    /// The same, after the user agreed to lose unsaved work.
    Discarding(Box<Command>),
    /// The same, after the user agreed to stop a scan.
    Stopping(Box<Command>),
    Show(Sheet),
    Dismiss,
    /// Puts a path from the system's dialog into the field of the open one.
    Fill(PathBuf),
    Tell(String),
    DismissNotice,
    CopyMethods,
    Theme(ThemePreference),
    Explore(Action),
    Review(review::Action),
}

impl From<Action> for Command {
    fn from(action: Action) -> Self {
        Self::Explore(action)
    }
}

pub struct Entry {
    /// `None` for what only keys do.
    pub menu: Option<&'static str>,
    pub label: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
    pub command: Command,
    /// Its tooltip in the menu.
    pub about: &'static str,
}

/// Each with its tooltip.
pub const MENUS: [(&str, &str); 6] = [
    ("File", "Open, save and export"),
    ("Scan", "Find events, and work through them"),
    ("Label", "Label the selected frames"),
    ("Model", "Choose and fit what judges the frames"),
    ("View", "What is shown, and how"),
    ("Help", "The keys and the pointer"),
];

impl From<(Option<&'static str>, &'static str, Option<KeyboardShortcut>, Command)> for Entry {
    fn from(row: (Option<&'static str>, &'static str, Option<KeyboardShortcut>, Command)) -> Self {
        Self { menu: row.0, label: row.1, shortcut: row.2, command: row.3, about: "" }
    }
}

/// An entry of a menu.
pub fn listed(
    menu: &'static str,
    label: &'static str,
    shortcut: Option<KeyboardShortcut>,
    command: impl Into<Command>,
    about: &'static str,
) -> Entry {
    Entry { menu: Some(menu), label, shortcut, command: command.into(), about }
}

pub fn key(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::NONE, key))
}

pub fn ctrl(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}

pub fn written(context: &Context, keys: KeyboardShortcut) -> String {
    context.format_shortcut(&keys).replace(Key::Questionmark.name(), "?")
}

/// Holds only what applies to the view that is open.
#[rustfmt::skip]
pub fn table(open: &View) -> Vec<Entry> {
    let own = match open {
        View::Start { .. } => Vec::new(),
        View::Explore(_) => explore::keys::entries(),
        View::Review(_) => review::keys::entries(),
    };
    let first = [
        listed("File", "Open files…", ctrl(Key::O), Command::Pick(Purpose::File), "A cube, or the files of one observation"),
        listed("File", "Open a folder…", None, Command::Pick(Purpose::Folder), "An observation, full-disk images, or your saved work"),
        listed("File", "Open a typed path…", ctrl(Key::L), Command::Show(Sheet::Open), "For a display that shows no file dialog"),
        listed("File", "Open the simulated sunspot", None, Command::Open(Source::Demo), "Spectra with planted events"),
        listed("File", "Open the simulated series", None, Command::Open(Source::DemoSeries), "Two channels with planted brightenings"),
        listed("File", "Open the simulated frames", None, Command::Open(Source::DemoFrames), "Full-disk images with planted faults"),
    ];
    let last = [
        listed("File", "Close", ctrl(Key::W), Command::Close, "Go to the start page. It asks first if work is not saved."),
        listed("File", "Quit", ctrl(Key::Q), Command::Quit, "It asks first if work is not saved"),
        listed("View", "Dark theme", None, Command::Theme(ThemePreference::Dark), "Whatever the system's setting"),
        listed("View", "Light theme", None, Command::Theme(ThemePreference::Light), "Whatever the system's setting"),
        listed("View", "The system's theme", None, Command::Theme(ThemePreference::System), "Dark or light, as the desktop is"),
        listed("Help", "Keys and pointer…", key(Key::Questionmark), Command::Show(Sheet::Help), "All that they do in this view"),
    ];
    first.into_iter().chain(own).chain(last).collect()
}

/// A command's key, as it was pressed.
pub struct Press {
    pub command: Command,
    /// The key is being held down.
    pub is_repeat: bool,
}

/// In the order of the presses. A control that has the focus keeps the keys that it could use.
pub fn pressed(context: &Context, view: &View) -> Vec<Press> {
    let typing = context.egui_wants_keyboard_input();
    let mut presses = Vec::new();
    let mut take = |event: &Event| {
        let &Event::Key { key, modifiers, pressed: true, repeat, .. } = event else { return None };
        if typing && (!modifiers.command || matches!(key, Key::A | Key::Z)) {
            return None;
        }
        let fits = |keys: KeyboardShortcut| {
            keys.logical_key == key && modifiers.matches_logically(keys.modifiers)
        };
        // Some layouts need Shift for a digit, so it counts only where an entry asks for it.
        let entry = (table(view).into_iter().filter(|entry| entry.shortcut.is_some_and(fits)))
            .max_by_key(|entry| entry.shortcut.map(|keys| keys.modifiers.shift))?;
        presses.push(Press { command: entry.command, is_repeat: repeat });
        Some(())
    };
    context.input_mut(|input| input.events.retain(|event| take(event).is_none()));
    presses
}
