//! Round ticks, and ways of writing numbers.

/// The round step of at least `least_step`, and its multiples between the bounds.
pub fn ticks((low, high): (f64, f64), least_step: f64) -> (f64, Vec<f64>) {
    let decade = 10f64.powf(least_step.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|n| n * decade).into_iter().find(|&step| step >= least_step);
    let step = step.unwrap_or(10.0 * decade);
    let multiples = (0..200).map(|index| ((low / step).ceil() + f64::from(index)) * step);
    (step, multiples.take_while(|&value| value <= high).collect())
}

/// A round speed to mark on either side of a line, in a plot that is this many km/s wide.
pub fn marker_km_s(width_km_s: f64) -> f64 {
    ticks((0.0, 0.0), (width_km_s / 12.0).max(10.0)).0
}

pub fn tick_label(value: f64, step: f64) -> String {
    if value != 0.0 && !(1e-4..1e5).contains(&step) {
        return number(value);
    }
    minus(format!("{:.*}", (-step.log10().floor()).clamp(0.0, 4.0) as usize, value + 0.0))
}

/// About four significant digits.
pub fn number(value: f64) -> String {
    minus(match value.abs() {
        size if size.is_nan() => "missing".to_owned(),
        0.0 => "0".to_owned(),
        size if !(1e-3..1e6).contains(&size) => format!("{value:.2e}"),
        size if size.fract() == 0.0 => format!("{value}"),
        size => format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize),
    })
}

/// To a tenth, which is all that matters of a log p. A forest's scores, all below 1, need more.
pub fn log_p(value: f32) -> String {
    if value.abs() < 1e5 { minus(plain_log_p(value)) } else { number(value.into()) }
}

/// The same, as a program would read it.
pub fn plain_log_p(value: f32) -> String {
    let decimals = if value.abs() < 1.0 { 3 } else { 1 };
    format!("{value:.decimals$}")
}

pub fn minus(text: String) -> String {
    text.replace('-', "−")
}

/// `count` with its noun, which takes an s unless there is one.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A message written to follow "error:", made to stand alone. A leading path keeps its case.
pub fn sentence(text: &str) -> String {
    let is_word = text
        .split(' ')
        .next()
        .is_some_and(|word| word.chars().all(|c| c.is_alphabetic() || c == '\''));
    let mut letters = text.trim_end().chars();
    let first =
        letters.next().into_iter().map(|c| if is_word { c.to_ascii_uppercase() } else { c });
    first.chain(letters).collect()
}
