//! Gives an event or a place its verdict and its note.

use eframe::egui::{Button, Id, RichText, ScrollArea, TextEdit, Ui};

use super::events::{place, sign_of};
use super::results::Results;
use super::{Action, Explore};
use crate::app::command::Commands;
use crate::app::widgets;
use crate::rare::{Change, Marked, Target, Verdict};

/// More marks than this in one event are scrolled through.
const LISTED_HEIGHT: f32 = 84.0;

impl Explore {
    /// What a verdict or a note would go to.
    pub(super) fn mark_target(&self) -> Option<Target> {
        let (results, pin) = (self.results.as_ref()?, self.view.pins.last()?.pixel);
        let (map, tail, event) = (&results.scan.map, results.tail()?, self.selected_event());
        let is_selected = |&mark: &_| match event {
            Some(_) => tail.event_at(map, mark) == event,
            None => map.on_grid(mark) == map.on_grid(pin),
        };
        let marked = self.work.marks.0.iter().map(|mark| mark.pixel).filter(|_| event.is_none());
        let place = self.chosen_mark.into_iter().chain(marked).find(is_selected);
        place.map(Target::Place).or(event.map(Target::Event))
    }

    /// The marks that it would change: none of an event's several, until one is chosen.
    fn target_marks(&self) -> Option<Marked<'_>> {
        let (results, marks) = (self.results.as_ref()?, &self.work.marks);
        match self.mark_target()? {
            Target::Place(pixel) => Some(marks.at(pixel)),
            Target::Event(event) => {
                let marked = marks.on_event(&results.scan.map, results.tail()?, event);
                Some(if marked.0.len() > 1 { Marked::default() } else { marked })
            }
        }
    }

    /// A second time, it takes the verdict off.
    pub(super) fn give_verdict(&mut self, verdict: Verdict) {
        let has_it = |marked: Marked| marked.verdict() == Some(verdict) && !marked.is_conflict();
        let verdict = Some(verdict).filter(|_| !self.target_marks().is_some_and(has_it));
        self.change_mark(Change { verdict: Some(verdict), note: None });
        self.has_just_marked = true;
    }

    pub(super) fn change_mark(&mut self, change: Change) {
        let Some((mut run, target)) = self.run().zip(self.mark_target()) else { return };
        // It fails only if each pixel of the event has a mark, and the card then asks to choose one.
        if let Ok(pixel) = run.mark(target, change) {
            (self.work.marks, self.chosen_mark) = (run.marks, Some(pixel));
        }
    }

    /// `marked` are all the marks of the selected event or place.
    pub(super) fn mark_controls(
        &self,
        ui: &mut Ui,
        results: &Results,
        marked: &Marked,
        commands: &mut Commands,
    ) {
        if marked.0.len() > 1 {
            self.mark_list(ui, results, marked, commands);
        }
        let own = self.target_marks().unwrap_or_default();
        ui.columns_const(|columns: &mut [Ui; 2]| {
            let choices = [
                (Verdict::Interesting, "★ Interesting", "up (I)"),
                (Verdict::Artefact, "✕ Artefact", "down (X)"),
            ];
            for (ui, (choice, label, way)) in columns.iter_mut().zip(choices) {
                let button = Button::new(label).selected(own.verdict() == Some(choice));
                let button = ui.add_sized([ui.available_width(), 22.0], button);
                let button =
                    button.on_hover_text(format!("Mark it, and move similar events {way}"));
                commands.extend(button.clicked().then_some(Action::Mark(choice).into()));
            }
        });
        let mut note = own.note();
        // It keeps the focus when a list of marks appears above it.
        let field = TextEdit::singleline(&mut note).id(Id::unique("note"));
        let field = ui.add(field.hint_text("Note").desired_width(f32::INFINITY));
        let field = field.accessible_name("Note on the event");
        if field.on_hover_text("It goes into events.csv, and into exports of this event").changed()
        {
            commands.push(Action::SetNote(note).into());
        }
    }

    fn mark_list(&self, ui: &mut Ui, results: &Results, marked: &Marked, commands: &mut Commands) {
        let count = widgets::counted(marked.0.len(), "mark");
        ui.label(match marked.is_conflict() {
            true => RichText::new(format!("{count} conflict. Click one to edit:"))
                .color(ui.visuals().warn_fg_color),
            false => RichText::new(format!("{count}. Click one to edit:")),
        });
        ScrollArea::vertical().id_salt("marks").max_height(LISTED_HEIGHT).show(ui, |ui| {
            for mark in &marked.0 {
                let (at, sign) =
                    (place(results, mark.pixel), sign_of(&Marked(vec![mark])).unwrap_or("✎"));
                let is_chosen = self.mark_target() == Some(Target::Place(mark.pixel));
                let row =
                    Button::selectable(is_chosen, format!("{sign} {at}  {}", mark.note)).truncate();
                let row = ui.add(row).accessible_name(format!("The mark at {at}"));
                let about = if mark.note.is_empty() { "Go to this mark" } else { &mark.note };
                commands.extend(
                    row.on_hover_text(about)
                        .clicked()
                        .then_some(Action::ChooseMark(mark.pixel).into()),
                );
            }
        });
    }
}
