//! What a reader had to assume, and the user can correct.

use serde::{Deserialize, Serialize};

use crate::Remedy;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doubt {
    pub text: String,
    /// It is of an axis that could as well be another, which the user must see.
    pub is_guess: bool,
    #[serde(skip)]
    pub remedies: Vec<Remedy>,
}

impl Doubt {
    pub(super) fn new(text: impl Into<String>, remedy: Remedy) -> Self {
        Self { text: text.into(), is_guess: false, remedies: vec![remedy] }
    }
}
