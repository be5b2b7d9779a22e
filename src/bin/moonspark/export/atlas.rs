//! Packs trimmed frames, and describes them in the JSON that TexturePacker and Aseprite write.

use std::path::{Path, PathBuf};

use image::{RgbaImage, imageops};
use serde_json::json;

/// The clear pixels between frames, so that a filter takes nothing from a frame's neighbour.
const GAP: u32 = 2;

/// A frame without its clear margins.
pub struct Trimmed {
    pixels: RgbaImage,
    /// Where it lay in the whole picture, and the size of that picture.
    corner: [u32; 2],
    whole: [u32; 2],
}

impl Trimmed {
    /// An empty picture keeps one pixel, since engines refuse a frame of none.
    pub fn new(picture: &RgbaImage) -> Self {
        let seen = picture.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0).map(|(x, y, _)| [x, y, x, y]);
        let union = |a: [u32; 4], b: [u32; 4]| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])];
        let [left, top, right, bottom] = seen.reduce(union).unwrap_or_default();
        let pixels = imageops::crop_imm(picture, left, top, right - left + 1, bottom - top + 1).to_image();
        Self { pixels, corner: [left, top], whole: picture.dimensions().into() }
    }
}

pub fn path_beside(picture: &Path) -> PathBuf {
    picture.with_extension("json")
}

/// Lays the frames out in rows of so many `columns`. They last `seconds` in all, and their picture is to be saved at `path`.
pub fn pack(frames: &[Trimmed], columns: usize, seconds: f64, path: &Path) -> (RgbaImage, String) {
    let (mut places, mut size) = (Vec::new(), [0; 2]);
    for row in frames.chunks(columns) {
        let (mut x, y) = (0, if places.is_empty() { 0 } else { size[1] + GAP });
        for Trimmed { pixels, .. } in row {
            places.push([x, y]);
            size = [size[0].max(x + pixels.width()), size[1].max(y + pixels.height())];
            x += pixels.width() + GAP;
        }
    }
    let mut sheet = RgbaImage::new(size[0], size[1]);
    let [stem, name] = [path.file_stem(), path.file_name()].map(|part| part.unwrap_or_default().to_string_lossy());
    // Rounding each frame's end to a millisecond keeps the whole in time.
    let end = |number: usize| (1e3 * seconds * number as f64 / frames.len() as f64).round() as u64;
    let describe = |(number, (Trimmed { pixels, corner, whole }, [x, y])): (usize, (&Trimmed, [u32; 2]))| {
        imageops::replace(&mut sheet, pixels, x.into(), y.into());
        let (w, h) = pixels.dimensions();
        json!({
            "filename": format!("{stem} {number}"),
            "frame": { "x": x, "y": y, "w": w, "h": h },
            "rotated": false,
            "trimmed": *whole != [w, h],
            "spriteSourceSize": { "x": corner[0], "y": corner[1], "w": w, "h": h },
            "sourceSize": { "w": whole[0], "h": whole[1] },
            "duration": end(number + 1) - end(number),
        })
    };
    let described: Vec<_> = frames.iter().zip(places).enumerate().map(describe).collect();
    let meta = json!({ "app": "moonspark", "image": name, "format": "RGBA8888", "size": { "w": size[0], "h": size[1] }, "scale": "1" });
    (sheet, format!("{:#}\n", json!({ "frames": described, "meta": meta })))
}
