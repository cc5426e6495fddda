//! The rows of the table behind the menus, the keys and the help sheet.

use eframe::egui::{Key, KeyboardShortcut, Modifiers};

pub struct Entry<A> {
    /// `None` for what only keys do.
    pub menu: Option<&'static str>,
    pub label: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
    pub action: A,
    /// Its tooltip in the menu.
    pub about: &'static str,
}

impl<A> Entry<A> {
    pub fn wrapped<Outer: From<A>>(self) -> Entry<Outer> {
        let Self { menu, label, shortcut, action, about } = self;
        Entry { menu, label, shortcut, action: action.into(), about }
    }
}

pub fn listed<A>(
    menu: &'static str,
    label: &'static str,
    shortcut: Option<KeyboardShortcut>,
    action: impl Into<A>,
    about: &'static str,
) -> Entry<A> {
    Entry { menu: Some(menu), label, shortcut, action: action.into(), about }
}

pub fn unlisted<A>(
    label: &'static str,
    shortcut: Option<KeyboardShortcut>,
    action: impl Into<A>,
) -> Entry<A> {
    Entry { menu: None, label, shortcut, action: action.into(), about: "" }
}

pub fn key(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::NONE, key))
}

pub fn ctrl(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}
