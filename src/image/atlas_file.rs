//! Reads the JSON that Aseprite and TexturePacker write beside a packed image.
//!
//! Each frame is turned upright and given back the margins that were trimmed from it. From then on, the frames are like any
//! other list of images.

use std::{collections::BTreeMap, fmt};

use ::image::imageops;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};

use super::{Allowance, MAX_REGIONS, Pixels, decode::CheckTime};
use crate::{diagnostic, source::decode_script};

const MOST_BYTES: usize = 8 << 20;

#[derive(Deserialize)]
#[serde(expecting = "an object with frames")]
pub struct AtlasFile {
    #[serde(deserialize_with = "frames_in_order")]
    frames: Vec<PackedFrame>,
    /// TexturePacker's animations: the names of the frames of each.
    #[serde(default)]
    animations: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    meta: Meta,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Meta {
    image: Option<String>,
    /// Aseprite's animations.
    frame_tags: Vec<Tag>,
}

#[derive(Deserialize)]
struct Tag {
    name: String,
    from: usize,
    to: usize,
    #[serde(default)]
    direction: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a frame")]
struct PackedFrame {
    #[serde(default)]
    filename: String,
    /// Its place in the image, and its size when it is upright.
    frame: Area,
    /// Whether it has been turned clockwise by a quarter.
    #[serde(default)]
    rotated: bool,
    /// Where it lies in the picture that it was trimmed from, and the size of that picture.
    sprite_source_size: Option<Area>,
    source_size: Option<Size>,
}

#[derive(Clone, Copy, Deserialize)]
struct Area {
    x: i32,
    y: i32,
    w: u32,
    h: u32,
}

#[derive(Clone, Copy, Deserialize)]
struct Size {
    w: u32,
    h: u32,
}

/// Frames are an array, or a hash by their names. Either way, they are in the order of the file.
fn frames_in_order<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<PackedFrame>, D::Error> {
    struct InOrder;
    impl<'a> Visitor<'a> for InOrder {
        type Value = Vec<PackedFrame>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an array or a hash of frames")
        }

        fn visit_seq<A: SeqAccess<'a>>(self, mut frames: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| frames.next_element().transpose()).collect()
        }

        fn visit_map<A: MapAccess<'a>>(self, mut frames: A) -> Result<Self::Value, A::Error> {
            let named = |(filename, frame)| PackedFrame { filename, ..frame };
            std::iter::from_fn(|| frames.next_entry().transpose()).map(|entry| entry.map(named)).collect()
        }
    }
    from.deserialize_any(InOrder)
}

impl AtlasFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MOST_BYTES {
            return Err(format!("it is larger than the limit of {} for an atlas", diagnostic::bytes(MOST_BYTES)));
        }
        serde_json::from_str(&decode_script(bytes)).map_err(|error| {
            format!(
                "it is not an atlas from Aseprite or TexturePacker: {}",
                diagnostic::printable(&error.to_string(), 200)
            )
        })
    }

    /// The path of its image, from the folder of the atlas. `path` is the atlas's own.
    pub fn image_name(&self, path: &str) -> String {
        let file_name = |path: &str| path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        match &self.meta.image {
            // Aseprite may write the whole path that the image had on the artist's machine.
            Some(image) if image.starts_with(['/', '\\']) || image.contains(':') => file_name(image),
            Some(image) => image.clone(),
            None => file_name(path.rsplit_once('.').map_or(path, |(stem, _)| stem)) + ".png",
        }
    }

    /// How many frames it has in all, under an empty name, and then how many each animation has.
    #[cfg(feature = "editor")]
    pub fn lengths(&self) -> Vec<(String, usize)> {
        let names = self.meta.frame_tags.iter().map(|tag| &tag.name).chain(self.animations.keys()).take(MAX_REGIONS);
        let animations = names.filter_map(|name| Some((name.clone(), self.animation(name).ok()?.len())));
        [(String::new(), self.frames.len())].into_iter().chain(animations).collect()
    }

    /// The numbers of an animation's frames, in the order that they play.
    fn animation(&self, name: &str) -> Result<Vec<usize>, String> {
        if let Some(Tag { from, to, direction, .. }) = self.meta.frame_tags.iter().find(|tag| tag.name == name) {
            if from > to || *to >= self.frames.len() {
                return Err(format!("its tag '{name}' runs from frame {from} to {to}, of {}", self.frames.len()));
            }
            let mut numbers: Vec<usize> = (*from..=*to).collect();
            if direction.ends_with("reverse") {
                numbers.reverse();
            }
            if direction.starts_with("pingpong") && numbers.len() > 2 {
                let turn = numbers.len();
                numbers.extend_from_within(1..turn - 1);
                numbers[turn..].reverse();
            }
            return Ok(numbers);
        }
        let known = self.meta.frame_tags.iter().map(|tag| &tag.name).chain(self.animations.keys());
        let unknown = || diagnostic::unknown("tag", name, known.take(MAX_REGIONS).map(String::as_str));
        let number = |filename: &String| {
            let missing = || format!("its animation '{name}' names a frame that it lacks");
            self.frames.iter().position(|frame| frame.filename == *filename).ok_or_else(missing)
        };
        self.animations.get(name).ok_or_else(unknown)?.iter().take(MAX_REGIONS + 1).map(number).collect()
    }

    /// The frames of one animation, or all frames. They are cut from `image`, and charged to `allowance`.
    pub fn frames(
        &self,
        image: &Pixels,
        tag: Option<&str>,
        allowance: &mut Allowance,
        check_time: CheckTime,
    ) -> Result<Vec<Pixels>, String> {
        let numbers = tag.map_or_else(|| Ok((0..self.frames.len()).collect()), |tag| self.animation(tag))?;
        if !(1..=MAX_REGIONS).contains(&numbers.len()) {
            return Err(format!(
                "it must have from 1 to the limit of {MAX_REGIONS} frames, or a tag that picks so many"
            ));
        }
        let cut = |number: usize| {
            check_time()?;
            self.frames[number].cut(image, allowance).map_err(|problem| format!("frame {number}: {problem}"))
        };
        numbers.into_iter().map(cut).collect()
    }
}

impl PackedFrame {
    fn cut(&self, image: &Pixels, allowance: &mut Allowance) -> Result<Pixels, String> {
        let Area { x, y, w, h } = self.frame;
        let [width, height] = if self.rotated { [h, w] } else { [w, h] };
        let fits =
            |start: i32, length: u32, side: u32| start >= 0 && i64::from(start) + i64::from(length) <= side.into();
        if !fits(x, width, image.width()) || !fits(y, height, image.height()) {
            return Err(format!("it lies outside the image, which is {} × {}", image.width(), image.height()));
        }
        let whole = self.source_size.unwrap_or(Size { w, h });
        if whole.w == 0 || whole.h == 0 {
            return Err("it has no pixels".into());
        }
        allowance.take(whole.w.max(w), whole.h.max(h))?;
        let packed = imageops::crop_imm(image, x as u32, y as u32, width, height).to_image();
        let upright = if self.rotated { imageops::rotate270(&packed) } else { packed };
        let [left, top] = self.sprite_source_size.map_or([0; 2], |area| [area.x, area.y]);
        let mut pixels = Pixels::new(whole.w, whole.h);
        imageops::replace(&mut pixels, &upright, left.into(), top.into());
        Ok(pixels)
    }
}
