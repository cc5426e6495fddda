//! Everything that the user can ask for, and the one table behind menus, keys and the help sheet.

use eframe::egui::{Context, Event, Key, KeyboardShortcut, ThemePreference};

use super::kit::keys::{Entry, ctrl, key, listed};
use super::kit::wraps;
use super::opening::Opening;
use super::{Page, explore, gallery, review};

pub type Commands = Vec<Command>;

#[derive(Clone)]
pub enum Command {
    PickFiles,
    PickFolder,
    AskForPath,
    /// Of these paths, or of a folder that is asked for too.
    AskForSurvey(Vec<std::path::PathBuf>),
    Open(Opening),
    CancelOpening,
    Close,
    Quit,
    /// The same, after the user agreed to lose unsaved work.
    Discarding(Box<Command>),
    /// The same, after the user agreed to stop a scan.
    Stopping(Box<Command>),
    Help,
    Dismiss,
    /// `None` takes the last notice away.
    Tell(Option<String>),
    Theme(ThemePreference),
    Explore(explore::Action),
    Gallery(gallery::Action),
    Review(review::Action),
}

wraps!(Command: Open(Opening), Explore(explore::Action), Gallery(gallery::Action), Review(review::Action));

/// Each with its tooltip.
pub const MENUS: [(&str, &str); 7] = [
    ("File", "Open, save and export"),
    ("Scan", "Find rare events"),
    ("Event", "Work through the events"),
    ("Label", "Label the selected frames"),
    ("Model", "Choose and fit what judges the frames"),
    ("View", "What is shown, and how"),
    ("Help", "The keys and the pointer"),
];

pub fn written(context: &Context, keys: KeyboardShortcut) -> String {
    let (key, text) = (keys.logical_key, context.format_shortcut(&keys));
    // Arrows keep their names, since not every font has them.
    if key.symbol_or_name().is_ascii() {
        text.replace(key.name(), key.symbol_or_name())
    } else {
        text
    }
}

/// Holds only what applies to the page that is open.
#[rustfmt::skip]
pub fn table(page: &Page) -> Vec<Entry<Command>> {
    let own = match page {
        Page::Start { .. } => Vec::new(),
        Page::Explore(_) => explore::keys::entries().into_iter().map(Entry::wrapped).collect(),
        Page::Gallery(_) => gallery::keys::entries().into_iter().map(Entry::wrapped).collect(),
        Page::Review(_) => review::keys::entries().into_iter().map(Entry::wrapped).collect(),
    };
    let first = [
        listed("File", "Open files…", ctrl(Key::O), Command::PickFiles, "A cube, or the files of one observation"),
        listed("File", "Open a folder…", None, Command::PickFolder, "An observation, full-disk images, or your saved work"),
        listed("File", "Open a typed path…", ctrl(Key::L), Command::AskForPath, "For a display that shows no file dialog"),
        listed("File", "Survey an archive…", None, Command::AskForSurvey(Vec::new()), "Scan every observation under a folder, and list their events together"),
    ];
    let last = [
        listed("File", "Close", ctrl(Key::W), Command::Close, "Go to the start page, or back to the survey. It asks first if work is not saved."),
        listed("File", "Quit", ctrl(Key::Q), Command::Quit, "It asks first if work is not saved"),
        listed("View", "Dark theme", None, Command::Theme(ThemePreference::Dark), "Whatever the system's setting"),
        listed("View", "Light theme", None, Command::Theme(ThemePreference::Light), "Whatever the system's setting"),
        listed("View", "The system's theme", None, Command::Theme(ThemePreference::System), "Dark or light, as the desktop is"),
        listed("Help", "Keys and pointer…", key(Key::Questionmark), Command::Help, "All that they do in this view"),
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
pub fn pressed(context: &Context, page: &Page) -> Vec<Press> {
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
        let entry = (table(page).into_iter().filter(|entry| entry.shortcut.is_some_and(fits)))
            .max_by_key(|entry| entry.shortcut.map(|keys| keys.modifiers.shift))?;
        presses.push(Press { command: entry.action, is_repeat: repeat });
        Some(())
    };
    context.input_mut(|input| input.events.retain(|event| take(event).is_none()));
    presses
}
