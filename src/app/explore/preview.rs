//! The map of a scan that is under way.

use std::sync::Arc;

use super::display::Picture;
use crate::Result;
use crate::app::derived::Derived;
use crate::data::Cube;
use crate::rare::Filling;
use crate::render::Reduction;

#[derive(Default)]
pub struct Preview {
    pub filling: Arc<Filling>,
    /// By frame, and by how often that has changed.
    picture: Derived<(usize, usize), Option<Picture>>,
}

impl Preview {
    /// Call it every frame.
    pub fn update(&mut self, cube: &Arc<Cube>, t: usize) -> Result<()> {
        self.filling.look_at(t);
        // A picture that is being painted is finished first, or a large one never would be.
        let in_hand = self.picture.asked().copied().filter(|_| self.picture.is_busy());
        let (cube, filling) = (Arc::clone(cube), Arc::clone(&self.filling));
        self.picture.follow(in_hand.unwrap_or((t, filling.changes())), move |(t, _), _| {
            Ok(filling
                .frame(t)?
                .map(|values| Picture::new(&cube, values, Reduction::Minimum, None)))
        })
    }

    /// `None` until scoring begins.
    pub fn picture(&self) -> Option<&Picture> {
        self.picture.get()?.as_ref()
    }
}
