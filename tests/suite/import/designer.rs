//! Particle Designer's `.pex` and `.plist`.

use std::io::Write;

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::write::{GzEncoder, ZlibEncoder};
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
        (from_pex(&flipped, &[]), 1.0, 1.0),
        (from_pex(&flipped, &["--flip-y"]), 1.0, -1.0),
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
    let negative = [from_pex("<duration value='-0.5'/>", &[]), from_plist(&[("duration", "-0.5")])];
    assert_eq!(negative.map(|imported| imported.after(60).len()), [20, 1]);
}

#[test]
fn textures_are_embedded_in_every_way_or_stood_in_for() {
    let gzipped = |bytes: Vec<u8>| {
        let mut encoder = GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(&bytes).unwrap();
        encoder.finish().unwrap()
    };
    let [png, tiff] = [ImageFormat::Png, ImageFormat::Tiff].map(picture);
    let mut zlib = ZlibEncoder::new(Vec::new(), Default::default());
    zlib.write_all(&png).unwrap();
    for bytes in [gzipped(png.clone()), gzipped(tiff.clone()), zlib.finish().unwrap(), png.clone(), tiff] {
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

#[test]
fn draws_of_a_life_below_0_are_lost() {
    // Each frame of cocos2d-x fills the free places, and half of those births die unseen.
    for (lifespan, duration, wanted) in
        [("0", "0", 1000), ("0.001", "0.01", 1000), ("0", "0.03", 1500), ("0", "0.05", 1750)]
    {
        let keys = [
            ("maxParticles", "2000"),
            ("particleLifespan", lifespan),
            ("particleLifespanVariance", "90"),
            ("duration", duration),
        ];
        let rows = from_plist(&keys).after(6);
        assert!(rows.len().abs_diff(wanted) < 70, "{} for {keys:?}", rows.len());
    }
    // Starling tries at the rate of a lifespan of 0.01, and a birth that dies unseen takes no place.
    let tags = "<maxParticles value='1000'/><particleLifeSpan value='0'/><particleLifespanVariance value='90'/>";
    assert!(from_pex(&format!("{tags}<duration value='0'/>"), &[]).after(6).len().abs_diff(800) < 5);

    let never_seen = from_plist(&[("particleLifespan", "0")]);
    assert!(never_seen.after(1).is_empty() && never_seen.messages.contains("no particle is seen"));
}

#[test]
fn what_the_engine_does_not_read_may_be_junk() {
    let junk = |keys: &[&str]| -> String {
        keys.iter().map(|key| format!("<key>{key}</key><real>__{key}__</real>")).collect()
    };
    let modes = [
        ("0", junk(&["maxRadius", "minRadiusVariance", "rotatePerSecond", "sourcePositionx"])),
        ("1", junk(&["gravityx", "radialAcceleration", "speedVariance", "rotationIsDir"])),
    ];
    for (mode, junk) in modes {
        let clean = plist(&[("emitterType", mode)]);
        let variants = [
            clean.replace("</dict>", &format!("{junk}</dict>")),
            clean.replace("</dict>", "<key>made</key><date>today</date><key>by</key><string>R&D</string></dict>"),
            clean.replace("</dict>", "<key>old</key><dict><key>angle</key><real>1</real></dict></dict>"),
            clean.replace("<real>30</real>", "<integer> 30.7 </integer>"),
            clean.replace("<real>30</real>", "<string><!-- up -->&#51;<![CDATA[0]]></string>"),
            format!("{clean}>"),
            format!("{clean}\nlist>\0"),
            format!("<!-- exported -->\n{clean}"),
        ];
        let script = |text: &str| Imported::new(&[("a.plist", text.as_bytes())], &[]).script();
        let wanted = script(&clean);
        variants.iter().for_each(|text| assert_eq!(script(text), wanted, "{text}"));
    }
    let untidy = format!("<!DOCTYPE particleEmitterConfig>{}>", pex("<maxRadius value='NaN'/><author name='R&D'/>"));
    assert_eq!(Imported::new(&[("a.pex", untidy.as_bytes())], &[]).script(), from_pex("", &[]).script());
}

#[test]
fn alpha_counts_only_if_a_blend_factor_reads_it() {
    let cases = [
        ("1", "1", 1.0),
        ("1", "772", 1.0),
        ("1", "769", 1.0),
        ("774", "1", 1.0),
        ("770", "1", 0.25),
        ("1", "771", 0.25),
    ];
    for (source, destination, alpha) in cases {
        let plist = from_plist(&[
            ("blendFuncSource", source),
            ("blendFuncDestination", destination),
            ("startColorAlpha", "0.5"),
        ]);
        let blend = format!("<blendFuncSource value='{source}'/><blendFuncDestination value='{destination}'/>");
        let pex = from_pex(&format!("{blend}<startColor alpha='0.5'/><finishColor alpha='0'/>"), &[]);
        [plist, pex].iter().for_each(|imported| assert_has(&imported.after(60)[0], &[("drawn.alpha", alpha)], 0.01));
    }
}

#[test]
fn a_config_name_makes_radii_whole_and_a_rotation_may_be_the_direction() {
    for (name, radius) in [("", 10.9), ("sparks", 10.0)] {
        let keys = [("emitterType", "1"), ("maxRadius", "10.9"), ("minRadius", "-1"), ("configName", name)];
        assert_has(&from_plist(&keys).after(9)[0], &[("radius", radius)], 0.001);
    }
    for flipped in ["1", "-1"] {
        let rows = from_plist(&[("rotationIsDir", "1"), ("yCoordFlipped", flipped)]).after(9);
        assert_has(&rows[0], &[("rotation", -30f64.to_radians())], 0.001);
    }
}
