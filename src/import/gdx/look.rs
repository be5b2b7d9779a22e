//! Images, size and colour.

use anyhow::Result;
use image::RgbaImage;

use super::{Conversion, Scaled, Span};
use crate::import::{
    behavior::Behavior,
    images::Texture,
    lua::{self, Range},
    quoted,
};

/// As in a script's texture.
const MOST_IMAGES: usize = 1024;

impl Conversion<'_> {
    pub fn look(&mut self) -> Result<()> {
        let aspect = self.texture();
        if self.options.is_on("additive") {
            self.emitter.set("blend", lua::text("add"));
        }
        if self.options.is_on("behind") {
            self.emitter.set("layer", -1);
        }
        // The older layout has one scale. Each is in pixels.
        let width = self.sections.find("Scale").map_or_else(|| self.sections.get("X Scale"), Ok)?.scaled()?;
        match self.sections.active("Y Scale") {
            Some(height) => {
                self.emitter.set("size", 1);
                self.look_key("scale_x", &width);
                self.look_key("scale_y", &height.scaled()?.times(aspect));
            }
            // A negative scale mirrors the sprite, and a size can't be negative.
            None if width.can_be_below(0.0) => {
                self.emitter.set("size", 1);
                let both = Behavior::setting("timeline", "scale_x").with("also", lua::text("scale_y"));
                let timeline = self.with_value(both, Span::Life, "scale", &width, lua::number);
                self.emitter.add(timeline);
            }
            None => self.look_key("size", &width),
        }
        self.tint()?;
        let alpha = Scaled { is_relative: false, ..self.sections.get("Transparency")?.scaled()? };
        if alpha.steady() != Some(Range::between(1.0, 1.0)) {
            self.look_key("alpha", &alpha);
        }
        Ok(())
    }

    /// Gives the first image's width over its height.
    fn texture(&mut self) -> f64 {
        let is_random = self.options.is("spriteMode", "random");
        let has_frames = is_random || self.options.is("spriteMode", "animated");
        let paths = self.sections.images.iter().take(if has_frames { MOST_IMAGES } else { 1 });
        let mut textures: Vec<Texture> = paths.map(|path| self.image(path)).collect();
        if textures.is_empty() {
            self.warn(&format!("there is no Image Path, so '{}' stands in", Texture::STAND_IN));
            textures.push(Texture::stand_in());
        }
        if let [only] = &textures[..] {
            self.emitter.set("texture", &only.lua);
        } else {
            let names: Vec<_> = textures.iter().map(|texture| &*texture.lua).collect();
            self.emitter.set("texture", format!("{{ {} }}", names.join(", ")));
            // At the very end of a life, a whole number would wrap to the first.
            let frames = [0.0, textures.len() as f64 - 0.001];
            self.emitter.set("frame", lua::call(if is_random { "fx.range" } else { "fx.curve" }, frames));
        }
        textures[0].aspect
    }

    fn image(&mut self, path: &str) -> Texture {
        let texture = self.import.images.read(path).and_then(|mut image| {
            if self.options.is_on("premultipliedAlpha") && !unpremultiply(&mut image) {
                self.warn(&format!(
                    "premultipliedAlpha is on, but the image {} has colours brighter than their alpha, which show as \
                     they do in libGDX. If your game premultiplies the image as it packs it, turn the option off and \
                     import again",
                    quoted(path)
                ));
            }
            self.import.images.add(path, &image)
        });
        texture.unwrap_or_else(|error| {
            self.warn(&format!(
                "the image {} can't be used, so '{}' stands in: {error}",
                quoted(path),
                Texture::STAND_IN
            ));
            Texture::stand_in()
        })
    }

    /// Sets a key that is also an attribute, or has a behavior set that.
    fn look_key(&mut self, key: &str, value: &Scaled) {
        match value.steady() {
            Some(range) => self.emitter.set(key, range.key(lua::number)),
            None if !value.is_random() => self.emitter.set(key, value.curve(Range::middle, lua::number)),
            // A key's curve multiplies the attribute.
            None if value.low.is_zero() => {
                self.emitter.set(key, value.curve_of_shares());
                self.emitter.add(Behavior::setting("at_birth", key).with("value", value.high.key(lua::number)));
            }
            None => self.follow(key, value, lua::number),
        }
    }

    fn tint(&mut self) -> Result<()> {
        let section = self.sections.get("Tint")?;
        let parts = section.list("colors", 3)?;
        let colors: Vec<_> = parts.chunks(3).map(|rgb| lua::color([rgb[0], rgb[1], rgb[2], 1.0])).collect();
        if colors.iter().any(|color| *color != colors[0]) {
            self.emitter.set("color", lua::keyframes("fx.gradient", &section.list("timeline", 1)?, &colors));
        } else if colors[0] != lua::color([1.0; 4]) {
            self.emitter.set("color", &colors[0]);
        }
        Ok(())
    }
}

/// Divides each pixel's colour by its alpha, as a script's textures have it. Says whether the image really was
/// premultiplied. A pixel that is brighter than its alpha gets a higher alpha, so that it gives the same light.
fn unpremultiply(image: &mut RgbaImage) -> bool {
    let mut was_premultiplied = true;
    for pixel in image.pixels_mut() {
        let alpha = pixel.0.into_iter().max().unwrap_or(0);
        // Rounding can put a colour one above its alpha.
        was_premultiplied &= alpha - pixel[3] <= 1;
        pixel.0 = pixel.0.map(|part| (f32::from(part) * 255.0 / f32::from(alpha.max(1))).round() as u8);
        pixel[3] = alpha;
    }
    was_premultiplied
}
