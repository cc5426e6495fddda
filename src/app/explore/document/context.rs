//! Keeps another instrument's image up with the place and the time on show.

use std::path::PathBuf;
use std::sync::Arc;

use super::view::{CONTEXT, View};
use crate::app::kit::Derived;
use crate::data::{Pixel, SlitJaw};
use crate::error::AtPath;
use crate::look::{self, MapLook};
use crate::plot::maps::{Levels, Ranges, Sheet};
use crate::plot::{Context, Pick, Scatter, Source};
use crate::rare::Tail;
use crate::{Error, Result};

/// With the tail's address, by which to know that the events have changed.
type Shown = (PathBuf, Pixel, Ranges, Vec<Pick>, MapLook, Option<usize>);

/// A context that can't be had says why in its panel, and is no fault of the run.
#[derive(Default)]
pub struct ContextFeed {
    slit_jaws: Derived<(), Vec<SlitJaw>>,
    opened: Derived<PathBuf, Result<Arc<Context>>>,
    picture: Derived<Shown, Result<(Scatter, Levels)>>,
}

impl ContextFeed {
    /// `visible` is the part of the maps that is on the screen, unless all is.
    pub fn update(&mut self, source: &Source, view: &View, visible: Option<&Ranges>) -> Result<()> {
        let cube = Arc::clone(&source.cube);
        self.slit_jaws.follow((), move |(), _| {
            let mut found = Context::slit_jaws(&cube, None);
            // A saved view names them, and may be opened from any folder.
            for SlitJaw { path, .. } in &mut found {
                *path = dunce::canonicalize(&*path).at(&*path)?;
            }
            Ok(found)
        })?;
        // A job that is no longer wanted must still be collected.
        let wanted = view.shown_context().or(self.opened.asked().filter(|_| self.is_busy()));
        let (Some(path), cube) = (wanted.cloned(), Arc::clone(&source.cube)) else { return Ok(()) };
        self.opened.follow(path, move |path, _| Ok(Context::open(&path, &cube).map(Arc::new)))?;
        let Some((path, opened)) = self.opened.key().cloned().zip(self.opened.get().cloned())
        else {
            return Ok(());
        };
        let middle = Pixel { t: view.plane.t, y: 0, x: source.cube.extent().width / 2 };
        let field = visible.cloned().unwrap_or(Sheet::of(&source.cube).whole());
        let pins =
            view.pins.iter().map(|it| Pick::of_pixel(it.pixel, String::new(), look::pin(it.slot)));
        let tail = source.run.as_ref().map(|run| Arc::<Tail>::as_ptr(&run.tail).addr());
        let key = (
            path,
            view.last_pin().unwrap_or(middle),
            field,
            pins.collect(),
            view.look(CONTEXT),
            tail,
        );
        let source = source.clone();
        self.picture.follow(key, move |(_, at, field, picks, look, _), _| {
            Ok(opened.and_then(|context| context.scatter(&source, (at, &field), &picks, look)))
        })
    }

    /// Those that were taken with an IRIS raster.
    pub fn slit_jaws(&self) -> &[SlitJaw] {
        self.slit_jaws.get().map_or(&[], Vec::as_slice)
    }

    /// `None` until that of this file is ready.
    pub fn picture(&self, path: &PathBuf) -> Option<Result<&(Scatter, Levels), &Error>> {
        self.picture.key().filter(|key| key.0 == *path).and(self.picture.get()).map(Result::as_ref)
    }

    pub fn is_busy(&self) -> bool {
        self.slit_jaws.is_busy() || self.opened.is_busy() || self.picture.is_busy()
    }
}
