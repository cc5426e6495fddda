//! Which of a frame's stored values are measurements.

use std::sync::{Arc, LazyLock};

use ndarray::Array2;

use crate::Result;

#[derive(Clone, Copy, Default)]
pub enum Missing {
    /// Only what the format itself marks.
    #[default]
    Marked,
    /// What is this close to 0.
    Zero(f32),
    UpTo(f32),
}

#[derive(Clone, Default)]
pub enum Ceiling {
    #[default]
    None,
    /// Values from this level on. Finding it may take a look at the whole frame.
    From(Arc<dyn Fn() -> Result<f32> + Send + Sync>),
    /// Neighbours at this level, the frame's maximum.
    FlatTop(f32),
}

impl Missing {
    pub fn set_aside(self, values: &mut Array2<f32>) {
        match self {
            Self::Marked => {}
            Self::Zero(near) => values.mapv_inplace(|v| if v.abs() <= near { f32::NAN } else { v }),
            Self::UpTo(top) => values.mapv_inplace(|v| if v <= top { f32::NAN } else { v }),
        }
    }
}

impl Ceiling {
    pub fn at(level: f32) -> Self {
        Self::From(Arc::new(move || Ok(level)))
    }

    /// `find` is called once, when the frame is first read.
    pub fn found_by(find: impl FnOnce() -> Result<f32> + Send + 'static) -> Self {
        let level = LazyLock::new(find);
        Self::From(Arc::new(move || (*level).clone()))
    }

    pub fn level(&self) -> Result<f32> {
        match self {
            Self::None => Ok(f32::INFINITY),
            Self::From(level) => level(),
            Self::FlatTop(level) => Ok(*level),
        }
    }

    /// Makes what is saturated infinite.
    pub fn mark(&self, values: &mut Array2<f32>) -> Result<()> {
        let top = self.level()?;
        match self {
            Self::None => {}
            Self::From(_) => values.mapv_inplace(|v| if v >= top { f32::INFINITY } else { v }),
            Self::FlatTop(_) => {
                for mut row in values.rows_mut() {
                    for x in 1..row.len() {
                        if row[x - 1] >= top && row[x] >= top {
                            (row[x - 1], row[x]) = (f32::INFINITY, f32::INFINITY);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
