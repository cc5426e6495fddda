//! Every kind of plot, as the window paints it, against the figure that the window exports.

use eframe::egui::{Key, Modifiers, Pos2, Rect, Shape as Painted, vec2};
use egui_kittest::kittest::Queryable;
use ndarray::Array4;
use sunsift::figure::{Figure, FigureSettings, Kind};
use sunsift::job::Progress;
use sunsift::plot::{Geometry, Panel, Shape};
use sunsift::rare::{self, Run};
use sunsift::screen::Screening;

use crate::driver::{Window, graphics};
use crate::support::Desk;

const NEAR_POINTS: f32 = 0.6;

/// Such as `−1.5`, `10³` or `2×10⁵`.
fn value_of(label: &str) -> Option<f64> {
    let raised = |sign| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().position(|digit| digit == sign);
    let exponent: String =
        label.chars().filter_map(raised).map(|digit| digit.to_string()).collect();
    let plain = label.replace(|sign| raised(sign).is_some(), "").replace('−', "-");
    match plain.strip_suffix("10").filter(|_| !exponent.is_empty()) {
        Some(factor) if factor.ends_with('×') => format!("{}e{exponent}", factor.replace('×', "")),
        Some(sign) => format!("{sign}1e{exponent}"),
        None => plain,
    }
    .parse()
    .ok()
}

fn place(frame: Rect, [x, y]: [f64; 2]) -> Pos2 {
    frame.lerp_inside([x as f32, 1.0 - y as f32])
}

impl Window {
    /// Exports a figure of what is on show, and returns the settings that it kept for it.
    fn export_figure(&mut self, desk: &Desk, folder: &str, kind: Kind) -> FigureSettings {
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::E);
        self.settle();
        self.click("Kind");
        self.0.get_all_by_label(&format!("{kind:?}")).last().unwrap().click();
        self.settle();
        std::fs::remove_file(desk.path("shown.svg")).ok();
        self.answer(&desk.path("shown.svg"), "Export");
        self.click("Dismiss");
        FigureSettings::kept(&desk.path(folder), kind).unwrap().unwrap()
    }

    fn figure_of_run(&mut self, desk: &Desk, kind: Kind) -> Figure {
        let (settings, progress) = (self.export_figure(desk, "run", kind), Progress::default());
        let run = Run::open(&desk.path("run"), &progress).unwrap();
        let figure = Figure::of_run(&run, &settings, &progress).unwrap();
        assert!(figure.svg().unwrap() == desk.read("shown.svg"));
        figure
    }

    /// Each line, band, bar and point of the panel is painted at its place in the frame.
    #[track_caller]
    fn paints_layers(&self, frame: Rect, panel: &Panel) {
        let (mut paths, mut corners) = (Vec::new(), Vec::new());
        for shape in self.shapes() {
            match shape {
                Painted::Path(path) => paths.push(path.points),
                Painted::LineSegment { points, .. } => corners.extend(points),
                Painted::Circle(circle) => corners.push(circle.center),
                Painted::Mesh(mesh) => corners.extend(mesh.vertices.iter().map(|it| it.pos)),
                _ => {}
            }
        }
        let has_corner = |at, reach| corners.iter().any(|it| it.distance(place(frame, at)) < reach);
        for layer in &panel.layers {
            let Geometry { areas, lines, dots } = Geometry::of(&layer.shape, [&panel.x, &panel.y]);
            let is_dashed = matches!(layer.shape, Shape::Rule { dashed: true, .. });
            let has_line = |line: &Vec<_>| {
                let is_near = |(&at, it): (_, &Pos2)| it.distance(place(frame, at)) < NEAR_POINTS;
                let is_it =
                    |it: &Vec<_>| it.len() == line.len() && line.iter().zip(it).all(is_near);
                paths.iter().any(is_it) || is_dashed && has_corner(line[0], NEAR_POINTS)
            };
            let mut edges =
                areas.iter().flat_map(|area| &area.0).flat_map(|&[x, a, b]| [[x, a], [x, b]]);
            let is_filled = matches!(layer.shape, Shape::Bars(_));
            assert!(is_filled || lines.iter().all(has_line), "a line of {}", layer.name);
            assert!(edges.all(|at| has_corner(at, NEAR_POINTS)), "an area of {}", layer.name);
            assert!(
                dots.iter().step_by(7).all(|&at| has_corner(at, 2.6)),
                "a point of {}",
                layer.name
            );
        }
    }

    /// The numbers along both axes stand where the panel's axes have them.
    #[track_caller]
    fn paints_axes(&self, frame: Rect, panel: &Panel) {
        let below =
            Rect::from_min_size(frame.left_bottom() + vec2(0.0, 5.0), vec2(frame.width(), 10.0));
        let left = Rect::from_min_size(frame.min - vec2(30.0, 0.0), vec2(25.0, frame.height()));
        for (side, (strip, axis)) in [(below, &panel.x), (left, &panel.y)].into_iter().enumerate() {
            let tick = |shape| {
                let Painted::Text(text) = shape else { return None };
                let centre = text.galley.rect.translate(text.pos.to_vec2()).center();
                Some((
                    value_of(text.galley.text())?,
                    strip.expand(0.5).contains(centre).then_some(centre)?,
                ))
            };
            let ticks: Vec<_> = self.shapes().into_iter().filter_map(tick).collect();
            assert!(ticks.len() >= 2, "{} has {ticks:?}", axis.label);
            for (value, centre) in ticks {
                let wanted = place(frame, [axis.share(value); 2]);
                assert!((wanted[side] - centre[side]).abs() < 1.5, "{value} of {}", axis.label);
            }
        }
    }

    #[track_caller]
    fn paints(&self, name: &str, panel: &Panel) {
        self.paints_layers(self.rect(name), panel);
        self.paints_axes(self.rect(name), panel);
    }

    /// The middle of each cell of the panel's image has the colour of its value.
    fn paints_image(&mut self, name: &str, panel: &Panel) {
        let (frame, picture) = (self.rect(name), self.0.render().unwrap());
        let Shape::Image(grid, scale) = &panel.layers[0].shape else { panic!("{name}") };
        let ([width, height], mut differences) = (grid.size, Vec::new());
        for (index, &value) in grid.values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            let cell = vec2((index % width) as f32 + 0.5, (index / width) as f32 + 0.5);
            let at = frame.lerp_inside(cell / vec2(width as f32, height as f32));
            let (shown, wanted) =
                (picture[(at.x as u32, at.y as u32)].0, scale.colour_at(scale.position(value)).0);
            differences.push((0..3).map(|part| shown[part].abs_diff(wanted[part])).max().unwrap());
        }
        // The cursor, the pin and the outlines cover some.
        let alike = differences.iter().filter(|&&difference| difference <= 4).count();
        assert!(alike * 10 > differences.len() * 8, "{name}: {alike} of {}", differences.len());
        self.paints_axes(frame, panel);
    }

    fn paints_image_of(&mut self, desk: &Desk, name: &str) {
        let figure = self.figure_of_run(desk, Kind::Spectra);
        self.paints_image(name, last_panel(&figure));
    }
}

fn last_panel(figure: &Figure) -> &Panel {
    figure.panels().last().unwrap()
}

/// A simulated line in two windows, in a scene that brightens from frame to frame.
fn desk_with_spectral_series(options: &str) -> Desk {
    let desk = Desk::new();
    let values = Array4::from_shape_fn((12, 10, 24, 30), |(t, step, y, x)| {
        let noise = ((t * 611_953 + step * 7919 + y * 104_729 + x * 1_299_709) as f32).sin();
        let depth = if (t, y / 2, x / 2) == (4, 6, 9) { -60.0 } else { 80.0 + (x as f32).sin() };
        (180.0 - depth * (-(step as f32 - 3.0).powi(2) / 3.0).exp()) * (1.0 + 0.01 * t as f32)
            + 4.0 * noise
    });
    desk.write_npy("cube.npy", values.view().into_dyn());
    let wavelengths = (0..10).map(|step| 6301.3 + 0.05 * f64::from(step + step / 7 * 22));
    desk.write("wavelengths.txt", wavelengths.map(|at| format!("{at:.2}\n")).collect::<String>());
    desk.run(&format!(
        "scan cube.npy --axes t,wav,y,x --wavelengths wavelengths.txt --pixel-size 0.5 \
         --cadence 20 --epochs 2 --members 1 {options}--out run"
    ));
    desk
}

#[test]
fn the_plots_of_pixels_are_those_of_the_figure() {
    let desk = desk_with_spectral_series("--normalise shape ");
    let mut window = Window::on(&desk, "run");
    window.click("Families");
    let cards = window.figure_of_run(&desk, Kind::Families);
    window.paints_layers(window.rect("Mean of family 4"), last_panel(&cards));
    window.click("Family 1");
    window.press(Key::M);
    window.choose("Plot", "Why rare");
    let why_rare = window.figure_of_run(&desk, Kind::Spectra);
    window.paints("Why rare plot", last_panel(&why_rare));

    // The quiet Sun is then another frame's than that of the scan.
    (0..5).for_each(|_| window.press(Key::CloseBracket));
    window.choose("Plot", "Light curve");
    let curves = window.figure_of_run(&desk, Kind::Overview);
    window.paints("Light curve plot", last_panel(&curves));
    window.choose("Plot", "Spectrum");
    let spectra = window.figure_of_run(&desk, Kind::Overview);
    let panel = last_panel(&spectra);
    window.paints("Spectrum plot", panel);
    let line = |name: &str| {
        let layer = panel.layers.iter().rfind(|layer| layer.name.starts_with(name)).unwrap();
        Geometry::of(&layer.shape, [&panel.x, &panel.y]).lines
    };
    assert_eq!(line("Pixel").len(), 2, "the windows are not joined");
    assert!(panel.y.ends[0] > 50.0, "the family is on the scale of the spectra");
}

#[test]
fn the_plots_of_the_whole_map_are_those_of_the_figure() {
    let desk = desk_with_spectral_series("");
    let mut window = Window::on(&desk, "run");
    for (tab, name, kind) in [
        ("Events", "Loss plot", Kind::Loss),
        ("Pixels by log p", "Histogram of log p", Kind::Histogram),
        ("Over time", "log p against time", Kind::Timeline),
        ("Scatter", "Scatter plot", Kind::Scatter),
    ] {
        window.click(tab);
        let figure = window.figure_of_run(&desk, kind);
        window.paints(name, last_panel(&figure));
    }

    window.click("Check against…");
    window.click("Gaussian");
    let (settings, progress) =
        (window.export_figure(&desk, "run", Kind::Compare), Progress::default());
    let other = desk.path("run/checks").read_dir().unwrap().next().unwrap().unwrap().path();
    let [first, other] =
        [desk.path("run"), other].map(|folder| Run::open(&folder, &progress).unwrap());
    let runs = [first.clone(), rare::cut_to_match(&first, &other, &progress).unwrap()];
    let figure = Figure::of_comparison(&runs, &settings, &progress).unwrap();
    window.paints("Ranks in B against ranks in A", last_panel(&figure));
}

#[test]
fn the_images_are_those_of_the_figure() {
    let Some(graphics) = graphics() else { return };
    let desk = desk_with_spectral_series("");
    let mut window = Window::open(&desk, &[desk.path("run")], Some(graphics));
    window.choose("Plot", "λ–time");
    for layer in ["Intensity", "Difference"] {
        window.choose("Map", layer);
        window.press(Key::CloseBracket);
        window.press(Key::CloseBracket);
        let figure = window.figure_of_run(&desk, Kind::Overview);
        for (name, panel) in
            ["Intensity map", "log p map", "λ–time plot"].into_iter().zip(figure.panels())
        {
            window.paints_image(name, panel);
        }
    }
    let figure = window.figure_of_run(&desk, Kind::Map);
    let Shape::Image(grid, _) = &figure.panels().next().unwrap().layers[0].shape else { panic!() };
    let mean = grid.values.iter().sum::<f32>() / grid.values.len() as f32;
    assert!((1.0..2.6).contains(&mean), "the scene brightens by 1.8 a frame, not by {mean}");
}

#[test]
fn what_is_drawn_and_zoomed_by_pointer_is_that_of_the_figure() {
    let Some(graphics) = graphics() else { return };
    let desk = desk_with_spectral_series("");
    let mut window = Window::open(&desk, &[desk.path("run")], Some(graphics));
    let map = window.rect("Intensity map");
    let [from, to] = [[0.2, 0.3], [0.7, 0.6]].map(|at| map.lerp_inside(at));
    window.choose("Options", "Plot a region's mean");
    window.drag(from, to);
    window.wheel(window.rect("Spectrum plot").lerp_inside([0.1, 0.5]), 150.0);
    window.choose("Map", "Velocity");
    let figure = window.figure_of_run(&desk, Kind::Overview);
    let panels = Vec::from_iter(figure.panels());
    window.paints_image("Intensity map", panels[0]);
    assert!(panels[0].layers[0].name.starts_with("Velocity") && panels[2].x.ends[1] < 6302.0);
    assert!(last_panel(&figure).layers.iter().any(|layer| layer.name.starts_with("Mean of")));
    window.click("Remove the region");

    window.choose("Plot", "Spectrogram");
    window.paints_image_of(&desk, "Spectrogram plot");
    window.choose("Plot", "Space–time cut");
    window.drag(from, to);
    window.paints_image_of(&desk, "Space–time cut plot");

    window.click("Scatter");
    for (menu, row) in [("Across", "Velocity"), ("Upwards", "Peak"), ("Across", "Area")] {
        window.choose(menu, row);
        let figure = window.figure_of_run(&desk, Kind::Scatter);
        window.paints("Scatter plot", last_panel(&figure));
    }
}

#[test]
fn a_cell_s_distribution_is_that_of_the_figure() {
    let desk = Desk::new();
    desk.run("demo frames --count 24 --size 256 --out frames");
    desk.run("screen frames --out screened");
    let mut window = Window::on(&desk, "screened");
    window.press(Key::End);
    window.click_at(window.rect("Large view").lerp_inside([0.45, 0.55]));
    let settings = window.export_figure(&desk, "screened", Kind::Ranges);
    let figure = Figure::of_screening(&Screening::open(&desk.path("screened")).unwrap(), &settings);
    window.paints("Distribution of the cell", last_panel(&figure.unwrap()));
}
