// The spline flow's log p: `mixing` and `coupling` by turns, and `finish` at the end.
//
// A thread has one sample. All threads of a workgroup read the same weight at the same time, and
// neighbouring samples lie side by side, so that their reads are joined. Nothing that a thread holds
// grows with the number of features. `src/density/gpu/weights.rs` lays out the weights.

struct Layer {
    weights_at: u32,
    // Groups of four features in a sample. The first half steers a coupling; the second is changed.
    groups: u32,
    splines: u32,
}

@group(0) @binding(0) var<uniform> layer: Layer;
@group(0) @binding(1) var<storage, read> weights: array<vec4f>;
// Both are indexed by group × samples + sample.
@group(0) @binding(2) var<storage, read> unmixed: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> state: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> log_p: array<f32>;

const BOUND = 5.0;
const MIN_SIZE = 0.01;
const SHARED_SIZE = 2.0 * BOUND - 8.0 * MIN_SIZE;
const MIN_SLOPE = 0.001;
// Its softplus, plus MIN_SLOPE, is 1.
const RAW_ONE = 0.5397424;
// The vectors that give four outputs from the hidden units: a bias and eight blocks.
const FOUR_OUTPUTS = 33u;

// The 32 hidden units, and a number for each of a spline's 8 bins.
alias Hidden = array<vec4f, 8>;
alias Bins = mat2x4f;

fn block(at: u32) -> mat4x4f {
    return mat4x4f(weights[at], weights[at + 1u], weights[at + 2u], weights[at + 3u]);
}

// A thread makes 16 outputs, so that each input that it reads is used 16 times.
@compute @workgroup_size(64)
fn mixing(@builtin(global_invocation_id) id: vec3u) {
    let samples = arrayLength(&log_p);
    if id.x >= samples {
        return;
    }
    var at = layer.weights_at + id.y * (4u + 16u * layer.groups);
    var sums = block(at);
    at += 4u;
    for (var group = 0u; group < layer.groups; group++) {
        let x = unmixed[group * samples + id.x];
        sums += mat4x4f(block(at) * x, block(at + 4u) * x, block(at + 8u) * x, block(at + 12u) * x);
        at += 16u;
    }
    for (var group = 0u; group < 4u; group++) {
        state[(4u * id.y + group) * samples + id.x] = sums[group];
    }
}

fn four_outputs(at: u32, h: Hidden) -> vec4f {
    return weights[at]
        + block(at + 1u) * h[0] + block(at + 5u) * h[1] + block(at + 9u) * h[2]
        + block(at + 13u) * h[3] + block(at + 17u) * h[4] + block(at + 21u) * h[5]
        + block(at + 25u) * h[6] + block(at + 29u) * h[7];
}

fn eight_outputs(at: u32, h: Hidden) -> Bins {
    return Bins(four_outputs(at, h), four_outputs(at + FOUR_OUTPUTS, h));
}

fn elu(x: vec4f) -> vec4f {
    return max(x, vec4f(0.0)) + (exp(min(x, vec4f(0.0))) - 1.0);
}

fn sum(terms: Bins, factors: Bins) -> f32 {
    return dot(terms[0], factors[0]) + dot(terms[1], factors[1]);
}

fn sizes(raw: Bins) -> Bins {
    let pairs = max(raw[0], raw[1]);
    let largest = max(max(pairs.x, pairs.y), max(pairs.z, pairs.w));
    let shares = Bins(exp(raw[0] - largest), exp(raw[1] - largest));
    let scale = SHARED_SIZE / dot(shares[0] + shares[1], vec4f(1.0));
    return Bins(shares[0] * scale + MIN_SIZE, shares[1] * scale + MIN_SIZE);
}

// The changed value, and the logarithm of the slope there. The formulas are those of `knots.rs`.
fn spline(at: u32, h: Hidden, x: f32) -> vec2f {
    let widths = sizes(eight_outputs(at, h));
    let heights = sizes(eight_outputs(at + 2u * FOUR_OUTPUTS, h));
    let raw_slopes = eight_outputs(at + 4u * FOUR_OUTPUTS, h);

    // Masks pick the bin, where an index would put the arrays in slow memory.
    let running = mat4x4f(1.0, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    let early_ends = running * widths[0] - BOUND;
    let late_ends = running * widths[1] + early_ends.w;
    let passed = Bins(step(early_ends, vec4f(x)), vec4f(step(late_ends, vec4f(x)).xyz, 0.0));
    let own = Bins(vec4f(1.0, passed[0].xyz), vec4f(passed[0].w, passed[1].xyz)) - passed;
    let previous = Bins(vec4f(own[0].yzw, own[1].x), vec4f(own[1].yzw, 0.0));

    let raw = vec2f(sum(raw_slopes, previous) + RAW_ONE * own[0].x, sum(raw_slopes, own));
    let d = max(raw, vec2f(0.0)) + log(1.0 + exp(-abs(raw))) + MIN_SLOPE;
    let width = sum(widths, own);
    let height = sum(heights, own);
    let theta = saturate((x + BOUND - sum(widths, passed)) / width);
    let rest = 1.0 - theta;
    let s = height / width;
    let q = theta * rest;
    let n = s * theta * theta + d.x * q;
    let m = s + (d.x + d.y - 2.0 * s) * q;
    let e = d.y * theta * theta + 2.0 * s * q + d.x * rest * rest;
    let y = sum(heights, passed) - BOUND + height * n / m;
    return select(vec2f(x, 0.0), vec2f(y, log((s / m) * (s / m) * e)), abs(x) <= BOUND);
}

@compute @workgroup_size(64)
fn coupling(@builtin(global_invocation_id) id: vec3u) {
    let samples = arrayLength(&log_p);
    if id.x >= samples {
        return;
    }
    let steering = layer.groups / 2u;
    var at = layer.weights_at;
    var h: Hidden;
    for (var unit = 0u; unit < 8u; unit++) {
        h[unit] = weights[at + unit];
    }
    at += 8u;
    for (var group = 0u; group < steering; group++) {
        let u = state[group * samples + id.x];
        for (var unit = 0u; unit < 8u; unit++) {
            h[unit] += block(at + 4u * unit) * u;
        }
        at += 32u;
    }

    // h ← h + C elu(B elu(h))
    let first = Hidden(elu(h[0]), elu(h[1]), elu(h[2]), elu(h[3]), elu(h[4]), elu(h[5]), elu(h[6]), elu(h[7]));
    var second: Hidden;
    for (var unit = 0u; unit < 8u; unit++) {
        second[unit] = elu(four_outputs(at + unit * FOUR_OUTPUTS, first));
    }
    at += 8u * FOUR_OUTPUTS;
    for (var unit = 0u; unit < 8u; unit++) {
        h[unit] += four_outputs(at + unit * FOUR_OUTPUTS, second);
    }
    at += 8u * FOUR_OUTPUTS;

    var log_slopes = 0.0;
    for (var index = 0u; index < layer.splines; index++) {
        let place = (steering + index / 4u) * samples + id.x;
        let is_own = vec4u(0u, 1u, 2u, 3u) == vec4u(index % 4u);
        let four = state[place];
        let changed = spline(at, h, dot(select(vec4f(0.0), four, is_own), vec4f(1.0)));
        state[place] = select(four, vec4f(changed.x), is_own);
        log_slopes += changed.y;
        at += 6u * FOUR_OUTPUTS;
    }
    log_p[id.x] += log_slopes;
}

// The standard normal, without its constant.
@compute @workgroup_size(64)
fn finish(@builtin(global_invocation_id) id: vec3u) {
    let samples = arrayLength(&log_p);
    if id.x >= samples {
        return;
    }
    var squares = 0.0;
    for (var group = 0u; group < layer.groups; group++) {
        let z = state[group * samples + id.x];
        squares += dot(z, z);
    }
    log_p[id.x] -= 0.5 * squares;
}
