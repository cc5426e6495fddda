//! The card of the selected event or place: its facts, its verdict and its note.

use eframe::egui::{Button, Id, Label, RichText, ScrollArea, TextEdit, Ui};

use super::listing;
use crate::app::explore::document::{OpenRun, Results, Triage, TriageAction, View};
use crate::app::explore::panels::compare;
use crate::app::kit::{Emit, widgets};
use crate::data::Pixel;
use crate::features::Flags;
use crate::rare::{Event, Marked, Quantity, Run, SearchView, Target, Verdict};

/// More marks than this in one event are scrolled through.
const LISTED_HEIGHT: f32 = 84.0;
const ABOUT_CHANCE: &str = "How many events this rare an observation of this size would hold with \
                            nothing in it. Under 0.05 is beyond chance.";
const ABOUT_NO_VELOCITY: &str = "That takes wavelengths in Å, and a line that stands out of the \
                                 noise and is more than one value wide.";

pub fn show(
    ui: &mut Ui,
    open: &OpenRun,
    view: &View,
    target: Target,
    out: &mut impl Emit<TriageAction>,
) {
    let OpenRun { results, triage, .. } = open;
    let (Run { scan, tail, .. }, marks) = (results.shown(), &results.work.marks);
    let marked = match (Triage::event(results, view), target) {
        (Some(event), _) | (_, Target::Event(event)) => {
            facts(ui, open, view, event, out);
            marks.on_event(&scan.map, tail, event)
        }
        (None, Target::Place(pixel)) => {
            ui.strong(format!("Your mark at {}", place(results, pixel)));
            ui.label("It is in no event of this tail.");
            marks.at(pixel)
        }
    };
    if marked.0.len() > 1 {
        mark_list(ui, results, &marked, target, out);
    }
    mark_controls(ui, &triage.target_marks(results, view), out);
}

fn facts(
    ui: &mut Ui,
    open: &OpenRun,
    view: &View,
    index: usize,
    out: &mut impl Emit<TriageAction>,
) {
    let OpenRun { results, triage, checks, .. } = open;
    let run = results.shown();
    let event = &run.tail.events[index];
    ui.horizontal(|ui| {
        ui.strong(format!("Event {}", index + 1));
        ui.weak(
            event.peak.family.map_or("spike".to_owned(), |family| format!("family {}", family + 1)),
        );
        widgets::at_right(ui, |ui| {
            let similar = ui
                .add_enabled(
                    triage.allows(&TriageAction::FindSimilar, results, view),
                    Button::new("Find similar"),
                )
                .on_hover_text("List the pixels most like the pinned one (S)");
            out.when(similar.clicked(), TriageAction::FindSimilar);
        });
    });
    let mut facts = vec![format!("{} px", event.area_px)];
    if run.scan.map.extent.frames > 1 {
        facts.push(widgets::counted(event.frame_count(), "frame"));
    }
    facts.extend(event.peak.utc.map(|utc| utc.strftime("%H:%M:%S").to_string()));
    ui.label(facts.join(" · "));
    measures(ui, run, event);
    if let Some(chance) = event.chance {
        let (standing, chance) = (widgets::sentence(event.standing()), chance_label(chance));
        let views = SearchView::list(&event.views, ", ");
        ui.label(format!("{standing} ({chance} expected)"))
            .on_hover_text(format!("{ABOUT_CHANCE} The views that found it: {views}."));
    }
    if event.flags != Flags::default() {
        let names = Vec::from_iter(event.flags.names()).join(", ").replace('_', " ");
        ui.colored_label(ui.visuals().warn_fg_color, format!("Flags: {names}")).on_hover_text(
            "saturated: some values are lower bounds. gaps: some were filled in. edge, cut off: it may \
             go on where nothing was scored. hit, detector: a fault of the instrument was mended here",
        );
    }
    compare::findings(ui, checks, run, index);
}

fn measures(ui: &mut Ui, run: &Run, event: &Event) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().interact_size.y = 14.0;
        ui.spacing_mut().item_spacing = [9.0, 0.0].into();
        if run.cube.extent().wavelengths > 1 && Quantity::VelocityKmS.of(event).is_none() {
            ui.add(Label::new(RichText::new("No\u{a0}velocity").small().weak()).extend())
                .on_hover_text(ABOUT_NO_VELOCITY);
        }
        for quantity in Quantity::MEASURED {
            let Some(value) = listing::cell(quantity, event) else { continue };
            let name = match quantity {
                Quantity::SecondKmS => "Second",
                Quantity::SpeedKmS => "Speed",
                _ => quantity.title(),
            };
            let unit = quantity.unit(&run.cube).unwrap_or_default().replace("\u{a0}s⁻¹", "/s");
            let text = format!("{name} {value} {unit}").trim_end().replace(' ', "\u{a0}");
            ui.add(Label::new(RichText::new(text).small()).extend())
                .on_hover_text(widgets::about(&quantity));
        }
    });
}

pub fn chance_label(chance: f64) -> String {
    match chance {
        ..1e-3 => "< 0.001".to_owned(),
        ..0.1 => format!("{chance:.3}"),
        ..10.0 => format!("{chance:.1}"),
        _ => format!("{chance:.0}"),
    }
}

fn mark_controls(ui: &mut Ui, own: &Marked, out: &mut impl Emit<TriageAction>) {
    ui.columns_const(|columns: &mut [Ui; 2]| {
        let choices = [
            (Verdict::Interesting, "★ Interesting", "up (I)"),
            (Verdict::Artefact, "✕ Artefact", "down (X)"),
        ];
        for (ui, (choice, label, way)) in columns.iter_mut().zip(choices) {
            let button = Button::new(label).selected(own.verdict() == Some(choice));
            let button = ui.add_sized([ui.available_width(), 22.0], button);
            let button = button.on_hover_text(format!("Mark it, and move similar events {way}"));
            out.when(button.clicked(), TriageAction::Mark(choice));
        }
    });
    let mut note = own.note();
    // It keeps the focus when a list of marks appears above it.
    let field = TextEdit::singleline(&mut note).id(Id::unique("note"));
    let field = ui.add(field.hint_text("Note").desired_width(f32::INFINITY));
    let field = field.accessible_name("Note on the event");
    let field = field.on_hover_text("It goes into events.csv, and into exports of this event");
    out.when(field.changed(), TriageAction::SetNote(note));
}

fn mark_list(
    ui: &mut Ui,
    results: &Results,
    marked: &Marked,
    target: Target,
    out: &mut impl Emit<TriageAction>,
) {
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
            let is_chosen = target == Target::Place(mark.pixel);
            let row =
                Button::selectable(is_chosen, format!("{sign} {at}  {}", mark.note)).truncate();
            let row = ui.add(row).accessible_name(format!("The mark at {at}"));
            let about = if mark.note.is_empty() { "Go to this mark" } else { &mark.note };
            out.when(row.on_hover_text(about).clicked(), TriageAction::ChooseMark(mark.pixel));
        }
    });
}

pub fn place(results: &Results, Pixel { t, y, x }: Pixel) -> String {
    if results.run.scan.map.extent.frames > 1 {
        format!("{x}, {y}, {t}")
    } else {
        format!("{x}, {y}")
    }
}

pub fn sign_of(marked: &Marked) -> Option<&'static str> {
    match marked.verdict()? {
        _ if marked.is_conflict() => Some("★!"),
        Verdict::Interesting => Some("★"),
        Verdict::Artefact => Some("✕"),
    }
}
