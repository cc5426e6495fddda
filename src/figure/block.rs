//! How a figure's panels are arranged, named and listed.

use crate::plot::{Legend, Panel};

/// Columns of panels, all as tall as each other, with a legend and a caption below.
#[derive(Default)]
pub struct Block {
    pub columns: Vec<Vec<Panel>>,
    pub caption: String,
}

impl Block {
    pub fn of(columns: Vec<Vec<Panel>>) -> Self {
        Self { columns, ..Self::default() }
    }

    pub fn row(panels: impl IntoIterator<Item = Panel>) -> Self {
        Self::of(panels.into_iter().map(|panel| vec![panel]).collect())
    }

    /// Filled row by row, with at most this many across.
    pub fn grid(panels: Vec<Panel>, most_across: usize) -> Self {
        let across = panels.len().div_ceil(panels.len().div_ceil(most_across).max(1));
        let mut columns: Vec<_> = (0..across).map(|_| Vec::new()).collect();
        for (index, panel) in panels.into_iter().enumerate() {
            columns[index % across].push(panel);
        }
        Self::of(columns)
    }

    pub fn panels(&self) -> impl Iterator<Item = &Panel> {
        self.columns.iter().flatten()
    }
}

/// Leaves an entry only in the last legend that has it.
pub fn list_once(blocks: &mut [Block]) {
    let mut later: Vec<String> = Vec::new();
    for block in blocks.iter_mut().rev() {
        let layers = block.columns.iter_mut().flatten().flat_map(|panel| &mut panel.layers);
        for layer in layers.filter(|layer| layer.legend == Legend::Below) {
            if later.contains(&layer.name) {
                layer.legend = Legend::None;
            } else {
                later.push(layer.name.clone());
            }
        }
    }
}

/// In reading order. A lone panel needs none.
pub fn assign_letters(blocks: &mut [Block]) {
    if blocks.iter().flat_map(Block::panels).count() < 2 {
        return;
    }
    let mut letters = ('a'..='z').chain('A'..='Z');
    for block in blocks {
        // Tall panels at the left come before the stacks beside them.
        let tall = block.columns.iter().take_while(|column| column.len() == 1).count();
        let mut panels: Vec<_> =
            block.columns.iter_mut().flat_map(|column| column.iter_mut().enumerate()).collect();
        panels[tall..].sort_by_key(|(row, _)| *row);
        panels.into_iter().for_each(|(_, panel)| panel.letter = letters.next());
    }
}
