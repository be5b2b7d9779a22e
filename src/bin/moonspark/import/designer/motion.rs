//! The two modes of motion: gravity, and radius.

use anyhow::{Result, bail};

use super::{Change, Engine, Settings};
use crate::import::{
    Import,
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
    if radial.is_zero() && tangential.is_zero() {
        return Ok(());
    }
    let [x, y] = birthplace(emitter);
    let radial = emitter.drawn_once("radial", radial, lua::number);
    let tangential = emitter.drawn_once("tangential", tangential, lua::number);
    emitter.update.extend([
        format!("local out_x, out_y = fx.normalize(p.x - {x}, p.y - {y})"),
        format!("p.vx = p.vx + (out_x * {radial} - out_y * {tangential}) * dt"),
        format!("p.vy = p.vy + (out_y * {radial} + out_x * {tangential}) * dt"),
    ]);
    Ok(())
}

fn radius_mode(settings: &Settings, emitter: &mut Emitter, signs: Signs) -> Result<()> {
    let [x, y] = match settings.engine {
        Engine::Starling => ["e.x", "e.y"].map(String::from),
        Engine::Cocos => birthplace(emitter),
    };
    let y_sign = signs.y * signs.travel;
    let angle = emitter.drawn_once("angle", settings.range("angle")?.times(y_sign), lua::degrees);
    let turning =
        emitter.drawn_once("turning", settings.radius_mode_range("rotatePerSecond")?.times(y_sign), lua::degrees);
    let end = settings.unless_as_at_start(settings.radius_mode_range("minRadius")?);
    let radius = Change::new(settings.radius_mode_range("maxRadius")?, end, lua::number);
    emitter.attr("radius", radius.draw(radius.start));
    radius.drive(emitter, "radius");
    emitter.always(format!("local x, y = fx.polar(p.radius, {angle} + {turning} * p.age)"));
    emitter.always(format!("p.x, p.y = {x} - x, {y} - y"));
    Ok(())
}

/// Where the instance was when a particle was born.
fn birthplace(emitter: &mut Emitter) -> [String; 2] {
    [emitter.attr("centre_x", "e.x"), emitter.attr("centre_y", "e.y")]
}
