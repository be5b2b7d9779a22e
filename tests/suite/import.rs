//! `moonspark import`. Motion is held to the formulas of the engines that the files were made for.

mod cycles;
mod designer;
mod gdx;

use std::{fs, io::Cursor};

use image::{ImageFormat, RgbaImage};
use moonspark::{Play, Runtime, Tier};
use tempfile::TempDir;

use crate::support::{Row, config, moonspark, rows};

const DT: f64 = 1.0 / 60.0;

/// It is twice as wide as it is high.
fn picture(format: ImageFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    RgbaImage::from_pixel(8, 4, [9, 8, 7, 255].into()).write_to(&mut Cursor::new(&mut bytes), format).unwrap();
    bytes
}

struct Imported {
    folder: TempDir,
    status: i32,
    messages: String,
}

impl Imported {
    /// Imports the first file, to `out/a.lua`.
    fn new(files: &[(&str, &[u8])], flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        let done =
            moonspark(folder.path()).args(["import", files[0].0, "-o", "out/a.lua"]).args(flags).output().unwrap();
        Self { folder, status: done.status.code().unwrap(), messages: String::from_utf8(done.stderr).unwrap() }
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.folder.path().join("out").join(name)).unwrap_or_else(|_| panic!("no {name}: {}", self.messages))
    }

    fn script(&self) -> String {
        String::from_utf8(self.read("a.lua")).unwrap()
    }

    /// The particles of an instance at 0, 0 after each step, until it finishes. Every rule is compiled.
    fn play(&self, seed: u64) -> impl Iterator<Item = Vec<Row>> + use<> {
        println!("{}", self.script());
        let mut config = config();
        (config.tier, config.seed) = (Some(Tier::Simd), Some(seed));
        let mut runtime = Runtime::new(config);
        let effect = runtime.load(self.folder.path().join("out/a.lua")).unwrap();
        let id = runtime.play(effect, Play::at([0.0; 2])).unwrap();
        std::iter::from_fn(move || {
            runtime.step();
            for event in runtime.take_events() {
                assert!(!matches!(event, moonspark::Event::Error { .. }), "{event:?}");
            }
            runtime.instance(id).is_some().then(|| rows(&mut runtime, id))
        })
    }

    fn after(&self, steps: usize) -> Vec<Row> {
        self.play(0).nth(steps - 1).unwrap_or_default()
    }
}

#[track_caller]
fn assert_has(row: &Row, wanted: &[(&str, f64)], tolerance: f64) {
    for &(name, value) in wanted {
        assert!((row[name] - value).abs() <= tolerance, "{name} is {}, not {value}", row[name]);
    }
}

/// A binary property list of arrays that each hold the next twice. The last holds some bytes.
fn doubling_plist(depth: u8, bytes: u32) -> Vec<u8> {
    let mut file = b"bplist00".to_vec();
    (1..=depth).for_each(|next| file.extend([0xa2, next, next]));
    file.extend([0x4f, 0x12].into_iter().chain(bytes.to_be_bytes()).chain((0..bytes).map(|_| 0)));
    let offsets = file.len() as u64;
    file.extend((0..=depth).map(|object| 8 + 3 * object));
    // Offsets and references are a byte each. Then come the count of objects, the root, and where the offsets are.
    file.extend([0, 0, 0, 0, 0, 0, 1, 1]);
    file.extend([u64::from(depth) + 1, 0, offsets].into_iter().flat_map(u64::to_be_bytes));
    file
}

#[test]
fn a_broken_or_huge_file_is_refused_by_name_and_nothing_is_written() {
    let pex = designer::pex("");
    let p = gdx::emitter("a", &[]);
    let cases: [(&str, Vec<u8>, &str); 20] = [
        ("a.pex", pex[..120].into(), "not whole XML"),
        ("a.pex", "<html/>".into(), "no maxParticles"),
        ("a.pex", "<a>".repeat(100_000).into(), "tags"),
        ("a.pex", vec![b' '; 17 << 20], "over 16 MiB"),
        ("a.pex", designer::pex("<speed value='NaN'/>").into(), "speed is 'NaN'"),
        ("a.pex", designer::pex("<emitterType value='2'/>").into(), "emitterType is 2"),
        ("a.plist", "bplist00".into(), "property list"),
        ("a.plist", "<array>".repeat(100_000).into(), "2000 tags"),
        ("a.plist", designer::plist(&[])[..200].into(), "not whole XML"),
        ("a.plist", designer::plist(&[]).replace("100</real>", "100</key>").into(), "not whole XML at line 5"),
        ("a.plist", designer::plist(&[]).replace(">100<", ">__speed__<").into(), "speed is '__speed__'"),
        ("a.pex", designer::pex("<speed value='1,500'/>").into(), "speed is '1,500', which could be 1.5 or 1500"),
        ("a.p", p.replace("max: 200", "max: 1,000").into(), "Count's max is '1,000'"),
        ("a.plist", ["(", ")"].map(|bracket| bracket.repeat(1 << 20)).concat().into(), "keys and values"),
        ("a.plist", doubling_plist(60, 1), "keys and values"),
        ("a.plist", doubling_plist(5, 1 << 20), "values are over 16 MiB"),
        ("a.p", p[..p.len() / 2].into(), "is missing"),
        ("a.p", p.replace("timelineCount: 1", "timelineCount: 999999999").into(), "timelineCount"),
        ("a.p", p.repeat(65).into(), "64 emitters"),
        ("a.json", "{}".into(), ".pex and .plist"),
    ];
    for (name, bytes, words) in cases {
        let Imported { folder, status, messages } = Imported::new(&[(name, &bytes)], &[]);
        assert!(status == 1 && messages.contains(name) && messages.contains(words), "{words}: {messages}");
        assert!(!folder.path().join("out").exists());
    }
}

#[test]
fn nothing_is_overwritten() {
    let (pex, png) = (designer::pex(""), picture(ImageFormat::Png));
    let files = [("a.pex", pex.as_bytes()), ("dot.png", &png)];
    let refused = Imported::new(&[&files[..], &[("out/a.lua", b"mine")]].concat(), &[]);
    assert_eq!((refused.status, refused.script()), (1, "mine".into()));

    let renamed = Imported::new(&[&files[..], &[("out/dot.png", b"mine")]].concat(), &[]);
    assert!(renamed.read("dot.png") == b"mine" && renamed.script().contains("\"dot-2.png\""));
    let shared = Imported::new(&[&files[..], &[("out/dot.png", &png)]].concat(), &[]);
    assert!(shared.script().contains("\"dot.png\"") && !shared.folder.path().join("out/dot-2.png").exists());
}

#[test]
fn a_binary_plist_gives_the_same_script_as_its_xml() {
    let xml = designer::plist(&[]).into_bytes();
    let mut binary = Vec::new();
    plist::Value::from_reader_xml(&xml[..]).unwrap().to_writer_binary(&mut binary).unwrap();
    let [from_xml, from_binary] = [xml, binary].map(|bytes| Imported::new(&[("a.plist", &bytes)], &[]).script());
    assert!(from_xml.contains("fx.emitter") && from_binary == from_xml, "{from_binary}");
}

#[test]
fn files_give_the_same_script_however_they_were_saved() {
    for (name, text) in
        [("a.pex", designer::pex("")), ("a.plist", designer::plist(&[])), ("a.p", gdx::emitter("é", &[]))]
    {
        let script = |bytes: &[u8]| Imported::new(&[(name, bytes)], &[]).script();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!([script(windows.as_bytes()), script(&wide)], [(); 2].map(|()| script(text.as_bytes())));
    }
    let pex = designer::pex("");
    let [usual, loud] = [("a.pex", &pex), ("A.PEX", &pex.to_uppercase())].map(|(name, text)| {
        Imported::new(&[(name, text.as_bytes()), ("Dot.png", &picture(ImageFormat::Png))], &[]).after(30)
    });
    assert!(!usual.is_empty() && usual == loud);
}

#[test]
fn decimal_commas_give_the_same_script_as_points() {
    let files = [
        (
            "a.pex",
            designer::pex("<speed value='1.125'/><gravity x='-0.5' y='2.50'/><blendFuncDestination value='1.0'/>"),
        ),
        ("a.plist", designer::plist(&[("speed", "1.125"), ("gravityx", "-0.5")])),
        ("a.p", gdx::emitter("a", &[("Velocity", &gdx::steady(1.125))])),
    ];
    for (name, text) in files {
        let with_commas =
            (0..10).fold(text.clone(), |text, digit| text.replace(&format!(".{digit}"), &format!(",{digit}")));
        let [points, commas] = [text, with_commas].map(|text| Imported::new(&[(name, text.as_bytes())], &[]).script());
        assert!(points.contains("speed = 1.125") && commas == points, "{commas}");
    }
}
