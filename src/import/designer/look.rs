//! Texture, size, rotation and colour.

use anyhow::Result;

use super::{Change, Engine, Settings, blend};
use crate::import::{
    Import,
    behavior::Behavior,
    images::Texture,
    lua::{self, Range},
    quoted,
    script::Emitter,
};

/// Starling draws nothing smaller.
const STARLING_LEAST_SIZE: f64 = 0.1;

pub fn add(settings: &Settings, emitter: &mut Emitter, import: &mut Import) -> Result<()> {
    let texture = texture(settings, import);
    emitter.set("texture", &texture.lua);
    let uses_alpha = blend::add(settings, emitter, import);
    size(settings, emitter)?;
    // It draws every sprite square.
    if settings.engine == Engine::Cocos && texture.aspect != 1.0 {
        emitter.set("scale_y", lua::number(texture.aspect));
    }
    rotation(settings, emitter)?;
    color(settings, emitter, uses_alpha)
}

fn texture(settings: &Settings, import: &mut Import) -> Texture {
    let path = settings.text("textureFileName").unwrap_or("texture");
    let images = &mut import.images;
    let found = match (settings.text("textureImageData"), settings.engine) {
        (None, _) => images.add_file(path),
        (Some(data), Engine::Cocos) => images.add_file(path).or_else(|_| images.add_embedded(path, data)),
        (Some(data), Engine::Starling) => {
            images.add_embedded(path, data).or_else(|error| images.add_file(path).map_err(|_| error))
        }
    };
    found.unwrap_or_else(|error| {
        import.warn(format!("the image {} can't be used, so '{}' stands in: {error}", quoted(path), Texture::STAND_IN));
        Texture::stand_in()
    })
}

fn size(settings: &Settings, emitter: &mut Emitter) -> Result<()> {
    let least = if settings.engine == Engine::Starling { STARLING_LEAST_SIZE } else { 0.0 };
    let end = settings.unless_as_at_start(settings.range("finishParticleSize")?);
    let size = Change::new(settings.range("startParticleSize")?, end, lua::number).within(least, f64::INFINITY);
    match size.fixed_ends() {
        Some([start, end]) if start == end => emitter.set("size", lua::number(start)),
        Some(ends) => emitter.set("size", lua::call("fx.curve", ends)),
        None if size.end.is_none() && size.start.low >= least => emitter.set("size", size.start.key(lua::number)),
        None => emitter.add(size.of_attribute("size")),
    }
    Ok(())
}

/// In both engines, a positive angle is clockwise on the screen.
fn rotation(settings: &Settings, emitter: &mut Emitter) -> Result<()> {
    let rotation = Change::new(settings.range("rotationStart")?, Some(settings.range("rotationEnd")?), lua::degrees);
    emitter.set_unless_zero("rotation", rotation.start, lua::degrees);
    if let Some(end) = rotation.end {
        emitter.add(Behavior::new("turn_to").with("angle", end.key(lua::degrees)));
    }
    if settings.engine == Engine::Cocos && settings.is_on("rotationIsDir") && settings.number("emitterType")? == 0.0 {
        // The direction is the file's own, even where `yCoordFlipped` reverses the travel.
        let is_reversed = settings.number_or("yCoordFlipped", 1.0)? < 0.0;
        emitter.add(Behavior::new("face_velocity").with_if(is_reversed, "reversed", true));
    }
    Ok(())
}

fn color(settings: &Settings, emitter: &mut Emitter, uses_alpha: bool) -> Result<()> {
    let change = |part: &str| -> Result<Change> {
        let range = |end: &str| settings.range_by(&format!("{end}Color{part}"), &format!("{end}ColorVariance{part}"));
        let change = Change::new(range("start")?, Some(range("finish")?), lua::number);
        Ok(if settings.engine == Engine::Cocos { change.within(0.0, 1.0) } else { change })
    };
    let alpha = if uses_alpha { change("Alpha")? } else { Change::new(Range::between(1.0, 1.0), None, lua::number) };
    let parts = [change("Red")?, change("Green")?, change("Blue")?, alpha];
    // A part that differs among particles is left to a behavior.
    let [start, end] = [0, 1].map(|end| lua::color(parts.map(|part| part.fixed_ends().map_or(1.0, |ends| ends[end]))));
    if start != end {
        emitter.set("color", format!("fx.gradient({start}, {end})"));
    } else if start != lua::color([1.0; 4]) {
        emitter.set("color", start);
    }
    for (part, attribute) in parts.into_iter().zip(["r", "g", "b", "alpha"]) {
        if part.fixed_ends().is_none() {
            emitter.add(part.of_attribute(attribute));
        }
    }
    Ok(())
}
