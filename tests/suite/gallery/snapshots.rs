//! Every effect of the gallery looks like its picture in `tests/snapshots`.
//!
//! Pictures are compared by FLIP, which gives each pixel an error from 0 to 1 for how plainly a viewer would see it
//! change when one picture replaces the other.

use std::{fs, path::Path};

use image::RgbImage;
use nv_flip::{DEFAULT_PIXELS_PER_DEGREE, FlipImageRgb8};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::{is_blessing, scripts, stems};
use crate::support::{moonspark, repository};

/// Snapshots are 256 by 144. At this scale no pixel's centre is on a whole coordinate of a script, where the edges of
/// scenery and of texels are, and where rasterisers break a tie in different ways.
const SCALE: &str = "0.2";
/// The largest error of any pixel that another rasteriser is taken to explain. A mean would hide a few missing sparks.
const TOLERANCE: f32 = 0.15;

fn render(scripts: &Path, output: &Path) {
    let mut command = moonspark(&repository(""));
    command.arg("render").arg(scripts).arg("-o").arg(output).args(["--scale", SCALE, "--budget", "60"]);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn read(path: &Path) -> RgbImage {
    image::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display())).into_rgb8()
}

fn worst_error(reference: &RgbImage, picture: &RgbImage) -> f32 {
    assert_eq!(reference.dimensions(), picture.dimensions());
    let [reference, picture] = [reference, picture].map(|it| FlipImageRgb8::with_data(it.width(), it.height(), it));
    let errors = nv_flip::flip(reference, picture, DEFAULT_PIXELS_PER_DEGREE).to_vec();
    assert!(errors.iter().all(|error| error.is_finite()));
    errors.into_iter().fold(0.0, f32::max)
}

#[test]
fn every_script_matches_its_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    render(&repository("scripts"), folder.path());
    let mut changed = Vec::new();
    for name in scripts() {
        let drawn = read(&folder.path().join(format!("{name}.png")));
        let snapshot = repository(&format!("tests/snapshots/{name}.png"));
        if is_blessing() {
            fs::copy(folder.path().join(format!("{name}.png")), &snapshot).unwrap();
        }
        let error = worst_error(&read(&snapshot), &drawn);
        if error > TOLERANCE {
            changed.push(format!("{name} ({error:.2})"));
        }
    }
    assert!(
        changed.is_empty(),
        "further than {TOLERANCE} from their snapshots: {}. The new pictures are in {}; MOONSPARK_BLESS=1 accepts them",
        changed.join(", "),
        folder.keep().display(),
    );
    assert_eq!(stems("tests/snapshots", "png"), scripts(), "a snapshot has no script");
}

#[test]
fn every_script_shows_something_in_a_small_game_with_no_preview() {
    const GREY: u8 = 0x33;
    let folder = tempfile::tempdir().unwrap();
    let options = "--no-preview --size 480x270 --background #333333 --time 0.5 --budget 60".split(' ');
    let output = moonspark(&repository("")).args(["render", "scripts", "-o"]).arg(folder.path()).args(options).output();
    assert!(output.as_ref().unwrap().status.success(), "{output:?}");
    for name in scripts() {
        let picture = read(&folder.path().join(format!("{name}.png")));
        let plain_to_see =
            picture.pixels().filter(|pixel| pixel.0.iter().any(|level| level.abs_diff(GREY) > 24)).count();
        assert!(plain_to_see > 1000, "{name} shows only {plain_to_see} pixels");
    }
}

/// The gallery's campfire, with a piece of its script replaced.
fn campfire_with(piece: &str, replacement: &str) -> RgbImage {
    let folder = tempfile::tempdir().unwrap();
    let script = fs::read_to_string(repository("scripts/campfire.lua")).unwrap();
    assert!(script.contains(piece), "{piece}");
    fs::write(folder.path().join("a.lua"), script.replace(piece, replacement)).unwrap();
    fs::create_dir(folder.path().join("images")).unwrap();
    fs::copy(repository("scripts/images/logs.png"), folder.path().join("images/logs.png")).unwrap();
    render(&folder.path().join("a.lua"), &folder.path().join("a.png"));
    read(&folder.path().join("a.png"))
}

#[test]
fn the_comparison_passes_rounding_but_not_a_missing_emitter_a_shift_or_another_colour() {
    let whole = campfire_with("", "");
    let rng = &mut SmallRng::seed_from_u64(0);
    let mut rounded = whole.clone();
    rounded.iter_mut().for_each(|level| *level = level.saturating_add_signed(rng.random_range(-2..=2)));
    let error = worst_error(&whole, &rounded);
    assert!(error <= TOLERANCE, "rounding gives {error}");

    let shifted = RgbImage::from_fn(whole.width(), whole.height(), |x, y| whole[(x.saturating_sub(1), y)]);
    let mut redder = whole.clone();
    redder.pixels_mut().for_each(|pixel| pixel[1] -= pixel[1] / 10);
    let faults = [
        ("no embers", campfire_with("34 * e.params.fuel", "0")),
        ("no smoke", campfire_with("14 * e.params.fuel", "0")),
        ("a shift of one pixel", shifted),
        ("a tenth less green", redder),
    ];
    for (fault, picture) in faults {
        let error = worst_error(&whole, &picture);
        assert!(error > TOLERANCE, "{fault} gives only {error}");
    }
}
