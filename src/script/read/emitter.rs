//! Reads an emitter or a beam.

use std::f64::consts::TAU;

use mlua::Value;

use super::{KeyTable, Read, look, param_keys, values};
use crate::{
    Param,
    compile::{Attr, AttributeKind, Names, Rule, Schema},
    curve::Curve,
    effect::{
        Beam, Collision, Emitter, Key, Keys, Look, Part, Schedule,
        keys::{self, Bound, Form, Owner, Spec},
    },
    ir::column,
    neighbors::{MOST_NEIGHBORS, Neighbors},
    random,
    script::{Vm, data},
};

/// The shortest `duration` that may loop, in seconds.
const SHORTEST_LOOP: f64 = 0.001;
const MOST_BURSTS: usize = 1024;

/// Reads an emitter or a beam of the scope that is about to be added to `schema`.
pub fn read(vm: &mut Vm, keys: &KeyTable, is_beam: bool, schema: &Schema, params: &[Param]) -> Read<(Names, Emitter)> {
    keys.only(vm, &if is_beam { Owner::Beam } else { Owner::Emitter }.names())?;
    let name = keys.with(vm, "name", values::text)?.unwrap_or("main".into());
    let ribbon = keys.choice(vm, keys::DRAW)?;
    let monochrome = keys.flag(vm, keys::MONOCHROME)?;
    let texture = look::texture(vm, keys, ribbon, monochrome)?;
    let one = Curve::constant(1.0);
    let (map_names, maps) = look::maps(vm, keys)?;
    let folder = vm.state.lock().images.folder.clone();
    let mut emitter = Emitter {
        name_key: random::name_key(&name),
        place: keys.place,
        strip_place: if is_beam { keys.place } else { keys.place_of(vm, if ribbon { "draw" } else { "trail" }) },
        keys: Keys::default(),
        functions: Vec::new(),
        param_keys: Vec::new(),
        written: keys.written(vm),
        rules: [None; _],
        schedule: schedule(vm, keys)?,
        max_particles: keys.amount(vm, keys::MAX_PARTICLES)? as usize,
        recycles: keys.choice(vm, keys::OVERFLOW)?,
        local: keys.choice(vm, if is_beam { keys::BEAM_SPACE } else { keys::SPACE })?,
        region: None,
        folder,
        drag: None,
        outward: keys.with(vm, "direction", is_outward)?.unwrap_or_default(),
        has_spread: !keys.get("spread").is_nil(),
        look: Look {
            pivot: keys.pair(vm, keys::PIVOT)?.map(|part| part as f32),
            size: one.clone(),
            scale: one.clone(),
            stretch: [one.clone(), one.clone()],
            alpha: one.clone(),
            additive: one.clone(),
            intensity: None,
            gradient: [(); 4].map(|()| one.clone()),
            frame: Curve::constant(0.0),
            frames: [0, 1].map(|axis| texture.frames.iter().map(|frame| frame[axis]).collect()),
            aligned: keys.choice(vm, keys::ALIGN)?,
            blends_frames: keys.flag(vm, keys::FRAME_BLEND)? && texture.frames.len() > 1,
            order: keys.choice(vm, keys::ORDER)?,
            snap: Some(keys.amount(vm, keys::SNAP)?).filter(|&grid| grid > 0.0),
        },
        image: texture.image,
        sheet: texture.sheet,
        natural_size: keys.get("size").is_nil().then(|| texture.width.unwrap_or(Key::Size.spec().default as f32)),
        blend: keys.choice(vm, keys::BLEND)?,
        filter: keys.choice(vm, keys::FILTER)?,
        ribbon,
        trail: look::trail(vm, keys, monochrome, params)?,
        beam: is_beam.then(|| beam(vm, keys)).transpose()?,
        collision: None,
        neighbors: neighbors(vm, keys)?,
        is_essential: keys.flag(vm, keys::ESSENTIAL)?,
        pixels: look::pixel_rules(vm, keys)?,
        map_names,
        maps: maps.into(),
        is_shaded: false,
    };
    texture.width.into_iter().for_each(|width| emitter.keys[Key::Size].fill(width.into()));
    if is_beam {
        emitter.keys[Key::Lifetime].fill(f64::INFINITY);
    } else if keys.get("direction").is_nil() {
        emitter.keys[Key::Spread].fill(TAU);
    }
    for &key in keys::NUMERIC {
        numeric(vm, keys, key, &mut emitter, params)?;
    }
    for key in ["delay", "duration"].into_iter().filter(|key| !keys.get(key).is_nil()) {
        keys.warn_of_draw(vm, key, "it can't be an fx.range either, so draw in start and emit from tick");
    }
    for rule in Rule::ALL {
        emitter.rules[rule as usize] = keys.function(vm, rule.name())?;
    }
    emitter.collision = collision(vm, keys, &mut emitter, params)?;
    if emitter.schedule.rate.is_some() && emitter.schedule.duration.is_infinite() {
        return Err(keys.error(vm, "rate", "is a curve, so the emitter needs a duration for it to run over"));
    }
    emitter.is_shaded = Part::ALL.into_iter().any(|part| emitter.shades(part));
    let attrs = attrs(vm, keys, is_beam, schema)?;
    let has_neighbors = emitter.neighbors.is_some();
    Ok((Names { name, attrs, is_beam, has_neighbors, scope: schema.scopes.len() }, emitter))
}

fn collision(vm: &mut Vm, keys: &KeyTable, emitter: &mut Emitter, params: &[Param]) -> Read<Option<Collision>> {
    let keys = match keys.get("collide") {
        Value::Nil => return Ok(emitter.rule(Rule::OnCollide).map(|_| Collision::default())),
        Value::Boolean(collides) => return Ok(collides.then(Collision::default)),
        Value::Table(table) => keys.within(vm, "collide", table, 1),
        other => return Err(keys.error(vm, "collide", values::not("true or a table, { bounce = 0.5 }", &other))),
    };
    keys.only(vm, &Owner::Collide.names())?;
    let follows_size = keys.get("radius").is_string();
    for (key, _) in Key::OF_COLLIDE {
        match key {
            Key::Radius if follows_size => {
                _ = keys.with(vm, "radius", |word| values::choice(word, key.spec().words))?
            }
            _ => numeric(vm, &keys, key, emitter, params)?,
        }
    }
    Ok(Some(Collision { groups: keys.with(vm, "with", groups)?, kills: keys.flag(vm, keys::KILL)?, follows_size }))
}

fn groups(value: &Value) -> Result<Vec<String>, String> {
    let wrong = || values::not("the name of a group, or a list of up to 64", value);
    let names = if value.is_table() { values::list(value, 64).ok_or_else(wrong)? } else { vec![value.clone()] };
    names.iter().map(|name| values::text(name).map_err(|_| wrong())).collect()
}

fn neighbors(vm: &Vm, emitter: &KeyTable) -> Read<Option<Neighbors>> {
    let Some(keys) = emitter.table(vm, "neighbors", "{ radius = pixels, max = count }")? else { return Ok(None) };
    keys.only(vm, &Owner::Neighbors.names())?;
    let radius = keys.amount(vm, keys::NEIGHBOR_RADIUS)?;
    if radius.is_nan() {
        return Err(emitter.error(vm, "neighbors", "needs a radius, in pixels"));
    }
    let most = keys.amount(vm, keys::NEIGHBOR_MAX)? as usize;
    if most > MOST_NEIGHBORS {
        return Err(keys.error(vm, "max", format!("is more than the limit of {MOST_NEIGHBORS} neighbours")));
    }
    Ok(Some(Neighbors { radius: radius as f32, most }))
}

fn is_outward(value: &Value) -> Result<bool, String> {
    let wrong = |_| values::not("an angle in radians (0 is right, -math.pi / 2 is up) or \"outward\"", value);
    let word = value.is_string().then(|| values::choice(value, Key::Direction.spec().words));
    Ok(word.transpose().map_err(wrong)?.is_some())
}

fn numeric(vm: &mut Vm, keys: &KeyTable, key: Key, emitter: &mut Emitter, params: &[Param]) -> Read<()> {
    let Spec { name, form, bound, .. } = *key.spec();
    let takes_curve = matches!(form, Form::RangeOrCurve | Form::NumberOrCurve);
    if let Some(param) = param_keys::named(vm, keys, name, params)? {
        match (param_keys::curves(param), param_keys::curves(param)) {
            (Some([curve]), _) if takes_curve => set_curve(emitter, key, curve),
            (_, Some(gradient)) if key == Key::Color => emitter.look.gradient = gradient,
            _ => emitter.param_keys.push(param_keys::numeric(vm, keys, key, param, &mut emitter.keys)?),
        }
        return Ok(());
    }
    let value = keys.get(name);
    let read = match (&value, data::kind(&value).as_deref(), key) {
        // These forms are read with the schedule, the beam and the direction.
        (Value::Nil, ..) | (Value::Table(_), None, Key::Burst) | (Value::Function(_), _, Key::From | Key::To) => {
            return Ok(());
        }
        (Value::String(_), _, Key::Direction) => return Ok(()),
        (Value::Function(_), ..) => {
            emitter.functions.extend(keys.function(vm, name)?.map(|function| (key, function)));
            return Ok(());
        }
        (.., Key::Shape) => {
            let region = data::shape::shape(&value, &mut vm.state.lock().images, &mut emitter.keys);
            emitter.region = region.map_err(|problem| keys.error(vm, name, problem))?;
            return Ok(());
        }
        (_, Some("curve"), _) if takes_curve => {
            values::curve(&value, "values", bound).map(|curve| set_curve(emitter, key, curve))
        }
        (_, Some("gradient"), Key::Color) => values::gradient(&value).map(|gradient| emitter.look.gradient = gradient),
        _ => values::numeric(key, &value, &mut emitter.keys),
    };
    keys.warn_of_draw(vm, name, "use fx.range or a function(e)");
    read.map_err(|problem| keys.error(vm, name, problem))
}

/// Gives a key a curve. The key's own number becomes neutral: 0 for `frame`, whose curve is added, and otherwise 1.
fn set_curve(emitter: &mut Emitter, key: Key, curve: Curve) {
    emitter.keys[key].fill(f64::from(key != Key::Frame));
    let look = &mut emitter.look;
    match key {
        Key::Size => look.size = curve,
        Key::Scale => look.scale = curve,
        Key::ScaleX => look.stretch[0] = curve,
        Key::ScaleY => look.stretch[1] = curve,
        Key::Alpha => look.alpha = curve,
        Key::Additive => look.additive = curve,
        Key::Frame => look.frame = curve,
        Key::Intensity => look.intensity = Some(curve),
        Key::Drag => emitter.drag = Some(curve),
        Key::Rate => emitter.schedule.rate = Some(curve),
        _ => unreachable!("it takes no curve"),
    }
}

fn schedule(vm: &Vm, keys: &KeyTable) -> Read<Schedule> {
    let duration = keys.amount(vm, keys::DURATION)?;
    let loops = keys.flag(vm, keys::LOOP)? && duration.is_finite();
    if loops && duration < SHORTEST_LOOP {
        return Err(keys.error(vm, "duration", "must be at least 0.001 (1 ms) to loop"));
    }
    let mut bursts = match keys.get("burst") {
        Value::Nil => Vec::new(),
        ref value @ Value::Table(ref list) if data::kind(value).is_none() => burst_list(vm, keys, list)?,
        _ => vec![(0.0, None)],
    };
    bursts.retain(|&(time, _)| time < duration || time == 0.0);
    bursts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let delay = keys.amount(vm, keys::DELAY)?;
    Ok(Schedule { bursts, delay, duration, loops, rate: None })
}

fn burst_list(vm: &Vm, keys: &KeyTable, list: &mlua::Table) -> Read<Vec<(f64, Option<f64>)>> {
    let wrong =
        || keys.error(vm, "burst", format!("must be a count or a list of up to {MOST_BURSTS} {{ time =, count = }}"));
    let items = keys.within(vm, "burst", list.clone(), 1).items(vm, &[]).map_err(|_| wrong())?;
    let mut previous = None;
    let burst = |item: &Value| {
        let table = item.as_table().filter(|_| items.len() <= MOST_BURSTS).ok_or_else(wrong)?;
        let burst = keys.within(vm, "burst", table.clone(), 2).after(vm, previous.take(), "count");
        burst.only(vm, keys::OF_BURST)?;
        let time = burst.number(vm, "time", Bound::NotNegative)?.unwrap_or_default();
        let count = burst.number(vm, "count", Bound::NotNegative)?.ok_or_else(wrong)?;
        previous = Some(burst);
        Ok((time, Some(count)))
    };
    items.iter().map(burst).collect()
}

fn beam(vm: &mut Vm, keys: &KeyTable) -> Read<Beam> {
    let mut ends = [None; 2];
    for (end, name) in ends.iter_mut().zip(["from", "to"]) {
        match keys.get(name) {
            Value::Nil => {
                return Err(keys.error(vm, name, "is missing; a beam needs from and to, each { x, y } or a function"));
            }
            Value::Function(_) => *end = keys.function(vm, name)?,
            _ => {}
        }
    }
    let strands = keys.amount(vm, keys::STRANDS)?;
    let nodes = keys.amount(vm, keys::NODES)?;
    let density = data::number(&keys.get("density")).unwrap_or(1.0);
    let limit = vm.state.lock().limits.particles;
    let counts = [("strands", strands), ("nodes", nodes), ("density", density)];
    if strands.max(1.0) * ((nodes + 1.0) * density.max(1.0) + 1.0) > limit as f64 {
        let largest = counts.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or("nodes", |count| count.0);
        let problem = format!("gives the beam more points than the limit of {limit} (particles)");
        return Err(keys.error(vm, largest, problem));
    }
    Ok(Beam { strands: strands as usize, nodes: nodes as usize, ends })
}

/// Reads `attrs`. `schema` holds the emitters that come before this emitter.
fn attrs(vm: &mut Vm, emitter: &KeyTable, is_beam: bool, schema: &Schema) -> Read<Vec<Attr>> {
    let Some(table) = emitter.table(vm, "attrs", "{ name = default }")? else { return Ok(Vec::new()) };
    let (names, limit) = (table.names(vm, "attribute")?, vm.state.lock().limits.attrs);
    if names.len() > limit {
        return Err(emitter.error(vm, "attrs", format!("has more than the limit of {limit} entries (attrs)")));
    }
    names.iter().for_each(|name| table.warn_of_draw(vm, name, "set it in spawn, or give emit an fx.range"));
    let of_beams = column::READ_ONLY_IN_BEAMS.iter().filter(|_| is_beam);
    let taken: Vec<&str> =
        column::ATTRIBUTES.iter().chain(&column::READ_ONLY).chain(&column::METHODS).chain(of_beams).copied().collect();
    let attr = |name: String| {
        let (kind, default) = match table.get(&name) {
            _ if taken.contains(&name.as_str()) => Err("is built in, so attrs can't declare it".into()),
            _ if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') => {
                Err("must be a name of letters, digits and _".into())
            }
            Value::Boolean(holds) => Ok((AttributeKind::Bool, holds.into())),
            Value::String(text) if let Ok(text) = text.to_str() => {
                schema.strings.hold(schema.emitters.len(), &text).map(|number| (AttributeKind::Text, number as f32))
            }
            value if let Some(number) = data::number(&value).filter(|number| !number.is_nan()) => {
                Ok((AttributeKind::Number, number as f32))
            }
            value => Err(values::not("a number, a boolean or a string", &value)),
        }
        .map_err(|problem: String| table.error(vm, &name, problem))?;
        Ok(Attr { name, kind, default })
    };
    names.into_iter().map(attr).collect()
}
