//! What a preview has in place of a game's world: colliders, shared values and a backdrop.

use glam::DVec2;
use mlua::Value;

use super::{Keyed, Read, values};
use crate::{
    Collider, Field, Limits, diagnostic,
    effect::{
        Scenery,
        keys::{self, Bound},
    },
    level::{Colliders, SharedValue},
    script::{Vm, data, library::Recipe},
};

const FORMS: [&str; 5] = ["line", "circle", "rect", "polygon", "tiles"];
/// Most numbers in one list.
const LONGEST: usize = 1 << 22;

pub fn read(vm: &Vm, preview: &Keyed) -> Read<Scenery> {
    let mut scenery = Scenery::default();
    if let Some(list) = preview.table(vm, "colliders", "{ { line = { x1, y1, x2, y2 } }, ... }")? {
        scenery.colliders = colliders(vm, &list)?;
    }
    if let Some(shared) = preview.table(vm, "shared", "{ name = value }")? {
        let limits = vm.state.lock().limits.clone();
        for name in shared.names(vm, "shared value")? {
            let value = shared_value(&shared.get(&name), &limits);
            let value = value.map_err(|problem| shared.error(vm, &name, format!("is unusable: {problem}")))?;
            scenery.shared.push((name, value));
        }
    }
    scenery.backdrop = preview.with(vm, "backdrop", |path| {
        let recipe = Recipe { names: vec![values::text(path)?], grid: [1, 1], monochrome: false };
        vm.state.lock().library.texture(&recipe).map_err(|problem| format!("is unusable: {problem}"))
    })?;
    Ok(scenery)
}

fn colliders(vm: &Vm, list: &Keyed) -> Read<Vec<Collider>> {
    let limits = vm.state.lock().limits.clone();
    let mut all = Vec::new();
    // They are added to this, to be held to the limits together.
    let mut trial = Colliders::default();
    let mut seen = [0; FORMS.len()];
    for item in list.items(vm, &[])? {
        let forms = |table: &mlua::Table| {
            (0..FORMS.len()).filter(|&form| table.contains_key(FORMS[form]).unwrap_or(false)).collect()
        };
        let (Some(table), &[form]) = (item.as_table(), &item.as_table().map_or(Vec::new(), forms)[..]) else {
            let message = "each of the colliders is a table with one of line, circle, rect, polygon and tiles";
            return Err(vm.diagnostic(list.place, message));
        };
        let keys = list.item(vm, table.clone(), FORMS[form], seen[form]);
        seen[form] += 1;
        keys.only(vm, keys::OF_COLLIDER)?;
        let collider = collider(vm, &keys, FORMS[form])?;
        trial.add(&collider, DVec2::ONE, &limits).map_err(|error| vm.diagnostic(keys.place, error.to_string()))?;
        all.push(collider);
    }
    Ok(all)
}

fn numbers(value: &Value) -> Result<Vec<f32>, String> {
    let items = values::list(value, LONGEST).ok_or_else(|| values::not("a list of numbers", value))?;
    items.iter().map(|item| values::number(item, Bound::Finite).map(|number| number as f32)).collect()
}

fn points(value: &Value) -> Result<Vec<[f32; 2]>, String> {
    match numbers(value)?.as_chunks() {
        (points, []) => Ok(points.to_vec()),
        _ => Err("must have an x and a y for each point, as in { x1, y1, x2, y2 }".into()),
    }
}

fn corners(value: &Value) -> Result<[[f32; 2]; 2], String> {
    let sides = values::numbers::<4>(value, Bound::Finite, "{ left, top, right, bottom }")?;
    Ok(bytemuck::cast(sides.map(|side| side as f32)))
}

fn collider(vm: &Vm, keys: &Keyed, form: &str) -> Read<Collider> {
    let cell = keys.number(vm, "cell", Bound::Finite)?;
    let at = keys.with(vm, "at", values::pair)?;
    let value = keys.get(form);
    let read = || match form {
        "tiles" => {
            let wrong = || values::not("a list of strings, one for each row", &value);
            let rows = values::list(&value, LONGEST).ok_or_else(wrong)?;
            let rows = rows.iter().map(|row| row.as_string().map(|row| row.to_string_lossy()).ok_or_else(wrong));
            let cell = cell.ok_or("needs a cell, the width of one tile")? as f32;
            Ok(Collider::tiles(
                rows.collect::<Result<Vec<_>, _>>()?,
                cell,
                at.unwrap_or_default().map(|part| part as f32),
            ))
        }
        _ if cell.is_some() || at.is_some() => Err("takes no cell or at; those are for tiles".to_owned()),
        "line" => points(&value).map(Collider::line),
        "polygon" => points(&value).map(Collider::polygon),
        "rect" => corners(&value).map(|[corner, opposite]| Collider::rect(corner, opposite)),
        _ => {
            let [x, y, radius] = values::numbers(&value, Bound::Finite, "{ x, y, radius }")?.map(|part| part as f32);
            Ok(Collider::circle([x, y], radius))
        }
    };
    let collider = read().map_err(|problem| keys.error(vm, form, problem))?;
    let group = keys.with(vm, "group", values::text)?.unwrap_or("default".into());
    Ok(collider.group(&group).tag(keys.number(vm, "tag", Bound::Finite)?.unwrap_or_default() as f32))
}

/// Plain data, or what `fx.field` has made.
pub fn shared_value(value: &Value, limits: &Limits) -> Result<SharedValue, String> {
    let keys = value.as_table().filter(|_| data::kind(value).as_deref() == Some("field")).map(|field| field.raw_get(1));
    match keys {
        None => {
            let (value, _) = data::from_lua(value, limits)?;
            value.shared_size(limits).map_err(|error| error.to_string())?;
            Ok(SharedValue::Data(value))
        }
        Some(Ok(Value::Table(keys))) => field(&keys).map(SharedValue::Field),
        Some(_) => Err("fx.field takes a table, { columns =, rows =, rect =, values = }".into()),
    }
}

fn field(keys: &mlua::Table) -> Result<Field, String> {
    let mut names = keys.pairs::<String, Value>().flatten().map(|pair| pair.0);
    if let Some(stranger) = names.find(|name| !keys::OF_FIELD.contains(&name.as_str())) {
        return Err(diagnostic::unknown("key of fx.field", &stranger, keys::OF_FIELD.iter().copied()));
    }
    let get = |name: &str| keys.raw_get::<Value>(name).unwrap_or_default();
    let named = |name: &'static str| move |problem: String| format!("a field's '{name}' {problem}");
    let count = |name| values::number(&get(name), Bound::WholeFrom(1)).map_err(named(name));
    let [columns, rows] = [count("columns")? as u32, count("rows")? as u32];
    let [corner, opposite] = corners(&get("rect")).map_err(named("rect"))?;
    let values = numbers(&get("values")).map_err(named("values"))?;
    Field::new(columns, rows, corner, opposite, &values).map_err(|error| error.to_string())
}
