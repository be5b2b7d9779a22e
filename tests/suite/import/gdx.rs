//! libGDX's `.p`.

use glam::DVec2;
use image::ImageFormat;

use super::{DT, Imported, assert_has, picture};
use crate::{files::png, support::Row};

/// A value, with its shares evenly spaced in time.
pub fn scaled(low: [f64; 2], high: [f64; 2], shares: &[f64]) -> String {
    let count = shares.len();
    let scaling: String = shares.iter().enumerate().map(|(at, share)| format!("scaling{at}: {share}\n")).collect();
    let times: String =
        (0..count).map(|at| format!("timeline{at}: {}\n", at as f64 / (count.max(2) - 1) as f64)).collect();
    format!(
        "lowMin: {}\nlowMax: {}\nhighMin: {}\nhighMax: {}\nrelative: false\nscalingCount: {count}\n{scaling}timelineCount: {count}\n{times}",
        low[0], low[1], high[0], high[1]
    )
}

pub fn steady(value: f64) -> String {
    scaled([0.0; 2], [value; 2], &[1.0])
}

/// From one value to another.
pub fn ramp(from: f64, to: f64) -> String {
    scaled([from; 2], [to; 2], &[0.0, 1.0])
}

/// In the newer layout, with some sections replaced.
pub fn emitter(name: &str, changes: &[(&str, &str)]) -> String {
    let off = || "active: false\n".to_owned();
    let sections = [
        ("Delay", off()),
        ("Duration", "lowMin: 3000.0\nlowMax: 3000.0\n".into()),
        ("Count", "min: 0\nmax: 200\n".into()),
        ("Emission", steady(20.0)),
        ("Life", steady(2000.0)),
        ("Life Offset", off()),
        ("X Offset", off()),
        ("Y Offset", off()),
        ("Spawn Shape", "shape: point\n".into()),
        ("Spawn Width", steady(80.0)),
        ("Spawn Height", steady(20.0)),
        ("X Scale", ramp(10.0, 30.0)),
        ("Y Scale", off()),
        ("Velocity", format!("active: true\n{}", steady(100.0))),
        ("Angle", format!("active: true\n{}", steady(30.0))),
        ("Rotation", off()),
        ("Wind", off()),
        ("Gravity", off()),
        ("Tint", "colorsCount: 6\ncolors0: 1\ncolors1: 0\ncolors2: 0\ncolors3: 0\ncolors4: 0\ncolors5: 1\ntimelineCount: 2\ntimeline0: 0\ntimeline1: 1\n".into()),
        ("Transparency", ramp(1.0, 0.0)),
        ("Options", "attached: false\ncontinuous: false\naligned: false\nadditive: true\n".into()),
        ("Image Paths", "C:\\Users\\artist\\Spark.PNG\n".into()),
    ];
    let section = |(title, usual): &(&str, String)| {
        let changed = changes.iter().find(|(other, _)| other == title);
        format!("- {title} - \n{}", changed.map_or(&**usual, |(_, text)| text))
    };
    format!("{name}\n{}\n\n", sections.iter().map(section).collect::<String>())
}

pub fn import(text: &str) -> Imported {
    Imported::new(&[("a.p", text.as_bytes()), ("spark.png", &picture(ImageFormat::Png))], &[])
}

#[test]
fn both_layouts_have_y_up_and_sizes_in_pixels() {
    let newer = emitter("a", &[]);
    let older = newer.replace("X Scale", "Scale").replace("- Y Scale - \nactive: false\n", "").replace("Paths", "Path");
    for text in [newer, older] {
        let imported = import(&text);
        let rows = imported.after(60);
        assert!(imported.messages.is_empty() && rows.len() == 20);
        let look = [("drawn.width", 20.0), ("drawn.height", 10.0), ("drawn.r", 0.5), ("drawn.alpha", 0.5)];
        assert_has(&rows[0], &[&look[..], &[("x", 86.6), ("y", -50.0)]].concat(), 0.01);
    }
    let stretched = import(&emitter("a", &[("Y Scale", &ramp(40.0, 60.0))])).after(60);
    assert_has(&stretched[0], &[("drawn.width", 20.0), ("drawn.height", 50.0)], 0.01);
}

#[test]
fn wind_and_gravity_are_velocities_and_timelines_run_over_life() {
    let changes = [
        ("Velocity", &*ramp(100.0, 20.0)),
        ("Angle", &ramp(0.0, 180.0)),
        ("Wind", &steady(15.0)),
        ("Gravity", &ramp(0.0, -200.0)),
        ("Rotation", &ramp(0.0, 40.0)),
        ("X Offset", &scaled([7.0; 2], [0.0; 2], &[1.0])),
        ("Y Offset", &scaled([9.0; 2], [0.0; 2], &[1.0])),
        ("Options", "aligned: true\n"),
    ];
    let mut place = DVec2::new(7.0, 9.0);
    for step in 1..=60 {
        let t = f64::from(step) * DT / 2.0;
        place += ((100.0 - 80.0 * t) * DVec2::from_angle((180.0 * t).to_radians()) + DVec2::new(15.0, -200.0 * t)) * DT;
    }
    let first = &import(&emitter("a", &changes)).after(60)[0];
    assert_has(first, &[("x", place.x), ("y", -place.y)], 2.0);
    assert_has(first, &[("rotation", -110f64.to_radians())], 0.001);

    let still = import(&emitter("a", &[("Velocity", "active: false\n"), ("Wind", &steady(15.0))])).after(60);
    assert_has(&still[0], &[("x", 0.0), ("y", 0.0)], 0.0);
}

#[test]
fn each_particle_keeps_its_own_low_and_high() {
    let relative = scaled([10.0, 20.0], [100.0; 2], &[0.0, 1.0]).replace("relative: false", "relative: true");
    let imported =
        import(&emitter("a", &[("X Scale", &relative), ("Transparency", &scaled([0.0; 2], [0.2, 1.0], &[1.0, 0.0]))]));
    let [young, old] = [30, 90].map(|steps| imported.after(steps));
    for (young, old) in young.iter().zip(&old) {
        let alpha = young["drawn.alpha"] * (2.0 - old["age"]) / (2.0 - young["age"]);
        assert_has(old, &[("drawn.width", young["drawn.width"] + 50.0), ("drawn.alpha", alpha)], 0.01);
    }
    let low = |row: &Row| row["size"] - 50.0 * row["age"];
    assert!(young.len() == 10 && (low(&young[0]) - low(&young[1])).abs() > 0.01);
}

#[test]
fn births_follow_the_duration_and_the_shape() {
    let life = ramp(1000.0, 4000.0);
    let late =
        [("Delay", "active: true\nlowMin: 500\nlowMax: 500\n"), ("Emission", &ramp(0.0, 120.0)), ("Life", &life)];
    let rows = import(&emitter("a", &late)).after(90);
    assert!((19..=21).contains(&rows.len()));
    assert_has(rows.last().unwrap(), &[("lifetime", 2.0)], 0.05);
    assert_eq!(import(&emitter("a", &[("Options", "continuous: true\n")])).after(600).len(), 39);

    type Holds = fn(f64, f64) -> bool;
    let shapes: [(&str, Holds); 4] = [
        ("shape: line\n", |x, y| (0.0..=80.0).contains(&x) && (y + x / 4.0).abs() < 0.01),
        ("shape: square\n", |x, y| x.abs() <= 40.0 && y.abs() <= 10.0),
        ("shape: ellipse\nedges: false\n", |x, y| (x / 40.0).hypot(y / 10.0) <= 1.0),
        ("shape: ellipse\nedges: true\nside: top\n", |x, y| {
            y >= 0.0 && ((x / 40.0).hypot(y / 10.0) - 1.0).abs() < 0.01
        }),
    ];
    for (shape, holds) in shapes {
        let rows = import(&emitter("a", &[("Spawn Shape", shape), ("Velocity", "active: false\n")])).after(60);
        assert!(rows.iter().all(|row| holds(row["x"], row["y"])) && rows.iter().any(|row| row["x"] > 15.0), "{shape}");
    }
}

#[test]
fn several_emitters_keep_their_names_as_text_and_what_is_lost_is_named() {
    let name = "\" }) error('x') --[[ \\";
    let lossy = [("Image Paths", "/home/artist/gone.png\n"), ("Angle", &*ramp(0.0, 9.0))];
    let frames =
        [("Options", "spriteMode: animated\n"), ("Image Paths", "spark.png\nspark.png\n"), ("Angle", &ramp(0.0, 9.0))];
    let imported = import(&[emitter(name, &lossy), emitter(name, &frames), emitter("", &[])].concat());
    assert!(imported.messages.contains("gone.png"), "{}", imported.messages);
    let firsts: Vec<_> = imported.after(70).into_iter().filter(|row| row.id == 0).collect();
    assert!(firsts.iter().map(|row| &*row.emitter).eq([name, &format!("{name} 2"), "emitter"]));
    assert_eq!(firsts[1]["drawn.frame"], 1.0);
}

#[test]
fn a_life_offset_starts_a_particle_part_of_the_way_along() {
    let first = &import(&emitter("a", &[("Life Offset", &steady(500.0))])).after(30)[0];
    assert_has(first, &[("age", 1.0), ("x", 86.6), ("y", -50.0), ("drawn.width", 20.0)], 0.01);

    let own = format!("{}independent: true\n", scaled([0.0; 2], [0.0, 1000.0], &[1.0]));
    let rows = import(&emitter("a", &[("Life Offset", &own), ("Count", "min: 50\nmax: 50\n")])).after(1);
    assert!(rows.iter().any(|row| row["age"] < 0.3) && rows.iter().any(|row| row["age"] > 0.7));
    rows.iter().for_each(|row| assert_has(row, &[("y", -50.0 * row["age"])], 0.01));
}

#[test]
fn a_premultiplied_image_gives_the_same_light() {
    let cases = [
        (false, [100, 50, 0, 128], [100, 50, 0, 128], false),
        (true, [128, 64, 0, 128], [255, 128, 0, 128], false),
        (true, [0; 4], [0; 4], false),
        (true, [200, 100, 0, 0], [255, 128, 0, 200], true),
    ];
    for (is_premultiplied, pixel, wanted, warns) in cases {
        let text = emitter("a", &[("Options", &format!("additive: true\npremultipliedAlpha: {is_premultiplied}\n"))]);
        let imported = Imported::new(&[("a.p", text.as_bytes()), ("spark.png", &png([1, 1], pixel))], &[]);
        assert_eq!(image::load_from_memory(&imported.read("Spark.png")).unwrap().into_rgba8().into_raw(), wanted);
        assert!(imported.script().contains("blend = \"add\""));
        assert_eq!(imported.messages.contains("premultipliedAlpha"), warns);
    }
}

#[test]
fn aligned_turns_a_particle_only_where_libgdx_does() {
    let (off, turning) = ("active: false\n", ramp(30.0, 90.0));
    let cases: [(&[(&str, &str)], f64); 4] = [
        (&[], -30.0),
        (&[("Velocity", off)], 0.0),
        (&[("Velocity", off), ("Rotation", &steady(10.0))], -40.0),
        (&[("Angle", &turning)], 0.0),
    ];
    for (changes, degrees) in cases {
        let rows = import(&emitter("a", &[changes, &[("Options", "aligned: true\n")]].concat())).after(30);
        assert_has(&rows[0], &[("rotation", degrees.to_radians())], 0.001);
    }
}

#[test]
fn a_negative_scale_mirrors_and_a_negative_side_fills_the_same_area() {
    for width in [steady(-80.0), ramp(-80.0, -60.0)] {
        let changes = [
            ("X Scale", &*ramp(10.0, -30.0)),
            ("Spawn Shape", "shape: square\n"),
            ("Spawn Width", &width),
            ("Velocity", "active: false\n"),
        ];
        let rows = import(&emitter("a", &changes)).after(60);
        assert_has(&rows[0], &[("size", 1.0), ("scale_x", -10.0), ("scale_y", -10.0)], 0.01);
        assert!(rows.iter().all(|row| row["x"].abs() <= 40.0) && rows.iter().any(|row| row["x"].abs() > 20.0));
    }
}
