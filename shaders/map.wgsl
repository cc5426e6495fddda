// Draws a map of floats: stretched, coloured, tinted by class and contoured.
// Only a fragment shader and plain texture reads are used, so that it runs on OpenGL too.

// One level of a raster's pyramid. Levels lie one after another, row by row, in a texture whose
// width has nothing to do with the image's, so no image is too wide or too tall.
struct Level {
    first: u32,
    width: u32,
    // Image pixels per cell, as powers of two.
    shift: vec2<u32>,
}

struct Contour {
    cells: Level,
    colour: vec4<f32>,
    level: f32,
    // 1 encloses what is above the level, −1 what is below it, and 0 nothing.
    side: f32,
}

struct Settings {
    // Image position = framebuffer position × xy + zw.
    image_from_screen: vec4<f32>,
    size: vec2<f32>,
    limits: vec2<f32>,
    values: Level,
    classes: Level,
    contours: array<Contour, 2>,
    stretch: u32,
    srgb_target: u32,
    contour_px: f32,
    missing_colour: vec4<f32>,
    colours: array<vec4<f32>, 256>,
    // Entry 0 is for pixels without a class.
    palette: array<vec4<f32>, 65>,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var values: texture_2d<f32>;
@group(0) @binding(2) var classes: texture_2d<f32>;
@group(0) @binding(3) var first_contoured: texture_2d<f32>;
@group(0) @binding(4) var second_contoured: texture_2d<f32>;

// It is 0, but the compiler can't know. Given a branch on the settings alone, Mesa 22's software Vulkan
// driver compiles the shader anew for every draw, and never frees it.
var<private> zero: u32;

fn is_inside(point: vec2<f32>) -> bool {
    return all(point >= vec2<f32>(0.0)) && all(point < settings.size);
}

fn value_at(raster: texture_2d<f32>, level: Level, point: vec2<f32>) -> f32 {
    let cell = vec2<u32>(point) >> level.shift;
    let index = level.first + cell.y * level.width + cell.x;
    let columns = textureDimensions(raster).x;
    return textureLoad(raster, vec2<u32>(index % columns, index / columns), 0).x;
}

// The same as `Stretch::apply`.
fn stretched(share: f32) -> f32 {
    switch settings.stretch + zero {
        case 1u: { return log(1.0 + 999.0 * share) / log(1000.0); }
        case 2u: { return sqrt(share); }
        case 3u: { return log(10.0 * share + sqrt(100.0 * share * share + 1.0)) / 2.998223; }
        default: { return share; }
    }
}

fn is_enclosed(raster: texture_2d<f32>, contour: Contour, point: vec2<f32>) -> bool {
    if !is_inside(point) {
        return false;
    }
    let value = value_at(raster, contour.cells, point);
    return !is_missing(value) && contour.side * value > contour.side * contour.level;
}

// The line runs outside the pixels that it encloses, so that it never hides a small event.
fn is_on_contour(raster: texture_2d<f32>, contour: Contour, point: vec2<f32>) -> bool {
    if contour.side == f32(zero) || is_enclosed(raster, contour, point) {
        return false;
    }
    let reach = settings.image_from_screen.xy * settings.contour_px;
    var found = false;
    for (var i = 0; i < 9; i++) {
        let direction = vec2<f32>(f32(i % 3 - 1), f32(i / 3 - 1));
        found = found || is_enclosed(raster, contour, point + direction * reach);
    }
    return found;
}

@fragment
fn paint(@builtin(position) screen: vec4<f32>) -> @location(0) vec4<f32> {
    zero = u32(screen.x < 0.0);
    let point = screen.xy * settings.image_from_screen.xy + settings.image_from_screen.zw;
    if !is_inside(point) {
        discard;
    }
    var colour = settings.missing_colour.rgb;
    let value = value_at(values, settings.values, point);
    if !is_missing(value) {
        let share = saturate((value - settings.limits.x) / (settings.limits.y - settings.limits.x));
        colour = settings.colours[u32(saturate(stretched(share)) * 255.0 + 0.5)].rgb;
    }
    if settings.classes.width > zero {
        let tint = settings.palette[min(u32(value_at(classes, settings.classes, point)), 64u)];
        colour = mix(colour, tint.rgb, tint.a);
    }
    if is_on_contour(first_contoured, settings.contours[0], point) {
        colour = settings.contours[0].colour.rgb;
    }
    if is_on_contour(second_contoured, settings.contours[1], point) {
        colour = settings.contours[1].colour.rgb;
    }
    return for_target(colour, settings.srgb_target);
}
