//! The two modes of motion: gravity, and radius.

use anyhow::{Result, bail};

use super::{Change, Engine, Settings};
use crate::import::{
    Import,
    behavior::Behavior,
    lua::{self, Range},
    script::Emitter,
};

/// What a file's motion is multiplied by, on its way to a script's.
#[derive(Clone, Copy)]
struct Signs {
    /// -1 if the file's y is up.
    y: f64,
    /// cocos2d-x's `yCoordFlipped`. It reverses all travel in gravity mode, and only y in radius mode. Starling
    /// has no such setting.
    travel: f64,
}

pub fn add(settings: &Settings, emitter: &mut Emitter, import: &Import) -> Result<()> {
    let sign = |is_negative: bool| if is_negative { -1.0 } else { 1.0 };
    let is_cocos = settings.engine == Engine::Cocos;
    let signs = Signs {
        y: sign(is_cocos != import.flips_y),
        travel: sign(is_cocos && settings.number_or("yCoordFlipped", 1.0)? < 0.0),
    };
    match settings.number("emitterType")? {
        0.0 => gravity_mode(settings, emitter, signs),
        1.0 => radius_mode(settings, emitter, signs),
        other => bail!("emitterType is {other}, and only 0 (gravity) and 1 (radius) are known"),
    }
}

fn gravity_mode(settings: &Settings, emitter: &mut Emitter, signs: Signs) -> Result<()> {
    let extent = [settings.number("sourcePositionVariancex")?, settings.number("sourcePositionVariancey")?];
    if extent != [0.0; 2] {
        emitter.set("shape", lua::call("fx.box", extent.map(|variance| 2.0 * variance.abs())));
    }
    let speed = settings.range("speed")?;
    if !speed.is_zero() {
        let half_turn = if signs.travel < 0.0 { 180.0 } else { 0.0 };
        let angle = settings.range("angle")?.map(|angle| angle * signs.y + half_turn);
        emitter.set("direction", lua::degrees(angle.middle()));
        emitter.set_unless_zero("spread", Range::default().map(|_| angle.high - angle.low), lua::degrees);
        emitter.set("speed", speed.key(lua::number));
    }
    let gravity = [settings.number("gravityx")?, settings.number("gravityy")? * signs.y];
    if gravity != [0.0; 2] {
        let [x, y] = gravity.map(|part| lua::number(part * signs.travel));
        emitter.set("gravity", format!("{{ {x}, {y} }}"));
    }

    let radial = settings.range_by("radialAcceleration", "radialAccelVariance")?.times(signs.travel);
    let tangential = settings.range_by("tangentialAcceleration", "tangentialAccelVariance")?;
    let tangential = tangential.times(signs.travel * signs.y);
    if !(radial.is_zero() && tangential.is_zero()) {
        let accelerate = Behavior::new("accelerate").with_range("radial", radial, lua::number);
        emitter.add(accelerate.with_range("tangential", tangential, lua::number));
    }
    Ok(())
}

fn radius_mode(settings: &Settings, emitter: &mut Emitter, signs: Signs) -> Result<()> {
    let y_sign = signs.y * signs.travel;
    let orbit = Behavior::new("orbit")
        .with_range("angle", settings.range("angle")?.times(y_sign), lua::degrees)
        .with_range("turning", settings.radius_mode_range("rotatePerSecond")?.times(y_sign), lua::degrees)
        .with_if(settings.engine == Engine::Starling, "follows", true);
    let end = settings.unless_as_at_start(settings.radius_mode_range("minRadius")?);
    emitter.add(Change::new(settings.radius_mode_range("maxRadius")?, end, lua::number).of_attribute("radius"));
    emitter.add(orbit);
    Ok(())
}
