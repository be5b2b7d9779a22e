//! Every shipped script compiles cleanly, and looks as it did. `MOONSPARK_BLESS=1` rewrites the snapshots.

use std::{
    collections::BTreeSet,
    env,
    fs::{self, File},
    io::BufReader,
    path::Path,
};

use moonspark::{ParamKind, Tier, Value};

use crate::support::{Scene, moonspark, repository};

/// The side of the squares of pixels that are averaged before two pictures are compared.
const BLOCK: usize = 10;
/// The largest [`Picture::distance`] that rounding or another rasteriser is taken to explain.
const TOLERANCE: f64 = 0.2;

/// The names of the files in a folder that have an extension, without it.
fn stems(folder: &str, extension: &str) -> BTreeSet<String> {
    let paths = fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|own| own == extension));
    wanted.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned()).collect()
}

fn scripts() -> BTreeSet<String> {
    let names = stems("scripts", "lua");
    assert!(!names.is_empty());
    names
}

/// The mean colour of each block of a picture.
struct Picture(Vec<[f64; 3]>);

impl Picture {
    fn read(path: &Path) -> Self {
        let file = File::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let mut decoder = png::Decoder::new(BufReader::new(file));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let info = reader.next_frame(&mut bytes).unwrap();
        let (width, height) = (info.width as usize, info.height as usize);
        assert_eq!((width, height), (160, 90), "{}", path.display());

        let mut blocks = vec![[0.0; 3]; width * height / BLOCK.pow(2)];
        for (at, pixel) in bytes.chunks(info.color_type.samples()).enumerate() {
            let block = &mut blocks[at / width / BLOCK * (width / BLOCK) + at % width / BLOCK];
            for (mean, &byte) in block.iter_mut().zip(pixel) {
                *mean += f64::from(byte) / BLOCK.pow(2) as f64;
            }
        }
        Self(blocks)
    }

    fn snapshot(name: &str) -> Self {
        Self::read(&repository(&format!("tests/snapshots/{name}.png")))
    }

    /// The same background, taken to be each channel's median, with nothing on it.
    fn blank(&self) -> Self {
        let median = |channel: usize| {
            let mut values: Vec<f64> = self.0.iter().map(|block| block[channel]).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Self(vec![[0, 1, 2].map(median); self.0.len()])
    }

    /// How far `other` is from this picture, where its own blank, or the `backdrop` if that is nearer, is at 1.
    /// Measuring so holds a few faint sparks as tightly as a screenful. A difference of one level is rounding, and is not
    /// counted.
    fn distance(&self, other: &Self, backdrop: &Self) -> f64 {
        let apart = |from: &Self| {
            let pairs = self.0.as_flattened().iter().zip(from.0.as_flattened());
            pairs.map(|(a, b)| ((a - b).abs() - 1.0).max(0.0).powi(2)).sum::<f64>().sqrt()
        };
        apart(other) / apart(&self.blank()).min(apart(backdrop))
    }
}

#[test]
fn every_script_passes_check_with_no_warning_and_only_compiled_rules() {
    let files: Vec<_> = scripts().iter().map(|name| format!("{name}.lua")).collect();
    let mut check = moonspark(&repository("scripts"));
    let output = check.args(["check", "--json", "--budget", "60"]).args(&files).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(text.lines().count(), files.len());
    for line in text.lines() {
        let report: serde_json::Value = serde_json::from_str(line).unwrap();
        assert_eq!(report["warnings"], serde_json::json!([]), "{line}");
        assert!(report["rules"].as_array().unwrap().iter().all(|rule| rule["tier"] != "lua"), "{line}");
    }
}

#[test]
fn every_script_stays_compiled_through_clicks_and_the_ends_of_its_sliders() {
    for name in scripts() {
        let mut scene = Scene::shipped(&name);
        let params = scene.runtime.effect(scene.effect).unwrap().params().to_vec();
        for param in params {
            let settings = match param.kind {
                ParamKind::Number { min, max, .. } => [min, max]
                    .map(|end| end.unwrap_or_else(|| panic!("{name}: {} has no slider", param.name)).into())
                    .into(),
                ParamKind::Choice(choices) => choices,
                ParamKind::Bool => vec![true.into(), false.into()],
                _ => Vec::new(),
            };
            for value in settings.into_iter().chain([param.default]) {
                let Some(mut instance) = scene.runtime.instance(scene.id) else { break };
                instance.set(&param.name, value).unwrap();
                instance.send("click", Value::map([("x", 200.0), ("y", 100.0)]));
                scene.run(2);
            }
        }
        for emitter in scene.runtime.effect(scene.effect).unwrap().emitters() {
            assert!(emitter.rules.iter().all(|rule| rule.tier != Tier::Lua), "{name}: {emitter:?}");
            assert_eq!(emitter.invalid, 0, "{name}: {emitter:?}");
        }
    }
}

#[test]
fn every_script_matches_its_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    let render = |scripts: &Path, output: &str| {
        let mut command = moonspark(folder.path());
        command.arg("render").arg(scripts).args(["-o", output, "--scale", "0.125", "--budget", "60"]);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    render(&repository("scripts"), "drawn");
    fs::copy(repository("scripts/images/farm.png"), folder.path().join("farm.png")).unwrap();
    fs::write(
        folder.path().join("farm.lua"),
        "return fx.effect { fx.emitter { rate = 1, size = 0 }, preview = { backdrop = 'farm.png' } }",
    )
    .unwrap();
    render(Path::new("farm.lua"), "backdrop.png");
    let backdrop = Picture::read(&folder.path().join("backdrop.png"));

    let mut changed = Vec::new();
    for name in scripts() {
        let drawn = folder.path().join(format!("drawn/{name}.png"));
        if env::var_os("MOONSPARK_BLESS").is_some_and(|value| value == "1") {
            fs::copy(&drawn, repository(&format!("tests/snapshots/{name}.png"))).unwrap();
        }
        let distance = Picture::snapshot(&name).distance(&Picture::read(&drawn), &backdrop);
        if distance.is_nan() || distance > TOLERANCE {
            changed.push(format!("{name} ({distance:.2})"));
        }
    }
    assert!(
        changed.is_empty(),
        "further than {TOLERANCE} from their snapshots: {}. The new pictures are in {}; MOONSPARK_BLESS=1 accepts them",
        changed.join(", "),
        folder.keep().display(),
    );
    assert_eq!(stems("tests/snapshots", "png"), scripts(), "a snapshot has no script");

    // Checked here rather than in a test of its own, which could read a snapshot while it is being rewritten.
    for name in scripts() {
        let snapshot = Picture::snapshot(&name);
        for other in scripts().iter().filter(|other| **other != name) {
            assert!(
                snapshot.distance(&Picture::snapshot(other), &backdrop) > 2.0 * TOLERANCE,
                "{other} could pass for {name}"
            );
        }
    }
}
