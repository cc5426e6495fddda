//! The screening's name and counts, and what is done with the whole folder.

use eframe::egui::{Button, Label, RichText, Ui};

use crate::app::kit::{Emit, theme, widgets};
use crate::app::review::document::{Ask, BrowseAction, Ledger, Query, Step};
use crate::screen::{Filter, LabelFilter, Screening, Tally, Verdict};

pub const ABOUT_ABSENT: &str = "Absent frames' files were gone at the last screening. They keep their \
    labels, and are learnt from, but are on neither list.";

pub fn folder<Out>(ui: &mut Ui, ledger: &Ledger, tally: &Tally, query: &Query, out: &mut Out)
where
    Out: Emit<Step> + Emit<BrowseAction> + Emit<Ask>,
{
    let screening = ledger.screening();
    let root = screening.root();
    widgets::file_title(ui, root).on_hover_text(format!(
        "Images: {}\nKept in: {}",
        root.display(),
        screening.folder().display()
    ));
    counts(ui, screening, tally);
    if tally.conflicting > 0 {
        let name = format!("Labels conflict on {}", widgets::counted(tally.conflicting, "frame"));
        let button = ui.button(RichText::new(name).color(ui.visuals().warn_fg_color));
        let help = "List the copies of one picture that were labelled differently. Label any of \
                    them to settle it.";
        let filter = Filter { label: LabelFilter::Conflicting, ..Filter::default() };
        out.when(button.on_hover_text(help).clicked(), query.toggle(query.with(filter)));
    }
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let again = ui.add_enabled(ledger.progress().is_none(), Button::new("Read new files"));
        let again = again.on_hover_text("Screen the images that have come or changed (F5)");
        out.when(again.clicked(), Step::ScreenAgain);
        let help = "Export the listed frames that are normal, or the best of each hour";
        out.when(widgets::button(ui, "Good frames…", help), Ask::Select);
    });
}

fn counts(ui: &mut Ui, screening: &Screening, tally: &Tally) {
    let frames = widgets::counted(screening.frames().len(), "frame");
    if tally.absent == 0 {
        ui.weak(format!("{frames}, {} labelled", tally.labelled));
    } else {
        ui.weak(format!("{frames}, {} labelled, {} absent", tally.labelled, tally.absent))
            .on_hover_text(ABOUT_ABSENT);
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().interact_size.y = 16.0;
        for (verdict, count) in [
            (Verdict::Normal, tally.normal),
            (Verdict::Anomalous, tally.anomalous),
            (Verdict::Unreadable, tally.unreadable),
        ] {
            if count > 0 || verdict != Verdict::Unreadable {
                let text = RichText::new(format!("{count} {}", verdict.name()));
                ui.add(Label::new(text.color(theme::verdict(ui.visuals(), verdict))).extend());
            }
        }
    });
}
