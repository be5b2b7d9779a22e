//! Finds an effect's images, and names the PNG files that they become.

use std::{
    fs::{self, File},
    io::Cursor,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};
use flate2::read::{GzDecoder, ZlibDecoder};
use image::{ImageFormat, ImageReader, RgbaImage};

use super::{lua, read_all};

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
    from: PathBuf,
    to: PathBuf,
    files: Vec<ImageFile>,
}

impl Images {
    pub fn new(from: &Path, to: &Path) -> Self {
        Self { from: from.into(), to: to.into(), files: Vec::new() }
    }

    pub fn files(&self) -> &[ImageFile] {
        &self.files
    }

    pub fn add_file(&mut self, path: &str) -> Result<Texture> {
        self.add(path, &self.read(path)?)
    }

    /// A path is often one on its author's machine, so only its last part is looked for, in any letter case.
    pub fn read(&self, path: &str) -> Result<RgbaImage> {
        let wanted = file_name(path);
        let is_alike =
            |entry: &fs::DirEntry| entry.file_name().to_string_lossy().to_lowercase() == wanted.to_lowercase();
        let alike = fs::read_dir(&self.from)?.flatten().filter(is_alike);
        let found = alike.max_by_key(|entry| entry.file_name() == wanted).context("it is not beside the effect")?;
        decode(&read_all(File::open(found.path())?)?)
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
            let place = self.to.join(&name);
            let is_new = crate::file_finder::FileFinder::default().find(&place).is_none();
            match self.files.iter().find(|file| file.name.eq_ignore_ascii_case(&name)) {
                Some(file) if file.name == name && file.png == png => break,
                None if is_new || holds(&place, image) => {
                    self.files.push(ImageFile { name: name.clone(), png, is_new });
                    break;
                }
                _ => name = format!("{stem}-{number}.png"),
            }
        }
        Ok(Texture { lua: lua::text(&name), aspect: f64::from(image.width()) / f64::from(image.height()) })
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

fn holds(file: &Path, image: &RgbaImage) -> bool {
    let found = || decode(&read_all(File::open(file)?)?);
    !file.is_symlink() && file.is_file() && found().is_ok_and(|found| found == *image)
}

fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    let mut limits = image::Limits::default();
    limits.max_image_width = Some(moonspark::Limits::default().image_side);
    limits.max_image_height = limits.max_image_width;
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    reader.limits(limits);
    Ok(reader.decode()?.into_rgba8())
}
