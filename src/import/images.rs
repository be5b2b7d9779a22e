//! Finds an effect's images, and names the PNG files that they become.

use std::{io::Cursor, path::Path, rc::Rc};

use anyhow::{Context, Result};
use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};
use flate2::read::{GzDecoder, ZlibDecoder};
use image::{ImageFormat, ImageReader, RgbaImage};

use super::{Files, lua, read_all};

/// The value of a `texture` key.
pub struct Texture {
    pub lua: String,
    /// Its width over its height.
    pub aspect: f64,
}

impl Texture {
    /// For an image that can't be had.
    pub const STAND_IN: &str = "dot";

    pub fn stand_in() -> Self {
        Self { lua: lua::text(Self::STAND_IN), aspect: 1.0 }
    }
}

pub struct ImageFile {
    pub name: String,
    pub png: Vec<u8>,
    /// Otherwise a file of that name is there already, with the same pixels.
    pub is_new: bool,
}

pub struct Images {
    folders: Rc<dyn Files>,
    files: Vec<ImageFile>,
}

impl Images {
    pub fn new(folders: Rc<dyn Files>) -> Self {
        Self { folders, files: Vec::new() }
    }

    pub fn into_files(self) -> Vec<ImageFile> {
        self.files
    }

    pub fn add_file(&mut self, path: &str) -> Result<Texture> {
        self.add(path, &self.read(path)?)
    }

    /// A path is often one on its author's machine, so only its last part is looked for, in any letter case.
    pub fn read(&self, path: &str) -> Result<RgbaImage> {
        let wanted = file_name(path);
        let names = self.folders.names_beside_effect()?.into_iter();
        let alike = names.filter(|name| name.to_lowercase() == wanted.to_lowercase());
        let found = alike.max_by_key(|name| name == wanted).context("it is not beside the effect")?;
        decode(&read_all(self.folders.open_beside_effect(&found)?)?)
    }

    /// From base 64 of an image file, which may be packed with gzip or zlib.
    pub fn add_embedded(&mut self, path: &str, data: &str) -> Result<Texture> {
        let bytes = STANDARD_PAD_INDIFFERENT.decode(data.replace(char::is_whitespace, ""))?;
        let bytes = match bytes[..] {
            [0x1f, 0x8b, ..] => read_all(GzDecoder::new(&bytes[..]))?,
            [0x78, ..] => read_all(ZlibDecoder::new(&bytes[..]))?,
            _ => bytes,
        };
        self.add(path, &decode(&bytes)?)
    }

    /// It takes the first name that is free, or already has its pixels.
    pub fn add(&mut self, path: &str, image: &RgbaImage) -> Result<Texture> {
        let mut png = Vec::new();
        image.write_to(&mut Cursor::new(&mut png), ImageFormat::Png)?;
        let stem = plain_stem(path);
        let mut name = format!("{stem}.png");
        for number in 2.. {
            let is_new = !self.folders.is_taken(&name);
            match self.files.iter().find(|file| file.name.eq_ignore_ascii_case(&name)) {
                Some(file) if file.name == name && file.png == png => break,
                None if is_new || self.is_already_there(&name, image) => {
                    self.files.push(ImageFile { name: name.clone(), png, is_new });
                    break;
                }
                _ => name = format!("{stem}-{number}.png"),
            }
        }
        Ok(Texture { lua: lua::text(&name), aspect: f64::from(image.width()) / f64::from(image.height()) })
    }

    fn is_already_there(&self, name: &str, image: &RgbaImage) -> bool {
        let found = self.folders.open_taken(name).and_then(|file| decode(&read_all(file).ok()?).ok());
        found.is_some_and(|found| found == *image)
    }
}

fn file_name(path: &str) -> &str {
    path.trim().rsplit(['/', '\\']).next().unwrap_or_default()
}

/// One that every system allows.
fn plain_stem(path: &str) -> String {
    let stem = Path::new(file_name(path)).file_stem().map_or("texture".into(), |stem| stem.to_string_lossy());
    stem.chars().take(60).map(|letter| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' }).collect()
}

fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    let mut limits = image::Limits::default();
    limits.max_image_width = Some(crate::Limits::default().image_side);
    limits.max_image_height = limits.max_image_width;
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    reader.limits(limits);
    Ok(reader.decode()?.into_rgba8())
}
