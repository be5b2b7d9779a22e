//! What a preview has in place of a game's world: colliders, shared values and a backdrop.

use glam::DVec2;
use mlua::Value;

use super::{KeyTable, Read, values};
use crate::{
    Collider,
    effect::{
        Scenery,
        keys::{self, Bound},
    },
    level::Colliders,
    script::Vm,
};

const FORMS: [&str; 5] = ["line", "circle", "rect", "polygon", "tiles"];

pub fn read(vm: &Vm, preview: &KeyTable) -> Read<Scenery> {
    let mut scenery = Scenery::default();
    if let Some(list) = preview.table(vm, "colliders", "{ { line = { x1, y1, x2, y2 } }, ... }")? {
        scenery.colliders = colliders(vm, &list)?;
    }
    if let Some(shared) = preview.table(vm, "shared", "{ name = value }")? {
        let limits = vm.state.lock().limits.clone();
        for name in shared.names(vm, "shared value")? {
            let value = values::shared_value(&shared.get(&name), &limits);
            let value = value.map_err(|problem| shared.error(vm, &name, format!("is unusable: {problem}")))?;
            scenery.shared.push((name, value));
        }
    }
    scenery.backdrop = preview.with(vm, "backdrop", |path| vm.state.lock().images.whole(values::text(path)?))?;
    Ok(scenery)
}

fn colliders(vm: &Vm, list: &KeyTable) -> Read<Vec<Collider>> {
    let limits = vm.state.lock().limits.clone();
    let mut all = Vec::new();
    // The colliders are added to a trial level, so that the limits apply to all of them together.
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

fn points(value: &Value) -> Result<Vec<[f32; 2]>, String> {
    match values::number_list(value)?.as_chunks() {
        (points, []) => Ok(points.to_vec()),
        _ => Err("must have an x and a y for each point, as in { x1, y1, x2, y2 }".into()),
    }
}

fn collider(vm: &Vm, keys: &KeyTable, form: &str) -> Read<Collider> {
    let cell = keys.number(vm, "cell", Bound::Finite)?;
    let at = keys.with(vm, "at", values::pair)?;
    let value = keys.get(form);
    let read = || match form {
        "tiles" => {
            let wrong = || values::not("a list of strings, one for each row", &value);
            let rows = values::list(&value, values::LONGEST_LIST).ok_or_else(wrong)?;
            let rows = rows.iter().map(|row| row.as_string().map(|row| row.to_string_lossy()).ok_or_else(wrong));
            let cell = cell.ok_or("needs a cell, the width of one tile")? as f32;
            let at = at.unwrap_or_default().map(|part| part as f32);
            Ok(Collider::tiles(rows.collect::<Result<Vec<_>, _>>()?, cell, at))
        }
        _ if cell.is_some() || at.is_some() => Err("takes no cell or at; those are for tiles".to_owned()),
        "line" => points(&value).map(Collider::line),
        "polygon" => points(&value).map(Collider::polygon),
        "rect" => values::corners(&value).map(|[corner, opposite]| Collider::rect(corner, opposite)),
        _ => {
            let [x, y, radius] = values::numbers(&value, Bound::Finite, "{ x, y, radius }")?.map(|part| part as f32);
            Ok(Collider::circle([x, y], radius))
        }
    };
    let collider = read().map_err(|problem| keys.error(vm, form, problem))?;
    let group = keys.with(vm, "group", values::text)?.unwrap_or("default".into());
    Ok(collider.group(&group).tag(keys.number(vm, "tag", Bound::Finite)?.unwrap_or_default() as f32))
}
