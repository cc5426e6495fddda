//! What a pixel is compared with: the quiet Sun, the usual sample, and the pixels most like it.

mod likeness;
mod quiet_sun;
pub(super) mod subsample;
mod typical;

pub use self::likeness::{Explanation, Ordinary, most_like};
pub use self::quiet_sun::{QuietArea, QuietSun, Reference};
pub use self::typical::Typical;
