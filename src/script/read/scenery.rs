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
    level::{Colliders, Shared},
    script::Vm,
};

const FORMS: [&str; 5] = ["line", "circle", "rect", "polygon", "tiles"];
/// The most tiles in all of a preview's maps together.
const MOST_TILES: usize = 1 << 24;

pub fn read(vm: &Vm, preview: &KeyTable) -> Read<Scenery> {
    let mut scenery = Scenery::default();
    if let Some(list) = preview.table(vm, "colliders", "{ { line = { x1, y1, x2, y2 } }, ... }")? {
        scenery.colliders = colliders(vm, &list)?;
    }
    if let Some(shared) = preview.table(vm, "shared", "{ name = value }")? {
        let limits = vm.state.lock().limits.clone();
        // As with the colliders, a trial applies the limits to all of the values together.
        let mut trial = Shared::default();
        for name in shared.names(vm, "shared value")? {
            let unusable = |problem: String| shared.error(vm, &name, format!("is unusable: {problem}"));
            let value = values::shared_value(&shared.get(&name), &limits).map_err(unusable)?;
            trial.set(&name, value.clone(), false, &limits).map_err(|error| unusable(error.to_string()))?;
            vm.check_time(shared.place)?;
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
    let (mut seen, mut tiles_left) = ([0; FORMS.len()], MOST_TILES);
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
        let collider = collider(vm, &keys, FORMS[form], &mut tiles_left)?;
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

/// The rows of a map of tiles, which are taken from `tiles_left`. Rows may all be one string, and so take little memory
/// in Lua.
fn rows(value: &Value, tiles_left: &mut usize) -> Result<Vec<String>, String> {
    let wrong = || values::not("a list of strings, one for each row", value);
    let too_many = || format!("passes the limit of {MOST_TILES} tiles in a preview");
    let table = value.as_table().ok_or_else(wrong)?;
    let mut rows = Vec::new();
    for row in table.sequence_values::<Value>().flatten() {
        let row = row.as_string().ok_or_else(wrong)?;
        let row = (row.as_bytes().len() <= 4 * *tiles_left).then(|| row.to_string_lossy()).ok_or_else(too_many)?;
        // A row counts for at least the memory that it takes itself.
        *tiles_left = tiles_left.checked_sub(row.chars().count().max(size_of::<String>())).ok_or_else(too_many)?;
        rows.push(row);
    }
    (table.pairs::<Value, Value>().take(rows.len() + 1).count() == rows.len()).then_some(rows).ok_or_else(wrong)
}

fn collider(vm: &Vm, keys: &KeyTable, form: &str, tiles_left: &mut usize) -> Read<Collider> {
    let cell = keys.number(vm, "cell", Bound::Finite)?;
    let at = keys.with(vm, "at", values::pair)?;
    let value = keys.get(form);
    let mut read = || match form {
        "tiles" => {
            let rows = rows(&value, tiles_left)?;
            let cell = cell.ok_or("needs a cell, the width of one tile")? as f32;
            let at = at.unwrap_or_default().map(|part| part as f32);
            Ok(Collider::tiles(rows, cell, at))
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
    let is_one_way = |value: &Value| value.as_boolean().ok_or_else(|| values::not("true or false", value));
    let collider = if keys.with(vm, "one_way", is_one_way)? == Some(true) { collider.one_way() } else { collider };
    let group = keys.with(vm, "group", values::text)?.unwrap_or("default".into());
    Ok(collider.group(&group).tag(keys.number(vm, "tag", Bound::Finite)?.unwrap_or_default() as f32))
}
