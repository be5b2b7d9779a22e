//! Textures, maps, trails and pixel rules.

use std::sync::Arc;

use mlua::Value;

use super::{KeyTable, Read, param_keys, values};
use crate::{
    Image, Param,
    curve::Curve,
    effect::{
        FunctionId, Trail,
        keys::{self, Bound, Owner, Setting},
    },
    frame::MOST_MAPS,
    image::{self, MAX_REGIONS, Sheet},
    script::{Vm, data, images::TextureRequest},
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
    let mut request = TextureRequest { names: vec![keys::TEXTURE.spec.words[0].into()], grid: [1, 1], monochrome };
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
    let image = vm.state.lock().images.texture(&request);
    let image = image.map_err(|problem| keys.error(vm, "texture", format!("is unusable: {problem}")))?;
    let from_file = |frame: usize| image::builtin(&request.names[frame / each as usize]).is_none();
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
pub fn pixel_rules(vm: &mut Vm, emitter: &KeyTable) -> Read<[Option<FunctionId>; 2]> {
    let trail = emitter.table(vm, "trail", "{ duration = seconds }")?;
    let of_trail = trail.map(|trail| trail.function(vm, "pixel")).transpose()?.flatten();
    Ok([of_trail, emitter.function(vm, "pixel")?])
}

/// The names of an emitter's `maps`, and their images.
pub fn maps(vm: &Vm, emitter: &KeyTable) -> Read<(Vec<String>, Vec<Arc<Image>>)> {
    let Some(table) = emitter.table(vm, "maps", "{ name = \"noise.png\" }")? else { return Ok(Default::default()) };
    let names = table.names(vm, "map")?;
    if names.len() > MOST_MAPS {
        return Err(emitter.error(vm, "maps", format!("has more than the limit of {MOST_MAPS} entries")));
    }
    let load = |value: &Value| {
        let path = values::text(value).map_err(|_| values::not("a built-in's name or an image's path", value))?;
        vm.state.lock().images.whole(path)
    };
    let images = names.iter().map(|name| load(&table.get(name)).map_err(|problem| table.error(vm, name, problem)));
    images.collect::<Read<_>>().map(|images| (names, images))
}
