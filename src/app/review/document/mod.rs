//! What the Review view's panels share, and the jobs that keep up with it.

mod action;
mod browser;
mod exports;
mod follower;
mod images;
mod ledger;
mod timeline;

use std::path::Path;

use eframe::egui::Context;

pub use self::action::{Ask, BrowseAction, Choice, Export, ModelAction, Move, News, Step};
pub use self::browser::{Browser, Query};
use self::follower::Follower;
pub use self::images::{Images, size_px};
pub use self::ledger::{Import, Ledger};
pub use self::timeline::{Dot, Timeline};
use crate::Result;
use crate::app::kit::{Derived, Emit};
use crate::screen::evaluation::{Evaluation, Settings, Table};
use crate::screen::{Frame, Screening, Tally};

pub struct Document {
    pub ledger: Ledger,
    pub browser: Browser,
    pub images: Images,
    pub evaluation: Derived<u64, Result<Option<Evaluated>>>,
    tally: Derived<u64, Tally>,
    follower: Follower,
    has_asked_for_folder: bool,
}

/// What is shown of the last evaluation.
pub struct Evaluated {
    pub settings: Settings,
    pub label_digest: u64,
    /// Never empty.
    pub tables: Vec<Table>,
    /// Its description, and then its caveats.
    pub notes: Vec<String>,
}

impl Evaluated {
    fn load(folder: &Path) -> Result<Option<Self>> {
        Ok(Evaluation::load(folder)?.map(|evaluation| Self {
            tables: evaluation.tables(),
            notes: [evaluation.description()].into_iter().chain(evaluation.caveats()).collect(),
            label_digest: evaluation.label_digest,
            settings: evaluation.settings,
        }))
    }
}

impl Document {
    pub fn new(screening: Screening) -> Self {
        let (browser, images, evaluation, tally, follower, has_asked_for_folder) =
            Default::default();
        Self {
            ledger: Ledger::new(screening),
            browser,
            images,
            evaluation,
            tally,
            follower,
            has_asked_for_folder,
        }
    }

    /// Call it every frame.
    pub fn update(
        &mut self,
        context: &Context,
        out: &mut (impl Emit<Ask> + Emit<News>),
    ) -> Result<()> {
        let outcome = self.keep_up(context, out);
        let preview = self.browser.current.and_then(|id| self.images.previews.get(id));
        let cannot_read = !self.has_asked_for_folder && preview.is_some_and(Result::is_err);
        if (outcome.is_err() || cannot_read)
            && !Screening::is_folder(self.ledger.screening().folder())
        {
            self.has_asked_for_folder = true;
            out.emit(Ask::Folder);
            return Ok(());
        }
        outcome
    }

    fn keep_up(
        &mut self,
        context: &Context,
        out: &mut (impl Emit<Ask> + Emit<News>),
    ) -> Result<()> {
        let Self { ledger, browser, images, .. } = self;
        ledger.update(browser, images, out)?;
        if let Some(newer) = self.follower.newer(context, ledger) {
            ledger.take(Step::Follow(newer.into()), browser);
        }
        browser.update(ledger.screening(), [ledger.edition, ledger.arrivals])?;
        let (folder, screening) =
            (ledger.screening().folder().to_owned(), ledger.screening().clone());
        self.evaluation.follow(ledger.edition, move |_, _| Ok(Evaluated::load(&folder)))?;
        self.tally.follow(ledger.revision, move |_, _| Ok(screening.tally()))?;
        images.update(context, ledger.screening(), browser, ledger.revision)
    }

    pub fn frame(&self) -> Option<&Frame> {
        self.ledger.screening().frame(self.browser.current?)
    }

    /// All zeros until the frames are counted.
    pub fn tally(&self) -> Tally {
        self.tally.get().copied().unwrap_or_default()
    }

    pub fn evaluated(&self) -> Option<&Evaluated> {
        self.evaluation.get()?.as_ref().ok()?.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.is_loading() || self.ledger.has_unwritten_work()
    }

    /// Whether the user is waiting for something that takes only moments.
    pub fn is_loading(&self) -> bool {
        let counting = self.browser.is_busy() || self.tally.is_busy() || self.evaluation.is_busy();
        counting || self.images.is_busy() || self.ledger.is_writing()
    }
}
