//! Round ticks whose labels neither touch nor stick out.

use super::text::{self, DIGIT_HEIGHT, SMALL_PT};
use crate::look::{self, Stretch};
use crate::plot::{Axis, Spacing};

/// How far a label may reach past the end of its axis.
pub const OVERHANG_PT: f64 = 3.5;

pub struct Tick {
    /// Along the axis, from 0 to 1.
    pub share: f64,
    /// Empty where there is no room for it.
    pub label: String,
}

struct Ruler<'a> {
    axis: &'a Axis,
    length: f64,
    is_vertical: bool,
}

pub fn choose(axis: &Axis, length: f64, is_vertical: bool) -> Vec<Tick> {
    let ruler = Ruler { axis, length, is_vertical };
    match axis.spacing {
        _ if !axis.names.is_empty() => ruler.those_that_fit(
            axis.names.iter().enumerate().map(|(i, name)| (i as f64, name.clone())),
        ),
        Spacing::Linear | Spacing::Whole | Spacing::Stretched(Stretch::Linear) => ruler.even(),
        Spacing::Log => {
            ruler.those_that_fit((0..20).map(|n| (10f64.powi(n), power_of_ten(1.0, n))))
        }
        Spacing::Asinh(_) | Spacing::Stretched(_) => ruler.uneven(),
    }
}

/// Such as 10³ or −2×10⁵.
fn power_of_ten(factor: f64, exponent: i32) -> String {
    let raised = |digit: char| {
        digit.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻')
    };
    let exponent: String = exponent.to_string().chars().map(raised).collect();
    look::minus(match factor {
        1.0 => format!("10{exponent}"),
        -1.0 => format!("-10{exponent}"),
        _ => format!("{factor}×10{exponent}"),
    })
}

fn label(value: f64, step: f64) -> String {
    if value == 0.0 || (1e-4..1e5).contains(&step) {
        return look::tick_label(value, if (1e-4..1e5).contains(&step) { step } else { 1.0 });
    }
    let exponent = (value.abs().log10() + 1e-9).floor() as i32;
    power_of_ten((value / 10f64.powi(exponent) * 1e6).round() / 1e6, exponent)
}

impl Ruler<'_> {
    fn bounds(&self) -> (f64, f64) {
        let [from, to] = self.axis.ends;
        (from.min(to), from.max(to))
    }

    fn half_size(&self, label: &str) -> f64 {
        0.5 * if self.is_vertical { DIGIT_HEIGHT * SMALL_PT } else { text::width(label, SMALL_PT) }
    }

    fn tick(&self, value: f64, mut label: String) -> Tick {
        let share = self.axis.share(value);
        if share.min(1.0 - share) * self.length + OVERHANG_PT < self.half_size(&label) {
            label.clear();
        }
        Tick { share, label }
    }

    fn are_apart(&self, a: &Tick, b: &Tick) -> bool {
        let needed = self.half_size(&a.label) + self.half_size(&b.label) + 5.0;
        (a.share - b.share).abs() * self.length >= needed
    }

    /// The widest step that gives three labels or, failing that, the one that gives the most.
    fn even(&self) -> Vec<Tick> {
        let (low, high) = self.bounds();
        let finest = if self.axis.spacing == Spacing::Whole { 1.0 } else { 0.0 };
        let widest = (self.length / 9.0).max(if self.is_vertical { 20.0 } else { 28.0 });
        let labelled = |ticks: &[Tick]| ticks.iter().filter(|tick| !tick.label.is_empty()).count();
        let mut best = Vec::new();
        for spacing in [2.0, 1.4, 1.0, 0.7, 0.5, 0.35].map(|factor| factor * widest) {
            let least_step = ((high - low) * spacing / self.length).max(finest);
            let (step, values) = look::ticks((low, high), least_step);
            let ticks: Vec<_> = values.iter().map(|&at| self.tick(at, label(at, step))).collect();
            let is_clear = ticks.windows(2).all(|pair| self.are_apart(&pair[0], &pair[1]));
            if is_clear && labelled(&ticks) > labelled(&best) {
                best = ticks;
            }
            if labelled(&best) >= 3 && spacing <= widest {
                break;
            }
        }
        if labelled(&best) < 2 { self.two_ends(finest).unwrap_or(best) } else { best }
    }

    /// One label gives no scale. Where even steps leave room for no more, two round values as near
    /// to the ends as they fit.
    fn two_ends(&self, finest: f64) -> Option<Vec<Tick>> {
        let (low, high) = self.bounds();
        [4.0, 10.0, 25.0].into_iter().find_map(|parts| {
            let (step, values) = look::ticks((low, high), ((high - low) / parts).max(finest));
            let ticks = values.into_iter().map(|at| self.tick(at, label(at, step)));
            let mut labelled = ticks.filter(|tick| !tick.label.is_empty());
            let (first, last) = (labelled.next()?, labelled.next_back()?);
            self.are_apart(&first, &last).then(|| vec![first, last])
        })
    }

    /// Zero and the decades first, then what else there is room for.
    fn uneven(&self) -> Vec<Tick> {
        let (low, high) = self.bounds();
        let top = low.abs().max(high.abs()).log10().floor() as i32;
        let round = [1.0, 5.0, 2.0].into_iter().flat_map(|factor| {
            let steps = (top - 12..=top).rev().map(|exponent| 10f64.powi(exponent));
            steps.flat_map(move |step| [-1.0, 1.0].map(|sign| (sign * factor * step, step)))
        });
        let finest = if let Spacing::Asinh(scale) = self.axis.spacing { scale / 2.0 } else { 0.0 };
        let round = round.filter(|(value, _)| value.abs() >= finest);
        let (step, even) = look::ticks((low, high), (high - low) / 5.0);
        let is_narrow = low * high > 0.0 && high - low < 2.0 * low.abs().min(high.abs());
        let even = even.into_iter().filter(|_| is_narrow).map(|value| (value, step));
        let all = [(0.0, 1.0)].into_iter().chain(even).chain(round);
        self.those_that_fit(all.map(|(value, step)| (value, label(value, step))))
    }

    fn those_that_fit(&self, wanted: impl Iterator<Item = (f64, String)>) -> Vec<Tick> {
        let mut ticks: Vec<Tick> = Vec::new();
        for tick in wanted.map(|(value, label)| self.tick(value, label)) {
            let is_shown = (0.0..=1.0).contains(&tick.share) && !tick.label.is_empty();
            if is_shown && ticks.iter().all(|other| self.are_apart(other, &tick)) {
                ticks.push(tick);
            }
        }
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_axis_of_wavelengths_has_two_labels() {
        for (first, width) in (0..40).flat_map(|at| (5..30).map(move |width| (at, width))) {
            let low = 6300.0 + 0.07 * f64::from(first);
            let axis = Axis::new("", [low, low + 0.1 * f64::from(width)]);
            let ticks = choose(&axis, 70.0, false);
            assert!(ticks.iter().filter(|tick| !tick.label.is_empty()).count() >= 2, "{axis:?}");
        }
    }
}
