//! Textures, maps, trails, shadows, the order of sprites, and pixel rules.

use std::sync::Arc;

use mlua::Value;

use super::{KeyTable, Read, behaviors::Behaviors, param_keys, values};
use crate::{
    Image, Param,
    compile::{AttributeKind, Names},
    curve::Curve,
    effect::{
        FunctionId, Order, Shadow, Trail,
        keys::{self, Bound, Owner, Setting},
    },
    frame::MOST_MAPS,
    image::{self, MAX_REGIONS, Sheet},
    ir::surface::Reading,
    script::{
        Vm, data,
        images::{TextureRequest, is_atlas},
    },
};

pub struct Texture {
    pub image: Arc<Image>,
    pub sheet: Sheet,
    /// Each frame's width and height, for a `size` of 1.
    pub frames: Vec<[f32; 2]>,
    /// The first frame's width, if it comes from a file.
    pub width: Option<f32>,
}

pub fn texture(vm: &Vm, keys: &KeyTable, for_strip: bool, monochrome: bool) -> Read<Texture> {
    let mut request =
        TextureRequest { names: vec![keys::TEXTURE.spec.words[0].into()], grid: [1, 1], tag: None, monochrome };
    match keys.get("texture") {
        Value::Nil if for_strip => {
            let sheet = Sheet { grid: [1, 1], frames: 1, monochrome };
            return Ok(Texture { image: image::band().clone(), sheet, frames: vec![[1.0; 2]], width: None });
        }
        Value::Nil => {}
        Value::Table(table) => {
            let list = keys.within(vm, "texture", table, 1);
            let names = list.items(vm, keys::OF_SHEET)?.iter().map(values::text).collect::<Result<_, _>>();
            request.names =
                names.map_err(|_| keys.error(vm, "texture", "must list the names of built-ins or image files"))?;
            for (count, key) in request.grid.iter_mut().zip(keys::OF_SHEET) {
                *count = list.number(vm, key, Bound::WholeFrom(1))?.unwrap_or(1.0) as u32;
            }
            request.tag = list.with(vm, "tag", values::text)?;
        }
        other => {
            let wanted = "a built-in's name, an image's path or a list of them";
            let wrong = |_| keys.error(vm, "texture", values::not(wanted, &other));
            request.names = vec![values::text(&other).map_err(wrong)?];
        }
    }
    let each = u64::from(request.grid[0]) * u64::from(request.grid[1]);
    if !(1..=MAX_REGIONS as u64).contains(&each.saturating_mul(request.names.len() as u64)) {
        return Err(keys.error(vm, "texture", format!("must have from 1 to the limit of {MAX_REGIONS} frames")));
    }
    if request.atlas().is_none() && (request.tag.is_some() || request.names.iter().any(|name| is_atlas(name))) {
        let problem =
            "may be one atlas with a tag, as in { \"boom.json\", tag = \"idle\" }; an atlas goes in no list or sheet";
        return Err(keys.error(vm, "texture", problem));
    }
    let image = vm.state.lock().images.texture(&request);
    let image = image.map_err(|problem| keys.error(vm, "texture", format!("is unusable: {problem}")))?;
    let from_file =
        |frame: usize| request.atlas().is_some() || image::builtin(&request.names[frame / each as usize]).is_none();
    let first = image.region_size(0)[0];
    // A built-in has no size of its own, so next to one, frames are as wide as the first.
    let proportion = |frame: usize| {
        let size = image.region_size(frame);
        match from_file(frame) {
            true => size.map(|side| side / if from_file(0) { first } else { size[0] }),
            false => [1.0, image::builtin_height(&request.names[frame / each as usize])],
        }
    };
    Ok(Texture {
        frames: (0..image.regions().len()).map(proportion).collect(),
        width: from_file(0).then_some(first),
        sheet: Sheet { grid: request.grid, frames: image.regions().len(), monochrome },
        image,
    })
}

pub fn trail(vm: &Vm, emitter: &KeyTable, monochrome: bool, params: &[Param]) -> Read<Option<Trail>> {
    let Some(keys) = emitter.table(vm, "trail", "{ duration = seconds }")? else { return Ok(None) };
    keys.only(vm, &Owner::Trail.names())?;
    let duration = keys.amount(vm, keys::TRAIL_DURATION)?;
    if duration.is_nan() {
        return Err(emitter.error(vm, "trail", "needs a duration, in seconds"));
    }
    let along = |Setting { spec, .. }| {
        if let Some([curve]) = trail_param(vm, &keys, spec.name, params)? {
            return Ok(curve);
        }
        let read = |value: &Value| match data::kind(value).as_deref() {
            Some("curve") => values::curve(value, "values", spec.bound),
            _ if data::number(value).is_some() => Ok(Curve::constant(values::number(value, spec.bound)? as f32)),
            _ => Err(values::not("a number or fx.curve(head, ..., tail)", value)),
        };
        Ok(keys.with(vm, spec.name, read)?.unwrap_or(Curve::constant(spec.default as f32)))
    };
    Ok(Some(Trail {
        duration,
        width: along(keys::TRAIL_WIDTH)?,
        alpha: along(keys::TRAIL_ALPHA)?,
        color: match trail_param(vm, &keys, "color", params)? {
            None => keys.with(vm, "color", trail_color)?,
            of_param => of_param,
        },
        image: texture(vm, &keys, true, monochrome)?.image,
    }))
}

/// The curves of a trail's key, if it is an `fx.param`.
fn trail_param<const CHANNELS: usize>(
    vm: &Vm,
    keys: &KeyTable,
    key: &str,
    params: &[Param],
) -> Read<Option<[Curve; CHANNELS]>> {
    let curves = |param| {
        let curves = param_keys::curves(param).or_else(|| param_keys::level_curves(param));
        curves.ok_or_else(|| keys.error(vm, key, param_keys::unsuitable(param)))
    };
    param_keys::named(vm, keys, key, params)?.map(curves).transpose()
}

fn trail_color(value: &Value) -> Result<[Curve; 4], String> {
    match data::kind(value).as_deref() {
        Some("gradient") => values::gradient(value),
        Some(_) => Err(values::not("a color or fx.gradient(head, ..., tail)", value)),
        None => Ok(values::color(value)?.map(|part| Curve::constant(part as f32))),
    }
}

/// The trail's pixel rule, and then the particles'.
pub fn pixel_rules(vm: &mut Vm, emitter: &KeyTable, behaviors: &Behaviors) -> Read<[Option<FunctionId>; 2]> {
    let trail = emitter.table(vm, "trail", "{ duration = seconds }")?;
    let of_trail = trail.map(|trail| trail.function(vm, "pixel")).transpose()?.flatten();
    Ok([of_trail, behaviors.rule(vm, emitter, "pixel")?])
}

/// The names of an emitter's `maps` and of its behaviors' images, and the images.
pub fn maps(vm: &Vm, emitter: &KeyTable, behaviors: &Behaviors) -> Read<(Vec<String>, Vec<Arc<Image>>)> {
    let table = emitter.table(vm, "maps", "{ name = \"noise.png\" }")?;
    let names = table.as_ref().map_or(Ok(Vec::new()), |table| table.names(vm, "map"))?;
    if names.len() + behaviors.maps.len() > MOST_MAPS {
        let besides = if behaviors.maps.is_empty() { "" } else { ", with the images of behaviors" };
        return Err(emitter.error(vm, "maps", format!("has more than the limit of {MOST_MAPS} entries{besides}")));
    }
    let load = |value: &Value| {
        let path = values::text(value).map_err(|_| values::not("a built-in's name or an image's path", value))?;
        vm.state.lock().images.whole(path)
    };
    let own = table.iter().flat_map(|table| {
        names.iter().map(|name| Ok((name.clone(), load(&table.get(name)).map_err(|it| table.error(vm, name, it))?)))
    });
    own.chain(behaviors.maps.iter().cloned().map(Ok)).collect()
}

pub fn order(vm: &Vm, keys: &KeyTable, names: &Names) -> Read<Order> {
    let Setting { spec, meanings } = keys::ORDER;
    let sortable = names.attributes().filter(|attribute| attribute.kind != AttributeKind::Text);
    let readings = sortable.map(|attribute| (attribute.name, Reading::Column(attribute.column)));
    let by_attribute = readings.chain([("t", Reading::ShareOfLife), ("id", Reading::Id)]);
    let all = spec.words.iter().copied().zip(meanings.iter().copied());
    let (words, orders): (Vec<&str>, Vec<Order>) =
        all.chain(by_attribute.map(|(name, it)| (name, Order::By(it)))).unzip();
    let read = |value: &Value| {
        values::choice(value, &words).map_err(|problem| {
            let hint = problem.find("; did you mean").map_or("", |at| &problem[at..]);
            values::not(&format!("\"{}\" or the name of an attribute", spec.words.join("\" or \"")), value) + hint
        })
    };
    Ok(orders[keys.with(vm, spec.name, read)?.unwrap_or_default()])
}

pub fn shadow(vm: &Vm, emitter: &KeyTable) -> Read<Option<Shadow>> {
    let table = match emitter.get("shadow") {
        Value::Nil | Value::Boolean(false) => return Ok(None),
        Value::Boolean(true) => vm.lua.create_table().map_err(|error| vm.failed(&error, emitter.place))?,
        Value::Table(table) => table,
        other => return Err(emitter.error(vm, "shadow", values::not("true or a table, { alpha = 0.4 }", &other))),
    };
    let keys = emitter.within(vm, "shadow", table, 1);
    keys.only(vm, &Owner::Shadow.names())?;
    Ok(Some(Shadow {
        alpha: keys.amount(vm, keys::SHADOW_ALPHA)? as f32,
        scale: keys.amount(vm, keys::SHADOW_SCALE)? as f32,
        layer: keys.number(vm, "layer", Bound::Whole)?.map(|layer| layer as i32),
        image: texture(vm, &keys, false, false)?.image,
    }))
}
