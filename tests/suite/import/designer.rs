//! Particle Designer's `.pex` and `.plist`.

use std::io::Write;

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::write::GzEncoder;
use glam::DVec2;
use image::ImageFormat;

use super::{DT, Imported, assert_has, picture};

/// A later tag replaces an earlier.
pub fn pex(tags: &str) -> String {
    format!(
        "<particleEmitterConfig>\n<texture name='dot.png'/><maxParticles value='40'/><particleLifeSpan value='2'/>
        <speed value='100'/><angle value='30'/><startParticleSize value='10'/><finishParticleSize value='30'/>
        <startColor red='1' green='0' blue='0' alpha='1'/><finishColor red='0' green='0' blue='1' alpha='1'/>
        <duration value='-1'/>{tags}</particleEmitterConfig>"
    )
}

pub fn plist(keys: &[(&str, &str)]) -> String {
    let usual = [
        ("maxParticles", "40"),
        ("particleLifespan", "2"),
        ("speed", "100"),
        ("angle", "30"),
        ("startParticleSize", "10"),
    ];
    let entry = |&(key, value): &(&str, &str)| {
        let kind = if value.parse::<f64>().is_ok() { "real" } else { "string" };
        format!("<key>{key}</key><{kind}>{value}</{kind}>\n")
    };
    let entries: String = usual.iter().chain(keys).map(entry).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n{entries}</dict></plist>")
}

fn from_pex(tags: &str, flags: &[&str]) -> Imported {
    Imported::new(&[("a.pex", pex(tags).as_bytes())], flags)
}

fn from_plist(keys: &[(&str, &str)]) -> Imported {
    Imported::new(&[("a.plist", plist(keys).as_bytes())], &[])
}

/// Where the engines put a particle after a second, in the file's own axes. `travel` is cocos2d-x's `yCoordFlipped`.
fn in_gravity_mode(travel: f64) -> DVec2 {
    let (mut place, mut velocity) = (DVec2::ZERO, 100.0 * DVec2::from_angle(30f64.to_radians()));
    for _ in 0..60 {
        let out = place.normalize_or_zero();
        velocity += (DVec2::new(20.0, -70.0) - 50.0 * out + 80.0 * out.perp()) * DT;
        place += velocity * DT * travel;
    }
    place
}

#[test]
fn gravity_mode_moves_as_in_its_engine_whichever_way_y_goes() {
    let tags = "<gravity x='20' y='-70'/><radialAcceleration value='-50'/><tangentialAcceleration value='80'/>";
    let flipped = format!("{tags}<yCoordFlipped value='1'/>");
    let keys = |flipped| {
        [
            ("gravityx", "20"),
            ("gravityy", "-70"),
            ("radialAcceleration", "-50"),
            ("tangentialAcceleration", "80"),
            ("yCoordFlipped", flipped),
        ]
    };
    let cases = [
        (from_pex(tags, &[]), 1.0, 1.0),
        (from_pex(tags, &["--flip-y"]), 1.0, -1.0),
        (from_pex(&flipped, &[]), 1.0, -1.0),
        (from_pex(&flipped, &["--flip-y"]), 1.0, 1.0),
        (from_plist(&keys("1")), 1.0, -1.0),
        (from_plist(&keys("-1")), -1.0, -1.0),
    ];
    for (imported, travel, y_sign) in cases {
        let (rows, wanted) = (imported.after(60), in_gravity_mode(travel));
        assert_eq!(rows.len(), 20);
        assert_has(&rows[0], &[("x", wanted.x), ("y", wanted.y * y_sign)], 1.5);
    }
}

#[test]
fn radius_mode_circles_inward() {
    let tags = "<emitterType value='1'/><maxRadius value='100'/><minRadius value='20'/><rotatePerSecond value='45'/>";
    let keys = |end, flipped| {
        [
            ("emitterType", "1"),
            ("maxRadius", "100"),
            ("minRadius", end),
            ("rotatePerSecond", "45"),
            ("yCoordFlipped", flipped),
        ]
    };
    let cases = [
        (from_pex(tags, &[]), 60.0, 1.0),
        (from_plist(&keys("20", "1")), 60.0, -1.0),
        (from_plist(&keys("-1", "-1")), 100.0, 1.0),
    ];
    for (imported, radius, y_sign) in cases {
        let wanted = -radius * DVec2::from_angle(75f64.to_radians());
        assert_has(&imported.after(60)[0], &[("x", wanted.x), ("y", wanted.y * y_sign)], 0.05);
    }
}

#[test]
fn looks_go_evenly_from_start_to_finish() {
    let steady = from_pex("<rotationStart value='10'/><rotationEnd value='90'/>", &[]).after(60);
    assert_has(
        &steady[0],
        &[("drawn.width", 20.0), ("drawn.r", 0.5), ("drawn.b", 0.5), ("rotation", 50f64.to_radians())],
        0.01,
    );

    let varied = from_pex("<startParticleSizeVariance value='20'/><startColorVariance green='0.4'/>", &[]);
    let [young, old] = [30, 90].map(|steps| varied.after(steps));
    for (young, old) in young.iter().zip(&old) {
        let left = |name: &str, end: f64| (young[name] - end) * (2.0 - old["age"]) / (2.0 - young["age"]) + end;
        assert_has(old, &[("drawn.width", left("drawn.width", 30.0)), ("g", left("g", 0.0))], 0.01);
    }
    assert!(young.iter().all(|row| row["size"] > 0.0) && young.iter().any(|row| row["g"] > 0.05));
}

#[test]
fn a_lifespan_of_0_keeps_it_full_and_a_duration_ends_it() {
    let endless = from_plist(&[("particleLifespan", "0"), ("particleLifespanVariance", "1")]).after(90);
    assert!((30..=40).contains(&endless.len()) && endless.iter().all(|row| row["lifetime"] <= 1.0));
    assert!(!from_pex("<particleLifeSpan value='0'/>", &[]).after(9).is_empty());
    assert_eq!(from_pex("<duration value='0.5'/>", &[]).after(60).len(), 10);
}

#[test]
fn textures_are_embedded_in_every_way_or_stood_in_for() {
    let gzipped = |bytes: Vec<u8>| {
        let mut encoder = GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(&bytes).unwrap();
        encoder.finish().unwrap()
    };
    let [png, tiff] = [ImageFormat::Png, ImageFormat::Tiff].map(picture);
    for bytes in [gzipped(png.clone()), gzipped(tiff.clone()), png.clone(), tiff] {
        let mut data = BASE64_STANDARD.encode(bytes);
        data.insert(20, '\n');
        let pex = from_pex(&format!("<texture name='C:\\art\\my dot.tiff' data='{data}'/>"), &[]);
        let plist = from_plist(&[
            ("textureFileName", "../my dot.png"),
            ("textureImageData", &data),
            ("finishParticleSize", "-1"),
        ]);
        assert!([&pex, &plist].iter().all(|it| it.messages.is_empty() && it.read("my_dot.png") == png));
        assert_has(&pex.after(60)[0], &[("drawn.width", 20.0), ("drawn.height", 10.0)], 0.01);
        assert_has(&plist.after(60)[0], &[("drawn.width", 10.0), ("drawn.height", 10.0)], 0.01);
    }
    for data in [String::new(), "!".into(), BASE64_STANDARD.encode(gzipped(vec![0; 20 << 20]))] {
        let imported = from_plist(&[("textureFileName", "gone.png"), ("textureImageData", &data)]);
        assert!(imported.messages.contains("'gone.png'") && imported.script().contains("texture = \"dot\""));
    }
}

#[test]
fn blend_factors_are_numbers_or_words() {
    let with = |source: &str, destination: &str| {
        from_pex(&format!("<blendFuncSource value='{source}'/><blendFuncDestination value='{destination}'/>"), &[])
    };
    let cases = [
        ("770", "1", "add"),
        ("GL_SRC_ALPHA", "GL_ONE", "add"),
        ("one", "oneMinusSourceColor", "screen"),
        ("destinationColor", "771.0", "multiply"),
        ("774", "ONE", "light"),
    ];
    for (source, destination, blend) in cases {
        let imported = with(source, destination);
        assert!(
            imported.script().contains(&format!("blend = \"{blend}\"")) && !imported.messages.contains("blendFunc")
        );
    }
    assert!(!with("1", "771").script().contains("blend"));
    assert!(with("773", "768").messages.contains("blendFuncSource '773'"));
}
