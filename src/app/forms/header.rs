//! A file's header, to be searched.

use eframe::egui::{Label, RichText, ScrollArea, TextEdit, TextStyle, Ui};

use crate::app::kit::widgets;
use crate::data::formats::fits::{Card, Header};

pub struct HeaderForm {
    lines: Vec<String>,
    search: String,
}

impl HeaderForm {
    pub fn new(header: &Header) -> Self {
        let line = |Card { key, value, comment }: &Card| format!("{key:8}  {value:24}  {comment}");
        Self { lines: header.cards.iter().map(line).collect(), search: String::new() }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Option<()> {
        if self.lines.is_empty() {
            ui.label("This file has no header.");
            return widgets::close_row(ui).then_some(());
        }
        ui.add(
            TextEdit::singleline(&mut self.search).hint_text("Search").desired_width(f32::INFINITY),
        )
        .accessible_name("Search the header")
        .on_hover_text("Show only the cards that hold this text");
        let wanted = self.search.to_lowercase();
        let lines =
            Vec::from_iter(self.lines.iter().filter(|it| it.to_lowercase().contains(&wanted)));
        let height = ui.text_style_height(&TextStyle::Monospace);
        let area =
            ScrollArea::vertical().max_height(380.0).min_scrolled_height(380.0).auto_shrink(false);
        area.show_rows(ui, height, lines.len(), |ui, visible| {
            for &line in &lines[visible] {
                ui.add(Label::new(RichText::new(line).monospace()).truncate().selectable(true));
            }
        });
        widgets::close_row(ui).then_some(())
    }
}
