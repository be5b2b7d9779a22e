//! The images and atlases that a `texture` can name.

use relative_path::RelativePath;

use crate::{
    Limits, Source,
    catalog::is_image,
    image::{self, Allowance, AtlasFile, Pixels},
    script::is_atlas,
    source::{Files, folder_of},
};

/// An image, or the image of an atlas.
pub struct Picture {
    pub pixels: Pixels,
    /// For an atlas, its animations by name. The first has no name, and is all the frames. Each has its count of frames.
    pub animations: Vec<(String, usize)>,
}

/// The path of an atlas's image.
pub fn image_of(atlas: &AtlasFile, path: &str) -> Result<String, String> {
    Files::resolve(folder_of(path), &atlas.image_name(path))
}

pub fn read_atlas(source: &dyn Source, path: &str) -> Result<AtlasFile, String> {
    AtlasFile::parse(&source.read(path).map_err(|error| error.to_string())?)
}

/// Whether a file is an image by its name, or an atlas by its contents.
pub fn is_picture(source: &dyn Source, path: &str) -> bool {
    is_image(path) || is_atlas(path) && read_atlas(source, path).is_ok()
}

impl Picture {
    /// `path` is a built-in's name, or a path in the source.
    pub fn load(source: &dyn Source, path: &str) -> Result<Self, String> {
        if let Some(image) = image::builtin(path) {
            let pixels = Pixels::from_raw(image.width(), image.height(), image.pixels().to_vec());
            return Ok(Self { pixels: pixels.unwrap_or_default(), animations: Vec::new() });
        }
        let atlas = is_atlas(path).then(|| read_atlas(source, path)).transpose()?;
        let file = atlas.as_ref().map_or(Ok(path.into()), |atlas| image_of(atlas, path))?;
        let bytes = source.read(&file).map_err(|error| format!("can't read '{file}': {error}"))?;
        let pixels = image::decode(&bytes, &Allowance::new(&Limits::default()), || Ok(()))?;
        Ok(Self { pixels, animations: atlas.map(|atlas| atlas.lengths()).unwrap_or_default() })
    }
}

/// How a script in `folder` writes the path of a file.
pub fn written(folder: &str, path: &str) -> String {
    RelativePath::new(folder).relative(path).into_string()
}

/// The built-in's name, or the path in the source, that a script in `folder` means by what it has written.
pub fn meant(folder: &str, written: &str) -> String {
    let path = Files::resolve(folder, written).ok().filter(|_| image::builtin(written).is_none());
    path.unwrap_or(written.into())
}
