//! The shaders against the same mappings on the CPU.

use std::sync::Arc;

use eframe::egui::{Color32, Id, Pos2, Rect, Shape, pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::wgpu::WgpuTestRenderer;
use image::{GrayImage, RgbaImage};
use sunsift::look::{ColourMap, Scale, Stretch};
use sunsift::render::{self, Contour, GreyLevels, MapPicture, OverlayPicture, Raster, Reduction};
use sunsift::screen::{CellGrid, CellMap};

use crate::driver::graphics;

const CORNER: Pos2 = pos2(20.0, 20.0);
const MISSING: Color32 = Color32::from_rgb(1, 99, 2);

fn picture(
    size: [usize; 2],
    values: Vec<f32>,
    points_per_px: [f32; 2],
    reduction: Reduction,
) -> MapPicture {
    let on_screen = vec2(size[0] as f32 * points_per_px[0], size[1] as f32 * points_per_px[1]);
    MapPicture {
        id: Id::unique("map"),
        image_rect: Rect::from_min_size(CORNER, on_screen),
        values: Arc::new(Raster::new(size, values, points_per_px[1] / points_per_px[0], reduction)),
        scale: Scale {
            limits: [-3.0, 40.0],
            stretch: Stretch::Linear,
            colours: ColourMap::Grey,
            reversed: false,
        },
        missing_colour: MISSING,
        contours: [None, None],
        classes: None,
    }
}

/// Renders each picture on a screen with this many pixels to a point.
fn rendered(pictures: &[MapPicture], density: f32) -> Option<Vec<RgbaImage>> {
    drawn(pictures.len(), density, |index, panel| pictures[index].clone().into_shape(panel))
}

fn drawn(
    count: usize,
    density: f32,
    shape: impl Fn(usize, Rect) -> Shape,
) -> Option<Vec<RgbaImage>> {
    let graphics = graphics()?;
    render::install(&graphics);
    let renderer = WgpuTestRenderer::from_render_state(graphics);
    let builder = Harness::builder()
        .with_size([240.0, 200.0])
        .with_pixels_per_point(density)
        .renderer(renderer);
    let paint = |ui: &mut eframe::egui::Ui, shown: &mut usize| {
        ui.painter().add(shape(*shown, ui.max_rect()));
    };
    let mut harness = builder.build_ui_state(paint, 0);
    let render = |index| {
        *harness.state_mut() = index;
        harness.step();
        harness.render().unwrap()
    };
    Some((0..count).map(render).collect())
}

#[test]
fn every_stretch_and_colour_map_matches_the_cpu() {
    let mut values: Vec<_> = (0..7 * 5).map(|index| index as f32 * 1.37 - 5.0).collect();
    values[9] = f32::NAN;
    let mut pictures = Vec::new();
    for ((stretch, _), reversed) in Stretch::ALL.into_iter().zip([false, true, false, true]) {
        for (colours, _) in ColourMap::ALL {
            let plain = picture([7, 5], values.clone(), [6.0, 11.0], Reduction::Mean);
            pictures.push(MapPicture {
                scale: Scale { stretch, colours, reversed, ..plain.scale },
                ..plain
            });
        }
    }
    for density in [1, 2] {
        let Some(images) = rendered(&pictures, density as f32) else { return };
        for (MapPicture { scale, .. }, image) in pictures.iter().zip(images) {
            for (right, down) in
                (0..42 * density).flat_map(|x| (0..55 * density).map(move |y| (x, y)))
            {
                let value =
                    values[((4 - down / (11 * density)) * 7 + right / (6 * density)) as usize];
                let wanted = if value.is_nan() {
                    MISSING
                } else {
                    scale.colour_at(scale.position(value)).into()
                };
                let drawn = image[(20 * density + right, 20 * density + down)].0;
                // The shader has 256 steps of colour.
                let close = drawn.iter().zip(wanted.to_array()).all(|(a, b)| a.abs_diff(b) <= 3);
                assert!(close, "{scale:?} of {value}: {drawn:?}, not {wanted:?}");
            }
        }
    }
}

#[test]
fn a_contour_hugs_its_pixels_and_a_class_tints_them() {
    let only = |place: usize, value: f32| {
        (0..20).map(|i| if i == place { value } else { 0.0 }).collect::<Vec<_>>()
    };
    let raster = |values| Arc::new(Raster::new([5, 4], values, 1.0, Reduction::Minimum));
    let map = MapPicture {
        contours: [
            Some(Contour {
                raster: raster(only(7, -9.0)),
                level: -1.0,
                above: false,
                colour: Color32::RED,
            }),
            Some(Contour {
                raster: raster(only(15, 9.0)),
                level: 1.0,
                above: true,
                colour: Color32::YELLOW,
            }),
        ],
        classes: Some((raster(only(7, 2.0)), vec![Color32::GREEN, Color32::BLUE])),
        ..picture([5, 4], vec![40.0; 20], [10.0, 10.0], Reduction::Mean)
    };
    let Some(images) = rendered(&[map], 1.0) else { return };
    for (x, y) in (20..70).flat_map(|x| (20..60).map(move |y| (x, y))) {
        let within = |margin: u32| {
            (40 - margin..50 + margin).contains(&x) && (40 - margin..50 + margin).contains(&y)
        };
        let wanted = if within(0) {
            Color32::BLUE
        } else if within(1) {
            Color32::RED
        } else if x.max(y) == 30 {
            Color32::YELLOW
        } else {
            Color32::WHITE
        };
        assert_eq!(images[0][(x, y)].0, wanted.to_array(), "at {x}, {y}");
    }
}

#[test]
fn one_rare_pixel_stays_visible_in_a_map_wider_than_any_texture() {
    let places = [0, 4321, 9000 * 5 + 17, 9000 * 8 - 1];
    let with_event = |place: usize| {
        let values = (0..9000 * 8).map(|index| if index == place { -3.0 } else { 40.0 }).collect();
        picture([9000, 8], values, [0.02, 2.0], Reduction::Minimum)
    };
    let Some(images) = rendered(&places.map(with_event), 1.0) else { return };
    for (place, image) in places.into_iter().zip(images) {
        let dark: Vec<_> =
            (20..200).filter(|&x| (20..36).any(|y| image[(x, y)].0 == [0, 0, 0, 255])).collect();
        let wanted = 20.0 + (place % 9000) as f32 * 0.02;
        assert!(
            !dark.is_empty() && dark.iter().all(|&x| (x as f32 - wanted).abs() < 2.0),
            "{place}: {dark:?}"
        );
    }
}

fn overlay(grey: GrayImage, points_per_px: f32, cells: Option<CellMap>) -> OverlayPicture {
    let size_px = [grey.width(), grey.height()];
    let on_screen = vec2(size_px[0] as f32, size_px[1] as f32) * points_per_px;
    OverlayPicture {
        id: Id::unique("frame"),
        image_rect: Rect::from_min_size(CORNER, on_screen),
        grey: Arc::new(GreyLevels::new(grey)),
        size_px: size_px.map(|side| side as usize),
        cells: cells.map(Arc::new),
        threshold: 0.5,
        colour: Color32::RED,
    }
}

#[test]
fn the_cell_overlay_matches_the_cpu() {
    let grey = GrayImage::from_fn(37, 29, |x, y| [(5 * x + 2 * y) as u8].into());
    let cells = CellMap {
        grid: CellGrid { side: 3, origin_px: [-2.0, 3.0], cell_px: [11.0, 7.0] },
        values: vec![0.9, 0.5, 0.1, 0.6, 1.0, f32::NAN, 0.0, 0.3, 0.75],
    };
    let picture = overlay(grey.clone(), 4.0, Some(cells.clone()));
    for density in [1, 2] {
        let shape = |_, panel| picture.clone().into_shape(panel);
        let Some(images) = drawn(1, density as f32, shape) else { return };
        let (zoom, line) = (4 * density, density as f32);
        for (x, y) in (0..37 * zoom).flat_map(|x| (0..29 * zoom).map(move |y| (x, y))) {
            let flagged = |[right, down]: [f32; 2]| {
                let px = [x as f32 + 0.5 + right, y as f32 + 0.5 + down].map(|at| at / zoom as f32);
                cells.grid.cell_at(px).map(|cell| cells.values[cell]).filter(|&score| score > 0.5)
            };
            let around = [[-line, -line], [-line, line], [line, -line], [line, line]].map(flagged);
            let tint = flagged([0.0; 2])
                .map_or(0.0, |score| if around.contains(&None) { 1.0 } else { 0.25 * score });
            let under = Color32::from_gray(grey[(x / zoom, y / zoom)][0]);
            let wanted = under.lerp_to_gamma(Color32::RED, tint).to_array();
            let got = images[0][(20 * density + x, 20 * density + y)].0;
            let close = got.iter().zip(wanted).all(|(a, b)| a.abs_diff(b) <= 1);
            assert!(close, "at {x}, {y}: {got:?}, not {wanted:?}");
        }
    }
}

#[test]
fn a_reduced_frame_is_averaged() {
    let stripes = GrayImage::from_fn(801, 403, |x, _| [if x % 4 == 0 { 200 } else { 0 }].into());
    let picture = overlay(stripes, 0.17, None);
    let Some(images) = drawn(1, 1.0, |_, panel| picture.clone().into_shape(panel)) else { return };
    assert!((21..155).all(|x| images[0][(x, 50)].0[0].abs_diff(50) <= 1));
}
