//! Reads the keys of an emitter, a beam or a canvas.

use std::f64::consts::TAU;

use mlua::Value;

use super::{
    KeyTable, Read,
    behaviors::{Behaviors, Holder},
    look, param_keys, schedule, values,
};
use crate::{
    Filter, Param,
    compile::{Attr, AttributeKind, Names, Rule, Schema},
    curve::Curve,
    effect::{
        Beam, Canvas, Collision, Emitter, Key, Keys, Look, Order, Part,
        keys::{self, Align, Bound, Form, Owner, Spec},
    },
    ir::column,
    neighbors::{MOST_NEIGHBORS, Neighbors},
    random,
    script::{Vm, data},
};

/// Reads an emitter, a beam or a canvas of the scope that is about to be added to `schema`. Its names have been checked, and
/// `listed` are the behaviors in its list.
pub fn read(
    vm: &mut Vm,
    keys: &KeyTable,
    (owner, listed): (Owner, &[Value]),
    schema: &Schema,
    params: &[Param],
) -> Read<(Names, Emitter)> {
    let (is_beam, is_canvas) = (owner == Owner::Beam, owner == Owner::Canvas);
    let name = keys.with(vm, "name", values::text)?.unwrap_or("main".into());
    let (name_key, local) =
        (random::name_key(&name), keys.choice(vm, if is_beam { keys::BEAM_SPACE } else { keys::SPACE })?);
    let behaviors = Behaviors::read(vm, keys, listed, Holder { owner, name_key, is_local: local, params })?;
    let attrs = attrs(vm, keys, &behaviors, is_beam, schema)?;
    let cell = keys.number(vm, "cell", Bound::Span)?.map(|cell| cell.min(Canvas::LARGEST_CELL));
    let names = Names { name, attrs, is_beam, is_canvas, has_neighbors: false, scope: schema.scopes.len() };
    let ribbon = keys.choice(vm, keys::DRAW)?;
    let monochrome = keys.flag(vm, keys::MONOCHROME)?;
    let texture = look::texture(vm, keys, ribbon, monochrome)?;
    let one = Curve::constant(1.0);
    let (map_names, maps) = look::maps(vm, keys, &behaviors)?;
    let folder = vm.state.lock().images.folder.clone();
    let mut emitter = Emitter {
        name_key,
        place: keys.place,
        strip_place: if is_beam { keys.place } else { keys.place_of(vm, if ribbon { "draw" } else { "trail" }) },
        keys: Keys::default(),
        functions: Vec::new(),
        param_keys: Vec::new(),
        written: keys.written(vm),
        rules: [None; _],
        schedule: schedule::read(vm, keys, params)?,
        max_particles: keys.amount(vm, keys::MAX_PARTICLES)? as usize,
        recycles: keys.choice(vm, keys::OVERFLOW)?,
        local,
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
            aligned: keys.choice(vm, keys::ALIGN)? == Align::Velocity,
            lies_flat: keys.choice(vm, keys::ALIGN)? == Align::Ground,
            behind: keys.number(vm, "behind", Bound::Whole)?.map(|layer| layer as i32),
            blends_frames: keys.flag(vm, keys::FRAME_BLEND)? && texture.frames.len() > 1,
            order: look::order(vm, keys, &names)?,
            snap: Some(keys.amount(vm, keys::SNAP)?).filter(|&grid| grid > 0.0),
        },
        image: texture.image,
        sheet: texture.sheet,
        natural_size: keys.get("size").is_nil().then(|| texture.width.unwrap_or(Key::Size.spec().default as f32)),
        blend: keys.choice(vm, keys::BLEND)?,
        filter: if cell.is_some() { Filter::Nearest } else { keys.choice(vm, keys::FILTER)? },
        ribbon,
        trail: look::trail(vm, keys, monochrome, params)?,
        beam: is_beam.then(|| beam(vm, keys)).transpose()?,
        shadow: look::shadow(vm, keys)?,
        canvas: is_canvas.then_some(Canvas { cell }),
        drawn_into: None,
        collision: None,
        neighbors: neighbors(vm, keys)?,
        is_essential: keys.flag(vm, keys::ESSENTIAL)?,
        pixels: look::pixel_rules(vm, keys, &behaviors)?,
        map_names,
        maps: maps.into(),
        is_shaded: false,
        is_plainly_placed: true,
        has_plain_sprites: false,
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
    for rule in Rule::ALL.into_iter().filter(|&rule| is_beam || rule != Rule::Point) {
        emitter.rules[rule as usize] = behaviors.rule(vm, keys, rule.name())?;
    }
    let of_sprites = [
        ("shadow", emitter.shadow.is_some()),
        ("behind", emitter.look.behind.is_some()),
        ("align", emitter.look.lies_flat),
    ];
    if let Some((key, _)) = of_sprites.into_iter().find(|key| key.1 && ribbon) {
        return Err(keys.error(vm, key, "is for sprites, but this draws a ribbon"));
    }
    emitter.collision = collision(vm, keys, &mut emitter, params)?;
    if emitter.schedule.rate.is_some() && emitter.schedule.duration.is_infinite() {
        return Err(keys.error(vm, "rate", "is a curve, so the emitter needs a duration for it to run over"));
    }
    emitter.is_plainly_placed = !is_canvas && emitter.shadow.is_none() && emitter.look.behind.is_none();
    emitter.is_shaded = Part::ALL.into_iter().any(|part| emitter.shades(part));
    emitter.has_plain_sprites = emitter.is_plainly_placed
        && !(emitter.is_shaded || ribbon || emitter.trail.is_some() || emitter.look.lies_flat)
        && emitter.look.order == Order::Newest;
    Ok((Names { has_neighbors: emitter.neighbors.is_some(), ..names }, emitter))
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

/// Reads the emitter's `attrs`, and then its behaviors'. `schema` holds the emitters that come before this emitter.
fn attrs(vm: &mut Vm, emitter: &KeyTable, behaviors: &Behaviors, is_beam: bool, schema: &Schema) -> Read<Vec<Attr>> {
    let (mut all, limit) = (Vec::<Attr>::new(), vm.state.lock().limits.attrs);
    let own = emitter.table(vm, "attrs", "{ name = default }")?;
    for table in own.into_iter().chain(behaviors.attrs(vm)?) {
        for name in table.names(vm, "attribute")? {
            let known = all.iter().find(|known| known.name == name).map(|known| known.kind);
            if known.is_none() && all.len() == limit {
                return Err(emitter.error(vm, "attrs", format!("has more than the limit of {limit} entries (attrs)")));
            }
            table.warn_of_draw(vm, &name, "set it in spawn, or give emit an fx.range");
            let attr =
                attr(&table, name.clone(), is_beam, schema).map_err(|problem| table.error(vm, &name, problem))?;
            match known {
                None => all.push(attr),
                Some(kind) if kind == attr.kind => {}
                Some(kind) => {
                    let [here, there] = [attr.kind, kind].map(AttributeKind::name);
                    return Err(table.error(
                        vm,
                        &name,
                        format!("is a {here} here, but earlier attrs make it a {there}"),
                    ));
                }
            }
        }
    }
    Ok(all)
}

fn attr(table: &KeyTable, name: String, is_beam: bool, schema: &Schema) -> Result<Attr, String> {
    let of_beams = column::READ_ONLY_IN_BEAMS.iter().filter(|_| is_beam);
    let mut taken =
        column::ATTRIBUTES[..column::Z].iter().chain(&column::READ_ONLY).chain(&column::METHODS).chain(of_beams);
    let (kind, default) = match table.get(&name) {
        _ if taken.any(|taken| *taken == name) => Err("is built in, so attrs can't declare it".into()),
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
    }?;
    Ok(Attr { name, kind, default })
}
