//! The textures and masks that an effect has loaded.

use std::{
    collections::HashMap,
    hash::{Hash, Hasher},
    sync::Arc,
};

use relative_path::RelativePath;

use super::stack::spent_budget;
use crate::{
    Image, Limits, Mask, diagnostic,
    image::{self, Allowance, AtlasFile, BUILTIN_NAMES, ImagePool, Pixels},
    source::{Files, folder_of},
};

/// What a texture is made from: the value of a `texture` key, with `monochrome`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TextureRequest {
    /// Built-ins or paths.
    pub names: Vec<String>,
    /// Columns and rows.
    pub grid: [u32; 2],
    /// The animation to take from an atlas.
    pub tag: Option<String>,
    pub monochrome: bool,
}

pub fn is_atlas(path: &str) -> bool {
    path.to_lowercase().ends_with(".json")
}

impl TextureRequest {
    /// The path of its atlas, if that is all that it is made from.
    pub fn atlas(&self) -> Option<&str> {
        if let ([only], [1, 1]) = (&self.names[..], self.grid) { is_atlas(only).then_some(only) } else { None }
    }
}

/// Textures, by their request and the folder that its paths start from. Each has a hash of what it was made from.
type Textures = HashMap<(String, TextureRequest), (u64, Arc<Image>)>;

pub struct ImageCache {
    files: Files,
    /// The folder that paths start from: the main script's, or a child's while that child is being read.
    pub folder: String,
    pool: Arc<ImagePool>,
    allowance: Allowance,
    textures: Textures,
    /// During a reload, the textures of the version that is being replaced.
    previous: Textures,
    masks: HashMap<String, Mask>,
    /// What each result of `fx.path` stands for. A module may hand its paths to effects in several folders.
    anchored: HashMap<String, String>,
}

const MOST_ANCHORED: usize = 4096;

/// Fails if the time is up for the script that has asked for an image.
fn check_time() -> Result<(), String> {
    spent_budget().map_or(Ok(()), |budget| Err(budget.message()))
}

impl ImageCache {
    pub fn new(
        files: Files,
        script: &str,
        limits: &Limits,
        pool: Arc<ImagePool>,
        previous: Option<&ImageCache>,
    ) -> Self {
        let previous = previous.map(|library| library.textures.clone()).unwrap_or_default();
        let (folder, allowance) = (folder_of(script).to_owned(), Allowance::new(limits));
        Self {
            files,
            folder,
            pool,
            allowance,
            textures: HashMap::new(),
            previous,
            masks: HashMap::new(),
            anchored: HashMap::new(),
        }
    }

    pub fn forget_previous(&mut self) {
        self.previous = HashMap::new();
    }

    /// How a script writes a path that is given from the root.
    pub fn path_to(&mut self, path: String) -> Result<String, String> {
        let mut written = RelativePath::new(&self.folder).relative(&path).into_string();
        if image::builtin(&written).is_some() || self.anchored.get(&written).is_some_and(|other| *other != path) {
            written.insert_str(0, "./");
            while self.anchored.get(&written).is_some_and(|other| *other != path) {
                written.insert_str(0, "./");
            }
        }
        if self.anchored.len() == MOST_ANCHORED && !self.anchored.contains_key(&written) {
            return Err(format!("fx.path has been given more than the limit of {MOST_ANCHORED} names"));
        }
        self.anchored.insert(written.clone(), path);
        Ok(written)
    }

    /// The path from the root for what a script has `written`.
    pub fn resolve(&self, folder: &str, written: &str) -> Result<String, String> {
        self.anchored.get(written).cloned().map_or_else(|| Files::resolve(folder, written), Ok)
    }

    fn read(&self, written: &str) -> Result<Vec<u8>, String> {
        check_time()?;
        Ok(self.files.read(&[self.resolve(&self.folder, written)?])?.1)
    }

    /// An atlas's description, and the bytes of its image.
    fn read_atlas(&self, written: &str) -> Result<(AtlasFile, Vec<u8>), String> {
        let (path, bytes) = self.files.read(&[self.resolve(&self.folder, written)?])?;
        let unusable = |problem| format!("can't use '{written}': {problem}");
        let atlas = AtlasFile::parse(&bytes).map_err(unusable)?;
        check_time()?;
        let image = Files::resolve(folder_of(&path), &atlas.image_name(&path)).and_then(|it| self.files.read(&[it]));
        Ok((atlas, image.map_err(unusable)?.1))
    }

    pub fn mask(&mut self, written: &str) -> Result<Mask, String> {
        let path = self.resolve(&self.folder, written)?;
        if let Some(mask) = self.masks.get(&path) {
            return Ok(mask.clone());
        }
        let unusable = |problem| format!("can't use '{written}': {problem}");
        let pixels = image::decode(&self.read(written)?, &self.allowance, check_time).map_err(unusable)?;
        self.allowance.take(pixels.width(), pixels.height()).map_err(unusable)?;
        Ok(self.masks.entry(path).or_insert(Mask::from_pixels(&pixels)).clone())
    }

    /// A built-in or an image file, as a single frame. An error ends a sentence that starts with a key's name.
    pub fn whole(&mut self, name: String) -> Result<Arc<Image>, String> {
        if is_atlas(&name) {
            return Err("must be one image, and not an atlas".into());
        }
        let request = TextureRequest { names: vec![name], grid: [1, 1], tag: None, monochrome: false };
        self.texture(&request).map_err(|problem| format!("is unusable: {problem}"))
    }

    pub fn texture(&mut self, request: &TextureRequest) -> Result<Arc<Image>, String> {
        if let ([name], [1, 1]) = (&request.names[..], request.grid)
            && let Some(builtin) = image::builtin(name)
        {
            return Ok(builtin.clone());
        }
        let key = (self.folder.clone(), request.clone());
        if let Some((_, known)) = self.textures.get(&key) {
            return Ok(known.clone());
        }
        let unusable = |problem| match &request.names[..] {
            [name] => format!("can't use '{name}': {problem}"),
            names => format!("can't use these {} images as one texture: {problem}", names.len()),
        };
        let hash = self.hash(request)?;
        let previous = self.previous.get(&key).cloned();
        let unchanged = previous.clone().filter(|previous| previous.0 == hash).map(|previous| previous.1);
        let texture = match unchanged.or_else(|| self.pool.share(hash, previous.as_ref().map(|previous| &*previous.1)))
        {
            Some(known) => {
                self.allowance.take(known.width(), known.height()).map_err(unusable)?;
                known
            }
            None => {
                let mut new = Image::from_frames(self.frames(request)?, &mut self.allowance).map_err(unusable)?;
                if request.monochrome {
                    new = new.monochrome();
                }
                if let Some((_, old)) = previous.filter(|previous| !self.pool.is_shared(previous.0)) {
                    new = new.succeeding(&old);
                }
                self.pool.add(hash, new)
            }
        };
        self.textures.insert(key, (hash, texture.clone()));
        Ok(texture)
    }

    /// A hash of everything that decides a texture's pixels.
    fn hash(&self, request: &TextureRequest) -> Result<u64, String> {
        let mut hasher = self.pool.hasher();
        (request.grid, &request.tag, request.monochrome).hash(&mut hasher);
        if let Some(atlas) = request.atlas() {
            self.read_atlas(atlas)?.1.hash(&mut hasher);
        }
        for name in &request.names {
            let unknown = |problem| match name.contains(['.', '/', '\\']) {
                true => problem,
                false => diagnostic::unknown("built-in texture", name, BUILTIN_NAMES),
            };
            match image::builtin(name) {
                Some(_) => name.hash(&mut hasher),
                None => self.read(name).map_err(unknown)?.hash(&mut hasher),
            }
        }
        Ok(hasher.finish())
    }

    fn frames(&self, request: &TextureRequest) -> Result<Vec<Pixels>, String> {
        // The frames are charged to a copy, since only the atlas made of them is kept.
        let (mut frames, mut allowance) = (Vec::new(), self.allowance.clone());
        if let Some(name) = request.atlas() {
            let (atlas, image) = self.read_atlas(name)?;
            let frames = image::decode(&image, &allowance, check_time)
                .and_then(|pixels| atlas.frames(&pixels, request.tag.as_deref(), &mut allowance, check_time));
            return frames.map_err(|problem| format!("can't use '{name}': {problem}"));
        }
        for name in &request.names {
            let unusable = |problem| format!("can't use '{name}': {problem}");
            let pixels = match image::builtin(name) {
                Some(builtin) => builtin.to_pixels(),
                None => image::decode(&self.read(name)?, &allowance, check_time).map_err(unusable)?,
            };
            allowance.take(pixels.width(), pixels.height()).map_err(unusable)?;
            match request.grid {
                [1, 1] => frames.push(pixels),
                [columns, rows] => frames.extend(image::split_sheet(&pixels, columns, rows).map_err(unusable)?),
            }
        }
        Ok(frames)
    }
}
