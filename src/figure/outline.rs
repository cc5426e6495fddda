//! The outline of a set of cells.

use crate::plot::Point;

/// The edges between the cells of a grid that are in a set and those that are not. Cell (0, 0) spans
/// 0 to 1 on both axes.
pub fn outline(
    [width, height]: [usize; 2],
    is_in: impl Fn(usize, usize) -> bool,
) -> Vec<[Point; 2]> {
    let holds = |x: usize, y: usize| x < width && y < height && is_in(x, y);
    let mut edges = Vec::new();
    for (x, y) in (0..=height).flat_map(|y| (0..=width).map(move |x| (x, y))) {
        let (here, corner) = (holds(x, y), [x as f64, y as f64]);
        if here != holds(x.wrapping_sub(1), y) {
            edges.push([corner, [corner[0], corner[1] + 1.0]]);
        }
        if here != holds(x, y.wrapping_sub(1)) {
            edges.push([corner, [corner[0] + 1.0, corner[1]]]);
        }
    }
    edges
}
