//! Flow matching (Lipman et al. 2022): a velocity that carries a standard normal x₀ to the data x₁.
//!
//! The straight paths (1 − t) x₀ + t x₁ are divided by their spread, and timed by θ = atan(t / (1 − t)).
//! That leaves y = x₀ cos θ + x₁ sin θ, whose velocity is 0 for Gaussian data, so the network has only
//! the rest to learn and the solver needs few steps. With e(θ) a few polynomials and s the SiLU,
//!
//! ```text
//! a₁ = W₁ y + B₁ e      a₂ = W₂ s(a₁) + B₂ e      dy/dθ = W₃ s(a₂) + B₃ e
//! ```
//!
//! and the trace of the Jacobian is exactly s′(a₂)ᵀ M s′(a₁), with M = W₂ ⊙ (W₁ W₃)ᵀ.

mod field;
mod learner;
mod silu;

pub use self::field::Field;
pub(super) use self::learner::FieldLearner;

/// Polynomials of the time that each layer's bias is made of.
const TIME_TERMS: usize = 6;

/// Chebyshev's, over the quarter turn.
fn time_terms(angle: f32) -> [f32; TIME_TERMS] {
    let mut terms = [1.0; TIME_TERMS];
    terms[1] = angle / std::f32::consts::FRAC_PI_4 - 1.0;
    for degree in 2..TIME_TERMS {
        terms[degree] = 2.0 * terms[1] * terms[degree - 1] - terms[degree - 2];
    }
    terms
}
